// Package theory checks terms of predicative dependent type theories that are given as data.
//
// The package knows a few fixed rules: variables, radicals (annotated terms), universes, and when two types agree.
// Everything else, functions and pairs included, comes from rules in a theory file, each of which must pass seven
// admission checks (admit.go). Checking is bidirectional (check.go) and compares types by evaluating them. The
// evaluator (eval.go) takes its fuel from types, so it halts even on terms that make no sense. Its specification is
// the slow normaliser in develop.go, which only substitutes.
//
// A proof rests on those files, on convert.go, numeral.go, positive.go and the data in term.go and value.go, on the parser, and for
// integers on primitive.go and linear.go. Nothing in develop.go, quote.go or print.go can make a term check.
//
// The design follows Conor McBride's potato. docs/theory.md describes the notation.
package theory

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"

	"github.com/tarry/tarry/internal/diag"
)

//go:embed standard.theory
var standard string

//go:embed arithmetic.theory
var arithmetic string

// The limits on a file, and on the work for each item in it.
const (
	MaxFile      = 16 << 20 // bytes
	DefaultSteps = 50_000_000
	maxNesting   = 10_000  // of a term as written
	maxDepth     = 400_000 // of the evaluator's own recursion, which is on Go's stack
)

// Options say how a file is read. The zero value checks everything.
type Options struct {
	// Steps is the most work for one item, by default DefaultSteps. A step allocates at most about 100 bytes.
	Steps int64
	// Raw skips checking in a term file. Its terms are still evaluated, but no checked term may use its definitions.
	Raw bool
	// Develop, if set, replaces the evaluator by the reference normaliser, and is shown each term on the way.
	Develop func(term string)
	// Result, if set, receives the normal form of each eval.
	Result func(term string)

	impredicative bool // see machine
}

// A Theory holds rules and definitions. The zero value is the empty theory; the rules "import standard" give it Pi,
// Sigma, Empty, Bool, Nat, List, Id and W. It is not safe for use by several
// goroutines.
type Theory struct {
	symbols map[string]*symbol
}

// An Error says why an item was refused. Line and Column count from one, and Column is in characters.
type Error struct {
	File         string
	Line, Column int
	// Code is "syntax", "ill-typed", "not-rejected", "undecided" if a limit was reached, or else the admission check
	// that failed: "patterns", "coverage", "order", "predicativity", "positivity", "descent" or "typed-reducts".
	Code    string
	Message string

	diagnostic *diag.Diagnostic
}

func (e *Error) Error() string { return e.diagnostic.Error() }

// Unwrap returns the error in the form that the tarry command shows with its source.
func (e *Error) Unwrap() error { return diag.List{e.diagnostic} }

// AddRules reads a theory file, which may hold every kind of item. The error is an *Error or the context's; the
// items before the one that failed stay in th.
func (th *Theory) AddRules(ctx context.Context, name, text string, options Options) error {
	options.Raw = false
	return th.add(ctx, diag.NewFile(name, text), theoryFile, options)
}

// AddTerms is like AddRules for a term file, which holds def, eval and reject alone and so can assume nothing.
func (th *Theory) AddTerms(ctx context.Context, name, text string, options Options) error {
	return th.add(ctx, diag.NewFile(name, text), termFile, options)
}

// Defines reports whether name stands for a definition, an assumption, a type former or a constructor.
func (th *Theory) Defines(name string) bool {
	s := th.symbols[name]
	return s != nil && s.inUse()
}

// A privilege says which items a file may hold.
type privilege uint8

const (
	termFile privilege = iota
	theoryFile
	builtIn // may declare primitives too
)

// A refusal unwinds to add. Its cause is the context's error, or else it has a diagnostic.
type refusal struct {
	*diag.Diagnostic
	cause error
}

func refuse(code string, at diag.Span, format string, args ...any) refusal {
	return refusal{Diagnostic: &diag.Diagnostic{Code: code, Span: at, Message: fmt.Sprintf(format, args...)}}
}

func (r refusal) hint(text string) refusal {
	r.Hint = text
	return r
}

// attempt runs work, and returns the refusal that ended it, if one did.
func attempt(work func()) (failed *refusal) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			failed = &r
		default:
			panic(r)
		}
	}()
	work()
	return nil
}

func (th *Theory) add(ctx context.Context, file *diag.File, may privilege, options Options) error {
	options.Steps = cmp.Or(options.Steps, DefaultSteps)
	switch failed := attempt(func() { th.read(ctx, file, may, options) }); {
	case failed == nil:
		return nil
	case failed.cause != nil:
		return failed.cause
	default:
		at := failed.Span.Position()
		return &Error{at.File, at.Line, at.Column, failed.Code, failed.Message, failed.Diagnostic}
	}
}

func (th *Theory) read(ctx context.Context, file *diag.File, may privilege, options Options) {
	if d := file.Unreadable(); d != nil {
		panic(refusal{Diagnostic: d})
	}
	for p := newParser(th, file); p.peek().kind != endOfFile; {
		first := p.peek()
		c := th.checker(ctx, p.span(first), options)
		c.poll()
		switch word := p.keyword(may); word {
		case "def", "assume":
			c.define(p.definition(word == "def"), options.Raw)
		case "eval":
			c.evaluate(p.term(), options)
		case "reject":
			if t := p.term(); !options.Raw {
				c.reject(t)
			}
		case "import":
			th.include(ctx, p, p.name())
		case "primitive":
			c.admitPrimitive(p.primitive())
		default:
			c.admit(p.block(word))
		}
	}
}

func (th *Theory) checker(ctx context.Context, item diag.Span, options Options) *checker {
	return &checker{theory: th, machine: machine{
		ctx: ctx, left: options.Steps, allowed: options.Steps, at: item, impredicative: options.impredicative,
	}}
}

// include loads a built-in theory. It must come first, since arithmetic is sound only over the standard rules.
func (th *Theory) include(ctx context.Context, p *parser, name token) {
	if name.text != "standard" && name.text != "arithmetic" {
		panic(refuse("syntax", p.span(name), "There is no built-in theory `%s`.", name.text).
			hint("They are `standard`, and `arithmetic`, which includes it."))
	}
	if len(th.symbols) > 0 {
		panic(refuse("order", p.span(name), "An import must be the first item of the first file."))
	}
	th.read(ctx, diag.NewFile("standard.theory", standard), builtIn, Options{Steps: DefaultSteps})
	if name.text == "arithmetic" {
		th.read(ctx, diag.NewFile("arithmetic.theory", arithmetic), builtIn, Options{Steps: DefaultSteps})
	}
}

func (th *Theory) symbol(name string) *symbol {
	s := th.symbols[name]
	if s == nil {
		if th.symbols == nil {
			th.symbols = map[string]*symbol{}
		}
		s = &symbol{name: name}
		th.symbols[name] = s
	}
	return s
}

func (c *checker) define(d *definition, raw bool) {
	c.requireUnused(d.name, d.span)
	if d.unchecked = raw; !raw {
		c.check(d.typ, env{}, top)
	}
	typ := c.delay(d.typ, env{}, top)
	if d.body == nil {
		d.value = c.constant(d.name.name, typ)
	} else {
		if !raw {
			c.check(d.body, env{}, typ)
		}
		d.value = c.delay(d.body, env{}, typ)
	}
	d.name.definition, d.declared = d, typ
}

func (c *checker) evaluate(t *term, options Options) {
	if !options.Raw {
		c.synthesise(t, env{})
	}
	if options.Develop != nil {
		t = c.normalise(t, func(step *term) { options.Develop(c.print(step)) })
	} else {
		t = c.quote(c.syn(t, env{}), unlimited)
	}
	if options.Result != nil {
		options.Result(c.print(t))
	}
}

func (c *checker) reject(t *term) {
	c.rejecting = true
	switch failed := attempt(func() { c.synthesise(t, env{}) }); {
	case failed == nil:
		panic(refuse("not-rejected", t.span, "This term should be rejected, but it checks."))
	case failed.cause != nil || failed.Code == "undecided":
		panic(*failed)
	}
}
