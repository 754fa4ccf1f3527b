package faust

import (
	"fmt"
	"io"
	"strings"

	"github.com/tarry/tarry/internal/diag"
)

// A typeCell is one of a set of places that must have the same type. Types have no parts, so union-find is the
// whole of inference.
type typeCell struct {
	parent *typeCell
	known  *datatype // at a root, once anything has decided it
}

func (c *typeCell) root() *typeCell {
	for c.parent != nil {
		if c.parent.parent != nil {
			c.parent = c.parent.parent
		}
		c = c.parent
	}
	return c
}

// A signature is the type of a function. Each function has just one.
type signature struct {
	variables []typeCell // parameters first
	result    typeCell
}

type typer struct {
	report
	signatures []signature // by function
	variables  []typeCell  // of the current function
}

// inferTypes returns the signature of each function. Callees go first, so that a call is blamed for not fitting.
func inferTypes(p *program) ([]signature, error) {
	t := &typer{signatures: make([]signature, len(p.functions))}
	for _, f := range p.functions {
		t.signatures[f.id].variables = make([]typeCell, f.variables)
	}
	for _, g := range p.groups {
		for _, f := range g.functions {
			t.variables = t.signatures[f.id].variables
			t.check(f.body, &t.signatures[f.id].result)
		}
	}
	return t.signatures, t.err()
}

// unify makes the type found at span the one wanted there.
func (r *report) unify(span diag.Span, found, wanted *typeCell) {
	found, wanted = found.root(), wanted.root()
	switch {
	case found == wanted:
	case wanted.known == nil:
		wanted.parent = found
	case found.known == nil:
		found.parent = wanted
	case found.known != wanted.known:
		r.add(span, "type-mismatch", "", "This has type `%s`, but type `%s` is expected.", found.known.name, wanted.known.name)
	}
}

func (t *typer) check(e expr, wanted *typeCell) {
	switch e := e.(type) {
	case *use:
		t.unify(e.Span, &t.variables[e.variable.id], wanted)
	case *construct:
		t.unify(e.Span, &typeCell{known: e.constructor.result}, wanted)
		for i, arg := range e.args {
			t.check(arg, &typeCell{known: e.constructor.fields[i]})
		}
	case *call:
		callee := &t.signatures[e.callee.id]
		for i, arg := range e.args {
			t.check(arg, &callee.variables[i])
		}
		t.unify(e.Span, &callee.result, wanted)
	case *choice:
		for _, test := range e.tests {
			t.test(test, wanted)
		}
	case *block:
		for _, b := range e.bindings {
			t.check(b.value, &t.variables[b.variable.id])
		}
		t.check(e.result, wanted)
	}
}

func (t *typer) test(test test, wanted *typeCell) {
	subject := &typeCell{}
	if first := test.arms[0].constructor; first != nil {
		subject.known = first.result
	}
	t.check(test.subject, subject)
	for _, a := range test.arms {
		if a.constructor == nil {
			t.variables[a.variables[0].id].parent = subject
		} else {
			t.unify(a.pattern, &typeCell{known: a.constructor.result}, subject)
			for i, v := range a.variables {
				t.variables[v.id].known = a.constructor.fields[i]
			}
		}
		t.check(a.body, wanted)
	}
}

// printSignatures writes a line for each function. A type that nothing decides is shown as _.
func printSignatures(w io.Writer, p *program, signatures []signature) {
	name := func(c *typeCell) string {
		if known := c.root().known; known != nil {
			return known.name
		}
		return "_"
	}
	for _, f := range p.functions {
		s := &signatures[f.id]
		printArrow(w, "type", f, func(i int) string { return name(&s.variables[i]) }, name(&s.result))
	}
}

// printArrow writes a line such as "type of plus: (count,count) -> count".
func printArrow(w io.Writer, what string, f *function, param func(int) string, result string) {
	params := make([]string, len(f.params))
	for i := range params {
		params[i] = param(i)
	}
	fmt.Fprintf(w, "%s of %s: (%s) -> %s\n", what, f.name.Text, strings.Join(params, ","), result)
}
