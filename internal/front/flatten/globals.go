package flatten

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// topLevel holds the top-level values that are not definitions.
type topLevel struct {
	valueOf map[*typed.Var]value
	globals []*core.Global // in order of first mention
	namesOf map[*core.Global][]*typed.Var

	// carried marks the values that are captured and passed like local variables, and read from their global only
	// by entries and other globals. A value that holds functions is one, so that whatever a stored function may call
	// is a part of it, and the cost checker sees each call go down. So is any that orderGlobals finds late.
	carried map[*typed.Var]bool

	families    map[string]bool     // the names that have been declared
	sharedTypes map[*core.Type]bool // what those hold
}

func newTopLevel(carried map[*typed.Var]bool) topLevel {
	return topLevel{
		valueOf: map[*typed.Var]value{}, namesOf: map[*core.Global][]*typed.Var{}, carried: carried,
		families: map[string]bool{}, sharedTypes: map[*core.Type]bool{},
	}
}

// evaluateItems compiles the user's named values, and returns the phrases, which bind nothing.
func (f *flattener) evaluateItems() (phrases []typed.Expr) {
	for _, g := range f.source.Items {
		for _, binding := range g.Bindings {
			vars := variables(nil, binding.Pattern)
			switch {
			case len(vars) == 0:
				f.readTopLevel(g, false)
				phrases = append(phrases, binding.Value)
			case !defines(g, binding):
				f.topLevelValue(vars[0])
			case len(f.carried) > 0:
				f.settleCaptures(binding)
			}
		}
	}
	return phrases
}

func (f *flattener) topLevelValue(v *typed.Var) value {
	if known, ok := f.valueOf[v]; ok {
		return known
	}
	f.readTopLevel(v.Group, v.Library)
	for _, binding := range v.Group.Bindings {
		vars := variables(nil, binding.Pattern)
		f.budget.Spend(1 + len(vars))
		if !slices.Contains(vars, v) {
			continue
		}
		whole, declared := f.family(v, binding.Value)
		if !declared {
			whole = f.compute(v, binding.Value.Where().Type, func(b *builder) value { return b.eval(binding.Value) })
		}
		for _, part := range vars {
			if nameOf(binding.Pattern) != nil {
				f.settle(part, whole)
				continue
			}
			f.settle(part, f.compute(part, part.Type, func(b *builder) value {
				return value{atom: b.project(binding.Pattern, b.store(whole), part)}
			}))
		}
	}
	return f.valueOf[v]
}

func (f *flattener) settle(v *typed.Var, to value) {
	f.valueOf[v] = to
	if g, ok := to.atom.(*core.Global); ok && !v.Library {
		f.namesOf[g] = append(f.namesOf[g], v)
		if f.holdsFunctions(g.Init.Result) {
			f.carried[v] = true
		}
	}
}

// compute returns what eval gives if that is a constant and takes no code, or else a global for it.
func (f *flattener) compute(v *typed.Var, t *typed.Type, eval func(*builder) value) value {
	f.descend()
	defer func() { f.depth-- }()
	b := f.newBuilder(newFunc(v.Path, nil, nil), f.root)
	if v.Library {
		b.library = &core.Place{Func: v.Path}
	} else {
		b.fn.Span, f.blame = v.Span, v.Span
	}
	var result value
	body := b.block(func() core.Expr {
		result = eval(b)
		if len(b.lets) == 0 && (result.fn == nil || !slices.ContainsFunc(result.fn.leaves(nil), isGlobal)) {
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
