// Package state is what the two machines have in common: how Go code reaches their values, how they are driven,
// and the form in which they are saved.
package state

import "github.com/tarry/tarry/internal/core"

// A Word is a value, whose core type its holder knows. A scalar is its own bits: an int64, a float64, a byte,
// 0 or 1 for a bool, and 0 for unit. Any other Word means something only to the Heap that it came from, and only until
// its machine next runs. Equal Words of one type are the same node.
type Word = uint64

// MapWidth is the most entries in a map's leaf, and the most children of its other nodes.
const MapWidth = 32

// A Heap reads and builds one machine's values in place, so that the JSON mapping, the Go bridge, the codec and the
// larger primitives are each written once, and copy nothing twice.
//
// Building never moves a value. When it would pass the memory limit it unwinds to the machine, before allocating;
// so build only within a Supplier or a primitive, and do nothing there that cannot be done again.
type Heap interface {
	// Tag returns the case of a variant.
	Tag(t *core.Type, v Word) int
	// Field returns a field of a tuple or of a variant's case.
	Field(t *core.Type, v Word, i int) Word
	// Bytes returns the contents of a string, which must not be changed.
	Bytes(v Word) []byte
	// Len returns the elements in an array, or the entries in a map.
	Len(t *core.Type, v Word) int
	// Element returns an element of an array.
	Element(t *core.Type, v Word, i int) Word
	// MapNode appends the items of a map's root to into. A map is a tree whose leaves are all equally deep. A leaf,
	// of height 0, holds keys and values by turns; any other node holds maps, none empty, one lower than itself.
	// Saving the tree, and not just its entries, keeps what the versions of a map share.
	MapNode(t *core.Type, v Word, into []Word) (height int, items []Word)

	// Construct builds a tuple, whose tag is 0, a variant, or an array of just these fields. It keeps no slice.
	Construct(t *core.Type, tag int, fields []Word) Word
	// NewString builds a string of n bytes, which the caller fills in before it builds anything else.
	NewString(n int) (Word, []byte)
	// NewMapNode builds what MapNode takes apart. The empty map is a leaf with no items.
	NewMapNode(t *core.Type, height int, items []Word) Word
	// Reserve unwinds unless so many more bytes would fit. Call it before making a Go buffer whose size a program chose.
	Reserve(bytes int64)
}

// A sized heap keeps its values in one piece of memory.
type sized interface {
	// Size returns the bytes that its values take, live or not.
	Size() int64
	// Expect says that about so many more bytes are to be built, so that it can grow once and not by stages.
	Expect(bytes int64)
}

func expect(h Heap, bytes int64) {
	if h, ok := h.(sized); ok {
		h.Expect(bytes)
	}
}

// A Supplier builds values on a machine's heap: an entry's arguments, or an answer.
type Supplier interface {
	// Supply sets each element of into. It may be called again, after a collection.
	Supply(h Heap, into []Word) error
}

// SupplyFunc is a function that serves as a Supplier.
type SupplyFunc func(h Heap, into []Word) error

// Supply calls f.
func (f SupplyFunc) Supply(h Heap, into []Word) error { return f(h, into) }
