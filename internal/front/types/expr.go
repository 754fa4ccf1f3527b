package types

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// check types e, which must meet the goal.
func (c *checker) check(e syntax.Expr, g goal) typed.Expr {
	result := c.form(e, g)
	c.expect(result, g)
	return result
}

// infer types e, of which nothing is expected.
func (c *checker) infer(e syntax.Expr) typed.Expr {
	switch e.(type) {
	case *syntax.Var, *syntax.Apply, *syntax.Field:
		return c.form(e, goal{}) // these never look at the goal
	}
	return c.form(e, goal{typ: c.fresh()})
}

// form types e with the goal as a guide. It is left to the caller to see that the result meets it.
func (c *checker) form(e syntax.Expr, g goal) typed.Expr {
	c.enter()
	result := c.byForm(e, g)
	c.leave()
	return result
}

func (c *checker) byForm(e syntax.Expr, g goal) typed.Expr {
	switch e := e.(type) {
	case *syntax.Literal:
		return c.literal(e)
	case *syntax.Var:
		return c.variable(c.lookup(values, e.Path), e.Span)
	case *syntax.Apply:
		return c.apply(e, nil)
	case *syntax.Fun:
		return c.fun(e, g.typ)
	case *syntax.Function:
		return c.function(e, g.typ)
	case *syntax.Match:
		return c.match(e, g)
	case *syntax.Try:
		return c.try(e, g)
	case *syntax.If:
		return c.conditional(e, g)
	case *syntax.Block:
		return c.block(e, g)
	case *syntax.LetOp:
		return c.form(expandLetOp(e), g)
	case *syntax.For:
		return c.loop(e)
	case *syntax.Assert:
		return c.assertion(e)
	case *syntax.Construct:
		return c.construct(e, g.typ)
	case *syntax.Tuple:
		return c.tuple(e, g)
	case *syntax.List:
		return c.sequence(c.basic.list, e.Span, e.Elems, g)
	case *syntax.Array:
		return c.sequence(c.basic.array, e.Span, e.Elems, g)
	case *syntax.Cons:
		return c.cons(e, g.typ)
	case *syntax.Record:
		return c.record(e, g.typ)
	case *syntax.Field:
		return c.selection(e)
	}
	annotated := e.(*syntax.Annotated)
	return c.annotated(annotated.Expr, c.annotation(annotated.Type), annotated.Type.Where())
}

// annotated checks e against the type t, written at span.
func (c *checker) annotated(e syntax.Expr, t *typed.Type, span diag.Span) typed.Expr {
	result := c.argument(e, goal{typ: t, role: annotationRole, by: span})
	if typeOf(result).Resolve() == t.Resolve() {
		return result
	}
	return retyped(result, t)
}

// retyped gives e an equal type under another name, or after an error the type that it should have had.
func retyped(e typed.Expr, t *typed.Type) typed.Expr {
	e.(interface{ SetType(*typed.Type) }).SetType(t)
	return e
}

func (c *checker) literal(e *syntax.Literal) typed.Expr {
	switch e.Kind {
	case syntax.Bool:
		return c.truth(e.Int, e.Span)
	case syntax.Unit:
		return c.unit(e.Span)
	}
	value, t := c.constant(e)
	return c.mem.literals.New(typed.Literal{At: at(e.Span, t), Value: value})
}

// constant reads a literal that is not a constructor.
func (c *checker) constant(e *syntax.Literal) (typed.Constant, *typed.Type) {
	switch e.Kind {
	case syntax.Int:
		return core.Int(e.Int), c.basic.int
	case syntax.Float:
		return core.Float(e.Float), c.basic.float
	case syntax.Char:
		return core.Char(e.Int), c.basic.char
	}
	return core.String(e.String), c.basic.string
}

// variable mentions the value of sym, which is nil if its name was unknown.
func (c *checker) variable(sym *symbol, span diag.Span) typed.Expr {
	if sym == nil {
		return c.invalid(span)
	}
	if sym.local > 0 {
		c.oldestLocal = min(c.oldestLocal, sym.local)
	}
	if isFormatter(primitive(sym)) {
		c.needLiteralFormat(span)
		return c.invalid(span)
	}
	if w := c.rebuilt[sym.value]; w != nil {
		return c.rebuild(w, span)
	}
	return c.use(sym.value, span)
}

// branches checks the alternatives of an if or a match, each against the same goal.
type branches struct {
	goal goal
	open bool // nothing was expected, so the first to have a type sets the goal for the rest
}

func (c *checker) branches(g goal) *branches {
	return &branches{g, c.head(g.typ).Shape == typed.Variable}
}

func (c *checker) branch(b *branches, e syntax.Expr, role role) typed.Expr {
	result := c.check(e, b.goal)
	if b.open && c.head(b.goal.typ).Shape != typed.Variable {
		b.open, b.goal = false, goal{typ: b.goal.typ, role: role, by: e.Where()}
	}
	return result
}

func (c *checker) condition(e syntax.Expr) typed.Expr {
	return c.check(e, goal{typ: c.basic.bool, role: conditionRole})
}

func (c *checker) conditional(e *syntax.If, g goal) typed.Expr {
	b, t := c.branches(g), g.typ
	if e.Else == nil {
		t = c.basic.unit
		b = c.branches(goal{typ: t, role: noElseRole})
	}
	result := c.mem.ifs.New(typed.If{At: at(e.Span, t), Clauses: c.mem.clauseLists.Make(len(e.Clauses))})
	for i, clause := range e.Clauses {
		test, errors := c.condition(clause.Cond), c.errors
		result.Clauses[i] = typed.Clause{Test: test, Then: c.branch(b, clause.Then, branchRole)}
		if e.Else == nil && c.errors > errors {
			b.goal.typ, result.Type = c.basic.unknown, c.basic.unknown
		}
	}
	if e.Else == nil {
		result.Else = c.unit(e.Span)
	} else {
		result.Else = c.branch(b, e.Else, branchRole)
	}
	return result
}

func (c *checker) block(e *syntax.Block, g goal) typed.Expr {
	defer c.scope.restore(c.scope.save())
	steps := c.mem.groupLists.Make(len(e.Steps))[:0]
	for _, step := range e.Steps {
		switch step := step.(type) {
		case *syntax.Let:
			c.let(step, &steps, func(v *typed.Var, _ *syntax.Binding) { c.bindLocals(v) })
		case *syntax.Eval:
			steps = append(steps, c.statement(step.Expr))
		case *syntax.ModuleDef:
			steps = append(steps, c.localModule(func(groups *[]*typed.Group) {
				c.introduce(c.moduleDef(step, "", groups))
			})...)
		case *syntax.Open:
			steps = append(steps, c.localModule(func(groups *[]*typed.Group) {
				c.scope.open(c.structureOnly(c.moduleExpr(step.Module, "", groups), step.Module.Where()))
			})...)
		}
	}
	result := c.check(e.Result, g)
	if len(steps) == 0 {
		return retyped(result, g.typ)
	}
	return c.mem.blocks.New(typed.Block{At: at(e.Span, g.typ), Steps: steps, Result: result})
}

// statement types an expression whose value is thrown away. As in OCaml, that need not be unit.
func (c *checker) statement(e syntax.Expr) *typed.Group {
	result := c.infer(e)
	if t := c.head(typeOf(result)); t.Shape != typed.Variable && t != c.basic.unknown && t.Decl != c.basic.unit.Decl {
		hint := "If that is meant, write `ignore (...)`."
		if t.Shape == typed.Arrow {
			hint = c.missingArguments(t)
		} else if call, ok := e.(*syntax.Apply); ok && call.Operator && call.Func.Where().Text() == "=" {
			hint = "`=` compares, and never assigns. To give a name a new value, write `let name = ... in`."
		}
		c.warn(e.Where(), "unused-value", "This has type "+quoted(typeOf(result))+", and its value is thrown away.", hint)
	}
	return c.discard(result)
}

func (c *checker) loop(e *syntax.For) typed.Expr {
	bound := goal{typ: c.basic.int, role: boundRole}
	from, to := c.check(e.From, bound), c.check(e.To, bound)
	defer c.scope.restore(c.scope.save())
	index := c.newVar("", c.basic.int, e.Index.Where())
	if name, ok := e.Index.(*syntax.PatVar); ok {
		index.Name = name.Name
		c.bindLocals(index)
	}
	body := c.lambda(at(e.Span, c.arrow(typed.Label{}, c.basic.int, c.basic.unit)),
		c.mem.varLists.List(index), prelude{c.statement(e.Body)}, c.unit(e.Span))
	if e.Down {
		return c.callStandard("for_down", e.Span, from, to, body)
	}
	return c.callStandard("for_up", e.Span, from, to, body)
}

func (c *checker) assertion(e *syntax.Assert) typed.Expr {
	place := e.Span.Position()
	k := c.standard(constructors, "Assert_failure").constructor
	args := []typed.Expr{c.text(place.File, e.Span), c.integer(place.Line, e.Span), c.integer(place.Column-1, e.Span)}
	if len(k.Args) == 1 {
		args = []typed.Expr{&typed.Tuple{At: at(e.Span, k.Args[0]), Items: args}}
	}
	raise := c.callStandard("raise", e.Span, c.constructed(at(e.Span, c.basic.exn), k, args...))
	if cond := literalOf(e.Cond, syntax.Bool); cond != nil && cond.Int == 0 {
		return raise
	}
	c.unify(typeOf(raise), c.basic.unit)
	holds := typed.Clause{Test: c.condition(e.Cond), Then: c.unit(e.Span)}
	return c.mem.ifs.New(typed.If{At: at(e.Span, c.basic.unit), Clauses: c.mem.clauseLists.List(holds), Else: raise})
}

// expandLetOp rewrites let* p = a and* q = b in body as ( let* ) (( and* ) a b) (fun (p, q) -> body).
func expandLetOp(e *syntax.LetOp) syntax.Expr {
	call := func(operator syntax.Name, span diag.Span, a, b syntax.Expr) syntax.Expr {
		f := &syntax.Var{Node: syntax.Node{Span: operator.Span}, Path: syntax.Path{Name: operator}}
		return &syntax.Apply{Node: syntax.Node{Span: span}, Func: f, Args: []syntax.Arg{{Value: a}, {Value: b}}, Operator: true}
	}
	var pattern syntax.Pattern
	var value syntax.Expr
	for i, op := range e.Bindings {
		b := op.Binding
		p := b.Pattern
		if b.Type != nil {
			p = &syntax.PatAnnotated{Node: syntax.Node{Span: p.Where()}, Pattern: p, Type: b.Type}
		}
		if i == 0 {
			pattern, value = p, b.Body
			continue
		}
		both := syntax.Node{Span: pattern.Where().To(p.Where())}
		pattern = &syntax.PatTuple{Node: both, Elems: []syntax.Pattern{pattern, p}}
		value = call(op.Operator, value.Where().To(b.Body.Where()), value, b.Body)
	}
	param := syntax.Param{Node: syntax.Node{Span: pattern.Where()}, Pattern: pattern}
	rest := &syntax.Fun{Node: syntax.Node{Span: e.Body.Where()}, Params: []syntax.Param{param}, Body: e.Body}
	return call(e.Bindings[0].Operator, e.Span, value, rest)
}
