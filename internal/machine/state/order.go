package state

import (
	"bytes"
	"cmp"
	"math"

	"github.com/tarry/tarry/internal/core"
)

// Part returns the part of v that a criterion compares.
func Part(h Heap, c *core.Criterion, v Word) Word {
	for _, hop := range c.Path {
		v = h.Field(hop.Tuple, v, hop.Index)
	}
	return v
}

// Compare returns -1, 0 or 1, as a stands to b in an order.
func Compare(h Heap, order core.Order, a, b Word) int {
	for i := range order {
		c := &order[i]
		if sign := CompareKeys(h, c.Type, Part(h, c, a), Part(h, c, b)); sign != 0 && c.Descending {
			return -sign
		} else if sign != 0 {
			return sign
		}
	}
	return 0
}

// CompareKeys orders two values of the Flat type t as compare does.
func CompareKeys(h Heap, t *core.Type, a, b Word) int {
	switch t.Kind {
	case core.StringKind:
		return bytes.Compare(h.Bytes(a), h.Bytes(b))
	case core.FloatKind:
		return cmp.Compare(math.Float64frombits(a), math.Float64frombits(b))
	case core.VariantKind:
		return cmp.Compare(h.Tag(t, a), h.Tag(t, b))
	case core.TupleKind:
		for i, field := range t.Fields {
			if sign := CompareKeys(h, field.Type, h.Field(t, a, i), h.Field(t, b, i)); sign != 0 {
				return sign
			}
		}
		return 0
	}
	return cmp.Compare(int64(a), int64(b))
}
