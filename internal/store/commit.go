package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrFenced says that the run has changed hands, and that nothing was written.
var ErrFenced = errors.New("another process has taken the run over")

// ErrTooLarge says that a checkpoint was not written, and never could be.
var ErrTooLarge = fmt.Errorf("the run's state and events come to more than %d MiB, the most that one commit holds", maxStep>>20)

// maxStep is under both SQLite's limit on a row and PostgreSQL's on a message, with room for the rest of a group.
const maxStep = 900 << 20

// A Checkpoint is all that one commit changes.
type Checkpoint struct {
	State   State
	Ready   time.Time // when it next has work without a letter, if ever
	Release bool      // gives up the lease, as any state that is not active does
	Steps   int64

	Snapshot []byte // replaces the last and its segments; nil keeps them
	Segment  []byte // follows them, in a checkpoint that has no Snapshot
	Status   []byte // nil keeps the last
	Outcome  []byte
	Progress bool // the run has moved, so earlier takeovers no longer count against it

	// Afresh first empties the journal and drops the snapshot and every task. Letters stay.
	Afresh bool
	Nonce  string // if not empty, replaces the run's

	Events   []Event
	Consumed []int64 // letters that have been applied
	Held     []int64 // letters that stay, but wake the run no more: signals that nothing waits for yet
	Posted   []Event // held letters for whoever drives the run next
	Ended    []string
	Tasks    []Task // new or changed

	Sent     []Post   // to other runs of the namespace: an outcome to a parent, a cancel to a child
	Children []NewRun // of the run's own program; the store fills in Namespace, Program, Code, File, Parent and Root

	Reads  []Read  // all must still be current, or else the error is ErrConflict
	Writes []Write // each that changes its variable wakes the runs parked on it, this one included
	Parks  []Var   // among Reads; the run gets a letter of KindWake when one next changes
}

// Commit writes a checkpoint of a claimed run, and brings r up to date. After ErrConflict or ErrTooLarge nothing has
// been written, and r is as good as before. After any other error the run must be claimed and read again.
// A run that ends loses its state, its tasks and its letters.
//
// If the connection fails, Commit waits for the database to come back, and then learns from the run's row whether the
// checkpoint was written. So a restart of the server costs no task that had finished.
func (s *Store) Commit(r *Run, c *Checkpoint) error {
	if r.Lease == "" {
		return ErrFenced
	}
	return s.settle(r, newStep(r, c))
}

func (s *Store) settle(r *Run, t *step) error {
	if t.size() > maxStep {
		return ErrTooLarge
	}
	err := repeat(r.holder.context(), func() error { return s.enqueue(&write{step: t}) }, func(err error) bool {
		t.doubt = t.doubt || s.fate(err) == interrupted
		return s.Transient(err)
	})
	if err == nil {
		*r = t.to
	}
	return err
}

// CommitLocked is for a transaction that has met a conflict. It locks the run and the variables in footprint, calls
// body at most once, and commits the checkpoint that body returns, unless that is nil. Body may use the store only through
// fetch. It must return within BriefHold: Reserve is for longer work.
// ErrConflict is possible only if it strays outside footprint, or the connection fails.
func (s *Store) CommitLocked(r *Run, footprint []Var, body func(fetch Fetch) (*Checkpoint, error)) error {
	var t *step
	var called bool
	do := func(q *session) error {
		held := &step{from: r}
		lockRuns(q, []*step{held})
		locked, err := lockVars(q, placesOf(r.Namespace, footprint))
		if err != nil || held.refusal != nil || r.Lease == "" {
			return cmp.Or(err, ErrFenced)
		} else if locked.reservedAgainst(r.ID) {
			return errReserved
		}
		called = true
		c, err := body(func(v Var, log []Read) (Value, error) {
			value, err := fetch(q, r.Namespace, v, log)
			if s.Transient(err) {
				err = ErrConflict
			}
			return value, err
		})
		if err != nil || c == nil {
			return err
		}
		t = newStep(r, c)
		return writeStep(q, t)
	}
	err := repeat(r.holder.context(), func() error { return s.enqueue(&write{do: do, slow: true}) },
		func(err error) bool { return !called && s.Transient(err) })
	switch {
	case t != nil && s.Transient(err):
		t.doubt = true
		return s.settle(r, t)
	case t != nil && err == nil:
		*r = t.to
	case called && s.Transient(err):
		return nil // there was nothing to write
	}
	return err
}

// An Upgrade is the code that a run moves to.
type Upgrade struct {
	Program, Code []byte // as in Run
	File          string
	Stored        []byte
}

// Swap moves a run that has not ended to other code, and writes c, in one commit that needs no lease. A worker that has
// the run loses it. The error is ErrFenced if the run has had a commit since r was read.
func (s *Store) Swap(r Run, u Upgrade, c *Checkpoint) error {
	return s.write(func(q *session) error {
		moved, err := one(q, scanRecord, `UPDATE tarry_run SET program = $1, code = $2, file = $3, epoch = epoch + 1,
				lease = NULL
			WHERE namespace = $4 AND id = $5 AND seq = $6 AND nonce = $7 AND NOT `+hasEnded+` RETURNING `+recordColumns,
			u.Program, u.Code, cleanText(u.File), r.Namespace, r.ID, r.Seq, r.Nonce)
		if err != nil {
			return orElse(err, ErrFenced)
		}
		if err := addProgram(q, r.Namespace, u.Program, u.Stored); err != nil {
			return err
		}
		return writeStep(q, newStep(&moved.Run, c))
	})
}

func writeStep(q *session, t *step) error {
	if t.size() > maxStep {
		return ErrTooLarge
	}
	err := writeSteps(q, []*step{t}, true)
	return cmp.Or(err, t.refusal)
}

// context ends when the commits of a worker, which may be nil, are to wait for the database no longer.
func (w *Worker) context() context.Context {
	if w == nil {
		return context.Background()
	}
	return w.ctx
}
