package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/store/storetest"
)

// The tests that use eachStore are the conformance suite: both databases must pass them alike.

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

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func openStore(t *testing.T, name string) *Store {
	t.Helper()
	s, err := Open(t.Context(), name)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func openDB(t *testing.T, name string) *sql.DB {
	driver := "sqlite"
	if isPostgres(name) {
		driver = "pgx"
	}
	db := must(sql.Open(driver, name))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { check(t, errors.Join(db.Ping(), db.Close())) })
	return db
}

// eachStore runs a test on each way of reaching each database.
func eachStore(t *testing.T, test func(*testing.T, *Store)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, name string) { test(t, openStore(t, name)) })
	t.Run("attached", func(t *testing.T) {
		storetest.Each(t, func(t *testing.T, name string) {
			s := must(Attach(t.Context(), openDB(t, name)))
			t.Cleanup(func() { check(t, s.Close()) })
			test(t, s)
		})
	})
}

const space = "n"

func keyOf(id string) Key { return Key{space, id} }

func event(kind string) Event { return Event{At: time.Now(), Kind: kind} }

func newRun(id string) NewRun {
	start := event("started")
	start.Data = []byte("input")
	return NewRun{Run{
		Key: keyOf(id), Nonce: "nonce of " + id, Program: []byte("d"), Code: []byte("c"), Input: []byte("i"),
		File: "dir/f.ml", Entry: "main",
	}, start}
}

func begin(s *Store, id string) Run {
	r := newRun(id)
	return must(s.Create(r.Run, []byte("core"), r.Start))
}

func worker(t *testing.T, s *Store) *Worker {
	w := must(s.NewWorker(context.Background(), space, time.Minute))
	t.Cleanup(func() { check(t, w.leave()) })
	return w
}

// die does to a worker what the end of its process would.
func die(t *testing.T, w *Worker) {
	check(t, w.leave())
	check(t, w.store.write(func(q *session) error {
		q.exec(`UPDATE tarry_worker SET renewed = 0, term = 0 WHERE id = $1`, w.id)
		return nil
	}))
}

// claim returns nil if the run cannot be claimed.
func claim(w *Worker, id string) *Record {
	seq := must(w.store.Run(context.Background(), keyOf(id))).Seq
	if records := must(w.Claim([]Candidate{{ID: id, Seq: seq}})); len(records) > 0 {
		return records[0]
	}
	return nil
}

func claimNew(w *Worker, id string) *Run { return &claim(w, begin(w.store, id).ID).Run }

func running(events ...Event) *Checkpoint {
	return &Checkpoint{State: Running, Ready: time.Now(), Events: events}
}

func ids(candidates []Candidate) string {
	var all []string
	for _, c := range candidates {
		all = append(all, c.ID)
	}
	return strings.Join(all, " ")
}

func kinds(letters []Letter) string {
	var all []string
	for _, l := range letters {
		all = append(all, l.Kind)
	}
	return strings.Join(all, " ")
}

func count(s *Store, rows string) int {
	return must(query(context.Background(), s, scanOne[int], `SELECT count(*) FROM `+rows))[0]
}

func TestLifeOfARun(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, id := t.Context(), "'; DROP TABLE tarry_run; -- $1 /*FROM*/"
		first, other := begin(s, id), newRun(id)
		other.Nonce, other.Program = "second", []byte("e")
		again := must(s.Create(other.Run, []byte("other"), other.Start))
		want(t, "the second Create", fmt.Sprint(again), fmt.Sprint(first))
		want(t, "the program", string(must(s.Program(ctx, space, again.Program))), "core")

		w := worker(t, s)
		r := claim(w, id)
		if len(r.Inbox) != 1 || string(r.Inbox[0].Data) != "input" || r.Snapshot != nil {
			t.Fatalf("a new run is %+v", r)
		}
		odd := Event{At: time.Now(), Kind: "called", Message: "\x00\xff", Key: "\x00"}
		c := running(r.Inbox[0].Event, odd)
		c.Snapshot, c.Status, c.Consumed = []byte("state"), []byte("1"), []int64{r.Inbox[0].ID}
		deep := strings.Repeat("0.1", 9000)
		c.Tasks = []Task{
			{ID: deep, Number: 1, Attempt: 1}, {ID: deep + "2", Number: 2},
			{ID: deep, Number: 1, Running: true, Attempt: 1},
		}
		check(t, s.Commit(&r.Run, c))
		check(t, s.Heartbeat(r.Key, r.Epoch, deep, []byte("half")))

		due := time.UnixMicro(time.Now().Add(time.Hour).UnixMicro())
		check(t, s.Commit(&r.Run, &Checkpoint{State: Waiting, Ready: due, Release: true, Ended: []string{deep + "2"},
			Tasks: []Task{{ID: deep, Number: 1, Attempt: 2, Due: due, CancelRequested: true}}}))
		wantError(t, "a commit after letting go", s.Commit(&r.Run, running()), ErrFenced)
		if found := must(w.Timed(ctx, Candidate{}, 9)); len(found) != 1 || !found[0].Ready.Equal(due) ||
			len(must(w.Timed(ctx, found[0], 9))) != 0 {
			t.Fatalf("the candidates are %+v", found)
		}
		r = claim(w, id)
		task := r.Tasks[0]
		if r.State != Waiting || string(r.Snapshot) != "state" || string(r.Status) != "1" || len(r.Inbox) != 0 ||
			len(r.Tasks) != 1 || task.ID != deep || task.Running || task.Attempt != 2 || !task.CancelRequested ||
			!task.Due.Equal(due) || string(task.Progress) != "half" {
			t.Fatalf("the waiting run is %+v", r)
		}

		check(t, s.Commit(&r.Run, &Checkpoint{State: Done, Outcome: []byte("out"), Events: []Event{event("done")}}))
		r = must(s.Record(ctx, r.Key))
		if r.Snapshot != nil || string(r.Outcome) != "out" || r.Lease != "" || count(s, "tarry_task") != 0 ||
			claim(w, id) != nil {
			t.Fatalf("the finished run is %+v", r)
		}
		events, earlier, err := s.Journal(ctx, r.Key, 2)
		if err != nil || earlier != 1 || len(events) != 2 || events[0].Message != odd.Message || events[1].Kind != "done" {
			t.Fatalf("the journal ends %+v after %d, %v", events, earlier, err)
		}
		for _, key := range []Key{{"other", id}, keyOf("\x00\xff")} {
			_, err = s.Run(ctx, key)
			wantError(t, "a run that is not there", err, ErrNoRun)
		}
	})
}

// Tasks and events of all sizes come and go at random, so that each way of storing them meets each other.
func TestTasksAndJournalMatchAModel(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, w, random := t.Context(), worker(t, s), rand.New(rand.NewPCG(1, 2))
		r := claimNew(w, "a")
		var tasks []Task
		var journal []Event
		filler := func() []byte { return bytes.Repeat([]byte("x"), 1+random.IntN(9)+random.IntN(6)/5*maxRecent) }
		for n := range int64(80) {
			c := running()
			for range random.IntN(3) {
				c.Events = append(c.Events, Event{At: time.UnixMicro(n), Data: filler()})
			}
			journal = append(journal, c.Events...)
			switch i := random.IntN(len(tasks) + 2); {
			case i >= len(tasks):
				c.Tasks = []Task{{ID: fmt.Sprint(n), Number: n, External: 3, Running: true, Progress: filler()}}
				tasks = append(tasks, c.Tasks...)
			case n%3 == 0:
				tasks[i].Attempt, tasks[i].Due, tasks[i].CancelRequested = int(n), time.UnixMicro(n), n%2 == 0
				c.Tasks = []Task{tasks[i]}
				c.Tasks[0].Progress = nil
			case n%3 == 1:
				c.Ended, tasks = []string{tasks[i].ID}, slices.Concat(tasks[:i], tasks[i+1:])
			default:
				tasks[i].Progress = filler()
				check(t, s.Heartbeat(r.Key, r.Epoch, tasks[i].ID, tasks[i].Progress))
			}
			c.Release = random.IntN(4) == 0
			if check(t, s.Commit(r, c)); c.Release {
				r = &claim(w, "a").Run
			}
			want(t, "the tasks", fmt.Sprint(must(s.Record(ctx, r.Key)).Tasks), fmt.Sprint(tasks))
		}
		for _, limit := range []int{1, 30, len(journal)} {
			events, earlier, err := s.Journal(ctx, r.Key, limit)
			want(t, "the journal", fmt.Sprint(earlier, events, err), fmt.Sprint(len(journal)-limit, journal[earlier:], nil))
		}
	})
}

func TestSegmentsFollowTheirSnapshot(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		r, large := claimNew(worker(t, s), "a"), strings.Repeat("L", maxInline+1)
		for _, c := range []struct{ snapshot, segment, want string }{
			{"small", "", "small"}, {"", "1", "small1"}, {"", "", "small1"}, {"", "2", "small12"},
			{large, "", large}, {"", "3", large + "3"}, {"again", "", "again"},
		} {
			step := running()
			if c.snapshot != "" {
				step.Snapshot = []byte(c.snapshot)
			} else if c.segment != "" {
				step.Segment = []byte(c.segment)
			}
			check(t, s.Commit(r, step))
			record := must(s.Record(t.Context(), r.Key))
			want(t, "the state", string(record.Snapshot), c.want)
		}
		want(t, "segments left", count(s, "tarry_segment"), 0)
	})
}

func TestACheckpointThatNoDatabaseCouldHoldIsRefusedAtOnce(t *testing.T) {
	s := openStore(t, storetest.SQLite(t))
	r, c := claimNew(worker(t, s), "a"), running()
	c.Snapshot = make([]byte, maxStep+1) // which is never touched, and so takes no memory
	wantError(t, "the commit", s.Commit(r, c), ErrTooLarge)
	check(t, s.Commit(r, running()))
}

func TestLetters(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, w := t.Context(), worker(t, s)
		r := claimNew(w, "a")
		_, err := s.Post(keyOf("b"), event("signal"), "", 100)
		wantError(t, "a letter to nobody", err, ErrNoRun)
		for i, once := range []string{"", "", "k", "k"} {
			want(t, fmt.Sprint("posted ", i), must(s.Post(r.Key, event(fmt.Sprint(i)), once, 100)), i < 3)
		}
		letters := must(s.Letters(ctx, r.Key))
		want(t, "letters", kinds(letters), "0 1 2")
		want(t, "mailed", fmt.Sprint(must(w.Mailed(ctx))), "[a]")
		check(t, s.Commit(r, &Checkpoint{State: Waiting, Release: true,
			Consumed: []int64{startID, letters[1].ID}, Held: []int64{letters[0].ID}, Posted: []Event{event("kept")}}))
		want(t, "timed", ids(must(w.Timed(ctx, Candidate{}, 9))), "")
		want(t, "lettered", ids(must(w.Lettered(ctx, Candidate{}, 9))), "a")

		record := claim(w, "a")
		want(t, "the inbox", kinds(record.Inbox), "0 2 kept")
		want(t, "its state", record.State, Waiting)
		check(t, s.Commit(&record.Run, &Checkpoint{State: Stuck, Outcome: []byte("why")}))
		check(t, w.Shelve(must(w.Lettered(ctx, Candidate{}, 9))))
		want(t, "lettered while stuck", ids(must(w.Lettered(ctx, Candidate{}, 9))), "")
		check(t, s.Cancel(r.Key, event("cancel")))
		record = claim(w, "a")
		want(t, "the inbox after a cancel", kinds(record.Inbox), "0 2 kept cancel")

		check(t, s.Commit(&record.Run, &Checkpoint{State: Cancelled}))
		want(t, "a repeat after the end", must(s.Post(r.Key, event("late"), "k", 100)), false)
		for range 2 {
			_, err = s.Post(r.Key, event("late"), "new", 100)
			wantError(t, "a letter after the end", err, ErrEnded)
		}
		wantError(t, "a cancel after the end", s.Cancel(r.Key, event("cancel")), ErrEnded)
		want(t, "letters left", count(s, "tarry_inbox"), 0)
	})
}

func TestCancelsWakeTheirRunsFirst(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		for i, kind := range []string{"signal", kindCancel, "signal", kindCancel, "signal"} {
			must(s.Post(begin(s, fmt.Sprint(i)).Key, event(kind), "", 100))
		}
		w := worker(t, s)
		first := must(w.Lettered(t.Context(), Candidate{}, 1))
		second := must(w.Lettered(t.Context(), first[0], 2))
		want(t, "the order", ids(slices.Concat(first, second, must(w.Lettered(t.Context(), second[1], 9)))), "1 3 0 2 4")
	})
}

func TestAnInboxHoldsOnlySoManyLetters(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		r, c := claimNew(worker(t, s), "a"), running()
		c.Posted = slices.Repeat([]Event{event("signal")}, maxUnread-1)
		check(t, s.Commit(r, c))
		must(s.Post(r.Key, event("signal"), "", 100))
		_, err := s.Post(r.Key, event("signal"), "", 100)
		wantError(t, "one too many", err, ErrInboxFull)
		check(t, s.Cancel(r.Key, event("cancel")))
	})
}

func TestChildren(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, w := t.Context(), worker(t, s)
		child := func(id string) NewRun {
			return NewRun{Run{Key: Key{ID: id}, Nonce: "n", Input: []byte("i"), ParentTask: "for " + id}, event("started")}
		}
		begin(s, "taken")
		parent, c := claimNew(w, "p"), running()
		c.Children = []NewRun{child("c"), child("taken")}
		check(t, s.Commit(parent, c))
		if l := must(s.Letters(ctx, parent.Key)); len(l) != 1 || l[0].Kind != KindTaken || l[0].Task != "for taken" {
			t.Errorf("the parent's letters are %+v", l)
		}
		middle := claim(w, "c")
		c.Children = []NewRun{child("g")}
		check(t, s.Commit(&middle.Run, c))
		last := claim(w, "g")
		want(t, "the grandchild",
			fmt.Sprintf("%s %s %s %s", last.Parent, last.Root, last.Program, kinds(last.Inbox)), "c p d started")
		want(t, "the tree", len(must(w.Tree(ctx, "p"))), 3)

		check(t, s.Commit(&last.Run, &Checkpoint{State: Done,
			Sent: []Post{{"c", event("outcome")}, {"nobody", event("lost")}}}))
		want(t, "the tree without it", ids(must(w.Tree(ctx, "p"))), "p c")
		check(t, w.Shelve(must(w.Lettered(ctx, Candidate{}, 9))))
		want(t, "lettered", ids(must(w.Lettered(ctx, Candidate{}, 9))), "p c")
		want(t, "active", fmt.Sprint(must(w.Active(ctx, []string{"c", "g", "nobody"}))), "map[c:true]")
	})
}

func TestAfreshAndSwap(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, w := t.Context(), worker(t, s)
		r, c := claimNew(w, "a"), running(event("old"))
		c.Snapshot, c.Tasks, c.Consumed = make([]byte, 2*maxInline), []Task{{ID: "1"}, {ID: "2"}}, []int64{startID}
		check(t, s.Commit(r, c))
		must(s.Post(r.Key, event("signal"), "", 100))
		describe := func() string {
			record := must(s.Record(ctx, r.Key))
			events, _, err := s.Journal(ctx, r.Key, 0)
			return fmt.Sprintf("%s %s %q %d %s; %d %s %v", record.Nonce, record.Program, record.Snapshot, len(record.Tasks),
				kinds(record.Inbox), len(events), events[0].Kind, err)
		}
		stale := *r
		c = running(event("restarted"))
		c.Afresh, c.Nonce, c.Tasks = true, "new", []Task{{ID: "1"}}
		check(t, s.Commit(r, c))
		want(t, "afresh", describe(), `new d "" 1 signal; 1 restarted <nil>`)

		u := Upgrade{Program: []byte("d2"), Code: []byte("c2"), File: "g.ml", Stored: []byte("core2")}
		c = running(event("upgraded"))
		c.Afresh, c.Snapshot = true, []byte("s")
		wantError(t, "a swap of a run that has moved", s.Swap(stale, u, c), ErrFenced)
		check(t, s.Swap(*r, u, c))
		want(t, "swapped", describe(), `new d2 "s" 0 signal; 1 upgraded <nil>`)
		wantError(t, "the old holder's commit", s.Commit(r, running()), ErrFenced)
		want(t, "its program", string(must(s.Program(ctx, space, claim(w, "a").Program))), "core2")
	})
}

func TestListAndPrune(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, w, at := t.Context(), worker(t, s), time.Now()
		long := event(strings.Repeat("e", maxRecent))
		for i, id := range []string{"a%1", "a_2", "ab3", "é4"} {
			r := newRun(id)
			r.Start.At, r.Program = at.Add(time.Duration(i/2)*time.Second), []byte(id)
			if i == 3 {
				r.File, r.Entry = "other-f.ml", "side"
			}
			must(s.Create(r.Run, []byte("core"), r.Start))
			must(s.Post(r.Key, event("signal"), "k", 100))
			check(t, s.Commit(&claim(w, id).Run,
				&Checkpoint{State: []State{Done, Stuck, Failed, Waiting}[i], Events: []Event{long}}))
		}
		list := func(f Filter) (all string) {
			for _, r := range must(s.List(ctx, space, f)) {
				all += r.ID + " "
			}
			return all
		}
		second := must(s.Run(ctx, keyOf("a_2")))
		for expected, f := range map[string]Filter{
			"é4 ab3 a_2 a%1 ": {}, "é4 ab3 ": {Since: at.Add(time.Second)}, "a_2 a%1 ": {Before: at.Add(time.Second)},
			"ab3 a_2 a%1 ": {File: "f.ml"}, "a_2 ": {Prefix: "a_"}, "é4 ": {Entry: "side", Prefix: "é"},
			"é4 a%1 ": {States: []State{Done, Waiting}}, "a%1 ": {After: &second}, "é4 ab3 a_2 ": {Limit: 3},
			"": {Idle: at.Add(-time.Hour)},
		} {
			want(t, fmt.Sprintf("%+v", f), list(f), expected)
		}
		want(t, "a prefix in a state", list(Filter{Prefix: "a", States: []State{Failed, Waiting}}), "ab3 ")
		want(t, "what no ID can be", list(Filter{Prefix: "a\x00"})+list(Filter{Parent: "\xff"}), "")
		want(t, "pruned elsewhere", must(s.Prune(ctx, "other", Filter{})), 0)
		want(t, "pruned that have not ended", must(s.Prune(ctx, space, Filter{States: []State{Stuck, Waiting}})), 0)
		want(t, "pruned", must(s.Prune(ctx, space, Filter{})), 2)
		want(t, "left", list(Filter{}), "é4 a_2 ")
		for _, table := range []string{"tarry_journal", "tarry_once", "tarry_inbox", "tarry_program"} {
			want(t, table, count(s, table), 2)
		}
	})
}

func TestWithinTheCallersTransaction(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, name string) {
		ctx, db, x := t.Context(), openDB(t, name), Var{"x", ""}
		s := must(Attach(ctx, db))
		defer func() { check(t, s.Close()) }()
		for runs, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
			tx := must(db.BeginTx(ctx, nil))
			view := s.Within(tx)
			check(t, view.Declare(space, []byte("d"), []byte("core"), []Family{family("x", "int", "0")}))
			begin(view, "a")
			_, err := view.Post(keyOf("b"), event("signal"), "", 100)
			wantError(t, "a letter to nobody", err, ErrNoRun)
			must(view.Post(keyOf("a"), event("signal"), "k", 100))
			check(t, view.Update(space, x, func(Value) ([]byte, error) { return []byte("1"), nil }))
			want(t, "the inbox", kinds(must(view.Record(ctx, keyOf("a"))).Inbox), "started signal")
			check(t, end(tx))
			for _, table := range []string{"tarry_run", "tarry_inbox", "tarry_family", "tarry_var"} {
				want(t, table, count(s, table), runs)
			}
		}
	})
}

func TestNewsFollowsCommits(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, name string) {
		own := t.TempDir() // a namespace that no other test has, since notifications reach the whole database
		s, heard, stopped := openStore(t, name), make(chan News, 9999), make(chan string, 9)
		defer s.Listen(&Listener{own, func(n News) { heard <- n }, func(string) {}, func(r *Record) { stopped <- r.ID }})()
		first := newRun("a")
		first.Namespace = own
		must(s.Create(first.Run, []byte("core"), first.Start))
		want(t, "after a start", <-heard, Ready)
		must(s.Post(first.Key, event("signal"), "", 100))
		want(t, "after a letter", <-heard, Letters)
		for other := openStore(t, name); isPostgres(name) && len(heard) == 0; time.Sleep(notifyInterval) {
			must(other.Post(first.Key, event("signal"), "", 100)) // until the store is listening
		}
		w := must(s.NewWorker(t.Context(), own, time.Minute))
		check(t, s.Commit(&must(w.Claim([]Candidate{{ID: "a"}}))[0].Run, &Checkpoint{State: Done}))
		want(t, "stopped", <-stopped, "a")
		check(t, w.Close())
	})
}

func FuzzUnpacking(f *testing.F) {
	f.Add(packEvents(event("a"), Event{Kind: "b", Task: "0-1", External: 2, Data: []byte("x")}))
	f.Fuzz(func(t *testing.T, packed []byte) {
		for _, packed := range [][]byte{packed, seal(append([]byte{packFormat}, packed...))} {
			tasks := unpackTasks(packed)
			want(t, "tasks read again", fmt.Sprint(unpackTasks(packTasks(tasks))), fmt.Sprint(tasks))
			if events, err := unpackEvents(nil, packed); err == nil {
				want(t, "read again", fmt.Sprint(must(unpackEvents(nil, packEvents(events...)))), fmt.Sprint(events))
			}
		}
	})
}
