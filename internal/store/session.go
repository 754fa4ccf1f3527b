package store

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"
)

// patience is how long a transaction is tried for, while the database is locked or out of reach.
const patience = time.Minute

// A statement is SQL that is to be run for each of some rows of arguments, which are strings, []byte (null if nil),
// integers, booleans or instants. Two kinds of comment in it mean something to PostgreSQL:
//
//	/*pg FOR UPDATE*/   text for it alone
//	/*FROM*/ /*USING*/ /*,*/   where the rows are to be joined in, if there are several
type statement struct {
	query string
	rows  [][]any

	visit   func(scanner) error // is given each row of the result
	changed *int64              // counts the rows that were changed
	exact   bool                // each row of arguments must change one row, or else the error is errMoved
}

var errMoved = errors.New("a run has changed hands")

// A scanner is one row of a result.
type scanner interface{ Scan(into ...any) error }

// A link is a connection.
type link interface {
	// run runs statements in order, up to the first that fails.
	run(statements []statement) error
	// script runs SQL that has no arguments and may be several statements.
	script(text string) error
}

// A session gathers statements until a result is needed, so that they can travel together.
type session struct {
	link
	pending []statement
	notice  notice // of what the transaction does, for when it has been committed
}

// add queues a statement for one row. It joins the statement before it if that is the same, and then shares its visit.
func (q *session) add(s statement, args ...any) {
	if last := len(q.pending) - 1; last >= 0 && q.pending[last].query == s.query {
		q.pending[last].rows = append(q.pending[last].rows, args)
		return
	}
	s.rows = [][]any{args}
	q.pending = append(q.pending, s)
}

func (q *session) exec(query string, args ...any) { q.add(statement{query: query}, args...) }

func (q *session) ask(visit func(scanner) error, query string, args ...any) {
	q.add(statement{query: query, visit: visit}, args...)
}

func (q *session) flush() error {
	pending := q.pending
	if q.pending = nil; len(pending) == 0 {
		return nil
	}
	return q.run(pending)
}

// change runs a statement now, and reports whether it touched any row.
func (q *session) change(query string, args ...any) (bool, error) {
	var changed int64
	q.add(statement{query: query, changed: &changed}, args...)
	err := q.flush()
	return changed > 0 && err == nil, err
}

// collect runs a query now, and returns every row.
func collect[T any](q *session, scan func(scanner) (T, error), query string, args ...any) (all []T, err error) {
	q.ask(func(row scanner) error {
		item, err := scan(row)
		all = append(all, item)
		return err
	}, query, args...)
	err = q.flush()
	return all, err
}

// one runs a query now, and returns its row, or else sql.ErrNoRows.
func one[T any](q *session, scan func(scanner) (T, error), query string, args ...any) (item T, err error) {
	all, err := collect(q, scan, query, args...)
	if err == nil && len(all) == 0 {
		err = sql.ErrNoRows
	}
	if err != nil {
		return item, err
	}
	return all[0], nil
}

// orElse returns absent in place of the error that says that there was no row.
func orElse(err, absent error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return absent
	}
	return err
}

// repeat calls do again, after a random pause that grows, for as long as again says so and patience lasts. Each
// reservation soon ends, but any number may be ahead, so waiting for them costs none unless ctx can never end.
func repeat(ctx context.Context, do func() error, again func(error) bool) error {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := do()
		if errors.Is(err, errReserved) && ctx.Done() != nil {
			deadline = time.Now().Add(patience)
		}
		if err == nil || !again(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(pause + rand.N(pause)):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}

func (s *Store) contended(err error) bool { return s.fate(err) == contended }

// read calls do, perhaps again, outside any transaction.
func (s *Store) read(ctx context.Context, do func(*session) error) error {
	if s.tx != nil {
		return s.join(do)
	}
	// After a restart of the server, each idle connection fails once.
	tries := 0
	again := func(err error) bool { tries++; return s.contended(err) || s.Transient(err) && tries < 3 }
	return repeat(ctx, func() error {
		return s.use(ctx, func(l link) error { return do(&session{link: l}) })
	}, again)
}

// query returns the rows of one statement.
func query[T any](
	ctx context.Context, s *Store, scan func(scanner) (T, error), text string, args ...any,
) (all []T, err error) {
	err = s.read(ctx, func(q *session) (err error) {
		all, err = collect(q, scan, text, args...)
		return err
	})
	return all, err
}

// view calls do, perhaps again, on one consistent view of the database.
func (s *Store) view(ctx context.Context, do func(*session) error) error {
	if s.tx != nil {
		return s.join(do)
	}
	return s.read(ctx, func(q *session) error {
		if _, err := s.begin(q, viewing); err != nil {
			return err
		}
		return q.finish(do(q))
	})
}

// finish commits a transaction, unless its body failed.
func (q *session) finish(err error) error {
	if err == nil {
		q.exec(`COMMIT`)
		err = q.flush()
	}
	if err != nil {
		q.pending = nil
		_ = q.script(`ROLLBACK`) // it fails only if the transaction is over already
	}
	return err
}

// transact tries do once, in a transaction that is on the disk when it returns. If ctx ends, its fate is unknown.
func (s *Store) transact(ctx context.Context, kind txKind, do func(*session) error) error {
	var q session
	err := s.use(ctx, func(l link) error {
		q.link = l
		if explicit, err := s.begin(&q, kind); err != nil {
			return err
		} else if explicit {
			return q.finish(do(&q))
		}
		if err := do(&q); err != nil {
			return err
		}
		return q.flush()
	})
	if err == nil {
		s.publish(q.notice)
	}
	return err
}

// isolate calls do so that, if it fails, none of its changes are made and the rest of the transaction stands. The
// second error says that the whole transaction is lost, as it is when the disk is full.
func (q *session) isolate(do func(*session) error) (own, whole error) {
	q.exec(`SAVEPOINT tarry`)
	if err := q.flush(); err != nil {
		return err, err
	}
	if own = do(q); own == nil {
		own = q.flush()
	}
	if q.pending = nil; own != nil {
		q.exec(`ROLLBACK TO tarry`)
	}
	q.exec(`RELEASE tarry`)
	if whole = q.flush(); whole != nil && own != nil {
		whole = errors.New("another write in the same transaction failed: " + own.Error())
	}
	return own, whole
}

// join calls do within the caller's transaction.
func (s *Store) join(do func(*session) error) error {
	l, err := s.joined(s.tx)
	if err != nil {
		return err
	}
	own, whole := (&session{link: l}).isolate(do)
	if own != nil {
		whole = own
	}
	return errors.Join(whole, l.close())
}

// A sqlLink runs statements through database/sql, a row at a time.
type sqlLink struct {
	conn interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	}
	translate func(query string, args []any) string
	prepared  map[string]*sql.Stmt
}

func (l *sqlLink) script(text string) error {
	_, err := l.conn.ExecContext(context.Background(), text)
	return err
}

func (l *sqlLink) run(statements []statement) (err error) {
	for i := range statements {
		s := &statements[i]
		prepared := l.prepared[s.query]
		if prepared == nil {
			if prepared, err = l.conn.PrepareContext(context.Background(), l.translate(s.query, s.rows[0])); err != nil {
				return err
			}
			l.prepared[s.query] = prepared
		}
		for _, args := range s.rows {
			if err := s.runFor(prepared, args); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *statement) runFor(prepared *sql.Stmt, args []any) error {
	for i, arg := range args {
		if data, ok := arg.([]byte); ok && data == nil {
			args[i] = nil // drivers differ on whether it is null or empty
		}
	}
	if s.visit != nil {
		rows, err := prepared.Query(args...)
		if err != nil {
			return err
		}
		for err == nil && rows.Next() {
			err = s.visit(rows)
		}
		return errors.Join(err, rows.Err(), rows.Close())
	}
	result, err := prepared.Exec(args...)
	if err != nil || s.changed == nil && !s.exact {
		return err
	}
	changed, err := result.RowsAffected()
	if s.changed != nil {
		*s.changed += changed
	}
	if err == nil && s.exact && changed != 1 {
		return errMoved
	}
	return err
}

func (l *sqlLink) close() (err error) {
	for _, prepared := range l.prepared {
		err = errors.Join(err, prepared.Close())
	}
	return err
}
