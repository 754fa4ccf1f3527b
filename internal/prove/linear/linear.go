// Package linear decides small systems of linear inequalities over the integers, as far as Fourier-Motzkin
// elimination with rounding can.
//
// A system with no solution gets a certificate, which the kernel replays; so nothing here is trusted. Otherwise the
// answer is a solution in integers, or a variable whose bounds leave only fractions, for the caller to branch on.
package linear

import (
	"cmp"
	"iter"
	"math/big"
	"slices"
	"strconv"
)

// A Form is a constant plus a sum of multiples of variables. It is never changed.
type Form struct {
	constant *big.Int
	terms    []term // in order of variable, and none zero
}

type term struct {
	variable    int
	coefficient *big.Int
}

var zero, one, minusOne = new(big.Int), big.NewInt(1), big.NewInt(-1)

// Constant returns the form that is always n.
func Constant(n *big.Int) Form { return Form{constant: n} }

// Variable returns the form that is just that variable. They are numbered from zero.
func Variable(v int) Form { return Form{zero, []term{{v, one}}} }

// AsConstant returns f's value if it has no variables, or else nil.
func (f Form) AsConstant() *big.Int {
	if len(f.terms) > 0 {
		return nil
	}
	return f.constant
}

// Unit stands for the constant among the variables of Terms.
const Unit = -1

// Terms yields each variable with its coefficient, and then the constant unless it is zero.
func (f Form) Terms() iter.Seq2[int, *big.Int] {
	return func(yield func(int, *big.Int) bool) {
		for _, t := range f.terms {
			if !yield(t.variable, t.coefficient) {
				return
			}
		}
		if f.constant.Sign() != 0 {
			yield(Unit, f.constant)
		}
	}
}

// Times returns k * f.
func (f Form) Times(k *big.Int) Form { return Constant(zero).plus(k, f) }

// Plus returns f + g.
func (f Form) Plus(g Form) Form { return f.plus(one, g) }

// Minus returns f - g.
func (f Form) Minus(g Form) Form { return f.plus(minusOne, g) }

// plus returns f + k * g.
func (f Form) plus(k *big.Int, g Form) Form {
	combine := func(a, b *big.Int) *big.Int {
		switch {
		case b.Sign() == 0:
			return a
		case a.Sign() == 0 && k == one:
			return b
		}
		product := new(big.Int).Mul(k, b)
		return product.Add(product, a)
	}
	sum, rest := Form{constant: combine(f.constant, g.constant)}, f.terms
	for _, t := range g.terms {
		for len(rest) > 0 && rest[0].variable < t.variable {
			sum.terms, rest = append(sum.terms, rest[0]), rest[1:]
		}
		own := zero
		if len(rest) > 0 && rest[0].variable == t.variable {
			own, rest = rest[0].coefficient, rest[1:]
		}
		if c := combine(own, t.coefficient); c.Sign() != 0 {
			sum.terms = append(sum.terms, term{t.variable, c})
		}
	}
	sum.terms = append(sum.terms, rest...)
	return sum
}

func (f Form) coefficient(v int) *big.Int {
	if i := slices.IndexFunc(f.terms, func(t term) bool { return t.variable == v }); i >= 0 {
		return f.terms[i].coefficient
	}
	return zero
}

// A Model gives variables their values. Any that it lacks is zero.
type Model map[int]*big.Int

// At returns f's value in m.
func (f Form) At(m Model) *big.Int {
	value := new(big.Int).Set(f.constant)
	for _, t := range f.terms {
		value.Add(value, new(big.Int).Mul(t.coefficient, cmp.Or(m[t.variable], zero)))
	}
	return value
}

// A Certificate shows that its form is at least zero. It is one of the given rows, or else the sum of multiples of
// Parts, divided by Divisor with the constant rounded down.
type Certificate struct {
	Row     int
	Parts   []*Certificate
	Factors []*big.Int
	Divisor *big.Int

	form Form
}

// An Answer has at most one of its fields set. It has none if the system was too large.
type Answer struct {
	Contradiction *Certificate // whose form is a negative constant
	Solution      Model
	Gap           *Gap
}

// A Gap says that, for the values chosen so far, Variable must lie strictly between Floor and the next integer.
type Gap struct {
	Variable int
	Floor    *big.Int
}

// maxRows is the most rows at any stage of the elimination.
const maxRows = 600

// Solve looks for integers that make every row at least zero. It calls spend with the work that it does.
func Solve(rows []Form, spend func(int)) Answer {
	system := make([]*Certificate, len(rows))
	for i, row := range rows {
		if system[i] = (&Certificate{Row: i, form: row}); row.divisor() != one {
			system[i] = derive([]*big.Int{one}, system[i])
		}
	}
	var stages []stage
	for {
		spend(len(system))
		if i := slices.IndexFunc(system, contradictory); i >= 0 {
			return Answer{Contradiction: system[i]}
		}
		if system = strongest(system); len(system) == 0 {
			return solution(stages)
		}
		s := split(system, cheapest(system))
		if len(s.others)+len(s.lower)*len(s.upper) > maxRows {
			return Answer{}
		}
		system, stages = s.others, append(stages, s)
		for _, low := range s.lower {
			for _, high := range s.upper {
				spend(len(low.form.terms) + len(high.form.terms))
				factors := []*big.Int{new(big.Int).Neg(high.form.coefficient(s.variable)), low.form.coefficient(s.variable)}
				system = append(system, derive(factors, low, high))
			}
		}
	}
}

func contradictory(c *Certificate) bool { return len(c.form.terms) == 0 && c.form.constant.Sign() < 0 }

// divisor returns what f's coefficients have in common. If that is nothing, it is the very pointer one.
func (f Form) divisor() *big.Int {
	common := zero
	for _, t := range f.terms {
		if t.coefficient.CmpAbs(one) == 0 {
			return one
		}
		common = new(big.Int).GCD(nil, nil, common, t.coefficient)
	}
	if common.Cmp(one) <= 0 {
		return one
	}
	return common
}

// derive adds multiples of parts, and divides out what the coefficients have in common.
func derive(factors []*big.Int, parts ...*Certificate) *Certificate {
	c := &Certificate{Parts: parts, Factors: factors, form: Constant(zero)}
	for i, part := range parts {
		c.form = c.form.plus(factors[i], part.form)
	}
	if c.Divisor = c.form.divisor(); c.Divisor == one {
		return c
	}
	for i, t := range c.form.terms {
		c.form.terms[i].coefficient = new(big.Int).Quo(t.coefficient, c.Divisor)
	}
	c.form.constant = new(big.Int).Div(c.form.constant, c.Divisor)
	return c
}

// strongest drops the rows that are constant, and those that differ from a stronger one only in their constant.
func strongest(system []*Certificate) (kept []*Certificate) {
	at := map[string]int{}
	for _, c := range system {
		var key []byte
		for _, t := range c.form.terms {
			key = append(t.coefficient.Append(append(strconv.AppendInt(key, int64(t.variable), 36), ':'), 36), ' ')
		}
		switch i, seen := at[string(key)]; {
		case len(key) == 0:
		case !seen:
			at[string(key)], kept = len(kept), append(kept, c)
		case c.form.constant.Cmp(kept[i].form.constant) < 0:
			kept[i] = c
		}
	}
	return kept
}

// A stage is a system, parted by the sign of one variable's coefficient.
type stage struct {
	variable             int
	lower, upper, others []*Certificate
}

func split(system []*Certificate, v int) stage {
	s := stage{variable: v}
	for _, c := range system {
		switch c.form.coefficient(v).Sign() {
		case 1:
			s.lower = append(s.lower, c)
		case -1:
			s.upper = append(s.upper, c)
		default:
			s.others = append(s.others, c)
		}
	}
	return s
}

// cheapest returns the variable whose elimination makes the fewest rows. It prefers one that has only unit
// coefficients on one side, since eliminating that loses nothing about the integers.
func cheapest(system []*Certificate) (best int) {
	type tally struct{ rows, large [2]int }
	var tallies []tally
	for _, c := range system {
		for _, t := range c.form.terms {
			tallies = append(tallies, make([]tally, max(0, t.variable+1-len(tallies)))...)
			side := (t.coefficient.Sign() + 1) / 2
			if tallies[t.variable].rows[side]++; t.coefficient.CmpAbs(one) > 0 {
				tallies[t.variable].large[side]++
			}
		}
	}
	least := -1
	for v, t := range tallies {
		cost := t.rows[0]*t.rows[1] + min(t.large[0], t.large[1], 1)*maxRows
		if t.rows != [2]int{} && (least < 0 || cost < least) {
			best, least = v, cost
		}
	}
	return best
}

// solution gives each variable, last eliminated first, the value nearest to zero that its bounds allow.
func solution(stages []stage) Answer {
	m := Model{}
	for _, s := range slices.Backward(stages) {
		value := zero
		bound := func(c *Certificate) *big.Int { // the floor of the rest, over the size of the coefficient
			rest := c.form.At(m)
			return rest.Div(rest, new(big.Int).Abs(c.form.coefficient(s.variable)))
		}
		var high *big.Int
		for _, c := range s.upper {
			if b := bound(c); high == nil || b.Cmp(high) < 0 {
				high = b
			}
		}
		if high != nil && high.Sign() < 0 {
			value = high
		}
		for _, c := range s.lower {
			if low := new(big.Int).Neg(bound(c)); low.Cmp(value) > 0 {
				value = low
			}
		}
		if high != nil && value.Cmp(high) > 0 {
			return Answer{Gap: &Gap{s.variable, high}}
		}
		m[s.variable] = value
	}
	return Answer{Solution: m}
}
