package types

import (
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// A signature is checked against a module item by item, and each item defines a member of a new module. A value is
// defined as `let name : type = M.name`, and a type as another name for the module's. The types that the signature
// leaves abstract are sealed at its end, after which the checker no longer looks through them. Flatten still does.

// A moduleType is a template, like a functor: its definition, and what the names in it meant there.
type moduleType struct {
	def     syntax.Signature
	scope   scope
	library bool
}

// An ascription is a module that is being given a signature.
type ascription struct {
	actual   *module
	at       diag.Span              // of that module; the types declared there are seen by nothing else
	narrowed map[string]*typed.Decl // by `with type`, and not yet met
	abstract *[]*typed.Decl
}

// moduleType checks a definition against no module, which finds its mistakes and the names that it mentions.
func (c *checker) moduleType(item *syntax.ModuleType) *symbol {
	mentioned, template := new([]symbol), &moduleType{def: item.Signature, library: c.library}
	c.mentioned = mentioned
	c.ascribe(&module{broken: true}, item.Span, item.Signature, "", new([]*typed.Group))
	c.mentioned = nil
	for _, name := range *mentioned {
		if sym := c.meaning(nil, name.space, name.name); sym != nil {
			template.scope.names.push(c.mem, sym)
		}
	}
	return &symbol{space: moduleTypes, name: item.Name.Text, template: template}
}

// ascribe returns what a signature shows of a module.
func (c *checker) ascribe(actual *module, at diag.Span, sig syntax.Signature, path string, groups *[]*typed.Group) *module {
	var abstract []*typed.Decl
	shown := c.restrict(&ascription{actual: actual, at: at, abstract: &abstract}, sig, path, groups)
	for _, decl := range abstract {
		decl.Sealed, decl.Abstract = true, true
	}
	return shown
}

func (c *checker) restrict(a *ascription, sig syntax.Signature, path string, groups *[]*typed.Group) *module {
	a.narrowed = map[string]*typed.Decl{}
	shown := &module{name: strings.TrimSuffix(path, "."), file: a.at.File, broken: a.actual.broken, hides: a.actual}
	c.specify(sig, &structure{module: shown, path: path, groups: groups, ascription: a})
	return shown
}

func (c *checker) specify(sig syntax.Signature, into *structure) {
	c.enter()
	defer c.leave()
	switch sig := sig.(type) {
	case *syntax.Sig:
		c.structure(sig.Items, into)
	case *syntax.SigRef:
		sym := c.lookup(moduleTypes, sig.Path)
		if sym == nil {
			into.broken = true
			return
		}
		here, reported := c.scope, len(c.diagnostics)
		c.scope = sym.template.scope.clone(c.mem)
		c.specify(sym.template.def, into)
		c.scope = here
		for _, d := range c.diagnostics[reported:] {
			if sym.template.library { // the user cannot see its text
				d.Span = sig.Span
			}
		}
	case *syntax.SigWith:
		narrowed := into.ascription.narrowed
		for _, d := range sig.Types {
			narrowed[d.Name.Text] = c.newDecl(d, into)
			c.declareBody(d, narrowed[d.Name.Text])
		}
		c.specify(sig.Signature, into)
		for _, d := range sig.Types {
			if narrowed[d.Name.Text] != nil {
				c.fail(d.Name.Span, "signature-mismatch", "The signature has no abstract type `%s` of this form.", d.Name.Text).Hint =
					"`with type` defines a type that the signature leaves open, and takes the same parameters."
			}
		}
	}
}

// specification checks one of the items that only a signature has.
func (c *checker) specification(item syntax.Item, into *structure) {
	switch item := item.(type) {
	case *syntax.Val:
		c.specifyValue(item, into)
	case *syntax.ModuleSpec:
		inner := *into.ascription
		if sym := c.required(modules, item.Name, into); sym != nil {
			inner.actual = c.structureOnly(sym.module, item.Name.Span)
		} else {
			inner.actual = &module{broken: true}
		}
		shown := c.restrict(&inner, item.Signature, into.path+item.Name.Text+".", into.groups)
		c.define(into, &symbol{space: modules, name: item.Name.Text, module: shown})
	case *syntax.IncludeSig:
		before := len(into.members.entries)
		c.specify(item.Signature, into)
		for _, e := range into.members.entries[before:] {
			c.introduce(e.symbol)
		}
	}
}

// required returns the member that an item of a signature speaks of, or else complains.
func (c *checker) required(space space, name syntax.Name, into *structure) *symbol {
	actual := into.ascription.actual
	sym := c.meaning(actual, space, name.Text)
	if sym == nil && !actual.broken {
		d := c.fail(name.Span, "signature-mismatch", "The signature lists the %s `%s`, but `%s` does not define it.",
			space, name.Text, actual.name)
		if near := diag.Nearest(name.Text, c.namesIn(actual, space)); near != "" {
			d.Hint = "The module has `" + near + "`."
		}
		into.broken = true
	}
	return sym
}

func (c *checker) specifyValue(item *syntax.Val, into *structure) {
	c.level++
	t, sym := c.annotation(item.Type), c.required(values, item.Name, into)
	if sym == nil {
		c.level--
		return
	}
	use, promised, found := c.use(sym.value, item.Name.Span), quoted(t), quoted(sym.value.Type)
	fits := c.unify(use.Type, t) == nil
	c.level--
	v := c.newVar(sym.name, t, sym.value.Span)
	group := c.letGroup(c.bind(v), use, v)
	group.Generic = c.generalise(use.Type, c.generalise(t, nil, 0), 0)
	if !fits || !general(c.typeVars) {
		c.fail(item.Type.Where(), "signature-mismatch", "The signature gives `%s` the type %s, but it has type %s.",
			sym.name, promised, found).Notes = definedAt(sym.value.Span)
	}
	*into.groups = append(*into.groups, group)
	c.defineValue(into, v, nil)
}

// definedAt points to a definition, unless it is the library's.
func definedAt(span diag.Span) []diag.Note {
	if span.File == nil {
		return nil
	}
	return []diag.Note{{Span: span, Text: "It is defined here."}}
}

// general reports whether some named variables are still different ones, and have been generalised.
func general(named map[string]*typed.Type) bool {
	seen := map[*typed.Type]bool{}
	for _, t := range named {
		if t = t.Resolve(); t.Shape != typed.Variable || t.Level != generic || seen[t] {
			return false
		}
		seen[t] = true
	}
	return true
}

// specifyTypes makes the types that a signature declares into names for the module's.
func (c *checker) specifyTypes(item *syntax.Types, decls []*typed.Decl, into *structure) {
	a, promised := into.ascription, make([]*typed.Type, len(decls))
	for i, decl := range decls {
		name := item.Decls[i].Name
		isAbstract := decl.Alias == nil && decl.Fields == nil && decl.Constructors == nil
		if narrowed := a.narrowed[name.Text]; isAbstract && narrowed != nil && len(narrowed.Params) == len(decl.Params) {
			decl.Alias, isAbstract = c.named(narrowed, decl.Params...), false
			delete(a.narrowed, name.Text)
		}
		sym := c.required(typeNames, name, into)
		switch {
		case sym == nil:
		case len(sym.decl.Params) != len(decl.Params):
			c.fail(name.Span, "signature-mismatch", "In the signature `%s` takes %s, but in the module it takes %s.",
				name.Text, countArguments(len(decl.Params)), countArguments(len(sym.decl.Params))).Notes = definedAt(sym.decl.Span)
			decl.Alias = c.basic.unknown
		default:
			promised[i], decl.Alias = decl.Alias, c.named(sym.decl, decl.Params...)
			if isAbstract {
				*a.abstract = append(*a.abstract, decl)
			}
		}
	}
	for i, decl := range decls {
		if promised[i] == nil {
			continue
		}
		if args := c.distinctTypes(len(decl.Params)); !c.sameUnder(args, promised[i], decl.Alias) {
			c.fail(decl.Span, "signature-mismatch", "The signature says that `%s` is %s, but in the module it is %s.",
				item.Decls[i].Name.Text, quoted(c.head(promised[i])), quoted(c.head(decl.Alias))).Notes = definedAt(decl.Alias.Decl.Span)
		}
		decl.Alias = promised[i]
	}
}

// restate gives the parts of a module's own type the types that its signature wrote for them, which may be sealed.
func (c *checker) restate(original, written *typed.Decl) {
	for i, field := range written.Fields {
		original.Fields[i].Type = c.substitute(field.Type, original.Params)
	}
	for i, k := range written.Constructors {
		c.restateArguments(original.Constructors[i], k)
	}
}

func (c *checker) restateArguments(original, written *typed.Constructor) {
	if written.Inline {
		c.restate(original.Args[0].Decl, written.Args[0].Decl)
		return
	}
	for i, arg := range written.Args {
		original.Args[i] = c.substitute(arg, original.Owner.Params)
	}
}

// specifyException returns the module's exception that a signature has declared, or else that one.
func (c *checker) specifyException(name syntax.Name, written *typed.Constructor, into *structure) *typed.Constructor {
	sym := c.required(constructors, name, into)
	if sym == nil {
		return written
	}
	if sym.decl != c.basic.exn.Decl || !c.sameArguments(nil, written, sym.constructor) {
		c.fail(name.Span, "signature-mismatch", "The module does not declare the exception `%s` as its signature does.",
			name.Text).Hint = "Give both the same arguments."
		return written
	}
	if sym.constructor.Name == written.Name && !sym.constructor.Library {
		c.restateArguments(sym.constructor, written)
	}
	return sym.constructor
}

// distinctTypes returns types that are equal to no others.
func (c *checker) distinctTypes(n int) []*typed.Type {
	types := make([]*typed.Type, n)
	for i := range types {
		types[i] = c.named(&typed.Decl{})
	}
	return types
}

// sameUnder reports whether parts of two declarations are equal, given the same arguments for both.
func (c *checker) sameUnder(args []*typed.Type, a, b *typed.Type) bool {
	return c.unify(c.substitute(a, args), c.substitute(b, args)) == nil
}

func (c *checker) sameFields(args []*typed.Type, a, b *typed.Decl) bool {
	return slices.EqualFunc(a.Fields, b.Fields, func(a, b typed.Field) bool {
		return a.Name == b.Name && c.sameUnder(args, a.Type, b.Type)
	})
}

func (c *checker) sameArguments(args []*typed.Type, a, b *typed.Constructor) bool {
	if a.Inline && b.Inline {
		return c.sameFields(args, a.Args[0].Decl, b.Args[0].Decl)
	}
	return slices.EqualFunc(a.Args, b.Args, func(a, b *typed.Type) bool { return c.sameUnder(args, a, b) })
}
