package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Process is a run that moves only when it is told to. It is not safe for use by several goroutines.
//
// An error from Start, Restore or Settle has broken it: a *state.Fault, a *ReplyError, or the context's.
type Process struct {
	ID     string // what Flow.id gives; chosen when first needed if it is empty
	Status []byte // what Flow.status was last given, as JSON

	// Variables keeps the shared variables. If it is nil the process has a set of its own.
	Variables fiber.Variables

	nonce   string
	host    *Host
	machine state.Threaded
	fibers  *fiber.Run

	waits      map[string]*Wait
	begun      int64 // waits so far
	unwaited   int64 // steps in the restarts since the last of them
	agenda     agenda
	boxes      map[address]*box
	unreadSize int64
	pardons    int // cancels of a stuck run that have yet to get it past anything

	timed     bool // a Run drives it, and so needs its timers
	recording bool
	replaying bool
	draw      func(kind string, bound int64) (int64, error) // reads the clock, or picks a number

	// An interlude, if there is one, follows each step that is marked. Such a step ends with an event in the journal, by
	// which a replay can tell where the interlude came.
	interlude func(context.Context) error
	marked    bool

	changes
}

// changes are what has happened since the last checkpoint.
type changes struct {
	moved, newStatus bool
	changed          []*Wait
	journal          []Event
	unsaved          int     // about the bytes in that
	brood            int     // children that have been asked for
	applied          []*item // if it is recording
}

// NewProcess returns a process that Start or Restore must begin. It has the machine to itself.
func NewProcess(h *Host, m state.Threaded, id string) *Process {
	return &Process{ID: id, host: h, machine: m, waits: map[string]*Wait{}, boxes: map[address]*box{}, draw: draw}
}

func draw(kind string, bound int64) (int64, error) {
	if kind == Clock {
		return time.Now().UnixMicro(), nil
	}
	return mathrand.Int64N(max(bound, 1)), nil
}

// Fibers returns the scheduler, to be looked at.
func (p *Process) Fibers() *fiber.Run { return p.fibers }

// Key returns the idempotency key of a wait.
func (p *Process) Key(w *Wait) string { return Key(p.Nonce(), w.ID) }

// Nonce returns what makes the run's idempotency keys unlike any other's. It is chosen when it is first needed.
func (p *Process) Nonce() string {
	if p.nonce == "" {
		p.nonce = NewNonce()
	}
	return p.nonce
}

// SetNonce is for a run that has one already.
func (p *Process) SetNonce(nonce string) { p.nonce = nonce }

func (p *Process) name() string {
	if p.ID == "" {
		p.ID = p.Nonce()
	}
	return p.ID
}

func (p *Process) renew() *fiber.Run {
	p.fibers = fiber.New(p.machine, p.host.Program, p, fiber.Options{Variables: p.Variables})
	return p.fibers
}

// Start calls entry, and takes the first step. An error of args is returned as it is.
func (p *Process) Start(ctx context.Context, entry *core.Func, args state.Supplier) error {
	p.moved = true
	return p.renew().Start(ctx, entry, args)
}

// ErrIncomplete says that the stored parts of a run are not those of one moment.
var ErrIncomplete = fmt.Errorf("the parts of the run do not belong together: %w", state.ErrDamaged)

// Restore takes up a run of entry from its snapshot and the stages of its waits, by ID.
func (p *Process) Restore(
	ctx context.Context, entry *core.Func, codec *state.Codec, snapshot []byte, stages map[string]Stage,
) error {
	if err := p.renew().Restore(ctx, codec, snapshot); err != nil {
		return err
	}
	for asked := range p.fibers.Waits() {
		stage, ok := stages[asked.ID]
		if !ok || asked.External.Service.Sleeps() && stage.Due.IsZero() {
			return ErrIncomplete
		}
		p.waits[asked.ID], p.begun = &Wait{Wait: asked, Stage: stage, saved: true}, max(p.begun, stage.Number)
	}
	if p.fibers.Entry() != entry || len(p.waits) != len(stages) {
		return ErrIncomplete
	}
	for _, w := range p.Waits() {
		if w.External.Service == core.Signal {
			p.listen(w)
		} else if !w.Due.IsZero() {
			p.pause(w, w.Due)
		}
		p.withdraw(w)
	}
	return nil
}

// Ask implements fiber.Driver.
func (p *Process) Ask(ctx context.Context, request fiber.Request) (fiber.Reply, error) {
	switch x, args := request.External, request.Args; x.Service {
	case core.Now:
		return p.chance(Clock, 0)
	case core.Random:
		return p.chance(Drew, int64(args[0]))
	case core.RunID:
		return fiber.Reply{Value: state.SupplyFunc(func(h state.Heap, into []state.Word) error {
			into[0] = state.NewText(h, p.name())
			return nil
		})}, nil
	case core.Status:
		p.Status, p.newStatus = Readable(p.machine.Heap(), x.Params, args), true
		return fiber.Reply{}, nil
	}
	return p.host.answer(ctx, p.machine, request.External, request.Args)
}

// An integer supplies itself.
type integer int64

func (n integer) Supply(_ state.Heap, into []state.Word) error {
	into[0] = state.Word(n)
	return nil
}

func (p *Process) chance(kind string, bound int64) (fiber.Reply, error) {
	n, err := p.draw(kind, bound)
	if err == nil && p.recording {
		e := Event{Kind: kind}
		e.Data, err = Encode(integer(n), core.IntType)
		p.record(e)
		p.marked = true
	}
	return fiber.Reply{Value: integer(n)}, err
}

func (p *Process) record(e Event) {
	if p.recording {
		e.At = now()
		p.journal, p.unsaved = append(p.journal, e), p.unsaved+eventSize+len(e.Data)
	}
}

// Post puts an event on the agenda. One that has no time, or a time still to come, has come now.
func (p *Process) Post(l Letter) { p.post(&item{Letter: l}) }

func (p *Process) post(it *item) {
	if now := now(); it.At.IsZero() || it.At.After(now) {
		it.At = now
	}
	if w := p.waits[it.Task]; w != nil {
		w.answered = true
	}
	switch it.Kind {
	case Signalled:
		p.keep(it)
		return
	case CancelNow:
		it.At = time.Time{}
	}
	p.agenda.add(it)
}

// Settle moves the fibers, and applies the events on the agenda, until the run has ended or can only wait.
func (p *Process) Settle(ctx context.Context) error {
	for {
		if err := p.settle(ctx); err != nil || !p.restarted() {
			return err
		}
		if err := p.restart(ctx); err != nil {
			return err
		}
	}
}

// settle leaves alone a timer that no checkpoint has seen, so that a loop of short sleeps is saved as it goes.
func (p *Process) settle(ctx context.Context) (err error) {
	for err == nil && !p.fibers.Ended() {
		switch it := p.agenda.first(); {
		case len(p.fibers.Ready()) > 0 && (it == nil || it.Kind != CancelNow):
			p.marked = false
			if err = p.step(ctx); err == nil && p.marked && p.interlude != nil {
				err = p.interlude(ctx)
			}
		case p.agenda.due() == nil || it.timer != nil && it.timer.changed:
			return nil
		default:
			p.agenda.remove(it)
			err = p.apply(ctx, it)
		}
	}
	return err
}

// step moves the first fiber that is ready.
func (p *Process) step(ctx context.Context) error {
	f := p.fibers.Ready()[0]
	p.moved = true
	err := p.fibers.Step(ctx, f)
	if err != nil && p.mayGiveUp(f) && p.fibers.Salvage() {
		p.gaveUp(f, err)
		return nil
	}
	return err
}

// restartCost is the fewest steps that a restart counts for, towards the limit between two waits.
const restartCost = 1000

func (p *Process) restarted() bool {
	return p.fibers.Ended() && p.fibers.Outcome().Ending == fiber.Restarted
}

// restart begins the entry again, under new idempotency keys.
func (p *Process) restart(ctx context.Context) error {
	limit := cmp.Or(p.host.MaxSteps, state.DefaultSteps)
	if p.unwaited > limit {
		return &state.Fault{Cause: state.StepLimit, Limit: limit}
	}
	if p.unwaited += restartCost; p.begun == 0 {
		p.unwaited += p.machine.Steps()
	}
	entry, args := p.fibers.Entry(), p.RestartArguments()
	p.nonce, p.begun = "", 0
	return p.Start(ctx, entry, Stored(args, entry.ParamTypes()...))
}

// RestartArguments returns the entry's next arguments in stored form, for a run that has Restarted.
func (p *Process) RestartArguments() []byte {
	return state.AppendValues(nil, p.fibers.Heap(), p.fibers.Entry().ParamTypes(), p.fibers.RestartArguments())
}

// ErrCancelled is the Result of a run that was cancelled.
var ErrCancelled = errors.New("the run was cancelled")

// Result returns the value, on its machine's heap, of a run that has ended. An uncaught exception is the error.
func (p *Process) Result() (state.Word, error) {
	outcome := p.fibers.Outcome()
	switch outcome.Ending {
	case fiber.Failed:
		return 0, outcome.Exception
	case fiber.Cancelled:
		return 0, ErrCancelled
	}
	return outcome.Value.Word, nil
}

// Reply ends a wait with a value, at once. A *ReplyError leaves the process as it was.
func (p *Process) Reply(ctx context.Context, w *Wait, reply state.Supplier) error {
	return p.apply(ctx, &item{Letter: Letter{Event: Event{Kind: Replied, Task: w.ID}}, reply: reply})
}

func (p *Process) apply(ctx context.Context, it *item) error {
	if it.box != nil {
		return p.deliver(ctx, it.box)
	}
	if it.timer != nil {
		it.timer.timer = nil
	} else if p.recording {
		p.applied = append(p.applied, it)
	}
	e := it.Event
	switch w := p.waits[e.Task]; {
	case w != nil:
		return p.answer(ctx, w, it)
	case e.Kind == Changed:
		if p.fibers.Wake(fiber.Name{Family: e.Name, Key: e.Key}); len(p.fibers.Ready()) == 0 {
			return nil
		}
	case e.Kind == Cancel || e.Kind == CancelNow:
		p.cancel(e)
		return nil
	case e.Task == "":
		return fmt.Errorf("an event in the run's inbox cannot be read: %w", state.ErrDamaged)
	default:
		return nil // its wait has ended
	}
	p.moved = true
	p.record(e)
	return nil
}

// answer applies an event that is about a wait.
func (p *Process) answer(ctx context.Context, w *Wait, it *item) (err error) {
	e, x := it.Event, w.External
	e.External, e.Attempt = x.ID, w.Attempt
	w.answered, w.attempt = false, nil
	if w.Interrupted && (e.Kind == Failed || e.Kind == Retrying) {
		e.Kind = Stopped
	} else if !w.Interrupted && e.Kind == Stopped {
		e.Kind = Failed // a child that someone else cancelled
	}
	switch {
	case e.Kind == Woke && x.Service == core.Task:
		w.Due = time.Time{}
		p.touch(w)
		return nil
	case e.Kind == Retrying:
		p.record(e)
		p.pause(w, after(jitter(Backoff(x.Backoff, w.Attempt)).Microseconds()))
		w.Attempt, w.Started = w.Attempt+1, false
		p.touch(w)
		return nil
	case e.Kind == Stopped:
		err = p.fibers.Honour(w.Wait)
	case e.Kind == Failed:
		err = p.fibers.Fail(ctx, w.Wait, TaskFailed(p.host.Program, x.Name, e.Message))
	case e.Kind == Unknown:
		err = p.fibers.Fail(ctx, w.Wait, TaskUnknown(p.host.Program, x.Name))
	default:
		err = p.give(ctx, w, it)
		if _, bad := errors.AsType[*ReplyError](err); bad && p.mayGiveUp(w.Fiber) {
			p.gaveUp(w.Fiber, err)
			p.fibers.Unshield(w.Fiber)
			e.Kind, e.Message, e.Data = Stopped, err.Error(), nil
			err = p.fibers.Honour(w.Wait)
		}
	}
	if err == nil {
		p.moved = true
		p.record(e)
		p.end(w)
	}
	return err
}

func (p *Process) give(ctx context.Context, w *Wait, it *item) error {
	reply, err := it.reply, it.misfit
	if it.Data != nil {
		reply = Stored(it.Data, w.External.Result)
	}
	if err == nil {
		err = p.fibers.Answer(ctx, w.Wait, reply)
	}
	if _, fault := errors.AsType[*state.Fault](err); err == nil || fault || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	it.misfit = err
	return misfit(w.External, reply, w.Fiber.Stack(), err)
}
