package reference

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A value is a node, or else just bits: a scalar, the tag of a constant constructor, or zero for the empty string.
type value struct {
	bits uint64
	node *node
}

// A node is a string, a tuple, a case with fields, an array, part of a map, or a cell.
type node struct {
	text    []byte
	items   []value
	tag     int   // of a case; in a map, the height
	entries int   // of a map
	number  int64 // of a cell

	handle int    // its index among the heap's handles, if it is there
	census uint64 // the last one that counted it
}

func (v value) tag() int {
	if v.node == nil {
		return int(v.bits)
	}
	return v.node.tag
}

func (v value) items() []value {
	if v.node == nil {
		return nil
	}
	return v.node.items
}

// A heap lets shared code see values as Words. Go's collector owns the nodes, so all that it holds is a table of
// handles to those that have been shown. A Word that is not a scalar is twice a handle, or else twice a value's bits,
// plus one.
type heap struct {
	account
	handles []*node
}

func (h *heap) word(t *core.Type, v value) state.Word {
	n := v.node
	switch {
	case t.Scalar():
		return v.bits
	case n == nil:
		return v.bits<<1 | 1
	case n.handle >= len(h.handles) || h.handles[n.handle] != n:
		n.handle = len(h.handles)
		h.handles = append(h.handles, n)
	}
	return state.Word(n.handle) << 1
}

func (h *heap) value(t *core.Type, w state.Word) value {
	switch {
	case t.Scalar():
		return value{bits: w}
	case w&1 == 1:
		return value{bits: w >> 1}
	}
	return value{node: h.handles[w>>1]}
}

// dropHandles ends the life of every Word.
func (h *heap) dropHandles() {
	clear(h.handles)
	h.handles = h.handles[:0]
}

func (h *heap) newNode(n node) *node {
	h.spend(n.bytes())
	return &n
}

func (h *heap) construct(t *core.Type, tag int, fields []value) value {
	if t.Kind == core.VariantKind && len(fields) == 0 {
		return value{bits: uint64(tag)}
	}
	return value{node: h.newNode(node{tag: tag, items: fields})}
}

// itemType returns the type of a node's item.
func itemType(t *core.Type, tag, i int) *core.Type {
	switch {
	case t.Kind == core.ArrayKind:
		return t.Args[0]
	case t.Kind == core.MapKind && tag == 0:
		return t.Args[i%2]
	case t.Kind == core.MapKind:
		return t
	}
	return t.FieldsOf(tag)[i].Type
}

func (h *heap) itemsOf(t *core.Type, tag int, words []state.Word) []value {
	h.Reserve(wordBytes * int64(len(words)))
	items := make([]value, len(words))
	for i, w := range words {
		items[i] = h.value(itemType(t, tag, i), w)
	}
	return items
}

func (h *heap) Tag(t *core.Type, v state.Word) int { return h.value(t, v).tag() }

func (h *heap) Field(t *core.Type, v state.Word, i int) state.Word {
	n := h.value(t, v).node
	return h.word(itemType(t, n.tag, i), n.items[i])
}

func (h *heap) Element(t *core.Type, v state.Word, i int) state.Word { return h.Field(t, v, i) }

func (h *heap) Bytes(v state.Word) []byte {
	if n := h.value(core.StringType, v).node; n != nil {
		return n.text
	}
	return nil
}

func (h *heap) Len(t *core.Type, v state.Word) int {
	n := h.value(t, v).node
	if t.Kind == core.MapKind {
		return n.entries
	}
	return len(n.items)
}

func (h *heap) MapNode(t *core.Type, v state.Word, into []state.Word) (height int, items []state.Word) {
	n := h.value(t, v).node
	for i := range n.items {
		into = append(into, h.Field(t, v, i))
	}
	return n.tag, into
}

func (h *heap) Construct(t *core.Type, tag int, fields []state.Word) state.Word {
	return h.word(t, h.construct(t, tag, h.itemsOf(t, tag, fields)))
}

func (h *heap) NewString(length int) (state.Word, []byte) {
	if length == 0 {
		return h.word(core.StringType, value{}), nil
	}
	h.Reserve(int64(length))
	n := h.newNode(node{text: make([]byte, length)})
	return h.word(core.StringType, value{node: n}), n.text
}

func (h *heap) NewMapNode(t *core.Type, height int, items []state.Word) state.Word {
	return h.word(t, h.newMap(height, h.itemsOf(t, height, items)))
}
