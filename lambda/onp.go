package lambda

// An item is one step of ONP's history.
type item struct {
	token    int32
	pointer  int32 // a position in the history, from 1; 0 for none
	external bool  // it belongs to the normal form, and not to a redex
	base     int32 // of an external lambda: the binders written before its own
	scope    int32 // of a lambda: the nearest one that has binders, among itself and those above it
}

// A history is a traversal of a long form. Its first item is there only to make positions count from 1.
type history struct {
	blocks []block
	items  pile[item]
}

func (f *longForm) newHistory(steps *budget) *history {
	h := &history{blocks: f.blocks, items: pile[item]{budget: steps}}
	h.items.push(item{})
	return h
}

func (h *history) last() int32 { return h.items.height - 1 }

func (h *history) blockAt(position int32) *block { return &h.blocks[h.items.at(position).token/2] }

// above returns the scope around a lambda. It points at its parent's item, which comes just after the lambda that
// holds it. Passing over those without binders keeps a long numeral from taking quadratic time.
func (h *history) above(lambda item) int32 { return h.items.at(lambda.pointer - 1).scope }

// play adds an external lambda: the root if parent is 0, or else the argument, from 1, of the variable at parent. It
// then follows the rules until it comes to an external variable, which is the history's last item.
func (h *history) play(parent, arg, base int32, steps *budget) {
	lambda := item{pointer: parent, external: true, base: base}
	if parent != 0 {
		lambda.token = 2 * h.blockAt(parent).args[arg-1]
	}
	for {
		b := &h.blocks[lambda.token/2]
		if lambda.scope = h.last() + 1; b.binders == 0 {
			lambda.scope = h.above(lambda)
		}
		h.items.push(lambda)
		steps.Spend(2 + int(b.frames)/8)
		if b.index == 0 {
			h.items.push(item{token: lambda.token + 1})
			lambda = item{token: lambda.token + 2, pointer: h.last()}
			continue
		}
		binder := lambda.scope
		for range b.frames {
			binder = h.above(*h.items.at(binder))
		}
		external := h.items.at(binder).external
		h.items.push(item{token: lambda.token + 1, pointer: binder, external: external})
		if external {
			return
		}
		// The item before a lambda is whatever supplied its arguments.
		lambda = item{token: 2 * h.blockAt(binder - 1).args[b.index-1], pointer: binder - 1}
	}
}

// traverse writes the normal form, of which the external items of each maximal traversal spell one path. It calls
// finished, if not nil, with each of those traversals.
func (f *longForm) traverse(out *output, finished func(*pile[item])) {
	type branch struct{ parent, arg, depth int32 }
	h := f.newHistory(out.steps)
	for branches := []branch{{}}; len(branches) > 0; {
		next := branches[len(branches)-1]
		branches, h.items.height = branches[:len(branches)-1], next.parent+1
		h.play(next.parent, next.arg, next.depth, out.steps)

		binders, head := h.blockAt(next.parent+1).binders, h.blockAt(h.last())
		depth := next.depth + binders
		out.repeat(abstraction, int(binders))
		out.head(depth-h.items.at(h.items.at(h.last()).pointer).base-head.index, len(head.args))
		for arg := int32(len(head.args)); arg > 0; arg-- {
			branches = append(grown(branches, 1, out.steps), branch{h.last(), arg, depth})
		}
		if len(head.args) == 0 && finished != nil {
			finished(&h.items)
		}
	}
}
