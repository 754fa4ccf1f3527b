package faust

import "iter"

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

// countUses returns, at the place of each node, how many of the roots and the nodes that they reach point to it.
func (h *heap) countUses(roots []word) []word {
	uses := make([]word, len(h.words))
	count := func(values []word) {
		for _, v := range values {
			if v >= 0 {
				uses[v]++
			}
		}
	}
	count(roots)
	for v := word(len(uses) - 1); v >= 0; v-- {
		if uses[v] > 0 {
			_, fields := h.open(v)
			count(fields)
		}
	}
	return uses
}

// used yields the nodes that have uses, each after its fields.
func used(uses []word) iter.Seq[word] {
	return func(yield func(word) bool) {
		for v, n := range uses {
			if n > 0 && !yield(word(v)) {
				return
			}
		}
	}
}

// compact drops the nodes that roots do not reach, and updates roots. The heap must have no interned nodes.
func (h *heap) compact(roots []word) {
	moved := h.countUses(roots) // each count is replaced by the node's new place
	forward := func(values []word) {
		for i, v := range values {
			if v >= 0 {
				values[i] = moved[v]
			}
		}
	}
	kept := table{words: h.words[:0]}
	for v := range used(moved) {
		c, fields := h.open(v)
		forward(fields)
		moved[v] = kept.add(c.id, fields)
	}
	forward(roots)
	h.table = kept
}
