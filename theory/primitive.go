package theory

import (
	"math/big"
	"strconv"
	"strings"
)

// admitPrimitive adds a rule of arithmetic.theory whose meaning is the Go code in this file and in linear.go.
func (c *checker) admitPrimitive(r *rule) {
	if r.kind == former {
		c.admit([]*rule{r})
		r.primitive = true
		return
	}
	c.checkSignature(r)
	c.register(r)
	if r.linear = r.tag.name == "linear"; !r.linear {
		r.compute = c.theory.operation(r.former.tag.name + "." + r.tag.name)
	}
}

func (th *Theory) operation(name string) func([]*term) *term {
	integer := func(n *big.Int) *term { return &term{shape: literal, tag: th.symbol("Int"), number: n} }
	truth := func(holds bool) *term { return &term{shape: canonical, tag: th.symbol(strconv.FormatBool(holds))} }
	binary := func(op func(z, x, y *big.Int) *big.Int) func([]*term) *term {
		return func(a []*term) *term { return integer(op(new(big.Int), a[0].number, a[1].number)) }
	}
	switch name {
	case "Int.add":
		return binary((*big.Int).Add)
	case "Int.sub":
		return binary((*big.Int).Sub)
	case "Int.mul":
		return binary((*big.Int).Mul)
	case "Int.div":
		return binary(func(z, x, y *big.Int) *big.Int {
			if y.Sign() == 0 {
				return z
			}
			return z.Quo(x, y)
		})
	case "Int.mod":
		return binary(func(z, x, y *big.Int) *big.Int {
			if y.Sign() == 0 {
				return x
			}
			return z.Rem(x, y)
		})
	case "Int.le":
		return func(a []*term) *term { return truth(a[0].number.Cmp(a[1].number) <= 0) }
	case "Int.eq", "String.eq":
		return func(a []*term) *term { return truth(sameLiteral(a[0], a[1])) }
	case "String.append":
		return func(a []*term) *term { return &term{shape: literal, tag: a[0].tag, text: a[0].text + a[1].text} }
	case "String.slice":
		return func(a []*term) *term {
			start := clamp(a[1].number, 0, len(a[0].text))
			end := clamp(new(big.Int).Add(a[1].number, a[2].number), start, len(a[0].text))
			return &term{shape: literal, tag: a[0].tag, text: a[0].text[start:end]}
		}
	case "String.length":
		return func(a []*term) *term { return integer(big.NewInt(int64(len(a[0].text)))) }
	case "String.compare":
		return func(a []*term) *term { return integer(big.NewInt(int64(strings.Compare(a[0].text, a[1].text)))) }
	}
	panic("theory: arithmetic.theory names an unknown primitive, " + name)
}

func clamp(n *big.Int, low, high int) int {
	switch {
	case n.Cmp(big.NewInt(int64(low))) < 0:
		return low
	case n.Cmp(big.NewInt(int64(high))) > 0:
		return high
	}
	return int(n.Int64())
}

func sameLiteral(a, b *term) bool {
	return a.tag == b.tag && a.text == b.text && (a.number == nil || a.number.Cmp(b.number) == 0)
}

// compute returns the result of a primitive elimination, or v itself unless all its operands are literals.
func (m *machine) compute(v *value) *value {
	literals := []*term{v.head.term}
	for _, operand := range v.fields {
		if operand = m.force(operand); operand.form != going {
			return v
		}
		literals = append(literals, operand.term)
	}
	return m.chk(m.calculate(v.rule, literals), env{}, v.typ)
}

// calculate pays for the size of its operands first, since a few squarings would fill any memory.
func (m *machine) calculate(r *rule, literals []*term) *term {
	for _, operand := range literals {
		if m.spend(len(operand.text) / 64); operand.number != nil {
			m.spendOn(operand.number)
		}
	}
	return r.compute(literals)
}

func (m *machine) spendOn(n *big.Int) {
	words := n.BitLen() / 64
	m.spend(words + words*words/64)
}
