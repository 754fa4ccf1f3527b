package vm

import (
	"math/bits"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
)

// memo is the results of memoised calls, which last until the outermost of them ends.
type memo struct {
	tables []*table // by number, each made on first use
	used   []*table // those with entries
	open   int      // the memoised calls in progress
}

// A table maps one function's arguments, as bare words, to its results. It is a chained hash table whose entries are
// in order of age, newest first in each chain. So those that a collection of the nursery can move are the last few,
// and can be unchained and chained again without touching the rest.
type table struct {
	f       *core.Func
	entries []Word  // the arguments and then the result, of each
	next    []int32 // one more than the entry after each in its chain, or zero
	heads   []int32 // likewise; their number is a power of two
	traced  int     // the entries that have survived a collection
}

const firstHeads = 16

func (m *Machine) table(in *bytecode.Instruction) *table {
	if m.memo.tables == nil {
		m.memo.tables = make([]*table, len(m.program.Memoised))
	}
	if m.memo.tables[in.K] == nil {
		m.memo.tables[in.K] = &table{f: m.program.Memoised[in.K], heads: make([]int32, firstHeads)}
	}
	return m.memo.tables[in.K]
}

// record enters the first registers of the frame, which are the arguments and the result.
func (m *Machine) record(t *table) error {
	if !m.heap.Claim(t.entryWords()) {
		return m.collect(t.entryWords())
	}
	if len(t.next) == 0 {
		m.memo.used = append(m.memo.used, t)
	}
	t.entries, t.next = append(t.entries, m.stack[m.fp:][:t.f.Arity+1]...), append(t.next, 0)
	if len(t.next) > len(t.heads) {
		t.heads = make([]int32, 2*len(t.heads))
		t.chain(0)
	} else {
		t.chain(len(t.next) - 1)
	}
	m.pc++
	return nil
}

// drop empties the tables, and returns the words that they had claimed.
func (m *memo) drop() (claimed int) {
	for _, t := range m.used {
		claimed += len(t.next) * t.entryWords()
		if len(t.heads) > firstHeads {
			*t = table{f: t.f, heads: make([]int32, firstHeads)}
		}
		clear(t.heads)
		t.entries, t.next, t.traced = t.entries[:0], t.next[:0], 0
	}
	m.used, m.open = m.used[:0], 0
	return claimed
}

// entryWords returns what one entry counts for, its share of next and heads included.
func (t *table) entryWords() int { return t.f.Arity + 2 }

func (t *table) entry(i int) []Word { return t.entries[i*(t.f.Arity+1):][:t.f.Arity+1] }

// head returns the chain for the arguments that words begins with.
func (t *table) head(words []Word) *int32 {
	const goldenRatio = 0x9e3779b97f4a7c15
	var hash uint64
	for _, w := range words[:t.f.Arity] {
		high, low := bits.Mul64(hash^w, goldenRatio)
		hash = high ^ low
	}
	return &t.heads[hash*goldenRatio>>32&uint64(len(t.heads)-1)]
}

// find looks up the arguments that a frame begins with.
func (t *table) find(frame []Word) (result Word, found bool) {
	args := frame[:t.f.Arity]
	for i := *t.head(args); i != 0; i = t.next[i-1] {
		if entry := t.entry(int(i - 1)); slices.Equal(entry[:len(args)], args) {
			return entry[len(args)], true
		}
	}
	return 0, false
}

// chain links the entries from an index on.
func (t *table) chain(from int) {
	for i := from; i < len(t.next); i++ {
		head := t.head(t.entry(i))
		t.next[i], *head = *head, int32(i+1)
	}
}

func (t *table) trace(h *heap.Heap, all bool) {
	if all {
		t.traced = 0
	}
	for i := len(t.next) - 1; i >= t.traced; i-- {
		entry := t.entry(i)
		*t.head(entry) = t.next[i]
		for j, param := range t.f.Params() {
			if !param.Type.Scalar() {
				entry[j] = h.Forward(entry[j])
			}
		}
		if !t.f.Result.Scalar() {
			entry[t.f.Arity] = h.Forward(entry[t.f.Arity])
		}
	}
	t.chain(t.traced)
	t.traced = len(t.next)
}
