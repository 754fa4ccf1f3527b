package search

import (
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// Before the prover spends time on a goal that it has made stronger, it tests it. Each variable has a fixed value in
// each of a few worlds, so each term has too, and a fact is just the set of worlds in which it holds.

const (
	worldCount = 128
	maxCount   = 24 // a call with a greater measure has no value, nor has any term around it
)

type (
	column [worldCount]*term
	worlds [worldCount / 64]uint64
)

var everywhere = worlds{^uint64(0), ^uint64(0)}

func (w worlds) and(other worlds) worlds { return worlds{w[0] & other[0], w[1] & other[1]} }

type sampler struct {
	columns map[*term]*column
	results map[*term]*term    // of calls on values
	origins map[*term]equation // of a variable that names a field of some call's result
	numbers []*term            // the integers that the law mentions
}

// holding returns the worlds in which all the equations hold.
func (p *Prover) holding(equations ...equation) worlds {
	w := everywhere
	for _, e := range equations {
		w = w.and(p.where(e, func(left, right *term) bool { return left == right }))
	}
	return w
}

// where returns the worlds in which both sides of e have values, and those pass the test.
func (p *Prover) where(e equation, test func(left, right *term) bool) (w worlds) {
	left, right := p.column(e.Left), p.column(e.Right)
	for i := range left {
		if left[i] != nil && right[i] != nil && test(left[i], right[i]) {
			w[i/64] |= 1 << (i % 64)
		}
	}
	return w
}

// plausible reports whether no world is a counterexample to s.
func (p *Prover) plausible(s statement) bool {
	return p.holding(s.Given...).and(p.where(s.Claim, func(left, right *term) bool { return left != right })) == worlds{}
}

func (p *Prover) column(t *term) *column {
	if c := p.columns[t]; c != nil {
		return c
	}
	p.spend(worldCount / 2)
	c := new(column)
	if t.IsVariable() {
		random := rand.New(rand.NewPCG(uint64(t.ID), 1))
		for i := range c {
			c[i] = p.draw(random, t.Sort, 1+i/20)
		}
		if e, named := p.origins[t]; named { // or else that equation would hardly ever hold
			for i, whole := range p.column(e.Left) {
				if whole != nil && whole.Symbol == e.Right.Symbol {
					c[i] = whole.Args[slices.Index(e.Right.Args, t)]
				}
			}
		}
	} else {
		columns, args := make([]*column, len(t.Args)), make([]*term, len(t.Args))
		for n, arg := range t.Args {
			columns[n] = p.column(arg)
		}
		for i := range c {
			for n := range args {
				args[n] = columns[n][i]
			}
			if c[i] = t; t.Symbol != nil {
				c[i] = p.call(t.Symbol, args)
			}
		}
	}
	p.columns[t] = c
	return c
}

// draw returns a value of about that size.
func (p *Prover) draw(random *rand.Rand, s *logic.Sort, size int) *term {
	switch {
	case s == p.Int && len(p.numbers) > 0 && random.IntN(4) == 0:
		near := p.numbers[random.IntN(len(p.numbers))].Number
		return p.Literal(s, new(big.Int).Add(near, big.NewInt(random.Int64N(3)-1)), "")
	case s == p.Int && size > 4 && random.IntN(4) == 0:
		return p.Integer(random.Int64N(2000) - 500)
	case s == p.Int && size > 1 && random.IntN(8) == 0:
		return p.Integer(random.Int64N(41) - 20)
	case s == p.Int:
		return p.Integer(random.Int64N(int64(max(size, 1)+2)) - 1)
	case s == p.String:
		return p.Literal(s, nil, [...]string{"", "a", "b"}[random.IntN(3)])
	case !s.Data:
		return p.Literal(s, big.NewInt(random.Int64N(4)), "")
	case s.Default == nil:
		panic(exhausted{})
	case size <= 0 && s.Recursive:
		return p.evaluate(s.Default)
	}
	p.spend(1)
	c := s.Cases[random.IntN(len(s.Cases))]
	if len(c.Params) == 0 && s.Recursive && size > 1 { // or else half of all lists would be empty
		c = s.Cases[random.IntN(len(s.Cases))]
	}
	if slices.ContainsFunc(c.Params, func(field *logic.Sort) bool { return field.Default == nil }) {
		return p.evaluate(s.Default)
	}
	args := make([]*term, len(c.Params))
	for i, field := range c.Params {
		switch {
		case len(s.Cases) == 1:
			args[i] = p.draw(random, field, size)
		case field == s:
			args[i] = p.draw(random, field, size-1)
		default:
			args[i] = p.draw(random, field, min(size-1, 3))
		}
	}
	return p.Apply(c, args...)
}

// evaluate returns the value of a closed term.
func (p *Prover) evaluate(t *term) *term {
	if t.Symbol == nil {
		return t
	}
	if value := p.results[t]; value != nil {
		return value
	}
	p.descend()
	defer func() { p.depth-- }()
	if t.Is(logic.Conditional) {
		if test := p.evaluate(t.Args[0]); test != nil {
			return p.evaluate(t.Args[2-test.Symbol.Tag])
		}
		return nil
	}
	args := make([]*term, 0, 4)
	for _, arg := range t.Args {
		args = append(args, p.evaluate(arg))
	}
	return p.call(t.Symbol, args)
}

// call applies f to values. An unknown function gets arbitrary results.
func (p *Prover) call(f *logic.Symbol, args []*term) *term {
	if slices.Contains(args, nil) {
		return nil
	}
	t := p.Apply(f, args...)
	value := p.results[t]
	switch {
	case value != nil:
		return value
	case t.Is(logic.Constructor):
		value = t
	case t.Symbol.Equality:
		value = p.Truth(t.Args[0] == t.Args[1])
	case t.Counts():
		if measure := p.evaluate(p.MeasureOf(t)); measure != nil && measure.Number.Cmp(big.NewInt(maxCount)) <= 0 {
			value = p.evaluate(p.unrolled(t).to)
		}
	default:
		p.spend(2)
		if body := p.Unfold(t); body != nil {
			value = p.evaluate(body)
		} else {
			value = p.draw(rand.New(rand.NewPCG(uint64(t.ID), 2)), t.Sort, 3)
		}
	}
	p.results[t] = value
	return value
}
