package heap

import (
	"sort"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A map is a persistent B-tree. Each node is a header, its keys, and as many items: values in a leaf, and otherwise
// maps, each under its least key. A pointer to a map holds its size, so a search by position reads one node a level.
//
// Seek and SeekAt record the path to an entry, and an edit copies the nodes on that path. Removal drops a node when
// it is empty and never merges two, which keeps the height logarithmic in the number of insertions.

// fanOut is the most items that an insertion leaves in a node. Wider nodes cost more to copy, and narrower ones make
// longer paths. A map built in bulk starts with up to state.MapWidth.
const fanOut = 16

// A node is the heap's words from a node's header on.
type node []Word

// The header holds the number of keys in its low byte, then these flags, and the height in its high half.
const (
	keyPointers Word = 1 << (8 + iota)
	itemPointers
)

func (n node) count() int    { return int(uint8(n[0])) }
func (n node) height() int   { return int(n[0] >> 32) }
func (n node) size() int     { return 1 + 2*n.count() }
func (n node) keys() []Word  { return n[1 : 1+n.count()] }
func (n node) items() []Word { return n[1+n.count() : n.size()] }

func (n node) pointers() []Word {
	from, to := 1+n.count(), 1+n.count()
	if n[0]&keyPointers != 0 {
		from = 1
	}
	if n[0]&itemPointers != 0 {
		to = n.size()
	}
	return n[from:to]
}

func (h *Heap) node(m Word) node { return h.Words[Index(m):] }

// newNode allocates a node of count items, which is otherwise like header. The caller fills it in and calls seal.
func (h *Heap) newNode(header Word, count int) (at int, n node) {
	at = h.allocate(1 + 2*count)
	n = h.Words[at:h.Top]
	n[0] = header>>8<<8 | Word(count)
	return at, n
}

// seal returns the pointer to the node at an index.
func (h *Heap) seal(at int) Word {
	n := node(h.Words[at:])
	entries := int64(n.count())
	if n.height() > 0 {
		entries = 0
		for _, child := range n.items() {
			entries += int64(Entries(child))
		}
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
	n := h.node(m)
	if n.height() > 0 {
		return n.height(), append(into, n.items()...)
	}
	for i, value := range n.items() {
		into = append(into, n[1+i], value)
	}
	return 0, into
}

// NewMapNode implements state.Heap.
func (h *Heap) NewMapNode(t *core.Type, height int, items []Word) Word {
	header := Word(height) << 32
	if !t.Args[0].Scalar() {
		header |= keyPointers
	}
	if height > 0 {
		return h.branch(header, items)
	}
	if !t.Args[1].Scalar() {
		header |= itemPointers
	}
	at, n := h.newNode(header, len(items)/2)
	keys, values := n.keys(), n.items()
	for i := range keys {
		keys[i], values[i] = items[2*i], items[2*i+1]
	}
	return h.seal(at)
}

func (h *Heap) branch(header Word, children []Word) Word {
	at, n := h.newNode(header|itemPointers, len(children))
	for i, child := range children {
		n[1+i] = h.leastKey(child)
	}
	copy(n.items(), children)
	return h.seal(at)
}

// A step is a node, and the index of one of its items.
type step struct {
	node  Word
	index int
}

// Seek finds a key in a Natural map, or else where it would go, for the methods that follow.
func (h *Heap) Seek(m Word, keyType *core.Type, key Word) (found bool) {
	h.path = h.path[:0]
	integral := keyType.Kind < core.FloatKind
	for {
		n := h.node(m)
		keys := n.keys()
		var atMost int
		if integral {
			// Counting has no branch to mispredict, and its loads miss the cache together.
			for _, k := range keys {
				var below int
				if int64(k) <= int64(key) {
					below = 1
				}
				atMost += below
			}
		} else {
			atMost = sort.Search(len(keys), func(i int) bool { return state.CompareKeys(h, keyType, keys[i], key) > 0 })
		}
		if n.height() == 0 {
			found = atMost > 0 &&
				(keys[atMost-1] == key || !integral && state.CompareKeys(h, keyType, keys[atMost-1], key) == 0)
			if found {
				atMost--
			}
			h.path = append(h.path, step{m, atMost})
			return found
		}
		index := max(atMost-1, 0)
		h.path = append(h.path, step{m, index})
		m = n[1+len(keys)+index]
	}
}

// SeekAt finds the entry at a position from zero to the map's size, for the methods that follow.
func (h *Heap) SeekAt(m Word, position int) {
	h.path = h.path[:0]
	for n := h.node(m); n.height() > 0; n = h.node(m) {
		children, index := n.items(), 0
		for ; index < len(children)-1 && position >= Entries(children[index]); index++ {
			position -= Entries(children[index])
		}
		h.path = append(h.path, step{m, index})
		m = children[index]
	}
	h.path = append(h.path, step{m, position})
}

// Key returns the key of the entry that was found.
func (h *Heap) Key() Word {
	leaf := h.path[len(h.path)-1]
	return h.node(leaf.node).keys()[leaf.index]
}

// Value returns the value of the entry that was found.
func (h *Heap) Value() Word {
	leaf := h.path[len(h.path)-1]
	return h.node(leaf.node).items()[leaf.index]
}

// Replace returns the map with another entry in place of the one that was found.
func (h *Heap) Replace(key, value Word) Word { return h.rebuild(len(h.path), key, value, 0) }

// rebuild copies the first depth nodes of the path, with key and item in the last. Each gains so many entries.
func (h *Heap) rebuild(depth int, key, item Word, gain int64) Word {
	for i := depth - 1; i >= 0; i-- {
		s := h.path[i]
		count := h.node(s.node).count()
		at := h.allocate(1 + 2*count)
		n := h.Words[at:h.Top]
		copy(n, h.Words[Index(s.node):])
		n[1+s.index], n[1+count+s.index] = key, item
		key, item = n[1], mapPointer(at, int64(Entries(s.node))+gain)
	}
	return item
}

// Insert returns the map with a new entry before the one that was found.
func (h *Heap) Insert(key, value Word) Word {
	depth := len(h.path) - 1
	at := h.widen(h.path[depth], key, value)
	for node(h.Words[at:]).count() > fanOut {
		left, right := h.split(at)
		if depth == 0 {
			return h.branch(h.node(left)[0]+1<<32, []Word{left, right})
		}
		depth--
		parent := h.path[depth]
		at = h.widen(parent, h.leastKey(left), left)
		n := node(h.Words[at:])
		n.keys()[parent.index+1], n.items()[parent.index+1] = h.leastKey(right), right
	}
	m := h.seal(at)
	return h.rebuild(depth, h.leastKey(m), m, 1)
}

// widen copies a node with one more key and item, and returns the copy's index.
func (h *Heap) widen(s step, key, item Word) int {
	old := h.node(s.node)
	count := old.count()
	at, n := h.newNode(old[0], count+1)
	keyAt, itemAt := 1+s.index, 1+count+s.index
	copy(n[1:], old[1:keyAt])
	n[keyAt] = key
	copy(n[keyAt+1:], old[keyAt:itemAt])
	n[itemAt+1] = item
	copy(n[itemAt+2:], old[itemAt:])
	return at
}

func (h *Heap) split(at int) (left, right Word) {
	whole := node(h.Words[at:])
	part := func(from, to int) Word {
		at, n := h.newNode(whole[0], to-from)
		copy(n.keys(), whole.keys()[from:])
		copy(n.items(), whole.items()[from:])
		return h.seal(at)
	}
	return part(0, whole.count()/2), part(whole.count()/2, whole.count())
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
	s := h.path[depth]
	old := h.node(s.node)
	keyAt, itemAt := 1+s.index, 1+old.count()+s.index
	at, n := h.newNode(old[0], old.count()-1)
	copy(n[1:], old[1:keyAt])
	copy(n[keyAt:], old[keyAt+1:itemAt])
	copy(n[itemAt-1:], old[itemAt+1:])
	m := h.seal(at)
	return h.rebuild(depth, h.leastKey(m), m, -1)
}

// Copy returns a new node with the entries of m.
func (h *Heap) Copy(m Word) Word {
	old := h.node(m)
	at, n := h.newNode(old[0], old.count())
	copy(n, old)
	return h.seal(at)
}
