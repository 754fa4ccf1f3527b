package logic

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// Conjectures returns statements that often hold of the recursive functions translated so far, and that induction on
// a law seldom comes upon. They are only guesses, to be proved like any law. Each may need those before it.
//
//	@ is a monoid
//	an accumulator can be moved outside:  count n xs = n + count 0 xs
//	so can a successor:                   add a (S b) = S (add a b)
//	an integer result is not negative:    0 <= count 0 xs
//	a function of a list respects @:      has x (xs @ ys) = (has x xs || has x ys)
//	as does a fold:                       run s (xs @ ys) = run (run s xs) ys
//	a list is as long as its measure:     count 0 (range a b) = b - a
//	a search of entries goes by key:      has j (without k es) = (j <> k && has j es)
func (th *Theory) Conjectures() []*Statement {
	g := guesser{Theory: th}
	for _, f := range slices.Clone(th.recursive) {
		if f.appends() {
			g.join(f.Result)
		} else {
			g.about(f)
		}
	}
	for _, start := range g.starts {
		g.respects(start)
		g.measures(start)
		g.looksUp(start)
	}
	return g.guesses
}

type guesser struct {
	*Theory
	lists   []*Sort // whose @ has been guessed to be a monoid
	starts  []*Term // a call of each function on variables, with zero for an integer that accumulates
	guesses []*Statement
}

func (g *guesser) guess(left, right *Term, given ...Equation) {
	g.guesses = append(g.guesses, &Statement{left.Variables(nil), given, Equation{left, right}})
}

func (g *guesser) about(f *Symbol) {
	vars := make([]*Term, len(f.Params))
	for i, s := range f.Params {
		vars[i] = g.Variable("x", s)
	}
	call := g.Apply(f, vars...)
	start := call
	for i, s := range f.Params {
		switch {
		case i == f.On && f.Kind == Matching || s != f.Result:
		case s == g.Int && g.Accumulates(f, i):
			start = g.With(start, i, s.Default)
			g.guess(call, g.Operate(Add, vars[i], g.With(call, i, s.Default)))
		case s.Type.Role == core.ListRole && g.Accumulates(f, i):
			g.guess(call, g.Apply(g.join(s), g.With(call, i, s.Default), vars[i]))
			g.guess(call, g.Apply(g.join(s), vars[i], g.With(call, i, s.Default)))
		case s.IsMap() && g.Accumulates(f, i):
			key := g.Variable("key", s.Cases[addTag].Params[0])
			has := func(m *Term) *Term { return g.Apply(g.mem(s), key, m) }
			g.guess(has(call), g.If(has(vars[i]), g.True, has(g.With(call, i, s.Default))))
		default:
			for _, c := range s.Cases {
				if slices.Equal(c.Params, []*Sort{s}) {
					g.guess(g.With(call, i, g.Apply(c, vars[i])), g.Apply(c, call))
				}
			}
		}
	}
	if f.Result == g.Int {
		g.guess(g.Operate(LessEqual, g.Integer(0), start), g.True)
	}
	g.starts = append(g.starts, start)
}

func (g *guesser) respects(call *Term) {
	on := call.Symbol.On
	if !call.Is(Matching) || !slices.Contains(g.lists, call.Args[on].Sort) {
		return
	}
	xs := call.Args[on]
	ys := g.Variable("ys", xs.Sort)
	whole, back := g.With(call, on, g.Apply(g.join(xs.Sort), xs, ys)), g.With(call, on, ys)
	for i, state := range call.Args {
		if i != on && state.IsVariable() && state.Sort == call.Sort {
			g.guess(whole, g.With(back, i, call))
		}
	}
	switch s := call.Sort; {
	case s == g.Int:
		g.guess(whole, g.Operate(Add, call, back))
	case s == g.Bool:
		g.guess(whole, g.If(call, g.True, back))
		g.guess(whole, g.If(call, back, g.False))
	case slices.Contains(g.lists, s):
		g.guess(whole, g.Apply(g.join(s), call, back))
	}
}

func (g *guesser) measures(call *Term) {
	for _, size := range g.starts {
		if !call.Counts() || !size.Is(Matching) || size.Sort != g.Int || size.Args[size.Symbol.On].Sort != call.Sort {
			continue
		}
		length := g.With(size, size.Symbol.On, call)
		for _, n := range [...]*Term{g.MeasureOf(call), g.Operate(Add, g.MeasureOf(call), g.Integer(1))} {
			g.guess(length, n, Equation{g.Operate(LessEqual, g.Integer(0), n), g.True})
		}
	}
}

// looksUp guesses that a call on a key and a map's entries sees neither the other keys nor the order.
func (g *guesser) looksUp(call *Term) {
	on := call.Symbol.On
	if !call.Is(Matching) || len(call.Args) != 2 {
		return
	}
	entries, wanted := call.Args[on], call.Args[1-on]
	without := g.removals[entries.Sort]
	if without == nil || without.Params[0] != wanted.Sort {
		return
	}
	cons := entries.Sort.Cases[core.ConsTag]
	entry, place := g.Generic(cons.Params[0].Cases[0]), g.Variable("n", g.Int)
	others := g.Apply(without, entry.Args[0], entries)
	of := func(list *Term) *Term { return g.With(call, on, list) }
	g.guess(of(others), g.If(g.equal(wanted, entry.Args[0]).Left, of(entries.Sort.Default), call))
	g.guess(of(g.Apply(g.insertAt(entries.Sort), place, entry, others)), of(g.Apply(cons, entry, others)))
}

// join returns @ at a list sort.
func (g *guesser) join(s *Sort) *Symbol {
	f := g.appending(s)
	if !slices.Contains(g.lists, s) {
		g.lists = append(g.lists, s)
		xs, ys, zs := g.Variable("xs", s), g.Variable("ys", s), g.Variable("zs", s)
		g.guess(g.Apply(f, xs, s.Default), xs)
		g.guess(g.Apply(f, g.Apply(f, xs, ys), zs), g.Apply(f, xs, g.Apply(f, ys, zs)))
	}
	return f
}

// Accumulates reports whether f calls itself with something built on its parameter i, in that parameter's place.
func (th *Theory) Accumulates(f *Symbol, i int) bool {
	own := th.SlotOf(i, f.Params[i])
	var within func(t *Term) bool
	within = func(t *Term) bool {
		if t.Symbol == f && t.Args[i] != own && t.Args[i].Mentions(own) {
			return true
		}
		if t.Symbol != nil && t.Symbol.inline && slices.ContainsFunc(t.Args[0].Sort.Cases, func(c *Symbol) bool {
			return within(th.Unfold(th.With(t, 0, th.Generic(c))))
		}) {
			return true
		}
		return slices.ContainsFunc(t.Args, within)
	}
	return slices.ContainsFunc(f.Bodies, within)
}

const appendNotation = "( @ ) "

func (f *Symbol) appends() bool {
	return len(f.notation) > 0 && f.notation[0] == appendNotation && len(f.Params) == 2 &&
		f.Result.Type.Role == core.ListRole && f.Params[0] == f.Result && f.Params[1] == f.Result
}

// appending returns @ for a list sort, and defines it if the program does not use it.
func (th *Theory) appending(s *Sort) *Symbol {
	if at := slices.IndexFunc(th.recursive, func(f *Symbol) bool { return f.appends() && f.Result == s }); at >= 0 {
		return th.recursive[at]
	}
	f := th.symbol(&Symbol{
		Kind: Matching, Params: []*Sort{s, s}, Result: s, Recursive: true,
		name: th.Name("append"), notation: []string{appendNotation, " ", ""},
	})
	cons, back := s.Cases[core.ConsTag], th.SlotOf(1, s)
	fields := th.slotsFor(2, cons.Params)
	f.Bodies = []*Term{back, th.Apply(cons, fields[0], th.Apply(f, fields[1], back))}
	th.declareGroup([]*Symbol{f})
	th.recursive = append(th.recursive, f)
	return f
}
