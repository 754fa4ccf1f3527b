package types

import (
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// declareTypes checks type … and ….
func (c *checker) declareTypes(item *syntax.Types, into *structure) {
	decls, names := make([]*typed.Decl, len(item.Decls)), make(distinct, len(item.Decls))
	for i, d := range item.Decls {
		c.once(names, d.Name, "type")
		decls[i] = c.newDecl(d, into)
	}
	defineNames := func() {
		for i, d := range item.Decls {
			private := c.marked(d.Attributes, "private")
			c.defineNew(into, symbol{space: typeNames, name: d.Name.Text, decl: decls[i], private: private})
		}
	}
	if !item.Nonrec {
		defineNames()
	}
	for i, d := range item.Decls {
		c.declareBody(d, decls[i])
	}
	if item.Nonrec {
		defineNames()
	}
	c.refuseCyclicAliases(decls)
	c.refuseIrregular(decls)
	if into.ascription != nil {
		c.specifyTypes(item, decls, into)
	}
	// Of two types in one group with the same field or constructor, OCaml takes the first.
	for i, decl := range slices.Backward(decls) {
		hidden := decl.Abstract || c.marked(item.Decls[i].Attributes, "private")
		if decl.Alias != nil && (decl.Fields != nil || decl.Constructors != nil) {
			decl = c.reexported(decl, into.ascription)
		}
		c.defineParts(into, decl, hidden)
	}
}

func (c *checker) newDecl(d *syntax.TypeDecl, into *structure) *typed.Decl {
	decl := c.mem.decls.New(typed.Decl{})
	if c.marked(d.Attributes, "builtin") {
		builtin := payload(attribute(d.Attributes, "builtin"))
		if known := c.basic.byName[builtin]; known != nil && c.stdlib == nil {
			decl = known
		}
		decl.Builtin = builtin
		into.builtins = append(into.builtins, decl)
	}
	decl.Name, decl.Span, decl.Abstract = into.path+d.Name.Text, d.Name.Span, c.marked(d.Attributes, "abstract")
	for i := range d.Params {
		decl.Params = append(decl.Params, parameter(i))
	}
	if decl.Params == nil {
		decl.Self = c.named(decl)
	}
	return decl
}

func (c *checker) declareBody(d *syntax.TypeDecl, decl *typed.Decl) {
	params, names := map[string]*typed.Type{}, distinct{}
	for i, name := range d.Params {
		if name.Text != "_" {
			c.once(names, name, "type parameter")
			params[name.Text] = decl.Params[i]
		}
	}
	variable := func(t syntax.Type) *typed.Type {
		if v, ok := t.(*syntax.TypeVar); ok && params[v.Name] != nil {
			return params[v.Name]
		}
		text := t.Where().Text()
		c.fail(t.Where(), "unknown-type-variable", "`%s` is not a parameter of the type `%s`.", text, d.Name.Text).Hint =
			"A type lists its variables before its name, as in `type 'a " + d.Name.Text + " = ...`."
		return c.basic.unknown
	}
	if d.Alias != nil {
		decl.Alias = c.readType(d.Alias, variable)
	}
	decl.Fields = c.declareFields(d.Fields, variable)
	names = make(distinct, len(d.Constructors))
	for _, k := range d.Constructors {
		if c.once(names, k.Name, "constructor") {
			constructor := c.declareConstructor(k, decl, variable)
			constructor.Index = len(decl.Constructors)
			decl.Constructors = append(decl.Constructors, constructor)
		}
	}
}

func (c *checker) declareConstructor(
	d *syntax.ConstructorDecl, owner *typed.Decl, variable variableMeaning,
) *typed.Constructor {
	k := &typed.Constructor{Name: d.Name.Text, Owner: owner, Args: c.readTypes(d.Args, variable), Library: c.library}
	if d.Fields != nil {
		record := &typed.Decl{Name: owner.Name + "." + k.Name, Span: d.Name.Span, Params: owner.Params}
		record.Fields = c.declareFields(d.Fields, variable)
		k.Args, k.Inline = []*typed.Type{c.named(record, owner.Params...)}, true
	}
	return k
}

func (c *checker) declareFields(list []*syntax.FieldDecl, variable variableMeaning) []typed.Field {
	if list == nil {
		return nil
	}
	declared, names := c.mem.fieldLists.Make(len(list))[:0], make(distinct, len(list))
	var keys map[string]string // unless some field has a key of its own, they differ as the names do
	if slices.ContainsFunc(list, func(d *syntax.FieldDecl) bool { return attribute(d.Attributes, "key") != nil }) {
		keys = map[string]string{}
	}
	for _, d := range list {
		field := typed.Field{Name: d.Name.Text, Key: d.Name.Text, Type: c.readType(d.Type, variable)}
		if !c.once(names, d.Name, "field") {
			continue
		}
		if a := attribute(d.Attributes, "key"); a != nil {
			if key := literalOf(a.Payload, syntax.String); key != nil {
				field.Key = key.String
			} else {
				c.fail(a.Span, "bad-attribute", "`key` needs the field's name in JSON, as a string.").Hint = "Write `[@key \"name\"]`."
			}
		}
		if other, taken := keys[field.Key]; taken {
			c.fail(d.Name.Span, "duplicate-key", "The fields `%s` and `%s` would both have the key %q in JSON.",
				other, field.Name, field.Key).Hint = "Give one of them another `[@key \"...\"]`."
		}
		if keys != nil {
			keys[field.Key] = field.Name
		}
		declared = append(declared, field)
	}
	return declared
}

// distinct holds the places of names that must differ.
type distinct map[string]diag.Span

// once reports whether name is new among seen, and complains if it is not.
func (c *checker) once(seen distinct, name syntax.Name, kind string) bool {
	if before, ok := seen[name.Text]; ok {
		c.fail(name.Span, "duplicate-name", "The %s `%s` appears twice here.", kind, name.Text).Notes =
			[]diag.Note{{Span: before, Text: "This is the first."}}
		return false
	}
	seen[name.Text] = name.Span
	return true
}

// defineParts defines the constructors or the fields of decl.
func (c *checker) defineParts(into *structure, decl *typed.Decl, private bool) {
	for _, k := range decl.Constructors {
		c.defineNew(into, symbol{space: constructors, name: k.Name, constructor: k, decl: decl, private: private})
	}
	for i, field := range decl.Fields {
		c.defineNew(into, symbol{space: fields, name: field.Name, decl: decl, index: i, private: private})
	}
}

// reexported checks type t = M.t = A | B. It leaves decl a plain alias, and returns the type that it repeats.
func (c *checker) reexported(decl *typed.Decl, within *ascription) *typed.Decl {
	args := c.distinctTypes(len(decl.Params))
	original, written := c.head(c.named(decl, args...)), *decl
	decl.Fields, decl.Constructors = nil, nil
	repeats := original.Shape == typed.Named && slices.Equal(original.Args, args) &&
		(c.library || !original.Decl.Abstract) && c.sameFields(args, &written, original.Decl) &&
		slices.EqualFunc(written.Constructors, original.Decl.Constructors, func(a, b *typed.Constructor) bool {
			return a.Name == b.Name && c.sameArguments(args, a, b)
		})
	switch {
	case repeats:
		if at := original.Decl.Span; within != nil && at.File == within.at.File && within.at.Start <= at.Start && at.End <= within.at.End {
			c.restate(original.Decl, &written)
		}
		return original.Decl
	case original == c.basic.unknown:
	case within != nil:
		c.fail(decl.Span, "signature-mismatch", "The module does not define `%s` exactly as its signature does.", decl.Name).Hint =
			"Give both the same fields or constructors, in the same order."
	default:
		c.fail(decl.Span, "different-definition", "This definition of `%s` does not repeat that of %s exactly.",
			decl.Name, quoted(decl.Alias)).Hint = "Leave out everything from the second `=` on."
	}
	return decl
}

func (c *checker) declareException(item *syntax.Exception, into *structure) {
	d, exn := item.Constructor, c.basic.exn.Decl
	sym := &symbol{space: constructors, name: d.Name.Text, decl: exn, private: c.marked(d.Attributes, "private")}
	if item.Alias != nil {
		original := c.lookup(constructors, *item.Alias)
		if original == nil {
			return
		}
		if original.decl != exn {
			c.fail(item.Alias.Where(), "not-an-exception", "`%s` is a constructor of `%s`, and not an exception.",
				item.Alias, original.decl.Name).Hint = "Only an exception can be given another name in this way."
		}
		sym.constructor, sym.decl = original.constructor, original.decl
		c.define(into, sym)
		return
	}
	if c.inLocal && into.ascription == nil {
		c.fail(d.Name.Span, "unsupported", "Tarry has no local exceptions.").Hint = "Declare it at the top level of the file."
	}
	sym.constructor = c.declareConstructor(d, exn, func(t syntax.Type) *typed.Type {
		c.fail(t.Where(), "not-plain-data", "What an exception carries cannot have a type variable.").Hint =
			"Write the actual type, such as `string`."
		return c.basic.unknown
	})
	sym.constructor.Name = into.path + sym.name
	for _, arg := range sym.constructor.Args {
		if obstacle := c.notPlain(arg, true); obstacle != "" {
			c.fail(d.Span, "not-plain-data", "An exception carries only plain data, but `%s` would hold %s.", sym.name, obstacle).
				Hint = "Carry a variant that says what to do, and act on it in the handler."
		}
	}
	if into.ascription != nil {
		sym.constructor = c.specifyException(d.Name, sym.constructor, into)
	}
	c.define(into, sym)
}
