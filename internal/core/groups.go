package core

import (
	"slices"

	"github.com/tarry/tarry/internal/graph"
)

// Callees returns the functions that f called when it was last sealed, once for each call. The caller must not change
// the slice.
func (f *Func) Callees() []*Func { return f.callees }

// Groups splits the functions of a sealed program that roots reach into those that call one another, callees first.
func (p *Program) Groups(roots []*Func) [][]*Func {
	return graph.NumberedComponents(roots, (*Func).Callees, len(p.Funcs), func(f *Func) int { return f.ID })
}

// Roots returns the function of each global, and then of each entry.
func (p *Program) Roots() []*Func {
	roots := make([]*Func, 0, len(p.Globals)+len(p.Entries))
	for _, g := range p.Globals {
		roots = append(roots, g.Init)
	}
	for _, e := range p.Entries {
		roots = append(roots, e.Func)
	}
	return roots
}

// Recursive reports whether the functions of a group call one another, or its only function itself.
func Recursive(group []*Func) bool {
	return len(group) > 1 || slices.Contains(group[0].Callees(), group[0])
}
