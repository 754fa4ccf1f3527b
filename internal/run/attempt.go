package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

const (
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = time.Minute

	// grace is how long a task has to return once it has timed out, or its run is being left.
	grace = 250 * time.Millisecond

	// patience is how long a task that is delivered again is spared any request to stop, so that it can repeat the
	// answer which a crash may have lost.
	patience = 5 * time.Second

	// MaxProgress is the most bytes that a heartbeat carries.
	MaxProgress = 64 << 10
)

// errAskedToStop is the cause with which a task's context ends when its fiber is cancelled.
var errAskedToStop = errors.New("the task's fiber was cancelled")

// An Attempt is what a task's context says about the attempt that it is part of.
type Attempt struct {
	Run      string // the ID of the run
	Task     string // the name of the task
	Key      string // the same for every attempt and delivery of one call
	Number   int    // from 1; a delivery after a crash keeps the number of the attempt that was cut off
	Progress []byte // from the last heartbeat of an earlier attempt or delivery, or nil

	wait   *Wait
	call   Call
	ctx    context.Context // that the task is given
	firm   context.Context // ends when the task's answer is no longer awaited
	cut    context.CancelFunc
	askOff context.CancelCauseFunc
	spared time.Time // until when

	mu  sync.Mutex
	run *Run // nil once the attempt is over
}

type attemptKey struct{}

// AttemptOf returns the attempt that ctx was made for, or nil outside a task.
func AttemptOf(ctx context.Context) *Attempt {
	attempt, _ := ctx.Value(attemptKey{}).(*Attempt)
	return attempt
}

// Firm returns a task's context without the request to stop. It ends only once the task's answer is no longer awaited,
// and so is the one for work that cannot be stopped without leaving its effect in doubt.
func Firm(ctx context.Context) context.Context {
	if attempt := AttemptOf(ctx); attempt != nil {
		return attempt.firm
	}
	return ctx
}

// Heartbeat records progress for whoever looks at the run, and for the next attempt.
func (a *Attempt) Heartbeat(progress []byte) error {
	if len(progress) > MaxProgress {
		return fmt.Errorf("a heartbeat of %d bytes is over the limit of %d", len(progress), MaxProgress)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.run == nil {
		return errors.New("the attempt is over")
	}
	if a.run.keeper != nil {
		if err := a.run.keeper.Heartbeat(a.wait.ID, progress); err != nil {
			return err
		}
	}
	a.wait.Progress = bytes.Clone(progress)
	return nil
}

// launch gets an attempt ready, for send or sendOrPerform.
func (r *Run) launch(w *Wait, again bool) {
	x := w.External
	a := &Attempt{Run: r.name(), Task: x.Name, Key: r.Key(w), Number: w.Attempt, Progress: w.Progress, wait: w, run: r}
	w.attempt, a.call = a, r.host.prepare(r.fibers.Heap(), x, w.Args())
	r.busy++
	ctx := context.WithValue(r.tasks, attemptKey{}, a)
	if x.Timeout > 0 {
		a.firm, a.cut = context.WithTimeout(ctx, x.Timeout)
	} else {
		a.firm, a.cut = context.WithCancel(ctx)
	}
	a.ctx, a.askOff = context.WithCancelCause(a.firm)
	if again {
		a.spared = time.Now().Add(patience)
	}
	if w.Interrupted {
		a.askToStop()
	}
	r.launched = append(r.launched, a)
}

func (a *Attempt) askToStop() {
	asking := time.AfterFunc(time.Until(a.spared), func() { a.askOff(errAskedToStop) })
	context.AfterFunc(a.firm, func() { asking.Stop() })
}

func (r *Run) perform(a *Attempt) {
	if r.keeper != nil && r.keeper.Held(r.driving) != nil {
		a.cut()
		a.finish(nil, context.Canceled)
		return
	}
	var reply state.Supplier
	err := errors.New("the task ended its goroutine")
	stop := context.AfterFunc(a.firm, func() {
		time.AfterFunc(grace, func() {
			a.finish(nil, a.firm.Err())
			r.relieve()
		})
	})
	defer func() {
		stop()
		a.finish(reply, err)
	}()
	reply, err = try(a.ctx, a.call)
}

// finish hands the attempt's end to its run, the first time that it is called.
func (a *Attempt) finish(reply state.Supplier, err error) {
	a.mu.Lock()
	r := a.run
	a.run = nil
	a.mu.Unlock()
	if r == nil {
		return
	}
	defer a.cut()
	x := a.wait.External
	it := &item{Letter: Letter{Event: Event{At: now(), Kind: Replied, Task: a.wait.ID}}, reply: reply, attempted: true}
	switch {
	case err == nil && r.recording:
		it.Data, it.misfit = Encode(reply, x.Result)
	case err == nil:
	case errors.Is(a.firm.Err(), context.Canceled):
		it.Kind = "" // the run is being left, and whoever takes it up must find out how the attempt ended
	default:
		if a.firm.Err() != nil {
			err = Doubtful(fmt.Errorf("timed out after %v", x.Timeout))
		}
		it.Kind, it.Message = Verdict(x, a.Number, err), err.Error()
	}
	r.arrive(it)
}

// Verdict says what comes of an attempt, counted from 1, that ended in err: Unknown, Failed or Retrying.
func Verdict(x *core.External, attempt int, err error) string {
	_, doubtful := errors.AsType[doubtfulError](err)
	_, permanent := errors.AsType[permanentError](err)
	switch {
	case x.AtMostOnce && doubtful:
		return Unknown
	case x.AtMostOnce || permanent || attempt > x.Retry:
		return Failed
	}
	return Retrying
}

// Backoff returns the least pause after so many failures.
func Backoff(first time.Duration, failures int) time.Duration {
	pause := cmp.Or(first, firstBackoff)
	for ; failures > 1 && pause < lastBackoff; failures-- {
		pause = min(2*pause, lastBackoff)
	}
	return pause
}

// jitter adds up to a quarter, so that runs which failed together do not come back together.
func jitter(pause time.Duration) time.Duration { return max(pause, pause+rand.N(pause/4+1)) }
