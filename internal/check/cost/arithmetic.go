package cost

import (
	"github.com/tarry/tarry/internal/check/lp"
	"github.com/tarry/tarry/internal/core"
)

// Overflow is a fault, so facts may take arithmetic to be exact. Larger numbers than these are just not tracked.
const (
	maxConstant    = 1 << 40
	maxCoefficient = 1 << 20
)

// number returns an int with that form, or else an unknown one.
func (x *explorer) number(n form, matters bool) *value {
	if n.constant < -maxConstant || n.constant > maxConstant || len(n.terms) > maxTerms ||
		!all(n.terms, func(t term) bool { return max(t.coefficient, -t.coefficient) <= maxCoefficient }) {
		return x.fresh(core.IntType, matters)
	}
	return x.integer(n)
}

// literal returns the value of an int that is constant.
func (v *value) literal() (int64, bool) { return v.number.constant, v.tracked && v.number.isConstant() }

// compare returns the bool that an order or an equality of two scalars or strings gives.
func (x *explorer) compare(op operation) *value {
	a, b := op.args[0], op.args[1]
	var difference form
	switch {
	case a == b && a.typ != core.FloatType:
		return x.truth(op.Op != core.Less)
	case a.typ == core.BoolType && op.Op == core.Equal && b.tag == 0:
		return x.not(a)
	case a.typ == core.IntType && a.tracked && b.tracked:
		difference = b.number.minus(a.number)
	case a.typ == core.StringType && op.Op == core.Equal && (a.bytes().equal(form{}) || b.bytes().equal(form{})):
		difference = a.bytes().plus(b.bytes())
	default:
		return x.opaque(core.BoolType)
	}
	if op.Op == core.Less {
		difference = difference.shifted(-1)
	}
	claim := fact{difference, op.Op == core.Equal}
	if claim.isConstant() {
		return x.truth(!claim.absurd())
	}
	v := x.opaque(core.BoolType)
	// Whether a length is zero is cheap to follow, and a callee may require that it is not.
	if op.matters || claim.mentions(variable.signed) || len(claim.terms) == 1 && max(claim.constant, -claim.constant) <= 1 {
		v.number, v.exact, v.tracked = difference, claim.exact, true
	}
	return v
}

// ordered returns the three outcomes of Compare on two ints.
func (x *explorer) ordered(a, b form, t trail) (outcomes []outcome) {
	for i, order := range []fact{below(a, b), equals(a, b), below(b, a)} {
		if !order.absurd() {
			outcomes = append(outcomes, x.returning(t.then(test{order}, nil), x.integer(constant(int64(i-1)))))
		}
	}
	return outcomes
}

func (x *explorer) not(v *value) *value {
	if v.tag != unknownTag {
		return x.truth(v.tag == 0)
	}
	opposite := *v
	opposite.negated, opposite.source = !v.negated, nil
	return &opposite
}

// arithmetic returns the result of an operation on two ints.
func (x *explorer) arithmetic(op operation, t trail) (trail, *value) {
	a, b := op.args[0], op.args[1]
	left, leftKnown := a.literal()
	right, rightKnown := b.literal()
	switch both := a.tracked && b.tracked; {
	case both && op.Op == core.IntAdd:
		return t, x.number(a.number.plus(b.number), op.matters)
	case both && op.Op == core.IntSub:
		return t, x.number(a.number.minus(b.number), op.matters)
	case both && op.Op == core.IntMul && leftKnown && max(left, -left) <= maxCoefficient:
		return t, x.number(b.number.times(left), op.matters)
	case both && op.Op == core.IntMul && rightKnown && max(right, -right) <= maxCoefficient:
		return t, x.number(a.number.times(right), op.matters)
	case leftKnown && right != 0 && rightKnown && op.Op == core.IntDiv:
		return t, x.integer(constant(left / right))
	case !op.matters:
		return t, x.opaque(core.IntType)
	case op.Op == core.IntMul:
		return x.multiplied(x.numberOf(a), x.numberOf(b), op.place, t)
	}
	r := x.newSigned()
	result, n := r.form(), x.numberOf(a)
	var known choice
	switch shifts := rightKnown && right > 0 && right <= 20; {
	case op.Op == core.IntDiv:
		known, x.group.divides = quotient(result, n, x.numberOf(b)), x.group.divides || !rightKnown
	case op.Op == core.IntMod:
		known = remainder(result, n, x.numberOf(b))
		x.remainders[r] = [2]form{n, b.number}
	case op.Op == core.BitAnd && rightKnown && right >= 0:
		known.common = []fact{atLeastZero(result), atMost(result, b.number)}
	case op.Op == core.ShiftRight && shifts:
		known.common = roundedDown(result, n, 1<<right)
	case op.Op == core.ShiftRightLogical && shifts:
		known.common = []fact{atLeastZero(result)}
		known.cases = [][]fact{append(roundedDown(result, n, 1<<right), atLeastZero(n)), {below(n, form{})}}
	default:
		return t, x.integer(result)
	}
	return t.then(known, op.place), x.integer(result)
}

func roundedDown(result, n form, divisor int64) []fact {
	return []fact{atMost(result.times(divisor), n), below(n, result.shifted(1).times(divisor))}
}

// quotient says what is known of n / divisor, which rounds towards zero.
func quotient(result, n, divisor form) choice {
	negated, opposite := result.times(-1), n.times(-1)
	if d := divisor.constant; divisor.isConstant() && d > 0 && d <= maxCoefficient {
		return choice{
			cases: [][]fact{
				append(roundedDown(result, n, d), atLeastZero(n), atLeastZero(result)),
				append(roundedDown(negated, opposite, d), below(n, form{}), atLeastZero(negated)),
			},
			common: []fact{below(result.shifted(-1).times(d), n), below(n, result.shifted(1).times(d))},
		}
	}
	return choice{cases: [][]fact{
		{atLeastZero(n), below(constant(1), divisor), atLeastZero(result), atMost(result.times(2), n)},
		{atLeastZero(n), atLeastZero(divisor), atMost(divisor, constant(1)), atLeastZero(result), atMost(result, n)},
		{atLeastZero(n), below(divisor, form{}), atLeastZero(negated), atMost(negated, n)},
		{below(n, form{}), atMost(result, opposite), atMost(n, result)},
	}}
}

// remainder says what is known of n mod divisor, which has the sign of n. A division by zero has no result, and any
// will do.
func remainder(result, n, divisor form) choice {
	zero := form{}
	if divisor.isConstant() && divisor.constant > 0 {
		return choice{
			cases:  [][]fact{{atLeastZero(n), atLeastZero(result), atMost(result, n)}, {below(n, zero), atMost(result, zero)}},
			common: []fact{below(result, divisor), below(divisor.times(-1), result)},
		}
	}
	return choice{cases: [][]fact{
		{below(zero, divisor), atLeastZero(n), atLeastZero(result), below(result, divisor), atMost(result, n)},
		{below(zero, divisor), below(n, zero), atMost(result, zero), below(divisor.times(-1), result)},
		{atMost(divisor, zero), atMost(result, divisor.times(-1)), atMost(divisor, result)},
	}}
}

// multiplied returns the product of two ints, as the result of a function whose summary is declared here.
func (x *explorer) multiplied(a, b form, place *core.Place, t trail) (trail, *value) {
	left, right, result := x.newSigned(), x.newSigned(), x.newSigned()
	f := &function{params: []slot{{variable: left}, {variable: right}}}
	for _, side := range []form{left.form(), left.form().times(-1), right.form(), right.form().times(-1)} {
		x.addGap(f, side)
	}
	pairs := func(i, j, k, l int) polynomial {
		return gather([]summand{
			{monomialOf(f.gaps[i].variable, f.gaps[j].variable), lp.Int(1)},
			{monomialOf(f.gaps[k].variable, f.gaps[l].variable), lp.Int(1)},
		})
	}
	f.costs, f.results[returns] = []estimate{{}}, []slot{{variable: result}}
	f.bounds[returns] = []estimate{{result.form().times(-1), pairs(0, 2, 1, 3)}, {result.form(), pairs(0, 3, 1, 2)}}
	t, results := x.addCall(t, &call{callee: f, args: []form{a, b}}, place)
	r := results[0].lone()
	if a.equal(b) {
		x.about(r).axiom = &axiom{facts: []fact{atMost(a, r.form()), atMost(a.times(-1), r.form())}}
		x.squareRoots[r] = a
	}
	return t, x.integer(r.form())
}

// sizeProduct returns a size that is at most the product of two others.
func (x *explorer) sizeProduct(a, b form, place *core.Place, t trail) (trail, form) {
	switch a, b = x.loosened(a), x.loosened(b); {
	case a.isConstant():
		return t, x.upTo(b.times(a.constant))
	case b.isConstant():
		return t, x.upTo(a.times(b.constant))
	}
	left, right, result := x.newCount(), x.newCount(), x.newCount()
	f := &function{params: []slot{{variable: left}, {variable: right}}}
	f.costs, f.results[returns] = []estimate{{}}, []slot{{variable: result}}
	f.bounds[returns] = []estimate{{result.form().times(-1), polynomial{{monomialOf(left, right), lp.Int(1)}}}}
	t, results := x.addCall(t, &call{callee: f, args: []form{a, b}}, place)
	return t, results[0]
}

// positivePart returns the size that is the larger of zero and n.
func (x *explorer) positivePart(n form, place *core.Place, t trail) (trail, form) {
	switch {
	case n.evident():
		return t, n
	case n.times(-1).evident():
		return t, form{}
	}
	size := x.newCount()
	return t.then(clamp{size, n}, place), size.form()
}

// magnitude returns the size that is the absolute value of an int.
func (x *explorer) magnitude(n form, place *core.Place, t trail) (trail, form) {
	t, above := x.positivePart(n, place, t)
	t, beneath := x.positivePart(n.times(-1), place, t)
	return t, above.plus(beneath)
}
