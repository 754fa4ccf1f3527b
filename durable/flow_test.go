package durable_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

func TestTheLoserOfARaceIsCancelled(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		const race = `let main loser = Flow.race (fun () -> step loser) (fun () -> step ("after " ^ loser))`
		wantJSON(t, w.start(race, "a", "obedient"), `"after obedient"`)
		wantJSON(t, w.start(race, "b", "stubborn"), `"after stubborn"`)
		undone := slices.DeleteFunc(w.called(), func(call string) bool { return call[0] != '-' })
		if !slices.Equal(undone, []string{"-stubborn"}) {
			t.Errorf("undone: %q", undone)
		}
	})
}

func TestATaskThatWaitsToBeRetriedIsWithdrawn(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.park(`external again : string -> string = "act" [@@retry 9] [@@backoff "1h"]
let main () = Flow.race (fun () -> again "fail") (fun () -> string_of_int (go ()))`, "a", nil)
		w.send("a", 7)
		wantJSON(t, run, `"7"`)
		w.wantCalls("fail")
	})
}

func TestCancelRunsTheUndoEntriesAndReportsThoseThatFail(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.start(`let main () = List.map step ["a"; "for-good"; "stubborn"; "never"]`, "a", nil)
		w.await("stubborn")
		check(w.another().Cancel(t.Context(), "a"))
		wantIs(t, run.Result(t.Context(), nil), tarry.ErrCancelled)
		w.wantCalls("a", "for-good", "stubborn", "-stubborn", "-for-good", "-a")
		report := must(run.Inspect(t.Context()))
		if len(report.FailedUndos) != 1 || !strings.Contains(report.FailedUndos[0], "t.ml:4:") {
			t.Errorf("got %+v", report)
		}
		wantIs(t, w.Cancel(t.Context(), "a"), durable.ErrEnded)
		wantIs(t, w.Cancel(t.Context(), "b"), durable.ErrNotFound)
	})
}

func TestCancellingAStuckRunGivesBackWhatItHolds(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		for name, trouble := range map[string]string{
			"overflow": `max_int + String.length r`,
			"steps":    `let rec spin n = spin (1 - n) in spin 0`,
			"memory":   `let rec grow s = grow (s ^ s) in grow r`,
			"deadlock": `Stm.atomic Stm.retry`,
		} {
			src := saga + `let main name = ignore (step ("held " ^ name)); let r = step name in (` + trouble + ` : int)`
			options := tarry.Options{Unbounded: true, MaxSteps: 10_000_000, MaxMemory: 1 << 20}
			run := must(w.Start(t.Context(), must(tarry.Compile(t.Context(), "t.ml", []byte(src), options)), name, name))
			err := run.Result(t.Context(), nil)
			if _, fault := errors.AsType[*tarry.Fault](err); !fault || !errors.Is(err, durable.ErrStuck) {
				t.Fatalf("%s: got %v", name, err)
			}
			check(w.Cancel(t.Context(), name))
			wantIs(t, run.Result(t.Context(), nil), tarry.ErrCancelled)
			w.wantCalls("held "+name, name, "-"+name, "-held "+name)
			w.calls = nil
		}
	})
}

func TestAFaultRepeatsNoTaskThatHadEnded(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		src := saga + `let rec count n = if n = 0 then 0 else 1 + count (n - 1)
let main () = Flow.map (fun name -> count (50_000 * String.length (act name))) ["a"; "b"; "c"; "d"]`
		program := must(tarry.Compile(t.Context(), "t.ml", []byte(src), tarry.Options{Unbounded: true, MaxSteps: 10_000}))
		run := must(w.Start(t.Context(), program, "a", nil))
		wantIs(t, run.Result(t.Context(), nil), durable.ErrStuck)
		check(run.Resume(t.Context(), durable.Limits{MaxSteps: 10_000_000}))
		wantJSON(t, run, `[50000,50000,50000,50000]`)
		if calls := w.called(); len(calls) != 4 {
			t.Errorf("the calls were %q", calls)
		}
	})
}

func TestSignalsAreKeptQueuedAndAddressed(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.park(`external vote : string -> int = "vote" [@@signal]
let main () =
  let first = go () in
  let nobody = Flow.timeout (Time.millis 1) (fun () -> vote "cy") in
  let votes = Flow.map vote ["ann"; "bo"; "ann"] in
  (first, nobody, votes, go ())`, "a", nil)
		vote := func(key, once string, value any) error {
			return w.Signal(t.Context(), "a", durable.Signal{Name: "vote", Key: key, Once: once, Value: value})
		}
		check(errors.Join(vote("bo", "", 2), vote("ann", "x", 1), vote("ann", "x", 9), vote("ann", "y", 3)))
		if _, wrong := errors.AsType[*tarry.ValueError](vote("ann", "", "one")); !wrong {
			t.Error("a string was taken for an int")
		}
		wantError(t, w.Signal(t.Context(), "a", durable.Signal{Name: "vot"}), `did you mean "vote"`)
		wantError(t, w.Signal(t.Context(), "a", durable.Signal{Name: "go", Key: "k", Value: 1}), "takes no key")
		w.reopen()
		w.send("a", 10)
		w.send("a", 20)
		wantJSON(t, w.find(run.ID()), `[10,null,[1,2,3],20]`)
		wantIs(t, vote("ann", "", 1), durable.ErrEnded)
		check(vote("ann", "x", 1)) // a sender that tries again is not told of an error
	})
}

func TestEachFiberThatWaitsIsListed(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.park(`let gate = Stm.shared "gate" false
let main () =
  Flow.status ("opening", 1);
  let _ = Flow.fork (fun () -> Flow.sleep (Time.days 1)) in
  let _ = Flow.fork (fun () -> Stm.atomic (fun () -> Stm.check (Stm.get (Stm.at gate "east")))) in
  Flow.join (Flow.fork go)`, "a", nil)
		var got []string
		for _, p := range must(run.Inspect(t.Context())).Pending {
			got = append(got, fmt.Sprint(p.Fiber, " ", p.Kind, p.Watching))
		}
		want := []string{"0 fiber[fiber 0.3]", "0.1 sleep[]", `0.2 variable[gate "east"]`, "0.3 signal[]"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if status := must(run.Status(t.Context())); string(status) != `["opening",1]` {
			t.Errorf("the status is %s", status)
		}
	})
}

const family = `let work name = if name = "wait" then (ignore (step name); string_of_int (go ())) else step name
external child : string -> string = "work" [@@run]
`

func TestChildRuns(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.start(family+`let main names = Flow.map (fun n -> try child n with Task_failed (e, why) -> e ^ ": " ^ why) names`,
			"p", []string{"a", "fail"})
		wantJSON(t, run, `["a","work: uncaught exception Task_failed (\"act\", \"no\")"]`)
		children := must(w.Runs(t.Context(), durable.Filter{Parent: "p"}))
		if len(children) != 2 || children[0].Entry != "work" || !strings.HasPrefix(children[0].ID, "p/") {
			t.Errorf("got %+v", children)
		}
		if pruned := must(w.Prune(t.Context(), durable.Filter{States: []durable.State{durable.Failed}})); pruned != 1 {
			t.Errorf("pruned %d", pruned)
		}
		_, err := w.Start(t.Context(), compile(`let work n = n + 1
external child : string -> int = "work" [@@run]
let main () = child "a"`), "q", nil)
		wantError(t, err, "t.ml:2:10: This child run has type `string -> int`, but the entry `work` has type `int -> int`")
	})
}

func TestCancelReachesChildrenEvenIfTheyAreStuck(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.start(family+`let jam () = max_int + String.length (step "jam")
external jammed : unit -> int = "jam" [@@run]
let main () = Flow.both (fun () -> child "wait") jammed`, "p", nil)
		for _, state := range []durable.State{durable.Stuck, durable.Waiting} {
			for len(must(w.Runs(t.Context(), durable.Filter{Parent: "p", States: []durable.State{state}}))) == 0 {
				time.Sleep(time.Millisecond)
			}
		}
		check(w.Cancel(t.Context(), "p"))
		wantIs(t, run.Result(t.Context(), nil), tarry.ErrCancelled)
		if calls := slices.Sorted(slices.Values(w.called())); !slices.Equal(calls, []string{"-jam", "-wait", "jam", "wait"}) {
			t.Errorf("the calls were %q", calls)
		}
	})
}

func TestChildRunsNestOnlySoDeep(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		wantJSON(t, w.start(`external deeper : int -> int = "main" [@@run]
let main n = try deeper (n + 1) with Task_failed _ -> n`, "p", 0), "64")
	})
}

func TestATreeOfRunsGrowsOnlySoLarge(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes 50,000 rows")
	}
	t.Parallel()
	w := &world{t: t, database: newPath(t)}
	w.reopen()
	w.park(`external deeper : int -> string = "main" [@@run]
let main n = if n = 1 then ignore (go ()); try deeper (n + 1) with Task_failed (_, why) -> why`, "p", 0)
	child := must(w.Runs(t.Context(), durable.Filter{Parent: "p"}))[0].ID
	check(w.Close())
	execute(w.database, `WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 50000)
		INSERT INTO tarry_run (namespace, id, nonce, program, code, file, entry, input, grants, parent, parent_task, root,
			state, seq, epoch, takeovers, steps, segments, created, updated)
		SELECT 'test', n, '', '', '', '', '', '', '', '', '', 'p', 'waiting', 0, 0, 0, 0, 0, 0, 0 FROM copies`)
	w.reopen()
	w.send(child, 0)
	wantJSON(t, w.find("p"), `"one run's descendants are past the limit of 50000 at once"`)
}

func TestRestartKeepsTheIDAndUnreadSignalsAndNothingElse(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		var keys tally
		w.hooks.Task = keys.around
		w.reopen()
		run := w.park(`let main total =
  let n = go () in
  ignore (step "lap");
  if n = 0 then (Flow.id (), total) else Flow.restart (total + n)`, "a", 0)
		for _, n := range []int{1, 20, 300, 0} {
			w.send("a", n)
		}
		wantJSON(t, run, `["a",321]`)
		w.wantCalls("lap", "lap", "lap", "lap")
		keys.want(t, 4, 4)
		_, err := w.Start(t.Context(), compile(`let main n = if n > 0 then 0 else Flow.restart "n"`), "b", 0)
		wantError(t, err, "t.ml:1:35: `Flow.restart` is given `string`")
	})
}
