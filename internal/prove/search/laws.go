package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// A Law is a statement that the kernel knows a proof of, by that name.
type Law struct {
	Name      string
	Statement *logic.Statement
	Role      Role
}

// A Role says how far the prover relies on a law.
type Role uint8

// The roles. Every law is a rule in the first attempt. But a rule can lead the rewriter astray, so there is a second.
const (
	Background Role = iota // is a rule in the second attempt too
	Earlier                // is left out of it
	Advised                // may be used either way round in it
)

// learnAll leaves out any law that is too large to put in normal form.
func (p *Prover) learnAll(laws []Law, second bool) {
	for _, law := range laws {
		p.abandonable(func() { p.learn(law, second && law.Role == Advised) })
	}
}

// learn keeps a law for arithmetic if it is about integers. It makes it a rule, from left to right if it can, unless
// that is to be a choice.
func (p *Prover) learn(law Law, byChoice bool) {
	f := &fact{statement: p.renamed(*law.Statement), proof: logic.Text(law.Name).Write}
	for _, t := range subterms(f.Claim.Left, f.Claim.Right) {
		p.cited[t.Symbol] = true
	}
	r := p.rewriter(nil)
	left, right := r.operands(f.Claim.Left), r.normal(f.Claim.Right)
	f = p.restate(f, func(c chain) chain { return left.reversed().then(c).then(right) })
	if p.arithmetical(f.Claim) {
		p.bounds = append(p.bounds, f)
	}
	if byChoice {
		p.advised = append(p.advised, f)
		return
	}
	for _, rule := range [...]*fact{f, p.restate(f, chain.reversed)} {
		if from := rule.Claim.Left; p.orient(rule) {
			p.laws[from.Symbol] = slices.Insert(p.laws[from.Symbol], 0, rule)
			return
		}
	}
}

// orient reports whether f can serve as a rule as it stands, and marks it if it only permutes.
func (p *Prover) orient(f *fact) bool {
	from, to := f.Claim.Left, f.Claim.Right
	matches := func(pattern, t *term) (values []*term) {
		if values = make([]*term, len(f.Vars)); !match(pattern, t, f.Vars, values) {
			return nil
		}
		for i, v := range values {
			if v == nil {
				values[i] = f.Vars[i]
			}
		}
		return values
	}
	f.ordered = matches(from, to) != nil && matches(to, from) != nil
	// The rewriter refuses a result that holds the term it began with, which ends `count n xs = n + count 0 xs`.
	loops := slices.ContainsFunc(subterms(to), func(t *term) bool {
		values := matches(from, t)
		return values != nil && !p.Replace(to, f.Vars, values).Mentions(t)
	})
	bound := variables(from.Variables(nil), f.Given...)
	return from.IsCall() && !isArithmetic(from) && len(to.Variables(bound)) == len(bound) && (f.ordered || !loops)
}
