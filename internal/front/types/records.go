package types

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// recordOf finds the record type that has the fields at paths, and the index of each. It is that of known if that is
// a record; otherwise the latest that has them all, and no others if the list is complete. It is nil after an error.
func (c *checker) recordOf(paths []syntax.Path, known *typed.Type, complete bool) (*typed.Decl, []int32) {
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

	indices, errors := c.mem.indices.Make(len(paths)), c.errors
	for i, path := range paths {
		indices[i] = int32(c.fieldIndex(home, decl, path.Name.Text))
		if indices[i] < 0 {
			c.foreignField(decl, path.Name)
		}
	}
	if !ascending(indices) {
		names := make(distinct, len(paths))
		for i, path := range paths {
			if indices[i] >= 0 {
				c.once(names, path.Name, "field")
			}
		}
	}
	if c.errors > errors {
		return nil, nil
	}
	return decl, indices
}

func ascending(indices []int32) bool {
	for i := 1; i < len(indices); i++ {
		if indices[i] <= indices[i-1] {
			return false
		}
	}
	return true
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

// foreignField reports a name that is no field of decl.
func (c *checker) foreignField(decl *typed.Decl, name syntax.Name) {
	own := make([]string, len(decl.Fields))
	for i, field := range decl.Fields {
		own[i] = field.Name
	}
	hint := "It has " + enumerate(own) + "."
	if other := c.meaning(nil, fields, name.Text); other != nil {
		hint += " `" + name.Text + "` is a field of `" + other.decl.Name + "`."
	}
	c.fail(name.Span, "unknown-field", "The type `%s` has no field `%s`.", decl.Name, name.Text).Hint =
		suggest(name.Text, own, hint)
}

// commaForSemicolon reports { a = 1, b = 2 }, which reads as one field that holds a tuple.
func (c *checker) commaForSemicolon(e *syntax.Record) bool {
	for _, field := range e.Fields {
		tuple, ok := field.Value.(*syntax.Tuple)
		if !ok || tuple.Span.Start != tuple.Elems[0].Where().Start {
			continue
		}
		next, ok := tuple.Elems[1].(*syntax.Apply)
		if !ok || next.Func.Where().Text() != "=" {
			continue
		}
		name, ok := next.Args[0].Value.(*syntax.Var)
		if ok && c.meaning(nil, fields, name.Path.Name.Text) != nil {
			c.fail(tuple.Span, "comma-in-record", "The comma makes this a tuple, so `%s` is not read as a field.", name.Path).Hint =
				"Fields are separated by semicolons: write `{ a = 1; b = 2 }`."
			return true
		}
	}
	return false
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
	held := c.substitute(decl.Fields[indices[0]].Type, t.Args)
	return c.mem.selects.New(typed.Select{At: at(e.Span, held), Record: record, Index: int(indices[0])})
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
	case t.Shape == typed.Named && t.Decl.Abstract:
		d.Message = fmt.Sprintf("The type %s is abstract: only its module's functions can look inside it.", quoted(t))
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
	if c.commaForSemicolon(e) {
		return c.invalid(e.Span)
	}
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
	items := c.mem.exprLists.Make(len(decl.Fields))
	var steps prelude
	if base != nil {
		c.keepFields(base, t, indices, items, &steps)
	}
	last, inOrder := int32(-1), true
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
		return c.mem.tuples.New(typed.Tuple{At: at(e.Span, t)})
	}
	return c.after(steps, c.mem.tuples.New(typed.Tuple{At: at(e.Span, t), Items: items}))
}

// keepFields fills items with the fields of base that are not replaced. The parameters of the new record's type, t,
// may differ from those of base, so long as the kept fields have the same types in both.
func (c *checker) keepFields(base typed.Expr, t *typed.Type, replaced []int32, items []typed.Expr, steps *prelude) {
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
			items[i] = c.mem.selects.New(typed.Select{At: at(span, kept), Record: c.use(v, span), Index: i})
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
