package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// A replay runs new code against the journal of a run, with effects off. The scheduler is deterministic, so it is
// enough to go through the journal in order. What the run was told, the new code is told; what the run did, the new
// code must do next. The Process writes a journal of its own as it goes, and each event of that is matched with the old.
type replay struct {
	*Process
	old, new Code
	history  []Event
	position int // of the next event of history

	rewritten []Event
	externals map[string]int // by wait, in the new code
}

// A Difference is the first point at which new code does not do what a run did.
type Difference struct {
	Event    int    // counts the events of the journal, from 1
	Was, Now string // what the run did there, and what the new code does
	Stack    state.Stack
}

func (d *Difference) Error() string {
	const most = 400
	from := 0 // so that two long texts are shown from just before they part
	for from < min(len(d.Was), len(d.Now)) && d.Was[from] == d.Now[from] {
		from++
	}
	excerpt := func(text string) string {
		if from > most/2 {
			text = text[:most/4] + "..." + text[from-most/4:]
		}
		if len(text) > most {
			text = text[:most] + "..."
		}
		return string(bytes.ToValidUTF8([]byte(text), nil))
	}
	return fmt.Sprintf("the new code differs at event %d of the journal\n  the run:      %s\n  the new code: %s",
		d.Event, excerpt(d.Was), excerpt(d.Now))
}

// Replay brings a new Process to where a run of other code has got to, and returns that run's journal in the terms of
// the new code. The error is a *Difference if it cannot. A run that has stalled may have stopped short of a wait, so
// the new code may go on from there as it likes.
func (p *Process) Replay(ctx context.Context, entry *core.Func, old Code, journal []Event, stalled bool) ([]Event, error) {
	r := &replay{Process: p, old: old, new: Code{p.host.Program, entry}, history: journal, externals: map[string]int{}}
	p.recording, p.replaying, p.Variables, p.draw = true, true, r, r.recall
	err := r.run(ctx, stalled)
	_, fault := errors.AsType[*state.Fault](err)
	if _, bad := errors.AsType[*ReplyError](err); fault || bad {
		err = r.differ(err.Error(), StackOf(err))
	}
	return r.rewritten, err
}

// next returns the next event that matters, having copied over the remarks before it, or else nil.
func (r *replay) next() *Event {
	for ; r.position < len(r.history); r.position++ {
		switch e := r.history[r.position]; e.Kind {
		case Retrying, Redelivered:
			e.External = r.externals[e.Task]
			r.rewritten = append(r.rewritten, e)
		case Refused, Lost, UndoFailed, Abandoned, Stuck, Revived, Upgraded, Restarted:
			r.rewritten = append(r.rewritten, e)
		default:
			return &r.history[r.position]
		}
	}
	return nil
}

// accept takes e as the new form of the next event.
func (r *replay) accept(e Event) {
	old := r.history[r.position]
	e.At, e.Attempt, e.Message = old.At, old.Attempt, old.Message
	r.rewritten, r.externals[e.Task] = append(r.rewritten, e), e.External
	r.position++
}

func (r *replay) differ(now string, stack state.Stack) error {
	d := &Difference{Was: "waited", Now: now, Stack: stack}
	if e := r.next(); e != nil {
		d.Was = r.old.Describe(*e).String()
	}
	d.Event = r.position + 1
	return d
}

func (r *replay) run(ctx context.Context, stalled bool) error {
	first := r.next()
	if first == nil || first.Kind != Started {
		return ErrIncomplete
	}
	started, err := r.old.Convert(*first, r.new.Entry.ParamTypes()...)
	if err != nil {
		return r.differ("cannot take that input: "+err.Error(), state.Stack{})
	}
	r.accept(started)
	err = r.Start(ctx, r.new.Entry, Stored(started.Data, r.new.Entry.ParamTypes()...))
	for last := Started; ; {
		if err == nil {
			err = r.compare()
		}
		if err != nil {
			return err
		}
		if r.position > 0 {
			last = r.history[r.position-1].Kind
		}
		switch e, ready := r.peek(), len(r.fibers.Ready()) > 0; {
		case r.fibers.Ended():
			return r.differ(r.ending())
		case !ready && r.pardons > 0 && r.fibers.Deadlock() != nil:
			err = r.unjam()
		case e == nil && (!ready || stalled || r.mayPauseAfter(last)):
			r.next()
			return nil
		case ready && (e == nil || e.Kind != CancelNow):
			err = r.step(ctx)
		default:
			err = r.tell(ctx, *r.next())
		}
	}
}

// mayPauseAfter reports whether a run may have been saved after such an event with fibers still ready: see interlude.
func (r *replay) mayPauseAfter(kind string) bool {
	return kind == Read || kind == Wrote || kind == Clock || kind == Drew || kind == Spawned && len(r.waits) >= maxBrood
}

// peek is next, but copies nothing.
func (r *replay) peek() *Event {
	position, length := r.position, len(r.rewritten)
	e := r.next()
	r.position, r.rewritten = position, r.rewritten[:length]
	return e
}

func (r *replay) ending() (string, state.Stack) {
	if raised := r.fibers.Outcome().Exception; raised != nil {
		return raised.Error(), raised.Stack
	}
	return "ends", state.Stack{}
}

// compare matches what the new code has just done with the journal.
func (r *replay) compare() error {
	done := r.journal
	r.changes = changes{}
	for _, e := range done {
		if e.Kind == Lost || e.Kind == UndoFailed || e.Kind == Abandoned {
			continue
		}
		if old := r.next(); old == nil || !r.same(*old, e) {
			return r.unexpected(e)
		}
		r.accept(e)
	}
	return nil
}

func (r *replay) unexpected(e Event) error {
	var stack state.Stack
	if w := r.waits[e.Task]; w != nil {
		stack = w.Fiber.Stack()
	} else if ready := r.fibers.Ready(); len(ready) > 0 {
		stack = ready[0].Stack()
	}
	e.Message = ""
	now := r.new.Describe(e).String()
	if old := r.next(); old != nil && old.Kind == e.Kind && old.Task != e.Task {
		now += fmt.Sprintf(", as wait %s and not %s", e.Task, old.Task)
	}
	return r.differ(now, stack)
}

// same compares values by their JSON where their types differ. A sleep keeps its deadline, so its length may differ.
func (r *replay) same(old, e Event) bool {
	was, now := r.old.About(old), r.new.About(e)
	switch {
	case old.Kind != e.Kind || old.Task != e.Task || old.Name != e.Name || old.Key != e.Key:
		return false
	case was != nil && now != nil && !was.Service.Sleeps() && was.Name != now.Name:
		return false
	case e.Kind != Called && e.Kind != Spawned && e.Kind != Awaited && e.Kind != Wrote:
		return true
	}
	return bytes.Equal(r.old.Describe(old).Value, r.new.Describe(e).Value)
}

// tell gives the new code an event that the run was given.
func (r *replay) tell(ctx context.Context, e Event) (err error) {
	w := r.waits[e.Task]
	switch e.Kind {
	case Replied, Signalled:
		if e, err = r.old.Convert(e, w.External.Result); err != nil {
			return r.differ("cannot take that: "+err.Error(), w.Fiber.Stack())
		}
	case Failed, Unknown, Stopped, Woke, Cancel, CancelNow:
	case Interrupted: // the reply did not fit, and its fiber was given up
		if w == nil || !r.mayGiveUp(w.Fiber) {
			return r.differ("waits", r.waiting())
		}
		r.pardons = max(r.pardons-1, 0)
		r.fibers.Unshield(w.Fiber)
		return nil
	case Changed:
		r.fibers.Wake(fiber.Name{Family: e.Name, Key: e.Key})
		r.accept(e)
		return nil
	default:
		return r.differ("waits", r.waiting())
	}
	return r.apply(ctx, &item{Letter: Letter{Event: e}})
}

func (r *replay) waiting() (stack state.Stack) {
	for f := range r.fibers.Fibers() {
		stack = f.Stack()
	}
	return stack
}

// expect returns the next event of the journal, if it is what the new code asks for.
func (r *replay) expect(wanted Event) (*Event, error) {
	if e := r.next(); e != nil && r.same(*e, wanted) {
		return e, nil
	}
	return nil, r.unexpected(wanted)
}

func (r *replay) recall(kind string, bound int64) (int64, error) {
	e, err := r.expect(Event{Kind: kind})
	if err != nil {
		return 0, err
	}
	_, values, err := Decode(e.Data, core.IntType)
	if err == nil && kind == Drew && int64(values[0]) >= bound {
		err = r.unexpected(Event{Kind: kind, Name: fmt.Sprint("below ", bound)})
	}
	return int64(values[0]), err
}

// Fetch implements fiber.Variables.
func (r *replay) Fetch(_ context.Context, name fiber.Name, _ []fiber.Read) ([]byte, int64, error) {
	e, err := r.expect(Event{Kind: Read, Name: name.Family, Key: name.Key})
	if err != nil {
		return nil, 0, err
	}
	r.accept(*e)
	return e.Data, 0, nil
}

// Commit implements fiber.Variables.
func (r *replay) Commit(_ context.Context, _ []fiber.Read, writes []fiber.Write) error {
	for _, w := range writes {
		r.record(Event{Kind: Wrote, Name: w.Name.Family, Key: w.Name.Key, Data: w.Value})
	}
	return nil
}

// Park implements fiber.Variables.
func (*replay) Park(context.Context, []fiber.Read) error { return nil }

// Convert returns an event of this code with its values in other types. Types that differ are matched as JSON is.
func (c Code) Convert(e Event, to ...*core.Type) (Event, error) {
	from := c.Types(e)
	if slices.EqualFunc(from, to, SameType) {
		return e, nil
	}
	h, values, err := Decode(e.Data, from...)
	if err != nil {
		return e, err
	}
	text, err := jsonmap.AppendArgs(nil, h, from, values, MaxShown)
	if err == nil {
		e.Data, err = Encode(state.SupplyFunc(func(h state.Heap, into []state.Word) error {
			return jsonmap.ReadArgs(h, to, text, into)
		}), to...)
	}
	return e, err
}

// SameType reports whether types of two programs have one structure, and so one stored form.
func SameType(a, b *core.Type) bool { return state.TypeHash(a) == state.TypeHash(b) }
