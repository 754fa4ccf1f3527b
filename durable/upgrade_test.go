package durable_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

// everything stops for five signals, having used each kind of event before one of them.
const everything = stock + family + `let ask n = Flow.status n; go ()
let main n =
  let lucky = Flow.random 1_000_000 + Time.to_millis (Time.diff (Flow.now ()) (Time.of_string "2000-01-01T00:00:00Z")) in
  let first = step (string_of_int lucky) in
  let _ = Flow.fork (fun () -> Stm.atomic (fun () -> take "tea" 2)) in
  let a = ask 1 in
  Stm.atomic (fun () -> add "tea" 1);
  let winner = Flow.race (fun () -> step "obedient") (fun () -> step "after obedient") in
  let b = Option.get (Flow.timeout (Time.days 1) (fun () -> ask 2)) in
  (try Flow.scope (fun () -> ignore (step "for-good"); ignore (step "fail")) with Task_failed _ -> ());
  Flow.sleep (Time.millis 1);
  let c = ask 3 in
  let kid = child "kid" in
  let d = ask 4 in
  Stm.atomic (fun () -> add "tea" 1);
  let e = ask 5 in
  (first = string_of_int lucky, winner, kid, n + a + b + c + d + e, "version 0")`

func TestARunIsUpgradedAtEveryWait(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.start(everything, "a", 100)
		for version := 1; version <= 5; version++ {
			for string(must(run.Status(t.Context()))) != fmt.Sprint(version) {
				time.Sleep(time.Millisecond)
			}
			awaitWaiting(t, run)
			// A new external renumbers the others.
			extra := fmt.Sprintf("external extra%d : string -> string = \"act\"\n", version)
			src := strings.Replace(everything, `"version 0"`, fmt.Sprintf(`extra%d "version %[1]d"`, version), 1)
			check(run.Upgrade(t.Context(), compile(extra+saga+src)))
			w.send("a", version)
		}
		wantJSON(t, run, `[true,"after obedient","kid",115,"version 5"]`)
		if calls := w.called(); len(calls) != 8 {
			t.Errorf("the calls were %q", calls)
		}
		if left := must(must(durable.Shared[int](t.Context(), w.Engine, "stock")).Get(t.Context(), "tea")); left != 0 {
			t.Errorf("%d teas are left", left)
		}
	})
}

func TestAnUpgradeThatDiffersIsRefusedAndChangesNothing(t *testing.T) {
	const old = stock + `let main n =
  let a = step "a" in
  let r = Flow.random 1_000_000_000 + 1_000 in
  Stm.atomic (fun () -> add "tea" n);
  let b = step "b" in
  a ^ b ^ string_of_int (go () + min r 0)`
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.park(old, "a", 3)
		before := must(run.Inspect(t.Context()))
		for _, c := range []struct{ from, to, was, now string }{
			{`step "b"`, `step "c"`, `called act "b"`, `called act "c"`},
			{`step "b"`, `(undo "b"; "b")`, `called act "b"`, `called undo "b"`},
			{`step "b"`, `"b"`, `called act "b"`, `awaited go null`},
			{`step "b"`, `Flow.join (Flow.fork (fun () -> step "b"))`, `called act "b"`, `as wait 0.1-1 and not 0-2`},
			{`step "b"`, `failwith "b"`, `called act "b"`, `called undo "a"`},
			{`step "a"`, `failwith "a"`, `called act "a"`, `uncaught exception Failure "a"`},
			{`step "b"`, `string_of_int (max_int + n)`, `called act "b"`, `integer overflow`},
			{`step "b"`, `Stm.atomic Stm.retry`, `called act "b"`, `waits`},
			{`"tea" n`, `"tea" (n + 1)`, `wrote stock "tea" 3`, `wrote stock "tea" 4`},
			{`"tea" n`, `"cup" n`, `read stock "tea"`, `read stock "cup"`},
			{`Flow.random 1_000_000_000`, `0`, `random`, `read stock "tea"`},
			{`Flow.random 1_000_000_000`, `Flow.random 1`, `random`, `random below 1`},
			{`go ()`, `1`, `awaited go`, `ends`},
			{`let main n =`, `let main n = let n = String.length n in`, `started 3`, `cannot take that input`},
			{`let a = step "a" in`, `let _ = Flow.fork (fun () -> act "x") in let a = step "a" in`, `replied`, `called act "x"`},
		} {
			program := compile(saga + strings.Replace(old, c.from, c.to, 1))
			for _, err := range []error{run.CheckUpgrade(t.Context(), program), run.Upgrade(t.Context(), program)} {
				d, ok := errors.AsType[*durable.Difference](err)
				if !ok || !strings.Contains(d.Was, c.was) || !strings.Contains(d.Now, c.now) {
					t.Errorf("%s: got %v", c.to, err)
				}
			}
		}
		wantError(t, run.Upgrade(t.Context(), compile(saga+strings.Replace(old, `"stock" 0`, `"stock" 1`, 1))), "another default")
		check(run.CheckUpgrade(t.Context(), compile(saga+old+` ^ "!"`)))
		if after := must(run.Inspect(t.Context())); !after.Updated.Equal(before.Updated) {
			t.Error("the run was changed")
		}
		w.reopen()
		w.send("a", 1)
		wantJSON(t, w.find("a"), `"ab1"`)
		wantIs(t, w.find("a").Upgrade(t.Context(), compile(saga+old+` ^ "!"`)), durable.ErrEnded)
	})
}

func TestAnUpgradeKeepsDeadlinesAndConvertsValues(t *testing.T) {
	type note struct{ Text string }
	const old = `type note = { text : string }
external note : unit -> note = "note" [@@signal]
let main first =
  let second = note () in
  ignore (Flow.timeout (Time.days 1) go);
  [first; second; note ()]`
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.park(old, "a", note{"1"})
		for _, text := range []string{"2", "3"} {
			check(w.Signal(t.Context(), "a", durable.Signal{Name: "note", Value: note{text}}))
		}
		deadline := func() string {
			for {
				if pending := must(run.Inspect(t.Context())).Pending; len(pending) == 3 {
					return pending[2].Due.String()
				}
			}
		}
		before := deadline()
		wantError(t, run.Upgrade(t.Context(), compile(saga+strings.Replace(old, "{ text", "{ by : string; text", 1))), "by")
		fixed := strings.NewReplacer("{ text", "{ by : string option; text", "days 1", "days 2").Replace(old)
		check(run.Upgrade(t.Context(), compile(saga+fixed)))
		if after := deadline(); after != before {
			t.Errorf("the deadline moved from %s to %s", before, after)
		}
		w.send("a", 0)
		wantJSON(t, run, `[{"by":null,"text":"1"},{"by":null,"text":"2"},{"by":null,"text":"3"}]`)
	})
}

func TestAnUpgradeMendsAStuckRun(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		for id, src := range map[string]string{
			"after a task":  `let main n = String.length (act "a") + max_int + n`,
			"at its start":  `let main n = let m = max_int + n in String.length (act "a") + m`,
			"after a write": stock + `let main n = Stm.atomic (fun () -> add "x" 1); n + max_int + String.length (act "a")`,
		} {
			run := w.start(src, id, 1)
			err := run.Result(t.Context(), nil)
			if fault, ok := errors.AsType[*tarry.Fault](must(run.Inspect(t.Context())).Err); !ok || len(fault.Stack) == 0 {
				t.Fatalf("%s: got %v", id, err)
			}
			check(run.Upgrade(t.Context(), compile(saga+strings.Replace(src, "max_int", "5", 1))))
			wantResult(t, run, 7)
		}
		w.wantCalls("a", "a", "a")
	})
}
