package theory

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/diag"
)

// A parser reads one item at a time, since what a name means depends on the items before it.
type parser struct {
	theory *Theory
	lexer
	tokens  []token // that have been looked at, and not taken
	last    token   // taken
	nesting int

	used   []bool           // of each variable in scope, outermost first
	levels map[string][]int // the positions in used of the variables of each name
	fields map[string]*term // of the rule being read, as references
}

func newParser(th *Theory, file *diag.File) *parser {
	if len(file.Text) > MaxFile {
		panic(refuse("syntax", diag.Span{File: file}, "This file is larger than the limit of %d MiB.", MaxFile>>20))
	}
	return &parser{theory: th, lexer: lexer{file: file}, levels: map[string][]int{}}
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token {
	for len(p.tokens) <= n {
		p.tokens = append(p.tokens, p.token())
	}
	return p.tokens[n]
}

func (p *parser) take() token {
	p.last = p.peek()
	p.tokens = slices.Delete(p.tokens, 0, 1)
	return p.last
}

func (t token) is(text string) bool { return t.text == text && (t.kind == mark || t.kind == keyword) }

func (p *parser) accept(text string) bool {
	if !p.peek().is(text) {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.expected("`" + text + "`"))
	}
}

func (p *parser) expected(what string) refusal {
	found := "the end of the file"
	if t := p.peek(); t.kind != endOfFile {
		found = "`" + t.text + "`"
	}
	return refuse("syntax", p.span(p.peek()), "Expected %s here, but found %s.", what, found)
}

func (p *parser) name() token {
	if p.peek().kind != word {
		panic(p.expected("a name"))
	}
	return p.take()
}

func (p *parser) span(t token) diag.Span {
	return diag.Span{File: p.file, Start: t.start, End: t.start + int32(len(t.text))}
}

// since returns the span from first to the last token read.
func (p *parser) since(first token) diag.Span { return p.span(first).To(p.span(p.last)) }

// list reads the items between two brackets, if the opening one touches what came before.
func (p *parser) list(opening, closing string, item func()) {
	if !p.peek().touches || !p.accept(opening) {
		return
	}
	for item(); p.accept(","); {
		item()
	}
	p.expect(closing)
}

func (p *parser) nest() {
	if p.nesting++; p.nesting > maxNesting {
		panic(refuse("syntax", p.span(p.peek()), "This is nested more deeply than the limit of %d levels.", maxNesting))
	}
}

func (p *parser) bind(name string) {
	p.nest()
	p.levels[name] = append(p.levels[name], len(p.used))
	p.used = append(p.used, false)
}

// unbind ends the scope of the innermost variables, which have these names, and reports whether any was used.
func (p *parser) unbind(names []string) (used bool) {
	for _, name := range names {
		last := len(p.used) - 1
		used, p.used = used || p.used[last], p.used[:last]
		p.levels[name] = p.levels[name][:len(p.levels[name])-1]
		p.nesting--
	}
	return used
}

// under reads a body in the scope of names.
func (p *parser) under(names []string, body func() *term) *term {
	for _, name := range names {
		p.bind(name)
	}
	t := body()
	return &term{shape: abstraction, names: names, head: t, constant: !p.unbind(names), span: t.span}
}

func (p *parser) sugar(tag string, first token, args ...*term) *term {
	return &term{shape: canonical, tag: p.theory.symbol(tag), args: args, span: p.since(first)}
}

func (p *parser) term() *term {
	defer func(outer int) { p.nesting = outer }(p.nesting)
	p.nest()
	first := p.peek()
	if p.accept("fun") {
		return p.function(first)
	}
	var t *term
	if first.is("(") && p.ahead(1).kind == word && p.ahead(2).is(":") {
		binder := p.ahead(1)
		for range 3 {
			p.take()
		}
		typ := p.term()
		p.expect(")")
		if p.accept("->") {
			return p.sugar("Pi", first, typ, p.under([]string{binder.text}, p.term))
		}
		t = &term{shape: radical, head: p.resolve(binder), args: []*term{typ}, span: p.since(first)}
	} else {
		t = p.atom()
	}
	for t = p.eliminations(t, first); p.startsAtom(); {
		p.nest()
		argumentStart := p.peek()
		args := []*term{p.eliminations(p.atom(), argumentStart)}
		t = &term{shape: elimination, head: t, tag: p.theory.symbol("app"), args: args, span: p.since(first)}
	}
	if p.accept("->") {
		return p.sugar("Pi", first, t, p.under([]string{"_"}, p.term))
	}
	return t
}

func (p *parser) function(first token) *term {
	return p.sugar("lam", first, p.under([]string{p.name().text}, func() *term {
		if p.accept("=>") {
			return p.term()
		}
		if p.peek().kind != word {
			panic(p.expected("`=>`"))
		}
		return p.function(p.peek())
	}))
}

func (p *parser) startsAtom() bool {
	t := p.peek()
	return t.kind == word || t.kind == digits || t.kind == integer || t.kind == quoted || t.is("(")
}

func (p *parser) eliminations(t *term, first token) *term {
	for p.accept(".") {
		p.nest()
		t = &term{shape: elimination, head: t, tag: p.theory.symbol(p.name().text), args: p.arguments()}
		t.span = p.since(first)
	}
	return t
}

func (p *parser) arguments() (args []*term) {
	p.list("(", ")", func() {
		n := 0
		for p.ahead(n).kind == word {
			n++
		}
		if n == 0 || !p.ahead(n).is("=>") {
			args = append(args, p.term())
			return
		}
		names := make([]string, n)
		for i := range names {
			names[i] = p.take().text
		}
		p.take()
		args = append(args, p.under(names, p.term))
	})
	return args
}

// maxDigits bounds an integer as it is written, since reading one takes quadratic time.
const maxDigits = 1000

func (p *parser) atom() *term {
	if p.peek().is("type") {
		panic(refuse("predicativity", p.span(p.peek()), "`type` belongs to nothing, so it can only be a field's whole type.").
			hint("Use a universe, such as `U0`."))
	}
	if !p.startsAtom() {
		panic(p.expected("a term"))
	}
	first := p.take()
	switch first.kind {
	case digits:
		zero := p.sugar("zero", first)
		return &term{shape: numeral, index: p.count(first, first.text), tag: p.theory.symbol("suc"), head: zero, span: zero.span}
	case integer:
		if len(first.text) > maxDigits {
			panic(refuse("syntax", p.span(first), "This integer is longer than the limit of %d digits.", maxDigits))
		}
		number, _ := new(big.Int).SetString(first.text[1:], 10)
		return &term{shape: literal, tag: p.theory.symbol("Int"), number: number, span: p.span(first)}
	case quoted:
		text, _ := strconv.Unquote(first.text) // scan has checked it
		return &term{shape: literal, tag: p.theory.symbol("String"), text: text, span: p.span(first)}
	case word:
		t := p.resolve(first)
		switch t.shape {
		case canonical:
			t.args = p.arguments()
		case reference:
			p.list("[", "]", func() { t.args = append(t.args, p.term()) })
		}
		t.span = p.since(first)
		return t
	}
	t := p.term()
	if p.accept(":") {
		t = &term{shape: radical, head: t, args: []*term{p.term()}}
		p.expect(")")
		t.span = p.since(first)
	} else {
		p.expect(")")
	}
	return t
}

func (p *parser) count(at token, text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n >= math.MaxInt32 {
		panic(refuse("syntax", p.span(at), "This number is past the limit of %d.", math.MaxInt32-1))
	}
	return n
}

// universeLevel returns the digits of a name such as U0.
func universeLevel(name string) (level string, ok bool) {
	level, ok = strings.CutPrefix(name, "U")
	return level, ok && level != "" && strings.Trim(level, "0123456789") == ""
}

// resolve returns a new term for a name. One that means nothing else is a tag, which the checker may not know.
func (p *parser) resolve(t token) *term {
	at := p.span(t)
	if levels := p.levels[t.text]; len(levels) > 0 && t.text != "_" {
		level := levels[len(levels)-1]
		p.used[level] = true
		return &term{shape: variable, index: len(p.used) - 1 - level, span: at}
	}
	if f := p.fields[t.text]; f != nil {
		return &term{shape: reference, source: f.source, path: f.path, text: t.text, span: at}
	}
	if level, ok := universeLevel(t.text); ok {
		return &term{shape: universe, index: p.count(t, level), span: at}
	}
	s := p.theory.symbol(t.text)
	if s.definition != nil {
		return &term{shape: name, tag: s, span: at}
	}
	return &term{shape: canonical, tag: s, span: at}
}
