package state

import (
	"context"
	"encoding/binary"
	"iter"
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
	return prepend(h, t, items, h.Construct(t, core.NilTag, nil))
}

func prepend(h Heap, t *core.Type, items []Word, list Word) Word {
	var cell [2]Word
	for _, item := range slices.Backward(items) {
		cell[0], cell[1] = item, list
		list = h.Construct(t, core.ConsTag, cell[:])
	}
	return list
}

// A LongList gathers the items of a list, which come first to last but must be built last to first. It packs each as
// its difference from the one before, which is small for most integers, and for values that were built in turn.
type LongList struct{ parts [][]byte }

// ListPart is how many items are worth packing at a time.
const ListPart = 1 << 14

// Add takes the next ListPart items.
func (l *LongList) Add(h Heap, items []Word) {
	part, before := make([]byte, 0, len(items)), Word(0)
	for _, item := range items {
		part, before = binary.AppendVarint(part, int64(item-before)), item
	}
	l.parts = append(l.parts, part)
	h.Reserve(l.cellBytes())
}

func (l *LongList) cellBytes() int64 { return 16 * ListPart * int64(len(l.parts)) }

// Build returns the list of all that was added, followed by last.
func (l *LongList) Build(h Heap, t *core.Type, last []Word) Word {
	if l.parts != nil {
		expect(h, l.cellBytes()+16*int64(len(last)))
	}
	list := NewList(h, t, last)
	var items []Word
	for _, part := range slices.Backward(l.parts) {
		items = items[:0]
		for item := Word(0); len(part) > 0; {
			difference, width := binary.Varint(part)
			item, part = item+Word(difference), part[width:]
			items = append(items, item)
		}
		list = prepend(h, t, items, list)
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
