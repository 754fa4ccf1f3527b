package types

import (
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// OCaml lets e, in the arm `Error _ as e -> e`, be a result with any type of success. Values of different types may
// be laid out differently here, so such a name is not bound to the value that was matched. The constructor's
// arguments are bound instead, and each use of the name builds the value again at the type that it needs.

// A widened name stands for a constructor applied to variables.
type widened struct {
	constructor *typed.Constructor
	args        []*typed.Var
}

// An armPattern knows which names of an arm stand for one and the same constructor in all of its alternatives.
type armPattern struct {
	whole  syntax.Pattern
	stands map[string]string // that constructor, or ""; filled in on first use
}

func (a *armPattern) uniform(name string) bool {
	if a.stands == nil {
		a.stands = map[string]string{}
		a.survey(a.whole)
	}
	return a.stands[name] != ""
}

func (a *armPattern) note(name, constructor string) {
	if before, seen := a.stands[name]; seen && before != constructor {
		constructor = ""
	}
	a.stands[name] = constructor
}

func (a *armPattern) survey(patterns ...syntax.Pattern) {
	for _, p := range patterns {
		switch p := p.(type) {
		case *syntax.PatVar:
			a.note(p.Name, "")
		case *syntax.PatAlias:
			if k, ok := p.Pattern.(*syntax.PatConstruct); ok {
				a.note(p.Name.Text, k.Path.String())
			} else if list, ok := p.Pattern.(*syntax.PatList); ok && len(list.Elems) == 0 {
				a.note(p.Name.Text, "[]")
			} else {
				a.note(p.Name.Text, "")
			}
			a.survey(p.Pattern)
		case *syntax.PatTuple:
			a.survey(p.Elems...)
		case *syntax.PatList:
			a.survey(p.Elems...)
		case *syntax.PatArray:
			a.survey(p.Elems...)
		case *syntax.PatOr:
			a.survey(p.Alternatives...)
		case *syntax.PatCons:
			a.survey(p.Head, p.Tail)
		case *syntax.PatConstruct:
			a.survey(p.Arg)
		case *syntax.PatAnnotated:
			a.survey(p.Pattern)
		case *syntax.PatException:
			a.survey(p.Pattern)
		case *syntax.PatOpen:
			a.survey(p.Pattern)
		case *syntax.PatRecord:
			for _, field := range p.Fields {
				a.survey(field.Pattern)
			}
		}
	}
}

// leavesOpen reports whether k says nothing about some parameter of its type.
func (c *checker) leavesOpen(k *typed.Constructor) bool {
	mentioned := map[*typed.Type]bool{}
	for _, arg := range k.Args {
		c.eachNode(arg, func(t *typed.Type) { mentioned[t] = true })
	}
	return slices.ContainsFunc(k.Owner.Params, func(param *typed.Type) bool { return !mentioned[param] })
}

// widen binds name, in `pattern as name` at the type t, as a widened name if it can be one, and reports whether it did.
func (c *checker) widen(names *binder, name syntax.Name, pattern *typed.Case, t *typed.Type) bool {
	k := pattern.Constructor
	if names.arm == nil || !c.is(t, k.Owner) || !names.arm.uniform(name.Text) {
		return false
	}
	var v *typed.Var
	if names.model != nil {
		v = names.model.find(name.Text)
	}
	w := c.rebuilt[v]
	switch {
	case v != nil && w == nil, v == nil && !c.leavesOpen(k):
		return false
	case v == nil:
		v, w = c.newVar(name.Text, t, name.Span), &widened{constructor: k}
		for range k.Args {
			w.args = append(w.args, c.newVar("", c.fresh(), name.Span))
		}
		if c.rebuilt == nil {
			c.rebuilt = map[*typed.Var]*widened{}
		}
		c.rebuilt[v] = w
	case w.constructor != k:
		return false // the types differ, which binding the name will report
	}
	for i, arg := range w.args {
		c.fits(c.substitute(k.Args[i], c.head(t).Args), arg.Type, name.Span)
		pattern.Args[i] = &typed.Bind{Var: arg, Pattern: pattern.Args[i]}
	}
	c.addVar(names, v, name.Span)
	return true
}

// rebuild returns the value of a widened name.
func (c *checker) rebuild(w *widened, span diag.Span) typed.Expr {
	k := w.constructor
	result := &typed.Construct{At: at(span, c.named(k.Owner, c.freshTypes(len(k.Owner.Params))...)), Constructor: k}
	for i, arg := range w.args {
		c.unify(arg.Type, c.substitute(k.Args[i], result.Type.Args))
		result.Args = append(result.Args, c.use(arg, span))
	}
	return result
}
