package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// The two linear programs. Both give each member f of a group a potential P_f, an unknown form over its sizes, and
// let a route borrow an unknown multiple of each atom that it passes, provided that the atom's total is known already.
//
// Pool bounds the sum, over all activations, of some weight w. Its routes must imply
//
//	P_f(sizes) + borrowed >= w + R_f(results) + the sum over visits to g of (P_g(sizes) - R_g(results))
//
// where R is credit handed back to the caller, which makes a parser that returns its unread tokens linear. Stop a run
// at any point and add up the inequalities of its activations: every inner P and R cancels. So each prefix of the run
// has a weight of at most P_f(input) + all that can be borrowed, and since every call costs a step, the run ends.
//
// Cap bounds the largest value of an atom. P_f + borrowed must cover the atom, and the potential of each callee.
//
// Borrowing uses only totals that were proved earlier, so a quantity that feeds its own growth never gets one.
type potentials struct {
	*program
	group   *group
	own     [][]unknown // by member: one for each of its sizes, and then its constant
	weighed []weighing  // in a pool, one for each claim
}

type weighing struct {
	route  *route
	weight form
}

// A loan is the multiple of an atom that routes may borrow.
type loan struct {
	*atom
	times unknown
}

// The priorities below those of ranks.
const (
	creditPriority = -1
	tiePriority    = -2
	otherPriority  = -3
)

// A freedom says how far a potential may stray from having no negative coefficients.
type freedom uint8

const (
	nonNegative      freedom = iota
	negativeConstant         // for a size that is smaller than the input's
	anySign                  // for an integer
)

const lowestConstant = -2

// newPotentials begins a linear program. If only is not nil, the other members' potentials hardly count.
func (g *group) newPotentials(borrow bool, free freedom, only *function) *potentials {
	p := &potentials{program: g.newProgram(), group: g, own: make([][]unknown, len(g.members))}
	for _, f := range g.members {
		priority := func(r rank) int {
			if only != nil && f != only {
				return otherPriority
			}
			return r
		}
		sizes := g.sizesOf(f)
		g.Spend(2 + 2*len(sizes))
		own := g.scratch.unknowns.Grow(nil, len(sizes)+1)
		for i, v := range sizes {
			r := priority(g.rankOf(v))
			switch {
			case v.signed() && free == anySign:
				own = append(own, unknown{p.column(r), p.column(r), 0})
			case v.signed():
				own = append(own, fixed(0))
			case free == anySign && i < len(f.params):
				own = append(own, p.from(-1, r))
			default:
				own = append(own, p.from(0, r))
				// Among equals, a later variable is a part of an earlier one more often than the reverse.
				p.problem.Minimise(tiePriority, lp.Term{Column: own[i].plus, Coefficient: int64(len(sizes) - i)})
			}
		}
		p.own[f.member] = append(own, p.from(int64(min(free, 1))*lowestConstant, priority(0)))
	}
	if borrow {
		p.borrow()
	}
	return p
}

// borrow gives an unknown to each atom that has a total, at the price of that total.
func (p *potentials) borrow() {
	for _, a := range p.group.atoms {
		if a.loan = fixed(0); a.total == nil {
			continue
		}
		u := p.from(0, creditPriority)
		a.loan, p.loans = u, append(p.loans, loan{a, u})
		for _, total := range a.total {
			p.Spend(len(total))
			for i := range total {
				price := fitting(total[i].coefficient.Ceil())
				p.problem.Minimise(p.rankOf(total[i].monomial.factors()...), lp.Term{Column: u.plus, Coefficient: price})
			}
		}
	}
}

// addPotential adds sign * P_f(sizes) to the claim.
func (p *potentials) addPotential(sign int64, f *function, sizes []form) {
	own := p.own[f.member]
	for i, size := range sizes {
		p.add(sign, own[i], size)
	}
	p.add(sign, own[len(sizes)], constant(1))
}

// addFunds adds what a route has to spend.
func (p *potentials) addFunds(r *route) {
	p.addPotential(1, r.fn, r.sizes)
	if len(p.loans) > 0 {
		p.group.eachAtom(r, func(a *atom, value form) { p.add(1, a.loan, value) })
	}
}

func (p *program) addEach(sign int64, unknowns []unknown, forms []form) {
	for i, f := range forms {
		p.add(sign, unknowns[i], f)
	}
}

// appendBorrowed appends the totals of what a solution borrows, for a run that begins at f.
func (p *potentials) appendBorrowed(sum []summand, f *function, solution []lp.Number) []summand {
	before := len(sum)
	for _, l := range p.loans {
		if k := l.times.in(solution); k.Sign() > 0 {
			for _, s := range l.total[f.member] {
				sum = append(sum, summand{s.monomial, s.coefficient.Mul(k)})
			}
		}
	}
	p.Spend(len(p.loans) + len(sum) - before)
	return sum
}

// conclusion is conclude, for a program that is not needed again.
func (p *potentials) conclusion() bound {
	defer p.release()
	return p.conclude()
}

// conclude solves a program whose potentials are never negative, and returns its bound or nil.
func (p *potentials) conclude(more ...lp.Row) bound {
	solution, ok := p.solve(more...)
	if !ok {
		return nil
	}
	return project(p.group.members, func(f *function) polynomial {
		total := p.appendBorrowed(make([]summand, 0, 8), f, solution)
		for i, v := range append(p.sizesOf(f), 0) {
			total = appendMultiple(total, p.own[f.member][i].in(solution), v)
		}
		return append(polynomial(nil), gather(total)...)
	})
}

// appendMultiple adds k * v to a sum, or just k if v is zero.
func appendMultiple(sum []summand, k lp.Number, v variable) []summand {
	if k.Sign() == 0 {
		return sum
	}
	return append(sum, summand{monomial{v}, k})
}

// pool returns the program that bounds the sum of a weight over all activations.
func (g *group) pool(borrow bool, weight func(*route) form) *potentials {
	p := g.newPotentials(borrow, nonNegative, nil)
	var credits [][]unknown
	if g.usesResults && !g.memoised { // a result that is looked up has not been paid for
		credits = project(g.members, func(f *function) []unknown {
			onResults := project(f.results[returns], func(result slot) unknown {
				if result.key == nil {
					return fixed(0)
				}
				return p.from(0, noPriority)
			})
			return append(onResults, project(f.leftovers, func(form) unknown { return p.from(0, noPriority) })...)
		})
	}
	for _, r := range g.routes {
		if r.echo && credits == nil {
			continue
		}
		w := weight(r) // before the claim is begun, since to find it may take a program of its own
		p.weighed = g.routing.weighings.Append(p.weighed, weighing{r, w})
		p.add(-1, fixed(1), w)
		p.addFunds(r)
		if credits != nil && r.exit == returns {
			p.addEach(-1, credits[r.fn.member], append(slices.Clip(r.results), r.left...))
		}
		for i, v := range r.visits {
			p.addPotential(-1, v.callee, v.sizes)
			if credits != nil && v.exit == returns && (!r.atCall || i < len(r.visits)-1) {
				p.addEach(1, credits[v.callee.member], append(slices.Clip(v.results), v.left...))
			}
		}
		p.follows(r.facts)
	}
	return p
}

// reweigh makes a pool that of another weight, which is quicker than to build one. It reports whether it could.
func (p *potentials) reweigh(weight func(*route) form) bool {
	p.Spend(len(p.weighed))
	for i := range p.weighed {
		old := &p.weighed[i]
		if now := weight(old.route); !now.equal(old.weight) {
			if !p.amend(i, 1, old.weight) || !p.amend(i, -1, now) {
				return false
			}
			old.weight = now
		}
	}
	return true
}

// descent returns the program in which each callee's potential is covered by its caller's, with some to spare.
func (g *group) descent(borrow bool, spare int64) *potentials {
	p := g.newPotentials(borrow, nonNegative, nil)
	for _, r := range g.routes {
		if r.atCall {
			last := r.visits[len(r.visits)-1]
			p.addFunds(r)
			p.addPotential(-1, last.callee, last.sizes)
			p.add(-1, fixed(spare), constant(1))
			p.follows(r.facts)
		}
	}
	return p
}

// capOwn bounds the largest value of one of a member's sizes. The program, a descent, can be used again.
func (p *potentials) capOwn(f *function, size variable) bound {
	return p.conclude(p.own[f.member][slices.Index(p.sizesOf(f), size)].row(1, -1))
}

// capAt bounds the largest value of an atom at a call.
func (g *group) capAt(a *atom, borrow bool) bound {
	p := g.descent(borrow, 0)
	for _, r := range g.routes {
		if value, passed := g.valueOn(r, a); passed && !r.echo {
			p.addFunds(r)
			p.add(-1, fixed(1), value)
			p.follows(r.facts)
		}
	}
	return p.conclusion()
}
