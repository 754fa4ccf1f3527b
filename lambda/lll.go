package lambda

// A frame is what BIND makes: a lambda's item, joined to the item before it.
type frame struct {
	up   *frame
	site *block // whose arguments it was given; nil if nothing supplies them
	env  *frame // in which those arguments run
	base int32  // the binders written before its own
}

// execute is the machine of typed LLL. It follows ONP, but keeps no history: what no pointer reaches is garbage.
func execute(blocks []block, out *output) {
	type branch struct {
		label int32
		env   *frame
		depth int32
	}
	for branches := []branch{{}}; len(branches) > 0; {
		next := branches[len(branches)-1]
		branches = branches[:len(branches)-1]
		label, env, depth := next.label, next.env, next.depth
		var site *block
		var siteEnv *frame
		for {
			b := &blocks[label]
			out.steps.Spend(2 + int(b.frames)/8)
			if b.binders > 0 { // BIND
				env = &frame{env, site, siteEnv, depth}
				if site == nil {
					out.repeat(abstraction, int(b.binders))
					depth += b.binders
				}
			}
			site, siteEnv = b, env
			if b.index == 0 { // CALL
				label++
				continue
			}
			binder := env // JUMP
			for range b.frames {
				binder = binder.up
			}
			if binder.site != nil {
				label, env = binder.site.args[b.index-1], binder.env
				continue
			}
			out.head(depth-binder.base-b.index, len(b.args))
			for i := len(b.args) - 1; i >= 0; i-- {
				branches = append(grown(branches, 1, out.steps), branch{b.args[i], env, depth})
			}
			break
		}
	}
}
