package search

import (
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// The prover speaks of little else.
type (
	term      = logic.Term
	equation  = logic.Equation
	statement = logic.Statement
	proof     = logic.Proof
)

var build = logic.Build

const refl = logic.Text("refl")

// A fact is a statement with a proof whose type the kernel can synthesise. It is never changed.
type fact struct {
	statement
	proof proof

	about    *term   // if it is or came from an induction hypothesis, the part that this is about
	defaults []*term // for each of Vars, what to take when matching leaves it open; nil if there is nothing
	spent    bool    // it has been used to rewrite the claim
	unpacked bool    // it says that `a = b` is true, and the equation itself has been added
	ordered  bool    // it permutes, so it rewrites only what it makes smaller
}

func (f *fact) inductive() bool { return f.about != nil }

func (f *fact) ground() bool { return len(f.Vars) == 0 && len(f.Given) == 0 }

func (f *fact) mentions(t *term) bool {
	return mentions(f.Claim, t) || slices.ContainsFunc(f.Given, func(e equation) bool { return mentions(e, t) })
}

func mentions(e equation, t *term) bool { return e.Left.Mentions(t) || e.Right.Mentions(t) }

func known(left, right *term, p proof) *fact {
	return &fact{statement: statement{Claim: equation{Left: left, Right: right}}, proof: p}
}

// A goal is a claim to be proved from some facts.
type goal struct {
	facts []*fact
	claim equation

	origin    []*term // what the law's variables have become, while looking for suggestions
	stages    []*term // the variables that stand for long lets
	splits    int     // of variables of recursive sorts, since the last induction
	citations int     // of advised laws, likewise
	unrolled  bool    // a call that counts has been, likewise
}

// A tactic returns a proof that the kernel can check against the goal's claim, or nil.
type tactic func(goal) proof

func (g goal) with(facts ...*fact) goal {
	g.facts = slices.Concat(g.facts, facts)
	return g
}

// replacing returns g with these facts in place of the one at i.
func (g goal) replacing(i int, facts ...*fact) goal {
	g.facts = slices.Concat(g.facts[:i], facts, g.facts[i+1:])
	return g
}

func (g goal) claiming(left, right *term) goal {
	g.claim = equation{Left: left, Right: right}
	return g
}

func variables(into []*term, equations ...equation) []*term {
	for _, e := range equations {
		into = e.Right.Variables(e.Left.Variables(into))
	}
	return into
}

// assume returns a fact whose proof is a new variable, for the caller to bind.
func (p *Prover) assume(s statement) *fact {
	p.hypotheses++
	return &fact{statement: s, proof: logic.Text(fmt.Sprint("h", p.hypotheses)).Write}
}

func proofs(facts []*fact) []proof {
	result := make([]proof, len(facts))
	for i, f := range facts {
		result[i] = f.proof
	}
	return result
}

func (p *Prover) replaceAll(terms, from, to []*term) []*term {
	var result []*term
	for _, t := range terms {
		result = append(result, p.Replace(t, from, to))
	}
	return result
}

func (p *Prover) substitute(s statement, from, to []*term) statement {
	s = s.Replace(p.Theory, from, to)
	for _, e := range append(s.Given, s.Claim) {
		if p.spend(e.Left.Size + e.Right.Size); max(e.Left.Size, e.Right.Size) == logic.MaxSize {
			panic(exhausted{})
		}
	}
	return s
}

// renamed returns s over new variables.
func (p *Prover) renamed(s statement) statement {
	fresh := make([]*term, len(s.Vars))
	for i, v := range s.Vars {
		fresh[i] = p.Variable(v.Text, v.Sort)
	}
	s = p.substitute(s, s.Vars, fresh)
	s.Vars = fresh
	return s
}

// open proves a statement by assuming what it is given.
func (p *Prover) open(s statement, g goal, next tactic) proof {
	var assumed []*fact
	for _, e := range s.Given {
		assumed = append(assumed, p.assume(statement{Claim: e}))
	}
	g.claim = s.Claim
	body := next(g.with(assumed...))
	if body == nil {
		return nil
	}
	return logic.Function(s.Vars, logic.Function(proofs(assumed), body))
}

// instance returns the proof of f for these arguments, from proofs of what it is given.
func instance(f *fact, args []*term, given []proof) proof {
	if len(args)+len(given) == 0 {
		return f.proof
	}
	return build("(%%%)", f.proof, logic.Each(" %", args), logic.Each(" (%)", given))
}

// An abstraction is a goal seen as a family over one of its variables. The facts that mention the variable become
// premises of the motive, and each instance assumes them afresh.
type abstraction struct {
	goal
	over     *term
	reverted []*fact
}

func abstract(g goal, x *term) abstraction {
	a := abstraction{goal: g, over: x}
	for _, f := range g.facts {
		if f.mentions(x) {
			a.reverted = append(a.reverted, f)
		}
	}
	return a
}

// family is the body of the motive, in which the variable keeps its own name.
func (a abstraction) family(w *logic.Writer) {
	for _, f := range a.reverted {
		w.Print("(%) -> ", f.statement)
	}
	a.claim.Write(w)
}

// close applies a proof of the family to the facts that it reverted.
func (a abstraction) close(family proof) proof {
	return build("%%", family, logic.Each(" (%)", proofs(a.reverted)))
}

// at proves the family's instance at t.
func (p *Prover) at(a abstraction, t *term, next tactic) proof {
	from, to := []*term{a.over}, []*term{t}
	g := a.goal
	g.facts, g.origin = slices.Clone(g.facts), p.replaceAll(g.origin, from, to)
	g.claim = p.substitute(statement{Claim: g.claim}, from, to).Claim
	var assumed []proof
	for i, f := range g.facts {
		changed := *f
		if slices.Contains(a.reverted, f) {
			again := p.assume(p.substitute(f.statement, from, to))
			changed.statement, changed.proof, assumed = again.statement, again.proof, append(assumed, again.proof)
		} else if f.defaults == nil {
			continue
		}
		changed.defaults, g.facts[i] = p.replaceAll(f.defaults, from, to), &changed
	}
	body := next(g)
	if body == nil {
		return nil
	}
	return logic.Function(assumed, body)
}

// eliminate puts t for the variable x throughout g, given a proof that t = x.
func (p *Prover) eliminate(g goal, x, t *term, equal proof, next tactic) proof {
	a := abstract(g, x)
	body := p.at(a, t, next)
	if body == nil {
		return nil
	}
	return a.close(build("%.J(% _ => %, %)", equal, x, proof(a.family), body))
}

// split proves g for each constructor that t may have. Unless t is a variable, each case learns that as a fact.
func (p *Prover) split(g goal, t *term, next tactic) proof {
	if t.Sort.Recursive {
		g.splits++
	}
	a := abstract(g, t)
	var arms []proof
	for _, c := range t.Sort.Cases {
		built := p.Generic(c)
		var arm proof
		if t.IsVariable() {
			arm = p.at(a, built, next)
		} else {
			for _, field := range built.Args {
				p.origins[field] = equation{Left: t, Right: built}
			}
			arm = p.open(statement{Given: []equation{{Left: t, Right: built}}, Claim: g.claim}, g, next)
		}
		if arm == nil {
			return nil
		}
		arms = append(arms, logic.Binding(built.Args, arm))
	}
	if t.IsVariable() {
		return a.close(build("%.case(% => %%)", t, t, proof(a.family), logic.Each(", %", arms)))
	}
	v := p.hole(t.Sort)
	return build("@.case(% => % -> %%) refl", t, v, equation{Left: t, Right: v}, g.claim, logic.Each(", %", arms))
}

// hole returns the variable that motives bind. One for each sort is enough, since motives hold no proofs.
func (p *Prover) hole(s *logic.Sort) *term {
	if p.holes[s] == nil {
		p.holes[s] = p.Variable("v", s)
	}
	return p.holes[s]
}
