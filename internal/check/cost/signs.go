package cost

import "slices"

// A loop that stops at `n = 0`, or at `i = n`, ends only if it starts on the right side. Such a function is summarised
// under a requirement, which each caller must prove, or else require in its turn. An entry can require nothing.
const maxGuesses = 24

// attemptWithSigns guesses requirements, and keeps as few as give the group a summary.
func (g *group) attemptWithSigns() bool {
	if g.guessSigns(); !g.dropUnmet() {
		return false
	}
	// To count the calls is most often all that they are for, and is much quicker than a whole attempt.
	suffice := func() bool { return g.dropUnmet() && g.attempt() }
	if g.recursive && !g.countedAtFirst && g.countsPlainly() {
		suffice = func() bool { return g.dropUnmet() && g.countsPlainly() }
	} else if !g.countedAtFirst && !g.usesResults || !g.attempt() {
		return false
	}
	needed := g.requirements()
	for i, f := range g.members {
		for _, guess := range slices.Clone(needed[i]) {
			g.require(needed)
			if f.requires = slices.DeleteFunc(f.requires, guess.equal); len(f.requires) < len(needed[i]) && suffice() {
				needed = g.requirements()
			}
		}
	}
	g.require(needed)
	return g.attempt()
}

func (g *group) countsPlainly() bool {
	return len(g.unproven) == 0 &&
		(g.halving() != nil || g.pool(false, func(*route) form { return constant(1) }).conclusion() != nil)
}

func (f *function) hasRequirements() bool { return len(f.requires) > 0 }

func (g *group) requirements() [][]form {
	return project(g.members, func(f *function) []form { return slices.Clone(f.requires) })
}

func (g *group) require(requirements [][]form) {
	for i, f := range g.members {
		f.requires = slices.Clone(requirements[i])
	}
}

// guessSigns requires, from the least likely to be met: that a divisor be two or more, that integers be positive, that
// they not be negative, that the gaps be open, and whatever a callee requires.
func (g *group) guessSigns() {
	guess := func(f *function, e form) {
		if len(f.requires) < maxGuesses && !e.isConstant() && e.over(f.isParam) && !slices.ContainsFunc(f.requires, e.equal) {
			f.requires = append(f.requires, e)
		}
	}
	floors := []int64{1, 0}
	if g.divides {
		floors = []int64{2, 1, 0}
	}
	for _, f := range g.members {
		for _, least := range floors {
			for _, param := range f.params {
				if param.variable.signed() {
					guess(f, param.variable.form().shifted(-least))
				}
			}
		}
		for _, gap := range f.gaps {
			if !g.proves(f.requires, gap.form.times(-1)) {
				guess(f, gap.form)
			}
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

// dropUnmet drops the requirements that the group's own calls do not meet. It reports whether any are left, and
// leave the group something to do.
func (g *group) dropUnmet() bool {
	if !slices.ContainsFunc(g.members, (*function).hasRequirements) {
		return false
	}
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
	return slices.ContainsFunc(g.members, (*function).hasRequirements) &&
		(!g.recursive || len(g.rounds()) > 0)
}
