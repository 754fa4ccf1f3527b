package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// ErrNoRun says that a namespace has no run of that ID.
var ErrNoRun = errors.New("there is no such run")

func loadRow[T any](q *session, scan func(scanner) (T, error), columns string, key Key) (row T, err error) {
	if cleanText(key.ID) != key.ID {
		return row, ErrNoRun // PostgreSQL would refuse even to look
	}
	row, err = one(q, scan, `SELECT `+columns+` FROM tarry_run WHERE namespace = $1 AND id = $2`, key.Namespace, key.ID)
	return row, orElse(err, ErrNoRun)
}

func loadRun(q *session, key Key) (Run, error) { return loadRow(q, scanRun, runColumns, key) }

const recordColumns = runColumns + `, snapshot, status, outcome, start, tasks, recent, recents`

// scanRecord reads what is in the run's own row.
func scanRecord(row scanner) (*Record, error) {
	r := &Record{}
	var start, tasks []byte
	err := row.Scan(append(r.columns(), &r.Snapshot, &r.Status, &r.Outcome, &start, &tasks,
		&r.recent.bytes, &r.recent.count)...)
	r.packed, r.taskRows = unpackTasks(tasks), true
	r.Tasks = slices.Clone(r.packed)
	if start != nil {
		r.Inbox = []Letter{Letter{ID: startID, Held: true}.open(start)}
	}
	return r, err
}

// complete adds to records of one namespace what is in the other tables, once q has been flushed.
func complete(q *session, records []*Record) {
	byID := make(map[string]*Record, len(records))
	for _, r := range records {
		byID[r.ID], r.taskRows = r, false
	}
	var id string
	for _, part := range []struct {
		needed func(*Record) bool
		query  string
		visit  func(scanner) error
	}{
		{func(r *Record) bool { return r.segments > 0 },
			`SELECT run, bytes FROM tarry_segment /*,*/ WHERE namespace = $1 AND run = $2 ORDER BY seq`,
			func(row scanner) (err error) {
				var segment []byte
				if err = row.Scan(&id, &segment); err != nil {
					return err
				}
				if r := byID[id]; r.Snapshot == nil {
					r.Snapshot = segment
				} else {
					r.Snapshot = append(r.Snapshot, segment...)
				}
				return nil
			}},
		{func(r *Record) bool { return r.Seq > 0 },
			`SELECT run, copy, ` + taskColumns + ` FROM tarry_task /*,*/ WHERE namespace = $1 AND run = $2`,
			func(row scanner) (err error) {
				var t Task
				var copied bool
				if err = row.Scan(append([]any{&id, &copied}, t.columns()...)...); err == nil {
					byID[id].addTask(t, copied)
				}
				return err
			}},
		{func(*Record) bool { return true },
			`SELECT run, id, held, event FROM tarry_inbox /*,*/ WHERE namespace = $1 AND run = $2`,
			func(row scanner) (err error) {
				var l Letter
				var packed []byte
				if err = row.Scan(&id, &l.ID, &l.Held, &packed); err == nil {
					byID[id].Inbox = append(byID[id].Inbox, l.open(packed))
				}
				return err
			}},
	} {
		for _, r := range records {
			if part.needed(r) {
				q.ask(part.visit, part.query, r.Namespace, r.ID)
			}
		}
	}
}

// sort comes after complete.
func (r *Record) sort() {
	slices.SortFunc(r.Tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.ID, b.ID))
	})
	slices.SortFunc(r.Inbox, func(a, b Letter) int { return cmp.Compare(a.ID, b.ID) })
}

// Run returns a run's row.
func (s *Store) Run(ctx context.Context, key Key) (r Run, err error) {
	err = s.read(ctx, func(q *session) (err error) {
		r, err = loadRun(q, key)
		return err
	})
	return r, err
}

// Summary returns a run with its status and its outcome alone.
func (s *Store) Summary(ctx context.Context, key Key) (r *Record, err error) {
	scan := func(row scanner) (*Record, error) {
		r := &Record{}
		return r, row.Scan(append(r.columns(), &r.Status, &r.Outcome)...)
	}
	err = s.read(ctx, func(q *session) (err error) {
		r, err = loadRow(q, scan, runColumns+`, status, outcome`, key)
		return err
	})
	return r, err
}

// Record returns a run with its state and its outcome.
func (s *Store) Record(ctx context.Context, key Key) (r *Record, err error) {
	load := func(q *session) (err error) {
		r, err = loadRow(q, scanRecord, recordColumns, key)
		return err
	}
	// A run that has ended is one row, and needs no transaction.
	if err = s.read(ctx, load); err != nil || r.State.Ended() {
		return r, err
	}
	err = s.view(ctx, func(q *session) error {
		if err := load(q); err != nil {
			return err
		}
		complete(q, []*Record{r})
		return nil
	})
	if err == nil {
		r.sort()
	}
	return r, err
}

// Program returns the stored form that has this digest, or nil.
func (s *Store) Program(ctx context.Context, namespace string, digest []byte) ([]byte, error) {
	found, err := query(ctx, s, scanOne[[]byte],
		`SELECT core FROM tarry_program WHERE namespace = $1 AND digest = $2`, namespace, digest)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}
