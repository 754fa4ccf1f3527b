package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// maxTakeovers is how many processes may take a run over, and die in turn with no progress made, before it is stuck.
const maxTakeovers = 5

// A driver has one claimed run on a machine. It is that run's run.Keeper.
type driver struct {
	engine *Engine
	record *store.Record
	turn   *turn

	program *program
	entry   *core.Entry
	grants  Grants
	machine state.Threaded
	codec   *state.Codec // remembers what is stored of the machine
	run     *run.Run

	seen    map[int64]bool // letters that the run has been given, and that store.Letters may still return
	signals []int64        // among those
	output  heldOutput

	lock     *lock
	holding  time.Time // since when, if an attempt is keeping others off
	lastHold time.Duration
}

// take works on a claimed run until it ends, is stuck, or is let go. An error is the context's or the database's: what
// went wrong with the run itself is stored as its outcome.
func (e *Engine) take(ctx context.Context, t *turn) (err error) {
	record := t.record
	d := &driver{engine: e, record: record, turn: t}
	if record.Snapshot == nil && d.has(run.Started) && d.has(run.Cancel, run.CancelNow) {
		return d.end(&store.Checkpoint{State: store.Cancelled}, store.Event{Kind: run.Cancelled})
	}
	if record.Takeovers > maxTakeovers {
		return d.stick(fmt.Errorf("it was taken over %d times, and each process died before it moved on", maxTakeovers))
	}
	if d.grants, err = GrantsOf(record.Run); err == nil {
		d.program, d.entry, err = e.entry(ctx, record.Program, record.Entry)
	}
	if unreadable(err) {
		return d.giveUp(err)
	} else if err != nil {
		return err
	}
	return d.drive(ctx)
}

func unreadable(err error) bool {
	return errors.Is(err, core.ErrDamaged) || errors.Is(err, core.ErrTooOld) ||
		errors.Is(err, state.ErrDamaged) || errors.Is(err, state.ErrTooOld) || errors.Is(err, state.ErrOtherProgram)
}

func (d *driver) has(kinds ...string) bool {
	return slices.ContainsFunc(d.record.Inbox, func(l store.Letter) bool { return slices.Contains(kinds, l.Kind) })
}

func (d *driver) drive(ctx context.Context) error {
	e := d.engine
	handlers, err := e.bind(d.program, d.entry)
	if err != nil {
		return err
	}
	machine, release, err := e.machine(d.program, d.grants.Limits())
	if err != nil {
		return d.stick(err)
	}
	defer release()
	if m, ok := machine.(*vm.Machine); ok {
		m.BeforeLarge(func() { d.turn.becomeLarge(ctx) })
	}
	d.machine, d.output.machine, d.output.limit = machine, machine, d.grants.Memory
	d.codec = d.program.codec.Chained(d.grants.Memory)
	d.run = run.New(&run.Host{
		Program: d.program.Program, Handlers: run.Confine(handlers, d.grants.Hosts),
		Stdout: d.output.hold(e.Stdout), Stderr: d.output.hold(e.Stderr), Log: run.InTurn(e.printing, e.Log),
	}, machine, d.record.ID, d)
	d.run.SetNonce(d.record.Nonce)

	if err = d.finish(ctx, d.run.Drive(ctx, func() error { return d.begin(ctx) })); errors.Is(err, store.ErrTooLarge) {
		return d.stick(store.ErrTooLarge)
	}
	return err
}

// finish writes down why the run has stopped being driven.
func (d *driver) finish(ctx context.Context, err error) error {
	halt, halted := errors.AsType[haltError](err)
	fault, _ := errors.AsType[*state.Fault](err)
	switch {
	case err == nil:
		return d.conclude()
	case errors.Is(err, run.ErrReleased):
		return nil
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		c := &store.Checkpoint{State: store.Running, Ready: time.Now(), Release: true}
		return errors.Join(d.fallBack(c), ctx.Err())
	case halted:
		return halt.error
	case fault != nil && fault.Cause == state.Deadlock:
		c := d.translate(d.run.Changes())
		c.State, c.Outcome = store.Stuck, writeFailure(err)
		c.Events = append(c.Events, store.Event{At: time.Now(), Kind: run.Stuck, Message: err.Error()})
		return d.advance(c)
	case unreadable(err):
		return d.giveUp(err)
	}
	return d.stick(err)
}

// A haltError stops the run's driver with nothing more to write, since the store has failed.
type haltError struct{ error }

func (e haltError) Unwrap() error { return e.error }

// begin starts or restores the run, and gives it its letters.
func (d *driver) begin(ctx context.Context) error {
	record := d.record
	start := slices.IndexFunc(record.Inbox, func(l store.Letter) bool { return l.Kind == run.Started })
	switch {
	case record.Snapshot != nil:
		stages := make(map[string]run.Stage, len(record.Tasks))
		for _, t := range record.Tasks {
			stages[t.ID] = run.Stage{Number: t.Number, Attempt: t.Attempt, Started: t.Running, Due: t.Due, Progress: t.Progress}
		}
		if err := d.run.Restore(ctx, d.entry.Func, d.codec, record.Snapshot, stages); err != nil {
			return fmt.Errorf("restoring the run: %w", err)
		}
		record.Snapshot, record.Tasks = nil, nil // they may be large, and have served
	case start < 0:
		return run.ErrIncomplete
	default:
		l := record.Inbox[start]
		if err := d.run.StartFrom(ctx, d.entry.Func, run.Letter{ID: l.ID, Event: run.Event(l.Event)}); err != nil {
			return err
		}
	}
	d.post(record.Inbox)
	return nil
}

func (d *driver) post(letters []store.Letter) {
	for _, l := range letters {
		switch {
		case d.seen[l.ID] || l.Kind == run.Started:
			continue
		case l.Kind == store.KindTaken:
			l.Kind, l.Message, l.Name = run.Failed, fmt.Sprintf("another run has the ID %q", l.Name), ""
		case l.Kind == run.Signalled && !l.Held:
			d.signals = append(d.signals, l.ID)
		}
		if d.seen == nil {
			d.seen = map[int64]bool{}
		}
		d.seen[l.ID] = true
		d.run.Post(run.Letter{ID: l.ID, Event: run.Event(l.Event)})
	}
}

// conclude writes down how the run has ended.
func (d *driver) conclude() error {
	changes := d.run.Changes()
	changes.Moved, changes.Ended = false, nil // ending drops the snapshot and the waits
	c, fibers := d.translate(changes), d.run.Fibers()
	c.Steps = d.machine.Steps()
	switch outcome := fibers.Outcome(); outcome.Ending {
	case fiber.Succeeded:
		c.State = store.Done
		c.Outcome = state.AppendValues(nil, fibers.Heap(), []*core.Type{d.entry.Func.Result}, []state.Word{outcome.Value.Word})
		return d.end(c, store.Event{Kind: run.Done})
	case fiber.Failed:
		c.State, c.Outcome = store.Failed, writeFailure(outcome.Exception)
		return d.end(c, store.Event{Kind: run.Raised, Message: outcome.Exception.Error()})
	case fiber.Cancelled:
		c.State = store.Cancelled
		return d.end(c, store.Event{Kind: run.Cancelled})
	}
	now, past := time.Now(), c.Events
	c.State, c.Ready, c.Release, c.Steps, c.Afresh, c.Nonce = store.Running, now, true, 0, true, run.NewNonce()
	c.Events = []store.Event{{At: now, Kind: run.Restarted}}
	c.Posted = []store.Event{{At: now, Kind: run.Started, Data: d.run.RestartArguments()}}
	return d.advance(c, past...)
}

// end commits the last checkpoint of a run, and tells its parent.
func (d *driver) end(c *store.Checkpoint, last store.Event) error {
	last.At = time.Now()
	c.Events = append(c.Events, last)
	if r := d.record; r.Parent != "" {
		answer := store.Event{At: last.At, Task: r.ParentTask, Kind: run.Stopped, Message: "the child run was cancelled"}
		switch c.State {
		case store.Done:
			answer.Kind, answer.Message, answer.Data = run.Replied, "", c.Outcome
		case store.Failed:
			answer.Kind, answer.Message = run.Failed, last.Message
		}
		c.Sent = append(c.Sent, store.Post{To: r.Parent, Event: answer})
	}
	return d.advance(c)
}

// giveUp is for a run that cannot be read. It is stuck, unless someone has cancelled it knowing that.
func (d *driver) giveUp(why error) error {
	if !d.has(run.CancelNow) {
		return d.stick(why)
	}
	return d.end(&store.Checkpoint{State: store.Cancelled, Steps: d.record.Steps},
		store.Event{Kind: run.Cancelled, Message: "nothing could be undone: " + why.Error()})
}

func (d *driver) stick(why error) error {
	event := store.Event{At: time.Now(), Kind: run.Stuck, Message: why.Error()}
	if bad, ok := errors.AsType[*run.ReplyError](why); ok {
		event.Data = []byte(bad.Reply)
	}
	return d.fallBack(&store.Checkpoint{State: store.Stuck, Outcome: writeFailure(why), Events: []store.Event{event}})
}

// fallBack leaves the run at its last snapshot. What the machine has done and printed since is dropped, and will be
// done again; but the answers that it was given are kept, so that their tasks are not.
func (d *driver) fallBack(c *store.Checkpoint) error {
	if d.run != nil {
		for _, answer := range d.run.Kept() {
			c.Posted, c.Progress = append(c.Posted, store.Event(answer)), true
		}
	}
	c.Steps = d.record.Steps
	return d.commit(c)
}

// advance commits the machine as it is now, and then releases what it has printed.
func (d *driver) advance(c *store.Checkpoint, unwritten ...store.Event) error {
	if err := d.commit(c, unwritten...); err != nil {
		return err
	}
	for _, id := range slices.Concat(c.Consumed, c.Held) {
		delete(d.seen, id)
	}
	d.signals = nil
	return d.output.release(d.engine.printing)
}

// commit tells the observer of a checkpoint's events, after any others that the journal does not keep.
func (d *driver) commit(c *store.Checkpoint, unwritten ...store.Event) error {
	d.turn.leaving.Store(c.Release || !c.State.Active())
	d.endAttempt()
	done, err := d.unlock(c)
	if !done && err == nil {
		err = d.engine.store.Commit(&d.record.Run, c)
	}
	if err != nil {
		d.turn.leaving.Store(false)
		return fmt.Errorf("saving the run: %w", err)
	}
	if d.turn.noteCommit(c); c.Snapshot != nil || c.Segment != nil {
		d.codec.Stored()
	}
	code := d.program.meaning(d.entry)
	d.engine.observe(d.record.Run, code, unwritten)
	d.engine.observe(d.record.Run, code, c.Events)
	return nil
}

// An Observation is an event of a run's journal.
type Observation struct {
	Run store.Run // as the commit left it
	run.Event
}

// observe fills in the Name of an event that is about a wait.
func (e *Engine) observe(r store.Run, code run.Code, events []store.Event) {
	if e.Observe == nil {
		return
	}
	for _, event := range events {
		o := Observation{r, run.Event(event)}
		if x := code.About(o.Event); x != nil && !x.Service.Sleeps() {
			o.Name = x.Name
		}
		e.Observe(o)
	}
}
