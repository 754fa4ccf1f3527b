package simplify

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A tidier goes through a body from its end, so that it has seen every use of a variable before its binding.
type tidier struct {
	fn     *core.Func
	uses   []int32
	joined map[core.Var]*core.Primitive // the concatenation that a variable is an operand of
	labels core.Label                   // the next that is free

	moveTests, moved bool
}

// tidy changes fn in place. It reports whether it moved a test, after which fn must be rewritten.
func tidy(fn *core.Func, c *census, moveTests bool) bool {
	t := tidier{fn: fn, uses: c.uses, labels: core.Label(len(c.jumps)), moveTests: moveTests}
	t.block(fn.Body)
	return t.moved
}

func (t *tidier) block(b *core.Block) {
	t.expr(b.Result)
	first := len(b.Lets) // the lets that are kept are gathered at the end
	for _, let := range slices.Backward(b.Lets) {
		next := &b.Result
		if first < len(b.Lets) {
			next = &b.Lets[first].Value
		}
		if t.uses[let.Var] == 0 && droppable(let.Value) {
			t.forget(let.Value)
			continue
		}
		t.expr(let.Value)
		if t.uses[let.Var] != 1 || !t.absorb(let, next) {
			first--
			b.Lets[first] = let
		}
	}
	b.Lets = b.Lets[first:]
}

func (t *tidier) expr(e core.Expr) {
	core.Blocks(e, t.block)
	if concat, ok := e.(*core.Primitive); ok && concat.Op == core.StringConcat {
		t.noteOperands(concat, concat)
	}
}

// absorb moves a value into its only use, where that saves work. next is the expression that follows it.
func (t *tidier) absorb(let core.Let, next *core.Expr) bool {
	if *next == core.Expr(let.Var) {
		*next = let.Value
		return true
	}
	inner, ok := let.Value.(*core.Primitive)
	switch {
	case !ok:
		return t.moveTests && t.moveTest(let, next)
	case inner.Op == core.StringConcat && t.joined[let.Var] != nil:
		outer := t.joined[let.Var]
		at := slices.Index(outer.Args, core.Atom(let.Var))
		outer.Args = slices.Replace(outer.Args, at, at+1, inner.Args...)
		t.noteOperands(inner, outer)
		return true
	case inner.Op == core.Compare && t.fn.TypeOf(inner.Args[0]) != core.FloatType: // nan tells the two apart
		return compareDirectly(let.Var, inner.Args[0], inner.Args[1], *next)
	}
	return false
}

// compareDirectly turns a test of sign, which is compare a b, against zero into a test of a against b.
func compareDirectly(sign core.Var, a, b core.Atom, e core.Expr) bool {
	test, ok := e.(*core.Primitive)
	if !ok || test.Op != core.Equal && test.Op != core.Less && test.Op != core.LessEqual {
		return false
	}
	switch [2]core.Atom(test.Args) {
	case [2]core.Atom{sign, core.Int(0)}:
		test.Args = []core.Atom{a, b}
	case [2]core.Atom{core.Int(0), sign}:
		test.Args = []core.Atom{b, a}
	default:
		return false
	}
	return true
}

func (t *tidier) noteOperands(of, joinedBy *core.Primitive) {
	if t.joined == nil {
		t.joined = map[core.Var]*core.Primitive{}
	}
	for _, arg := range of.Args {
		if v, ok := arg.(core.Var); ok && len(joinedBy.Args) < maxJoined {
			t.joined[v] = joinedBy
		} else if ok {
			delete(t.joined, v)
		}
	}
}

// maxJoined is about the most strings that one concatenation gathers.
const maxJoined = 64

// droppable reports whether evaluating e does nothing but give its value.
func droppable(e core.Expr) bool {
	switch e := e.(type) {
	case core.Atom, *core.Construct, *core.Select:
		return true
	case *core.Primitive:
		return e.Op.Info().Total
	}
	return false
}

func (t *tidier) forget(e core.Expr) {
	core.Operands(e, func(a core.Atom) {
		if v, ok := a.(core.Var); ok {
			t.uses[v]--
		}
	})
}

// maxCopiedArms is the most arms in a match that is copied into branches whose outcome is not known.
const maxCopiedArms = 4

// moveTest handles a value that is chosen by a branch and then tested at once, as in if a && b, or in a match on
// what an inlined function returns. The test moves to the end of each branch, where its outcome is often known, and
// the code that it guards becomes join targets. No boolean or option is then built.
func (t *tidier) moveTest(let core.Let, next *core.Expr) bool {
	if subjectOf(*next) != core.Atom(let.Var) {
		return false
	}
	ends := endings(let.Value, make([]*core.Block, 0, 8))
	if len(ends) == 0 {
		return false
	}
	var retest func(subject core.Var) core.Expr
	targets := make([]*core.Join, 0, maxCopiedArms+1)
	detach := func(params []core.Var, b *core.Block) core.Label {
		targets = append(targets, &core.Join{Label: t.labels, Params: params, Target: b})
		t.labels++
		return t.labels - 1
	}
	jump := func(label core.Label, args []core.Var) *core.Block {
		return &core.Block{Result: &core.Jump{Label: label, Args: asAtoms(args)}}
	}

	switch test := (*next).(type) {
	case *core.If:
		then, otherwise := detach(nil, test.Then), detach(nil, test.Else)
		retest = func(subject core.Var) core.Expr {
			return &core.If{Test: subject, Then: jump(then, nil), Else: jump(otherwise, nil)}
		}
	case *core.Match:
		if len(test.Arms) > maxCopiedArms || !slices.ContainsFunc(ends, constructs) {
			return false
		}
		for _, arm := range test.Arms {
			detach(arm.Fields, arm.Body)
		}
		if test.Default != nil {
			detach(nil, test.Default)
		}
		retest = func(subject core.Var) core.Expr {
			match := &core.Match{Subject: subject}
			for i, arm := range test.Arms {
				fields := t.twins(arm.Fields)
				match.Arms = append(match.Arms, core.Arm{Tag: arm.Tag, Fields: fields, Body: jump(targets[i].Label, fields)})
			}
			if test.Default != nil {
				match.Default = jump(targets[len(test.Arms)].Label, nil)
			}
			return match
		}
	}

	for _, end := range ends {
		subject := t.twin(let.Var)
		end.Lets = append(slices.Clip(end.Lets), core.Let{Var: subject, Value: end.Result})
		end.Result = retest(subject)
	}
	*next = let.Value
	for _, join := range targets {
		join.Body = &core.Block{Result: *next}
		*next = join
	}
	t.moved = true
	return true
}

// subjectOf returns what e tests, or nil.
func subjectOf(e core.Expr) core.Atom {
	switch e := e.(type) {
	case *core.If:
		return e.Test
	case *core.Match:
		return e.Subject
	}
	return nil
}

func constructs(b *core.Block) bool {
	_, ok := b.Result.(*core.Construct)
	return ok
}

// twin returns a new variable like v.
func (t *tidier) twin(v core.Var) core.Var { return t.fn.NewVar(t.fn.Vars[v].Name, t.fn.Vars[v].Type) }

func (t *tidier) twins(vars []core.Var) []core.Var {
	twins := make([]core.Var, len(vars))
	for i, v := range vars {
		twins[i] = t.twin(v)
	}
	return twins
}

func asAtoms(vars []core.Var) []core.Atom {
	atoms := make([]core.Atom, len(vars))
	for i, v := range vars {
		atoms[i] = v
	}
	return atoms
}

// endings appends the innermost blocks whose result may be the value of e.
func endings(e core.Expr, into []*core.Block) []*core.Block {
	try, _ := e.(*core.Try)
	core.Blocks(e, func(b *core.Block) {
		if try != nil && b == try.Body {
			return
		}
		switch b.Result.(type) {
		case *core.If, *core.Match, *core.Join, *core.Try:
			into = endings(b.Result, into)
		case *core.Jump, *core.Raise:
		default:
			into = append(into, b)
		}
	})
	return into
}
