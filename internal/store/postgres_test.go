package store

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/store/storetest"
)

func TestRedact(t *testing.T) {
	for name, expected := range map[string]string{
		"runs.db":                                     "runs.db",
		"postgres://ann@db/app?sslmode=require":       "postgres://ann@db/app?sslmode=require",
		"postgres://ann:secret@db:5432/app":           "postgres://ann@db:5432/app",
		"postgresql://ann@db/app?password=secret&a=b": "postgresql://ann@db/app",
		"postgres://ann:1/secret@db/app":              "postgres://...",
		"postgres://ann:1?secret@db/app":              "postgres://...",
		"postgres://ann:secret%zz@db/app":             "postgres://...",
	} {
		want(t, name, Redact(name), expected)
	}
}

func TestReadingAddsNoTablesToPostgres(t *testing.T) {
	name := storetest.Postgres(t)
	for range 2 {
		_, err := OpenExisting(t.Context(), name)
		wantError(t, "an empty schema", err, ErrNoDatabase)
	}
}

func TestALeaseEndsByItselfUnlessItIsRenewed(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), openStore(t, storetest.Postgres(t))
	silent, other := must(s.NewWorker(ctx, space, 300*time.Millisecond)), worker(t, s)
	r := claimNew(silent, "a")
	leases, until, err := silent.Renew(ctx)
	if err != nil || len(leases) != 1 {
		t.Fatalf("it holds %v, %v", leases, err)
	}
	for must(other.Sweep(ctx)) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	want(t, "it lasted as long as was promised", time.Now().After(until), true)
	wantError(t, "its commit", s.Commit(r, running()), ErrFenced)
	want(t, "it can claim before it has renewed", claim(silent, "a") != nil, false)
	_, _, err = silent.Renew(ctx)
	want(t, "it can claim afterwards", err == nil && claim(silent, "a") != nil, true)
}

func TestALockedRunHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	ctx, name := t.Context(), storetest.Postgres(t)
	s := openStore(t, name)
	paused, other := worker(t, s), worker(t, s)
	claimNew(paused, "held")
	claimNew(paused, "held and locked")
	begin(s, "free and locked")
	tx := must(openDB(t, name).BeginTx(ctx, nil))
	must(tx.Exec(`SELECT FROM tarry_run WHERE id LIKE '%locked' FOR UPDATE`))
	die(t, paused)
	claims := func() (ids []string) {
		must(other.Sweep(ctx))
		for _, r := range must(other.Claim(must(other.Timed(ctx, Candidate{}, 9)))) {
			ids = append(ids, r.ID)
		}
		return ids
	}
	want(t, "while they are locked", strings.Join(claims(), ", "), "held")
	check(t, tx.Rollback())
	want(t, "afterwards", strings.Join(claims(), ", "), "held and locked, free and locked")
}

func TestACommitOutlivesItsConnection(t *testing.T) {
	t.Parallel()
	name := storetest.Postgres(t)
	schema := name[strings.LastIndex(name, "tarry_test_"):][:len("tarry_test_")+26]
	s, db := openStore(t, name+"&application_name="+schema), openDB(t, name)
	r := claimNew(worker(t, s), "a")
	const cuts = 12
	commits := 0
	for range cuts {
		var cut atomic.Bool
		go func() {
			must(db.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1`, schema))
			cut.Store(true)
		}()
		for last := false; !last; commits++ {
			last = cut.Load()
			check(t, s.Commit(r, running(event("e"))))
		}
	}
	var written int
	check(t, db.QueryRow(`SELECT seq FROM tarry_run`).Scan(&written))
	want(t, "commits", written, commits)
}
