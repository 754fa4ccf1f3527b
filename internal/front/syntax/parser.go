// Package syntax turns source text into a tree.
//
// The parser is recursive descent, with precedence climbing for operators, over a lexer that it asks for one token
// at a time. The grammar and the precedences are OCaml's. What Tarry leaves out of OCaml is recognised, so that the
// error can say what to write instead.
//
// An error unwinds to the top level, which skips to the next line that starts with a definition and carries on.
//
// Later passes recurse on the tree, so its depth is bounded here. Whatever is long without being nested (a list, a
// run of lets, a ladder of else ifs) is read by a loop into a slice.
package syntax

import (
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/slab"
)

// MaxSource is the size in bytes of the longest source that Parse reads.
const MaxSource = 4 << 20

const (
	maxNesting = 1000
	maxErrors  = 20
)

// Parse returns the tree of file, and its syntax errors in source order. The module is never nil: after errors it
// holds the items that could be read. No path through the tree is longer than a small multiple of 1,000 nodes, so
// later passes may recurse on it; the slices in it may be of any length.
func Parse(file *diag.File) (*Module, diag.List) { return new(Arena).Parse(file) }

// Parse is the function of that name, for a tree that lives until a is reset.
func (a *Arena) Parse(file *diag.File) (*Module, diag.List) {
	module := &Module{Node: Node{diag.Span{File: file}}}
	if problem := unreadable(file); problem != nil {
		return module, diag.List{problem}
	}
	module.Span.End = int32(len(file.Text))
	p := &parser{lexer: lexer{file, file.Text}, arena: a}
	if strings.HasPrefix(p.src, "#!") {
		line, _, _ := strings.Cut(p.src, "\n")
		p.tok.end = int32(len(line))
	}
	p.take()
	for !p.topLevel(module) && len(p.errors) < maxErrors {
		p.skipToItem()
	}
	return module, p.errors
}

// unreadable says why file cannot be a program at all, or returns nil.
func unreadable(file *diag.File) *diag.Diagnostic {
	if len(file.Text) > MaxSource {
		return &diag.Diagnostic{
			Code: "source-limit", Span: diag.Span{File: file},
			Message: "This file is larger than the limit of 4 MiB of source.",
			Hint:    "Pass large data to the program as an argument.",
		}
	}
	return file.Unreadable()
}

type parser struct {
	lexer
	arena  *Arena
	tok    token // the next token to read
	last   token // the one before it
	item   token // the first one of the current top-level item
	errors diag.List

	brackets int // how many are open
	depth    int // of the node being read
	deepest  int // the greatest depth within that node so far

	// ownOperators is set once the program has opened a module or named an operator. Until then // cannot be one.
	ownOperators bool
}

// abandoned is the panic that unwinds from an error to topLevel.
type abandoned struct{}

// topLevel adds items to module until the file ends, or until an error, when it returns false.
func (p *parser) topLevel(module *Module) (finished bool) {
	defer func() {
		if r := recover(); r != nil && r != (abandoned{}) {
			panic(r)
		}
	}()
	p.brackets, p.depth, p.deepest = 0, 0, 0
	p.items(module)
	// After an error inside a struct, its end is no news.
	for len(p.errors) > 0 && p.accept(tEnd) {
		p.items(module)
	}
	if !p.is(tEOF) {
		p.strayAfterItem()
	}
	return true
}

// skipToItem moves on, after an error, to a definition at the very start of a line.
func (p *parser) skipToItem() {
	for !p.is(tEOF) && (p.tok.start <= p.item.start || !p.tok.kind.startsItem() || !p.atMargin(p.tok)) {
		p.take()
	}
}

func (p *parser) atMargin(t token) bool { return t.start == 0 || p.src[t.start-1] == '\n' }

func (p *parser) is(k kind) bool          { return p.tok.kind == k }
func (p *parser) isText(text string) bool { return p.textOf(p.tok) == text }
func (p *parser) peek() kind              { return p.after(p.tok).kind }

func (p *parser) take() token {
	p.last, p.tok = p.tok, p.after(p.tok)
	return p.last
}

func (p *parser) accept(k kind) bool {
	if !p.is(k) {
		return false
	}
	p.take()
	return true
}

// expect reads a token of kind k. The other arguments describe it for the error if it is missing.
func (p *parser) expect(k kind, wanted, hint string) {
	if !p.accept(k) {
		p.expected(wanted, hint)
	}
}

// node returns the place from the offset start to the end of the last token read.
func (p *parser) node(start int32) Node {
	return Node{diag.Span{File: p.file, Start: start, End: p.last.end}}
}

func (p *parser) takeName() Name {
	t := p.take()
	return Name{p.textOf(t), p.spanOf(t)}
}

// name reads a name of kind k, which is tLower or tUpper.
func (p *parser) name(k kind, wanted string) Name {
	if !p.is(k) {
		p.expectedName(k, wanted)
	}
	return p.takeName()
}

// qualifiers reads the M.N. before a name or a bracket.
func (p *parser) qualifiers() []Name {
	var modules []Name
	for p.is(tUpper) && p.peek() == tDot {
		modules = p.arena.nameLists.Append(modules, p.takeName())
		p.take()
	}
	return modules
}

func (p *parser) path(k kind, wanted string) Path {
	modules := p.qualifiers()
	return Path{modules, p.name(k, wanted)}
}

// modulePath returns the path of the module that the last of some qualifiers names.
func modulePath(modules []Name) Path {
	last := len(modules) - 1
	return Path{modules[:last:last], modules[last]}
}

// atOperatorName reports whether an operator in parentheses comes next.
func (p *parser) atOperatorName() bool {
	if !p.is(tLParen) {
		return false
	}
	operator := p.after(p.tok)
	return operator.kind.isOperator() && p.after(operator).kind == tRParen
}

// acceptConsName reads the ( :: ) of ( :: ) (head, tail).
func (p *parser) acceptConsName() bool {
	if !p.is(tLParen) || p.peek() != tCons {
		return false
	}
	closer := p.after(p.after(p.tok))
	if closer.kind != tRParen || p.after(closer).kind != tLParen {
		return false
	}
	p.last, p.tok = closer, p.after(closer)
	return true
}

// valueName reads a lower-case name, or an operator in parentheses.
func (p *parser) valueName() Name {
	if !p.atOperatorName() {
		return p.name(tLower, "a name")
	}
	start := p.take().start
	operator := p.take()
	p.take()
	p.ownOperators = true
	return Name{p.textOf(operator), p.node(start).Span}
}

// separated reads one or more elements with a separator between them.
func separated[T any](p *parser, lists *slab.Of[T], first T, separator kind, element func() T) []T {
	if !p.is(separator) {
		return lists.List(first)
	}
	elements := append(lists.Make(2)[:0], first)
	for p.accept(separator) {
		elements = lists.Append(elements, element())
	}
	return elements
}

// bracketed reads a list or an array of any length, which may end with a semicolon.
func bracketed[T any](p *parser, lists *slab.Of[T], element func() T) []T {
	opener := p.open()
	var elements []T
	for !p.tok.kind.closes() && !p.is(tEOF) {
		elements = lists.Append(elements, element())
		if !p.accept(tSemi) {
			break
		}
	}
	p.close(opener)
	return elements
}

// open reads an opening bracket, begin, struct or sig.
func (p *parser) open() token {
	if p.brackets++; p.brackets > maxNesting {
		p.tooDeep()
	}
	return p.take()
}

// close reads what closes opener.
func (p *parser) close(opener token) {
	closer, text := tRBracket, "]"
	switch opener.kind {
	case tLParen:
		closer, text = tRParen, ")"
	case tLArray:
		closer, text = tRArray, "|]"
	case tLBrace:
		closer, text = tRBrace, "}"
	case tBegin, tStruct, tSig:
		closer, text = tEnd, "end"
	default:
	}
	if !p.accept(closer) {
		p.unclosed(opener, text)
	}
	p.brackets--
}

// descend starts a node one level down. Its result is for ascend, which ends the node.
func (p *parser) descend() (outer int) {
	outer, p.deepest = p.deepest, p.depth
	p.depth++
	p.deepen()
	return outer
}

func (p *parser) ascend(outer int) {
	p.depth--
	p.deepest = max(p.deepest, outer)
}

// deepen notes that all that was read of the current node goes one level down, as a + b does in a + b + c.
func (p *parser) deepen() {
	// The slack is for the definition around a body that is nested to the limit, and for the leaves within it.
	const slack = 8
	if p.deepest++; p.deepest > maxNesting+slack {
		p.tooDeep()
	}
}

// grouped reads what parentheses hold. They add no node to the tree, and open has counted them already.
func grouped[T any](p *parser, inside func() T) T {
	p.depth--
	result := inside()
	p.depth++
	return result
}
