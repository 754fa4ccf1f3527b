package logic

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// The library hands the prover insertion sort in place of its own. Two stable sorts agree if the order is total, but
// need not otherwise, and then the function stays unknown.

// sortsByKey reports whether the insertion sort f has an order of the form `compare (key x) (key y)` or
// `key x - key y`, either way round.
func (th *Theory) sortsByKey(f *Symbol) bool {
	if f.Kind != Matching {
		return false
	}
	list := f.Params[f.On]
	cons := list.Cases[core.ConsTag]
	x, y := th.spread(cons.Params[0]), th.spread(cons.Params[0])
	args := th.slotsFor(0, f.Params)
	args[f.On] = th.Apply(cons, x, th.Apply(cons, y, list.Default))
	sorted := th.evaluated(th.Apply(f, args...))
	if !sorted.Is(Conditional) || !sorted.Args[0].Is(LessEqual) || sorted.Args[0].Args[1] != th.Integer(0) {
		return false
	}
	order, xs, ys := sorted.Args[0].Args[0], x.Variables(nil), y.Variables(nil)
	if !order.Is(Subtract) && (order.Symbol == nil || !order.Symbol.ordering) {
		return false
	}
	first, second := order.Args[0], order.Args[1]
	if slices.ContainsFunc(ys, first.Mentions) {
		first, second = second, first
	}
	return !slices.ContainsFunc(ys, first.Mentions) && th.Replace(first, xs, ys) == second
}

// spread returns a new variable, or a tuple of them if s is one.
func (th *Theory) spread(s *Sort) *Term {
	if len(s.Cases) == 1 {
		return th.Generic(s.Cases[0])
	}
	return th.Variable("x", s)
}

// evaluated unfolds t and the tests in it as far as it can, but leaves compare standing.
func (th *Theory) evaluated(t *Term) *Term {
	if t.Is(Matching) && !t.Symbol.ordering || t.Is(Conditional) || t.Is(LessEqual) {
		t = th.With(t, t.Symbol.On, th.evaluated(t.Args[t.Symbol.On]))
	}
	if next := th.Unfold(t); next != nil && !t.Symbol.ordering {
		return th.evaluated(next)
	}
	return t
}
