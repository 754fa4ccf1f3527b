package heap

import "github.com/tarry/tarry/internal/machine/state"

const widestNode = 1 + 2*state.MapWidth

// A step is a node, and the index in its body of one of its keys.
type step struct {
	node         Word
	key          int
	first, start int // after SeekAt, the positions of the node's first entry and of that key's
}

// sought says what the path leads to, so that the next search can begin from it. The zero value says nothing.
type sought struct {
	m, key       Word
	byKey, found bool
}

// Seek finds a key in a map that is in an order, or else where it would go, for the methods that read and edit an entry.
func (h *Heap) Seek(m Word, order *Order, key Word) (found bool) {
	if s := &h.sought; s.m == m && s.key == key && s.byKey { // as when an update writes what it has read
		return s.found
	}
	switch {
	case Entries(m) == 0:
		h.path = append(h.path[:0], step{node: m})
	case order.form == oneWord && cap(h.Words)-Index(m) >= widestNode: // no node lies above its root
		found = h.seekWord(m, order.flips[0], key)
	case order.form == oneString && fewestRouted <= Entries(m) && Entries(m) <= mostRouted:
		found = h.seekString(m, order, key)
	default:
		found = h.seekKey(m, order, key)
	}
	h.sought = sought{m, key, true, found}
	return found
}

func (h *Heap) seekKey(node Word, order *Order, key Word) (found bool) {
	for path := h.path[:0]; ; {
		d, body := h.node(Index(node))
		at := h.lastAtMost(body, order, key)
		if d.height() == 0 {
			sign := h.compare(order, body[at], key)
			h.path = append(path, step{node: node, key: at + 2*oneIf(sign < 0)})
			return sign == 0
		}
		path, node = append(path, step{node: node, key: at}), body[at+1]
	}
}

// seekWord searches as lastAtMost does. Its keys lead nowhere, so it can read past a node's end and discard what it
// finds there, and need not wait for the header before it begins.
func (h *Heap) seekWord(node, flip, key Word) (found bool) {
	for path, words, wanted := h.path[:0], h.Words[:cap(h.Words)], key^flip; ; {
		window := (*[widestNode]Word)(words[Index(node):])
		d, at := header(window[0]), 0
		passes := func(at int) int { return oneIf(window[1+at&63]^flip <= wanted) & oneIf(1+at < d.size()) }
		if d.size() > 33 {
			at = 32 * passes(32)
		}
		at += 8 * (passes(at+8) + passes(at+16) + passes(at+24))
		at += 2 * (passes(at+2) + passes(at+4) + passes(at+6))
		if nearest := window[1+at&63]; d.height() == 0 {
			h.path = append(path, step{node: node, key: at + 2*oneIf(nearest^flip < wanted)})
			return nearest == key
		}
		path, node = append(path, step{node: node, key: at}), window[2+at&62]
	}
}

// Position returns that of the entry which Seek has found, or where it would go. SeekAt then has no way to go.
func (h *Heap) Position() (position int) {
	last := len(h.path) - 1
	for i := range h.path[:last] {
		s := &h.path[i]
		s.first = position
		for at, body := 1, h.Words[Index(s.node)+1:][:s.key]; at < len(body); at += 2 {
			position += Entries(body[at])
		}
		s.start = position
	}
	h.path[last].first, h.sought = position, sought{m: h.sought.m}
	return position + h.path[last].key/2
}

// Fingers are the nodes, by height, through which keys were last read by position. The probes of a bisection draw
// together, so most can begin from one of them. A search in an order that is not known does little else, so what
// follows is small enough to be inlined in the dispatch loop.
type Fingers [4]finger

type finger struct {
	m, node Word
	first   int // the position in m of the node's first entry
}

// Nearest returns the lowest known node that holds a position within the map m, and where that node begins.
func (f *Fingers) Nearest(m Word, position int) (node Word, first int) {
	for i := range f {
		if at := &f[i]; at.m == m && uint(position-at.first) < uint(at.node>>32&MaxEntries) {
			return at.node, at.first
		}
	}
	return m, 0
}

// Child returns the child of a node that holds a position, and where that child begins.
func Child(words []Word, node Word, first, position int) (Word, int) {
	for at := uint32(node) + 2; ; at += 2 {
		node = words[at]
		end := first + int(node>>32&MaxEntries)
		if position < end {
			return node, first
		}
		first = end
	}
}

// Height returns that of a node, which is zero for a leaf.
func Height(words []Word, node Word) int { return int(words[uint32(node)] >> 32) }

// Note remembers a node of m. A high one takes the place of a low one, which costs only time.
func (f *Fingers) Note(m, node Word, first, height int) {
	f[uint(height)%uint(len(f))] = finger{m, node, first}
}

// SeekAt finds the entry at a position from zero to the map's size, for the methods that read and edit an entry.
// It keeps as much of the last path as it can.
func (h *Heap) SeekAt(m Word, position int) {
	if h.sought.m != m || h.sought.byKey {
		h.path, h.sought = append(h.path[:0], step{node: m}), sought{m: m}
	}
	depth := len(h.path) - 1
	for depth > 0 && uint(position-h.path[depth].first) >= uint(Entries(h.path[depth].node)) {
		depth--
	}
	for h.path = h.path[:depth+1]; ; depth++ {
		s := &h.path[depth]
		d, body := h.node(Index(s.node))
		if d.height() == 0 {
			s.key = 2 * (position - s.first)
			return
		}
		at, start := s.key, s.start
		for position < start {
			at -= 2
			start -= Entries(body[at+1])
		}
		for ; at < len(body)-2 && position-start >= Entries(body[at+1]); at += 2 {
			start += Entries(body[at+1])
		}
		s.key, s.start = at, start
		h.path = append(h.path, step{node: body[at+1], first: start, start: start})
	}
}
