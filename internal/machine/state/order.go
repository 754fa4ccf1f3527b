package state

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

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
	order, err = sortRanked(ctx, order, func(a, b ranked) int { return cmp.Or(byKey(a, b), a.position-b.position) })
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

type ranked struct {
	rank     uint64
	position int
}

// sortRanked sorts by a comparison that goes by rank first. A long slice is sorted by each byte of the rank in turn,
// which leaves only the ties to compare.
func sortRanked(ctx context.Context, items []ranked, compare func(a, b ranked) int) ([]ranked, error) {
	const fewest = 128
	if len(items) < fewest {
		slices.SortFunc(items, compare)
		return items, nil
	}
	var varying uint64
	for _, item := range items {
		varying |= item.rank ^ items[0].rank
	}
	spare := make([]ranked, len(items))
	for shift := 0; shift < 64 && ctx.Err() == nil; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		var starts [256]int
		for _, item := range items {
			starts[byte(item.rank>>shift)]++
		}
		for digit, start := 0, 0; digit < len(starts); digit++ {
			starts[digit], start = start, start+starts[digit]
		}
		for _, item := range items {
			start := &starts[byte(item.rank>>shift)]
			spare[*start] = item
			*start++
		}
		items, spare = spare, items
	}
	for rest := items; len(rest) > 0; {
		ties := 1
		for ties < len(rest) && rest[ties].rank == rest[0].rank {
			ties++
		}
		if ties > 1 {
			if err := cmp.Or(ctx.Err(), SortUntilDone(ctx, rest[:ties], compare)); err != nil {
				return nil, err
			}
		}
		rest = rest[ties:]
	}
	return items, ctx.Err()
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
