package lambda

// execute is the machine of typed LLL. It follows ONP, but keeps no history: what no pointer reaches is garbage.
//
// A site is a thunk of the block that supplies a lambda's arguments, or else is stuck at the depth of its first binder.
// BIND makes a frame, which is a cell that joins a site to the frame before it.
func execute(blocks []block, out *output) {
	type branch struct{ site, arg, depth int32 }
	var (
		heap         closures
		branches     = pile[branch]{budget: out.steps}
		label, depth int32
		env, site    ref // the site is zero at the start of a branch
	)
	roots := func(keep func(ref)) {
		keep(site)
		for i := range branches.height {
			keep(branches.at(i).site)
		}
	}
	for {
		b := &blocks[label]
		if out.steps.Spend(2 + int(b.frames)/8); heap.free < 3 {
			heap.collect(env, roots, out.steps)
		}
		if b.binders > 0 { // BIND
			if site == 0 {
				site = heap.add(^depth, 0)
				out.repeat(abstraction, int(b.binders))
				depth += b.binders
			}
			env = heap.add(site, env)
		}
		site = heap.add(label, env)
		if b.index == 0 { // CALL
			label++
			continue
		}
		frame := env // JUMP
		for range b.frames {
			frame = heap.pairs[frame].rest
		}
		binder := heap.pairs[heap.pairs[frame].first]
		if binder.first >= 0 {
			label, env = blocks[binder.first].args[b.index-1], binder.rest
			continue
		}
		out.head(depth-^binder.first-b.index, len(b.args))
		for i := len(b.args) - 1; i >= 0; i-- {
			branches.push(branch{site, int32(i), depth})
		}
		if branches.height == 0 {
			return
		}
		next := branches.pop()
		from := heap.pairs[next.site]
		label, env, site, depth = blocks[from.first].args[next.arg], from.rest, 0, next.depth
	}
}
