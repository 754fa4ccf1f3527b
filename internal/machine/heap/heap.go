package heap

import (
	"context"
	"slices"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Heap is one machine's values. It is a state.Heap, whose methods unwind by panicking with Exhausted.
type Heap struct {
	// Words ends where the nursery does, and is free from Top on. The dispatch loop allocates there by itself.
	Words []Word
	Top   int

	Context context.Context // is looked at while collecting or growing

	// BeforeLarge, if it is not nil, is called once, before the heap and what is claimed first pass LargeBytes.
	BeforeLarge func()

	layout      *Layout
	static, old int // where those parts end
	limit       int // on Top and claimed together, in words
	claimed     int // the words that the machine keeps elsewhere

	nursery int  // the words to allocate between collections
	pinned  bool // nursery does not adapt
	overdue bool // building has run past the nursery's end
	fullAt  int  // the old words at which the next collection takes them in

	assigned []int    // the old cells that may point into the nursery
	outgrown [][]Word // what Words has been since the last collection

	tracker state.Tracker

	compactor compactor
	path      []step // to the entry of a map that was last sought
	sought    sought
	routes    []route
	Fingers   Fingers
}

// LargeBytes is how much a run may hold before it counts as large.
const LargeBytes = 16 << 20

// Exhausted is the panic of a Heap that would pass its limit. After a collection the work may be tried again.
type Exhausted struct{}

// The sizes of the nursery, in words. It starts small so that a machine is cheap to make, soon grows to a size that
// fits a second-level cache, and grows further only while much of it survives.
const (
	firstNursery   = 3 << 6
	usualNursery   = 3 << 14
	largestNursery = 3 << 16
)

// New returns a heap that holds the layout's strings, and at most limit bytes in all.
func New(layout *Layout, limit int64) *Heap {
	h := &Heap{Context: context.Background(), layout: layout, limit: int(min(limit/8, maxWords)), nursery: firstNursery}
	h.SetStatics(layout.statics)
	return h
}

// PinNursery makes a collection due after every so many words. A few words suit a test of the collector.
func (h *Heap) PinNursery(words int) {
	h.nursery, h.pinned = words, true
	h.Words = h.Words[:min(len(h.Words), h.Top+words)]
}

// Statics returns a copy of the static values, for SetStatics on another heap of the same layout.
func (h *Heap) Statics() []Word { return slices.Clone(h.Words[:h.static]) }

// SetStatics replaces every value by a copy of statics.
func (h *Heap) SetStatics(statics []Word) {
	h.growTo(len(statics))
	h.Words = append(make([]Word, 0, len(statics)+firstNursery), statics...)
	h.static = len(statics)
	h.Reset()
}

// Reset drops every value that is not static.
func (h *Heap) Reset() {
	h.spareOutgrown()
	h.tracker, h.sought, h.Fingers = nil, sought{}, Fingers{}
	h.Top, h.old, h.fullAt, h.assigned = h.static, h.static, 0, h.assigned[:0]
	h.Words, h.overdue = h.Words[:min(cap(h.Words), h.Top+max(min(h.nursery, h.Room()), 0))], false
}

// Freeze makes every value static. It follows a call of CollectAll.
func (h *Heap) Freeze() { h.static = h.Top }

// Footprint returns the bytes of Go's memory that the heap's static values take, and those that it holds beyond them.
func (h *Heap) Footprint() (static, held int) {
	return 8 * h.static, 8 * (cap(h.Words) - h.static + 3*cap(h.compactor.blocks) + cap(h.compactor.pending) + len(h.routes)/2)
}

// Limit returns the most words that may be allocated and claimed.
func (h *Heap) Limit() int { return h.limit }

// Room returns the words that may still be allocated or claimed without a collection.
func (h *Heap) Room() int { return h.limit - h.claimed - h.Top }

// Claim counts words that are kept elsewhere against the limit. It reports false, and does nothing, if they do not fit.
func (h *Heap) Claim(words int) bool {
	if words > h.Room() {
		return false
	}
	h.growTo(h.Top + words)
	h.claimed += words
	h.Words = h.Words[:min(len(h.Words), h.limit-h.claimed)]
	return true
}

func (h *Heap) growTo(end int) {
	if before := h.BeforeLarge; before != nil && end+h.claimed > LargeBytes/8 {
		h.BeforeLarge = nil
		before()
	}
}

// Release gives up part of what was claimed.
func (h *Heap) Release(words int) { h.claimed -= words }

// Overdue reports whether building has filled the nursery, so that the machine should collect when it next can.
func (h *Heap) Overdue() bool { return h.overdue }

// openNursery places the nursery's end, leaving room for at least need words if the limit allows. It fails only if
// the context ends.
func (h *Heap) openNursery(need int) error {
	end := h.Top + max(min(max(need, h.nursery), h.Room()), 0)
	if h.growTo(end); end > cap(h.Words) {
		words := Make(h.static, end, h.limit)
		if err := Copy(h.Context, words, h.Words[:h.Top]); err != nil {
			return err
		}
		h.Words, h.outgrown = words, append(h.outgrown, h.Words)
	}
	h.Words, h.overdue = h.Words[:end], false
	return nil
}

// Size returns the bytes that have been allocated.
func (h *Heap) Size() int64 { return 8 * int64(h.Top) }

// Expect makes room for about so many more bytes, and touches none of it.
func (h *Heap) Expect(bytes int64) {
	if end := h.Top + int(min(bytes/8, int64(h.Room()))); end > cap(h.Words) {
		words := Make(h.static, end, h.limit)[:len(h.Words)]
		if Copy(h.Context, words, h.Words[:h.Top]) == nil {
			h.Words, h.outgrown = words, append(h.outgrown, h.Words)
		}
	}
}

// Copy is copy, except that it gives up soon after the context ends.
func Copy(ctx context.Context, to, from []Word) error {
	for ; len(from) > pollEvery; to, from = to[pollEvery:], from[pollEvery:] {
		if err := ctx.Err(); err != nil {
			return err
		}
		copy(to, from[:pollEvery])
	}
	copy(to, from)
	return nil
}

// allocate returns the index of n new words, whose contents are left over from earlier values. It may replace Words.
func (h *Heap) allocate(n int) int {
	at := h.Top
	if n > len(h.Words)-at {
		h.overrun(n)
	}
	h.Top = at + n
	return at
}

// overrun moves the nursery's end, since building may not collect.
func (h *Heap) overrun(n int) {
	if n > h.Room() || h.openNursery(n) != nil {
		panic(Exhausted{}) // if the context has ended, the collection will say so
	}
	h.overdue = true
}

func bytesOf(words []Word) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// Byte returns the byte at position i of the string v, whose heap has these words.
func Byte(words []Word, v Word, i int) byte {
	return (*[8]byte)(unsafe.Pointer(&words[Index(v)+i>>3]))[i&7]
}

// Tag implements state.Heap.
func (h *Heap) Tag(_ *core.Type, v Word) int { return int(h.layout.shapes[v>>32].tag) }

// Field implements state.Heap.
func (h *Heap) Field(_ *core.Type, v Word, i int) Word { return h.Words[Index(v)+i] }

// Element implements state.Heap.
func (h *Heap) Element(_ *core.Type, v Word, i int) Word { return h.Words[Index(v)+i] }

// Bytes implements state.Heap.
func (h *Heap) Bytes(v Word) []byte {
	n := Length(v)
	return bytesOf(h.Words[Index(v):])[:n:n]
}

// Len implements state.Heap.
func (h *Heap) Len(t *core.Type, v Word) int {
	if t.Kind == core.MapKind {
		return Entries(v)
	}
	return Length(v)
}

// Construct implements state.Heap.
func (h *Heap) Construct(t *core.Type, tag int, fields []Word) Word {
	n := len(fields)
	description := h.layout.Describe(t, tag, n)
	switch {
	case n > MaxLength:
		panic(Exhausted{})
	case n == 0 && t.Kind == core.VariantKind:
		return description
	}
	// Even an empty array takes a word, since memoised functions tell nodes apart by their place.
	at := h.allocate(max(n, 1))
	copyWords(h.Words[at:at+n], fields)
	return description | Word(at)
}

// copyWords is copy, less the cost of a call for the few words that most values have.
func copyWords(to, from []Word) {
	if len(from) > 4 {
		copy(to, from)
		return
	}
	for i, w := range from { //nolint:staticcheck // the loop is the point
		to[i] = w
	}
}

// NewString implements state.Heap.
func (h *Heap) NewString(n int) (Word, []byte) {
	if n == 0 {
		return stringSort, nil
	}
	if n > MaxLength {
		panic(Exhausted{})
	}
	at := h.allocate(wordsFor(n))
	words := h.Words[at:h.Top]
	words[len(words)-1] = 0
	return stringSort | Word(n)<<32 | Word(at), bytesOf(words)[:n:n]
}

// Reserve implements state.Heap.
func (h *Heap) Reserve(size int64) {
	if size/8 > int64(h.Room()) {
		panic(Exhausted{})
	}
}
