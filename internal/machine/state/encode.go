package state

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/tarry/tarry/internal/core"
)

// An encoder writes objects, each after those that it holds.
type encoder struct {
	heap    Heap
	out     []byte
	start   int // of this stored form, in out
	written numbering

	// items holds the roots, and then the items of each open object. An item begins as a Word. Once resolved it is
	// still that if it is a scalar, and otherwise twice an object's number, or twice a constant case's tag plus one.
	items []uint64
	open  []openObject
}

type openObject struct {
	shape      *shape
	value      Word
	base, next int // its first item and its first unresolved one
	head       int // its tag or its height
}

func newEncoder(dst []byte, magic string, h Heap) *encoder {
	return &encoder{heap: h, start: len(dst), out: append(append(dst, magic...), formatVersion)}
}

func (e *encoder) finish() []byte {
	return binary.LittleEndian.AppendUint32(e.out, crc32.ChecksumIEEE(e.out[e.start:]))
}

func (e *encoder) writeNumber(n int) { e.out = binary.AppendUvarint(e.out, uint64(n)) }

func (e *encoder) endObjects() { e.writeNumber(0) }

// addRoot writes all that v holds and is not yet written, and leaves v resolved at the end of items.
func (e *encoder) addRoot(s *shape, v Word) {
	e.items = append(e.items, v)
	e.resolve(s, len(e.items)-1)
	for len(e.open) > 0 {
		top := &e.open[len(e.open)-1]
		if at := top.next; at < len(e.items) {
			top.next++
			if item := top.shape.item(top.head, at-top.base); !item.Scalar() {
				e.resolve(item, at)
			}
			continue
		}
		resolved := e.writeObject(top)
		e.items, e.open = e.items[:top.base], e.open[:len(e.open)-1]
		at := len(e.items) - 1
		if len(e.open) > 0 {
			at = e.open[len(e.open)-1].next - 1
		}
		e.items[at] = resolved
	}
}

// resolve settles the item at index at, or else opens it as an object.
func (e *encoder) resolve(s *shape, at int) {
	if s.Scalar() {
		return
	}
	h, v := e.heap, e.items[at]
	object := openObject{shape: s, value: v, base: len(e.items), next: len(e.items)}
	if s.Kind == core.VariantKind {
		if object.head = h.Tag(s.Type, v); len(s.cases[object.head]) == 0 {
			e.items[at] = uint64(2*object.head + 1)
			return
		}
	}
	if number := e.written.find(s.number, v); number > 0 {
		e.items[at] = 2 * uint64(number)
		return
	}
	switch s.Kind {
	case core.StringKind:
		e.items[at] = e.writeObject(&object)
		return
	case core.ArrayKind:
		for i := range h.Len(s.Type, v) {
			e.items = append(e.items, h.Element(s.Type, v, i))
		}
	case core.MapKind:
		object.head, e.items = h.MapNode(s.Type, v, e.items)
	default:
		for i := range s.cases[object.head] {
			e.items = append(e.items, h.Field(s.Type, v, i))
		}
	}
	e.open = append(e.open, object)
}

// writeObject writes an object whose items are all resolved, and returns it resolved too.
func (e *encoder) writeObject(object *openObject) uint64 {
	s, items := object.shape, e.items[object.base:]
	e.writeNumber(int(s.number) + 1)
	switch s.Kind {
	case core.StringKind:
		text := e.heap.Bytes(object.value)
		e.writeNumber(len(text))
		e.out = append(e.out, text...)
	case core.VariantKind:
		e.writeNumber(object.head)
	case core.ArrayKind:
		e.writeNumber(len(items))
	case core.MapKind:
		e.writeNumber(object.head)
		e.writeNumber(len(items))
	}
	for i, item := range items {
		e.writeItem(s.item(object.head, i), item)
	}
	return 2 * uint64(e.written.add(s.number, object.value))
}

func (e *encoder) writeItem(s *shape, resolved uint64) {
	switch {
	case s.Kind == core.IntKind:
		e.out = binary.AppendVarint(e.out, int64(resolved))
	case s.Kind == core.FloatKind:
		e.out = binary.LittleEndian.AppendUint64(e.out, resolved)
	case s.Scalar() || resolved%2 == 1:
		e.out = binary.AppendUvarint(e.out, resolved)
	default:
		e.out = binary.AppendUvarint(e.out, 2*uint64(e.written.count)-resolved)
	}
}

// A numbering gives objects the numbers from one up. It is a table with open addressing, since a Go map would
// take most of the time of saving.
type numbering struct {
	slots []numbered // a power of two, at most half of them used
	count int32
}

type numbered struct {
	value         Word
	shape, number int32
}

// find returns an object's number, or zero.
func (n *numbering) find(shape int32, v Word) int32 {
	if n.count == 0 {
		return 0
	}
	return n.slot(shape, v).number
}

func (n *numbering) add(shape int32, v Word) int32 {
	if 2*int(n.count) >= len(n.slots) {
		old := n.slots
		n.slots = make([]numbered, max(4*len(old), 32))
		for _, entry := range old {
			if entry.number > 0 {
				*n.slot(entry.shape, entry.value) = entry
			}
		}
	}
	n.count++
	*n.slot(shape, v) = numbered{v, shape, n.count}
	return n.count
}

func (n *numbering) slot(shape int32, v Word) *numbered {
	const goldenRatio = 0x9e3779b97f4a7c15
	mask := uint64(len(n.slots) - 1)
	for i := (v + uint64(shape)<<40) * goldenRatio >> bits.LeadingZeros64(mask); ; i++ {
		if entry := &n.slots[i&mask]; entry.number == 0 || entry.value == v && entry.shape == shape {
			return entry
		}
	}
}
