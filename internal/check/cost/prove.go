package cost

import (
	"encoding/binary"
	"slices"
)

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
