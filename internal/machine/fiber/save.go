package fiber

// The tree is stored beside the machine's threads and roots, which it names by their order alone: each is the next of
// its kind as the tree is read. So none can be named twice.
//
//	tree     = node... number... count variable...   a node is followed by its children, and then by its inner node
//	node     = kind marks [names] [root entries] [thread] result entries entries entries count [fiber]
//	names    = path forks waits                      at the outermost node of a fiber
//	fiber    = move blocked result wait count watch... stale      at the innermost
//	result   = 0 | 1 root | 2 root omitted count place...
//	entries  = count thread...                       last first
//	wait     = 0 | 1+interrupted root...
//	watch    = root 0 | root 1+status [root]
//	variable = family key value
//
// The numbers are those of the ready fibers and then of the parked ones, each in their order.

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/machine/state"
)

// Save appends the stored form of a run that has neither ended nor broken: its tree, its fibers' frames, its undo
// entries, its private variables and its waits. It may be called between steps, and from Variables.
func (r *Run) Save(dst []byte, codec *state.Codec) []byte {
	return codec.AppendRun(dst, r.cells, func(base *state.Base) state.Snapshot {
		return r.snapshot(codec, Order|Names|everything, base)
	})
}

// Detail is how much a Fingerprint tells apart.
type Detail uint8

// The details, which may be combined.
const (
	// Order includes the order of the ready fibers and of the parked ones, which matters unless any may move.
	Order Detail = 1 << iota
	// Names includes paths and counters, so that runs with one fingerprint go on to the same labels and wait IDs.
	// Without it a loop that polls comes back to a state that it has been in.
	Names

	everything
)

// Fingerprint appends a canonical form of the run, for a set of the states that have been visited. It holds live data
// alone, whatever is shared in memory: no steps or stacks. It cannot be restored.
func (r *Run) Fingerprint(dst []byte, codec *state.Codec, detail Detail) []byte {
	return codec.AppendFingerprint(dst, r.cells, r.snapshot(codec, detail, nil), detail&Names != 0)
}

// The marks of a node.
const (
	cancelledMark = 1 << iota
	chosenMark
	restartingMark
	closedMark
	bodyMark
	innerMark
	markLimit
)

type writer struct {
	*Run
	codec  *state.Codec
	detail Detail

	tree    []byte
	threads []state.Thread
	roots   []state.Value
	fibers  []*Fiber // that have not ended

	base                                          *state.Base
	stretch                                       *stretch // of the children that are being written
	threadStretches, rootStretches, treeStretches []state.Stretch
}

func (r *Run) snapshot(codec *state.Codec, detail Detail, base *state.Base) state.Snapshot {
	w := writer{Run: r, codec: codec, detail: detail, base: base}
	if r.options.Launches {
		w.number(len(r.launched))
	}
	w.subtree(r.root)
	for _, root := range r.launched {
		w.subtree(root)
	}
	if r.options.Launches {
		w.launches()
	}
	if detail&Order != 0 {
		w.order(w.fibers)
	}
	w.number(len(r.own))
	for _, name := range slices.SortedFunc(maps.Keys(r.own), Name.compare) {
		w.text(name.Family)
		w.text(name.Key)
		w.text(string(r.own[name]))
	}
	var s state.Snapshot
	if m, ok := r.machine.(state.Incremental); ok {
		s = m.SaveSince(base, w.threads...)
	} else {
		s = r.machine.Save(w.threads...)
	}
	s.Roots, s.Tree = w.roots, w.tree
	s.ThreadStretches, s.RootStretches, s.TreeStretches = w.threadStretches, w.rootStretches, w.treeStretches
	return s
}

func (w *writer) subtree(root *node) {
	type visit struct {
		*node
		written int // of its children
	}
	w.node(root)
	for pending := append(make([]visit, 0, 8), visit{root, 0}); len(pending) > 0; {
		switch top := &pending[len(pending)-1]; {
		case w.quietChildren(top.node, top.written):
			top.written += state.StretchLength
		case top.written < len(top.children):
			child := top.children[top.written]
			top.written++
			w.node(child)
			pending = append(pending, visit{child, 0})
		case top.inner != nil:
			w.node(top.inner)
			*top = visit{top.inner, 0}
		default:
			pending = pending[:len(pending)-1]
		}
	}
}

// order lists the ready fibers, and then the parked ones in the order in which they parked.
func (w *writer) order(fibers []*Fiber) {
	for i, f := range fibers {
		f.number = i
	}
	parked := slices.DeleteFunc(fibers, func(f *Fiber) bool { return !f.Parked() })
	slices.SortFunc(parked, func(a, b *Fiber) int { return cmp.Compare(a.since, b.since) })
	for _, queue := range [...][]*Fiber{w.ready, parked} {
		for _, f := range queue {
			w.number(f.number)
		}
	}
}

func (w *writer) number(n int)  { w.count(int64(n)) }
func (w *writer) count(n int64) { w.tree = binary.AppendUvarint(w.tree, uint64(n)) }

func (w *writer) text(s string) {
	w.number(len(s))
	w.tree = append(w.tree, s...)
}

func (w *writer) keep(root state.Root) { w.roots = append(w.roots, w.machine.Kept(root)) }

func mark(bit int, set bool) int {
	if set {
		return bit
	}
	return 0
}

func (w *writer) node(n *node) {
	if w.stretch != nil {
		n.stretch = w.stretch
	}
	if n.heads() && !n.closed {
		w.fibers = append(w.fibers, n.fiber)
	}
	w.number(int(n.kind))
	w.number(mark(cancelledMark, n.cancelled) | mark(chosenMark, n.chosen) | mark(restartingMark, n.restarting) |
		mark(closedMark, n.closed) | mark(bodyMark, n.thread != noThread) | mark(innerMark, n.inner != nil))
	if n.heads() && w.detail&Names != 0 {
		w.text(n.fiber.path)
		w.count(n.fiber.forks)
		w.count(n.fiber.waits)
	}
	if n.kind == forkNode {
		w.keep(n.cell)
		w.entries(n.before)
	}
	if n.thread != noThread && n != w.root {
		w.threads = append(w.threads, n.thread)
	}
	w.result(n.result)
	w.entries(n.entries)
	w.entries(n.due)
	w.entries(n.finally)
	w.number(len(n.children))
	if n.inner == nil && !n.closed {
		w.fiber(n.fiber)
	}
}

func (w *writer) result(kept result) {
	if w.number(mark(1, kept.present) + mark(1, kept.raised)); kept.present {
		w.keep(kept.root)
	}
	if trail := kept.stack(); kept.raised && w.detail&everything != 0 {
		w.number(trail.Omitted)
		w.number(len(trail.Places))
		for _, place := range trail.Places {
			w.number(w.codec.PlaceNumber(place))
		}
	}
}

func (w *writer) fiber(f *Fiber) {
	w.number(int(f.next))
	w.number(mark(1, f.blocked))
	w.result(f.given)
	if f.wait == nil {
		w.number(0)
	} else {
		w.number(1 + mark(1, f.wait.Interrupted))
		for _, arg := range f.wait.args {
			w.keep(arg)
		}
	}
	// A fiber that a commit under way has woken still has its watches, in case the commit is taken back.
	watching := f.watching
	if !f.blocked && len(watching) > 0 && !watching[0].fetched {
		watching = nil
	}
	w.number(len(watching))
	for _, watch := range watching {
		w.keep(watch.cell)
		if w.number(mark(1+int(watch.status), watch.fetched)); watch.seen.present {
			w.keep(watch.seen.root)
		}
	}
	w.number(mark(1, f.stale))
}
