package fiber

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// No other fiber moves during an attempt, so private variables need no validation. A shared one is fetched together
// with a check of those read before it, so a body only ever sees a state that existed.
//
// Under Options.Interleave an attempt pauses between fetches. Its body is deterministic, so all that need be kept is
// what it has fetched: the next step runs it again from its start, gives it those contents, and goes on from there.

// errPaused ends a step in the middle of an attempt.
var errPaused = errors.New("the attempt is paused")

// transact takes the step of a fiber that is at an Atomic.
func (r *Run) transact(ctx context.Context, f *Fiber) error {
	if f.next = attempt; f.top.stopping() {
		r.unwatch(f)
		f.next = abandon
		return nil
	}
	err := r.attempt(ctx, f)
	if fair, ok := r.options.Variables.(Fair); ok && errors.Is(err, ErrConflict) {
		r.machine.Abandon()
		err = fair.Insist(ctx, func() error { return r.attempt(ctx, f) })
	}
	switch {
	case err == nil:
	case errors.Is(err, ErrConflict):
		r.unwatch(f)
		fallthrough
	case errors.Is(err, errPaused):
		r.machine.Abandon()
		return nil
	}
	return err
}

func (r *Run) attempt(ctx context.Context, f *Fiber) error {
	gives, earlier, fetches := r.machine.Control().Type, len(f.watching), 0
	r.reads = r.reads[:0]
	stop, err := r.machine.Attempt(ctx, r.options.Interleave)
	for err == nil && (stop.Kind == state.Fetching || stop.Kind == state.Requested) {
		if stop.Kind == state.Requested {
			stop, err = r.pastRequests(ctx, f, stop, nil)
			continue
		}
		var content state.Content
		switch {
		case fetches < earlier:
			content, err = r.recall(f.watching[fetches])
		case len(f.watching) > earlier:
			err = errPaused
		case f.stale:
			err = ErrConflict
		default:
			content, err = r.fetch(ctx, f)
		}
		if err != nil {
			return err
		}
		fetches++
		stop, err = r.machine.Fetched(ctx, content)
	}

	var raised *state.Exception
	if err != nil {
		if raised, _ = errors.AsType[*state.Exception](err); raised == nil {
			return err
		}
	}
	reads, writes := r.machine.Footprint()
	retried := raised == nil && stop.Kind == state.Retried
	// An attempt that changes nothing takes effect at its last fetch. Any other is validated as it ends.
	if (retried || len(writes) > 0) && len(f.watching) > earlier {
		return errPaused
	}
	if f.stale {
		return ErrConflict
	}
	r.unwatch(f)
	switch {
	case raised != nil:
		return r.commit(ctx, f, r.raising(raised.Value, raised.Stack), nil)
	case retried:
		return r.park(ctx, f, reads)
	}
	return r.commit(ctx, f, r.returning(gives, stop.Result), writes)
}

// recall returns what a paused attempt has already fetched.
func (r *Run) recall(w *watch) (state.Content, error) {
	if wanted := r.machine.Wanted(); wanted.Type != r.machine.Kept(w.cell).Type || state.Identify(r.cells, wanted) != w.id {
		return state.Content{}, ErrConflict
	}
	content := state.Content{Status: w.status}
	if w.seen.present {
		content.Value = r.machine.Kept(w.seen.root).Word
	}
	return content, nil
}

// fetch returns the content of the cell that the machine wants.
func (r *Run) fetch(ctx context.Context, f *Fiber) (content state.Content, err error) {
	wanted := r.machine.Wanted()
	if cell := r.cells.Cell(wanted.Type, wanted.Word); !cell.Shared() {
		content = cell.Content
	} else if content.Value, err = r.fetchShared(ctx, state.Identify(r.cells, wanted)); err == nil {
		content.Status = state.Full
	}
	if err == nil && r.options.Interleave {
		w := r.watch(f, r.machine.Keep(r.machine.Wanted())) // which building may have moved
		if w.fetched, w.status = true, content.Status; w.status == state.Full {
			w.seen = r.returning(wanted.Type.Args[0], content.Value)
		}
	}
	return content, err
}

func (r *Run) fetchShared(ctx context.Context, id state.Identity) (_ state.Word, err error) {
	family, read := r.program.Families[^id.Number], Read{Name: r.nameOf(id)}
	stored := r.own[read.Name]
	if r.options.Variables != nil {
		if stored, read.Version, err = r.options.Variables.Fetch(ctx, read.Name, r.reads); err != nil {
			return 0, err
		}
	}
	if r.reads = append(r.reads, read); stored == nil {
		return r.machine.Global(family.Default), nil
	}
	return r.machine.Build(ctx, family.Type(), state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		if err := state.ReadValues(h, []*core.Type{family.Type()}, stored, into); err != nil {
			return fmt.Errorf("the shared variable %v cannot be read: %w", read.Name, err)
		}
		if state.TreeSize(h, family.Type(), into[0], core.MaxVariable) > core.MaxVariable {
			return state.Limits{}.Fault(state.VariableLimit, r.machine.Stack())
		}
		return nil
	}))
}

func (r *Run) sortedReads() []Read {
	slices.SortFunc(r.reads, func(a, b Read) int { return a.Name.compare(b.Name) })
	return r.reads
}

// commit makes a transaction take effect here, and then among the Variables. A conflict there takes it back.
func (r *Run) commit(ctx context.Context, f *Fiber, given result, writes []state.Access) error {
	var shared []Write
	queued := len(r.ready)
	for _, w := range writes {
		if len(r.watchers) == 0 && len(r.program.Families) == 0 {
			break // it can neither wake a fiber nor leave the run
		}
		id := state.Identify(r.cells, w.Cell)
		if r.rouse(id); id.Number < 0 {
			shared = append(shared, Write{r.nameOf(id), r.encode(w.Cell.Type.Args[0], w.Content.Value)})
		}
	}
	r.machine.Commit()
	f.give(given)
	r.queueWoken()
	if err := r.share(ctx, shared); err != nil {
		for _, woken := range r.ready[queued:] {
			woken.blocked = true
		}
		r.discard(&f.given)
		r.ready, f.next = r.ready[:queued], attempt
		return err
	}
	for _, woken := range r.ready[queued:] {
		r.unwatch(woken)
	}
	if r.options.Labels {
		r.label(Event{Kind: Committed, Fiber: f, Outcome: r.outcome(given), Writes: writes})
	}
	return nil
}

func (r *Run) share(ctx context.Context, writes []Write) error {
	if len(writes) > 0 && r.options.Variables != nil {
		slices.SortFunc(writes, func(a, b Write) int { return a.Name.compare(b.Name) })
		return r.options.Variables.Commit(ctx, r.sortedReads(), writes)
	}
	for _, w := range writes {
		r.setOwn(w)
	}
	return nil
}

func (r *Run) setOwn(w Write) {
	if r.own == nil {
		r.own = map[Name][]byte{}
	}
	r.own[w.Name] = w.Value
}

// park blocks f until one of the cells that it read changes.
func (r *Run) park(ctx context.Context, f *Fiber, reads []state.Access) error {
	for _, read := range reads {
		r.watch(f, r.machine.Keep(read.Cell))
	}
	r.machine.Abandon()
	r.parkings++
	f.since = r.parkings
	r.block(f)
	if len(r.reads) == 0 || r.options.Variables == nil {
		return nil
	}
	err := r.options.Variables.Park(ctx, r.sortedReads())
	if errors.Is(err, ErrConflict) {
		r.unwatch(f)
		f.blocked, r.ready = false, slices.Insert(r.ready, 0, f)
		return nil
	}
	return err
}

// A watch is one fiber's interest in one cell. Those of a cell are linked, so that any can leave in constant time.
type watch struct {
	fiber        *Fiber
	id           state.Identity
	cell         state.Root
	older, newer *watch

	// What a paused attempt fetched.
	fetched bool
	status  state.Status
	seen    result
}

func (r *Run) watch(f *Fiber, cell state.Root) *watch {
	if r.watchers == nil {
		r.watchers = map[state.Identity]*watch{}
	}
	w := &watch{fiber: f, id: state.Identify(r.cells, r.machine.Kept(cell)), cell: cell}
	if w.older = r.watchers[w.id]; w.older != nil {
		w.older.newer = w
	}
	r.watchers[w.id], f.watching = w, append(f.watching, w)
	return w
}

func (r *Run) unwatch(f *Fiber) {
	for _, w := range f.watching {
		r.machine.Release(w.cell)
		r.discard(&w.seen)
		if w.older != nil {
			w.older.newer = w.newer
		}
		switch {
		case w.newer != nil:
			w.newer.older = w.older
		case w.older != nil:
			r.watchers[w.id] = w.older
		default:
			delete(r.watchers, w.id)
		}
	}
	f.watching, f.stale = nil, false
}

// changed wakes the fibers that are parked on a cell.
func (r *Run) changed(id state.Identity) {
	queued := len(r.ready)
	r.rouse(id)
	r.queueWoken()
	for _, woken := range r.ready[queued:] {
		r.unwatch(woken)
	}
}

// rouse adds the fibers that are parked on a cell to woken, and spoils the paused attempts that have fetched it.
func (r *Run) rouse(id state.Identity) {
	if len(r.watchers) == 0 {
		return
	}
	for w := r.watchers[id]; w != nil; w = w.older {
		if f := w.fiber; f.blocked {
			f.blocked, r.woken = false, append(r.woken, f)
		} else if w.fetched {
			f.stale = true
		}
	}
}

func (r *Run) queueWoken() {
	if len(r.woken) > 0 {
		slices.SortFunc(r.woken, func(a, b *Fiber) int { return cmp.Compare(a.since, b.since) })
		r.ready, r.woken = append(r.ready, r.woken...), r.woken[:0]
	}
}
