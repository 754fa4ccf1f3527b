package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/store/storetest"
)

func TestOnlyOldUnheldLockFilesAreTidiedAway(t *testing.T) {
	s := openStore(t, filepath.Join(t.TempDir(), "runs.db"))
	lockPath := s.backend.(*sqlite).lockPath
	held, old, fresh := lockPath(worker(t, s).id), lockPath("old"), lockPath("fresh")
	long := time.Now().Add(-time.Hour)
	check(t, errors.Join(os.WriteFile(old, nil, 0o600), os.WriteFile(fresh, nil, 0o600)))
	check(t, errors.Join(os.Chtimes(old, long, long), os.Chtimes(held, long, long)))
	worker(t, s)
	for path, want := range map[string]bool{held: true, old: false, fresh: true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestFilesArePrivateAndNamedAsGiven(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these are not file names there")
	}
	for _, name := range []string{"a?mode=memory", "100%41 #1&.db", ":memory:", "file:x", "é\n\\'\"", strings.Repeat("n", 240)} {
		t.Chdir(t.TempDir())
		s := openStore(t, name)
		begin(s, "a")
		worker(t, s)
		for _, file := range must(os.ReadDir(".")) {
			info := must(file.Info())
			ours := strings.HasPrefix(file.Name(), name) || strings.HasPrefix(file.Name(), ".tarry-worker-")
			if !ours || info.Mode().Perm() != 0o600 || file.Name() == name && info.Size() == 0 {
				t.Errorf("opening %q made %q, %v, of %d bytes", name, file.Name(), info.Mode(), info.Size())
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("empty", nil, 0o600))
	check(t, os.WriteFile("text", []byte(strings.Repeat("not a database\n", 99)), 0o600))
	check(t, openStore(t, "newer").write(func(q *session) error { return q.script(`INSERT INTO tarry_migration VALUES (999)`) }))
	for path, want := range map[string]string{
		"missing":                               "no database",
		"empty":                                 "no database",
		"text":                                  "not a database",
		"newer":                                 "a newer Tarry",
		".":                                     "ordinary file",
		"postgres://u:secret@127.0.0.1:x/tarry": "not a valid",
	} {
		_, err := OpenExisting(t.Context(), path)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	if _, err := os.Stat("missing"); err == nil || must(os.Stat("empty")).Size() != 0 {
		t.Error("reading wrote a file")
	}
	memory := must(sql.Open("sqlite", ":memory:"))
	if _, err := Attach(t.Context(), memory); err == nil || !strings.Contains(err.Error(), "in memory") {
		t.Errorf("a database in memory: %v", err)
	}
	check(t, memory.Close())
}

func TestEveryCommitIsFlushed(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		setting, expected := `SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous`, "wal2"
		if b, ok := s.backend.(*postgres); ok {
			b.db.SetMaxOpenConns(1)
			must(b.db.Exec(`SET synchronous_commit = off`))
			setting, expected = `SHOW synchronous_commit`, "on"
		}
		check(t, s.write(func(q *session) error {
			want(t, "the setting", must(one(q, scanOne[string], setting)), expected)
			return nil
		}))
	})
}

func TestAWorkerPutsARestoredBackupInWALMode(t *testing.T) {
	backup := storetest.SQLite(t)
	must(openStore(t, storetest.SQLite(t)).db.Exec(`VACUUM INTO ?`, backup))
	s := openStore(t, backup)
	worker(t, s)
	want(t, "its mode", must(query(t.Context(), s, scanOne[string], `PRAGMA journal_mode`))[0], "wal")
}

func TestAPathThatSQLiteCannotOpenIsNamed(t *testing.T) {
	folder := filepath.Join(t.TempDir(), strings.Repeat("a", 250), strings.Repeat("b", 250))
	check(t, os.MkdirAll(folder, 0o700))
	if _, err := Open(t.Context(), filepath.Join(folder, "runs.db")); err == nil || !strings.Contains(err.Error(), "limit of 504") {
		t.Errorf("got %v", err)
	}
}

func TestOtherWritersGetInBetweenTheCommitsOfABusyOne(t *testing.T) {
	t.Parallel()
	name := storetest.SQLite(t)
	busy, other, db := openStore(t, name), openStore(t, name), openDB(t, name)
	ctx, stop := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stop()
	r := claimNew(worker(t, busy), "busy")
	writing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Microsecond) {
			must(0, busy.Commit(r, running()))
		}
	})
	for i := range 20 {
		begin(other, fmt.Sprint("own ", i))
		tx := must(db.BeginTx(ctx, nil)) // which takes no lock
		begin(other.Within(tx), fmt.Sprint("joined ", i))
		check(t, tx.Commit())
	}
	want(t, "runs", count(other, "tarry_run"), 41)
}

func TestAWriterThatIsKeptWaitingKnocks(t *testing.T) {
	t.Parallel()
	name := storetest.SQLite(t)
	busy, other := openStore(t, name), openStore(t, name)
	knocked := func() bool { _, err := os.Stat(busy.backend.(*sqlite).knock); return err == nil }
	var waiting sync.WaitGroup
	check(t, busy.write(func(*session) error {
		waiting.Go(func() { begin(other, "a") })
		for !knocked() {
			time.Sleep(time.Millisecond)
		}
		return nil
	}))
	waiting.Wait()
	want(t, "the knock is left", knocked(), false)
}

func TestAKnockHarmsNoFileThatIsInItsPlace(t *testing.T) {
	b, other := openStore(t, storetest.SQLite(t)).backend.(*sqlite), filepath.Join(t.TempDir(), "other")
	check(t, os.WriteFile(other, []byte("kept"), 0o600))
	if err := os.Symlink(other, b.knock); err != nil {
		t.Skip(err)
	}
	b.makeKnock()
	want(t, "the file that is linked to", string(must(os.ReadFile(other))), "kept")
}

func TestAnOldSchemaThatCannotBeWrittenIsExplained(t *testing.T) {
	name := storetest.SQLite(t)
	first := must(migrations.ReadFile("migrations/001_runs.sql"))
	must(openDB(t, name).Exec(string(first) + `INSERT INTO tarry_migration VALUES (1)`))
	readOnly := must(sql.Open("sqlite", strings.Replace(must(fileURI(name)), "mode=rw", "mode=ro", 1)))
	if _, err := Attach(t.Context(), readOnly); err == nil || !strings.Contains(err.Error(), "migrating its schema from version 1") {
		t.Errorf("got %v", err)
	}
	check(t, readOnly.Close())
}
