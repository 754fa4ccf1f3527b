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
	index []*page // of the interned tuples
	count int
	seed  uint64
}

// A page is an open-addressed table of its own. The index doubles by splitting each, and so leaves no garbage. Pages
// are large enough that chance never fills one while the whole is not crowded.
type page [pageSize]slot

const pageSize = 1 << 12

type slot struct {
	hash uint32 // never zero in a slot that is taken
	at   word
}

func (t *table) crowded() bool { return 4*t.count >= 3*pageSize*len(t.index) }

// bytes counts an index that is about to double as if it had, so that a limit is met before the memory is taken.
func (t *table) bytes() int64 {
	if t.crowded() {
		return 4*int64(len(t.words)) + 16*pageSize*int64(len(t.index))
	}
	return 4*int64(len(t.words)) + 8*pageSize*int64(len(t.index))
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
	hash := uint32(mixed) | 1<<31
	for p, i := t.pageOf(hash), hash; ; i++ {
		switch s := &p[i%pageSize]; {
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

func (t *table) pageOf(hash uint32) *page { return t.index[hash/pageSize&uint32(len(t.index)-1)] }

func (t *table) grow() {
	old := t.index
	if old == nil {
		t.seed = rand.Uint64() // so that no program can choose tuples that collide
	}
	for range max(1, len(old)) {
		t.index = append(t.index, new(page))
	}
	for _, split := range old {
		slots := *split
		clear(split[:])
		for _, s := range &slots {
			if s.hash != 0 {
				p, i := t.pageOf(s.hash), s.hash
				for p[i%pageSize].hash != 0 {
					i++
				}
				p[i%pageSize] = s
			}
		}
	}
}
