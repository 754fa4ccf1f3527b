package types

import (
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// A call is an application that is being typed.
type call struct {
	span     diag.Span
	callee   diag.Span // the function, as written
	operator string    // its name, if it was written as an operator
	f        typed.Expr
	args     []actual
	slots    []slot
	piped    *typed.Type // the type of x, if this is the right side of x |> …
	format   bool        // f was made from a format
	failed   bool        // an argument did not fit, so the rest would only repeat the complaint
}

// An actual is an argument as written.
type actual struct {
	syntax.Arg
	value typed.Expr // once it is typed
	taken bool
}

// A slot is a parameter that the call reaches.
type slot struct {
	label typed.Label
	typ   *typed.Type
	arg   int // which argument fills it, or else one of the following
}

const (
	defaulted = -1 // optional, and passed over
	omitted   = -2 // left for a later call
)

// newCall begins a call, in the memory of one that has ended if there is any.
func (c *checker) newCall(span, callee diag.Span) *call {
	if len(c.mem.spareCalls) == 0 {
		return &call{span: span, callee: callee}
	}
	last := len(c.mem.spareCalls) - 1
	k := c.mem.spareCalls[last]
	c.mem.spareCalls, k.span, k.callee = c.mem.spareCalls[:last], span, callee
	return k
}

func (c *checker) endCall(k *call) {
	clear(k.args)
	clear(k.slots)
	*k = call{args: k.args[:0], slots: k.slots[:0]}
	c.mem.spareCalls = append(c.mem.spareCalls, k)
}

// primitive returns the name of the external that sym stands for, or "".
func primitive(sym *symbol) string {
	if sym == nil || sym.value.External == nil {
		return ""
	}
	return sym.value.External.Name
}

// apply types a call. If its result will be given a value by |>, piped is the type of that value.
func (c *checker) apply(e *syntax.Apply, piped *typed.Type) typed.Expr {
	k := c.newCall(e.Span, e.Func.Where())
	k.piped = piped
	result := c.call(k, e)
	c.endCall(k)
	return result
}

func (c *checker) call(k *call, e *syntax.Apply) typed.Expr {
	args := e.Args
	if name, ok := e.Func.(*syntax.Var); ok {
		if e.Operator {
			k.operator = name.Path.String()
		}
		sym := c.callee(name, k.operator)
		binary := len(args) == 2 && args[0].Label.Name == "" && args[1].Label.Name == ""
		switch op := primitive(sym); {
		case binary && (op == "%and" || op == "%or"):
			return c.shortCircuit(k, op == "%and", args[0].Value, args[1].Value)
		case binary && op == "%revapply":
			return c.pipe(k, args[0].Value, args[1].Value)
		case binary && op == "%apply":
			k.callee, k.operator = args[0].Value.Where(), ""
			k.f, args = c.infer(args[0].Value), args[1:]
		case isFormatter(op):
			k.f, args = c.formatter(op, e)
			k.format = true
		default:
			k.f = c.variable(sym, name.Span)
		}
	} else {
		k.f = c.infer(e.Func)
	}
	if len(args) == 0 {
		return k.f
	}
	for _, arg := range args {
		k.args = append(k.args, actual{Arg: arg})
	}
	result, ok := c.typeArguments(k)
	if !ok {
		return c.invalid(k.span)
	}
	return c.assemble(k, result)
}

// callee finds the function of a call. Indexing goes straight to the primitives, without loading their modules.
func (c *checker) callee(name *syntax.Var, operator string) *symbol {
	switch operator {
	case "Array.get":
		return c.standard(values, "array_get")
	case "String.get":
		return c.standard(values, "string_get")
	}
	return c.lookup(values, name.Path)
}

func (c *checker) shortCircuit(k *call, and bool, left, right syntax.Expr) typed.Expr {
	g := goal{typ: c.basic.bool, role: argumentRole, call: k}
	test, rest := c.check(left, g), c.check(right, g)
	result := c.mem.ifs.New(typed.If{At: at(k.span, c.basic.bool)})
	if and {
		result.Clauses, result.Else = c.mem.clauseLists.List(typed.Clause{Test: test, Then: rest}), c.truth(0, k.span)
	} else {
		result.Clauses, result.Else = c.mem.clauseLists.List(typed.Clause{Test: test, Then: c.truth(1, k.span)}), rest
	}
	return result
}

// pipe types x |> f as f x, except that x is evaluated first, and that its type guides f where it can.
func (c *checker) pipe(k *call, x, f syntax.Expr) typed.Expr {
	k.callee, k.operator, k.piped = f.Where(), "", nil
	k.args = append(k.args, actual{Arg: syntax.Arg{Value: x}})
	arg, t := &k.args[0], c.fresh()
	if inferred(x) || !inferred(f) {
		arg.value = c.infer(x)
		t = typeOf(arg.value)
	}
	if inner, ok := f.(*syntax.Apply); ok {
		c.enter()
		k.f = c.apply(inner, t)
		c.leave()
	} else {
		k.f = c.form(f, goal{typ: c.arrow(typed.Label{}, t, c.fresh())})
	}
	result, ok := c.typeArguments(k)
	if !ok {
		return c.invalid(k.span)
	}
	var steps prelude
	if _, named := k.f.(*typed.Use); !named {
		arg.value = c.early(&steps, arg.value)
	}
	return c.after(steps, c.assemble(k, result))
}

// typeArguments gives each argument to its parameter, and types them in the order of the parameters.
func (c *checker) typeArguments(k *call) (result *typed.Type, ok bool) {
	result, ok = c.matchArguments(k)
	if !ok {
		for _, arg := range k.args {
			if arg.value == nil {
				c.check(arg.Value, goal{typ: c.basic.unknown})
			}
		}
		return nil, false
	}
	if k.piped != nil && !slices.ContainsFunc(k.slots, func(s slot) bool { return s.arg == omitted }) {
		// A clash shows again, and is reported, when the piped value is passed.
		if next := c.head(result); next.Shape == typed.Arrow && next.Label().Name == "" && !c.takesOptional(k.piped) {
			c.unify(k.piped, next.Args[0])
		}
	}
	for _, s := range k.slots {
		if s.arg < 0 {
			continue
		}
		arg, g := &k.args[s.arg], goal{typ: s.typ, role: argumentRole, call: k}
		wrap := s.label.Optional && !arg.Label.Optional
		if k.failed {
			g.typ = c.basic.unknown
		} else if wrap {
			g.typ = c.instanceOf(c.basic.option, s.typ).Args[0]
		}
		if arg.value == nil {
			arg.value = c.argument(arg.Value, g)
		} else {
			arg.value = c.pass(arg.value, g)
		}
		if wrap {
			arg.value = c.constructed(at(arg.Value.Where(), s.typ), c.basic.some(), arg.value)
		}
	}
	return result, !k.failed
}

// matchArguments follows OCaml's rules. Each parameter takes the first argument with its label. An optional one that
// finds none is defaulted if a positional argument is still to come, and any other is left for a later call.
func (c *checker) matchArguments(k *call) (result *typed.Type, ok bool) {
	result = typeOf(k.f)
	inOrder := c.labelsLeftOut(k)
	for first := 0; first < len(k.args); {
		t := c.head(result)
		if t.Shape == typed.Variable {
			c.unify(t, c.signatureFor(k.args[first].Label))
			t = c.head(t)
		}
		if t.Shape != typed.Arrow {
			if t != c.basic.unknown {
				c.surplusArgument(k, &k.args[first], result)
			}
			return nil, false
		}
		find := func(label string) int {
			for i := first; i < len(k.args); i++ {
				c.budget.Spend(1)
				if !k.args[i].taken && k.args[i].Label.Name == label {
					return i
				}
			}
			return omitted
		}
		s := slot{label: t.Label(), typ: t.Args[0], arg: find(t.Label().Name)}
		switch {
		case s.arg != omitted:
		case t.Label().Optional && find("") != omitted:
			s.arg = defaulted
		case inOrder:
			s.arg = first
		}
		if s.arg >= 0 {
			k.args[s.arg].taken = true
		}
		for first < len(k.args) && k.args[first].taken {
			first++
		}
		k.slots, result = append(k.slots, s), t.Args[1]
		c.limitDepth(len(k.slots))
	}
	return result, true
}

// signatureFor returns the type of a function of which nothing is known but that it takes this label.
func (c *checker) signatureFor(label syntax.Label) *typed.Type {
	whole, _, _ := c.signature([]syntax.Param{{Label: label}}, c.fresh())
	return whole
}

// labelsLeftOut reports whether the call gives every required argument, all without labels, and so in order.
func (c *checker) labelsLeftOut(k *call) bool {
	if slices.ContainsFunc(k.args, func(arg actual) bool { return arg.Label.Name != "" }) {
		return false
	}
	required, t := 0, c.head(typeOf(k.f))
	for ; t.Shape == typed.Arrow; t = c.head(t.Args[1]) {
		c.budget.Spend(1)
		if !t.Label().Optional {
			required++
		}
	}
	return required == len(k.args) && t.Shape != typed.Variable
}

// assemble builds the call with its arguments in the order of the parameters, but evaluated in the order written.
// If parameters were omitted, the result is a function of those.
func (c *checker) assemble(k *call, result *typed.Type) typed.Expr {
	var steps prelude
	last, direct := -1, true
	for _, s := range k.slots {
		if s.arg >= 0 && !trivial(k.args[s.arg].value) {
			direct, last = direct && s.arg > last, s.arg
		}
		direct = direct && s.arg != omitted
	}
	if !direct {
		k.f = c.early(&steps, k.f)
		for i := range k.args {
			k.args[i].value = c.early(&steps, k.args[i].value)
		}
	}

	var later []*typed.Var
	args := c.mem.exprLists.Make(len(k.slots))
	for i, s := range k.slots {
		switch s.arg {
		case defaulted:
			args[i] = c.constructed(at(k.span, s.typ), c.basic.none())
		case omitted:
			param := c.newVar(s.label.Name, s.typ, k.span)
			later, args[i] = append(later, param), c.use(param, k.span)
		default:
			args[i] = k.args[s.arg].value
		}
	}
	e := c.applied(at(k.span, result), k.f, args)
	if later != nil {
		for _, s := range slices.Backward(k.slots) {
			if s.arg == omitted {
				result = c.arrow(s.label, s.typ, result)
			}
		}
		e = c.lambda(at(k.span, result), later, nil, e)
	}
	return c.after(steps, e)
}

// inferred reports whether e has a type of its own, that owes nothing to what is expected of it.
func inferred(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Var, *syntax.Apply, *syntax.Field, *syntax.Annotated:
		return true
	case *syntax.Block:
		return inferred(e.Result)
	}
	return false
}

// argument is check for the places where a function may shed its optional parameters.
func (c *checker) argument(e syntax.Expr, g goal) typed.Expr {
	if t := c.head(g.typ); t.Shape == typed.Arrow && inferred(e) {
		return c.pass(c.infer(e), g)
	}
	return c.check(e, g)
}

func (c *checker) takesOptional(t *typed.Type) bool { return c.head(t).Label().Optional }

// pass makes e meet the goal. Where a function without labels is wanted, leading optional parameters are defaulted.
func (c *checker) pass(e typed.Expr, g goal) typed.Expr {
	if want := c.head(g.typ); want.Shape == typed.Arrow && want.Label().Name == "" && c.takesOptional(typeOf(e)) {
		span, t := e.Where().Span, c.head(typeOf(e))
		var args []typed.Expr
		for ; t.Label().Optional; t = c.head(t.Args[1]) {
			c.budget.Spend(nodeCost)
			args = append(args, c.constructed(at(span, t.Args[0]), c.basic.none()))
		}
		if t.Shape == typed.Arrow && t.Label().Name == "" {
			var steps prelude
			f, param := c.early(&steps, e), c.newVar("", t.Args[0], span)
			body := c.applied(at(span, t.Args[1]), f, append(args, c.use(param, span)))
			e = c.after(steps, c.lambda(at(span, t), c.mem.varLists.List(param), nil, body))
		}
	}
	c.expect(e, g)
	return e
}
