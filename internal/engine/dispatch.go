package engine

import (
	"context"
	"errors"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/store"
)

// The first page of candidates is short, since most often the first is not yet due.
const firstPage, longestPage = 8, 512

// wholeNamespace is the plan of a worker.
type wholeNamespace struct {
	timed, lettered cursor
	lettersFirst    bool
}

// A cursor remembers how far an index begins with runs that the worker cannot serve. However many those are, they are
// read only now and then, in case a run that it can serve has come among them.
type cursor struct {
	floor store.Candidate
	pace
}

func (*wholeNamespace) interval() time.Duration { return pollInterval }
func (*wholeNamespace) linger() time.Duration   { return linger }
func (*wholeNamespace) fail(string, error)      {} // it has been logged, and will be tried again

// dispatch lets each index go first in turn, so that neither kind of work starves the other.
func (p *wholeNamespace) dispatch(s *Scheduler, news store.News) (next time.Time, err error) {
	if news&store.Letters == 0 {
		return p.timed.scan(s, s.worker.Timed)
	}
	if p.lettersFirst = !p.lettersFirst; p.lettersFirst {
		_, err = p.lettered.scan(s, s.worker.Lettered)
	}
	if err == nil {
		next, err = p.timed.scan(s, s.worker.Timed)
	}
	if err == nil && !p.lettersFirst {
		_, err = p.lettered.scan(s, s.worker.Lettered)
	}
	return next, err
}

// scan claims runs from an index until every place is taken, or it comes to one that is not yet due, whose time it
// returns.
func (c *cursor) scan(
	s *Scheduler, read func(context.Context, store.Candidate, int) ([]store.Candidate, error),
) (next time.Time, err error) {
	began, afresh := time.Now(), c.due()
	if afresh {
		c.floor = store.Candidate{}
	}
	for after, size, unserved := c.floor, firstPage, true; s.free() > 0 && next.IsZero(); size = min(8*size, longestPage) {
		page, err := read(s.draining, after, size)
		if err != nil {
			return next, err
		}
		var ready, inactive []store.Candidate
		for _, after = range page {
			if after.Letter == 0 && after.Ready.After(time.Now()) {
				next = after.Ready
				break
			}
			switch {
			case !after.State.Active():
				inactive, unserved = append(inactive, after), false
			case s.refusal(after) == nil:
				ready, unserved = append(ready, after), false
			case unserved:
				if c.floor = after; afresh {
					c.rest(began)
				}
			}
		}
		if len(inactive) > 0 {
			err = s.worker.Shelve(inactive)
		}
		if err = errors.Join(err, s.keepLeases(), s.claim(ready)); err != nil || len(page) < size {
			return next, err
		}
	}
	return next, nil
}

// refusal says why a run is to be left to other workers. It is nil for a program that is damaged, so that its runs are
// claimed and found to be stuck.
func (s *Scheduler) refusal(c store.Candidate) error {
	if err := s.unserved[c.Service]; err != nil {
		return err
	}
	err := s.engine.checkServed(s.draining, c.Service)
	if _, lacking := errors.AsType[diag.List](err); !lacking && !errors.Is(err, core.ErrTooNew) {
		return nil
	}
	if s.worker.Decline(c.Service, err.Error()) == nil { // or else that is tried again at the next look
		s.unserved[c.Service] = err
		s.logger.Warn("tarry: leaving a program's runs to other workers", "run", c.ID, "reason", err)
	}
	return err
}

// claim begins turns for as many of the candidates as there are places for, in order.
func (s *Scheduler) claim(candidates []store.Candidate) error {
	for s.draining.Err() == nil {
		var wanted []store.Candidate
		for ; len(candidates) > 0 && s.free() > 0; candidates = candidates[1:] {
			if c := candidates[0]; c.Lease == "" && s.reserve(c.ID, 0) {
				wanted = append(wanted, c)
			}
		}
		if len(wanted) == 0 {
			break
		}
		records, err := s.worker.Claim(wanted)
		claimed := make(map[string]*store.Record, len(records))
		for _, record := range records {
			claimed[record.ID] = record
		}
		for _, c := range wanted {
			if record := claimed[c.ID]; record != nil {
				s.begin(record)
			} else {
				s.unreserve(c.ID)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Start is Engine.Start. While most places are free, so that no other run can be waiting for one, the commit that
// stores the run claims it too.
func (s *Scheduler) Start(ctx context.Context, o *Order) (store.Run, error) {
	return s.engine.start(ctx, o, func(r store.Run, program []byte, start store.Event) (store.Run, error) {
		if !s.reserve(o.ID, (s.places+1)/2) {
			return s.engine.store.Create(r, program, start)
		}
		r, claimed, err := s.worker.Create(r, program, start)
		if claimed != nil {
			s.begin(claimed)
		} else {
			s.unreserve(o.ID)
			s.hear(store.Ready | store.Letters) // it may have been passed over meanwhile
		}
		return r, err
	})
}

// reserve keeps a place for a run that is about to be claimed, provided that so many others stay free. Either begin or
// unreserve follows.
func (s *Scheduler) reserve(id string, spare int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Err() != nil || s.taken()+spare >= s.places || s.turns[id] != nil || s.reserved[id] {
		return false
	}
	s.reserved[id] = true
	return true
}

func (s *Scheduler) unreserve(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.reserved, id)
}
