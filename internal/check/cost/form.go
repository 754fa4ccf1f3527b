package cost

import (
	"cmp"
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// A variable stands for a whole number during one activation of a function. An odd one is signed, and any other is
// a count, which is never negative. Later variables are larger, and zero is no variable.
type variable int32

func (v variable) signed() bool { return v&1 == 1 }

// A form is a linear expression. Forms are immutable.
type form struct {
	terms    []term // in order of variable; no coefficient is zero
	constant int64
}

type term struct {
	variable    variable
	coefficient int64
}

// overflow unwinds the analysis of a function whose numbers outgrow 64 bits. No bound that large is of any use.
type overflow struct{}

func fitting(n int64, fits bool) int64 {
	if !fits {
		panic(overflow{})
	}
	return n
}

func sum(a, b int64) int64     { return fitting(lp.Sum(a, b)) }
func product(a, b int64) int64 { return fitting(lp.Product(a, b)) }

func constant(n int64) form { return form{constant: n} }

func (v variable) form() form { return form{terms: []term{{v, 1}}} }

// plusTimes returns f + k*g.
func (f form) plusTimes(k int64, g form) form {
	result := form{f.terms, sum(f.constant, product(k, g.constant))}
	switch {
	case k == 0 || len(g.terms) == 0:
		return result
	case k == 1 && len(f.terms) == 0:
		result.terms = g.terms
		return result
	}
	result.terms = appendSum(make([]term, 0, len(f.terms)+len(g.terms)), f.terms, k, g.terms)
	return result
}

// appendSum appends the terms of f + k*g.
func appendSum(terms, f []term, k int64, g []term) []term {
	for _, t := range g {
		for len(f) > 0 && f[0].variable < t.variable {
			terms, f = append(terms, f[0]), f[1:]
		}
		t.coefficient = product(k, t.coefficient)
		if len(f) > 0 && f[0].variable == t.variable {
			t.coefficient, f = sum(t.coefficient, f[0].coefficient), f[1:]
		}
		if t.coefficient != 0 {
			terms = append(terms, t)
		}
	}
	return append(terms, f...)
}

func (f form) plus(g form) form     { return f.plusTimes(1, g) }
func (f form) minus(g form) form    { return f.plusTimes(-1, g) }
func (f form) times(k int64) form   { return form{}.plusTimes(k, f) }
func (f form) shifted(n int64) form { return form{f.terms, sum(f.constant, n)} }

// negation returns the form that is at least zero just when f is not.
func (f form) negation() form { return constant(-1).minus(f) }

func (f form) isConstant() bool     { return len(f.terms) == 0 }
func (f form) parallel(g form) bool { return slices.Equal(f.terms, g.terms) }
func (f form) equal(g form) bool    { return f.constant == g.constant && f.parallel(g) }

// lone returns the variable that f is, or zero.
func (f form) lone() variable {
	if len(f.terms) == 1 && f.terms[0].coefficient == 1 && f.constant == 0 {
		return f.terms[0].variable
	}
	return 0
}

func (f form) coefficient(v variable) int64 {
	i, found := slices.BinarySearchFunc(f.terms, v, func(t term, v variable) int { return cmp.Compare(t.variable, v) })
	if !found {
		return 0
	}
	return f.terms[i].coefficient
}

// mentions reports whether any of f's variables is of the kind wanted.
func (f form) mentions(wanted func(variable) bool) bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return wanted(t.variable) })
}

// integers counts f's signed variables.
func (f form) integers() (count int) {
	for _, t := range f.terms {
		count += int(t.variable & 1)
	}
	return count
}

// over reports whether all of f's variables are of the kind allowed.
func (f form) over(allowed func(variable) bool) bool {
	return !f.mentions(func(v variable) bool { return !allowed(v) })
}

// keeping returns f without the terms that are not wanted.
func (f form) keeping(wanted func(term) bool) form {
	if all(f.terms, wanted) {
		return f
	}
	kept := form{constant: f.constant}
	for i, t := range f.terms {
		if wanted(t) {
			kept.terms = append(slices.Grow(kept.terms, len(f.terms)-i), t)
		}
	}
	return kept
}

func (t term) nonNegative() bool { return t.coefficient > 0 && !t.variable.signed() }

// evident reports whether f is at least zero whatever its variables are.
func (f form) evident() bool {
	return f.constant >= 0 && !slices.ContainsFunc(f.terms, func(t term) bool { return !t.nonNegative() })
}

// covers reports whether f - g is evident.
func (f form) covers(g form) bool {
	if sum(f.constant, -g.constant) < 0 {
		return false
	}
	var buffer [16]term
	return form{terms: appendSum(buffer[:0], f.terms, -1, g.terms)}.evident()
}

// covering returns the least form that is evidently at least both f and g, which are over counts.
func (f form) covering(g form) form {
	if f.covers(g) {
		return f
	}
	excess := g.minus(f).keeping(term.nonNegative)
	excess.constant = max(excess.constant, 0)
	return f.plus(excess)
}

// replacing returns f with the terms that replacement knows replaced.
func (f form) replacing(replacement func(term) (form, bool)) form {
	if len(f.terms) == 1 {
		if g, ok := replacement(f.terms[0]); ok {
			return constant(f.constant).plusTimes(f.terms[0].coefficient, g)
		}
		return f
	}
	var buffer [16]term
	terms, n, replaced := buffer[:0], f.constant, false
	for _, t := range f.terms {
		g, ok := replacement(t)
		if !ok {
			terms = append(terms, t)
			continue
		}
		terms, n, replaced = appendSum(terms, nil, t.coefficient, g.terms), sum(n, product(t.coefficient, g.constant)), true
	}
	if !replaced {
		return f
	}
	return form{append([]term(nil), collect(terms)...), n}
}

// collect puts terms in order, in place, and adds up those of one variable.
func collect(terms []term) []term {
	slices.SortFunc(terms, func(a, b term) int { return int(a.variable - b.variable) })
	kept := terms[:0]
	for _, t := range terms {
		if last := len(kept) - 1; last >= 0 && kept[last].variable == t.variable {
			t.coefficient, kept = sum(t.coefficient, kept[last].coefficient), kept[:last]
		}
		if t.coefficient != 0 {
			kept = append(kept, t)
		}
	}
	return kept
}

// A substitution gives forms for variables. It is in order of variable.
type substitution []binding

type binding struct {
	variable variable
	form     form
}

func (s substitution) search(v variable) (at int, found bool) {
	for end := len(s); at < end; {
		if middle := (at + end) / 2; s[middle].variable < v {
			at = middle + 1
		} else {
			end = middle
		}
	}
	return at, at < len(s) && s[at].variable == v
}

func (s *substitution) bind(v variable, f form) {
	*s = append(*s, binding{v, f})
	for list, i := *s, len(*s)-1; i > 0 && list[i-1].variable >= v; i-- {
		list[i-1], list[i] = list[i], list[i-1]
	}
}

func (s substitution) lookup(v variable) (form, bool) {
	if i, found := s.search(v); found {
		return s[i].form, true
	}
	return form{}, false
}

func (s substitution) binds(v variable) bool {
	_, found := s.search(v)
	return found
}

// at returns what a variable becomes.
func (s substitution) at(v variable) form {
	if f, ok := s.lookup(v); ok {
		return f
	}
	return v.form()
}

// apply replaces f's variables all at once.
func (s substitution) apply(f form) form {
	return f.replacing(func(t term) (form, bool) { return s.lookup(t.variable) })
}

// A fact says that a form is at least zero, or exactly zero.
type fact struct {
	form
	exact bool
}

func atLeastZero(f form) fact { return fact{form: f} }
func atMost(f, g form) fact   { return fact{form: g.minus(f)} }
func below(f, g form) fact    { return fact{form: g.minus(f).shifted(-1)} }
func equals(f, g form) fact   { return fact{f.minus(g), true} }

// absurd reports whether the fact is a false statement about constants.
func (f fact) absurd() bool {
	return f.isConstant() && (f.constant < 0 || f.exact && f.constant != 0)
}
