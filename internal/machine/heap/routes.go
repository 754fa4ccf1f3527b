package heap

import (
	"math/bits"

	"github.com/tarry/tarry/internal/machine/state"
)

// A string is often sought again, in a map whose values have changed but whose keys have hardly moved. So the way that
// it was last found is kept in a table, under its hash. Following a route compares no keys but the one at its end,
// which shows whether it was right; so the table need never be told of a change.

// A route is the index that a path takes in each node, the root's lowest. Above those are some more bits of the hash,
// so that a key which is new seldom follows another's.
type route uint32

const (
	routeDepth = 5 // the indices that fit
	routeBits  = 25

	// Smaller maps are searched as quickly, and the table for a larger one would not stay in the cache.
	fewestRouted, mostRouted = 1 << 6, 1 << 15
)

// seekString is seekKey for a map of strings, of a size that is routed.
func (h *Heap) seekString(m Word, order *Order, key Word) (found bool) {
	if len(h.routes) < 4*Entries(m) {
		h.routes = make([]route, 4<<bits.Len(uint(Entries(m)-1)))
	}
	hash := h.hash(key)
	known, check := &h.routes[hash&uint64(len(h.routes)-1)], route(hash>>(32+routeBits))
	if *known>>routeBits == check && h.follow(m, *known) && h.CompareStrings(h.Key(), key) == 0 {
		return true
	}
	if found = h.seekKey(m, order, key); found && len(h.path) <= routeDepth {
		var r route
		for i := len(h.path) - 1; i >= 0; i-- {
			r = r*state.MapWidth + route(h.path[i].key/2)
		}
		*known = check<<routeBits | r
	}
	return found
}

// follow makes r the path, if it leads to an entry.
func (h *Heap) follow(node Word, r route) bool {
	for path := h.path[:0]; ; r /= state.MapWidth {
		d, at := header(h.Words[Index(node)]), 2*int(r%state.MapWidth)
		if 1+at >= d.size() {
			return false
		}
		if path = append(path, step{node: node, key: at}); d.height() == 0 {
			h.path = path
			return true
		}
		node = h.Words[Index(node)+2+at]
	}
}

// hash need not resist a chosen key, whose worst is to be searched for.
func (h *Heap) hash(text Word) (hash uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	for _, w := range h.Words[Index(text):][:wordsFor(Length(text))] {
		high, low := bits.Mul64(hash^w, goldenRatio)
		hash = high ^ low
	}
	return hash
}
