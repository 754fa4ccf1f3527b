package durable

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/internal/store"
)

// A Summary is a run as a list shows it.
type Summary struct {
	ID          string
	State       State
	File, Entry string
	Parent      string // the ID of the run that started it, if one did
	Steps       int64
	Created     time.Time
	Updated     time.Time
}

func summarise(r store.Run) Summary {
	return Summary{r.ID, State(r.State), r.File, r.Entry, r.Parent, r.Steps, r.Created, r.Updated}
}

// A Filter chooses among the runs of a namespace. A field that is zero chooses all.
type Filter struct {
	States        []State
	File          string // the name that its program was compiled under, or the last elements of that
	Entry, Parent string
	Prefix        string    // of the ID
	Since, Before time.Time // when it was created
	IdleSince     time.Time // it has not changed since then

	// These are for [Engine.Runs] alone.
	Limit int
	After *Summary // the last of the page before
}

func (f Filter) stored() store.Filter {
	stored := store.Filter{
		File: f.File, Entry: f.Entry, Parent: f.Parent, Prefix: f.Prefix, Since: f.Since, Before: f.Before, Idle: f.IdleSince,
	}
	for _, state := range f.States {
		stored.States = append(stored.States, store.State(state))
	}
	return stored
}

// Runs lists the runs that a filter chooses, newest first.
func (e *Engine) Runs(ctx context.Context, filter Filter) (runs []Summary, err error) {
	if filter.Limit < 0 {
		return nil, errors.New("Filter.Limit cannot be negative")
	}
	f := filter.stored()
	if f.Limit = filter.Limit; filter.After != nil {
		f.After = &store.Run{Key: store.Key{ID: filter.After.ID}, Created: filter.After.Created}
	}
	err = e.use(ctx, func() error {
		rows, err := e.store.List(ctx, e.engine.Namespace, f)
		for _, row := range rows {
			runs = append(runs, summarise(row))
		}
		return err
	})
	return runs, err
}

// Prune deletes the runs that a filter chooses and that have ended, and returns how many. Their IDs are then free:
// starting one again does the work anew.
func (e *Engine) Prune(ctx context.Context, filter Filter) (pruned int, err error) {
	err = e.use(ctx, func() (err error) {
		pruned, err = e.store.Prune(ctx, e.engine.Namespace, filter.stored())
		return err
	})
	return pruned, err
}

// A Report is a run as it was last saved.
type Report struct {
	Summary
	Status      json.RawMessage // what Flow.status was last given, or nil
	Err         error           // what Result would return at once, or nil
	Unserved    string          // if it has work that no engine has taken up, why one that is open cannot
	Pending     []Pending
	FailedUndos []string // where each was, and what it raised
}

// A Pending is a fiber that waits.
type Pending struct {
	Fiber    string          // "0" runs the entry, and "0.2" is the second that it forked
	Kind     string          // task, signal, child, sleep, variable or fiber
	Name     string          // of the task, the signal or the child's entry
	Argument json.RawMessage // of the same
	Key      string          // the task's idempotency key, or the child's ID
	Attempt  int
	Due      time.Time // when the sleep or the back-off ends
	Watching []string  // the variables and fibers that its transaction has read
	Undoing  bool      // it is in an undo entry
	Stack    tarry.Stack
}

// Inspect describes the run, and each of its fibers that waits.
func (r *Run) Inspect(ctx context.Context) (report *Report, err error) {
	err = r.engine.use(ctx, func() error {
		found, err := r.engine.engine.Report(ctx, r.id, 1)
		if err != nil {
			return err
		}
		report = &Report{
			Summary: summarise(found.Run), Status: found.Status, Err: failureOf(found.Outcome),
			Unserved: found.Unserved, FailedUndos: found.FailedUndos,
		}
		for _, p := range found.Pending {
			report.Pending = append(report.Pending, Pending{
				p.Fiber, p.Kind, p.Name, p.Argument, p.Key, p.Attempt, p.Due, p.Watching, p.Undoing, stackOf(p.Stack),
			})
		}
		return nil
	})
	return report, err
}
