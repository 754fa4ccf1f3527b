package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// Save implements run.Keeper.
func (d *driver) Save(ctx context.Context, changes *run.Checkpoint) error {
	c := d.translate(changes)
	if c.State, c.Ready = store.Running, time.Now(); changes.Idle {
		c.State, c.Ready = store.Waiting, changes.Due
	}
	if err := d.advance(c); err != nil {
		return halt(err)
	}
	return halt(d.cancelStuck(context.WithoutCancel(ctx), c.Sent))
}

// halt turns an error of the store's into what a Keeper returns.
func halt(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrConflict):
		return fiber.ErrConflict
	}
	return haltError{err}
}

// translate puts a checkpoint in the terms of the store, all but its state.
func (d *driver) translate(changes *run.Checkpoint) *store.Checkpoint {
	c := &store.Checkpoint{
		Release: changes.Release, Steps: d.record.Steps, Status: changes.Status, Progress: changes.Progress,
		Events: storedEvents(changes.Events), Consumed: changes.Consumed, Ended: changes.Ended, Reads: storedReads(changes.Reads),
	}
	if changes.Moved {
		c.Snapshot, c.Steps = d.run.Fibers().Save(nil, d.codec), d.machine.Steps()
		if state.IsSegment(c.Snapshot) {
			c.Snapshot, c.Segment = nil, c.Snapshot
		}
	}
	if len(d.signals) > 0 {
		consumed := slices.Sorted(slices.Values(c.Consumed))
		c.Held = slices.DeleteFunc(slices.Clone(d.signals), func(id int64) bool {
			_, found := slices.BinarySearch(consumed, id)
			return found
		})
	}
	for _, w := range changes.Waits {
		c.Tasks = append(c.Tasks, store.Task{
			ID: w.ID, Number: w.Number, External: w.External.ID,
			Running: w.Started || w.Starts, Attempt: w.Attempt, Due: w.Due, CancelRequested: w.Interrupted,
		})
		if w.External.Service == core.Child {
			d.tellChild(c, w)
		}
	}
	for _, w := range changes.Writes {
		c.Writes = append(c.Writes, store.Write{Var: storedVar(w.Name), Data: w.Value})
	}
	for i := 0; changes.Parks && i < len(c.Reads); i++ {
		c.Parks = append(c.Parks, c.Reads[i].Var)
	}
	return c
}

func storedEvents(events []run.Event) []store.Event {
	stored := make([]store.Event, len(events))
	for i, e := range events {
		stored[i] = store.Event(e)
	}
	return stored
}

func storedVar(name fiber.Name) store.Var { return store.Var{Name: name.Family, Key: name.Key} }

func storedReads(reads []fiber.Read) (stored []store.Read) {
	for _, r := range reads {
		stored = append(stored, store.Read{Var: storedVar(r.Name), Version: r.Version})
	}
	return stored
}

// Heartbeat implements run.Keeper.
func (d *driver) Heartbeat(wait string, progress []byte) error {
	lease := d.turn.lease
	return d.engine.store.Heartbeat(d.engine.key(lease.ID), lease.Epoch, wait, progress)
}

// Mail implements run.Keeper.
func (d *driver) Mail() <-chan struct{} { return d.turn.mail }

// Deliver implements run.Keeper. If the connection has broken, the letters wait for the scheduler's next look.
func (d *driver) Deliver(ctx context.Context) error {
	letters, err := d.engine.store.Letters(ctx, d.record.Key)
	if d.engine.store.Transient(err) {
		return nil
	}
	d.post(letters)
	return halt(err)
}

// Yielding implements run.Keeper.
func (d *driver) Yielding(impatient bool) bool {
	return d.turn.yielding() && (!impatient || d.turn.scheduler.draining.Err() != nil)
}

// Lingers implements run.Keeper.
func (d *driver) Lingers(due time.Time) bool { return d.turn.lingers(due) }

// Held implements run.Keeper.
func (d *driver) Held(ctx context.Context) error { return d.turn.held(ctx) }
