package state

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarry/tarry/internal/core"
)

// A Codec stores and loads the snapshots of one program. It is safe for use by several goroutines.
type Codec struct {
	program *core.Program
	hash    [32]byte
	shapes  []*shape                      // by the type's ID
	sites   []atomic.Pointer[[]core.Site] // by the function's ID, each found on first use
	index   func() *index
	chain   *chain // see Chained
}

// NewCodec returns the codec for a program whose effects are known. It hashes the program, so keep it.
func NewCodec(p *core.Program) *Codec {
	return &Codec{
		program: p,
		hash:    p.Hash(),
		shapes:  shapesOf(p.Types).list,
		sites:   make([]atomic.Pointer[[]core.Site], len(p.Funcs)),
		index:   sync.OnceValue(func() *index { return newIndex(p) }),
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

// An index holds what only a run with fibers needs to know of its program.
type index struct {
	bodies   map[*core.Func]bool // that a thread may be about to call
	places   []*core.Place       // of each expression in turn, whatever the source's layout
	numbers  map[*core.Place]int
	compares bool // it can tell which of two cells is the older
}

func newIndex(p *core.Program) *index {
	x := &index{bodies: map[*core.Func]bool{}, numbers: map[*core.Place]int{}}
	add := func(place *core.Place) { x.numbers[place], x.places = len(x.places), append(x.places, place) }
	add(nil)
	for _, e := range p.Entries {
		x.bodies[e.Func] = true
	}
	for _, f := range p.Funcs {
		f.Body.Walk(func(e core.Expr) {
			switch add(core.PlaceOf(e)); e := e.(type) {
			case *core.Primitive:
				x.compares = x.compares || e.Op == core.CompareCells
			case *core.Control:
				core.Calls(e, func(call *core.Call) { add(call.Place) })
				if e.Form != core.Atomic && e.Form != core.OrElse {
					x.bodies[e.Body.Func] = true
				}
			}
		})
	}
	return x
}

// PlaceNumber returns a number for one of the places in a Stack, which lasts as long as the program's hash.
func (c *Codec) PlaceNumber(place *core.Place) int { return c.index().numbers[place] }

// Place returns the place that has a number, or else nil.
func (c *Codec) Place(number int) *core.Place {
	if places := c.index().places; 0 <= number && number < len(places) {
		return places[number]
	}
	return nil
}

// StoppedAt returns the request or the control form at which a thread has stopped, or nil if it has no frames.
func (c *Codec) StoppedAt(t SavedThread) core.Expr {
	if len(t.Frames) == 0 {
		return nil
	}
	last := t.Frames[len(t.Frames)-1]
	return c.sitesOf(last.Func)[last.Site].Expr
}

// AppendSnapshot appends the stored form of s, whose values are on h. It names the program by its hash.
func (c *Codec) AppendSnapshot(dst []byte, h Heap, s Snapshot) []byte {
	e := newEncoder(snapshotMagic, h)
	e.out = append(e.out, c.hash[:]...)
	c.write(e, s)
	return e.finish(dst)
}

// AppendFingerprint appends a form of s that depends neither on its steps nor on what its values share, and cannot be
// read. Unless numbered is set, or the program compares cells, those are known only by the order of reaching them.
func (c *Codec) AppendFingerprint(dst []byte, h Heap, s Snapshot, numbered bool) []byte {
	e := newEncoder("", h)
	e.equal, e.anonymous = map[string]uint32{}, !numbered && !c.index().compares
	if s.Steps, s.Recent = 0, 0; !numbered {
		s.Cells = 0
	}
	c.write(e, s)
	return e.finish(dst)
}

func (c *Codec) write(e *encoder, s Snapshot) {
	for _, t := range s.Threads {
		for i, v := range t.Args {
			e.addRoot(c.shapeOf(t.Called, core.Var(i)), v)
		}
		for _, frame := range t.Frames {
			for i, v := range c.sitesOf(frame.Func)[frame.Site].Live {
				e.addRoot(c.shapeOf(frame.Func, v), frame.Values[i])
			}
		}
	}
	for _, v := range s.Roots {
		e.addRoot(c.shapes[v.Type.ID], v.Word)
	}
	e.endWithContents()

	items := e.items
	writeNext := func(s *shape) {
		e.writeItem(s, items[0])
		items = items[1:]
	}
	e.writeNumber(s.Entry.ID)
	for _, count := range [...]int64{s.Steps, s.Recent, s.Cells} {
		e.out = binary.AppendUvarint(e.out, uint64(count))
	}
	e.writeList(len(s.Threads), s.ThreadStretches, func(from, to int) {
		for i := from; i < to; i++ {
			c.writeThread(e, &s.Threads[i], writeNext)
		}
	})
	e.writeList(len(s.Roots), s.RootStretches, func(from, to int) {
		for _, v := range s.Roots[from:to] {
			e.writeNumber(v.Type.ID)
			writeNext(c.shapes[v.Type.ID])
		}
	})
	e.writeList(len(s.Tree), s.TreeStretches, func(from, to int) { e.out = append(e.out, s.Tree[from:to]...) })
}

func (c *Codec) writeThread(e *encoder, t *SavedThread, writeNext func(*shape)) {
	if t.Called == nil {
		e.writeNumber(0)
		return
	}
	e.writeNumber(t.Called.ID + 1)
	e.writeList(len(t.Frames), t.Stretches, func(from, to int) {
		for _, frame := range t.Frames[from:to] {
			e.writeNumber(frame.Func.ID)
			e.writeNumber(frame.Site)
			for _, v := range c.sitesOf(frame.Func)[frame.Site].Live {
				writeNext(c.shapeOf(frame.Func, v))
			}
		}
	})
	for i := range t.Args {
		writeNext(c.shapeOf(t.Called, core.Var(i)))
	}
}

func (c *Codec) shapeOf(f *core.Func, v core.Var) *shape { return c.shapes[f.Vars[v].Type.ID] }

// ReadSnapshot builds on h the run that AppendSnapshot or AppendRun stored. Whatever the bytes, a snapshot that it
// returns is well typed: its values fit their variables, each frame returns what the one before expects, and the last
// of each thread has stopped. Its Tree is part of data, and is the scheduler's to check.
func (c *Codec) ReadSnapshot(h Heap, data []byte) (Snapshot, error) {
	if bytes.HasPrefix(data, []byte(baseMagic)) {
		d := newDecoder(h, data)
		d.families = c.program.Families
		end, base, err := c.readChain(d, data)
		if err != nil {
			return Snapshot{}, err
		}
		s := c.readTail(d)
		if d.err == nil && d.left() == 0 && c.chains(h) {
			c.chain.resume(d, s, end, base)
		}
		return finished(d, s)
	}
	body, err := unwrap(data, snapshotMagic)
	if err != nil {
		return Snapshot{}, err
	}
	body, ours := bytes.CutPrefix(body, c.hash[:])
	if !ours {
		return Snapshot{}, ErrOtherProgram
	}
	d := newDecoder(h, body)
	d.families = c.program.Families
	if d.readObjects(c.shapes); c.chain != nil {
		c.chain.encoder = nil
	}
	return finished(d, c.readTail(d))
}

func finished(d *decoder, s Snapshot) (Snapshot, error) {
	if err := d.finish(); err != nil {
		return Snapshot{}, err
	}
	return s, nil
}

func (c *Codec) readTail(d *decoder) Snapshot {
	made := d.readContents()
	s := Snapshot{
		Entry: c.readFunc(d), Steps: d.readCount("its step count"), Recent: d.readCount("its step count"),
		Cells: d.readCount("its count of cells"),
	}
	if !slices.ContainsFunc(c.program.Entries, func(e *core.Entry) bool { return e.Func == s.Entry }) {
		d.fail("it did not start at an entry")
	}
	if s.Cells < made {
		d.fail("it holds a cell that it has not made")
	}
	for count := d.readLength(); len(s.Threads) < count && d.err == nil; {
		s.Threads = append(s.Threads, c.readThread(d, s.Entry, len(s.Threads) == int(Main)))
	}
	if len(s.Threads) == 0 {
		d.fail("it has no thread")
	}
	for count := d.readLength(); len(s.Roots) < count && d.err == nil; {
		d.heap.Reserve(8 * int64(len(s.Roots)))
		of := c.shapes[d.readBelow(len(c.shapes), "a type")]
		s.Roots = append(s.Roots, Value{of.Type, d.readItem(of)})
	}
	if length := d.readLength(); d.err == nil {
		s.Tree, d.at = d.data[d.at:][:length], d.at+length
	}
	return s
}

// readFunc returns nil if the decoder fails.
func (c *Codec) readFunc(d *decoder) *core.Func {
	if id := d.readBelow(len(c.program.Funcs), "a function"); d.err == nil {
		return c.program.Funcs[id]
	}
	return nil
}

func (c *Codec) readThread(d *decoder, entry *core.Func, main bool) (t SavedThread) {
	number := d.readBelow(len(c.program.Funcs)+1, "a function")
	if number == 0 && main {
		return t
	}
	if number > 0 {
		t.Called = c.program.Funcs[number-1]
	}
	count := d.readLength()
	switch {
	case main && (t.Called != entry || count == 0) || !main && !c.index().bodies[t.Called]:
		d.fail("a thread runs what nothing starts")
	case count > 0:
		t.Frames = c.readFrames(d, t.Called, count)
	default:
		for v := range core.Var(t.Called.Arity) {
			t.Args = append(t.Args, d.readItem(c.shapeOf(t.Called, v)))
		}
	}
	return t
}

func (c *Codec) readFrames(d *decoder, called *core.Func, count int) []Frame {
	d.heap.Reserve(8 * int64(count))
	var frames []Frame
	// A tail call may have replaced the function that was called, but only by one with the same result.
	for called != nil {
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
		frames, called = append(frames, frame), nil
		if call, ok := site.Expr.(*core.Call); ok {
			called = call.Func
		}
	}
	if len(frames) < count {
		d.fail("a frame follows one that is at a wait")
	}
	return frames
}
