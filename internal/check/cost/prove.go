package cost

import (
	"encoding/binary"
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// A program is a linear program whose rows say that facts imply claims.
//
// A claim is a form whose coefficients are linear in the unknowns. Facts imply that it is at least zero if taking some
// multiple of each from it leaves something evident: nothing of a signed variable, and no less than nothing of a
// count or of the constant (Farkas's lemma). The multiples are unknowns too.
type program struct {
	*analysis
	problem lp.Problem
	claim   []claimTerm
	order   []int64 // of the claim's terms: a variable, and then an index
	row     []lp.Term
}

func (a *analysis) newProgram() *program {
	last := len(a.sparePrograms) - 1
	if last < 0 {
		return &program{analysis: a}
	}
	p := a.sparePrograms[last]
	a.sparePrograms = a.sparePrograms[:last]
	return p
}

// release gives p's memory to the next program. Most are small, and to allocate would be half their cost.
func (p *program) release() {
	p.problem.Reset()
	p.claim, p.sparePrograms = p.claim[:0], append(p.sparePrograms, p)
}

// A claimTerm is a multiple of an unknown, or of 1, times a variable, or 1.
type claimTerm struct {
	variable variable
	lp.Term
}

const noColumn lp.Column = -1

// An unknown is the difference of two columns, either of which may be missing, plus an offset.
type unknown struct {
	plus, minus lp.Column
	offset      int64
}

func fixed(n int64) unknown { return unknown{noColumn, noColumn, n} }

// noPriority marks an unknown that costs nothing.
const noPriority = -100

// column adds a column that is minimised with that priority.
func (p *program) column(priority int) lp.Column {
	c := p.problem.NewColumn()
	if priority != noPriority {
		p.problem.Minimise(priority, lp.Term{Column: c, Coefficient: 1})
	}
	return c
}

// from adds an unknown that is at least floor.
func (p *program) from(floor int64, priority int) unknown {
	return unknown{p.column(priority), noColumn, floor}
}

func (u unknown) in(solution []lp.Number) lp.Number {
	n := lp.Int(u.offset)
	if u.plus != noColumn {
		n = n.Add(solution[u.plus])
	}
	if u.minus != noColumn {
		n = n.Add(solution[u.minus].Neg())
	}
	return n
}

// row returns the row that says sign * u + constant >= 0.
func (u unknown) row(sign, constant int64) lp.Row {
	row := lp.Row{Constant: sign*u.offset + constant}
	if u.plus != noColumn {
		row.Terms = append(row.Terms, lp.Term{Column: u.plus, Coefficient: sign})
	}
	if u.minus != noColumn {
		row.Terms = append(row.Terms, lp.Term{Column: u.minus, Coefficient: -sign})
	}
	return row
}

// add adds sign * u * f to the claim.
func (p *program) add(sign int64, u unknown, f form) {
	if u.plus != noColumn {
		p.addColumn(u.plus, sign, f)
	}
	if u.minus != noColumn {
		p.addColumn(u.minus, -sign, f)
	}
	if u.offset != 0 {
		p.addColumn(noColumn, sign*u.offset, f)
	}
}

func (p *program) addColumn(c lp.Column, times int64, f form) {
	if f.constant != 0 {
		p.claim = append(p.claim, claimTerm{0, lp.Term{Column: c, Coefficient: product(times, f.constant)}})
	}
	for _, t := range f.terms {
		p.claim = append(p.claim, claimTerm{t.variable, lp.Term{Column: c, Coefficient: product(times, t.coefficient)}})
	}
}

// follows requires that the claim follow from some forms being at least zero, and begins the next claim.
func (p *program) follows(facts []form) {
	for _, f := range facts {
		p.addColumn(p.column(noPriority), -1, f)
	}
	p.Spend(2 * len(p.claim))
	p.order = p.order[:0]
	for i, t := range p.claim {
		p.order = append(p.order, int64(t.variable)<<32|int64(i))
	}
	slices.Sort(p.order)
	for rest := p.order; len(rest) > 0; {
		v, row := variable(rest[0]>>32), lp.Row{Terms: p.row[:0]}
		for ; len(rest) > 0 && variable(rest[0]>>32) == v; rest = rest[1:] {
			if t := p.claim[int32(rest[0])]; t.Column == noColumn {
				row.Constant = sum(row.Constant, t.Coefficient)
			} else {
				row.Terms = append(row.Terms, t.Term)
			}
		}
		p.problem.Require(row)
		if p.row = row.Terms; v.signed() {
			for i := range row.Terms {
				row.Terms[i].Coefficient *= -1
			}
			row.Constant *= -1
			p.problem.Require(row)
		}
	}
	p.claim = p.claim[:0]
}

func (p *program) solve(more ...lp.Row) ([]lp.Number, bool) {
	return p.problem.Solve(p.analysis, more...)
}

// maxSlice is the most facts that a question about a path draws on.
const maxSlice = 48

// concerning returns the facts that are connected to a form by their variables, preferring the latest.
func (a *analysis) concerning(facts []form, f form) (slice []form) {
	reached, order := make([]variable, 0, 32), make([]int, 0, maxSlice)
	reach := func(f form) {
		for _, t := range f.terms {
			if !slices.Contains(reached, t.variable) {
				reached = append(reached, t.variable)
			}
		}
	}
	reach(f)
	taken := append(make([]bool, 0, 128), make([]bool, len(facts))...)
	for grew := true; grew; {
		grew = false
		a.Spend(len(facts) * (1 + len(reached)/16))
		for i := len(facts) - 1; i >= 0 && len(order) < maxSlice; i-- {
			if !taken[i] && facts[i].mentions(func(v variable) bool { return slices.Contains(reached, v) }) {
				taken[i], grew, order = true, true, append(order, i)
				reach(facts[i])
			}
		}
	}
	slice = make([]form, 0, len(order)+2) // its callers add a few
	for _, i := range order {
		slice = append(slice, facts[i])
	}
	return slice
}

// proves reports whether the facts show that a form is at least zero. Since variables are whole numbers, it is enough
// that the form cannot be -1 or less.
func (a *analysis) proves(facts []form, f form) bool {
	if f.evident() {
		return true
	}
	slice := a.concerning(facts, f)
	for _, t := range f.terms {
		limits := func(g form) bool { c := g.coefficient(t.variable); return c != 0 && c > 0 == (t.coefficient > 0) }
		if !t.nonNegative() && !slices.ContainsFunc(slice, limits) {
			return false
		}
	}
	return slices.ContainsFunc(slice, func(g form) bool { return f.minus(g).evident() }) ||
		a.contradictory(append(slice, f.negation()))
}

// contradictory reports whether the facts are shown to have no solution.
func (a *analysis) contradictory(facts []form) bool {
	if all(facts, func(f form) bool { return f.constant >= 0 }) {
		return false
	}
	// Paths share their beginnings and are routed many times over, so most questions have been asked before.
	question, named := a.question[:0], make([]variable, 0, 32)
	for _, f := range facts {
		a.Spend(1 + len(f.terms))
		question = binary.AppendVarint(binary.AppendVarint(question, f.constant), int64(len(f.terms)))
		for _, t := range f.terms {
			i := slices.Index(named, t.variable)
			if i < 0 {
				i, named = len(named), append(named, t.variable)
			}
			question = binary.AppendVarint(binary.AppendVarint(question, int64(2*i)+int64(t.variable&1)), t.coefficient)
		}
	}
	a.question = question
	if refuted, asked := a.answers[string(question)]; asked {
		return refuted
	}
	p := a.newProgram()
	defer p.release()
	p.add(-1, fixed(1), constant(1))
	p.follows(facts)
	_, refuted := p.solve()
	a.answers[string(question)] = refuted
	return refuted
}

// inequalities returns the forms that a fact says are at least zero.
func inequalities(forms []form, facts ...fact) []form {
	forms = slices.Grow(forms, len(facts)*5/4)
	for _, f := range facts {
		if forms = append(forms, f.form); f.exact {
			forms = append(forms, f.times(-1))
		}
	}
	return forms
}

// A solver removes the equations from some facts, and so from every linear program that reads them.
type solver struct{ solved substitution }

// resolve returns f without the variables that have been solved for.
func (s *solver) resolve(f form) form {
	return f.replacing(func(t term) (form, bool) {
		g, ok := s.solved.lookup(t.variable)
		if ok {
			g = s.resolve(g)
		}
		return g, ok
	})
}

// eliminate returns inequalities that say what the facts do, given what it solves for.
func (s *solver) eliminate(facts []fact) (forms []form) {
	forms = make([]form, 0, len(facts))
	for _, f := range facts {
		if !f.exact {
			forms = append(forms, f.form)
			continue
		}
		equation := s.resolve(f.form)
		v, solution := isolate(equation)
		if v == 0 {
			forms = inequalities(forms, fact{equation, true})
			continue
		}
		if s.solved.bind(v, solution); !v.signed() {
			forms = append(forms, solution)
		}
	}
	kept := forms[:0]
	for _, f := range forms {
		f = s.resolve(f)
		if i := slices.IndexFunc(kept, f.parallel); i >= 0 {
			kept[i].constant = min(kept[i].constant, f.constant)
		} else if !f.evident() {
			kept = append(kept, f)
		}
	}
	return kept
}

// isolate solves an equation for one of its variables, if possible for one that leaves nothing more to say.
func isolate(equation form) (chosen variable, solution form) {
	for _, t := range slices.Backward(equation.terms) {
		if t.coefficient != 1 && t.coefficient != -1 {
			continue
		}
		candidate := t.variable.form().plusTimes(-t.coefficient, equation)
		if t.variable.signed() || candidate.evident() {
			return t.variable, candidate
		}
		if chosen == 0 {
			chosen, solution = t.variable, candidate
		}
	}
	return chosen, solution
}
