package store

import (
	"errors"
	"time"
)

// ErrFenced says that the run has changed hands, and that nothing was written.
var ErrFenced = errors.New("another process has taken the run over")

// Create adds a run, ready to start, with its program's stored form and its first event, and returns it. If the key
// is taken it changes nothing, and returns the run that has it. Only the fields before State are read.
func (s *Store) Create(r Run, program []byte, start Event) (stored Run, err error) {
	err = s.write(func(q *session) error {
		created, err := q.change(`INSERT INTO tarry_run (namespace, id, nonce, program, code, file, entry, input, grants,
				state, seq, epoch, takeovers, steps, ready, created, updated)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'running', 0, 0, 0, 0, $10, $10, $10) ON CONFLICT DO NOTHING`,
			r.Namespace, r.ID, r.Nonce, r.Program, r.Code, r.File, r.Entry, r.Input, r.Grants, instant(start.At))
		if created {
			err = addProgram(q, r.Namespace, r.Program, program)
		}
		if created && err == nil {
			err = post(q, r.Key, start)
		}
		if err == nil {
			stored, err = loadRun(q, r.Key)
		}
		return err
	})
	return stored, err
}

// addProgram looks first, so as not to hand the database a large program for each run of it.
func addProgram(q *session, namespace string, digest, program []byte) error {
	var found int
	err := q.row(`SELECT count(*) FROM tarry_program WHERE namespace = $1 AND digest = $2`, namespace, digest).Scan(&found)
	if err != nil || found > 0 {
		return err
	}
	return q.exec(`INSERT INTO tarry_program (namespace, digest, core) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		namespace, digest, program)
}

func post(q *session, key Key, e Event) error {
	return q.exec(`INSERT INTO tarry_inbox (namespace, run, `+eventColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		append([]any{key.Namespace, key.ID}, e.columns()...)...)
}

// Revive makes a stuck run ready again, under these grants, and notes that in its journal. It does nothing to any other.
func (s *Store) Revive(key Key, grants string, note Event) error {
	return s.write(func(q *session) error {
		revived, err := q.change(`UPDATE tarry_run SET grants = $1, ready = $2, updated = $2,
				state = 'running', outcome = NULL, takeovers = 0, seq = seq + 1
			WHERE namespace = $3 AND id = $4 AND state = 'stuck'`, grants, instant(note.At), key.Namespace, key.ID)
		if !revived {
			return err
		}
		r, err := loadRun(q, key)
		if err != nil {
			return err
		}
		return record(q, key, r.Seq, []Event{note})
	})
}

// A Checkpoint is all that one commit changes.
type Checkpoint struct {
	State   State
	Ready   time.Time // if State is active
	Release bool      // gives up the lease, as any state that is not active does
	Steps   int64

	Snapshot []byte // nil keeps the last
	Outcome  []byte
	Progress bool // the run has moved, so earlier takeovers no longer count against it

	Events   []Event
	Consumed []int64 // letters that have been applied
	Posted   []Event // letters for whoever drives the run next
	Ended    []string
	Tasks    []Task // new or changed
}

// Commit writes a checkpoint of a claimed run, and brings r up to date. After any error, r is no longer to be used:
// the run must be claimed and read again.
func (s *Store) Commit(r *Run, c *Checkpoint) error {
	next := *r
	next.State, next.Ready, next.Steps, next.Seq, next.Updated = c.State, c.Ready, c.Steps, r.Seq+1, time.Now()
	if !c.State.Active() {
		next.Ready = time.Time{}
	}
	if c.Release || !c.State.Active() {
		next.Lease = ""
	}
	if c.Progress {
		next.Takeovers = 0
	}
	err := s.write(func(q *session) error {
		held, err := q.change(`UPDATE tarry_run SET state = $1, ready = $2, steps = $3, seq = $4, updated = $5,
				lease = nullif($6, ''), takeovers = $7, outcome = $8,
				snapshot = CASE WHEN $1 IN ('done', 'failed') THEN NULL ELSE coalesce($9, snapshot) END
			WHERE namespace = $10 AND id = $11 AND epoch = $12 AND seq = $13 AND lease IS NOT NULL`,
			string(next.State), instant(next.Ready), next.Steps, next.Seq, instant(next.Updated),
			next.Lease, next.Takeovers, orNull(c.Outcome), orNull(c.Snapshot), r.Namespace, r.ID, r.Epoch, r.Seq)
		if !held {
			return orFenced(err)
		}
		if err := record(q, r.Key, next.Seq, c.Events); err != nil {
			return err
		}
		if err := c.changeInbox(q, r.Key); err != nil {
			return err
		}
		return c.changeTasks(q, r.Key)
	})
	if err == nil {
		*r = next
	}
	return err
}

// orNull spells out what drivers differ on: whether a nil slice is null or empty.
func orNull(data []byte) any {
	if data == nil {
		return nil
	}
	return data
}

func orFenced(err error) error {
	if err == nil {
		return ErrFenced
	}
	return err
}

func record(q *session, key Key, seq int64, events []Event) error {
	for part, e := range events {
		err := q.exec(`INSERT INTO tarry_journal (namespace, run, seq, part, `+eventColumns+`)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			append([]any{key.Namespace, key.ID, seq, part}, e.columns()...)...)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Checkpoint) changeInbox(q *session, key Key) error {
	for _, id := range c.Consumed {
		if err := q.exec(`DELETE FROM tarry_inbox WHERE id = $1`, id); err != nil {
			return err
		}
	}
	for _, e := range c.Posted {
		if err := post(q, key, e); err != nil {
			return err
		}
	}
	return nil
}

func (c *Checkpoint) changeTasks(q *session, key Key) error {
	for _, id := range c.Ended {
		err := q.exec(`DELETE FROM tarry_task WHERE namespace = $1 AND run = $2 AND id = $3`, key.Namespace, key.ID, id)
		if err != nil {
			return err
		}
	}
	for _, t := range c.Tasks {
		state := "pending"
		if t.Running {
			state = "running"
		}
		err := q.exec(`INSERT INTO tarry_task (namespace, run, id, number, external, state, attempt, due, payload)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (namespace, run, id)
			DO UPDATE SET state = excluded.state, attempt = excluded.attempt, due = excluded.due`,
			key.Namespace, key.ID, t.ID, t.Number, t.External, state, t.Attempt, instant(t.Due), t.Payload)
		if err != nil {
			return err
		}
	}
	return nil
}

// Heartbeat stores the progress of a running task, provided that the run is still held at this epoch.
func (s *Store) Heartbeat(key Key, epoch int64, task string, progress []byte) error {
	return s.write(func(q *session) error {
		held, err := q.change(`UPDATE tarry_task SET progress = $1
			WHERE namespace = $2 AND run = $3 AND id = $4 AND state = 'running' AND EXISTS
				(SELECT 1 FROM tarry_run WHERE namespace = $2 AND id = $3 AND epoch = $5 AND lease IS NOT NULL)`,
			progress, key.Namespace, key.ID, task, epoch)
		if !held {
			return orFenced(err)
		}
		return nil
	})
}
