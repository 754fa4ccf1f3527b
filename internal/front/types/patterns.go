package types

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// A binder gathers the variables of a pattern.
type binder struct {
	vars   []*typed.Var
	byName map[string]*typed.Var // made only for many
	model  *binder               // in an or-pattern: the first alternative, whose variables the others share
	arm    *armPattern           // nil unless the pattern is that of an arm
}

func (b *binder) find(name string) *typed.Var {
	if b.byName != nil {
		return b.byName[name]
	}
	for _, v := range b.vars {
		if v.Name == name {
			return v
		}
	}
	return nil
}

func (c *checker) addVar(b *binder, v *typed.Var, span diag.Span) {
	c.budget.Spend(1)
	if b.find(v.Name) != nil {
		c.fail(span, "duplicate-name", "The name `%s` appears twice in this pattern.", v.Name).Hint =
			"To ask that two parts be equal, give them different names and add `when a = b`."
		return
	}
	b.vars = c.mem.varLists.Append(b.vars, v)
	if b.byName != nil {
		b.byName[v.Name] = v
	} else if len(b.vars) > 8 {
		b.byName = map[string]*typed.Var{}
		for _, v := range b.vars {
			b.byName[v.Name] = v
		}
	}
}

func (c *checker) bindName(b *binder, name string, t *typed.Type, span diag.Span) *typed.Var {
	var v *typed.Var
	if b.model != nil {
		v = b.model.find(name)
	}
	if v == nil {
		v = c.newVar(name, t, span)
	} else if c.unify(t, v.Type) != nil {
		p := errorPrinter()
		c.fail(span, "type-mismatch", "`%s` has type %s here, but type %s in the first alternative.",
			name, p.quoted(t), p.quoted(v.Type)).Hint = "Give each alternative an arm of its own."
	}
	c.addVar(b, v, span)
	return v
}

// pattern types p, which is matched against a value of type t. It lies so deep within the whole pattern.
func (c *checker) pattern(p syntax.Pattern, t *typed.Type, names *binder, depth int) typed.Pattern {
	c.enter()
	result := c.patternByForm(p, t, names, depth+1)
	c.leave()
	return result
}

func (c *checker) patternByForm(p syntax.Pattern, t *typed.Type, names *binder, depth int) typed.Pattern {
	switch p := p.(type) {
	case *syntax.PatVar:
		return c.bind(c.bindName(names, p.Name, t, p.Span))
	case *syntax.Literal:
		return c.literalPattern(p, t)
	case *syntax.PatRange:
		c.fits(c.basic.char, t, p.Span)
		return &typed.Range{Low: core.Char(p.Low), High: core.Char(p.High)}
	case *syntax.PatTuple:
		parts := c.partsOf(c.tupleOf(len(p.Elems), t), t, p.Span)
		items := c.mem.patternLists.Make(len(p.Elems))
		for i, elem := range p.Elems {
			items[i] = c.pattern(elem, parts[i], names, depth)
		}
		return &typed.Fields{Items: items}
	case *syntax.PatConstruct:
		return c.constructorPattern(p, t, names, depth)
	case *syntax.PatList:
		return c.listPattern(p, t, names, depth)
	case *syntax.PatCons:
		list := c.instanceOf(c.basic.list, t)
		if !c.fits(list, t, p.Span) {
			t, list = c.basic.unknown, c.named(c.basic.list, c.basic.unknown)
		}
		args := c.mem.patternLists.List(c.pattern(p.Head, list.Args[0], names, depth), c.pattern(p.Tail, t, names, depth))
		return c.caseOf(c.basic.cons(), args...)
	case *syntax.PatArray:
		item := c.partsOf(c.instanceOf(c.basic.array, t), t, p.Span)[0]
		items := c.mem.patternLists.Make(len(p.Elems))
		for i, elem := range p.Elems {
			items[i] = c.pattern(elem, item, names, depth)
		}
		return &typed.Elements{Items: items}
	case *syntax.PatRecord:
		return c.recordPattern(p, t, names, depth)
	case *syntax.PatOr:
		var list []typed.Pattern
		c.alternatives(p.Alternatives, names, func(p syntax.Pattern, names *binder) {
			list = append(list, c.pattern(p, t, names, depth))
		})
		return either(list)
	case *syntax.PatAlias:
		inner := c.pattern(p.Pattern, t, names, depth)
		if k, ok := inner.(*typed.Case); ok && c.widen(names, p.Name, k, t) {
			return k
		}
		return c.mem.binds.New(typed.Bind{Var: c.bindName(names, p.Name.Text, t, p.Name.Span), Pattern: inner})
	case *syntax.PatAnnotated:
		annotated := c.annotation(p.Type)
		c.fits(annotated, t, p.Span)
		return c.pattern(p.Pattern, annotated, names, depth)
	case *syntax.PatOpen:
		defer c.scope.restore(c.scope.save())
		c.scope.open(c.structureOnly(c.moduleAt(p.Module), p.Module.Where()))
		return c.pattern(p.Pattern, t, names, depth)
	case *syntax.PatException:
		c.fail(p.Span, "misplaced-exception", "An `exception` pattern can only begin an arm of a `match`.").Hint =
			"In the arms of a `try`, leave out the word `exception`."
		return c.pattern(p.Pattern, c.basic.exn, names, depth)
	}
	return typed.Any{}
}

// fits reports whether a pattern for values of type got can match one of type want, and complains if it cannot.
func (c *checker) fits(got, want *typed.Type, span diag.Span) bool {
	failure := c.unify(got, want)
	if failure != nil {
		p := errorPrinter()
		c.fail(span, "type-mismatch", "This pattern matches values of type %s, but the value here has type %s.",
			p.quoted(got), p.quoted(want)).Hint = c.patternHint(got, want, failure)
	}
	return failure == nil
}

// partsOf returns the arguments of got if it fits want. After an error they are unknown.
func (c *checker) partsOf(got, want *typed.Type, span diag.Span) []*typed.Type {
	if c.fits(got, want, span) && !c.isUnknown(want) {
		return got.Args
	}
	return slices.Repeat([]*typed.Type{c.basic.unknown}, len(got.Args))
}

func (c *checker) literalPattern(p *syntax.Literal, t *typed.Type) typed.Pattern {
	if p.Kind == syntax.Bool || p.Kind == syntax.Unit {
		k := c.literal(p).(*typed.Construct)
		c.fits(k.Type, t, p.Span)
		return c.caseOf(k.Constructor)
	}
	value, own := c.constant(p)
	c.fits(own, t, p.Span)
	return &typed.Equals{Value: value}
}

func (c *checker) constructorPattern(p *syntax.PatConstruct, t *typed.Type, names *binder, depth int) typed.Pattern {
	var written []syntax.Pattern
	k := c.constructor(p.Path, t)
	if _, ok := p.Arg.(*syntax.PatAny); ok && k != nil {
		written = slices.Repeat([]syntax.Pattern{p.Arg}, len(k.Args))
	} else if tuple, ok := p.Arg.(*syntax.PatTuple); ok && k != nil && len(k.Args) > 1 {
		written = tuple.Elems
	} else if p.Arg != nil {
		written = []syntax.Pattern{p.Arg}
	}
	if k == nil || !c.constructorArity(k, len(written), p.Span) {
		return c.invalidPattern(written, names, depth)
	}
	params := c.partsOf(c.instanceOf(k.Owner, t), t, p.Span)
	result := c.caseOf(k, c.mem.patternLists.Make(len(written))...)
	for i, arg := range written {
		result.Args[i] = c.pattern(arg, c.substitute(k.Args[i], params), names, depth)
	}
	return result
}

// invalidPattern binds the names inside a pattern that had an error, so that their uses are not errors too.
func (c *checker) invalidPattern(inside []syntax.Pattern, names *binder, depth int) typed.Pattern {
	for _, p := range inside {
		c.pattern(p, c.basic.unknown, names, depth)
	}
	return typed.Any{}
}

func (c *checker) listPattern(p *syntax.PatList, t *typed.Type, names *binder, depth int) typed.Pattern {
	if len(p.Elems) > 1 && depth+len(p.Elems) > maxNesting+1 {
		c.fail(p.Span, "too-deep", "This list pattern is too long: each element nests, and the limit is %d levels.", maxNesting).
			Hint = "Compare the list with `=`, or match an array."
		return c.invalidPattern(p.Elems, names, depth)
	}
	item := c.partsOf(c.instanceOf(c.basic.list, t), t, p.Span)[0]
	var list typed.Pattern
	rest := &list
	for i, elem := range p.Elems {
		args := c.mem.patternLists.List(c.pattern(elem, item, names, depth+i), nil)
		*rest, rest = c.caseOf(c.basic.cons(), args...), &args[1]
	}
	*rest = c.caseOf(c.basic.null())
	return list
}

func (c *checker) recordPattern(p *syntax.PatRecord, t *typed.Type, names *binder, depth int) typed.Pattern {
	paths, inside := make([]syntax.Path, len(p.Fields)), make([]syntax.Pattern, len(p.Fields))
	for i, field := range p.Fields {
		paths[i], inside[i] = field.Field, field.Pattern
	}
	decl, indices := c.recordOf(paths, t, false)
	if decl == nil {
		return c.invalidPattern(inside, names, depth)
	}
	c.budget.Spend(len(decl.Fields))
	params := c.partsOf(c.instanceOf(decl, t), t, p.Span)
	items := slices.Repeat([]typed.Pattern{typed.Any{}}, len(decl.Fields))
	for i, index := range indices {
		items[index] = c.pattern(inside[i], c.substitute(decl.Fields[index].Type, params), names, depth)
	}
	return &typed.Fields{Items: items, Record: decl}
}

// alternatives types each of list, and sees that all of them bind the same variables.
func (c *checker) alternatives(list []syntax.Pattern, names *binder, each func(syntax.Pattern, *binder)) {
	first := &binder{model: names.model, arm: names.arm}
	each(list[0], first)
	var strays []*typed.Var
	for _, p := range list[1:] {
		other := &binder{model: first, arm: names.arm}
		each(p, other)
		lacking := func(b *binder, span diag.Span, v *typed.Var) bool {
			c.budget.Spend(1)
			if b.find(v.Name) != nil {
				return false
			}
			c.fail(span, "uneven-alternatives", "This alternative does not bind `%s`, but another of the same pattern does.", v.Name).
				Hint = "Every alternative must bind the same names. Write `_` for a part that is not needed."
			return true
		}
		for _, v := range first.vars {
			lacking(other, p.Where(), v)
		}
		for _, v := range other.vars {
			if lacking(first, list[0].Where(), v) {
				strays = append(strays, v)
			}
		}
	}
	for _, v := range first.vars {
		c.addVar(names, v, v.Span)
	}
	for _, v := range strays {
		if names.find(v.Name) == nil {
			c.addVar(names, v, v.Span)
		}
	}
}

// either returns the pattern that fits what any of list does, or nil if there are none.
func either(list []typed.Pattern) typed.Pattern {
	switch len(list) {
	case 0:
		return nil
	case 1:
		return list[0]
	}
	return &typed.Either{Alternatives: list}
}
