package engine

import (
	"context"
	"time"
)

// Await returns once a run is no longer active, whichever process drives it, or else with an error. It may also return
// for a run that was stuck for a moment, or that has been pruned.
func (s *Scheduler) Await(ctx context.Context, id string) error {
	stopped := make(chan struct{}, 1)
	active, unwatch := s.watch(id, stopped)
	defer unwatch()
	for closed := false; ; active = false {
		if !active {
			r, err := s.engine.store.Run(ctx, s.engine.key(id))
			switch {
			case s.engine.store.Transient(err) && !closed: // the scheduler goes on looking
			case err != nil || !r.State.Active():
				return err
			case closed:
				return ErrClosed
			}
		}
		select {
		case <-stopped:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-s.closed:
			closed = true // but the run may have just ended
		}
	}
}

// watch reports whether the run was so lately seen to be active that the database need not be asked.
func (s *Scheduler) watch(id string, stopped chan struct{}) (active bool, unwatch func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers[id] == nil {
		s.watchers[id] = map[chan struct{}]bool{}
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
func (s *Scheduler) stopped(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.newborn, id)
	if t := s.turns[id]; t != nil {
		t.stopped = true
	} else {
		s.tellWatchers(id)
	}
}

func (s *Scheduler) tellWatchers(id string) {
	for watcher := range s.watchers[id] {
		nudge(watcher)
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
	for _, id := range ids {
		if err == nil && !active[id] {
			s.stopped(id)
		}
	}
	return err
}
