package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// match extends values, which has a place for each of vars, so that pattern becomes t.
func match(pattern, t *term, vars, values []*term) bool {
	if pattern.IsVariable() {
		if i := slices.Index(vars, pattern); i >= 0 && pattern.Sort == t.Sort {
			if values[i] == nil {
				values[i] = t
			}
			return values[i] == t
		}
	}
	if pattern.Symbol == nil || pattern.Symbol != t.Symbol {
		return pattern == t
	}
	for i, arg := range pattern.Args {
		if !match(arg, t.Args[i], vars, values) {
			return false
		}
	}
	return true
}

// apply returns the instance of f whose left side is t.
func (r *rewriter) apply(f *fact, t *term) (chain, bool) { return r.trigger(f, f.Claim.Left, t) }

// trigger returns the instance of f's claim in which pattern is t, if its conditions can be seen to hold.
func (r *rewriter) trigger(f *fact, pattern, t *term) (chain, bool) {
	if pattern.Symbol != t.Symbol {
		return chain{}, false
	}
	r.spend(1)
	values := make([]*term, len(f.Vars))
	if !match(pattern, t, f.Vars, values) {
		return chain{}, false
	}
	return r.complete(f, values, f.Given)
}

// complete finds the values that are missing by matching conditions against facts, or else from the defaults.
func (r *rewriter) complete(f *fact, values []*term, conditions []equation) (chain, bool) {
	if len(conditions) > 0 && slices.Contains(values, nil) {
		for _, other := range r.facts {
			r.spend(1)
			if e, guess := conditions[0], slices.Clone(values); other.ground() &&
				match(e.Left, other.Claim.Left, f.Vars, guess) && match(e.Right, other.Claim.Right, f.Vars, guess) {
				if c, ok := r.complete(f, guess, conditions[1:]); ok {
					return c, true
				}
			}
		}
		return r.complete(f, values, conditions[1:])
	}
	for i, v := range values {
		if v == nil && f.defaults == nil {
			return chain{}, false
		} else if v == nil {
			values[i] = f.defaults[i]
		}
	}
	s := r.substitute(f.statement, f.Vars, values)
	given, ok := r.establish(s.Given)
	return chain{s.Claim.Left, s.Claim.Right, instance(f, values, given)}, ok
}

// maxConditions is how deeply the conditions of rules are pursued.
const maxConditions = 2

// establish proves each equation by rewriting and arithmetic alone, or fails.
func (r *rewriter) establish(equations []equation) (given []proof, ok bool) {
	if len(equations) > 0 && r.conditions == maxConditions {
		return nil, false
	}
	r.conditions++
	defer func() { r.conditions-- }()
	for _, e := range equations {
		holds := r.simplifying(e, func(e equation) proof {
			if e.Left == e.Right {
				return refl.Write
			}
			if r.conditions == 1 && r.blockingComparison(e.Left) != nil && lookUp(r.facts, e) == nil {
				ground := slices.DeleteFunc(slices.Clone(r.facts), func(f *fact) bool { return !f.ground() || f.inductive() })
				return r.byCases(goal{facts: ground, claim: e})
			}
			if direct := lookUp(r.facts, e); direct != nil || !r.arithmetical(e) {
				return direct
			}
			byArithmetic, _ := r.newArithmetic(r.facts).prove(e)
			return byArithmetic
		})
		if holds == nil {
			return nil, false
		}
		given = append(given, holds)
	}
	return given, true
}

func (r *rewriter) blockingComparison(t *term) *term {
	for t = r.blocker[t]; t != nil && !t.Is(logic.LessEqual); {
		t = r.blocker[t]
	}
	return t
}

// byCases proves a condition that is stuck on comparisons, by splitting on those and on any that the facts are
// stuck on. It does not do so again for a condition that this leads to.
func (p *Prover) byCases(g goal) proof {
	if p.inCondition {
		return nil
	}
	p.inCondition = true
	defer func() { p.inCondition = false }()
	var cases tactic
	cases = func(g goal) proof {
		return p.simplify(g, func(g goal, r *rewriter) proof {
			for _, e := range append([]equation{g.claim}, g.claims(false)...) {
				if test := r.blockingComparison(e.Left); test != nil {
					return p.split(g, test, cases)
				}
			}
			return nil
		})
	}
	return cases(g)
}

// lookUp returns the proof of a fact that says just e, either way round.
func lookUp(facts []*fact, e equation) proof {
	for _, f := range facts {
		if f.ground() && f.Claim == e {
			return f.proof
		} else if f.ground() && f.Claim == (equation{Left: e.Right, Right: e.Left}) {
			return f.chain().reversed().proof
		}
	}
	return nil
}
