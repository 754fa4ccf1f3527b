package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// A ladder is a conditional with a long branch, as a chain of else-ifs is. Simplifying all that is left of it at each
// rung, under the outcome of every test before, would take quadratic time. So the prover goes down it without
// rewriting anything, and tries each short branch first with the latest outcomes alone.

// latest is how many those are: enough to place a number between the rungs of two ladders.
const latest = 6

// A rung is the top of a ladder.
type rung struct {
	ladder   *term
	test     *term    // without any `not`
	branches [2]*term // for false and for true
	short    int      // which of them is the shorter
}

func (p *Prover) rungOf(ladder *term) rung {
	r := rung{ladder: ladder, test: ladder.Args[0], branches: [...]*term{ladder.Args[2], ladder.Args[1]}}
	for ; r.test.Is(logic.Conditional) && r.test.Args[1] == p.False && r.test.Args[2] == p.True; r.test = r.test.Args[0] {
		slices.Reverse(r.branches[:])
	}
	if r.branches[1].Size < r.branches[0].Size {
		r.short = 1
	}
	return r
}

// A climb is a goal part of the way down its ladders.
type climb struct {
	*Prover
	goal       goal    // without the facts that hold ladders
	vars       []*term // of the first test; ladders that test none of them are left alone
	outcomes   []*fact // of the tests so far
	inductions int     // that a branch may use
}

// splitOnwards splits g on t, and on all the tests that follow if t begins a ladder.
func (r *rewriter) splitOnwards(g goal, t *term, depth int) proof {
	next := func(g goal) proof { return r.solve(g, depth) }
	if t.Sort != r.Bool {
		return r.split(g, t, next)
	}
	if claim := r.opened(g.claim, t); claim != g.claim {
		return next(g.claiming(claim.Left, claim.Right))
	}
	c, s := climb{Prover: r.Prover, goal: g, vars: t.Variables(nil), inductions: depth}, statement{Claim: g.claim}
	var given []proof
	c.goal.facts = slices.DeleteFunc(slices.Clone(g.facts), func(f *fact) bool {
		if !f.ground() || f.inductive() || c.rungs(f.statement) == nil {
			return false
		}
		s.Given, given = append(s.Given, f.Claim), append(given, f.proof)
		return true
	})
	for _, top := range c.rungs(s) {
		if !r.waitsFor(top.test, t) {
			continue
		}
		if found := c.split(s, top); found != nil {
			return instance(&fact{proof: found}, nil, given)
		}
		return nil
	}
	return r.split(g, t, next)
}

func (r *rewriter) waitsFor(t, test *term) bool {
	return t == test || slices.Contains(r.blockersOf(equation{Left: t, Right: t}).finite, test)
}

// opened unfolds the calls of long functions that are stuck on t. They were kept folded for laws and hypotheses.
func (r *rewriter) opened(e equation, t *term) equation {
	var calls, bodies []*term
	for _, part := range subterms(e.Left, e.Right) {
		if r.blocker[part] == nil || !r.isLong(part.Symbol) || !r.waitsFor(part, t) {
			continue
		}
		if body := r.Unfold(part); body != nil {
			calls, bodies = append(calls, part), append(bodies, body)
		}
	}
	return statement{Claim: e}.Replace(r.Theory, calls, bodies).Claim
}

// rungs returns the tops of the ladders in s. One within the test of another goes in its place.
func (c climb) rungs(s statement) (tops []rung) {
	var visit func(t *term) bool
	visit = func(t *term) (found bool) {
		switch c.spend(1); {
		case t.Size <= longBody:
		case !t.Is(logic.Conditional):
			for _, arg := range t.Args {
				found = visit(arg) || found
			}
		case visit(t.Args[0]):
			return true
		case max(t.Args[1].Size, t.Args[2].Size) > longBody && slices.ContainsFunc(c.vars, t.Args[0].Mentions):
			tops, found = append(tops, c.rungOf(t)), true
		}
		return found
	}
	for _, e := range append(slices.Clip(s.Given), s.Claim) {
		visit(e.Left)
		visit(e.Right)
	}
	return tops
}

// after returns c with one more outcome, which it shares a stack with.
func (c climb) after(test *term, outcome int) climb {
	c.outcomes = append(c.outcomes, c.assume(statement{Claim: equation{Left: test, Right: c.Truth(outcome == 1)}}))
	return c
}

// split proves s for each outcome of a rung's test.
func (c climb) split(s statement, top rung) proof {
	c.descend()
	defer func() { c.depth-- }()
	var arms []proof
	for outcome, branch := range top.branches {
		below := c.after(top.test, outcome)
		prove := below.onwards
		if outcome == top.short {
			prove = below.finish
		}
		arm := prove(s.At(c.Theory, top.ladder, branch))
		if arm == nil {
			return nil
		}
		arms = append(arms, build("fun % => %", below.outcomes[len(c.outcomes)].proof, arm))
	}
	v := c.hole(c.Bool)
	motive := s.At(c.Theory, top.ladder, c.With(top.ladder, 0, c.Replace(top.ladder.Args[0], []*term{top.test}, []*term{v})))
	return build("@.case(% => % -> %%) refl", top.test, v, equation{Left: top.test, Right: v}, motive, logic.Each(", %", arms))
}

func (c climb) recent() goal { return c.goal.with(c.outcomes[max(0, len(c.outcomes)-latest):]...) }

func (c climb) absurdity() proof {
	absurd, _ := c.newArithmetic(c.recent().facts).refute(nil)
	return absurd
}

// onwards takes the next rung. It prefers one whose test is settled already, which keeps two ladders in step.
func (c climb) onwards(s statement) proof {
	if absurd := c.absurdity(); absurd != nil {
		return build("%.absurd(%)", absurd, s)
	}
	tops := c.rungs(s)
	if len(tops) == 0 {
		return c.finish(s)
	}
	settled := slices.IndexFunc(tops[1:], func(top rung) bool { return c.after(top.test, top.short).absurdity() != nil })
	return c.split(s, tops[settled+1])
}

func (c climb) finish(s statement) proof {
	if len(c.outcomes) > latest {
		if found := c.open(s, c.recent(), func(g goal) proof { return c.solve(g, 0) }); found != nil {
			return found
		}
	}
	return c.open(s, c.goal.with(c.outcomes...), func(g goal) proof { return c.solve(g, c.inductions) })
}
