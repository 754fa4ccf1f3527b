package tarry_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry"
)

const trip = `external book : string -> string = "book"
external undo : string -> unit = "undo"
external go : unit -> bool = "go" [@@signal]
let reserve what = let r = book what in Flow.on_undo (fun () -> undo r); r
let main () =
  let hotel, way =
    Flow.both (fun () -> reserve "hotel") (fun () -> Flow.race (fun () -> reserve "train") (fun () -> reserve "plane")) in
  Flow.status way;
  if Flow.timeout (Time.days 1) go = Some true then [hotel; way] else failwith "called off"`

// A traveller drives the trip by hand, and saves and restores it after every move.
type traveller struct {
	*tarry.Process
	t       *testing.T
	program *tarry.Program
}

func startTrip(t *testing.T) *traveller {
	program := compile(t, trip, tarry.Options{})
	p, err := program.Start(t.Context(), "main", nil)
	must(t, err)
	return &traveller{p, t, program}
}

func (tr *traveller) expect(want ...string) []tarry.Wait {
	tr.t.Helper()
	var err error
	tr.Process, err = tr.program.Restore(save(tr.t, tr.Process))
	must(tr.t, err)
	var got []string
	for _, w := range tr.Pending() {
		argument := ""
		if w.Kind == tarry.TaskWait {
			must(tr.t, w.Args(&argument))
		}
		if w.Cancelled {
			argument += " (cancelled)"
		}
		got = append(got, strings.TrimSpace(w.Name+" "+argument))
	}
	if !slices.Equal(got, want) {
		tr.t.Fatalf("it waits for %q, want %q", got, want)
	}
	return tr.Pending()
}

func TestAProcessWaitsForSeveralThings(t *testing.T) {
	ctx, tr := t.Context(), startTrip(t)
	waits := tr.expect("book hotel", "book train", "book plane")
	must(t, tr.Resume(ctx, waits[2].ID, "P"))
	must(t, tr.Resume(ctx, waits[0].ID, "H"))
	must(t, tr.Resume(ctx, tr.expect("book train (cancelled)")[0].ID, "T"))
	must(t, tr.Resume(ctx, tr.expect("undo T")[0].ID, nil))
	tr.expect("go", "sleep")
	must(t, tr.Signal(ctx, "go", "", true))
	tr.expect()
	var result []string
	if must(t, tr.Result(&result)); !slices.Equal(result, []string{"H", "P"}) || string(tr.Status()) != `"P"` {
		t.Errorf("got %q, with the status %s", result, tr.Status())
	}
}

func TestCancellingAProcessRunsItsUndoEntries(t *testing.T) {
	ctx, tr := t.Context(), startTrip(t)
	waits := tr.Pending()
	must(t, tr.Resume(ctx, waits[0].ID, "H"))
	must(t, tr.Resume(ctx, waits[1].ID, "T"))
	must(t, tr.Cancel(ctx))
	undo := tr.expect("undo T")[0]
	must(t, tr.Cancel(ctx))
	must(t, tr.Fail(ctx, undo.ID, errors.New("too late")))
	must(t, tr.Resume(ctx, tr.expect("undo H")[0].ID, nil))
	if tr.expect(); !errors.Is(tr.Result(nil), tarry.ErrCancelled) {
		t.Errorf("got %v", tr.Result(nil))
	}
}

func TestACallPerformsTasksAtOnceAndUndoesThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var undone []string
		options := tarry.Options{Tasks: tarry.Tasks{
			"book": tarry.Task(func(ctx context.Context, what string) (string, error) {
				select {
				case <-time.After(time.Duration(len(what)) * time.Hour):
					return what, nil
				case <-ctx.Done():
					return "", ctx.Err()
				}
			}),
			"undo": tarry.Task(func(_ context.Context, what string) (struct{}, error) {
				undone = append(undone, what)
				return struct{}{}, nil
			}),
		}}
		src := strings.NewReplacer(
			`[@@signal]`, `let go () = true`, `"plane"`, `"aeroplane"`, "Some true", "None",
		).Replace(trip)
		start := time.Now()
		_, err := bind[struct{}, []string](t, src, options).Call(t.Context(), struct{}{})
		raised, ok := errors.AsType[*tarry.Exception](err)
		if !ok || raised.Name != "Failure" || time.Since(start) != 5*time.Hour {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		if !slices.Equal(undone, []string{"train", "hotel"}) {
			t.Errorf("undone: %q", undone)
		}
	})
}

func TestWhatACallCannotWaitForIsReported(t *testing.T) {
	for src, want := range map[string]string{
		`external go : unit -> int = "go" [@@signal] let main (n : int) = go ()`:                 "no signals",
		`let v = Stm.shared "v" 0 let main n = n + Stm.atomic (fun () -> Stm.get (Stm.at v ""))`: "Options.Namespace",
		`let main n : int = Stm.atomic (fun () -> Stm.check (n > 9); n)`:                         "deadlock",
		`let main (n : int) : int = Flow.restart n`:                                              "step limit",
	} {
		f, err := tarry.Bind[int, int](compile(t, src, tarry.Options{MaxSteps: 100_000}), "main")
		if err == nil {
			_, err = f.Call(t.Context(), 1)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRestartInMemory(t *testing.T) {
	f := bind[pair, int](t, `let main n total = if n = 0 then total else Flow.restart (n - 1, total + n)`, tarry.Options{})
	if got, err := f.Call(t.Context(), pair{100, 0}); got != 5050 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

const turns = `let turn = Stm.shared "turn" 0
let main me = let v = Stm.at turn "" in Stm.atomic (fun () -> Stm.check (Stm.get v = me); Stm.set v (me + 1)); me`

func TestCallsAndProcessesShareANamespace(t *testing.T) {
	options := tarry.Options{Namespace: new(tarry.Namespace)}
	if err := options.Namespace.Set("turn", "", 1); !errors.Is(err, tarry.ErrNoVariable) {
		t.Errorf("got %v", err)
	}
	last, err := compile(t, turns, options).Start(t.Context(), "main", 9)
	must(t, err)
	var all sync.WaitGroup
	for me := 8; me > 0; me-- {
		f := bind[int, int](t, fmt.Sprintf("let other = %d\n%s", me, turns), options)
		all.Go(func() {
			if _, err := f.Call(t.Context(), me); err != nil {
				t.Error(err)
			}
		})
	}
	must(t, options.Namespace.Set("turn", "", 1))
	all.Wait()
	if wait := last.Pending()[0]; wait.Kind != tarry.VariableWait || last.Resume(t.Context(), wait.ID, nil) != nil {
		t.Errorf("got %+v", wait)
	}
	var turn int
	if must(t, errors.Join(last.Result(nil), options.Namespace.Get("turn", "", &turn))); turn != 10 {
		t.Errorf("the turn is %d", turn)
	}
	other := compile(t, strings.Replace(turns, `"turn" 0`, `"turn" 1`, 1), options)
	if _, err := tarry.Bind[int, int](other, "main"); err == nil {
		t.Error("another default was taken")
	}
}
