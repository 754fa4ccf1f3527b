package search

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/prove/logic"
)

// A function that takes a price through twenty rules has a million paths. So each long let of an integer is a stage:
// the prover finds bounds on its value, and goes on with a variable of which it knows only those.

func isStage(t *term) bool {
	return t.Is(logic.Defined) && t.Symbol.Anonymous && t.Args[0].Sort.Type == core.IntType
}

// staged reports whether unfolding t would show a stage.
func (p *Prover) staged(t *term) bool {
	if !t.Is(logic.Defined) || isStage(t) {
		return isStage(t)
	}
	holds, known := p.hasStages[t.Symbol]
	if !known {
		holds = slices.ContainsFunc(subterms(t.Symbol.Bodies[0]), p.staged)
		p.hasStages[t.Symbol] = holds
	}
	return holds
}

// tryStages returns a term file as Prove does, or "" if the claim has no stages or they lose too much.
func (p *Prover) tryStages(name string, problem Problem) string {
	var found proof
	s := *problem.Statement
	if slices.ContainsFunc(subterms(s.Claim.Left, s.Claim.Right), p.staged) {
		p.attempt(&s, attemptWork, func() {
			p.learnAll(problem.Laws, false)
			found = p.open(s, goal{}, p.byStages)
		})
	}
	if found == nil {
		return ""
	}
	return p.write(name, s, found)
}

// byStages proves g a stage at a time, from the first.
func (p *Prover) byStages(g goal) proof {
	p.descend()
	defer func() { p.depth-- }()
	parts := subterms(g.claim.Left, g.claim.Right)
	at := slices.IndexFunc(parts, p.staged)
	if at < 0 {
		return p.solve(g, 0)
	}
	call := parts[at]
	unfolding := func(t *term) goal {
		after := g
		after.claim = p.substitute(statement{Claim: g.claim}, []*term{call}, []*term{p.Unfold(t)}).Claim
		return after
	}
	if !isStage(call) {
		return p.byStages(unfolding(call))
	}
	value, v := call.Args[0], p.Variable("stage", p.Int)
	p.columns[v] = p.column(value)
	after := unfolding(p.With(call, 0, v))
	rest := statement{Vars: []*term{v}, Claim: after.claim}
	var bounds []proof
	for _, e := range p.boundsOn(v, g, after.claim) {
		holding := g
		holding.claim = p.substitute(statement{Claim: e}, rest.Vars, []*term{value}).Claim
		if holds := p.byStages(holding); holds != nil {
			rest.Given, bounds = append(rest.Given, e), append(bounds, holds)
		}
	}
	// What is known of an earlier stage is of no more use once nothing mentions it.
	after.facts, after.stages = slices.Clone(g.facts), []*term{v}
	for _, old := range g.stages {
		if mentions(after.claim, old) {
			after.stages = append(after.stages, old)
		} else {
			after.facts = slices.DeleteFunc(after.facts, func(f *fact) bool { return f.mentions(old) })
		}
	}
	body := p.open(rest, after, p.byStages)
	if body == nil {
		return nil
	}
	return instance(&fact{proof: build("(% : %)", body, rest)}, []*term{value}, bounds)
}

// boundsOn returns the comparisons of v, with zero and with the integers that the claim names, that pass testing.
func (p *Prover) boundsOn(v *term, g goal, claim equation) (bounds []equation) {
	others := []*term{p.Integer(0)}
	for _, t := range subterms(claim.Left, claim.Right) {
		if t.Sort == p.Int && t != v && (!t.IsCall() || t.Projects()) {
			include(&others, t)
		}
	}
	for _, t := range others {
		for _, test := range [...]*term{p.Operate(logic.LessEqual, t, v), p.Operate(logic.LessEqual, v, t)} {
			if e := (equation{Left: test, Right: p.True}); p.plausible(statement{Given: g.claims(false), Claim: e}) {
				bounds = append(bounds, e)
			}
		}
	}
	return bounds
}
