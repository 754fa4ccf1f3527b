package cost

import "slices"

// A parser that returns the position where it stopped is like one that returns its unread tokens. For each gap
// <n - i> and each integer result j it gets a leftover <n - j>, on which it can hand back credit.

// countByPositions returns a bound on the activations of a group in which a recursive call may start where another
// has stopped, or nil.
func (g *group) countByPositions() bound {
	resumes := func(r *route) bool {
		return r.atCall && len(r.visits) > 1 && slices.ContainsFunc(r.visits[0].call.results, variable.signed)
	}
	if !slices.ContainsFunc(g.routes, resumes) {
		return nil
	}
	for _, f := range g.members {
		f.leftovers = f.likelyLeftovers()
	}
	g.build()
	activations := g.pool(false, func(*route) form { return constant(1) }).conclusion()
	for _, f := range g.members { // they split the routes, which would slow every other program
		f.leftovers = nil
	}
	g.build()
	return activations
}

func (f *function) likelyLeftovers() (leftovers []form) {
	for _, result := range f.results[returns] {
		for _, gap := range f.gaps {
			i := slices.IndexFunc(gap.form.terms, func(t term) bool { return t.variable.signed() && t.coefficient == -1 })
			if i >= 0 && result.variable.signed() && len(leftovers) < maxIntegerResults {
				leftovers = append(leftovers, gap.form.plus(gap.form.terms[i].variable.form()).minus(result.variable.form()))
			}
		}
	}
	return leftovers
}

// leftBy returns the sizes of a function's leftovers, given its parameters and results.
func (r *router) leftBy(f *function, s substitution) []form {
	return project(f.leftovers, func(e form) form {
		size := r.gapAt(s.apply(e), true)
		r.learn(atMost(s.apply(e), size))
		return size
	})
}
