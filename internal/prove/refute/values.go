package refute

import (
	"context"
	"fmt"
	"math"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Value is an input, whose type its holder knows. It is never changed.
type Value struct {
	Number int64   // a scalar's bits, a variant's tag, or a decimal's hundredths
	Text   string  // of a string
	Parts  []Value // fields, elements, or keys and values by turns
}

func float(x float64) Value { return Value{Number: int64(math.Float64bits(x))} }

// numeric reports whether the values of t are generated and shrunk as integers.
func numeric(t *core.Type) bool { return t == core.IntType || t.Role == core.DecimalRole }

// partType returns the type of part i of v.
func partType(t *core.Type, v Value, i int) *core.Type {
	if t.Kind >= core.ArrayKind {
		return t.Args[i%len(t.Args)]
	}
	return t.FieldsOf(int(v.Number))[i].Type
}

func build(h state.Heap, t *core.Type, v Value) state.Word {
	switch {
	case t.Scalar():
		return state.Word(v.Number)
	case t.Kind == core.StringKind:
		return state.NewText(h, v.Text)
	case t.Role == core.DecimalRole:
		word, _ := jsonmap.Read(h, t, fmt.Appendf(nil, "%.2f", float64(v.Number)/100)) // every number is a decimal
		return word
	}
	words := make([]state.Word, len(v.Parts))
	for i, part := range v.Parts {
		words[i] = build(h, partType(t, v, i), part)
	}
	switch {
	case t.Kind == core.MapKind && t.Natural:
		m, _ := state.NewSortedMap(context.Background(), h, t, words) // a generated map is small
		return m
	case t.Kind == core.MapKind:
		return state.NewMap(h, t, words)
	}
	return h.Construct(t, int(v.Number), words)
}

// maxLeast is the most nodes in the least value of a type that can be tested.
const maxLeast = 10_000

// sizes holds the nodes in each type's least value. It is past maxLeast for a type that has no finite value.
type sizes map[*core.Type]int

func measure(types []*core.Type) sizes {
	s := sizes{}
	for _, t := range types {
		if s[t] = maxLeast + 1; t.Kind != core.TupleKind && t.Kind != core.VariantKind && t.Kind <= core.MapKind {
			s[t] = 1
		}
	}
	for changed := true; changed; {
		changed = false
		for i := len(types) - 1; i >= 0; i-- { // parts tend to come after what holds them
			t := types[i]
			if t.Kind == core.TupleKind || len(t.Cases) > 0 {
				if size := s.ofCase(t, s.leastCase(t)); size < s[t] {
					s[t], changed = size, true
				}
			}
		}
	}
	return s
}

func (s sizes) ofCase(t *core.Type, tag int) int {
	size := 1
	for _, f := range t.FieldsOf(tag) {
		size += s[f.Type]
	}
	return size
}

func (s sizes) leastCase(t *core.Type) (least int) {
	for tag := range t.Cases {
		if s.ofCase(t, tag) < s.ofCase(t, least) {
			least = tag
		}
	}
	return least
}

// least returns the simplest value of t.
func (s sizes) least(t *core.Type) Value {
	switch {
	case t.Kind == core.CharKind:
		return Value{Number: 'a'}
	case t.Kind != core.TupleKind && t.Kind != core.VariantKind || numeric(t):
		return Value{}
	}
	return s.leastWith(t, s.leastCase(t))
}

func (s sizes) leastWith(t *core.Type, tag int) Value {
	v := Value{Number: int64(tag)}
	for _, f := range t.FieldsOf(tag) {
		v.Parts = append(v.Parts, s.least(f.Type))
	}
	return v
}
