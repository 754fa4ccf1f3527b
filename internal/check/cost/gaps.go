package cost

import (
	"slices"
)

// Integers enter bounds only as gaps. Which gaps a function has is a guess, and any guess is sound.
const maxGaps = 16

// addGap gives f a gap, unless it has one that differs only by a constant.
func (a *analysis) addGap(f *function, e form) bool {
	if len(f.gaps) >= maxGaps || slices.ContainsFunc(f.gaps, func(g gap) bool { return g.form.parallel(e) }) {
		return false
	}
	f.gaps = append(f.gaps, a.newGap(e))
	return true
}

// addWidestGap is addGap, but of two gaps that differ by a constant it keeps the larger, which serves for both.
func (a *analysis) addWidestGap(f *function, e form) bool {
	if slices.ContainsFunc(f.gaps, func(g gap) bool { return g.form.parallel(e) && g.form.constant >= e.constant }) {
		return false // and drops none, since the routes are built again only when a gap is added
	}
	f.gaps = slices.DeleteFunc(slices.Clone(f.gaps), func(g gap) bool { return g.form.parallel(e) })
	return a.addGap(f, e)
}

func (a *analysis) newGap(e form) gap {
	v := a.newCount()
	if e.mentions(variable.signed) {
		a.about(v).rank = byValue
	}
	return gap{v, e}
}

// eachStep visits every step of the group's paths once, with the steps before it on some path.
func (g *group) eachStep(visit func(f *function, before []*step, s *step)) {
	pass := g.newPass()
	for _, f := range g.members {
		for _, p := range f.paths {
			g.Spend(len(p.steps))
			for i, s := range p.steps {
				if s.pass != pass {
					s.pass = pass
					visit(f, p.steps[:i], s)
				}
			}
		}
	}
}

// comparisons returns the forms that a step has shown to be at least zero by comparing integers.
func comparisons(s *step) (forms []form) {
	switch e := s.event.(type) {
	case test:
		if !e.exact {
			forms = append(forms, e.form)
		}
	case assumption:
		for _, f := range e.facts {
			if !f.exact {
				forms = append(forms, f.form)
			}
		}
	case choice:
		if e.tests {
			forms = append(forms, e.cases[0][0].form, e.cases[1][0].form)
		}
	}
	return forms
}

// findGaps gives each member the gap <e + 1> for each test e >= 0 that a recursive call may lower, and the gaps that
// its callees are paid in. If eager, it also guesses at tests that mention more than the parameters.
func (g *group) findGaps(eager bool) (found bool) {
	if !slices.ContainsFunc(g.members, (*function).hasIntegers) {
		return false
	}
	g.eachStep(func(f *function, before []*step, s *step) {
		c, isCall := s.event.(*call)
		if !isCall || !g.has(c.callee) {
			return
		}
		args := c.arguments()
		for _, earlier := range before {
			for _, e := range comparisons(earlier) {
				if e = g.withConstantCeilings(e); eager {
					e = g.overParams(f, e)
				} else if _, isIndex := earlier.event.(assumption); isIndex && e.integers() > 1 {
					continue // a loop is seldom meant to end by running off an array at an offset
				}
				if e.over(f.isParam) && e.mentions(variable.signed) && (c.callee != f || !args.apply(e).covers(e)) {
					found = g.addWidestGap(f, e.shifted(1)) || found
				}
			}
		}
	})
	for round, grew := 0, true; grew && round <= len(g.members); round++ {
		grew = false
		g.eachStep(func(f *function, before []*step, s *step) {
			switch e := s.event.(type) {
			case clamp:
				grew = g.liftGap(f, e.form, before) || grew
			case *call:
				for _, gap := range e.callee.gaps {
					if e.callee != f && (g.has(e.callee) || e.callee.mentions(gap.variable)) {
						grew = g.liftGap(f, e.arguments().apply(gap.form), before) || grew
					} else if e.callee == f && eager {
						grew = g.addResetGap(f, gap.form, e) || grew
					}
				}
			}
		})
		found, grew = found || grew, grew && g.recursive
	}
	return found
}

// addResetGap gives f what <e> becomes at a call that puts a counter back to its start: <n> for <n - j>.
func (g *group) addResetGap(f *function, e form, c *call) bool {
	reset := c.arguments().apply(e)
	return len(reset.terms) < len(e.terms) && reset.over(f.isParam) && reset.mentions(variable.signed) && g.addGap(f, reset)
}

func (f *function) hasIntegers() bool {
	return slices.ContainsFunc(f.params, func(param slot) bool { return param.variable.signed() })
}

// withConstantCeilings stands the limit of a size such as a global's in for it.
func (a *analysis) withConstantCeilings(e form) form {
	return e.replacing(func(t term) (form, bool) {
		most := a.loosened(t.variable.form())
		return most, t.coefficient > 0 && most.isConstant()
	})
}

// overParams guesses a form over f's parameters that falls when e does.
func (a *analysis) overParams(f *function, e form) form {
	return e.replacing(func(t term) (form, bool) { root, ok := a.squareRoots[t.variable]; return root, ok }).
		keeping(func(t term) bool { return f.isParam(t.variable) })
}

// liftGap gives f the gaps that may pay for <e>: that one if e is over its parameters, and otherwise both sides of
// each integer parameter that the steps so far connect to e.
func (g *group) liftGap(f *function, e form, before []*step) (found bool) {
	isLocal := func(v variable) bool { return v.signed() && !f.isParam(v) }
	if !e.mentions(isLocal) {
		e = g.overParams(f, e)
		return e.mentions(variable.signed) && g.addGap(f, e)
	}
	var reached []variable
	reach := func(e form) {
		for _, t := range e.terms {
			if t.variable.signed() && !slices.Contains(reached, t.variable) {
				reached = append(reached, t.variable)
			}
		}
	}
	wanted := func(v variable) bool { return isLocal(v) && slices.Contains(reached, v) }
	reach(e)
	g.Spend(len(before))
	for _, s := range slices.Backward(before) {
		connected := false
		s.eachForm(func(e form) { connected = connected || e.mentions(wanted) })
		if c, ok := s.event.(*call); ok {
			connected = slices.ContainsFunc(c.results, wanted)
		}
		if connected {
			s.eachForm(reach)
		}
	}
	for _, v := range reached {
		if f.isParam(v) {
			found = g.addBothSides(f, v) || found
		}
	}
	return found
}

func (a *analysis) addBothSides(f *function, v variable) bool {
	above, beneath := a.addGap(f, v.form()), a.addGap(f, v.form().times(-1))
	return above || beneath
}

// gapAt returns the size that a callee's gap <e> has at a call.
func (r *router) gapAt(e form, inGroup bool) form {
	if own := slices.IndexFunc(r.fn.gaps, func(g gap) bool { return g.form.equal(e) }); own >= 0 && inGroup {
		return r.fn.gaps[own].variable.form()
	}
	if e.evident() {
		return e
	}
	u := r.newCount()
	r.place(u, e, inGroup)
	return u.form()
}

// place states that u is <e>. That is exact if the path may fork on the sign of e.
func (r *router) place(u variable, e form, inGroup bool) {
	size := u.form()
	if own := slices.IndexFunc(r.fn.gaps, func(g gap) bool { return g.form.equal(e) }); own >= 0 {
		r.learn(equals(size, r.fn.gaps[own].variable.form()))
	}
	exact := r.split(func(known []form) [][]fact {
		switch {
		case r.proves(known, e):
			return [][]fact{{equals(size, e)}}
		case r.proves(known, e.times(-1)):
			return [][]fact{{equals(size, form{})}}
		case !inGroup && len(r.cases) > 1:
			return [][]fact{r.coverGap(known, size, e)}
		}
		return [][]fact{{equals(size, e), below(form{}, e)}, {equals(size, form{}), atMost(e, form{})}}
	})
	if !exact {
		r.split(func(known []form) [][]fact { return [][]fact{r.coverGap(known, size, e)} })
	}
}

// coverGap returns a fact that limits the size <e>, by an evident form that the facts show to be at least e.
func (r *router) coverGap(known []form, size, e form) []fact {
	counts := e.keeping(term.nonNegative)
	counts.constant = 0
	rest := e.minus(counts)
	known = r.concerning(known, rest)

	p, own := r.newProgram(), r.sizesOf(r.fn)
	defer p.release()
	candidates, unknowns := []variable{0}, []unknown{p.from(0, 0)}
	p.add(1, unknowns[0], constant(1))
	for _, f := range known {
		for _, t := range f.terms {
			if v := t.variable; !v.signed() && v != size.lone() && !slices.Contains(candidates, v) {
				priority := r.rankOf(v)
				if !slices.Contains(own, v) {
					priority++ // nothing may be known of it
				}
				candidates, unknowns = append(candidates, v), append(unknowns, p.from(0, priority))
				p.add(1, unknowns[len(unknowns)-1], v.form())
			}
		}
	}
	p.add(-1, fixed(1), rest)
	p.follows(known)
	solution, ok := p.solve()
	if !ok {
		return []fact{atMost(e, size)} // no limit, but it tells a refusal where to look
	}
	var cover polynomial
	for i, v := range candidates {
		cover = append(cover, summand{monomial{v}, unknowns[i].in(solution)})
	}
	return []fact{atMost(size, counts.plus(gather(cover).roundedUp().linear))}
}
