package flatten

import (
	"fmt"

	"github.com/tarry/tarry/internal/core"
)

// A derivation is a function that follows from the structure of a type. It is ordinary core, so it is metered and
// takes no room on Go's stack, however deep the value.
type derivation struct {
	job job
	of  *core.Type
}

type job uint8

const (
	equality     job = iota // t, t -> bool
	totalOrder              // t, t -> -1, 0 or 1
	partialOrder            // the same, or unordered once it meets a nan
	ranking                 // a variant -> where its case stands in the order
	resorting               // t -> t; see receive
)

const unordered = core.Int(2)

func (d derivation) signature() (params []*core.Type, result *core.Type) {
	switch d.job {
	case equality:
		return []*core.Type{d.of, d.of}, core.BoolType
	case ranking:
		return []*core.Type{d.of}, core.IntType
	case resorting:
		return []*core.Type{d.of}, d.of
	}
	return []*core.Type{d.of, d.of}, core.IntType
}

func (f *flattener) derive(d derivation) *core.Func {
	if fn := f.derived[d]; fn != nil {
		return fn
	}
	params, result := d.signature()
	fn := f.newFunc("", params, result)
	f.derived.set(d, fn)
	w := writing{fn: fn, blame: f.blame, body: func(b *builder) core.Expr {
		switch d.job {
		case ranking:
			return b.rank(core.Var(0))
		case resorting:
			return b.resort(core.Var(0))
		}
		return b.compareParts(d.job, core.Var(0), core.Var(1))
	}}
	if d.of.Role == core.ExnRole {
		f.lastly = append(f.lastly, func() { f.write(w) })
	} else {
		f.schedule(w)
	}
	return fn
}

// derivedValue returns a derivation as a function to hand to the library.
func (b *builder) derivedValue(d derivation) value {
	return b.builtinValue(builtinKey{derived: d}, func() *builtin {
		params, result := d.signature()
		return &builtin{params: params, result: result, emit: func(b *builder, args []value, at *core.Place) value {
			atoms := b.storeAll(args)
			if d.job == resorting {
				return value{atom: b.receive(atoms[0], at)}
			}
			return value{atom: b.compare(d.job, atoms[0], atoms[1], at)}
		}}
	})
}

// precedes is < or <=, at any type.
func (b *builder) precedes(op core.Op, x, y core.Atom, at *core.Place) core.Atom {
	if b.fn.TypeOf(x).Kind <= core.StringKind {
		return b.primitive(op, core.BoolType, at, x, y)
	}
	return b.test(op, b.compare(partialOrder, x, y, at), core.Int(0))
}

// follows is > or >=. It tests the same comparison as precedes, so that the cost checker sees the two to be opposite.
func (b *builder) follows(op core.Op, x, y core.Atom, at *core.Place) core.Atom {
	t := b.fn.TypeOf(x)
	if t.Kind <= core.StringKind {
		return b.primitive(op, core.BoolType, at, y, x)
	}
	order := b.compare(partialOrder, x, y, at)
	after := b.test(op, core.Int(0), order)
	if !b.holds(t, mayBeNaN) {
		return after
	}
	ordered := b.block(func() core.Expr { return b.test(core.Less, order, unordered) })
	return b.emit(&core.If{Test: after, Then: ordered, Else: b.only(core.Bool(false))}, core.BoolType)
}

func (b *builder) compare(j job, x, y core.Atom, at *core.Place) core.Atom {
	t := b.fn.TypeOf(x)
	if j == partialOrder && !b.holds(t, mayBeNaN) {
		j = totalOrder
	}
	switch {
	case t.Kind <= core.StringKind && j == equality:
		return b.primitive(core.Equal, core.BoolType, at, x, y)
	case t.Kind <= core.StringKind && j == totalOrder:
		return b.primitive(core.Compare, core.IntType, at, x, y)
	case t.IsCell() && j == equality:
		return b.test(core.Equal, b.compare(totalOrder, x, y, at), core.Int(0))
	case t.IsCell():
		return b.primitive(core.CompareCells, core.IntType, at, x, y)
	}
	if t.Role == core.DecimalRole {
		order := b.primitive(core.DecimalCompare, core.IntType, at, x, y)
		if j == equality {
			return b.test(core.Equal, order, core.Int(0))
		}
		return order
	}
	// The prover makes more of an equation than of a match, but cannot compare floats.
	if j == equality && (b.shapes == nil || b.holds(t, mayBeNaN)) {
		if tag, ok := b.constantTag(y); ok {
			return b.hasTag(x, tag)
		}
		if tag, ok := b.constantTag(x); ok {
			return b.hasTag(y, tag)
		}
	}
	// What a variable holds is not compared. Any other function is met again, part by part.
	if isFunction(t) || b.holdsFunctions(t) && !b.holds(t, hasCell) {
		b.refuse("compare-functions", b.blame,
			fmt.Sprintf("This compares values of type `%s`, but functions cannot be compared.", t),
			"Compare something that identifies them instead, such as a name kept beside each function.")
	}
	return b.call(b.derive(derivation{j, t}), at, x, y)
}

// mayBeNaN counts exn in, since its cases are not all known yet.
const mayBeNaN = hasFloat | hasException

func (b *builder) constantTag(a core.Atom) (tag int, ok bool) {
	if v, isVar := a.(core.Var); isVar && !isFunction(b.fn.TypeOf(v)) {
		tag, ok = b.constant[v]
	}
	return tag, ok
}

func (b *builder) hasTag(x core.Atom, tag int) core.Atom {
	arms := []core.Arm{{Tag: tag, Body: b.only(core.Bool(true))}}
	return b.emit(&core.Match{Subject: x, Arms: arms, Default: b.only(core.Bool(false))}, core.BoolType)
}

// compareParts is the body of a derived comparison. It follows OCaml, except that maps go by their entries.
func (b *builder) compareParts(j job, x, y core.Atom) core.Expr {
	t := b.fn.TypeOf(x)
	switch {
	case t.Role == core.JSONRole:
		order := b.callLibrary(b.declOf[t].Members.Values["order"], nil, values(x, y)...)
		if j == equality {
			return b.test(core.Equal, order, core.Int(0))
		}
		return order
	case t.Kind == core.FloatKind:
		ordered := func() core.Expr { return b.compare(totalOrder, x, y, nil) }
		return b.unlessNaN(x, func() core.Expr { return b.unlessNaN(y, ordered) })
	case t.Kind == core.TupleKind:
		return b.lexicographic(j, len(t.Fields), func(i int) (core.Atom, core.Atom) { return b.field(x, i), b.field(y, i) })
	case t.Kind == core.ArrayKind:
		walk := "array_order"
		if j == equality {
			walk = "array_equal"
		}
		item := b.derivedValue(derivation{j, t.Args[0]})
		return b.callLibrary(b.source.Library(walk), t.Args[0], item, value{atom: x}, value{atom: y})
	case t.Kind == core.MapKind:
		byEntries := func() core.Expr { return b.compare(j, b.bindings(x), b.bindings(y), nil) }
		if j != equality {
			return byEntries()
		}
		size := func(m core.Atom) core.Atom { return b.primitive(core.MapSize, core.IntType, nil, m) }
		return &core.If{Test: b.test(core.Equal, size(x), size(y)), Then: b.block(byEntries), Else: b.only(core.Bool(false))}
	}
	return b.compareCases(j, x, y)
}

// unlessNaN is the result of rest, or unordered if x is nan.
func (b *builder) unlessNaN(x core.Atom, rest func() core.Expr) core.Expr {
	return &core.If{Test: b.test(core.Equal, x, x), Then: b.block(rest), Else: b.only(unordered)}
}

func (b *builder) bindings(m core.Atom) core.Atom {
	return b.primitive(core.MapBindings, b.list(b.tuple(b.fn.TypeOf(m).Args...)), nil, m)
}

func (b *builder) compareCases(j job, x, y core.Atom) core.Expr {
	t := b.fn.TypeOf(x)
	byCase := func() core.Expr {
		rank := b.derive(derivation{ranking, t})
		return b.compare(j, b.call(rank, nil, x), b.call(rank, nil, y), nil)
	}
	match := &core.Match{Subject: x}
	different := b.newLabel()
	for tag, c := range t.Cases {
		if len(c.Fields) == 0 {
			continue
		}
		match.Arms = append(match.Arms, b.arm(t, tag, func(xs []core.Atom) core.Expr {
			same := b.arm(t, tag, func(ys []core.Atom) core.Expr {
				return b.lexicographic(j, len(xs), func(i int) (core.Atom, core.Atom) { return xs[i], ys[i] })
			})
			mismatch := core.Expr(&core.Jump{Label: different})
			if j == equality {
				mismatch = core.Bool(false)
			}
			return &core.Match{Subject: y, Arms: []core.Arm{same}, Default: b.only(mismatch)}
		}))
	}
	if len(match.Arms) == 0 {
		return byCase()
	}
	match.Default = b.only(&core.Jump{Label: different})
	return &core.Join{Label: different, Body: b.only(match), Target: b.block(byCase)}
}

// lexicographic compares n pairs until one differs. The last is compared in tail position, so a list takes no stack.
func (b *builder) lexicographic(j job, n int, pair func(i int) (x, y core.Atom)) core.Expr {
	var from func(i int) core.Expr
	from = func(i int) core.Expr {
		x, y := pair(i)
		outcome := b.compare(j, x, y, nil)
		if i == n-1 {
			return outcome
		}
		rest := func() core.Expr { return from(i + 1) }
		if j == equality {
			return &core.If{Test: outcome, Then: b.block(rest), Else: b.only(core.Bool(false))}
		}
		return &core.If{Test: b.test(core.Equal, outcome, core.Int(0)), Then: b.block(rest), Else: b.only(outcome)}
	}
	return from(0)
}

// rank puts the cases with no fields first, as OCaml does.
func (b *builder) rank(x core.Atom) core.Expr {
	t := b.fn.TypeOf(x)
	match := &core.Match{Subject: x}
	for tag, c := range t.Cases {
		rank := tag + min(1, len(c.Fields))*len(t.Cases)
		match.Arms = append(match.Arms, b.arm(t, tag, func([]core.Atom) core.Expr { return core.Int(rank) }))
	}
	return match
}
