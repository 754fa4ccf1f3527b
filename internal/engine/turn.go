package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/tarry/tarry/internal/store"
)

const (
	// linger is the longest wait that is sat out in memory, where letting go and restoring would cost more.
	linger = 20 * time.Millisecond

	// A large run costs more to restore, and so after each commit it stays a while in case a letter comes: for several
	// times that cost, within these bounds. A letter or a wait counts as rowBytes of state.
	stayPerByte      = 500 * time.Nanosecond
	minStay, maxStay = 5 * time.Millisecond, 250 * time.Millisecond
	rowBytes         = 64

	// timeSlice is how long a busy run keeps its place while every place is taken.
	timeSlice = time.Second

	// Few of the places are for large runs, since each of those may take its whole memory limit.
	minLargePlaces, placesPerLarge = 8, 32
)

// A turn is a worker's hold on one run, from the claim until a checkpoint lets it go. It is all that the scheduler and
// the run's driver know of each other. The turn's context ends if the run is lost, or the worker abandons its work.
type turn struct {
	record *store.Record

	// mail is signalled when the run may have new letters, for store.Letters to read.
	mail chan struct{}

	scheduler *Scheduler
	lease     store.Lease
	root      string
	end       context.CancelCauseFunc
	leaving   atomic.Bool   // its last commit gives up the lease, which is therefore not missed
	stopped   *store.Record // once the run is no longer active; under the scheduler's lock
	since     time.Time     // of the first checkpoint, so that every turn makes progress

	stay      time.Duration
	committed time.Time
	large     bool
}

func stayOf(r *store.Record) time.Duration {
	stay := stayPerByte * time.Duration(len(r.Snapshot)+rowBytes*(len(r.Inbox)+len(r.Tasks)))
	if stay < minStay {
		return 0
	}
	return min(stay, maxStay)
}

// noteCommit has an idle run look again, and so be let go, once its stay is over.
func (t *turn) noteCommit(c *store.Checkpoint) {
	if t.committed = time.Now(); t.stay > 0 && c.State == store.Waiting && !c.Release {
		time.AfterFunc(t.stay, func() { nudge(t.mail) })
	}
}

// yielding reports whether the run should start no more tasks, and be let go once those under way have ended. It is
// asked at each checkpoint.
func (t *turn) yielding() bool {
	if t.since.IsZero() {
		t.since = time.Now()
	}
	s := t.scheduler
	return s.draining.Err() != nil || time.Since(t.since) > timeSlice && s.free() == 0
}

// lingers reports whether a run that has nothing to do until due, or until a letter comes if due is zero, should stay
// in memory. Otherwise its checkpoint lets it go.
func (t *turn) lingers(due time.Time) bool {
	longest := t.scheduler.plan.linger()
	return !t.yielding() && (!due.IsZero() && time.Until(due) <= longest || longest > 0 && time.Since(t.committed) < t.stay)
}

// held is asked just before a task starts. It waits while the lease is in doubt, as it is when the process has been
// paused or cut off from the database, and is an error once the run is lost.
func (t *turn) held(ctx context.Context) error {
	for s := t.scheduler; ; {
		s.mu.Lock()
		sure, renewed := s.sure, s.renewed
		s.mu.Unlock()
		if err := ctx.Err(); err != nil || time.Now().Before(sure) {
			return err
		}
		select {
		case <-renewed:
		case <-ctx.Done():
		}
	}
}

// becomeLarge waits for one of the places for large runs, which the turn then keeps to its end.
func (t *turn) becomeLarge(ctx context.Context) {
	select {
	case t.scheduler.large <- struct{}{}:
		t.large = true
	case <-ctx.Done():
	}
}

// begin gives a claimed run its turn.
func (s *Scheduler) begin(record *store.Record) {
	ctx, end := context.WithCancelCause(s.working)
	t := &turn{
		record: record, mail: make(chan struct{}, 1),
		scheduler: s, lease: store.Lease{ID: record.ID, Epoch: record.Epoch}, root: record.Root, end: end,
		stay: stayOf(record), committed: time.Now(),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.reserved, record.ID)
	s.turns[record.ID] = t
	go func() {
		if err := s.engine.take(ctx, t); err != nil {
			t.mishap(ctx, err)
		}
		if end(nil); t.large {
			<-s.large
		}
		s.mu.Lock()
		news := store.Ready
		if t.stopped == nil || s.taken() == s.places {
			news |= store.Letters // one may have come since the run last looked, or be waiting for a place
		}
		if delete(s.turns, t.lease.ID); t.stopped != nil {
			s.tellWatchers(t.lease.ID, t.stopped)
		}
		s.mu.Unlock()
		s.hear(news)
	}()
}

// mishap follows a turn that ended in an error. Its lease, if it still has it, goes at the next renewal or when the
// worker closes, and the run is then read afresh.
func (t *turn) mishap(ctx context.Context, err error) {
	s, id := t.scheduler, t.lease.ID
	switch {
	case errors.Is(err, store.ErrFenced) || errors.Is(context.Cause(ctx), store.ErrFenced) && errors.Is(err, ctx.Err()):
		s.logger.Warn("tarry: another process has taken a run over", "run", id)
	case s.working.Err() != nil && errors.Is(err, context.Canceled):
	default:
		s.logger.Error("tarry: driving a run", "run", id, "error", err)
		s.plan.fail(id, err)
		select {
		case <-time.After(troublePause):
		case <-s.draining.Done():
		}
	}
}
