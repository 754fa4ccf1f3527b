package lambda

// A ref is the place of a pair among the closures. Zero is none.
type ref = int32

// A pair is a thunk or a cell.
//
// A thunk's first is a position in the code, and its rest is an environment. One that is stuck on a variable of the
// result instead has the complement of that variable's depth, and its arguments, last first.
//
// A cell is one of a list of thunks, such as an environment.
type pair struct{ first, rest int32 }

// closures holds the pairs of one evaluation. They are collected here and not by Go, so that they count against the
// budget, and so that the few which are alive at once stay in the cache.
type closures struct {
	pairs      []pair
	taken      []bool // by what the last collection found alive
	next, free int32
}

// add needs a free place.
func (c *closures) add(first, rest int32) ref {
	for c.next++; c.taken[c.next]; {
		c.next++
	}
	c.pairs[c.next], c.free = pair{first, rest}, c.free-1
	return c.next
}

// collect frees all but env and the thunks that roots gives, and then grows until at least half is free.
func (c *closures) collect(env ref, roots func(keep func(thunk ref)), steps *budget) {
	clear(c.taken)
	alive, lists := int32(1), []ref{env}
	take := func(r ref) bool {
		if r == 0 || c.taken[r] {
			return false
		}
		c.taken[r], alive = true, alive+1
		return true
	}
	work := int32(0) // a deep stack must be paid for too, though it may hold few thunks
	roots(func(thunk ref) {
		if work++; take(thunk) {
			lists = append(lists, c.pairs[thunk].rest)
		}
	})
	for len(lists) > 0 {
		cell := lists[len(lists)-1]
		for lists = lists[:len(lists)-1]; take(cell); cell = c.pairs[cell].rest {
			if thunk := c.pairs[cell].first; take(thunk) {
				lists = append(lists, c.pairs[thunk].rest)
			}
		}
	}
	if size := len(c.pairs); int(alive+work/4) > size/2 {
		c.pairs = grown(c.pairs, max(size, 1024), steps)
		c.pairs = c.pairs[:cap(c.pairs)]
		c.taken = append(c.taken, make([]bool, len(c.pairs)-size)...)
	}
	c.next, c.free = 0, int32(len(c.pairs))-alive
}
