package core

import (
	"cmp"
	"slices"
)

// A bodyChecker checks each expression against the type that its context wants, which is always known.
type bodyChecker struct {
	*checker
	f      *Func
	states []binding // by Var
	labels map[Label]*target
	depth  int

	// operands counts the Let values and Try bodies around the expression. A jump may leave none of them.
	operands int
}

type binding uint8

const (
	unbound binding = iota
	inScope
	expired
)

type target struct {
	join     *Join // nil outside its Body
	operands int
}

func (c *checker) body(f *Func) {
	c.enter(f)
	b := bodyChecker{checker: c, f: f, states: make([]binding, len(f.Vars)), labels: map[Label]*target{}}
	for v := range f.Arity {
		b.bind(Var(v))
	}
	b.block(f.Body, f.Result)
	c.require(f.Weight == 1+f.Body.longestPath(), "its weight is not the one that Seal gives")
}

func (c *bodyChecker) typeOf(v Var) *Type {
	if v < 0 || int(v) >= len(c.f.Vars) {
		c.failf("there is no variable %d", v)
	}
	return c.f.Vars[v].Type
}

func (c *bodyChecker) bind(v Var) {
	if c.typeOf(v); c.states[v] != unbound {
		c.failf("variable %d (%s) is bound twice", v, c.f.Vars[v].Name)
	}
	c.states[v] = inScope
}

func (c *bodyChecker) same(what string, got, want *Type) {
	if got != want {
		c.require(c.hasType(got), what+" has a type that is not in the program")
		c.failf("%s has type %s (%d), where %s (%d) is wanted", what, got, got.ID, want, want.ID)
	}
}

// block checks b with the given variables in scope.
func (c *bodyChecker) block(b *Block, want *Type, bound ...Var) {
	c.require(b != nil, "a block is missing")
	if c.depth++; c.depth > MaxDepth {
		c.failf("blocks nest more than %d deep", MaxDepth)
	}
	for _, v := range bound {
		c.bind(v)
	}
	for _, let := range b.Lets {
		c.operands++
		c.expr(let.Value, c.typeOf(let.Var))
		c.operands--
		c.bind(let.Var)
	}
	c.expr(b.Result, want)
	for _, let := range b.Lets {
		c.states[let.Var] = expired
	}
	for _, v := range bound {
		c.states[v] = expired
	}
	c.depth--
}

func (c *bodyChecker) atom(a Atom) *Type {
	switch a := a.(type) {
	case nil:
		c.failf("an operand is missing")
	case Var:
		if c.typeOf(a); c.states[a] != inScope {
			c.failf("variable %d (%s) is read out of scope", a, c.f.Vars[a].Name)
		}
	case *Global:
		c.require(a != nil && listed(c.Globals, a.ID, a), "a global is not in the program")
	}
	return c.f.TypeOf(a)
}

// arguments checks that there are n of them, and that each has the type that param gives.
func (c *bodyChecker) arguments(of string, args []Atom, n int, param func(int) *Type) {
	if len(args) != n {
		c.failf("%s takes %d arguments and is given %d", of, n, len(args))
	}
	for i, arg := range args {
		if got := c.atom(arg); got != param(i) {
			c.same("an argument of "+of, got, param(i))
		}
	}
}

func (c *bodyChecker) expr(e Expr, want *Type) {
	switch e := e.(type) {
	case Atom:
		c.same("an atom", c.atom(e), want)
	case *Construct:
		c.same("a construction", e.Type, want)
		c.construct(e)
	case *Select:
		fields := c.atom(e.Tuple).Fields
		c.require(0 <= e.Index && e.Index < len(fields), "a selection reads a field that is not there")
		c.same("a selection", fields[e.Index].Type, want)
	case *Primitive:
		c.same("a primitive", e.Type, want)
		c.primitive(e)
	case *Call:
		c.same("the result of a call", c.call(e), want)
	case *Request:
		x := e.External
		c.require(x != nil && listed(c.Externals, x.ID, x), "an external is not in the program")
		c.arguments("an external", e.Args, len(x.Params), func(i int) *Type { return x.Params[i] })
		c.same("the result of a request", x.Result, want)
	case *If:
		c.same("a test", c.atom(e.Test), BoolType)
		c.block(e.Then, want)
		c.block(e.Else, want)
	case *Match:
		c.match(e, want)
	case *Join:
		c.join(e, want)
	case *Jump:
		to := c.labels[e.Label]
		if to == nil || to.join == nil || to.operands != c.operands {
			c.failf("a jump to label %d is not in tail position within that join's body", e.Label)
		}
		c.arguments("a jump", e.Args, len(to.join.Params), func(i int) *Type { return c.typeOf(to.join.Params[i]) })
	case *Try:
		c.operands++
		c.block(e.Body, c.typeOf(e.Value))
		c.operands--
		c.block(e.Then, want, e.Value)
		c.same("what a handler catches", c.typeOf(e.Exception), c.Exn)
		c.block(e.Handler, want, e.Exception)
	case *Raise:
		c.same("what is raised", c.atom(e.Exception), c.Exn)
	case *Control:
		c.same("a control form", e.Type, want)
		c.control(e)
	default:
		c.failf("an expression is missing")
	}
}

func (c *bodyChecker) construct(e *Construct) {
	t := e.Type
	if t.Kind == ArrayKind && e.Tag == 0 {
		c.arguments("an array", e.Args, len(e.Args), func(int) *Type { return t.Args[0] })
		return
	}
	if (t.Kind != TupleKind || e.Tag != 0) && (e.Tag < 0 || e.Tag >= len(t.Cases)) {
		c.failf("%s cannot be constructed with tag %d", t, e.Tag)
	}
	fields := t.FieldsOf(e.Tag)
	c.arguments("a constructor", e.Args, len(fields), func(i int) *Type { return fields[i].Type })
}

func (c *bodyChecker) call(e *Call) *Type {
	c.require(e != nil && c.hasFunc(e.Func), "a callee is not in the program")
	c.arguments(cmp.Or(e.Func.Name, "a function"), e.Args, e.Func.Arity, func(i int) *Type { return e.Func.Vars[i].Type })
	return e.Func.Result
}

func (c *bodyChecker) match(e *Match, want *Type) {
	subject := c.atom(e.Subject)
	// With no branches it is unreachable code, and its subject does not matter.
	if subject.Kind != VariantKind && (len(e.Arms) > 0 || e.Default != nil) {
		c.failf("a match is on %s, which is not a variant", subject)
	}
	previous := -1
	for _, arm := range e.Arms {
		if arm.Tag <= previous || arm.Tag >= len(subject.Cases) {
			c.failf("the arm for tag %d of %s is out of order or out of range", arm.Tag, subject)
		}
		previous = arm.Tag
		fields := subject.Cases[arm.Tag].Fields
		c.require(len(arm.Fields) == len(fields), "an arm does not bind each field of its case")
		for i, v := range arm.Fields {
			c.same("an arm's variable", c.typeOf(v), fields[i].Type)
		}
		c.block(arm.Body, want, arm.Fields...)
	}
	if e.Default != nil {
		c.block(e.Default, want)
	}
}

func (c *bodyChecker) join(e *Join, want *Type) {
	if e.Label < 0 || c.labels[e.Label] != nil {
		c.failf("label %d is negative or used twice", e.Label)
	}
	to := &target{e, c.operands}
	c.labels[e.Label] = to
	c.block(e.Body, want)
	to.join = nil
	c.block(e.Target, want, e.Params...)
}

func (c *bodyChecker) control(e *Control) {
	result := c.call(e.Body)
	c.require((e.Form == OrElse) == (e.Otherwise != nil), "or_else, and no other form, has a second call")
	switch e.Form {
	case OrElse:
		c.same("the second call of or_else", c.call(e.Otherwise), e.Type)
		fallthrough
	case Atomic, Scope, Commit:
		c.same("the body of a control form", result, e.Type)
	case Fork:
		c.require(e.Type.Kind == FiberKind && e.Type.Args[0] == result, "a fork does not give a fiber of its result")
	case OnUndo, Finally:
		c.same("an undo entry", e.Type, UnitType)
	default:
		c.failf("a control form is unknown")
	}
}

func (c *bodyChecker) primitive(e *Primitive) {
	c.require(e.Op < opCount, "a primitive is unknown")
	types := make([]*Type, len(e.Args))
	for i, arg := range e.Args {
		types[i] = c.atom(arg)
	}
	if !e.Op.accepts(types, e.Type) {
		c.failf("%s is %s, and is used as %v -> %s", e.Op, e.Op.Info().Signature, types, e.Type)
	}
	switch e.Op {
	case FloatMath1, FloatMath2:
		_, literal := e.Args[0].(String)
		c.require(literal, "a function of floats is not named by a literal")
	case MapPosition, ListSort:
		c.require(c.f.OrderOf(e) != nil, "an order is not named by a literal, or does not fit its type")
	case VarTable:
		family, ok := e.family()
		c.require(ok && slices.Contains(c.Families, family), "a family lacks a literal name, or a default of its own")
		c.require(c.hasPlain(types[1]), "a shared variable holds more than plain data")
	case JSONWrite:
		c.require(c.hasPlain(types[0]), "what is written as JSON is not plain data")
	case JSONRead:
		c.require(c.hasPlain(e.Type), "what is read from JSON is not plain data")
	}
}
