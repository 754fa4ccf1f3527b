package core

import (
	"slices"
	"strconv"
	"strings"
)

// An Order compares two values of one type by the first of its criteria in which they differ. It is the kind of
// comparison that Go code can make for a program.
type Order []Criterion

// A Criterion is one part of a value, in the order of compare or its reverse.
type Criterion struct {
	Path       []Hop
	Type       *Type // Flat, and no tuple
	Descending bool
}

// A Hop leads from a tuple to one of its fields.
type Hop struct {
	Tuple *Type
	Index int
}

// NaturalOrder returns the order of compare on a Flat type.
func NaturalOrder(t *Type) Order { return Order(nil).appendParts(t, nil) }

func (o Order) appendParts(t *Type, path []Hop) Order {
	if t.Kind != TupleKind {
		return append(o, Criterion{Path: slices.Clone(path), Type: t})
	}
	for i, field := range t.Fields {
		o = o.appendParts(field.Type, append(path, Hop{t, i}))
	}
	return o
}

// ReadsStrings reports whether any criterion is a string.
func (o Order) ReadsStrings() bool {
	return slices.ContainsFunc(o, func(c Criterion) bool { return c.Type == StringType })
}

// String returns the literal by which a primitive names o. "<.1 >.0.2" is by field 1 upwards, and then by field 2
// of field 0 downwards.
func (o Order) String() string {
	words := make([]string, len(o))
	for i, c := range o {
		if words[i] = "<"; c.Descending {
			words[i] = ">"
		}
		for _, hop := range c.Path {
			words[i] += "." + strconv.Itoa(hop.Index)
		}
	}
	return strings.Join(words, " ")
}

// ParseOrder returns the order on t that text names, or nil. It has few criteria, each once and near the root.
func ParseOrder(text string, t *Type) (o Order) {
	for word := range strings.SplitSeq(text, " ") {
		pieces := strings.SplitN(word, ".", maxFlatParts)
		c := Criterion{Type: t, Descending: pieces[0] == ">"}
		for _, piece := range pieces[1:] {
			i, err := strconv.Atoi(piece)
			if err != nil || i < 0 || i >= len(c.Type.Fields) || c.Type.Role == DecimalRole {
				return nil
			}
			c.Path, c.Type = append(c.Path, Hop{c.Type, i}), c.Type.Fields[i].Type
		}
		if !c.Descending && pieces[0] != "<" || c.Type.Kind == TupleKind || !c.Type.Flat() || len(o) == maxFlatParts ||
			slices.ContainsFunc(o, func(earlier Criterion) bool { return slices.Equal(earlier.Path, c.Path) }) {
			return nil
		}
		o = append(o, c)
	}
	return o
}

// OrderOf returns the order by which a primitive of f's searches or sorts, or nil if it has none.
func (f *Func) OrderOf(e *Primitive) Order {
	literal, _ := e.Args[0].(String)
	switch e.Op {
	case MapFind, MapFindOpt, MapMem, MapAdd, MapRemove:
		return NaturalOrder(f.TypeOf(e.Args[0]))
	case MapPosition:
		return ParseOrder(string(literal), f.TypeOf(e.Args[1]))
	case ListSort:
		return ParseOrder(string(literal), e.Type.Args[0])
	}
	return nil
}
