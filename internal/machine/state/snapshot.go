package state

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/tarry/tarry/internal/core"
)

// A Codec stores and loads the snapshots of one program. It is safe for use by several goroutines.
type Codec struct {
	program *core.Program
	hash    [32]byte
	shapes  []*shape                      // by the type's ID
	sites   []atomic.Pointer[[]core.Site] // by the function's ID, each found on first use
}

// NewCodec returns the codec for a program whose effects are known. It hashes the program, so keep it.
func NewCodec(p *core.Program) *Codec {
	return &Codec{
		program: p,
		hash:    p.Hash(),
		shapes:  shapesOf(p.Types).list,
		sites:   make([]atomic.Pointer[[]core.Site], len(p.Funcs)),
	}
}

// Hash returns the hash of the codec's program.
func (c *Codec) Hash() [32]byte { return c.hash }

func (c *Codec) sitesOf(f *core.Func) []core.Site {
	if sites := c.sites[f.ID].Load(); sites != nil {
		return *sites
	}
	sites := f.Sites()
	c.sites[f.ID].Store(&sites)
	return sites
}

// Pending returns what a saved run is waiting for.
func (c *Codec) Pending(s Snapshot) *core.External {
	last := s.Frames[len(s.Frames)-1]
	return c.sitesOf(last.Func)[last.Site].Expr.(*core.Request).External
}

// AppendSnapshot appends the stored form of s, whose values are on h. It names the program by its hash.
func (c *Codec) AppendSnapshot(dst []byte, h Heap, s Snapshot) []byte {
	e := newEncoder(snapshotMagic, h)
	e.out = append(e.out, c.hash[:]...)
	for _, frame := range s.Frames {
		for i, v := range c.sitesOf(frame.Func)[frame.Site].Live {
			e.addRoot(c.shapeOf(frame.Func, v), frame.Values[i])
		}
	}
	e.endObjects()
	e.writeNumber(s.Entry.ID)
	e.out = binary.AppendUvarint(e.out, uint64(s.Steps))
	e.writeNumber(len(s.Frames))
	roots := e.items
	for _, frame := range s.Frames {
		e.writeNumber(frame.Func.ID)
		e.writeNumber(frame.Site)
		for _, v := range c.sitesOf(frame.Func)[frame.Site].Live {
			e.writeItem(c.shapeOf(frame.Func, v), roots[0])
			roots = roots[1:]
		}
	}
	return e.finish(dst)
}

func (c *Codec) shapeOf(f *core.Func, v core.Var) *shape { return c.shapes[f.Vars[v].Type.ID] }

// ReadSnapshot builds on h the run that AppendSnapshot stored. Whatever the bytes, a snapshot that it returns is
// well typed: its values fit their variables, each frame returns what the one before expects, and the last waits.
func (c *Codec) ReadSnapshot(h Heap, data []byte) (Snapshot, error) {
	body, err := unwrap(data, snapshotMagic)
	if err != nil {
		return Snapshot{}, err
	}
	body, ours := bytes.CutPrefix(body, c.hash[:])
	if !ours {
		return Snapshot{}, ErrOtherProgram
	}
	d := newDecoder(h, body)
	d.readObjects(c.shapes)
	s := Snapshot{Entry: c.readFunc(d), Steps: int64(d.readVarint())}
	if !slices.ContainsFunc(c.program.Entries, func(e *core.Entry) bool { return e.Func == s.Entry }) {
		d.fail("it did not start at an entry")
	}
	if s.Steps < 0 {
		d.fail("its step count is out of range")
	}
	if d.err == nil {
		s.Frames = c.readFrames(d, s.Entry)
	}
	if err := d.finish(); err != nil {
		return Snapshot{}, err
	}
	return s, nil
}

// readFunc returns nil if the decoder fails.
func (c *Codec) readFunc(d *decoder) *core.Func {
	if id := d.readBelow(len(c.program.Funcs), "a function"); d.err == nil {
		return c.program.Funcs[id]
	}
	return nil
}

func (c *Codec) readFrames(d *decoder, entry *core.Func) []Frame {
	count := d.readLength()
	d.heap.Reserve(8 * int64(count))
	var frames []Frame
	// A tail call may have replaced the function that was called, but only by one with the same result.
	for called := entry; called != nil; {
		if len(frames) == count {
			d.fail("its last frame is not at a wait")
		}
		f := c.readFunc(d)
		if f == nil {
			return nil
		}
		if f.Result != called.Result {
			d.fail("a frame cannot return to the one before it")
		}
		index := d.readBelow(len(c.sitesOf(f)), "a site")
		if d.err != nil {
			return nil
		}
		site := c.sitesOf(f)[index]
		frame := Frame{Func: f, Site: index, Values: make([]Word, len(site.Live))}
		for i, v := range site.Live {
			frame.Values[i] = d.readItem(c.shapeOf(f, v))
		}
		frames = append(frames, frame)
		switch e := site.Expr.(type) {
		case *core.Call:
			called = e.Func
		case *core.Request:
			called = nil
		default:
			d.fail("a frame is neither at a call nor at a wait")
		}
	}
	if len(frames) < count {
		d.fail("a frame follows one that is at a wait")
	}
	return frames
}
