package run_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A stub serves an external from int to int.
type stub func(ctx context.Context, n int64) (int64, error)

func (s stub) Prepare(_ state.Heap, args []state.Word) (run.Call, error) {
	return stubCall{s, int64(args[0])}, nil
}

type stubCall struct {
	do stub
	n  int64
}

var errMisfit = errors.New("that is no int")

// misfit is the answer that stands for a reply of the wrong type.
const misfit = -404

func (c stubCall) Try(ctx context.Context) (state.Supplier, error) {
	n, err := c.do(ctx, c.n)
	return state.SupplyFunc(func(_ state.Heap, into []state.Word) error {
		if into[0] = state.Word(n); n == misfit {
			return errMisfit
		}
		return nil
	}), err
}

func compileMain(t *testing.T, src string) (*core.Program, *core.Func) {
	t.Helper()
	result, err := compile.Source(context.Background(), "t.ml", []byte(src), compile.Options{Entries: []string{"main"}})
	if err != nil {
		t.Fatal(err)
	}
	return result.Program, result.Program.Entry("main").Func
}

// finish runs main () with every external served by s, and returns what it printed and then its result.
func finish(ctx context.Context, t *testing.T, src string, s stub, keeper run.Keeper) (string, error) {
	t.Helper()
	p, main := compileMain(t, src)
	handlers, err := run.Bind(p, run.Needs(p, main), func(*core.External) (run.Handler, error) { return s, nil }, nil)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	m := reference.New(p, state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory}, nil)
	r := run.New(&run.Host{Program: p, Handlers: handlers, Stdout: &out, Log: &out}, m, "", keeper)
	result, err := r.Finish(ctx, func() error {
		return r.Start(ctx, main, state.SupplyFunc(func(state.Heap, []state.Word) error { return nil }))
	})
	if err != nil {
		return out.String(), err
	}
	return out.String() + state.Show(m.Heap(), main.Result, result, 200), nil
}

func caller(attributes string) string {
	return `external t : int -> int = "t" ` + attributes + `
let main () = try string_of_int (t 1) with Task_failed (name, why) -> name ^ ": " ^ why | Task_unknown name -> name ^ "?"`
}

func TestAttempts(t *testing.T) {
	down := errors.New("down")
	failing := func(err error) stub { return func(context.Context, int64) (int64, error) { return 0, err } }
	hanging := func(ctx context.Context, _ int64) (int64, error) { <-ctx.Done(); return 0, ctx.Err() }
	thirdTime := func(ctx context.Context, _ int64) (int64, error) {
		if run.AttemptOf(ctx).Number < 3 {
			return 0, down
		}
		return 7, nil
	}
	for _, c := range []struct {
		name, attributes string
		task             stub
		want             string
		attempts         int
	}{
		{"one attempt by default", ``, failing(down), "t: down", 1},
		{"retries run out", `[@@retry 2]`, failing(down), "t: down", 3},
		{"a retry succeeds", `[@@retry 5]`, thirdTime, "7", 3},
		{"permanent", `[@@retry 5]`, failing(fmt.Errorf("so: %w", run.Permanent(down))), "t: so: down", 1},
		{"panic", `[@@retry 1]`, func(context.Context, int64) (int64, error) { panic("oops") }, "t: panic: oops", 2},
		{"time-out", `[@@retry 1] [@@timeout "2s"]`, hanging, "t: timed out after 2s", 2},
		{"at most once, refused", `[@@at_most_once]`, failing(down), "t: down", 1},
		{"at most once, timed out", `[@@at_most_once] [@@timeout "2s"]`, hanging, "t?", 1},
		{"at most once, in doubt", `[@@at_most_once]`, failing(run.Doubtful(down)), "t?", 1},
		{"doubt is a failure otherwise", `[@@retry 1]`, failing(run.Doubtful(down)), "t: down", 2},
		{"a pure function fails", `[@@pure]`, failing(down), "t: down", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				attempts := 0
				got, err := finish(t.Context(), t, caller(c.attributes), func(ctx context.Context, n int64) (int64, error) {
					attempts++
					return c.task(ctx, n)
				}, nil)
				if want := fmt.Sprintf("%q", c.want); err != nil || got != want || attempts != c.attempts {
					t.Errorf("got %s, %v after %d attempts; want %s after %d", got, err, attempts, want, c.attempts)
				}
			})
		})
	}
}

func TestBackoffDoublesToAMinute(t *testing.T) {
	for attributes, pauses := range map[string][]time.Duration{
		`[@@retry 3]`:                   {100 * time.Millisecond, 200 * time.Millisecond, 400 * time.Millisecond},
		`[@@retry 4] [@@backoff "20s"]`: {20 * time.Second, 40 * time.Second, time.Minute, time.Minute},
		`[@@retry 2] [@@backoff "1h"]`:  {time.Hour, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			var times []time.Time
			_, err := finish(t.Context(), t, caller(attributes), func(context.Context, int64) (int64, error) {
				times = append(times, time.Now())
				return 0, errors.New("down")
			}, nil)
			if err != nil || len(times) != len(pauses)+1 {
				t.Fatalf("%s: %d attempts, %v", attributes, len(times), err)
			}
			for i, least := range pauses {
				if pause := times[i+1].Sub(times[i]); pause < least || pause > least+least/4+time.Millisecond {
					t.Errorf("%s: pause %d is %v, want %v and up to a quarter more", attributes, i+1, pause, least)
				}
			}
		})
	}
}

func TestKeysAndProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var keys, progress []string
		var last *run.Attempt
		task := func(ctx context.Context, n int64) (int64, error) {
			last = run.AttemptOf(ctx)
			keys, progress = append(keys, last.Key), append(progress, string(last.Progress))
			if last.Heartbeat(make([]byte, run.MaxProgress+1)) == nil {
				t.Error("a heartbeat past the limit was taken")
			}
			if last.Number == 1 {
				return 0, errors.Join(last.Heartbeat([]byte("half")), errors.New("down"))
			}
			return n, nil
		}
		for range 2 {
			if _, err := finish(t.Context(), t, `external t : int -> int = "t" [@@retry 1]
let main () = t 5 + t 5`, task, nil); err != nil {
				t.Fatal(err)
			}
		}
		distinct := slices.Compact(slices.Clone(keys))
		if slices.Sort(distinct); len(keys) != 8 || len(slices.Compact(distinct)) != 4 || keys[0] != keys[1] {
			t.Errorf("want a key for each call, shared by its attempts; got %q", keys)
		}
		if want := []string{"", "half", "", "half"}; !slices.Equal(progress[:4], want) {
			t.Errorf("progress is %q, want %q", progress[:4], want)
		}
		if last.Heartbeat(nil) == nil {
			t.Error("a heartbeat after the attempt was taken")
		}
	})
}

func TestSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		got, err := finish(t.Context(), t, `let main () =
  print_string "a"; Flow.sleep (Time.days 3); Debug.log "b"; Flow.sleep (Time.seconds (-5)); prerr_string "c"; 1`, nil, nil)
		if slept := time.Since(start).Round(time.Second); got != "ab\n1" || err != nil || slept != 72*time.Hour {
			t.Errorf("got %q, %v after %v", got, err, slept)
		}
	})
}

func TestContextEndsAnyWait(t *testing.T) {
	deaf := func(context.Context, int64) (int64, error) { time.Sleep(time.Hour); return 0, nil }
	for _, src := range []string{
		`let main () = Flow.sleep (Time.micros max_int)`,
		caller(`[@@retry 3]`),
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			_, err := finish(ctx, t, src, deaf, nil)
			if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) > 2*time.Second {
				t.Errorf("got %v after %v", err, time.Since(start))
			}
			time.Sleep(time.Hour) // for the task that was left behind
		})
	}
}

func TestReplyThatDoesNotFitIsNoException(t *testing.T) {
	for _, attributes := range []string{`[@@retry 3]`, `[@@pure]`} {
		garbled := func(context.Context, int64) (int64, error) { return misfit, nil }
		_, err := finish(t.Context(), t, caller(attributes), garbled, nil)
		if bad, ok := errors.AsType[*run.ReplyError](err); !ok || bad.External.Name != "t" || !errors.Is(err, errMisfit) {
			t.Errorf("%s: got %v", attributes, err)
		}
		if calls := run.StackOf(err).Calls(); len(calls) != 1 || strings.Trim(calls[0].Span.Text(), "()") != "t 1" {
			t.Errorf("%s: the stack is %v", attributes, calls)
		}
	}
}

// A diary is a Keeper that fails once it has so many lines.
type diary struct {
	run.Keeper // for what a run with no letters and no shared variables never calls

	lines []string
	most  int
}

var errFull = errors.New("the diary is full")

func (d *diary) Save(_ context.Context, c *run.Checkpoint) error {
	if len(d.lines) >= d.most {
		return errFull
	}
	var kinds []string
	for _, e := range c.Events {
		kinds = append(kinds, e.Kind)
	}
	for _, w := range c.Waits {
		if w.Starts {
			kinds = append(kinds, fmt.Sprint("start ", w.Attempt))
		}
	}
	d.lines = append(d.lines, strings.Join(kinds, ", "))
	return nil
}

func (*diary) Mail() <-chan struct{}      { return nil }
func (*diary) Yielding(bool) bool         { return false }
func (*diary) Lingers(time.Time) bool     { return true }
func (*diary) Held(context.Context) error { return nil }

func TestNothingHappensBeforeItIsKept(t *testing.T) {
	whole := []string{"called, start 1", "task", "retrying", "start 2", "task", "replied, slept"}
	for _, most := range []int{0, 2, 3, 5, len(whole)} {
		synctest.Test(t, func(t *testing.T) {
			d := &diary{most: most}
			_, err := finish(t.Context(), t, `external t : int -> int = "t" [@@retry 1]
let main () = Flow.sleep (Time.seconds (t 1))`, func(ctx context.Context, _ int64) (int64, error) {
				if d.lines = append(d.lines, "task"); run.AttemptOf(ctx).Number == 1 {
					return 0, errors.New("down")
				}
				return 9, nil
			}, d)
			if !slices.Equal(d.lines, whole[:most]) || errors.Is(err, errFull) != (most < len(whole)) {
				t.Errorf("with room for %d: %q, %v", most, d.lines, err)
			}
		})
	}
}

func TestBindPointsAtEachDeclarationThatIsNeeded(t *testing.T) {
	p, main := compileMain(t, `external unused : int -> int = "unused"
external rate : int -> int = "rate" [@@pure]
external yes : unit -> bool = "yes" [@@signal]
external pay : int -> int = "pay"
let top = rate 1
let main () = if yes () then pay top else 0`)
	_, err := run.Bind(p, run.Needs(p, main), func(*core.External) (run.Handler, error) { return nil, nil },
		func(*core.External) string { return "" })
	list, _ := errors.AsType[diag.List](err)
	var lines []int
	for _, d := range list {
		lines = append(lines, d.Span.Position().Line)
	}
	if !slices.Equal(lines, []int{2, 4}) {
		t.Errorf("got %v", err)
	}
}

func TestASmallReplyCannotMakeHugeValues(t *testing.T) {
	_, err := run.Encode(state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		into[0], _ = h.NewString(state.DefaultMemory + 1)
		return nil
	}), core.StringType)
	if fault, ok := errors.AsType[*state.Fault](err); !ok || fault.Cause != state.MemoryLimit {
		t.Errorf("got %v", err)
	}
}
