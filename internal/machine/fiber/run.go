// Package fiber is the scope tree of one run, and the scheduler of its fibers.
//
// A Run is passive: it has no goroutines, no clock and no I/O, and it is deterministic. It runs ready fibers on a
// machine, tells its Driver what they need, and is told in turn what has happened. Both machines share it, and so do
// all drivers: one call in memory, a durable run, and the explorer. A sequential program is the case of one fiber.
//
//	r := fiber.New(machine, program, driver, fiber.Options{})
//	err := r.Start(ctx, entry, args)
//	for err == nil {
//		if err = r.Advance(ctx); err != nil || r.Ended() {
//			break
//		}
//		// Every fiber is blocked. Save, start the waits that the driver has been told of, and take one event:
//		err = r.Answer(ctx, wait, reply) // or Fail, Honour, Wake, Cancel
//	}
//
// The entry, each forked body, each scope, each commit and each running undo entry is a node of the tree. A node's
// body is a thread of the machine. A fiber is a chain of nodes, of which only the innermost can move: the others are
// stopped at the form that opened the next. A step runs that thread up to its next flow primitive, and performs it.
// Between steps no transaction is under way and no Go frame holds anything, so the whole run can be saved.
package fiber

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// MaxFibers is the most that a run may have forked and not yet closed. One more is a *state.Fault.
const MaxFibers = 10_000

// Options configure a Run. They are not saved.
type Options struct {
	// Variables keeps the shared variables. If it is nil the run has a set of its own, at their defaults, which is
	// saved with it.
	Variables Variables

	// Labels asks for the events that only an explorer needs.
	Labels bool

	// Interleave treats every variable as if another run could write it at any moment. A step then fetches at most
	// one, validating the earlier reads, and an attempt that writes or retries ends in a step of its own. Variables must
	// be nil.
	Interleave bool

	// Pause ends a step just before each transaction, so that a driver can tell when one comes next.
	Pause bool

	// Launches allows Launch and Pin. Only a Run with this option can restore what one with it has saved.
	Launches bool
}

// A Run is one run of an entry. It is not safe for use by several goroutines.
//
// An error from Start, Adopt, Advance or Step has broken the run, and every later call returns it: a *state.Fault,
// which undoes nothing, the context's error, or one that the Driver or the Variables returned. An uncaught exception is
// no error here. It runs the undo entries, and becomes the Outcome.
type Run struct {
	machine state.Threaded
	cells   state.Cells
	program *core.Program
	driver  Driver
	options Options

	entry    *core.Func
	root     *node
	launched []*node // the roots of the other trees, in order of path
	pins     []state.Root
	ready    []*Fiber        // the first is the one that moves
	moved    *Fiber          // last
	forked   map[int64]*node // by the number of their cell, until their parent closes
	running  int             // forked nodes that have not closed
	waits    map[string]*Wait
	watchers map[state.Identity]*watch // the latest of each list
	parkings int64                     // so far
	own      map[Name][]byte           // the shared variables, if there are no Variables

	reads []Read   // of the attempt under way
	woken []*Fiber // by the latest writes
	err   error
}

// New returns a run that Start, Adopt or Restore must begin. It has the machine to itself until it is dropped.
func New(m state.Threaded, p *core.Program, driver Driver, options Options) *Run {
	return &Run{machine: m, cells: m.Cells(), program: p, driver: driver, options: options}
}

// Heap holds the values in events, waits and outcomes. They last until the run next moves or takes an event.
func (r *Run) Heap() state.Cells { return r.cells }

// Entry returns the function that the run began with.
func (r *Run) Entry() *core.Func { return r.entry }

// Start calls entry, and takes the first step. An error of args is returned as it is.
func (r *Run) Start(ctx context.Context, entry *core.Func, args state.Supplier) error {
	stop, err := r.machine.Start(ctx, entry, args)
	return r.open(ctx, entry, stop, err)
}

// Adopt is Start for a machine that was started by hand, and has made no stop before this one. So a call that needs
// nothing of its host need not make a Run at all.
func (r *Run) Adopt(ctx context.Context, entry *core.Func, stop state.Stop) error {
	return r.open(ctx, entry, stop, nil)
}

func (r *Run) open(ctx context.Context, entry *core.Func, stop state.Stop, err error) error {
	f := &Fiber{run: r, path: rootPath}
	r.entry, r.root = entry, &node{kind: rootNode, fiber: f, thread: state.Main, gives: entry.Result}
	f.top, r.ready = r.root, append(r.ready, f)
	return r.broken(f, r.serve(ctx, f, stop, err))
}

// Advance takes steps until no fiber is ready. The order is fixed: the first in the queue moves until it blocks or
// ends, a new fiber joins the back, and so do woken ones, in the order in which they blocked.
func (r *Run) Advance(ctx context.Context) error {
	for r.err == nil && len(r.ready) > 0 {
		f := r.ready[0]
		_ = r.broken(f, r.move(ctx, f))
	}
	return r.err
}

// Ready returns the queue of the fibers that can move. It is the run's own slice.
func (r *Run) Ready() []*Fiber { return r.ready }

// Step moves one of the Ready fibers up to its next flow primitive, and performs that. Closing a node is a step too,
// and printing is not. Advance is Step of the first, for as long as there is one.
func (r *Run) Step(ctx context.Context, f *Fiber) error {
	if r.err != nil {
		return r.err
	}
	at := slices.Index(r.ready, f)
	if at < 0 {
		return errors.New("that fiber is not ready")
	}
	copy(r.ready[1:], r.ready[:at])
	r.ready[0] = f
	return r.broken(f, r.move(ctx, f))
}

// broken records the error, if any, that a step of f ended in.
func (r *Run) broken(f *Fiber, err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*state.Fault](err); ok {
		fault.Stack = fault.Stack.Within(r.stackAround(f.top))
	}
	r.err = err
	return err
}

// Cancelled reports whether Cancel has been called.
func (r *Run) Cancelled() bool { return r.root.cancelled }

// Salvage mends a Cancelled run that a fault has broken in a step. The fiber abandons that code at once, even if it is
// Shielded, and the other undo entries can still run.
func (r *Run) Salvage() bool {
	if _, faulted := errors.AsType[*state.Fault](r.err); !faulted || !r.Cancelled() || len(r.ready) == 0 {
		return false
	}
	f := r.ready[0]
	if f.top.thread == noThread {
		return false
	}
	r.unwatch(f)
	r.endBody(f.top)
	r.err = nil
	r.Unshield(f)
	return true
}

// Unshield makes the cancelling of the run reach f, even in an undo entry or a commit.
func (r *Run) Unshield(f *Fiber) {
	r.machine.Settle()
	r.cancelUpwards(f.top, nil)
}

// Ended reports whether the run has its Outcome. Then every fiber has ended, and no wait is left.
func (r *Run) Ended() bool { return r.root.closed }

// Ending is how a run or a fiber ended.
type Ending uint8

// The endings.
const (
	Succeeded Ending = iota
	Failed           // by an exception, and its undo entries have run
	Cancelled        // and its undo entries have run

	// Restarted is a run that called Flow.restart. Whatever it had under way was cancelled and undone, and the entry's
	// own undo entries were dropped. The driver starts a new Run.
	Restarted
)

// An Outcome is the end of a run or of a fiber.
type Outcome struct {
	Ending    Ending
	Value     state.Value      // the result, the exception, or the argument of Flow.restart; see RestartArguments
	Exception *state.Exception // if it Failed
}

// Outcome returns how a run that has Ended did so.
func (r *Run) Outcome() Outcome { return r.outcomeOf(r.root) }

// CanRestart reports whether Flow.restart may begin entry with a value of type t: that of its one parameter, or a
// tuple of them all.
func CanRestart(entry *core.Func, t *core.Type) bool {
	return t.Spreads(entry.ParamTypes())
}

// RestartArguments returns the entry's next arguments, for a run that has Restarted.
func (r *Run) RestartArguments() []state.Word { return r.spread(r.entry, r.Outcome().Value) }

func (r *Run) spread(entry *core.Func, v state.Value) []state.Word {
	args := []state.Word{v.Word}
	if entry.Arity != 1 {
		args = nil
		for i := range entry.Arity {
			args = append(args, r.cells.Field(v.Type, v.Word, i))
		}
	}
	return args
}

// Deadlock returns a fault if nothing but Cancel can move the run: it has not ended, no fiber is ready or at a wait,
// and none is parked on a variable that others can write. Otherwise it returns nil.
func (r *Run) Deadlock() error {
	if r.Ended() || len(r.ready) > 0 || len(r.waits) > 0 || r.options.Variables != nil && len(r.Watched()) > 0 {
		return nil
	}
	fault := &state.Fault{Cause: state.Deadlock}
	for f := range r.Fibers() {
		if f.Parked() {
			fault.Stack = f.Stack() // the last is the one that those above it are waiting for
		}
	}
	return fault
}

// Fibers yields the fibers that have not ended, each before those that it forked.
func (r *Run) Fibers() iter.Seq[*Fiber] {
	return func(yield func(*Fiber) bool) {
		pending := append(make([]*node, 0, 16), r.launched...)
		slices.Reverse(pending)
		for pending = append(pending, r.root); len(pending) > 0; {
			n := pending[len(pending)-1]
			if pending = pending[:len(pending)-1]; n.closed {
				continue
			}
			if n.heads() && !yield(n.fiber) {
				return
			}
			pending = n.pushOpen(pending)
		}
	}
}

// A Fiber is the entry, or a body that was forked.
type Fiber struct {
	run          *Run
	path         string
	forks, waits int64 // so far
	top          *node // the innermost
	next         move
	blocked      bool
	given        result // for its thread, if it is to resume

	wait     *Wait
	watching []*watch // the cells that it is parked on, or that its paused attempt has fetched
	stale    bool     // one of those has changed
	since    int64    // the run's parkings when it parked

	number int // while it is being saved
}

// Path names a fiber by where it was forked, whatever the schedule: "0" runs the entry, and "0.2" is the second that
// "0" forked. A very long path is replaced by its hash.
func (f *Fiber) Path() string { return f.path }

// Stack returns the calls that f has in progress, and those around its scope.
func (f *Fiber) Stack() state.Stack {
	var own state.Stack
	if f.top.thread != noThread {
		own = f.run.machine.StackOf(f.top.thread)
	}
	return own.Within(f.run.stackAround(f.top))
}

// Wait returns what f is waiting for, or nil.
func (f *Fiber) Wait() *Wait { return f.wait }

// Parked reports whether f is blocked in a transaction that retried.
func (f *Fiber) Parked() bool { return f.blocked && f.next == attempt }

// Undoing reports whether f is within an undo entry, or the finally of Flow.protect.
func (f *Fiber) Undoing() bool {
	for n := f.top; n != nil; n = n.parent {
		if n.kind == undoNode || n.kind == finallyNode {
			return true
		}
	}
	return false
}

// Shielded reports whether f is in code that would go on to its end although the run were cancelled.
func (f *Fiber) Shielded() bool { return !f.top.stopping() }

// Watching returns the variables and fibers that a Parked fiber has read. Describe names them.
func (f *Fiber) Watching() []state.Value {
	cells := make([]state.Value, len(f.watching))
	for i, w := range f.watching {
		cells[i] = f.run.machine.Kept(w.cell)
	}
	return cells
}

// stackAround returns the calls that are in progress outside n: those of each thread that is stopped at a scope or
// a commit above it. One that forked has moved on since.
func (r *Run) stackAround(n *node) (s state.Stack) {
	for ; n.parent != nil && len(s.Places) < state.MaxStack; n = n.parent {
		if n.kind == scopeNode || n.kind == commitNode {
			s = s.Within(r.machine.StackOf(n.parent.thread))
		}
	}
	return s
}
