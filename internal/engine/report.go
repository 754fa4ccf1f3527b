package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// An Outcome is where a run has got to.
type Outcome struct {
	store.Run
	Status json.RawMessage // what Flow.status was last given, or nil

	// Failure is why a run that is no longer active is not done: a *state.Exception, a *state.Fault, a
	// *run.ReplyError, run.ErrCancelled, or another.
	Failure error

	Definition diag.Span // of its entry

	// The result of a run that is done.
	Heap  state.Heap
	Type  *core.Type
	Value state.Word
}

// Outcome reads how a run ended, if it has.
func (e *Engine) Outcome(ctx context.Context, id string) (*Outcome, error) {
	record, err := e.store.Summary(ctx, e.key(id))
	if err != nil {
		return nil, err
	}
	return e.outcome(ctx, record)
}

func (e *Engine) outcome(ctx context.Context, record *store.Record) (*Outcome, error) {
	o := &Outcome{Run: record.Run, Status: record.Status}
	if o.State.Active() {
		return o, nil
	}
	p, entry, err := e.entry(ctx, record.Program, record.Entry)
	if err == nil {
		o.Definition = entry.Func.Span
	}
	switch {
	case o.State == store.Cancelled:
		o.Failure = run.ErrCancelled
		return o, nil
	case o.State != store.Done:
		o.Failure = readFailure(p, record.Outcome)
		return o, ctx.Err()
	case err != nil:
		return nil, err
	}
	o.Type = entry.Func.Result
	heap, values, err := run.Decode(record.Outcome, o.Type)
	if err != nil {
		return nil, fmt.Errorf("reading the run's result: %w", err)
	}
	o.Heap, o.Value = heap, values[0]
	return o, nil
}

// A Report is all that there is to say about a run.
type Report struct {
	*Outcome
	Limits      state.Limits
	Driven      bool   // by a process that is alive
	Unserved    string // if it has work that nobody has taken up, why a worker that is alive cannot
	Result      json.RawMessage
	Pending     []Pending
	FailedUndos []string
	Journal     []run.Line
	Earlier     int        // events left out of Journal
	Inbox       []run.Line // the events that have come and are yet to be applied

	// Unreadable says why the program or the snapshot cannot be read, and so why values or stacks are missing.
	Unreadable error
}

// The kinds of thing that a fiber waits for.
const (
	ForTask     = "task"
	ForSignal   = "signal"
	ForChild    = "child"
	ForSleep    = "sleep"
	ForVariable = "variable"
	ForFiber    = "fiber"
)

// A Pending is a fiber that waits.
type Pending struct {
	Fiber   string
	Kind    string
	Undoing bool
	Stack   state.Stack

	Watching []string // the variables and fibers that it is parked on; if so, the rest is empty

	store.Task
	Name     string // empty for a sleep
	Key      string // a task's idempotency key, or a child's ID
	Argument json.RawMessage
}

// Report describes a run, with the last events of its journal: all of them, if events is zero. It writes nothing.
func (e *Engine) Report(ctx context.Context, id string, events int) (_ *Report, err error) {
	record, err := e.store.Record(ctx, e.key(id))
	if err != nil {
		return nil, err
	}
	r := &Report{}
	if r.Outcome, err = e.outcome(ctx, record); err != nil {
		return nil, err
	}
	if record.Lease != "" {
		if r.Driven, err = e.store.Alive(record.Lease); err != nil {
			return nil, err
		}
	}
	if !r.Driven && hasWork(record) {
		if r.Unserved, err = e.store.Declined(ctx, &record.Run); err != nil {
			return nil, err
		}
	}
	if r.State == store.Done {
		r.Result = run.Readable(r.Heap, []*core.Type{r.Type}, []state.Word{r.Value})
	}
	journal, earlier, err := e.store.Journal(ctx, record.Key, events)
	if err != nil {
		return nil, err
	}
	failed, err := e.store.FailedUndos(ctx, record)
	if err != nil {
		return nil, err
	}
	for _, event := range failed {
		r.FailedUndos = append(r.FailedUndos, event.Message)
	}
	grants, badGrants := GrantsOf(record.Run)
	p, entry, badProgram := e.entry(ctx, record.Program, record.Entry)
	r.Limits, r.Earlier, r.Unreadable = grants.Limits(), earlier, errors.Join(badGrants, badProgram)
	r.describe(p.meaning(entry), journal, record)
	if p != nil && record.Snapshot != nil {
		r.Pending, err = pending(ctx, p, record)
		r.Unreadable = errors.Join(r.Unreadable, err)
	}
	return r, nil
}

func hasWork(r *store.Record) bool {
	due := !r.Ready.IsZero() && !r.Ready.After(time.Now())
	return r.State.Active() && (due || slices.ContainsFunc(r.Inbox, func(l store.Letter) bool { return !l.Held }))
}

func (r *Report) describe(code run.Code, journal []store.Event, record *store.Record) {
	for _, event := range journal {
		r.Journal = append(r.Journal, code.Describe(run.Event(event)))
	}
	tasks := tasksOf(record)
	for _, letter := range record.Inbox {
		if task, waiting := tasks[letter.Task]; waiting || letter.Task == "" {
			letter.External = task.External
			r.Inbox = append(r.Inbox, code.Describe(run.Event(letter.Event)))
		}
	}
}

func tasksOf(record *store.Record) map[string]store.Task {
	tasks := make(map[string]store.Task, len(record.Tasks))
	for _, t := range record.Tasks {
		tasks[t.ID] = t
	}
	return tasks
}

// lookAt restores a run that is never to move.
func lookAt(ctx context.Context, p *program, record *store.Record) (*fiber.Run, error) {
	machine := reference.New(p.Program, state.Limits{Steps: state.DefaultSteps, Memory: math.MaxInt64}, nil)
	fibers := fiber.New(machine, p.Program, nil, fiber.Options{})
	return fibers, fibers.Inspect(ctx, p.codec, record.Snapshot)
}

func pending(ctx context.Context, p *program, record *store.Record) (all []Pending, err error) {
	fibers, err := lookAt(ctx, p, record)
	if err != nil {
		return nil, err
	}
	tasks := tasksOf(record)
	for f := range fibers.Fibers() {
		item := Pending{Fiber: f.Path(), Kind: ForFiber, Undoing: f.Undoing(), Stack: f.Stack()}
		switch w := f.Wait(); {
		case w != nil:
			item.Task = tasks[w.ID]
			item.describe(fibers.Heap(), w, record.Run)
		case f.Parked():
			cells := f.Watching()
			for _, cell := range cells {
				if item.Watching = append(item.Watching, fibers.Describe(cell)); cell.Type.Kind == core.VarKind {
					item.Kind = ForVariable
				}
			}
			if len(cells) == 0 {
				item.Kind = ForVariable
			}
		default:
			continue
		}
		all = append(all, item)
	}
	return all, nil
}

func (p *Pending) describe(h state.Heap, w *fiber.Wait, r store.Run) {
	x := w.External
	switch x.Service {
	case core.Task:
		p.Kind, p.Key = ForTask, run.Key(r.Nonce, w.ID)
	case core.Child:
		p.Kind, p.Key = ForChild, childID(r, w.ID)
	case core.Signal:
		p.Kind = ForSignal
	default:
		p.Kind = ForSleep
		return
	}
	p.Name, p.Argument = x.Name, run.Readable(h, x.Params, w.Args())
}
