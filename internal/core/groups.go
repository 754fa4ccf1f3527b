package core

import "slices"

// Groups splits the functions that roots reach into the strongly connected components of the call graph, callees
// first. It is Tarjan's algorithm, on a stack of its own because a chain of calls may be as long as the program.
func Groups(roots []*Func) [][]*Func {
	type visit struct {
		f       *Func
		callees []*Func // those not yet followed
		lowest  int     // the earliest open function that f reaches
	}
	const closed = -1
	var (
		groups [][]*Func
		open   []*Func // visited, and in no group yet
		path   []visit
	)
	position := make(map[*Func]int, len(roots)) // in open
	enter := func(f *Func) {
		position[f] = len(open)
		path = append(path, visit{f, f.Callees(), len(open)})
		open = append(open, f)
	}
	for _, root := range roots {
		if _, seen := position[root]; !seen {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			if len(top.callees) > 0 {
				callee := top.callees[0]
				top.callees = top.callees[1:]
				if at, seen := position[callee]; !seen {
					enter(callee)
				} else if at != closed {
					top.lowest = min(top.lowest, at)
				}
				continue
			}
			done := *top
			path = path[:len(path)-1]
			if first := position[done.f]; done.lowest == first {
				groups = append(groups, slices.Clone(open[first:]))
				for _, f := range open[first:] {
					position[f] = closed
				}
				open = open[:first]
			} else {
				caller := &path[len(path)-1]
				caller.lowest = min(caller.lowest, done.lowest)
			}
		}
	}
	return groups
}

// Recursive reports whether the functions of a group call one another, or its only function itself.
func Recursive(group []*Func) bool {
	return len(group) > 1 || slices.Contains(group[0].Callees(), group[0])
}
