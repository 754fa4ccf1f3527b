package store

import (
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
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// eachStore runs a test on each way of reaching a database.
func eachStore(t *testing.T, test func(*testing.T, *Store)) {
	t.Run("file", func(t *testing.T) { test(t, open(t, filepath.Join(t.TempDir(), "runs.db"))) })
	t.Run("attached", func(t *testing.T) {
		db := must(sql.Open("sqlite", filepath.Join(t.TempDir(), "app.db")))
		db.SetMaxOpenConns(1)
		s := must(Attach(t.Context(), db))
		test(t, s)
		check(t, errors.Join(s.Close(), db.Ping(), db.Close()))
	})
}

func begin(s *Store, key Key) Run {
	return must(s.Create(Run{Key: key, Nonce: "first", Program: []byte("d"), Code: []byte("c"), Input: []byte("i")},
		[]byte("core"), Event{At: time.Now(), Kind: "started", Data: []byte("input")}))
}

func worker(t *testing.T, s *Store) *Worker {
	w := must(s.NewWorker())
	t.Cleanup(func() { _ = w.lock.Unlock() })
	return w
}

func running(events ...Event) *Checkpoint {
	return &Checkpoint{State: Running, Ready: time.Now(), Events: events}
}

func TestLifeOfARun(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, key := t.Context(), Key{"n", "'; DROP TABLE tarry_run; --"}
		begin(s, key)
		again := must(s.Create(Run{Key: key, Nonce: "second", Program: []byte("e"), Code: []byte("e"), Input: []byte("e")},
			nil, Event{At: time.Now()}))
		if again.Nonce != "first" || string(must(s.Program(ctx, "n", again.Program))) != "core" {
			t.Fatalf("the second Create gave %+v", again)
		}

		w := worker(t, s)
		r := must(w.Claim(key))
		if len(r.Inbox) != 1 || string(r.Inbox[0].Data) != "input" || r.Snapshot != nil {
			t.Fatalf("a new run is %+v", r)
		}
		c := running(r.Inbox[0].Event, Event{At: time.Now(), Kind: "called"})
		c.Snapshot, c.Consumed = []byte("state"), []int64{r.Inbox[0].ID}
		c.Tasks = []Task{{ID: "0-1", Number: 1, Running: true, Attempt: 1, Payload: []byte("args")}}
		check(t, s.Commit(&r.Run, c))
		check(t, s.Heartbeat(key, r.Epoch, "0-1", []byte("half")))

		due := time.UnixMicro(time.Now().Add(time.Hour).UnixMicro())
		check(t, s.Commit(&r.Run, &Checkpoint{State: Waiting, Ready: due, Release: true,
			Tasks: []Task{{ID: "0-1", Number: 1, Attempt: 2, Due: due}}}))
		if found := must(s.Unclaimed(ctx, "n", Candidate{}, 9)); len(found) != 1 || !found[0].Ready.Equal(due) ||
			len(must(s.Unclaimed(ctx, "n", found[0], 9))) != 0 {
			t.Fatalf("the candidates are %+v", found)
		}
		r = must(w.Claim(key))
		task := r.Tasks[0]
		if r.State != Waiting || string(r.Snapshot) != "state" || len(r.Inbox) != 0 || task.Running || task.Attempt != 2 ||
			!task.Due.Equal(due) || string(task.Payload) != "args" || string(task.Progress) != "half" {
			t.Fatalf("the waiting run is %+v", r)
		}

		check(t, s.Commit(&r.Run, &Checkpoint{State: Done, Outcome: []byte("out"), Ended: []string{"0-1"},
			Events: []Event{{At: time.Now(), Kind: "done"}}}))
		r = must(s.Record(ctx, key))
		if r.Snapshot != nil || string(r.Outcome) != "out" || len(r.Tasks) != 0 || r.Lease != "" ||
			must(w.Claim(key)) != nil {
			t.Fatalf("the finished run is %+v", r)
		}
		events, earlier, err := s.Journal(ctx, key, 2)
		if err != nil || earlier != 1 || len(events) != 2 || events[0].Kind != "called" || events[1].Kind != "done" {
			t.Fatalf("the journal ends %+v after %d, %v", events, earlier, err)
		}
		if _, err := s.Run(ctx, Key{"other", key.ID}); !errors.Is(err, ErrNoRun) || len(must(s.List(ctx, "other", Filter{}))) != 0 {
			t.Fatalf("another namespace sees the run: %v", err)
		}
	})
}

func TestOnlyADeadWorkerLosesItsRunsAndItsWritesAreFenced(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		busy, asleep := begin(s, Key{ID: "busy"}).Key, begin(s, Key{ID: "asleep"}).Key
		first, second := worker(t, s), worker(t, s)
		old := must(first.Claim(busy))
		c := running()
		c.Tasks = []Task{{ID: "0-1", Running: true}}
		check(t, s.Commit(&old.Run, c))
		check(t, s.Commit(&must(first.Claim(asleep)).Run, &Checkpoint{State: Waiting, Ready: time.Now().Add(time.Hour)}))

		check(t, second.Sweep(t.Context()))
		if must(second.Claim(busy)) != nil {
			t.Fatal("a live worker lost its run")
		}
		check(t, first.lock.Unlock()) // as its death would
		check(t, second.Sweep(t.Context()))
		taken := must(second.Claim(busy))
		if taken.Takeovers != 1 || must(second.Claim(asleep)).Takeovers != 0 {
			t.Errorf("only the run that was working should count a takeover")
		}
		if err := s.Commit(&old.Run, running(Event{At: time.Now()})); !errors.Is(err, ErrFenced) {
			t.Errorf("a commit at the old epoch: %v", err)
		}
		if err := s.Heartbeat(busy, old.Epoch, "0-1", nil); !errors.Is(err, ErrFenced) {
			t.Errorf("a heartbeat at the old epoch: %v", err)
		}
		stale := taken.Run
		check(t, s.Commit(&taken.Run, running()))
		if err := s.Commit(&stale, running()); !errors.Is(err, ErrFenced) {
			t.Errorf("a commit at an old sequence number: %v", err)
		}
		check(t, second.Close())
		if left := must(filepath.Glob(s.lockPath("*"))); len(left) != 0 {
			t.Errorf("lock files are left: %q", left)
		}
	})
}

func TestOnlyOldUnheldLockFilesAreTidiedAway(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "runs.db"))
	held, old, fresh := worker(t, s).lock.Path(), s.lockPath("old"), s.lockPath("fresh")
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

func TestAFailedWriteLeavesItsGroupAlone(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		refusal := errors.New("no")
		var group []*write
		for i := range 4 {
			group = append(group, &write{do: func(q *session) error {
				if err := q.exec(`INSERT INTO tarry_worker (id) VALUES ($1)`, fmt.Sprint("w", i)); err != nil || i%2 == 0 {
					return err
				}
				return refusal
			}})
		}
		check(t, s.commitGroup(group))
		var kept string
		check(t, s.read(t.Context(), func(q *session) error {
			return q.row(`SELECT group_concat(id) FROM tarry_worker`).Scan(&kept)
		}))
		if kept != "w0,w2" || group[0].err != nil || !errors.Is(group[1].err, refusal) {
			t.Errorf("kept %s, with errors %v and %v", kept, group[0].err, group[1].err)
		}
	})
}

func TestManyOpenANewFileAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.db")
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			s := must(Open(t.Context(), path))
			for j := range 5 {
				begin(s, Key{ID: fmt.Sprint(i, "/", j)})
			}
			if err := s.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if runs := must(open(t, path).List(t.Context(), "", Filter{})); len(runs) != 40 {
		t.Errorf("%d runs, want 40", len(runs))
	}
}

func TestFilesArePrivateAndNamedAsGiven(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these are not file names there")
	}
	for _, name := range []string{"a?mode=memory", "100%41 #1&.db", ":memory:", "file:x", "é\n\\'\"", strings.Repeat("n", 240)} {
		t.Chdir(t.TempDir())
		s := open(t, name)
		begin(s, Key{ID: "a"})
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

func TestEveryCommitIsFlushed(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		var mode string
		var synchronous int
		check(t, s.write(func(q *session) error {
			return q.row(`SELECT * FROM pragma_journal_mode, pragma_synchronous`).Scan(&mode, &synchronous)
		}))
		if mode != "wal" || synchronous != 2 {
			t.Errorf("journal_mode is %s and synchronous %d", mode, synchronous)
		}
	})
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("empty", nil, 0o600))
	check(t, os.WriteFile("text", []byte(strings.Repeat("not a database\n", 99)), 0o600))
	check(t, open(t, "newer").write(func(q *session) error { return q.exec(`INSERT INTO tarry_migration VALUES (999)`) }))
	for path, want := range map[string]string{
		"missing":                     "no database",
		"empty":                       "no database",
		"text":                        "not a database",
		"newer":                       "a newer Tarry",
		".":                           "ordinary file",
		"postgres://u:secret@h/tarry": "SQLite alone",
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
