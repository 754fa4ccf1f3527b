package types

import (
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// signature returns the types of a function with these parameters. They are taken from want, as far as it has them.
func (c *checker) signature(
	params []syntax.Param, want *typed.Type,
) (whole *typed.Type, args []*typed.Type, result *typed.Type) {
	args, result = c.mem.typeLists.Make(len(params)), want
	for i, p := range params {
		switch t := c.head(result); {
		case t.Shape == typed.Arrow && t.Label() == typed.Label(p.Label):
			args[i], result = t.Args[0], t.Args[1]
		case t == c.basic.unknown:
			args[i] = t
		default:
			args[i], result = c.fresh(), c.fresh()
			if p.Label.Optional {
				args[i] = c.named(c.basic.option, args[i])
			}
		}
	}
	whole = result
	for i, p := range slices.Backward(params) {
		whole = c.arrow(typed.Label(p.Label), args[i], whole)
	}
	return whole, args, result
}

func (c *checker) fun(e *syntax.Fun, want *typed.Type) typed.Expr {
	defer c.scope.restore(c.scope.save())
	whole, args, result := c.signature(e.Params, want)
	params := c.mem.varLists.Make(len(e.Params))
	var steps prelude
	for i, p := range e.Params {
		params[i] = c.parameter(p, args[i], &steps)
	}
	var body typed.Expr
	if e.Result == nil {
		body = c.check(e.Body, goal{typ: result, role: resultRole})
	} else {
		t := c.annotation(e.Result)
		c.expectType(t, e.Result.Where(), goal{typ: result, role: resultRole})
		body = c.annotated(e.Body, t, e.Result.Where())
	}
	return c.lambda(at(e.Span, whole), params, steps, body)
}

// parameter brings the names of p into scope. It returns the variable that receives the argument, and adds the steps
// that supply its default and take it apart.
func (c *checker) parameter(p syntax.Param, t *typed.Type, steps *prelude) *typed.Var {
	var names binder
	defer func() { c.bindLocals(names.vars...) }()
	matched, errors := t, c.errors
	if p.Default != nil {
		matched = c.instanceOf(c.basic.option, t).Args[0]
	}
	pattern := c.pattern(p.Pattern, matched, &names, 0)
	if c.errors == errors {
		c.requireIrrefutable(pattern, p.Pattern.Where())
	}
	if v := typed.NameOf(pattern); v != nil && p.Default == nil && (p.Label.Name == "" || p.Label.Name == v.Name) {
		return v
	}

	param := c.newVar(p.Label.Name, t, p.Span)
	var value typed.Expr = c.use(param, p.Span)
	if p.Default != nil {
		given := c.newVar("", matched, p.Span)
		value = &typed.Match{At: at(p.Span, matched), Subject: value, Arms: []typed.Arm{
			{Pattern: c.caseOf(c.basic.some(), c.bind(given)), Body: c.use(given, p.Span)},
			{Pattern: typed.Any{}, Body: c.check(p.Default, goal{typ: matched, role: patternRole, by: p.Pattern.Where()})},
		}}
	}
	if len(names.vars) > 0 || p.Default != nil {
		*steps = c.mem.groupLists.Append(*steps, c.letGroup(pattern, value, names.vars...))
	}
	return param
}

func (c *checker) function(e *syntax.Function, want *typed.Type) typed.Expr {
	whole, args, result := c.signature(make([]syntax.Param, 1), want)
	param := c.newVar("", args[0], e.Span)
	body := &typed.Match{At: at(e.Span, result), Subject: c.use(param, e.Span)}
	c.arms(body, e.Arms, args[0], c.branches(goal{typ: result, role: resultRole}), false)
	return c.mem.funs.New(typed.Fun{At: at(e.Span, whole), Params: c.mem.varLists.List(param), Body: body})
}

func (c *checker) match(e *syntax.Match, g goal) typed.Expr {
	result := &typed.Match{At: at(e.Span, g.typ), Subject: c.infer(e.Subject)}
	c.arms(result, e.Arms, typeOf(result.Subject), c.branches(g), true)
	return result
}

func (c *checker) try(e *syntax.Try, g goal) typed.Expr {
	b := c.branches(g)
	result := &typed.Match{At: at(e.Span, g.typ), Subject: c.branch(b, e.Body, branchRole)}
	v := c.newVar("", g.typ, e.Body.Where())
	result.Arms = []typed.Arm{{Pattern: c.bind(v), Body: c.use(v, v.Span)}}
	c.arms(result, e.Arms, nil, b, false)
	return result
}

// arms types the arms of m. With no subject they are all handlers; with exceptions, those that say so are.
// Every pattern is typed before any body, so that the bodies know all that the patterns tell.
func (c *checker) arms(m *typed.Match, arms []syntax.Arm, subject *typed.Type, b *branches, exceptions bool) {
	type head struct {
		value, raised typed.Pattern
		vars          []*typed.Var
	}
	var whole armPattern
	heads, errors := make([]head, len(arms)), c.errors
	for i, arm := range arms {
		whole = armPattern{whole: arm.Pattern}
		names, reported := binder{arm: &whole}, len(c.diagnostics)
		switch h := &heads[i]; {
		case subject == nil:
			h.raised = c.pattern(arm.Pattern, c.basic.exn, &names, 0)
		case exceptions && catches(arm.Pattern):
			h.value, h.raised = c.splitPattern(arm.Pattern, subject, &names)
		default:
			h.value = c.pattern(arm.Pattern, subject, &names, 0)
		}
		heads[i].vars = names.vars
		if i > 0 && c.swallowing == m.Span && len(c.diagnostics) > reported {
			c.diagnostics[reported].Hint = swallowedHint
		}
	}
	sound := c.errors == errors && (subject == nil || !c.isUnknown(subject))

	var valueSpans, raisedSpans []diag.Span
	if subject != nil {
		m.Arms, valueSpans = c.mem.armLists.Make(len(arms))[:0], make([]diag.Span, 0, len(arms))
	}
	for i, arm := range arms {
		outer := c.scope.save()
		c.bindLocals(heads[i].vars...)
		var guard typed.Expr
		if arm.Guard != nil {
			guard = c.condition(arm.Guard)
		}
		inner, errors := swallows(m.Span, arms[i:i+1]), c.errors
		if inner != nil {
			c.swallowing = inner.Where()
		}
		body := c.branch(b, arm.Body, branchRole)
		sound = sound && (inner == nil || c.errors == errors)
		c.scope.restore(outer)
		if p := heads[i].value; p != nil {
			m.Arms = append(m.Arms, typed.Arm{Pattern: p, Guard: guard, Body: body})
			valueSpans = append(valueSpans, arm.Pattern.Where())
		}
		if p := heads[i].raised; p != nil {
			m.Handlers = append(m.Handlers, typed.Arm{Pattern: p, Guard: guard, Body: body})
			raisedSpans = append(raisedSpans, arm.Pattern.Where())
		}
	}
	if !sound {
		return
	}
	if subject != nil {
		c.requireExhaustive(m, valueSpans, arms)
	}
	if len(m.Handlers) > 1 {
		c.cover(m.Handlers, raisedSpans)
	}
}

const swallowedHint = "A `match` inside an arm takes all the arms that follow it, unless it is put in parentheses."

// swallows returns the match or try that ends the last of arms, if no parenthesis parts it from the end of whole.
func swallows(whole diag.Span, arms []syntax.Arm) syntax.Expr {
	last := arms[len(arms)-1].Body
	if block, ok := last.(*syntax.Block); ok {
		last = block.Result
	}
	switch last.(type) {
	case *syntax.Match, *syntax.Try:
		if last.Where().End == whole.End {
			return last
		}
	}
	return nil
}

// catches reports whether p, or one of its alternatives, begins with exception.
func catches(p syntax.Pattern) bool {
	switch p := p.(type) {
	case *syntax.PatException:
		return true
	case *syntax.PatOr:
		return slices.ContainsFunc(p.Alternatives, catches)
	}
	return false
}

// splitPattern types a pattern that catches, and sorts its alternatives into those for values and for exceptions.
func (c *checker) splitPattern(p syntax.Pattern, subject *typed.Type, names *binder) (value, raised typed.Pattern) {
	var leaves []syntax.Pattern
	var gather func(p syntax.Pattern)
	gather = func(p syntax.Pattern) {
		if or, ok := p.(*syntax.PatOr); ok {
			for _, alternative := range or.Alternatives {
				gather(alternative)
			}
		} else {
			leaves = append(leaves, p)
		}
	}
	gather(p)
	var forValues, forExceptions []typed.Pattern
	c.alternatives(leaves, names, func(p syntax.Pattern, names *binder) {
		if caught, ok := p.(*syntax.PatException); ok {
			forExceptions = append(forExceptions, c.pattern(caught.Pattern, c.basic.exn, names, 0))
		} else {
			forValues = append(forValues, c.pattern(p, subject, names, 0))
		}
	})
	return either(forValues), either(forExceptions)
}
