package verify

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/tarry/tarry/internal/graph"
)

// A system is a graph of states, whose edges have labels.
type system struct {
	edges   [][]edge
	labels  []string
	numbers map[string]int32
}

type edge struct{ label, to int32 }

const silent = 0

func (g *system) addState() int32 {
	g.edges = append(g.edges, nil)
	return int32(len(g.edges) - 1)
}

func (g *system) addEdge(from int32, label string, to int32) {
	number, known := g.numbers[label]
	if !known {
		number = int32(len(g.labels))
		g.numbers[label], g.labels = number, append(g.labels, label)
	}
	g.edges[from] = append(g.edges[from], edge{number, to})
}

// collapse groups the states that reach one another silently, and returns one state from each silent cycle.
func (g *system) collapse() (groups [][]int, cyclic []int32) {
	all := make([]int, len(g.edges))
	for i := range all {
		all[i] = i
	}
	groups = graph.Components(all, func(from int) (next []int) {
		for _, e := range g.edges[from] {
			if e.label == silent {
				next = append(next, int(e.to))
			}
		}
		return next
	})
	for _, group := range groups {
		if at := int32(slices.Min(group)); len(group) > 1 || slices.Contains(g.edges[at], edge{silent, at}) {
			cyclic = append(cyclic, at)
		}
	}
	return groups, cyclic
}

// classes numbers the states so that two have one number just if they are weakly bisimilar.
//
// It refines a partition. A state's signature is the set of all (label, class) that it reaches by that label with any
// silent steps around it, or by silent steps alone. Each group comes after those that it reaches silently, so each of
// the two halves of a signature takes one pass.
func (g *system) classes(ctx context.Context, groups [][]int) ([]int32, error) {
	class := make([]int32, len(g.edges))
	quiet, loud := make([][]uint64, len(g.edges)), make([][]uint64, len(g.edges))
	gather := func(into [][]uint64, own func(at int, set []uint64) []uint64) {
		clear(into)
		for _, group := range groups {
			var set []uint64
			for _, at := range group {
				set = own(at, set)
				for _, e := range g.edges[at] {
					if e.label == silent {
						set = append(set, into[e.to]...)
					}
				}
			}
			slices.Sort(set)
			set = slices.Clone(slices.Compact(set))
			for _, at := range group {
				into[at] = set
			}
		}
	}
	for count := 1; ctx.Err() == nil; {
		gather(quiet, func(at int, set []uint64) []uint64 { return append(set, uint64(class[at])) })
		gather(loud, func(at int, set []uint64) []uint64 {
			for _, e := range g.edges[at] {
				if e.label != silent {
					for _, reached := range quiet[e.to] {
						set = append(set, uint64(e.label)<<32|reached)
					}
				}
			}
			return set
		})
		numbers := map[string]int32{}
		var signature []byte
		for at := range class {
			signature = binary.AppendUvarint(signature[:0], uint64(class[at]))
			for _, set := range [...][]uint64{quiet[at], loud[at]} {
				for _, pair := range set {
					signature = binary.AppendUvarint(signature, pair)
				}
			}
			number, known := numbers[string(signature)]
			if !known {
				number = int32(len(numbers))
				numbers[string(signature)] = number
			}
			class[at] = number
		}
		if len(numbers) == count {
			return class, nil
		}
		count = len(numbers)
	}
	return nil, context.Cause(ctx)
}

// closure returns a set of states with all that they reach silently, in order.
func (g *system) closure(states []int32) []int32 {
	var all []int32
	for seen := map[int32]bool{}; len(states) > 0; states = states[1:] {
		if at := states[0]; !seen[at] {
			seen[at], all = true, append(all, at)
			for _, e := range g.edges[at] {
				if e.label == silent {
					states = append(states, e.to)
				}
			}
		}
	}
	slices.Sort(all)
	return all
}

// A trail is a list of labels, last first.
type trail struct {
	label    int32
	previous *trail
}

func (t *trail) labels() (labels []int32) {
	for ; t != nil; t = t.previous {
		if t.label != silent {
			labels = append(labels, t.label)
		}
	}
	slices.Reverse(labels)
	return labels
}

// distinguish looks, among so many, for a shortest trace that one of two states has and the other lacks.
func (g *system) distinguish(starts [2]int32, limit int) (trace []int32, side int, found bool) {
	type visit struct {
		sets [2][]int32
		*trail
	}
	seen := map[string]bool{}
	for queue := []visit{{sets: [2][]int32{{starts[0]}, {starts[1]}}}}; len(queue) > 0 && len(seen) < limit; queue = queue[1:] {
		var key []byte
		var labels []int32
		after := map[int32][2][]int32{}
		for side, set := range queue[0].sets {
			if len(set) == 0 {
				return queue[0].labels(), 1 - side, true
			}
			for _, at := range g.closure(set) {
				key = binary.AppendUvarint(key, uint64(at))
				for _, e := range g.edges[at] {
					sets, known := after[e.label]
					if !known && e.label != silent {
						labels = append(labels, e.label)
					}
					sets[side] = append(sets[side], e.to)
					after[e.label] = sets
				}
			}
		}
		if !seen[string(key)] {
			seen[string(key)] = true
			for _, label := range labels {
				queue = append(queue, visit{after[label], &trail{label, queue[0].trail}})
			}
		}
	}
	return nil, 0, false
}

// traceTo returns the labels on a shortest path between two states.
func (g *system) traceTo(from, to int32) []int32 {
	trails := map[int32]*trail{from: nil}
	for queue := []int32{from}; len(queue) > 0; queue = queue[1:] {
		for _, e := range g.edges[queue[0]] {
			if _, seen := trails[e.to]; !seen {
				trails[e.to], queue = &trail{e.label, trails[queue[0]]}, append(queue, e.to)
			}
		}
	}
	return trails[to].labels()
}
