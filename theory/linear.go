package theory

import "math/big"

// A sum is constant + Σ coefficients[i] * atom i, over the atoms of one certificate.
type sum struct {
	constant     *big.Int
	coefficients map[int]*big.Int // none is zero
}

// A certifier replays a Bound of arithmetic.theory. Each Bound shows that some sum is at least zero; the ordinary
// checker has seen to the proofs at its leaves.
type certifier struct {
	*checker
	at    *term
	atoms []*value
}

// verify is the one trusted rule of arithmetic: it accepts a Bound that shows a negative number to be at least zero.
func (c *checker) verify(t *term, certificate *value) {
	replay := certifier{checker: c, at: t}
	if s := replay.bound(certificate); len(s.coefficients) > 0 || s.constant.Sign() >= 0 {
		panic(c.illTyped(t, "This certificate does not end in a contradiction such as `0 <= -1`."))
	}
}

var one, minusOne = big.NewInt(1), big.NewInt(-1)

func (c *certifier) bound(v *value) sum {
	c.descend()
	defer func() { c.depth-- }()
	if v = c.force(v); v.form != going {
		panic(c.illTyped(c.at, "A certificate must be written out, but `%s` is not.", c.show(v)))
	}
	switch v.rule.tag.name {
	case "holds", "equal": // a <= b
		return c.add(c.sum(v.fields[1]), minusOne, c.sum(v.fields[0]))
	case "fails": // b + 1 <= a
		return c.add(c.add(sum{constant: minusOne}, one, c.sum(v.fields[0])), minusOne, c.sum(v.fields[1]))
	case "plus":
		return c.add(c.bound(v.fields[0]), one, c.bound(v.fields[1]))
	}
	factor := c.sum(v.fields[0])
	if len(factor.coefficients) > 0 || factor.constant.Sign() <= 0 {
		panic(c.illTyped(c.at, "A certificate may scale or divide only by a positive literal."))
	}
	s := c.bound(v.fields[1])
	if v.rule.tag.name == "times" {
		return c.scale(factor.constant, s)
	}
	// The atoms are integers, so the constant may be rounded down.
	quotient := sum{new(big.Int).Div(s.constant, factor.constant), map[int]*big.Int{}}
	for atom, k := range s.coefficients {
		q, r := new(big.Int).QuoRem(k, factor.constant, new(big.Int))
		if r.Sign() != 0 {
			panic(c.illTyped(c.at, "This certificate divides the coefficient %s by %s.", k, factor.constant))
		}
		quotient.coefficients[atom] = q
	}
	return quotient
}

// sum reads an Int as a linear form. Whatever is not linear is an atom, and atoms are compared by conversion.
func (c *certifier) sum(v *value) sum {
	c.descend()
	defer func() { c.depth-- }()
	if v = c.force(v); v.form == going {
		return sum{constant: v.term.number}
	}
	if v.form == stuck && v.rule != nil && v.rule.compute != nil {
		switch v.rule.tag.name {
		case "add":
			return c.add(c.sum(v.head), one, c.sum(v.fields[0]))
		case "sub":
			return c.add(c.sum(v.head), minusOne, c.sum(v.fields[0]))
		case "mul":
			if a, b := c.sum(v.head), c.sum(v.fields[0]); len(a.coefficients) == 0 {
				return c.scale(a.constant, b)
			} else if len(b.coefficients) == 0 {
				return c.scale(b.constant, a)
			}
		}
	}
	atom := 0
	for atom < len(c.atoms) && !c.convertible(v, c.atoms[atom]) {
		atom++
	}
	if atom == len(c.atoms) {
		c.atoms = append(c.atoms, v)
	}
	return sum{new(big.Int), map[int]*big.Int{atom: one}}
}

func (c *certifier) scale(k *big.Int, s sum) sum { return c.add(sum{constant: new(big.Int)}, k, s) }

// add returns a + k * b.
func (c *certifier) add(a sum, k *big.Int, b sum) sum {
	combine := func(x, y *big.Int) *big.Int {
		z := new(big.Int).Mul(k, y)
		if c.spendOn(z); x != nil {
			z.Add(z, x)
		}
		return z
	}
	c.spend(len(a.coefficients) + len(b.coefficients))
	result := sum{combine(a.constant, b.constant), map[int]*big.Int{}}
	for atom, x := range a.coefficients {
		result.coefficients[atom] = x
	}
	for atom, y := range b.coefficients {
		if result.coefficients[atom] = combine(a.coefficients[atom], y); result.coefficients[atom].Sign() == 0 {
			delete(result.coefficients, atom)
		}
	}
	return result
}
