package durable

import (
	"context"
	"fmt"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/store"
)

// State is where a run stands.
type State string

// The states. A run ends as Done or Failed.
const (
	Running = State(store.Running) // it has work to do now
	Waiting = State(store.Waiting) // for a sleep, or for a task's next attempt
	Stuck   = State(store.Stuck)   // on a fault or a reply that does not fit; nothing is lost
	Done    = State(store.Done)
	Failed  = State(store.Failed) // on an exception that it did not catch
)

// A Run refers to a run in an engine's database. It need not be kept, and is safe for use by several goroutines.
type Run struct {
	engine  *Engine
	id      string
	program *loaded.Program // nil if it was found by its ID
}

// ID returns the ID that the run was started under.
func (r *Run) ID() string { return r.id }

func (r *Run) row(ctx context.Context) (store.Run, error) {
	return r.engine.store.Run(ctx, store.Key{Namespace: r.engine.engine.Namespace, ID: r.id})
}

// State returns where the run stands now.
func (r *Run) State(ctx context.Context) (now State, err error) {
	err = r.engine.use(ctx, func() error {
		row, err := r.row(ctx)
		now = State(row.State)
		return err
	})
	return now, err
}

// Result waits for the run to end, and stores its result in what into points at, unless that is nil. When ctx ends,
// the wait does, and not the run.
//
// For a run that failed, the error is a [*tarry.Exception]. For one that is stuck it is [ErrStuck], and also the
// [*tarry.Fault] or [*tarry.ValueError] that stopped it, if one did.
func (r *Run) Result(ctx context.Context, into any) error {
	return r.engine.use(ctx, func() error {
		outcome, err := r.await(ctx)
		switch {
		case err != nil:
			return err
		case outcome.State == store.Stuck:
			return fmt.Errorf("%w: %w", ErrStuck, r.explain(ctx, outcome.Failure))
		case outcome.State == store.Failed:
			return r.explain(ctx, outcome.Failure)
		case into == nil:
			return nil
		}
		var values bridge.Cache
		err = values.Decode(ctx, outcome.Heap, []*core.Type{outcome.Type}, []state.Word{outcome.Value}, into)
		return r.explain(ctx, err)
	})
}

// await looks again if the run was stuck, and was resumed before its outcome could be read.
func (r *Run) await(ctx context.Context) (*engine.Outcome, error) {
	for {
		if err := r.engine.scheduler.Await(ctx, r.id); err != nil {
			return nil, err
		}
		if outcome, err := r.engine.engine.Outcome(ctx, r.id); err != nil || !outcome.State.Active() {
			return outcome, err
		}
	}
}

// Limits replace those of a stuck run. A zero field leaves that limit as it is.
type Limits struct {
	MaxSteps  int64
	MaxMemory int64
}

// Resume lets a stuck run go on from its last wait, and does nothing to any other. A task whose reply did not fit is
// asked again; one whose reply did is not.
func (r *Run) Resume(ctx context.Context, limits Limits) error {
	if limits.MaxSteps < 0 || limits.MaxMemory < 0 {
		return fmt.Errorf("the limits %+v cannot be negative", limits)
	}
	return r.engine.use(ctx, func() error {
		_, err := r.engine.engine.Revive(ctx, r.id, state.Limits{Steps: limits.MaxSteps, Memory: limits.MaxMemory})
		return r.explain(ctx, err)
	})
}

// explain puts an error in the terms of package tarry, which takes a program. Without one it stays as it is.
func (r *Run) explain(ctx context.Context, failure error) error {
	if failure == nil {
		return nil
	}
	if r.program != nil {
		return r.program.Explain(failure)
	}
	program, err := r.storedProgram(ctx)
	if err != nil {
		return failure
	}
	return (*loaded.Program)(program).Explain(failure)
}

func (r *Run) storedProgram(ctx context.Context) (*tarry.Program, error) {
	row, err := r.row(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := r.engine.store.Program(ctx, row.Namespace, row.Program)
	if err != nil {
		return nil, err
	}
	return tarry.Load(stored, tarry.Options{})
}
