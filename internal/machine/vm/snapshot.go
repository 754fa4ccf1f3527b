package vm

import (
	"context"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
)

// Save implements state.Machine.
func (m *Machine) Save(others ...state.Thread) state.Snapshot { return m.SaveSince(nil, others...) }

// SaveSince implements state.Incremental.
func (m *Machine) SaveSince(base *state.Base, others ...state.Thread) state.Snapshot {
	c := m.concurrent()
	saved := state.Snapshot{Entry: m.entry, Steps: m.Steps(), Recent: m.limits.Steps - m.stepsLeft(), Cells: c.cells}
	saved.Threads = append(make([]state.SavedThread, 0, 1+len(others)), m.saveThread(state.Main, base))
	for _, t := range others {
		saved.Threads = append(saved.Threads, m.saveThread(t, base))
	}
	return saved
}

// savedFrames are a stretch of a thread's frames, which ends just below the one at fp. They are as they were for as long
// as that frame's link is marked.
type savedFrames struct {
	base *state.Base
	fp   int
	memo *state.Memo
}

func (m *Machine) saveThread(of state.Thread, base *state.Base) state.SavedThread {
	t := &m.many.threads.items[of]
	saved := state.SavedThread{Called: t.called}
	if t.called != nil && !t.begun {
		saved.Args = t.stack[1:]
		return saved
	}
	stack, pc, fp := m.locate(of)
	var bases []int
	for pc, fp := range framesOf(stack, pc, fp) {
		f := m.program.Points[pc].Func
		number := f.SiteAt(pc)
		live := f.Sites()[number].Live
		values := make([]Word, len(live))
		for i, v := range live {
			values[i] = stack[fp+int(f.Homes[v].Register)]
		}
		saved.Frames = append(saved.Frames, state.Frame{Func: f.Source, Site: number, Values: values})
		if base != nil {
			if bases = append(bases, fp); t.savedBelow(stack, fp, base) {
				break
			}
		}
	}
	if slices.Reverse(saved.Frames); base != nil {
		slices.Reverse(bases)
		saved.Stretches = t.divide(stack, bases, base)
	}
	return saved
}

// savedBelow forgets the stretches that have run, and reports whether the rest hold all the frames below fp.
func (t *thread) savedBelow(stack []Word, fp int, base *state.Base) bool {
	for last := len(t.saved) - 1; last >= 0 && t.saved[last].fp >= fp; last-- {
		if s := t.saved[last]; s.fp == fp && s.base == base && stack[fp-1]&Word(bytecode.Saved) != 0 {
			return true
		}
		t.saved = t.saved[:last]
	}
	return false
}

// divide returns the stretches that are known, and makes more of the frames that follow them, which are at these places.
func (t *thread) divide(stack []Word, frames []int, base *state.Base) []state.Stretch {
	stretches := make([]state.Stretch, len(t.saved))
	for i, s := range t.saved {
		stretches[i].Memo = s.memo
	}
	for to := state.StretchLength; to < len(frames); to += state.StretchLength {
		s := savedFrames{base, frames[to], new(state.Memo)}
		stack[s.fp-1] |= Word(bytecode.Saved)
		t.saved = append(t.saved, s)
		stretches = append(stretches, state.Stretch{From: to - state.StretchLength, To: to, Memo: s.memo})
	}
	return stretches
}

// Restore implements state.Machine.
func (m *Machine) Restore(ctx context.Context, load func(state.Heap) (state.Snapshot, error)) error {
	m.heap.Context = ctx
	m.reset()
	var saved state.Snapshot
	err := m.build(func() (err error) {
		saved, err = load(m.heap)
		return err
	})
	if err != nil {
		return err
	}
	c := &concurrent{current: noThread, cells: saved.Cells}
	m.entry, m.many = saved.Entry, c
	for _, from := range saved.Threads {
		at := c.threads.add()
		var t thread
		if !m.rebuild(&t, from) {
			return m.fault(state.Malformed)
		}
		// Until the threads are all in place a collection would free their values.
		if !m.heap.Claim(t.granted) {
			return m.fault(state.MemoryLimit)
		}
		c.threads.items[at] = t
		c.threads.touch(at)
	}
	for _, v := range saved.Roots {
		m.Keep(v)
	}
	m.refuel(max(m.limits.Steps-saved.Recent, 0))
	m.settled = saved.Steps - (m.limits.Steps - m.stepsLeft())
	if c.threads.items[state.Main].begun && !m.computingGlobals() {
		m.Switch(state.Main)
		m.pending = m.operation().External
	}
	return nil
}

// rebuild makes t a saved thread, parked, and reports whether its frames fit together. Registers that the snapshot says
// nothing of are clear, since the collector may take some of them for live.
func (m *Machine) rebuild(t *thread, saved state.SavedThread) (fits bool) {
	if len(saved.Frames) == 0 {
		if saved.Called != nil {
			m.prepare(t, saved.Called, saved.Args)
		}
		return true
	}
	t.called, t.begun = saved.Called, true
	link, called := bytecode.Outermost, saved.Called
	for _, frame := range saved.Frames {
		f := m.program.Funcs[frame.Func.ID]
		sites := f.Sites()
		if called == nil || called.Result != frame.Func.Result ||
			frame.Site < 0 || frame.Site >= len(sites) || len(frame.Values) != len(sites[frame.Site].Live) {
			return false
		}
		site := sites[frame.Site]
		t.pc, t.fp = site.PC, t.fp+link.Words()
		t.granted = t.fp + m.frameSize(t.pc)
		t.stack = append(t.stack, make([]Word, max(t.granted-len(t.stack), 0))...)
		t.stack[t.fp-1] = Word(link)
		for i, v := range site.Live {
			t.stack[t.fp+int(f.Homes[v].Register)] = frame.Values[i]
		}
		called, link = nil, bytecode.Link(m.program.Code[t.pc].K)
		if call, ok := site.Expr.(*core.Call); ok {
			called = call.Func
		}
	}
	return called == nil
}
