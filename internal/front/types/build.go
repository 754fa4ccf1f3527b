package types

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// This file makes the pieces of the typed tree that have no direct counterpart in the source.

func at(span diag.Span, t *typed.Type) typed.At { return typed.At{Span: span, Type: t} }

func typeOf(e typed.Expr) *typed.Type { return e.Where().Type }

// invalid stands in for an expression that had an error.
func (c *checker) invalid(span diag.Span) typed.Expr {
	return c.mem.tuples.New(typed.Tuple{At: at(span, c.basic.unknown)})
}

func (c *checker) newVar(name string, t *typed.Type, span diag.Span) *typed.Var {
	return c.mem.vars.New(typed.Var{Name: name, Type: t, Span: span, Library: c.library})
}

// use mentions v, at a fresh instance of its type.
func (c *checker) use(v *typed.Var, span diag.Span) *typed.Use {
	args := c.freshTypes(len(v.Generic()))
	return c.mem.uses.New(typed.Use{At: at(span, c.substitute(v.Type, args)), Var: v, TypeArgs: args})
}

func (c *checker) constructed(where typed.At, k *typed.Constructor, args ...typed.Expr) *typed.Construct {
	return c.mem.constructs.New(typed.Construct{At: where, Constructor: k, Args: args})
}

func (c *checker) caseOf(k *typed.Constructor, args ...typed.Pattern) *typed.Case {
	return c.mem.cases.New(typed.Case{Constructor: k, Args: args})
}

func (c *checker) bind(v *typed.Var) typed.Pattern {
	return c.mem.binds.New(typed.Bind{Var: v, Pattern: typed.Any{}})
}

// letGroup returns the step that matches value against pattern, which binds vars.
func (c *checker) letGroup(pattern typed.Pattern, value typed.Expr, vars ...*typed.Var) *typed.Group {
	group := c.mem.groups.New(typed.Group{Bindings: c.mem.bindingLists.List(typed.Binding{Pattern: pattern, Value: value})})
	for _, v := range vars {
		v.Group = group
	}
	return group
}

func (c *checker) discard(e typed.Expr) *typed.Group { return c.letGroup(typed.Any{}, e) }

// trivial reports whether it makes no difference when e is evaluated.
func trivial(e typed.Expr) bool {
	switch e := e.(type) {
	case *typed.Literal, *typed.Use, *typed.Fun:
		return true
	case *typed.Construct:
		return len(e.Args) == 0
	}
	return false
}

// prelude holds the steps that must run before an expression.
type prelude []*typed.Group

// name adds a step that evaluates e, and returns the variable that holds its value.
func (c *checker) name(steps *prelude, e typed.Expr) *typed.Var {
	v := c.newVar("", typeOf(e), e.Where().Span)
	*steps = c.mem.groupLists.Append(*steps, c.letGroup(c.bind(v), e, v))
	return v
}

// early evaluates e among the steps, unless it is trivial, and returns what stands for its value.
func (c *checker) early(steps *prelude, e typed.Expr) typed.Expr {
	if trivial(e) {
		return e
	}
	return c.use(c.name(steps, e), e.Where().Span)
}

// after returns the expression that runs the steps and then result.
func (c *checker) after(steps prelude, result typed.Expr) typed.Expr {
	if len(steps) == 0 {
		return result
	}
	return c.mem.blocks.New(typed.Block{At: result.Where(), Steps: steps, Result: result})
}

// lambda returns fun params -> steps; body, merged with body if that is a function too.
func (c *checker) lambda(where typed.At, params []*typed.Var, steps prelude, body typed.Expr) *typed.Fun {
	if inner, ok := body.(*typed.Fun); ok {
		params, body = slices.Concat(params, inner.Params), inner.Body
	}
	return c.mem.funs.New(typed.Fun{At: where, Params: params, Body: c.after(steps, body)})
}

// applied returns f applied to args. It joins two calls into one, and turns the call of a fun into lets, where that
// keeps the order of evaluation.
func (c *checker) applied(where typed.At, f typed.Expr, args []typed.Expr) typed.Expr {
	switch f := f.(type) {
	case *typed.Apply:
		if !slices.ContainsFunc(args, func(arg typed.Expr) bool { return !trivial(arg) }) {
			return c.mem.applies.New(typed.Apply{At: where, Func: f.Func, Args: slices.Concat(f.Args, args)})
		}
	case *typed.Fun:
		if len(f.Params) == len(args) {
			steps := make(prelude, len(args))
			for i, param := range f.Params {
				steps[i] = c.letGroup(c.bind(param), args[i], param)
			}
			return c.mem.blocks.New(typed.Block{At: where, Steps: steps, Result: f.Body})
		}
	}
	return c.mem.applies.New(typed.Apply{At: where, Func: f, Args: args})
}

// callKnown applies f, which the checker has chosen, to arguments that are known to suit it.
func (c *checker) callKnown(f *typed.Var, span diag.Span, args ...typed.Expr) typed.Expr {
	use := c.use(f, span)
	t := use.Type
	for _, arg := range args {
		t = c.head(t)
		c.unify(typeOf(arg), t.Args[0])
		t = t.Args[1]
	}
	return c.mem.applies.New(typed.Apply{At: at(span, t), Func: use, Args: args})
}

func (c *checker) callStandard(name string, span diag.Span, args ...typed.Expr) typed.Expr {
	return c.callKnown(c.standard(values, name).value, span, args...)
}

func (c *checker) unit(span diag.Span) typed.Expr {
	return c.constructed(at(span, c.basic.unit), c.basic.unit.Decl.Constructors[0])
}

// truth returns false for 0 and true for 1.
func (c *checker) truth(value int64, span diag.Span) typed.Expr {
	return c.constructed(at(span, c.basic.bool), c.basic.bool.Decl.Constructors[value])
}

func (c *checker) integer(n int, span diag.Span) typed.Expr {
	return c.mem.literals.New(typed.Literal{At: at(span, c.basic.int), Value: core.Int(n)})
}

func (c *checker) text(s string, span diag.Span) typed.Expr {
	return c.mem.literals.New(typed.Literal{At: at(span, c.basic.string), Value: core.String(s)})
}

func (b *basics) none() *typed.Constructor { return b.option.Constructors[0] }
func (b *basics) some() *typed.Constructor { return b.option.Constructors[1] }
func (b *basics) null() *typed.Constructor { return b.list.Constructors[0] }
func (b *basics) cons() *typed.Constructor { return b.list.Constructors[1] }
