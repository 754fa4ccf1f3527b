// Package lambda normalises λ-terms, by evaluation and by traversals, and compiles them to a low-level language.
//
// A traversal finds a term's normal form without ever rewriting it: it walks the term's own nodes, and keeps a history
// with pointers back into itself. [ONP] does so for simply typed terms, and [UNP] for any. Since the term is fixed, the
// walk can be compiled, which gives a [Program] in LLL: integers and labels, with no λ-syntax left. A function on
// numerals compiles further, to counter loops, and programs compiled apart can be played against each other by [Link].
//
// Terms and programs are immutable. Nothing here recurses on Go's stack, and everything that may not end counts its
// steps against [Options.MaxSteps].
package lambda

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/tarry/tarry/internal/diag"
)

// A Term is a closed λ-term.
type Term struct {
	code []node

	// These are nil unless the term was parsed.
	names []string // of each λ and variable
	spans []diag.Span
}

// A node is one of a term's, which are listed in prefix order. A variable is its de Bruijn index. What follows a λ is
// its body, and what follows an application is its function.
type node int32

const (
	abstraction node = -1
	application node = -2 // less the position of its operand, once that is known
)

func (n node) isVariable() bool    { return n >= 0 }
func (n node) isApplication() bool { return n <= application }
func (n node) operand() int32      { return int32(application - n) }

// newTerm makes a term of nodes whose applications do not yet know where their operands are.
func newTerm(code []node) *Term {
	var waiting []int32
	for i, n := range code {
		if last := len(waiting) - 1; n.isApplication() {
			waiting = append(waiting, int32(i))
		} else if n.isVariable() && last >= 0 {
			code[waiting[last]], waiting = application-node(i+1), waiting[:last]
		}
	}
	return &Term{code: code}
}

// Size returns the number of t's variables, abstractions and applications.
func (t *Term) Size() int { return len(t.code) }

// String returns t with its binders named a, b, c and so on, by depth.
func (t *Term) String() string { return t.text(appendLetter) }

// Canonical returns t with its binders named x0, x1 and so on, by depth. Terms that differ only in the names of their
// variables give the same text.
func (t *Term) Canonical() string {
	return t.text(func(text []byte, depth int) []byte { return strconv.AppendInt(append(text, 'x'), int64(depth), 10) })
}

func appendLetter(text []byte, n int) []byte {
	text = append(text, byte('a'+n%26))
	if n >= 26 {
		text = strconv.AppendInt(text, int64(n/26), 10)
	}
	return text
}

func (t *Term) text(name func(text []byte, depth int) []byte) string {
	type operand struct{ depth, unclosed int32 } // and the parentheses that close when it ends
	var (
		text            []byte
		waiting         []operand
		depth, unclosed int32
	)
	for i, n := range t.code {
		isFunction := i > 0 && t.code[i-1].isApplication()
		isOperand := i > 0 && t.code[i-1].isVariable()
		if isFunction && n == abstraction || isOperand && !n.isVariable() {
			text, unclosed = append(text, '('), unclosed+1
		}
		switch {
		case n == abstraction:
			text, depth = append(name(append(text, '\\'), int(depth)), '.'), depth+1
		case n.isApplication():
			waiting, unclosed = append(waiting, operand{depth, unclosed}), 0
		default:
			for text = name(text, int(depth-1-int32(n))); unclosed > 0; unclosed-- {
				text = append(text, ')')
			}
			if last := len(waiting) - 1; last >= 0 {
				text, depth, unclosed, waiting = append(text, ' '), waiting[last].depth, waiting[last].unclosed, waiting[:last]
			}
		}
	}
	return string(text)
}

// DefaultSteps is the default of [Options.MaxSteps]. Histories, closures, stacks and the result may take 256 MiB together, and
// more in proportion under a higher limit.
const DefaultSteps = 50_000_000

// Options limit one operation. The zero value gives the defaults.
type Options struct {
	MaxSteps int64
}

// ErrStepLimit is wrapped by the error of an operation that ran out of steps, or of the memory that they allow.
var ErrStepLimit = errors.New("the step limit was reached")

// An Error is something wrong with a text, or with a term that was read from one.
type Error struct {
	File         string // empty if the term was not read from a text
	Line, Column int    // from 1
	Message      string

	diagnostic *diag.Diagnostic
}

func (e *Error) Error() string { return e.diagnostic.Error() }

// Unwrap returns the same error with its place in the source, in a form that the tarry command can show.
func (e *Error) Unwrap() error { return diag.List{e.diagnostic} }

func errorAt(at diag.Span, code, message, hint string) *Error {
	p := at.Position()
	return &Error{p.File, p.Line, p.Column, message, &diag.Diagnostic{Code: code, Span: at, Message: message, Hint: hint}}
}

func (t *Term) span(position int32) diag.Span {
	if t.spans == nil {
		return diag.Span{}
	}
	return t.spans[position]
}

// An output is a normal form, written from left to right.
type output struct {
	steps *budget
	code  []node
}

func (o *output) repeat(n node, times int) {
	o.steps.Spend(times)
	o.code = grown(o.code, times+1, o.steps) // and the head that may follow
	for range times {
		o.code = append(o.code, n)
	}
}

// head writes a variable that is about to be given so many arguments.
func (o *output) head(index int32, args int) {
	o.repeat(application, args)
	o.code = append(o.code, node(index))
}

// term returns what was written, unless writing it failed.
func (o *output) term(err error) (*Term, error) {
	if err != nil {
		return nil, err
	}
	return newTerm(o.code), nil
}

// An Engine is a way of finding normal forms. All of them find one whenever it exists.
type Engine uint8

// The engines. ONP and LLL need a simple type, and give the η-long normal form for the term's most general one.
const (
	Need       Engine = iota // call-by-need evaluation, which is by far the fastest
	UNP                      // traversal of the term itself
	ONP                      // traversal of its η-long form
	LLL                      // that traversal, compiled
	UntypedLLL               // UNP's traversal, compiled
)

// Normalize returns the β-normal form of t.
func (t *Term) Normalize(ctx context.Context, engine Engine, options Options) (*Term, error) {
	var out output
	err := options.metered(ctx, func(steps *budget) error {
		out.steps = steps
		switch engine {
		case Need, UntypedLLL:
			evaluate(t.code, engine == Need, &out)
		case UNP:
			traverseUntyped(t.code, &out, nil)
		default:
			form, err := t.longForm(nil, steps)
			if err != nil {
				return err
			}
			if engine == ONP {
				form.traverse(&out, nil)
			} else {
				execute(form.blocks, &out)
			}
		}
		return nil
	})
	if errors.Is(err, ErrStepLimit) && t.spans != nil {
		err = fmt.Errorf("%s: %w", t.span(0).Position(), err)
	}
	return out.term(err)
}
