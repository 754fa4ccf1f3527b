package cost

import "slices"

// A loop that stops at `n = 0`, or at `i = n`, ends only if it starts on the right side. Such a function is summarised
// under a requirement, which each caller must prove, or else require in its turn. An entry can require nothing.
const maxGuesses = 24

// attemptWithSigns guesses requirements, and keeps as few as give the group a summary.
func (g *group) attemptWithSigns() bool {
	g.guessSigns()
	if !g.attemptRequiring() {
		return false
	}
	needed := g.requirements()
	for i, f := range g.members {
		for _, guess := range slices.Clone(needed[i]) {
			g.require(needed)
			if f.requires = slices.DeleteFunc(f.requires, guess.equal); len(f.requires) < len(needed[i]) && g.attemptRequiring() {
				needed = g.requirements()
			}
		}
	}
	g.require(needed)
	return g.attemptRequiring()
}

func (g *group) requirements() [][]form {
	return project(g.members, func(f *function) []form { return slices.Clone(f.requires) })
}

func (g *group) require(requirements [][]form) {
	for i, f := range g.members {
		f.requires = slices.Clone(requirements[i])
	}
}

// guessSigns requires, from the least likely to be met: that integers be positive, that they not be negative, that the
// gaps be open, and whatever a callee requires.
func (g *group) guessSigns() {
	guess := func(f *function, e form) {
		if len(f.requires) < maxGuesses && !e.isConstant() && e.over(f.isParam) && !slices.ContainsFunc(f.requires, e.equal) {
			f.requires = append(f.requires, e)
		}
	}
	for _, f := range g.members {
		f.gaps = slices.Clone(f.gaps)
		for _, least := range []int64{1, 0} {
			for _, param := range f.params {
				if param.variable.signed() {
					guess(f, param.variable.form().shifted(-least))
				}
			}
		}
		for _, gap := range f.gaps {
			guess(f, gap.form)
		}
	}
	g.eachStep(func(f *function, _ []*step, s *step) {
		if c, ok := s.event.(*call); ok && !g.has(c.callee) {
			for _, required := range c.callee.requires {
				guess(f, c.arguments().apply(required))
			}
		}
	})
}

// attemptRequiring drops the requirements that the group's own calls do not meet, and then attempts a summary.
func (g *group) attemptRequiring() bool {
	for dropped := true; dropped; {
		for _, f := range g.members {
			f.bounds = [stops][]estimate{}
		}
		g.build()
		dropped = false
		for _, u := range g.unproven {
			if callee := u.at.event.(*call).callee; g.has(callee) {
				callee.requires, dropped = slices.DeleteFunc(callee.requires, u.required.equal), true
			}
		}
	}
	return slices.ContainsFunc(g.members, func(f *function) bool { return len(f.requires) > 0 }) && g.attempt()
}
