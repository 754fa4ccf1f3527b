package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ErrNoRun says that a namespace has no run of that ID.
var ErrNoRun = errors.New("there is no such run")

// orElse returns absent in place of the error that says that there was no row.
func orElse(err, absent error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return absent
	}
	return err
}

func loadRun(q *session, key Key) (Run, error) {
	r, err := scanRun(q.row(`SELECT `+runColumns+` FROM tarry_run WHERE namespace = $1 AND id = $2`,
		key.Namespace, key.ID))
	return r, orElse(err, ErrNoRun)
}

func loadRecord(q *session, key Key) (_ *Record, err error) {
	var r Record
	err = q.row(`SELECT `+runColumns+`, snapshot, status, outcome FROM tarry_run WHERE namespace = $1 AND id = $2`,
		key.Namespace, key.ID).Scan(append(r.columns(), &r.Snapshot, &r.Status, &r.Outcome)...)
	if err != nil || r.State.Ended() {
		return &r, orElse(err, ErrNoRun)
	}
	if r.segments > 0 {
		r.Segments, err = collect(q, scanOne[[]byte],
			`SELECT bytes FROM tarry_segment WHERE namespace = $1 AND run = $2 ORDER BY seq`, key.Namespace, key.ID)
		if err != nil {
			return nil, err
		}
	}
	if r.Snapshot == nil && len(r.Segments) > 0 {
		r.Snapshot, r.Segments = r.Segments[0], r.Segments[1:]
	}
	r.Tasks, err = collect(q, scanTask,
		`SELECT `+taskColumns+` FROM tarry_task WHERE namespace = $1 AND run = $2 ORDER BY number`, key.Namespace, key.ID)
	if err != nil {
		return nil, err
	}
	r.Inbox, err = collect(q, scanLetter,
		`SELECT id, held, event FROM tarry_inbox WHERE namespace = $1 AND run = $2 ORDER BY id`, key.Namespace, key.ID)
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

// Journal returns the latest events of a run, in order, and how many came before them. A limit of zero means all.
func (s *Store) Journal(ctx context.Context, key Key, limit int) (events []Event, earlier int, err error) {
	var total int
	var commits [][]byte
	err = s.read(ctx, func(q *session) error {
		err := q.row(`SELECT coalesce(sum(count), 0) FROM tarry_journal WHERE namespace = $1 AND run = $2`,
			key.Namespace, key.ID).Scan(&total)
		if err == nil {
			commits, err = collect(q, scanOne[[]byte], `SELECT events FROM tarry_journal WHERE namespace = $1 AND run = $2
				ORDER BY seq DESC LIMIT $3`, key.Namespace, key.ID, orAll(limit))
		}
		return err
	})
	for i := len(commits) - 1; i >= 0 && err == nil; i-- {
		events, err = unpackEvents(events, commits[i])
	}
	events = events[max(int64(len(events))-orAll(limit), 0):]
	return events, total - len(events), err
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
