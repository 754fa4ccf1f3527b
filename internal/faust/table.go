package faust

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A word is a value, or the id of a constructor or a function.
type word = int32

// A table is tuples of words laid end to end, each followed by its head. A tuple is named by the place of its head.
// Nodes and memoised calls are both kept in one, so that millions of them cost the Go collector nothing.
type table struct {
	words []word
	slots []slot // an open-addressed index of the interned tuples
	count int
	seed  uint64
}

type slot struct {
	hash uint32 // never zero in a slot that is taken
	at   word
}

func (t *table) crowded() bool { return 4*t.count >= 3*len(t.slots) }

// bytes counts an index that is about to double as if it had, so that a limit is met before the memory is taken.
func (t *table) bytes() int64 {
	if t.crowded() {
		return 4*int64(len(t.words)) + 16*int64(len(t.slots))
	}
	return 4*int64(len(t.words)) + 8*int64(len(t.slots))
}

// fields returns the n words before the head at at.
func (t *table) fields(at word, n int) []word { return t.words[int(at)-n : at] }

func (t *table) add(head word, fields []word) word {
	t.words = append(append(t.words, fields...), head)
	return word(len(t.words) - 1)
}

// intern is add, unless the same tuple was interned before. A head always has the same number of fields.
func (t *table) intern(head word, fields []word) (at word, added bool) {
	if t.crowded() {
		t.grow()
	}
	mixed := mix(t.seed, head)
	for _, field := range fields {
		mixed = mix(mixed, field)
	}
	hash, mask := uint32(mixed)|1<<31, uint32(len(t.slots)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		switch s := &t.slots[i]; {
		case s.hash == 0:
			*s = slot{hash, t.add(head, fields)}
			t.count++
			return s.at, true
		case s.hash == hash && t.words[s.at] == head && slices.Equal(t.fields(s.at, len(fields)), fields):
			return s.at, false
		}
	}
}

func mix(hash uint64, w word) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(hash^uint64(w), goldenRatio)
	return high ^ low
}

func (t *table) grow() {
	old := t.slots
	if old == nil {
		t.seed = rand.Uint64() // so that no program can choose tuples that collide
	}
	t.slots = make([]slot, max(64, 2*len(old)))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.hash != 0 {
			i := s.hash & mask
			for t.slots[i].hash != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = s
		}
	}
}
