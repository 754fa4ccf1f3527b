package lambda

// evaluate is a strong Krivine machine, to which an application is PUSH, a λ is GRAB and a variable is ENTER. Without
// sharing, that is the machine of untyped LLL: UNP with each item dropped once no pointer reaches it. With sharing, a
// thunk is overwritten by its value, which makes it call by need.
func evaluate(code []node, sharing bool, out *output) {
	type branch struct{ thunk, depth int32 }
	var (
		heap      closures
		stack     []ref // arguments, and the complement of each thunk that is being evaluated
		branches  = pile[branch]{budget: out.steps}
		at, depth int32
		env       ref
	)
	roots := func(keep func(ref)) {
		for _, thunk := range stack {
			keep(max(thunk, ^thunk))
		}
		for i := range branches.height {
			keep(branches.at(i).thunk)
		}
	}
	lookUp := func(env ref, index node) ref {
		if index >= 8 {
			out.steps.Spend(int(index) / 8)
		}
		for ; index > 0; index-- {
			env = heap.pairs[env].rest
		}
		return heap.pairs[env].first
	}
	enter := func(thunk ref) (int32, ref) {
		t := heap.pairs[thunk]
		if sharing && t.first >= 0 && code[t.first] != abstraction {
			stack = append(grown(stack, 1, out.steps), ^thunk)
		}
		return t.first, t.rest
	}
	for {
		if out.steps.Spend(1); heap.free < 2 {
			heap.collect(env, roots, out.steps)
		}
		n := abstraction // a stuck term takes arguments as a λ does
		if at >= 0 {
			n = code[at]
		}
		switch top := len(stack) - 1; {
		case n.isVariable():
			at, env = enter(lookUp(env, n))
		case n.isApplication():
			if stack = grown(stack, 1, out.steps); code[n.operand()].isVariable() {
				stack = append(stack, lookUp(env, code[n.operand()]))
			} else {
				stack = append(stack, heap.add(n.operand(), env))
			}
			at++
		case top >= 0 && stack[top] < 0:
			heap.pairs[^stack[top]], stack = pair{at, env}, stack[:top]
		case top >= 0:
			env, stack = heap.add(stack[top], env), stack[:top]
			if at >= 0 {
				at++
			}
		case at >= 0:
			out.repeat(abstraction, 1)
			at, env, depth = at+1, heap.add(heap.add(^depth, 0), env), depth+1
		default:
			before := branches.height
			for ; env != 0; env = heap.pairs[env].rest {
				branches.push(branch{heap.pairs[env].first, depth})
			}
			if out.head(depth-1-^at, int(branches.height-before)); branches.height == 0 {
				return
			}
			next := branches.pop()
			depth = next.depth
			at, env = enter(next.thunk)
		}
	}
}
