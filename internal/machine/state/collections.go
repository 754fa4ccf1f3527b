package state

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// NewText builds a string.
func NewText[Text string | []byte](h Heap, text Text) Word {
	v, contents := h.NewString(len(text))
	copy(contents, text)
	return v
}

// NewList builds a list of type t.
func NewList(h Heap, t *core.Type, items []Word) Word {
	list := h.Construct(t, core.NilTag, nil)
	var cell [2]Word
	for _, item := range slices.Backward(items) {
		cell[0], cell[1] = item, list
		list = h.Construct(t, core.ConsTag, cell[:])
	}
	return list
}

// Items yields the elements of a list or an array of type t.
func Items(h Heap, t *core.Type, v Word) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		isArray, length := t.Kind == core.ArrayKind, 0
		if isArray {
			length = h.Len(t, v)
		}
		for i, rest := 0, v; ; i++ {
			var item Word
			switch {
			case i < length:
				item = h.Element(t, v, i)
			case !isArray && h.Tag(t, rest) == core.ConsTag:
				item, rest = h.Field(t, rest, 0), h.Field(t, rest, 1)
			default:
				return
			}
			if !yield(item) {
				return
			}
		}
	}
}

// NewMap builds a map of type t from keys and values by turns, in the order given.
func NewMap(h Heap, t *core.Type, keysAndValues []Word) Word {
	items, stride := keysAndValues, 2
	for height := 0; ; height++ {
		count := len(items) / stride
		if count <= MapWidth {
			return h.NewMapNode(t, height, items)
		}
		// Sharing the items evenly leaves no node less than half full.
		nodes := make([]Word, (count+MapWidth-1)/MapWidth)
		for i := range nodes {
			from, to := i*count/len(nodes), (i+1)*count/len(nodes)
			nodes[i] = h.NewMapNode(t, height, items[from*stride:to*stride])
		}
		items, stride = nodes, 1
	}
}

// NewSortedMap builds a map of the Natural type t from keys and values by turns. The last entry for a key wins.
// The error is the context's.
func NewSortedMap(ctx context.Context, h Heap, t *core.Type, keysAndValues []Word) (Word, error) {
	sorted, _, err := SortEntries(ctx, h, t.Args[0], keysAndValues)
	if err != nil {
		return 0, err
	}
	return NewMap(h, t, sorted), nil
}

// SortUntilDone is slices.SortFunc, except that it gives up, with the context's error, soon after ctx is done.
func SortUntilDone[Item any](ctx context.Context, items []Item, compare func(a, b Item) int) (err error) {
	const pollEvery = 1 << 14
	turns := 0
	slices.SortFunc(items, func(a, b Item) int {
		if turns++; turns%pollEvery == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return 0 // items that are all equal take one pass
		}
		return compare(a, b)
	})
	return err
}

// SortEntries returns keys and values by turns in order of key, with only the last entry for each; that may be the
// slice that it was given. It also returns the position of the first entry that repeats an earlier key, or -1.
func SortEntries(
	ctx context.Context, h Heap, key *core.Type, keysAndValues []Word,
) (sorted []Word, repeat int, err error) {
	ascending := true
	for i := 2; i < len(keysAndValues) && ascending; i += 2 {
		ascending = CompareKeys(h, key, keysAndValues[i-2], keysAndValues[i]) < 0
	}
	if ascending {
		return keysAndValues, -1, nil
	}
	type ranked struct {
		rank     uint64
		position int
	}
	order := make([]ranked, len(keysAndValues)/2)
	for i := range order {
		order[i] = ranked{keyRank(h, key, keysAndValues[2*i]), i}
	}
	byKey := func(a, b ranked) int {
		if a.rank != b.rank || key.Scalar() {
			return cmp.Compare(a.rank, b.rank)
		}
		return CompareKeys(h, key, keysAndValues[2*a.position], keysAndValues[2*b.position])
	}
	err = SortUntilDone(ctx, order, func(a, b ranked) int { return cmp.Or(byKey(a, b), a.position-b.position) })
	if err != nil {
		return nil, -1, err
	}

	sorted, repeat = make([]Word, 0, len(keysAndValues)), -1
	for i, entry := range order {
		if i > 0 && byKey(order[i-1], entry) == 0 {
			sorted = sorted[:len(sorted)-2]
			if repeat < 0 || entry.position < repeat {
				repeat = entry.position
			}
		}
		sorted = append(sorted, keysAndValues[2*entry.position], keysAndValues[2*entry.position+1])
	}
	return sorted, repeat, nil
}

// keyRank orders keys without touching the heap again: exactly for scalars, and otherwise by how they begin.
func keyRank(h Heap, t *core.Type, v Word) uint64 {
	const sign = 1 << 63
	switch t.Kind {
	case core.StringKind:
		var rank uint64
		text := h.Bytes(v)
		for i, b := range text[:min(len(text), 8)] {
			rank |= uint64(b) << (56 - 8*i)
		}
		return rank
	case core.TupleKind:
		return keyRank(h, t.Fields[0].Type, h.Field(t, v, 0))
	case core.VariantKind:
		return uint64(h.Tag(t, v))
	case core.FloatKind:
		switch f := math.Float64frombits(v); {
		case math.IsNaN(f):
			return 0
		case f < 0:
			return ^v
		}
		return v | sign
	}
	return v ^ sign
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

// Entries yields the keys and values of a map of type t, in order.
func Entries(h Heap, t *core.Type, m Word) iter.Seq2[Word, Word] {
	return func(yield func(Word, Word) bool) {
		var items []Word
		for pending := []Word{m}; len(pending) > 0; {
			var height int
			height, items = h.MapNode(t, pending[len(pending)-1], items[:0])
			pending = pending[:len(pending)-1]
			if height > 0 {
				slices.Reverse(items)
				pending = append(pending, items...)
				continue
			}
			for i := 0; i < len(items); i += 2 {
				if !yield(items[i], items[i+1]) {
					return
				}
			}
		}
	}
}
