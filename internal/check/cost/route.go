package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A route is a path, or the beginning of one, as the linear programs read it: with its callees' summaries as facts,
// and with no equations.
//
// Every activation, however it ends and even if it never does, must lie on some route. A fact that holds only if the
// run gets that far would let a route be dropped as contradictory, and all the cost before that fact with it. So
// a route is cut off before each such fact, and at each call into the group.
type route struct {
	fn      *function
	facts   []form // each is at least zero
	sizes   []form // of fn
	cost    form   // with the linear part of the costs of callees outside the group
	visits  []visit
	passed  []passing // the atoms at its calls
	exit    exit
	results []form
	left    []form // its leftovers, if it returns
	waits   int64  // the fewest that it makes

	atCall bool // it ends as its last visit begins
	echo   bool // it costs no more than a route that was cut off from it

	steps  []*step
	solved substitution
}

// A visit is a call into the group.
type visit struct {
	*call
	place                *core.Place
	sizes, results, left []form // of the callee
}

type passing struct {
	atom *atom
	form form
}

// The most cases into which choices may split one path.
const (
	maxCases          = 4
	maxRecursiveCases = 16
)

// A router turns one path into routes.
type router struct {
	*group
	route  // so far, with its equations still in it
	cases  [][]fact
	stated []*axiom
	spent  int64 // the constant cost at the last cut
	dirty  bool  // there has been some other cost since
	waited form  // the waits that W has to cover
	pass   int32 // over the paths of its function
}

// A cut is a point in a step at which a route may end.
type cut uint8

const (
	beforeFacts cut = 1 << iota
	atCall
	beforeResults
)

// build finds the group's routes afresh, from what is now known of it.
func (g *group) build() {
	g.routes, g.products, g.blocked, g.unproven, g.filled = nil, nil, nil, nil, unfilled
	g.routing.reset()
	g.listOwnAtoms()
	for _, f := range g.members {
		r, pass, sizes := g.routing.routers.New(router{}), g.newPass(), g.formsOf(g.sizesOf(f))
		given := slices.Concat(f.context, project(f.requires, atLeastZero))
		for _, gap := range f.gaps {
			given = append(given, atMost(gap.form, gap.variable.form()))
		}
		for _, p := range f.paths {
			*r = router{group: g, route: route{fn: f, sizes: sizes}, spent: f.prepaid, pass: pass}
			r.cases = g.routing.cases.List(g.routing.facts.Grow(nil, len(given)+2*len(p.steps)))
			r.learn(given...)
			r.follow(p)
		}
	}
}

// formsOf returns a form for each variable, which lasts until routes are next built.
func (g *group) formsOf(variables []variable) []form {
	return projectIn(&g.routing.forms, variables, func(v variable) form { return form{terms: g.routing.terms.List(term{v, 1})} })
}

func (r *router) follow(p path) {
	stateAxioms := r.stateAxioms
	for i, s := range p.steps {
		r.steps = p.steps[:i+1]
		s.eachForm(stateAxioms)
		switch e := s.event.(type) {
		case test:
			r.learn(e.fact)
		case assumption:
			r.cut(s, beforeFacts)
			r.learn(e.facts...)
		case choice:
			if r.learn(e.common...); e.cases != nil {
				r.split(func(known []form) [][]fact {
					return slices.DeleteFunc(slices.Clone(e.cases), func(more []fact) bool { return r.excludes(known, more) })
				})
			}
		case clamp:
			r.place(e.variable, e.form, false)
		case charge:
			r.cost, r.dirty = r.cost.plus(e.form), true
		case wait:
			r.waits++
			if r.recursive {
				r.cut(s, beforeFacts)
				r.waited = r.waited.shifted(1)
			}
		case *call:
			r.call(s, e)
		}
		if len(r.cases) == 0 {
			return
		}
	}
	r.exit, r.results, r.echo = p.exit, p.results, !r.dirty && p.spent+r.fn.prepaid == r.spent
	if !r.recursive && r.exit != stops {
		r.results = r.routing.forms.List(r.results...)
		for i, result := range r.fn.results[r.exit] {
			if result.key != nil {
				r.results[i] = r.loosened(r.results[i])
			}
		}
	}
	for _, result := range r.results {
		r.stateAxioms(result)
	}
	if r.exit == returns && r.fn.leftovers != nil {
		r.left = r.leftBy(r.fn, r.fn.resultsAs(r.results))
	}
	if r.exit != stops || !r.echo {
		r.emit(p.spent)
	}
}

func (r *router) learn(facts ...fact) {
	for _, f := range facts {
		r.stateAxioms(f.form)
	}
	r.state(facts)
}

func (r *router) state(facts []fact) {
	for i, known := range r.cases {
		r.cases[i] = append(r.routing.facts.Grow(known, len(facts)), facts...)
	}
}

// given returns a case as inequalities, which last until the next call.
func (r *router) given(facts []fact) []form {
	r.known = r.routing.inequalities(r.known[:0], facts...)
	return r.known
}

// stateAxioms adds the axioms of a form's variables. Those of a parameter are worth knowing, but lead no further.
func (r *router) stateAxioms(f form) {
	pending := append(make([]form, 0, 8), f)
	for i := 0; i < len(pending); i++ {
		for _, t := range pending[i].terms {
			defined := r.about(t.variable).axiom
			if defined == nil || slices.Contains(r.stated, defined) {
				continue
			}
			r.Spend(1 + len(r.stated)/4)
			r.stated = r.routing.axioms.Append(r.stated, defined)
			if r.state(defined.facts); !r.fn.isParam(t.variable) {
				eachFact(defined.facts, func(f form) { pending = append(pending, f) })
			}
		}
	}
}

// split replaces each case by one for each of its alternatives, as long as the cases stay few.
// It reports whether it could for them all.
func (r *router) split(alternatives func(known []form) [][]fact) (complete bool) {
	limit := maxCases
	if r.recursive {
		limit = maxRecursiveCases
	}
	var cases [][]fact
	complete = true
	for i, facts := range r.cases {
		possible := alternatives(r.given(facts))
		if len(possible) > 1 && len(cases)+len(possible)+len(r.cases)-i-1 > limit {
			cases, complete = r.routing.cases.Append(cases, facts), false
			continue
		}
		for j, more := range possible {
			known := facts // which the last alternative may have
			if j < len(possible)-1 {
				known = slices.Clip(facts)
			}
			cases = r.routing.cases.Append(cases, append(r.routing.facts.Grow(known, len(more)), more...))
		}
	}
	r.cases = cases
	return complete
}

func (r *router) excludes(known []form, more []fact) bool {
	added := r.routing.inequalities(make([]form, 0, 8), more...)
	mentioned := form{terms: make([]term, 0, 16)}
	for _, f := range added {
		mentioned.terms = append(mentioned.terms, f.terms...)
	}
	return r.contradictory(append(r.concerning(known, mentioned), added...))
}

// cut emits the route so far, unless it has cost nothing since the last cut.
func (r *router) cut(s *step, at cut) {
	if s.pass != r.pass {
		s.pass, s.cuts = r.pass, 0
	}
	if (r.dirty || s.spent > r.spent || at == atCall) && s.cuts&at == 0 {
		s.cuts, r.exit, r.atCall = s.cuts|at, stops, at == atCall
		r.emit(s.spent - r.fn.prepaid)
		r.atCall = false
	}
	r.dirty, r.spent = false, s.spent
}

// emit adds a route for each case that is possible.
func (r *router) emit(spent int64) {
	for _, facts := range r.cases {
		if r.fn.waits != 0 {
			facts = append(facts, atMost(r.waited, r.fn.waits.form()))
		}
		s, route := solver{routing: &r.routing}, r.route
		r.Spend(4 * (len(facts) + len(r.sizes)*(2+2*len(r.visits))))
		if route.facts = s.eliminate(facts); r.impossible(route.facts) {
			continue
		}
		route.cost, route.solved = s.resolve(r.cost.shifted(spent)), s.solved
		if len(s.solved) > 0 {
			route.sizes, route.results, route.left = s.resolveAll(r.sizes), s.resolveAll(r.results), s.resolveAll(r.left)
			route.passed = projectIn(&s.passings, r.passed, func(p passing) passing { return passing{p.atom, s.resolve(p.form)} })
			route.visits = projectIn(&s.visits, r.visits, func(v visit) visit {
				return visit{v.call, v.place, s.resolveAll(v.sizes), s.resolveAll(v.results), s.resolveAll(v.left)}
			})
		}
		r.routes = s.lists.Append(r.routes, s.routes.New(route))
	}
}

// impossible reports whether some facts contradict one another. Only those that zero does not satisfy can start that.
func (r *router) impossible(facts []form) bool {
	doubtful := form{terms: make([]term, 0, 16)}
	for _, f := range facts {
		if f.constant < 0 && f.isConstant() {
			return true
		} else if f.constant < 0 {
			doubtful.terms = append(doubtful.terms, f.terms...)
		}
	}
	return len(doubtful.terms) > 0 && r.contradictory(r.concerning(facts, doubtful))
}

// possible reports whether the run can get this far.
func (r *router) possible() bool {
	return slices.ContainsFunc(r.cases, func(facts []fact) bool { return !r.impossible(r.given(facts)) })
}

func (r *router) provesAlways(f form) bool {
	return all(r.cases, func(facts []fact) bool {
		known := r.given(facts)
		return r.proves(known, f) || r.impossible(known)
	})
}

// call adds what a call costs, and then what is known of its results.
func (r *router) call(at *step, c *call) {
	callee, inGroup := c.callee, r.has(c.callee)
	s := r.bindArguments(c)
	for _, required := range callee.requires {
		if !r.provesAlways(s.apply(required)) {
			r.unproven = append(r.unproven, unproven{at, required})
			if !inGroup {
				return
			}
		}
	}
	for _, gap := range callee.gaps {
		if inGroup || callee.mentions(gap.variable) {
			s.bind(gap.variable, r.gapAt(s.apply(gap.form), inGroup))
		}
	}
	var waits form
	if callee.waits != 0 {
		waits = r.newCount().form()
		s.bind(callee.waits, waits)
		r.waited = r.waited.plus(waits)
	}
	if !inGroup {
		r.pay(at, c, s)
	}
	bounds := c.bindResults(&s)
	facts := r.routing.facts.Make(len(bounds))
	for i, b := range bounds {
		if facts[i].form = s.apply(b.linear); b.higher != nil {
			facts[i].form = facts[i].plus(r.nameProduct(c, i, b.higher, s))
		}
	}
	if inGroup {
		r.enter(at, c, s)
	}
	if c.exit == returns && callee.leastWaits > 0 && !inGroup && !c.detached {
		if r.waits += callee.leastWaits; r.recursive {
			facts = append(facts, atMost(constant(callee.leastWaits), waits))
		}
	}
	// A fact that results of no size satisfy is one that excludes nothing that came before.
	harmless := func(f fact) bool {
		return f.constant >= 0 && all(f.terms, func(t term) bool { return t.nonNegative() || slices.Contains(c.results, t.variable) })
	}
	if c.detached {
		facts = slices.DeleteFunc(facts, func(f fact) bool { return !harmless(f) })
	} else if !all(facts, harmless) {
		r.cut(at, beforeResults)
	}
	if r.learn(facts...); inGroup && c.exit == returns && callee.leftovers != nil {
		r.visits = slices.Clone(r.visits)
		r.visits[len(r.visits)-1].left = r.leftBy(callee, s)
	}
}

// pay adds the cost of a callee outside the group.
func (r *router) pay(at *step, c *call, s substitution) {
	r.dirty = true
	switch costs := c.callee.costs; len(costs) {
	case 0:
		if r.blocked == nil && r.possible() {
			r.blocked = at
		}
	case 1:
		r.cost = r.cost.plus(r.loosened(s.apply(costs[0].linear)))
		if c.callee.readsItem {
			r.passArguments(c, r.sizesOf(c.callee), s)
		}
		if costs[0].higher != nil {
			r.passArguments(c, costs[0].higher.variables(), s)
			if !slices.Contains(r.products, at) {
				r.products = append(r.products, at)
			}
		}
	default:
		cost := r.lesser(s.apply(costs[0].linear), s.apply(costs[1].linear))
		r.stateAxioms(cost)
		r.cost = r.cost.plus(cost)
	}
	r.stateAxioms(r.cost)
}

// enter adds a visit, and the route that ends there.
func (r *router) enter(at *step, c *call, s substitution) {
	sizes := r.sizesOf(c.callee)
	v := visit{c, at.place, projectIn(&r.routing.forms, sizes, s.at), r.formsOf(c.results), nil}
	// A size that is passed on unchanged is worth an atom where only the rounds that wait or use up room are counted.
	rare := r.fn.waits != 0 || len(r.fn.walks) > 0
	atoms := make([]variable, 0, 16)
	for i, size := range sizes {
		if r.worthAnAtom(size) && (rare || v.sizes[i].lone() != size) {
			atoms = append(atoms, size)
		}
	}
	r.passArguments(c, atoms, s)
	r.visits = r.routing.visits.Append(r.visits, v)
	r.cut(at, atCall)
}

func (r *router) passAtom(a *atom, f form) {
	if !slices.ContainsFunc(r.passed, func(p passing) bool { return p.atom == a }) {
		r.passed = r.routing.passings.Append(r.passed, passing{a, f})
	}
}

// passArguments makes atoms of a call, and of some of its callee's sizes there.
func (r *router) passArguments(c *call, sizes []variable, s substitution) {
	r.Spend(len(sizes) * (1 + len(r.passed)/8))
	r.passAtom(r.atomAt(r.fn, c, 0), constant(1))
	for _, size := range sizes {
		r.passAtom(r.atomAt(r.fn, c, size), s.at(size))
	}
}

// nameProduct returns a variable for the higher monomials of a callee's bound, so that facts stay linear.
func (r *router) nameProduct(c *call, index int, higher polynomial, s substitution) form {
	r.passArguments(c, higher.variables(), s)
	a, y := r.atomAt(r.fn, c, variable(-1-index)), r.newCount().form()
	a.product = higher
	for _, v := range higher.variables() {
		r.atomAt(r.fn, c, v).factor = true
	}
	r.passAtom(a, y)
	return y
}
