package state

// The stored form of values and snapshots speaks of core types alone, never of a heap's layout:
//
//	stored   = magic version body checksum          the checksum is CRC-32 of all before it, little-endian
//	body     = objects item...                      values: one item for each
//	         | hash objects content... entry steps recent cells count thread... count root... length tree
//	content  = status [item]                        of each private cell among the objects, in order
//	thread   = 0                                    it has ended; otherwise a function is its number plus one
//	         | function 0 item...                   it has not begun: one item for each parameter
//	         | function count frame...
//	frame    = function site item...                one item for each of the site's live variables
//	root     = type item
//	objects  = object... 0
//	object   = type length byte...                  a string; a type is its number plus one
//	         | type item...                         a tuple
//	         | type tag item...                     a case with fields
//	         | type length item...                  an array
//	         | type height length item...           a node of a map
//	         | type 2*number | type 2*family+1 item a private cell, or a shared one with its key
//	item     = scalar | 2*distance | 2*tag+1        the object so many places back, or a case with no fields
//
// Numbers are varints, zigzagged if they are ints of the program, and a float is its eight bytes. Each object is
// written once, after all that it holds. So sharing is kept, reading is one flat loop, and more objects can be appended
// to those already stored. A cycle can pass only through a cell, whose content comes after all the objects.
// A large run is stored as a chain of such forms: see chain.go.

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/tarry/tarry/internal/core"
)

const (
	valuesMagic   = "TRYV"
	snapshotMagic = "TRYS"

	formatVersion = 1
	oldestVersion = 1 // that can still be read
)

// The reasons for refusing stored bytes, for errors.Is.
var (
	ErrDamaged      = errors.New("the saved state is damaged")
	ErrTooOld       = errors.New("the state was saved in a format that this release of Tarry no longer reads")
	ErrTooNew       = errors.New("the state was saved by a newer release of Tarry")
	ErrOtherProgram = errors.New("the state was saved by a different program")
)

// AppendValues appends the stored form of values, which are of these types. It names no program.
func AppendValues(dst []byte, h Heap, types []*core.Type, values []Word) []byte {
	return newEncoder(valuesMagic, h).appendValues(dst, types, values)
}

func (e *encoder) appendValues(dst []byte, types []*core.Type, values []Word) []byte {
	shapes := shapesOf(types)
	for i, v := range values {
		e.addRoot(shapes.of(types[i]), v)
	}
	e.endObjects()
	for i, t := range types {
		e.writeItem(shapes.of(t), e.items[i])
	}
	return e.finish(dst)
}

// AppendCanonical is AppendValues with all equal objects written as one, so that its bytes do not depend on what the
// values share. Only the way in which a map of more than MapWidth entries was built can still show.
func AppendCanonical(dst []byte, h Heap, types []*core.Type, values []Word) []byte {
	e := newEncoder(valuesMagic, h)
	e.equal = map[string]uint32{}
	return e.appendValues(dst, types, values)
}

// TypeHash identifies the stored form of a type's values. It covers the type's structure, with the names of its fields
// and cases, and leaves out the names of types.
func TypeHash(t *core.Type) [32]byte {
	var text []byte
	for _, s := range shapesOf([]*core.Type{t}).list {
		text = fmt.Appendln(text, s.Kind, s.Role, s.Natural)
		for tag, parts := range s.cases {
			if s.Kind == core.VariantKind {
				text = fmt.Appendf(text, "|%q", s.Cases[tag].Name)
			}
			for i, part := range parts {
				if s.Kind == core.TupleKind || s.Kind == core.VariantKind {
					text = fmt.Appendf(text, " %q", s.FieldsOf(tag)[i].Name)
				}
				text = fmt.Appendf(text, " %d", part.number)
			}
		}
	}
	return sha256.Sum256(text)
}

// ReadValues builds what AppendValues stored for the same types, and sets each element of into.
func ReadValues(h Heap, types []*core.Type, data []byte, into []Word) error {
	body, err := unwrap(data, valuesMagic)
	if err != nil {
		return err
	}
	shapes := shapesOf(types)
	d := newDecoder(h, body)
	d.readObjects(shapes.list)
	for i, t := range types {
		into[i] = d.readItem(shapes.of(t))
	}
	return d.finish()
}

// unwrap checks the envelope of data and returns its body. The version comes before the checksum, since another
// version may have another checksum.
func unwrap(data []byte, magic string) ([]byte, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(rest) < 1+crc32.Size {
		return nil, fmt.Errorf("%w: it does not begin as one should", ErrDamaged)
	}
	switch version := rest[0]; {
	case version < oldestVersion:
		return nil, fmt.Errorf("%w: it has version %d, and the oldest is %d", ErrTooOld, version, oldestVersion)
	case version > formatVersion:
		return nil, fmt.Errorf("%w: it has version %d, and the newest known is %d", ErrTooNew, version, formatVersion)
	}
	end := len(data) - crc32.Size
	if crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}
	return data[len(magic)+1 : end], nil
}

// A shape is a type with its number in the stored form, and with those of its parts at hand.
type shape struct {
	*core.Type
	number int32
	cases  [][]*shape // a tuple has one; so has an array, of its element, and a map, of its key and value
}

// item returns the shape of an object's item at index i. The head is a tag, or the height of a map's node.
func (s *shape) item(head, i int) *shape {
	switch {
	case s.Kind == core.ArrayKind:
		return s.cases[0][0]
	case s.IsCell():
		return keyShape
	case s.Kind != core.MapKind:
		return s.cases[head][i]
	case head == 0:
		return s.cases[0][i%2]
	}
	return s
}

// keyShape is that of a shared variable's key. Only a snapshot holds cells, and there a type's number is its ID.
var keyShape = &shape{Type: core.StringType, number: int32(core.StringKind)}

type shapeTable struct {
	list   []*shape
	byType map[*core.Type]*shape // all but the first few, which are searched
}

const fewShapes = 16

// of returns the shape of a type, which it adds if need be.
func (table *shapeTable) of(t *core.Type) *shape {
	if s := table.byType[t]; s != nil {
		return s
	}
	for _, s := range table.list[:min(len(table.list), fewShapes)] {
		if s.Type == t {
			return s
		}
	}
	s := &shape{Type: t, number: int32(len(table.list))}
	if table.list = append(table.list, s); len(table.list) > fewShapes {
		if table.byType == nil {
			table.byType = map[*core.Type]*shape{}
		}
		table.byType[t] = s
	}
	return s
}

// shapesOf numbers the roots in order, and then the other types that their values may hold, breadth first.
func shapesOf(roots []*core.Type) shapeTable {
	var table shapeTable
	for _, t := range roots {
		table.of(t)
	}
	for i := 0; i < len(table.list); i++ {
		s := table.list[i]
		var parts []*shape
		s.Parts(func(part *core.Type) { parts = append(parts, table.of(part)) })
		if s.Kind != core.VariantKind {
			s.cases = [][]*shape{parts}
		}
		for _, c := range s.Cases {
			s.cases, parts = append(s.cases, parts[:len(c.Fields)]), parts[len(c.Fields):]
		}
	}
	return table
}
