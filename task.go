package tarry

import (
	"context"
	"errors"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/run"
)

// Tasks are the Go functions that a program may reach, by the names that its externals give them.
type Tasks map[string]Handler

// A Handler is a Go function that can serve an external. [Task] makes one.
type Handler bridge.Task

// Task makes f available to programs, as a task or as a [@@pure] function. In and Out are matched against the
// external's type as they are by [Bind], before anything runs. f may be called from several goroutines at once, and
// should return soon after its context ends.
//
// Its context also ends when its fiber is cancelled, and the run then waits for f to return. A result is given to the
// program, so that it can be undone; an error is taken to mean that the work had no effect.
//
// An error or a panic is a failed attempt. When no attempt is left, the program gets the exception Task_failed, with
// the error's text.
//
// A [@@pure] function is taken at its word: it may be asked the same question twice in one call.
func Task[In, Out any](f func(context.Context, In) (Out, error)) Handler {
	return Handler(bridge.NewTask(f))
}

// Permanent marks a task's error as one that no further attempt would mend. It returns nil for nil.
func Permanent(err error) error { return run.Permanent(err) }

// An Attempt is one try at a task.
type Attempt struct {
	// Run is what Flow.id gives in the run that asks, and Task the name by which it does.
	Run, Task string
	// Key is the idempotency key: the same for every attempt at one call, and different for every other call.
	Key string
	// Number counts from 1.
	Number int
	// Progress is what an earlier attempt last gave to Heartbeat, or nil.
	Progress []byte
}

// AttemptOf returns the attempt that a task's context was made for. Outside a task it returns the zero Attempt.
func AttemptOf(ctx context.Context) Attempt {
	if a := run.AttemptOf(ctx); a != nil {
		return Attempt{Run: a.Run, Task: a.Task, Key: a.Key, Number: a.Number, Progress: a.Progress}
	}
	return Attempt{}
}

// Heartbeat records up to 64 KiB of a task's progress, so that the next attempt can carry on from there.
func Heartbeat(ctx context.Context, progress []byte) error {
	if a := run.AttemptOf(ctx); a != nil {
		return a.Heartbeat(progress)
	}
	return errors.New("a heartbeat needs the context of a task")
}
