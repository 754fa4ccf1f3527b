package logic

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A body translates the code of one function.
type body struct {
	*Theory
	fn     *core.Func
	values []*Term // by variable
	joins  map[core.Label]*core.Join
	*descent
}

func (th *Theory) newBody(fn *core.Func, args []*Term, d *descent) *body {
	b := &body{th, fn, make([]*Term, len(fn.Vars)), map[core.Label]*core.Join{}, cmp.Or(d, newDescent(nil))}
	copy(b.values, args)
	return b
}

func (b *body) block(code *core.Block) *Term { return b.rest(code.Lets, code.Result, b.fn.Result) }

// rest translates what is left of a block whose value has type t.
func (b *body) rest(lets []core.Let, result core.Expr, t *core.Type) *Term {
	for i, let := range lets {
		if s, ok := let.Value.(*core.Select); ok && b.mustExpose(b.atom(s.Tuple)) {
			return b.branch(b.atom(s.Tuple), t, func(*Term) *Term { return b.rest(lets[i:], result, t) })
		}
		value := b.expr(let.Value, b.fn.Vars[let.Var].Type)
		if b.values[let.Var] = value; value.Size > sharedSize && b.fn.Vars[let.Var].Name != "" && b.group == nil {
			named := b.Variable("x", value.Sort)
			b.values[let.Var] = named
			return b.let(named, value, b.rest(lets[i+1:], result, t))
		}
	}
	return b.expr(result, t)
}

// let returns within, with value for the variable named.
func (b *body) let(named, value, within *Term) *Term {
	free := within.Variables([]*Term{named})
	f := &Symbol{Kind: Defined, Params: sortsOf(free), Result: within.Sort}
	f.Bodies = []*Term{b.Replace(within, free, b.slotsFor(0, f.Params))}
	return b.Apply(b.anonymous(f), append([]*Term{value}, free[1:]...)...)
}

func (b *body) expr(e core.Expr, t *core.Type) *Term {
	b.work++
	term := b.compound(e, t)
	if b.work > maxWork || term.Size == MaxSize || term.depth > maxDepth {
		panic(tooLarge{})
	}
	return term
}

func (b *body) compound(e core.Expr, t *core.Type) *Term {
	inner := func(code *core.Block) *Term { return b.rest(code.Lets, code.Result, t) }
	switch e := e.(type) {
	case core.Atom:
		return b.atom(e)
	case *core.Construct:
		if e.Type.Kind == core.ArrayKind {
			return b.arrayOf(b.sortOf(t), b.atoms(e.Args))
		}
		return b.Apply(b.sortOf(e.Type).Cases[e.Tag], b.atoms(e.Args)...)
	case *core.Select:
		return b.branch(b.atom(e.Tuple), t, func(built *Term) *Term { return built.Args[e.Index] })
	case *core.Primitive:
		return b.primitive(e.Op, e.Args, t)
	case *core.Call:
		return b.call(e.Func, b.atoms(e.Args))
	case *core.Request:
		return b.request(e.External, b.atoms(e.Args))
	case *core.If:
		if b.counter != nil {
			b.tests = append(b.tests, b.atom(e.Test))
		}
		return b.If(b.atom(e.Test), inner(e.Then), inner(e.Else))
	case *core.Match:
		return b.branch(b.atom(e.Subject), t, func(built *Term) *Term {
			if at := slices.IndexFunc(e.Arms, func(arm core.Arm) bool { return arm.Tag == built.Symbol.Tag }); at >= 0 {
				b.bind(e.Arms[at].Fields, built.Args)
				return inner(e.Arms[at].Body)
			}
			if e.Default == nil {
				return inhabitant(b.sortOf(t))
			}
			return inner(e.Default)
		})
	case *core.Join:
		b.joins[e.Label] = e
		return inner(e.Body)
	case *core.Jump:
		b.bind(b.joins[e.Label].Params, b.atoms(e.Args))
		return inner(b.joins[e.Label].Target)
	case *core.Raise:
		return inhabitant(b.sortOf(t))
	}
	panic(Unsupported("it has effects"))
}

func (b *body) bind(vars []core.Var, values []*Term) {
	for i, v := range vars {
		b.values[v] = values[i]
	}
}

// branch is match, unless the subject's constructor is known.
func (b *body) branch(subject *Term, t *core.Type, arm func(built *Term) *Term) *Term {
	if built := cmp.Or(b.known[subject], subject); built.Is(Constructor) {
		return arm(built)
	}
	defer delete(b.known, subject)
	return b.match(subject, b.sortOf(t), func(built *Term) *Term {
		b.known[subject] = built
		if b.smaller[subject] {
			b.markSmaller(built.Args)
		}
		return arm(built)
	})
}

func (b *body) atoms(atoms []core.Atom) []*Term {
	terms := make([]*Term, len(atoms))
	for i, a := range atoms {
		terms[i] = b.atom(a)
	}
	return terms
}

func (b *body) atom(a core.Atom) *Term {
	switch a := a.(type) {
	case core.Var:
		return b.values[a]
	case *core.Global:
		return b.call(a.Init, nil)
	case core.Bool:
		return b.Truth(bool(a))
	case core.Char:
		return b.Integer(int64(a))
	case core.Int:
		return b.Integer(int64(a))
	case core.String:
		return b.Literal(b.String, nil, string(a))
	case core.Float:
		return b.uninterpreted(fmt.Sprintf("(%x)", float64(a)), nil, core.FloatType)
	}
	return b.sortOf(core.UnitType).Default
}

func (b *body) request(x *core.External, args []*Term) *Term {
	if x.Service == core.Log {
		return b.atom(core.Unit{})
	}
	if b.externals[x] == nil {
		b.externals[x] = b.unknown(x.Name, sortsOf(args), b.sortOf(x.Result))
		b.externals[x].notation = prefix(x.Name, len(args))
	}
	return b.Apply(b.externals[x], args...)
}

var arithmetic = map[core.Op]Kind{
	core.IntAdd: Add, core.IntSub: Subtract, core.IntMul: Multiply, core.IntDiv: Divide, core.IntMod: Modulo,
	core.StringLength: Length, core.StringSub: Slice,
}

func (b *body) primitive(op core.Op, operands []core.Atom, t *core.Type) *Term {
	args := b.atoms(operands)
	if kind, ok := arithmetic[op]; ok {
		return b.Operate(kind, args...)
	}
	switch op {
	case core.CharCode, core.CharOfCode:
		return args[0]
	case core.StringConcat:
		text := args[0]
		for _, next := range args[1:] {
			text = b.Operate(Append, text, next)
		}
		return text
	case core.StringJoin:
		return b.Apply(b.joining(args[1].Sort), args...)
	case core.Equal: // List.mem, and = on decimals, ask whether compare gives zero
		if f := args[0].Symbol; f != nil && f.ordering && args[1] == b.Integer(0) {
			if args = slices.Clone(args[0].Args); irregular(f.Params[0].Type) != nil {
				args[0], args[1] = b.ranks(args[0], args[1])
			}
		}
		return b.Apply(b.equality(args[0].Sort), args...)
	case core.Compare, core.DecimalCompare:
		return b.Apply(b.comparison(args[0].Sort), args...)
	case core.LessEqual:
		return b.atMost(args[0], args[1])
	case core.Less:
		return b.not(b.atMost(args[1], args[0]))
	}
	if result := cmp.Or(b.onMap(op, args, b.sortOf(t)), b.onArray(op, args, b.sortOf(t))); result != nil {
		return result
	}
	return b.uninterpreted(op.String(), operands, t)
}

// joining returns String.concat.
func (th *Theory) joining(list *Sort) *Symbol {
	separator, cell := th.SlotOf(0, th.String), th.slotsFor(2, list.Cases[core.ConsTag].Params)
	later := &Symbol{Params: []*Sort{th.String, list}, Result: th.String, On: 1}
	later = th.builtIn("each_after", later, func() []*Term {
		rest := th.Operate(Append, cell[0], th.Apply(later, separator, cell[1]))
		return []*Term{th.String.Default, th.Operate(Append, separator, rest)}
	})
	return th.builtIn("String.concat", &Symbol{Params: later.Params, Result: th.String, On: 1}, func() []*Term {
		return []*Term{th.String.Default, th.Operate(Append, cell[0], th.Apply(later, separator, cell[1]))}
	})
}

func (b *body) atMost(x, y *Term) *Term {
	x, y = b.ranks(x, y)
	return b.Operate(LessEqual, x, y)
}

// uninterpreted applies an operation of which a proof may know only that equal arguments give equal results.
func (b *body) uninterpreted(name string, operands []core.Atom, t *core.Type) *Term {
	args, key := b.atoms(operands), fmt.Sprintf("%s %p", name, t)
	for _, a := range operands {
		key += fmt.Sprintf(" %p", b.fn.TypeOf(a)) // not the sort, which a char shares with an int
	}
	if b.shared[key] == nil {
		b.shared[key] = b.unknown(name, sortsOf(args), b.sortOf(t))
		b.shared[key].notation = prefix(cmp.Or(b.laws.Operations["%"+name], name), len(args))
	}
	return b.Apply(b.shared[key], args...)
}
