package logic

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A function that counts has no argument to take apart. It is assumed, together with an equation for its body in which
// each recursive call f y has become
//
//	if measure y < measure x && 0 <= measure x then f y else beyond y
//
// where beyond is an unknown function. That is a definition by well-founded recursion, so some f satisfies it, whatever
// the measure and whether or not the code ends. Take for beyond the code's result wherever it has one, and f agrees
// with the code too. So the choice of measure is only a guess, and a poor one just leaves laws open.

// A counter is what is known while such a function is translated.
type counter struct {
	function, beyond *Symbol
	tests            []*Term // met so far
}

// translateCounting completes f, which is fn as an unknown function, if some test in its body suggests a measure.
func (th *Theory) translateCounting(fn *core.Func, f *Symbol) {
	d := newDescent(map[*core.Func]*Symbol{fn: f})
	d.counter = &counter{function: f}
	params := th.slotsFor(0, f.Params)
	body := th.newBody(fn, params, d).block(fn.Body)
	if f.Measure == nil {
		return
	}
	th.declare("assume %_unfolds : %", Text(f.name), Statement{Vars: params, Claim: Equation{th.Apply(f, params...), body}})
	f.Bodies, f.Calls = []*Term{body}, d.calls
	th.recursive = append(th.recursive, f)
}

// guarded returns a recursive call, under the test that it descends.
func (b *body) guarded(args []*Term) *Term {
	f := b.counter.function
	if f.Measure == nil {
		if f.Measure = b.guessMeasure(args); f.Measure == nil {
			panic(notStructural{})
		}
		b.beyond = b.unknown("beyond", f.Params, f.Result)
		b.beyond.notation = f.notation
	}
	call, beyond := b.Apply(f, args...), b.Apply(b.beyond, args...)
	b.calls = append(b.calls, call)
	lower := b.If(b.Operate(LessEqual, f.Measure, b.MeasureOf(call)), beyond, call)
	return b.If(b.Operate(LessEqual, b.Integer(0), f.Measure), lower, beyond)
}

// guessMeasure looks for a comparison of parameters, one of which these arguments move towards the other side.
func (b *body) guessMeasure(args []*Term) *Term {
	local := func(v *Term) bool { return v.Slot < 0 }
	for _, test := range b.tests {
		for test.Is(Conditional) {
			test = test.Args[0]
		}
		if !test.Is(LessEqual) && !test.Is(Same) || test.Args[0].Sort != b.Int || slices.ContainsFunc(test.Variables(nil), local) {
			continue
		}
		for i, side := range test.Args {
			for _, v := range side.Variables(nil) {
				switch next, other := args[v.Slot], test.Args[1-i]; {
				case next == v, v.Sort != b.Int:
				case next.Is(Add), next.Is(Multiply):
					return b.Operate(Subtract, other, side)
				default:
					return b.Operate(Subtract, side, other)
				}
			}
		}
	}
	return nil
}

// Counts reports whether t calls a function that is known by its equation.
func (t *Term) Counts() bool { return t.Is(Unknown) && t.Symbol.Bodies != nil }

// MeasureOf returns the measure of such a call.
func (th *Theory) MeasureOf(call *Term) *Term { return th.fill(call.Symbol.Measure, call.Args) }

// Unroll returns the body for such a call, and a proof that the call is equal to it.
func (th *Theory) Unroll(call *Term) (*Term, Proof) {
	f := call.Symbol
	return th.fill(f.Bodies[0], call.Args), Build("(%_unfolds%)", Text(f.name), Each(" %", call.Args))
}
