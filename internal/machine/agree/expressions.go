package agree

import (
	"fmt"
	"slices"
	"strings"
)

// expr returns an expression of type t, which needs no parentheses around it.
func (g *generator) expr(t *typ, depth int) string {
	if t.kind == functionKind && g.pure {
		return g.build(t, depth)
	}
	if name, ok := g.variableOf(t); ok && (depth <= 0 && g.chance(85) || g.chance(12)) {
		return name
	}
	if depth <= 0 {
		return g.build(t, 0)
	}
	return g.scoped(func() string {
		switch choice := g.IntN(100); {
		case choice < 50, choice < 75 && g.numeric, choice < 62 && t.kind == basicKind:
			return g.operate(t, depth-1)
		case choice < 65:
			return g.build(t, depth)
		}
		return "(" + g.compound(t, depth-1) + ")"
	})
}

// variableOf favours the latest variables.
func (g *generator) variableOf(t *typ) (name string, ok bool) {
	for _, v := range slices.Backward(g.variables) {
		if v.t.text == t.text {
			if name, ok = v.name, true; g.chance(50) {
				break
			}
		}
	}
	return name, ok
}

// compound returns an expression that binds, branches or handles.
func (g *generator) compound(t *typ, depth int) string {
	other := g.handyType()
	switch choice := g.IntN(20); {
	case choice < 3:
		value := g.expr(other, depth)
		return fmt.Sprintf("let %s = %s in %s", g.irrefutable(other), value, g.expr(t, depth))
	case choice < 5:
		return fmt.Sprintf("if %s then %s else %s", g.expr(boolType, depth), g.expr(t, depth), g.expr(t, depth))
	case choice < 9:
		return fmt.Sprintf("match %s with %s", g.expr(other, depth), g.arms(other, t, depth))
	case choice < 11:
		return fmt.Sprintf("try %s with %s", g.risky(t, depth), g.handlers("", t, depth))
	case choice < 12:
		subject := g.risky(other, depth)
		return fmt.Sprintf("match %s with %s %s", subject, g.arms(other, t, depth), g.handlers("exception ", t, depth))
	case choice < 14:
		return g.function(depth, false) + " in " + g.expr(t, depth+1)
	case choice < 15:
		from, to := g.fresh("from"), g.fresh("to")
		bounds := fmt.Sprintf("let %s = small %s in let %s = small %s in", from, g.expr(intType, 1), to, g.expr(intType, 1))
		loop := g.scoped(func() string {
			index, direction := g.bind(intType), pick(g, "to", "downto")
			return fmt.Sprintf("for %s = %s %s %s do %s done", index, from, direction, to, g.expr(unitType, depth))
		})
		return fmt.Sprintf("%s %s; %s", bounds, loop, g.expr(t, depth))
	case choice < 18 && !g.pure:
		return g.statement(other, depth) + "; " + g.expr(t, depth)
	}
	return g.expr(unitType, depth) + "; " + g.expr(t, depth)
}

func (g *generator) statement(t *typ, depth int) string {
	if t.holds(variableKind) {
		t = intType
	}
	if !g.portable && g.chance(35) {
		return "Flow.sleep (Time.millis (small " + g.expr(intType, depth) + "))"
	}
	return fmt.Sprintf("print_string (%s %s)", g.show(t), g.expr(t, depth))
}

// risky returns an expression that is likely to raise.
func (g *generator) risky(t *typ, depth int) string {
	if g.chance(40) {
		return g.expr(t, depth)
	}
	return fmt.Sprintf("(if %s then raise %s else %s)", g.expr(boolType, depth), g.build(g.exceptions, depth), g.expr(t, depth))
}

// fill puts an operand in the place of each $, in parentheses.
func (g *generator) fill(format string, operands []string) string {
	lets := ""
	for _, operand := range operands {
		if g.portable && len(operands) > 1 && strings.HasPrefix(operand, "(") && !strings.HasPrefix(operand, "(fun ") {
			name := g.fresh("o")
			lets, operand = lets+"let "+name+" = "+operand+" in ", name
		}
		format = strings.Replace(format, "$", operand, 1)
	}
	return "(" + lets + format + ")"
}

// build returns a literal or a construction. At depth zero that is a constant, or else is made of variables.
func (g *generator) build(t *typ, depth int) string {
	part := func(t *typ) string {
		if depth <= 0 {
			return g.build(t, 0)
		}
		return g.expr(t, depth-1)
	}
	of := func(format string, types ...*typ) string { return g.fill(format, each(types, part)) }
	holes := func(n int) []string { return slices.Repeat([]string{"$"}, n) }
	length := g.IntN(4)
	if depth <= 0 && t.holds(variantKind) {
		length = 0
	}
	switch t.kind {
	case basicKind:
		return g.literal(t)
	case tupleKind:
		return of(strings.Join(holes(len(t.args)), ", "), t.args...)
	case listKind:
		return of("["+strings.Join(holes(length), "; ")+"]", slices.Repeat(t.args, length)...)
	case arrayKind:
		return of("[| "+strings.Join(holes(length), "; ")+" |]", slices.Repeat(t.args, length)...)
	case optionKind:
		if length == 0 {
			return "None"
		}
		return of("Some $", t.args...)
	case functionKind:
		return g.scoped(func() string { return "(" + g.lambda(t, depth) + ")" })
	case recordKind, variantKind:
		a := t.cases[0]
		if depth > 0 {
			a = pick(g, t.cases...)
		}
		if t.kind == recordKind && len(a.fields) > 1 && depth > 0 && g.chance(40) {
			i := g.IntN(len(a.fields))
			return of("{ $ with "+a.labels[i]+" = $ }", t, a.fields[i])
		}
		return of(a.with(holes(len(a.fields))), a.fields...)
	case mapKind, setKind:
		entry := append([]*typ{t.module.key}, t.args...)
		add := t.module.name + ".add " + strings.Join(holes(len(entry)), " ")
		return of(t.module.name+".empty"+strings.Repeat(" |> "+add, length), slices.Repeat(entry, length)...)
	}
	name, _ := g.variableOf(t) // a generic function has a parameter of its type variable
	return name
}

func (g *generator) lambda(t *typ, depth int) string {
	if depth > 0 && g.chance(20) {
		return "function " + g.arms(t.args[0], t.args[1], depth-1)
	}
	head := "fun " + g.parameter(t.args[0])
	for t = t.args[1]; t.kind == functionKind && g.chance(70); t = t.args[1] {
		head += " " + g.parameter(t.args[0])
	}
	if depth <= 0 {
		return head + " -> " + g.build(t, 0)
	}
	return head + " -> " + g.expr(t, depth)
}

var extremes = []string{
	"9223372036854775807", "9223372036854775806", "(-9223372036854775808)", "(-9223372036854775807)",
	"4611686018427387904", "3037000500", "(-3037000499)", "4294967296", "2147483648", "(-2147483649)",
}

func (g *generator) literal(t *typ) string {
	switch t {
	case boolType:
		return pick(g, "true", "false")
	case charType:
		return pick(g, "'a'", "'b'", "'Z'", "'0'", "' '", "','", `'\n'`, `'\''`, `'\200'`)
	case floatType:
		return pick(g, "0.", "1.", "0.5", "(-2.25)", "3.", "0.1", "1e10", "1.5e-7", "(-0.)", "1e308")
	case stringType:
		return pick(g, `""`, `"a"`, `"b"`, `"ab"`, `"a,b, c"`, `"42"`, `"-7"`,
			`"Tarry \"x\"\n"`, `"\195\169"`, `"a longer piece of text"`)
	case intType:
		if g.extreme && g.chance(15) {
			return pick(g, extremes...)
		}
		return pick(g, "0", "0", "1", "1", "2", "3", "4", "5", "7", "10", "(-1)", "(-3)", "64", "255", "1000", "40000")
	}
	return "()"
}

// bindings says what the variables of an operation's signature stand for.
type bindings map[*typ]*typ

func (g *generator) unify(pattern, t *typ, b bindings) bool {
	if pattern.kind == variableKind && pattern != rigid {
		if b[pattern] == nil && (pattern != typeE || !t.holds(g.incomparable()...)) {
			b[pattern] = t
		}
		return b[pattern] != nil && b[pattern].text == t.text
	}
	if len(pattern.args) == 0 {
		return pattern.text == t.text
	}
	return pattern.kind == t.kind && pattern.module == t.module &&
		slices.EqualFunc(pattern.args, t.args, func(p, t *typ) bool { return g.unify(p, t, b) })
}

// operate applies some operation or function that gives a t. It favours the program's own.
func (g *generator) operate(t *typ, depth int) string {
	for _, v := range slices.Backward(g.variables) {
		if op, ok := g.elimination(v, t); ok && g.chance(40) {
			return g.use(op, bindings{}, depth)
		}
	}
	for attempt := 0; ; attempt++ {
		op := pick(g, g.operations...)
		if attempt < 2 {
			op = g.operations[len(g.operations)-1-g.IntN(10)]
		}
		// Anything fits a bare variable, so such operations would crowd out the rest.
		if op.flow && g.pure || op.result.kind == variableKind && (g.chance(75) || g.numeric && g.chance(80)) {
			continue
		}
		if n := len(op.params); t.kind == functionKind && n > 0 && isApplication(op.format) && g.chance(50) {
			op.format = strings.TrimSuffix(op.format, " $")
			op.params, op.result = op.params[:n-1], functionOf(op.params[n-1], op.result)
		}
		if b := (bindings{}); g.unify(op.result, t, b) {
			return g.use(op, b, depth)
		}
	}
}

// isApplication reports whether a format is a name followed by its arguments, so that the last may be left off.
func isApplication(format string) bool {
	name, rest, _ := strings.Cut(format, " ")
	return name != "$" && strings.HasSuffix(rest, "$") && strings.Trim(rest, " $0123456789") == "" && name[0] >= 'A'
}

// elimination returns a way to get a t from v, by calling it or by reading a field.
func (g *generator) elimination(v variable, t *typ) (operation, bool) {
	if v.t.kind == recordKind {
		a := v.t.cases[0]
		if i := slices.IndexFunc(a.fields, func(field *typ) bool { return field.text == t.text }); i >= 0 {
			return operation{format: v.name + "." + a.labels[i]}, true
		}
	}
	op := operation{format: v.name}
	for f := v.t; f.kind == functionKind && !g.pure; f = f.args[1] {
		op.format, op.params = op.format+" $", append(op.params, f.args[0])
		if f.args[1].text == t.text {
			return op, true
		}
	}
	return op, false
}

// use applies op, choosing a type for each variable that is still free.
func (g *generator) use(op operation, b bindings, depth int) string {
	choose := func(v *typ) *typ {
		for v != rigid && b[v] == nil {
			g.unify(v, g.handyType(), b)
		}
		if v == rigid {
			return v
		}
		return b[v]
	}
	return g.fill(op.format, each(op.params, func(param *typ) string { return g.expr(param.replace(choose), depth) }))
}
