package cost

import "github.com/tarry/tarry/internal/core"

// Branches that are kept apart for the sake of an integer are merged as soon as that integer, and those computed from
// it, have had their last use. Otherwise three clamped widths in a row would spend all the width that there is.

// A lifetime is where a local is bound and where it is last used, counting the function's expressions in order.
type lifetime struct{ bound, lastUsed int32 }

func (x *explorer) lifetimes(fn *core.Func) []lifetime {
	about := &x.funcs[fn.ID]
	if about.lifetimes != nil {
		return about.lifetimes
	}
	about.lifetimes = make([]lifetime, len(fn.Vars))
	var now int32
	var block func(*core.Block)
	expr := func(e core.Expr) {
		now++
		core.Operands(e, func(a core.Atom) {
			if v, ok := a.(core.Var); ok {
				about.lifetimes[v].lastUsed = now
			}
		})
		core.Blocks(e, block)
	}
	block = func(b *core.Block) {
		for _, let := range b.Lets {
			expr(let.Value)
			about.lifetimes[let.Var].bound = now
		}
		expr(b.Result)
	}
	block(fn.Body)
	return about.lifetimes
}

// reunion returns how many lets it takes for the integers that matter among them to fall out of use, and the locals
// that are still used after those. It returns zero if that is not soon.
func (x *explorer) reunion(f *frame, lets []core.Let) (length int, live []core.Var) {
	const soon = 32
	lifetimes, needed := x.lifetimes(f.fn), int32(0)
	for i, let := range lets[:min(len(lets), soon)] {
		if x.relevance.local(f.fn, let.Var) {
			needed = max(needed, lifetimes[let.Var].lastUsed)
		}
		if now := lifetimes[let.Var].bound; needed <= now {
			for _, earlier := range lets[:i+1] {
				if lifetimes[earlier.Var].lastUsed > now {
					live = append(live, earlier.Var)
				}
			}
			return i + 1, live
		}
	}
	return 0, nil
}

// reunited is a label that no Join has.
const reunited core.Label = -1

// reunite continues each value of the first let through the others, and returns those that get to the end, merged,
// with the values of the live locals.
func (x *explorer) reunite(
	f *frame, lets []core.Let, live []core.Var, base fork, values, out []outcome,
) (rest, ends []outcome) {
	first, end := len(out), &core.Jump{Label: reunited, Args: project(live, func(v core.Var) core.Atom { return v })}
	for _, o := range values {
		out = x.lets(f, lets[1:], end, false, x.bind(f, o, lets[0].Var), out)
	}
	out, ends = x.take(out, first, jumps, reunited)
	return out, x.narrow(base, ends, false, 1)
}
