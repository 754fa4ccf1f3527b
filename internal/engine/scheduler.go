package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/store"
)

const (
	// defaultLease is how long a worker on PostgreSQL may be silent before its runs are taken over.
	defaultLease = 10 * time.Second

	// pollInterval is how soon whatever comes without news is noticed, such as the death of another process.
	pollInterval = 200 * time.Millisecond

	// troublePause is how long a run is left alone after the database has failed it.
	troublePause = time.Second
)

// ErrClosed says that the scheduler has been shut down.
var ErrClosed = errors.New("the engine is closed")

// A Scheduler drives every run of its engine's namespace that has work and that it can serve. Recovery is nothing
// special: the runs of a process that has died lose their leases, and are then found like any others.
//
// A run that waits is only rows. The scheduler knows of it through two indexes, one of the times at which runs are next
// ready and one of the letters that they have not seen. One goroutine reads those, claims runs and keeps their leases.
// It looks whenever the store has news, and a few times a second regardless. Each claimed run has a goroutine for the
// length of its turn.
type Scheduler struct {
	engine *Engine
	worker *store.Worker
	places int
	large  chan struct{} // holds a token for each turn whose run is large, which keeps the worker's memory in bounds
	logger *slog.Logger
	plan   plan

	draining context.Context // ends when nothing more is to be started
	drain    context.CancelFunc
	working  context.Context // ends when tasks under way are to be abandoned
	abandon  context.CancelFunc
	deafen   func()
	wake     chan struct{}
	closed   chan struct{} // once the loop has ended

	// The loop's own.
	unserved  map[store.Service]error
	renewal   time.Time // when the leases are next renewed
	troubled  time.Time // since when the database has been failing; zero if it is not
	watchPace pace

	mu       sync.Mutex
	news     store.News
	turns    map[string]*turn
	reserved map[string]bool // the runs that have places, and are being claimed
	sure     time.Time       // until when no other worker will take its runs
	renewed  chan struct{}   // is closed when sure moves
	watchers map[string]map[watcher]bool
	newborn  map[string]bool // the runs that this process has started since the last poll, unless they have stopped
}

// A plan is which runs a scheduler is for, and what it makes of trouble.
type plan interface {
	// dispatch claims runs that have work, and returns when the next will have, or zero.
	dispatch(s *Scheduler, news store.News) (next time.Time, err error)
	interval() time.Duration // between polls
	linger() time.Duration   // the longest wait that is sat out in memory
	// fail is told of an error of the run with this ID, or if that is empty, of the scheduler's own that has lasted.
	fail(id string, err error)
}

// NewScheduler starts a scheduler that drives at most so many runs at once.
func (e *Engine) NewScheduler(places int, logger *slog.Logger) (*Scheduler, error) {
	return e.newScheduler(places, logger, &wholeNamespace{})
}

func (e *Engine) newScheduler(places int, logger *slog.Logger, p plan) (_ *Scheduler, err error) {
	s := &Scheduler{
		engine: e, places: places, logger: logger, plan: p,
		large: make(chan struct{}, max(minLargePlaces, places/placesPerLarge)),
		wake:  make(chan struct{}, 1), closed: make(chan struct{}), renewed: make(chan struct{}),
		unserved: map[store.Service]error{}, turns: map[string]*turn{}, watchers: map[string]map[watcher]bool{},
		newborn: map[string]bool{}, reserved: map[string]bool{},
	}
	s.working, s.abandon = context.WithCancel(context.Background())
	s.draining, s.drain = context.WithCancel(s.working)
	if s.worker, err = e.store.NewWorker(s.working, e.Namespace, s.term()); err != nil {
		s.abandon()
		return nil, err
	}
	s.deafen = e.store.Listen(&store.Listener{Namespace: e.Namespace, Hear: s.hear, Created: s.created, Stopped: s.stopped})
	go s.loop()
	return s, nil
}

func (s *Scheduler) term() time.Duration { return cmp.Or(s.engine.Lease, defaultLease) }

func (s *Scheduler) hear(news store.News) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.news |= news
	nudge(s.wake)
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Abandon cancels the tasks under way, and starts no more.
func (s *Scheduler) Abandon() { s.abandon() }

// Shutdown starts no more tasks, and waits for those under way to end and be recorded. When ctx ends it cancels them,
// and then returns ctx's error. It is called once.
func (s *Scheduler) Shutdown(ctx context.Context) (err error) {
	s.drain()
	nudge(s.wake)
	stop := context.AfterFunc(ctx, s.abandon)
	<-s.closed
	if !stop() {
		err = ctx.Err()
	}
	s.abandon()
	s.deafen()
	return errors.Join(err, s.worker.Close())
}

// loop goes on while the scheduler drains, since the turns that remain still need their leases and their mail.
func (s *Scheduler) loop() {
	defer close(s.closed)
	var poll, next time.Time
	timer := time.NewTimer(0)
	defer timer.Stop()
	for s.draining.Err() == nil || s.free() < s.places {
		s.mu.Lock()
		news := s.news
		s.news = 0
		s.mu.Unlock()

		err := s.keepLeases()
		if now := time.Now(); !now.Before(poll) {
			poll, news = now.Add(s.plan.interval()), store.Ready|store.Letters|store.Stopped
			err = cmp.Or(err, s.sweep())
		}
		if err == nil && news&store.Letters != 0 {
			err = s.deliverMail()
		}
		if due := !next.IsZero() && !time.Now().Before(next); due || news != 0 {
			if next = (time.Time{}); err == nil && s.draining.Err() == nil {
				next, err = s.plan.dispatch(s, news)
			}
		}
		if err == nil && news&store.Stopped != 0 {
			err = s.checkWatched()
		}
		s.weigh(err)

		wake := s.wake
		if timer.Reset(time.Until(earlier(earlier(poll, next), s.renewal))); err != nil {
			timer.Reset(s.plan.interval())
		}
		if err != nil && s.draining.Err() == nil {
			wake = nil // news would only make it fail faster
		}
		select {
		case <-timer.C:
		case <-wake:
		}
	}
}

// earlier takes a zero time to mean never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// outagePatience is how long an error that may pass by itself is borne in silence, after it has first been logged.
const outagePatience = time.Minute

// weigh logs the beginning and the end of trouble with the database, and not each failed poll between.
func (s *Scheduler) weigh(err error) {
	switch {
	case errors.Is(err, context.Canceled):
	case err == nil:
		if !s.troubled.IsZero() {
			s.logger.Info("tarry: the database is working again", "after", time.Since(s.troubled))
		}
		s.troubled = time.Time{}
	case s.troubled.IsZero() || time.Since(s.troubled) > outagePatience:
		s.logger.Error("tarry: looking for work", "error", err)
		if !s.troubled.IsZero() || !s.engine.store.Transient(err) {
			s.plan.fail("", err)
		}
		s.troubled = time.Now()
	}
}

func (s *Scheduler) sweep() error {
	s.mu.Lock()
	clear(s.newborn)
	s.mu.Unlock()
	swept, err := s.worker.Sweep(s.working)
	if swept > 0 {
		s.logger.Info("tarry: taking over the runs of workers that have gone", "workers", swept)
	}
	return err
}

// keepLeases renews the leases when that is due, and squares the turns with what the database says that the worker
// holds. A turn whose run has been taken is ended. A lease with no turn is what a failed claim or commit left, and is
// given up.
func (s *Scheduler) keepLeases() error {
	if time.Now().Before(s.renewal) {
		return nil
	}
	s.mu.Lock()
	turns := slices.Collect(maps.Values(s.turns)) // a later one may have been claimed after the leases were read
	s.mu.Unlock()
	leases, until, err := s.worker.Renew(s.working)
	if err != nil {
		return err
	}
	s.renewal = time.Now().Add(min(s.term()/5, time.Second))
	held, stray := make(map[store.Lease]bool, len(leases)), []store.Lease(nil)
	s.mu.Lock()
	for _, lease := range leases {
		if held[lease] = true; s.turns[lease.ID] == nil && !s.reserved[lease.ID] {
			stray = append(stray, lease)
		}
	}
	for _, t := range turns {
		if !held[t.lease] && !t.leaving.Load() {
			t.end(store.ErrFenced)
		}
	}
	close(s.renewed)
	s.sure, s.renewed = until, make(chan struct{})
	s.mu.Unlock()
	for _, lease := range stray {
		err = cmp.Or(err, s.worker.Release(lease))
	}
	return err
}

func (s *Scheduler) deliverMail() error {
	if s.free() == s.places {
		return nil
	}
	ids, err := s.worker.Mailed(s.working)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		if t := s.turns[id]; t != nil {
			nudge(t.mail)
		}
	}
	return err
}

// free returns how many more runs may be claimed.
func (s *Scheduler) free() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.places - s.taken()
}

func (s *Scheduler) taken() int { return len(s.turns) + len(s.reserved) }

// A pace keeps a chore whose cost has no bound to a small share of the time.
type pace struct{ next time.Time }

func (p *pace) due() bool { return !time.Now().Before(p.next) }

// rest is told when the chore began, once it is done.
func (p *pace) rest(began time.Time) { p.next = time.Now().Add(20 * time.Since(began)) }
