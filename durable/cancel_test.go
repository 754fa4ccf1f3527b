package durable_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

// cancelAcrossAnUpgrade cancels a run of src, replays it while an undo entry waits for a signal, and sees it to its end.
func cancelAcrossAnUpgrade(t *testing.T, w *world, run *durable.Run, src string) {
	t.Helper()
	check(w.Cancel(t.Context(), run.ID()))
	awaitWaiting(t, run)
	if err := run.Upgrade(t.Context(), compile(saga+src+" + 1")); err != nil {
		t.Errorf("%s: %v", run.ID(), err)
	}
	w.send(run.ID(), 0)
	wantIs(t, run.Result(t.Context(), nil), tarry.ErrCancelled)
}

func TestCancellingAgainGivesUpAnUndoEntryThatIsStuck(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		for name, trouble := range map[string]string{
			"overflow":    `ignore (max_int + String.length name)`,
			"transaction": `Stm.atomic (fun () -> Stm.set (Stm.make 0) (max_int + String.length name))`,
			"nested":      `Flow.commit (fun () -> ignore (Flow.map (fun n -> n + String.length name) [1; max_int]))`,
			"deadlock":    `Stm.atomic Stm.retry`,
			"reply":       `ignore (misfit ())`,
		} {
			src := `external misfit : unit -> int = "misfit"
let main name =
  Flow.on_undo (fun () -> ignore (go ()));
  ignore (step "first");
  Flow.on_undo (fun () -> ` + trouble + `);
  ignore (step "last");
  go ()`
			run := w.park(src, name, name)
			check(w.Cancel(t.Context(), name))
			wantIs(t, run.Result(t.Context(), nil), durable.ErrStuck)
			w.wantCalls("first", "last", "-last")

			cancelAcrossAnUpgrade(t, w, run, src)
			w.wantCalls("first", "last", "-last", "-first")
			if failed := must(run.Inspect(t.Context())).FailedUndos; len(failed) != 1 || !strings.Contains(failed[0], "t.ml:9:") {
				t.Errorf("%s: the failed undo entries are %q", name, failed)
			}
			w.calls = nil
		}
	})
}

func TestCancelReachesAFiberThatLoopsOnTransactions(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		for name, body := range map[string]string{
			"writes": `Stm.atomic (fun () -> Stm.modify (Stm.at v "") succ)`,
			"reads":  `ignore (Stm.atomic (fun () -> Stm.get (Stm.at v "")))`,
		} {
			src := `let v = Stm.shared "v" 0
let rec spin () = (` + body + `); spin ()
let main name : int = Flow.on_undo (fun () -> ignore (go ())); ignore (step name); spin ()`
			run := w.start(src, name, name)
			w.await(name)
			time.Sleep(20 * time.Millisecond) // so that the cancel most often finds it in the loop
			cancelAcrossAnUpgrade(t, w, run, src)
			w.wantCalls(name, "-"+name)
			w.calls = nil
		}
	})
}

func TestUnreadSignalsAreLimited(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		program := must(tarry.Compile(t.Context(), "t.ml", []byte(saga+`external note : unit -> string = "note" [@@signal]
let main () = let n = go () in ignore (note ()); ignore (act "read"); n + go ()`), tarry.Options{MaxMemory: 1 << 20}))
		run := must(w.Start(t.Context(), program, "a", nil))
		note := func(once string) error {
			return w.Signal(t.Context(), "a", durable.Signal{Name: "note", Value: strings.Repeat("x", 300<<10), Once: once})
		}
		for _, once := range []string{"1", "2", "3", "3"} {
			check(note(once))
		}
		wantIs(t, note("4"), durable.ErrInboxFull)
		w.send("a", 1)
		w.await("read")
		check(note("4"))
		w.send("a", 2)
		wantResult(t, run, 3)
	})
}

func TestACancelReachesATaskThatFollowsManyOthers(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.start(`let main () = ignore (step "a"); for _ = 1 to 30 do ignore (act "b") done; ignore (act "obedient"); go ()`, "a", nil)
		w.await("obedient")
		w.send("a", 1) // which it has no use for
		check(w.Cancel(t.Context(), "a"))
		wantIs(t, run.Result(t.Context(), nil), tarry.ErrCancelled)
		w.wantCalls(slices.Concat([]string{"a"}, slices.Repeat([]string{"b"}, 30), []string{"obedient", "-a"})...)
	})
}
