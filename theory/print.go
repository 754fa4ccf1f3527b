package theory

import (
	"strconv"
	"strings"
)

// print returns t as it would be written, with all the sugar that fits.
func (m *machine) print(t *term) string {
	p := printer{machine: m, taken: map[string]bool{}, suffix: map[string]int{}}
	p.reserve(t)
	p.term(t, anywhere)
	return p.String()
}

// A position says which terms need parentheses.
type position uint8

const (
	anywhere   position = iota
	asFunction          // functions and arrows do
	asOperand           // applications do too
)

type printer struct {
	*machine
	strings.Builder
	scope  []string
	taken  map[string]bool // by the variables in scope, and by every tag and name in the term
	suffix map[string]int  // how many variables in scope were first given each name
}

func (p *printer) reserve(t *term) {
	p.descend()
	if t.shape == canonical || t.shape == name {
		p.taken[t.tag.name] = true
	}
	if t.head != nil {
		p.reserve(t.head)
	}
	for _, arg := range t.args {
		p.reserve(arg)
	}
	p.depth--
}

func (p *printer) write(pieces ...string) {
	for _, piece := range pieces {
		p.WriteString(piece)
	}
}

func (t *term) isCall(tag string, binders ...int) bool {
	if t.tag == nil || t.tag.name != tag || len(t.args) != len(binders) || t.shape == name {
		return false
	}
	for i, n := range binders {
		if len(t.args[i].names) != n {
			return false
		}
	}
	return true
}

func (t *term) isFunction() bool { return t.shape == canonical && t.isCall("lam", 1) }

func (p *printer) term(t *term, at position) {
	p.descend()
	arrow, application := t.shape == canonical && t.isCall("Pi", 0, 1), t.shape == elimination && t.isCall("app", 0)
	enclosed := (arrow || t.isFunction()) && at >= asFunction || application && at >= asOperand
	if enclosed {
		p.write("(")
	}
	switch {
	case arrow:
		p.arrow(t.args[0], t.args[1])
	case t.isFunction():
		p.write("fun")
		p.function(t)
	case application:
		p.term(t.head, asFunction)
		p.write(" ")
		p.term(t.args[0], asOperand)
	default:
		p.plain(t)
	}
	if enclosed {
		p.write(")")
	}
	p.depth--
}

func (p *printer) plain(t *term) {
	switch t.shape {
	case canonical, numeral:
		p.construction(t)
	case universe:
		p.write("U", strconv.Itoa(t.index))
	case literal:
		if t.number != nil {
			p.write("#", t.number.String())
		} else {
			p.write(strconv.Quote(t.text))
		}
	case variable:
		p.write(p.scope[len(p.scope)-1-t.index])
	case name:
		p.write(t.tag.name)
	case radical:
		p.write("(")
		p.term(t.head, anywhere)
		p.write(" : ")
		p.term(t.args[0], anywhere)
		p.write(")")
	case elimination:
		p.term(t.head, asOperand)
		p.write(".", t.tag.name)
		p.list("(", t.args, ")")
	case reference:
		p.write(t.text)
		p.list("[", t.args, "]")
	case abstraction:
		p.under(t, func(names []string) {
			p.write(strings.Join(names, " "), " => ")
			p.term(t.head, anywhere)
		})
	}
}

func (p *printer) construction(t *term) {
	count := 0
	for {
		if t.shape == numeral {
			count, t = count+t.index, t.head
		} else if t.shape == canonical && t.isCall("suc", 0) {
			count, t = count+1, t.args[0]
		} else {
			break
		}
	}
	switch {
	case t.shape == canonical && t.isCall("zero"):
		p.write(strconv.Itoa(count))
	case count > 0:
		p.spend(count / 16)
		p.write(strings.Repeat("suc(", count))
		p.term(t, anywhere)
		p.write(strings.Repeat(")", count))
	default:
		p.write(t.tag.name)
		p.list("(", t.args, ")")
	}
}

func (p *printer) list(opening string, args []*term, closing string) {
	for _, arg := range args {
		p.write(opening)
		p.term(arg, anywhere)
		opening = ", "
	}
	if len(args) > 0 {
		p.write(closing)
	}
}

func (p *printer) function(t *term) {
	if !t.isFunction() {
		p.write(" => ")
		p.term(t, anywhere)
		return
	}
	p.descend()
	p.under(t.args[0], func(names []string) {
		p.write(" ", names[0])
		p.function(t.args[0].head)
	})
	p.depth--
}

func (p *printer) arrow(domain, family *term) {
	dependent := !family.constant && p.uses(family.head, 0)
	switch {
	case dependent:
		p.write("(", p.unusedName(family.names[0]), " : ")
		p.term(domain, anywhere)
		p.write(")")
	case domain.shape == radical: // or else it would read as a binder
		p.list("(", []*term{domain}, ")")
	default:
		p.term(domain, asFunction)
	}
	p.write(" -> ")
	p.under(family, func([]string) { p.term(family.head, anywhere) })
}

// uses reports whether t mentions the variable of that index.
func (p *printer) uses(t *term, index int) bool {
	p.descend()
	found := t.shape == variable && t.index == index || t.head != nil && p.uses(t.head, index+len(t.names))
	for _, arg := range t.args {
		found = found || p.uses(arg, index)
	}
	p.depth--
	return found
}

func (p *printer) unusedName(wanted string) string {
	name := wanted
	for n := max(1, p.suffix[wanted]); name != "_" && p.taken[name]; n++ {
		name = wanted + "_" + strconv.Itoa(n)
	}
	return name
}

// under prints the body of an abstraction, whose variables are renamed where they would hide something.
func (p *printer) under(t *term, body func(names []string)) {
	outer := len(p.scope)
	for i, wanted := range t.names {
		name := p.unusedName(wanted)
		if name == "_" && !t.constant && p.uses(t.head, len(t.names)-1-i) {
			name = p.unusedName("x")
		}
		p.scope, p.taken[name] = append(p.scope, name), true
		p.suffix[wanted]++
	}
	body(p.scope[outer:])
	for i, name := range p.scope[outer:] {
		delete(p.taken, name)
		p.suffix[t.names[i]]--
	}
	p.scope = p.scope[:outer]
}
