package specialize

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// Prune drops those of spare that p no longer reads, and the types that it no longer needs, and seals it again.
func Prune(p *core.Program, spare []*core.Global) {
	kept := map[*core.Global]bool{}
	seen := map[*core.Func]bool{}
	var pending []*core.Func
	reach := func(fn *core.Func) {
		if !seen[fn] {
			seen[fn], pending = true, append(pending, fn)
		}
	}
	keep := func(a core.Atom) {
		if g, ok := a.(*core.Global); ok {
			kept[g] = true
			reach(g.Init)
		}
	}
	isSpare := map[*core.Global]bool{}
	for _, g := range spare {
		isSpare[g] = true
	}
	for _, g := range p.Globals {
		if !isSpare[g] {
			keep(g)
		}
	}
	for _, entry := range p.Entries {
		reach(entry.Func)
	}
	for ; len(pending) > 0; pending = pending[1:] {
		forgetUnbound(pending[0])
		pending[0].Body.Walk(func(e core.Expr) {
			core.Operands(e, keep)
			core.Calls(e, func(call *core.Call) { reach(call.Func) })
		})
	}
	p.Globals = slices.DeleteFunc(p.Globals, func(g *core.Global) bool { return !kept[g] })
	p.Seal()
}

// forgetUnbound takes the type from each variable whose binding has been simplified away.
func forgetUnbound(fn *core.Func) {
	bound := make([]bool, len(fn.Vars))
	bind := func(vars ...core.Var) {
		for _, v := range vars {
			bound[v] = true
		}
	}
	lets := func(b *core.Block) {
		for _, let := range b.Lets {
			bind(let.Var)
		}
	}
	lets(fn.Body)
	fn.Body.Walk(func(e core.Expr) {
		core.Blocks(e, lets)
		switch e := e.(type) {
		case *core.Match:
			for _, arm := range e.Arms {
				bind(arm.Fields...)
			}
		case *core.Join:
			bind(e.Params...)
		case *core.Try:
			bind(e.Value, e.Exception)
		}
	})
	for v := fn.Arity; v < len(fn.Vars); v++ {
		if !bound[v] {
			fn.Vars[v].Type = core.UnitType
		}
	}
}
