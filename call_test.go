package tarry_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry"
)

func diagnostic(t *testing.T, err error) tarry.Diagnostic {
	t.Helper()
	list, ok := errors.AsType[tarry.Diagnostics](err)
	if !ok {
		t.Fatalf("got %T: %[1]v", err)
	}
	return list[0]
}

func TestCompileErrors(t *testing.T) {
	_, err := tarry.Compile(t.Context(), "a.ml", []byte("let main total =\n  totl + 1"), tarry.Options{})
	d := diagnostic(t, err)
	if d.Position.String() != "a.ml:2:3" || !strings.Contains(d.Hint, "total") || !strings.Contains(d.Report, "totl + 1") {
		t.Errorf("got %+v", d)
	}
	if _, err := tarry.Compile(t.Context(), "a.ml", []byte("let main = 1"), tarry.Options{MaxSteps: -1}); err == nil {
		t.Error("a negative limit was accepted")
	}
}

func TestBindErrors(t *testing.T) {
	const source = `external charge : int -> int = "charge"
let total n = charge n`
	_, err := tarry.Bind[int, int](compile(t, source, tarry.Options{}), "totals")
	if d := diagnostic(t, err); d.Code != "unknown-entry" || !strings.Contains(d.Hint, "`total`") {
		t.Errorf("got %+v", d)
	}
	wrong := tarry.Task(func(context.Context, string) (int, error) { return 0, nil })
	for want, tasks := range map[string]tarry.Tasks{"Nothing serves": nil, "needs an integer": {"charge": wrong}} {
		_, err = tarry.Bind[int, int](compile(t, source, tarry.Options{Tasks: tasks}), "total")
		if d := diagnostic(t, err); d.Position.Line != 1 || !strings.Contains(d.Message, want) {
			t.Errorf("got %+v, want %s", d, want)
		}
	}
}

func TestOtherFilesAndPrinting(t *testing.T) {
	var stdout, log bytes.Buffer
	files := fstest.MapFS{"rates.ml": {Data: []byte("let vat = 20")}}
	f := bind[int, int](t, `let main n = print_int n; Debug.log "seen"; prerr_string "lost"; n + Rates.vat`,
		tarry.Options{FS: files, Stdout: &stdout, Log: &log})
	if got, err := f.Call(t.Context(), 1); got != 21 || stdout.String() != "1" || log.String() != "seen\n" {
		t.Errorf("got %d, %v, %q, %q", got, err, &stdout, &log)
	}
}

func TestUncaughtException(t *testing.T) {
	_, err := call[int](t, "let first xs = List.hd xs + 1\nlet main xs = 2 * first xs", []int{})
	raised, ok := errors.AsType[*tarry.Exception](err)
	if !ok || raised.Name != "Failure" || fmt.Sprint(raised.Stack) != "[{first test.ml:1:16 1} {main test.ml:2:19 1}]" {
		t.Fatalf("got %#v", err)
	}
	if got, want := err.Error(), `test.ml:1:16: uncaught exception Failure "hd"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

const hungry = `
let rec spin n = if n = 0 then 0 else spin (- n)
let rec grow s = if s = "" then 0 else grow (s ^ s)
let main = function "spin" -> spin 1 | "grow" -> grow "x" | s -> max_int - 1 + String.length s`

func TestFaults(t *testing.T) {
	f := bind[string, int](t, hungry, tarry.Options{Unbounded: true, MaxSteps: 5_000_000, MaxMemory: 100_000})
	for in, want := range map[string]tarry.Fault{
		"spin": {Cause: tarry.StepLimit, Limit: 5_000_000},
		"grow": {Cause: tarry.MemoryLimit, Limit: 100_000},
		"ab":   {Cause: tarry.Overflow},
	} {
		_, err := f.Call(t.Context(), in)
		if fault, ok := errors.AsType[*tarry.Fault](err); !ok || fault.Cause != want.Cause || fault.Limit != want.Limit {
			t.Errorf("%s: got %v", in, err)
		}
		if _, err := f.Call(t.Context(), "a"); err != nil {
			t.Errorf("after %s: %v", in, err)
		}
	}
}

func TestCancellingStopsACall(t *testing.T) {
	f := bind[string, int](t, hungry, tarry.Options{Unbounded: true, MaxSteps: 1 << 62})
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for _, in := range []string{"spin", "a"} {
		if _, err := f.Call(ctx, in); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", in, err)
		}
	}
}

func TestTasksAreRetried(t *testing.T) {
	const source = `external send : int -> int = "send" [@@retry 3] [@@timeout "1m"]
let main n = Flow.sleep (Time.days 1); let first = send n in first + send n`
	synctest.Test(t, func(t *testing.T) {
		var seen []string
		keys := map[string]bool{}
		send := func(ctx context.Context, n int) (int, error) {
			attempt := tarry.AttemptOf(ctx)
			seen, keys[attempt.Key] = append(seen, fmt.Sprintf("%d%s", attempt.Number, attempt.Progress)), true
			switch attempt.Number {
			case 1:
				return 0, errors.Join(tarry.Heartbeat(ctx, []byte("+half")), errors.New("busy"))
			case 2:
				panic("oops")
			case 3:
				<-ctx.Done()
				return 0, ctx.Err()
			}
			return n, nil
		}
		start := time.Now()
		got, err := bind[int, int](t, source, tarry.Options{Tasks: tarry.Tasks{"send": tarry.Task(send)}}).Call(t.Context(), 4)
		if got != 8 || len(keys) != 2 || !slices.Equal(seen, slices.Repeat([]string{"1", "2+half", "3+half", "4+half"}, 2)) {
			t.Errorf("got %d, %v, after %v with the keys %v", got, err, seen, keys)
		}
		if took := time.Since(start); took < 24*time.Hour+2*time.Minute {
			t.Errorf("it took only %v", took)
		}
	})
	if tarry.AttemptOf(t.Context()).Number != 0 || tarry.Heartbeat(t.Context(), nil) == nil {
		t.Error("there is an attempt outside a task")
	}
}

func TestHostFailures(t *testing.T) {
	calls := 0
	host := tarry.Task(func(_ context.Context, how string) (uint64, error) {
		switch calls++; how {
		case "panic":
			panic("oops")
		case "permanent":
			return 0, tarry.Permanent(errors.New("declined"))
		}
		return 1 << 63, nil
	})
	for _, c := range []struct{ attribute, in, want string }{
		{"[@@pure]", "panic", `uncaught exception Task_failed ("host", "panic: oops")`},
		{"[@@retry 9]", "permanent", `uncaught exception Task_failed ("host", "declined")`},
		{"[@@retry 9]", "huge", `the reply of "host": 9223372036854775808 is too large`},
	} {
		calls = 0
		f := bind[string, int](t, `external host : string -> int = "host" `+c.attribute+` let main s = host s`,
			tarry.Options{Tasks: tarry.Tasks{"host": host}})
		// A pure function may be asked twice.
		allowed := 1 + strings.Count(c.attribute, "pure")
		if _, err := f.Call(t.Context(), c.in); calls > allowed || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v after %d calls, want %s", c.in, err, calls, c.want)
		}
	}
}

func TestCallsFromManyGoroutines(t *testing.T) {
	const source = `external twice : int -> int = "twice" [@@pure]
let offsets = List.init 3 twice
let main xs = print_string "."; List.map (fun x -> string_of_int (twice x + List.nth offsets 2)) xs`
	var stdout bytes.Buffer
	twice := tarry.Task(func(_ context.Context, n int) (int, error) { return 2 * n, nil })
	f := bind[[]int, []string](t, source, tarry.Options{Tasks: tarry.Tasks{"twice": twice}, Stdout: &stdout})
	var group sync.WaitGroup
	for g := range 8 {
		group.Go(func() {
			for i := range 200 {
				got, err := f.Call(t.Context(), []int{g, i})
				if want := []string{fmt.Sprint(2*g + 4), fmt.Sprint(2*i + 4)}; !slices.Equal(got, want) {
					t.Errorf("got %v, %v; want %v", got, err, want)
				}
			}
		})
	}
	if group.Wait(); stdout.Len() != 8*200 {
		t.Errorf("%d bytes were printed", stdout.Len())
	}
}

func TestLoad(t *testing.T) {
	data, err := compile(t, "let main n = n + 1", tarry.Options{}).MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	program, err := tarry.Load(data, tarry.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f, err := tarry.Bind[int, int](program, "main")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := f.Call(t.Context(), 1); got != 2 {
		t.Errorf("got %d, %v", got, err)
	}
	data[len(data)/2]++
	if _, err := tarry.Load(data, tarry.Options{}); !errors.Is(err, tarry.ErrDamaged) {
		t.Errorf("after damage: %v", err)
	}
}

func TestUncertifiedEntriesNeedPermission(t *testing.T) {
	allowed := compile(t, hungry, tarry.Options{Unbounded: true})
	process, err := allowed.Start(t.Context(), "main", "a")
	must(t, err)
	code, err := allowed.MarshalBinary()
	must(t, err)
	loaded, err := tarry.Load(code, tarry.Options{})
	must(t, err)
	for _, program := range []*tarry.Program{compile(t, hungry, tarry.Options{}), loaded} {
		_, binding := tarry.Bind[string, int](program, "main")
		_, starting := program.Start(t.Context(), "main", "a")
		_, restoring := program.Restore(save(t, process))
		for _, err := range []error{binding, starting, restoring} {
			if d := diagnostic(t, err); d.Position.Line == 0 || d.Hint == "" {
				t.Errorf("got %+v", d)
			}
		}
	}
	if steps, ok := bind[string, int](t, hungry, tarry.Options{Naive: true}).Bound("a"); ok {
		t.Errorf("an uncertified entry has the bound %d", steps)
	}
}

func TestBoundIsEnoughForTheCall(t *testing.T) {
	const source = declarations + `let main b = List.sort compare (List.map (fun i -> i.sku ^ "!") b.items)`
	in := basket{slices.Repeat([]item{{SKU: "b"}, {SKU: "abc"}}, 50)}
	steps, ok := bind[basket, []string](t, source, tarry.Options{}).Bound(in)
	if _, err := bind[basket, []string](t, source, tarry.Options{MaxSteps: steps}).Call(t.Context(), in); !ok || err != nil {
		t.Errorf("within the bound of %d, %v: %v", steps, ok, err)
	}
}

func TestWarningsDoNotStopAProgram(t *testing.T) {
	program, err := tarry.Compile(t.Context(), "t.ml", []byte("let main n = match n with _ -> 1 | 0 -> 2"), tarry.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if w := program.Warnings(); len(w) != 1 || !w[0].Warning || w[0].Position.Column != 36 {
		t.Errorf("got %+v, want a warning at the arm that is never reached", w)
	}
}
