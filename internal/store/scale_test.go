package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	modernc "modernc.org/sqlite"

	"github.com/tarry/tarry/internal/store/storetest"
)

// pagesFor returns how many pages of tables and indexes the database looks at for some work, which it then takes back.
func pagesFor(t *testing.T, s *Store, work func(*Store)) int {
	conn := must(s.db.Conn(t.Context()))
	tx := must(conn.BeginTx(t.Context(), nil))
	defer func() { check(t, errors.Join(tx.Rollback(), conn.Close())) }()
	before := pagesSoFar(t, s, conn, tx)
	work(s.Within(tx))
	return pagesSoFar(t, s, conn, tx) - before
}

func pagesSoFar(t *testing.T, s *Store, conn *sql.Conn, tx *sql.Tx) (pages int) {
	if _, ok := s.backend.(*postgres); ok {
		check(t, tx.QueryRow(`SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
			WHERE relnamespace = current_schema()::regnamespace`).Scan(&pages))
		return pages
	}
	check(t, conn.Raw(func(raw any) error {
		hits, _, err := raw.(modernc.DBStatus).Status(modernc.DBStatusCacheHit, false)
		misses, _, other := raw.(modernc.DBStatus).Status(modernc.DBStatusCacheMiss, false)
		pages = hits + misses
		return errors.Join(err, other)
	}))
	return pages
}

// settled gives a caller's transaction the settings that one of the store's own has.
func settled(s *Store) *Store {
	if _, ok := s.backend.(*postgres); ok {
		must(s.tx.Exec(settings))
	}
	return s
}

// crowd adds runs that are done and children of "tree" that are ready, each with a letter.
func crowd(t *testing.T, s *Store, from, to int, at time.Time) {
	numbers := fmt.Sprintf(`WITH RECURSIVE numbers (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < %d)`, from, to)
	runs := func(name, root, state, ready string) string {
		return numbers + fmt.Sprintf(` INSERT INTO tarry_run (namespace, id, nonce, program, code, file, entry, input, grants, parent,
				parent_task, root, state, seq, epoch, takeovers, steps, segments, ready, created, updated)
			SELECT 'n', '%s' || n, '', (SELECT program FROM tarry_run WHERE namespace = 'n' AND id = 'tree'), '', 'dir/f.ml', 'main',
				'', '', '%[2]s', '', '%[2]s', '%s', 0, 0, 0, 0, 0, %s, %d + n, %[5]d + n FROM numbers;`, name, root, state, ready, at.UnixMicro())
	}
	script := runs("done", "", "done", "NULL") + runs("child", "tree", "running", "n") + numbers + ` INSERT INTO tarry_inbox
		(namespace, run, root, held, event) SELECT 'n', 'child' || n, 'tree', FALSE, '' FROM numbers;`
	if _, ok := s.backend.(*postgres); ok {
		script += `ANALYZE tarry_run, tarry_inbox`
	}
	check(t, s.write(func(q *session) error { return q.script(script) }))
}

func TestWorkDoesNotGrowWithTheRunsThatItIsNotAbout(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, name string) {
		ctx, s, then := t.Context(), openStore(t, name), time.Now().Add(-time.Hour)
		w, old := worker(t, s), newRun("old")
		old.File, old.Entry, old.Program, old.Start.At = `c:\rare.ml`, "rare", []byte("e"), then
		must(s.Create(old.Run, []byte("core"), old.Start))
		check(t, s.Commit(&claim(w, "old").Run, &Checkpoint{State: Failed}))
		idle := time.Now()
		begin(s, "tree")
		c := running()
		c.Children = []NewRun{newRun("twig")}
		check(t, s.Commit(claimNew(w, "under"), c))
		for _, id := range []string{"tree", "twig"} {
			must(s.Post(keyOf(id), event("signal"), "", 100))
		}

		list := func(f Filter, expected int) func(*Store) {
			f.Limit = 5
			return func(s *Store) { want(t, fmt.Sprintf("%+v", f), len(must(settled(s).List(ctx, space, f))), expected) }
		}
		read := func(reader func(*Worker) Reader, after Candidate, expected string) func(*Store) {
			return func(s *Store) {
				want(t, "found", ids(must(reader(&Worker{store: s, namespace: space})(ctx, after, 8))), expected)
			}
		}
		jobs := map[string]func(*Store){
			"all":                        list(Filter{}, 5),
			"a rare file":                list(Filter{File: "rare.ml"}, 1),
			"a common file":              list(Filter{File: "dir/f.ml"}, 5),
			"a rare entry":               list(Filter{Entry: "rare"}, 1),
			"a common entry":             list(Filter{Entry: "main", States: []State{Done}}, 5),
			"a common file, rare entry":  list(Filter{File: "f.ml", Entry: "rare"}, 0),
			"a common entry, rare state": list(Filter{Entry: "main", States: []State{Failed, Stuck}}, 0),
			"a rare file, common prefix": list(Filter{File: "rare.ml", Prefix: "done"}, 0),
			"a common prefix":            list(Filter{Prefix: "child"}, 5),
			"pruning":                    func(s *Store) { want(t, "pruned", must(settled(s).Prune(ctx, space, Filter{Idle: idle})), 1) },
			"other runs' work":           read(func(w *Worker) Reader { return w.TimedUnder("") }, Candidate{}, "tree"),
			"other runs' letters":        read(func(w *Worker) Reader { return w.LetteredUnder("") }, Candidate{}, "tree"),
			"another tree's work":        read(func(w *Worker) Reader { return w.TimedByTree }, Candidate{Root: "tree"}, "twig"),
			"another tree's letters":     read(func(w *Worker) Reader { return w.LetteredByTree }, Candidate{Root: "tree"}, "twig"),
		}
		const size = fewRuns + 200
		pages := map[string]int{}
		crowd(t, s, 0, size, time.Now())
		for what, job := range jobs {
			pages[what] = pagesFor(t, s, job)
		}
		crowd(t, s, size, 6*size, time.Now())
		for what, job := range jobs {
			if now := pagesFor(t, s, job); now > 2*pages[what]+20 {
				t.Errorf("%s: %d pages, and %d among six times as many runs", what, pages[what], now)
			}
		}
	})
}

func TestRunsThatHaveEndedAreCountedAsTheyEnd(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		w := worker(t, s)
		counts := func(s *Store) string { return fmt.Sprint(must(s.Count(t.Context(), space))) }
		var group []*write
		for i, state := range []State{Done, Failed, Done, Waiting, Done, Cancelled, Stuck} {
			group = append(group, &write{step: newStep(claimNew(w, fmt.Sprint(i)), &Checkpoint{State: state})})
		}
		s.commitGroup(group)
		want(t, "the counts", counts(s), "map[cancelled:1 done:3 failed:1 running:0 stuck:1 waiting:1]")
		want(t, "another namespace's", must(s.Count(t.Context(), "other"))[Done], 0)
		must(s.Prune(t.Context(), space, Filter{Prefix: "2"}))
		must(s.Prune(t.Context(), space, Filter{States: []State{Failed}}))
		want(t, "after pruning", counts(s), "map[cancelled:1 done:2 failed:0 running:0 stuck:1 waiting:1]")
	})
}

// A tally is a link that counts the statements which measure an inbox.
type tally struct {
	link
	measures *int
}

func (l tally) run(statements []statement) error {
	if slices.ContainsFunc(statements, func(s statement) bool { return s.query == measureInbox }) {
		*l.measures++
	}
	return l.link.run(statements)
}

type tallied struct {
	backend
	measures int
}

func (b *tallied) use(ctx context.Context, do func(link) error) error {
	return b.backend.use(ctx, func(l link) error { return do(tally{l, &b.measures}) })
}

func TestALongInboxIsSeldomMeasuredAndFillsExactly(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, name string) {
		s := openStore(t, name)
		r, c, signal := claimNew(worker(t, s), "a"), running(), event("signal")
		signal.Data = []byte("12345")
		const held, more = maxUnread / 2, 500
		c.Posted = slices.Repeat([]Event{signal}, held)
		check(t, s.Commit(r, c))
		b := &tallied{backend: s.backend}
		s.backend = b
		const room = 5 * (held + more + 100)
		for range more {
			must(s.Post(r.Key, signal, "", room))
		}
		if b.measures > more/4 {
			t.Errorf("it was measured %d times for %d signals", b.measures, more)
		}
		for range 100 {
			must(s.Post(r.Key, signal, "", room))
		}
		_, err := s.Post(r.Key, signal, "", room)
		wantError(t, "one too many", err, ErrInboxFull)
	})
}
