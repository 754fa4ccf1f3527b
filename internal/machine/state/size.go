package state

import (
	"math"

	"github.com/tarry/tarry/internal/core"
)

// TreeSize returns the core.Tree measure of v, or limit+1 if it is more than limit.
//
// It takes time in proportion to the distinct nodes of v, however often they are shared. Remembering the size of
// every node would cost far more than visiting it, so only one that took many visits is remembered.
func TreeSize(h Heap, t *core.Type, v Word, limit int64) int64 {
	if sizer, can := h.(Sizer); can && !t.Scalar() {
		if size, ok := sizer.UnsharedSize(v, min(limit, math.MaxInt32)); ok && size <= math.MaxInt32 {
			return size
		}
	}
	return CountNodes(h, t, v, nil, limit)
}

// A Sizer is a Heap that has a quicker way to find most sizes.
type Sizer interface {
	// UnsharedSize is TreeSize of a value that is no scalar, unless that shares too many of its parts.
	UnsharedSize(v Word, limit int64) (size int64, ok bool)
}

// CountNodes is the part of TreeSize that is due to the values of one type, or with nil all of it.
func CountNodes(h Heap, t *core.Type, v Word, of *core.Type, limit int64) int64 {
	limit = min(limit, math.MaxInt64/2-1) // so that no sum overflows
	var (
		size, visits int64
		known        map[node]int64
		items        []Word
	)
	pending := make([]sizing, 0, 16)
	count := func(t *core.Type, units int) {
		if of == nil || of == t {
			size += int64(units)
		}
	}
	add := func(t *core.Type, v Word) {
		visits++
		if t.Kind == core.StringKind {
			count(t, len(h.Bytes(v)))
		} else if t.Kind > core.StringKind && t.Kind <= core.MapKind {
			pending = append(pending, sizing{node: node{t, v}})
		}
	}
	for add(t, v); len(pending) > 0 && size <= limit; {
		top := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		t, v := top.t, top.v
		if top.visits > 0 {
			if visits-top.visits >= worthRemembering {
				if known == nil {
					known = map[node]int64{}
				}
				known[top.node], visits = size-top.size, top.visits
			}
			continue
		}
		if known != nil {
			if n, ok := known[top.node]; ok {
				size += n
				continue
			}
		}
		// A node that ends where a recent one does needs no mark of its own, which keeps a list's marks few.
		if n := len(pending); n == 0 || pending[n-1].visits == 0 || visits-pending[n-1].visits >= worthRemembering {
			pending = append(pending, sizing{top.node, size, visits})
		}
		switch t.Kind {
		case core.ArrayKind:
			length := h.Len(t, v)
			count(t, length)
			for i := 0; i < length && !t.Args[0].Scalar(); i++ {
				add(t.Args[0], h.Element(t, v, i))
			}
		case core.MapKind:
			var height int
			height, items = h.MapNode(t, v, items[:0])
			if height == 0 {
				count(t, len(items)/2)
			}
			for i, item := range items {
				add(mapItemType(t, height, i), item)
			}
		default:
			fields := t.Fields
			if t.Kind == core.VariantKind {
				fields = t.Cases[h.Tag(t, v)].Fields
				count(t, min(len(fields), 1))
			}
			for i := len(fields) - 1; i >= 0; i-- {
				if !fields[i].Type.Scalar() {
					add(fields[i].Type, h.Field(t, v, i))
				}
			}
		}
	}
	return min(size, limit+1)
}

// worthRemembering is the number of visits after which TreeSize remembers a node's size.
const worthRemembering = 128

// A node is a value with its type.
type node struct {
	t *core.Type
	v Word
}

// A sizing is a node to measure or, if visits is set, a mark of the counts at which measuring it began.
type sizing struct {
	node
	size, visits int64
}

// mapItemType returns the type of the item at index i in a node of the map type t.
func mapItemType(t *core.Type, height, i int) *core.Type {
	if height > 0 {
		return t
	}
	return t.Args[i%2]
}
