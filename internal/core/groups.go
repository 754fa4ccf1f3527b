package core

import (
	"slices"

	"github.com/tarry/tarry/internal/graph"
)

// Groups splits the functions that roots reach into those that call one another, callees first.
func Groups(roots []*Func) [][]*Func { return graph.Components(roots, (*Func).Callees) }

// Recursive reports whether the functions of a group call one another, or its only function itself.
func Recursive(group []*Func) bool {
	return len(group) > 1 || slices.Contains(group[0].Callees(), group[0])
}
