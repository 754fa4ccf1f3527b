package store

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A presence is how workers show that they are alive.
type presence interface {
	// appear comes before the worker's row is first written, and leave after it has been deleted.
	appear(worker string) (leave func() error, err error)
	// renewal returns a statement that writes a worker's row, from its ID and its term in microseconds, and how long
	// that is good for.
	renewal(term time.Duration) (query string, good time.Duration)
	// alive reports whether a worker is.
	alive(q *session, worker string) (bool, error)
	// suspects returns the workers that may have died.
	suspects(q *session) ([]string, error)
}

// leaseRows is presence on PostgreSQL: a worker's row says until when, by the server's clock. No worker's own clock
// plays a part.
type leaseRows struct{}

const (
	serverTime = `(extract(epoch FROM clock_timestamp()) * 1e6)::bigint`

	// After a restart each worker has a whole term in which to come back.
	hasExpired = `renewed + term < ` + serverTime + `
		AND pg_postmaster_start_time() + term * interval '1 microsecond' < clock_timestamp()`
)

func (leaseRows) appear(string) (func() error, error) { return func() error { return nil }, nil }

func (leaseRows) renewal(term time.Duration) (string, time.Duration) {
	return `INSERT INTO tarry_worker (id, term, renewed) VALUES ($1, $2, ` + serverTime + `)
		ON CONFLICT (id) DO UPDATE SET renewed = excluded.renewed`, term
}

func (leaseRows) alive(q *session, worker string) (bool, error) {
	return one(q, scanOne[bool], `SELECT EXISTS (SELECT 1 FROM tarry_worker WHERE id = $1 AND NOT (`+hasExpired+`))`, worker)
}

func (leaseRows) suspects(q *session) ([]string, error) {
	return collect(q, scanOne[string], `SELECT id FROM tarry_worker WHERE `+hasExpired)
}

// lockFiles is presence on SQLite: a worker holds a lock on a file beside the database, which the system drops when the
// process ends, however it ends. No command that the process starts inherits the lock.
type lockFiles struct{ folder string }

const lockPrefix = ".tarry-worker-"

// lockPath is not built on the database's own name, which may leave no room for more.
func (l *lockFiles) lockPath(worker string) string {
	return filepath.Join(l.folder, lockPrefix+filepath.Base(worker))
}

func (l *lockFiles) appear(worker string) (func() error, error) {
	l.removeStrayLocks()
	lock := flock.New(l.lockPath(worker))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("locking a file beside the database: %w", err)
	}
	return func() error {
		err := errors.Join(lock.Unlock(), os.Remove(lock.Path()))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}, nil
}

// removeStrayLocks tidies after processes that died before their row was written, and so are never swept. A new file is
// left alone, as it may be about to be locked. Whatever fails here, at worst an empty file stays.
func (l *lockFiles) removeStrayLocks() {
	entries, _ := os.ReadDir(l.folder)
	for _, entry := range entries {
		worker, isLock := strings.CutPrefix(entry.Name(), lockPrefix)
		if !isLock {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if alive, err := l.alive(nil, worker); err == nil && !alive {
			_ = os.Remove(l.lockPath(worker))
		}
	}
}

func (*lockFiles) renewal(time.Duration) (string, time.Duration) {
	return `INSERT INTO tarry_worker (id, term, renewed) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING`, forever
}

const forever = math.MaxInt64 / 2

func (l *lockFiles) alive(_ *session, worker string) (bool, error) {
	// A shared lock, so that two who look at once do not take each other for the worker.
	probe := flock.New(l.lockPath(worker), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("looking at another worker's lock: %w", err)
	}
	return !free, probe.Unlock()
}

func (l *lockFiles) suspects(q *session) (dead []string, err error) {
	workers, err := collect(q, scanOne[string], `SELECT id FROM tarry_worker`)
	for i := 0; i < len(workers) && err == nil; i++ {
		var alive bool
		if alive, err = l.alive(q, workers[i]); err == nil && !alive {
			_ = os.Remove(l.lockPath(workers[i])) // at worst an empty file stays
			dead = append(dead, workers[i])
		}
	}
	return dead, err
}
