package specialize

import (
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A writer emits one residual function.
type writer struct {
	*specializer
	fn     *core.Func
	labels core.Label

	computing bool // all its arguments are known
}

// A block is one of that function's. It is open until it has a Result.
type block struct {
	*core.Block
	parent *block
	tests  int                  // the unknown tests passed on the way here, in the callers too
	built  map[*value]core.Atom // the nodes that it has had to build

	packed      core.Atom // what unpack last took apart here
	unpacked    []*value
	unpackedTag int // if that was a choice
}

// An ending is an open block, and the value that it is to give.
type ending struct {
	*block
	value *value
}

func (s *specializer) newWriter(fn *core.Func) *writer { return &writer{specializer: s, fn: fn} }

func (w *writer) open(parent *block, tests int) *block {
	return &block{Block: &core.Block{}, parent: parent, tests: tests}
}

// branch opens a block under an unknown test.
func (w *writer) branch(parent *block) *block { return w.open(parent, parent.tests+1) }

func (w *writer) emit(e core.Expr, t *core.Type, b *block) core.Atom {
	w.budget.Spend(4)
	v := w.fn.NewVar("", t)
	b.Lets = append(b.Lets, core.Let{Var: v, Value: e})
	return v
}

// unreachable closes a block that never ends.
func (w *writer) unreachable(b *block) {
	exn := w.program.Exn
	b.Result = &core.Match{Subject: w.emit(&core.Construct{Type: exn, Tag: core.NotFoundTag}, exn, b)}
}

// lift returns an atom for v. A known node is built once, as a global; any other, once on each path.
func (w *writer) lift(v *value, b *block) core.Atom {
	if v.atom == nil && v.known() && len(v.fields) > 0 {
		v.atom = w.constant(v)
	}
	if v.atom != nil {
		return v.atom
	}
	return w.build(v, b, w.lift)
}

func (w *writer) liftAll(values []*value, b *block) []core.Atom {
	var atoms []core.Atom
	for _, v := range values {
		atoms = append(atoms, w.lift(v, b))
	}
	return atoms
}

func (w *writer) build(v *value, b *block, part func(*value, *block) core.Atom) core.Atom {
	for outer := b; outer != nil; outer = outer.parent {
		if atom := outer.built[v]; atom != nil {
			return atom
		}
	}
	fields := make([]core.Atom, len(v.fields))
	for i, field := range v.fields {
		fields[i] = part(field, b)
	}
	var atom core.Atom
	if v.t.Kind == core.MapKind {
		atom = w.emit(&core.Primitive{Op: core.MapEmpty, Args: []core.Atom{core.Unit{}}, Type: v.t}, v.t, b)
		for i := 0; i < len(fields); i += 2 {
			args := []core.Atom{core.Int(i / 2), fields[i], fields[i+1], atom}
			if v.t.Natural {
				atom = w.emit(&core.Primitive{Op: core.MapAdd, Args: args[1:], Type: v.t}, v.t, b)
			} else {
				atom = w.emit(&core.Primitive{Op: core.MapInsertAt, Args: args, Type: v.t}, v.t, b)
			}
		}
	} else {
		atom = w.emit(&core.Construct{Type: v.t, Tag: v.tag, Args: fields}, v.t, b)
	}
	if b.built == nil {
		b.built = map[*value]core.Atom{}
	}
	b.built[v] = atom
	return atom
}

// constant returns a new global that holds v.
func (s *specializer) constant(v *value) *core.Global {
	g := &core.Global{Name: "static", Init: &core.Func{Name: "static", Result: v.t}}
	w := s.newWriter(g.Init)
	body := w.open(nil, 0)
	var inPlace func(*value, *block) core.Atom
	inPlace = func(v *value, b *block) core.Atom {
		if v.atom != nil {
			return v.atom
		}
		return w.build(v, b, inPlace)
	}
	body.Result = inPlace(v, body)
	g.Init.Body = body.Block
	s.constants = append(s.constants, g)
	return g
}

// packedType returns the type in which the holes of a shape travel together: unit, the only one's, or a tuple.
func (s *specializer) packedType(shape *value) *core.Type {
	if shape.isChoice() {
		return s.choiceType(shape)
	}
	leaves := holes(nil, shape, shape)
	switch len(leaves) {
	case 0:
		return core.UnitType
	case 1:
		return leaves[0].t
	}
	var key []byte
	tuple := &core.Type{Kind: core.TupleKind}
	for _, leaf := range leaves {
		key = fmt.Append(key, leaf.t.ID, ",")
		tuple.Fields = append(tuple.Fields, core.Field{Type: leaf.t})
	}
	return once(s.packings, string(key), func() *core.Type { return tuple })
}

// merge returns the shape that fits all of ends, or nil if there are none. Variables below outer outlive them.
func (w *writer) merge(ends []ending, outer core.Var, shape *value) *value {
	for _, end := range ends {
		shape = w.meet(shape, end.value, outer)
	}
	return shape
}

// pack closes each of ends with what its value has in the holes of shape.
func (w *writer) pack(ends []ending, shape *value) {
	if shape.isChoice() {
		w.packChoice(ends, shape)
		return
	}
	t := w.packedType(shape)
	for _, end := range ends {
		leaves := holes(nil, shape, end.value)
		switch {
		case w.repacks(end.block, t, leaves):
			end.Result = end.packed // so that a tail call stays one
		case len(leaves) == 0:
			end.Result = core.Unit{}
		case len(ends) > 1 && shape.isHole() && end.value.node && !end.value.given && marksOutcomes(t):
			end.Result = w.build(end.value, end.block, w.lift) // as a global, its constructor would be hidden from a match
		case len(leaves) == 1:
			end.Result = w.lift(leaves[0], end.block)
		default:
			end.Result = &core.Construct{Type: t, Args: w.liftAll(leaves, end.block)}
		}
	}
}

// repacks reports whether packing these leaves as a t would give just what b last took apart.
func (w *writer) repacks(b *block, t *core.Type, leaves []*value) bool {
	return b.packed != nil && w.fn.TypeOf(b.packed) == t && slices.Equal(leaves, b.unpacked)
}

// unpack returns the value of that shape whose holes are in packed. Its unknowns become what outer gives for them.
func (w *writer) unpack(packed core.Atom, shape *value, b *block, outer func(*value) *value) *value {
	several := countHoles(shape) > 1
	b.packed, b.unpacked = packed, nil
	return w.fill(shape, func(leaf *value) *value {
		if !leaf.isHole() {
			return outer(leaf)
		}
		atom := packed
		if several {
			atom = w.emit(&core.Select{Tuple: packed, Index: len(b.unpacked)}, leaf.t, b)
		}
		b.unpacked = append(b.unpacked, leaf.held(atom))
		return b.unpacked[len(b.unpacked)-1]
	})
}

func itself(v *value) *value { return v }
