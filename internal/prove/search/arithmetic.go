package search

import (
	"math/big"
	"slices"

	"github.com/tarry/tarry/internal/prove/linear"
	"github.com/tarry/tarry/internal/prove/logic"
)

// An arithmetic holds what some facts say about integers. Whatever is no sum or product is an atom.
//
// Inequalities go to the solver at once. What has cases (two integers that differ, the sign of a remainder, a bound
// that leaves only fractions) is split on only when the solver's answer offends against it.
type arithmetic struct {
	*Prover
	atoms            []*term   // the solver's variables, each an atom or a product of them
	factors          [][]*term // of each
	variables        map[*term]int
	forms            map[*term]linear.Form
	rows             []row
	apart            []*fact // each says that a = b is false
	choices          []choice
	signs            []*term // tests that give the sign of a factor
	squares          []*term
	branches, rounds int
}

// A row is a form that is at least zero, and the kernel's Bound that shows it.
type row struct {
	form    linear.Form
	bound   proof
	test    *term // the comparison that it comes from, if any
	product bool
}

// A choice is a comparison, with the rows that follow from a proof of its outcome.
type choice struct {
	test *term
	rows func(holds bool, outcome proof) []row
}

// maxBranches is the most cases in one argument by arithmetic.
const maxBranches = 200

func (p *Prover) arithmetical(e equation) bool {
	return e.Left.Sort == p.Int || e.Left.Is(logic.LessEqual) && e.Right.Is(logic.Constructor)
}

func (p *Prover) newArithmetic(facts []*fact) *arithmetic {
	a := &arithmetic{Prover: p, forms: map[*term]linear.Form{}, variables: map[*term]int{}}
	for _, f := range facts {
		if f.ground() {
			a.add(f)
		}
	}
	return a
}

// arithmeticFor adds to g's ground facts the instances of the others, and of earlier laws, that concern its atoms.
func (r *rewriter) arithmeticFor(g goal) *arithmetic {
	a := r.newArithmetic(g.facts)
	if left := g.claim.Left; left.Sort == r.Int {
		a.form(r.Operate(logic.Subtract, left, g.claim.Right))
	} else if left.Is(logic.LessEqual) {
		a.form(r.Operate(logic.Subtract, left.Args...))
	}
	atoms := slices.Clone(a.atoms)
	for _, f := range slices.Concat(g.facts, r.bounds) {
		if len(f.Vars) == 0 || !r.arithmetical(f.Claim) {
			continue
		}
		var added []equation
		for _, values := range r.matchings(f, triggers(triggers(nil, f.Claim.Left), f.Claim.Right), atoms) {
			if c, ok := r.complete(f, values, f.Given); ok && !slices.Contains(added, equation{Left: c.from, Right: c.to}) {
				added = append(added, equation{Left: c.from, Right: c.to})
				c = r.operands(c.from).reversed().then(c).then(r.operands(c.to))
				a.add(known(c.from, c.to, c.proof))
			}
		}
	}
	return a
}

// matchings returns values for f's variables that make one of the patterns an atom, or two of them if one leaves some
// open, as in a hypothesis that a function is monotone.
func (r *rewriter) matchings(f *fact, patterns, atoms []*term) (all [][]*term) {
	extend := func(values []*term, patterns []*term) (longer [][]*term) {
		for _, pattern := range patterns {
			for _, atom := range atoms {
				if pattern.Symbol != atom.Symbol {
					continue
				}
				r.spend(1)
				if more := slices.Clone(values); match(pattern, atom, f.Vars, more) && !slices.Equal(more, values) {
					longer = append(longer, more)
				}
			}
		}
		return longer
	}
	for i := range patterns {
		for _, values := range extend(make([]*term, len(f.Vars)), patterns[i:i+1]) {
			all = append(append(all, values), extend(values, patterns[i+1:])...)
		}
	}
	return all
}

// operands normalises t, but leaves a comparison standing, since a rule might turn it into true.
func (r *rewriter) operands(t *term) chain {
	if !t.Is(logic.LessEqual) {
		return r.normal(t)
	}
	return r.within(r.within(stay(t), 0, r.normal(t.Args[0])), 1, r.normal(t.Args[1]))
}

// triggers appends the calls that arithmetic would take as the atoms of t.
func triggers(into []*term, t *term) []*term {
	if isArithmetic(t) || t.Is(logic.LessEqual) {
		return triggers(triggers(into, t.Args[0]), t.Args[1])
	}
	if t.IsCall() {
		include(&into, t)
	}
	return into
}

func (a *arithmetic) add(f *fact) {
	switch left, right := f.Claim.Left, f.Claim.Right; {
	case left.Sort == a.Int:
		a.equate(left, right, f.proof)
	case left.Is(logic.LessEqual) && right.Is(logic.Constructor):
		a.addRows(a.comparison(left, right == a.True, f.proof))
	case left.Is(logic.Same) && left.Args[0].Sort == a.Int && right == a.False:
		a.form(a.Operate(logic.Subtract, left.Args...))
		a.apart = append(a.apart, f)
	default:
		a.addLengths(f)
	}
}

func (a *arithmetic) addRows(rows ...row) { a.rows = append(a.rows, rows...) }

func (a *arithmetic) equate(x, y *term, equal proof) {
	a.addRows(row{form: a.form(y).Minus(a.form(x)), bound: build("equal(%, %, %)", x, y, equal)},
		row{form: a.form(x).Minus(a.form(y)), bound: build("equal(%, %, %.sym)", y, x, equal)})
}

// comparison returns the row for an outcome of x <= y.
func (a *arithmetic) comparison(test *term, holds bool, outcome proof) row {
	x, y := test.Args[0], test.Args[1]
	if holds {
		return row{form: a.form(y).Minus(a.form(x)), bound: build("holds(%, %, %)", x, y, outcome), test: test}
	}
	return row{form: a.form(x).Minus(a.form(y)).Minus(a.variable()), bound: build("fails(%, %, %)", x, y, outcome), test: test}
}

func (a *arithmetic) form(t *term) linear.Form {
	if t.Number != nil {
		return linear.Constant(t.Number)
	}
	f, done := a.forms[t]
	if done {
		return f
	}
	a.spend(2)
	var x, y linear.Form
	if isArithmetic(t) {
		x, y = a.form(t.Args[0]), a.form(t.Args[1])
	}
	switch {
	case t.Is(logic.Add):
		f = x.Plus(y)
	case t.Is(logic.Subtract):
		f = x.Minus(y)
	case t.Is(logic.Multiply):
		if f = a.multiply(x, y); x.AsConstant() == nil && y.AsConstant() == nil {
			include(&a.signs, a.Operate(logic.LessEqual, a.Integer(0), t.Args[0]))
			include(&a.signs, a.Operate(logic.LessEqual, a.Integer(0), t.Args[1]))
			if t.Args[0] == t.Args[1] {
				a.squared(t.Args[0])
			}
		}
	default:
		f = a.variable(t)
	}
	switch a.forms[t] = f; {
	case t.Is(logic.Divide):
		a.form(a.Operate(logic.Modulo, t.Args...))
	case t.Is(logic.Modulo):
		a.divide(t)
	case t.Is(logic.Conditional) && t.Size <= longBody:
		a.bracket(t)
	case t.Is(logic.Compare):
		swapped := a.Operate(logic.Subtract, a.Integer(0), a.Operate(logic.Compare, t.Args[1], t.Args[0]))
		a.equate(t, swapped, build("(compare_swapped % %)", t.Args[0], t.Args[1]))
	case t.Is(logic.Length) && t.Args[0].Is(logic.Append):
		front, back := t.Args[0].Args[0], t.Args[0].Args[1]
		a.equate(t, a.Operate(logic.Add, a.lengthOf(front), a.lengthOf(back)), build("(length_of_append % %)", front, back))
	case t.Is(logic.Length):
		a.addRows(a.comparison(a.Operate(logic.LessEqual, a.Integer(0), t), true, build("length_nonnegative %", t.Args[0])))
	}
	return f
}

// bracket bounds a conditional that chooses among numbers, so that a sum of many needs no case for each path.
func (a *arithmetic) bracket(t *term) {
	numbers := outcomes(nil, t)
	if slices.ContainsFunc(numbers, func(n *term) bool { return n.Number == nil }) {
		return
	}
	slices.SortFunc(numbers, func(m, n *term) int { return m.Number.Cmp(n.Number) })
	above, below := a.Operate(logic.LessEqual, numbers[0], t), a.Operate(logic.LessEqual, t, numbers[len(numbers)-1])
	a.addRows(a.comparison(above, true, a.onEachPath(above, 1)), a.comparison(below, true, a.onEachPath(below, 0)))
}

func outcomes(into []*term, t *term) []*term {
	if t.Is(logic.Conditional) {
		return outcomes(outcomes(into, t.Args[1]), t.Args[2])
	}
	return append(into, t)
}

// onEachPath proves a comparison that computes to true for each outcome of its argument at i.
func (p *Prover) onEachPath(test *term, i int) proof {
	t := test.Args[i]
	if !t.Is(logic.Conditional) {
		return refl.Write
	}
	return func(w *logic.Writer) {
		v := p.hole(p.Bool)
		w.Print("@.if(% => %, %, %)", t.Args[0], v, equation{Left: p.With(test, i, p.With(t, 0, v)), Right: p.True},
			p.onEachPath(p.With(test, i, t.Args[1]), i), p.onEachPath(p.With(test, i, t.Args[2]), i))
	}
}

// divide adds the axioms about a remainder and its quotient.
func (a *arithmetic) divide(rest *term) {
	x, k, zero := rest.Args[0], rest.Args[1], a.Integer(0)
	atMost := func(x, y *term) *term { return a.Operate(logic.LessEqual, x, y) }
	whole := a.Operate(logic.Add, a.Operate(logic.Multiply, k, a.Operate(logic.Divide, x, k)), rest)
	a.equate(x, whole, build("(division % %)", x, k))
	a.choices = append(a.choices, choice{atMost(zero, x), func(holds bool, outcome proof) []row {
		if holds {
			return []row{a.comparison(atMost(zero, rest), true, build("mod_nonnegative % % %", x, k, outcome))}
		}
		return []row{a.comparison(atMost(rest, zero), true, build("mod_nonpositive % % %", x, k, outcome))}
	}})
	within := func(notPositive bool, outcome proof) []row {
		if notPositive {
			return nil
		}
		return []row{
			a.comparison(atMost(k, rest), false, build("mod_below % % %", x, k, outcome)),
			a.comparison(atMost(a.Operate(logic.Add, rest, k), zero), false, build("mod_above % % %", x, k, outcome)),
		}
	}
	switch {
	case k.Number == nil:
		a.choices = append(a.choices, choice{atMost(k, zero), within})
	case k.Number.Sign() < 0:
		opposite := a.Operate(logic.Modulo, x, a.Literal(a.Int, new(big.Int).Neg(k.Number), ""))
		a.equate(rest, opposite, build("(mod_negated % %)", x, k))
	default:
		a.addRows(within(k.Number.Sign() == 0, refl.Write)...)
	}
}

// prove returns a proof of e, or else perhaps values for the atoms that satisfy the facts and not e. If e is not
// about integers, it looks for a contradiction in the facts.
func (a *arithmetic) prove(e equation) (proof, linear.Model) {
	switch {
	case e.Left.Sort == a.Int:
		return a.squeeze(e.Left, e.Right, nil)
	case a.arithmetical(e):
		wanted := e.Right == a.True
		absurd, model := a.supposing(choice{test: e.Left}, !wanted, nil)
		if absurd == nil {
			return nil, model
		}
		arms := [2]proof{build("fun h => h"), build("fun h => ((% : % -> Empty) h).absurd(%)", absurd,
			equation{Left: e.Left, Right: a.Truth(!wanted)}, e)}
		if wanted {
			arms[0], arms[1] = arms[1], arms[0]
		}
		return build("%.decide(%, %, %)", e.Left, e, arms[0], arms[1]), nil
	case len(a.rows)+len(a.apart) == 0:
		return nil, linear.Model{}
	}
	absurd, model := a.refute(nil)
	if absurd == nil {
		return nil, model
	}
	return build("%.absurd(%)", absurd, e), nil
}

// squeeze proves x = y, by refuting that either is the greater.
func (a *arithmetic) squeeze(x, y *term, more []row) (proof, linear.Model) {
	above, model := a.supposing(choice{test: a.Operate(logic.LessEqual, x, y)}, false, more)
	if above == nil {
		return nil, model
	}
	below, model := a.supposing(choice{test: a.Operate(logic.LessEqual, y, x)}, false, more)
	if below == nil {
		return nil, model
	}
	return build("(squeeze % % (%) (%))", x, y, above, below), nil
}

// supposing returns a function from a proof of that outcome of c's test to Empty.
func (a *arithmetic) supposing(c choice, holds bool, more []row) (proof, linear.Model) {
	outcome := a.assume(statement{}).proof
	more = append(slices.Clip(more), a.comparison(c.test, holds, outcome))
	if c.rows != nil {
		more = append(more, c.rows(holds, outcome)...)
	}
	absurd, model := a.refute(more)
	if absurd == nil {
		return nil, model
	}
	return build("fun % => %", outcome, absurd), nil
}

// refute returns a proof of Empty from a's rows and these, or else perhaps a solution.
func (a *arithmetic) refute(more []row) (proof, linear.Model) {
	if a.branches++; a.branches > maxBranches {
		return nil, nil
	}
	rows := slices.Concat(a.rows, more)
	forms := make([]linear.Form, len(rows))
	for i, r := range rows {
		forms[i] = r.form
	}
	answer := linear.Solve(forms, func(work int) { a.spend(4 * work) })
	switch {
	case answer.Contradiction != nil:
		return build("(% : Bound).linear", certificate(answer.Contradiction, rows)), nil
	case answer.Gap != nil:
		floor := a.Literal(a.Int, answer.Gap.Floor, "")
		return a.branch(choice{test: a.Operate(logic.LessEqual, a.atoms[answer.Gap.Variable], floor)}, more)
	case answer.Solution == nil:
		return nil, nil
	}
	offends := func(r row) bool { return r.form.At(answer.Solution).Sign() < 0 }
	for _, c := range a.choices {
		if slices.ContainsFunc(c.rows(!offends(a.comparison(c.test, true, nil)), nil), offends) {
			return a.branch(c, more)
		}
	}
	for _, f := range a.apart {
		if x, y := f.Claim.Left.Args[0], f.Claim.Left.Args[1]; a.form(x).Minus(a.form(y)).At(answer.Solution).Sign() == 0 {
			equal, model := a.squeeze(x, y, more)
			if equal == nil {
				return nil, model
			}
			return build("(Int_apart % % (%) %)", x, y, f.proof, equal), nil
		}
	}
	return a.refuteProducts(rows, more, answer.Solution)
}

func (a *arithmetic) branch(c choice, more []row) (proof, linear.Model) {
	yes, model := a.supposing(c, true, more)
	if yes == nil {
		return nil, model
	}
	no, model := a.supposing(c, false, more)
	if no == nil {
		return nil, model
	}
	return build("%.decide(Empty, %, %)", c.test, no, yes), nil
}

func certificate(c *linear.Certificate, rows []row) proof {
	if c.Parts == nil {
		return rows[c.Row].bound
	}
	scaled := func(rule logic.Text, by *big.Int, bound proof) proof {
		if by.IsInt64() && by.Int64() == 1 {
			return bound
		}
		return build("%(#%, %)", rule, logic.Text(by.String()), bound)
	}
	return func(w *logic.Writer) {
		sum := scaled("times", c.Factors[0], certificate(c.Parts[0], rows))
		for i := 1; i < len(c.Parts); i++ {
			sum = build("plus(%, %)", sum, scaled("times", c.Factors[i], certificate(c.Parts[i], rows)))
		}
		scaled("divide", c.Divisor, sum).Write(w)
	}
}
