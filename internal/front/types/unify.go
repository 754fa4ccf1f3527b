package types

import (
	"math"

	"github.com/tarry/tarry/internal/front/typed"
)

// A variable's Level counts the lets around the outermost binding whose type mentions it; leaving a let generalises
// the variables that are deeper. Any other node's Level is at least that of each variable under it, so walks skip
// the parts that cannot concern them, and never enter a ground or generic type in order to write to it.
//
// Mark is a generic variable's place among those of its scheme, and on other nodes the stamp of the last walk.
// Height is a variable's rank, which keeps chains of links short, and on other nodes the depth of what is known.
const (
	ground   = 0
	topLevel = 1
	generic  = math.MaxInt32
)

// nodeCost is the charge for making a node, which takes memory as well as time.
const nodeCost = 12

func (c *checker) fresh() *typed.Type {
	c.budget.Spend(nodeCost)
	return c.mem.types.New(typed.Type{Level: c.level})
}

func (c *checker) freshTypes(n int) []*typed.Type {
	list := c.mem.typeLists.Make(n)
	for i := range list {
		list[i] = c.fresh()
	}
	return list
}

// parameter returns the generic variable at that place in a scheme.
func parameter(index int) *typed.Type { return &typed.Type{Level: generic, Mark: int32(index)} }

func (s *session) arrow(label typed.Label, param, result *typed.Type) *typed.Type {
	t := typed.Type{Shape: typed.Arrow, Args: s.mem.typeLists.List(param, result)}
	if label.Name != "" {
		t.Labelled = new(label)
	}
	return s.node(t)
}

func (s *session) product(items []*typed.Type) *typed.Type {
	return s.node(typed.Type{Shape: typed.Product, Args: items})
}

func (s *session) named(decl *typed.Decl, args ...*typed.Type) *typed.Type {
	if len(args) == 0 && decl.Self != nil {
		return decl.Self
	}
	return s.node(typed.Type{Shape: typed.Named, Decl: decl, Args: args})
}

func (s *session) node(t typed.Type) *typed.Type { return s.settle(s.mem.types.New(t)) }

// settle works out the level and height of t from those of its arguments.
func (s *session) settle(t *typed.Type) *typed.Type {
	s.budget.Spend(1 + len(t.Args))
	t.Level, t.Height = ground, 0
	for _, arg := range t.Args {
		arg = arg.Resolve()
		t.Level = max(t.Level, arg.Level)
		if arg.Shape != typed.Variable {
			t.Height = max(t.Height, arg.Height+1)
		}
	}
	s.limitDepth(int(t.Height))
	return t
}

func (s *session) limitDepth(depth int) {
	if depth > maxTypeDepth {
		s.tooComplex("A type here is too large: it is nested deeper than the limit of %d.", maxTypeDepth)
	}
}

// head resolves t and expands its aliases, until its outermost form shows.
func (s *session) head(t *typed.Type) *typed.Type {
	for t = t.Resolve(); t.Shape == typed.Named && t.Decl.Alias != nil && !t.Decl.Sealed; {
		s.budget.Spend(1)
		t = s.substitute(t.Decl.Alias, t.Args)
	}
	return t
}

// is reports whether t is an instance of decl.
func (s *session) is(t *typed.Type, decl *typed.Decl) bool { return s.head(t).Decl == decl }

func (s *session) isUnknown(t *typed.Type) bool { return s.head(t) == s.basic.unknown }

// treeWork is how many nodes a walk takes as a tree, before it starts to remember the ones that it has seen.
const treeWork = 48

// substitute returns t with args in place of its generic variables.
func (s *session) substitute(t *typed.Type, args []*typed.Type) *typed.Type {
	if t = t.Resolve(); t.Level != generic {
		return t
	}
	sub := substitution{session: s, args: args}
	return sub.copy(t, 0)
}

type substitution struct {
	*session
	args   []*typed.Type
	work   int
	copies map[*typed.Type]*typed.Type
}

func (s *substitution) copy(t *typed.Type, depth int) *typed.Type {
	t = t.Resolve()
	switch {
	case t.Level != generic:
		return t
	case t.Shape == typed.Variable:
		return s.args[t.Mark].Resolve()
	case s.copies != nil && s.copies[t] != nil:
		return s.copies[t]
	}
	s.limitDepth(depth)
	s.budget.Spend(nodeCost)
	twin := s.mem.types.New(typed.Type{Shape: t.Shape, Decl: t.Decl, Labelled: t.Labelled})
	twin.Args = s.mem.typeLists.Make(len(t.Args))
	for i, arg := range t.Args {
		twin.Args[i] = s.copy(arg, depth+1)
	}
	if s.work++; s.work == treeWork {
		s.copies = map[*typed.Type]*typed.Type{}
	}
	if s.copies != nil {
		s.copies[t] = twin
	}
	return s.settle(twin)
}

// generalise makes generic the variables of t that are deeper than the current level, and appends them to scheme.
func (c *checker) generalise(t *typed.Type, scheme []*typed.Type, depth int) []*typed.Type {
	t = t.Resolve()
	if t.Level <= c.level || t.Level == generic {
		return scheme
	}
	if t.Shape == typed.Variable {
		t.Level, t.Mark = generic, int32(len(scheme))
		return c.mem.typeLists.Append(scheme, t)
	}
	c.limitDepth(depth)
	for _, arg := range t.Args {
		scheme = c.generalise(arg, scheme, depth+1)
	}
	c.settle(t)
	return scheme
}

// lower brings every variable of t up to level, and reports whether sought, which may be nil, is among them.
func (s *session) lower(t *typed.Type, level int32, sought *typed.Type) bool {
	s.stamp++
	return s.lowerFrom(t, level, sought, 0)
}

func (s *session) lowerFrom(t *typed.Type, level int32, sought *typed.Type, depth int) (found bool) {
	t = t.Resolve()
	if t.Level < level || t.Mark == s.stamp {
		return false
	}
	if t.Shape == typed.Variable {
		t.Level = level
		return t == sought
	}
	s.limitDepth(depth)
	t.Mark = s.stamp
	for _, arg := range t.Args {
		found = s.lowerFrom(arg, level, sought, depth+1) || found
	}
	s.settle(t)
	return found
}

// A clash is the innermost pair of types that could not be made equal.
type clash struct {
	got, want *typed.Type
	cyclic    bool // one is a variable that the other contains
}

// unify makes two types equal, or says why they cannot be. What it learnt before a clash stays learnt.
func (s *session) unify(got, want *typed.Type) *clash {
	if got == want {
		return nil
	}
	u := unification{session: s}
	return u.equate(got, want, 0)
}

type unification struct {
	*session
	work  int
	equal map[[2]*typed.Type]bool
}

func (u *unification) equate(got, want *typed.Type, depth int) *clash {
	got, want = got.Resolve(), want.Resolve()
	if got == want {
		return nil
	}
	u.budget.Spend(1)
	a, b := u.head(got), u.head(want)
	switch {
	case a == b:
		return nil
	case a.Shape == typed.Variable && b.Shape == typed.Variable:
		merge(a, b)
		return nil
	case a.Shape == typed.Variable:
		return u.solve(a, want, got, want)
	case b.Shape == typed.Variable:
		return u.solve(b, got, got, want)
	case a == u.basic.unknown || b == u.basic.unknown:
		return nil
	case a.Shape != b.Shape || a.Decl != b.Decl || a.Label() != b.Label() || len(a.Args) != len(b.Args):
		return &clash{got: got, want: want}
	}
	u.limitDepth(depth)
	if u.work++; u.work == treeWork {
		u.equal = map[[2]*typed.Type]bool{}
	}
	if pair := [2]*typed.Type{got, want}; u.equal != nil {
		if u.equal[pair] {
			return nil
		}
		u.budget.Spend(nodeCost)
		u.equal[pair] = true
	}
	for i := range a.Args {
		if failure := u.equate(a.Args[i], b.Args[i], depth+1); failure != nil {
			return failure
		}
	}
	return nil
}

// solve links the variable v to t, which keeps its aliases for the sake of messages.
func (u *unification) solve(v, t, got, want *typed.Type) *clash {
	if u.lower(t, v.Level, v) {
		// An alias may drop the argument in which v occurs.
		if t = u.head(t); u.lower(t, v.Level, v) {
			return &clash{got: got, want: want, cyclic: true}
		}
	}
	v.Link = t
	return nil
}

// merge makes two variables one.
func merge(a, b *typed.Type) {
	if a.Height > b.Height {
		a, b = b, a
	}
	a.Link = b
	b.Level, b.Height = min(a.Level, b.Level), max(b.Height, a.Height+1)
}

// instanceOf returns want if that is an instance of decl, so that what is known of it can be used, or else a fresh one.
func (c *checker) instanceOf(decl *typed.Decl, want *typed.Type) *typed.Type {
	if t := c.head(want); t.Decl == decl {
		return t
	}
	return c.named(decl, c.freshTypes(len(decl.Params))...)
}

// tupleOf is instanceOf for tuples of n items.
func (c *checker) tupleOf(n int, want *typed.Type) *typed.Type {
	if t := c.head(want); t.Shape == typed.Product && len(t.Args) == n {
		return t
	}
	return c.product(c.freshTypes(n))
}

// arrows returns the arrows along the spine of t.
func (s *session) arrows(t *typed.Type) (spine []*typed.Type) {
	for t = s.head(t); t.Shape == typed.Arrow; t = s.head(t.Args[1]) {
		s.budget.Spend(1)
		spine = append(spine, t)
		s.limitDepth(len(spine))
	}
	return spine
}
