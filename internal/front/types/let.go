package types

import (
	"slices"

	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// A clause is one binding of a let, while that is being typed.
type clause struct {
	typed.Binding
	source     *syntax.Binding
	annotation *typed.Type            // may be nil
	quantified map[string]*typed.Type // the variables in that which are to be general
	goal       goal                   // of a recursive one
	vars       []*typed.Var
	isValue    bool
}

// let types a let with its ands, and appends its groups to steps. It ends by handing each variable to define.
func (c *checker) let(e *syntax.Let, steps *[]*typed.Group, define func(*typed.Var, *syntax.Binding)) {
	clauses, errors := make([]clause, 0, 1), c.errors
	c.level++
	for _, b := range e.Bindings {
		annotation, quantified := c.scheme(b)
		clauses = append(clauses, clause{source: b, annotation: annotation, quantified: quantified})
	}
	if e.Rec {
		c.recursiveBindings(clauses)
	} else {
		for i, b := range e.Bindings {
			clauses[i].Binding, clauses[i].vars = c.binding(b, clauses[i].annotation)
		}
	}
	for i, b := range e.Bindings {
		clauses[i].Hints = c.hints(b, typeOf(clauses[i].Value))
		for _, a := range b.Attributes {
			clauses[i].Attributes = append(clauses[i].Attributes, typed.Attribute{Name: a.Name, Payload: payload(a)})
		}
	}
	c.level--
	if len(clauses) > 1 {
		names := make(distinct, len(clauses))
		for i := range clauses {
			for _, v := range clauses[i].vars {
				c.once(names, syntax.Name{Text: v.Name, Span: v.Span}, "name")
			}
		}
	}
	*steps = c.group(*steps, clauses, e.Rec)
	for i := range clauses {
		k := &clauses[i]
		if k.quantified != nil && !general(k.quantified) && c.errors == errors {
			c.fail(k.source.Type.Where(), "not-general", "This definition has type %s, which is less general than its annotation.",
				quoted(k.annotation)).Hint =
				"Only a function or a plain value is polymorphic, and within its own `let rec` it has one type."
		}
		for _, v := range k.vars {
			define(v, k.source)
		}
	}
}

// group appends to steps a group of the clauses that are values, which it generalises, and then one of the others.
func (c *checker) group(steps prelude, clauses []clause, recursive bool) prelude {
	var values, computed *typed.Group
	// What is computed keeps one type. That is settled first, since the values may share variables with it.
	for i := range clauses {
		k := &clauses[i]
		if k.isValue = recursive || c.isValue(k.Value); !k.isValue {
			computed = c.join(computed, k)
			c.lower(typeOf(k.Value), c.level, nil)
			for _, v := range k.vars {
				c.lower(v.Type, c.level, nil)
			}
		}
	}
	for i := range clauses {
		k := &clauses[i]
		if !k.isValue {
			continue
		}
		values = c.join(values, k)
		for _, v := range k.vars {
			values.Generic = c.generalise(v.Type, values.Generic, 0)
		}
		if len(k.vars) > 0 {
			values.Generic = c.generalise(typeOf(k.Value), values.Generic, 0)
		}
	}
	if values != nil {
		values.Recursive, steps = recursive, c.mem.groupLists.Append(steps, values)
	}
	if computed != nil {
		steps = c.mem.groupLists.Append(steps, computed)
	}
	return steps
}

// join adds a clause to g, or to a new group if g is nil.
func (c *checker) join(g *typed.Group, k *clause) *typed.Group {
	if g == nil {
		g = c.mem.groups.New(typed.Group{})
	}
	g.Bindings = c.mem.bindingLists.Append(g.Bindings, k.Binding)
	for _, v := range k.vars {
		v.Group = g
	}
	return g
}

func (c *checker) binding(b *syntax.Binding, annotation *typed.Type) (typed.Binding, []*typed.Var) {
	c.reach(b.Pattern.Where())
	c.defining = append(c.defining, b)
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
	c.defining = c.defining[:len(c.defining)-1]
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

func (c *checker) recursiveBindings(clauses []clause) {
	defer c.scope.restore(c.scope.save())
	for i := range clauses {
		k := &clauses[i]
		if k.annotation != nil {
			k.goal = goal{typ: k.annotation, role: annotationRole, by: k.source.Type.Where()}
		} else {
			k.goal = goal{typ: c.outline(k.source.Body)}
		}
		var names binder
		k.Pattern = c.pattern(k.source.Pattern, k.goal.typ, &names, 0)
		k.vars = names.vars
	}
	for i := range clauses {
		c.bindLocals(clauses[i].vars...)
	}
	for i := range clauses {
		k, b := &clauses[i], clauses[i].source
		c.reach(b.Pattern.Where())
		errors := c.errors
		k.Value = c.check(b.Body, k.goal)
		if _, ok := k.Value.(*typed.Fun); !ok && c.errors == errors {
			c.fail(b.Pattern.Where(), "recursive-value", "`let rec` defines only functions, and %s is not written as one.",
				excerpt(b.Pattern.Where(), "this")).Hint = "Give it a parameter, or leave out `rec` if it does not mention itself."
		} else if typed.NameOf(k.Pattern) == nil && c.errors == errors {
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
