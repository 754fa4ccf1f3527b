package agree

import (
	"fmt"
	"slices"
	"strings"
)

type kind uint8

const (
	basicKind kind = iota
	tupleKind
	listKind
	optionKind
	arrayKind
	functionKind
	recordKind
	variantKind
	mapKind
	setKind
	variableKind
)

// A typ is a type of the source language. Two are the same if their texts are.
type typ struct {
	kind   kind
	text   string
	args   []*typ
	cases  []alternative // of a variant; a record has one
	module *module       // of a map or a set
}

// An alternative is one way to build a record or a variant.
type alternative struct {
	name   string
	fields []*typ
	labels []string
}

var (
	unitType   = &typ{text: "unit"}
	boolType   = &typ{text: "bool"}
	charType   = &typ{text: "char"}
	intType    = &typ{text: "int"}
	floatType  = &typ{text: "float"}
	stringType = &typ{text: "string"}

	// The variables of an operation's signature. The last stands only for types that can be compared.
	typeA = &typ{kind: variableKind, text: "a"}
	typeB = &typ{kind: variableKind, text: "b"}
	typeE = &typ{kind: variableKind, text: "e"}

	// rigid is the variable of a generic function, within its own body.
	rigid = &typ{kind: variableKind, text: "'a"}
)

func applied(k kind, m *module, args ...*typ) *typ {
	texts := each(args, func(t *typ) string { return t.text })
	t := &typ{kind: k, args: args, module: m}
	switch k {
	case tupleKind:
		t.text = "(" + strings.Join(texts, " * ") + ")"
	case functionKind:
		t.text = "(" + strings.Join(texts, " -> ") + ")"
	case mapKind:
		t.text = texts[0] + " " + m.name + ".t"
	default:
		t.text = texts[0] + [...]string{listKind: " list", optionKind: " option", arrayKind: " array"}[k]
	}
	return t
}

func tupleOf(parts ...*typ) *typ         { return applied(tupleKind, nil, parts...) }
func listOf(t *typ) *typ                 { return applied(listKind, nil, t) }
func optionOf(t *typ) *typ               { return applied(optionKind, nil, t) }
func functionOf(param, result *typ) *typ { return applied(functionKind, nil, param, result) }

// replace returns t with something else for each variable.
func (t *typ) replace(with func(*typ) *typ) *typ {
	switch {
	case t.kind == variableKind:
		return with(t)
	case len(t.args) == 0:
		return t
	}
	return applied(t.kind, t.module, each(t.args, func(arg *typ) *typ { return arg.replace(with) })...)
}

// holds reports whether t, or anything inside it, is of one of those kinds.
func (t *typ) holds(kinds ...kind) bool {
	var seen []*typ
	var search func(*typ) bool
	search = func(t *typ) bool {
		if slices.Contains(seen, t) {
			return false
		}
		seen = append(seen, t)
		return slices.Contains(kinds, t.kind) || slices.ContainsFunc(t.args, search) ||
			slices.ContainsFunc(t.cases, func(a alternative) bool { return slices.ContainsFunc(a.fields, search) })
	}
	return search(t)
}

// incomparable returns the kinds that compare cannot be trusted with.
func (g *generator) incomparable() []kind {
	if g.portable {
		return []kind{functionKind, variableKind, mapKind, setKind}
	}
	return []kind{functionKind, variableKind}
}

func (g *generator) anyType(depth int) *typ {
	if g.numeric && g.chance(90) {
		return pick(g, intType, intType, intType, floatType, floatType, boolType)
	}
	if depth <= 0 || g.chance(35) {
		if len(g.declared) > 0 && g.chance(30) {
			return pick(g, g.declared...)
		}
		return pick(g, intType, intType, intType, intType, stringType, stringType, floatType, boolType, charType, unitType)
	}
	inner := g.anyType(depth - 1)
	switch choice := g.IntN(10); {
	case choice == 0:
		return tupleOf(inner, g.anyType(depth-1))
	case choice == 1:
		return tupleOf(inner, g.anyType(depth-1), inner)
	case choice == 2:
		return optionOf(inner)
	case choice == 3:
		return applied(arrayKind, nil, inner)
	case choice <= 5:
		return functionOf(g.anyType(depth-1), inner)
	case choice <= 7 && len(g.modules) > 0:
		return applied(mapKind, pick(g, g.modules...), inner)
	}
	return listOf(inner)
}

func (g *generator) typeWithout(depth int, kinds ...kind) *typ {
	for {
		if t := g.anyType(depth); !t.holds(kinds...) {
			return t
		}
	}
}

// handyType returns a type, which is often that of a variable in scope.
func (g *generator) handyType() *typ {
	if len(g.variables) > 0 && g.chance(60) {
		return pick(g, g.variables...).t
	}
	return g.anyType(2)
}

// with returns the case with the given text for each field, as an expression or as a pattern.
func (a alternative) with(parts []string) string { return a.spell(parts, " = ", " (", ", ", ")") }

func (a alternative) declaration() string {
	if a.name != "" && len(a.fields) > 0 {
		a.name += " of"
	}
	return a.spell(each(a.fields, func(t *typ) string { return t.text }), " : ", " ", " * ", "")
}

func (a alternative) spell(parts []string, is, open, between, end string) string {
	switch {
	case len(parts) == 0:
		return a.name
	case a.labels == nil:
		return a.name + open + strings.Join(parts, between) + end
	}
	labelled := make([]string, len(parts))
	for i, part := range parts {
		labelled[i] = a.labels[i] + is + part
	}
	return a.name + " { " + strings.Join(labelled, "; ") + " }"
}

// show returns a function from t to string. It shows a function by what that gives for one argument.
func (g *generator) show(t *typ) string {
	switch t.kind {
	case basicKind:
		return map[*typ]string{
			unitType: `(fun () -> "()")`, boolType: "string_of_bool", charType: "Char.escaped",
			intType: "string_of_int", floatType: "show_float", stringType: "String.escaped",
		}[t]
	case tupleKind:
		return "(function " + g.showCases(&typ{cases: []alternative{{fields: t.args}}}) + ")"
	case listKind:
		return "(show_list " + g.show(t.args[0]) + ")"
	case optionKind:
		return "(show_option " + g.show(t.args[0]) + ")"
	case arrayKind:
		return "(Array.to_list >> " + g.show(listOf(t.args[0])) + ")"
	case functionKind:
		return fmt.Sprintf("(fun f -> %s (f %s))", g.show(t.args[1]), g.build(t.args[0], 0))
	case mapKind:
		return fmt.Sprintf("(%s.bindings >> %s)", t.module.name, g.show(listOf(tupleOf(t.module.key, t.args[0]))))
	case setKind:
		return fmt.Sprintf("(%s.elements >> %s)", t.module.name, g.show(listOf(t.module.key)))
	}
	return "show_" + t.text
}

func (g *generator) showCases(t *typ) string {
	return joinEach(t.cases, " | ", func(a alternative) string {
		names := each(a.fields, func(*typ) string { return g.fresh("y") })
		lets := ""
		for i, name := range names {
			lets += fmt.Sprintf("let %s = %s %[1]s in ", name, g.show(a.fields[i]))
		}
		return fmt.Sprintf(`%s -> %s"%s" ^ show_list Fun.id [%s]`, a.with(names), lets, a.name, strings.Join(names, "; "))
	})
}
