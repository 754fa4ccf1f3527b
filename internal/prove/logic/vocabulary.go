package logic

import (
	"slices"
	"strings"
)

// A Vocabulary is a set of symbols, and all those that their bodies use.
type Vocabulary map[*Symbol]bool

// Add adds the symbols of s.
func (v Vocabulary) Add(s *Statement) {
	var pending []*Term
	for _, e := range append(slices.Clone(s.Given), s.Claim) {
		pending = append(pending, e.Left, e.Right)
	}
	for ; len(pending) > 0; pending = pending[1:] {
		t := pending[0]
		if pending = append(pending, t.Args...); t.Symbol != nil && !v[t.Symbol] {
			v[t.Symbol], pending = true, append(pending, t.Symbol.Bodies...)
		}
	}
}

// Opaque returns the names of the functions in v whose recursion has no counterpart in the kernel, in order.
func (v Vocabulary) Opaque() (names []string) {
	for f := range v {
		if f.Kind == Unknown && f.Recursive && f.Bodies == nil {
			names = append(names, strings.TrimSpace(f.notation[0]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Concerns reports whether one side of s's claim calls functions, and only those that are in v or that unfold at once.
func (v Vocabulary) Concerns(s *Statement) bool {
	type finding struct{ inside, outside bool }
	unfolded := map[*Symbol]finding{}
	var survey func(t *Term) (inside, outside bool)
	survey = func(t *Term) (inside, outside bool) {
		switch f := t.Symbol; {
		case f == nil, f.Anonymous, f.Kind == Constructor, f.Kind > Conditional:
		case f.Kind == Defined && !v[f]:
			if _, done := unfolded[f]; !done {
				inside, outside = survey(f.Bodies[0])
				unfolded[f] = finding{inside, outside}
			}
			inside, outside = unfolded[f].inside, unfolded[f].outside
		default:
			inside, outside = v[f], !v[f]
		}
		for _, arg := range t.Args {
			in, out := survey(arg)
			inside, outside = inside || in, outside || out
		}
		return inside, outside
	}
	return slices.ContainsFunc([]*Term{s.Claim.Left, s.Claim.Right}, func(side *Term) bool {
		inside, outside := survey(side)
		return inside && !outside
	})
}
