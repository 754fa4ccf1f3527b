// Package effect works out what each function may do besides compute, and refuses programs that do it in the wrong
// place.
//
// Types say nothing of effects. Core is first-order, so a function's effect is that of the requests, control forms and
// operations on variables that it can reach, which one pass over the call graph finds.
//
// Nothing is recorded about why a function has its effect. To explain an error, a breadth-first search finds a
// shortest chain of calls down to an operation that has it.
package effect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// Infer sets Effect and Waits on every function of a sealed program, and reports each effect that is out of place.
func Infer(p *core.Program) diag.List {
	c := checker{does: p.Doings(), reported: map[diag.Span]bool{}}
	for _, f := range p.Funcs {
		f.Effect, f.Waits = c.does[f.ID].Effect(), c.does[f.ID]&core.DoesWait != 0
	}
	for _, g := range p.Globals {
		if c.does[g.Init.ID] != 0 {
			c.global(g)
		}
	}
	for _, e := range p.Entries {
		c.outsideAtomic(link{e.Func.Span, e.Name}, e.Func)
	}
	for _, f := range p.Funcs {
		if c.does[f.ID] != 0 { // otherwise nothing in it can be out of place
			c.body(f)
		}
	}
	slices.SortStableFunc(c.errors, func(a, b *diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Span.Position().File, b.Span.Position().File), cmp.Compare(a.Span.Start, b.Span.Start))
	})
	return c.errors
}

// maxErrors bounds the searches that one program can ask for.
const maxErrors = 20

type checker struct {
	does     []core.Doings // by Func.ID
	errors   diag.List
	searches int
	reported map[diag.Span]bool // the copies of a function share their errors
}

// of returns what e does, leaving out its blocks.
func (c *checker) of(e core.Expr) core.Doings {
	return core.DoingsOf(e, func(f *core.Func) core.Doings { return c.does[f.ID] })
}

func (c *checker) global(g *core.Global) {
	name := "This top-level value"
	if g.Name != "" {
		name = fmt.Sprintf("The top-level value `%s`", g.Name)
	}
	c.forbid(link{g.Init.Span, g.Name}, g.Init, core.DoesFlow|core.DoesStm|core.DoesMake, "impure-value",
		name+" must be pure, but computing it %s.",
		"Write `let () = ...` to do this when the program starts, or make the value a function by adding `()` after its name.")
}

func (c *checker) outsideAtomic(from link, f *core.Func) {
	c.forbid(from, f, core.DoesStm, "stm-outside-atomic", "This %s, which only a transaction may do.",
		"Wrap it in `Stm.atomic (fun () -> ...)`.")
}

func (c *checker) body(f *core.Func) {
	f.Body.Walk(func(e core.Expr) {
		control, isControl := e.(*core.Control)
		core.Calls(e, func(call *core.Call) {
			switch {
			case !isControl:
				if call.Func.Summary == "Fun.protect" && call.Func != f {
					c.forbid(at(call.Place, "Fun.protect"), call.Func, core.DoesWait, "protect-waits",
						"`Fun.protect` cannot be used around a wait, and this %s.",
						"Use `Flow.protect`, which also cleans up when the run is cancelled.")
				}
			case control.Form == core.Atomic || control.Form == core.OrElse:
				c.forbid(at(control.Place, control.Form.String()), call.Func, core.DoesFlow, "flow-inside-atomic",
					"A transaction may run more than once, so it can only compute and use variables, but this one %s.",
					"Return what is needed from `Stm.atomic`, and do the rest after it.")
			default:
				c.outsideAtomic(at(control.Place, control.Form.String()), call.Func)
			}
		})
	})
}

// forbid reports an error if f does any of banned. The message has a verb for what the culprit does.
func (c *checker) forbid(from link, f *core.Func, banned core.Doings, code, message, hint string) {
	if c.does[f.ID]&banned == 0 || c.reported[from.span] || c.searches == maxErrors {
		return
	}
	c.searches++
	c.reported[from.span] = true
	path := c.search(f, banned)
	d := &diag.Diagnostic{Code: code, Span: from.span, Message: fmt.Sprintf(message, deed(path[len(path)-1])), Hint: hint}
	d.Notes = notes(from.name, path)
	if d.Span.File == nil && len(d.Notes) > 0 {
		d.Span = d.Notes[0].Span
	}
	c.errors = append(c.errors, d)
}
