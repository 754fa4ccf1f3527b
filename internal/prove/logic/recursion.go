package logic

import (
	"cmp"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/graph"
)

// A recursive group becomes a block of eliminators if each function has an argument, its target, such that every
// call's target is a part of the caller's. A function that only passes its arguments along, such as the one given to
// a fold, may be written out in its callers instead. The choices are tried in turn.

const (
	writtenOut = -1  // a choice of no target
	maxChoices = 256 // for one group
)

// notStructural unwinds from a choice that does not work.
type notStructural struct{}

// A descent is what is known of sizes while one beta rule is translated.
type descent struct {
	group    map[*core.Func]*Symbol // nil for a function that is written out
	open     []*core.Func           // those being written out
	smaller  map[*Term]bool         // the variables that are parts of the target
	known    map[*Term]*Term        // the constructors of what enclosing matches have taken apart
	work     int
	calls    []*Term
	*counter // nil unless the group is one function that counts
}

func newDescent(group map[*core.Func]*Symbol) *descent {
	return &descent{group: group, smaller: map[*Term]bool{}, known: map[*Term]*Term{}}
}

func (d *descent) markSmaller(fields []*Term) {
	for _, field := range fields {
		d.smaller[field] = true
	}
}

// mustExpose reports whether a tuple must be taken apart by a match, for its fields to count as smaller.
func (d *descent) mustExpose(tuple *Term) bool {
	return d.smaller[tuple] && tuple.Sort.Recursive && d.known[tuple] == nil
}

func (b *body) call(fn *core.Func, args []*Term) *Term {
	f, recursive := b.group[fn]
	switch {
	case !recursive:
		return b.Apply(b.functions[fn].symbol, args...)
	case b.counter != nil:
		return b.guarded(args)
	case f != nil && b.smaller[args[f.On]]:
		f.Deep = f.Deep || args[f.On].Slot < 0
		return b.Apply(f, args...)
	case f != nil || slices.Contains(b.open, fn):
		panic(notStructural{})
	}
	b.open = append(b.open, fn)
	result := b.newBody(fn, args, b.descent).block(fn.Body)
	b.open = b.open[:len(b.open)-1]
	return result
}

// translateRecursive reports whether some choice of targets works.
func (th *Theory) translateRecursive(group []*core.Func) bool {
	options := make([][]int, len(group))
	for i, fn := range group {
		for on, s := range th.parameterSorts(fn) {
			if s.Recursive {
				options[i] = append(options[i], on)
			}
		}
		// The argument that is matched first is the one whose constructor lets a call unfold.
		if first, ok := fn.Body.Result.(*core.Match); ok {
			if v, ok := first.Subject.(core.Var); ok && slices.Contains(options[i], int(v)) {
				options[i] = append([]int{int(v)}, slices.DeleteFunc(options[i], func(on int) bool { return on == int(v) })...)
			}
		}
		options[i] = append(options[i], writtenOut)
	}
	for n := range maxChoices {
		targets, rest := make([]int, len(group)), n
		for i := range group {
			targets[i], rest = options[i][rest%len(options[i])], rest/len(options[i])
		}
		if rest > 0 {
			break
		}
		if slices.Max(targets) == writtenOut {
			continue
		}
		if _, failed := catch[notStructural](func() { th.translateWith(group, targets) }); !failed {
			return true
		}
	}
	return false
}

func (th *Theory) translateWith(group []*core.Func, targets []int) {
	symbols := map[*core.Func]*Symbol{}
	var eliminators []*Symbol
	for i, fn := range group {
		if symbols[fn] = nil; targets[i] != writtenOut {
			f := th.signature(fn, Matching)
			f.On, f.Recursive, f.pending = targets[i], true, true
			symbols[fn], eliminators = f, append(eliminators, f)
		}
	}
	for _, fn := range group {
		f := symbols[fn]
		if f == nil {
			continue
		}
		for _, c := range f.Params[f.On].Cases {
			args, d := th.slotsFor(0, f.Params), newDescent(symbols)
			args[f.On] = th.Apply(c, th.slotsFor(len(args), c.Params)...)
			d.markSmaller(args[f.On].Args)
			f.Bodies = append(f.Bodies, th.newBody(fn, args, d).block(fn.Body))
		}
	}
	for _, fn := range group {
		if f := symbols[fn]; f != nil {
			f.name = th.Name(cmp.Or(fn.Name, "helper"))
			th.functions[fn] = translation{symbol: f}
		}
	}
	th.declareGroup(eliminators)
	th.recursive = append(th.recursive, eliminators...)
	// What was written out may be called from elsewhere too, so it is also defined by itself, callees first.
	undefined := func(fns []*core.Func) []*core.Func {
		return slices.DeleteFunc(fns, func(fn *core.Func) bool { return th.functions[fn].symbol != nil })
	}
	callees := func(fn *core.Func) []*core.Func { return undefined(th.needs(fn)) }
	for _, alone := range graph.Components(undefined(slices.Clone(group)), callees) {
		th.define(alone[0])
	}
}

// declareGroup declares eliminators that may call one another.
func (th *Theory) declareGroup(group []*Symbol) {
	th.declare("%", together(len(group), func(w *Writer) {
		for _, f := range group {
			others := slices.Delete(th.slotsFor(0, f.Params), f.On, f.On+1)
			w.Print("\nelim %.%% <: %", f.Params[f.On], Text(f.name), arguments(typed(others)), f.Result)
			for tag, c := range f.Params[f.On].Cases {
				w.Print("\n  beta % ~> %", th.Apply(c, th.slotsFor(len(f.Params), c.Params)...), f.Bodies[tag])
			}
		}
	}))
	for _, f := range group {
		f.pending = false
	}
}
