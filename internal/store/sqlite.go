package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	_ "modernc.org/sqlite" // the driver
)

const (
	sqliteConnections = 5 // one writer, and readers

	// lockPatience is how long one try waits for the lock on writing. The callers' connections wait as long.
	lockPatience = 5 * time.Second
	lockPause    = 500 * time.Microsecond
	knockAfter   = 4 * time.Millisecond
	waitForLocks = `PRAGMA busy_timeout = 5000`

	// maxPath is SQLite's limit, less room for the suffix of a journal.
	maxPath = 512 - len("-journal")
)

type sqlite struct {
	db       *sql.DB
	borrowed bool
	knock    string // the path of a file: see begin
	lockFiles
	noHerald

	places   chan struct{} // one for each connection in use
	mu       sync.Mutex
	listened time.Time    // for a knock
	idle     []sqliteConn // kept with their prepared statements, unless db is borrowed; the warmest is last
}

type sqliteConn struct {
	*sqlLink
	conn *sql.Conn
}

func openSQLite(path string, create bool) (*sql.DB, error) {
	if err := ensureFile(path, create); err != nil {
		return nil, err
	}
	name, err := fileURI(path)
	if err != nil {
		return nil, err
	}
	return sql.Open("sqlite", name)
}

// Closing any descriptor of a file drops all the locks that SQLite holds on it in this process. So a file is opened only
// to create it, and SQLite is not given it until that is over.
var creating sync.Mutex

// ensureFile makes the file before SQLite can, which gives its journal files the same mode.
func ensureFile(path string, create bool) error {
	creating.Lock()
	defer creating.Unlock()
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
	if err == nil && len(path) > maxPath {
		err = fmt.Errorf("its full path is longer than SQLite's limit of %d bytes", maxPath)
	}
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=rw"}).String(), err
}

func newSQLite(db *sql.DB, borrowed bool) *sqlite {
	return &sqlite{db: db, borrowed: borrowed, places: make(chan struct{}, sqliteConnections)}
}

// locate finds the file as SQLite names it, with links followed.
func (b *sqlite) locate(q *session) error {
	file, err := one(q, scanOne[string], `SELECT file FROM pragma_database_list WHERE name = 'main'`)
	if err == nil && file == "" {
		return errors.New("it is in memory, where no run would outlast the process")
	}
	b.folder = filepath.Dir(file)
	b.knock = filepath.Join(b.folder, fmt.Sprintf(".tarry-waiting-%08x", crc32.ChecksumIEEE([]byte(filepath.Base(file)))))
	return err
}

func (b *sqlite) use(ctx context.Context, do func(link) error) error {
	select {
	case b.places <- struct{}{}:
		defer func() { <-b.places }()
	case <-ctx.Done():
		return ctx.Err()
	}
	c, err := b.connect(ctx)
	if err != nil {
		return err
	}
	if err = do(c.sqlLink); b.borrowed {
		return errors.Join(err, c.close(), c.conn.Close())
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = append(b.idle, c)
	return err
}

func (b *sqlite) connect(ctx context.Context) (c sqliteConn, err error) {
	b.mu.Lock()
	if last := len(b.idle) - 1; last >= 0 {
		c, b.idle = b.idle[last], b.idle[:last]
	}
	b.mu.Unlock()
	if c.conn != nil {
		return c, nil
	}
	if c.conn, err = b.db.Conn(ctx); err != nil {
		return c, err
	}
	c.sqlLink = &sqlLink{c.conn, toSQLite, map[string]*sql.Stmt{}}
	// macOS flushes to the drive only when fullfsync asks it to.
	pragmas := waitForLocks + `; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON`
	if !b.borrowed {
		// A flush costs less once the log has stopped growing and is being overwritten. For the time-out, see begin.
		pragmas += `; PRAGMA wal_autocheckpoint = 100; PRAGMA journal_size_limit = 16777216; PRAGMA busy_timeout = 0`
	}
	if err = c.script(pragmas); err != nil {
		return c, errors.Join(err, c.conn.Close())
	}
	return c, nil
}

// toSQLite numbers the parameters as SQLite does. To it, $1 is a name.
func toSQLite(query string, _ []any) string { return strings.ReplaceAll(query, "$", "?") }

// joined takes the lock on writing before it reads, since SQLite does not wait for it in a transaction that has read.
func (*sqlite) joined(tx *sql.Tx) (*sqlLink, error) {
	l := &sqlLink{tx, toSQLite, map[string]*sql.Stmt{}}
	return l, errors.Join(l.script(waitForLocks), l.script(`DELETE FROM tarry_migration WHERE FALSE`))
}

// begin asks for the lock at short intervals, where SQLite's own waiting soon asks only ten times a second. Even so it
// might never find the gap between the commits of a busy process. So a writer that has waited a little knocks, by making
// a file, and whoever is next about to write takes that away and stands back.
func (b *sqlite) begin(q *session, kind txKind) (_ bool, err error) {
	if kind == viewing {
		q.exec(`BEGIN`)
		return true, nil
	}
	if b.mayListen() && b.answerKnock() {
		time.Sleep(3 * lockPause)
	}
	for began, knocked := time.Now(), false; ; time.Sleep(lockPause) {
		q.exec(`BEGIN IMMEDIATE`)
		if err = q.flush(); err == nil || b.fate(err) != contended || time.Since(began) >= lockPatience {
			if knocked {
				b.answerKnock()
			}
			return true, err
		}
		if time.Since(began) >= knockAfter {
			knocked = b.makeKnock() || knocked // or else it must find a gap
		}
	}
}

// mayListen spares most commits the system call.
func (b *sqlite) mayListen() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	due := time.Since(b.listened) >= 2*lockPause
	if due {
		b.listened = time.Now()
	}
	return due
}

// makeKnock opens nothing that is already there, since the name can be foreseen and might be a link.
func (b *sqlite) makeKnock() (made bool) {
	f, err := os.OpenFile(b.knock, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	return err == nil && f.Close() == nil
}

func (b *sqlite) answerKnock() (answered bool) {
	return syscall.Unlink(b.knock) == nil
}

// fate goes by SQLite's message, because the driver may be the caller's. SQLite's own waiting for a lock is not enough:
// it is skipped wherever it might deadlock.
func (*sqlite) fate(err error) fate {
	if text := err.Error(); strings.Contains(text, "database is locked") || strings.Contains(text, "locking protocol") {
		return contended
	}
	return refused
}

// BriefHold is about as long as a commit, since every other writer waits.
func (*sqlite) BriefHold() time.Duration { return 3 * time.Millisecond }

func (*sqlite) hasSchema(q *session) (bool, error) {
	return one(q, scanOne[bool], `SELECT count(*) > 0 FROM sqlite_master WHERE name = 'tarry_migration'`)
}

// tune repeats, since changing the mode can report a busy database without first waiting.
func (b *sqlite) tune(ctx context.Context) error {
	return repeat(ctx, func() error {
		return b.use(ctx, func(l link) error { return l.script(`PRAGMA journal_mode = WAL`) })
	}, func(err error) bool { return b.fate(err) == contended })
}

func (*sqlite) migrating() (string, *strings.Replacer) {
	return `SELECT 'BEGIN IMMEDIATE has the lock'`, strings.NewReplacer()
}

func (b *sqlite) close() (err error) {
	for _, c := range b.idle {
		err = errors.Join(err, c.close(), c.conn.Close())
	}
	b.idle = nil
	return err
}
