package types

import "hash/maphash"

// A key is a name in a space. It carries its hash, since one name is sought in several tables.
type key struct {
	name  string
	hash  uint32
	space space
}

var seed = maphash.MakeSeed()

func keyFor(space space, name string) key {
	return key{name, uint32(maphash.String(seed, name)) + uint32(space), space}
}

// A table is a stack of symbols, with a hash index of the latest for each name. Taking one off the top leaves the
// index just as it was before that one came, so open addressing needs no tombstones.
type table struct {
	entries []entry
	slots   []int32 // positions in entries, counted from one; a power of two of them, and at most half in use
}

// An entry is a symbol in a table. The one that it hides is kept, since types can tell fields and constructors apart.
type entry struct {
	*symbol
	hash   uint32
	hidden int32 // its position, or zero
}

// slot returns the slot that holds k's position, or else the empty one where that would go.
func (t *table) slot(k key) *int32 {
	for i := k.hash; ; i++ {
		slot := &t.slots[i&uint32(len(t.slots)-1)]
		if *slot == 0 {
			return slot
		}
		if e := t.at(*slot); e.hash == k.hash && e.space == k.space && e.name == k.name {
			return slot
		}
	}
}

func (e *entry) key() key { return key{e.name, e.hash, e.space} }

func (t *table) at(position int32) *entry { return &t.entries[position-1] }

// find returns the position of the latest entry for k, or zero.
func (t *table) find(k key) int32 {
	if t.slots == nil {
		return 0
	}
	return *t.slot(k)
}

// get returns the latest symbol of that name, or nil.
func (t *table) get(space space, name string) *symbol {
	if position := t.find(keyFor(space, name)); position > 0 {
		return t.at(position).symbol
	}
	return nil
}

// latest yields, in order of definition, the symbols that no later one hides.
func (t *table) latest(yield func(*symbol) bool) {
	for i := range t.entries {
		if e := &t.entries[i]; int(t.find(e.key())) == i+1 && !yield(e.symbol) {
			return
		}
	}
}

func (t *table) push(mem *arena, sym *symbol) {
	if len(t.entries) == cap(t.entries) {
		t.grow(mem)
	}
	k := keyFor(sym.space, sym.name)
	slot := t.slot(k)
	t.entries = append(t.entries, entry{sym, k.hash, *slot})
	*slot = int32(len(t.entries))
}

func (t *table) grow(mem *arena) {
	room := max(4, 4*len(t.entries))
	t.entries, t.slots = append(mem.entries.Make(room)[:0], t.entries...), mem.indices.Make(2*room)
	for i := range t.entries {
		*t.slot(t.entries[i].key()) = int32(i + 1)
	}
}

// truncate takes off all but the first n entries.
func (t *table) truncate(n int) {
	for i := len(t.entries) - 1; i >= n; i-- {
		*t.slot(t.entries[i].key()) = t.entries[i].hidden
	}
	t.entries = t.entries[:n]
}

func (t *table) clone(mem *arena) table {
	return table{mem.entries.List(t.entries[:cap(t.entries)]...)[:len(t.entries)], mem.indices.List(t.slots...)}
}
