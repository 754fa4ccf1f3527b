package run

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Run is one run in progress on a machine.
type Run struct {
	Host    *Host
	Machine state.Machine
	Keeper  Keeper // nil for a run that lives in memory alone

	Nonce string // makes its idempotency keys unlike any other run's; chosen at the first task if empty
	Wait  Wait   // the latest
}

// A Wait is how far a task or a sleep has come. With the machine's snapshot, it is all that resuming needs.
type Wait struct {
	Number   int64     // counts the run's waits, from 1
	Attempt  int       // of a task, from 1; 0 for a sleep
	Started  bool      // that attempt may have begun
	Due      time.Time // when the sleep or the back-off ends; zero if there is none
	Progress []byte    // from the task's last heartbeat
}

// rootFiber is the path of the fiber that runs the entry.
const rootFiber = "0"

// ID names w within its run: the path of the fiber that waits, and that fiber's count.
func (w *Wait) ID() string { return fmt.Sprintf("%s-%d", rootFiber, w.Number) }

// Key returns the idempotency key of w in the run that has this nonce.
func (w *Wait) Key(nonce string) string { return nonce + "-" + w.ID() }

// NewNonce returns a random nonce.
func NewNonce() string { return rand.Text() }

// An Answer ends a wait.
type Answer struct {
	Verdict Verdict
	Reply   state.Supplier // of a task that Replied; nil is unit
	Message string         // why it Failed, or is Unknown
}

// Verdict is how a wait ended.
type Verdict uint8

// The verdicts.
const (
	Replied Verdict = iota
	Failed          // raises Task_failed
	Unknown         // raises Task_unknown
	Woke            // a sleep is over
)

// A Keeper writes a run down. An error from it stops the run where it is, and is what Finish or Continue returns.
type Keeper interface {
	// Asked is told of a new wait, at which the machine has stopped. Its task starts once Asked has returned.
	Asked(stop state.Stop, w *Wait) error
	// Retrying is told that an attempt failed, and that w is the next one.
	Retrying(w *Wait, failure string) error
	// Starting is told that the attempt in w, which was not yet started, is about to be.
	Starting(w *Wait) error
	// Heartbeat is given the progress of the attempt under way, on the task's goroutine.
	Heartbeat(w *Wait, progress []byte) error
	// Answered is told how a wait ended, just before the machine goes on. A reply is a value on the machine's heap.
	// The call is repeated if the machine must collect first.
	Answered(w *Wait, answer Answer, reply state.Word)
}

// Finish takes the run from stop to its result.
func (r *Run) Finish(ctx context.Context, stop state.Stop) (state.Stop, error) {
	for {
		var err error
		if stop, err = r.Host.Advance(ctx, r.Machine, stop); err != nil || stop.Request == nil {
			return stop, err
		}
		if err = ctx.Err(); err != nil {
			return state.Stop{}, err
		}
		x := stop.Request
		r.Wait = Wait{Number: r.Wait.Number + 1, Attempt: 1, Started: true}
		if x.Service == core.Sleep {
			r.Wait = Wait{Number: r.Wait.Number, Due: After(int64(stop.Args[0]))}
		}
		call := r.Prepare(r.Machine.Heap(), stop)
		if r.Keeper != nil {
			if err = r.Keeper.Asked(stop, &r.Wait); err != nil {
				return state.Stop{}, err
			}
		}
		if stop, err = r.await(ctx, x, call); err != nil {
			return state.Stop{}, err
		}
	}
}

// Prepare returns the call that a wait asks for, which is nil for a sleep.
func (r *Run) Prepare(h state.Heap, stop state.Stop) Call {
	if stop.Request.Service == core.Sleep {
		return nil
	}
	return r.Host.prepare(h, stop)
}

// Continue takes a run to its result from r.Wait, a request of x at which its machine has been restored. If the
// answer had come before the run was left, it is given; otherwise the call is made again, unless it is at most once.
func (r *Run) Continue(ctx context.Context, x *core.External, call Call, kept *Answer) (stop state.Stop, err error) {
	switch {
	case kept != nil:
		stop, err = r.deliver(ctx, x, *kept)
	case r.Wait.Started && x.AtMostOnce:
		stop, err = r.deliver(ctx, x, Answer{Verdict: Unknown, Message: "it was interrupted"})
	default:
		stop, err = r.await(ctx, x, call)
	}
	if err != nil {
		return state.Stop{}, err
	}
	return r.Finish(ctx, stop)
}

// await sees the current wait through, and resumes the machine.
func (r *Run) await(ctx context.Context, x *core.External, call Call) (_ state.Stop, err error) {
	answer := Answer{Verdict: Woke}
	if x.Service == core.Sleep {
		err = sleepUntil(ctx, r.Wait.Due)
	} else {
		answer, err = r.perform(ctx, x, call)
	}
	if err != nil {
		return state.Stop{}, err
	}
	return r.deliver(ctx, x, answer)
}

func (r *Run) deliver(ctx context.Context, x *core.External, answer Answer) (state.Stop, error) {
	supplier := answer.Reply
	switch {
	case r.Keeper == nil:
	case supplier == nil:
		r.Keeper.Answered(&r.Wait, answer, 0)
	default:
		supplier = state.SupplyFunc(func(h state.Heap, into []state.Word) error {
			err := answer.Reply.Supply(h, into)
			if err == nil {
				r.Keeper.Answered(&r.Wait, answer, into[0])
			}
			return err
		})
	}
	switch answer.Verdict {
	case Failed:
		return r.Machine.Throw(ctx, TaskFailed(r.Host.Program, x.Name, answer.Message))
	case Unknown:
		return r.Machine.Throw(ctx, exception(r.Host.Program, core.TaskUnknownTag, x.Name))
	}
	stop, err := r.Machine.Resume(ctx, supplier)
	if err != nil {
		err = blameReply(ctx, r.Machine, x, answer.Reply, err)
	}
	return stop, err
}

// lastInstant is the end of the year 9999, in microseconds: the last time that RFC 3339 can write.
const lastInstant = 253402300799_000000

// After returns the time so many microseconds from now, rounded up.
func After(micros int64) time.Time {
	now := time.Now().UnixMicro()
	if micros <= 0 {
		return time.UnixMicro(now)
	}
	return time.UnixMicro(now + 1 + min(micros, lastInstant-now))
}

// sleepUntil follows the wall clock. A timer stands still while the computer is suspended, so none is set for long.
func sleepUntil(ctx context.Context, due time.Time) error {
	for left := time.Until(due); left > 0 && ctx.Err() == nil; left = time.Until(due) {
		select {
		case <-time.After(min(left, time.Minute)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
