package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
)

// A Keeper writes a run down. An error from it, other than fiber.ErrConflict, stops the run where it is.
type Keeper interface {
	// Save writes a checkpoint, all at once. The run is as the checkpoint describes it.
	Save(ctx context.Context, c *Checkpoint) error
	// Fetch reads a shared variable, as in fiber.Variables.
	Fetch(ctx context.Context, name fiber.Name, reads []fiber.Read) (value []byte, version int64, err error)
	// Lock keeps others from writing these variables until the next Save, or unlock, for a transaction that has met a
	// conflict.
	Lock(footprint []fiber.Name) (unlock func() error)
	// Heartbeat is given the progress of an attempt, on the task's goroutine.
	Heartbeat(wait string, progress []byte) error

	// Mail is signalled when the run may have new letters, which Deliver then posts to it.
	Mail() <-chan struct{}
	Deliver(ctx context.Context) error

	// Yielding reports whether the run should start no more tasks, and be let go once those under way have ended.
	// An impatient run has been asked that for long enough to be refused only if it must be.
	Yielding(impatient bool) bool
	// Lingers reports whether a run that has nothing to do until due, or at all if that is zero, stays in memory.
	Lingers(due time.Time) bool
	// Held is asked on a task's goroutine just before it starts, and is an error if the run is no longer this keeper's.
	Held(ctx context.Context) error
}

// A Transaction is what a checkpoint does to the shared variables. Nothing is saved unless all its Reads still hold.
type Transaction struct {
	Reads  []fiber.Read
	Writes []fiber.Write
	Parks  bool // on all of Reads
}

// A Checkpoint is all that has happened to a run since the last.
type Checkpoint struct {
	Transaction
	Moved    bool // its fibers have, so their snapshot is needed
	Progress bool // it has got further in some way

	Idle    bool      // it has nothing to do until Due, or until a letter comes if that is zero
	Due     time.Time // of its first timer
	Release bool      // it is let go

	Status   []byte // nil if there is no new one
	Events   []Event
	Consumed []int64  // letters
	Ended    []string // waits
	Waits    []Change
}

// A Change is a wait that is new, or has come to another stage.
type Change struct {
	*Wait
	Starts bool // its attempt or its child run does, once this is saved
}

// StartFrom is Start for a run whose arguments are in a letter.
func (r *Run) StartFrom(ctx context.Context, entry *core.Func, start Letter) error {
	r.journal, r.applied = append(r.journal, start.Event), append(r.applied, &item{Letter: start})
	return r.Start(ctx, entry, Stored(start.Data, entry.ParamTypes()...))
}

// Changes returns what no checkpoint has yet saved, leaving out whether the run has work to do.
func (r *Run) Changes() *Checkpoint {
	c := &Checkpoint{Moved: r.moved, Progress: r.moved || len(r.applied) > 0, Events: r.journal}
	if r.newStatus {
		c.Status = r.Status
	}
	for _, it := range r.applied {
		if it.ID != 0 {
			c.Consumed = append(c.Consumed, it.ID)
		}
	}
	for _, w := range r.changed {
		if !w.ended {
			c.Waits = append(c.Waits, Change{Wait: w})
		} else if w.saved {
			c.Ended = append(c.Ended, w.ID)
		}
	}
	return c
}

// Kept returns the answers that have come since the last checkpoint and are in no inbox. A run that falls back to that
// checkpoint does again what it has done since, but with these as letters, it repeats no task.
func (r *Run) Kept() (answers []Event) {
	for _, it := range slices.Concat(r.applied, r.agenda.items) {
		if it.ID == 0 && it.attempted && it.misfit == nil {
			answers = append(answers, it.Event)
		}
	}
	return answers
}

// startable reports whether w is a task or a child run that needs only a checkpoint to begin.
func (w *Wait) startable() bool {
	service := w.External.Service
	return (service == core.Task || service == core.Child) && !w.ended && !w.Started && !w.Interrupted && w.Due.IsZero()
}

// checkpoint saves the run, and only then acts on what its fibers have asked for. After a conflict nothing has changed.
func (r *Run) checkpoint(ctx context.Context, t Transaction) error {
	defer r.send()
	return r.save(ctx, t)
}

// save is checkpoint, but leaves the attempts that it launches to be sent.
func (r *Run) save(ctx context.Context, t Transaction) error {
	for _, w := range r.withheld {
		r.touch(w)
	}
	if r.collect(); ctx.Err() != nil {
		return ctx.Err() // an attempt may have been cut off, and the run would seem to have nothing to do
	}
	c := r.Changes()
	yielding := r.keeper != nil && r.keeper.Yielding(r.impatient && r.busy > 0)
	var withheld []*Wait
	starts := false
	for i, change := range c.Waits {
		switch task := change.External.Service == core.Task; {
		case !change.startable():
		case task && yielding:
			withheld = append(withheld, change.Wait)
		default:
			c.Waits[i].Starts, starts = true, starts || task
		}
	}
	if r.keeper != nil {
		c.Transaction = t
		r.plan(c, starts || r.busy > 0, len(withheld) > 0, yielding)
		if !c.Progress && !c.Release && len(c.Waits) == len(withheld) && c.Idle == r.idle {
			r.withheld = withheld
			return nil
		}
		if err := r.keeper.Save(ctx, c); err != nil {
			return err
		}
	}
	for _, w := range r.changed {
		w.changed, w.saved = false, true
	}
	r.changes, r.withheld, r.idle = changes{}, withheld, c.Idle
	if c.Release {
		return ErrReleased
	}
	r.impatient = r.impatient && !starts
	r.act(c.Waits)
	return nil
}

// A run that does not wait is saved all the same once its new events come to maxUnsaved, at eventSize and the data of each.
const maxUnsaved, eventSize = 4 << 20, 160

// So is one that has so many children to start, since a commit holds up other runs for as long as it takes.
const maxBrood = 1000

// catchUp does between two steps what a run that never waits would otherwise leave undone.
func (r *Run) catchUp(ctx context.Context) error {
	if (r.unsaved > maxUnsaved || r.brood >= maxBrood) && len(r.fibers.Ready()) > 0 {
		if err := r.checkpoint(ctx, Transaction{}); err != nil {
			return err
		}
	}
	return r.heed(ctx)
}

// plan says whether the run has work to do, and whether it is let go.
func (r *Run) plan(c *Checkpoint, busy, withholding, yielding bool) {
	c.Idle = !busy && !withholding && len(r.fibers.Ready()) == 0 && r.agenda.due() == nil
	if it := r.agenda.first(); c.Idle && it != nil {
		c.Due = it.At
	}
	if c.Idle {
		c.Release = !r.keeper.Lingers(c.Due)
	} else if yielding && !busy {
		c.Release = !slices.ContainsFunc(r.agenda.items, func(it *item) bool { return it.attempted })
	}
}

func (r *Run) act(changes []Change) {
	for _, change := range changes {
		w := change.Wait
		if w.Started = w.Started || change.Starts; change.Starts && w.External.Service == core.Task {
			r.launch(w, false)
		} else if w.Interrupted && w.attempt != nil {
			w.attempt.askToStop()
		}
	}
}

// variables are the shared variables of a run that has a Keeper. They record each read as it is made, and take back
// those of an attempt that meets a conflict.
type variables struct {
	*Run
	footprint []fiber.Name // of the last attempt that did
}

// Insist implements fiber.Fair.
func (v *variables) Insist(_ context.Context, again func() error) error {
	unlock := v.keeper.Lock(v.footprint)
	err := again()
	return cmp.Or(unlock(), err)
}

func (v *variables) Fetch(ctx context.Context, name fiber.Name, reads []fiber.Read) ([]byte, int64, error) {
	value, version, err := v.keeper.Fetch(ctx, name, reads)
	if err != nil {
		return nil, 0, v.failed(err, reads, len(reads), name)
	}
	v.record(Event{Kind: Read, Name: name.Family, Key: name.Key, Data: value})
	v.marked = true
	return value, version, nil
}

func (v *variables) Commit(ctx context.Context, reads []fiber.Read, writes []fiber.Write) error {
	written := make([]fiber.Name, len(writes))
	for i, w := range writes {
		written[i] = w.Name
		v.record(Event{Kind: Wrote, Name: w.Name.Family, Key: w.Name.Key, Data: w.Value})
	}
	v.marked = true
	return v.failed(v.checkpoint(ctx, Transaction{Reads: reads, Writes: writes}), reads, len(reads)+len(writes), written...)
}

func (v *variables) Park(ctx context.Context, reads []fiber.Read) error {
	return v.failed(v.checkpoint(ctx, Transaction{Reads: reads, Parks: true}), reads, len(reads))
}

// failed notes a conflict, if err is one, in an attempt that has recorded so many events.
func (v *variables) failed(err error, reads []fiber.Read, recorded int, others ...fiber.Name) error {
	if errors.Is(err, fiber.ErrConflict) {
		v.journal, v.footprint = v.journal[:len(v.journal)-recorded], others
		for _, read := range reads {
			v.footprint = append(v.footprint, read.Name)
		}
		v.marked = false
	}
	return err
}
