package flatten

import (
	"slices"
	"strconv"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// closureTable records the functions that exist at run time. Those of one type are the cases of one variant, a case
// for each shape, whose fields are the leaves.
type closureTable struct {
	tags    table[string, int] // by shape
	stored  table[caseOf, *storedClosure]
	callers table[*core.Match, *caller]
}

type caseOf struct {
	variant *core.Type
	tag     int
}

type storedClosure struct {
	shape *closure
	blame diag.Span
	runs  []*core.Func // by the number of arguments; nil where no call gives it so many
}

// A caller is a call of a function that is not known. Its Match gains an arm for each case that reaches it.
type caller struct {
	args  []core.Atom
	place *core.Place
}

// store returns v as an atom, building the case of a known function.
func (b *builder) store(v value) core.Atom {
	c := v.fn
	if c == nil {
		return v.atom
	}
	t, leaves, key := b.typeOf(c), b.leaves(c), c.shape(make([]byte, 0, 32))
	b.budget.Spend(len(key))
	tag, known := b.closures.tags[string(key)]
	if !known {
		tag = len(t.Cases)
		t.Cases = append(t.Cases, core.Case{Name: "Fun" + strconv.Itoa(tag), Fields: unnamed(b.typesOf(leaves))})
		b.closures.tags.set(string(key), tag)
		b.closures.stored.set(caseOf{t, tag}, &storedClosure{shape: b.keep(c), blame: b.blame})
	}
	return b.construct(t, tag, leaves...)
}

func (b *builder) storeAll(list []value) []core.Atom {
	atoms := b.temp.atomLists.Make(len(list))
	for i, v := range list {
		atoms[i] = b.store(v)
	}
	return atoms
}

// dispatch calls a function that is not known, by a Match that has no arms yet.
func (b *builder) dispatch(fn core.Atom, args []core.Atom, at *core.Place) core.Atom {
	match := &core.Match{Subject: fn}
	b.closures.callers.set(match, &caller{slices.Clone(args), at})
	return b.emit(match, resultAfter(b.fn.TypeOf(fn), len(args)))
}

// admit returns the arm by which a call in fn runs its subject, when that is the closure of some tag.
func (f *flattener) admit(fn *core.Func, subject core.Atom, call *caller, tag int) core.Arm {
	t, b := fn.TypeOf(subject), builder{flattener: f, fn: fn}
	return b.arm(t, tag, func(fields []core.Atom) core.Expr {
		return b.call(f.runner(caseOf{t, tag}, len(call.args)), call.place, slices.Concat(fields, call.args)...)
	})
}

// runner returns the function that applies a stored closure, given as its fields, to so many arguments at once.
func (f *flattener) runner(of caseOf, args int) *core.Func {
	stored := f.closures.stored[of]
	for len(stored.runs) <= args {
		stored.runs = append(stored.runs, nil)
	}
	if fn := stored.runs[args]; fn != nil {
		return fn
	}
	var params []*core.Type
	for _, field := range of.variant.Cases[of.tag].Fields {
		params = append(params, field.Type)
	}
	for i := range args {
		params = append(params, resultAfter(of.variant, i).Args[0])
	}
	fn := f.newFunc("", params, resultAfter(of.variant, args))
	stored.runs[args], f.blame = fn, stored.blame
	f.enqueue(fn, func(b *builder) core.Expr {
		var next core.Var
		c := b.over(stored.shape, &next)
		return b.store(b.apply(value{fn: c}, values(parameters(fn)[next:]...), nil))
	})
	return fn
}

func parameters(fn *core.Func) []core.Atom {
	params := make([]core.Atom, fn.Arity)
	for i := range params {
		params[i] = core.Var(i)
	}
	return params
}
