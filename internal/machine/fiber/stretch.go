package fiber

import (
	"slices"

	"github.com/tarry/tarry/internal/machine/state"
)

// A stretch is some undo entries, or some children that have closed, which a chain need not look at again: see
// state.Stretch.
type stretch struct {
	base                 *state.Base // under which the memos hold; nil once it has changed
	threads, roots, tree state.Memo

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

// closedChildren writes a stretch of a node's children, if one begins at this index and they have all closed.
func (w *writer) closedChildren(n *node, first int) (written bool) {
	if w.base == nil || first%state.StretchLength != 0 || first+state.StretchLength > len(n.children) {
		return false
	}
	children, from := n.children[first:][:state.StretchLength], w.position()
	if !w.knows(children[0].stretch) {
		if slices.ContainsFunc(children, func(child *node) bool { return !child.closed }) {
			return false
		}
		s := &stretch{base: w.base}
		w.base = nil // stretches do not nest
		for _, child := range children {
			child.stretch = s
			w.node(child)
		}
		w.base = s.base
	}
	w.cover(children[0].stretch, from)
	return true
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
