package lambda

import "slices"

// An untypedItem is one step of UNP's history, in which positions count from 1 and 0 means none.
type untypedItem struct {
	token int32 // a position in the term
	env   int32 // the item of the enclosing λ
	arg   int32 // the item of the innermost application that still waits for its function
	base  int32 // the binders written so far
}

// traverseUntyped writes the normal form of code. It calls finished, if not nil, with each maximal traversal.
func traverseUntyped(code []node, out *output, finished func(*pile[untypedItem])) {
	type branch struct{ application, length, depth int32 }
	var branches []branch
	history := &pile[untypedItem]{budget: out.steps}
	history.push(untypedItem{})
	operandOf := func(application, arg, depth int32) untypedItem {
		return untypedItem{code[history.at(application).token].operand(), history.at(application).env, arg, depth}
	}
	for item := (untypedItem{}); ; {
		out.steps.Spend(1)
		here, n := history.height, code[item.token]
		if !n.isVariable() || finished != nil { // nothing points at a variable's item, so it is only kept for show
			history.push(item)
		}
		switch {
		case n.isApplication():
			item.token, item.arg = item.token+1, here
			continue
		case n == abstraction && item.arg != 0:
			item.token, item.env, item.arg = item.token+1, here, history.at(item.arg).arg
			continue
		case n == abstraction:
			out.repeat(abstraction, 1)
			item.token, item.env, item.base = item.token+1, here, item.base+1
			continue
		}

		out.steps.Spend(int(n) / 8)
		binder := history.at(item.env)
		for range n {
			binder = history.at(binder.env)
		}
		if binder.arg != 0 {
			item = operandOf(binder.arg, item.arg, item.base)
			continue
		}

		// Nothing supplies this variable, so it belongs to the normal form, and each argument starts a branch.
		before := len(branches)
		for waiting := item.arg; waiting != 0; waiting = history.at(waiting).arg {
			branches = append(grown(branches, 1, out.steps), branch{waiting, history.height, item.base})
		}
		slices.Reverse(branches[before:])
		out.head(item.base-1-binder.base, len(branches)-before)
		if item.arg == 0 && finished != nil {
			finished(history)
		}
		if len(branches) == 0 {
			return
		}
		next := branches[len(branches)-1]
		branches, history.height = branches[:len(branches)-1], next.length
		item = operandOf(next.application, 0, next.depth)
	}
}
