package specialize

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A value is what is known of one at run time. It is a literal, a node whose fields are values, or an unknown that
// a variable or a global of the residual program holds.
//
// A shape is a value in which holes may stand for unknowns, as they do in what a function takes and returns.
type value struct {
	t      *core.Type
	atom   core.Atom // the literal or the unknown; for a node, a global that holds it, if there is one; nil for a hole
	node   bool      // a tuple, a case, an array, or a map with its keys and values by turns
	tag    int
	fields []*value

	id   int // not zero if it is wholly known; values built alike share one
	size int // otherwise, its nodes that are not

	length int // of a given list

	among []core.Int // of an integer that branches have merged: all that it may be, if they are few

	// given marks a fixed argument or a top-level value, and each part of one. There are finitely many, so they
	// may safely tell one residual function from another. Each has an id to itself.
	given bool
}

// The bounds on a value that is known in part. Anything larger is built, and from then on unknown.
const fullSize, coarseSize = 1 << 12, 1 << 5

func unknown(a core.Atom, t *core.Type) *value { return &value{t: t, atom: a, size: 1} }

func hole(t *core.Type) *value { return &value{t: t, size: 1} }

func (v *value) known() bool { return v.id != 0 }

func (v *value) isHole() bool { return v.atom == nil && !v.node }

// arguments bundles several values, so that they can be treated as one. The bundle has no type.
func arguments(values []*value) *value { return &value{node: true, fields: values} }

type interner struct {
	literals map[core.Atom]*value
	floats   map[uint64]*value // by their bits, since nan is not equal to itself and the zeros are equal
	nodes    map[nodeKey]*value
	givens   map[*value]*value
	lastID   int
}

type nodeKey struct {
	t      *core.Type
	tag    int
	fields string
}

func newInterner() interner {
	return interner{
		literals: map[core.Atom]*value{}, floats: map[uint64]*value{}, nodes: map[nodeKey]*value{},
		givens: map[*value]*value{},
	}
}

func (in *interner) identify(v *value) *value {
	in.lastID++
	v.id = in.lastID
	return v
}

func (in *interner) identifyGiven(v *value) *value {
	if v.t.Role == core.ListRole && v.tag == core.ConsTag {
		v.length = 1 + v.fields[1].length
	}
	return in.identify(v)
}

func (in *interner) literal(a core.Atom) *value {
	fresh := func() *value { return in.identify(&value{t: new(core.Func).TypeOf(a), atom: a}) }
	if x, ok := a.(core.Float); ok {
		return once(in.floats, math.Float64bits(float64(x)), fresh)
	}
	return once(in.literals, a, fresh)
}

func once[K comparable, V any](table map[K]*V, key K, fresh func() *V) *V {
	if table[key] == nil {
		table[key] = fresh()
	}
	return table[key]
}

func (s *specializer) construct(t *core.Type, tag int, fields []*value) *value {
	s.budget.Spend(1 + len(fields))
	v := &value{t: t, node: true, tag: tag, fields: fields}
	var ids []byte
	for _, field := range fields {
		v.size += field.size
		ids = binary.AppendUvarint(ids, uint64(field.id))
	}
	if t == nil || v.size > 0 {
		v.size++
		return v
	}
	return once(s.nodes, nodeKey{t, tag, string(ids)}, func() *value { return s.identify(v) })
}

// asGiven returns a copy of a known value that counts as given.
func (s *specializer) asGiven(v *value) *value {
	if v.given {
		return v
	}
	return once(s.givens, v, func() *value {
		s.budget.Spend(1)
		given := *v
		given.given, given.fields = true, slices.Clone(v.fields)
		for i, field := range given.fields {
			given.fields[i] = s.asGiven(field)
		}
		return s.identifyGiven(&given)
	})
}

// key appends a name for a shape.
func (v *value) key(key []byte) []byte {
	switch {
	case v.known():
		return binary.AppendUvarint(append(key, 'k'), uint64(v.id))
	case v.node:
		key = binary.AppendUvarint(append(key, '('), uint64(v.tag))
		for _, field := range v.fields {
			key = field.key(key)
		}
		return append(key, ')')
	}
	switch a := v.atom.(type) {
	case core.Var:
		return binary.AppendUvarint(append(key, 'v'), uint64(a))
	case *core.Global:
		return binary.AppendUvarint(append(key, 'g'), uint64(a.ID))
	}
	return append(key, '_')
}

func sameShape(a, b *value) bool {
	return a == b || a != nil && b != nil && slices.Equal(a.key(nil), b.key(nil))
}

// meet returns the most exact shape that fits both a and b. Of their unknowns it keeps only the variables below
// outer, which are those still in scope. A nil shape is that of no value at all.
func (s *specializer) meet(a, b *value, outer core.Var) *value {
	if a == nil {
		a = b
	}
	room := s.maxSize
	var meet func(a, b *value) *value
	meet = func(a, b *value) *value {
		s.budget.Spend(1)
		switch {
		case a.known() && a.id == b.id:
			return a
		case a.known() && b.known() && !a.node && s.literal(a.atom) == s.literal(b.atom):
			return s.literal(a.atom)
		case a.node && b.node && a.tag == b.tag && len(a.fields) == len(b.fields) && room > 0:
			room--
			fields := make([]*value, len(a.fields))
			for i := range fields {
				fields[i] = meet(a.fields[i], b.fields[i])
			}
			if a.t == nil || a.t.Kind != core.MapKind || knownKeys(fields) {
				return s.construct(a.t, a.tag, fields)
			}
		case !a.node && !b.node && a.atom == b.atom:
			if v, ok := a.atom.(core.Var); ok && v < outer {
				return a
			}
		}
		return &value{t: a.t, size: 1, among: either(a, b)}
	}
	return meet(a, b)
}

const maxAmong = 16

func either(a, b *value) []core.Int {
	var all []core.Int
	for _, v := range [...]*value{a, b} {
		if n, ok := v.atom.(core.Int); ok {
			all = append(all, n)
		} else if all = append(all, v.among...); v.among == nil {
			return nil
		}
	}
	if slices.Sort(all); len(all) > maxAmong {
		return nil
	}
	return slices.Compact(all)
}

// held returns what a hole is, now that a holds it.
func (v *value) held(a core.Atom) *value { return &value{t: v.t, atom: a, size: 1, among: v.among} }

func knownKeys(entries []*value) bool {
	for i := 0; i < len(entries); i += 2 {
		if !entries[i].known() {
			return false
		}
	}
	return true
}

// holes appends the parts of v that lie in the holes of shape, which fits it.
func holes(into []*value, shape, v *value) []*value {
	if shape.isHole() {
		return append(into, v)
	}
	if !shape.known() {
		for i, field := range shape.fields {
			into = holes(into, field, v.fields[i])
		}
	}
	return into
}

func countHoles(shape *value) int { return len(holes(nil, shape, shape)) }

// fill returns shape with each hole and each unknown replaced, from the left, by what leaf gives for it.
func (s *specializer) fill(shape *value, leaf func(*value) *value) *value {
	if shape.known() {
		return shape
	}
	if !shape.node {
		return leaf(shape)
	}
	fields := make([]*value, len(shape.fields))
	for i, field := range shape.fields {
		fields[i] = s.fill(field, leaf)
	}
	return s.construct(shape.t, shape.tag, fields)
}
