package lambda

import (
	"slices"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/diag"
)

// Parse reads a term from each line of text, such as \x.x or λf x.f (f x). A term that begins with let, as in
// let a = e; b = e in e, takes the rest of the text. Comments run from -- to the end of the line. Free variables are
// bound at the root, in the order in which they appear. The error is an [*Error].
func Parse(name, text string) (terms []*Term, err error) {
	err = scan(name, text, func(s *scanner) {
		for s.anotherLine() {
			s.skipLines = s.token == "let"
			p := parser{scanner: s}
			terms = append(terms, p.resolve(p.term()))
		}
	})
	if err != nil {
		return nil, err
	}
	return terms, nil
}

// A tree is a term as it was written: a variable, a λ with only a right side, or an application with no name.
type tree struct {
	name        string
	span        diag.Span
	left, right *tree
}

// An opening is a construct whose inner term is being read.
type opening struct {
	mark  string // "(", "λ", "=" for a let's value, or "in" for what follows it
	name  string
	span  diag.Span
	value *tree // of a let
	left  *tree // what the finished construct is an operand of, if anything
}

type parser struct {
	*scanner
	open    pile[opening]
	current *tree // the application read so far
}

func (p *parser) atName() bool {
	first, _ := utf8.DecodeRuneInString(p.token)
	return isWordRune(first) && p.token != "let" && p.token != "in"
}

func (p *parser) begin(mark string) {
	p.open.push(opening{mark: mark, name: p.token, span: p.span, left: p.current})
	p.current = nil
	p.next()
}

func (p *parser) binder(mark string) {
	if !p.atName() {
		p.expected("a name")
	}
	p.begin(mark)
}

func apply(function, operand *tree) *tree {
	if function == nil {
		return operand
	}
	return &tree{span: function.span.To(operand.span), left: function, right: operand}
}

func (p *parser) term() *tree {
	for {
		switch {
		case p.atName():
			p.current = apply(p.current, &tree{name: p.token, span: p.span})
			p.next()
		case p.token == "(":
			p.begin("(")
		case p.accept(`\`) || p.accept("λ"):
			for p.binder("λ"); p.atName(); {
				p.begin("λ")
			}
			p.expect(".")
		case p.accept("let"):
			p.binder("=")
			p.expect("=")
		case p.current == nil:
			p.expected("a term")
		case p.open.height > 0:
			p.close()
		default:
			p.endLine()
			return p.current
		}
	}
}

// close ends the innermost opening, whose term is complete.
func (p *parser) close() {
	top := p.open.at(p.open.height - 1)
	inner := p.current
	switch top.mark {
	case "=":
		top.mark, top.value, p.current = "in", inner, nil
		if more := p.accept(";"); more && p.token != "in" {
			p.binder("=")
			p.expect("=")
		} else {
			p.expect("in")
		}
		return
	case "(":
		if p.token == "" || p.token == "\n" {
			p.refuse(top.span, "This parenthesis is never closed.")
		}
		inner.span = top.span.To(p.span)
		p.expect(")")
	default:
		inner = &tree{name: top.name, span: top.span.To(inner.span), right: inner}
		if top.value != nil {
			inner = &tree{span: inner.span, left: inner, right: top.value}
		}
	}
	p.current = apply(top.left, inner)
	p.open.height--
}

// resolve lists a tree's nodes in prefix order, with an index for each variable.
func (p *parser) resolve(root *tree) *Term {
	type visit struct {
		*tree
		leaving bool
	}
	var (
		t     Term
		depth node
		bound = map[string][]node{} // the depths of the open binders of each name
		free  []string              // the first is bound innermost for now, at depth -1
		uses  = map[int]node{}      // of free variables: each one's place in free
	)
	for pending := []visit{{tree: root}}; len(pending) > 0; {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		depths := bound[v.name]
		switch {
		case v.leaving:
			bound[v.name], depth = depths[:len(depths)-1], depth-1
			continue
		case v.left != nil:
			t.code, pending = append(t.code, application), append(pending, visit{tree: v.right}, visit{tree: v.left})
		case v.right != nil:
			bound[v.name], depth = append(depths, depth), depth+1
			t.code, pending = append(t.code, abstraction), append(pending, visit{v.tree, true}, visit{tree: v.right})
		default:
			if len(depths) == 0 {
				free = append(free, v.name)
				depths = []node{node(-len(free))}
				bound[v.name] = depths
			}
			at := depths[len(depths)-1]
			if at < 0 {
				uses[len(t.code)] = -at - 1
			}
			t.code = append(t.code, depth-1-at)
		}
		t.names, t.spans = append(t.names, v.name), append(t.spans, v.span)
	}
	for position, place := range uses {
		t.code[position] += node(len(free)) - 1 - 2*place
	}
	closed := newTerm(append(slices.Repeat([]node{abstraction}, len(free)), t.code...))
	closed.names = append(free, t.names...)
	closed.spans = append(slices.Repeat([]diag.Span{root.span}, len(free)), t.spans...)
	return closed
}
