package core

import (
	"math/bits"
	"slices"
)

// A Site is an expression at which a run may be saved.
type Site struct {
	Expr Expr
	Live []Var // free in the code that may run after Expr in its function, less its own result; ascending
}

// Sites returns, in the order of Block.Walk, every Request that suspends, every call of a function that waits unless
// it is in tail position, and every Control but OrElse. An Atomic may begin again, so its operands count as live
// after it. Saved runs depend on this order and on Live, so neither may change.
//
// It works them out afresh, in one pass from the end of f to its start.
func (f *Func) Sites() []Site {
	l := liveness{height: bits.Len(uint(len(f.Vars) / leafVars)), targets: map[Label]*varSet{}}
	l.block(f.Body, nil, true)
	slices.Reverse(l.sites)
	return l.sites
}

type liveness struct {
	height  int               // of every set
	targets map[Label]*varSet // what is live at a jump, besides its arguments
	sites   []Site            // last first
}

// block returns what is live before b, given what is live after it.
func (l *liveness) block(b *Block, after *varSet, tail bool) *varSet {
	live := l.expr(b.Result, after, tail)
	for _, let := range slices.Backward(b.Lets) {
		live = l.expr(let.Value, l.without(live, let.Var), false)
	}
	return live
}

func (l *liveness) expr(e Expr, after *varSet, tail bool) *varSet {
	live := after
	switch e := e.(type) {
	case *If:
		otherwise := l.block(e.Else, after, tail)
		live = l.block(e.Then, after, tail).union(otherwise)
	case *Match:
		if e.Default != nil {
			live = l.block(e.Default, after, tail)
		}
		for _, arm := range slices.Backward(e.Arms) {
			live = live.union(l.without(l.block(arm.Body, after, tail), arm.Fields...))
		}
	case *Join:
		l.targets[e.Label] = l.without(l.block(e.Target, after, tail), e.Params...)
		live = l.block(e.Body, after, tail)
	case *Jump:
		live = l.targets[e.Label]
	case *Try:
		caught := l.without(l.block(e.Handler, after, tail), e.Exception)
		returned := l.without(l.block(e.Then, after, tail), e.Value)
		live = l.block(e.Body, returned.union(caught), false)
	}
	Operands(e, func(a Atom) {
		if v, ok := a.(Var); ok {
			live = live.set(l.height, v, true)
		}
	})
	if control, ok := e.(*Control); ok && control.Form == Atomic {
		after = live
	}
	if isSite(e, tail) {
		l.sites = append(l.sites, Site{e, after.appendTo(nil, l.height, 0)})
	}
	return live
}

func isSite(e Expr, tail bool) bool {
	switch e := e.(type) {
	case *Request:
		return e.External.Service.Suspends()
	case *Call:
		return e.Func.Waits && !tail
	case *Control:
		return e.Form != OrElse
	}
	return false
}

func (l *liveness) without(s *varSet, vars ...Var) *varSet {
	for _, v := range vars {
		s = s.set(l.height, v, false)
	}
	return s
}

// A varSet is a persistent binary trie with a bitmap at each leaf, and nil when empty. The sets of two branches
// share all that neither changed, so their union costs no more than their differences.
type varSet struct {
	halves [2]*varSet
	leaf   uint64
}

const leafVars = 64

// set returns s with v present or absent.
func (s *varSet) set(height int, v Var, present bool) *varSet {
	var changed varSet
	if s != nil {
		changed = *s
	}
	switch {
	case height > 0:
		half := &changed.halves[v/leafVars>>(height-1)&1]
		*half = (*half).set(height-1, v, present)
	case present:
		changed.leaf |= 1 << (v % leafVars)
	default:
		changed.leaf &^= 1 << (v % leafVars)
	}
	return changed.shared(s, nil)
}

func (s *varSet) union(t *varSet) *varSet {
	if s == nil {
		return t
	}
	if t == nil || t == s {
		return s
	}
	halves := [2]*varSet{s.halves[0].union(t.halves[0]), s.halves[1].union(t.halves[1])}
	return varSet{halves, s.leaf | t.leaf}.shared(s, t)
}

// shared returns a set equal to s, which is a or b if either will do.
func (s varSet) shared(a, b *varSet) *varSet {
	switch {
	case s == varSet{}:
		return nil
	case a != nil && *a == s:
		return a
	case b != nil && *b == s:
		return b
	}
	return &varSet{s.halves, s.leaf}
}

// appendTo appends the members of s in ascending order. The least that it could hold is first.
func (s *varSet) appendTo(vars []Var, height int, first Var) []Var {
	if s == nil {
		return vars
	}
	if height > 0 {
		vars = s.halves[0].appendTo(vars, height-1, first)
		return s.halves[1].appendTo(vars, height-1, first+leafVars<<(height-1))
	}
	for leaf := s.leaf; leaf != 0; leaf &= leaf - 1 {
		vars = append(vars, first+Var(bits.TrailingZeros64(leaf)))
	}
	return vars
}
