package logic

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// The library hands the prover insertion sort in place of its own. Two stable sorts agree if the order is total, but
// need not otherwise, and then the result is only known to be some permutation.

// sortsByKey reports whether the insertion sort f has an order of the form `compare (key x) (key y)` or
// `key x - key y`, either way round.
func (th *Theory) sortsByKey(f *Symbol) bool {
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

// permutation returns fn as a function that inserts each item of its argument at on in an unknown place. The places
// depend on a seed, which can stand for the whole call.
func (th *Theory) permutation(fn *core.Func, on int) *Symbol {
	f := th.signature(fn, Defined)
	list := f.Params[on]
	cons, n, insert := list.Cases[core.ConsTag], th.SlotOf(0, th.Int), th.insertAt(list)
	shuffle := &Symbol{Params: []*Sort{th.Int, list}, Result: list, On: 1}
	shuffle = th.builtIn("shuffle", shuffle, func() []*Term {
		place, cell := th.unknown("place", shuffle.Params, th.Int), th.slotsFor(2, cons.Params)
		return []*Term{list.Default, th.Apply(insert, th.Apply(place, n, cell[1]), cell[0], th.Apply(shuffle, n, cell[1]))}
	})

	params := th.slotsFor(0, f.Params)
	f.Bodies = []*Term{th.Apply(shuffle, th.Apply(th.unknown("seed", f.Params, th.Int), params...), params[on])}
	th.declareDefined(f)
	return f
}

// insertAt returns the function that puts an item into a list at a position.
func (th *Theory) insertAt(list *Sort) *Symbol {
	cons := list.Cases[core.ConsTag]
	f := &Symbol{Params: []*Sort{th.Int, cons.Params[0], list}, Result: list, On: 2}
	return th.builtIn("insert_at", f, func() []*Term {
		n, x, cell := th.SlotOf(0, th.Int), th.SlotOf(1, cons.Params[0]), th.slotsFor(3, cons.Params)
		later := th.Apply(cons, cell[0], th.Apply(f, th.Operate(Subtract, n, th.Integer(1)), x, cell[1]))
		here := th.Apply(cons, x, th.Apply(cons, cell...))
		return []*Term{th.Apply(cons, x, list.Default), th.If(th.Operate(LessEqual, n, th.Integer(0)), here, later)}
	})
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
