package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

func TestStartingAndSignallingJoinTheCallersTransaction(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		ctx, db := t.Context(), openDB(w.database)
		defer func() { check(db.Close()) }()
		check(w.Close())
		engine := must(durable.OpenDB(ctx, db, durable.Options{Namespace: "test", Logger: slog.New(slog.DiscardHandler)}))
		defer func() { check(engine.Close()) }()
		program := compile(stock + `external go : unit -> int = "go" [@@signal]
let main n = Stm.atomic (fun () -> add "x" n); n + go ()`)
		within := func(end func(*sql.Tx) error, n int) *durable.Run {
			tx := must(db.BeginTx(ctx, nil))
			run := must(engine.StartTx(ctx, tx, program, "a", n))
			check(engine.SignalTx(ctx, tx, "a", durable.Signal{Name: "go", Value: 10 * n}))
			must(engine.StartTx(ctx, tx, program, "b", 100))
			check(engine.CancelTx(ctx, tx, "b"))
			check(end(tx))
			return run
		}
		wantIs(t, within((*sql.Tx).Rollback, 1).Result(ctx, nil), durable.ErrNotFound)
		wantResult(t, within((*sql.Tx).Commit, 2), 22)
		wantIs(t, must(engine.Run(ctx, "b")).Result(ctx, nil), tarry.ErrCancelled)
		if x := must(must(durable.Shared[int](ctx, engine, "stock")).Get(ctx, "x")); x != 2 {
			t.Errorf("the variable is %d", x)
		}
	})
}

func TestRunsAreListedAPageAtATimeAndPruned(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		const src = `let main n = if n = 0 then go () else n`
		w.park(src, "open", 0)
		for n := 1; n <= 3; n++ {
			wantResult(t, w.start(src, fmt.Sprint("shut-", n), n), n)
		}
		var ids []string
		for filter := (durable.Filter{Prefix: "shut", File: "t.ml", Limit: 2}); ; {
			page := must(w.Runs(t.Context(), filter))
			if len(page) == 0 {
				break
			}
			for _, run := range page {
				ids, filter.After = append(ids, run.ID), &run
			}
		}
		pruned := must(w.Prune(t.Context(), durable.Filter{}))
		left := must(w.Runs(t.Context(), durable.Filter{}))
		if !slices.Equal(ids, []string{"shut-3", "shut-2", "shut-1"}) || pruned != 3 || len(left) != 1 {
			t.Errorf("listed %q, pruned %d, and left %v", ids, pruned, left)
		}
	})
}

func (c *tally) around(ctx context.Context, attempt func(context.Context) error) error {
	must(c.step(ctx, 0))
	return attempt(ctx)
}

type traceKey struct{}

func TestHooksAndLogs(t *testing.T) {
	var mu sync.Mutex
	var seen []string
	note := func(parts ...any) {
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, strings.Join(strings.Fields(fmt.Sprintln(parts...)), " "))
	}
	var logged strings.Builder
	options := serving(func(ctx context.Context, n int) (int, error) {
		if tarry.AttemptOf(ctx).Number == 1 {
			return 0, fmt.Errorf("in %v", ctx.Value(traceKey{}))
		}
		return n, nil
	})
	options.Logger = slog.New(slog.NewTextHandler(&logged, nil))
	options.Hooks = durable.Hooks{
		Event: func(e durable.Event) { note(e.Run.ID, e.Kind, e.Name, e.Message) },
		Task: func(ctx context.Context, attempt func(context.Context) error) error {
			note("around", tarry.AttemptOf(ctx).Run, tarry.AttemptOf(ctx).Task)
			_ = attempt(context.WithValue(ctx, traceKey{}, "span")) // which must not make it a success
			return nil
		},
	}
	engine := open(t, newPath(t), options)
	wantResult(t, must(engine.Start(t.Context(), compile(`external step : int -> int = "step" [@@retry 1] [@@backoff "1ms"]
let main n = step n`), "a", 4321)), 4321)
	check(engine.Close())
	want := []string{
		"a started", "a called step", "around a step", "a retrying step in span", "around a step", "a replied step", "a done",
	}
	if !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
	_, line, _ := strings.Cut(logged.String(), " ")
	if line != `level=WARN msg="tarry: retrying" run=a entry=main wait=0-1 name=step message="in span" attempt=1`+"\n" {
		t.Errorf("logged %s", logged.String())
	}
}

func TestAnAttemptThatTimesOutIsStoppedBeforeItsRetry(t *testing.T) {
	var first context.Context
	engine := open(t, newPath(t), serving(func(ctx context.Context, n int) (int, error) {
		if tarry.AttemptOf(ctx).Number == 1 {
			first = ctx
			<-ctx.Done()
			return 0, ctx.Err()
		} else if !errors.Is(first.Err(), context.DeadlineExceeded) {
			t.Errorf("the first attempt's context says %v", first.Err())
		}
		return n, nil
	}))
	program := compile(`external step : int -> int = "step" [@@retry 5] [@@backoff "1ms"] [@@timeout "50ms"]
let main n = step n`)
	wantResult(t, must(engine.Start(t.Context(), program, "a", 1)), 1)
}

func TestNamespacesSeeNothingOfEachOther(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		ctx, longest := t.Context(), strings.Repeat("é", 127)
		source := func(initial string) string {
			return `let v = Stm.shared "v" ` + initial + `
let main () = let n = go () in Stm.atomic (fun () -> Stm.set (Stm.at v "k") ` + initial + `); n`
		}
		mine := w.park(source("7"), longest, nil)
		other := open(t, w.database, durable.Options{Namespace: longest})
		_, err := other.Run(ctx, longest)
		wantIs(t, err, durable.ErrNotFound)
		wantIs(t, other.Cancel(ctx, longest), durable.ErrNotFound)
		_, err = durable.Shared[int](ctx, other, "v")
		wantIs(t, err, tarry.ErrNoVariable)

		theirs := must(other.Start(ctx, compile(saga+source("true")), longest, nil))
		check(other.Signal(ctx, longest, durable.Signal{Name: "go", Value: 1, Once: "x"}))
		wantResult(t, theirs, 1)
		if pruned, left := must(other.Prune(ctx, durable.Filter{})), must(other.Runs(ctx, durable.Filter{})); pruned != 1 || len(left) > 0 {
			t.Errorf("pruned %d, and left %v", pruned, left)
		}
		if all := must(must(durable.Shared[int](ctx, w.Engine, "v")).All(ctx)); len(all) > 0 {
			t.Errorf("the variables are %v", all)
		}
		check(w.Signal(ctx, longest, durable.Signal{Name: "go", Value: 2, Once: "x"}))
		wantResult(t, mine, 2)
	})
}
