package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresConnections = 8
	connectTimeout      = 10 * time.Second
)

type postgres struct {
	db *sql.DB
	leaseRows
	notifier

	translations sync.Map // from a phrasing to its SQL
}

func openPostgres(url string) (*sql.DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errors.New("it is not a valid PostgreSQL URL") // pgx's reason may quote the password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "tarry"
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	return db, nil
}

func newPostgres(db *sql.DB) *postgres {
	b := &postgres{db: db}
	b.startNotifying(b)
	return b
}

func (b *postgres) close() error {
	b.stopNotifying()
	return nil
}

func (b *postgres) use(ctx context.Context, do func(link) error) error {
	if ctx.Value(unhurried{}) == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	conn, err := b.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // it fails only if the connection has been dropped as broken
	return conn.Raw(func(raw any) error {
		c := raw.(*stdlib.Conn).Conn()
		err := do(pgxLink{ctx, c, b})
		if err != nil && c.IsClosed() && !errors.Is(ctx.Err(), context.Canceled) {
			return brokenError{err}
		}
		return err
	})
}

// A brokenError cost the connection, which database/sql then drops.
type brokenError struct{ error }

func (e brokenError) Unwrap() []error { return []error{e.error, driver.ErrBadConn} }

func (*postgres) joined(tx *sql.Tx) (*sqlLink, error) {
	return &sqlLink{tx, func(query string, args []any) string {
		return phrasing{query: query}.translate(args)
	}, map[string]*sql.Stmt{}}, nil
}

// settings hold for one transaction, so a connection of the caller's goes back as it came. A worker that is paused
// while it holds locks is cut off. Rows are reached by their keys, in the order given, whatever the statistics said
// when the plan was made: that is the quickest way, and it is what keeps locks in order.
const settings = `SELECT set_config('lock_timeout', '1s', true),
	set_config('idle_in_transaction_session_timeout', '5s', true),
	set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true),
	set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
	set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true)`

func (*postgres) begin(q *session, kind txKind) (bool, error) {
	switch kind {
	case loneStep:
		return false, nil // what is sent together is a transaction, and the settings would cost as much as the rest of it
	case writing:
		q.exec(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	case viewing:
		q.exec(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	}
	q.exec(settings)
	return true, nil
}

// The codes of errors that are told apart.
const (
	codeMoved       = "TARRY"
	codeReordered   = "40001" // if the default is not READ COMMITTED
	codeDeadlock    = "40P01"
	codeLockTimeout = "55P03"
	codeTooMany     = "53300" // connections
	classShutdown   = "57P"
	classConnection = "08" // as a pooler reports the loss of its own
)

func (*postgres) fate(err error) fate {
	_, network := errors.AsType[net.Error](err)
	var code string
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		code = refusal.Code
	}
	switch {
	case errors.Is(err, driver.ErrBadConn), code == codeTooMany,
		strings.HasPrefix(code, classShutdown), strings.HasPrefix(code, classConnection):
		return interrupted
	case code == codeReordered, code == codeDeadlock, code == codeLockTimeout:
		return contended
	case code == "" && (network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)):
		return interrupted
	}
	return refused
}

// BriefHold allows for round trips. Only a connection and the rows themselves are held.
func (*postgres) BriefHold() time.Duration { return 100 * time.Millisecond }

func (*postgres) hasSchema(q *session) (bool, error) {
	return one(q, scanOne[bool], `SELECT EXISTS (SELECT 1 FROM pg_catalog.pg_tables
		WHERE tablename = 'tarry_migration' AND schemaname = current_schema())`)
}

func (*postgres) tune(context.Context) error { return nil }

func (*postgres) migrating() (string, *strings.Replacer) {
	const lock = `SELECT set_config('lock_timeout', '0', true), pg_advisory_xact_lock(x'7461727279'::bigint),
		set_config('lock_timeout', '1s', true)`
	return lock, strings.NewReplacer("/*pg", "", "*/", "", "/*sqlite*/", "/*", "/*end*/", "*/",
		" TEXT", ` TEXT COLLATE "C"`, " WITHOUT ROWID", "",
		"INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY")
}

// A pgxLink sends statements in one round trip, each with all its rows.
type pgxLink struct {
	ctx  context.Context
	conn *pgx.Conn
	*postgres
}

func (l pgxLink) script(text string) error {
	_, err := l.conn.PgConn().Exec(l.ctx, text).ReadAll()
	return err
}

func (l pgxLink) run(statements []statement) error {
	var batch pgx.Batch
	for _, s := range statements {
		p, args := phrasing{s.query, len(s.rows) > 1, s.exact}, s.rows[0]
		text, known := l.translations.Load(p)
		if !known {
			text = p.translate(args)
			l.translations.Store(p, text)
		}
		if p.several {
			args = columnsOf(s.rows)
		}
		switch queued := batch.Queue(text.(string), args...); {
		case s.visit != nil:
			queued.Query(func(rows pgx.Rows) (err error) {
				for err == nil && rows.Next() {
					err = s.visit(rows)
				}
				return err
			})
		case s.changed != nil:
			queued.Exec(func(tag pgconn.CommandTag) error {
				*s.changed += tag.RowsAffected()
				return nil
			})
		}
	}
	err := l.conn.SendBatch(l.ctx, &batch).Close()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == codeMoved {
		return errMoved
	}
	return err
}

// A phrasing is a way to put a statement to PostgreSQL.
type phrasing struct {
	query          string
	several, exact bool
}

// translate gives each parameter the type of its argument. For several rows, it makes it a column of arrays instead.
func (p phrasing) translate(args []any) string {
	pairs, arrays, columns := []string{"/*pg", ""}, make([]string, len(args)), make([]string, len(args))
	for i := len(args) - 1; i >= 0; i-- { // $10 before $1
		mark := "$" + strconv.Itoa(i+1)
		typed := mark + "::" + typeOf(args[i])
		if arrays[i], columns[i] = typed+"[]", "c"+mark[1:]; p.several {
			typed = "given." + columns[i]
		}
		pairs = append(pairs, mark, typed)
	}
	for _, word := range []string{"FROM", "USING", ","} {
		var source string
		if p.several {
			source = word + " unnest(" + strings.Join(arrays, ", ") + ") AS given (" + strings.Join(columns, ", ") + ")"
		}
		pairs = append(pairs, "/*"+word+"*/", source)
	}
	text := strings.NewReplacer(append(pairs, "*/", "")...).Replace(p.query)
	if !p.exact {
		return text
	}
	expected := "1"
	if p.several {
		expected = "cardinality(" + arrays[0] + ")"
	}
	return `WITH changed AS (` + text + ` RETURNING 1) SELECT tarry_expect(count(*), ` + expected + `) FROM changed`
}

func typeOf(arg any) string {
	switch arg.(type) {
	case string:
		return "text"
	case []byte:
		return "bytea"
	case bool:
		return "boolean"
	}
	return "bigint"
}

// columnsOf turns rows of arguments into an array for each parameter.
func columnsOf(rows [][]any) []any {
	columns := make([]any, len(rows[0]))
	for i, first := range rows[0] {
		switch first.(type) {
		case string:
			columns[i] = column(rows, i, same[string])
		case []byte:
			columns[i] = column(rows, i, same[[]byte])
		case bool:
			columns[i] = column(rows, i, same[bool])
		case int:
			columns[i] = column(rows, i, func(n int) int64 { return int64(n) })
		case instant:
			columns[i] = column(rows, i, func(t instant) pgtype.Int8 { return pgtype.Int8(t.micros()) })
		default:
			columns[i] = column(rows, i, same[int64])
		}
	}
	return columns
}

func same[T any](value T) T { return value }

func column[From, To any](rows [][]any, i int, convert func(From) To) pgtype.FlatArray[To] {
	values := make([]To, len(rows))
	for j, row := range rows {
		values[j] = convert(row[i].(From))
	}
	return values
}
