package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// CodeUnserved is the code of a diagnostic about an external that the host does not provide.
const CodeUnserved = "unserved-task"

// Needs returns the externals that a run of entry may ask for, in order of declaration.
func Needs(p *core.Program, entry *core.Func) []*core.External {
	if len(p.Externals) == 0 {
		return nil
	}
	var needs []*core.External
	var queue []*core.Func
	seen, needed := make([]bool, len(p.Funcs)), make([]bool, len(p.Externals))
	reach := func(f *core.Func) {
		if !seen[f.ID] && f.Body != nil {
			seen[f.ID] = true
			queue = append(queue, f)
		}
	}
	reach(entry)
	for _, g := range p.Globals {
		reach(g.Init)
	}
	for i := 0; i < len(queue); i++ {
		queue[i].Body.Walk(func(e core.Expr) {
			core.Calls(e, func(call *core.Call) { reach(call.Func) })
			if request, ok := e.(*core.Request); ok && !needed[request.External.ID] {
				needed[request.External.ID] = true
				needs = append(needs, request.External)
			}
		})
	}
	slices.SortStableFunc(needs, func(a, b *core.External) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return needs
}

// A Finder returns the handler of a task or a pure function, or nil if it has none.
type Finder func(*core.External) (Handler, error)

// Bind returns a Host's Handlers for the externals in needs. Its error is a diag.List that points at the declaration
// of each one that is not served, and whose hints come from howToServe.
func Bind(
	p *core.Program, needs []*core.External, find Finder, howToServe func(*core.External) string,
) ([]Handler, error) {
	handlers := make([]Handler, len(p.Externals))
	var unserved diag.List
	refuse := func(x *core.External, hint, format string, args ...any) {
		unserved = append(unserved,
			&diag.Diagnostic{Code: CodeUnserved, Span: x.Span, Message: fmt.Sprintf(format, args...), Hint: hint})
	}
	for _, x := range needs {
		switch x.Service {
		case core.Signal:
			refuse(x, "Poll with a task and `Flow.sleep`.",
				"Nothing serves the signal `%s`: this version of Tarry delivers no signals.", x.Name)
		case core.Child:
			refuse(x, "Call the function directly.",
				"Nothing serves the child run `%s`: this version of Tarry starts no child runs.", x.Name)
		case core.Task, core.Function:
			noun := "task"
			if x.Service == core.Function {
				noun = "function"
			}
			handler, err := find(x)
			if err != nil {
				refuse(x, "", "The %s `%s` cannot be served: %v.", noun, x.Name, err)
			} else if handler == nil {
				refuse(x, howToServe(x), "Nothing serves the %s `%s`.", noun, x.Name)
			}
			handlers[x.ID] = handler
		}
	}
	if unserved != nil {
		return nil, unserved
	}
	return handlers, nil
}
