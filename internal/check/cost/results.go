package cost

import (
	"cmp"
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
	"github.com/tarry/tarry/internal/core"
)

// Results are bounded by Pool with no weight, on the routes that end by one exit: an induction over the calls that
// have returned, which concludes R_f(results) <= P_f(sizes) + all that can be borrowed. A result that has no bound is
// no error until something walks it.

// A target is a sum of results to be bounded from above, or an integer from below.
type target struct {
	fn    *function // or nil for every member
	exit  exit
	slots []int
	sign  int64 // for an integer; zero for counts
}

// With no more counts than this, each bound takes in as much of the other counts as it can for nothing.
const fewCounts = 6

const maxIntegerResults = 4

// With more members than this, as in a state machine, a program for each would take quadratic time.
const fewMembers = 6

// targets lists each integer, each count, and each sum of the counts for one key.
func targets(f *function, end exit) (list []target) {
	results := f.results[end]
	integers := 0
	for i, result := range results {
		if result.key == nil {
			if integers++; integers <= maxIntegerResults {
				list = append(list, target{f, end, []int{i}, -1}, target{f, end, []int{i}, 1})
			}
			continue
		}
		list = append(list, target{f, end, []int{i}, 0})
		var alike []int
		for j, other := range results {
			if other.key == result.key {
				alike = append(alike, j)
			}
		}
		if len(alike) > 1 && alike[0] == i {
			list = append(list, target{f, end, alike, 0})
		}
		for j, other := range results { // what is put on a queue may have been paid for in room
			if result.key == roomKey && other.key != nil && other.key.Role == core.ListRole {
				list = append(list, target{f, end, []int{j, i}, 0})
			}
		}
	}
	return list
}

// boundResults tries every target without borrowing and then with it, and begins again after any success.
func (g *group) boundResults() {
	var pending []target
	for _, f := range g.members {
		pending = append(append(pending, targets(f, returns)...), targets(f, raises)...)
	}
	if len(g.members) > fewMembers {
		pending = g.boundTogether(pending)
	}
	first := unfilled
	if g.recursive && g.activations != nil {
		first = factorsOnly // borrowing may make a bound constant
	}
	widened := false
	for level := first; len(pending) > 0 && level <= everySize; level++ {
		g.fill(level)
		before := len(pending)
		pending = g.boundTargets(pending, level > unfilled)
		switch {
		case len(pending) < before && g.usesResults:
			g.build()
			level = first - 1
		case !widened && g.addIntegerGaps(pending):
			g.build()
			level, widened = first-1, true
		case level > unfilled && !g.recursive, level >= ownSizes && all(pending, func(t target) bool { return t.sign != 0 }):
			level = everySize
		}
	}
	before := len(pending)
	for left := before + 1; len(pending) < left; { // one size may be needed to count the copies for another
		left = len(pending)
		pending = slices.DeleteFunc(pending, g.boundResultByCopies)
	}
	if len(pending) < before && g.usesResults {
		g.build()
	}
	for _, t := range pending {
		if len(t.slots) == 1 {
			g.explainResult(t)
		}
	}
}

// addIntegerGaps gives <x>, or <-x>, for each integer parameter x of a function whose integer result has no bound,
// as the larger of two has none otherwise.
func (g *group) addIntegerGaps(pending []target) (added bool) {
	for _, t := range pending {
		for _, param := range t.fn.params {
			if t.sign != 0 && param.variable.signed() && len(t.fn.gaps) < maxGaps/2 {
				added = g.addGap(t.fn, param.variable.form().times(t.sign)) || added
			}
		}
	}
	return added
}

// boundTargets returns the targets that it could not bound. Those for the counts of one result share a program.
func (g *group) boundTargets(pending []target, borrow bool) (failed []target) {
	var p *resultProgram
	for _, t := range pending {
		if p == nil || t.sign != 0 || p.sign != 0 || p.fn != t.fn || p.exit != t.exit {
			if p != nil {
				p.release()
			}
			p = g.newResultProgram(t, borrow)
		}
		inFull := func(i int) lp.Row { return p.credits[t.fn.member][i].row(cmp.Or(t.sign, 1), -1) }
		solution, ok := p.solve(project(t.slots, inFull)...)
		if !ok {
			failed = append(failed, t)
			continue
		}
		t.fn.addBound(t.exit, p.estimate(t.fn, solution))
	}
	p.release()
	return failed
}

// boundTogether bounds the same counts of every member's result by one program, and returns the targets that are left.
func (g *group) boundTogether(pending []target) []target {
	before := len(pending)
	for _, first := range targets(g.members[0], returns) {
		if first.fn = nil; first.sign != 0 {
			continue
		}
		p := g.newResultProgram(first, false)
		alike := func(t target) bool { return t.exit == returns && t.sign == 0 && slices.Equal(t.slots, first.slots) }
		together := slices.DeleteFunc(slices.Clone(pending), func(t target) bool { return !alike(t) })
		if solution, ok := p.solve(); ok {
			for _, t := range together {
				t.fn.addBound(returns, p.estimate(t.fn, solution))
			}
			pending = slices.DeleteFunc(pending, alike)
		}
	}
	if len(pending) < before && g.usesResults {
		g.build()
	}
	return pending
}

func (f *function) addBound(end exit, b estimate) {
	same := func(other estimate) bool {
		return other.higher == nil && b.higher == nil && other.linear.equal(b.linear)
	}
	if !slices.ContainsFunc(f.bounds[end], same) {
		f.bounds[end] = append(f.bounds[end], b)
	}
}

type resultProgram struct {
	*potentials
	target
	credits [][]unknown // R, by member and result
}

func (g *group) newResultProgram(t target, borrow bool) *resultProgram {
	free := negativeConstant
	if t.sign != 0 {
		free = anySign
	}
	p := &resultProgram{potentials: g.newPotentials(borrow, free, t.fn), target: t}
	for _, f := range g.members {
		credits := g.scratch.unknowns.Make(len(f.results[t.exit]))
		for i := range credits {
			credits[i] = p.newCredit(f, i)
		}
		p.credits = append(p.credits, credits)
	}
	for _, r := range g.routes {
		if r.exit != t.exit {
			continue
		}
		p.addFunds(r)
		p.addEach(-1, p.credits[r.fn.member], r.results)
		for _, v := range p.contributors(r) {
			p.addPotential(-1, v.callee, v.sizes)
			p.addEach(1, p.credits[v.callee.member], v.results)
		}
		p.follows(r.facts)
	}
	return p
}

func (p *resultProgram) newCredit(f *function, i int) unknown {
	results := f.results[p.exit]
	switch isInteger := results[i].key == nil; {
	case isInteger != (p.sign != 0), isInteger && f == p.fn && i != p.slots[0]:
		return fixed(0)
	case p.fn == nil && slices.Contains(p.slots, i), isInteger && f == p.fn:
		return fixed(cmp.Or(p.sign, 1))
	case p.fn == nil:
		return fixed(0)
	case isInteger && p.sign < 0:
		return unknown{noColumn, p.column(noPriority), 0}
	case isInteger || f != p.fn || len(results) > fewCounts:
		return p.from(0, noPriority)
	}
	u := unknown{noColumn, p.column(creditPriority), 1}
	p.problem.Require(u.row(1, 0))
	return u
}

// contributors returns the visits whose results can reach a route's own. To the others, the induction need not apply.
func (p *resultProgram) contributors(r *route) (visits []visit) {
	if len(r.visits) == 0 {
		return nil
	}
	needed := map[variable]bool{}
	grew := false
	need := func(f form) {
		for _, t := range f.terms {
			grew, needed[t.variable] = grew || !needed[t.variable], true
		}
	}
	for i, result := range r.results {
		if p.credits[r.fn.member][i] != fixed(0) {
			need(result)
		}
	}
	isNeeded := func(f form) bool { return f.mentions(func(v variable) bool { return needed[v] }) }
	contributes := func(v visit) bool { return v.exit == p.exit && slices.ContainsFunc(v.results, isNeeded) }
	limits := func(t term) bool {
		gives := func(v visit) bool { return slices.Contains(v.call.results, t.variable) }
		return needed[t.variable] && !t.nonNegative() && (!t.variable.signed() || !slices.ContainsFunc(r.visits, gives))
	}
	for grew && !all(r.visits, contributes) {
		grew = false
		p.Spend(len(r.facts) + len(r.visits))
		for _, v := range r.visits {
			if contributes(v) {
				for _, size := range v.sizes {
					need(size)
				}
			}
		}
		for _, f := range r.facts {
			if slices.ContainsFunc(f.terms, limits) {
				need(f)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.visits), func(v visit) bool { return !contributes(v) })
}

// estimate returns P_f + borrowed - R_f, scaled to whole numbers.
func (p *resultProgram) estimate(f *function, solution []lp.Number) estimate {
	signed := make([]summand, 0, 8)
	for i, v := range append(p.sizesOf(f), 0) {
		signed = appendMultiple(signed, p.own[f.member][i].in(solution), v)
	}
	for i, result := range f.results[p.exit] {
		signed = appendMultiple(signed, p.credits[f.member][i].in(solution).Neg(), result.variable)
	}
	whole := gather(p.appendBorrowed(signed, f, solution))
	// Rounding up loses a little, so it is left for the odd denominator that is not small.
	const maxScale = 1000
	scale := int64(1)
	for _, s := range whole {
		denominator, small := s.coefficient.Denominator()
		if small && denominator/lp.GCD(scale, denominator) <= maxScale/scale {
			scale *= denominator / lp.GCD(scale, denominator)
		} else if s.monomial[0].signed() {
			return estimate{}
		}
	}
	return whole.scaled(lp.Int(scale)).roundedUp()
}

// ceilingOf returns a polynomial in f's sizes that is at least one of its counts.
func ceilingOf(f *function, end exit, result variable) (polynomial, bool) {
	for _, b := range f.bounds[end] {
		isResult := func(t term) bool {
			return slices.ContainsFunc(f.results[end], func(s slot) bool { return s.variable == t.variable })
		}
		rest := b.linear.keeping(func(t term) bool { return !isResult(t) || t.coefficient > 0 })
		rest.constant = max(rest.constant, 0)
		if k := -b.linear.coefficient(result); k > 0 && rest.evident() && !slices.ContainsFunc(rest.terms, isResult) &&
			!b.linear.mentions(variable.signed) {
			return polynomialOf(rest).plus(b.higher).scaled(lp.Int(k).Inverse()), true
		}
	}
	return nil, false
}

// likelyFacts guesses that two results differ by at most one, as the halves of a list do, and that an integer result
// lies on one side of an integer parameter, as the end of a scan does of its start.
func (g *group) likelyFacts(f *function) (guesses []form) {
	results := f.results[returns]
	for _, t := range targets(f, returns) {
		first := results[t.slots[0]]
		switch {
		case len(t.slots) == 2 && first.key == results[t.slots[1]].key && first.key != core.StringType && g.usesResults:
			excess := first.variable.form().minus(results[t.slots[1]].variable.form())
			guesses = append(guesses, excess, excess.shifted(1), excess.times(-1), excess.times(-1).shifted(1))
		case t.sign != 0:
			for _, param := range f.params {
				if param.variable.signed() && len(guesses) < maxGuesses {
					guesses = append(guesses, first.variable.form().minus(param.variable.form()).times(t.sign))
				}
			}
		}
	}
	return guesses
}

// balance assumes the likely facts at recursive calls, and drops those that fail until the rest hold.
func (g *group) balance() {
	guessed := false
	for _, f := range g.members {
		for _, guess := range g.likelyFacts(f) {
			f.bounds[returns], guessed = append(f.bounds[returns], estimate{linear: guess}), true
		}
	}
	for guessed {
		g.build()
		guessed = false
		for _, r := range g.routes {
			if r.exit != returns {
				continue
			}
			s := r.fn.resultsAs(r.results)
			for i, param := range r.fn.params { // an equation may have taken one out of the facts
				s.bind(param.variable, r.sizes[i])
			}
			r.fn.bounds[returns] = slices.DeleteFunc(r.fn.bounds[returns], func(b estimate) bool {
				fails := !g.proves(r.facts, s.apply(b.linear))
				guessed = guessed || fails
				return fails
			})
		}
	}
}
