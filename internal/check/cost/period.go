package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// A loop that skips weekends makes no progress on some of its rounds. But if a counter moves by one on every round,
// then one round in every seven has any given remainder, and it is enough to count the rounds that can have it.
// Those that find a holiday in a list are counted apart (taken.go).

const maxPeriod = 60

// A cycle says that the rounds of a loop pass through so many phases in turn, and which routes each phase allows.
type cycle struct {
	period int64
	allows func(r *route, phase int64) bool
}

// periodic returns a bound on the activations of a lone function that calls itself at most once, or nil.
func (g *group) periodic() bound {
	f, rounds := g.members[0], g.rounds()
	if len(g.members) > 1 || g.recursesTwice() {
		return nil
	}
	cycles := append(g.counterCycles(f, rounds), g.weeks(f, rounds)...)
	finding, mostFound := g.roundsThatFind(f, rounds)
	if len(finding) > 0 {
		cycles = slices.Insert(cycles, 0, cycle{1, func(*route, int64) bool { return true }})
	}
	for _, c := range cycles {
		for phase := range c.period {
			inPhase := g.pool(false, func(r *route) form {
				if r.atCall && !finding[r] && c.allows(r, phase) {
					return constant(1)
				}
				return form{}
			}).conclusion()
			if inPhase != nil {
				return bound{polynomialOf(mostFound.shifted(1).times(c.period))}.plusTimes(lp.Int(c.period), inPhase)
			}
		}
	}
	return nil
}

// counterCycles returns a cycle for each integer that moves by one in every round, and whose remainder is taken.
func (g *group) counterCycles(f *function, rounds []*route) (cycles []cycle) {
	for i, param := range f.params {
		movesBy := func(n int64) bool {
			return all(rounds, func(r *route) bool { return r.visits[0].sizes[i].equal(r.sizes[i].shifted(n)) })
		}
		if !param.variable.signed() || !movesBy(1) && !movesBy(-1) {
			continue
		}
		if remainders := g.remaindersOf(param.variable); len(remainders) > 0 {
			period := g.remainders[remainders[0]][1].constant
			cycles = append(cycles, cycle{period, func(r *route, phase int64) bool {
				return g.allowsPhase(r, remainders, period, phase)
			}})
		}
	}
	return cycles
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
	return all(remainders, func(v variable) bool {
		operands := g.remainders[v]
		n := modulo(phase+operands[0].constant, period)
		return operands[1].constant != period || g.canBe(r, v.form(), n) || n > 0 && g.canBe(r, v.form(), n-period)
	})
}

func modulo(n, period int64) int64 { return (n%period + period) % period }

// canBe reports whether a route allows a form of its path to have some value.
func (g *group) canBe(r *route, e form, n int64) bool {
	return !g.contradictory(g.routing.inequalities(slices.Clone(r.facts), equals(g.resolve(r, e), constant(n))))
}

// resolve rewrites a form of a route's path without the variables that its equations have removed.
func (g *group) resolve(r *route, e form) form { return (&solver{&g.routing, r.solved}).resolve(e) }
