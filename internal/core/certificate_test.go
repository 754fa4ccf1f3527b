package core_test

import (
	"testing"

	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
)

func term(coefficient int64, factors ...int) core.Term {
	return core.Term{Coefficient: coefficient, Factors: factors}
}

func TestBoundsAreWritten(t *testing.T) {
	quantities := []core.Quantity{
		{Name: "items"}, {Kind: core.Integer, Name: "low"}, {Kind: core.Integer, Name: "high"},
		{Kind: core.Gap, Sum: []core.Term{term(-2, 1), term(1, 2)}},
		{Kind: core.Gap, Sum: []core.Term{term(1, 2)}},
		{Kind: core.Gap, Sum: []core.Term{term(-1, 1)}},
	}
	for _, c := range []struct {
		terms        []core.Term
		order, exact string
	}{
		{[]core.Term{term(7)}, "O(1)", "7"},
		{[]core.Term{term(12, 0, 0), term(1, 0), term(1)}, "O(items²)", "12·items² + items + 1"},
		{[]core.Term{term(1, 0, 4, 4), term(3, 0, 0)}, "O(high²·items + items²)", "items·max(0, high)² + 3·items²"},
		{[]core.Term{term(5, 3)}, "O(high - 2·low)", "5·max(0, high - 2·low)"},
		{[]core.Term{term(5, 3), term(2, 5)}, "O((high - 2·low) + |low|)", "5·max(0, high - 2·low) + 2·max(0, -low)"},
	} {
		got := core.Certificate{Quantities: quantities, Terms: c.terms}
		if got.Order() != c.order || got.Exact() != c.exact {
			t.Errorf("got %s and %s, want %s and %s", got.Order(), got.Exact(), c.order, c.exact)
		}
	}
}

func TestACertificateMustFitItsEntry(t *testing.T) {
	for name, c := range map[string]core.Certificate{
		"no such argument":       {Quantities: []core.Quantity{{Path: []int{1}, Of: core.StringType}}},
		"no such field":          {Quantities: []core.Quantity{{Path: []int{0, 0}, Of: core.StringType}}},
		"a string as an integer": {Quantities: []core.Quantity{{Kind: core.Integer, Path: []int{0}}}},
		"a gap of itself":        {Quantities: []core.Quantity{{Kind: core.Gap, Sum: []core.Term{term(1, 0)}}}},
		"no such quantity":       {Terms: []core.Term{term(1, 0)}},
	} {
		p := compiletest.Program(t, "let main (s : string) = s")
		p.Entry("main").Cost = &c
		stored, err := p.MarshalBinary()
		if err == nil {
			_, err = core.Load(stored)
		}
		if err == nil {
			t.Errorf("%s: it was loaded", name)
		}
	}
}
