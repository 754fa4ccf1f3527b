package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// A Worker may hold leases on the runs of one namespace. They last for as long as it is present: see presence.
// Its methods are for one goroutine at a time.
type Worker struct {
	store         *Store
	id, namespace string
	term          time.Duration
	ctx           context.Context
	leave         func() error
	lasting       bool // its row never needs writing again
}

// NewWorker registers a worker, which its owner must close. On PostgreSQL it must also renew it, well within each term.
// Once ctx has ended, its commits no longer wait for a database that is out of reach.
func (s *Store) NewWorker(ctx context.Context, namespace string, term time.Duration) (_ *Worker, err error) {
	w := &Worker{store: s, id: rand.Text(), namespace: namespace, term: term, ctx: ctx}
	if err := s.tune(ctx); err != nil {
		return nil, err
	}
	if w.leave, err = s.appear(w.id); err != nil {
		return nil, err
	}
	if _, err = w.renew(); err != nil {
		return nil, errors.Join(err, w.leave())
	}
	return w, nil
}

// ID returns the name that the worker's leases bear.
func (w *Worker) ID() string { return w.id }

func (w *Worker) renew() (until time.Time, err error) {
	renewal, good := w.store.renewal(w.term)
	if until = time.Now().Add(good); !w.lasting {
		err = w.store.write(func(q *session) error { q.exec(renewal, w.id, w.term.Microseconds()); return nil })
	}
	w.lasting = err == nil && good == forever
	return until, err
}

// A Lease is a run that a worker holds.
type Lease struct {
	ID    string
	Epoch int64
}

// Renew extends the worker's leases, and returns them and the time, by this computer's clock, until which no other
// worker will take them. Any that it had and that are not among them it has lost.
func (w *Worker) Renew(ctx context.Context) (leases []Lease, until time.Time, err error) {
	if until, err = w.renew(); err != nil {
		return nil, until, err
	}
	leases, err = query(ctx, w.store, func(row scanner) (l Lease, err error) {
		err = row.Scan(&l.ID, &l.Epoch)
		return l, err
	}, `SELECT id, epoch FROM tarry_run WHERE lease = $1`, w.id)
	return leases, until, err
}

// Close gives up any leases that remain.
func (w *Worker) Close() error {
	return errors.Join(w.store.write(func(q *session) error { w.dismiss(q, w.id, false); return nil }), w.leave())
}

// Alive reports whether the worker that a lease names is still there.
func (s *Store) Alive(worker string) (alive bool, err error) {
	err = s.read(context.Background(), func(q *session) (err error) {
		alive, err = s.alive(q, worker)
		return err
	})
	return alive, err
}

// Sweep frees the runs of every other worker that has died, and returns how many such workers there were.
func (w *Worker) Sweep(ctx context.Context) (swept int, err error) {
	s := w.store
	var suspects []string
	err = s.read(ctx, func(q *session) (err error) {
		suspects, err = s.suspects(q)
		return err
	})
	for i := 0; i < len(suspects) && err == nil; i++ {
		err = s.write(func(q *session) error {
			// With its row locked, a worker can neither renew nor claim.
			locked, err := collect(q, scanOne[int], `SELECT 1 FROM tarry_worker WHERE id = $1 AND id <> $2
				/*pg FOR UPDATE SKIP LOCKED*/`, suspects[i], w.id)
			if err != nil || len(locked) == 0 {
				return err
			}
			alive, err := s.alive(q, suspects[i])
			if err == nil && !alive {
				swept++
				w.dismiss(q, suspects[i], true)
			}
			return err
		})
	}
	return swept, err
}

// dismiss counts a takeover only against a run that was working: one that slept cannot be why its process died. A run
// whose row is locked, by a worker that was paused in the middle of a commit, is left for the next sweep.
func (w *Worker) dismiss(q *session, worker string, died bool) {
	q.exec(`UPDATE tarry_run SET lease = NULL, epoch = epoch + 1,
			takeovers = takeovers + CASE WHEN $2 AND state = 'running' THEN 1 ELSE 0 END
		WHERE (namespace, id) IN (SELECT namespace, id FROM tarry_run WHERE lease = $1 /*pg FOR UPDATE SKIP LOCKED*/)`,
		worker, died)
	q.exec(`DELETE FROM tarry_unserved WHERE worker = $1`, worker)
	q.exec(`DELETE FROM tarry_worker WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM tarry_run WHERE lease = $1)`, worker)
	q.notice.add(w.namespace, Ready|Letters)
}

// Claim takes the leases of candidates, and returns those runs. It passes over any that has moved since it was found,
// or that another worker has or is just taking. After an error the worker may hold some all the same: see Renew.
func (w *Worker) Claim(candidates []Candidate) (records []*Record, err error) {
	visit := func(row scanner) error {
		r, err := scanRecord(row)
		if r.holder, records = w, append(records, r); r.Ready.IsZero() || r.Ready.After(time.Now()) {
			r.State = Waiting // unless the letter that it is claimed for changes that
		}
		return err
	}
	err = w.store.write(func(q *session) error {
		records = nil
		for _, c := range candidates {
			q.ask(visit, `UPDATE tarry_run SET lease = $1, epoch = epoch + 1, state = 'running' /*FROM*/
				WHERE namespace = $2 AND id = $3 AND seq = $4 AND `+isActive+` AND coalesce(lease, '') = ''
				/*pg AND (SELECT TRUE FROM tarry_worker WHERE id = $1 FOR KEY SHARE)
				AND (SELECT TRUE FROM tarry_run WHERE namespace = $2 AND id = $3 FOR UPDATE SKIP LOCKED)*/
				RETURNING `+recordColumns, w.id, w.namespace, c.ID, c.Seq)
		}
		if err := q.flush(); err != nil {
			return err
		}
		complete(q, records)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		r.sort()
	}
	return records, nil
}

// Release gives up a lease, if the worker still has it, and leaves the run as its last commit did.
func (w *Worker) Release(l Lease) error {
	return w.store.write(func(q *session) error {
		q.exec(`UPDATE tarry_run SET lease = NULL, epoch = epoch + 1
			WHERE namespace = $1 AND id = $2 AND epoch = $3 AND coalesce(lease, '') = $4`, w.namespace, l.ID, l.Epoch, w.id)
		q.notice.add(w.namespace, Ready|Letters)
		return nil
	})
}
