package logic

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/core"
)

const rankNotation = "(* rank *)"

// maxShown is about the most bytes in a law that is shown.
const maxShown = 4_000

// Show returns a statement as a law of that name, ready to paste.
func (th *Theory) Show(name string, s Statement) string {
	p := &shower{Theory: th, names: map[*Term]string{}, taken: map[string]bool{}, used: Vocabulary{}}
	p.used.Add(&s)
	for _, e := range append(slices.Clone(s.Given), s.Claim) {
		p.reserve(e.Left)
		p.reserve(e.Right)
	}
	var params []string
	for _, v := range s.Vars {
		params = append(params, fmt.Sprintf("(%s : %s)", p.name(v), v.Sort.Type))
	}
	if params = append(params, p.functions...); len(params) == 0 {
		params = []string{"()"}
	}
	if last := len(s.Given) - 1; last >= 0 && s.Claim == (Equation{th.False, th.True}) && s.Given[last].Right.Sort == th.Bool {
		denied := Equation{s.Given[last].Left, th.not(s.Given[last].Right)}
		if truth := th.Unfold(denied.Right); truth != nil {
			denied.Right = truth
		}
		s.Given, s.Claim = s.Given[:last], denied
	}
	var given []string
	for _, e := range s.Given {
		given = append(given, p.equation(e).at(conjunction+1))
	}
	claim := p.equation(s.Claim).at(conjunction)
	if len(given) > 0 {
		claim = fmt.Sprintf("if %s then %s else true", strings.Join(given, " && "), claim)
	}
	law := fmt.Sprintf("let[@law] %s %s =\n  %s", name, strings.Join(params, " "), claim)
	for _, alias := range th.laws.Aliases {
		law = strings.ReplaceAll(law, alias.Application, alias.Path)
	}
	return law
}

// The levels of precedence, loosest first.
const (
	open = iota
	disjunction
	conjunction
	comparison
	concatenation
	cons
	sum
	product
	call
	atom
)

// A phrase is ML, with the level of its loosest operator.
type phrase struct {
	text  string
	level int
}

func (p phrase) at(level int) string {
	if p.level < level {
		return "(" + p.text + ")"
	}
	return p.text
}

type shower struct {
	*Theory
	names     map[*Term]string
	taken     map[string]bool
	functions []string // that the law quantifies over
	written   int
	used      Vocabulary
}

// reserve keeps variables from hiding the functions that t calls.
func (p *shower) reserve(t *Term) {
	if f := t.Symbol; f != nil && len(f.notation) > 0 {
		separates := func(r rune) bool { return strings.ContainsRune(" ()", r) }
		for _, word := range strings.FieldsFunc(strings.Join(f.notation, " "), separates) {
			if !p.taken[word] && p.quantified(word) {
				p.functions = append(p.functions, word)
			}
			p.taken[word] = true
		}
	}
	for _, arg := range t.Args {
		p.reserve(arg)
	}
}

func (p *shower) quantified(name string) bool {
	for x, f := range p.externals {
		if p.used[f] && x.Name == name && x.Span.File == nil {
			return true
		}
	}
	return false
}

func (p *shower) name(v *Term) string {
	if p.names[v] == "" {
		name := v.Text
		for n := 2; p.taken[name]; n++ {
			name = v.Text + strconv.Itoa(n)
		}
		p.names[v], p.taken[name] = name, true
	}
	return p.names[v]
}

func (p *shower) equation(e Equation) phrase {
	switch e.Right {
	case p.True:
		return p.term(e.Left)
	case p.False:
		return p.negation(e.Left)
	}
	return p.infix(e.Left, "=", e.Right, comparison, comparison+1, comparison+1)
}

func (p *shower) infix(a *Term, operator string, b *Term, level, left, right int) phrase {
	return phrase{p.term(a).at(left) + " " + operator + " " + p.term(b).at(right), level}
}

func (p *shower) negation(t *Term) phrase {
	switch {
	case t.Is(LessEqual):
		return p.infix(t.Args[0], ">", t.Args[1], comparison, comparison+1, comparison+1)
	case t.Symbol != nil && t.Symbol.Equality:
		return p.infix(t.Args[0], "<>", t.Args[1], comparison, comparison+1, comparison+1)
	}
	return phrase{"not " + p.term(t).at(atom), call}
}

var operators = map[Kind]phrase{
	Add: {"+", sum}, Subtract: {"-", sum}, Multiply: {"*", product}, Divide: {"/", product}, Modulo: {"mod", product},
	LessEqual: {"<=", comparison},
}

func (p *shower) term(t *Term) phrase {
	if p.written += 4; p.written > maxShown {
		return phrase{"...", atom}
	}
	f := t.Symbol
	switch {
	case t.variable:
		return phrase{p.name(t), atom}
	case t.Number != nil && t.Number.Sign() < 0:
		return phrase{t.Text, sum}
	case t.Number != nil:
		return phrase{t.Text, atom}
	case f == nil:
		return phrase{quoted(t.Text), atom}
	case f.Kind == Constructor:
		return p.construction(t)
	case f.Kind == Conditional:
		return p.conditional(t.Args[0], t.Args[1], t.Args[2])
	case f.Equality:
		return p.infix(t.Args[0], "=", t.Args[1], comparison, comparison+1, comparison+1)
	case f.Anonymous && f.Kind == Defined:
		return p.term(p.Unfold(t))
	case f.Anonymous:
		return p.match(t)
	case f.Kind == Length:
		return p.call(prefix("String.length", 1), t.Args)
	case f.Kind == Slice:
		return p.call(prefix("String.sub", 3), t.Args)
	case f.Kind == Compare:
		return p.call(prefix("compare", 2), t.Args)
	case f.Kind == Append:
		return p.infix(t.Args[0], "^", t.Args[1], concatenation, concatenation+1, concatenation)
	case f.Kind > Conditional:
		op := operators[f.Kind]
		return p.infix(t.Args[0], op.text, t.Args[1], op.level, op.level, op.level+1)
	case len(f.notation) > 0 && f.notation[0] == rankNotation+" ": // only ever compared, and so no different from its argument
		return p.term(t.Args[0])
	case f.notation == nil:
		return phrase{"assert false", call}
	case f.appends():
		return p.infix(t.Args[0], "@", t.Args[1], concatenation, concatenation+1, concatenation)
	}
	for _, wrapper := range p.wrappers {
		if args := unwrap(wrapper, t); args != nil {
			return p.call(wrapper.notation, args)
		}
	}
	return p.call(f.notation, t.Args)
}

// unwrap returns the arguments at which a library function unfolds to t, which may call a private one, or else nil.
func unwrap(wrapper *Symbol, t *Term) []*Term {
	if wrapper.Bodies[0].Symbol != t.Symbol {
		return nil
	}
	args := make([]*Term, len(wrapper.Params))
	for i, pattern := range wrapper.Bodies[0].Args {
		if pattern.variable && args[pattern.Slot] == nil {
			args[pattern.Slot] = t.Args[i]
		} else if !pattern.Closed() || pattern != t.Args[i] {
			return nil
		}
	}
	if slices.Contains(args, nil) {
		return nil
	}
	return args
}

func quoted(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c == '"' || c == '\\' || c < ' ' || c > '~' {
			fmt.Fprintf(&b, `\%03d`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

func (p *shower) call(notation []string, args []*Term) phrase {
	if len(args) == 0 && !strings.Contains(notation[0], " ") {
		return phrase{notation[0], atom}
	}
	text := notation[0]
	for i, arg := range args {
		text += p.term(arg).at(atom) + notation[i+1]
	}
	return phrase{text, call}
}

func (p *shower) conditional(test, then, otherwise *Term) phrase {
	switch {
	case then == p.False && otherwise == p.True:
		return p.negation(test)
	case otherwise == p.False:
		return p.infix(test, "&&", then, conjunction, conjunction+1, conjunction)
	case then == p.True:
		return p.infix(test, "||", otherwise, disjunction, disjunction+1, disjunction)
	}
	return phrase{fmt.Sprintf("if %s then %s else %s", p.term(test).at(disjunction), p.term(then).at(disjunction),
		p.term(otherwise).at(disjunction)), open}
}

func (p *shower) match(t *Term) phrase {
	subject := t.Args[0]
	if t.Projects() && subject.Sort.Type.Kind == core.ArrayKind {
		return p.call(prefix("Array.to_list", 1), t.Args)
	}
	var arms []string
	for _, c := range subject.Sort.Cases {
		built := p.Generic(c)
		result := p.Unfold(p.With(t, 0, built))
		if i := slices.Index(built.Args, result); i >= 0 && subject.Sort.Type.Record() {
			return phrase{p.term(subject).at(atom) + "." + subject.Sort.Type.Fields[i].Name, atom}
		}
		p.reserve(result)
		arms = append(arms, p.term(built).text+" -> "+p.term(result).at(disjunction))
	}
	return phrase{"match " + p.term(subject).at(disjunction) + " with " + strings.Join(arms, " | "), open}
}

func (p *shower) construction(t *Term) phrase {
	typ, tag := t.Sort.Type, t.Symbol.Tag
	if typ == core.BoolType {
		return phrase{t.Symbol.name, atom}
	}
	if typ.Role == core.ListRole && tag == core.ConsTag {
		var items []*Term
		rest := t
		for ; rest.Symbol == t.Symbol; rest = rest.Args[1] {
			items = append(items, rest.Args[0])
		}
		if rest.Is(Constructor) {
			texts := make([]string, len(items))
			for i, item := range items {
				texts[i] = p.term(item).at(disjunction)
			}
			return phrase{"[" + strings.Join(texts, "; ") + "]", atom}
		}
		return p.infix(t.Args[0], "::", t.Args[1], cons, cons+1, cons)
	}
	if typ.Kind == core.ArrayKind {
		return p.call(prefix("Array.of_list", 1), t.Args)
	}
	if t.Sort.IsMap() {
		args := slices.Clone(t.Args)
		if typ.Role == core.SetRole && tag == addTag {
			args = slices.Delete(args, 1, 2)
		}
		return p.call(prefix(t.Sort.member(t.Sort.layout.Cases[tag].Name), len(args)), args)
	}
	declared := typ.FieldsOf(tag)
	parts := make([]string, len(t.Args))
	for i, arg := range t.Args {
		if parts[i] = p.term(arg).at(disjunction); declared[i].Name != "" {
			parts[i] = declared[i].Name + " = " + parts[i]
		}
	}
	fields := "(" + strings.Join(parts, ", ") + ")"
	switch {
	case len(parts) > 0 && declared[0].Name != "":
		fields = "{ " + strings.Join(parts, "; ") + " }"
	case len(parts) == 1 && !strings.ContainsAny(parts[0], " -"):
		fields = parts[0]
	}
	switch {
	case typ.Kind != core.VariantKind:
		return phrase{fields, atom}
	case len(parts) == 0:
		return phrase{typ.Cases[tag].Name, atom}
	}
	return phrase{typ.Cases[tag].Name + " " + fields, call}
}
