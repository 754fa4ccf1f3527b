package core

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Print returns a sealed program as Tarry source. Compiled again, that has the same entries and gives the same
// results, though not in the same number of steps.
//
// Each copy of a function or of a type has a declaration of its own, a closure is an ordinary variant, a join is a
// local function, and an operation is the library function that means the same.
func (p *Program) Print() string {
	w := &printer{Program: p, values: newNamer()}
	w.nameTopLevel()
	w.declareTypes()
	for _, x := range p.Externals {
		w.external(x)
	}
	w.prelude()
	w.definitions()
	for _, e := range p.Entries {
		w.entry(e)
	}
	return strings.TrimPrefix(w.out.String(), "\n")
}

type printer struct {
	*Program
	typeNames
	out    strings.Builder
	indent int

	values                    *namer
	funcs, globals, externals []string // by ID

	// Of the function being printed.
	f      *Func
	locals *namer
	vars   []string
	bare   []string // of a nested let, its text without parentheses
	uses   []int
	labels map[Label]string
}

// maxIndent keeps the text of a deeply nested program in proportion to the program.
const maxIndent = 40

// line writes one line, made of the given parts.
func (w *printer) line(parts ...string) {
	w.out.WriteString(strings.Repeat("  ", min(w.indent, maxIndent)))
	for _, part := range parts {
		w.out.WriteString(part)
	}
	w.out.WriteByte('\n')
}

// paragraph begins a top-level item.
func (w *printer) paragraph(parts ...string) {
	w.line()
	w.line(parts...)
}

func (w *printer) nameTopLevel() {
	w.funcs, w.globals = make([]string, len(w.Funcs)), make([]string, len(w.Globals))
	for _, e := range w.Entries {
		// Any other entry is a wrapper at the end, where its name can hide nothing.
		if e.Func.Arity > 0 && w.funcs[e.Func.ID] == "" && w.values.free(e.Name) && lowerName(e.Name, "") == e.Name {
			w.funcs[e.Func.ID] = e.Name
		}
		w.values.taken[e.Name] = true
	}
	for _, x := range w.Externals {
		w.externals = append(w.externals, w.values.fresh(lowerName(x.Name, "task")))
	}
	for _, g := range w.Globals {
		w.globals[g.ID] = w.values.fresh(lowerName(g.Name, "value"))
	}
	for _, f := range w.Funcs {
		if w.funcs[f.ID] == "" {
			w.funcs[f.ID] = w.values.fresh(lowerName(f.Name, "fn"))
		}
	}
}

func (w *printer) external(x *External) {
	if x.Service >= Sleep {
		return
	}
	var types []string
	for _, t := range append(slices.Clone(x.Params), x.Result) {
		types = append(types, w.typeText(t))
	}
	marks := [...]string{Signal: " [@@signal]", Child: " [@@run]", Function: " [@@pure]"}[x.Service]
	if x.Retry > 0 {
		marks += fmt.Sprintf(" [@@retry %d]", x.Retry)
	}
	if x.Backoff > 0 {
		marks += fmt.Sprintf(` [@@backoff "%s"]`, x.Backoff)
	}
	if x.Timeout > 0 {
		marks += fmt.Sprintf(` [@@timeout "%s"]`, x.Timeout)
	}
	if x.AtMostOnce {
		marks += " [@@at_most_once]"
	}
	w.paragraph("external ", w.externals[x.ID], " : ", strings.Join(types, " -> "), " = ", quote(x.Name, '"'), marks)
}

// definitions writes the functions, callees first, and each global as soon as it can be computed. That is before any
// function that reads it, since the globals' own functions lead the order.
func (w *printer) definitions() {
	uses := make([]int, len(w.Funcs))
	roots := w.Roots()
	for _, root := range roots {
		uses[root.ID]++
	}
	for _, f := range w.Funcs {
		for _, callee := range f.Callees() {
			uses[callee.ID]++
		}
	}
	written, globals := make([]bool, len(w.Funcs)), w.Globals
	for _, group := range w.Groups(roots) {
		if f := group[0]; len(globals) > 0 && globals[0].Init == f && uses[f.ID] == 1 {
			w.function("let "+w.globals[globals[0].ID], f, false)
			globals = globals[1:]
		} else {
			keyword := "let "
			if Recursive(group) {
				keyword = "let rec "
			}
			for _, f := range group {
				w.function(keyword+w.funcs[f.ID], f, true)
				keyword, written[f.ID] = "and ", true
			}
		}
		for ; len(globals) > 0 && written[globals[0].Init.ID]; globals = globals[1:] {
			w.paragraph("let ", w.globals[globals[0].ID], " = ", w.funcs[globals[0].Init.ID], " ()")
		}
	}
}

func (w *printer) begin(f *Func) {
	w.f, w.locals, w.vars, w.labels = f, w.values.inner(), make([]string, len(f.Vars)), map[Label]string{}
	w.bare, w.uses = make([]string, len(f.Vars)), make([]int, len(f.Vars))
	f.Body.Walk(func(e Expr) {
		Operands(e, func(a Atom) {
			if v, ok := a.(Var); ok {
				w.uses[v]++
			}
		})
	})
}

func (w *printer) function(head string, f *Func, takesParams bool) {
	w.begin(f)
	if takesParams {
		head += " " + w.params(f.paramVars())
	}
	w.paragraph(head, " : ", w.typeText(f.Result), " =")
	w.indented(f.Body)
}

func (f *Func) paramVars() []Var {
	vars := make([]Var, f.Arity)
	for i := range vars {
		vars[i] = Var(i)
	}
	return vars
}

func (w *printer) entry(e *Entry) {
	f := e.Func
	if w.funcs[f.ID] == e.Name {
		return
	}
	w.begin(f)
	head := e.Name
	if !isIdentifier(head) {
		head = "( " + head + " )"
	}
	call := &Call{Func: f}
	if f.Arity > 0 || f.Effect != Pure {
		head += " " + w.params(f.paramVars())
	}
	for _, v := range f.paramVars() {
		call.Args = append(call.Args, v)
	}
	w.paragraph("let ", head, " = ", w.simple(call))
}

// bind gives a variable its name.
func (w *printer) bind(v Var) string {
	w.vars[v] = w.locals.fresh(lowerName(w.f.Vars[v].Name, "v"))
	return w.vars[v]
}

func (w *printer) params(vars []Var) string {
	if len(vars) == 0 {
		return "()"
	}
	params := make([]string, len(vars))
	for i, v := range vars {
		params[i] = "(" + w.bind(v) + " : " + w.typeText(w.f.Vars[v].Type) + ")"
	}
	return strings.Join(params, " ")
}

func (w *printer) indented(b *Block) {
	w.indent++
	w.block(b)
	w.indent--
}

func (w *printer) block(b *Block) {
	for i, nested := range w.nested(b) {
		if let := b.Lets[i]; nested {
			w.nest(let)
		} else {
			w.clause("let "+w.bind(let.Var)+" =", &Block{Result: let.Value}, "in")
		}
	}
	w.expr(b.Result)
}

// short returns a block as one expression, if it is no more than that.
func (w *printer) short(b *Block) (string, bool) {
	if holdsBlocks(b.Result) || slices.Contains(w.nested(b), false) {
		return "", false
	}
	for _, let := range b.Lets {
		w.nest(let)
	}
	return w.simple(b.Result), true
}

// clause writes a block between two pieces of text: on one line if it is short, and otherwise indented.
func (w *printer) clause(before string, b *Block, after string) {
	if text, ok := w.short(b); ok {
		w.line(strings.TrimSpace(before + " " + text + " " + after))
		return
	}
	w.line(before)
	w.indented(b)
	if after != "" {
		w.line(after)
	}
}

// expr writes e on lines of its own. Every match is closed by an end, so that no arm can stray into it.
func (w *printer) expr(e Expr) {
	switch e := e.(type) {
	case *If:
		test := "if " + w.condition(e.Test) + " then"
		if then, ok := w.short(e.Then); ok {
			w.clause(test+" "+then+" else", e.Else, "")
		} else {
			w.clause(test+" begin", e.Then, "")
			w.clause("end else", e.Else, "")
		}
	case *Match:
		w.match(e)
	case *Join:
		w.labels[e.Label] = w.locals.fresh("join")
		w.clause("let "+w.labels[e.Label]+" "+w.params(e.Params)+" =", e.Target, "in")
		w.block(e.Body)
	case *Try:
		w.clause("begin match", e.Body, "with")
		w.clause("| "+w.bind(e.Value)+" ->", e.Then, "")
		w.clause("| exception "+w.bind(e.Exception)+" ->", e.Handler, "")
		w.line("end")
	default:
		w.line(w.simple(e))
	}
}

const unreachable = "assert false"

func (w *printer) match(e *Match) {
	if len(e.Arms) == 0 && e.Default == nil {
		w.line(unreachable)
		return
	}
	t := w.f.TypeOf(e.Subject)
	w.line("begin match ", w.settled(w.atom(e.Subject), t), " with")
	for _, arm := range e.Arms {
		fields := make([]string, len(arm.Fields))
		for i, v := range arm.Fields {
			fields[i] = w.bind(v)
		}
		w.clause("| "+w.shape(t, arm.Tag, fields)+" ->", arm.Body, "")
	}
	switch {
	case len(e.Arms) == len(t.Cases) && t.Role != ExnRole:
	case e.Default != nil:
		w.clause("| _ ->", e.Default, "")
	default:
		w.line("| _ -> ", unreachable)
	}
	w.line("end")
}

var formNames = [...]string{
	Atomic: "Stm.atomic", OrElse: "Stm.or_else", Scope: "Flow.scope",
	Fork: "Flow.fork", OnUndo: "Flow.on_undo", Commit: "Flow.commit", Finally: "Flow.defer",
}

// String returns the library's name for f.
func (f Form) String() string { return formNames[f] }

// simple returns an expression that holds no block.
func (w *printer) simple(e Expr) string {
	switch e := e.(type) {
	case Atom:
		return w.atom(e)
	case *Construct:
		return w.settled(w.shape(e.Type, e.Tag, w.atoms(e.Args)), e.Type)
	case *Select:
		return w.field(w.f.TypeOf(e.Tuple), w.atom(e.Tuple), e.Index)
	case *Primitive:
		return w.primitive(e)
	case *Call:
		return w.applied(w.funcs[e.Func.ID], e.Args)
	case *Jump:
		return w.applied(w.labels[e.Label], e.Args)
	case *Raise:
		return "raise " + w.atom(e.Exception)
	case *Request:
		return w.request(e)
	case *Control:
		text := e.Form.String()
		Calls(e, func(call *Call) { text += " (fun () -> " + w.simple(call) + ")" })
		return text
	}
	return unreachable
}

func (w *printer) request(e *Request) string {
	switch e.External.Service {
	case Sleep:
		return "Flow.sleep (" + w.applied("Time.micros", e.Args) + ")"
	case Print:
		return w.applied("print_string", e.Args)
	case PrintError:
		return w.applied("prerr_string", e.Args)
	case Log:
		return w.applied("Debug.log", e.Args)
	case SleepUntil:
		return "Flow.sleep_until (" + w.applied("Time.of_unix_micros", e.Args) + ")"
	case Now:
		return "Time.to_unix_micros (Flow.now ())"
	case Random, RunID, Status, Restart, Cancel:
		names := [...]string{Random: "random", RunID: "id", Status: "status", Restart: "restart", Cancel: "cancel"}
		return w.applied("Flow."+names[e.External.Service], e.Args)
	}
	return w.applied(w.externals[e.External.ID], e.Args)
}

func (w *printer) field(t *Type, tuple string, index int) string {
	switch {
	case t.Role == InstantRole:
		return "Time.to_unix_micros " + tuple
	case t.Role == SpanRole:
		return "Time.to_micros " + tuple
	case t.Role == DecimalRole:
		return "(let " + [...]string{"it, _, _", "_, it, _", "_, _, it"}[index] + " = Decimal.to_bits " + tuple + " in it)"
	case t.Record():
		return w.settled(tuple, t) + "." + t.Fields[index].Name
	}
	fields := slices.Repeat([]string{"_"}, len(t.Fields))
	fields[index] = "it"
	if len(fields) == 2 {
		return [...]string{"fst ", "snd "}[index] + tuple
	}
	return "(let " + w.shape(t, 0, fields) + " = " + tuple + " in it)"
}

func (w *printer) applied(function string, args []Atom) string {
	if len(args) == 0 {
		return function + " ()"
	}
	return function + " " + strings.Join(w.atoms(args), " ")
}

func (w *printer) atoms(atoms []Atom) []string {
	texts := make([]string, len(atoms))
	for i, a := range atoms {
		texts[i] = w.atom(a)
	}
	return texts
}

func (w *printer) atom(a Atom) string {
	switch a := a.(type) {
	case Var:
		return w.vars[a]
	case *Global:
		return w.globals[a.ID]
	case Bool:
		return strconv.FormatBool(bool(a))
	case Char:
		return quote(string([]byte{byte(a)}), '\'')
	case String:
		return quote(string(a), '"')
	case Int:
		return signed(strconv.FormatInt(int64(a), 10))
	case Float:
		return floatLiteral(float64(a))
	}
	return "()"
}

func signed(number string) string {
	if number[0] == '-' {
		return "(" + number + ")"
	}
	return number
}

func floatLiteral(x float64) string {
	switch {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 1):
		return "infinity"
	case math.IsInf(x, -1):
		return "neg_infinity"
	}
	text := strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += "."
	}
	return signed(text)
}

func quote(text string, mark byte) string {
	out := []byte{mark}
	for _, c := range []byte(text) {
		switch {
		case c == mark || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ' || c > '~':
			out = fmt.Appendf(out, `\%03d`, c)
		default:
			out = append(out, c)
		}
	}
	return string(append(out, mark))
}
