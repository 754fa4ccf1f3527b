package agree

import (
	"fmt"
	"slices"
	"strings"
)

// irrefutable returns a pattern that every value of t matches, and binds its variables.
func (g *generator) irrefutable(t *typ) string {
	switch {
	case t.kind == tupleKind && g.chance(50):
		return "(" + joinEach(t.args, ", ", g.irrefutable) + ")"
	case t.kind == recordKind && g.chance(40):
		return t.cases[0].with(each(t.cases[0].fields, g.irrefutable))
	}
	return g.bind(t)
}

// shapes returns the ways to take a t apart, which between them cover it. Each has a $ for every field.
func shapes(t *typ) []operation {
	switch t.kind {
	case tupleKind:
		return []operation{{format: "($" + strings.Repeat(", $", len(t.args)-1) + ")", params: t.args}}
	case listKind:
		return []operation{{format: "[]"}, {format: "[$]", params: t.args}, {format: "($ :: $)", params: []*typ{t.args[0], t}}}
	case optionKind:
		return []operation{{format: "None"}, {format: "(Some $)", params: t.args}}
	}
	return each(t.cases, func(a alternative) operation {
		return operation{format: "(" + a.with(slices.Repeat([]string{"$"}, len(a.fields))) + ")", params: a.fields}
	})
}

// around returns a shape with a pattern for each field.
func around(shape operation, field func(i int, t *typ) string) string {
	pieces := strings.Split(shape.format, "$")
	for i, t := range shape.params {
		pieces[i] += field(i, t)
	}
	return strings.Join(pieces, "")
}

// pattern returns a pattern for t, which binds variables only if it may.
func (g *generator) pattern(t *typ, depth int, mayBind bool) string {
	inner := func(_ int, t *typ) string { return g.pattern(t, depth-1, mayBind) }
	switch choice := g.IntN(20); {
	case choice < 2 && depth > 0:
		return fmt.Sprintf("(%s | %s)", g.pattern(t, depth-1, false), g.pattern(t, depth-1, false))
	case choice < 4 && mayBind:
		return fmt.Sprintf("(%s as %s)", g.pattern(t, depth-1, true), g.bind(t))
	case choice < 6 && mayBind && depth > 0 && len(shapes(t)) > 0:
		return g.eitherBinding(t)
	case choice < 17 && depth > 0 && len(shapes(t)) > 0:
		return around(pick(g, shapes(t)...), inner)
	case choice < 17 && depth > 0 && t.kind == arrayKind:
		pair := operation{format: "[| $; $ |]", params: slices.Repeat(t.args, 2)}
		return around(pick(g, operation{format: "[||]"}, pair), inner)
	case choice < 9 && t == charType:
		return pick(g, "('a' .. 'z')", "('0' .. 'a')", `('\000' .. ' ')`)
	case choice < 13 && t.kind == basicKind:
		return g.literal(t)
	case mayBind && g.chance(70):
		return g.bind(t)
	}
	return "_"
}

// eitherBinding returns an or-pattern whose sides bind one variable, in different places if it can.
func (g *generator) eitherBinding(t *typ) string {
	type slot struct {
		shape operation
		index int
	}
	var slots []slot
	for _, shape := range shapes(t) {
		for i := range shape.params {
			slots = append(slots, slot{shape, i})
		}
	}
	if len(slots) == 0 {
		return "_"
	}
	first := pick(g, slots...)
	bound := first.shape.params[first.index]
	second := pick(g, slices.DeleteFunc(slots, func(s slot) bool { return s.shape.params[s.index].text != bound.text })...)
	name := g.bind(bound)
	return "(" + joinEach([]slot{first, second}, " | ", func(s slot) string {
		return around(s.shape, func(i int, t *typ) string {
			if i == s.index {
				return name
			}
			return g.pattern(t, 1, false)
		})
	}) + ")"
}

func (g *generator) arm(pattern func() string, guarded bool, result *typ, depth int) string {
	return g.scoped(func() string {
		text := "\n    | " + pattern()
		if guarded {
			text += " when " + g.expr(boolType, min(depth, 2))
		}
		return text + " -> " + g.expr(result, depth)
	})
}

// arms returns cases that cover t: some at random, and then either one for each shape or one for the rest.
func (g *generator) arms(t, result *typ, depth int) string {
	text := ""
	for range g.IntN(4) {
		text += g.arm(func() string { return g.pattern(t, 3, true) }, g.chance(30), result, depth-1)
	}
	if len(shapes(t)) == 0 || g.chance(50) {
		return text + g.arm(func() string { return g.irrefutable(t) }, false, result, depth)
	}
	for _, shape := range shapes(t) {
		pattern := func() string { return around(shape, func(_ int, t *typ) string { return g.irrefutable(t) }) }
		text += g.arm(pattern, false, result, depth-1)
	}
	return text
}

// handlers returns cases for some exceptions, or for all.
func (g *generator) handlers(keyword string, result *typ, depth int) string {
	text := ""
	for range 1 + g.IntN(2) {
		text += g.arm(func() string {
			shape := pick(g, shapes(g.exceptions)...)
			return keyword + around(shape, func(_ int, t *typ) string { return g.pattern(t, 1, true) })
		}, g.chance(20), result, depth)
	}
	if g.chance(60) {
		rest := keyword + pick(g, "_", "(Failure _ | Invalid_argument _)")
		text += g.arm(func() string { return rest }, false, result, depth-1)
	}
	return text
}
