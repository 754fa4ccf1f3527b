package heap

import (
	"cmp"
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
)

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

// Seek finds a key in a Natural map, or else where it would go, for the methods that read and edit an entry.
func (h *Heap) Seek(m Word, keyType *core.Type, key Word) (found bool) {
	if s := &h.sought; s.m == m && s.key == key && s.byKey { // as when an update writes what it has read
		return s.found
	}
	h.path = h.path[:0]
	integral := wordOrdered(keyType)
	for node := m; ; {
		d, body := h.node(Index(node))
		var at int // the last key that is not greater, or -2
		if integral {
			at = 2*countAtMost(body, int64(key)) - 2
		} else {
			at = 2*h.countKeysAtMost(body, keyType, key) - 2
		}
		if d.height() == 0 {
			if found = at >= 0 && (body[at] == key || !integral && h.compare(keyType, body[at], key) == 0); !found {
				at += 2
			}
			h.path, h.sought = append(h.path, step{node: node, key: at}), sought{m, key, true, found}
			return found
		}
		at = max(at, 0)
		h.path = append(h.path, step{node: node, key: at})
		node = body[at+1]
	}
}

// KeyBytes returns the bytes in the strings of a Flat value.
func (h *Heap) KeyBytes(t *core.Type, key Word) (bytes int) {
	if t.Kind == core.StringKind {
		return Length(key)
	}
	for i := range t.Fields {
		if field := t.Fields[i].Type; !field.Scalar() {
			bytes += h.KeyBytes(field, h.Words[Index(key)+i])
		}
	}
	return bytes
}

// countAtMost beats a bisection: it has no branch to mispredict, and its loads all miss the cache at once.
func countAtMost(body []Word, key int64) (count int) {
	for i := 0; i < len(body); i += 2 {
		count += oneIf(int64(body[i]) <= key)
	}
	return count
}

// countKeysAtMost counts in the same way by how the keys begin, and bisects only among those that begin as key does.
func (h *Heap) countKeysAtMost(body []Word, t *core.Type, key Word) int {
	var count, ties int
	switch words := h.Words; {
	case t.Kind == core.StringKind:
		for i, wanted := 0, prefix(words, key); i < len(body); i += 2 {
			start := prefix(words, body[i])
			count, ties = count+oneIf(start < wanted), ties+oneIf(start == wanted)
		}
	case t.Kind == core.TupleKind && wordOrdered(t.Fields[0].Type):
		for i, wanted := 0, int64(words[Index(key)]); i < len(body); i += 2 {
			start := int64(words[Index(body[i])])
			count, ties = count+oneIf(start < wanted), ties+oneIf(start == wanted)
		}
	default:
		ties = len(body) / 2
	}
	for ; ties > 0; ties /= 2 {
		count += (ties + 1) / 2 & -oneIf(h.compare(t, body[2*(count+(ties-1)/2)], key) <= 0)
	}
	return count
}

// wordOrdered reports whether the values of a Flat type are in the order of their words. The cases of a variant have
// consecutive descriptions.
func wordOrdered(t *core.Type) bool { return t.Kind < core.FloatKind || t.Kind == core.VariantKind }

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// prefix returns a string's first eight bytes, as a number. The empty string lies at index zero, which holds zero.
func prefix(words []Word, text Word) uint64 {
	return binary.BigEndian.Uint64((*[8]byte)(unsafe.Pointer(&words[Index(text)]))[:])
}

// compare is state.CompareKeys, without its calls through an interface.
func (h *Heap) compare(t *core.Type, a, b Word) int {
	switch t.Kind {
	case core.StringKind:
		return h.CompareStrings(a, b)
	case core.FloatKind:
		return cmp.Compare(math.Float64frombits(a), math.Float64frombits(b))
	case core.TupleKind:
		for i := range t.Fields {
			x, y := h.Words[Index(a)+i], h.Words[Index(b)+i]
			if x == y {
				continue
			}
			if wordOrdered(t.Fields[i].Type) {
				return 1 - 2*oneIf(int64(x) < int64(y))
			}
			if sign := h.compare(t.Fields[i].Type, x, y); sign != 0 {
				return sign
			}
		}
		return 0
	}
	return cmp.Compare(int64(a), int64(b))
}

// KeyAt returns the key at a position within the map m, whose heap has these words. A search in an order of the
// program's own does little else, so this is small enough to be inlined in the dispatch loop.
func KeyAt(words []Word, m Word, position int) Word {
	at := int(uint32(m))
	for ; words[at] >= Word(oneLevel); at = int(uint32(m)) {
		for ; ; position -= int(m >> 32 & MaxEntries) {
			at += 2
			if m = words[at]; position < int(m>>32&MaxEntries) {
				break
			}
		}
	}
	return words[at+1+2*position]
}

// SeekAt finds the entry at a position from zero to the map's size, for the methods that read and edit an entry.
// It keeps as much of the last path as it can, so each probe of a bisection reads about one node.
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
