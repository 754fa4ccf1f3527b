package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// MaxTakeovers is how many processes may take a run over, and die in turn with no progress made, before it is stuck.
const MaxTakeovers = 5

// A driver has one claimed run on a machine. It is that run's run.Keeper.
type driver struct {
	engine *Engine
	record *store.Record
	turn   *turn

	program *program
	entry   *core.Entry
	run     run.Run
	request *core.External // of the current wait

	// What has happened since the last commit, and goes into the next.
	events  []store.Event
	applied *store.Letter // the start or the answer that the machine went on from; its ID is 0 unless it is in the inbox
	output  heldOutput
}

// take works on a claimed run until it ends, is stuck, or is let go. An error is the context's or the database's: what
// went wrong with the run itself is stored as its outcome.
func (e *Engine) take(ctx context.Context, t *turn) (err error) {
	record := t.record
	d := &driver{engine: e, record: record, turn: t}
	if record.Takeovers > MaxTakeovers {
		return d.stick(fmt.Errorf("it was taken over %d times, and each process died before it moved on", MaxTakeovers))
	}
	d.program, d.entry, err = e.entry(ctx, record.Program, record.Entry)
	if errors.Is(err, core.ErrDamaged) || errors.Is(err, core.ErrTooOld) {
		return d.stick(err)
	} else if err != nil {
		return err
	}
	return d.drive(ctx)
}

func (d *driver) drive(ctx context.Context) error {
	e := d.engine
	handlers, err := e.bind(d.program, d.entry)
	if err != nil {
		return err
	}
	limits, err := LimitsOf(d.record.Run)
	if err != nil {
		return d.stick(err)
	}
	d.run = run.Run{Keeper: d, Nonce: d.record.Nonce, Host: &run.Host{
		Program: d.program.Program, Handlers: handlers,
		Stdout: d.output.hold(e.Stdout), Stderr: d.output.hold(e.Stderr), Log: run.InTurn(&e.printing, e.Log),
	}}
	if e.Machine != nil {
		d.run.Machine = e.Machine(d.program.Program, limits)
	} else {
		pool, err := d.program.pool(limits)
		if err != nil {
			return d.stick(err)
		}
		machine := pool.Get()
		defer pool.Put(machine)
		d.run.Machine = machine
	}
	d.output.limit, d.output.machine = limits.Memory, d.run.Machine

	var stop state.Stop
	if d.record.Snapshot == nil {
		stop, err = d.start(ctx)
	} else {
		stop, err = d.resume(ctx)
	}
	return d.conclude(ctx, stop, err)
}

var errIncomplete = fmt.Errorf("the run's rows do not belong together: %w", state.ErrDamaged)

func (d *driver) start(ctx context.Context) (state.Stop, error) {
	if len(d.record.Inbox) == 0 || d.record.Inbox[0].Kind != kindStarted {
		return state.Stop{}, errIncomplete
	}
	d.applied = &d.record.Inbox[0]
	stop, err := d.run.Machine.Start(ctx, d.entry.Func, stored(bridge.ParamTypes(d.entry.Func), d.applied.Data))
	if err != nil {
		return stop, err
	}
	return d.run.Finish(ctx, stop)
}

// stored supplies values from their stored form.
func stored(types []*core.Type, data []byte) state.Supplier {
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error { return state.ReadValues(h, types, data, into) })
}

func (d *driver) resume(ctx context.Context) (state.Stop, error) {
	if len(d.record.Tasks) != 1 {
		return state.Stop{}, errIncomplete
	}
	task := d.record.Tasks[0]
	d.run.Wait = waitOf(task)
	var call run.Call
	err := d.run.Host.Restore(ctx, d.run.Machine, d.entry.Func, func(h state.Heap) (state.Snapshot, error) {
		snapshot, err := d.program.codec.ReadSnapshot(h, d.record.Snapshot)
		if err != nil {
			return snapshot, err
		}
		if d.request = d.program.codec.Pending(snapshot); d.request.ID != task.External || snapshot.Entry != d.entry.Func {
			return snapshot, errIncomplete
		}
		args := make([]state.Word, len(d.request.Params))
		if err = state.ReadValues(h, d.request.Params, task.Payload, args); err == nil {
			call = d.run.Prepare(h, state.Stop{Request: d.request, Args: args})
		}
		return snapshot, err
	})
	if err != nil {
		return state.Stop{}, fmt.Errorf("restoring the run: %w", err)
	}
	d.record.Snapshot, d.record.Tasks = nil, nil // they may be large, and have served

	kept := d.keptAnswer(task.ID)
	if kept == nil && task.Running && !d.request.AtMostOnce {
		d.events = append(d.events, d.event(kindRedelivered, &d.run.Wait))
	}
	return d.run.Continue(ctx, d.request, call, kept)
}

func waitOf(t store.Task) run.Wait {
	return run.Wait{Number: t.Number, Attempt: t.Attempt, Started: t.Running, Due: t.Due, Progress: t.Progress}
}

// keptAnswer finds an answer that came before the run was last left.
func (d *driver) keptAnswer(task string) *run.Answer {
	for i, letter := range d.record.Inbox {
		for verdict, kind := range answerKinds {
			if letter.Task != task || letter.Kind != kind {
				continue
			}
			d.applied = &d.record.Inbox[i]
			answer := &run.Answer{Verdict: run.Verdict(verdict), Message: letter.Message}
			if answer.Verdict == run.Replied {
				answer.Reply = stored([]*core.Type{d.request.Result}, letter.Data)
			}
			return answer
		}
	}
	return nil
}

// conclude writes down why the machine stopped.
func (d *driver) conclude(ctx context.Context, stop state.Stop, err error) error {
	if halt, halted := errors.AsType[haltError](err); halted {
		return halt.cause
	}
	_, raised := errors.AsType[*state.Exception](err)
	switch {
	case err == nil:
		return d.advance(&store.Checkpoint{State: store.Done, Outcome: d.encode(d.entry.Func.Result, stop.Result)},
			store.Event{At: time.Now(), Kind: kindDone})
	case raised:
		return d.advance(&store.Checkpoint{State: store.Failed, Outcome: writeFailure(err)},
			store.Event{At: time.Now(), Kind: kindRaised, Message: err.Error()})
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		c := &store.Checkpoint{State: d.record.State, Ready: d.record.Ready, Release: true}
		if err := d.fallBack(c); err != nil {
			return err
		}
		return ctx.Err()
	}
	return d.stick(err)
}

// encode returns the stored form of one of the machine's values.
func (d *driver) encode(t *core.Type, v state.Word) []byte {
	return state.AppendValues(nil, d.run.Machine.Heap(), []*core.Type{t}, []state.Word{v})
}

func (d *driver) stick(why error) error {
	event := store.Event{At: time.Now(), Kind: kindStuck, Message: why.Error()}
	if bad, ok := errors.AsType[*run.ReplyError](why); ok {
		event.Data = []byte(bad.Reply)
	}
	d.events = append(d.events, event)
	return d.fallBack(&store.Checkpoint{State: store.Stuck, Outcome: writeFailure(why)})
}

// fallBack leaves the run at its last snapshot. What the machine has done and printed since is dropped, and will be
// done again; but an answer that it was given is kept, so that the task is not.
func (d *driver) fallBack(c *store.Checkpoint) error {
	if d.applied != nil && d.applied.ID == 0 {
		c.Posted, c.Progress = []store.Event{d.applied.Event}, true
	}
	c.Steps = d.record.Steps
	return d.commit(c)
}

// advance commits the machine as it is now, with all that led there, and then releases what it has printed.
func (d *driver) advance(c *store.Checkpoint, latest store.Event) error {
	if d.applied.ID != 0 {
		c.Consumed = []int64{d.applied.ID}
	}
	if d.applied.Task != "" {
		c.Ended = []string{d.applied.Task}
	}
	c.Steps, c.Progress = d.run.Machine.Steps(), true
	d.events = append(d.events, d.applied.Event, latest)
	d.applied = nil
	if err := d.commit(c); err != nil {
		return err
	}
	return d.output.release(&d.engine.printing)
}

func (d *driver) commit(c *store.Checkpoint) error {
	c.Events, d.events = d.events, nil
	if err := d.engine.store.Commit(&d.record.Run, c); err != nil {
		return fmt.Errorf("saving the run: %w", err)
	}
	return nil
}
