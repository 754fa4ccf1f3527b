package flatten

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// eval emits the code of e, and returns its value.
func (b *builder) eval(e typed.Expr) value {
	b.budget.Spend(1)
	switch e := e.(type) {
	case *typed.Use:
		return b.use(e)
	case *typed.Fun:
		return b.close(b.capture(b.codeOf(e.Code), b.scope))
	case *typed.Apply:
		return b.evalCall(e)
	case *typed.Block:
		for _, g := range e.Steps {
			for i := range g.Bindings {
				if binding := &g.Bindings[i]; binding.Code != nil {
					b.settleCaptures(binding.Code)
				} else {
					b.destructure(binding.Pattern, b.eval(binding.Value))
				}
			}
		}
		return b.eval(e.Result)
	}
	return value{atom: b.data(e)}
}

func (b *builder) evalCall(e *typed.Apply) value {
	// An operator with all of its operands, which most calls are, need not be made a value first.
	var fn value
	name, direct := operation(e)
	if direct = direct && b.shapes == nil; !direct { // proofs are told of each external that was made a value
		fn = b.eval(e.Func)
	}
	args := make([]value, 0, 4)
	for _, arg := range e.Args {
		args = append(args, b.eval(arg))
	}
	if direct {
		return b.operate(name, args, b.typeAt(e), b.place(e.Span))
	}
	return b.apply(fn, args, b.place(e.Span))
}

// data emits an expression whose value is never a known function.
func (b *builder) data(e typed.Expr) core.Atom {
	switch e := e.(type) {
	case *typed.Literal:
		return e.Value
	case *typed.If:
		return b.emit(b.ladder(e.Clauses, e.Else), b.typeAt(e))
	case *typed.Match:
		return b.emit(b.matchOrTry(e), b.typeAt(e))
	case *typed.Tuple:
		return b.construct(b.typeAt(e), 0, b.atoms(e.Items)...)
	case *typed.Select:
		return b.field(b.atom(e.Record), e.Index)
	case *typed.Construct:
		return b.variant(e)
	case *typed.Sequence:
		return b.sequence(b.typeAt(e), b.atoms(e.Items))
	case *typed.Concat:
		return b.concat(b.atoms(e.Parts), b.place(e.Span))
	}
	panic(fmt.Sprintf("flatten: unknown expression %T", e))
}

func (b *builder) typeAt(e typed.Expr) *core.Type { return b.mono(e.Where().Type, b.scope) }

func (b *builder) atom(e typed.Expr) core.Atom { return b.store(b.eval(e)) }

func (b *builder) atoms(list []typed.Expr) []core.Atom {
	atoms := b.temp.atomLists.Make(len(list))
	for i, e := range list {
		atoms[i] = b.atom(e)
	}
	return atoms
}

// branch returns e as a block of its own.
func (b *builder) branch(e typed.Expr) *core.Block {
	return b.block(func() core.Expr { return b.atom(e) })
}

func (b *builder) use(e *typed.Use) value {
	result := b.instance(e.Var, b.monos(e.TypeArgs, b.scope))
	if e.Recursive && result.fn != nil {
		result.fn.recursive = true
	}
	return result
}

// instance returns the value of v, with args for its generic variables.
func (b *builder) instance(v *typed.Var, args []*core.Type) value {
	if known, ok := b.env[v]; ok {
		return known
	}
	if v.External != nil {
		return b.external(v, args)
	}
	if b.shapes != nil && v.Library && v.Path != "" {
		v = cmp.Or(b.source.Library(v.Path+forLaws), v)
	}
	text := v.Definition()
	if text == nil {
		return b.topLevelValue(v)
	}
	s := b.scope.outward(text.Around)
	if len(args) > 0 {
		s = b.extend(s, v.Group.Generic, args)
	} else if len(v.Group.Generic) > 0 {
		s = b.scope.outward(v.Group) // a recursive use stays in the copy that it is in
	}
	if text.Fun != nil {
		return b.close(b.capture(b.codeOf(text), s))
	}

	d, outer := v.Binding, b.scope
	b.scope = s
	b.descend()
	result := b.eval(d.Value)
	if typed.NameOf(d.Pattern) == nil {
		result = value{atom: b.project(d.Pattern, b.store(result), v)}
		for _, other := range variables(d.Pattern) {
			delete(b.env, other) // the next use may be at another type
		}
	}
	b.depth--
	b.scope = outer
	return result
}

// capture makes a closure of c from the variables now in scope.
func (b *builder) capture(c *code, s *scope) *closure {
	captured := b.captures(c)
	b.budget.Spend(len(captured))
	parts := b.temp.valueLists.Make(len(captured))
	for i, v := range captured {
		parts[i] = b.instance(v, nil)
	}
	return b.temp.closures.New(closure{code: c, scope: s, parts: parts})
}

// destructure binds the variables of a pattern that cannot fail.
func (b *builder) destructure(p typed.Pattern, subject value) {
	switch p := p.(type) {
	case typed.Any:
	case *typed.Bind:
		b.bind(p.Var, subject)
		b.destructure(p.Pattern, subject)
	case *typed.Fields:
		for i, item := range p.Items {
			if !typed.IsAny(item) {
				b.destructure(item, value{atom: b.field(subject.atom, i)})
			}
		}
	default:
		vars := variables(p)
		parts := make([]value, len(vars))
		for i, v := range vars {
			parts[i].atom = b.project(p, subject.atom, v)
		}
		for i, v := range vars {
			b.bind(v, parts[i])
		}
	}
}

// project returns the part of subject that p, which cannot fail, binds to v.
func (b *builder) project(p typed.Pattern, subject core.Atom, v *typed.Var) core.Atom {
	arms := []typed.Arm{{Pattern: p, Body: &typed.Use{Var: v}}}
	return b.emit(b.match(subject, arms, nil), b.mono(v.Type, b.scope))
}

// ladder leaves out the branches that a constant rules out, which the library relies on to choose code by type.
func (b *builder) ladder(clauses []typed.Clause, otherwise typed.Expr) core.Expr {
	for i, clause := range clauses {
		test := b.atom(clause.Test)
		if holds, known := test.(core.Bool); !known {
			rest := func() core.Expr { return b.ladder(clauses[i+1:], otherwise) }
			return b.out.ifs.New(core.If{Test: test, Then: b.branch(clause.Then), Else: b.block(rest)})
		} else if holds {
			return b.atom(clause.Then)
		}
	}
	return b.atom(otherwise)
}

func (b *builder) matchOrTry(e *typed.Match) core.Expr {
	if len(e.Handlers) == 0 {
		return b.match(b.atom(e.Subject), e.Arms, nil)
	}
	try := &core.Try{Body: b.branch(e.Subject)}
	try.Value, try.Exception = b.fn.NewVar("", b.typeAt(e.Subject)), b.fn.NewVar("", b.program.Exn)
	try.Then = b.block(func() core.Expr { return b.match(try.Value, e.Arms, nil) })
	at := b.place(e.Span)
	again := func() core.Expr { return &core.Raise{Exception: try.Exception, Again: true, Place: at} }
	try.Handler = b.block(func() core.Expr { return b.match(try.Exception, e.Handlers, again) })
	return try
}

func (b *builder) variant(e *typed.Construct) core.Atom {
	t := b.typeAt(e)
	switch t.Kind {
	case core.UnitKind:
		return core.Unit{}
	case core.BoolKind:
		return core.Bool(e.Constructor.Index == 1)
	}
	args := b.atoms(e.Args)
	if e.Constructor.Inline {
		args = b.fieldsOf(args[0])
	}
	return b.construct(t, b.tag(e.Constructor), args...)
}

// A longer list than this is written as an array, since every later pass keeps much for each cell that has a name.
const maxCells = 4096

func (b *builder) sequence(t *core.Type, items []core.Atom) core.Atom {
	if t.Kind == core.ArrayKind {
		return b.construct(t, 0, items...)
	}
	if len(items) > maxCells {
		return b.primitive(core.ArrayToList, t, nil, b.construct(b.named(b.source.Array, t.Args), 0, items...))
	}
	list := b.construct(t, core.NilTag)
	for _, item := range slices.Backward(items) {
		list = b.construct(t, core.ConsTag, item, list)
	}
	return list
}

func (b *builder) concat(parts []core.Atom, at *core.Place) core.Atom {
	switch len(parts) {
	case 0:
		return core.String("")
	case 1:
		return parts[0]
	}
	return b.primitive(core.StringConcat, core.StringType, at, parts...)
}
