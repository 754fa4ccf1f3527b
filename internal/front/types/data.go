package types

import (
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

func (c *checker) tuple(e *syntax.Tuple, g goal) typed.Expr {
	t := c.tupleOf(len(e.Elems), g.typ)
	items := make([]typed.Expr, len(e.Elems))
	for i, elem := range e.Elems {
		items[i] = c.check(elem, goal{typ: t.Args[i]})
	}
	return &typed.Tuple{At: at(e.Span, t), Items: items}
}

// sequence types a list or an array that is written out.
func (c *checker) sequence(decl *typed.Decl, span diag.Span, elems []syntax.Expr, g goal) typed.Expr {
	t := c.instanceOf(decl, g.typ)
	b := c.branches(goal{typ: t.Args[0], role: itemRole})
	items := make([]typed.Expr, len(elems))
	for i, elem := range elems {
		items[i] = c.branch(b, elem, laterItemRole)
	}
	return &typed.Sequence{At: at(span, t), Items: items}
}

func (c *checker) cons(e *syntax.Cons, want *typed.Type) typed.Expr {
	t := c.instanceOf(c.basic.list, want)
	args := []typed.Expr{c.check(e.Head, goal{typ: t.Args[0], role: headRole}), c.check(e.Tail, goal{typ: t, role: tailRole})}
	return &typed.Construct{At: at(e.Span, t), Constructor: c.basic.cons(), Args: args}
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
	result := &typed.Construct{At: at(e.Span, t), Constructor: k}
	for i, arg := range written {
		g := goal{typ: c.substitute(k.Args[i], t.Args), role: constructorRole, by: e.Path.Where()}
		result.Args = append(result.Args, c.argument(arg, g))
	}
	return result
}

// constructorArity reports whether k takes so many arguments, and complains if it does not.
func (c *checker) constructorArity(k *typed.Constructor, given int, span diag.Span) bool {
	if given == len(k.Args) {
		return true
	}
	d := c.fail(span, "constructor-arity", "The constructor `%s` takes %s, but here it has %s.",
		k.Name, count(len(k.Args), "argument"), count(given, "argument"))
	if len(k.Args) > 0 && !k.Inline {
		holds := k.Args[0]
		if len(k.Args) > 1 {
			holds = c.product(k.Args)
		}
		d.Hint = "It is declared as `" + k.Name + " of " + errorPrinter().show(holds) + "`."
	}
	return false
}

// recordOf finds the record type that has the fields at paths, and the index of each. It is that of known if that is
// a record; otherwise the latest that has them all, and no others if the list is complete. It is nil after an error.
func (c *checker) recordOf(paths []syntax.Path, known *typed.Type, complete bool) (*typed.Decl, []int) {
	var home *module
	lead := paths[0]
	if i := slices.IndexFunc(paths, func(p syntax.Path) bool { return p.Modules != nil }); i >= 0 {
		lead = paths[i]
		home = c.qualifier(lead.Modules)
	}
	decl := c.visible(known)
	if decl == nil || decl.Fields == nil {
		if c.isUnknown(known) && !complete {
			return nil, nil
		}
		if decl = c.likeliestRecord(home, paths, complete); decl == nil {
			if !c.isUnknown(known) {
				c.unknownName(home, fields, lead, nil)
			}
			return nil, nil
		}
	}

	indices, names, errors := make([]int, len(paths)), distinct{}, c.errors
	for i, path := range paths {
		if indices[i] = c.fieldIndex(home, decl, path.Name.Text); indices[i] < 0 {
			own := fieldNames(decl)
			c.fail(path.Name.Span, "unknown-field", "The type `%s` has no field `%s`.", decl.Name, path.Name.Text).Hint =
				suggest(path.Name.Text, own, "It has "+enumerate(own)+".")
		} else if len(paths) > 1 {
			c.once(names, path.Name, "field")
		}
	}
	if c.errors > errors {
		return nil, nil
	}
	return decl, indices
}

// likeliestRecord chooses among the records in view that have the first of the fields that any has.
func (c *checker) likeliestRecord(home *module, paths []syntax.Path, complete bool) *typed.Decl {
	var best *typed.Decl
	most := -1
	for _, lead := range paths {
		for sym := range c.meanings(home, fields, lead.Name.Text) {
			has := 0
			for _, path := range paths {
				if c.fieldIndex(home, sym.decl, path.Name.Text) >= 0 {
					has++
				}
			}
			if has == len(paths) && (!complete || has == len(sym.decl.Fields)) {
				return sym.decl
			}
			if has > most {
				best, most = sym.decl, has
			}
		}
		if best != nil {
			break
		}
	}
	return best
}

// fieldIndex returns the place of a field in decl, or -1. For a large record, the scope serves as an index.
func (c *checker) fieldIndex(home *module, decl *typed.Decl, name string) int {
	if len(decl.Fields) > 16 {
		if sym := c.meaning(home, fields, name); sym != nil && sym.decl == decl {
			return sym.index
		}
	}
	c.budget.Spend(1 + len(decl.Fields)/8)
	return slices.IndexFunc(decl.Fields, func(f typed.Field) bool { return f.Name == name })
}

func fieldNames(decl *typed.Decl) []string {
	names := make([]string, len(decl.Fields))
	for i, field := range decl.Fields {
		names[i] = field.Name
	}
	return names
}

func (c *checker) selection(e *syntax.Field) typed.Expr {
	record := c.infer(e.Record)
	if c.notARecord(record, e.Field) {
		return c.invalid(e.Span)
	}
	decl, indices := c.recordOf([]syntax.Path{e.Field}, typeOf(record), false)
	if decl == nil {
		return c.invalid(e.Span)
	}
	t := c.instanceOf(decl, typeOf(record))
	c.expect(record, goal{typ: t})
	return &typed.Select{At: at(e.Span, c.substitute(decl.Fields[indices[0]].Type, t.Args)), Record: record, Index: indices[0]}
}

// notARecord reports an attempt to read a field of what is known to have none.
func (c *checker) notARecord(e typed.Expr, field syntax.Path) bool {
	t, name := c.head(typeOf(e)), field.Name.Text
	if decl := c.visible(t); t.Shape == typed.Variable || t == c.basic.unknown || decl != nil && decl.Fields != nil {
		return false
	}
	d := c.fail(e.Where().Span, "not-a-record", "%s has type %s, which is not a record, so it has no field `%s`.",
		excerpt(e.Where().Span, "This"), quoted(typeOf(e)), name)
	switch {
	case t.Decl == c.basic.option:
		d.Hint = optionHint
	case t.Shape == typed.Product:
		d.Hint = "Take a tuple apart with a pattern, as in `let (a, b) = ... in`."
	case t.Shape == typed.Arrow:
		d.Hint = "`f x." + name + "` means `f (x." + name + ")`. For a field of the result, write `(f x)." + name + "`."
	case t.Decl.Builtin != "":
		home := strings.ToUpper(t.Decl.Builtin[:1]) + t.Decl.Builtin[1:]
		if m := c.libraryModule(home); m != nil && c.meaning(m, values, name) != nil {
			d.Hint = "There are no methods: call the function `" + home + "." + name + "`."
		}
	}
	return true
}

func (c *checker) record(e *syntax.Record, want *typed.Type) typed.Expr {
	var base typed.Expr
	known := want
	if e.Base != nil {
		base = c.infer(e.Base)
		if decl := c.visible(want); decl == nil || decl.Fields == nil {
			known = typeOf(base)
		}
	}
	paths := make([]syntax.Path, len(e.Fields))
	for i, field := range e.Fields {
		paths[i] = field.Field
	}
	decl, indices := c.recordOf(paths, known, base == nil)
	if decl == nil {
		for _, field := range e.Fields {
			c.check(field.Value, goal{typ: c.basic.unknown})
		}
		return c.invalid(e.Span)
	}

	c.budget.Spend(nodeCost * len(decl.Fields))
	t := c.instanceOf(decl, want)
	items := make([]typed.Expr, len(decl.Fields))
	var steps prelude
	if base != nil {
		c.keepFields(base, t, indices, items, &steps)
	}
	last, inOrder := -1, true
	for i, field := range e.Fields {
		index := indices[i]
		g := goal{typ: c.substitute(decl.Fields[index].Type, t.Args), role: fieldRole, by: field.Field.Name.Span}
		if items[index] = c.argument(field.Value, g); !trivial(items[index]) {
			inOrder, last = inOrder && index > last, index
		}
	}
	if !inOrder {
		for _, index := range indices {
			items[index] = c.early(&steps, items[index])
		}
	}
	if base == nil && len(indices) < len(items) {
		c.missingFields(decl, items, e.Span)
		return &typed.Tuple{At: at(e.Span, t)}
	}
	return steps.before(&typed.Tuple{At: at(e.Span, t), Items: items})
}

// keepFields fills items with the fields of base that are not replaced. The parameters of the new record's type, t,
// may differ from those of base, so long as the kept fields have the same types in both.
func (c *checker) keepFields(base typed.Expr, t *typed.Type, replaced []int, items []typed.Expr, steps *prelude) {
	old, span := c.instanceOf(t.Decl, typeOf(base)), base.Where().Span
	c.expect(base, goal{typ: old})
	v, isReplaced := c.name(steps, base), make([]bool, len(items))
	for _, index := range replaced {
		isReplaced[index] = true
	}
	for i, field := range t.Decl.Fields {
		if !isReplaced[i] {
			kept := c.substitute(field.Type, old.Args)
			if c.unify(kept, c.substitute(field.Type, t.Args)) != nil {
				c.expectType(old, span, goal{typ: t})
			}
			items[i] = &typed.Select{At: at(span, kept), Record: c.use(v, span), Index: i}
		}
	}
}

func (c *checker) missingFields(decl *typed.Decl, items []typed.Expr, span diag.Span) {
	var missing []string
	for i, item := range items {
		if item == nil {
			missing = append(missing, decl.Fields[i].Name)
		}
	}
	noun := "field"
	if len(missing) > 1 {
		noun = "fields"
	}
	c.fail(span, "missing-field", "This record of type `%s` lacks the %s %s.", decl.Name, noun, enumerate(missing)).Hint =
		"Add `" + missing[0] + " = ...`, or copy the rest from another record with `{ other with ... }`."
}
