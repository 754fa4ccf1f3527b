// Package search looks for proofs. Nothing in it is trusted: what it finds is a term for the kernel to check.
//
// A goal is first simplified (simplify.go): its facts and its claim are rewritten to normal form (rewrite.go),
// equal constructors are taken apart, and linear arithmetic is tried (arithmetic.go). Whatever is finite and in the
// way is split on. Only then is there a choice of move: rewrite by an induction hypothesis, either way; split a
// variable; or prove a closed lemma by induction (induct.go), after generalising it and dropping facts as far as
// testing allows (sample.go). The search deepens by how many inductions lie one within another.
//
// Each step builds its part of the proof as a closure, so only the proof that is found is ever written out.
package search

import (
	"context"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/prove/logic"
)

// The limits on one attempt at a law. They count work and not time, so verdicts are the same on every machine.
const (
	attemptWork   = 3_000_000
	maxInductions = 4 // one within another
	maxSplits     = 3 // of variables, under one induction
	maxRecursion  = 3_000
)

// A Prover proves the statements of one theory.
type Prover struct {
	*logic.Theory
	ctx        context.Context
	hypotheses int
	holes      map[*logic.Sort]*term
	written    map[*lemma]string
	text       []string // the definitions that the proof being written needs
	full       bool     // one of them was too large

	// The rest belongs to one attempt.
	sampler
	work, depth int
	level       int                       // inductions in progress
	blind       bool                      // testing is no guide, since the law itself fails it
	laws        map[*logic.Symbol][]*fact // as rules, by the head of their left sides
	bounds      []*fact                   // the laws about integers
	lemmas      map[string]*lemma
	met         []*lemma
}

// New returns a prover.
func New(ctx context.Context, th *logic.Theory) *Prover {
	return &Prover{Theory: th, ctx: ctx, holes: map[*logic.Sort]*term{}}
}

// A Law is a statement that the kernel knows a proof of, by that name.
type Law struct {
	Name      string
	Statement *logic.Statement
}

// A Problem is a statement, and what may help to prove it.
type Problem struct {
	Statement *logic.Statement
	Laws      []Law
	Induct    []*logic.Term // variables to do induction on
	Cases     []*logic.Term // terms to split on
}

// exhausted unwinds an attempt that may go no further.
type exhausted struct{}

const pollEvery = 1 << 14

func (p *Prover) spend(work int) {
	before := p.work
	if p.work -= work; p.work < 0 || before/pollEvery != p.work/pollEvery && p.ctx.Err() != nil {
		panic(exhausted{})
	}
}

// descend counts one more level of Go's stack. The caller takes it off p.depth again.
func (p *Prover) descend() {
	if p.depth++; p.depth > maxRecursion {
		panic(exhausted{})
	}
	p.spend(1)
}

// attempt runs work with a fresh budget, and with these laws.
func (p *Prover) attempt(s *statement, laws []Law, work func()) {
	defer func() {
		if r := recover(); r != nil && r != (exhausted{}) {
			panic(r)
		}
	}()
	p.work, p.depth, p.level, p.blind, p.lemmas, p.met = attemptWork, 0, 0, false, map[string]*lemma{}, nil
	p.sampler = sampler{columns: map[*term]*column{}, results: map[*term]*term{}, numbers: numbersIn(*s)}
	p.laws, p.bounds = map[*logic.Symbol][]*fact{}, nil
	for _, law := range slices.Backward(laws) {
		p.learn(&fact{statement: p.renamed(*law.Statement), proof: logic.Text(law.Name).Write})
	}
	work()
}

// Prove returns a term file that defines name as a proof. If it finds none, it returns the goal that it was stuck on.
func (p *Prover) Prove(name string, problem Problem) (text string, stuck *logic.Statement) {
	s := problem.Statement
	// A law that is of no use can still lead the rewriter astray, so the last attempt goes without.
	for _, laws := range [][]Law{problem.Laws, nil}[:1+min(1, len(problem.Laws))] {
		var found proof
		p.attempt(s, laws, func() {
			for depth := 0; found == nil && depth <= maxInductions; depth++ {
				found = p.follow(problem, depth)
			}
		})
		if found != nil {
			if text := p.write(name, *s, found); text != "" {
				return text, nil
			}
		}
		if stuck == nil {
			stuck = p.stuck()
		}
	}
	return "", stuck
}

// follow proves a problem as its hints say.
func (p *Prover) follow(problem Problem, depth int) proof {
	s := *problem.Statement
	p.blind = depth > 0 && !p.plausible(s)
	if len(problem.Induct) > 0 && len(problem.Cases) == 0 {
		return p.induct(s, problem.Induct[0], depth)
	}
	var cases func(g goal, subjects []*term) proof
	cases = func(g goal, subjects []*term) proof {
		if len(subjects) == 0 {
			return p.solve(g, depth)
		}
		return p.split(g, subjects[0], func(g goal) proof { return cases(g, subjects[1:]) })
	}
	return p.open(s, goal{}, func(g goal) proof { return cases(g, problem.Cases) })
}

// stuck returns the simplest goal that induction led to and that was not proved, or else what it started from.
func (p *Prover) stuck() *statement {
	var best *lemma
	size := func(l *lemma) int { return l.Claim.Left.Size + l.Claim.Right.Size + 4*len(l.Given) }
	for _, l := range p.met {
		if l.proof == nil && l.level <= 1 && (best == nil || l.level > best.level || l.level == best.level && size(l) < size(best)) {
			best = l
		}
	}
	if best == nil {
		return nil
	}
	return &best.statement
}

// deepen solves g with as few inductions as it can.
func (p *Prover) deepen(g goal, most int) proof {
	for depth := range most + 1 {
		if found := p.solve(g, depth); found != nil {
			return found
		}
	}
	return nil
}

func (p *Prover) solve(g goal, depth int) proof {
	return p.simplify(g, func(g goal, r *rewriter) proof {
		next := func(g goal) proof { return p.solve(g, depth) }
		b := r.blockersOf(append([]equation{g.claim}, g.claims(false)...)...)
		if t := r.forcedSplit(g, b); t != nil {
			return p.split(g, t, next)
		}
		if found := r.byHypothesis(g, next); found != nil {
			return found
		}
		for _, t := range r.optionalSplits(g, b) {
			if found := p.split(g, t, func(g goal) proof { return p.deepen(g, depth) }); found != nil {
				return found
			}
		}
		if left, right := g.claim.Left, g.claim.Right; left.IsCall() && left.Symbol == right.Symbol && !isArithmetic(left) {
			if found := p.congruence(g, func(g goal) proof { return p.solve(g, 0) }); found != nil {
				return found
			}
		}
		if depth == 0 {
			return nil
		}
		return p.byLemma(g, depth)
	})
}

// optionalSplits returns what may be worth splitting on while an induction hypothesis is at hand.
func (r *rewriter) optionalSplits(g goal, b *blockers) (splits []*term) {
	live := slices.ContainsFunc(g.facts, func(f *fact) bool { return f.inductive && !f.spent })
	if g.splits < maxSplits && (live || r.level == 0) {
		splits = slices.Clone(b.eager)
	}
	for _, f := range g.facts {
		if len(f.Vars) > 0 || len(f.Given) == 0 {
			continue
		}
		for _, e := range f.Given {
			if t := r.normal(e.Left).to; t.Sort == r.Bool && !t.Is(logic.Constructor) && (t.IsVariable() || !t.Symbol.Recursive) {
				include(&splits, t)
			}
		}
	}
	if finite := r.blockersOf(g.claims(true)...).finite; len(finite) > 0 {
		include(&splits, finite[0])
	}
	return splits
}

// byHypothesis rewrites one side of the claim by an induction hypothesis.
func (r *rewriter) byHypothesis(g goal, next tactic) proof {
	tried := []equation{g.claim}
	for _, f := range g.facts {
		if !f.inductive || f.spent || len(f.Vars) == 0 && len(f.Given) > 0 {
			continue
		}
		for _, use := range r.uses(f, g.claim) {
			after := equation{Left: use[0].to, Right: use[1].to}
			if slices.Contains(tried, after) {
				continue
			}
			tried = append(tried, after)
			h := g.claiming(after.Left, after.Right)
			h.facts = slices.Clone(g.facts)
			for i, other := range h.facts {
				if other.inductive && other.source == f.source {
					used := *other
					used.spent, h.facts[i] = true, &used
				}
			}
			if found := bridge(use[0], use[1], next(h)); found != nil {
				return found
			}
		}
	}
	return nil
}

// uses returns each way in which f can rewrite the claim, as a chain from each side.
func (r *rewriter) uses(f *fact, claim equation) (uses [][2]chain) {
	sides := [2]*term{claim.Left, claim.Right}
	for direction, pattern := range [...]*term{f.Claim.Left, f.Claim.Right} {
		if pattern.Closed() && isValue(pattern) || slices.Contains(f.Vars, pattern) {
			continue
		}
		for i, side := range sides {
			for _, t := range subterms(nil, side) {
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

func subterms(into []*term, t *term) []*term {
	if slices.Contains(into, t) {
		return into
	}
	into = append(into, t)
	for _, arg := range t.Args {
		into = subterms(into, arg)
	}
	return into
}

func numbersIn(s statement) (numbers []*term) {
	for _, e := range append(slices.Clone(s.Given), s.Claim) {
		numbers = subterms(subterms(numbers, e.Left), e.Right)
	}
	return slices.DeleteFunc(numbers, func(t *term) bool { return t.Number == nil })
}

// learn makes a law into a rule, from left to right if it can, and keeps it for arithmetic if it is about integers.
func (p *Prover) learn(f *fact) {
	r := (&Prover{Theory: p.Theory, ctx: p.ctx, holes: p.holes, work: p.work}).rewriter(nil)
	left, right := r.normal(f.Claim.Left), r.normal(f.Claim.Right)
	f = p.restate(f, func(c chain) chain { return left.reversed().then(c).then(right) })
	if p.arithmetical(f.Claim) {
		p.bounds = append(p.bounds, f)
	}
	for _, rule := range [...]*fact{f, p.restate(f, chain.reversed)} {
		from, to := rule.Claim.Left, rule.Claim.Right
		matches := func(pattern, t *term) bool { return match(pattern, t, f.Vars, make([]*term, len(f.Vars))) }
		rule.ordered = matches(from, to) && matches(to, from)
		loops := slices.ContainsFunc(subterms(nil, to), func(t *term) bool { return matches(from, t) })
		bound := variables(from.Variables(nil), f.Given...)
		if from.IsCall() && !isArithmetic(from) && len(to.Variables(bound)) == len(bound) && (rule.ordered || !loops) {
			p.laws[from.Symbol] = append(p.laws[from.Symbol], rule)
			return
		}
	}
}

// write returns a term file that defines name by a proof, or "" if that would be too large.
func (p *Prover) write(name string, s statement, found proof) string {
	p.text, p.full, p.written = nil, false, map[*lemma]string{}
	if p.define(name, s, found); p.full {
		return ""
	}
	return strings.Join(p.text, "")
}

func (p *Prover) define(name string, s statement, found proof) {
	w := logic.Writer{Theory: p.Theory}
	w.Print("def % : %\n  = %\n\n", logic.Text(name), s, found)
	p.text, p.full = append(p.text, w.String()), p.full || w.Full()
}
