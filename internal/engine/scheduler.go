package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/store"
)

const (
	// pollInterval is how soon the work of another process, or its death, is noticed.
	pollInterval = 200 * time.Millisecond

	// linger is the longest wait that is sat out in memory, where letting go and restoring would cost more.
	linger = 20 * time.Millisecond

	// timeSlice is how long a busy run keeps its place while every place is taken.
	timeSlice = time.Second

	// troublePause is how long a run is left alone after the database has failed it.
	troublePause = time.Second

	candidatePage = 256
)

// ErrClosed says that the scheduler has been shut down.
var ErrClosed = errors.New("the engine is closed")

// A Scheduler drives every run of its engine's namespace that has work and that it can serve. Recovery is nothing
// special: the runs of a process that has died lose their leases, and are then found like any others.
//
// A run that waits is only rows. The scheduler knows of it through an index of the times at which runs are next ready.
type Scheduler struct {
	engine *Engine
	worker *store.Worker
	places int
	logger *slog.Logger

	draining context.Context // ends when nothing more is to be started
	drain    context.CancelFunc
	working  context.Context // ends when tasks under way are to be abandoned
	abandon  context.CancelFunc
	active   sync.WaitGroup
	wake     chan struct{}
	closed   chan struct{}

	unserved map[service]bool // the dispatching goroutine's

	mu       sync.Mutex
	driving  map[string]bool
	watchers map[string]map[chan struct{}]bool
}

// A service is an entry of a stored program.
type service struct{ digest, entry string }

// NewScheduler starts a scheduler that drives at most so many runs at once.
func (e *Engine) NewScheduler(places int, logger *slog.Logger) (*Scheduler, error) {
	worker, err := e.store.NewWorker()
	if err != nil {
		return nil, err
	}
	s := &Scheduler{
		engine: e, worker: worker, places: places, logger: logger,
		wake: make(chan struct{}, 1), closed: make(chan struct{}), unserved: map[service]bool{},
		driving: map[string]bool{}, watchers: map[string]map[chan struct{}]bool{},
	}
	s.working, s.abandon = context.WithCancel(context.Background())
	s.draining, s.drain = context.WithCancel(s.working)
	s.active.Go(s.loop)
	return s, nil
}

// Wake makes the scheduler look for work now.
func (s *Scheduler) Wake() { nudge(s.wake) }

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
	stop := context.AfterFunc(ctx, s.abandon)
	s.active.Wait()
	if !stop() {
		err = ctx.Err()
	}
	s.abandon()
	close(s.closed)
	return errors.Join(err, s.worker.Close())
}

func (s *Scheduler) loop() {
	var swept time.Time
	for s.draining.Err() == nil {
		if time.Since(swept) >= pollInterval {
			swept = time.Now()
			s.report("looking for dead workers", s.worker.Sweep(s.draining))
		}
		pause, err := s.dispatch()
		s.report("looking for work", err)
		select {
		case <-time.After(min(pause, pollInterval)):
		case <-s.wake:
		case <-s.draining.Done():
		}
	}
}

func (s *Scheduler) report(doing string, err error, details ...any) {
	if err != nil && !errors.Is(err, context.Canceled) {
		s.logger.Error("tarry: "+doing, append(details, "error", err)...)
	}
}

// dispatch starts the runs that are ready, longest ready first, and returns how long until the next one is.
func (s *Scheduler) dispatch() (time.Duration, error) {
	for after := (store.Candidate{}); !s.full(); {
		page, err := s.engine.store.Unclaimed(s.draining, s.engine.Namespace, after, candidatePage)
		if err != nil {
			return pollInterval, err
		}
		for _, after = range page {
			if pause := time.Until(after.Ready); pause > 0 {
				return pause, nil
			}
			if s.serves(after) {
				s.launch(after.ID)
			}
		}
		if len(page) < candidatePage {
			break
		}
	}
	return pollInterval, nil
}

// serves is true of a program that is damaged too, so that its runs are claimed and found to be stuck.
func (s *Scheduler) serves(c store.Candidate) bool {
	key := service{string(c.Program), c.Entry}
	if s.unserved[key] {
		return false
	}
	err := s.engine.checkServed(s.draining, c.Program, c.Entry)
	if _, lacking := errors.AsType[diag.List](err); lacking || errors.Is(err, core.ErrTooNew) {
		s.unserved[key] = true
		s.logger.Warn("tarry: leaving a program's runs to other workers", "run", c.ID, "reason", err)
		return false
	}
	return true
}

func (s *Scheduler) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.driving) >= s.places
}

func (s *Scheduler) launch(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.driving[id] || len(s.driving) >= s.places || s.draining.Err() != nil {
		return
	}
	s.driving[id] = true
	s.active.Go(func() {
		s.drive(id)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.driving, id)
		for watcher := range s.watchers[id] {
			nudge(watcher)
		}
		s.Wake()
	})
}

func (s *Scheduler) drive(id string) {
	err := s.engine.claimAndDrive(s.working, s.worker, id, s)
	// The fate of a commit that failed is unknown, so the run is let go, and later read afresh.
	for err != nil {
		s.report("driving a run", err, "run", id)
		select {
		case <-time.After(troublePause):
			err = s.worker.Release(s.engine.key(id))
		case <-s.draining.Done():
			return // closing the worker lets it go
		}
	}
}

// Await returns once a run is no longer active, whichever process drives it.
func (s *Scheduler) Await(ctx context.Context, id string) error {
	changed := make(chan struct{}, 1)
	defer s.watch(id, changed)()
	for closed := false; ; {
		r, err := s.engine.store.Run(ctx, s.engine.key(id))
		if err != nil || !r.State.Active() {
			return err
		} else if closed {
			return ErrClosed
		}
		select {
		case <-changed:
		case <-time.After(min(max(time.Until(r.Ready), pollInterval), time.Minute)):
		case <-ctx.Done():
			return ctx.Err()
		case <-s.closed:
			closed = true // but the run may have just ended
		}
	}
}

func (s *Scheduler) watch(id string, changed chan struct{}) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers[id] == nil {
		s.watchers[id] = map[chan struct{}]bool{}
	}
	s.watchers[id][changed] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.watchers[id], changed); len(s.watchers[id]) == 0 {
			delete(s.watchers, id)
		}
	}
}
