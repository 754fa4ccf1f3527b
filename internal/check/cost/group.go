package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
	"github.com/tarry/tarry/internal/core"
)

// A group is some functions that call one another, or one that is not recursive. Its callees are summarised already.
type group struct {
	*analysis
	members   []*function
	size      int // the operations in its source
	recursive bool
	catches   bool // it may go on after an exception from one of its own calls
	divides   bool // by something that is no literal
	sizesOnly bool // it computes a global, whose steps count towards no run
	isEntry   bool // so nobody can meet a requirement

	grown, fromGlobals growth // by one activation
	calendarUses       []calendarUse

	usesResults    bool // something happens after a call into the group returns
	countedAtFirst bool // the first attempt failed for some other reason than its calls
	memoised       bool
	activations    bound // if they were counted by other means than Pool

	// What build finds.
	routes   []*route
	products []*step // the calls outside the group whose costs are not linear
	blocked  *step   // a call of a function that has no bound
	unproven []unproven
	builds   int

	atoms   []*atom
	onEntry [][]*atom // by member: the constant 1, and then each of its sizes, or nil for an integer or a room
	filled  filling
	totals  int   // how often a total has improved
	once    bound // the constant 1
}

// unproven is a requirement that a call is not known to meet.
type unproven struct {
	at       *step
	required form
}

func (a *analysis) newGroup(recursive bool, members ...*function) *group {
	g := a.scratch.groups.New(group{analysis: a, recursive: recursive})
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
	g.findDateGaps()
	if g.solveAtSight() {
		return
	}
	if g.once = g.constantBound(1); g.attempt() || g.sizesOnly {
		return
	}
	why := g.explain()
	g.countedAtFirst = why.Code != uncountedCalls
	for _, f := range g.members {
		f.refusal = why
	}
	if g.blocked == nil && !g.isEntry {
		g.speculate(g.attemptWithSigns)
	}
}

// solveAtSight summarises a function that needs no linear program: it has no results to bound, and its paths learn
// nothing and are charged only for its own sizes. The least cost is then the one that just covers each path's.
func (g *group) solveAtSight() bool {
	f := g.members[0]
	if g.recursive || len(f.results[returns])+len(f.results[raises])+len(f.context) > 0 {
		return false
	}
	plain := func(v variable) bool { return f.isParam(v) && g.about(v).axiom == nil }
	var dearest form
	for _, p := range f.paths {
		cost := constant(p.spent)
		for _, s := range p.steps {
			switch e := s.event.(type) {
			case finding:
			case charge:
				cost = cost.plus(e.form)
			default:
				return false
			}
		}
		if g.Spend(1 + len(p.steps)); !cost.over(plain) {
			return false
		}
		dearest = dearest.covering(cost)
	}
	if !g.sizesOnly {
		f.costs = []estimate{{linear: dearest}}
	}
	return true
}

// speculate makes a further attempt, within a part of the budget. If that fails, the summaries stay as they were.
func (g *group) speculate(attempt func() bool) {
	succeeded := false
	before, budget := project(g.members, func(f *function) summary { return f.summary }), g.budget
	finished := g.guard(speculativeWork, func() { succeeded = attempt() })
	if g.budget = budget; !finished || !succeeded {
		for i, old := range before {
			g.members[i].summary = old
		}
	}
}

// survey notes what the members have in common.
func (g *group) survey() {
	g.grown = g.grown.then(g.fromGlobals)
	var longest int64
	waits := false
	for _, f := range g.members {
		longest = max(longest, f.longest)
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
		if f.longest, f.grown = longest, g.grown; g.recursive {
			f.grown = project(g.grown, func(l lengthening) lengthening { return lengthening{l.key, unlimited} })
		}
		if waits {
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
	return g.findGaps(true) && g.solve() || g.solveWithin(g.periodic()) ||
		g.recursesTwice() && (g.solveWithin(g.paired()) || g.solveByMemo() || g.solveBySplitting())
}

// solveWithin finishes a failed attempt, if there is now a limit on the activations.
func (g *group) solveWithin(limit bound) bool {
	if limit == nil || g.blocked != nil || len(g.unproven) > 0 {
		return false
	}
	g.limitActivations(limit)
	g.boundResults()
	return g.boundCost()
}

// solve bounds the members' results, and then their costs.
func (g *group) solve() bool {
	g.atomNamed, g.activations, g.memoised = emptied(g.atomNamed), nil, false
	for _, f := range g.members {
		f.costs, f.bounds, f.unbounded = nil, [stops][]estimate{}, nil
	}
	if !g.recursive {
		g.activations = g.once
	}
	g.build()
	if (g.blocked != nil || len(g.unproven) > 0) && !g.sizesOnly {
		return false
	}
	if g.recursive {
		g.balance()
		limit := g.halving()
		if limit == nil {
			limit = g.countByPositions()
		}
		g.limitActivations(limit)
		g.boundItems()
	}
	g.boundResults()
	return !g.sizesOnly && g.boundCost()
}

// limitActivations records a bound on the number of activations, which holds at every point in them too.
func (g *group) limitActivations(limit bound) {
	g.activations, g.filled, g.totals = limit, unfilled, g.totals+1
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

// rounds returns the routes that end at a call into the group. They last until routes are next built.
func (g *group) rounds() []*route {
	return slices.DeleteFunc(g.routing.lists.List(g.routes...), func(r *route) bool { return !r.atCall })
}

func (g *group) recursesTwice() bool {
	return slices.ContainsFunc(g.routes, func(r *route) bool { return len(r.visits) > 1 })
}

// solveBySplitting adds the gap <n - 1> for each argument's count n. Two halves that are neither empty have one less
// of it than the whole, which counts the calls of a merge sort, or of a walk that pushes a node down into both branches.
func (g *group) solveBySplitting() bool {
	if len(g.members) > 1 {
		return false
	}
	f, added := g.members[0], false
	for _, input := range f.inputs {
		input.eachLeaf(func(leaf *value) {
			if count := leaf.size(leaf.typ); !count.isConstant() && leaf.typ != core.IntType {
				added = g.addGap(f, count.shifted(-1)) || added
			}
		})
	}
	return added && g.solve()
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
	defer plain.release()
	linear := plain.conclude()
	if worst, _ := g.leading(linear); g.recursive && worst > 0 && (g.activations != nil || worst > 1) {
		g.fill(factorsOnly) // the calls may be counted by something better than pays for them
		if g.activations != nil || worst >= openEnded {
			g.fill(ownSizes)
		}
		g.improve(&linear, g.pool(true, weight).conclusion())
	}
	cost := g.untilFound(func() bound {
		if linear == nil || g.filled > factorsOnly {
			g.improve(&linear, g.pool(true, weight).conclusion())
		}
		return linear.plusTimes(lp.Int(1), g.productsCost())
	}, linear != nil && len(g.products) == 0)
	if cost == nil {
		return false
	}
	for i, f := range g.members {
		f.costs, f.memoised = []estimate{cost[i].roundedUp()}, g.memoised
	}
	g.findLeastWaits()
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
	const mostSizes, mostRoutes = 8, 32
	if !spare || len(banned) == 0 || len(banned) > mostSizes || len(g.routes) > mostRoutes {
		return
	}
	for i, other := range plain.conclude(banned...) {
		g.members[i].costs = append(g.members[i].costs, other.roundedUp())
	}
}

func (g *group) findLeastWaits() {
	seen := make([]bool, len(g.members))
	for _, r := range g.routes {
		if f := r.fn; r.exit == returns && (!seen[f.member] || r.waits < f.leastWaits) {
			f.leastWaits, seen[f.member] = r.waits, true
		}
	}
	for _, f := range g.members {
		f.leastWaits += g.joinedWaits(f)
	}
}
