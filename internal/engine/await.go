package engine

import (
	"context"
	"time"

	"github.com/tarry/tarry/internal/store"
)

// Await returns once a run is no longer active, whichever process drives it, or else with an error. It may also return
// for a run that was stuck for a moment, or that has been pruned.
func (s *Scheduler) Await(ctx context.Context, id string) error {
	_, err := s.await(ctx, id)
	return err
}

// AwaitOutcome is Await and then Engine.Outcome, whose Status it may leave out. It looks again if the run was resumed
// before that could be read.
func (s *Scheduler) AwaitOutcome(ctx context.Context, id string) (*Outcome, error) {
	for {
		record, err := s.await(ctx, id)
		if err != nil {
			return nil, err
		} else if record != nil && record.State.Ended() {
			return s.engine.outcome(ctx, record)
		}
		if outcome, err := s.engine.Outcome(ctx, id); err != nil || !outcome.State.Active() {
			return outcome, err
		}
	}
}

// A watcher is sent the record of a run that this process has stopped, or nil if another has.
type watcher chan *store.Record

func (s *Scheduler) await(ctx context.Context, id string) (*store.Record, error) {
	stopped := make(watcher, 1)
	active, unwatch := s.watch(id, stopped)
	defer unwatch()
	for closed := false; ; active = false {
		if !active {
			r, err := s.engine.store.Run(ctx, s.engine.key(id))
			switch {
			case s.engine.store.Transient(err) && !closed: // the scheduler goes on looking
			case err != nil || !r.State.Active():
				return nil, err
			case closed:
				return nil, ErrClosed
			}
		}
		select {
		case record := <-stopped:
			return record, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-s.closed:
			closed = true // but the run may have just ended
		}
	}
}

// watch reports whether the run was so lately seen to be active that the database need not be asked.
func (s *Scheduler) watch(id string, stopped watcher) (active bool, unwatch func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers[id] == nil {
		s.watchers[id] = map[watcher]bool{}
	}
	s.watchers[id][stopped] = true
	return s.turns[id] != nil || s.newborn[id], func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.watchers[id], stopped); len(s.watchers[id]) == 0 {
			delete(s.watchers, id)
		}
	}
}

func (s *Scheduler) created(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newborn[id] = true
}

// stopped tells those who await a run. If it has a turn here, that waits until it is over, and all has been printed.
func (s *Scheduler) stopped(r *store.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.turns[r.ID]; t != nil {
		t.stopped = r
	} else {
		s.tellWatchers(r.ID, r)
	}
}

func (s *Scheduler) tellWatchers(id string, r *store.Record) {
	delete(s.newborn, id)
	for w := range s.watchers[id] {
		select {
		case w <- r:
		default:
		}
	}
}

// checkWatched looks for the awaited runs that another process has stopped, all at once.
func (s *Scheduler) checkWatched() error {
	if !s.watchPace.due() {
		return nil
	}
	defer s.watchPace.rest(time.Now())
	var ids []string
	s.mu.Lock()
	for id := range s.watchers {
		if s.turns[id] == nil {
			ids = append(ids, id)
		}
	}
	s.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	active, err := s.worker.Active(s.working, ids)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		if err == nil && !active[id] {
			s.tellWatchers(id, nil)
		}
	}
	return err
}
