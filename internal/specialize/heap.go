package specialize

import (
	"fmt"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// maxStatic is the largest that the fixed values may be together, as a tree.
const maxStatic = 1 << 20

func (s *specializer) readStatic(entry *core.Func, static Static) (map[int]*value, error) {
	given, room := map[int]*value{}, int64(maxStatic)
	for i, param := range entry.Params() {
		word, fixed := static.Values[i]
		if !fixed {
			continue
		}
		size := state.TreeSize(static.Heap, param.Type, word, room)
		if room -= size; room < 0 {
			return nil, fmt.Errorf("with `%s`, the static values pass the limit of %d nodes and bytes", param.Name, maxStatic)
		}
		given[i] = (&loader{specializer: s, heap: static.Heap, given: true}).load(param.Type, word)
	}
	return given, nil
}

// A loader reads values from a heap.
type loader struct {
	*specializer
	heap  state.Heap
	given bool
}

func (l *loader) load(t *core.Type, word state.Word) *value {
	v := &value{t: t, given: true}
	switch t.Kind {
	case core.StringKind:
		v.atom = core.String(l.heap.Bytes(word))
	case core.ArrayKind:
		for item := range state.Items(l.heap, t, word) {
			v.fields = append(v.fields, l.load(t.Args[0], item))
		}
	case core.MapKind:
		for key, item := range state.Entries(l.heap, t, word) {
			v.fields = append(v.fields, l.load(t.Args[0], key), l.load(t.Args[1], item))
		}
	case core.VariantKind:
		v.tag = l.heap.Tag(t, word)
		fallthrough
	case core.TupleKind:
		for i, field := range t.FieldsOf(v.tag) {
			v.fields = append(v.fields, l.load(field.Type, l.heap.Field(t, word, i)))
		}
	default:
		v.atom = prim.LiteralOf(t.Kind, word)
	}
	v.node = v.atom == nil
	switch {
	case l.given:
		l.budget.Grant(workPerNode)
		return l.identifyGiven(v)
	case v.node:
		return l.construct(t, v.tag, v.fields)
	}
	return l.literal(v.atom)
}

// store builds a known value on a heap.
func (s *specializer) store(h state.Heap, v *value, stored map[*value]state.Word) state.Word {
	if v.t.Scalar() {
		return prim.WordOf(v.atom)
	}
	word, done := stored[v]
	if done {
		return word
	}
	s.budget.Spend(1)
	fields := make([]state.Word, len(v.fields))
	for i, field := range v.fields {
		fields[i] = s.store(h, field, stored)
	}
	switch v.t.Kind {
	case core.StringKind:
		word = state.NewText(h, string(v.atom.(core.String)))
	case core.MapKind:
		word = state.NewMap(h, v.t, fields)
	default:
		word = h.Construct(v.t, v.tag, fields)
	}
	stored[v] = word
	return word
}
