package run_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// Its task 40 comes long after the run has begun to perform them on the goroutine of its loop.
const fiftyTasks = `external t : int -> int = "t" [@@timeout "1s"]
let main () = String.concat "" (List.map (fun i -> try ignore (t i); "" with Task_failed (_, why) -> why) (List.init 50 Fun.id))`

func TestOneTaskAfterAnotherChangesNoGoroutine(t *testing.T) {
	goroutines := map[string]bool{}
	_, err := finish(t.Context(), t, fiftyTasks, func(_ context.Context, n int64) (int64, error) {
		if n >= 30 {
			goroutines[strings.Fields(string(debug.Stack()))[1]] = true
		}
		return n, nil
	}, &diary{most: math.MaxInt})
	if err != nil || len(goroutines) != 1 {
		t.Errorf("20 tasks had %d goroutines, %v", len(goroutines), err)
	}
}

func TestATaskOnTheLoopsGoroutineCannotHoldTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		task func(cancel func())
		want string
		err  error
	}{
		"it returns late, during the next": {func(func()) { time.Sleep(1500 * time.Millisecond) }, `"timed out after 1s"`, nil},
		"it ends its goroutine":            {func(func()) { runtime.Goexit() }, `"the task ended its goroutine"`, nil},
		"it ignores the end of the run":    {func(cancel func()) { cancel(); time.Sleep(time.Hour) }, "", context.Canceled},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			began := time.Now()
			got, err := finish(ctx, t, fiftyTasks, func(_ context.Context, n int64) (int64, error) {
				switch n {
				case 40:
					c.task(cancel)
				case 41:
					time.Sleep(900 * time.Millisecond)
				}
				return n, nil
			}, &diary{most: math.MaxInt})
			if got != c.want || !errors.Is(err, c.err) || time.Since(began) > time.Minute {
				t.Errorf("%s: got %s, %v, after %v", name, got, err, time.Since(began))
			}
			time.Sleep(time.Hour) // for the task
		})
	}
}
