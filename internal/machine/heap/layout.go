// Package heap holds the values of the bytecode machine, in one slice of 8-byte words that Go's collector never scans.
//
// A scalar is its own bits. Any other value is a pointer, whose low half is an index into the slice and whose high
// half describes what is there: the case of a variant, or the length of a string, an array or a map. So a tuple, a
// case, a string and an array have no header, and a match or a length needs no load. A case with no fields, and the
// empty string, are a description alone.
//
// The slice has three parts. Static values, the program's strings and globals, never move. Old values have survived a
// collection. The rest is the nursery, where allocating adds to a counter. Values are immutable and so point only at
// older ones, which lets the nursery be collected alone with no write barrier. The exception is a cell; see Assign.
package heap

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Word is a scalar or a pointer.
type Word = state.Word

// The top bits of a pointer say what the rest of its high half counts.
const (
	nodeSort     Word = 0b000 << 61 // an index into Layout.shapes
	mapSort      Word = 0b001 << 61 // entries
	stringSort   Word = 0b01 << 62  // bytes, which zeros pad to a whole word
	scalarsSort  Word = 0b10 << 62  // elements
	pointersSort Word = 0b11 << 62  // elements
)

// The greatest lengths, which are also the masks that take a length from the high half of a pointer.
const (
	MaxLength  = 1<<30 - 1 // of a string or an array
	MaxEntries = 1<<29 - 1 // of a map
)

// maxWords is the most that a heap holds, whatever its limit.
const maxWords = 1<<31 - 1

// Index returns where in Heap.Words a pointer's value begins.
func Index(v Word) int { return int(uint32(v)) }

// Length returns the length of a string or an array.
func Length(v Word) int { return int(v >> 32 & MaxLength) }

// Entries returns the size of a map.
func Entries(v Word) int { return int(v >> 32 & MaxEntries) }

// A shape is what the collector knows of a tuple or of one case of a variant.
type shape struct {
	size, tag int32
	pointers  []int32 // the fields that are not scalars, last first

	isCase, isCell bool
}

// A Layout is what all heaps of one program share: the shapes of its types, and its strings. It is immutable once
// a heap has been made from it.
type Layout struct {
	shapes  []shape
	first   []int32 // each type's first shape, by ID
	statics []Word
	strings map[string]Word
}

// NewLayout describes the types of a sealed program.
func NewLayout(types []*core.Type) *Layout {
	// No value lies at index zero, so a description alone, or a cleared register, is static to the collector.
	l := &Layout{first: make([]int32, len(types)), statics: make([]Word, 1)}
	for id, t := range types {
		l.first[id] = int32(len(l.shapes))
		if t.Kind == core.TupleKind {
			l.addShape(shape{}, t.Fields)
		} else if t.IsCell() {
			l.addShape(shape{isCell: true}, cellFields(t))
		}
		for tag, c := range t.Cases {
			l.addShape(shape{tag: int32(tag), isCase: true}, c.Fields)
		}
	}
	return l
}

func (l *Layout) addShape(s shape, fields []core.Field) {
	s.size = int32(len(fields))
	for i := s.size - 1; i >= 0; i-- {
		if !fields[i].Type.Scalar() {
			s.pointers = append(s.pointers, i)
		}
	}
	l.shapes = append(l.shapes, s)
}

// Describe returns the high half of a pointer to a tuple, a case or an array of so many fields. The cases of a variant
// have consecutive descriptions.
func (l *Layout) Describe(t *core.Type, tag, fields int) Word {
	switch {
	case t.Kind != core.ArrayKind:
		return nodeSort | Word(int(l.first[t.ID])+tag)<<32
	case t.Args[0].Scalar():
		return scalarsSort | Word(fields)<<32
	}
	return pointersSort | Word(fields)<<32
}

// Intern returns the static string of that text.
func (l *Layout) Intern(text string) Word {
	if text == "" {
		return stringSort
	}
	v, known := l.strings[text]
	if !known {
		at := len(l.statics)
		l.statics = append(l.statics, make([]Word, wordsFor(len(text)))...)
		copy(bytesOf(l.statics[at:]), text)
		v = stringSort | Word(len(text))<<32 | Word(at)
		if l.strings == nil {
			l.strings = map[string]Word{}
		}
		l.strings[text] = v
	}
	return v
}

func wordsFor(bytes int) int { return (bytes + 7) >> 3 }
