package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/fiber"
)

// CodeUnserved is the code of a diagnostic about an external that the host does not provide.
const CodeUnserved = "unserved-task"

// requests returns a request for each external that these entries, or the top-level values, may ask for.
func requests(p *core.Program, entries ...*core.Func) (found []*core.Request) {
	if len(p.Externals) == 0 {
		return nil
	}
	var queue []*core.Func
	seen, needed := make([]bool, len(p.Funcs)), make([]bool, len(p.Externals))
	reach := func(f *core.Func) {
		if !seen[f.ID] {
			seen[f.ID] = true
			queue = append(queue, f)
		}
	}
	for _, entry := range entries {
		reach(entry)
	}
	for _, g := range p.Globals {
		reach(g.Init)
	}
	for i := 0; i < len(queue); i++ {
		queue[i].Body.Walk(func(e core.Expr) {
			core.Calls(e, func(call *core.Call) { reach(call.Func) })
			if request, ok := e.(*core.Request); ok && !needed[request.External.ID] {
				needed[request.External.ID] = true
				found = append(found, request)
			}
		})
	}
	return found
}

// Needs returns the externals that runs of these entries may ask for, in order of declaration.
func Needs(p *core.Program, entries ...*core.Func) (needs []*core.External) {
	for _, request := range requests(p, entries...) {
		needs = append(needs, request.External)
	}
	slices.SortStableFunc(needs, func(a, b *core.External) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return needs
}

// Lineage returns entry, and then each entry that may be started as its descendant. The error is a diag.List of the
// child runs that name no entry of their type, and of what Check finds in each entry.
func Lineage(p *core.Program, entry *core.Entry) ([]*core.Entry, error) {
	lineage := []*core.Entry{entry}
	for i := 0; i < len(lineage); i++ {
		if err := Check(p, lineage[i].Func); err != nil {
			return nil, err
		}
		for _, x := range Needs(p, lineage[i].Func) {
			if x.Service != core.Child {
				continue
			}
			child := p.Entry(x.Name)
			if err := checkChild(x, child); err != nil {
				return nil, err
			}
			if !slices.Contains(lineage, child) {
				lineage = append(lineage, child)
			}
		}
	}
	return lineage, nil
}

func checkChild(x *core.External, child *core.Entry) error {
	d := &diag.Diagnostic{Code: "bad-child", Span: x.Span}
	switch {
	case child == nil:
		d.Message = fmt.Sprintf("There is no entry `%s` to start as a child run.", x.Name)
		d.Hint = "Define a top-level function of that name, and give the external another."
	case !slices.Equal(x.Params, child.Func.ParamTypes()) || x.Result != child.Func.Result:
		d.Message = fmt.Sprintf("This child run has type `%s`, but the entry `%s` has type `%s`.",
			arrow(x.Params, x.Result), x.Name, arrow(child.Func.ParamTypes(), child.Func.Result))
		d.Hint = "The two must agree. Where the entry's type is left open, annotate it."
	default:
		return nil
	}
	return diag.List{d}
}

func arrow(params []*core.Type, result *core.Type) (text string) {
	for _, t := range params {
		text += t.String() + " -> "
	}
	return text + result.String()
}

// Check refuses an entry that restarts with an argument of another type, or gives one signal two types. The error is a
// diag.List.
func Check(p *core.Program, entry *core.Func) error {
	signals := map[string]*core.External{}
	for _, request := range requests(p, entry) {
		x := request.External
		switch other := signals[x.Name]; {
		case x.Service == core.Restart && !fiber.CanRestart(entry, x.Params[0]):
			at := entry.Span
			if call := request.Place.User(); call != nil {
				at = call.Span
			}
			return diag.List{{
				Code: "bad-restart", Span: at,
				Message: fmt.Sprintf("`Flow.restart` is given `%s`, but the entry has type `%s`.",
					x.Params[0], arrow(entry.ParamTypes(), entry.Result)),
				Hint: "Give it the entry's next argument, or a tuple of them all.",
			}}
		case x.Service != core.Signal:
		case other != nil && (other.Result != x.Result || Keyed(other) != Keyed(x)):
			return diag.List{{
				Code: "bad-signal", Span: x.Span,
				Message: fmt.Sprintf("The signal `%s` is declared with two types.", x.Name),
				Hint:    "Give each its own name.",
			}}
		default:
			signals[x.Name] = x
		}
	}
	return nil
}

// CheckInMemory is Check for a Run that has no Keeper, and so gets no signals and starts no child runs.
func CheckInMemory(p *core.Program, entry *core.Func) error {
	for _, x := range Needs(p, entry) {
		if x.Service == core.Signal || x.Service == core.Child {
			return diag.List{{
				Code: CodeUnserved, Span: x.Span,
				Message: fmt.Sprintf("Nothing serves `%s`: a call in memory has no signals and no child runs.", x.Name),
				Hint:    "Run the entry durably, or from Go as a Process.",
			}}
		}
	}
	return Check(p, entry)
}

// A Finder returns the handler of a task or a pure function, or nil if it has none.
type Finder func(*core.External) (Handler, error)

// Bind returns a Host's Handlers for the tasks and functions in needs. Its error is a diag.List that points at the
// declaration of each one that is not served, and whose hints come from howToServe.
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
		noun := "task"
		if x.Service == core.Function {
			noun = "function"
		} else if x.Service != core.Task {
			continue
		}
		if strings.HasPrefix(x.Name, "Test.") {
			refuse(x, "Move it into a `let[@test]` or `let[@verify]` case.",
				"`%s` works only under `tarry test` and `tarry verify`.", x.Name)
			continue
		}
		handler, err := find(x)
		if err != nil {
			refuse(x, "", "The %s `%s` cannot be served: %v.", noun, x.Name, err)
		} else if handler == nil {
			refuse(x, howToServe(x), "Nothing serves the %s `%s`.", noun, x.Name)
		}
		handlers[x.ID] = handler
	}
	if unserved != nil {
		// Http.request is two externals, which are reported as one.
		same := func(a, b *diag.Diagnostic) bool { return a.Span == b.Span && a.Message == b.Message }
		return nil, slices.CompactFunc(unserved, same)
	}
	return handlers, nil
}

// BindLineage is Bind for all that a run of entry and its descendants may ask for. It refuses what Lineage does.
func BindLineage(
	p *core.Program, entry *core.Entry, find Finder, howToServe func(*core.External) string,
) ([]Handler, error) {
	lineage, err := Lineage(p, entry)
	if err != nil {
		return nil, err
	}
	funcs := make([]*core.Func, len(lineage))
	for i, member := range lineage {
		funcs[i] = member.Func
	}
	return Bind(p, Needs(p, funcs...), find, howToServe)
}
