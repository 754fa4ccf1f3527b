package durable_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
	"github.com/tarry/tarry/internal/store/storetest"
)

// brood starts n children at once. Each may first wait for the gate, and then calls step with the tag.
const brood = `external step : int -> int = "step"
let gate = Stm.shared "gate" 0
let child tag gated =
  if gated then Stm.atomic (fun () -> Stm.check (Stm.get (Stm.at gate "") > 0));
  step tag
external run_child : int -> bool -> int = "child" [@@run]
let main tag n gated =
  if n = 0 then step tag else List.length (Flow.map ~limit:n (fun _ -> run_child tag gated) (List.init n Fun.id))`

type broodInput struct {
	Tag, N int
	Gated  bool
}

func TestALargeTreeOfRunsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for _, gated := range []bool{false, true} { // its children are all ready, or else all have letters
		t.Run(fmt.Sprint("gated ", gated), func(t *testing.T) {
			t.Parallel()
			storetest.Each(t, func(t *testing.T, database string) {
				const crowd, places = 160, 2
				var served, overtook atomic.Int32
				ctx, program, begun := t.Context(), compile(brood), make(chan struct{})
				options := serving(func(ctx context.Context, tag int) (int, error) {
					if tag != 0 {
						overtook.Store(served.Load())
					} else if served.Add(1); served.Load() <= places {
						<-begun
					}
					return 0, nil
				})
				options.Namespace, options.MaxRuns = "test", places
				e := open(t, database, options)
				large := must(e.Start(ctx, program, "large", broodInput{0, crowd, gated}))
				if gated {
					for len(must(e.Runs(ctx, durable.Filter{States: []durable.State{durable.Waiting}}))) <= crowd {
						time.Sleep(5 * time.Millisecond)
					}
					check(must(durable.Shared[int](ctx, e, "gate")).Set(ctx, "", 1))
				}
				for served.Load() < places {
					time.Sleep(time.Millisecond)
				}
				lone, small := must(e.Start(ctx, program, "lone", broodInput{1, 0, false})),
					must(e.Start(ctx, program, "small", broodInput{1, 3, gated}))
				close(begun)
				wantResult(t, lone, 0)
				wantResult(t, small, 3)
				if overtook.Load() > crowd*3/4 {
					t.Errorf("the others waited for %d of the large tree's %d children", overtook.Load(), crowd)
				}
				wantResult(t, large, crowd)
			})
		})
	}
}

func TestManyChildrenAreStartedInSeveralCommits(t *testing.T) {
	t.Parallel()
	const children = 1500
	ctx, path, saved := t.Context(), newPath(t), make(chan struct{})
	options := serving(echo)
	options.Namespace, options.MaxRuns, options.Logger = "test", 1, slog.New(slog.DiscardHandler)
	var first sync.Once
	upgraded := make(chan struct{})
	options.Hooks.Event = func(durable.Event) { first.Do(func() { close(saved); <-upgraded }) }
	e := open(t, path, options)
	run := must(e.Start(ctx, compile(brood), "a", broodInput{0, children, false}))
	<-saved
	if started := len(must(e.Runs(ctx, durable.Filter{Parent: "a"}))); started == 0 || started == children {
		t.Errorf("its first commit started %d", started)
	}
	err := run.CheckUpgrade(ctx, compile(brood+" + 1"))
	if close(upgraded); err != nil {
		t.Errorf("it cannot be upgraded from there: %v", err)
	}
}

// Each attempt of the transaction lasts until another namespace has finished a run, and until the host has changed the
// variable or been kept waiting.
func TestATransactionThatKeepsConflictingHoldsUpNoOtherNamespace(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		ctx, attempts := t.Context(), 0
		options := serving(echo)
		options.Namespace = "other"
		other, quick := open(t, database, options), compile(`external step : int -> int = "step" let main n = step n`)
		var table *durable.Table[int]
		var host sync.WaitGroup
		meanwhile := func(_ context.Context, n int) (int, error) {
			attempts++
			changed := make(chan struct{})
			host.Go(func() {
				check(table.Update(ctx, "x", func(n int) (int, error) { return n + 1, nil }))
				close(changed)
			})
			wantResult(t, must(other.Start(ctx, quick, fmt.Sprint(attempts), n)), n)
			select {
			case <-changed:
			case <-time.After(150 * time.Millisecond):
			}
			return n, nil
		}
		e := open(t, database, durable.Options{Namespace: "test", Tasks: tarry.Tasks{"meanwhile": tarry.Task(meanwhile)}})
		program := compile(stock + `external meanwhile : int -> int = "meanwhile" [@@pure]
let main () = Stm.atomic (fun () -> let v = Stm.at stock "x" in Stm.set v (1000 + meanwhile (Stm.get v)))`)
		check(e.Declare(ctx, program))
		table = must(durable.Shared[int](ctx, e, "stock"))
		check(must(e.Start(ctx, program, "a", nil)).Result(ctx, nil))
		host.Wait()
		if got := must(table.Get(ctx, "x")); got != 1000+attempts || attempts > 8 {
			t.Errorf("got %d after %d attempts", got, attempts)
		}
	})
}
