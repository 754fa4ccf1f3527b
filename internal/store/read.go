package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"
)

// ErrNoRun says that a namespace has no run of that ID.
var ErrNoRun = errors.New("there is no such run")

func loadRun(q *session, key Key) (Run, error) {
	r, err := scanRun(q.row(`SELECT `+runColumns+` FROM tarry_run WHERE namespace = $1 AND id = $2`,
		key.Namespace, key.ID))
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNoRun
	}
	return r, err
}

func loadRecord(q *session, key Key) (_ *Record, err error) {
	var r Record
	if r.Run, err = loadRun(q, key); err != nil {
		return nil, err
	}
	err = q.row(`SELECT outcome, snapshot FROM tarry_run WHERE namespace = $1 AND id = $2`, key.Namespace, key.ID).
		Scan(&r.Outcome, &r.Snapshot)
	if err != nil {
		return nil, err
	}
	r.Tasks, err = collect(q, scanTask,
		`SELECT `+taskColumns+` FROM tarry_task WHERE namespace = $1 AND run = $2 ORDER BY number`, key.Namespace, key.ID)
	if err != nil {
		return nil, err
	}
	r.Inbox, err = collect(q, scanLetter,
		`SELECT id, `+eventColumns+` FROM tarry_inbox WHERE namespace = $1 AND run = $2 ORDER BY id`,
		key.Namespace, key.ID)
	return &r, err
}

// Run returns a run's row.
func (s *Store) Run(ctx context.Context, key Key) (r Run, err error) {
	err = s.read(ctx, func(q *session) (err error) {
		r, err = loadRun(q, key)
		return err
	})
	return r, err
}

// Record returns a run with its state and its outcome.
func (s *Store) Record(ctx context.Context, key Key) (r *Record, err error) {
	err = s.read(ctx, func(q *session) (err error) {
		r, err = loadRecord(q, key)
		return err
	})
	return r, err
}

// Runs returns the newest runs of a namespace, newest first. A limit of zero means all.
func (s *Store) Runs(ctx context.Context, namespace string, limit int) (runs []Run, err error) {
	err = s.read(ctx, func(q *session) (err error) {
		runs, err = collect(q, scanRun,
			`SELECT `+runColumns+` FROM tarry_run WHERE namespace = $1 ORDER BY created DESC LIMIT $2`,
			namespace, orAll(limit))
		return err
	})
	return runs, err
}

func orAll(limit int) int64 {
	if limit == 0 {
		return math.MaxInt64
	}
	return int64(limit)
}

// Journal returns the latest events of a run, in order, and how many came before them. A limit of zero means all.
func (s *Store) Journal(ctx context.Context, key Key, limit int) (events []Event, earlier int, err error) {
	scan := func(row scanner) (e Event, err error) {
		err = row.Scan(e.columns()...)
		return e, err
	}
	err = s.read(ctx, func(q *session) error {
		var total int64
		err := q.row(`SELECT count(*) FROM tarry_journal WHERE namespace = $1 AND run = $2`, key.Namespace, key.ID).
			Scan(&total)
		if err != nil {
			return err
		}
		earlier = int(max(total-orAll(limit), 0))
		events, err = collect(q, scan, `SELECT `+eventColumns+` FROM tarry_journal WHERE namespace = $1 AND run = $2
			ORDER BY seq, part LIMIT $3 OFFSET $4`, key.Namespace, key.ID, total, earlier)
		return err
	})
	return events, earlier, err
}

// Program returns the stored form that has this digest, or nil.
func (s *Store) Program(ctx context.Context, namespace string, digest []byte) (stored []byte, err error) {
	err = s.read(ctx, func(q *session) error {
		return q.row(`SELECT core FROM tarry_program WHERE namespace = $1 AND digest = $2`,
			namespace, digest).Scan(&stored)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return stored, err
}

// A Candidate is an active run that no worker holds.
type Candidate struct {
	ID, Entry string
	Program   []byte
	Ready     time.Time
}

// Unclaimed returns up to limit candidates in the order in which they have work, starting after the given one.
func (s *Store) Unclaimed(
	ctx context.Context, namespace string, after Candidate, limit int,
) (found []Candidate, err error) {
	scan := func(row scanner) (c Candidate, err error) {
		err = row.Scan(&c.ID, &c.Entry, &c.Program, (*instant)(&c.Ready))
		return c, err
	}
	err = s.read(ctx, func(q *session) (err error) {
		found, err = collect(q, scan, `SELECT id, entry, program, ready FROM tarry_run
			WHERE namespace = $1 AND lease IS NULL AND ready IS NOT NULL AND ready >= $2 AND (ready > $2 OR id > $3)
			ORDER BY ready, id LIMIT $4`, namespace, after.Ready.UnixMicro(), after.ID, limit)
		return err
	})
	return found, err
}
