package search

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/tarry/tarry/internal/prove/linear"
	"github.com/tarry/tarry/internal/prove/logic"
)

// Products are multiplied out, and to the solver each monomial is one more variable. When its answer gives a monomial
// the wrong value, the product of two rows may rule that answer out. Failing that, a factor is split by its sign.

const (
	maxRounds = 24 // of that, in one argument
	maxCuts   = 6  // in one round
)

// A monomial is a coefficient and some atoms, in order.
type monomial struct {
	coefficient *big.Int
	factors     []*term
}

func byID(x, y *term) int { return x.ID - y.ID }

func (a *arithmetic) monomials(f linear.Form) (all []monomial) {
	for v, k := range f.Terms() {
		if all = append(all, monomial{coefficient: k}); v != linear.Unit {
			all[len(all)-1].factors = a.factors[v]
		}
	}
	return all
}

func (a *arithmetic) expand(x, y linear.Form) (all []monomial) {
	for _, m := range a.monomials(x) {
		for _, n := range a.monomials(y) {
			factors := slices.Concat(m.factors, n.factors)
			a.spend(2 + len(factors))
			slices.SortFunc(factors, byID)
			all = append(all, monomial{new(big.Int).Mul(m.coefficient, n.coefficient), factors})
		}
	}
	return all
}

func (a *arithmetic) productOf(factors []*term) *term {
	t := factors[0]
	for _, next := range factors[1:] {
		t = a.Operate(logic.Multiply, t, next)
	}
	return t
}

// variable returns the form for a product of atoms.
func (a *arithmetic) variable(factors ...*term) linear.Form {
	if len(factors) == 0 {
		return linear.Constant(big.NewInt(1))
	}
	t := a.productOf(factors)
	v, known := a.variables[t]
	if !known {
		v = len(a.atoms)
		a.variables[t], a.atoms, a.factors = v, append(a.atoms, t), append(a.factors, factors)
	}
	return linear.Variable(v)
}

func (a *arithmetic) multiply(x, y linear.Form) linear.Form {
	if k := x.AsConstant(); k != nil {
		return y.Times(k)
	}
	if k := y.AsConstant(); k != nil {
		return x.Times(k)
	}
	sum := linear.Constant(new(big.Int))
	for _, m := range a.expand(x, y) {
		sum = sum.Plus(a.variable(m.factors...).Times(m.coefficient))
	}
	return sum
}

// squared notes that x * x occurs. The square of its difference from another such term may bound their product.
func (a *arithmetic) squared(x *term) {
	for _, y := range a.squares {
		a.signs = append(a.signs, a.Operate(logic.LessEqual, x, y))
	}
	a.squares = append(a.squares, x)
}

// trueValue returns what a product of atoms comes to, by their own values.
func (a *arithmetic) trueValue(factors []*term, model linear.Model) *big.Int {
	value := big.NewInt(1)
	for _, factor := range factors {
		value.Mul(value, a.variable(factor).At(model))
	}
	return value
}

// refuteProducts goes on from a solution of rows, which end in more. It returns that if it can do no better.
func (a *arithmetic) refuteProducts(rows, more []row, model linear.Model) (proof, linear.Model) {
	var suspects []*term
	for v, factors := range a.factors {
		if len(factors) > 1 && linear.Variable(v).At(model).Cmp(a.trueValue(factors, model)) != 0 {
			suspects = append(suspects, factors...)
		}
	}
	if len(suspects) == 0 || a.rounds == maxRounds {
		return nil, model
	}
	a.rounds++
	if cuts := a.cuts(rows, suspects, model); len(cuts) > 0 {
		return a.refute(slices.Concat(more, cuts))
	}
	for _, test := range a.signs {
		if slices.ContainsFunc(suspects, test.Mentions) && !slices.ContainsFunc(rows, func(r row) bool { return r.test == test }) {
			return a.branch(choice{test: test}, more)
		}
	}
	return nil, model
}

// cuts returns products of rows that the model makes negative. It prefers those that bring in no new monomial.
func (a *arithmetic) cuts(rows []row, suspects []*term, model linear.Model) (cuts []row) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return r.product || !slices.ContainsFunc(a.monomials(r.form), func(m monomial) bool {
			return slices.ContainsFunc(m.factors, func(t *term) bool { return slices.Contains(suspects, t) })
		})
	})
	type candidate struct {
		x, y  row
		novel int
	}
	var found []candidate
	for i, x := range rows {
		for _, y := range rows[i:] {
			c, value := candidate{x: x, y: y}, new(big.Int)
			for _, m := range a.expand(x.form, y.form) {
				n := a.trueValue(m.factors, model)
				if len(m.factors) > 1 {
					if v, known := a.variables[a.productOf(m.factors)]; known {
						n = linear.Variable(v).At(model)
					} else {
						c.novel++
					}
				}
				value.Add(value, n.Mul(n, m.coefficient))
			}
			if value.Sign() < 0 {
				found = append(found, c)
			}
		}
	}
	slices.SortStableFunc(found, func(c, d candidate) int { return c.novel - d.novel })
	for _, c := range found[:min(len(found), maxCuts)] {
		if c.novel == found[0].novel {
			cuts = append(cuts, row{
				form: a.multiply(c.x.form, c.y.form), bound: build("multiply(%, %)", c.x.bound, c.y.bound), product: true,
			})
		}
	}
	return cuts
}

// canonical returns the one way in which the polynomial t is written: its monomials in order, and the constant last.
func (a *arithmetic) canonical(t *term) *term {
	monomials := a.monomials(a.form(t))
	rank := func(m monomial) int { return min(len(m.factors), 1) * (2 + m.coefficient.Sign()) }
	slices.SortFunc(monomials, func(m, n monomial) int {
		return cmp.Or(rank(n)-rank(m), slices.CompareFunc(m.factors, n.factors, byID))
	})
	var sum *term
	for _, m := range monomials {
		k, kind := m.coefficient, logic.Add
		if sum != nil && k.Sign() < 0 {
			k, kind = new(big.Int).Neg(k), logic.Subtract
		}
		if coefficient := a.Literal(a.Int, k, ""); coefficient != a.Integer(1) || len(m.factors) == 0 {
			m.factors = append([]*term{coefficient}, m.factors...)
		}
		if next := a.productOf(m.factors); sum == nil {
			sum = next
		} else {
			sum = a.Operate(kind, sum, next)
		}
	}
	return cmp.Or(sum, a.Integer(0))
}
