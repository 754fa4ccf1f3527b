package theory

import (
	"maps"
	"slices"
)

// keyword reads the word that begins an item.
func (p *parser) keyword(may privilege) string {
	t := p.peek()
	switch {
	case t.is("def"), t.is("eval"), t.is("reject"):
	case t.is("check"), t.is("elim"), t.is("mutual"), t.is("assume"), t.is("import"):
		if may == termFile {
			panic(refuse("syntax", p.span(t), "A term file holds only `def`, `eval` and `reject`.").
				hint("Rules and assumptions go in a file whose name ends in `.theory`."))
		}
	case t.is("primitive") && may == builtIn:
	default:
		panic(p.expected("an item, such as `def`, `eval`, `check` or `elim`,"))
	}
	return p.take().text
}

func (p *parser) definition(hasBody bool) *definition {
	name := p.name()
	p.expect(":")
	d := &definition{name: p.theory.symbol(name.text), span: p.span(name), typ: p.term()}
	if hasBody {
		p.expect("=")
		d.body = p.term()
	}
	return d
}

// block reads the rules that are admitted together, after their first keyword.
func (p *parser) block(keyword string) []*rule {
	switch keyword {
	case "elim":
		return []*rule{p.eliminator()}
	case "check":
		rules := []*rule{p.checkRule()}
		for rules[0].kind == former && p.peek().is("check") && p.ahead(1).text == rules[0].tag.name {
			p.take()
			rules = append(rules, p.checkRule())
		}
		return rules
	}
	var rules []*rule
	for types := p.peek().is("check"); len(rules) == 0 || !p.accept("end"); {
		if types {
			p.expect("check")
			rules = append(rules, p.checkRule())
		} else {
			p.expect("elim")
			rules = append(rules, p.eliminator())
		}
	}
	return rules
}

func (p *parser) primitive() *rule {
	if p.peek().is("type") {
		return p.checkRule()
	}
	return p.eliminator()
}

func (p *parser) checkRule() *rule {
	p.fields = map[string]*term{}
	defer func() { p.fields = nil }()
	r := &rule{kind: former}
	if !p.accept("type") {
		r.kind, r.pattern = constructor, p.pattern(ownParameter, nil)
	}
	p.expect(":>")
	p.signature(r)
	for more := r.kind == constructor && p.accept("where"); more; more = p.accept(",") {
		left := p.parameter()
		p.expect("=")
		r.where = append(r.where, [2]int{left, p.parameter()})
	}
	return r
}

func (p *parser) parameter() int {
	t := p.term()
	if t.shape != reference || t.source != ownParameter || len(t.args) > 0 {
		panic(refuse("patterns", t.span, "`where` can only equate two parameters of the type."))
	}
	return t.path[0]
}

func (p *parser) eliminator() *rule {
	p.fields = map[string]*term{"self": {source: target, path: []int{0}}}
	defer func() { p.fields = nil }()
	r := &rule{kind: eliminator, pattern: p.pattern(targetParameter, nil)}
	p.expect(".")
	p.signature(r)
	p.expect("<:")
	r.result = p.term()
	for shared := p.fields; p.accept("beta"); {
		p.fields = maps.Clone(shared)
		b := &beta{pattern: p.pattern(targetField, nil)}
		if !p.accept("~>") {
			panic(p.notAPattern())
		}
		b.body = p.term()
		r.written = append(r.written, b)
	}
	return r
}

// signature reads a rule's tag and fields.
func (p *parser) signature(r *rule) {
	tag := p.name()
	r.tag, r.span = p.theory.symbol(tag.text), p.span(tag)
	p.list("(", ")", func() {
		name := p.name()
		f := &field{name: name.text, span: p.span(name)}
		var bound []string
		p.list("[", "]", func() {
			bound = append(bound, p.name().text)
			p.expect(":")
			f.binders = append(f.binders, p.term())
			p.bind(bound[len(bound)-1])
		})
		if p.expect(":"); !p.accept("type") {
			f.typ = p.term()
		}
		p.unbind(bound)
		p.declare(name, ownField, []int{len(r.fields)})
		r.fields = append(r.fields, f)
	})
}

func (p *parser) declare(name token, from source, path []int) {
	if p.fields[name.text] != nil {
		panic(refuse("patterns", p.span(name), "This rule already has a field named `%s`.", name.text).
			hint("A pattern cannot compare its parts. To equate two parameters of a type, use `where`."))
	}
	if name.text != "_" {
		p.fields[name.text] = &term{source: from, path: path}
	}
}

// pattern makes a field of each name in it that has no arguments. Where that names a type former, admission will
// see to it that the field is that very type, so either reading of the name is right.
func (p *parser) pattern(from source, path []int) *pattern {
	defer func(outer int) { p.nesting = outer }(p.nesting)
	p.nest()
	if p.peek().kind != word {
		panic(p.notAPattern())
	}
	name := p.take()
	result := &pattern{name: p.theory.symbol(name.text), span: p.span(name)}
	p.list("(", ")", func() {
		result.args = append(result.args, p.pattern(from, append(slices.Clone(path), len(result.args))))
		if !p.peek().is(",") && !p.peek().is(")") {
			panic(p.notAPattern())
		}
	})
	repeatedType := from == targetParameter && result.name.former != nil && p.fields[name.text] != nil
	if len(path) > 0 && len(result.args) == 0 && !repeatedType {
		p.declare(name, from, path)
	}
	return result
}

func (p *parser) notAPattern() refusal {
	return refuse("patterns", p.span(p.peek()), "A pattern holds only a tag and distinct names for its fields.")
}
