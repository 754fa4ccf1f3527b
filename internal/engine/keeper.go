package engine

import (
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// The kinds of event in a journal. They are stored, so they never change.
const (
	kindStarted     = "started"     // Data: the entry's arguments
	kindCalled      = "called"      // Data: the task's arguments
	kindSlept       = "slept"       // Data: the microseconds; Message: until when
	kindRetrying    = "retrying"    // Message: why the attempt failed
	kindRedelivered = "redelivered" // the attempt was cut off, and is made again
	kindReplied     = "replied"     // Data: the reply
	kindFailed      = "failed"      // Message: why the last attempt failed
	kindUnknown     = "unknown"     // Message: why an at-most-once task may or may not have taken effect
	kindWoke        = "woke"
	kindStuck       = "stuck" // Message: why; Data: the text of a reply that did not fit
	kindRevived     = "resumed"
	kindRaised      = "raised" // Message: the exception that ended the run
	kindDone        = "done"
)

var answerKinds = [...]string{
	run.Replied: kindReplied, run.Failed: kindFailed, run.Unknown: kindUnknown, run.Woke: kindWoke,
}

// A haltError stops the run's driver with nothing more to write: the run was let go, or else cause says what failed.
type haltError struct{ cause error }

func (haltError) Error() string { return "the run was let go" }

// halt turns the result of committing c into what a Keeper returns.
func halt(c *store.Checkpoint, err error) error {
	if err != nil || c.Release {
		return haltError{err}
	}
	return nil
}

func (d *driver) event(kind string, w *run.Wait) store.Event {
	return store.Event{At: time.Now(), Kind: kind, Task: w.ID(), External: d.request.ID, Attempt: w.Attempt}
}

// checkpoint describes the run at w. If it is to be let go there, the task is left for whoever comes next to start.
func (d *driver) checkpoint(w *run.Wait, payload []byte) *store.Checkpoint {
	c := &store.Checkpoint{State: store.Waiting, Ready: w.Due, Release: !d.turn.lingers(w.Due), Steps: d.record.Steps}
	if w.Due.IsZero() {
		c.State, c.Ready, c.Release = store.Running, time.Now(), d.turn.yielding()
	}
	c.Tasks = []store.Task{{
		ID: w.ID(), Number: w.Number, External: d.request.ID,
		Running: w.Started && !c.Release, Attempt: w.Attempt, Due: w.Due, Payload: payload,
	}}
	return c
}

// Asked implements run.Keeper.
func (d *driver) Asked(stop state.Stop, w *run.Wait) error {
	d.request = stop.Request
	heap := d.run.Machine.Heap()
	event := d.event(kindCalled, w)
	event.Data = state.AppendValues(nil, heap, d.request.Params, stop.Args)
	if d.request.Service == core.Sleep {
		event.Kind, event.Message = kindSlept, "until "+w.Due.UTC().Format(time.RFC3339Nano)
	}
	c := d.checkpoint(w, event.Data)
	c.Snapshot = d.program.codec.AppendSnapshot(nil, heap, d.run.Machine.Save())
	return halt(c, d.advance(c, event))
}

// Retrying implements run.Keeper.
func (d *driver) Retrying(w *run.Wait, failure string) error {
	event := d.event(kindRetrying, w)
	event.Attempt, event.Message = w.Attempt-1, failure
	d.events = append(d.events, event)
	c := d.checkpoint(w, nil)
	c.Progress = true
	return halt(c, d.commit(c))
}

// Starting implements run.Keeper.
func (d *driver) Starting(w *run.Wait) error {
	c := d.checkpoint(w, nil)
	return halt(c, d.commit(c))
}

// Heartbeat implements run.Keeper.
func (d *driver) Heartbeat(w *run.Wait, progress []byte) error {
	return d.engine.store.Heartbeat(d.record.Key, d.record.Epoch, w.ID(), progress)
}

// Answered implements run.Keeper.
func (d *driver) Answered(w *run.Wait, answer run.Answer, reply state.Word) {
	if d.applied != nil {
		return // it came from the inbox, or has been given before
	}
	event := d.event(answerKinds[answer.Verdict], w)
	event.Message = answer.Message
	if answer.Verdict == run.Replied {
		event.Data = d.encode(d.request.Result, reply)
	}
	d.applied = &store.Letter{Event: event}
}
