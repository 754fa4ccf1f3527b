package reference

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
)

// How much of a phase a line shows. Widths are in characters.
const (
	focusWidth    = 32
	contextWidth  = 36
	valueWidth    = 16
	shownContexts = 3
)

const (
	hole      = "[]"
	emptyList = "[ ]" // so that it is not taken for the hole
)

// A tracer writes each phase on a line: its kind, its term or outcome, and its contexts from the innermost outwards.
//
//	refocus      fib 1                             in  1 + []  <  [] + fib (n - 2)  <  abort
type tracer struct {
	*world
	out     io.Writer
	sources map[*core.Func]*sourceMap
}

func (t *tracer) show(p phase) {
	defer t.heap.dropHandles()
	var focus string
	switch {
	case p.fault != nil:
		focus = p.fault.Error()
	case p.term != nil:
		focus = crop(t.term(p.term, p.env), focusWidth)
	case p.outcome.retried:
		focus = "retry"
	case p.outcome.raised != nil:
		focus = crop("exception "+t.value(t.program.Exn, p.outcome.value, focusWidth), focusWidth)
	default:
		focus = t.value(p.context.hole, p.outcome.value, focusWidth)
	}
	name := [...]string{refocus: "refocus", refocusAux: "refocus-aux", yield: "yield", abort: "abort"}[p.kind]
	if p.kind == abort {
		fmt.Fprintf(t.out, "%-11s  %s\n", name, focus)
		return
	}
	var chain []string
	for c := p.context; c.kind != abortContext; c = c.outer {
		if len(chain) == shownContexts {
			chain = append(chain, fmt.Sprintf("%d more", c.depth))
			break
		}
		chain = append(chain, t.context(c))
	}
	fmt.Fprintf(t.out, "%-11s  %-*s  in  %s\n", name, focusWidth, focus, strings.Join(append(chain, "abort"), "  <  "))
}

func (t *tracer) value(of *core.Type, v value, width int) string {
	if of.Role == core.ListRole && v.tag() == core.NilTag {
		return emptyList
	}
	return crop(state.Show(&t.heap, of, t.heap.word(of, v), 4*width), width)
}

// operand shows the value of an atom, in parentheses if it needs them.
func (t *tracer) operand(a core.Atom, env *environment) string {
	text := t.value(env.f.TypeOf(a), t.atom(a, env), valueWidth)
	if strings.HasPrefix(text, "-") || strings.Contains(text, " ") && !strings.ContainsAny(text[:1], `([{"'`) {
		return "(" + text + ")"
	}
	return text
}

// term shows what is about to be evaluated: in the user's words if there are any, with the operands' values.
func (t *tracer) term(e core.Expr, env *environment) string {
	if place := core.PlaceOf(e); place != nil && place.Span.File != nil {
		if _, isCall := e.(*core.Call); !isCall {
			before, after := splice(place.Span, t.evaluated(e, env, func(core.Var) bool { return true }), diag.Span{})
			return before + after
		}
	}
	return sketch(e, env.f, func(a core.Atom) string { return t.operand(a, env) })
}

// sketch shows an expression without its source and without its blocks.
func sketch(e core.Expr, f *core.Func, show func(core.Atom) string) string {
	var operands []string
	core.Operands(e, func(a core.Atom) { operands = append(operands, show(a)) })
	applied := func(name string) string { return strings.Join(append([]string{name}, operands...), " ") }
	switch e := e.(type) {
	case *core.Construct:
		return construction(e, operands)
	case *core.Select:
		return operands[0] + "." + cmp.Or(f.TypeOf(e.Tuple).Fields[e.Index].Name, fmt.Sprint(e.Index+1))
	case *core.Primitive:
		return applied(e.Op.String())
	case *core.Call:
		return applied(cmp.Or(e.Func.Name, "<fun>"))
	case *core.Request:
		return applied(cmp.Or(e.External.Name, "<host>"))
	case *core.If:
		return applied("if") + " then ..."
	case *core.Match:
		return applied("match") + " with ..."
	case *core.Join:
		return fmt.Sprintf("join %d", e.Label)
	case *core.Jump:
		return applied(fmt.Sprintf("jump %d", e.Label))
	case *core.Try:
		return "try ..."
	case *core.Raise:
		return applied("raise")
	case *core.Control:
		return e.Form.String() + " ..."
	}
	return strings.Join(operands, " ")
}

func construction(e *core.Construct, fields []string) string {
	tuple := "(" + strings.Join(fields, ", ") + ")"
	switch t := e.Type; {
	case t.Kind == core.ArrayKind:
		return "[|" + strings.Join(fields, "; ") + "|]"
	case t.Kind == core.TupleKind:
		return tuple
	case t.Role == core.ClosureRole:
		return "<fun>"
	case t.Role == core.ListRole && e.Tag == core.NilTag:
		return emptyList
	case t.Role == core.ListRole:
		return fields[0] + " :: " + fields[1]
	case len(fields) > 1:
		fields = []string{tuple}
	}
	return strings.Join(append([]string{e.Type.Cases[e.Tag].Name}, fields...), " ")
}

func (t *tracer) context(c *evalContext) string {
	switch c.kind {
	case tryContext:
		return "try [] with ..."
	case choiceContext:
		return "or_else []"
	case memoContext:
		return "remember []"
	}
	f, v := c.env.f, c.block.Lets[c.index].Var
	source := t.sourceOf(f)
	done := func(other core.Var) bool { return source.lets[other].order < source.lets[v].order }

	// Widen the view from the hole to each expression that uses it in turn, for as long as their texts nest.
	gap := source.lets[v].span
	whole := gap
	var values []replacement
	for user := source.users[v]; user.expr != nil && contains(spanOf(user.expr), whole); user = source.users[user.bound] {
		whole = spanOf(user.expr)
		values = append(values, t.evaluated(user.expr, c.env, done)...)
		if whole.End-whole.Start > 2*contextWidth {
			break
		}
	}
	if whole != gap {
		before, after := splice(whole, values, gap)
		after = crop(after, max(contextWidth/2, contextWidth-len(before)))
		return cropStart(before, max(contextWidth/2, contextWidth-len(after))) + hole + after
	}

	user := source.users[v].expr
	if user == nil || f.Vars[v].Name != "" {
		return crop("let "+cmp.Or(f.Vars[v].Name, "_")+" = [] in ...", contextWidth)
	}
	return crop(sketch(user, f, func(a core.Atom) string {
		switch other, isVar := a.(core.Var); {
		case !isVar || done(other):
			return t.operand(a, c.env)
		case other == v:
			return hole
		}
		return "_"
	}), contextWidth)
}

// evaluated returns the values of those operands of e that are done, each with the text that it came from.
func (t *tracer) evaluated(e core.Expr, env *environment, done func(core.Var) bool) []replacement {
	var values []replacement
	source := t.sourceOf(env.f)
	core.Operands(e, func(a core.Atom) {
		v, ok := a.(core.Var)
		if !ok || !done(v) {
			return
		}
		from := source.lets[v].span
		if !contains(spanOf(e), from) {
			from = mention(spanOf(e), env.f.Vars[v].Name)
		}
		if from != spanOf(e) {
			values = append(values, replacement{from, t.operand(v, env)})
		}
	})
	return values
}

// mention returns where a name stands in an expression, if it is the whole of its first or its last operand.
func mention(whole diag.Span, name string) diag.Span {
	words := strings.Fields(whole.Text())
	switch size := int32(len(name)); {
	case len(words) < 2:
	case words[0] == name && strings.HasPrefix(whole.Text(), name):
		return diag.Span{File: whole.File, Start: whole.Start, End: whole.Start + size}
	case words[len(words)-1] == name && strings.HasSuffix(whole.Text(), name):
		return diag.Span{File: whole.File, Start: whole.End - size, End: whole.End}
	}
	return diag.Span{}
}

// A sourceMap ties a function's variables to the user's text. Both slices are indexed by Var.
type sourceMap struct {
	lets  []binder
	users []use // the first of each, and then an empty one
}

type binder struct {
	order int       // in which it is bound; zero for a parameter
	span  diag.Span // of its value, if a let binds it
}

type use struct {
	expr  core.Expr
	bound core.Var // to expr, or else one past the last variable
}

func (t *tracer) sourceOf(f *core.Func) *sourceMap {
	if t.sources[f] == nil {
		s := &sourceMap{make([]binder, len(f.Vars)), make([]use, len(f.Vars)+1)}
		order := 0
		s.read(f.Body, nil, &order)
		t.sources[f] = s
	}
	return t.sources[f]
}

func (s *sourceMap) read(b *core.Block, bound []core.Var, order *int) {
	bind := func(v core.Var, span diag.Span) {
		*order++
		s.lets[v] = binder{*order, span}
	}
	visit := func(e core.Expr, to core.Var) {
		core.Operands(e, func(a core.Atom) {
			if v, ok := a.(core.Var); ok && s.users[v].expr == nil {
				s.users[v] = use{e, to}
			}
		})
		switch e := e.(type) {
		case *core.Match:
			for _, arm := range e.Arms {
				s.read(arm.Body, arm.Fields, order)
			}
			if e.Default != nil {
				s.read(e.Default, nil, order)
			}
		case *core.Join:
			s.read(e.Body, nil, order)
			s.read(e.Target, e.Params, order)
		case *core.Try:
			s.read(e.Body, nil, order)
			s.read(e.Then, []core.Var{e.Value}, order)
			s.read(e.Handler, []core.Var{e.Exception}, order)
		default:
			core.Blocks(e, func(inner *core.Block) { s.read(inner, nil, order) })
		}
	}
	for _, v := range bound {
		bind(v, diag.Span{})
	}
	for _, let := range b.Lets {
		visit(let.Value, let.Var)
		bind(let.Var, spanOf(let.Value))
	}
	visit(b.Result, core.Var(len(s.lets)))
}

func spanOf(e core.Expr) diag.Span {
	if place := core.PlaceOf(e).User(); place != nil {
		return place.Span
	}
	return diag.Span{}
}

func contains(outer, inner diag.Span) bool {
	return outer.File != nil && outer.File == inner.File && outer.Start <= inner.Start && inner.End <= outer.End
}

type replacement struct {
	span diag.Span
	text string
}

// splice returns the text of whole on either side of gap, on one line, with the replacements that fit there made.
// If gap is nowhere, all of it comes after.
func splice(whole diag.Span, values []replacement, gap diag.Span) (before, after string) {
	slices.SortFunc(values, func(a, b replacement) int { return cmp.Compare(a.span.Start, b.span.Start) })
	text := func(start, end int32) string {
		var out strings.Builder
		for _, r := range values {
			if contains(diag.Span{File: whole.File, Start: start, End: end}, r.span) {
				out.WriteString(whole.File.Text[start:r.span.Start] + r.text)
				start = r.span.End
			}
		}
		return oneLine(out.String() + whole.File.Text[start:end])
	}
	if gap.File == nil {
		return "", text(whole.Start, whole.End)
	}
	return text(whole.Start, gap.Start), text(gap.End, whole.End)
}

// oneLine turns each run of white space and control characters into one space.
func oneLine(text string) string {
	var out []byte
	for _, c := range []byte(text) {
		if c > ' ' {
			out = append(out, c)
		} else if len(out) == 0 || out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
	}
	return string(out)
}

const ellipsis = "..."

func crop(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-len(ellipsis)]) + ellipsis
	}
	return text
}

func cropStart(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return ellipsis + string(runes[len(runes)-width+len(ellipsis):])
	}
	return text
}
