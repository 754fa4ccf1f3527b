package cost

import (
	"encoding/binary"
	"slices"
)

// maxSlice is the most facts that a question about a path draws on.
const maxSlice = 48

// concerning returns the facts that are connected to a form by their variables, preferring the latest. The slice
// lasts until the next call.
func (a *analysis) concerning(facts []form, f form) []form {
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
	a.slice = slices.Grow(a.slice[:0], 2*maxSlice) // its callers add a few
	for _, i := range order {
		a.slice = append(a.slice, facts[i])
	}
	return a.slice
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
	return slices.ContainsFunc(slice, f.covers) ||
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

// inequalities appends the forms that some facts say are at least zero. They last until routes are next built.
func (r *routing) inequalities(forms []form, facts ...fact) []form {
	for _, f := range facts {
		if forms = append(forms, f.form); f.exact {
			forms = append(forms, form{appendSum(r.terms.Grow(nil, len(f.terms)), nil, -1, f.terms), -f.constant})
		}
	}
	return forms
}

// A solver removes the equations from some facts, and so from every linear program that reads them.
type solver struct {
	*routing
	solved substitution
}

// resolve returns f without the variables that have been solved for.
func (s *solver) resolve(f form) form {
	if !f.mentions(s.solved.binds) {
		return f
	}
	var buffer [24]term
	terms, constant := s.expand(buffer[:0], 0, 1, f)
	return form{s.terms.List(collect(terms)...), constant}
}

// expand adds k*f, resolved, to some terms and a constant.
func (s *solver) expand(terms []term, constant, k int64, f form) ([]term, int64) {
	for _, t := range f.terms {
		t.coefficient = product(k, t.coefficient)
		if g, ok := s.solved.lookup(t.variable); ok {
			terms, constant = s.expand(terms, constant, t.coefficient, g)
		} else {
			terms = append(terms, t)
		}
	}
	return terms, sum(constant, product(k, f.constant))
}

func (s *solver) resolveAll(forms []form) []form { return projectIn(&s.forms, forms, s.resolve) }

// eliminate returns inequalities that say what the facts do, given what it solves for.
func (s *solver) eliminate(facts []fact) []form {
	forms := s.forms.Grow(nil, len(facts))
	for _, f := range facts {
		if !f.exact {
			forms = append(forms, f.form)
			continue
		}
		equation := s.resolve(f.form)
		v, solution := s.isolate(equation)
		if v == 0 {
			if !equation.equal(form{}) {
				forms = s.inequalities(forms, fact{equation, true})
			}
			continue
		}
		s.solved = s.bindings.Grow(s.solved, 1)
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
func (s *solver) isolate(equation form) (chosen variable, solution form) {
	for _, t := range slices.Backward(equation.terms) {
		if t.coefficient != 1 && t.coefficient != -1 {
			continue
		}
		terms := appendSum(s.terms.Grow(nil, len(equation.terms)-1), []term{{t.variable, 1}}, -t.coefficient, equation.terms)
		candidate := form{terms, -t.coefficient * equation.constant}
		if t.variable.signed() || candidate.evident() {
			return t.variable, candidate
		}
		if chosen == 0 {
			chosen, solution = t.variable, candidate
		}
	}
	return chosen, solution
}
