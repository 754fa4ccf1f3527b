package durable_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

// A ledger holds the effects that stand. Like a careful service, it does the work for each idempotency key once.
type ledger struct {
	mu       sync.Mutex
	seen     map[string]bool
	standing []string
}

func (l *ledger) apply(ctx context.Context, change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if key := tarry.AttemptOf(ctx).Key; !l.seen[key] {
		l.seen[key] = true
		change()
	}
}

func (l *ledger) act(ctx context.Context, name string) (string, error) {
	if name == "fail" {
		return "", errors.New("no")
	}
	l.apply(ctx, func() { l.standing = append(l.standing, name) })
	return name, nil
}

func (l *ledger) undo(ctx context.Context, name string) (struct{}, error) {
	l.apply(ctx, func() { l.standing = slices.DeleteFunc(l.standing, func(s string) bool { return s == name }) })
	return struct{}{}, nil
}

// Each engine is closed during its nth task, whose effect has happened and whose answer is lost with those beside it.
func TestOnlyOneSideOfARaceStandsHoweverOftenItIsCutOff(t *testing.T) {
	program := compile(saga + stock + `let take_one name =
  Stm.atomic (fun () -> add "held" 1); Flow.on_undo (fun () -> Stm.atomic (fun () -> add "held" (-1))); step name
let main last =
  let pair () = fst (Flow.both (fun () -> take_one "a") (fun () -> take_one "b")) in
  ignore (Flow.race pair (fun () -> ignore (take_one "c"); take_one "d"));
  take_one last`)
	t.Parallel()
	var all sync.WaitGroup
	for nth := int32(2); nth <= 7; nth++ {
		for last, allowed := range map[string][]string{"e": {"a b e", "c d e"}, "fail": {""}} {
			path, book := newPath(t), &ledger{seen: map[string]bool{}}
			all.Go(func() {
				for finished := false; !finished; {
					finished = attemptRun(t, path, program, last, book, nth)
				}
				table := must(durable.Shared[int](t.Context(), open(t, path, durable.Options{Namespace: "test"}), "stock"))
				held := must(table.Get(t.Context(), "held"))
				standing := strings.Join(slices.Sorted(slices.Values(book.standing)), " ")
				if !slices.Contains(allowed, standing) || held != len(book.standing) {
					t.Errorf("cut off at every task %d, and ending in %s: %q stand, and %d are held", nth, last, standing, held)
				}
			})
		}
	}
	all.Wait()
}

func attemptRun(t *testing.T, path string, program *tarry.Program, last string, book *ledger, nth int32) (finished bool) {
	alive, die := context.WithCancel(t.Context())
	defer die()
	var tasks atomic.Int32
	engine := open(t, path, durable.Options{
		Namespace: "test", Logger: slog.New(slog.DiscardHandler),
		Tasks: tarry.Tasks{"act": tarry.Task(book.act), "undo": tarry.Task(book.undo)},
		Hooks: durable.Hooks{Task: func(ctx context.Context, attempt func(context.Context) error) error {
			err := attempt(ctx)
			if tasks.Add(1) < nth {
				return err
			}
			die()
			<-t.Context().Done() // it is as if the process had died: no answer ever comes
			return err
		}},
	})
	_ = must(engine.Start(t.Context(), program, "a", last)).Result(alive, nil)
	finished = alive.Err() == nil
	check(engine.Close())
	return finished
}
