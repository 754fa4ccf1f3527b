// Package store keeps durable runs in SQLite. It knows rows and transactions, and nothing of what their bytes mean.
//
// A worker drives a run only while it holds the run's lease. Claiming one raises the run's epoch, and each commit
// names the epoch and the sequence number that it expects, so a worker that has lost a run can write nothing more
// to it. A worker holds a lock on a file for as long as it lives; whoever finds that lock free releases its leases.
//
// All of a process's writes go through one connection, and those that arrive together share a transaction and a flush.
// Outside this file, migrate.go and session.go, the SQL is common to SQLite and PostgreSQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

// ErrNoDatabase says that there is no file, or that it has never held a run.
var ErrNoDatabase = errors.New("there is no database of runs")

// maxConnections is one writer, and readers.
const maxConnections = 5

// A Store is a database of runs. It is safe for use by several goroutines, and its file by several processes.
type Store struct {
	db       *sql.DB
	tx       *sql.Tx // of a view that Within made
	borrowed bool    // db is the caller's
	file     string  // as SQLite names it, with links followed

	mu      sync.Mutex
	queue   []*write
	writing bool     // some goroutine is emptying the queue
	writer  *session // the writing goroutine's; kept between transactions unless db is borrowed
}

// Open opens the database in the file at path, and creates it, readable by its owner alone, if there is none.
func Open(ctx context.Context, path string) (*Store, error) { return openFile(ctx, path, true) }

// OpenExisting is like Open, but returns ErrNoDatabase where Open would create one.
func OpenExisting(ctx context.Context, path string) (*Store, error) {
	return openFile(ctx, path, false)
}

// Attach keeps runs in the caller's SQLite database, in tables whose names begin with tarry_. It holds a connection
// only for the length of a transaction, and Close leaves db open.
func Attach(ctx context.Context, db *sql.DB) (*Store, error) {
	s := &Store{db: db, borrowed: true}
	if err := s.setUp(ctx, true); err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return s, nil
}

func openFile(ctx context.Context, path string, create bool) (_ *Store, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	if strings.HasPrefix(path, "postgres://") || strings.HasPrefix(path, "postgresql://") {
		path = "PostgreSQL" // the rest may hold a password
		return nil, errors.New("this version of Tarry keeps runs in SQLite alone: give the path of a file")
	}
	if err := ensureFile(path, create); err != nil {
		return nil, err
	}
	name, err := fileURI(path)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", name)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	s := &Store{db: db}
	if err := s.setUp(ctx, create); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// ensureFile makes the file before SQLite can, which gives its journal files the same mode. It must not open one that
// exists: closing any descriptor of a file drops all the locks that SQLite holds on it in this process.
func ensureFile(path string, create bool) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		return errors.New("a database must be an ordinary file")
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case !create:
		return ErrNoDatabase
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return fmt.Errorf("creating the database: %w", errors.Unwrap(err))
	}
	return f.Close()
}

// fileURI names the file so that no character of its path, such as ? or %, means anything to the driver.
func fileURI(path string) (string, error) {
	// Links go first, since making a path absolute would read "link/.." as nothing.
	path, err := filepath.EvalSymlinks(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=rw"}).String(), err
}

func (s *Store) setUp(ctx context.Context, create bool) error {
	var version int
	err := s.read(ctx, func(q *session) (err error) {
		if err = q.row(`SELECT file FROM pragma_database_list WHERE name = 'main'`).Scan(&s.file); err == nil {
			version, err = schemaVersion(q)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case s.file == "":
		return errors.New("it is in memory, where no run would outlast the process")
	case version == 0 && !create:
		return ErrNoDatabase
	}
	return s.migrate(ctx, version)
}

// Close closes the database. No other call may be under way.
func (s *Store) Close() error {
	err := s.dropWriter()
	if s.borrowed {
		return err
	}
	return errors.Join(err, s.db.Close())
}
