package store

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// A Service is all that decides whether a worker can serve a run.
type Service struct{ Program, Entry, Grants string }

// Service returns what the run asks of a worker.
func (r *Run) Service() Service { return Service{string(r.Program), r.Entry, r.Grants} }

func (s Service) digest(namespace string) []byte {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", namespace, s.Program, s.Entry, s.Grants))
	return digest[:]
}

// Decline records why the worker leaves some runs to others, for as long as it is there.
func (w *Worker) Decline(s Service, reason string) error {
	return w.store.write(func(q *session) error {
		q.exec(`INSERT INTO tarry_unserved (service, worker, reason) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			s.digest(w.namespace), w.id, cleanText(reason))
		return nil
	})
}

// Declined returns why a worker that is alive cannot serve a run, or nothing if none has said so.
func (s *Store) Declined(ctx context.Context, r *Run) (reason string, err error) {
	err = s.read(ctx, func(q *session) error {
		rows, err := collect(q, func(row scanner) (found [2]string, err error) {
			err = row.Scan(&found[0], &found[1])
			return found, err
		}, `SELECT worker, reason FROM tarry_unserved WHERE service = $1`, r.Service().digest(r.Namespace))
		for i := 0; i < len(rows) && err == nil && reason == ""; i++ {
			var alive bool
			if alive, err = s.alive(q, rows[i][0]); alive {
				reason = rows[i][1]
			}
		}
		return err
	})
	return reason, err
}
