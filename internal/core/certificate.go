package core

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Verdict is what the cost checker concluded about an entry.
type Verdict uint8

// The verdicts, from best to worst.
const (
	Polynomial Verdict = iota
	ByValue
	OpenEnded
	Uncertified
)

func (v Verdict) String() string {
	return [...]string{"polynomial", "by-value", "open-ended", "uncertified"}[v]
}

// A Certificate says how many steps a call of an entry can take, however it ends: at most the sum of Terms.
// One that is Uncertified has none.
type Certificate struct {
	Verdict    Verdict
	Quantities []Quantity
	Terms      []Term // highest degree first; each has a positive coefficient, and no Integer among its factors
}

// A Term is a multiple of a product of quantities.
type Term struct {
	Coefficient int64
	Factors     []int // indices into Quantities, in ascending order
}

// QuantityKind is what a Quantity measures.
type QuantityKind uint8

// The kinds of quantity. Their numbers are stored, so new ones go last.
const (
	// Size counts the nodes of type Of in the value at Path, unfolded as a tree: the bytes of strings, the entries
	// of arrays and maps, or the cases that have fields.
	Size         QuantityKind = iota
	Integer                   // the int at Path
	Gap                       // the larger of zero and Sum
	WaitCount                 // the waits that the run has made
	LargestReply              // the Tree size of the largest reply or exception that the run has received
	Magnitudes                // the sum of the absolute values of the int at Path, or of those in Fields anywhere within it
)

// A Quantity is a number that a bound depends on.
type Quantity struct {
	Kind   QuantityKind
	Name   string // in the user's terms; a Gap has none
	Path   []int  // the index of an argument, and then of a field in each tuple on the way
	Of     *Type
	Sum    []Term // each with one factor, an earlier Size or Integer
	Fields []FieldOf
}

// A FieldOf is a field of a tuple or of a case. In an array or a map, Index is that of one of the type's Args.
type FieldOf struct {
	Holder     *Type
	Tag, Index int
}

// fits reports whether c can be shown, and evaluated on the arguments of f. It says nothing of whether c is true.
func (c *Certificate) fits(f *Func) bool {
	within := func(terms []Term, quantities []Quantity, fewest, most int) bool {
		return !slices.ContainsFunc(terms, func(t Term) bool {
			return len(t.Factors) < fewest || len(t.Factors) > most ||
				slices.ContainsFunc(t.Factors, func(i int) bool { return i >= len(quantities) })
		})
	}
	for i, q := range c.Quantities {
		t := f.typeAt(q.Path)
		if (q.Kind == Size || q.Kind == Magnitudes) && t == nil || q.Kind == Integer && t != IntType ||
			!within(q.Sum, c.Quantities[:i], 1, 1) ||
			slices.ContainsFunc(q.Sum, func(t Term) bool { return c.Quantities[t.Factors[0]].Kind > Integer }) {
			return false
		}
	}
	return within(c.Terms, c.Quantities, 0, MaxDegree)
}

// typeAt returns the type at a quantity's path, or nil if there is no such place.
func (f *Func) typeAt(path []int) *Type {
	if len(path) == 0 || path[0] >= f.Arity {
		return nil
	}
	t := f.Vars[path[0]].Type
	for _, i := range path[1:] {
		if i >= len(t.Fields) {
			return nil
		}
		t = t.Fields[i].Type
	}
	return t
}

// Degree returns the degree of the bound, in which every quantity counts alike.
func (c *Certificate) Degree() int {
	if len(c.Terms) == 0 {
		return 0
	}
	return len(c.Terms[0].Factors)
}

// Exact writes the bound in full, such as 12·items² + 30·max(0, n) + 7.
func (c *Certificate) Exact() string {
	terms := make([]string, len(c.Terms))
	for i, t := range c.Terms {
		switch terms[i] = c.product(t.Factors, true); {
		case len(t.Factors) == 0:
			terms[i] = strconv.FormatInt(t.Coefficient, 10)
		case t.Coefficient != 1:
			terms[i] = fmt.Sprintf("%d·%s", t.Coefficient, terms[i])
		}
	}
	return strings.Join(terms, " + ")
}

// Order writes how the bound grows, such as O(items² + n): the terms that divide no other, and only the first few.
func (c *Certificate) Order() string {
	const most = 4
	var leading []Term
	var shown []string
	for _, t := range c.Terms {
		if slices.ContainsFunc(leading, func(larger Term) bool { return divides(t.Factors, larger.Factors) }) {
			continue
		}
		if len(shown) == most {
			shown = append(shown, "…")
			break
		}
		if product := c.product(t.Factors, false); !slices.Contains(shown, product) {
			shown = append(shown, product)
		}
		leading = append(leading, t)
	}
	if len(shown) == 1 && len(leading[0].Factors) == 1 && strings.HasPrefix(shown[0], "(") {
		return "O" + shown[0]
	}
	return "O(" + strings.Join(shown, " + ") + ")"
}

func divides(factors, others []int) bool {
	for _, other := range others {
		if len(factors) > 0 && factors[0] == other {
			factors = factors[1:]
		}
	}
	return len(factors) == 0
}

func (c *Certificate) product(factors []int, exact bool) string {
	if len(factors) == 0 {
		return "1"
	}
	var written []string
	for len(factors) > 0 {
		power := 1
		for power < len(factors) && factors[power] == factors[0] {
			power++
		}
		name := c.name(c.Quantities[factors[0]], exact)
		if power > 1 {
			name += string([]rune("²³⁴⁵⁶⁷⁸")[power-2])
		}
		written, factors = append(written, name), factors[power:]
	}
	slices.Sort(written)
	return strings.Join(written, "·")
}

// MaxDegree is the highest degree of a bound.
const MaxDegree = 8

func (c *Certificate) name(q Quantity, exact bool) string {
	if q.Kind != Gap {
		return q.Name
	}
	var added, taken string
	for _, t := range q.Sum {
		name := c.Quantities[t.Factors[0]].Name
		if size := max(t.Coefficient, -t.Coefficient); size != 1 {
			name = fmt.Sprintf("%d·%s", size, name)
		}
		if t.Coefficient > 0 {
			added += " + " + name
		} else {
			taken += " - " + name
		}
	}
	sum := strings.TrimPrefix(added+taken, " + ")
	if added == "" {
		sum = "-" + strings.TrimPrefix(taken, " - ")
	}
	switch {
	case exact:
		return "max(0, " + sum + ")"
	case len(q.Sum) != 1:
		return "(" + sum + ")"
	case slices.ContainsFunc(c.Quantities, func(other Quantity) bool {
		return len(other.Sum) == 1 && other.Sum[0].Coefficient < 0 && other.Sum[0].Factors[0] == q.Sum[0].Factors[0]
	}):
		return "|" + strings.TrimPrefix(sum, "-") + "|"
	}
	return sum
}
