package fiber

import (
	"slices"

	"github.com/tarry/tarry/internal/machine/state"
)

// Frames returns, for each of these fibers, at most so many of the frames that its Stack names, innermost first. Their
// values are on the run's Heap. It may be called whenever Save may.
func (r *Run) Frames(fibers []*Fiber, most int) [][]state.Frame {
	var others []state.Thread
	index := map[state.Thread]int{state.Main: 0}
	chains := make([][]int, len(fibers))
	for i, f := range fibers {
		add := func(t state.Thread) {
			if t == noThread {
				return
			}
			if _, known := index[t]; !known {
				index[t], others = len(index), append(others, t)
			}
			chains[i] = append(chains[i], index[t])
		}
		add(f.top.thread)
		for n := f.top; n.parent != nil && len(chains[i]) < most; n = n.parent {
			if n.kind == scopeNode || n.kind == commitNode {
				add(n.parent.thread)
			}
		}
	}
	saved := r.machine.Save(others...).Threads
	frames := make([][]state.Frame, len(fibers))
	for i, chain := range chains {
		for _, thread := range chain {
			for _, frame := range slices.Backward(saved[thread].Frames) {
				if len(frames[i]) == most {
					break
				}
				frames[i] = append(frames[i], frame)
			}
		}
	}
	return frames
}
