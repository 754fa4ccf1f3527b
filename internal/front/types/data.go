package types

import (
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

func (c *checker) tuple(e *syntax.Tuple, g goal) typed.Expr {
	t := c.tupleOf(len(e.Elems), g.typ)
	items := c.mem.exprLists.Make(len(e.Elems))
	for i, elem := range e.Elems {
		items[i] = c.check(elem, goal{typ: t.Args[i]})
	}
	return c.mem.tuples.New(typed.Tuple{At: at(e.Span, t), Items: items})
}

// sequence types a list or an array that is written out.
func (c *checker) sequence(decl *typed.Decl, span diag.Span, elems []syntax.Expr, g goal) typed.Expr {
	t := c.instanceOf(decl, g.typ)
	b := c.branches(goal{typ: t.Args[0], role: itemRole})
	items := c.mem.exprLists.Make(len(elems))
	for i, elem := range elems {
		items[i] = c.branch(b, elem, laterItemRole)
	}
	return &typed.Sequence{At: at(span, t), Items: items}
}

func (c *checker) cons(e *syntax.Cons, want *typed.Type) typed.Expr {
	t := c.instanceOf(c.basic.list, want)
	head, tail := c.check(e.Head, goal{typ: t.Args[0], role: headRole}), c.check(e.Tail, goal{typ: t, role: tailRole})
	return c.constructed(at(e.Span, t), c.basic.cons(), c.mem.exprLists.List(head, tail)...)
}

// visible returns the declaration of t if this code may see its fields and constructors, or else nil.
func (c *checker) visible(t *typed.Type) *typed.Decl {
	if decl := c.head(t).Decl; decl != nil && (c.library || !decl.Abstract) {
		return decl
	}
	return nil
}

// constructor finds the constructor that path means where a value of type want is expected. If want has one of that
// name it is chosen, even if it is hidden or out of scope. The result is nil after an error.
func (c *checker) constructor(path syntax.Path, want *typed.Type) *typed.Constructor {
	home, expected := c.qualifier(path.Modules), c.visible(want)
	var latest *typed.Constructor
	for sym := range c.meanings(home, constructors, path.Name.Text) {
		if expected == nil || sym.decl == expected {
			return sym.constructor
		}
		if latest == nil {
			latest = sym.constructor
		}
	}
	var own []string
	if expected != nil && home == nil {
		for _, k := range expected.Constructors {
			c.budget.Spend(1)
			if k.Name == path.Name.Text {
				return k
			}
			own = append(own, k.Name)
		}
	}
	if latest == nil && (home != nil || !c.isUnknown(want)) {
		c.unknownName(home, constructors, path, own)
	}
	return latest
}

func (c *checker) construct(e *syntax.Construct, want *typed.Type) typed.Expr {
	var written []syntax.Expr
	k := c.constructor(e.Path, want)
	if tuple, ok := e.Arg.(*syntax.Tuple); ok && k != nil && len(k.Args) > 1 {
		written = tuple.Elems
	} else if e.Arg != nil {
		written = []syntax.Expr{e.Arg}
	}
	if k == nil || !c.constructorArity(k, len(written), e.Span) {
		for _, arg := range written {
			c.check(arg, goal{typ: c.basic.unknown})
		}
		return c.invalid(e.Span)
	}
	t := c.instanceOf(k.Owner, want)
	result := c.constructed(at(e.Span, t), k, c.mem.exprLists.Make(len(written))...)
	for i, arg := range written {
		g := goal{typ: c.substitute(k.Args[i], t.Args), role: constructorRole, by: e.Path.Where()}
		result.Args[i] = c.argument(arg, g)
	}
	return result
}

// constructorArity reports whether k takes so many arguments, and complains if it does not.
func (c *checker) constructorArity(k *typed.Constructor, given int, span diag.Span) bool {
	if given == len(k.Args) {
		return true
	}
	d := c.fail(span, "constructor-arity", "The constructor `%s` takes %s, but here it has %s.",
		k.Name, countArguments(len(k.Args)), countArguments(given))
	if len(k.Args) > 0 && !k.Inline {
		holds := k.Args[0]
		if len(k.Args) > 1 {
			holds = c.product(k.Args)
		}
		d.Hint = "It is declared as `" + k.Name + " of " + errorPrinter().show(holds) + "`."
	}
	return false
}
