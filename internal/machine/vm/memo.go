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
	f      *core.Func
	pages  [][]Word // of entries: the arguments, the result, and one more than the next in its chain or zero
	count  int
	heads  []int32 // one more than the first of each chain, or zero; their number is a power of two
	traced int     // the entries that have survived a collection
}

const (
	firstHeads  = 16
	pageEntries = 1 << 10
)

func (m *Machine) table(in *bytecode.Instruction) *table {
	if m.memo.tables == nil {
		m.memo.tables = make([]*table, len(m.program.Memoised))
	}
	if m.memo.tables[in.K] == nil {
		m.memo.tables[in.K] = newTable(m.program.Memoised[in.K])
	}
	return m.memo.tables[in.K]
}

func newTable(f *core.Func) *table {
	return &table{f: f, pages: make([][]Word, 1), heads: make([]int32, firstHeads)}
}

// record enters the first registers of the frame, which are the arguments and the result.
func (m *Machine) record(t *table) error {
	if !m.heap.Claim(t.entryWords()) {
		return m.collect(t.entryWords())
	}
	if t.count == 0 {
		m.memo.used = append(m.memo.used, t)
	} else if t.count%pageEntries == 0 {
		t.pages = append(t.pages, make([]Word, 0, pageEntries*(t.f.Arity+2)))
	}
	page := &t.pages[len(t.pages)-1]
	*page = append(append(*page, m.stack[m.fp:][:t.f.Arity+1]...), 0)
	if t.count++; t.count > len(t.heads) {
		t.heads = make([]int32, 2*len(t.heads))
		t.chain(0)
	} else {
		t.chain(t.count - 1)
	}
	m.pc++
	return nil
}

// drop empties the tables, and returns the words that they had claimed.
func (m *memo) drop() (claimed int) {
	for _, t := range m.used {
		claimed += t.count * t.entryWords()
		if len(t.heads) > firstHeads {
			*t = *newTable(t.f)
		}
		clear(t.heads)
		t.pages[0], t.count, t.traced = t.pages[0][:0], 0, 0
	}
	m.used, m.open = m.used[:0], 0
	return claimed
}

// entryWords returns what one entry counts for, its share of heads included.
func (t *table) entryWords() int { return t.f.Arity + 3 }

func (t *table) entry(i int) []Word {
	size := t.f.Arity + 2
	return t.pages[uint(i)/pageEntries][int(uint(i)%pageEntries)*size:][:size]
}

// head returns the chain for the arguments that words begins with. The low bits of the last are kept out of the
// mixing, so that neighbouring calls, which is what a recursion makes, have their heads in one cache line.
func (t *table) head(words []Word) *int32 {
	const goldenRatio, nearby = 0x9e3779b97f4a7c15, 16
	var hash, offset uint64
	for _, w := range words[:t.f.Arity] {
		high, low := bits.Mul64(hash^(w/nearby)^offset<<60, goldenRatio)
		hash, offset = high^low, w%nearby
	}
	return &t.heads[(hash*goldenRatio>>32+offset)&uint64(len(t.heads)-1)]
}

// find looks up the arguments that a frame begins with.
func (t *table) find(frame []Word) (result Word, found bool) {
	args := frame[:t.f.Arity]
	for i := int(*t.head(args)); i != 0; {
		entry := t.entry(i - 1)
		if slices.Equal(entry[:len(args)], args) {
			return entry[len(args)], true
		}
		i = int(entry[len(args)+1])
	}
	return 0, false
}

// chain links the entries from an index on.
func (t *table) chain(from int) {
	for i := from; i < t.count; i++ {
		entry := t.entry(i)
		head := t.head(entry)
		entry[len(entry)-1], *head = Word(*head), int32(i+1)
	}
}

func (t *table) trace(h *heap.Heap, pass heap.Pass) {
	if pass.All {
		t.traced = 0
	}
	params := t.f.Params()
	keyed := slices.ContainsFunc(params, func(p core.Local) bool { return !p.Type.Scalar() })
	if !keyed && t.f.Result.Scalar() {
		return
	}
	rehash := keyed && pass.Last
	for i := t.count - 1; i >= t.traced; i-- {
		entry := t.entry(i)
		if rehash {
			*t.head(entry) = int32(entry[len(entry)-1])
		}
		for j, param := range params {
			if !param.Type.Scalar() {
				entry[j] = h.Forward(entry[j])
			}
		}
		if !t.f.Result.Scalar() {
			entry[t.f.Arity] = h.Forward(entry[t.f.Arity])
		}
	}
	if rehash {
		t.chain(t.traced)
	}
	if pass.Last {
		t.traced = t.count
	}
}
