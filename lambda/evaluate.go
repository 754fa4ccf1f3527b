package lambda

// A thunk is a position in the code and its environment. One that is stuck on a variable of the result instead has
// the complement of that variable's depth for a position, and its arguments, last first, for an environment.
type thunk struct {
	at  int32
	env *cell
}

type cell struct {
	value *thunk
	up    *cell
}

// evaluate is a strong Krivine machine, to which an application is PUSH, a λ is GRAB and a variable is ENTER. Without
// sharing, that is the machine of untyped LLL: UNP with each item dropped once no pointer reaches it. With sharing, a
// thunk is overwritten by its value, which makes it call by need.
func evaluate(code []node, sharing bool, out *output) {
	type entry struct {
		*thunk
		update bool // it is being evaluated, and is no argument
	}
	type branch struct {
		*thunk
		depth int32
	}
	var (
		stack    []entry
		branches []branch
		at       int32
		env      *cell
		depth    int32
	)
	lookUp := func(env *cell, index node) *thunk {
		out.steps.Spend(int(index) / 8)
		for ; index > 0; index-- {
			env = env.up
		}
		return env.value
	}
	enter := func(t *thunk) (int32, *cell) {
		if sharing && t.at >= 0 && code[t.at] != abstraction {
			stack = append(stack, entry{t, true})
		}
		return t.at, t.env
	}
	for {
		out.steps.Spend(1)
		n := abstraction // a stuck term takes arguments as a λ does
		if at >= 0 {
			n = code[at]
		}
		switch top := len(stack) - 1; {
		case n.isVariable():
			at, env = enter(lookUp(env, n))
		case n.isApplication():
			if operand := code[n.operand()]; operand.isVariable() {
				stack = append(stack, entry{thunk: lookUp(env, operand)})
			} else {
				stack = append(stack, entry{thunk: &thunk{n.operand(), env}})
			}
			at++
		case top >= 0 && stack[top].update:
			*stack[top].thunk, stack = thunk{at, env}, stack[:top]
		case top >= 0:
			env, stack = &cell{stack[top].thunk, env}, stack[:top]
			if at >= 0 {
				at++
			}
		case at >= 0:
			out.repeat(abstraction, 1)
			at, env, depth = at+1, &cell{&thunk{at: ^depth}, env}, depth+1
		default:
			before := len(branches)
			for ; env != nil; env = env.up {
				branches = append(branches, branch{env.value, depth})
			}
			out.head(depth-1-^at, len(branches)-before)
			if len(branches) == 0 {
				return
			}
			next := branches[len(branches)-1]
			branches, depth = branches[:len(branches)-1], next.depth
			at, env = enter(next.thunk)
		}
	}
}
