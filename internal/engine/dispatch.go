package engine

import (
	"context"
	"errors"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/store"
)

// wholeNamespace is the plan of a worker.
type wholeNamespace struct {
	timed, lettered index
	mailed          bool // there may be letters whose runs it has not claimed
}

func (*wholeNamespace) interval() time.Duration { return pollInterval }
func (*wholeNamespace) linger() time.Duration   { return linger }
func (*wholeNamespace) fail(string, error)      {} // it has been logged, and will be tried again

// dispatch looks further each time that other workers have taken all that it found.
func (p *wholeNamespace) dispatch(s *Scheduler, news store.News) (time.Time, error) {
	p.mailed = p.mailed || news&store.Letters != 0
	w := s.worker
	for wanted := s.free(); wanted > 0; wanted *= 4 {
		f := finds{scheduler: s, wanted: wanted}
		err := p.timed.search(&f, w.Timed, w.TimedUnder(""), w.TimedByTree)
		if err == nil && p.mailed {
			err = p.lettered.search(&f, w.Lettered, w.LetteredUnder(""), w.LetteredByTree)
		}
		if err != nil {
			return time.Time{}, err
		}
		claimed, err := f.claim()
		if p.mailed = p.mailed && (f.more || err != nil); err != nil || !f.more {
			return f.next, err
		} else if claimed > 0 {
			return time.Now(), nil // once the loop has seen to the mail and the leases
		} else if s.free() == 0 || s.draining.Err() != nil {
			break
		}
	}
	return time.Time{}, nil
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

// claim begins turns for as many of the candidates as there are places for, in order. It returns how many it began, and
// the candidates that it did not come to.
func (s *Scheduler) claim(candidates []store.Candidate) (begun int, left []store.Candidate, err error) {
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
		if begun += len(records); err != nil {
			return begun, candidates, err
		}
	}
	return begun, candidates, nil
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
