package state

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// An Arena is a Heap that holds values outside any machine. It frees nothing.
//
// A value is the index of its first word, with a case's tag above that. An array and a map node begin with a header.
type Arena struct {
	limit  int64
	chunks [][]Word // so that growing copies nothing
	words  int
	text   []byte
}

const chunkWords, tagShift = 1 << 16, 40

func (a *Arena) word(v Word) Word {
	at := v % (1 << tagShift)
	return a.chunks[at/chunkWords][at%chunkWords]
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
func (a *Arena) Tag(_ *core.Type, v Word) int { return int(v >> tagShift) }

// Field implements Heap.
func (a *Arena) Field(_ *core.Type, v Word, i int) Word { return a.word(v + Word(i)) }

// Bytes implements Heap.
func (a *Arena) Bytes(v Word) []byte { return slices.Clip(a.text[a.word(v):a.word(v+1)]) }

// Len implements Heap.
func (a *Arena) Len(_ *core.Type, v Word) int { return int(a.word(v)) }

// Element implements Heap.
func (a *Arena) Element(t *core.Type, v Word, i int) Word { return a.Field(t, v, 1+i) }

// MapNode implements Heap.
func (a *Arena) MapNode(_ *core.Type, v Word, into []Word) (height int, items []Word) {
	for i := range a.word(v + 2) {
		into = append(into, a.word(v+3+i))
	}
	return int(a.word(v + 1)), into
}

// Construct implements Heap.
func (a *Arena) Construct(t *core.Type, tag int, fields []Word) Word {
	if t.Kind == core.ArrayKind {
		return a.add(fields, Word(len(fields)))
	}
	return Word(tag)<<tagShift | a.add(fields)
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
	if bytes > a.limit-int64(8*a.words+len(a.text)) {
		panic(arenaFull{})
	}
}

func (a *Arena) add(body []Word, header ...Word) Word {
	a.Reserve(8 * int64(len(header)+len(body)))
	v := Word(a.words)
	a.push(header)
	a.push(body)
	return v
}

func (a *Arena) push(words []Word) {
	for len(words) > 0 {
		if a.words%chunkWords == 0 {
			a.chunks = append(a.chunks, make([]Word, 0, min(a.words+16, chunkWords)))
		}
		last := &a.chunks[len(a.chunks)-1]
		n := min(len(words), chunkWords-len(*last))
		*last, words, a.words = append(*last, words[:n]...), words[n:], a.words+n
	}
}
