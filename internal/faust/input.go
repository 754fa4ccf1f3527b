package faust

import (
	"io"
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
)

const (
	maxInput  = 16 << 20
	inputForm = "The input is a value such as `C(A,B)`, or `[v1;v2]` for several arguments and `[]` for none."
)

// An inputReader turns the arguments of main into code that builds them. A number in unary is as deep as it is
// large, so the reader keeps a stack of its own.
type inputReader struct {
	report
	*code
	scanner *syntax.Scanner
	token   diag.Span
}

// addInput appends code that calls main on the input, and returns where that starts. The signatures are nil if the
// program has no types, and then each argument may be of any.
func (c *code) addInput(input io.Reader, signatures []signature) (start int32, err error) {
	at := slices.IndexFunc(c.functions, func(f *function) bool { return f.name.Text == "main" })
	if at < 0 {
		return 0, diag.List{problem(diag.Span{File: c.file}, "no-main", "Define one: `let main(x) = …`.",
			"There is no function named `main` to run.")}
	}
	main := c.functions[at]
	text, err := io.ReadAll(io.LimitReader(input, maxInput+1))
	if err != nil {
		return 0, err
	}
	if len(text) > maxInput {
		return 0, diag.List{problem(diag.Span{}, "input-limit", "", "The input is larger than the limit of 16 MiB.")}
	}
	file := diag.NewFile("input", string(text))
	if d := file.Unreadable(); d != nil {
		return 0, diag.List{d}
	}
	params := make([]typeCell, len(main.params))
	if signatures != nil {
		params = signatures[main.id].variables[:len(params)]
	}
	r := &inputReader{code: c, scanner: syntax.NewScanner(file)}
	start = c.next()
	r.arguments(params)
	c.emit(opCall, main.id, int32(len(params)))
	c.emit(opHalt, 0, 0)
	return start, r.err()
}

func (r *inputReader) failed() bool { return r.problems != nil }

func (r *inputReader) advance() {
	var bad *diag.Diagnostic
	if r.token, bad = r.scanner.Next(); bad != nil && !r.failed() {
		r.problems = diag.List{bad}
	}
}

func (r *inputReader) accept(text string) bool {
	if r.failed() || r.token.Text() != text {
		return false
	}
	r.advance()
	return true
}

func (r *inputReader) expected(what string) {
	if !r.failed() {
		r.add(r.token, "syntax", inputForm, "Expected %s here.", what)
	}
}

func (r *inputReader) arguments(params []typeCell) {
	r.advance()
	first, given := r.token, 0
	next := func() {
		wanted := &typeCell{}
		if given < len(params) {
			wanted = &params[given]
		}
		r.value(wanted)
		given++
	}
	switch {
	case r.accept("["):
		for more := r.token.Text() != "]"; more; more = r.accept(";") {
			next()
		}
		if !r.accept("]") {
			r.expected("`;` or `]`")
		}
	case r.token.Text() != "":
		next()
	}
	if !r.accept("") {
		r.expected("the end of the input")
	} else if given != len(params) {
		r.wrongArity(first, "main", len(params), given)
		r.problems[0].Hint = inputForm
	}
}

func (r *inputReader) value(wanted *typeCell) {
	type unfinished struct{ constructor, fieldsRead int32 }
	var open []unfinished
	for !r.failed() {
		c := r.constructor(wanted)
		switch {
		case r.failed():
			return
		case len(c.fields) > 0:
			r.expectFor(c, "(")
			open = append(open, unfinished{c.id, 0})
		default:
			if r.accept("(") {
				r.expectFor(c, ")")
			}
			r.emit(opConstruct, c.id, 0)
			for ; len(open) > 0; open = open[:len(open)-1] {
				top := &open[len(open)-1]
				c = r.constructors[top.constructor]
				if top.fieldsRead++; int(top.fieldsRead) < len(c.fields) {
					r.expectFor(c, ",")
					break
				}
				r.expectFor(c, ")")
				r.emit(opConstruct, c.id, top.fieldsRead)
			}
		}
		if len(open) == 0 {
			return
		}
		wanted = &typeCell{known: c.fields[open[len(open)-1].fieldsRead]}
	}
}

// expectFor reads a piece of the punctuation around the fields of c.
func (r *inputReader) expectFor(c *constructor, text string) {
	if !r.accept(text) && !r.failed() {
		r.add(r.token, "syntax", "", "Expected `%s` here: `%s` takes %s.", text, c.name, arguments(len(c.fields)))
	}
}

func (r *inputReader) constructor(wanted *typeCell) *constructor {
	name := r.token.Text()
	c := r.byName[name]
	switch {
	case name == "true":
		c = r.byName["True"]
	case name == "false":
		c = r.byName["False"]
	case name == "" || name[0] < 'A' || name[0] > 'Z':
		r.expected("a constructor")
		return nil
	case c == nil:
		r.unknown(syntax.Name{Text: name, Span: r.token}, "constructor", maps.Keys(r.byName))
		return nil
	}
	r.unify(r.token, &typeCell{known: c.result}, wanted)
	r.advance()
	return c
}
