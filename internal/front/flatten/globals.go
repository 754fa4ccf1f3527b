package flatten

import (
	"cmp"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// topLevel holds the top-level values that are not definitions.
type topLevel struct {
	valueOf table[*typed.Var, value]
	globals []*core.Global // in order of first mention
	namesOf table[*core.Global, []*typed.Var]

	// carried marks the values that are captured and passed like local variables, and read from their global only
	// by entries and other globals. A value that holds functions is one, so that whatever a stored function may call
	// is a part of it, and the cost checker sees each call go down. So is any that orderGlobals finds late.
	carried table[*typed.Var, bool]

	families    table[string, bool]     // the names that have been declared
	sharedTypes table[*core.Type, bool] // what those hold
}

// evaluateItems compiles the user's named values, and returns the phrases, which bind nothing.
func (f *flattener) evaluateItems() (phrases []typed.Expr) {
	for _, g := range f.source.Items {
		for i := range g.Bindings {
			var named *typed.Var
			binding := &g.Bindings[i]
			typed.EachVar(binding.Pattern, func(v *typed.Var) { named = cmp.Or(named, v) })
			switch {
			case named == nil:
				phrases = append(phrases, binding.Value)
			case binding.Code == nil:
				f.topLevelValue(named)
			case len(f.carried) > 0:
				f.settleCaptures(binding.Code)
			}
		}
	}
	return phrases
}

func (f *flattener) topLevelValue(v *typed.Var) value {
	if known, ok := f.valueOf[v]; ok {
		return known
	}
	binding := v.Binding
	whole, declared := f.family(v, binding.Value)
	if !declared {
		whole = f.compute(v, binding.Value.Where().Type, func(b *builder) value { return b.eval(binding.Value) })
	}
	if typed.NameOf(binding.Pattern) != nil {
		f.settle(v, whole)
		return whole
	}
	for _, part := range variables(binding.Pattern) {
		f.settle(part, f.compute(part, part.Type, func(b *builder) value {
			return value{atom: b.project(binding.Pattern, b.store(whole), part)}
		}))
	}
	return f.valueOf[v]
}

func (f *flattener) settle(v *typed.Var, to value) {
	f.valueOf.set(v, value{to.atom, f.keep(to.fn)})
	if g, ok := to.atom.(*core.Global); ok && !v.Library {
		f.namesOf.set(g, append(f.namesOf[g], v))
		if f.holdsFunctions(g.Init.Result) {
			f.carried.set(v, true)
		}
	}
}

// compute returns what eval gives if that is a constant and takes no code, or else a global for it.
func (f *flattener) compute(v *typed.Var, t *typed.Type, eval func(*builder) value) value {
	f.descend()
	defer func() { f.depth-- }()
	b := &builder{flattener: f, fn: f.newFunc(v.Path, nil, nil), scope: f.root}
	if v.Library {
		b.library = &core.Place{Func: v.Path}
	} else {
		b.fn.Span, f.blame = v.Span, v.Span
	}
	var result value
	start := len(b.lets)
	body := b.block(func() core.Expr {
		result = eval(b)
		if len(b.lets) == start && (result.fn == nil || !slices.ContainsFunc(b.leaves(result.fn), isGlobal)) {
			return nil
		}
		return b.store(result)
	})
	if body.Result == nil {
		return result
	}
	b.fn.Result = f.mono(t, f.root)
	return value{atom: b.finishGlobal(body)}
}

func (b *builder) finishGlobal(body *core.Block) *core.Global {
	b.finish(body)
	global := &core.Global{Name: b.fn.Name, Init: b.fn}
	b.globals = append(b.globals, global)
	return global
}

func isGlobal(a core.Atom) bool {
	_, ok := a.(*core.Global)
	return ok
}

// orderGlobals lists the program's globals: the user's as they were written, each after the library's that it reads.
//
// The text of a global mentions earlier ones alone. But it may share a call of unknown functions with later code, and
// so seem to read a later global, or itself. orderGlobals returns the names of any such, which must be carried.
func (f *flattener) orderGlobals() (late []*typed.Var) {
	computed := map[*core.Global]bool{} // false while it is being placed
	seen := map[*core.Func]bool{}
	var place func(g *core.Global)
	read := func(a core.Atom) {
		g, ok := a.(*core.Global)
		if ok && len(f.namesOf[g]) == 0 {
			place(g)
		} else if ok && !computed[g] {
			late = append(late, f.namesOf[g]...)
		}
	}
	place = func(g *core.Global) {
		if _, begun := computed[g]; begun {
			return
		}
		computed[g] = false
		for pending := []*core.Func{g.Init}; len(pending) > 0; pending = pending[1:] {
			pending[0].Body.Walk(func(e core.Expr) {
				core.Operands(e, read)
				core.Calls(e, func(call *core.Call) {
					if !seen[call.Func] {
						seen[call.Func], pending = true, append(pending, call.Func)
					}
				})
			})
		}
		computed[g] = true
		f.program.Globals = append(f.program.Globals, g)
	}
	for _, g := range f.globals {
		place(g)
	}
	return late
}
