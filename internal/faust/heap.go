package faust

import "math/bits"

// A heap holds the nodes of values. A value is the place of a node or, for a constructor without fields, the
// complement of its id. Nodes never change, so each comes after all that it points to, and one sweep in either
// direction does the work of a traversal.
type heap struct {
	table
	constructors []*constructor
}

func (h *heap) head(v word) word {
	if v < 0 {
		return ^v
	}
	return h.words[v]
}

func (h *heap) open(v word) (*constructor, []word) {
	c := h.constructors[h.head(v)]
	if v < 0 {
		return c, nil
	}
	return c, h.fields(v, len(c.fields))
}

// marks holds a bit for each word of a heap.
type marks []uint64

func (m marks) set(at word) { m[at/64] |= 1 << (at % 64) }

func (m marks) has(at word) bool { return m[at/64]>>(at%64)&1 != 0 }

// downwards visits the marked nodes, last first, with their fields. It may be told of earlier ones as it goes.
func (h *heap) downwards(nodes marks, visit func(node word, fields []word)) {
	for v := word(len(h.words) - 1); v >= 0; v-- {
		if nodes[v/64] == 0 {
			v -= v % 64
		} else if nodes.has(v) {
			_, fields := h.open(v)
			visit(v, fields)
			v -= word(len(fields))
		}
	}
}

// reach returns every word of the nodes that roots reach, and the heads of those that are reached twice.
func (h *heap) reach(roots []word) (live, shared marks) {
	live, shared = make(marks, len(h.words)/64+1), make(marks, len(h.words)/64+1)
	use := func(values []word) {
		for _, v := range values {
			if v >= 0 && live.has(v) {
				shared.set(v)
			} else if v >= 0 {
				live.set(v)
			}
		}
	}
	use(roots)
	h.downwards(live, func(node word, fields []word) {
		use(fields)
		for i := range fields {
			live.set(node - 1 - word(i))
		}
	})
	return live, shared
}

// all yields the marked places in order.
func (m marks) all(yield func(word) bool) {
	for i, group := range m {
		for ; group != 0; group &= group - 1 {
			if !yield(word(64*i + bits.TrailingZeros64(group))) {
				return
			}
		}
	}
}

// ranks returns the function that counts the marks before a place.
func (m marks) ranks() func(word) word {
	before := make([]word, len(m)+1)
	for i, group := range m {
		before[i+1] = before[i] + word(bits.OnesCount64(group))
	}
	return func(at word) word { return before[at/64] + word(bits.OnesCount64(m[at/64]&(1<<(at%64)-1))) }
}

// compact drops the nodes that roots do not reach, and updates roots. The heap must have no interned nodes.
func (h *heap) compact(roots []word) {
	live, _ := h.reach(roots)
	moved := live.ranks()
	forward := func(_ word, values []word) {
		for i, v := range values {
			if v >= 0 {
				values[i] = moved(v)
			}
		}
	}
	forward(0, roots)
	h.downwards(live, forward)
	kept := h.words[:0]
	for at := range live.all {
		kept = append(kept, h.words[at])
	}
	h.words = kept
}
