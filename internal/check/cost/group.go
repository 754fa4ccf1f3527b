package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// A group is some functions that call one another, or one that is not recursive. Its callees are summarised already.
type group struct {
	*analysis
	members   []*function
	recursive bool
	catches   bool // it may go on after an exception from one of its own calls
	sizesOnly bool // it computes a global, whose steps count towards no run
	isEntry   bool // so nobody can meet a requirement

	usesResults bool // something happens after a call into the group returns
	memoised    bool
	activations bound // if they were counted by other means than Pool

	// What build finds.
	routes   []*route
	products []*step // the calls outside the group whose costs are not linear
	blocked  *step   // a call of a function that has no bound
	unproven []unproven
	builds   int

	atoms     []*atom
	atomNamed map[atomName]*atom
	onEntry   [][]*atom // by member: the constant 1, and then each of its sizes, or nil for an integer
	filled    filling
}

// unproven is a requirement that a call is not known to meet.
type unproven struct {
	at       *step
	required form
}

func (a *analysis) newGroup(recursive bool, members ...*function) *group {
	g := &group{analysis: a, recursive: recursive}
	for _, f := range members {
		g.add(f)
	}
	return g
}

func (g *group) add(f *function) {
	f.member = len(g.members)
	g.members = append(g.members, f)
}

func (g *group) has(f *function) bool { return f.member < len(g.members) && g.members[f.member] == f }

// summarise gives each member its summary, from its paths.
func (g *group) summarise() {
	g.survey()
	g.findGaps(false)
	if g.attempt() || g.sizesOnly {
		return
	}
	refusal := g.explain()
	plain := project(g.members, func(f *function) summary { return f.summary })
	if g.blocked != nil || g.isEntry || !g.attemptWithSigns() {
		for i, f := range g.members {
			f.summary = plain[i]
		}
	}
	for _, f := range g.members {
		f.refusal = refusal
	}
}

// survey notes what the members have in common.
func (g *group) survey() {
	var made stringsMade
	waits := false
	for _, f := range g.members {
		made.add(f.strings)
		for _, p := range f.paths {
			for i, s := range p.steps {
				c, isCall := s.event.(*call)
				waits = waits || s.event == wait{} || isCall && c.callee.waits != 0
				if isCall && g.has(c.callee) && (i < len(p.steps)-1 || !passesOn(c, p)) {
					g.usesResults = true
				}
			}
		}
	}
	for _, f := range g.members {
		if f.strings = made; waits {
			f.waits = g.newCount()
			g.about(f.waits).rank = openEnded
		}
	}
}

// passesOn reports whether a path ends with just the results of a call.
func passesOn(c *call, p path) bool {
	return slices.EqualFunc(p.results, c.results, func(result form, v variable) bool { return result.lone() == v })
}

// attempt looks for a summary under the members' present requirements, by ever more costly means.
func (g *group) attempt() bool {
	if g.solve() {
		return true
	}
	if !g.recursive || g.sizesOnly || g.blocked != nil || len(g.unproven) > 0 || g.countable() {
		return false
	}
	if g.findGaps(true) && g.solve() {
		return true
	}
	return g.recursesTwice() && (g.solveBySplitting() || g.solveByMemo())
}

// solve bounds the members' results, and then their costs.
func (g *group) solve() bool {
	g.atomNamed, g.activations, g.memoised = map[atomName]*atom{}, nil, false
	for _, f := range g.members {
		f.costs, f.bounds, f.unbounded = nil, [stops][]estimate{}, nil
	}
	if !g.recursive {
		g.activations = g.constantBound(1)
	}
	g.build()
	if (g.blocked != nil || len(g.unproven) > 0) && !g.sizesOnly {
		return false
	}
	if g.recursive {
		g.balance()
		g.limitActivations(g.halving())
	}
	g.boundResults()
	return !g.sizesOnly && g.boundCost()
}

// limitActivations records a bound on the number of activations, which holds at every point in them too.
func (g *group) limitActivations(limit bound) {
	g.activations, g.filled = limit, unfilled
	for _, a := range g.atoms {
		if a.size == 0 {
			g.improve(&a.total, limit)
		}
	}
}

func (g *group) countable() bool {
	g.fill(everySize)
	return all(g.onEntry, func(own []*atom) bool { return own[0].total != nil })
}

func (g *group) recursesTwice() bool {
	return slices.ContainsFunc(g.routes, func(r *route) bool { return len(r.visits) > 1 })
}

// solveBySplitting adds the gap <n - 1> for each length n. Two halves that are neither empty have one less of it
// than the whole, which counts the calls of a merge sort.
func (g *group) solveBySplitting() bool {
	before := project(g.members, func(f *function) []gap { return f.gaps })
	added := false
	for _, f := range g.members {
		for _, length := range g.lengths(f) {
			added = g.addGap(f, length.form().shifted(-1)) || added
		}
	}
	if !added || g.solve() {
		return added
	}
	for i, f := range g.members {
		f.gaps = before[i]
	}
	return g.solve()
}

// lengths returns the sizes of f that are lengths of sequences.
func (a *analysis) lengths(f *function) (lengths []variable) {
	for _, input := range f.inputs {
		input.eachLeaf(func(leaf *value) {
			if a.hasLength(leaf.typ) {
				lengths = append(lengths, leaf.size(leaf.typ).lone())
			}
		})
	}
	return lengths
}

// boundCost pools the linear costs, and adds the totals of the others.
func (g *group) boundCost() bool {
	weight := func(r *route) form { return r.cost }
	plain := g.pool(false, weight)
	linear := plain.conclude()
	if worst, _ := g.leading(linear); g.recursive && worst > 0 && (g.activations != nil || worst > 1) {
		g.fill(factorsOnly) // the calls may be counted by something better than pays for them
		if g.activations != nil || worst >= openEnded {
			g.fill(ownSizes)
		}
		g.improve(&linear, g.pool(true, weight).conclude())
	}
	cost := g.untilFound(func() bound {
		if linear == nil || g.filled > factorsOnly {
			g.improve(&linear, g.pool(true, weight).conclude())
		}
		return linear.plusTimes(lp.Int(1), g.productsCost())
	}, linear != nil && len(g.products) == 0)
	if cost == nil {
		return false
	}
	for i, f := range g.members {
		f.costs, f.leastWaits = []estimate{cost[i].roundedUp()}, g.leastWaits(f)
	}
	if len(g.products) == 0 && !g.isEntry {
		g.addAlternative(plain, cost)
	}
	return true
}

// untilFound fills in more and more atoms until find succeeds. If ready, it may need none.
func (g *group) untilFound(find func() bound, ready bool) bound {
	if ready {
		return find()
	}
	for level := max(g.filled, factorsOnly); level <= everySize; level++ {
		g.fill(level)
		if found := find(); found != nil || !g.recursive {
			return found
		}
	}
	return nil
}

func (g *group) productsCost() bound {
	total := make(bound, len(g.members))
	for _, at := range g.products {
		c := at.event.(*call)
		for _, f := range g.members {
			if g.atomNamed[atomName{f, c, 0}] != nil {
				total = total.plusTimes(lp.Int(1), g.totalOf(f, c, c.callee.costs[0].higher))
			}
		}
	}
	return total
}

// addAlternative looks for a second linear cost in other sizes than the first. A function that walks two values side
// by side is paid for by either, and only its caller knows which is cheaper.
func (g *group) addAlternative(plain *potentials, cost bound) {
	var banned []lp.Row
	spare := false
	for i, f := range g.members {
		if cost[i].degree() > 1 {
			return
		}
		for j, size := range g.sizesOf(f) {
			if f.costs[0].mentions(size) {
				banned = append(banned, plain.own[i][j].row(-1, 0))
			} else {
				spare = spare || !size.signed()
			}
		}
	}
	if !spare || len(banned) == 0 {
		return
	}
	for i, other := range plain.conclude(banned...) {
		g.members[i].costs = append(g.members[i].costs, other.roundedUp())
	}
}

func (g *group) leastWaits(f *function) (least int64) {
	first := true
	for _, r := range g.routes {
		if r.fn == f && r.exit == returns && (first || r.waits < least) {
			least, first = r.waits, false
		}
	}
	return least
}
