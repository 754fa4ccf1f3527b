package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// A chain leads from one term to another that is equal to it.
type chain struct {
	from, to *term
	proof    proof // nil if the two are convertible
}

func stay(t *term) chain { return chain{from: t, to: t} }

// then continues c by a chain from a term that is convertible with its end.
func (c chain) then(next chain) chain {
	switch {
	case c.proof == nil:
		c.proof = next.proof
	case next.proof != nil:
		c.proof = build("%.trans(%, %)", c.proof, next.to, next.proof)
	}
	c.to = next.to
	return c
}

func (c chain) reversed() chain {
	if c.from, c.to = c.to, c.from; c.proof != nil {
		c.proof = build("%.sym", c.proof)
	}
	return c
}

func (c chain) checkable() proof {
	if c.proof == nil {
		return refl.Write
	}
	return c.proof
}

func (f *fact) chain() chain { return chain{f.Claim.Left, f.Claim.Right, f.proof} }

// within continues c by a chain from the argument at i of its end.
func (p *Prover) within(c chain, i int, inner chain) chain {
	if inner.to == inner.from {
		return c
	}
	before := c
	if c.to = p.With(c.to, i, inner.to); inner.proof != nil {
		c.proof = func(w *logic.Writer) {
			v := p.hole(inner.to.Sort)
			w.Print("%.J(% _ => %, %)", inner.proof, v, equation{Left: c.from, Right: p.With(before.to, i, v)}, before.checkable())
		}
	}
	return c
}

// maxDepth bounds the rewriter's recursion, which a set of facts can send round in a circle.
const maxDepth = 5_000

// A rewriter puts terms in normal form, under some facts.
//
// It unfolds a call only when all the matches at the head of its body resolve. So a call that is stuck stays folded,
// where hypotheses and laws can match it, and the rewriter remembers what it is stuck on.
type rewriter struct {
	*Prover
	facts      []*fact
	table      map[*term]rule
	quantified []*fact
	memo       map[*term]chain
	blocker    map[*term]*term
	depth      int
	conditions int // being established, one within another
}

type rule struct {
	chain
	source *fact
}

func isValue(t *term) bool { return !t.IsCall() }

func isArithmetic(t *term) bool {
	return t.Is(logic.Add) || t.Is(logic.Subtract) || t.Is(logic.Multiply)
}

func smaller(a, b *term) bool { return a.Size < b.Size || a.Size == b.Size && a.ID < b.ID }

func (p *Prover) rewriter(facts []*fact) *rewriter {
	r := &rewriter{Prover: p, facts: facts, table: map[*term]rule{}, memo: map[*term]chain{}, blocker: map[*term]*term{}}
	p.spend(len(facts))
	for _, f := range facts {
		c := f.chain()
		choice := f.inductive() && !p.oriented
		if isValue(c.from) || !isValue(c.to) && smaller(c.from, c.to) && (choice || !f.inductive()) {
			c = c.reversed()
		}
		// Which way to use an induction hypothesis is a choice, unless one side is a value.
		if isValue(c.from) || isArithmetic(c.from) || c.to.Mentions(c.from) || choice && !isValue(c.to) || f.spent {
			continue
		}
		if _, taken := r.table[c.from]; f.ground() && !taken {
			r.table[c.from] = rule{c, f}
		} else if len(f.Vars) > 0 {
			oriented := *f
			oriented.Claim, oriented.proof = equation{Left: c.from, Right: c.to}, p.flipped(f, c.from != f.Claim.Left)
			r.quantified = append(r.quantified, &oriented)
		}
	}
	return r
}

// flipped returns f's proof, with the sides of its claim swapped if so asked.
func (p *Prover) flipped(f *fact, swap bool) proof {
	if !swap {
		return f.proof
	}
	return p.restate(f, func(c chain) chain { return c.reversed() }).proof
}

// restate returns f with its claim changed, under its variables and its conditions.
func (p *Prover) restate(f *fact, change func(chain) chain) *fact {
	var given []proof
	for _, e := range f.Given {
		given = append(given, p.assume(statement{Claim: e}).proof)
	}
	c := change(chain{f.Claim.Left, f.Claim.Right, instance(f, f.Vars, given)})
	changed := *f
	if changed.Claim, changed.proof = (equation{Left: c.from, Right: c.to}), c.proof; !f.ground() {
		changed.proof = build("(% : %)", logic.Function(f.Vars, logic.Function(given, c.proof)), changed.statement)
	}
	return &changed
}

func (r *rewriter) normal(t *term) chain {
	if t.Symbol == nil {
		return stay(t)
	}
	c, done := r.memo[t]
	if !done {
		c = r.normalExcept(t, nil)
		r.memo[t] = c
	}
	return c
}

// normalExcept does not rewrite t as a whole by the fact own, which is how a fact is simplified by the others.
func (r *rewriter) normalExcept(t *term, own *fact) chain {
	r.spend(1 + len(t.Args))
	if r.depth++; r.depth > maxDepth || t.Size == logic.MaxSize {
		panic(exhausted{})
	}
	defer func() { r.depth-- }()
	c := stay(t)
	for i, arg := range t.Args {
		c = r.within(c, i, r.normal(arg))
		if t.Is(logic.Conditional) && c.to.Args[0].Is(logic.Constructor) {
			return c.then(r.normal(r.Unfold(c.to)))
		}
	}
	if isValue(c.to) {
		return c
	}
	if rule, ok := r.table[c.to]; ok && rule.source != own {
		return c.then(rule.chain).then(r.normal(rule.to))
	}
	if step, ok := r.step(c.to, own); ok {
		return c.then(step).then(r.normal(step.to))
	}
	return c
}

// step rewrites a call whose arguments are normal.
func (r *rewriter) step(t *term, own *fact) (chain, bool) {
	f := t.Symbol
	if f.Equality && t.Args[0] == t.Args[1] && !t.Args[0].IsLiteral() { // literals compute, which needs no proof
		return chain{t, r.True, logic.Reflexive(t.Args[0])}, true
	}
	if f.Kind == logic.Unknown || f.Recursive {
		if c := r.tidied(t); c.to != t {
			return c, true
		}
	}
	var lastResort chain
	if t.Counts() {
		unrolled := r.unrolled(t)
		if c, stuck := r.resolve(unrolled.to); stuck == nil {
			return unrolled.then(c), true
		}
	} else if body := r.Unfold(t); body != nil {
		c, stuck := stay(body), (*term)(nil)
		if !f.Anonymous {
			c, stuck = r.resolve(body)
		}
		if stuck == nil || r.opens(f, stuck) {
			return stay(t).then(c), true
		}
		if searchesTable(t, c.to) {
			lastResort = stay(t).then(c)
		}
		r.blocker[t] = stuck
	} else if f.Kind == logic.Matching || f.Kind == logic.Conditional {
		r.blocker[t] = t.Args[f.On]
	} else if c, ok := r.onStrings(t); ok {
		return c, true
	}
	hypotheses := r.quantified
	if own != nil && own.inductive() { // or else it would be rewritten away by its own general form
		hypotheses = nil
	}
	for _, rules := range [...][]*fact{hypotheses, r.laws[f]} {
		for _, rule := range rules {
			if c, ok := r.apply(rule, t); ok && !c.to.Mentions(t) && (!rule.ordered || precedes(c.to, t)) {
				return c, true
			}
		}
	}
	return lastResort, lastResort.to != nil
}

// longBody is the size from which going through a function's tests again after each split costs too much.
const longBody = 100

// opens reports whether to unfold a call of f although it is stuck. No split would ever free it from a recursive call,
// and hypotheses can match that only if it shows.
func (r *rewriter) opens(f *logic.Symbol, stuck *term) bool {
	long := stuck.Sort == r.Bool && r.isLong(f) || stuck.Is(logic.Conditional) && stuck.Size > longBody
	return f.Kind == logic.Defined && stuck.IsCall() && (stuck.Sort.Recursive || long && !r.cited[f])
}

// isLong reports whether f has a long body, or an arm of a match that is.
func (p *Prover) isLong(f *logic.Symbol) bool {
	long, known := p.long[f]
	if !known {
		long = slices.ContainsFunc(subterms(f.Bodies...), func(t *term) bool {
			return t.Size > longBody || t.Is(logic.Matching) && t.Symbol.Anonymous && p.isLong(t.Symbol)
		})
		p.long[f] = long
	}
	return long
}

// searchesTable reports whether a call, which has unfolded as far as body, goes through a long constant item by item
// until one passes a test. Unfolded all the way, it is a ladder.
func searchesTable(call, body *term) bool {
	const shortTable = 16
	f := call.Symbol
	if f.Kind != logic.Matching || !call.Args[f.On].Closed() || call.Args[f.On].Size <= shortTable || !body.Is(logic.Conditional) {
		return false
	}
	then, otherwise := body.Args[1], body.Args[2]
	return then.Symbol == f && otherwise.Size <= longBody && otherwise.Symbol != f ||
		otherwise.Symbol == f && then.Size <= longBody && then.Symbol != f
}

// resolve goes through the matches at the head of a body. It returns what one of them is stuck on, if any is.
func (r *rewriter) resolve(body *term) (c chain, stuck *term) {
	for c = stay(body); c.to.Symbol != nil && c.to.Symbol.Anonymous && !c.to.Projects(); c.to = r.Unfold(c.to) {
		if r.spend(1); c.to.Is(logic.Defined) {
			continue
		}
		subject := r.normal(c.to.Args[0])
		if !subject.to.Is(logic.Constructor) {
			return c, subject.to
		}
		c = r.within(c, 0, subject)
	}
	return c, nil
}

// precedes is a fixed order on terms: by size, and then by their arguments from the left.
func precedes(a, b *term) bool {
	if a.Size != b.Size || a.Symbol != b.Symbol || a.Symbol == nil {
		return smaller(a, b)
	}
	for i, arg := range a.Args {
		if arg != b.Args[i] {
			return precedes(arg, b.Args[i])
		}
	}
	return false
}

// simplifying proves e from a proof of its normal form.
func (r *rewriter) simplifying(e equation, prove func(equation) proof) proof {
	left, right := r.normal(e.Left), r.normal(e.Right)
	return bridge(left, right, prove(equation{Left: left.to, Right: right.to}))
}

// bridge proves that two chains' starts are equal, from a proof that their ends are.
func bridge(left, right chain, ends proof) proof {
	if ends == nil || left.proof == nil && right.proof == nil {
		return ends
	}
	middle := chain{left.to, right.to, build("(% : %)", ends, equation{Left: left.to, Right: right.to})}
	if left.to == right.to {
		middle.proof = nil
	}
	return left.then(middle).then(right.reversed()).proof
}
