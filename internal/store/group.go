package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
)

// A write is one caller's share of a transaction. It has one of step, birth and do.
type write struct {
	step  *step
	birth *birth
	do    func(*session) error
	slow  bool // do waits for a program

	err   error
	alone bool // its group failed through no known fault of its own, and wrote nothing
	done  chan struct{}
}

// A queue commits the writes that have gathered while it was committing the last, together.
type queue struct {
	store *Store

	mu      sync.Mutex
	waiting []*write
	busy    bool // some goroutine is emptying it
}

// write calls do in a transaction, and returns once that is on the disk. If do fails, none of its changes are made.
// It is called again if another transaction was in the way.
func (s *Store) write(do func(*session) error) error {
	if s.tx != nil {
		return s.join(do)
	}
	return repeat(context.Background(), func() error { return s.enqueue(&write{do: do}) }, s.contended)
}

// enqueue tries a write once. SQLite has one writer, and so one queue for everything. On PostgreSQL, checkpoints that
// lock variables queue apart from those that never wait, and other writes have transactions of their own.
func (s *Store) enqueue(w *write) error {
	line := s.plain
	if w.do != nil {
		line = s.other
	} else if w.step != nil && w.step.shares() {
		line = s.sharing
	}
	if line != nil {
		line.pass(w)
	}
	if line == nil || w.alone {
		s.commitGroup([]*write{w})
	}
	return w.err
}

func (l *queue) pass(w *write) {
	w.done = make(chan struct{})
	l.mu.Lock()
	l.waiting = append(l.waiting, w)
	leading := !l.busy
	l.busy = true
	l.mu.Unlock()
	// What comes meanwhile is left to a new goroutine, so that a lone writer needs none, and none waits for later ones.
	if leading && l.commit() {
		go func() {
			for l.commit() {
			}
		}()
	}
	<-w.done
}

// A write's weight is its bytes, or what its rows or its waiting cost in those terms. A group takes heavy writes only up
// to maxGroupWeight, and light ones go ahead of the rest, so that a few large runs slow the others but little.
const (
	maxGroup       = 1024 // writes
	maxGroupWeight = 16 << 20
	lightWeight    = 64 << 10
	rowWeight      = 16 << 10
	slowWeight     = maxGroupWeight / 32
)

// commit commits one group, and reports whether more is waiting.
func (l *queue) commit() (more bool) {
	l.mu.Lock()
	var group []*write
	total := 0
	l.waiting = slices.DeleteFunc(l.waiting, func(w *write) bool {
		weight := w.weight()
		if len(group) == maxGroup || weight > lightWeight && total >= maxGroupWeight {
			return false
		} else if weight > lightWeight {
			total += weight
		}
		group = append(group, w)
		return true
	})
	l.mu.Unlock()

	l.store.commitGroup(group)
	for _, w := range group {
		close(w.done)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy = len(l.waiting) > 0
	return l.busy
}

func (w *write) weight() int {
	switch {
	case w.step != nil:
		t := w.step
		return t.size() + rowWeight*(len(t.Children)+len(t.Sent)+len(t.Consumed)+len(t.taskRows)+len(t.endedRows))
	case w.birth != nil:
		return len(w.birth.Start.Data)
	case w.slow:
		return slowWeight
	}
	return 0
}

// commitGroup first supposes that no run has changed hands, which lets the whole transaction be sent at once. If one
// has, or if any shares variables, it locks and looks before it writes, and leaves out those that fail.
func (s *Store) commitGroup(group []*write) {
	careful := slices.ContainsFunc(group, func(w *write) bool { return w.step != nil && (w.step.shares() || w.step.doubt) })
	kind := writing
	if len(group) == 1 && group[0].step != nil && !careful {
		kind = loneStep
	}
	err := s.transact(context.Background(), kind, func(q *session) error { return writeGroup(q, group, careful) })
	if errors.Is(err, errMoved) {
		err = s.transact(context.Background(), writing, func(q *session) error { return writeGroup(q, group, true) })
	}
	for _, w := range group {
		if w.step != nil {
			w.err = w.step.refusal
		}
		if err != nil {
			w.err, w.alone = err, len(group) > 1 && w.do == nil && s.fate(err) != interrupted
		}
	}
}

func writeGroup(q *session, group []*write, careful bool) error {
	if len(group) == 1 && group[0].do != nil {
		return group[0].do(q)
	}
	var steps []*step
	var births []*birth
	for _, w := range group {
		if w.err = nil; w.step != nil {
			steps = append(steps, w.step)
		} else if w.birth != nil {
			births = append(births, w.birth)
		}
	}
	if err := writeSteps(q, steps, careful); err != nil {
		return err
	}
	writeBirths(q, births)
	for _, w := range group {
		if w.do == nil {
			continue
		}
		var lost error
		if w.err, lost = q.isolate(w.do); lost != nil {
			return lost
		}
	}
	return nil
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID))
}
