package state

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/tarry/tarry/internal/core"
)

// An encoder writes objects, each after those that it holds.
type encoder struct {
	heap    Heap
	out     []byte
	written numbering
	count   uint32 // of the objects written

	equal     map[string]uint32 // in a canonical form, the numbers of the objects by their contents
	key       []byte
	anonymous bool        // the numbers of private cells are left out
	cells     []savedCell // the private ones that have been written

	// For a chain.
	older     *numbering // holds more of the objects written
	heapBytes int64      // about what they all take on a heap
	tailAt    int        // where in out the objects end
	inTail    bool
	contents  cellMemos

	// items holds the roots, and then the items of each open object. An item begins as a Word. Once resolved it is
	// still that if it is a scalar, and otherwise twice an object's number, or twice a constant case's tag plus one.
	items []uint64
	open  []openObject
}

type savedCell struct {
	shape  *shape
	value  Word
	number int64
	alive  bool // as far as is known; if not, its content stays as it was

	status  Status
	content uint64 // resolved
}

type openObject struct {
	shape      *shape
	value      Word
	base, next int // its first item and its first unresolved one
	head       int // its tag or its height
	before     int // the open cells of a list that lead to this one, which have their items and need nothing more
}

// A run that is saved once is usually saved again, at about the same size, so the working memory is kept.
var encoders = sync.Pool{New: func() any { return new(encoder) }}

func newEncoder(magic string, h Heap) *encoder {
	e := encoders.Get().(*encoder)
	e.heap, e.out, e.items = h, append(append(e.out[:0], magic...), formatVersion), e.items[:0]
	e.count, e.equal, e.anonymous, e.cells = 0, nil, false, e.cells[:0]
	e.written.reset()
	return e
}

// A form of more than so many bytes is handed over, and not copied.
const largeForm = 1 << 20

// finish appends the stored form to dst, and ends the use of e.
func (e *encoder) finish(dst []byte) []byte {
	e.out = binary.LittleEndian.AppendUint32(e.out, crc32.ChecksumIEEE(e.out))
	if e.heap = nil; len(dst) == 0 && len(e.out) > largeForm {
		dst, e.out = e.out, nil
	} else {
		dst = append(dst, e.out...)
	}
	encoders.Put(e)
	return dst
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
		top.value = e.items[e.holder()]
		resolved := e.writeObject(top)
		e.items = e.items[:top.base]
		if top.before > 0 {
			e.items[top.base-1] = resolved
			top.base, top.next, top.before = top.base-2, top.base, top.before-1
			continue
		}
		e.items[e.holder()] = resolved
		e.open = e.open[:len(e.open)-1]
	}
}

// holder returns the index of the item that the innermost open object is. It holds the object's Word until then.
func (e *encoder) holder() int {
	top := &e.open[len(e.open)-1]
	if top.before > 0 || len(e.open) == 1 {
		return top.base - 1
	}
	return e.open[len(e.open)-2].next - 1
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
	if number := e.find(s, v); number > 0 {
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
	case core.VarKind, core.FiberKind:
		if cell := h.(Cells).Cell(s.Type, v); cell.Shared() {
			object.head, e.items = int(^cell.Number), append(e.items, cell.Key)
		} else {
			e.items[at] = e.writeCell(object, cell.Number)
			return
		}
	default:
		if n := len(e.open); s.Role == core.ListRole && n > 0 && e.open[n-1].shape == s && at == e.open[n-1].base+1 {
			e.continueList(&e.open[n-1], v)
			return
		}
		for i := range s.cases[object.head] {
			e.items = append(e.items, h.Field(s.Type, v, i))
		}
	}
	e.open = append(e.open, object)
}

// find returns the number of an object that has been written, or zero.
func (e *encoder) find(s *shape, v Word) uint32 {
	number := e.written.find(s.number, v)
	if number == 0 && e.older != nil {
		return e.older.find(s.number, v)
	}
	return number
}

// writeObject writes an object whose items are all resolved, and returns it resolved too.
func (e *encoder) writeObject(object *openObject) uint64 {
	s, items := object.shape, e.items[object.base:]
	if e.equal != nil {
		if number, known := e.findEqual(object, items); known {
			e.written.add(s.number, object.value, number)
			return 2 * uint64(number)
		}
	}
	if n := len(e.out); cap(e.out)-n < n/16 { // append alone would grow a long slice by too little at a time
		e.out = slices.Grow(e.out, n)
	}
	e.writeNumber(int(s.number) + 1)
	switch s.Kind {
	case core.StringKind:
		text := e.heap.Bytes(object.value)
		e.writeNumber(len(text))
		e.out, e.heapBytes = append(e.out, text...), e.heapBytes+int64(len(text))
	case core.VariantKind:
		e.writeNumber(object.head)
	case core.ArrayKind:
		e.writeNumber(len(items))
	case core.MapKind:
		e.writeNumber(object.head)
		e.writeNumber(len(items))
	case core.VarKind:
		e.writeNumber(2*object.head + 1)
	}
	e.heapBytes += itemBytes(s, len(items))
	for i, item := range items {
		e.writeItem(s.item(object.head, i), item)
	}
	return e.number(object)
}

// itemBytes is the most that an object of so many items takes on a heap, apart from a string's text.
func itemBytes(s *shape, items int) int64 {
	switch {
	case s.IsCell():
		items = 3
	case s.Kind == core.MapKind:
		items *= 2
	}
	return 8 * int64(items+1)
}

// number gives the next number to an object that has just been written, and returns it resolved.
func (e *encoder) number(object *openObject) uint64 {
	e.count++
	e.written.add(object.shape.number, object.value, e.count)
	return 2 * uint64(e.count)
}

// findEqual returns the number of an object with the same contents, or else notes that this one will be the next.
func (e *encoder) findEqual(object *openObject, items []uint64) (number uint32, known bool) {
	e.key = binary.AppendUvarint(binary.AppendUvarint(e.key[:0], uint64(object.shape.number)), uint64(object.head))
	if object.shape.Kind == core.StringKind {
		e.key = append(e.key, e.heap.Bytes(object.value)...)
	}
	for _, item := range items {
		e.key = binary.AppendUvarint(e.key, item)
	}
	if number, known = e.equal[string(e.key)]; !known {
		e.equal[string(e.key)] = e.count + 1
	}
	return number, known
}

func (e *encoder) writeCell(cell openObject, number int64) uint64 {
	if e.anonymous {
		number = 0
	}
	e.writeNumber(int(cell.shape.number) + 1)
	e.out = binary.AppendUvarint(e.out, 2*uint64(number))
	e.cells = append(e.cells, savedCell{shape: cell.shape, value: cell.value, number: number, alive: true})
	e.heapBytes += itemBytes(cell.shape, 0)
	return e.number(&cell)
}

// endWithContents adds all that the private cells hold, which may be more of them, and ends the objects.
func (e *encoder) endWithContents() {
	e.readCells()
	e.endObjects()
	e.tailAt, e.inTail = len(e.out), e.older != nil
	for first := 0; first < len(e.cells); first += StretchLength {
		if stored := e.contents.of(first); stored != nil {
			e.out = append(e.out, stored...)
			continue
		}
		cells, start := e.cells[first:min(first+StretchLength, len(e.cells))], len(e.out)
		for _, cell := range cells {
			if e.writeNumber(int(cell.status)); cell.status == Full {
				e.writeItem(cell.shape.cases[0][0], cell.content)
			}
		}
		if e.inTail && len(cells) == StretchLength {
			e.contents.note(first, cells, e.out[start:])
		}
	}
}

func (e *encoder) readCells() {
	for i := 0; i < len(e.cells); i++ {
		if e.contents.of(i) != nil {
			i += StretchLength - 1
			continue
		}
		cell := e.cells[i]
		if !cell.alive {
			continue
		}
		content := e.heap.(Cells).Cell(cell.shape.Type, cell.value).Content
		if cell.status = content.Status; content.Status == Full {
			e.addRoot(cell.shape.cases[0][0], content.Value)
			cell.content, e.items = e.items[len(e.items)-1], e.items[:len(e.items)-1]
		}
		e.cells[i] = cell
	}
}

func (e *encoder) writeItem(s *shape, resolved uint64) {
	switch {
	case s.Kind == core.IntKind:
		e.out = binary.AppendVarint(e.out, int64(resolved))
	case s.Kind == core.FloatKind:
		e.out = binary.LittleEndian.AppendUint64(e.out, resolved)
	case s.Scalar() || resolved%2 == 1 || e.inTail:
		e.out = binary.AppendUvarint(e.out, resolved)
	default:
		e.out = binary.AppendUvarint(e.out, 2*uint64(e.count)-resolved)
	}
}
