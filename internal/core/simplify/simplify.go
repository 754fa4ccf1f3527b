// Package simplify inlines and tidies core. It is the last pass that may change how many steps a program takes.
//
// Functions are taken callees first, so whatever is inlined has been simplified already. Each is rewritten forwards
// (rewrite.go), which inlines calls, propagates atoms and resolves the tests whose outcome is known, and then tidied
// backwards (tidy.go), which drops what is unused and moves a test into the branches that produce its subject. Each
// of the two makes work for the other, so they alternate for a few rounds.
package simplify

import (
	"slices"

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

// Program simplifies p, and seals it again. It unwinds if the budget runs out.
func Program(budget *diag.Budget, p *core.Program) {
	s := simplifier{budget: budget, about: make([]about, len(p.Funcs))}
	var roots []*core.Func
	for _, g := range p.Globals {
		roots = append(roots, g.Init)
	}
	for _, e := range p.Entries {
		roots = append(roots, e.Func)
	}
	for _, root := range roots {
		s.about[root.ID].root = true
	}
	for _, fn := range s.calleesFirst(roots) {
		s.simplify(fn)
	}
	p.Seal()
}

type simplifier struct {
	budget *diag.Budget
	about  []about // by function ID
}

type about struct {
	calls     int  // that name the function
	visited   bool // by calleesFirst
	open      bool // on calleesFirst's path
	recursive bool // it breaks a cycle of calls, so it is never inlined
	root      bool
	finished  bool
	dropped   []bool // by original position, the parameters that it has lost; nil if none
	nesting   int    // of the calls that were inlined into it
	census    *census
}

// calleesFirst orders the functions depth first. A cycle is broken at the function by which it was entered, which
// is usually the one that the user wrote as recursive; the closures and library loops on the cycle remain inlinable.
func (s *simplifier) calleesFirst(roots []*core.Func) (order []*core.Func) {
	type visit struct {
		fn      *core.Func
		callees []*core.Func
	}
	for path := []visit{{callees: roots}}; len(path) > 0; {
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
	for round := 1; ; round++ {
		s.rewrite(fn, round == 1)
		// The second round is always needed: it removes the joins that the first left with one jump.
		if moved := tidy(fn, s.count(fn), round < maxRounds); round > 1 && !moved {
			break
		}
	}
	a := &s.about[fn.ID]
	a.census, a.finished = s.count(fn), true
	// Its callers are all still to come, unless it breaks a cycle, so it may yet lose the parameters that it ignores.
	if !a.root && !a.recursive && fn.Summary == "" && slices.Contains(a.census.uses[:fn.Arity], 0) {
		for _, uses := range a.census.uses[:fn.Arity] {
			a.dropped = append(a.dropped, uses == 0)
		}
		s.rewrite(fn, false)
		a.census = s.count(fn)
	}
}

func (s *simplifier) inlinable(fn *core.Func) bool {
	a := &s.about[fn.ID]
	if !a.finished || a.recursive || a.nesting >= maxNesting || fn.Summary != "" {
		return false
	}
	return a.census.size <= smallSize || a.calls == 1 && a.census.size <= loneSize
}

// A census counts what a function's body holds.
type census struct {
	size  int     // operations
	uses  []int32 // by variable
	jumps map[core.Label]int
}

func (s *simplifier) count(fn *core.Func) *census {
	c := &census{uses: make([]int32, len(fn.Vars))}
	use := func(a core.Atom) {
		if v, ok := a.(core.Var); ok {
			c.uses[v]++
		}
	}
	fn.Body.Walk(func(e core.Expr) {
		core.Operands(e, use)
		switch e := e.(type) {
		case core.Atom, *core.Join:
		case *core.Jump:
			if c.jumps == nil {
				c.jumps = map[core.Label]int{}
			}
			c.jumps[e.Label]++
		case *core.Construct:
			c.size += 1 + len(e.Args)/4
		case *core.Match:
			c.size += 1 + len(e.Arms)/2
		default:
			c.size++
		}
	})
	s.budget.Spend(1 + c.size)
	return c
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
