package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// patience is how long another process may keep the database locked before that is an error.
const patience = time.Minute

// A session is one connection, with the statements that have been prepared on it.
//
// Its statements take no context. One that was interrupted would leave a commit's fate unknown, and each is short.
type session struct {
	conn       *sql.Conn
	tx         *sql.Tx // in place of conn, if the transaction is the caller's
	statements map[string]*sql.Stmt
}

func (s *Store) connect(ctx context.Context) (*session, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	q := &session{conn: conn, statements: map[string]*sql.Stmt{}}
	// macOS flushes to the drive only when fullfsync asks it to.
	err = whileBusy(ctx, func() error {
		return q.script(`PRAGMA busy_timeout = 5000; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON`)
	})
	if err != nil {
		return nil, errors.Join(err, q.close())
	}
	return q, nil
}

func (q *session) close() (err error) {
	for _, statement := range q.statements {
		err = errors.Join(err, statement.Close())
	}
	if q.tx != nil {
		return err
	}
	return errors.Join(err, q.conn.Close())
}

func (q *session) script(text string) error {
	_, err := q.conn.ExecContext(context.Background(), text)
	return err
}

func (q *session) prepare(query string) (*sql.Stmt, error) {
	if statement := q.statements[query]; statement != nil {
		return statement, nil
	}
	prepare := q.conn.PrepareContext
	if q.tx != nil {
		prepare = q.tx.PrepareContext
	}
	statement, err := prepare(context.Background(), query)
	if err == nil {
		q.statements[query] = statement
	}
	return statement, err
}

func (q *session) exec(query string, args ...any) error {
	_, err := q.change(query, args...)
	return err
}

// change reports whether the statement touched any row.
func (q *session) change(query string, args ...any) (bool, error) {
	statement, err := q.prepare(query)
	if err != nil {
		return false, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// A scanner is one row of a result.
type scanner interface{ Scan(into ...any) error }

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

func (q *session) row(query string, args ...any) scanner {
	statement, err := q.prepare(query)
	if err != nil {
		return failedRow{err}
	}
	return statement.QueryRow(args...)
}

func (q *session) each(visit func(scanner) error, query string, args ...any) (err error) {
	statement, err := q.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns every row of a query.
func collect[T any](q *session, scan func(scanner) (T, error), query string, args ...any) (all []T, err error) {
	err = q.each(func(row scanner) error {
		item, err := scan(row)
		all = append(all, item)
		return err
	}, query, args...)
	return all, err
}

// Within returns a view of the store whose reads and writes are part of the caller's transaction, which must be on the
// same database. It is for Create, Declare, Post, Cancel, Update and reading, and is not to be closed.
func (s *Store) Within(tx *sql.Tx) *Store { return &Store{tx: tx, file: s.file} }

func (s *Store) join(do func(*session) error) error {
	q := &session{tx: s.tx, statements: map[string]*sql.Stmt{}}
	w := &write{do: do}
	err := w.isolate(q)
	return errors.Join(w.err, err, q.close())
}

// whileBusy repeats do for as long as another connection is in its way. SQLite's own waiting is not enough: it is
// skipped wherever it might deadlock. The test is on SQLite's message because the driver may be the caller's.
func whileBusy(ctx context.Context, do func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		err := do()
		if err == nil || !strings.Contains(err.Error(), "database is locked") || time.Now().After(deadline) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// read calls do, perhaps again, on one consistent view of the database.
func (s *Store) read(ctx context.Context, do func(*session) error) error {
	if s.tx != nil {
		return s.join(do)
	}
	q, err := s.connect(ctx)
	if err != nil {
		return err
	}
	err = whileBusy(ctx, func() error { return q.transact(`BEGIN`, do) })
	return errors.Join(err, q.close())
}

func (q *session) transact(begin string, do func(*session) error) error {
	if err := whileBusy(context.Background(), func() error { return q.exec(begin) }); err != nil {
		return err
	}
	err := do(q)
	if err == nil {
		err = q.exec(`COMMIT`)
	}
	if err != nil {
		_ = q.exec(`ROLLBACK`) // it fails only if the error has rolled back already
	}
	return err
}

// A write is one caller's share of a transaction.
type write struct {
	do   func(*session) error
	err  error
	done chan struct{}
}

// write calls do in a transaction, and returns once that is on the disk. If do fails, none of its changes are made,
// and the others in the transaction are none the worse.
func (s *Store) write(do func(*session) error) error {
	if s.tx != nil {
		return s.join(do)
	}
	w := &write{do: do, done: make(chan struct{})}
	s.mu.Lock()
	s.queue = append(s.queue, w)
	leading := !s.writing
	s.writing = true
	s.mu.Unlock()
	if leading {
		s.commitQueue()
	}
	<-w.done
	return w.err
}

// commitQueue commits all that is queued. What has come meanwhile is left to a new goroutine, so that a lone writer
// needs none, and no writer waits for later ones.
func (s *Store) commitQueue() {
	s.mu.Lock()
	group := s.queue
	s.queue = nil
	s.mu.Unlock()

	err := s.commitGroup(group)

	s.mu.Lock()
	if s.writing = len(s.queue) > 0; s.writing {
		go s.commitQueue()
	}
	s.mu.Unlock()
	for _, w := range group {
		if err != nil {
			w.err = err
		}
		close(w.done)
	}
}

func (s *Store) commitGroup(group []*write) (err error) {
	if s.writer == nil {
		if s.writer, err = s.connect(context.Background()); err != nil {
			return err
		}
	}
	err = s.writer.transact(`BEGIN IMMEDIATE`, func(q *session) error {
		if len(group) == 1 {
			return group[0].do(q)
		}
		for _, w := range group {
			if err := w.isolate(q); err != nil {
				return err
			}
		}
		return nil
	})
	if s.borrowed {
		err = errors.Join(err, s.dropWriter())
	}
	return err
}

// isolate returns an error only if the whole transaction is lost, as it is when the disk is full.
func (w *write) isolate(q *session) error {
	if err := q.exec(`SAVEPOINT share`); err != nil {
		return err
	}
	if w.err = w.do(q); w.err != nil && q.exec(`ROLLBACK TO share`) != nil {
		return fmt.Errorf("another write in the same transaction failed: %s", w.err.Error())
	}
	return q.exec(`RELEASE share`)
}

func (s *Store) dropWriter() error {
	if s.writer == nil {
		return nil
	}
	q := s.writer
	s.writer = nil
	return q.close()
}
