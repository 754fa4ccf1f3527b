package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// maxCitations is how often advised laws may rewrite one claim.
const maxCitations = 2

// byHypothesis rewrites one side of the claim by an induction hypothesis, or by a law that a hint names.
func (r *rewriter) byHypothesis(g goal, next tactic) proof {
	usable := slices.DeleteFunc(slices.Clone(g.facts), func(f *fact) bool {
		return !f.inductive() || f.spent || len(f.Vars) == 0 && len(f.Given) > 0
	})
	if g.citations < maxCitations {
		usable = append(usable, r.advised...)
	}
	tried := []equation{g.claim}
	for _, f := range usable {
		for _, use := range r.uses(f, g.claim) {
			after := g.claiming(use[0].to, use[1].to)
			if slices.Contains(tried, after.claim) {
				continue
			}
			tried = append(tried, after.claim)
			if found := bridge(use[0], use[1], next(after.having(f))); found != nil {
				return found
			}
		}
	}
	return nil
}

// having returns g once f has been used. A hypothesis is used once, in its general form or in its plain one.
func (g goal) having(f *fact) goal {
	if !f.inductive() {
		g.citations++
		return g
	}
	g.facts = slices.Clone(g.facts)
	for i, other := range g.facts {
		if other.about == f.about {
			used := *other
			used.spent, g.facts[i] = true, &used
		}
	}
	return g
}

// uses returns each way in which f can rewrite the claim, as a chain from each side.
func (r *rewriter) uses(f *fact, claim equation) (uses [][2]chain) {
	sides := [2]*term{claim.Left, claim.Right}
	for direction, pattern := range [...]*term{f.Claim.Left, f.Claim.Right} {
		if pattern.Closed() && isValue(pattern) || slices.Contains(f.Vars, pattern) {
			continue
		}
		for i, side := range sides {
			for _, t := range subterms(side) {
				c, ok := r.trigger(f, pattern, t)
				if !ok {
					continue
				}
				if direction == 1 {
					c = c.reversed()
				}
				use := [2]chain{stay(sides[0]), stay(sides[1])}
				use[i] = r.everywhereIn(side, c)
				uses = append(uses, use)
			}
		}
	}
	return uses
}

// everywhereIn rewrites each occurrence in t of c's start.
func (p *Prover) everywhereIn(t *term, c chain) chain {
	from, v := []*term{c.from}, p.hole(c.from.Sort)
	return chain{t, p.Replace(t, from, []*term{c.to}), func(w *logic.Writer) {
		w.Print("%.J(% _ => %, refl)", c.proof, v, equation{Left: t, Right: p.Replace(t, from, []*term{v})})
	}}
}

// subterms returns the terms within these, each once, and before its parts.
func subterms(terms ...*term) (all []*term) {
	seen := map[*term]bool{}
	var visit func([]*term)
	visit = func(terms []*term) {
		for _, t := range terms {
			if !seen[t] {
				seen[t], all = true, append(all, t)
				visit(t.Args)
			}
		}
	}
	visit(terms)
	return all
}
