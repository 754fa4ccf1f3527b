package fiber

import (
	"slices"

	"github.com/tarry/tarry/internal/machine/state"
)

// A stretch is some undo entries, or some children with all that is below them, which a chain need not look at again: see
// state.Stretch. A stretch of children is forgotten when one of its fibers moves or one of its nodes is changed from
// outside. Nor does it hold once one of its fibers has been woken, or has had that taken back.
type stretch struct {
	base                 *state.Base // under which the memos hold; nil once it has changed
	threads, roots, tree state.Memo

	fibers  []*Fiber // that have not ended, if it holds children
	blocked []bool   // as those were

	entries int    // if that is what it holds
	oldest  *entry // of those
}

func (s *stretch) forget() {
	if s != nil {
		s.base = nil
	}
}

func (w *writer) knows(s *stretch) bool { return s != nil && w.base != nil && s.base == w.base }

// A position is how much a writer has written. The threads are counted as in a snapshot, where Main comes first.
type position struct{ threads, roots, tree int }

func (w *writer) position() position { return position{1 + len(w.threads), len(w.roots), len(w.tree)} }

// cover says that s is what has been written since from, or if that is nothing, that it belongs here.
func (w *writer) cover(s *stretch, from position) {
	to := w.position()
	w.threadStretches = append(w.threadStretches, state.Stretch{From: from.threads, To: to.threads, Memo: &s.threads})
	w.rootStretches = append(w.rootStretches, state.Stretch{From: from.roots, To: to.roots, Memo: &s.roots})
	w.treeStretches = append(w.treeStretches, state.Stretch{From: from.tree, To: to.tree, Memo: &s.tree})
}

// quietChildren writes a stretch of a node's children, if one begins at this index and they are all quiet.
func (w *writer) quietChildren(n *node, first int) (written bool) {
	if w.base == nil || first%state.StretchLength != 0 || first+state.StretchLength > len(n.children) {
		return false
	}
	children, from := n.children[first:][:state.StretchLength], w.position()
	s := children[0].stretch
	if w.knows(s) && slices.EqualFunc(s.fibers, s.blocked, func(f *Fiber, blocked bool) bool { return f.blocked == blocked }) {
		w.fibers = append(w.fibers, s.fibers...)
		w.cover(s, from)
		return true
	}
	if s.forget(); slices.ContainsFunc(children, func(child *node) bool { return !child.closed && child.quiet(maxQuiet) < 0 }) {
		return false
	}
	s, known := &stretch{base: w.base}, len(w.fibers)
	w.base, w.stretch = nil, s // stretches do not nest
	for _, child := range children {
		w.subtree(child)
	}
	w.base, w.stretch, s.fibers = s.base, nil, slices.Clone(w.fibers[known:])
	for _, f := range s.fibers {
		s.blocked = append(s.blocked, f.blocked)
	}
	w.cover(s, from)
	return true
}

// maxQuiet is the most nodes and entries that a child which has not closed may bring to a stretch. They are all written
// again whenever anything in it changes.
const maxQuiet = 16

// quiet returns how much of the room is left after n and all below it. That is negative too if the fiber that last
// moved is there, since it may be in the middle of a step.
func (n *node) quiet(room int) int {
	if room--; n.fiber == n.fiber.run.moved {
		return -1
	}
	for _, list := range [...]entries{n.before, n.entries, n.due, n.finally} {
		for e := list.last; e != nil && room >= 0; e = e.previous {
			room--
		}
	}
	for i := 0; i < len(n.children) && room >= 0; i++ {
		room = n.children[i].quiet(room)
	}
	if n.inner != nil && room >= 0 {
		room = n.inner.quiet(room)
	}
	return room
}

// entries writes a list, last first. The last few make no stretch, since more may follow them.
func (w *writer) entries(list entries) {
	count := 0
	for e := list.last; e != nil; {
		from, newest := w.position(), e
		if w.knows(e.stretch) {
			w.cover(e.stretch, from)
			count, e = count+e.stretch.entries, e.stretch.oldest.previous
			continue
		}
		length, oldest := 0, e
		for ; e != nil && length < state.StretchLength && !w.knows(e.stretch); e = e.previous {
			w.threads, length, oldest = append(w.threads, e.thread), length+1, e
		}
		if count += length; w.base != nil && (length == state.StretchLength || newest != list.last) {
			newest.stretch = &stretch{base: w.base, entries: length, oldest: oldest}
			w.cover(newest.stretch, from)
		}
	}
	w.number(count)
}
