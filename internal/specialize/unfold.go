package specialize

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A call of a unit costs as much as its arguments and its result are known in part, so a function that goes down such a
// list, or builds one, would take quadratic time. Once it is seen to handle a bulky value, its turns are unfolded where
// that repeats no code: each is evaluated in place, with the values as they are.

const (
	bulkySize = 1 << 7
	maxNested = 1 << 6 // unknown tests that unfolding may put one within another
)

func (v *value) isBulky() bool { return v != nil && v.size > bulkySize }

// A carrier is a function that has taken or given a bulky value.
type carrier struct {
	selfCalls int
	onlyMoves bool // it builds values and takes them apart, and calls nothing else, so no failure can mention it
}

// noteBulk makes a carrier of fn if v is bulky, and reports whether that is news.
func (s *specializer) noteBulk(fn *core.Func, v *value) bool {
	if !v.isBulky() || s.carriers[fn] != nil {
		return false
	}
	c := &carrier{onlyMoves: true}
	fn.Body.Walk(func(e core.Expr) {
		switch e := e.(type) {
		case *core.Call:
			if e.Func == fn {
				c.selfCalls++
			} else {
				c.onlyMoves = false
			}
		case *core.Primitive, *core.Raise, *core.Request, *core.Control:
			c.onlyMoves = false
		}
	})
	s.carriers[fn] = c
	return true
}

// unfolds reports whether a call is to have no unit.
func (e *evaluator) unfolds(callee *core.Func, args []*value, b *block) bool {
	switch c := e.carriers[callee]; {
	case c == nil || e.unit == nil || e.doomed != nil || e.computing:
		return false
	case callee != e.source:
		return c.onlyMoves && c.selfCalls <= 1 && slices.ContainsFunc(args, (*value).isBulky)
	case b.tests == e.tests:
		return e.walks(args) || c.selfCalls == 1 && e.cursors[callee] == nil
	default:
		return e.walks(args) && c.selfCalls == 1 && b.tests-e.unit.tests < maxNested
	}
}

// walks reports whether a function that calls itself with args passes on the tail of a list.
func (e *evaluator) walks(args []*value) bool {
	for i, list := range e.env[:len(args)] {
		if list.node && list.t.Role == core.ListRole && list.tag == core.ConsTag && list.fields[1] == args[i] {
			return true
		}
	}
	return false
}

func (e *evaluator) unfold(callee *core.Func, args []*value, b *block, ends []ending) []ending {
	e.budget.Spend(workOf(callee))
	e.descend()
	inner := e.evaluator(callee)
	inner.unit, inner.tests = e.unit, b.tests
	for i, arg := range args {
		inner.bind(core.Var(i), arg)
	}
	ends = inner.block(callee.Body, b, ends)
	e.depth--
	return ends
}
