package heap

import "errors"

// Roots are the pointers that a machine holds.
type Roots interface {
	// Trace replaces each pointer by what Forward returns for it. Unless all is set, it may pass over those that it
	// has replaced before. It may give up once the collection's context has ended.
	Trace(all bool)
}

// ErrFull says that the live values, with what was asked for, do not fit within the limit.
var ErrFull = errors.New("the heap is full")

// The old values are collected once less than 1/tightShare of the limit is free. If that does not free 1/spareShare
// of it the heap counts as full, since going on would mean copying nearly everything again and again.
const (
	tightShare = 32
	spareShare = 12
)

// Collect frees what roots do not reach, and leaves room for need words in the nursery. The error is ErrFull or the
// context's; after the latter only Reset may follow.
func (h *Heap) Collect(roots Roots, need int) error {
	// Tracing everything costs as much as is live, the stack included, so more than that must have gathered.
	if h.old-h.static > max(h.fullAt, 8*h.nursery)+h.claimed {
		return h.CollectAll(roots, need)
	}
	allocated := h.Top - h.old
	if err := h.evacuate(roots, false); err != nil {
		return err
	}
	h.adaptNursery(allocated, len(h.copier.to))
	if h.Room() < max(need, h.limit/tightShare) {
		return h.CollectAll(roots, need)
	}
	return h.openNursery(need)
}

// CollectAll is Collect, with the old values taken in.
func (h *Heap) CollectAll(roots Roots, need int) error {
	if err := h.evacuate(roots, true); err != nil {
		return err
	}
	h.fullAt = 3 * (h.old - h.static)
	if h.Room() < max(need, h.limit/spareShare) {
		return ErrFull
	}
	return h.openNursery(need)
}

func (h *Heap) adaptNursery(allocated, survived int) {
	switch {
	case h.pinned:
	case h.nursery < usualNursery:
		h.nursery *= 4
	case survived > allocated/4:
		h.nursery = min(2*h.nursery, largestNursery)
	case survived < allocated/64:
		h.nursery = max(h.nursery/2, usualNursery)
	}
}

// A copier gathers the live values above an index, depth first, already addressed as if they began at that index.
// Copying them back there leaves the nursery in the memory, and so in the cache lines, that it had before.
type copier struct {
	from    int
	moved   []uint64 // a bit for each word above from: the value there is replaced by its new pointer
	to      []Word
	pending []Word // new pointers to values whose fields are not yet forwarded
	pollAt  int    // the length of to at which to look at the context
}

// pollEvery is the words copied between two looks at the context.
const pollEvery = 1 << 15

// abandoned is a copier's from once its context has ended. No value lies so high, so no more are copied.
const abandoned = maxWords

//go:norace
func (h *Heap) evacuate(roots Roots, all bool) error {
	c := &h.copier
	if c.from = h.old; all {
		c.from = h.static
	}
	size := h.Top - c.from
	if size > cap(c.to) {
		room := Capacity(size, h.limit)
		c.to, c.moved = make([]Word, 0, room), make([]uint64, room/64+1)
	}
	c.to, c.pending, c.pollAt = c.to[:0], c.pending[:0], pollEvery
	clear(c.moved[:(size+63)/64])

	h.traceAssigned(all)
	roots.Trace(all)
	for len(c.pending) > 0 && c.from != abandoned {
		v := c.pending[len(c.pending)-1]
		c.pending = c.pending[:len(c.pending)-1]
		fields := c.to[Index(v)-c.from:]
		switch {
		case v < mapSort:
			for _, i := range h.layout.shapes[v>>32].pointers {
				fields[i] = h.Forward(fields[i])
			}
		case v < stringSort:
			d := header(fields[0])
			if d&keyPointers != 0 {
				h.forwardEach(fields[1:d.size()], 2)
			}
			if d&itemPointers != 0 {
				h.forwardEach(fields[2:d.size()], 2)
			}
		default:
			h.forwardEach(fields[:Length(v)], 1)
		}
	}
	if err := h.Context.Err(); err != nil {
		return err
	}
	if h.tracker != nil {
		h.tracker(all, h.where)
	}
	h.Top, h.old = c.from+len(c.to), c.from+len(c.to)
	return Copy(h.Context, h.Words[c.from:], c.to)
}

// Track implements state.Tracked.
func (h *Heap) Track(moved func(all bool, where func(Word) (Word, bool))) { h.tracker = moved }

// where is Forward once all that is live has been moved.
func (h *Heap) where(v Word) (Word, bool) {
	offset := Index(v) - h.copier.from
	if offset < 0 {
		return v, true
	}
	return h.Words[Index(v)], h.copier.moved[offset/64]&(1<<(offset%64)) != 0
}

//go:norace
func (h *Heap) forwardEach(pointers []Word, stride int) {
	for i := 0; i < len(pointers); i += stride {
		if Index(pointers[i]) >= h.copier.from {
			pointers[i] = h.move(pointers[i])
		}
	}
}

// Forward returns what the pointer v will be after the collection in progress.
func (h *Heap) Forward(v Word) Word {
	if Index(v) < h.copier.from {
		return v
	}
	return h.move(v)
}

//go:norace
func (h *Heap) move(v Word) Word {
	c := &h.copier
	words := h.Words[Index(v):]
	offset := uint(Index(v) - c.from)
	marks, bit := &c.moved[offset/64], uint64(1)<<(offset%64)
	if *marks&bit != 0 {
		return words[0]
	}
	*marks |= bit

	var size int
	var hasPointers bool
	switch {
	case v < mapSort:
		s := &h.layout.shapes[v>>32]
		size, hasPointers = int(s.size), len(s.pointers) > 0
	case v < stringSort:
		size, hasPointers = header(words[0]).size(), header(words[0])&(keyPointers|itemPointers) != 0 && Entries(v) > 0
	case v < scalarsSort:
		size = wordsFor(Length(v))
	default:
		size, hasPointers = Length(v), v >= pointersSort
	}
	size = max(size, 1)
	at := len(c.to)
	c.to = c.to[:at+size]
	copyWords(c.to[at:], words[:size])
	v = v>>32<<32 | Word(c.from+at)
	words[0] = v
	if hasPointers {
		c.pending = append(c.pending, v)
	}
	if at > c.pollAt {
		if c.pollAt = at + pollEvery; h.Context.Err() != nil {
			c.from = abandoned
		}
	}
	return v
}
