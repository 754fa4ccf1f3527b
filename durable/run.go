package durable

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// State is where a run stands.
type State string

// The states. A run ends as Done, Failed or Cancelled.
const (
	Running   = State(store.Running) // it has work to do now
	Waiting   = State(store.Waiting) // for a time, a signal, a child or a shared variable
	Stuck     = State(store.Stuck)   // on a fault or a reply that does not fit; nothing is lost
	Done      = State(store.Done)
	Failed    = State(store.Failed) // on an exception that it did not catch
	Cancelled = State(store.Cancelled)
)

// A Run refers to a run in an engine's database. It need not be kept, and is safe for use by several goroutines.
type Run struct {
	engine *Engine
	id     string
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

// Status returns what the run had last given to Flow.status when it was last saved, or nil.
func (r *Run) Status(ctx context.Context) (status json.RawMessage, err error) {
	err = r.engine.use(ctx, func() error {
		outcome, err := r.engine.engine.Outcome(ctx, r.id)
		if err == nil {
			status = outcome.Status
		}
		return err
	})
	return status, err
}

// Result waits for the run to end, and stores its result in what into points at, unless that is nil. When ctx ends,
// the wait does, and not the run.
//
// For a run that failed, the error is a [*tarry.Exception], and for one that was cancelled, [tarry.ErrCancelled]. For
// one that is stuck it is [ErrStuck], and also the [*tarry.Fault] or [*tarry.ValueError] that stopped it, if one did.
func (r *Run) Result(ctx context.Context, into any) error {
	return r.engine.use(ctx, func() error {
		outcome, err := r.engine.scheduler.AwaitOutcome(ctx, r.id)
		switch {
		case err != nil:
			return err
		case outcome.Failure != nil:
			return failureOf(outcome)
		case into == nil:
			return nil
		}
		var values bridge.Cache
		return explain(values.Decode(ctx, outcome.Heap, []*core.Type{outcome.Type}, []state.Word{outcome.Value}, into))
	})
}

func failureOf(outcome *engine.Outcome) error {
	if outcome.State == store.Stuck {
		return fmt.Errorf("%w: %w", ErrStuck, explain(outcome.Failure))
	}
	return explain(outcome.Failure)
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
		return explain(err)
	})
}

// A Difference is the first point at which new code does not do what a run did.
type Difference struct {
	Event    int         // counts the events of the run's journal, from 1
	Was, Now string      // what the run did there, and what the new code does
	Stack    tarry.Stack // in the new code
}

func (d *Difference) Error() string {
	return (&run.Difference{Event: d.Event, Was: d.Was, Now: d.Now}).Error()
}

// Upgrade moves a run that has not ended to the entry of the same name in another program. That is replayed against
// the run's journal, with no task called. If it does all that the run has done, and comes to the same waits, it takes
// the run over in one commit, and a stuck run goes on. If not, nothing changes, and the error is a [*Difference].
func (r *Run) Upgrade(ctx context.Context, program *tarry.Program) error {
	return r.upgrade(ctx, program, false)
}

// CheckUpgrade returns the error that [Run.Upgrade] would, and changes nothing.
func (r *Run) CheckUpgrade(ctx context.Context, program *tarry.Program) error {
	return r.upgrade(ctx, program, true)
}

func (r *Run) upgrade(ctx context.Context, program *tarry.Program, dry bool) error {
	p := (*loaded.Program)(program)
	err := r.engine.use(ctx, func() error {
		row, err := r.row(ctx)
		if err == nil {
			_, err = r.engine.admit(p, row.Entry)
		}
		if err == nil {
			_, err = r.engine.engine.Upgrade(ctx, r.id, p.Core(), dry)
		}
		return err
	})
	if d, differs := errors.AsType[*run.Difference](err); differs {
		return &Difference{Event: d.Event, Was: d.Was, Now: d.Now, Stack: stackOf(d.Stack)}
	}
	return explain(err)
}
