package engine

import (
	"context"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/store"
)

// A turn is a worker's hold on one run, from the claim until a checkpoint lets it go. It is all that the scheduler and
// the run's driver know of each other. The turn's context ends if the run is lost, or the worker abandons its work.
type turn struct {
	record *store.Record

	// mail is signalled when the run may have new letters, for store.Letters to read.
	mail chan struct{}

	scheduler *Scheduler
	since     time.Time // of the first checkpoint, so that every turn makes progress
}

// yielding reports whether the run should start no more tasks, and be let go once those under way have ended. It is
// asked at each checkpoint.
func (t *turn) yielding() bool {
	if t.since.IsZero() {
		t.since = time.Now()
	}
	s := t.scheduler
	return s != nil && (s.draining.Err() != nil || time.Since(t.since) > timeSlice && s.full())
}

// lingers reports whether a run that has nothing to do until due, or until a letter comes if due is zero, should stay
// in memory. Otherwise its checkpoint lets it go.
func (t *turn) lingers(due time.Time) bool {
	return !due.IsZero() && (t.scheduler == nil || !t.yielding() && time.Until(due) <= linger)
}

// held is asked just before a task starts. It waits while the lease is in doubt, and is an error once it is lost.
func (t *turn) held(ctx context.Context) error { return context.Cause(ctx) }

// claimAndDrive works on a run, unless another worker has it, until it ends, is stuck, or is let go.
func (e *Engine) claimAndDrive(ctx context.Context, worker *store.Worker, id string, s *Scheduler) error {
	record, err := worker.Claim(e.key(id))
	if err != nil || record == nil {
		return err
	}
	t := &turn{record: record, mail: make(chan struct{}, 1), scheduler: s}
	if record.State == store.Waiting && !t.lingers(record.Ready) {
		return worker.Release(record.Key)
	}
	return e.take(ctx, t)
}

// watchInterval is how often a run in another process's hands is looked at.
const watchInterval = 50 * time.Millisecond

// Drive works on a run until it is no longer active, and stays with it while it waits. If another live process has
// the run, Drive calls watching, once, and waits for that process to finish or to die.
func (e *Engine) Drive(ctx context.Context, id string, watching func()) (err error) {
	r, err := e.store.Run(ctx, e.key(id))
	if err != nil || !r.State.Active() {
		return err
	}
	worker, err := e.store.NewWorker()
	if err != nil {
		return err
	}
	defer func() {
		if closing := worker.Close(); err == nil {
			err = closing
		}
	}()
	watching = sync.OnceFunc(watching)
	for {
		if err := worker.Sweep(ctx); err != nil {
			return err
		}
		if r, err = e.store.Run(ctx, r.Key); err != nil || !r.State.Active() {
			return err
		}
		if r.Lease == "" {
			if err := e.claimAndDrive(ctx, worker, id, nil); err != nil {
				return err
			}
			continue
		}
		watching()
		select {
		case <-time.After(watchInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
