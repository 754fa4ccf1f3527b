package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
	"github.com/tarry/tarry/internal/core"
)

// A bound of a higher degree, or with more monomials, counts as none.
const (
	maxDegree    = core.MaxDegree
	maxMonomials = 2000
)

// A monomial is a product of counts, latest first, and then zeros.
type monomial [maxDegree]variable

func (m *monomial) factors() []variable {
	if end := slices.Index(m[:], 0); end >= 0 {
		return m[:end]
	}
	return m[:]
}

func monomialOf(factors ...variable) (m monomial) {
	slices.Sort(m[:copy(m[:], factors)])
	slices.Reverse(m[:len(factors)])
	return m
}

// A polynomial has positive coefficients, so it grows with each of its variables. Polynomials are immutable.
type polynomial []summand // in order of monomial

type summand struct {
	monomial    monomial
	coefficient lp.Number
}

// polynomialOf returns the polynomial of an evident form.
func polynomialOf(f form) polynomial {
	p := append(make(polynomial, 0, 1+len(f.terms)), summand{coefficient: lp.Int(f.constant)})
	for _, t := range f.terms {
		p = append(p, summand{monomial{t.variable}, lp.Int(t.coefficient)})
	}
	return gather(p)
}

// gather puts summands in order, in place.
func gather(summands []summand) polynomial {
	slices.SortFunc(summands, func(a, b summand) int { return slices.Compare(a.monomial[:], b.monomial[:]) })
	p := summands[:0]
	for _, s := range summands {
		if last := len(p) - 1; last >= 0 && p[last].monomial == s.monomial {
			p[last].coefficient = p[last].coefficient.Add(s.coefficient)
		} else if s.coefficient.Sign() != 0 {
			p = append(p, s)
		}
	}
	return p
}

func (p polynomial) plus(q polynomial) polynomial {
	switch {
	case len(q) == 0:
		return p
	case len(p) == 0:
		return q
	}
	return gather(slices.Concat(p, q))
}

func (p polynomial) scaled(k lp.Number) polynomial {
	if k == lp.Int(1) {
		return p
	}
	result := make(polynomial, len(p))
	for i, s := range p {
		result[i] = summand{s.monomial, s.coefficient.Mul(k)}
	}
	return gather(result)
}

// times returns p * q, unless that is past the limits.
func (p polynomial) times(q polynomial) (polynomial, bool) {
	if p.degree()+q.degree() > maxDegree || len(p)*len(q) > 16*maxMonomials {
		return nil, false
	}
	summands := make([]summand, 0, len(p)*len(q))
	var factors monomial
	for _, a := range p {
		for _, b := range q {
			both := append(append(factors[:0], a.monomial.factors()...), b.monomial.factors()...)
			summands = append(summands, summand{monomialOf(both...), a.coefficient.Mul(b.coefficient)})
		}
	}
	result := gather(summands)
	return result, len(result) <= maxMonomials
}

func (p polynomial) degree() (degree int) {
	for i := range p {
		degree = max(degree, len(p[i].monomial.factors()))
	}
	return degree
}

// variables returns those that p mentions, in order.
func (p polynomial) variables() (all []variable) {
	for i := range p {
		all = append(all, p[i].monomial.factors()...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// An estimate is a polynomial with whole coefficients, split so that the linear programs can read most of it.
type estimate struct {
	linear form
	higher polynomial // the monomials of degree two or more
}

// roundedUp returns the least estimate that covers p.
func (p polynomial) roundedUp() (e estimate) {
	for _, s := range p {
		coefficient := fitting(s.coefficient.Ceil())
		switch len(s.monomial.factors()) {
		case 0:
			e.linear.constant = coefficient
		case 1:
			e.linear.terms = append(e.linear.terms, term{s.monomial[0], coefficient})
		default:
			e.higher = append(e.higher, summand{s.monomial, lp.Int(coefficient)})
		}
	}
	return e
}

func (e estimate) mentions(v variable) bool {
	return e.linear.coefficient(v) != 0 ||
		slices.ContainsFunc(e.higher, func(s summand) bool { return slices.Contains(s.monomial[:], v) })
}

// A bound has a polynomial for each member of a group: what holds of a whole run of the group that begins with a call
// of that member, in terms of the sizes at that call. A nil bound is unknown, and so is anything computed from it.
type bound []polynomial

func (b bound) plusTimes(k lp.Number, c bound) bound {
	if b == nil || c == nil {
		return nil
	}
	result := make(bound, len(b))
	for i := range b {
		result[i] = b[i].plus(c[i].scaled(k))
	}
	return result
}

func (a *analysis) multiply(b, c bound) bound {
	if b == nil || c == nil {
		return nil
	}
	result := make(bound, len(b))
	for i := range b {
		var ok bool
		if result[i], ok = b[i].times(c[i]); !ok {
			return nil
		}
		a.Spend(8 * len(b[i]) * len(c[i]))
	}
	return result
}

// A rank orders monomials by how much a user would mind them: the number of waits is worst, then the value of an
// integer, and otherwise a higher degree. It is their sum.
type rank = int

const (
	byValue   rank = 16
	openEnded rank = 32
)

func (a *analysis) rankOf(factors ...variable) (r rank) {
	for _, v := range factors {
		r |= a.about(v).rank
	}
	return r + len(factors)
}

// leading returns the worst rank in b, and the sum of the coefficients that have it.
func (a *analysis) leading(b bound) (worst rank, weight lp.Number) {
	for _, p := range b {
		a.Spend(len(p))
		for i := range p {
			r := a.rankOf(p[i].monomial.factors()...)
			if r > worst {
				worst, weight = r, lp.Number{}
			}
			if r == worst {
				weight = weight.Add(p[i].coefficient)
			}
		}
	}
	return worst, weight
}

// improve replaces a bound by a candidate that is clearly better, so that no search goes on for the sake of crumbs.
func (a *analysis) improve(b *bound, candidate bound) bool {
	if candidate == nil {
		return false
	}
	if *b != nil {
		oldRank, oldWeight := a.leading(*b)
		newRank, newWeight := a.leading(candidate)
		if newRank > oldRank || newRank == oldRank && newWeight.Mul(lp.Int(10)).Compare(oldWeight.Mul(lp.Int(7))) >= 0 {
			return false
		}
	}
	*b = candidate
	return true
}
