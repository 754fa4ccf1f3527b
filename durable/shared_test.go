package durable_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

const stock = `let stock = Stm.shared "stock" 0
let add key n = Stm.modify (Stm.at stock key) (( + ) n)
let take key n = Stm.check (Stm.get (Stm.at stock key) >= n); add key (-n)
`

func TestTheHostReadsAndWritesSharedVariables(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		ctx, src := t.Context(), stock+`let main n = Stm.atomic (fun () -> take "tea" n; add "sold" n)`
		_, err := durable.Shared[int](ctx, w.Engine, "stock")
		wantIs(t, err, tarry.ErrNoVariable)
		check(w.Declare(ctx, compile(src)))
		_, err = durable.Shared[string](ctx, w.Engine, "stock")
		wantError(t, err, "int")

		table := must(durable.Shared[int](ctx, w.Engine, "stock"))
		check(table.Set(ctx, "tea", 2))
		run := w.park(src, "a", 5)
		refusal := errors.New("no")
		wantIs(t, table.Update(ctx, "tea", func(int) (int, error) { return 99, refusal }), refusal)
		check(table.Update(ctx, "tea", func(n int) (int, error) { return n + 4, nil }))
		check(run.Result(ctx, nil))
		all := must(table.All(ctx))
		if !maps.Equal(all, map[string]int{"tea": 1, "sold": 5}) || must(table.Get(ctx, "cups")) != 0 {
			t.Errorf("got %v", all)
		}
	})
}

func TestProgramsMustAgreeOnAVariableWithinANamespace(t *testing.T) {
	path := newPath(t)
	declare := func(namespace, declaration string) error {
		return open(t, path, durable.Options{Namespace: namespace}).Declare(t.Context(),
			compile(declaration+"\nlet main () = Stm.atomic (fun () -> Stm.get (Stm.at v \"\"))"))
	}
	wantError(t, declare("", `let v = Stm.shared "v" 0`), "durable.Options.Namespace")
	check(declare("a", `type t = A | B let v = Stm.shared "v" A`))
	check(declare("a", `type u = A | B let v = Stm.shared "v" A`))
	check(declare("b", `let v = Stm.shared "v" 0`))
	wantError(t, declare("a", `type t = A | B let v = Stm.shared "v" B`), "here:  \"B\"\nthere: \"A\"")
	wantError(t, declare("a", `type t = A | B | C let v = Stm.shared "v" A`), "| A | B | C\nthere: t, where t = | A | B")
	wantError(t, declare("a", `let v = Stm.shared "v" 0`), "here:  int\nthere: t")
}

func TestNoUpdateOrWakeUpIsLostBetweenEngines(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		program := compile(stock + `let main n =
  for _ = 1 to 10 do Stm.atomic (fun () -> add "x" 1) done;
  Stm.atomic (fun () -> Stm.check (Stm.get (Stm.at stock "x") >= 10 * n); Stm.get (Stm.at stock "x"))`)
		engines := []*durable.Engine{w.Engine, w.another()}
		var all sync.WaitGroup
		for i := range 8 {
			all.Go(func() { wantResult(t, must(engines[i%2].Start(t.Context(), program, fmt.Sprint(i), 8)), 80) })
		}
		all.Wait()
	})
}

func TestALongTransactionCommitsAmongShortOnes(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		run := w.park(stock+`let rec spin n = if n = 0 then 0 else spin (n - 1)
let main () =
  let n = go () in
  Stm.atomic (fun () -> let v = Stm.at stock "x" in let old = Stm.get v in Stm.set v (old + 1_000_000 + spin n))`, "long", nil)
		table := must(durable.Shared[int](t.Context(), w.Engine, "stock"))
		w.send("long", 5_000_000)
		short := 0
		for ; must(run.State(t.Context())) != durable.Done; short++ {
			check(table.Update(t.Context(), "x", func(n int) (int, error) { return n + 1, nil }))
		}
		if got := must(table.Get(t.Context(), "x")); got != 1_000_000+short {
			t.Errorf("got %d after %d short transactions", got, short)
		}
	})
}

func TestPermitsAreSharedAcrossRuns(t *testing.T) {
	inWorlds(t, func(t *testing.T, w *world) {
		var inside atomic.Int32
		w.hooks.Task = func(ctx context.Context, attempt func(context.Context) error) error {
			defer inside.Add(-1)
			if inside.Add(1) > 2 {
				t.Error("three runs hold one of two permits")
			}
			time.Sleep(3 * time.Millisecond)
			return attempt(ctx)
		}
		w.reopen()
		var runs []*durable.Run
		program := compile(saga + `let main name = Flow.with_permit ~name:"door" ~key:"k" ~limit:2 (fun () -> act name)`)
		for i, name := range []string{"a", "fail", "b", "fail", "c", "d", "e", "f"} {
			runs = append(runs, must(w.Start(t.Context(), program, fmt.Sprint(i), name)))
		}
		for i, run := range runs {
			if err := run.Result(t.Context(), nil); (err != nil) != (i == 1 || i == 3) {
				t.Errorf("run %d: %v", i, err)
			}
		}
	})
}
