package state

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// An Arena is a Heap that holds values outside any machine. It frees nothing.
//
// A string, a tuple, a case, an array or a map node is an index into words, where its header is.
type Arena struct {
	limit int64
	words []Word
	text  []byte
}

// NewArena returns an empty arena that holds at most limit bytes.
func NewArena(limit int64) *Arena { return &Arena{limit: limit} }

type arenaFull struct{}

// Build calls build, and returns a *Fault if that passes the arena's limit. Outside Build, passing it is a panic.
func (a *Arena) Build(build func(Heap) error) (err error) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case arenaFull{}:
			err = &Fault{Cause: MemoryLimit, Limit: a.limit}
		default:
			panic(cause)
		}
	}()
	return build(a)
}

// Tag implements Heap.
func (a *Arena) Tag(_ *core.Type, v Word) int { return int(a.words[v]) }

// Field implements Heap.
func (a *Arena) Field(_ *core.Type, v Word, i int) Word { return a.words[v+1+Word(i)] }

// Bytes implements Heap.
func (a *Arena) Bytes(v Word) []byte { return slices.Clip(a.text[a.words[v]:a.words[v+1]]) }

// Len implements Heap.
func (a *Arena) Len(_ *core.Type, v Word) int { return int(a.words[v]) }

// Element implements Heap.
func (a *Arena) Element(t *core.Type, v Word, i int) Word { return a.Field(t, v, i) }

// MapNode implements Heap.
func (a *Arena) MapNode(_ *core.Type, v Word, into []Word) (height int, items []Word) {
	return int(a.words[v+1]), append(into, a.words[v+3:][:a.words[v+2]]...)
}

// Construct implements Heap.
func (a *Arena) Construct(t *core.Type, tag int, fields []Word) Word {
	if t.Kind == core.ArrayKind {
		return a.add(fields, Word(len(fields)))
	}
	return a.add(fields, Word(tag))
}

// NewString implements Heap.
func (a *Arena) NewString(n int) (Word, []byte) {
	a.Reserve(int64(n))
	start := len(a.text)
	a.text = append(a.text, make([]byte, n)...)
	return a.add(nil, Word(start), Word(start+n)), a.text[start:]
}

// NewMapNode implements Heap.
func (a *Arena) NewMapNode(t *core.Type, height int, items []Word) Word {
	entries := len(items) / 2
	if height > 0 {
		entries = 0
		for _, child := range items {
			entries += a.Len(t, child)
		}
	}
	return a.add(items, Word(entries), Word(height), Word(len(items)))
}

// Reserve implements Heap.
func (a *Arena) Reserve(bytes int64) {
	if bytes > a.limit-int64(8*len(a.words)+len(a.text)) {
		panic(arenaFull{})
	}
}

func (a *Arena) add(body []Word, header ...Word) Word {
	size := len(header) + len(body)
	a.Reserve(8 * int64(size))
	v := len(a.words)
	if v+size > cap(a.words) {
		a.words = append(make([]Word, 0, min(2*int64(v+size)+16, a.limit/8)), a.words...)
	}
	a.words = append(append(a.words, header...), body...)
	return Word(v)
}
