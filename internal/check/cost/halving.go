package cost

import (
	"math/bits"
)

// An int has 64 bits, so a loop that halves or doubles one ends within so many rounds, whatever its input. The
// slowest input of Euclid's algorithm is two neighbouring Fibonacci numbers, and the 93rd does not fit.
const (
	halvingRounds = 66
	euclidRounds  = 96
)

// halving returns a constant bound on the activations of a lone function that calls itself at most once, or nil.
func (g *group) halving() bound {
	f := g.members[0]
	if len(g.members) > 1 || g.recursesTwice() {
		return nil
	}
	rounds := g.rounds()
	always := func(e form, shrinks func(facts []form, before, after form) bool) bool {
		return all(rounds, func(r *route) bool {
			before, after := paramsAs(f, r.sizes).apply(e), paramsAs(f, r.visits[0].sizes).apply(e)
			return !after.parallel(before) && shrinks(r.facts, before, after)
		})
	}
	for _, param := range f.params {
		if x := param.variable; x.signed() && (always(x.form(), g.magnitudeHalves) || always(x.form(), g.doubles)) {
			return g.constantBound(halvingRounds)
		}
	}
	var candidates []form
	for _, gap := range f.gaps {
		if gap.form.mentions(variable.signed) {
			candidates = append(candidates, gap.form, gap.form.shifted(1))
		}
	}
	for _, length := range g.lengths(f) {
		candidates = append(candidates, length.form(), length.form().shifted(-1))
	}
	for _, e := range candidates {
		if always(e, g.halves) {
			spread := int64(0)
			for _, t := range e.terms {
				spread = sum(spread, max(t.coefficient, -t.coefficient))
			}
			return g.constantBound(halvingRounds + int64(bits.Len64(uint64(spread))))
		}
	}
	if isEuclid(f, rounds, g.remainders) {
		return g.constantBound(euclidRounds)
	}
	return nil
}

// paramsAs binds f's parameters to the first of some forms.
func paramsAs(f *function, forms []form) arguments { return arguments{f, forms} }

func (a *analysis) halves(facts []form, before, after form) bool {
	return a.proves(facts, before.plusTimes(-2, after)) && a.proves(facts, before.shifted(-1))
}

func (a *analysis) magnitudeHalves(facts []form, before, after form) bool {
	within := func(magnitude form) bool {
		return a.halves(facts, magnitude, after) && a.halves(facts, magnitude, after.times(-1))
	}
	return within(before) || within(before.times(-1))
}

func (a *analysis) doubles(facts []form, before, after form) bool {
	return a.proves(facts, after.plusTimes(-2, before)) && a.proves(facts, before.shifted(-1))
}

// isEuclid reports whether every round turns two parameters (a, b) into (b, a mod b).
func isEuclid(f *function, rounds []*route, remainders map[variable][2]form) bool {
	if len(rounds) == 0 {
		return false
	}
	for _, arg := range rounds[0].visits[0].args {
		operands := remainders[arg.lone()]
		a, b := operands[0].lone(), operands[1].lone()
		if a != b && f.isParam(a) && f.isParam(b) && all(rounds, func(r *route) bool {
			args := r.visits[0].arguments()
			next := remainders[args.apply(b.form()).lone()]
			return args.apply(a.form()).lone() == b && next[0].lone() == a && next[1].lone() == b
		}) {
			return true
		}
	}
	return false
}
