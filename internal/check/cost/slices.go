package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A slicer is a scan with a counter, which moves by one for each item and so reaches a limit after n of them. If it
// keeps none but those n, or none of those n, that bounds the length of its result, which splits a list in two halves.
type slicer struct {
	counter, limit int   // among its parameters; the limit may be atZero
	step           int64 // of the counter
	takes          bool  // or else it drops
}

const atZero = -1

// sliced adds what a call's counter says about the length of its result.
func (x *explorer) sliced(c listCall, t trail) trail {
	list := x.scanned(c)
	if list == nil || !x.hasLength(list.typ) || !slices.Contains(c.fn.ParamTypes(), core.IntType) {
		return t
	}
	s, known := x.slicers[c.fn]
	if !known {
		s = x.findSlicer(c.fn, slices.Index(c.args, list))
		x.slicers[c.fn] = s
	}
	if s == nil {
		return t
	}
	n := x.numberOf(c.args[s.counter]).times(-s.step)
	if s.limit != atZero {
		n = n.plusTimes(s.step, x.numberOf(c.args[s.limit]))
	}
	whole, part := list.size(list.typ), c.result.size(list.typ)
	cases := [][]fact{{atMost(whole, n), equals(part, form{})}, {below(n, whole), atMost(part, whole.minus(n))}}
	if s.takes {
		cases = [][]fact{{below(n, form{})}, {atLeastZero(n), atMost(part, n)}}
	}
	return t.then(choice{cases: cases}, nil)
}

func (a *analysis) findSlicer(fn *core.Func, list int) *slicer {
	s := a.newScanner()
	args := s.parameters(fn, list)
	clauses, _ := s.read(fn, args)
	integers := []int{atZero}
	for i, t := range fn.ParamTypes() {
		if t == core.IntType {
			integers = append(integers, i)
		}
	}
	for _, counter := range integers[1:] {
		for _, limit := range integers {
			for _, step := range []int64{1, -1} {
				if found := (&slicer{counter: counter, limit: limit, step: step}); limit != counter && s.fits(found, fn, args, clauses) {
					return found
				}
			}
		}
	}
	return nil
}

// fits reports whether some clauses are those of a slicer, and finds which side it keeps.
func (s *scanner) fits(guess *slicer, fn *core.Func, args []symbol, clauses []clause) bool {
	counter, limit, next := args[guess.counter], s.literal(core.Int(0)), slices.Clone(args)
	if guess.limit != atZero {
		limit = args[guess.limit]
	}
	move, before, past := core.IntAdd, isLess, isGreater
	if guess.step < 0 {
		move, before, past = core.IntSub, isGreater, isLess
	}
	next[slices.Index(args, s.list)] = s.tail
	next[guess.counter] = s.operation(move, core.IntType, counter, s.literal(core.Int(1)))
	skipping := s.applied(fn, next...)
	keeping, none := s.built(fn.Result, core.ConsTag, s.head, skipping), s.built(fn.Result, core.NilTag)
	gives := func(result symbol, where uint64) bool {
		return slices.ContainsFunc(clauses, func(c clause) bool {
			return c.result == result && !c.excludes(s.nonEmpty()) && !c.excludes(ordering(counter, limit, where))
		})
	}
	known := func(c clause) bool { return slices.Contains([]symbol{skipping, keeping, none, s.list}, c.result) }
	guess.takes = !gives(s.list, before|isEqual|past) && !gives(keeping, isEqual) &&
		(!gives(skipping, isEqual) || !gives(keeping, past))
	return clauses != nil && all(clauses, known) && (guess.takes || !gives(s.list, before) && !gives(keeping, before))
}
