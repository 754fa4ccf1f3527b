package state

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// SortUntilDone is slices.SortFunc, except that it gives up, with the context's error, soon after ctx is done.
func SortUntilDone[Item any](ctx context.Context, items []Item, compare func(a, b Item) int) (err error) {
	turns := 0
	slices.SortFunc(items, func(a, b Item) int {
		if turns++; turns%sortedPerPoll == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return 0 // items that are all equal take one pass
		}
		return compare(a, b)
	})
	return err
}

const sortedPerPoll = 1 << 14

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
	places, err := new(Sorter).Sort(ctx, h, core.NaturalOrder(key), keysAndValues, 2)
	if err != nil {
		return nil, -1, err
	}
	sorted, repeat = make([]Word, 0, len(keysAndValues)), -1
	for _, p := range places {
		at := int(p.From)
		if p.repeats {
			if sorted = sorted[:len(sorted)-2]; repeat < 0 || at < repeat {
				repeat = at
			}
		}
		sorted = append(sorted, keysAndValues[2*at], keysAndValues[2*at+1])
	}
	return sorted, repeat, nil
}

// A Sorter sorts without comparing. It sorts by a number, the rank, that stands for the first criterion or for the
// first bytes of a string, and then each run of ties by the next rank. So it reads each key about once, and its time
// goes by their size. The zero value is ready, and keeps its buffers while they are small.
type Sorter struct {
	places []Place
	ties   []tie
}

// A Place is one of those in the sorted sequence.
type Place struct {
	rank    uint64
	From    uint32 // the position of the key that belongs here
	repeats bool   // that key equals the one before
}

// A tie is a run of places whose keys agree up to a criterion, and in so many bytes of that.
type tie struct {
	start, end        int
	criterion, offset int
}

// Sort returns the places of the keys, which are every stride-th word. Equal ones keep their order. The result lasts
// until the next call, and the error is the context's.
func (s *Sorter) Sort(ctx context.Context, h Heap, order core.Order, keys []Word, stride int) ([]Place, error) {
	count := len(keys) / stride
	buffer := slices.Grow(s.places[:0], 2*count)[:2*count]
	places, ties := buffer[:count], append(s.ties[:0], tie{end: count})
	for i := range places {
		places[i] = Place{From: uint32(i)}
	}
	for work := 0; len(ties) > 0; {
		t := ties[len(ties)-1]
		ties = ties[:len(ties)-1]
		run, c := places[t.start:t.end], &order[t.criterion]
		var flip uint64
		if c.Descending {
			flip = math.MaxUint64
		}
		for i := range run {
			run[i].rank = flip ^ rank(h, c.Type, Part(h, c, keys[stride*int(run[i].From)]), t.offset)
			if work++; work%sortedPerPoll == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
		if err := sortByRank(ctx, run, buffer[count:][:len(run)]); err != nil {
			return nil, err
		}
		for start, end := 0, 0; start < len(run); start = end {
			for end++; end < len(run) && run[end].rank == run[start].rank; {
				end++
			}
			switch {
			case end-start == 1:
			case c.Type == core.StringType && byte(run[start].rank^flip) > rankBytes:
				ties = append(ties, tie{t.start + start, t.start + end, t.criterion, t.offset + rankBytes})
			case t.criterion+1 < len(order):
				ties = append(ties, tie{t.start + start, t.start + end, t.criterion + 1, 0})
			default:
				for i := start + 1; i < end; i++ {
					run[i].repeats = true
				}
			}
		}
	}
	const worthKeeping = 1 << 10
	if count <= worthKeeping {
		s.places, s.ties = buffer, ties
	}
	return places, nil
}

// rankBytes is how much of a string one rank holds. Its last byte counts those, and one more if the string goes on.
const rankBytes = 7

func rank(h Heap, t *core.Type, v Word, offset int) uint64 {
	const sign = 1 << 63
	switch t.Kind {
	case core.StringKind:
		var digits [8]byte
		digits[rankBytes] = byte(copy(digits[:], h.Bytes(v)[offset:]))
		return binary.BigEndian.Uint64(digits[:])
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

// sortByRank is stable. A long run is sorted by each byte in which its ranks vary, from the lowest.
func sortByRank(ctx context.Context, run, spare []Place) error {
	const mostInserted = 48
	if len(run) <= mostInserted {
		for i, p := range run {
			for ; i > 0 && run[i-1].rank > p.rank; i-- {
				run[i] = run[i-1]
			}
			run[i] = p
		}
		return nil
	}
	var varying uint64
	for _, p := range run {
		varying |= p.rank ^ run[0].rank
	}
	from, to := run, spare
	for shift := 0; shift < 64 && ctx.Err() == nil; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		var starts [256]uint32
		for _, p := range from {
			starts[byte(p.rank>>shift)]++
		}
		for digit, start := 0, uint32(0); digit < len(starts); digit++ {
			starts[digit], start = start, start+starts[digit]
		}
		for _, p := range from {
			start := &starts[byte(p.rank>>shift)]
			to[*start] = p
			*start++
		}
		from, to = to, from
	}
	copy(run, from)
	return ctx.Err()
}
