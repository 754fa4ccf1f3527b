package heap

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A map is a persistent B-tree. Each node is a header, and then keys and items by turns. The items are values in a
// leaf, and otherwise maps, each after its least key. A pointer to a map holds its size, so a search by position
// reads one node a level, as a search by key does.
//
// Seek and SeekAt record the path to an entry, and an edit copies the nodes on that path. Removal drops a node when
// it is empty and never merges two, which keeps the height logarithmic in the number of insertions.

// fanOut is the most items that an insertion leaves in a node. Wider nodes cost more to copy, and narrower ones make
// longer paths. A map built in bulk starts with up to state.MapWidth.
const fanOut = 16

// A header holds the number of its node's words in its low byte, then these flags, and the height in its high half.
type header Word

const (
	keyPointers header = 1 << (8 + iota)
	valuePointers
	oneLevel header = 1 << 32
)

func (d header) size() int   { return int(uint8(d)) }
func (d header) height() int { return int(d / oneLevel) }

// node returns the header of the node at an index, and the words after that.
func (h *Heap) node(at int) (header, []Word) {
	d := header(h.Words[at])
	return d, h.Words[at+1 : at+d.size()]
}

// newNode allocates a node that is like d, but for the length of its body. The caller fills that in.
func (h *Heap) newNode(d header, length int) (at int, body []Word) {
	at = h.allocate(1 + length)
	h.Words[at] = Word(d)>>8<<8 | Word(1+length)
	return at, h.Words[at+1 : h.Top]
}

// seal returns the pointer to the node at an index.
func (h *Heap) seal(at int) Word {
	d, body := h.node(at)
	if d.height() == 0 {
		return mapPointer(at, int64(len(body)/2))
	}
	var entries int64
	for i := 1; i < len(body); i += 2 {
		entries += int64(Entries(body[i]))
	}
	return mapPointer(at, entries)
}

func mapPointer(at int, entries int64) Word {
	if entries > MaxEntries {
		panic(Exhausted{})
	}
	return mapSort | Word(entries)<<32 | Word(at)
}

func (h *Heap) leastKey(m Word) Word { return h.Words[Index(m)+1] }

// MapNode implements state.Heap.
func (h *Heap) MapNode(_ *core.Type, m Word, into []Word) (height int, items []Word) {
	d, body := h.node(Index(m))
	if d.height() == 0 {
		return 0, append(into, body...)
	}
	for i := 1; i < len(body); i += 2 {
		into = append(into, body[i])
	}
	return d.height(), into
}

// NewMapNode implements state.Heap.
func (h *Heap) NewMapNode(t *core.Type, height int, items []Word) Word {
	d := header(height) * oneLevel
	if !t.Args[0].Scalar() {
		d |= keyPointers
	}
	if !t.Args[1].Scalar() {
		d |= valuePointers
	}
	if height > 0 {
		return h.branch(d, items)
	}
	return h.nodeOf(d, items)
}

func (h *Heap) nodeOf(d header, words []Word) Word {
	at, body := h.newNode(d, len(words))
	copy(body, words)
	return h.seal(at)
}

func (h *Heap) branch(d header, children []Word) Word {
	at, body := h.newNode(d, 2*len(children))
	for i, child := range children {
		body[2*i], body[2*i+1] = h.leastKey(child), child
	}
	return h.seal(at)
}

// Key returns the key of the entry that was found.
func (h *Heap) Key() Word { return h.Words[h.found()] }

// Value returns the value of the entry that was found.
func (h *Heap) Value() Word { return h.Words[h.found()+1] }

func (h *Heap) found() int {
	leaf := h.path[len(h.path)-1]
	return Index(leaf.node) + 1 + leaf.key
}

// EditBytes returns the most that one edit of m allocates: at each level a node and its halves, and then a root.
func (h *Heap) EditBytes(m Word) int {
	return 8 * (header(h.Words[Index(m)]).height() + 2) * (4*state.MapWidth + 8)
}

// Replace returns the map with another entry in place of the one that was found.
func (h *Heap) Replace(key, value Word) Word { return h.rebuild(len(h.path), key, value, 0) }

// rebuild copies the first depth nodes of the path, with key and item in the last. Each gains so many entries.
func (h *Heap) rebuild(depth int, key, item Word, gain int64) Word {
	for i := depth - 1; i >= 0; i-- {
		s := h.path[i]
		old := h.Words[Index(s.node):]
		at := h.allocate(header(old[0]).size())
		words := h.Words[at:h.Top]
		copy(words, old)
		words[1+s.key], words[2+s.key] = key, item
		key, item = words[1], mapPointer(at, int64(Entries(s.node))+gain)
	}
	return item
}

// Insert returns the map with a new entry before the one that was found.
func (h *Heap) Insert(key, value Word) Word {
	depth := len(h.path) - 1
	at := h.splice(h.path[depth], 0, key, value)
	for d, body := h.node(at); len(body) > 2*fanOut; d, body = h.node(at) {
		half := len(body) / 4 * 2
		left, right := h.nodeOf(d, body[:half]), h.nodeOf(d, body[half:])
		if depth == 0 {
			return h.branch(d+oneLevel, []Word{left, right})
		}
		depth--
		at = h.splice(h.path[depth], 2, body[0], left, body[half], right)
	}
	m := h.seal(at)
	return h.rebuild(depth, h.leastKey(m), m, 1)
}

// splice copies a node with some words in place of so many others, and returns the copy's index.
func (h *Heap) splice(s step, dropped int, added ...Word) int {
	d, old := h.node(Index(s.node))
	at, body := h.newNode(d, len(old)-dropped+len(added))
	copy(body, old[:s.key])
	copyWords(body[s.key:], added)
	copy(body[s.key+len(added):], old[s.key+dropped:])
	return at
}

// Remove returns the map without the entry that was found. Its type is t.
func (h *Heap) Remove(t *core.Type) Word {
	if Entries(h.path[0].node) == 1 {
		return h.NewMapNode(t, 0, nil)
	}
	depth := len(h.path) - 1
	for Entries(h.path[depth].node) == 1 {
		depth--
	}
	m := h.seal(h.splice(h.path[depth], 2))
	return h.rebuild(depth, h.leastKey(m), m, -1)
}

// Copy returns a new node with the entries of m.
func (h *Heap) Copy(m Word) Word { return h.nodeOf(h.node(Index(m))) }

// Part returns a new map of type t, with the entries of m from one position up to another.
func (h *Heap) Part(t *core.Type, m Word, from, to int) Word {
	d, body := h.node(Index(m))
	switch {
	case from == to:
		return h.NewMapNode(t, 0, nil)
	case d.height() == 0:
		return h.nodeOf(d, body[2*from:2*to])
	}
	children := make([]Word, 0, state.MapWidth+1)
	for i := 1; i < len(body); i += 2 {
		size := Entries(body[i])
		if from <= 0 && size <= to {
			children = append(children, body[i])
		} else if from < size && to > 0 {
			children = append(children, h.Part(t, body[i], max(from, 0), min(to, size)))
		}
		from, to = from-size, to-size
	}
	return h.branch(d, children)
}
