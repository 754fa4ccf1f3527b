// Package store keeps durable runs in SQLite or PostgreSQL. It knows rows and transactions, and nothing of what their
// bytes mean.
//
// A worker drives a run only while it holds the run's lease. Claiming one raises the run's epoch, and so does taking it
// from a worker that has died. Each commit names the epoch and the sequence number that it expects, so a worker that
// has lost a run can write nothing more to it. No commit touches another run's row: it sends that run a letter.
//
// Checkpoints that arrive together share a transaction and a flush (group.go). Each statement is written once, for one
// row, in the SQL that the two databases have in common (session.go). SQLite runs it for each row in turn; PostgreSQL
// is sent the rows as arrays, and as much of the transaction as is known in one round trip.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
)

// ErrNoDatabase says that there is no file, or that the database has never held a run.
var ErrNoDatabase = errors.New("there is no database of runs")

// A Store is a database of runs. It is safe for use by several goroutines, and its database by several processes.
type Store struct {
	*database
	tx *sql.Tx // of a view that Within made
}

type database struct {
	db       *sql.DB
	borrowed bool // db is the caller's
	backend

	plain, sharing, other *queue // see enqueue
	news                  news
	allowances            allowances
}

// A backend is what differs between the two databases.
type backend interface {
	// use lends a connection to do.
	use(ctx context.Context, do func(link) error) error
	// joined is a link into a transaction of the caller's.
	joined(tx *sql.Tx) (*sqlLink, error)
	// begin starts a transaction, and reports whether it will have to be ended.
	begin(q *session, kind txKind) (explicit bool, err error)
	// fate tells what an error of a transaction means.
	fate(err error) fate
	// BriefHold is how long the body of CommitLocked may take.
	BriefHold() time.Duration

	hasSchema(q *session) (bool, error)
	// tune makes the settings that stay with the database, and that a copy of it may have lost.
	tune(ctx context.Context) error
	// migrating returns a statement that keeps out others who migrate, and the replacements that turn a migration into
	// its dialect.
	migrating() (lock string, dialect *strings.Replacer)

	presence
	herald
	close() error
}

type txKind uint8

const (
	viewing txKind = iota // it sees one consistent state
	writing
	loneStep // it is one checkpoint, whose statements are sent all at once
)

type fate uint8

const (
	refused     fate = iota // nothing was written, and trying again would not help
	contended               // nothing was written, as another transaction was in the way
	interrupted             // the connection failed, and whether anything was written is unknown
)

func (d *database) fate(err error) fate {
	if errors.Is(err, errReserved) {
		return contended
	}
	return d.backend.fate(err)
}

// Transient reports whether an error may pass by itself, as when a server is restarting.
func (s *Store) Transient(err error) bool { return err != nil && s.fate(err) != refused }

func isPostgres(name string) bool {
	return strings.HasPrefix(name, "postgres://") || strings.HasPrefix(name, "postgresql://")
}

// Redact returns the name of a database without any password that it holds.
func Redact(name string) string {
	if !isPostgres(name) {
		return name
	}
	u, err := url.Parse(name)
	if err != nil || strings.Contains(u.Path+u.Fragment, "@") { // a password with / or # in it ends the host early
		return "postgres://..."
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	if query := u.Query(); query.Has("password") || query.Has("sslpassword") || strings.Contains(u.RawQuery, "@") {
		u.RawQuery = ""
		if u.User == nil {
			return "postgres://..."
		}
	}
	return u.String()
}

// Open opens the database at a postgres:// URL, or in the file at a path. It adds its tables if they are missing, and
// creates the file, readable by its owner alone.
func Open(ctx context.Context, name string) (*Store, error) { return open(ctx, name, true) }

// OpenExisting is like Open, but returns ErrNoDatabase where Open would create anything.
func OpenExisting(ctx context.Context, name string) (*Store, error) { return open(ctx, name, false) }

func open(ctx context.Context, name string, create bool) (s *Store, err error) {
	var db *sql.DB
	if isPostgres(name) {
		db, err = openPostgres(name)
	} else {
		db, err = openSQLite(name, create)
	}
	if err == nil {
		s, err = setUp(ctx, &database{db: db}, create)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Redact(name), err)
	}
	return s, nil
}

// Attach keeps runs in the caller's database, which is SQLite or else PostgreSQL through pgx, in tables whose names
// begin with tarry_. It holds a connection of db's only for the length of a transaction, and Close leaves db open.
func Attach(ctx context.Context, db *sql.DB) (*Store, error) {
	s, err := setUp(ctx, &database{db: db, borrowed: true}, true)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return s, nil
}

func setUp(ctx context.Context, d *database, create bool) (_ *Store, err error) {
	s := &Store{database: d}
	d.plain = &queue{store: s}
	if _, ok := d.db.Driver().(*stdlib.Driver); ok {
		d.backend, d.sharing = newPostgres(d.db), &queue{store: s}
	} else {
		lite := newSQLite(d.db, d.borrowed)
		d.backend, d.sharing, d.other = lite, d.plain, d.plain
		err = s.read(ctx, lite.locate)
	}
	if err == nil {
		err = s.migrate(ctx, create)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Within returns a view of the store whose reads and writes are part of the caller's transaction, which must be on the
// same database. It is for Create, Declare, Post, Cancel, Update and reading, and is not to be closed.
func (s *Store) Within(tx *sql.Tx) *Store { return &Store{s.database, tx} }

// Close closes the database. No other call may be under way.
func (s *Store) Close() error {
	err := s.close()
	if s.borrowed {
		return err
	}
	return errors.Join(err, s.db.Close())
}
