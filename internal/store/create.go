package store

import "time"

// A NewRun is a run to be started. Only the fields of Run before State are read.
type NewRun struct {
	Run
	Start Event // its first letter, which has its input
}

// Create adds a run, ready to start, with its program's stored form and its first event, and returns it. If the key
// is taken it changes nothing, and returns the run that has it. Only the fields before State are read.
func (s *Store) Create(r Run, program []byte, start Event) (stored Run, err error) {
	err = s.write(func(q *session) error {
		created, err := create(q, NewRun{r, start})
		if created {
			err = addProgram(q, r.Namespace, r.Program, program)
		}
		if err == nil {
			stored, err = loadRun(q, r.Key)
		}
		return err
	})
	return stored, err
}

func create(q *session, r NewRun) (bool, error) {
	created, err := q.change(`INSERT INTO tarry_run (namespace, id, nonce, program, code, file, entry, input, grants,
			parent, parent_task, root, state, seq, epoch, takeovers, steps, segments, ready, created, updated)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, 'running', 0, 0, 0, 0, 0, $13, $13, $13)
		ON CONFLICT DO NOTHING`, r.Namespace, r.ID, r.Nonce, r.Program, r.Code, r.File, r.Entry, r.Input, r.Grants,
		r.Parent, r.ParentTask, r.Root, instant(r.Start.At))
	if created {
		err = post(q, r.Key, true, r.Start)
	}
	return created && err == nil, err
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

// Revive makes a stuck run ready again, under these grants, and notes that in its journal. It does nothing to any other.
func (s *Store) Revive(key Key, grants string, note Event) error {
	return s.write(func(q *session) error {
		revived, err := revive(q, key, grants, note.At)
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

func revive(q *session, key Key, grants string, now time.Time) (bool, error) {
	return q.change(`UPDATE tarry_run SET grants = $1, ready = $2, updated = $2,
			state = 'running', outcome = NULL, takeovers = 0, seq = seq + 1
		WHERE namespace = $3 AND id = $4 AND state = 'stuck'`, grants, instant(now), key.Namespace, key.ID)
}
