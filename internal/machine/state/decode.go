package state

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/tarry/tarry/internal/core"
)

// maxMapHeight is far more than any run can reach, since each level takes many times the insertions of the last.
const maxMapHeight = 24

// A decoder trusts nothing that it reads. After its first error it builds nothing more, and reads only zeros.
type decoder struct {
	heap    Heap
	data    []byte
	at      int
	size    int // of all that is being read, of which data may be a part
	err     error
	objects decodedObjects
	maps    []decodedMap
	items   []Word

	families []core.Family
	cells    []decodedCell // the private ones

	// For a chain; see encoder.
	heapBytes int64
	inTail    bool
}

type decodedCell struct {
	shape  *shape
	value  Word
	number int64
}

type decodedMap struct {
	height, entries int
	first, last     Word // keys
}

func (d *decoder) fail(problem string) {
	if d.err == nil {
		d.err = fmt.Errorf("%w: %s", ErrDamaged, problem)
	}
	d.at = len(d.data)
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(h Heap, data []byte) *decoder {
	d := decoders.Get().(*decoder)
	*d = decoder{heap: h, data: data, size: len(data), objects: d.objects, maps: d.maps[:0], items: d.items}
	return d
}

// finish returns the first error, and ends the use of d.
func (d *decoder) finish() error {
	if d.left() > 0 {
		d.fail("bytes follow its end")
	}
	err := d.err
	d.heap, d.data, d.objects = nil, nil, decodedObjects{last: d.objects.last[:0]}
	decoders.Put(d)
	return err
}

func (d *decoder) left() int { return len(d.data) - d.at }

func (d *decoder) readVarint() uint64 {
	if d.at < len(d.data) && d.data[d.at] < 0x80 {
		d.at++
		return uint64(d.data[d.at-1])
	}
	n, width := binary.Uvarint(d.data[d.at:])
	if width <= 0 {
		d.fail("it is cut short")
		return 0
	}
	d.at += width
	return n
}

// readBelow reads a number that must be less than limit.
func (d *decoder) readBelow(limit int, what string) int {
	n := d.readVarint()
	if n >= uint64(limit) {
		d.fail(what + " is out of range")
		return 0
	}
	return int(n)
}

// readLength reads a number of things that follow, each of at least one byte.
func (d *decoder) readLength() int { return d.readBelow(d.left(), "a length") }

func (d *decoder) readObjects(shapes []*shape) {
	for {
		number := d.readBelow(len(shapes)+1, "a type")
		if number == 0 {
			return
		}
		s := shapes[number-1]
		object := decodedObject{shape: s.number}
		d.items = d.items[:0]
		switch s.Kind {
		case core.StringKind:
			length := d.readLength()
			var text []byte
			object.value, text = d.heap.NewString(length)
			d.at += copy(text, d.data[d.at:])
			d.heapBytes += int64(length)
		case core.TupleKind:
			object.value = d.readFields(s, 0, len(s.Fields))
		case core.VariantKind:
			if tag := d.readBelow(len(s.Cases), "a tag"); d.err == nil {
				object.value = d.readFields(s, tag, len(s.cases[tag]))
			}
		case core.ArrayKind:
			length := d.readLength()
			d.heap.Reserve(8 * int64(length))
			object.value = d.readFields(s, 0, length)
		case core.MapKind:
			object.mapIndex = int32(len(d.maps))
			object.value = d.readMapNode(s)
		case core.VarKind, core.FiberKind:
			object.value = d.readCell(s)
		default:
			d.fail("an object has a type that none can have")
		}
		d.objects.add(object)
		if d.heapBytes += itemBytes(s, len(d.items)); d.objects.len() == manyObjects { // the rest is likely to be as dense
			expect(d.heap, d.heapBytes*int64(d.left())/int64(d.size-d.left()))
		}
	}
}

func (d *decoder) readCell(s *shape) Word {
	h, holdsCells := d.heap.(Cells)
	n := d.readVarint()
	switch number := int64(n / 2); {
	case !holdsCells:
		d.fail("it holds a variable or a fiber")
	case n%2 == 0:
		d.cells = append(d.cells, decodedCell{s, h.NewCell(s.Type, number, 0), number})
		return d.cells[len(d.cells)-1].value
	case s.Kind != core.VarKind || number >= int64(len(d.families)) || d.families[number].Type() != s.Args[0]:
		d.fail("a shared variable is of no family")
	default:
		if key := d.readItem(keyShape); d.err == nil && len(h.Bytes(key)) <= core.MaxKey {
			return h.NewCell(s.Type, ^number, key)
		}
		d.fail("a key is too long")
	}
	return 0
}

// readContents fills the private cells, and returns how many the run must have made.
func (d *decoder) readContents() (made int64) {
	numbers := make(map[int64]bool, len(d.cells))
	for _, cell := range d.cells {
		content := Content{Status: Status(d.readBelow(int(Stopped)+1, "the status of a cell"))}
		if content.Status == Full {
			content.Value = d.readItem(cell.shape.cases[0][0])
		} else if cell.shape.Kind == core.VarKind {
			d.fail("a variable has no value")
		}
		if numbers[cell.number] || cell.number >= maxCount {
			d.fail("the number of a cell is repeated or out of range")
		}
		if d.err != nil {
			return 0
		}
		numbers[cell.number], made = true, max(made, cell.number+1)
		d.heap.(Cells).Assign(cell.shape.Type, cell.value, content)
	}
	return made
}

// maxCount is more than any run can count to, and leaves room to count on without overflow.
const maxCount = 1 << 62

func (d *decoder) readCount(what string) int64 {
	n := d.readVarint()
	if n >= maxCount {
		d.fail(what + " is out of range")
	}
	return int64(n)
}

func (d *decoder) readFields(s *shape, tag, count int) Word {
	for i := range count {
		d.items = append(d.items, d.readItem(s.item(tag, i)))
	}
	if d.err != nil {
		return 0
	}
	return d.heap.Construct(s.Type, tag, d.items)
}

func (d *decoder) readItem(s *shape) Word {
	switch s.Kind {
	case core.UnitKind:
		return Word(d.readBelow(1, "a unit"))
	case core.BoolKind:
		return Word(d.readBelow(2, "a bool"))
	case core.CharKind:
		return Word(d.readBelow(256, "a char"))
	case core.IntKind:
		n := d.readVarint()
		return n>>1 ^ -(n & 1)
	case core.FloatKind:
		if d.left() < 8 {
			d.fail("it is cut short")
			return 0
		}
		d.at += 8
		return binary.LittleEndian.Uint64(d.data[d.at-8:])
	}
	n := d.readVarint()
	if n%2 == 0 {
		return d.objectAt(s, n).value
	}
	if tag := n / 2; tag < uint64(len(s.Cases)) && len(s.cases[tag]) == 0 {
		return d.heap.Construct(s.Type, int(tag), nil)
	}
	d.fail("a tag is not that of a case without fields")
	return 0
}

// objectAt returns the object that a back reference names.
func (d *decoder) objectAt(s *shape, reference uint64) decodedObject {
	if d.inTail {
		reference = 2*uint64(d.objects.len()) - reference // one that is too great wraps around, and is refused
	}
	if reference%2 == 1 || reference/2 >= uint64(d.objects.len()) {
		d.fail("a reference points at nothing")
		return decodedObject{}
	}
	object := d.objects.at(d.objects.len() - 1 - int(reference/2))
	if object.shape != s.number {
		d.fail("a reference points at a value of another type")
	}
	return object
}

func (d *decoder) readMapNode(s *shape) Word {
	whole := decodedMap{height: d.readBelow(maxMapHeight+1, "the height of a map")}
	count := d.readBelow(2*MapWidth+1, "the width of a map")
	parts := count
	if whole.height == 0 {
		parts = count / 2
	}
	if whole.height == 0 && count%2 == 1 || whole.height > 0 && (count == 0 || count > MapWidth) {
		d.fail("a node of a map has the wrong number of items")
	}
	d.items = d.items[:0]
	for range parts {
		part := d.readMapPart(s, whole.height)
		if d.err != nil {
			break
		}
		if whole.entries == 0 {
			whole.first = part.first
		} else if s.Natural && CompareKeys(d.heap, s.Args[0], whole.last, part.first) >= 0 {
			d.fail("the keys of a map are out of order")
		}
		whole.last, whole.entries = part.last, whole.entries+part.entries
	}
	// No entry occurs twice in one map, so sharing cannot make a map larger than its stored form.
	if whole.entries > d.size {
		d.fail("a map holds one node twice")
	}
	if d.err != nil {
		return 0
	}
	d.maps = append(d.maps, whole)
	return d.heap.NewMapNode(s.Type, whole.height, d.items)
}

// readMapPart adds an entry of a leaf, or a child of a higher node, to items.
func (d *decoder) readMapPart(s *shape, height int) decodedMap {
	if height == 0 {
		key := d.readItem(s.item(0, 0))
		d.items = append(d.items, key, d.readItem(s.item(0, 1)))
		return decodedMap{entries: 1, first: key, last: key}
	}
	child := d.objectAt(s, d.readVarint())
	if d.err != nil {
		return decodedMap{}
	}
	d.items = append(d.items, child.value)
	part := d.maps[child.mapIndex]
	if part.height != height-1 || part.entries == 0 {
		d.fail("a map is not balanced")
	}
	return part
}
