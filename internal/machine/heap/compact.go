package heap

import "math/bits"

// A compactor slides the live values above an index down over the dead ones, so a collection needs no second space.
//
// It marks every live word in a bitmap. A value's new place is then a count of the bits before its own, so values need
// no room for a forwarding address, and one sweep both moves them and corrects their pointers.
type compactor struct {
	from    int
	blocks  []block
	pending []Word // marked values whose fields are not
	work    int    // the words marked since the last look at the context
	moving  bool   // marking is over
}

// A block describes 64 words, with a bit for each.
type block struct {
	live     uint64
	pointers uint64 // those that point above from
	to       int    // where the first live one goes
}

// pollEvery is the words copied or marked between two looks at the context.
const pollEvery = 1 << 15

func (h *Heap) compact(roots Roots, all bool) error {
	c := &h.compactor
	if c.from = h.old; all {
		c.from = h.static
	}
	count := (h.Top-c.from)/64 + 1
	if count > cap(c.blocks) {
		c.blocks = make([]block, min(2*count, cap(h.Words)/64+1))
	}
	c.blocks, c.pending, c.moving = c.blocks[:count], c.pending[:0], false
	clear(c.blocks)
	h.trace(roots, Pass{All: all})
	if err := h.Context.Err(); err != nil {
		return err
	}

	top := c.from
	for i := range c.blocks {
		c.blocks[i].to = top
		top += bits.OnesCount64(c.blocks[i].live)
	}
	c.moving = true
	h.trace(roots, Pass{All: all, Last: true})
	if h.tracker != nil {
		h.tracker.Moved(all, c.where)
	}
	h.slide()
	h.Top, h.old, h.sought, h.Fingers = top, top, sought{}, Fingers{}
	return h.Context.Err()
}

func (h *Heap) trace(roots Roots, pass Pass) {
	h.traceAssigned(pass)
	roots.Trace(pass)
}

// Forward returns the pointer v, or in the last pass what it will be after the collection.
func (h *Heap) Forward(v Word) Word {
	switch c := &h.compactor; {
	case Index(v) < c.from:
	case c.moving:
		return c.moved(v)
	default:
		h.mark(v)
	}
	return v
}

// mark marks all that v reaches, unless the context ends.
//
//go:norace
func (h *Heap) mark(v Word) {
	c := &h.compactor
	words, blocks, pending, from := h.Words, c.blocks, c.pending, c.from
	next := v // the top of pending, or zero, which is kept apart so that a list needs no stack
	follow := func(at int) {
		if field := words[at]; Index(field) >= from {
			blocks[uint(at-from)/64].pointers |= 1 << (uint(at-from) % 64)
			if next != 0 {
				pending = append(pending, next)
			}
			next = field
		}
	}
	for next != 0 {
		v, next = next, 0
		at := Index(v)
		b, bit := &blocks[uint(at-from)/64], uint(at-from)%64
		if b.live&(1<<bit) == 0 {
			var size int
			switch {
			case v < mapSort:
				s := &h.layout.shapes[v>>32]
				size = int(s.size)
				for _, i := range s.pointers {
					follow(at + int(i))
				}
			case v < stringSort:
				d := header(words[at])
				if size = d.size(); d.height() == 1 && d&(keyPointers|valuePointers) == 0 {
					c.markLeaves(words, at, size)
					break
				}
				for i := 1; i < size && d&keyPointers != 0; i += 2 {
					follow(at + i)
				}
				for i := 2; i < size && (d >= oneLevel || d&valuePointers != 0); i += 2 {
					follow(at + i)
				}
			case v < scalarsSort:
				size = wordsFor(Length(v))
			default:
				size = Length(v)
				for i := 0; i < size && v >= pointersSort; i++ {
					follow(at + i)
				}
			}
			if size = max(size, 1); bit+uint(size) < 64 {
				b.live |= (1<<(uint(size)%64) - 1) << bit
			} else {
				markRange(blocks, at-from, size)
			}
			if c.work += size; c.work > pollEvery {
				if c.work = 0; h.Context.Err() != nil {
					c.from = maxWords // no value lies so high, so no more are marked
					return
				}
			}
		}
		if n := len(pending); next == 0 && n > 0 {
			next, pending = pending[n-1], pending[:n-1]
		}
	}
	if cap(pending) != cap(c.pending) {
		c.pending = pending
	}
}

// markLeaves marks the children of a map's node, which hold only scalars. Their pointers give their sizes, so it reads
// none of them: after scattered insertions, each would miss the cache.
func (c *compactor) markLeaves(words []Word, node, size int) {
	for at := node + 2; at < node+size; at += 2 {
		if leaf := words[at]; Index(leaf) >= c.from {
			c.blocks[uint(at-c.from)/64].pointers |= 1 << (uint(at-c.from) % 64)
			markRange(c.blocks, Index(leaf)-c.from, 1+2*Entries(leaf))
			c.work += 2 * Entries(leaf)
		}
	}
}

func markRange(blocks []block, offset, size int) {
	for size > 0 {
		n := min(size, 64-offset%64)
		blocks[offset/64].live |= ^uint64(0) >> (64 - n) << (offset % 64)
		offset, size = offset+n, size-n
	}
}

// moved returns what a pointer to a marked value becomes.
func (c *compactor) moved(v Word) Word {
	offset := uint(Index(v) - c.from)
	b := &c.blocks[offset/64]
	return v>>32<<32 | Word(b.to+bits.OnesCount64(b.live&(1<<(offset%64)-1)))
}

// where is Forward for a value that may be dead.
func (c *compactor) where(v Word) (_ Word, live bool) {
	offset := Index(v) - c.from
	if offset < 0 {
		return v, true
	}
	return c.moved(v), c.blocks[offset/64].live&(1<<(offset%64)) != 0
}

//go:norace
func (h *Heap) slide() {
	c, words := &h.compactor, h.Words
	for i, b := range c.blocks {
		if i%(pollEvery/64) == pollEvery/64-1 && h.Context.Err() != nil {
			return
		}
		start := c.from + 64*i
		for rest := b.pointers; rest != 0; rest &= rest - 1 {
			at := start + bits.TrailingZeros64(rest)
			words[at] = c.moved(words[at])
		}
		if b.live == ^uint64(0) && b.to == start {
			continue
		}
		for rest := b.live; rest != 0; {
			first := bits.TrailingZeros64(rest)
			run := bits.TrailingZeros64(^(rest >> first))
			copyWords(words[b.to:], words[start+first:][:run])
			b.to, rest = b.to+run, rest&(rest+1<<first)
		}
	}
}
