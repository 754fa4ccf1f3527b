package fiber

import (
	"context"
	"errors"
	"iter"
	"strconv"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Wait is a task, a signal, a child run or a sleep, at which one fiber is blocked.
type Wait struct {
	ID       string // the fiber's path and the count of its waits, as in "0.2-1"
	Fiber    *Fiber
	External *core.External

	// Interrupted says that the fiber was cancelled, and that the driver has been told.
	Interrupted bool

	args []state.Root
}

// Args returns the arguments of a wait that has not ended, on the run's Heap.
func (w *Wait) Args() []state.Word {
	args := make([]state.Word, len(w.args))
	for i, root := range w.args {
		args[i] = w.Fiber.run.machine.Kept(root).Word
	}
	return args
}

// ErrNotPending refuses an event for a wait that has ended.
var ErrNotPending = errors.New("the run is not waiting for that")

// Wait returns the wait that has this ID, or nil if there is none now.
func (r *Run) Wait(id string) *Wait { return r.waits[id] }

// Waits yields the waits that have not ended, in the order of Fibers.
func (r *Run) Waits() iter.Seq[*Wait] {
	return func(yield func(*Wait) bool) {
		for f := range r.Fibers() {
			if f.wait != nil && !yield(f.wait) {
				return
			}
		}
	}
}

// Answer ends a wait with a value, and makes its fiber ready. A nil reply is unit. The reply is built before Answer
// returns, and no code runs. If its Supplier fails, that is the error, and the run is as it was. A *state.Fault, from
// a reply that does not fit in memory, breaks the run.
//
// To keep to the fixed order, give a run its events one at a time, and only when no fiber is ready.
func (r *Run) Answer(ctx context.Context, w *Wait, reply state.Supplier) error {
	return r.answer(ctx, w, Reply{Value: reply})
}

// Fail is Answer with an exception.
func (r *Run) Fail(ctx context.Context, w *Wait, exception state.Supplier) error {
	return r.answer(ctx, w, Reply{Value: exception, Raises: true})
}

func (r *Run) answer(ctx context.Context, w *Wait, reply Reply) error {
	if err := r.expects(w); err != nil {
		return err
	}
	f := w.Fiber
	r.machine.Switch(f.top.thread) // so that a fault says where
	given, err := r.build(ctx, w.External, reply)
	if _, faulted := errors.AsType[*state.Fault](err); faulted || err != nil && ctx.Err() != nil {
		return r.broken(f, err)
	} else if err != nil {
		return err
	}
	r.machine.Settle()
	f.give(given)
	r.label(Event{Kind: Answered, Fiber: f, Wait: w, Outcome: r.outcome(given)})
	r.endWait(f)
	return nil
}

// Honour ends an Interrupted wait with no answer. Its fiber abandons its code, and its nodes close.
func (r *Run) Honour(w *Wait) error {
	if err := r.expects(w); err != nil {
		return err
	}
	if !w.Interrupted {
		return errors.New("that wait was not asked to stop")
	}
	r.machine.Settle()
	r.label(Event{Kind: Answered, Fiber: w.Fiber, Wait: w, Outcome: Outcome{Ending: Cancelled}})
	w.Fiber.next = abandon
	r.endWait(w.Fiber)
	return nil
}

// Cancel cancels the run from outside. It does nothing to one that has ended. Once Advance and the waits that are
// Interrupted have let it undo its work, the run ends as Cancelled; or as Failed, if it had already begun to fail.
func (r *Run) Cancel() {
	if r.err == nil && !r.Ended() {
		r.machine.Settle()
		r.cancel(r.root)
	}
}

func (r *Run) expects(w *Wait) error {
	if r.err == nil && (w == nil || r.waits[w.ID] != w) {
		return ErrNotPending
	}
	return r.err
}

// build keeps the value of a reply to x.
func (r *Run) build(ctx context.Context, x *core.External, reply Reply) (result, error) {
	t := x.Result
	if reply.Raises {
		t = r.program.Exn
	}
	v, err := r.machine.Build(ctx, t, reply.Value)
	if err != nil {
		return result{}, err
	}
	kept := r.returning(t, v)
	kept.raised = reply.Raises
	return kept, nil
}

func (r *Run) beginWait(f *Fiber, stop state.Stop) {
	args := make([]state.Root, len(stop.Request.Params))
	for i, arg := range r.machine.Args() {
		args[i] = r.machine.Keep(state.Value{Type: stop.Request.Params[i], Word: arg})
	}
	f.waits++
	f.next = resume
	r.addWait(&Wait{Fiber: f, External: stop.Request, args: args})
	r.block(f)
	r.driver.Notice(Event{Kind: Began, Fiber: f, Wait: f.wait})
}

func (r *Run) addWait(w *Wait) {
	if r.waits == nil {
		r.waits = map[string]*Wait{}
	}
	w.ID = w.Fiber.path + "-" + strconv.FormatInt(w.Fiber.waits, 10)
	w.Fiber.wait, r.waits[w.ID] = w, w
}

func (r *Run) endWait(f *Fiber) {
	for _, root := range f.wait.args {
		r.machine.Release(root)
	}
	delete(r.waits, f.wait.ID)
	f.wait.args, f.wait = nil, nil
	r.unblock(f)
}

// interrupt stops a fiber from waiting any longer than it must, now that its innermost node is stopping.
func (r *Run) interrupt(f *Fiber) {
	switch w := f.wait; {
	case f.Parked():
		r.unwatch(f)
		r.unblock(f)
	case w == nil || w.Interrupted:
	case w.External.Service.Sleeps() || w.External.Service == core.Signal:
		r.driver.Notice(Event{Kind: Withdrawn, Fiber: f, Wait: w})
		f.next = abandon
		r.endWait(f)
	default:
		w.Interrupted = true
		r.driver.Notice(Event{Kind: Interrupted, Fiber: f, Wait: w})
	}
}
