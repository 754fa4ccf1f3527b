package faust

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
)

// A program is a source file with every name resolved.
type program struct {
	file         *diag.File
	constructors []*constructor // by id
	byName       map[string]*constructor
	functions    []*function // by id, which is source order
	groups       []*group    // callees first
}

type datatype struct{ name string }

type constructor struct {
	id     int32
	name   string
	result *datatype
	fields []*datatype
}

type function struct {
	id        int32
	name      syntax.Name
	params    []*variable
	variables int // how many it has, parameters included
	body      expr
	callees   []*function
	group     *group
}

// A group is functions that call one another, or else a single function.
type group struct {
	functions []*function
	recursive bool
}

// A variable is one binding of a name, so a name that is bound again is another variable.
type variable struct {
	id   int // within its function, parameters first
	name syntax.Name
}

// An expr is a *use, *construct, *call, *choice or *block.
type expr interface{ Where() diag.Span }

type (
	use struct {
		syntax.Node
		variable *variable
	}

	construct struct {
		syntax.Node
		constructor *constructor
		args        []expr
	}

	call struct {
		syntax.Node
		callee *function
		args   []expr
	}

	// A choice takes the first arm that fits. A match is one test, and a ladder of ifs one for each condition.
	choice struct {
		syntax.Node
		tests []test
	}

	block struct {
		syntax.Node
		bindings []binding
		result   expr
	}
)

type test struct {
	subject expr
	arms    []arm
}

// An arm with no constructor fits any value, and binds it to its one variable.
type arm struct {
	pattern     diag.Span
	constructor *constructor
	variables   []*variable
	body        expr
}

type binding struct {
	variable *variable
	value    expr
}

func problem(span diag.Span, code, hint, format string, args ...any) *diag.Diagnostic {
	return &diag.Diagnostic{Code: code, Span: span, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// mostProblems is how many errors one phase reports.
const mostProblems = 20

// A report collects the errors of one phase.
type report struct{ problems diag.List }

func (r *report) add(span diag.Span, code, hint, format string, args ...any) {
	if len(r.problems) < mostProblems {
		r.problems = append(r.problems, problem(span, code, hint, format, args...))
	}
}

func (r *report) unknown(name syntax.Name, what string, known iter.Seq[string]) {
	if len(r.problems) == mostProblems {
		return
	}
	hint := ""
	if near := diag.Nearest(name.Text, slices.Collect(known)); near != "" {
		hint = "Did you mean `" + near + "`?"
	}
	r.add(name.Span, "unknown-name", hint, "There is no %s named `%s`.", what, name.Text)
}

// err returns the errors in source order, or nil if there are none.
func (r *report) err() error {
	if r.problems == nil {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b *diag.Diagnostic) int { return int(a.Span.Start - b.Span.Start) })
	return r.problems
}

func (r *report) wrongArity(span diag.Span, name string, takes, given int) {
	r.add(span, "arity", "", "`%s` takes %s, but has %d here.", name, arguments(takes), given)
}

func arguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", n)
}
