package fiber

// An explorer keeps several runs, and the stand-ins for their tasks, in one Run, so that they can share private
// variables and be saved as one state. Each is a tree beside the entry's. No flag and no exception passes from one
// tree to another, and the driver decides what becomes of one that has ended. All of this needs Options.Launches.

import (
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// Launch begins a tree that calls one of the program's entries, with a Supplier for each argument. Its fiber joins
// the queue. It may be called from Ask, and then moves the request's arguments.
func (r *Run) Launch(ctx context.Context, entry *core.Func, args ...state.Supplier) (*Fiber, error) {
	if len(r.launched) == MaxFibers {
		return nil, &state.Fault{Cause: state.FiberLimit, Limit: MaxFibers}
	}
	// Paths are used again, so that there are finitely many. The trees are kept in their order.
	at := 0
	for at < len(r.launched) && r.launched[at].fiber.path == strconv.Itoa(at+1) {
		at++
	}
	f := &Fiber{run: r, path: strconv.Itoa(at + 1)}
	f.top = &node{kind: rootNode, fiber: f}
	r.launched = slices.Insert(r.launched, at, f.top)
	return f, r.call(ctx, f, entry, args)
}

func (r *Run) call(ctx context.Context, f *Fiber, entry *core.Func, args []state.Supplier) (err error) {
	roots := make([]state.Root, len(args))
	for i, arg := range args {
		v, err := r.machine.Build(ctx, entry.Vars[i].Type, arg)
		if err != nil {
			return err
		}
		roots[i] = r.machine.Keep(state.Value{Type: entry.Vars[i].Type, Word: v})
	}
	f.top.thread, err = r.machine.SpawnCall(ctx, entry, roots)
	for _, root := range roots {
		r.machine.Release(root)
	}
	f.top.gives, f.next = entry.Result, begin
	r.unblock(f)
	return err
}

// Handle gives a launched fiber a value of type t, by which the program can await it and cancel it.
func (r *Run) Handle(ctx context.Context, f *Fiber, t *core.Type) (state.Supplier, error) {
	cell, err := r.machine.NewFiber(ctx, t)
	if err != nil {
		return nil, err
	}
	n := f.root()
	n.cell, n.handled = r.machine.Keep(state.Value{Type: t, Word: cell}), true
	r.register(n)
	return r.supplierOf(n.cell), nil
}

func (r *Run) supplierOf(root state.Root) state.Supplier {
	return state.SupplyFunc(func(_ state.Heap, into []state.Word) error {
		into[0] = r.machine.Kept(root).Word
		return nil
	})
}

// Suppliers returns one for each argument of a wait, good until it ends.
func (w *Wait) Suppliers() []state.Supplier {
	args := make([]state.Supplier, len(w.args))
	for i, root := range w.args {
		args[i] = w.Fiber.run.supplierOf(root)
	}
	return args
}

// Launched yields the outermost fiber of each tree that was launched, and has not been dismissed.
func (r *Run) Launched() iter.Seq[*Fiber] {
	return func(yield func(*Fiber) bool) {
		for _, n := range r.launched {
			if !yield(n.fiber) {
				return
			}
		}
	}
}

// Outcome returns how a launched fiber has ended. After the step in which it was Done, and before the run is saved,
// the driver must either Dismiss it or Relaunch it.
func (f *Fiber) Outcome() Outcome { return f.run.outcomeOf(f.top) }

// Dismiss forgets a launched fiber that has ended, and wakes those that await it.
func (r *Run) Dismiss(f *Fiber) {
	n := f.top
	if n.handled {
		r.publish(n)
		delete(r.forked, r.numberOf(n))
		r.machine.Release(n.cell)
	}
	r.discard(&n.result)
	r.launched = slices.DeleteFunc(r.launched, func(other *node) bool { return other == n })
}

// Relaunch begins a launched fiber that has Restarted again, at an entry that CanRestart with its argument.
func (r *Run) Relaunch(ctx context.Context, f *Fiber, entry *core.Func) error {
	n, argument := f.top, f.top.result
	defer r.discard(&argument)
	args := make([]state.Supplier, entry.Arity)
	for i := range args {
		args[i] = state.SupplyFunc(func(_ state.Heap, into []state.Word) error {
			into[0] = r.spread(entry, r.machine.Kept(argument.root))[i]
			return nil
		})
	}
	n.result, n.restarting, n.closed = result{}, false, false
	return r.call(ctx, f, entry, args)
}

// Stop cancels the tree of a launched fiber from outside, as Cancel does the entry's.
func (r *Run) Stop(f *Fiber) { r.cancel(f.root()) }

// Stopped reports whether the tree that f is in has been cancelled.
func (f *Fiber) Stopped() bool { return f.root().cancelled }

// Head returns the outermost fiber of the tree that f is in.
func (f *Fiber) Head() *Fiber { return f.root().fiber }

func (f *Fiber) root() *node {
	n := f.top
	for n.parent != nil {
		n = n.parent
	}
	return n
}

// Transacting reports whether the next step of f is an attempt at a transaction. See Options.Pause.
func (f *Fiber) Transacting() bool { return f.next == attempt }

// Pin keeps a value with the run, in place of any that has the same number. Numbers count up from zero.
func (r *Run) Pin(number int, v state.Value) {
	if number == len(r.pins) {
		r.pins = append(r.pins, r.machine.Keep(v))
		return
	}
	r.machine.Release(r.pins[number])
	r.pins[number] = r.machine.Keep(v)
}

// Pinned supplies the value that has a number.
func (r *Run) Pinned(number int) state.Supplier { return r.supplierOf(r.pins[number]) }

// launches writes what follows the nodes of a run that may have several trees.
func (w *writer) launches() {
	for _, n := range w.launched {
		if w.number(mark(1, n.handled)); n.handled {
			w.keep(n.cell)
		}
	}
	w.number(len(w.pins))
	for _, pin := range w.pins {
		w.keep(pin)
	}
}

func (d *reader) launches() {
	for _, n := range d.launched {
		if n.handled = d.flag(); n.handled {
			var t *core.Type
			n.cell, t = d.nextRoot()
			require(t.Kind == core.FiberKind, "a fiber has no cell of its own")
			d.register(n)
		}
	}
	for range d.below(len(d.saved.Roots) + 1) {
		pin, _ := d.nextRoot()
		d.pins = append(d.pins, pin)
	}
}
