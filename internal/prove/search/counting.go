package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// A call of a function that counts could be unrolled for ever, each time with a new test to split on. So the rewriter
// unrolls one only when the facts settle its tests; otherwise that is a move, or the start of a step of induction.

func (p *Prover) unrolled(call *term) chain {
	body, equal := p.Unroll(call)
	return chain{call, body, equal}
}

func countingCalls(equations ...equation) []*term {
	var sides []*term
	for _, e := range equations {
		sides = append(sides, e.Left, e.Right)
	}
	return slices.DeleteFunc(subterms(sides...), func(t *term) bool { return !t.Counts() })
}

// tidied gives a call's integer arguments their canonical form, so that f (n + 1 - 1) is f n. For a function that does
// not count it must be a smaller one too, since hypotheses match arguments as they are written.
func (r *rewriter) tidied(call *term) chain {
	c := stay(call)
	for i, arg := range call.Args {
		if !isArithmetic(arg) {
			continue
		}
		a := r.newArithmetic(nil)
		if tidy := a.canonical(arg); tidy != arg && (call.Counts() || tidy.Size < arg.Size) {
			if equal, _ := a.squeeze(arg, tidy, nil); equal != nil {
				c = r.within(c, i, chain{arg, tidy, equal})
			}
		}
	}
	return c
}

// unrolling proves g with these calls unrolled once, except in its hypotheses of induction.
func (p *Prover) unrolling(g goal, calls []*term, next tactic) proof {
	unroll := func(t *term) chain {
		c := stay(t)
		for _, call := range calls {
			if c.to.Mentions(call) {
				c = c.then(p.everywhereIn(c.to, p.unrolled(call)))
			}
		}
		return c
	}
	g.facts = slices.Clone(g.facts)
	for i, f := range g.facts {
		if f.ground() && !f.inductive() && slices.ContainsFunc(calls, f.mentions) {
			g.facts[i] = p.restate(f, func(c chain) chain { return unroll(c.from).reversed().then(c).then(unroll(c.to)) })
		}
	}
	left, right := unroll(g.claim.Left), unroll(g.claim.Right)
	return bridge(left, right, next(g.claiming(left.to, right.to)))
}

// byUnrolling tries each call in the claim, unless one has been unrolled already.
func (p *Prover) byUnrolling(g goal) proof {
	if g.unrolled {
		return nil
	}
	g.unrolled = true
	for _, call := range countingCalls(g.claim) {
		if found := p.unrolling(g, []*term{call}, func(g goal) proof { return p.solve(g, 0) }); found != nil {
			return found
		}
	}
	return nil
}

// inductOnMeasure proves s by induction on the measure of a call in it. The hypotheses follow the function's own calls.
func (p *Prover) inductOnMeasure(s statement, call *term, depth int) proof {
	p.level++
	defer func() { p.level-- }()
	measure := p.MeasureOf(call)
	moving := slices.DeleteFunc(measure.Variables(nil), func(v *term) bool {
		i := slices.Index(call.Args, v)
		return i < 0 || !slices.ContainsFunc(call.Symbol.Calls, func(again *term) bool { return again.Args[i].Slot != i })
	})
	if len(moving) == 0 {
		return nil
	}
	// Whatever has a lower measure satisfies s, if this one is not negative.
	below, general := p.assume(statement{}).proof, &fact{statement: p.renamed(s), about: call, defaults: s.Vars}
	lower := p.Replace(measure, s.Vars, general.Vars)
	descends := func(from *term) []equation {
		return []equation{
			{Left: p.Operate(logic.LessEqual, from, lower), Right: p.False},
			{Left: p.Operate(logic.LessEqual, p.Integer(0), from), Right: p.True},
		}
	}
	general.Given = append(descends(measure), general.Given...)
	general.proof = build("(fun %lower above => % % lower above% refl : %)", logic.Each("% ", general.Vars), below, lower,
		logic.Each(" %", general.Vars), general.statement)

	var g goal
	for _, again := range call.Symbol.Calls {
		if values := p.following(s, call, again); values != nil {
			hypothesis := &fact{statement: p.substitute(general.statement, general.Vars, values), about: again}
			hypothesis.Vars, hypothesis.proof = nil, instance(general, values, nil)
			g = g.with(hypothesis)
		}
	}
	calls := slices.DeleteFunc(countingCalls(append([]equation{s.Claim}, s.Given...)...), func(t *term) bool {
		return !slices.ContainsFunc(moving, p.MeasureOf(t).Mentions)
	})
	step := p.open(statement{Given: s.Given, Claim: s.Claim}, g.with(general), func(g goal) proof {
		return p.unrolling(g, calls, func(g goal) proof { return p.deepen(g, depth) })
	})
	if step == nil {
		return nil
	}
	n, m, vars, body := p.Variable("n", p.Int), p.Variable("m", p.Int), s.Vars, statement{Given: s.Given, Claim: s.Claim}
	family := func(at *term) proof {
		return statement{Vars: vars, Given: append([]equation{{Left: measure, Right: at}}, s.Given...), Claim: s.Claim}.Write
	}
	hypothesis := build("(% : Int) -> Id(Bool, %.le(%), false) -> Id(Bool, (#0 : Int).le(%), true) -> %", m, n, m, n, family(m))
	inner := build("fun % all %at => at.J(% _ => (%) -> %, fun % => %) all", n, logic.Each("% ", vars), n, hypothesis, body,
		below, step)
	return logic.Function(vars, build("descent (fun % => %) (%) %% refl", n, family(n), inner, measure, logic.Each(" %", vars)))
}

// following returns the values for the variables of s under which call becomes again, which is in its body. It is nil
// if they are not all in scope.
func (p *Prover) following(s statement, call, again *term) []*term {
	slots := make([]*term, len(call.Args))
	for i, arg := range call.Args {
		slots[i] = p.SlotOf(i, arg.Sort)
	}
	if len(again.Variables(slices.Clone(slots))) > len(slots) {
		return nil
	}
	values := slices.Clone(s.Vars)
	for n, v := range values {
		if i := slices.Index(call.Args, v); i >= 0 {
			values[n] = p.Replace(again.Args[i], slots, call.Args)
		}
	}
	return values
}
