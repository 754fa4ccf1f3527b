package store

import (
	"context"
	"crypto/sha256"
	"errors"
)

// ErrEnded says that a run has ended, and takes no more letters.
var ErrEnded = errors.New("the run has ended")

// ErrInboxFull says that a run has as many unread signals as it may.
var ErrInboxFull = errors.New("the run has too many unread signals")

// A Letter is an event that a run has yet to apply. It wakes the run until a checkpoint consumes it or holds it.
type Letter struct {
	ID   int64
	Held bool
	Event
}

// startID is the ID of a run's first letter, which is kept in the run's row.
const startID = -1

// open leaves a letter that cannot be read with no Kind. It is for the run to be stuck on, and must not fail the claim.
func (l Letter) open(packed []byte) Letter {
	if events, err := unpackEvents(nil, packed); err == nil && len(events) == 1 {
		l.Event = events[0]
	}
	return l
}

func scanLetter(row scanner) (l Letter, err error) {
	var packed []byte
	err = row.Scan(&l.ID, &packed)
	return l.open(packed), err
}

// A Post is an event on its way to a run's inbox.
type Post struct {
	To string // the run's ID
	Event
}

func post(q *session, key Key, held bool, e Event) {
	q.exec(`INSERT INTO tarry_inbox (namespace, run, held, routine, size, event, root)
		SELECT $1, $2, $3, $4, $5, $6, `+rootOf(`$2`)+` /*FROM*/`,
		key.Namespace, key.ID, held, e.Kind != kindCancel, e.size(), packEvents(e))
	if !held {
		q.notice.add(key.Namespace, Letters)
	}
}

// rootOf is SQL for the root of a run in the namespace $1.
func rootOf(id string) string {
	return `coalesce((SELECT r.root FROM tarry_run r WHERE r.namespace = $1 AND r.id = ` + id + `), '')`
}

func (e Event) size() int64 { return int64(len(e.Key) + len(e.Data)) }

// Post adds a letter to a run's inbox, which has room for so many bytes, or else returns ErrNoRun, ErrEnded or
// ErrInboxFull. If once is not empty and the run has had a letter under it, Post does nothing and reports false, even
// though the run has since ended.
func (s *Store) Post(key Key, e Event, once string, room int64) (posted bool, err error) {
	err = s.write(func(q *session) error {
		r, err := loadRun(q, key)
		if posted = err == nil; posted && once != "" {
			digest := sha256.Sum256([]byte(once))
			posted, err = q.change(`INSERT INTO tarry_once (namespace, run, key) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
				key.Namespace, key.ID, digest[:])
		}
		switch {
		case !posted:
			return err
		case r.State.Ended():
			return ErrEnded
		}
		if err := s.checkRoom(q, key, e, room); err != nil {
			return err
		}
		post(q, key, false, e)
		return nil
	})
	return posted && err == nil, err
}

// Cancel is like Post, but also makes a stuck run ready again, so that it can apply the letter.
func (s *Store) Cancel(key Key, e Event) error {
	return s.write(func(q *session) error {
		r, err := loadRun(q, key)
		if err != nil {
			return err
		} else if r.State.Ended() {
			return ErrEnded
		}
		if err := revive(q, key, r.Grants); err != nil {
			return err
		}
		post(q, key, false, e)
		return nil
	})
}

// Letters returns a run's letters that are not held, in order of arrival. One that was consumed since the last
// checkpoint is still among them, and a later call may bring one with a lower ID than an earlier call did.
func (s *Store) Letters(ctx context.Context, key Key) ([]Letter, error) {
	return query(ctx, s, scanLetter,
		`SELECT id, event FROM tarry_inbox WHERE namespace = $1 AND run = $2 AND held IN (FALSE) ORDER BY id + 0`,
		key.Namespace, key.ID)
}
