package fiber

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// The rules of the tree:
//
//   - Cancelling a node flags it and all below it, finished or not, except what lies under a commit or an undo entry.
//   - A flagged body goes on until it would wait, begin a transaction or commit. There it is abandoned.
//   - The first exception of a node's body or of an unflagged child is the node's own, and flags all below it.
//   - A node closes after its children. If it was flagged or failed it runs all its undo entries, last first, with a
//     child's standing where that was forked. Otherwise it runs those of its flagged children, and hands the rest up.

// The numbers of the kinds are stored.
type nodeKind uint8

const (
	rootNode nodeKind = iota
	forkNode
	scopeNode
	commitNode
	undoNode
	finallyNode
)

const noThread state.Thread = -1

type node struct {
	kind   nodeKind
	parent *node
	fiber  *Fiber
	thread state.Thread // of its body, until that is over
	gives  *core.Type   // which its body returns
	result result       // of its body, or else the exception that it fails with

	cancelled  bool // its flag
	chosen     bool // Flow.cancel was given this very fiber
	restarting bool // it is the root, and result is the entry's next argument
	closed     bool
	handled    bool // it was launched, and has a cell

	inner    *node      // the next of the same fiber
	children []*node    // those forked, in order, until it gathers them
	open     int        // of those, how many have not closed
	cell     state.Root // of a forked one
	stretch  *stretch   // that it was last saved in

	before  entries // its parent's, from between its previous child and this one
	entries entries // from after its last child
	due     entries // of the flagged children that it has gathered
	finally entries
}

// heads reports whether n is the outermost node of its fiber.
func (n *node) heads() bool { return n.kind <= forkNode }

// shielded reports whether n ignores the flag of its parent.
func (n *node) shielded() bool { return n.kind >= commitNode }

func (n *node) undoing() bool { return n.cancelled || n.result.raised }

func (n *node) stopping() bool { return n.undoing() || n.restarting }

// pushBelow adds the nodes just below n to a stack, from which they will come in order.
func (n *node) pushBelow(stack []*node) []*node {
	if n.inner != nil {
		stack = append(stack, n.inner)
	}
	for _, child := range slices.Backward(n.children) {
		stack = append(stack, child)
	}
	return stack
}

// pushOpen is pushBelow without the children that have closed, most of which it need not even look at.
func (n *node) pushOpen(stack []*node) []*node {
	if n.inner != nil {
		stack = append(stack, n.inner)
	}
	for at, left := len(n.children)-1, n.open; left > 0; at-- {
		if child := n.children[at]; !child.closed {
			stack, left = append(stack, child), left-1
		}
	}
	return stack
}

// enter opens a node within n, which its fiber will begin.
func (n *node) enter(kind nodeKind, body state.Thread, gives *core.Type) {
	n.inner = &node{kind: kind, parent: n, fiber: n.fiber, thread: body, gives: gives}
	n.inner.cancelled = n.stopping() && !n.inner.shielded()
	n.fiber.top, n.fiber.next = n.inner, begin
}

func (r *Run) endBody(n *node) {
	r.machine.Drop(n.thread)
	n.thread, n.fiber.next = noThread, closeNode
}

func (r *Run) cancel(n *node) {
	n.stretch.forget()
	if n.chosen = true; !n.cancelled {
		r.label(Event{Kind: Flagged, Fiber: n.fiber})
		r.flag([]*node{n})
	}
}

// flag cancels the nodes in a stack, and those below them.
func (r *Run) flag(pending []*node) {
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; n.cancelled || n.shielded() {
			continue
		}
		n.cancelled = true
		if n.stretch.forget(); n.closed {
			r.publish(n)
		} else if n.fiber.top == n {
			r.interrupt(n.fiber)
		}
		pending = n.pushBelow(pending)
	}
}

// stop cancels the body of n and the nodes below it, though not n itself.
func (r *Run) stop(n *node, below []*node) {
	if n.stretch.forget(); n.fiber.top == n {
		r.interrupt(n.fiber)
	}
	r.flag(below)
}

// fail gives n an exception, unless it is too late for that.
func (r *Run) fail(n *node, exception result) {
	if n.undoing() {
		r.report(Lost, n, &exception)
		return
	}
	r.discard(&n.result)
	n.result, n.restarting = exception, false
	r.stop(n, n.pushBelow(nil))
}

// report tells the driver of an exception that goes no further.
func (r *Run) report(kind EventKind, n *node, exception *result) {
	outcome := r.outcome(*exception)
	outcome.Exception.Stack = outcome.Exception.Stack.Within(r.stackAround(n))
	r.driver.Notice(Event{Kind: kind, Fiber: n.fiber, Outcome: outcome})
	r.discard(exception)
}

// cancelUpwards cancels n and the nodes around it, shielded or not, and stops short of last.
func (r *Run) cancelUpwards(n, last *node) {
	for ; n != last; n = n.parent {
		if !n.cancelled {
			n.cancelled = true
			r.stop(n, n.pushBelow(nil))
		}
	}
}

// restart cancels all that is under way. The root then closes as if it had succeeded.
func (r *Run) restart(f *Fiber, argument result) {
	root := f.root()
	f.next = abandon
	r.cancelUpwards(f.top, root)
	if root.stopping() {
		r.discard(&argument)
		return
	}
	r.discard(&root.result)
	root.result, root.restarting = argument, true
	r.stop(root, slices.DeleteFunc(root.pushBelow(nil), func(n *node) bool { return n.closed }))
}

// close takes n, whose body is over, as far as it can go: to wait for its children, into an entry, or to its end.
func (r *Run) close(n *node) {
	if n.open > 0 {
		r.block(n.fiber)
		return
	}
	r.gather(n)
	var e *entry
	kind := undoNode
	switch {
	case !n.due.empty():
		e = n.due.pop()
	case n.undoing() && !n.entries.empty():
		e = n.entries.pop()
	case !n.finally.empty():
		e, kind = n.finally.pop(), finallyNode
	case n.heads():
		r.endFiber(n)
		return
	default:
		r.leave(n)
		return
	}
	n.enter(kind, e.thread, e.gives)
}

// gather takes over the entries of n's children, which have all closed. They can be cancelled no more.
func (r *Run) gather(n *node) {
	var all entries
	for _, child := range n.children {
		all.join(child.before)
		if child.cancelled && !n.undoing() {
			n.due.join(child.entries)
		} else {
			all.join(child.entries)
		}
		delete(r.forked, r.numberOf(child))
		r.machine.Release(child.cell)
	}
	all.join(n.entries)
	n.entries, n.children = all, nil
}

// leave returns from a closed node to the one around it, in the same fiber.
func (r *Run) leave(n *node) {
	f, outer := n.fiber, n.parent
	if n.kind == scopeNode {
		outer.entries.join(n.entries.take())
	}
	r.drop(&n.entries)
	f.top, outer.inner = outer, nil
	switch failed := n.result.raised; {
	case failed && n.kind == finallyNode && !outer.undoing():
		r.fail(outer, n.result)
	case n.kind >= undoNode:
		if failed {
			r.report(UndoFailed, outer, &n.result)
		}
		r.discard(&n.result)
	case n.cancelled:
		if failed {
			r.report(Lost, n, &n.result)
		}
		r.discard(&n.result)
		f.next = abandon
	default:
		if n.kind == commitNode && !failed {
			r.dropGathered(outer)
		}
		f.give(n.result)
	}
}

// dropGathered drops the entries that n has so far, except those that a Flow.cancel has already made due.
func (r *Run) dropGathered(n *node) {
	r.drop(&n.entries)
	for _, child := range n.children {
		child.stretch.forget()
		if r.drop(&child.before); child.closed && !child.chosen {
			r.drop(&child.entries)
		}
	}
}

func (r *Run) drop(list *entries) {
	for !list.empty() {
		r.machine.Drop(list.pop().thread)
	}
}

func (r *Run) endFiber(n *node) {
	r.block(n.fiber)
	n.closed = true
	if r.options.Labels {
		r.label(Event{Kind: Done, Fiber: n.fiber, Outcome: r.outcomeOf(n)})
	}
	if n.kind == rootNode {
		r.drop(&n.entries)
		return
	}
	r.publish(n)
	parent := n.parent
	if n.result.raised {
		exception := n.result
		if n.result = (result{}); n.cancelled {
			r.report(Lost, n, &exception)
		} else {
			r.fail(parent, exception)
		}
	}
	r.discard(&n.result)
	r.running--
	if parent.open--; parent.open == 0 && parent.fiber.top == parent && parent.fiber.next == closeNode && parent.fiber.blocked {
		r.unblock(parent.fiber)
	}
}

// publish writes how a forked node has ended into its cell.
func (r *Run) publish(n *node) {
	content := state.Content{Status: state.Stopped}
	if !n.undoing() {
		content = state.Content{Status: state.Full, Value: r.machine.Kept(n.result.root).Word}
	}
	cell := r.machine.Kept(n.cell)
	r.cells.Assign(cell.Type, cell.Word, content)
	r.changed(state.Identify(r.cells, cell))
}

func (r *Run) outcomeOf(n *node) Outcome {
	if n.cancelled && (n.kind != rootNode || !n.result.raised) {
		return Outcome{Ending: Cancelled}
	}
	outcome := r.outcome(n.result)
	if n.restarting {
		outcome.Ending = Restarted
	}
	return outcome
}

// An entry is a thread that has not begun, and may be run as a node closes.
type entry struct {
	thread   state.Thread
	gives    *core.Type
	previous *entry
	stretch  *stretch // that it was last saved at the head of
}

// entries is a list that can be joined to another in constant time, however many scopes hand it up.
type entries struct{ first, last *entry }

func (l *entries) empty() bool { return l.last == nil }

func (l *entries) add(thread state.Thread, gives *core.Type) {
	e := &entry{thread: thread, gives: gives}
	l.join(entries{e, e})
}

func (l *entries) join(later entries) {
	switch {
	case l.empty():
		*l = later
	case !later.empty():
		later.first.previous, l.last = l.last, later.last
	}
}

func (l *entries) pop() *entry {
	e := l.last
	l.last = e.previous
	return e
}

func (l *entries) take() entries {
	taken := *l
	*l = entries{}
	return taken
}
