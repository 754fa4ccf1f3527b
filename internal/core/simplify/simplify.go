// Package simplify inlines and tidies core. It is the last pass that may change how many steps a program takes.
//
// Functions are taken callees first, so whatever is inlined has been simplified already. Each is rewritten forwards
// (rewrite.go), which inlines calls, propagates atoms and resolves the tests whose outcome is known, and then tidied
// backwards (tidy.go), which drops what is unused and moves a test into the branches that produce its subject. Each
// of the two makes work for the other, so they alternate for a few rounds. Both work in place.
package simplify

import (
	"slices"
	"sync"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// A function is inlined wherever it is called if it has at most smallSize operations, and at its only call if it has
// at most loneSize. No operation is copied through more than maxNesting calls, or a long chain of functions would be
// copied whole at every link.
const (
	smallSize  = 24
	loneSize   = 200
	maxNesting = 12
	maxRounds  = 4
)

// A Shape says how a program's expressions are held.
type Shape bool

// The shapes.
const (
	Tree  Shape = false // no block, expression or list is in two places, as flatten promises
	Graph Shape = true  // some may be, so each function is copied first
)

// Program simplifies p, and seals it again. It unwinds if the budget runs out.
func Program(budget *diag.Budget, p *core.Program, shape Shape) {
	s := simplifiers.Get().(*simplifier)
	s.budget, s.shape, s.about = budget, shape, zeroed(s.about, len(p.Funcs))
	roots := p.Roots()
	for _, root := range roots {
		s.about[root.ID].root = true
	}
	for _, fn := range s.calleesFirst(roots) {
		s.simplify(fn)
	}
	if s.budget = nil; cap(s.about)+cap(s.rewriter.vars) <= maxPooled {
		simplifiers.Put(s)
	}
	p.Seal()
}

// maxPooled keeps the memory for a large program from being held for as long as small ones keep coming.
const maxPooled = 1 << 12

var simplifiers = sync.Pool{New: func() any { return new(simplifier) }}

type simplifier struct {
	budget *diag.Budget
	shape  Shape
	about  []about // by function ID

	// These are kept from one function to the next, for their memory.
	census   census
	rewriter rewriter
}

type about struct {
	calls     int  // that name the function
	visited   bool // by calleesFirst
	open      bool // on calleesFirst's path
	recursive bool // it breaks a cycle of calls, so it is never inlined
	root      bool
	finished  bool
	dropped   []bool  // by original position, the parameters that it has lost; nil if none
	nesting   int     // of the calls that were inlined into it
	size      int     // in operations, once it is finished
	jumps     []int32 // likewise, by label
}

// calleesFirst orders the functions depth first. A cycle is broken at the function by which it was entered, which
// is usually the one that the user wrote as recursive; the closures and library loops on the cycle remain inlinable.
func (s *simplifier) calleesFirst(roots []*core.Func) (order []*core.Func) {
	type visit struct {
		fn      *core.Func
		callees []*core.Func
	}
	order = make([]*core.Func, 0, len(s.about))
	for path := append(make([]visit, 0, 8), visit{callees: roots}); len(path) > 0; {
		top := &path[len(path)-1]
		if len(top.callees) == 0 {
			if top.fn != nil {
				s.about[top.fn.ID].open = false
				order = append(order, top.fn)
			}
			path = path[:len(path)-1]
			continue
		}
		callee := top.callees[0]
		top.callees = top.callees[1:]
		a := &s.about[callee.ID]
		a.calls++
		a.recursive = a.recursive || a.open
		if !a.visited {
			a.visited, a.open = true, true
			path = append(path, visit{callee, callee.Callees()})
		}
	}
	return order
}

func (s *simplifier) simplify(fn *core.Func) {
	a, c := &s.about[fn.ID], &s.census
	for round := 1; ; round++ {
		s.count(fn)
		s.rewrite(fn, round == 1)
		s.count(fn)
		// The second round is always needed: it removes the joins that the first left with one jump.
		if moved := tidy(fn, c, round < maxRounds); round > 1 && !moved {
			break
		}
	}
	s.count(fn)
	a.finished = true
	// Its callers are all still to come, unless it breaks a cycle, so it may yet lose the parameters that it ignores.
	if !a.root && !a.recursive && fn.Summary == "" && slices.Contains(c.uses[:fn.Arity], 0) {
		a.dropped = make([]bool, fn.Arity)
		for i := range a.dropped {
			a.dropped[i] = c.uses[i] == 0
		}
		s.rewrite(fn, false)
		s.count(fn)
	}
	a.size, a.jumps = c.size, append([]int32(nil), c.jumps...)
}

func (s *simplifier) inlinable(fn *core.Func) bool {
	a := &s.about[fn.ID]
	if !a.finished || a.recursive || a.nesting >= maxNesting || fn.Summary != "" {
		return false
	}
	return a.size <= smallSize || a.calls == 1 && a.size <= loneSize
}

// A census counts what a function's body holds.
type census struct {
	size  int     // operations
	uses  []int32 // by variable
	jumps []int32 // by label
}

// count takes the census of fn.
func (s *simplifier) count(fn *core.Func) {
	c := &s.census
	c.size, c.uses, c.jumps = 0, zeroed(c.uses, len(fn.Vars)), c.jumps[:0]
	c.block(fn.Body)
	s.budget.Spend(1 + c.size)
}

func (c *census) block(b *core.Block) {
	for _, let := range b.Lets {
		c.expr(let.Value)
	}
	c.expr(b.Result)
}

func (c *census) expr(e core.Expr) {
	switch e := e.(type) {
	case core.Var:
		c.uses[e]++
	case *core.Primitive:
		c.operation(1, e.Args...)
	case *core.Call:
		c.operation(1, e.Args...)
	case *core.Construct:
		c.operation(1+len(e.Args)/4, e.Args...)
	case *core.Select:
		c.operation(1, e.Tuple)
	case *core.If:
		c.operation(1, e.Test)
		c.block(e.Then)
		c.block(e.Else)
	case *core.Match:
		c.operation(1+len(e.Arms)/2, e.Subject)
		core.Blocks(e, c.block)
	case *core.Join:
		for len(c.jumps) <= int(e.Label) {
			c.jumps = append(c.jumps, 0)
		}
		core.Blocks(e, c.block)
	case *core.Jump:
		c.operation(0, e.Args...)
		c.jumps[e.Label]++
	case *core.Request, *core.Raise, *core.Control, *core.Try:
		c.size++
		core.Operands(e, func(a core.Atom) { c.operation(0, a) })
		core.Blocks(e, c.block)
	}
}

func (c *census) operation(size int, operands ...core.Atom) {
	c.size += size
	for _, a := range operands {
		if v, ok := a.(core.Var); ok {
			c.uses[v]++
		}
	}
}

// zeroed returns n zero items, in buffer if it has the room.
func zeroed[T any](buffer []T, n int) []T {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}

// diverges reports whether e never has a value.
func diverges(e core.Expr) bool {
	switch e := e.(type) {
	case *core.Raise:
		return true
	case *core.Match:
		return len(e.Arms) == 0 && e.Default == nil
	}
	return false
}
