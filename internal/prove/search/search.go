// Package search looks for proofs. Nothing in it is trusted: what it finds is a term for the kernel to check.
//
// A goal is first simplified (simplify.go): its facts and its claim are rewritten to normal form (rewrite.go), equal
// constructors are taken apart, and arithmetic is tried (arithmetic.go, product.go). Whatever is finite and in the way
// is split on, and a chain of tests all at once (ladder.go). Only then is there a choice of move: rewrite by an
// induction hypothesis, either way; split a variable; or prove a closed lemma by induction (lemma.go, schemes.go,
// counting.go), after generalising it and dropping facts as far as testing allows (sample.go, invariant.go). The search
// deepens by how many inductions lie one within another.
//
// Each step builds its part of the proof as a closure, so only the proof that is found is ever written out.
package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// The limits on one attempt at a law. They count work and not time, so verdicts are the same on every machine.
const (
	attemptWork   = 3_000_000
	caseFactor    = 4 // times as much is allowed until the first induction, since splitting cases wastes none
	maxInductions = 4 // one within another
	maxSplits     = 3 // of variables, under one induction
	maxRecursion  = 3_000
	workPerLaw    = 50 // about what learning one takes
)

// A Prover proves the statements of one theory.
type Prover struct {
	*logic.Theory
	ctx        context.Context
	hypotheses int
	holes      map[*logic.Sort]*term
	hasStages  map[*logic.Symbol]bool
	long       map[*logic.Symbol]bool
	state
	script
}

// state belongs to one attempt.
type state struct {
	sampler
	oriented    bool // induction hypotheses are rules, from left to right
	inCondition bool // see byCases
	advised     []*fact
	work, depth int
	level       int                       // inductions in progress
	blind       bool                      // testing is no guide, since the law itself fails it
	laws        map[*logic.Symbol][]*fact // as rules, by the head of their left sides
	bounds      []*fact                   // the laws about integers
	cited       map[*logic.Symbol]bool    // by some law
	lemmas      map[string]*lemma
	met         []*lemma
}

// New returns a prover.
func New(ctx context.Context, th *logic.Theory) *Prover {
	return &Prover{
		Theory: th, ctx: ctx, holes: map[*logic.Sort]*term{}, hasStages: map[*logic.Symbol]bool{}, long: map[*logic.Symbol]bool{},
	}
}

// A Problem is a statement, and what may help to prove it.
type Problem struct {
	Statement *logic.Statement
	Laws      []Law
	Induct    []*logic.Term // variables to do induction on
	Cases     []*logic.Term // terms to split on

	// Conjecture marks a guess whose claim is meant as a rule. It gets less effort, and none if testing refutes it.
	Conjecture bool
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

// abandonable runs work until it is exhausted.
func (p *Prover) abandonable(work func()) {
	defer func(depth int) {
		if r := recover(); r != nil && r != (exhausted{}) {
			panic(r)
		}
		p.depth = depth
	}(p.depth)
	work()
}

// attempt runs work on s, with a fresh budget and no laws.
func (p *Prover) attempt(s *statement, budget int, work func()) {
	p.state = state{
		sampler: sampler{
			columns: map[*term]*column{}, results: map[*term]*term{}, origins: map[*term]equation{},
			numbers: numbersIn(*s),
		},
		work: budget, laws: map[*logic.Symbol][]*fact{}, lemmas: map[string]*lemma{}, cited: map[*logic.Symbol]bool{},
	}
	p.abandonable(work)
}

// Prove returns a term file that defines name as a proof. If it finds none, it returns goals that it was stuck on,
// the most telling first.
func (p *Prover) Prove(name string, problem Problem) (text string, stuck []*logic.Statement) {
	if text = p.tryStages(name, problem); text != "" {
		return text, nil
	}
	budget := attemptWork
	if problem.Conjecture {
		budget /= 10
	}
	// Most laws need no earlier one, so about as much as learning those would cost is first spent on doing without.
	alone := problem
	alone.Laws = slices.DeleteFunc(slices.Clone(problem.Laws), func(l Law) bool { return l.Role == Earlier })
	if earlier := len(problem.Laws) - len(alone.Laws); earlier > 0 {
		text = p.try(name, alone, min(budget, earlier*workPerLaw), false)
	}
	if text == "" {
		text = p.try(name, problem, budget, false)
	}
	if text != "" {
		return text, nil
	}
	stuck = append(p.stuck(), problem.Statement)
	written := func(l Law) bool { return l.Role != Background }
	if len(problem.Induct)+len(problem.Cases) > 0 || slices.ContainsFunc(problem.Laws, written) {
		if !slices.ContainsFunc(alone.Laws, func(l Law) bool { return l.Role == Advised }) {
			alone.Induct, alone.Cases = nil, nil
		}
		text = p.try(name, alone, budget, true)
	}
	return text, stuck
}

func (p *Prover) try(name string, problem Problem, budget int, second bool) string {
	var found proof
	s := *problem.Statement
	p.attempt(&s, caseFactor*budget, func() {
		if p.oriented = problem.Conjecture; problem.Conjecture && !p.plausible(s) {
			return
		}
		p.learnAll(problem.Laws, second)
		for depth := 0; found == nil && depth <= maxInductions; depth++ {
			if depth == 1 {
				// A law that fails here is false unless it leans on what an unknown function does, so it gets little.
				if p.blind = !p.plausible(s); p.blind {
					budget /= 20
				}
				p.work = min(p.work, budget)
			}
			if len(problem.Induct) > 0 {
				found = p.induct(s, problem.Induct[0], slices.Concat(problem.Cases, problem.Induct[1:]), depth)
				continue
			}
			found = p.open(s, goal{}, func(g goal) proof {
				found := p.splitAll(g, problem.Cases, func(g goal) proof { return p.solve(g, depth) })
				if found == nil && depth > 0 && !problem.Conjecture {
					return p.byInvariant(g, depth)
				}
				return found
			})
			// Splitting on a call can cut a law into parts that each need the other as a hypothesis.
			if found == nil && depth > 0 && len(s.Vars) > 0 {
				if whole := p.lemma(s, depth); whole.proof != nil {
					found = p.cite(whole)
				}
			}
		}
	})
	if found == nil {
		return ""
	}
	return p.write(name, s, found)
}

// splitAll splits on each subject in turn. Variables go last, since splitting one changes the terms that mention it.
func (p *Prover) splitAll(g goal, subjects []*term, next tactic) proof {
	if len(subjects) == 0 {
		return next(g)
	}
	i := max(0, slices.IndexFunc(subjects, func(t *term) bool { return !t.IsVariable() }))
	rest := slices.DeleteFunc(slices.Clone(subjects), func(t *term) bool { return t == subjects[i] })
	return p.split(g, subjects[i], func(g goal) proof { return p.splitAll(g, rest, next) })
}

// maxStuck is the most goals that are offered.
const maxStuck = 6

// stuck returns goals that the first induction led to, and then those that it began from. Of those that were not
// proved, it prefers the ones that had most effort spent on them, and then the simplest.
func (p *Prover) stuck() (goals []*statement) {
	failed := slices.DeleteFunc(p.met, func(l *lemma) bool { return l.proof != nil || l.level > 1 || l.doubtful })
	if len(failed) == 0 {
		return nil
	}
	// The last round may have been cut short, so the one before it counts as much.
	deepest := slices.MaxFunc(failed, func(a, b *lemma) int { return a.depth - b.depth }).depth
	effort := func(l *lemma) int { return min(l.depth, max(1, deepest-1)) }
	size := func(l *lemma) int { return l.Claim.Left.Size + l.Claim.Right.Size + 4*len(l.Given) }
	slices.SortStableFunc(failed, func(a, b *lemma) int {
		return cmp.Or(b.level-a.level, effort(b)-effort(a), size(a)-size(b))
	})
	if p.blind {
		return []*statement{&failed[0].statement}
	}
	// A false goal that slipped through testing is just the kind that fails, so test again in new worlds.
	const rounds = 8
	p.attempt(&failed[0].statement, attemptWork/10, func() {
		for _, l := range failed {
			survived := 0
			for survived < rounds && p.plausible(p.renamed(l.statement)) {
				survived++
			}
			if survived == rounds {
				goals = append(goals, &l.statement)
			}
			if len(goals) == maxStuck {
				return
			}
		}
	})
	return goals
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
			return r.splitOnwards(g, t, depth)
		}
		if found := r.byHypothesis(g, next); found != nil {
			return found
		}
		for _, t := range r.optionalSplits(g, b, depth) {
			if found := p.split(g, t, func(g goal) proof { return p.deepen(g, depth) }); found != nil {
				return found
			}
		}
		if found := p.byUnrolling(g); found != nil {
			return found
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

// optionalSplits returns what may be worth splitting on while an induction hypothesis is at hand, or before any
// induction is allowed.
func (r *rewriter) optionalSplits(g goal, b *blockers, depth int) (splits []*term) {
	live := slices.ContainsFunc(g.facts, func(f *fact) bool { return f.inductive() && !f.spent })
	if g.splits < maxSplits && (live || r.level == 0 && depth == 0) {
		splits = slices.Clone(b.eager)
	}
	if g.claim.Left.Sort.Data && len(b.records) > 0 && !live {
		include(&splits, b.records[0])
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

func numbersIn(s statement) (numbers []*term) {
	for _, e := range append(slices.Clone(s.Given), s.Claim) {
		numbers = append(numbers, e.Left, e.Right)
	}
	return slices.DeleteFunc(subterms(numbers...), func(t *term) bool { return t.Number == nil })
}
