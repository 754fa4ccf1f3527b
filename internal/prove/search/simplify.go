package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// simplify does all that needs no choice. It hands each goal that is left to next, with a rewriter for its facts.
func (p *Prover) simplify(g goal, next func(goal, *rewriter) proof) proof {
	p.descend()
	defer func() { p.depth-- }()
	again := func(g goal) proof { return p.simplify(g, next) }
	// Putting a literal for a variable can settle every test so far, and below each change begins the loop again.
	g.facts = slices.DeleteFunc(slices.Clone(g.facts), func(f *fact) bool {
		return f.Claim.Left.Closed() && p.Unfold(f.Claim.Left) == f.Claim.Right
	})
	r := p.rewriter(g.facts)
	for i := 0; i < len(g.facts); i++ {
		f := g.facts[i]
		if f.ground() {
			if absurd := p.clash(f); absurd != nil {
				return build("%.absurd(%)", absurd, g.claim)
			}
			equal := r.pinned(f)
			for _, c := range [...]chain{equal, equal.reversed()} {
				if c.to.IsVariable() && !c.from.Mentions(c.to) {
					return p.eliminate(g.replacing(i), c.to, c.from, c.proof, again)
				}
			}
		}
		if simpler, changed := r.simplifyFact(f); changed {
			g = g.replacing(i, simpler...)
			r, i = p.rewriter(g.facts), -1
		}
	}
	// Most cases of a ladder of tests are impossible, and showing that first spares rewriting the claim.
	if last := len(g.facts) - 1; last > 0 && g.facts[last].ground() && g.facts[last].Claim.Left.Is(logic.LessEqual) {
		if absurd, _ := p.newArithmetic(g.facts).refute(nil); absurd != nil {
			return build("%.absurd(%)", absurd, g.claim)
		}
	}
	return r.simplifying(g.claim, func(claim equation) proof {
		g.claim = claim
		return r.takeApart(g, next)
	})
}

// pinned returns f as a chain, unless it bounds a variable that another fact bounds just so from the other side. Then it
// returns the equation that they make.
func (r *rewriter) pinned(f *fact) chain {
	if test := f.Claim.Left; test.Is(logic.LessEqual) && f.Claim.Right == r.True && slices.ContainsFunc(test.Args, (*term).IsVariable) {
		x, y := test.Args[0], test.Args[1]
		if converse := lookUp(r.facts, equation{Left: r.Operate(logic.LessEqual, y, x), Right: r.True}); converse != nil {
			return chain{x, y, build("(antisymmetry % % (%) (%))", x, y, f.proof, converse)}
		}
	}
	return f.chain()
}

// clash returns a proof of Empty, if f equates two values that differ at their heads.
func (p *Prover) clash(f *fact) proof {
	a, b := f.Claim.Left, f.Claim.Right
	v := p.hole(a.Sort)
	switch {
	case a.IsLiteral() && b.IsLiteral() && a != b:
		return build("(clash %.J(% _ => Id(Bool, @.eq(%), true), refl))", f.proof, v, a, v)
	case a.Is(logic.Constructor) && b.Is(logic.Constructor) && a.Symbol != b.Symbol:
		return build("%.J(% _ => %, true)", f.proof, v, p.CaseOf(v, logic.Text("_ => U0"), func(built *term) logic.Piece {
			if built.Symbol == a.Symbol {
				return logic.Text("Bool")
			}
			return logic.Text("Empty")
		}))
	}
	return nil
}

// simplifyFact returns facts that say what f does, if there are simpler ones.
func (r *rewriter) simplifyFact(f *fact) (simpler []*fact, changed bool) {
	a, b := f.Claim.Left, f.Claim.Right
	if a == b {
		return nil, true
	}
	if len(f.Vars) > 0 && differ(a, b) { // it says that its conditions cannot all hold, so look for some that do
		if c, ok := r.apply(f, a); ok {
			return []*fact{known(a, b, c.proof)}, true
		}
	}
	if len(f.Vars) == 0 && len(f.Given) > 0 {
		if slices.ContainsFunc(f.Given, func(e equation) bool { return differ(r.normal(e.Left).to, r.normal(e.Right).to) }) {
			return nil, true
		}
		given, ok := r.establish(f.Given)
		released := known(a, b, instance(f, nil, given))
		released.about, released.spent = f.about, f.spent
		return []*fact{released}, ok
	}
	if left, right := r.normalExcept(a, f), r.normalExcept(b, f); left.to != a || right.to != b {
		return []*fact{r.restate(f, func(c chain) chain { return left.reversed().then(c).then(right) })}, true
	}
	switch {
	case a.Is(logic.Constructor) && a.Symbol == b.Symbol:
		for i := range a.Args {
			simpler = append(simpler, r.restate(f, func(c chain) chain { return r.inject(c, i) }))
		}
	case a.Is(logic.Append) && b.Is(logic.Append) && a.Args[0] == b.Args[0]:
		simpler = append(simpler, r.restate(f, cancelled))
	case b == r.True && a.Is(logic.Conditional) && a.Args[2] == r.False:
		for i, part := range [...]logic.Text{"and_left", "and_right"} {
			simpler = append(simpler, r.restate(f, func(c chain) chain {
				return chain{a.Args[i], b, build("(% % % %)", part, a.Args[0], a.Args[1], c.proof)}
			}))
		}
	case isValue(a) && !isValue(b):
		simpler = append(simpler, r.restate(f, chain.reversed))
	case b == r.True && a.Symbol != nil && a.Symbol.Equality && !f.unpacked:
		kept := *f // since the equation may not serve as a rule, and then only this settles the test
		kept.unpacked = true
		simpler = append(simpler, &kept, r.restate(f, func(c chain) chain {
			return chain{a.Args[0], a.Args[1], logic.Sound(a.Args[0], a.Args[1], c.proof)}
		}))
	default:
		return nil, false
	}
	return simpler, true
}

// differ reports whether two terms are values that cannot be equal.
func differ(a, b *term) bool {
	return a.IsLiteral() && b.IsLiteral() && a != b ||
		a.Is(logic.Constructor) && b.Is(logic.Constructor) && a.Symbol != b.Symbol
}

// inject concludes that the fields at i are equal, from a chain between two terms with one constructor.
func (p *Prover) inject(c chain, i int) chain {
	v, field := p.hole(c.from.Sort), c.from.Args[i]
	project := p.CaseOf(v, build("_ => %", field.Sort), func(built *term) logic.Piece {
		if built.Symbol == c.from.Symbol {
			return built.Args[i]
		}
		return field
	})
	return chain{field, c.to.Args[i], build("%.J(% _ => Id(%, %, %), refl)", c.proof, v, field.Sort, field, project)}
}

// takeApart closes or splits up a claim that is in normal form.
func (r *rewriter) takeApart(g goal, next func(goal, *rewriter) proof) proof {
	a, b := g.claim.Left, g.claim.Right
	again := func(g goal) proof { return r.takeApart(g, next) }
	switch {
	case a == b:
		return refl.Write
	case isValue(a) && !isValue(b):
		return converse(g, again)
	case a.Is(logic.Constructor) && a.Symbol == b.Symbol:
		return r.congruence(g, again)
	case b == r.True && a.Symbol != nil && a.Symbol.Equality:
		x, y, v := a.Args[0], a.Args[1], r.hole(a.Args[0].Sort)
		if equal := again(g.claiming(x, y)); equal != nil {
			motive := equation{Left: r.With(a, 1, v), Right: b}
			return build("(% : %).J(% _ => %, %)", equal, equation{Left: x, Right: y}, v, motive, logic.Reflexive(x))
		}
		return nil
	}
	if direct := lookUp(g.facts, g.claim); direct != nil {
		return direct
	}
	if byArithmetic, _ := r.arithmeticFor(g).prove(g.claim); byArithmetic != nil {
		return byArithmetic
	}
	return next(g, r)
}

func converse(g goal, next tactic) proof {
	g = g.claiming(g.claim.Right, g.claim.Left)
	if other := next(g); other != nil {
		return build("(% : %).sym", other, g.claim)
	}
	return nil
}

// congruence proves that two applications of one symbol are equal, argument by argument.
func (p *Prover) congruence(g goal, next tactic) proof {
	c := stay(g.claim.Left)
	for i, x := range g.claim.Left.Args {
		if y := g.claim.Right.Args[i]; x != y {
			equal := next(g.claiming(x, y))
			if equal == nil {
				return nil
			}
			c = p.within(c, i, chain{x, y, build("(% : %)", equal, equation{Left: x, Right: y})})
		}
	}
	return c.checkable()
}

// blockers are the terms whose constructors would let something in a goal compute.
type blockers struct {
	finite    []*term // tests, and other terms and variables that can be split only so far
	variables []*term // of recursive sorts
	eager     []*term // those of them that stop a call which has begun to unfold
	records   []*term // calls whose fields are read

	seen map[*term]bool
}

func include(list *[]*term, t *term) {
	if !slices.Contains(*list, t) {
		*list = append(*list, t)
	}
}

func (r *rewriter) blockersOf(equations ...equation) *blockers {
	b := &blockers{seen: map[*term]bool{}}
	for _, e := range equations {
		r.gather(b, e.Left)
		r.gather(b, e.Right)
	}
	return b
}

// gather adds the blockers within t, which is normal, innermost first.
func (r *rewriter) gather(b *blockers, t *term) {
	if t.Symbol == nil || b.seen[t] {
		return
	}
	b.seen[t] = true
	r.spend(1)
	for i, arg := range t.Args {
		if i == 0 || !t.Is(logic.Conditional) {
			r.gather(b, arg)
		}
	}
	r.normal(t)
	stuck := r.blocker[t]
	if stuck == nil {
		return
	}
	r.gather(b, stuck)
	switch {
	case t.Projects() && !stuck.IsVariable(): // the field does as well as a variable, and hypotheses can still match it
		include(&b.records, stuck)
	case !stuck.Sort.Recursive:
		include(&b.finite, stuck)
	case stuck.IsVariable():
		include(&b.variables, stuck)
	}
	if slices.ContainsFunc(t.Args, func(arg *term) bool { return arg.Is(logic.Constructor) }) || !t.Symbol.Recursive {
		if stuck.Sort.Recursive && stuck.Symbol == t.Symbol {
			include(&b.eager, stuck) // it looks into its own result
		}
		for stuck != nil && !stuck.IsVariable() {
			stuck = r.blocker[stuck]
		}
		if stuck != nil && stuck.Sort.Recursive {
			include(&b.eager, stuck)
		}
	}
}

// claims returns those of the ground facts that are, or are not, induction hypotheses.
func (g goal) claims(inductive bool) (claims []equation) {
	for _, f := range g.facts {
		if f.ground() && f.inductive() == inductive {
			claims = append(claims, f.Claim)
		}
	}
	return claims
}

// comparesWide reports whether t is = at a sort with so many constructors or fields that its outcome is tried before
// its operands are taken apart.
func comparesWide(t *term) bool {
	const narrow = 16
	if t.Symbol == nil || !t.Symbol.Equality {
		return false
	}
	cases := t.Args[0].Sort.Cases
	return len(cases) > narrow || len(cases) == 1 && len(cases[0].Params) > narrow
}

// forcedSplit returns something finite that g is stuck on, or nil. Splitting that loses nothing.
func (r *rewriter) forcedSplit(g goal, b *blockers) *term {
	if i := slices.IndexFunc(b.finite, comparesWide); i >= 0 {
		return b.finite[i]
	}
	if len(b.finite) > 0 {
		// What is on both sides of the claim may cancel, so it goes last.
		left, right := g.claim.Left, g.claim.Right
		if left.Is(logic.LessEqual) {
			left, right = left.Args[0], left.Args[1]
		}
		uneven := &blockers{seen: map[*term]bool{}}
		r.spend(left.Size + right.Size)
		inLeft := map[*term]bool{}
		for _, t := range subterms(left) {
			inLeft[t] = true
		}
		for _, t := range subterms(right) {
			uneven.seen[t] = inLeft[t]
		}
		r.gather(uneven, left)
		r.gather(uneven, right)
		return append(uneven.finite, b.finite[0])[0]
	}
	if g.claim.Left.Sort.Data && !g.claim.Left.Sort.Recursive && !differ(g.claim.Left, g.claim.Right) {
		for _, side := range [...]*term{g.claim.Left, g.claim.Right} {
			comparison := side.Is(logic.LessEqual) && !isValue(g.claim.Right)
			if side.IsVariable() || comparison || side.IsCall() && side.Symbol.Equality {
				return side
			}
		}
	}
	return nil
}
