package types

import (
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// A variableMeaning gives the type that a *syntax.TypeVar or a *syntax.TypeAny stands for.
type variableMeaning func(syntax.Type) *typed.Type

// annotation reads the type of an expression or a pattern. A named variable is the same throughout the phrase.
func (c *checker) annotation(t syntax.Type) *typed.Type { return c.readType(t, c.phraseVariable) }

func (c *checker) phraseVariable(t syntax.Type) *typed.Type {
	v, named := t.(*syntax.TypeVar)
	if !named {
		return c.fresh()
	}
	if c.typeVars == nil {
		c.typeVars = map[string]*typed.Type{}
	}
	if c.typeVars[v.Name] == nil {
		c.typeVars[v.Name] = &typed.Type{Level: c.phraseLevel}
	}
	return c.typeVars[v.Name]
}

// scheme reads a binding's annotation, if it has one, and returns the variables in it that are to be general.
func (c *checker) scheme(b *syntax.Binding) (annotation *typed.Type, used map[string]*typed.Type) {
	if b.Type == nil {
		return nil, nil
	}
	quantified, used := distinct{}, map[string]*typed.Type{}
	for _, name := range b.Quantified {
		c.once(quantified, name, "type variable")
	}
	return c.readType(b.Type, func(t syntax.Type) *typed.Type {
		v, named := t.(*syntax.TypeVar)
		if !named || quantified[v.Name].File == nil {
			return c.phraseVariable(t)
		}
		if used[v.Name] == nil {
			used[v.Name] = c.fresh()
		}
		return used[v.Name]
	}), used
}

func (c *checker) readType(t syntax.Type, variable variableMeaning) *typed.Type {
	switch t := t.(type) {
	case *syntax.TypeArrow:
		param := c.readType(t.Param, variable)
		if t.Label.Optional {
			param = c.named(c.basic.option, param)
		}
		return c.arrow(typed.Label(t.Label), param, c.readType(t.Result, variable))
	case *syntax.TypeTuple:
		return c.product(c.readTypes(t.Elems, variable))
	case *syntax.TypeName:
		args := c.readTypes(t.Args, variable)
		sym := c.lookup(typeNames, t.Path)
		if sym == nil {
			return c.basic.unknown
		}
		if want := len(sym.decl.Params); len(args) != want {
			d := c.fail(t.Span, "type-arity", "The type `%s` takes %s, but here it has %s.",
				t.Path, countArguments(want), countArguments(len(args)))
			switch want {
			case 1:
				d.Hint = "A type's argument goes before it, as in `int " + t.Path.String() + "` or `(int * string) " +
					t.Path.String() + "`."
			case 2:
				d.Hint = "A type's arguments go before it, as in `(int, string) " + t.Path.String() + "`."
			}
			return c.basic.unknown
		}
		return c.named(sym.decl, args...)
	}
	return variable(t)
}

func (c *checker) readTypes(list []syntax.Type, variable variableMeaning) []*typed.Type {
	types := c.mem.typeLists.Make(len(list))
	for i, t := range list {
		types[i] = c.readType(t, variable)
	}
	return types
}

// attribute returns the attribute of that name, or nil.
func attribute(attributes []*syntax.Attribute, name string) *syntax.Attribute {
	for _, a := range attributes {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// literalOf returns e if it is a literal of that kind, or else nil.
func literalOf(e syntax.Expr, kind syntax.LiteralKind) *syntax.Literal {
	if literal, ok := e.(*syntax.Literal); ok && literal.Kind == kind {
		return literal
	}
	return nil
}

// payload returns the string or the name that an attribute carries.
func payload(a *syntax.Attribute) string {
	switch e := a.Payload.(type) {
	case *syntax.Literal:
		return e.String
	case *syntax.Var:
		return e.Path.String()
	}
	return ""
}
