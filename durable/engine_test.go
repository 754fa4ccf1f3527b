package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func compile(src string) *tarry.Program {
	return must(tarry.Compile(context.Background(), "t.ml", []byte(src), tarry.Options{Unbounded: true}))
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "tarry.db") }

type step = func(context.Context, int) (int, error)

func serving(task step) durable.Options {
	return durable.Options{Tasks: tarry.Tasks{"step": tarry.Task(task)}, Logger: slog.New(slog.DiscardHandler)}
}

func open(t testing.TB, path string, options durable.Options) *durable.Engine {
	engine := must(durable.Open(t.Context(), path, options))
	t.Cleanup(func() { check(engine.Close()) })
	return engine
}

func echo(_ context.Context, n int) (int, error) { return n, nil }

// summing calls step with n, n-1 ... 1, and adds up the replies.
const summing = `external step : int -> int = "step"
let rec sum total n = if n = 0 then total else sum (total + step n) (n - 1)
let main n = sum 0 n`

func wantResult(t testing.TB, run *durable.Run, want int) {
	t.Helper()
	var got int
	if err := run.Result(t.Context(), &got); err != nil || got != want {
		t.Errorf("%s: got %d, %v; want %d", run.ID(), got, err, want)
	}
}

func awaitWaiting(t *testing.T, run *durable.Run) {
	for must(run.State(t.Context())) != durable.Waiting {
		time.Sleep(time.Millisecond)
	}
}

// A tally counts the deliveries of each idempotency key.
type tally struct {
	mu   sync.Mutex
	keys map[string]int
}

func (c *tally) step(ctx context.Context, n int) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keys == nil {
		c.keys = map[string]int{}
	}
	c.keys[tarry.AttemptOf(ctx).Key]++
	return n, nil
}

func (c *tally) want(t *testing.T, keys, deliveries int) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	total := 0
	for _, n := range c.keys {
		total += n
	}
	if len(c.keys) != keys || total != deliveries {
		t.Errorf("%d keys were delivered %d times, want %d and %d", len(c.keys), total, keys, deliveries)
	}
}

func TestTwoEnginesShareRunsAndRepeatNothing(t *testing.T) {
	var calls tally
	path, options := newPath(t), serving(calls.step)
	options.MaxRuns = 4
	program := compile(`external step : int -> int = "step"
let main n = let a = step n in Flow.sleep (Time.millis 30); a + step 1`)
	var all sync.WaitGroup
	for _, engine := range []*durable.Engine{open(t, path, options), open(t, path, options)} {
		for i := range 20 {
			all.Go(func() { wantResult(t, must(engine.Start(t.Context(), program, fmt.Sprint(i), i)), i+1) })
		}
	}
	all.Wait()
	calls.want(t, 40, 40)
}

func TestStartRefuses(t *testing.T) {
	ctx, program := t.Context(), compile(summing)
	engine := open(t, newPath(t), serving(echo))
	must(engine.Start(ctx, program, "a", 1))
	start := func(program *tarry.Program, id string, input any) error {
		_, err := engine.Start(ctx, program, id, input)
		return err
	}
	for _, err := range []error{start(program, "a", 2), start(compile(summing+" + 1"), "a", 1)} {
		if !errors.Is(err, durable.ErrConflict) {
			t.Errorf("got %v, want a conflict", err)
		}
	}
	if err := start(compile("(* the same *)"+summing), "a", int8(1)); err != nil {
		t.Errorf("the same code and input: %v", err)
	}
	if _, ok := errors.AsType[*tarry.ValueError](start(program, "b", "one")); !ok {
		t.Error("a string was taken for an int")
	}
	for _, other := range []string{`external other : int -> int = "other"`, `external other : int -> bool = "step"`} {
		err := start(compile(other+"\nlet main x = other x"), "b", 1)
		if list, ok := errors.AsType[tarry.Diagnostics](err); !ok || list[0].Position.Line != 1 {
			t.Errorf("%s: got %v", other, err)
		}
	}
	for _, id := range []string{"", "a\nb", strings.Repeat("x", 256)} {
		if start(program, id, 1) == nil {
			t.Errorf("the ID %q was taken", id)
		}
	}
	if _, err := engine.Run(ctx, "b"); !errors.Is(err, durable.ErrNotFound) {
		t.Errorf("a refused run: %v", err)
	}
	check(engine.Close())
	if err := start(program, "c", 1); !errors.Is(err, durable.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestAFailureKeepsItsTypeAndStack(t *testing.T) {
	path := newPath(t)
	first := open(t, path, serving(func(context.Context, int) (int, error) { panic("oops") }))
	run := must(first.Start(t.Context(), compile(summing), "a", 1))
	found := must(open(t, path, durable.Options{Logger: slog.New(slog.DiscardHandler)}).Run(t.Context(), "a"))
	for _, run := range []*durable.Run{run, found} {
		err := run.Result(t.Context(), nil)
		raised, ok := errors.AsType[*tarry.Exception](err)
		if !ok || raised.Text != `Task_failed ("step", "panic: oops")` || raised.Stack[0].Position.Line != 2 {
			t.Errorf("got %v", err)
		}
	}
}

// Each engine gets through one task, and is shut down during it.
func TestShutdownSavesTheTaskUnderWayAndStartsNoOther(t *testing.T) {
	var calls tally
	path, program := newPath(t), compile(strings.Replace(summing, `"step"`, `"step" [@@at_most_once]`, 1))
	for turn := range 3 {
		begun := make(chan struct{})
		engine := open(t, path, serving(func(ctx context.Context, n int) (int, error) {
			begun <- struct{}{}
			<-begun
			return calls.step(ctx, n)
		}))
		must(engine.Start(t.Context(), program, "a", 4))
		<-begun
		stopping := &noticedContext{Context: t.Context(), noticed: sync.OnceFunc(func() { close(begun) })}
		check(engine.Shutdown(stopping))
		calls.want(t, turn+1, turn+1)
	}
	wantResult(t, must(open(t, path, serving(calls.step)).Run(t.Context(), "a")), 10)
	calls.want(t, 4, 4)
}

// A noticedContext tells when its holder has begun to wait on it.
type noticedContext struct {
	context.Context
	noticed func()
}

func (c *noticedContext) Done() <-chan struct{} {
	c.noticed()
	return c.Context.Done()
}

func TestCloseCutsTasksOffAndCountsNoTakeover(t *testing.T) {
	var calls tally
	path, program := newPath(t), compile(summing)
	for range 8 {
		begun := make(chan struct{})
		engine := open(t, path, serving(func(ctx context.Context, n int) (int, error) {
			must(calls.step(ctx, n))
			close(begun)
			<-ctx.Done()
			return 0, ctx.Err()
		}))
		run := must(engine.Start(t.Context(), program, "a", 1))
		<-begun
		waited := make(chan error)
		go func() { waited <- run.Result(t.Context(), nil) }()
		check(engine.Close())
		if err := <-waited; !errors.Is(err, durable.ErrClosed) {
			t.Fatalf("Result gave %v", err)
		}
	}
	wantResult(t, must(open(t, path, serving(calls.step)).Run(t.Context(), "a")), 1)
	calls.want(t, 1, 9)
}

func TestAReplyThatComesAsTheEngineClosesIsKept(t *testing.T) {
	path, begun := newPath(t), make(chan struct{})
	engine := open(t, path, serving(func(ctx context.Context, _ int) (int, error) {
		close(begun)
		<-ctx.Done()
		return 70, nil
	}))
	must(engine.Start(t.Context(), compile(summing), "a", 2))
	<-begun
	check(engine.Close())
	wantResult(t, must(open(t, path, serving(echo)).Run(t.Context(), "a")), 71)
}

func TestAttemptsAreCountedAcrossEngines(t *testing.T) {
	path, program := newPath(t), compile(`external step : int -> int = "step" [@@retry 1] [@@backoff "300ms"]
let main n = step n`)
	failed := make(chan struct{})
	options := serving(func(ctx context.Context, _ int) (int, error) {
		if number := tarry.AttemptOf(ctx).Number; number > 1 {
			return number, nil
		}
		close(failed)
		return 0, errors.New("down")
	})
	first := open(t, path, options)
	must(first.Start(t.Context(), program, "a", 0))
	<-failed
	check(first.Shutdown(t.Context()))
	wantResult(t, must(open(t, path, options).Run(t.Context(), "a")), 2)
}

func TestWaitingRunsHoldNoGoroutineOrMemory(t *testing.T) {
	const runs, bytesEach = 100, 100_000
	engine := open(t, newPath(t), durable.Options{})
	program := compile(`let main n = let s = String.make n 'x' in Flow.sleep (Time.days 9); s`)
	measure := func() (goroutines, bytes int) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pool of machines
		runtime.ReadMemStats(&stats)
		return runtime.NumGoroutine(), int(stats.HeapAlloc)
	}
	goroutines, bytes := measure()
	for i := range runs {
		awaitWaiting(t, must(engine.Start(t.Context(), program, fmt.Sprint(i), bytesEach)))
	}
	if nowGoroutines, nowBytes := measure(); nowGoroutines-goroutines > runs/10 || nowBytes-bytes > runs*bytesEach/4 {
		t.Errorf("%d waiting runs hold %d goroutines and %d bytes", runs, nowGoroutines-goroutines, nowBytes-bytes)
	}
}

func TestSleepsEndOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, newPath(t), durable.Options{})
		program := compile(`let main ms = Flow.sleep (Time.millis ms); ms`)
		var all sync.WaitGroup
		for _, ms := range []int{30_050, 5, 1_234} {
			all.Go(func() {
				start := time.Now()
				wantResult(t, must(engine.Start(t.Context(), program, fmt.Sprint(ms), ms)), ms)
				if slept := time.Since(start); slept.Milliseconds() != int64(ms) {
					t.Errorf("a sleep of %d ms took %v on the virtual clock", ms, slept)
				}
			})
		}
		all.Wait()
	})
}

func TestABusyRunStarvesNoOther(t *testing.T) {
	var served atomic.Bool
	options := serving(func(_ context.Context, n int) (int, error) {
		if n == 1 {
			served.Store(true)
		} else if !served.Load() {
			time.Sleep(5 * time.Millisecond)
			return 0, nil
		}
		return 1, nil
	})
	options.MaxRuns = 1
	engine := open(t, newPath(t), options)
	program := compile(`external step : int -> int = "step"
let rec main n = if step n = 1 then n else main n`)
	busy := must(engine.Start(t.Context(), program, "busy", 0))
	wantResult(t, must(engine.Start(t.Context(), program, "other", 1)), 1)
	wantResult(t, busy, 0)
}

func TestFewRunsAreLargeAtOnce(t *testing.T) {
	const runs, largePlaces = 10, 8
	var large atomic.Int32
	full, proceed := make(chan struct{}), make(chan struct{})
	engine := open(t, newPath(t), serving(func(_ context.Context, bytes int) (int, error) {
		if bytes > 1 {
			if large.Add(1) == largePlaces {
				close(full)
			}
			<-proceed
		}
		return 1, nil
	}))
	program := compile(`external step : int -> int = "step"
let main n = step (String.length (String.make n 'x'))`)
	var started []*durable.Run
	for i := range runs {
		started = append(started, must(engine.Start(t.Context(), program, fmt.Sprint(i), 17<<20)))
	}
	<-full
	wantResult(t, must(engine.Start(t.Context(), program, "small", 1)), 1)
	if n := large.Load(); n != largePlaces {
		t.Errorf("%d runs are large at once, want %d", n, largePlaces)
	}
	close(proceed)
	for _, run := range started {
		wantResult(t, run, 1)
	}
}

func TestAnEngineLeavesAloneWhatItCannotServe(t *testing.T) {
	path := newPath(t)
	first := open(t, path, serving(func(ctx context.Context, _ int) (int, error) { <-ctx.Done(); return 0, ctx.Err() }))
	must(first.Start(t.Context(), compile(summing), "a", 2))
	check(first.Close())

	options := serving(nil)
	options.Tasks = nil
	unable := open(t, path, options)
	wantResult(t, must(unable.Start(t.Context(), compile(`let main (n : int) = n`), "b", 5)), 5)
	run := must(unable.Run(t.Context(), "a"))
	report := must(run.Inspect(t.Context()))
	for ; report.Unserved == ""; report = must(run.Inspect(t.Context())) {
		time.Sleep(time.Millisecond)
	}
	if report.State != durable.Running || !strings.Contains(report.Unserved, "Nothing serves the task `step`") {
		t.Fatalf("got %+v", report)
	}
	open(t, path, serving(echo))
	wantResult(t, run, 3)
}

// A lineWriter passes on each write.
type lineWriter chan string

func (w lineWriter) Write(p []byte) (int, error) {
	select {
	case w <- string(p):
	default:
	}
	return len(p), nil
}

func TestARunOutlastsAFullDisk(t *testing.T) {
	db := must(sql.Open("sqlite", newPath(t)))
	defer func() { check(db.Close()) }()
	db.SetMaxOpenConns(1) // the limit on pages belongs to a connection
	var calls tally
	var printed strings.Builder
	logged := make(lineWriter, 1)
	options := serving(calls.step)
	options.Stdout, options.Logger = &printed, slog.New(slog.NewTextHandler(logged, nil))
	engine := must(durable.OpenDB(t.Context(), db, options))
	must(db.Exec(`PRAGMA max_page_count = 80`))

	run := must(engine.Start(t.Context(), compile(`external step : int -> int = "step"
let main n = let s = String.make (step n) 'x' in print_string "once"; step 1 + String.length s`), "a", 1_000_000))
	if line := <-logged; !strings.Contains(line, "full") {
		t.Errorf("logged %s", line)
	}
	must(db.Exec(`PRAGMA max_page_count = 100000`))
	wantResult(t, run, 1_000_001)
	check(engine.Close())
	if len(calls.keys) != 2 || printed.String() != "once" {
		t.Errorf("the keys are %v, and it printed %q", calls.keys, printed.String())
	}
}

func TestDamageLeavesARunStuck(t *testing.T) {
	for _, damage := range []string{
		`UPDATE tarry_run SET snapshot = substr(snapshot, 2)`,
		`UPDATE tarry_run SET snapshot = NULL`,
		`UPDATE tarry_run SET grants = '{}'`,
		`UPDATE tarry_program SET core = substr(core, 1, 40)`,
		`UPDATE tarry_run SET tasks = NULL`,
		`DELETE FROM tarry_program`,
	} {
		path := newPath(t)
		first := open(t, path, durable.Options{})
		program := compile(`let main n = Flow.sleep (Time.days 1); n + 1`)
		awaitWaiting(t, must(first.Start(t.Context(), program, "a", 1)))
		check(first.Close())
		db := must(sql.Open("sqlite", path))
		must(db.Exec(damage + `; UPDATE tarry_run SET ready = 1`))
		check(db.Close())

		second := open(t, path, serving(nil))
		run := must(second.Run(t.Context(), "a"))
		if err := run.Result(t.Context(), nil); !errors.Is(err, durable.ErrStuck) {
			t.Errorf("%s: got %v", damage, err)
		}
		must(run.Inspect(t.Context()))
		check(second.Cancel(t.Context(), "a"))
		if err := run.Result(t.Context(), nil); !errors.Is(err, tarry.ErrCancelled) {
			t.Errorf("%s, and cancelled: got %v", damage, err)
		}
	}
}

func TestALongLoopStaysOneSize(t *testing.T) {
	db := must(sql.Open("sqlite", newPath(t)))
	defer func() { check(db.Close()) }()
	sizes := map[int]bool{}
	engine := must(durable.OpenDB(t.Context(), db, serving(func(ctx context.Context, _ int) (int, error) {
		var size int
		err := db.QueryRowContext(ctx, `SELECT length(snapshot) / 8 FROM tarry_run`).Scan(&size)
		sizes[size] = true
		return 0, err
	})))
	wantResult(t, must(engine.Start(t.Context(), compile(summing), "a", 200)), 0)
	if check(engine.Close()); len(sizes) > 2 {
		t.Errorf("the snapshot's sizes, in words, were %v", sizes)
	}
}

func BenchmarkOneRun(b *testing.B) {
	const steps = 1000
	engine, program := open(b, newPath(b), serving(echo)), compile(summing)
	runs := 0
	for ; b.Loop(); runs++ {
		wantResult(b, must(engine.Start(b.Context(), program, fmt.Sprint(runs), steps)), steps*(steps+1)/2)
	}
	b.ReportMetric(float64(runs*steps)/b.Elapsed().Seconds(), "tasks/s")
}

func BenchmarkManyRuns(b *testing.B) {
	const callers, runsEach, steps = 64, 8, 10
	engine, program := open(b, newPath(b), serving(echo)), compile(summing)
	var runs atomic.Int64
	for b.Loop() {
		var all sync.WaitGroup
		for range callers {
			all.Go(func() {
				for range runsEach {
					id := fmt.Sprint(runs.Add(1))
					wantResult(b, must(engine.Start(b.Context(), program, id, steps)), steps*(steps+1)/2)
				}
			})
		}
		all.Wait()
	}
	b.ReportMetric(float64(runs.Load()*steps)/b.Elapsed().Seconds(), "tasks/s")
}

func TestALargeRunIsNotRestoredForEachChildAndIsLetGoAfterwards(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	run := must(open(t, path, serving(echo)).Start(t.Context(), compile(`external go : unit -> int = "go" [@@signal]
let work (n : int) = n
external child : int -> int = "work" [@@run]
let main n = let held = String.make 1_000_000 'x' in List.length (List.map child (List.init n Fun.id)) + go () + String.length held`),
		"a", 30))
	db := must(sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)"))
	defer func() { check(db.Close()) }()
	var claims int
	for released := false; !released; time.Sleep(10 * time.Millisecond) {
		pending := must(run.Inspect(t.Context())).Pending
		check(db.QueryRow(`SELECT epoch, lease IS NULL FROM tarry_run WHERE id = 'a'`).Scan(&claims, &released))
		released = released && len(pending) == 1 && pending[0].Kind == "signal"
	}
	if claims >= 30 {
		t.Errorf("it was claimed %d times", claims)
	}
}

func TestARunThatNeverWaitsHoldsOnlySoMuchOfItsJournal(t *testing.T) {
	t.Parallel()
	var saved time.Time
	var batch, most int
	options := serving(echo)
	options.Hooks.Event = func(e durable.Event) {
		if e.Run.Updated != saved {
			saved, batch = e.Run.Updated, 0
		}
		batch++
		most = max(most, batch)
	}
	program := compile(`let rec main n = if n = 0 then 0 else main (n - 1 + Flow.random 1)`)
	if wantResult(t, must(open(t, newPath(t), options).Start(t.Context(), program, "a", 60_000)), 0); most > 30_000 {
		t.Errorf("%d events were saved at once", most)
	}
}
