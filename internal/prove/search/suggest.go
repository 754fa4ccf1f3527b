package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

const (
	maxSuggestions = 200
	maxUnrolling   = 6 // constructors of recursive sorts in a suggestion
)

// Suggest returns lists of values for the variables of s on which it may be false. It follows each path through the
// code, with data of growing size, and asks arithmetic for integers that take that path and break the claim.
func (p *Prover) Suggest(s *logic.Statement) (suggestions [][]*logic.Term) {
	explored := proof(refl.Write) // stands in for a proof, so that every case is visited
	var explore func(g goal, size int) proof
	explore = func(g goal, size int) proof {
		return p.simplify(g, func(g goal, r *rewriter) proof {
			b := r.blockersOf(append([]equation{g.claim}, g.claims(false)...)...)
			t := r.forcedSplit(g, b)
			if t == nil && len(b.variables) > 0 {
				if t = b.variables[0]; g.splits == size {
					return explored
				}
			}
			if t != nil {
				return p.split(g, t, func(g goal) proof { return explore(g, size) })
			}
			if values := r.suggestion(g); values != nil && !slices.ContainsFunc(suggestions, func(old []*term) bool {
				return slices.Equal(old, values)
			}) {
				if suggestions = append(suggestions, values); len(suggestions) == maxSuggestions {
					panic(exhausted{})
				}
			}
			return explored
		})
	}
	p.attempt(s, attemptWork/3, func() {
		for size := range maxUnrolling + 1 {
			p.open(*s, goal{origin: s.Vars}, func(g goal) proof { return explore(g, size) })
		}
	})
	return suggestions
}

// suggestion returns the law's arguments at a solution of g's arithmetic, or nil if it has none.
func (r *rewriter) suggestion(g goal) []*term {
	a := r.newArithmetic(g.facts)
	_, model := a.prove(g.claim)
	if model == nil {
		return nil
	}
	var vars, values []*term
	for _, t := range g.origin {
		vars = t.Variables(vars)
	}
	for n, v := range vars {
		value := r.column(v)[n%worldCount]
		if slices.Contains(a.atoms, v) {
			value = r.Literal(r.Int, a.form(v).At(model), "")
		}
		values = append(values, value)
	}
	result := r.replaceAll(g.origin, vars, values)
	for i, t := range result {
		if result[i] = r.evaluate(t); result[i] == nil {
			return nil
		}
	}
	return result
}
