package theory

import (
	"math/big"
	"slices"
)

// A polynomial gives the coefficient of each monomial that it has. None is zero.
type polynomial map[monomial]*big.Int

// A monomial is a product of atoms, as their numbers in order. The empty one is 1.
type monomial string

// A certifier replays a Bound of arithmetic.theory. Each Bound shows that some polynomial is at least zero; the
// ordinary checker has seen to the proofs at its leaves.
type certifier struct {
	*checker
	at    *term
	atoms []*value
}

// verify is the one trusted rule of arithmetic: it accepts a Bound that shows a negative number to be at least zero.
func (c *checker) verify(t *term, certificate *value) {
	replay := certifier{checker: c, at: t}
	if n := replay.bound(certificate).constant(); n == nil || n.Sign() > 0 {
		panic(c.illTyped(t, "This certificate does not end in a contradiction such as `0 <= -1`."))
	}
}

// constant returns the number that p is, or nil if it is zero or has an atom.
func (p polynomial) constant() *big.Int {
	if len(p) > 1 {
		return nil
	}
	return p[""]
}

var one, minusOne = polynomial{"": big.NewInt(1)}, polynomial{"": big.NewInt(-1)}

func (c *certifier) bound(v *value) polynomial {
	c.descend()
	defer func() { c.depth-- }()
	if v = c.force(v); v.form != going {
		panic(c.illTyped(c.at, "A certificate must be written out, but `%s` is not.", c.show(v)))
	}
	switch x, y := v.fields[0], v.fields[1]; v.rule.tag.name {
	case "holds", "equal": // x <= y
		return c.add(c.read(y), minusOne, c.read(x))
	case "fails": // y + 1 <= x
		return c.add(c.add(c.read(x), minusOne, c.read(y)), minusOne, one)
	case "plus":
		return c.add(c.bound(x), one, c.bound(y))
	case "multiply":
		return c.add(polynomial{}, c.bound(x), c.bound(y))
	case "times":
		return c.add(polynomial{}, polynomial{"": c.factor(x)}, c.bound(y))
	default:
		return c.divide(c.bound(y), c.factor(x))
	}
}

func (c *certifier) factor(v *value) *big.Int {
	k := c.read(v).constant()
	if k == nil || k.Sign() < 0 {
		panic(c.illTyped(c.at, "A certificate may scale or divide only by a positive literal."))
	}
	return k
}

// divide rounds the constant down, as it may since the atoms are integers.
func (c *certifier) divide(p polynomial, k *big.Int) polynomial {
	quotient, exact := polynomial{}, true
	for m, n := range p {
		q, r := new(big.Int).DivMod(n, k, new(big.Int))
		if exact = exact && (m == "" || r.Sign() == 0); q.Sign() != 0 {
			quotient[m] = q
		}
	}
	if !exact {
		panic(c.illTyped(c.at, "This certificate divides a coefficient by %s, which does not go into it.", k))
	}
	return quotient
}

// read returns an Int as a new polynomial. Whatever is no sum or product is an atom, and those are compared by
// conversion.
func (c *certifier) read(v *value) polynomial {
	c.descend()
	defer func() { c.depth-- }()
	if v = c.force(v); v.form == going {
		return c.add(polynomial{}, one, polynomial{"": v.term.number})
	}
	if v.form == stuck && v.rule != nil && v.rule.compute != nil {
		switch v.rule.tag.name {
		case "add":
			return c.add(c.read(v.head), one, c.read(v.fields[0]))
		case "sub":
			return c.add(c.read(v.head), minusOne, c.read(v.fields[0]))
		case "mul":
			return c.add(polynomial{}, c.read(v.head), c.read(v.fields[0]))
		}
	}
	atom := slices.IndexFunc(c.atoms, func(other *value) bool { return c.convertible(v, other) })
	if atom < 0 {
		atom, c.atoms = len(c.atoms), append(c.atoms, v)
	}
	if atom >= maxAtoms {
		panic(refuse("undecided", c.at.span, "This is undecided: it reached the limit of %d atoms.", maxAtoms))
	}
	return polynomial{monomial(rune(atom)): one[""]}
}

// maxAtoms keeps the number of each a valid rune.
const maxAtoms = 50_000

// add adds a * b to sum, and returns it.
func (c *certifier) add(sum, a, b polynomial) polynomial {
	for m, x := range a {
		for n, y := range b {
			atoms, z := []rune(m+n), new(big.Int).Mul(x, y)
			c.spend(1 + len(atoms))
			c.spendOn(z)
			slices.Sort(atoms)
			product := monomial(atoms)
			if old := sum[product]; old != nil {
				z.Add(z, old)
			}
			if sum[product] = z; z.Sign() == 0 {
				delete(sum, product)
			}
		}
	}
	return sum
}
