package fiber

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// Restore begins a new Run where one was saved, on either machine. Whatever the bytes, a run that it accepts is well
// typed, and its tree is sound. The driver is told of no wait: see Waits, and Watched.
func (r *Run) Restore(ctx context.Context, codec *state.Codec, saved []byte) error {
	if len(r.program.Globals) > 0 {
		r.err = r.computeGlobals(ctx)
	}
	if r.err == nil {
		r.err = r.load(ctx, codec, saved)
	}
	return r.err
}

// Inspect is Restore for a run that is only to be looked at. It computes nothing, and the run can never move.
func (r *Run) Inspect(ctx context.Context, codec *state.Codec, saved []byte) error {
	r.err = errors.New("a run that is being inspected cannot move")
	return r.load(ctx, codec, saved)
}

func (r *Run) load(ctx context.Context, codec *state.Codec, saved []byte) error {
	var s state.Snapshot
	err := r.machine.Restore(ctx, func(h state.Heap) (_ state.Snapshot, err error) {
		s, err = codec.ReadSnapshot(h, saved)
		return s, err
	})
	if err != nil {
		return err
	}
	r.entry = s.Entry
	return (&reader{Run: r, codec: codec, saved: s, data: s.Tree, threads: 1}).read()
}

// A reader trusts nothing in a tree. It sees to it that each thread will be given what it expects, and that each fiber
// is in a state that the scheduler could have left it in.
type reader struct {
	*Run
	codec *state.Codec
	saved state.Snapshot

	data           []byte
	threads, roots int // that have been taken
	fibers         []*Fiber
}

// damage unwinds a reader.
type damage string

func require(holds bool, problem damage) {
	if !holds {
		panic(problem)
	}
}

func (d *reader) read() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			problem, ok := cause.(damage)
			if !ok {
				panic(cause)
			}
			err = fmt.Errorf("%w: %s", state.ErrDamaged, problem)
		}
	}()
	// A place in the tree that is still to be filled.
	type vacancy struct {
		parent   *node
		children int // that come before the inner node
		inner    bool
	}
	var nodes []*node
	trees := 1
	if d.options.Launches {
		trees += d.length()
	}
	for pending := []vacancy{{children: trees}}; len(pending) > 0; {
		top := &pending[len(pending)-1]
		parent, forked := top.parent, top.children > 0
		if top.children--; !forked {
			inner := top.inner
			if pending = pending[:len(pending)-1]; !inner {
				continue
			}
		}
		n, children, inner := d.node(parent, forked)
		nodes, pending = append(nodes, n), append(pending, vacancy{n, children, inner})
	}
	if d.options.Launches {
		d.launches()
	}
	for _, n := range nodes {
		d.check(n)
	}
	d.order()
	for range d.length() {
		name := Name{d.text(), d.text()}
		require(d.program.FamilyNamed(name.Family) >= 0, "a shared variable is of no family")
		d.setOwn(Write{name, []byte(d.text())})
	}
	require(len(d.data) == 0 && d.threads == len(d.saved.Threads) && d.roots == len(d.saved.Roots),
		"its tree leaves something over")
	require(d.running <= MaxFibers, "it has too many fibers")
	return nil
}

func (d *reader) count() int64 {
	n, width := binary.Uvarint(d.data)
	require(width > 0 && n < 1<<62, "its tree is cut short")
	d.data = d.data[width:]
	return int64(n)
}

func (d *reader) below(limit int) int {
	n := d.count()
	require(n < int64(limit), "a number in its tree is out of range")
	return int(n)
}

func (d *reader) flag() bool  { return d.below(2) == 1 }
func (d *reader) length() int { return d.below(len(d.data)) }

func (d *reader) text() string {
	length := d.length()
	require(length <= len(d.data), "its tree is cut short")
	text := string(d.data[:length])
	d.data = d.data[length:]
	return text
}

// nextRoot takes the next root, and returns its type.
func (d *reader) nextRoot() (state.Root, *core.Type) {
	require(d.roots < len(d.saved.Roots), "a value is missing")
	d.roots++
	return state.Root(d.roots - 1), d.saved.Roots[d.roots-1].Type
}

func (d *reader) rootOf(want *core.Type) state.Root {
	root, t := d.nextRoot()
	require(t == want, "a value has the wrong type")
	return root
}

func (d *reader) thread() (state.Thread, state.SavedThread) {
	require(d.threads < len(d.saved.Threads), "a thread is missing")
	d.threads++
	return state.Thread(d.threads - 1), d.saved.Threads[d.threads-1]
}

// node reads one, and says what follows it.
func (d *reader) node(parent *node, forked bool) (n *node, children int, inner bool) {
	n = &node{kind: nodeKind(d.below(int(finallyNode) + 1)), parent: parent, thread: noThread}
	marks := d.below(markLimit)
	n.cancelled, n.chosen = marks&cancelledMark != 0, marks&chosenMark != 0
	n.restarting, n.closed, inner = marks&restartingMark != 0, marks&closedMark != 0, marks&innerMark != 0
	require(n.heads() == forked && (n.kind == rootNode) == (parent == nil), "a node is out of place")
	require((!n.closed || n.kind == forkNode) && (!n.restarting || n.kind == rootNode), "a node has the wrong marks")

	if n.heads() {
		n.fiber = &Fiber{run: d.Run, path: d.text(), forks: d.count(), waits: d.count(), top: n, blocked: true}
		require(len(n.fiber.path) <= maxPath && strings.Trim(n.fiber.path, ".0123456789abcdef") == "", "a path is malformed")
		if !n.closed {
			d.fibers = append(d.fibers, n.fiber)
		}
	} else {
		n.fiber, parent.inner, parent.fiber.top = parent.fiber, n, n
	}
	if n.kind == forkNode {
		var t *core.Type
		n.cell, t = d.nextRoot()
		require(t.Kind == core.FiberKind && d.forked[d.numberOf(n)] == nil, "a fiber has no cell of its own")
		n.before = d.entries()
		d.addChild(n)
	}
	if n.kind == rootNode && d.root != nil {
		d.launched = append(d.launched, n)
	}
	if hasBody := marks&bodyMark != 0; d.root == nil {
		if d.root, n.gives = n, d.entry.Result; hasBody {
			n.thread = state.Main
		}
		require(hasBody == (d.saved.Threads[state.Main].Called != nil), "a thread is missing")
	} else if hasBody {
		var body state.SavedThread
		n.thread, body = d.thread()
		n.gives = body.Called.Result
	}
	n.result, n.entries, n.due, n.finally = d.result(), d.entries(), d.entries(), d.entries()
	if children = d.length(); !inner && !n.closed {
		d.fiber(n)
	}
	return n, children, inner
}

func (d *reader) entries() (list entries) {
	for range d.below(len(d.saved.Threads)) {
		thread, saved := d.thread()
		require(len(saved.Frames) == 0, "an undo entry has begun")
		var earlier entries
		earlier.add(thread, saved.Called.Result)
		earlier.join(list)
		list = earlier
	}
	return list
}

func (d *reader) result() (kept result) {
	switch d.below(3) {
	case 1:
		kept.present = true
		kept.root, _ = d.nextRoot()
	case 2:
		kept = result{true, true, d.rootOf(d.program.Exn), &state.Stack{Omitted: d.below(1 << 30)}}
		for range d.below(state.MaxStack + 1) {
			kept.trail.Places = append(kept.trail.Places, d.codec.Place(d.below(1<<30)))
		}
	}
	return kept
}

// fits reports whether a result is an exception, or a value of type t.
func (d *reader) fits(kept result, t *core.Type) bool {
	return kept.raised || kept.present && d.saved.Roots[kept.root].Type == t
}

// stoppedAt returns where the body of n has stopped, if it has one that has begun.
func (d *reader) stoppedAt(n *node) core.Expr {
	if n.thread == noThread {
		return nil
	}
	return d.codec.StoppedAt(d.saved.Threads[n.thread])
}

// fiber reads the rest of the one whose innermost node is n.
func (d *reader) fiber(n *node) {
	f, at := n.fiber, d.stoppedAt(n)
	request, _ := at.(*core.Request)
	form, _ := at.(*core.Control)
	f.next, f.blocked, f.given = move(d.below(int(closeNode)+1)), d.flag(), d.result()
	if waiting := d.below(3); waiting > 0 {
		require(request != nil && request.External.Service.Waits() && f.next == resume && f.blocked, "a wait is at none")
		w := &Wait{Fiber: f, External: request.External, Interrupted: waiting == 2}
		for _, t := range w.External.Params {
			w.args = append(w.args, d.rootOf(t))
		}
		others := len(d.waits)
		d.addWait(w)
		require(len(d.waits) > others, "two waits have one name")
	}
	for range d.length() {
		d.watchNext(f)
	}
	f.stale = d.flag()

	sound := (n.thread == noThread) == (f.next == closeNode) && f.given.present == (f.next == resume && f.wait == nil) &&
		(f.next == attempt || len(f.watching) == 0 && !f.stale) && (!f.blocked || !f.stale)
	switch f.next {
	case begin:
		sound = sound && at == nil && !f.blocked
	case resume:
		sound = sound && (f.wait != nil || !f.blocked &&
			(request != nil && d.fits(f.given, request.External.Result) || form != nil && d.fits(f.given, form.Type)))
	case attempt:
		sound = sound && form != nil && form.Form == core.Atomic
	case abandon:
		sound = sound && n.stopping() && !f.blocked
	}
	require(sound, "a fiber cannot make its next move")
}

func (d *reader) watchNext(f *Fiber) {
	root, t := d.nextRoot()
	require(t.IsCell(), "a fiber watches what is not a variable")
	w := d.watch(f, root)
	if seen := d.below(int(state.Stopped) + 2); seen > 0 {
		w.fetched, w.status = true, state.Status(seen-1)
	}
	require(w.fetched != f.blocked && (d.options.Interleave || !w.fetched), "an attempt is under way")
	if w.status == state.Full {
		w.seen = result{present: true, root: d.rootOf(t.Args[0])}
	}
}

// check looks at how n fits those around it, once they have all been read.
func (d *reader) check(n *node) {
	want := n.gives
	switch n.kind {
	case rootNode:
		if want == nil && n.result.present { // a launched one, whose body is over
			want = d.saved.Roots[n.result.root].Type
		}
	case forkNode:
		want = d.saved.Roots[n.cell].Type.Args[0]
	case scopeNode, commitNode:
		form, _ := d.stoppedAt(n.parent).(*core.Control)
		require(form != nil && (form.Form == core.Scope || form.Form == core.Commit), "a scope was opened by nothing")
		require(n.parent.stopping() || !n.cancelled, "a scope is cancelled alone")
		want = form.Type
	case undoNode, finallyNode:
		require(n.parent.thread == noThread && len(n.parent.children) == 0, "an entry runs before its scope closes")
		if n.result.present && n.thread == noThread {
			want = d.saved.Roots[n.result.root].Type
		}
	}
	var sound bool
	switch {
	case n.closed:
		sound = n.thread == noThread && n.inner == nil && len(n.children) == 0 && !n.result.present &&
			n.due.empty() && n.finally.empty()
	case n.restarting:
		sound = n.result.present && !n.result.raised &&
			(n != d.root || CanRestart(d.entry, d.saved.Roots[n.result.root].Type))
	case n.thread != noThread:
		sound = n.gives == want && n.result.present == n.result.raised
	default:
		sound = d.fits(n.result, want) || n.cancelled && !n.result.present
	}
	closing := n.fiber.top == n && n.fiber.next == closeNode
	require(sound && (!closing || !n.fiber.blocked || n.open > 0), "a node cannot close")
}

// order reads the queue, and the order in which fibers parked.
func (d *reader) order() {
	unlisted := slices.Clone(d.fibers)
	for _, f := range d.fibers {
		if f.blocked && !f.Parked() {
			continue
		}
		number := d.below(len(d.fibers))
		listed := unlisted[number]
		require(listed != nil && (!listed.blocked || listed.Parked()), "its queue does not match its fibers")
		if unlisted[number] = nil; listed.blocked {
			d.parkings++
			listed.since = d.parkings
		} else {
			d.ready = append(d.ready, listed)
		}
	}
}
