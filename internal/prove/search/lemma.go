package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/prove/logic"
)

// A lemma is a closed statement that the prover has tried to prove by induction.
type lemma struct {
	statement
	proof proof // nil until it is proved
	depth int   // at which it last failed
	open  bool  // it is being proved
	level int   // how many inductions it was first met within

	doubtful bool // it is plainly false, as comes of taking an exception for a value
}

// byLemma proves g as an instance of something closed and, if testing allows, more general.
func (p *Prover) byLemma(g goal, depth int) proof {
	var facts []*fact
	whole := statement{Claim: g.claim}
	for _, inductive := range [...]bool{true, false} { // so that hypotheses of induction are the first to be dropped
		for _, f := range g.facts {
			if f.ground() && f.inductive() == inductive && !f.spent {
				facts, whole.Given = append(facts, f), append(whole.Given, f.Claim)
			}
		}
	}
	for _, c := range p.strengthenings(whole) {
		s := statement{Claim: c.Claim}
		var given []proof
		for i, e := range c.Given {
			if e.Left != nil {
				s.Given, given = append(s.Given, e), append(given, facts[i].proof)
			}
		}
		s.Vars = variables(variables(nil, s.Claim), s.Given...)
		if l := p.lemma(s, depth); l.proof != nil {
			proved := instance(&fact{proof: p.cite(l)}, p.replaceAll(s.Vars, c.vars, c.terms), given)
			if s.Claim == p.falsehood() {
				return build("(clash %).absurd(%)", proved, g.claim)
			}
			return proved
		}
	}
	return nil
}

func (p *Prover) falsehood() equation { return equation{Left: p.False, Right: p.True} }

// A strengthening implies a statement when terms are put for vars. The facts that it has dropped are zero.
type strengthening struct {
	statement
	vars, terms []*term
}

// strengthenings returns the variants of s that are worth proving, boldest first.
func (p *Prover) strengthenings(s statement) (variants []strengthening) {
	if p.blind {
		return []strengthening{{statement: s}}
	}
	if !p.plausible(s) {
		return nil
	}
	add := func(c strengthening) {
		if !slices.ContainsFunc(variants, func(old strengthening) bool {
			return old.Claim == c.Claim && slices.Equal(old.Given, c.Given)
		}) {
			variants = append(variants, c)
		}
	}
	claims := []equation{s.Claim}
	if differ(s.Claim.Left, s.Claim.Right) {
		claims = []equation{p.falsehood()}
	} else if p.holding(s.Given...) == (worlds{}) {
		claims = []equation{p.falsehood(), s.Claim}
	}
	for _, s.Claim = range claims {
		add(p.pruned(p.generalised(s)))
		add(p.pruned(strengthening{statement: s}))
	}
	return variants
}

// generalised puts a variable for each call that it can, largest first, and then for where a count starts.
func (p *Prover) generalised(s statement) strengthening {
	var calls []*term
	count := map[*term]int{}
	var visit func(t *term)
	visit = func(t *term) {
		if count[t]++; t.IsCall() && count[t] == 1 && !isArithmetic(t) && !t.Is(logic.LessEqual) {
			calls = append(calls, t)
		}
		for _, arg := range t.Args {
			visit(arg)
		}
	}
	for _, e := range append([]equation{s.Claim}, s.Given...) {
		visit(e.Left)
		visit(e.Right)
	}
	slices.SortStableFunc(calls, func(a, b *term) int { return cmp.Compare(b.Size, a.Size) })
	c := strengthening{statement: s}
	try := func(from, to, v, t *term) {
		bolder := p.substitute(c.statement, []*term{from}, []*term{to})
		// A generalisation that leaves the facts hard to satisfy has not really been tested.
		if p.plausible(bolder) && (p.holding(bolder.Given...) != worlds{} || p.holding(c.Given...) == worlds{}) {
			c = strengthening{bolder, append(c.vars, v), append(c.terms, p.Replace(t, c.vars, c.terms))}
		}
	}
	for _, t := range calls {
		if mentions(c.Claim, t) && (c.Claim.Left != t || count[t] > 1) && t.Sort != p.Bool {
			v := p.Variable(nameFor(t), t.Sort)
			try(t, v, v, t)
		}
	}
	for _, t := range subterms(c.Claim.Left, c.Claim.Right) {
		for i, arg := range t.Args {
			if arg.Number != nil && t.Symbol.Recursive && p.Accumulates(t.Symbol, i) && mentions(c.Claim, t) {
				v := p.Variable("i", arg.Sort)
				try(t, p.With(t, i, v), v, arg)
			}
		}
	}
	return c
}

func nameFor(t *term) string {
	if t.Sort.Recursive && len(t.Sort.Type.Args) > 0 {
		return "ys"
	}
	return "y"
}

// pruned drops each fact that the claim seems not to need.
func (p *Prover) pruned(c strengthening) strengthening {
	c.Given = slices.Clone(c.Given)
	for i, e := range c.Given {
		c.Given[i] = equation{}
		kept := slices.DeleteFunc(slices.Clone(c.Given), func(e equation) bool { return e.Left == nil })
		if !p.plausible(statement{Given: kept, Claim: c.Claim}) {
			c.Given[i] = e
		}
	}
	return c
}

// key is the same for statements that differ only in the names of their variables.
func (p *Prover) key(s statement) string {
	slots := make([]*term, len(s.Vars))
	for i, v := range s.Vars {
		slots[i] = p.SlotOf(i, v.Sort)
	}
	s = p.substitute(s, s.Vars, slots)
	var key strings.Builder
	for _, e := range append(s.Given, s.Claim) {
		fmt.Fprint(&key, e.Left.ID, e.Right.ID, ";")
	}
	return key.String()
}

// lemma tries induction on each variable that s is stuck on, with at most depth inductions one within another.
func (p *Prover) lemma(s statement, depth int) *lemma {
	key := p.key(s)
	l := p.lemmas[key]
	if l == nil {
		l = &lemma{statement: s, level: p.level, doubtful: p.blind && !p.plausible(s) && len(s.Vars) == 0}
		p.lemmas[key], p.met = l, append(p.met, l)
	}
	if l.proof != nil || l.open || l.depth >= depth {
		return l
	}
	l.open = true
	defer func() { l.open = false }()
	r := p.rewriter(nil)
	var normal []equation
	for _, e := range append([]equation{l.Claim}, l.Given...) {
		normal = append(normal, equation{Left: r.normal(e.Left).to, Right: r.normal(e.Right).to})
	}
	candidates := r.blockersOf(normal...).variables
	l.proof = p.open(l.statement, goal{}, func(g goal) proof { return p.solve(g, 0) })
	for i := 0; l.proof == nil && i < len(candidates); i++ {
		l.proof = p.induct(l.statement, candidates[i], nil, depth-1)
	}
	for _, call := range countingCalls(append([]equation{l.Claim}, l.Given...)...) {
		if l.proof == nil {
			l.proof = p.inductOnMeasure(l.statement, call, depth-1)
		}
	}
	if l.proof == nil {
		l.depth = depth
	}
	return l
}
