//go:build unix

package faults

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
	"github.com/tarry/tarry/internal/store"
)

const (
	namespace   = "faults"
	stepsPerRun = 6
)

// Run n calls step with 10n, 10n+1 and so on, and adds each reply to two totals that all runs share. The audit is
// parked on those until every run has counted itself, so it ends only if no wake-up is lost.
const source = `external step : int -> int = "step"
let totals = Stm.shared "totals" 0
let add key n = Stm.modify (Stm.at totals key) (fun total -> total + n)

let main n =
  let sum = List.fold_left (fun sum i ->
    let reply = step (10 * n + i) in
    Stm.atomic (fun () -> add "all" reply; add (string_of_int (n mod 2)) reply);
    if i = 2 then Flow.sleep (Time.millis 40);
    sum + reply) 0 [0; 1; 2; 3; 4; 5] in
  Stm.atomic (fun () -> add "runs" 1);
  sum

let audit runs = Stm.atomic (fun () ->
  let get key = Stm.get (Stm.at totals key) in
  let all = get "all" in
  assert (all = get "0" + get "1");
  Stm.check (get "runs" >= runs);
  (get "runs", all))`

func compile(source string) *tarry.Program {
	return must(tarry.Compile(context.Background(), "faults.ml", []byte(source), tarry.Options{}))
}

var program = sync.OnceValue(func() *tarry.Program { return compile(source) })

func resultOf(n int) int { return 2 * (10*n*stepsPerRun + stepsPerRun*(stepsPerRun-1)/2) }

// A world is a database of runs, and the ledger of the tasks that they call.
type world struct {
	t *testing.T
	orders
	runs, workers int
	unserved      store.Run
}

func newWorld(t *testing.T, database string) *world {
	ledger := filepath.Join(t.TempDir(), "ledger")
	check(os.WriteFile(ledger, nil, 0o600))
	return &world{t: t, orders: orders{Database: database, Ledger: ledger, Name: "test", Lease: time.Second}}
}

func (w *world) spawn(changes ...func(*orders)) *worker {
	o := w.orders
	w.workers++
	o.Name = fmt.Sprint("worker-", w.workers)
	for _, change := range changes {
		change(&o)
	}
	return spawn(w.t, o)
}

// open starts an engine in the test's own process.
func (w *world) open() *durable.Engine {
	options := w.options()
	options.Logger = slog.New(slog.DiscardHandler)
	engine := must(durable.Open(w.t.Context(), w.Database, options))
	w.t.Cleanup(func() { check(engine.Close()) })
	return engine
}

// start stores so many runs and their audit, and leaves them all for workers. Its engine has one place, which a run
// that no worker serves takes up.
func (w *world) start(runs int) {
	ctx, busy := w.t.Context(), make(chan struct{})
	options := w.options()
	options.MaxRuns = 1
	options.Tasks["block"] = tarry.Task(func(ctx context.Context, _ int) (int, error) {
		close(busy)
		<-ctx.Done()
		return 0, ctx.Err()
	})
	engine := must(durable.Open(ctx, w.Database, options))
	must(engine.Start(ctx, compile(`external block : int -> int = "block" let main n = block n`), "unserved", 0))
	<-busy
	must(engine.StartEntry(ctx, program(), "audit", "audit", runs))
	var all sync.WaitGroup
	for w.runs = 0; w.runs < runs; w.runs++ {
		n := w.runs
		all.Go(func() { must(engine.Start(ctx, program(), fmt.Sprint(n), n)) })
	}
	all.Wait()
	check(engine.Close())
	w.unserved = w.row("unserved")
}

func (w *world) row(id string) store.Run {
	db := must(store.Open(w.t.Context(), w.Database))
	defer func() { check(db.Close()) }()
	return must(db.Run(w.t.Context(), store.Key{Namespace: namespace, ID: id}))
}

func (w *world) await(what string, limit time.Duration, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("%s: not within %v", what, limit)
		}
	}
}

// awaitEnd waits for the workers to finish every run that they can serve.
func (w *world) awaitEnd(gone <-chan struct{}) {
	w.t.Helper()
	db := must(store.Open(w.t.Context(), w.Database))
	defer func() { check(db.Close()) }()
	w.await("the end of the runs", time.Minute+time.Duration(w.runs)*time.Second/4, func() bool {
		select {
		case <-gone:
			return true
		default:
		}
		active := store.Filter{States: []store.State{store.Running, store.Waiting}, Limit: 2}
		runs, err := db.List(w.t.Context(), namespace, active)
		return err == nil && len(runs) == 1
	})
}

// A delivery is a line of the ledger.
type delivery struct {
	worker, key string
	n           int
}

func (w *world) deliveries() (all []delivery) {
	for line := range strings.Lines(string(must(os.ReadFile(w.Ledger)))) {
		var d delivery
		if _, err := fmt.Sscanln(line, &d.worker, &d.n, &d.key); err == nil && strings.HasSuffix(line, "\n") {
			all = append(all, d)
		}
	}
	return all
}

// verify checks every result, the totals and the ledger. It returns how many deliveries were repeats, and those that
// came after their run had moved on.
func (w *world) verify() (repeats int, late []delivery) {
	t := w.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	engine, total := w.open(), 0
	for n := range w.runs {
		var got int
		if err := must(engine.Run(ctx, fmt.Sprint(n))).Result(ctx, &got); err != nil || got != resultOf(n) {
			t.Fatalf("run %d: got %d, %v; want %d", n, got, err, resultOf(n))
		}
		total += got
	}
	var audit struct{ Runs, Total int }
	err := must(engine.Run(ctx, "audit")).Result(ctx, &audit)
	if err != nil || audit.Runs != w.runs || audit.Total != total {
		t.Fatalf("the audit found %+v, %v; want %d runs and %d", audit, err, w.runs, total)
	}
	check(engine.Close())
	if r := w.row("unserved"); r.Epoch != w.unserved.Epoch {
		t.Errorf("a run that no worker serves was claimed: %+v", r)
	}

	keys, reached, all := map[int]string{}, map[int]int{}, w.deliveries()
	for _, d := range all {
		if key, seen := keys[d.n]; seen && key != d.key {
			t.Errorf("step %d had the keys %s and %s", d.n, key, d.key)
		}
		if keys[d.n] = d.key; d.n < reached[d.n/10] {
			late = append(late, d)
		}
		reached[d.n/10] = max(reached[d.n/10], d.n)
	}
	if distinct := len(slices.Compact(slices.Sorted(maps.Values(keys)))); distinct != w.runs*stepsPerRun {
		t.Errorf("%d keys were delivered, want %d", distinct, w.runs*stepsPerRun)
	}
	return len(all) - len(keys), late
}

// verifyRepeating is verify, where no delivery may be late and only so many may be repeats.
func (w *world) verifyRepeating(most int) {
	w.t.Helper()
	if repeats, late := w.verify(); repeats > most || len(late) > 0 {
		w.t.Errorf("%d deliveries were repeats, where %d may be; and these were late: %v", repeats, most, late)
	}
}
