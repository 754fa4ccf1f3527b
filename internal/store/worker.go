package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A Worker may hold leases. It proves that it is alive by a lock on a file beside the database, which the system
// drops when the process ends, however it ends. No command that the process starts inherits the lock.
type Worker struct {
	store *Store
	id    string
	lock  *flock.Flock
}

const lockPrefix = ".tarry-worker-"

// lockPath is not built on the database's own name, which may leave no room for more.
func (s *Store) lockPath(worker string) string {
	return filepath.Join(filepath.Dir(s.file), lockPrefix+filepath.Base(worker))
}

// NewWorker registers a worker, which its owner must close.
func (s *Store) NewWorker() (*Worker, error) {
	s.removeStrayLocks()
	w := &Worker{store: s, id: rand.Text()}
	w.lock = flock.New(s.lockPath(w.id))
	// The lock comes before the row, since a row without a lock is a dead worker.
	if err := w.lock.Lock(); err != nil {
		return nil, fmt.Errorf("locking a file beside the database: %w", err)
	}
	err := s.write(func(q *session) error { return q.exec(`INSERT INTO tarry_worker (id) VALUES ($1)`, w.id) })
	if err != nil {
		return nil, errors.Join(err, w.unlock())
	}
	return w, nil
}

// removeStrayLocks tidies after processes that died before their row was written, and so are never swept. A new file is
// left alone, as it may be about to be locked. Whatever fails here, at worst an empty file stays.
func (s *Store) removeStrayLocks() {
	entries, _ := os.ReadDir(filepath.Dir(s.file))
	for _, entry := range entries {
		worker, isLock := strings.CutPrefix(entry.Name(), lockPrefix)
		if !isLock {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if alive, err := s.Alive(worker); err == nil && !alive {
			_ = removeLock(s.lockPath(worker))
		}
	}
}

// Close gives up any leases that remain.
func (w *Worker) Close() error { return errors.Join(w.store.dismiss(w.id), w.unlock()) }

func (w *Worker) unlock() error { return errors.Join(w.lock.Unlock(), removeLock(w.lock.Path())) }

func removeLock(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Alive reports whether the process of the worker that a lease names is still there.
func (s *Store) Alive(worker string) (bool, error) {
	// A shared lock, so that two who look at once do not take each other for the worker.
	probe := flock.New(s.lockPath(worker), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("looking at another worker's lock: %w", err)
	}
	return !free, probe.Unlock()
}

// Sweep frees the runs of every worker that has died.
func (w *Worker) Sweep(ctx context.Context) error {
	var others []string
	err := w.store.read(ctx, func(q *session) (err error) {
		others, err = collect(q, func(row scanner) (id string, err error) {
			err = row.Scan(&id)
			return id, err
		}, `SELECT id FROM tarry_worker WHERE id <> $1`, w.id)
		return err
	})
	if err != nil {
		return err
	}
	for _, id := range others {
		alive, err := w.store.Alive(id)
		if err == nil && !alive {
			_ = removeLock(w.store.lockPath(id)) // at worst an empty file stays
			err = w.store.dismiss(id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dismiss counts a takeover only against a run that was working: one that slept cannot be why its process died.
func (s *Store) dismiss(worker string) error {
	return s.write(func(q *session) error {
		err := q.exec(`UPDATE tarry_run SET lease = NULL,
				takeovers = takeovers + CASE state WHEN 'running' THEN 1 ELSE 0 END
			WHERE lease = $1`, worker)
		if err != nil {
			return err
		}
		return q.exec(`DELETE FROM tarry_worker WHERE id = $1`, worker)
	})
}

// Claim takes the lease of an active run and returns it. It returns nil if the run is not active, or another worker
// holds it. A worker may claim a run again after a failed commit; it must not do so while it is driving it.
func (w *Worker) Claim(key Key) (r *Record, err error) {
	err = w.store.write(func(q *session) error {
		claimed, err := q.change(`UPDATE tarry_run SET lease = $1, epoch = epoch + 1,
				state = CASE WHEN ready <= $2 THEN 'running' ELSE state END
			WHERE namespace = $3 AND id = $4 AND `+isActive+` AND (lease IS NULL OR lease = $1)`,
			w.id, instant(time.Now()), key.Namespace, key.ID)
		if claimed {
			r, err = loadRecord(q, key)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Release gives up the lease of a run, if w has it, and leaves the run as its last commit did.
func (w *Worker) Release(key Key) error {
	return w.store.write(func(q *session) error {
		return q.exec(`UPDATE tarry_run SET lease = NULL WHERE namespace = $1 AND id = $2 AND lease = $3`,
			key.Namespace, key.ID, w.id)
	})
}
