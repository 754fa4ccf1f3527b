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

	// grace is how long a task has to return once its context has ended. After that the run goes on without it.
	grace = 250 * time.Millisecond

	// MaxProgress is the most bytes that a heartbeat carries.
	MaxProgress = 64 << 10
)

// An Attempt is what a task's context says about the attempt that it is part of.
type Attempt struct {
	Key      string // the same for every attempt and delivery of one call
	Number   int    // from 1; a delivery after a crash keeps the number of the attempt that was cut off
	Progress []byte // from the last heartbeat of an earlier attempt or delivery, or nil

	mu  sync.Mutex
	run *Run // nil once the attempt is over
}

type attemptKey struct{}

// AttemptOf returns the attempt that ctx was made for, or nil outside a task.
func AttemptOf(ctx context.Context) *Attempt {
	attempt, _ := ctx.Value(attemptKey{}).(*Attempt)
	return attempt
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
	if a.run.Keeper != nil {
		if err := a.run.Keeper.Heartbeat(&a.run.Wait, progress); err != nil {
			return err
		}
	}
	a.run.Wait.Progress = bytes.Clone(progress)
	return nil
}

func (a *Attempt) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.run = nil
}

// perform makes the attempts that remain of the current wait.
func (r *Run) perform(ctx context.Context, x *core.External, call Call) (Answer, error) {
	if r.Nonce == "" {
		r.Nonce = NewNonce()
	}
	for w := &r.Wait; ; {
		if err := r.start(ctx); err != nil {
			return Answer{}, err
		}
		reply, err := r.attempt(ctx, x, call)
		_, doubtful := errors.AsType[doubtfulError](err)
		_, permanent := errors.AsType[permanentError](err)
		switch {
		case err == nil:
			return Answer{Verdict: Replied, Reply: reply}, nil
		case ctx.Err() != nil:
			return Answer{}, ctx.Err()
		case x.AtMostOnce && doubtful:
			return Answer{Verdict: Unknown, Message: err.Error()}, nil
		case x.AtMostOnce || permanent || w.Attempt > x.Retry:
			return Answer{Verdict: Failed, Message: err.Error()}, nil
		}
		w.Due, w.Started = After(backoff(x.Backoff, w.Attempt).Microseconds()), false
		w.Attempt++
		if r.Keeper != nil {
			if err := r.Keeper.Retrying(w, err.Error()); err != nil {
				return Answer{}, err
			}
		}
	}
}

// start waits out the back-off of an attempt that is not yet started.
func (r *Run) start(ctx context.Context) error {
	if r.Wait.Started {
		return nil
	}
	if err := sleepUntil(ctx, r.Wait.Due); err != nil {
		return err
	}
	r.Wait.Due, r.Wait.Started = time.Time{}, true
	if r.Keeper == nil {
		return nil
	}
	return r.Keeper.Starting(&r.Wait)
}

// backoff returns the pause after so many failures. Up to a quarter is added, so that runs which failed together do
// not come back together.
func backoff(first time.Duration, failures int) time.Duration {
	pause := cmp.Or(first, firstBackoff)
	for ; failures > 1 && pause < lastBackoff; failures-- {
		pause = min(2*pause, lastBackoff)
	}
	return max(pause, pause+rand.N(pause/4+1))
}

func (r *Run) attempt(ctx context.Context, x *core.External, call Call) (state.Supplier, error) {
	attempt := &Attempt{Key: r.Wait.Key(r.Nonce), Number: r.Wait.Attempt, Progress: r.Wait.Progress, run: r}
	defer attempt.end()
	ctx = context.WithValue(ctx, attemptKey{}, attempt)
	if x.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, x.Timeout)
		defer cancel()
	}
	reply, err := tryUntilDone(ctx, call)
	if err != nil && ctx.Err() != nil {
		err = Doubtful(fmt.Errorf("timed out after %v", x.Timeout))
	}
	return reply, err
}

// tryUntilDone makes an attempt on a goroutine of its own, so that a task which ignores ctx cannot hold the run.
func tryUntilDone(ctx context.Context, call Call) (state.Supplier, error) {
	if ctx.Done() == nil {
		return try(ctx, call)
	}
	var reply state.Supplier
	err := errors.New("the task ended its goroutine")
	done := make(chan struct{})
	go func() {
		defer close(done)
		reply, err = try(ctx, call)
	}()
	select {
	case <-done:
		return reply, err
	case <-ctx.Done():
	}
	select {
	case <-done:
		return reply, err
	case <-time.After(grace):
		return nil, ctx.Err()
	}
}
