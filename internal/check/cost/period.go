package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// A loop that skips weekends makes no progress on some of its rounds. But if a counter moves by one on every round,
// then one round in every seven has any given remainder, and it is enough to count the rounds that can have it.

const maxPeriod = 60

func (g *group) solveByPeriod() bool {
	limit := g.periodic()
	if limit == nil {
		return false
	}
	g.limitActivations(limit)
	g.boundResults()
	return g.boundCost()
}

// periodic returns a bound on the activations of a lone function that calls itself at most once, or nil.
func (g *group) periodic() bound {
	f, rounds := g.members[0], g.rounds()
	if len(g.members) > 1 || g.recursesTwice() {
		return nil
	}
	for i, param := range f.params {
		movesBy := func(n int64) bool {
			return all(rounds, func(r *route) bool { return r.visits[0].sizes[i].equal(r.sizes[i].shifted(n)) })
		}
		if !param.variable.signed() || !movesBy(1) && !movesBy(-1) {
			continue
		}
		remainders := g.remaindersOf(param.variable)
		if len(remainders) == 0 {
			continue
		}
		period := g.remainders[remainders[0]][1].constant
		for phase := range period {
			inPhase := g.pool(false, func(r *route) form {
				if r.atCall && g.allowsPhase(r, remainders, period, phase) {
					return constant(1)
				}
				return form{}
			}).conclusion()
			if inPhase != nil {
				return g.constantBound(period).plusTimes(lp.Int(period), inPhase)
			}
		}
	}
	return nil
}

// remaindersOf lists the variables that are (x + c) mod m, for a short period m.
func (g *group) remaindersOf(x variable) (list []variable) {
	g.Spend(len(g.remainders))
	for r, operands := range g.remainders {
		if m := operands[1]; operands[0].parallel(x.form()) && m.isConstant() && m.constant > 1 && m.constant <= maxPeriod {
			list = append(list, r)
		}
	}
	slices.Sort(list)
	return list
}

// allowsPhase reports whether a route may be taken when the counter is so much more than a multiple of the period.
func (g *group) allowsPhase(r *route, remainders []variable, period, phase int64) bool {
	s := solver{r.solved}
	return all(remainders, func(v variable) bool {
		operands, remainder := g.remainders[v], s.resolve(v.form())
		canBe := func(n int64) bool {
			facts := inequalities(slices.Clone(r.facts), equals(remainder, constant(n)))
			return !g.contradictory(facts)
		}
		n := ((phase+operands[0].constant)%period + period) % period
		return operands[1].constant != period || canBe(n) || n > 0 && canBe(n-period)
	})
}
