package reference

import (
	"slices"
	"sort"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// A map is a persistent B-tree, in which each node knows how many entries lie below it. There are just three things
// to do with one, all by position: read an entry, take a part, and splice entries in or out.
// A key is found by bisecting positions.

func walksMap(op core.Op) bool {
	return core.MapKeyAt <= op && op <= core.MapRemoveAt || core.MapFind <= op && op <= core.MapRemove ||
		op == core.MapPosition
}

// applyToMap does an operation of f's that walks a map, which is its last argument.
func (h *heap) applyToMap(f *core.Func, term *core.Primitive, args []value) (value, error) {
	m := args[len(args)-1].node
	if term.Op >= core.MapFind {
		return h.applyByKey(term, f.OrderOf(term), f.TypeOf(term.Args[len(args)-1]).Args[0], args, m)
	}
	if start, length := args[0].bits, args[1].bits; term.Op == core.MapSub {
		if !prim.Within(start, length, m.entries) {
			return value{}, prim.Malformed
		}
		return h.part(m, int(start), int(start+length)), nil
	}
	if at, size := args[0].bits, uint64(m.entries); at > size || at == size && term.Op != core.MapInsertAt {
		return value{}, prim.Malformed
	}
	switch at := int(args[0].bits); term.Op {
	case core.MapKeyAt:
		return m.entry(at)[0], nil
	case core.MapValueAt:
		return m.entry(at)[1], nil
	case core.MapInsertAt:
		return h.splice(m, at, 0, args[1:3]), nil
	case core.MapReplaceAt:
		return h.splice(m, at, 1, args[1:3]), nil
	default:
		return h.splice(m, at, 1, nil), nil
	}
}

func (h *heap) applyByKey(term *core.Primitive, order core.Order, key *core.Type, args []value, m *node) (value, error) {
	if term.Op == core.MapPosition {
		args = args[1:]
	}
	at, found := sort.Find(m.entries, func(i int) int {
		return state.Compare(h, order, h.word(key, args[0]), h.word(key, m.entry(i)[0]))
	})
	present := prim.Bool(found)
	switch {
	case term.Op == core.MapPosition && found:
		return value{bits: uint64(at)}, nil
	case term.Op == core.MapPosition:
		return value{bits: uint64(-1 - at)}, nil
	case term.Op == core.MapMem:
		return value{bits: present}, nil
	case term.Op == core.MapAdd && found && key == core.StringType: // both machines keep the string that is there
		return h.splice(m, at, 1, []value{m.entry(at)[0], args[1]}), nil
	case term.Op == core.MapAdd:
		return h.splice(m, at, int(present), args[:2]), nil
	case term.Op == core.MapRemove:
		return h.splice(m, at, int(present), nil), nil
	case term.Op == core.MapFindOpt && found:
		return h.construct(term.Type, core.SomeTag, []value{m.entry(at)[1]}), nil
	case term.Op == core.MapFindOpt:
		return h.construct(term.Type, core.NoneTag, nil), nil
	case found:
		return m.entry(at)[1], nil
	}
	return value{}, prim.NotFound
}

func (h *heap) newMap(height int, items []value) value {
	entries := len(items) / 2
	if height > 0 {
		entries = 0
		for _, child := range items {
			entries += child.node.entries
		}
	}
	return value{node: h.newNode(node{tag: height, items: items, entries: entries})}
}

// child returns which child of m holds a position, and the position within it. The end is in the last child.
func (m *node) child(at int) (index, within int) {
	for index < len(m.items)-1 && at >= m.items[index].node.entries {
		at -= m.items[index].node.entries
		index++
	}
	return index, at
}

// entry returns the key and the value at a position.
func (m *node) entry(at int) []value {
	if m.tag == 0 {
		return m.items[2*at : 2*at+2]
	}
	index, within := m.child(at)
	return m.items[index].node.entry(within)
}

// part returns a new map of the entries from one position up to another.
func (h *heap) part(m *node, from, to int) value {
	switch {
	case from == to:
		return h.newMap(0, nil)
	case m.tag == 0:
		return h.newMap(0, m.items[2*from:2*to])
	}
	var children []value
	for _, child := range m.items {
		if size := child.node.entries; from <= 0 && size <= to {
			children = append(children, child)
		} else if from < size && to > 0 {
			children = append(children, h.part(child.node, max(from, 0), min(to, size)))
		}
		from, to = from-child.node.entries, to-child.node.entries
	}
	return h.newMap(m.tag, children)
}

// splice returns a new map, in which so many entries at a position, one at most, give way to another or to none.
func (h *heap) splice(m *node, at, removed int, entry []value) value {
	switch roots := h.spliceNode(m, at, removed, entry); len(roots) {
	case 0:
		return h.newMap(0, nil)
	case 1:
		return roots[0]
	default:
		return h.newMap(m.tag+1, roots)
	}
}

// spliceNode returns what takes m's place: nothing if it is now empty, and two halves if it is now too wide.
func (h *heap) spliceNode(m *node, at, removed int, entry []value) []value {
	var items []value
	stride := 1
	if m.tag == 0 {
		items, stride = slices.Concat(m.items[:2*at], entry, m.items[2*(at+removed):]), 2
	} else {
		index, within := m.child(at)
		items = slices.Concat(m.items[:index], h.spliceNode(m.items[index].node, within, removed, entry), m.items[index+1:])
	}
	switch width := len(items) / stride; {
	case width == 0:
		return nil
	case width > state.MapWidth:
		half := width / 2 * stride
		return []value{h.newMap(m.tag, items[:half]), h.newMap(m.tag, items[half:])}
	}
	return []value{h.newMap(m.tag, items)}
}
