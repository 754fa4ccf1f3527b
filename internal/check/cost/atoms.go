package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// An atom is a size at some point of a function: on entry, or as an argument of a call. Two bounds are sought for it,
// on its sum over all activations and on its largest value. Each helps to find others, so they are filled in by turns.
type atom struct {
	atomName
	product    polynomial // if the atom names the higher monomials of a callee's bound
	factor     bool       // some such product mentions it
	listed     int        // the last build that passed it
	solvedWith int        // how much there was to borrow when its programs were last solved
	total      bound
	max        bound
	loan       unknown // the multiple of it that the latest program to borrow may have
}

type atomName struct {
	fn   *function
	call *call    // nil on entry
	size variable // of fn or else of the callee; zero for the constant 1; negative for a product
}

// How much has been filled in since the routes were built.
type filling uint8

const (
	unfilled    filling = iota
	factorsOnly         // the atoms that products are made of
	ownSizes            // and those on entry
	everySize           // and the arguments of recursive calls
)

const maxRounds = 6

// atomAt returns an atom of the routes being built. What was proved of it for earlier routes still holds.
func (g *group) atomAt(f *function, c *call, size variable) *atom {
	name := atomName{f, c, size}
	a := g.atomNamed[name]
	if a == nil {
		a = g.scratch.atoms.New(atom{atomName: name})
		g.atomNamed[name] = a
	}
	if a.listed != g.builds {
		a.listed, a.solvedWith, g.atoms = g.builds, -1, append(g.atoms, a)
		if size == 0 {
			a.max = g.once
			g.improve(&a.total, g.activations)
		}
	}
	return a
}

func (g *group) constantBound(n int64) bound {
	g.Spend(len(g.members))
	p := polynomial{{coefficient: lp.Int(n)}}
	return project(g.members, func(*function) polynomial { return p })
}

// listOwnAtoms begins the list of atoms. Without recursion, nothing is gained by borrowing those on entry.
func (g *group) listOwnAtoms() {
	g.atoms, g.builds = g.atoms[:0], g.builds+1
	g.onEntry = project(g.members, func(f *function) (own []*atom) {
		if !g.recursive {
			return nil
		}
		sizes := g.sizesOf(f)
		own = append(make([]*atom, 0, 1+len(sizes)), g.atomAt(f, nil, 0))
		for _, size := range sizes {
			if !g.worthAnAtom(size) {
				own = append(own, nil)
			} else {
				own = append(own, g.atomAt(f, nil, size))
			}
		}
		return own
	})
}

func (a *analysis) worthAnAtom(size variable) bool { return !size.signed() && !a.about(size).isRoom }

// eachAtom visits the atoms that a route passes, with their values.
func (g *group) eachAtom(r *route, visit func(*atom, form)) {
	for i, a := range g.onEntry[r.fn.member] {
		if i == 0 {
			visit(a, constant(1))
		} else if a != nil {
			visit(a, r.sizes[i-1])
		}
	}
	for _, p := range r.passed {
		visit(p.atom, p.form)
	}
}

func (g *group) valueOn(r *route, wanted *atom) (value form, passed bool) {
	switch {
	case wanted.fn != r.fn:
	case wanted.call != nil:
		if i := slices.IndexFunc(r.passed, func(p passing) bool { return p.atom == wanted }); i >= 0 {
			return r.passed[i].form, true
		}
	case wanted.size == 0:
		return constant(1), true
	default:
		return r.sizes[slices.Index(g.onEntry[r.fn.member], wanted)-1], true
	}
	return form{}, false
}

// settled reports whether a bound is too good to be worth another linear program.
func (g *group) settled(b bound) bool {
	if b == nil {
		return false
	}
	worst, _ := g.leading(b)
	return worst <= 1 || worst == byValue+1 && g.activations == nil
}

// fill finds what it can of the atoms up to a level: without borrowing, and then with it until nothing changes.
func (g *group) fill(level filling) {
	if g.filled >= level {
		return
	}
	g.filled = level
	atoms := slices.DeleteFunc(slices.Clone(g.atoms), func(a *atom) bool { return g.levelOf(a) > level })
	if !g.recursive {
		g.sweep(atoms, true)
		return
	}
	g.sweep(atoms, false)
	for range maxRounds {
		if level == factorsOnly && g.activations == nil || !g.sweep(atoms, true) {
			return
		}
	}
}

func (g *group) levelOf(a *atom) filling {
	switch {
	case a.call == nil && a.size != 0:
		return ownSizes
	case a.call != nil && g.has(a.call.callee) && !a.factor && a.product == nil:
		return everySize
	}
	return factorsOnly
}

// sweep visits each atom once, and reports whether it learnt anything.
func (g *group) sweep(atoms []*atom, borrow bool) (changed bool) {
	totals := totaller{group: g, borrow: borrow}
	defer totals.release()
	var descent *potentials
	descentHas := 0 // what was lendable when it was made
	offer := func(b *bound, candidate func() bound) bool {
		improved := !g.settled(*b) && g.improve(b, candidate())
		changed = changed || improved
		return improved
	}
	offerTotal := func(a *atom, candidate func() bound) {
		if offer(&a.total, candidate) {
			g.totals++
		}
	}
	for _, a := range atoms {
		if a.product != nil {
			offerTotal(a, func() bound { return g.totalOf(a.fn, a.call, a.product) })
			offer(&a.max, func() bound { return g.maxOf(a.fn, a.call, a.product) })
			continue
		}
		if a.size != 0 && g.levelOf(a) > factorsOnly && g.timesPassed(a) == nil {
			continue // seldom any use until its point is counted, and most failed attempts would be spent here
		}
		// A linear program has a new answer only if there is something new to borrow.
		lendable := 0
		if borrow {
			lendable = 1 + g.totals
		}
		worthSolving := lendable > a.solvedWith
		if a.solvedWith = max(a.solvedWith, lendable); worthSolving && a.size != 0 {
			offer(&a.max, func() bound {
				if onEntry := g.entryOf(a); onEntry != nil && onEntry.max != nil {
					return onEntry.max
				}
				if a.call != nil {
					return g.capAt(a, borrow)
				}
				if descent == nil {
					descent, descentHas = g.descent(borrow, 0), lendable
				}
				a.solvedWith = descentHas
				return descent.capOwn(a.fn, a.size)
			})
		}
		if borrow && a.call == nil && a.max == nil {
			offer(&a.max, func() bound { return g.maxByCopies(a) })
		}
		offerTotal(a, func() bound { return g.multiply(g.timesPassed(a), a.max) })
		if worthSolving && g.recursive && (a.call != nil || a.size == 0 || g.alwaysFalls(a)) {
			offerTotal(a, func() bound { return totals.of(a) })
		}
	}
	if descent != nil {
		descent.release()
	}
	return changed
}

// A totaller bounds the totals of atoms, with one pool for as long as there is nothing new to borrow.
type totaller struct {
	group  *group
	borrow bool
	pool   *potentials
	has    int // the group's totals when the pool was made
}

func (t *totaller) of(a *atom) bound {
	g := t.group
	weight := func(r *route) form { value, _ := g.valueOn(r, a); return value }
	if t.pool == nil || t.borrow && t.has != g.totals || !t.pool.reweigh(weight) {
		t.release()
		t.pool, t.has = g.pool(t.borrow, weight), g.totals
	}
	return t.pool.conclude()
}

func (t *totaller) release() {
	if t.pool != nil {
		t.pool.release()
		t.pool = nil
	}
}

// entryOf returns the atom that an argument of a recursive call becomes, or nil for any other atom.
func (g *group) entryOf(a *atom) *atom {
	if g.levelOf(a) != everySize {
		return nil
	}
	return g.atomNamed[atomName{a.call.callee, nil, a.size}]
}

// timesPassed returns a bound on how often an atom's point is reached.
func (g *group) timesPassed(a *atom) (times bound) {
	if !g.recursive {
		return g.activations
	}
	times = g.onEntry[a.fn.member][0].total
	g.improve(&times, g.atomNamed[atomName{a.fn, a.call, 0}].total)
	return times
}

// alwaysFalls reports whether no call of a function by itself passes one of its sizes on, whole or less a constant.
// If one does, the size's total is no better than its largest value each time.
func (g *group) alwaysFalls(a *atom) bool {
	i := slices.Index(g.sizesOf(a.fn), a.size)
	return !slices.ContainsFunc(g.routes, func(r *route) bool {
		if r.fn != a.fn || !r.atCall || r.visits[len(r.visits)-1].callee != a.fn || r.sizes[i].isConstant() {
			return false
		}
		kept := r.visits[len(r.visits)-1].sizes[i].minus(r.sizes[i])
		return form{terms: kept.terms}.evident()
	})
}

// totalOf bounds the sum of a polynomial in a call's arguments: Total(u*v*w) <= Total(u) * Max(v) * Max(w).
func (g *group) totalOf(f *function, c *call, p polynomial) bound {
	total := make(bound, len(g.members))
	for i := range p {
		var best bound
		factors := p[i].monomial.factors()
		for summed := range factors {
			candidate := g.atomNamed[atomName{f, c, factors[summed]}].total
			for other, v := range factors {
				if other != summed {
					candidate = g.multiply(candidate, g.atomNamed[atomName{f, c, v}].max)
				}
			}
			if g.improve(&best, candidate); !g.recursive {
				break
			}
		}
		total = total.plusTimes(p[i].coefficient, best)
	}
	return total
}

// maxOf bounds the largest value of a polynomial in a call's arguments.
func (g *group) maxOf(f *function, c *call, p polynomial) bound {
	total := make(bound, len(g.members))
	for i := range p {
		largest := g.once
		for _, v := range p[i].monomial.factors() {
			largest = g.multiply(largest, g.atomNamed[atomName{f, c, v}].max)
		}
		total = total.plusTimes(p[i].coefficient, largest)
	}
	return total
}
