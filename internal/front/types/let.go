package types

import (
	"slices"

	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// let types a let with its ands. It returns the variables of each binding, for the caller to bring into scope.
func (c *checker) let(e *syntax.Let) ([]*typed.Group, [][]*typed.Var) {
	bindings, bound := make([]typed.Binding, len(e.Bindings)), make([][]*typed.Var, len(e.Bindings))
	c.level++
	errors, quantified := c.errors, make([]map[string]*typed.Type, len(e.Bindings))
	annotations := make([]*typed.Type, len(e.Bindings))
	for i, b := range e.Bindings {
		annotations[i], quantified[i] = c.scheme(b)
	}
	if e.Rec {
		c.recursiveBindings(e, annotations, bindings, bound)
	} else {
		for i, b := range e.Bindings {
			bindings[i], bound[i] = c.binding(b, annotations[i])
		}
	}
	for i, b := range e.Bindings {
		bindings[i].Hints = c.hints(b, typeOf(bindings[i].Value))
	}
	c.level--
	if len(bound) > 1 {
		names := distinct{}
		for _, v := range slices.Concat(bound...) {
			c.once(names, syntax.Name{Text: v.Name, Span: v.Span}, "name")
		}
	}

	// What is computed keeps one type. That is settled first, since the values may share variables with it.
	computed, values := &typed.Group{}, &typed.Group{Recursive: e.Rec}
	homes := make([]*typed.Group, len(bindings))
	for i, b := range bindings {
		for _, a := range e.Bindings[i].Attributes {
			b.Attributes = append(b.Attributes, typed.Attribute{Name: a.Name, Payload: payload(a)})
		}
		homes[i] = values
		if !e.Rec && !c.isValue(b.Value) {
			homes[i] = computed
			c.lower(typeOf(b.Value), c.level, nil)
		}
		homes[i].Bindings = append(homes[i].Bindings, b)
		for _, v := range bound[i] {
			if v.Group = homes[i]; v.Group == computed {
				c.lower(v.Type, c.level, nil)
			}
		}
	}
	for i, b := range bindings {
		if homes[i] == values && len(bound[i]) > 0 {
			for _, v := range bound[i] {
				values.Generic = c.generalise(v.Type, values.Generic, 0)
			}
			values.Generic = c.generalise(typeOf(b.Value), values.Generic, 0)
		}
		if !general(quantified[i]) && c.errors == errors {
			c.fail(e.Bindings[i].Type.Where(), "not-general", "This definition has type %s, which is less general than its annotation.",
				quoted(annotations[i])).Hint = "Only a function or a plain value is polymorphic, and within its own `let rec` it has one type."
		}
	}
	return slices.DeleteFunc([]*typed.Group{values, computed}, func(g *typed.Group) bool { return g.Bindings == nil }), bound
}

func (c *checker) binding(b *syntax.Binding, annotation *typed.Type) (typed.Binding, []*typed.Var) {
	c.reach(b.Pattern.Where())
	c.defining = append(c.defining, b)
	defer func() { c.defining = c.defining[:len(c.defining)-1] }()

	var names binder
	var result typed.Binding
	errors := c.errors
	switch {
	case b.Type != nil:
		result.Pattern = c.pattern(b.Pattern, annotation, &names, 0)
		result.Value = c.annotated(b.Body, annotation, b.Type.Where())
	case takesApart(b.Pattern) && inferred(b.Body):
		result.Value = c.infer(b.Body)
		result.Pattern = c.pattern(b.Pattern, typeOf(result.Value), &names, 0)
	default:
		g := goal{typ: c.fresh()}
		result.Pattern = c.pattern(b.Pattern, g.typ, &names, 0)
		if g.typ.Resolve().Shape != typed.Variable {
			g.role, g.by = patternRole, b.Pattern.Where()
		}
		result.Value = c.check(b.Body, g)
	}
	if c.errors == errors {
		c.requireIrrefutable(result.Pattern, b.Pattern.Where())
	}
	return result, names.vars
}

// takesApart reports whether p has parts, whose names may be clear only from the type of the value.
func takesApart(p syntax.Pattern) bool {
	switch p.(type) {
	case *syntax.PatRecord, *syntax.PatTuple, *syntax.PatConstruct, *syntax.PatAlias, *syntax.PatOr:
		return true
	}
	return false
}

func (c *checker) recursiveBindings(e *syntax.Let, annotations []*typed.Type, bindings []typed.Binding, bound [][]*typed.Var) {
	defer c.scope.restore(c.scope.save())
	goals := make([]goal, len(e.Bindings))
	for i, b := range e.Bindings {
		if b.Type != nil {
			goals[i] = goal{typ: annotations[i], role: annotationRole, by: b.Type.Where()}
		} else {
			goals[i] = goal{typ: c.outline(b.Body)}
		}
		var names binder
		bindings[i].Pattern = c.pattern(b.Pattern, goals[i].typ, &names, 0)
		bound[i] = names.vars
	}
	for _, vars := range bound {
		c.bindLocals(vars)
	}
	for i, b := range e.Bindings {
		c.reach(b.Pattern.Where())
		errors := c.errors
		bindings[i].Value = c.check(b.Body, goals[i])
		if _, ok := bindings[i].Value.(*typed.Fun); !ok && c.errors == errors {
			c.fail(b.Pattern.Where(), "recursive-value", "`let rec` defines only functions, and %s is not written as one.",
				excerpt(b.Pattern.Where(), "this")).Hint = "Give it a parameter, or leave out `rec` if it does not mention itself."
		} else if plainName(bindings[i].Pattern) == nil && c.errors == errors {
			c.fail(b.Pattern.Where(), "recursive-value", "`let rec` needs a name here, and not a pattern.").Hint =
				"Write `let rec name = ...`."
		}
	}
}

// outline returns what the head of a function says of its type, so that calls checked before it know its labels.
func (c *checker) outline(e syntax.Expr) *typed.Type {
	switch e := e.(type) {
	case *syntax.Annotated:
		return c.annotation(e.Type)
	case *syntax.Function:
		return c.arrow(typed.Label{}, c.fresh(), c.fresh())
	case *syntax.Fun:
		var t *typed.Type
		if e.Result != nil {
			t = c.annotation(e.Result)
		} else {
			t = c.outline(e.Body)
		}
		for _, p := range slices.Backward(e.Params) {
			param := c.fresh()
			annotated, known := p.Pattern.(*syntax.PatAnnotated)
			if known = known && (!p.Label.Optional || p.Default != nil); known {
				param = c.annotation(annotated.Type)
			}
			if p.Label.Optional {
				param = c.named(c.basic.option, param)
			}
			t = c.arrow(typed.Label(p.Label), param, t)
		}
		return t
	}
	return c.fresh()
}

// isValue reports whether e is a syntactic value: one that calls nothing when it is evaluated.
func (c *checker) isValue(e typed.Expr) bool {
	c.budget.Spend(1)
	all := func(list []typed.Expr) bool {
		return !slices.ContainsFunc(list, func(e typed.Expr) bool { return !c.isValue(e) })
	}
	switch e := e.(type) {
	case *typed.Tuple:
		return all(e.Items)
	case *typed.Construct:
		return all(e.Args)
	case *typed.Sequence:
		return all(e.Items)
	case *typed.Select:
		return c.isValue(e.Record)
	case *typed.Block:
		return c.isValue(e.Result) && c.allValues(e.Steps)
	}
	return trivial(e)
}

func (c *checker) allValues(groups []*typed.Group) bool {
	for _, group := range groups {
		for _, b := range group.Bindings {
			if !c.isValue(b.Value) {
				return false
			}
		}
	}
	return true
}
