package effect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// A link is a place in the user's source, and the name of what is there.
type link struct {
	span diag.Span
	name string
}

func at(place *core.Place, name string) link {
	if user := place.User(); user != nil {
		return link{user.Span, name}
	}
	return link{name: name}
}

// search returns the fewest calls that lead from root to an expression that itself does any of wanted,
// followed by that culprit. There must be one.
func (c *checker) search(root *core.Func, wanted core.Doings) []core.Expr {
	type arrival struct {
		caller *core.Func
		call   *core.Call
	}
	arrivals := map[*core.Func]arrival{root: {}}
	for queue := []*core.Func{root}; ; queue = queue[1:] {
		f := queue[0]
		var path []core.Expr
		f.Body.Walk(func(e core.Expr) {
			if path != nil || c.of(e)&wanted == 0 {
				return
			}
			if call, ok := e.(*core.Call); !ok {
				path = []core.Expr{e}
			} else if _, seen := arrivals[call.Func]; !seen {
				arrivals[call.Func] = arrival{f, call}
				queue = append(queue, call.Func)
			}
		})
		if path != nil {
			for ; f != root; f = arrivals[f].caller {
				path = append(path, arrivals[f].call)
			}
			slices.Reverse(path)
			return path
		}
	}
}

// deed says what a request, a control form or an operation on a variable does.
func deed(culprit core.Expr) string {
	switch culprit := culprit.(type) {
	case *core.Control:
		return fmt.Sprintf("uses `%s`", culprit.Form)
	case *core.Primitive:
		return [...]string{
			core.VarMake: "makes a variable", core.VarGet: "reads a variable", core.VarSet: "writes a variable",
			core.Retry: "retries", core.Await: "awaits a fiber",
		}[culprit.Op]
	}
	x := culprit.(*core.Request).External
	switch x.Service {
	case core.Task:
		return fmt.Sprintf("runs the task `%s`", x.Name)
	case core.Signal:
		return fmt.Sprintf("waits for the signal `%s`", x.Name)
	case core.Child:
		return fmt.Sprintf("starts a run of `%s`", x.Name)
	case core.Sleep, core.SleepUntil:
		return "sleeps"
	case core.Test:
		return fmt.Sprintf("uses `%s`", x.Name)
	case core.Print, core.PrintError:
		return "prints"
	}
	return fmt.Sprintf("uses `Flow.%s`", x.Name)
}

// maxNotes is the most links of a chain that are shown: the first ones, and the last.
const maxNotes = 8

// notes tells a path, from the function of the given name, as the calls that the user wrote. That includes those
// that were inlined, and leaves out those within the library.
func notes(name string, path []core.Expr) []diag.Note {
	var chain []diag.Note
	tell := func(place *core.Place, text string) {
		if place.Span.File == nil {
			return
		}
		name = cmp.Or(place.Func, name)
		subject := cmp.Or(name, "this")
		if prose := strings.Contains(name, " ") && name[0] != '('; name != "" && !prose {
			subject = "`" + name + "`"
		}
		chain = append(chain, diag.Note{Span: place.Span, Text: subject + " " + text})
	}
	calls := func(callee string) string {
		if callee == "" {
			return "calls a function"
		}
		return "calls `" + callee + "`"
	}
	for _, e := range path {
		var text string
		if call, ok := e.(*core.Call); ok {
			text = calls(call.Func.Name)
		} else {
			text = deed(e)
		}
		var inlined []*core.Place
		for place := core.PlaceOf(e); place != nil; place = place.Caller {
			inlined = append(inlined, place)
		}
		for i, place := range slices.Backward(inlined) {
			if i > 0 {
				tell(place, calls(inlined[i-1].Func))
			} else {
				tell(place, text)
			}
		}
	}
	if extra := len(chain) - maxNotes; extra > 0 {
		chain = slices.Delete(chain, maxNotes-1, len(chain)-1)
		chain[maxNotes-1].Text = fmt.Sprintf("after %d more calls, %s", extra, chain[maxNotes-1].Text)
	}
	return chain
}
