package search

import (
	"cmp"

	"github.com/tarry/tarry/internal/prove/logic"
)

// byInvariant proves a claim about where a fold ends, when it starts from a particular state. It shows that the claim
// holds of that state, and is kept by a fold from any state.
func (p *Prover) byInvariant(g goal, depth int) proof {
	return p.rewriter(nil).simplifying(g.claim, func(claim equation) proof {
		for _, fold := range subterms(claim.Left, claim.Right) {
			for i, start := range fold.Args {
				if !fold.Is(logic.Matching) || !fold.Symbol.Recursive || i == fold.Symbol.On || start.Sort != fold.Sort ||
					start.IsVariable() {
					continue
				}
				for _, state := range p.loosenings(start) {
					if found := p.keeping(g.claiming(claim.Left, claim.Right), fold, i, state, depth); found != nil {
						return found
					}
				}
			}
		}
		return nil
	})
}

// loosenings returns t with variables for its parts, loosest first. A field that never changes may have to stay.
func (p *Prover) loosenings(t *term) []*term {
	all := []*term{p.Variable("state", t.Sort)}
	if t.Is(logic.Constructor) && len(t.Sort.Cases) == 1 {
		fields := p.Generic(t.Symbol)
		for i, arg := range t.Args {
			all = append(all, p.With(fields, i, arg), p.With(t, i, fields.Args[i]))
		}
	}
	return all
}

// keeping tries state for the argument at i of fold.
func (p *Prover) keeping(g goal, fold *term, i int, state *term, depth int) proof {
	of := func(t *term) equation {
		return p.substitute(statement{Claim: g.claim}, []*term{fold}, []*term{t}).Claim
	}
	s := statement{Given: append(g.claims(false), p.parts(of(state))...), Claim: of(p.With(fold, i, state))}
	if s.Vars = variables(variables(nil, s.Claim), s.Given...); !p.plausible(s) {
		return nil
	}
	values := make([]*term, len(s.Vars))
	match(state, fold.Args[i], s.Vars, values)
	for n, v := range s.Vars {
		values[n] = cmp.Or(values[n], v)
	}
	var atFirst []proof
	for _, e := range p.substitute(s, s.Vars, values).Given {
		if atFirst = append(atFirst, p.solve(g.claiming(e.Left, e.Right), 0)); atFirst[len(atFirst)-1] == nil {
			return nil
		}
	}
	l := p.lemma(s, depth)
	if l.proof == nil {
		return nil
	}
	return instance(&fact{proof: p.cite(l)}, values, atFirst)
}

func (p *Prover) parts(e equation) []equation {
	if e.Right == p.True {
		return p.Conjuncts(nil, e.Left)
	}
	return []equation{e}
}
