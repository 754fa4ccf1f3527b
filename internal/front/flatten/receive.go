package flatten

import "github.com/tarry/tarry/internal/core"

// receive returns a value that Go code has built, fit for use. Go cannot run a program's own comparison, so the maps
// that are ordered by one arrive unsorted.
func (b *builder) receive(x core.Atom, at *core.Place) core.Atom {
	t := b.fn.TypeOf(x)
	unsorted := b.holds(t, hasUnsorted)
	if b.holds(t, hasException) {
		b.program.Exn.Parts(func(part *core.Type) {
			b.budget.Spend(1)
			unsorted = unsorted || b.holds(part, hasUnsorted)
		})
	}
	if !unsorted {
		return x
	}
	return b.call(b.derive(derivation{resorting, t}), at, x)
}

// resort is the body of the function that receives a value of x's type.
func (b *builder) resort(x core.Atom) core.Expr {
	t := b.fn.TypeOf(x)
	rebuild := func(tag int, fields []core.Atom) core.Expr {
		for i, field := range fields {
			fields[i] = b.receive(field, nil)
		}
		return b.construct(t, tag, fields...)
	}
	switch t.Kind {
	case core.TupleKind:
		return rebuild(0, b.fieldsOf(x))
	case core.ArrayKind:
		item := b.derivedValue(derivation{resorting, t.Args[0]})
		return b.callLibrary(b.source.Library("array_map"), t.Args[0], item, value{atom: x})
	case core.MapKind:
		inside := b.primitive(core.MapOfSorted, t, nil, b.receive(b.bindings(x), nil))
		if t.Natural {
			return inside
		}
		return b.callLibrary(b.declOf[t].Members.Values["resort"], t.Args[1], value{atom: inside})
	}
	match := &core.Match{Subject: x}
	for tag := range t.Cases {
		match.Arms = append(match.Arms, b.arm(t, tag, func(fields []core.Atom) core.Expr { return rebuild(tag, fields) }))
	}
	return match
}
