package flatten

import (
	"cmp"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// Most comparisons that a program hands to a sort or a map only compare some parts of their arguments, each upwards or
// downwards. Go code can do that by itself, given a core.Order. So a library function whose summary names a primitive
// becomes that primitive, where its first argument is such a comparison.
//
// However one is written, it can be found out by trial: its core is run on two unknown values, once for each way in
// which the parts that it compares can stand. If it does anything but select, compare and branch, it is left alone.

// enqueueOrdered has fn, the copy for c, written as op if its order will do.
func (b *builder) enqueueOrdered(fn *core.Func, c *closure, op core.Op) {
	fn.Summary = ""
	order := c.parts[0].fn
	if order == nil || b.shapes != nil || b.holdsFunctions(b.typeOf(order).Args[0]) { // the flow analysis would blur those
		b.schedule(writing{fn: fn, blame: b.blame, copy: c})
		return
	}
	item, leaves := b.typeOf(order).Args[0], fn.ParamTypes()[:len(b.leaves(order))]
	compared := b.newFunc("", append([]*core.Type{item, item}, leaves...), core.IntType)
	b.enqueue(compared, func(b *builder) core.Expr {
		first := core.Var(2)
		return b.store(b.apply(value{fn: b.over(order, &first)}, values(core.Var(0), core.Var(1)), nil))
	})
	f, w := b.flattener, writing{fn: fn, blame: b.blame, body: func(b *builder) core.Expr {
		text := b.orderOf(compared).String()
		if core.ParseOrder(text, item) == nil {
			return b.copyBody(c)
		}
		args := []core.Atom{core.String(text)}
		for v := len(leaves); v < fn.Arity; v++ {
			args = append(args, core.Var(v))
		}
		return b.primitive(op, fn.Result, &core.Place{Func: fn.Name}, args...)
	}}
	f.lastly = append(f.lastly, func() { f.write(w) })
}

// A trial runs a comparison for one way in which the parts of its arguments stand.
type trial struct {
	*flattener
	asked core.Order // the parts that it has compared, in turn
	signs []int      // of the first argument's against the second's; equal beyond these
	fuel  int        // of all trials together; once it is negative they have failed
}

const trialFuel = 1 << 13

// A token is a number, a part of an argument, or a tuple of tokens. The zero token is anything else.
type token struct {
	number int64
	side   int // 1 for a part of the first argument, and -1 for one of the second
	path   []core.Hop
	fields []token
	known  bool // it is a number
}

func number[N int | core.Int](n N) token { return token{number: int64(n), known: true} }

func truth(holds bool) token {
	if holds {
		return number(1)
	}
	return number(0)
}

// orderOf returns the order that fn gives to its first two arguments, or nil.
func (f *flattener) orderOf(fn *core.Func) (order core.Order) {
	t := trial{flattener: f, fuel: trialFuel}
	defer func() { f.budget.Spend((trialFuel - max(t.fuel, 0)) / 8) }()
	directions := map[int]int{}
	for more := true; more; more = t.next() {
		result := t.call(fn, []token{{side: 1}, {side: -1}})
		sign := cmp.Compare(result.number, 0)
		// Up to the first part that differs, this trial went as the first did, in which none differed.
		decider := slices.IndexFunc(t.signs, func(sign int) bool { return sign != 0 })
		if t.fuel < 0 || !result.known || (sign == 0) != (decider < 0) {
			return nil
		}
		if decider < 0 {
			order = slices.Clone(t.asked)
			continue
		}
		if sign *= t.signs[decider]; directions[decider] == -sign {
			return nil
		}
		directions[decider], order[decider].Descending = sign, sign < 0
	}
	return order
}

// next moves on to another way for the parts to stand, if there is one. Each is equal, then less, then greater.
func (t *trial) next() bool {
	for last := len(t.signs) - 1; last >= 0; last-- {
		if t.signs[last] <= 0 {
			t.signs, t.asked = append(t.signs[:last], -1-2*t.signs[last]), t.asked[:0]
			return true
		}
	}
	return false
}

func (t *trial) fail() token {
	t.fuel = -1
	return token{}
}

func (t *trial) call(fn *core.Func, args []token) token {
	if t.fuel -= 1 + len(fn.Vars); t.fuel < 0 || fn.Body == nil {
		return t.fail()
	}
	// The rank of a case with no fields is in the order of the cases, and nothing else is done with it.
	if fn.Arity == 1 && fn == t.derived[derivation{ranking, fn.Vars[0].Type}] && fn.Vars[0].Type.Flat() {
		return args[0]
	}
	a := activation{trial: t, vars: make([]token, len(fn.Vars)), fn: fn}
	copy(a.vars, args)
	result, _ := a.block(fn.Body)
	return result
}

type activation struct {
	*trial
	fn   *core.Func
	vars []token
}

// block returns the value of b, or else the jump that it ends with.
func (a activation) block(b *core.Block) (token, *core.Jump) {
	for _, let := range b.Lets {
		a.vars[let.Var], _ = a.expr(let.Value)
	}
	return a.expr(b.Result)
}

func (a activation) expr(e core.Expr) (token, *core.Jump) {
	if a.fuel--; a.fuel < 0 {
		return token{}, nil
	}
	switch e := e.(type) {
	case core.Atom:
		return a.atom(e), nil
	case *core.Construct:
		return token{fields: a.atoms(e.Args)}, nil
	case *core.Select:
		tuple := a.atom(e.Tuple)
		if tuple.fields != nil {
			return tuple.fields[e.Index], nil
		}
		hop := core.Hop{Tuple: a.fn.TypeOf(e.Tuple), Index: e.Index}
		return token{side: tuple.side, path: append(slices.Clip(tuple.path), hop)}, nil
	case *core.Primitive:
		return a.primitive(e.Op, a.fn.TypeOf(e.Args[0]), a.atoms(e.Args)), nil
	case *core.Call:
		return a.call(e.Func, a.atoms(e.Args)), nil
	case *core.If:
		if test := a.atom(e.Test); test.known && test.number != 0 {
			return a.block(e.Then)
		} else if test.known {
			return a.block(e.Else)
		}
	case *core.Jump:
		return token{}, e
	case *core.Join:
		result, jump := a.block(e.Body)
		if jump == nil || jump.Label != e.Label {
			return result, jump
		}
		for i, arg := range a.atoms(jump.Args) {
			a.vars[e.Params[i]] = arg
		}
		return a.block(e.Target)
	}
	return a.fail(), nil
}

func (a activation) atom(atom core.Atom) token {
	switch atom := atom.(type) {
	case core.Var:
		return a.vars[atom]
	case core.Int:
		return number(atom)
	case core.Bool:
		return truth(bool(atom))
	}
	return token{}
}

func (a activation) atoms(atoms []core.Atom) []token {
	tokens := make([]token, len(atoms))
	for i, atom := range atoms {
		tokens[i] = a.atom(atom)
	}
	return tokens
}

// primitive compares, or does the little arithmetic that turns a sign around.
func (t *trial) primitive(op core.Op, operand *core.Type, args []token) token {
	x, y := args[0], args[len(args)-1]
	small := func(n token) bool { return n.known && n.number == int64(int32(n.number)) }
	var sign int
	switch {
	case small(x) && small(y) && op == core.IntSub:
		return number(core.Int(x.number - y.number))
	case small(x) && small(y) && op == core.IntMul:
		return number(core.Int(x.number * y.number))
	case op < core.Equal || op > core.Compare:
		return t.fail()
	case x.known && y.known:
		sign = cmp.Compare(x.number, y.number)
	case x.side*y.side < 0 && slices.Equal(x.path, y.path) && (op == core.Compare || operand != core.FloatType): // nan
		sign = x.side * t.ask(x.path)
	default:
		return t.fail()
	}
	if op == core.Compare {
		return number(sign)
	}
	return truth(sign < 0 && op != core.Equal || sign == 0 && op != core.Less)
}

// ask returns how one part of the first argument stands to the same part of the second.
func (t *trial) ask(path []core.Hop) int {
	i := slices.IndexFunc(t.asked, func(c core.Criterion) bool { return slices.Equal(c.Path, path) })
	if i < 0 {
		i, t.asked = len(t.asked), append(t.asked, core.Criterion{Path: path})
	}
	if i == len(t.signs) {
		t.signs = append(t.signs, 0)
	}
	return t.signs[i]
}
