package tarry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
)

// A Process is one run that its caller drives by hand. Each of its fibers stops at every task, signal, child run and
// sleep, and does nothing until that is answered; only printing and [@@pure] functions are served for it. It is not safe
// for use by several goroutines.
//
// A method that refuses its arguments leaves the process as it was. Any other error has ended the run: an [*Exception],
// once the undo entries have run; a [*Fault]; or that of a context which ended while the program was computing.
type Process struct {
	program *loaded.Program
	entry   *core.Entry
	machine *vm.Machine // nil once the run has ended
	run     *run.Process

	result []byte // in stored form
	err    error  // that ended the run
}

// The errors of a [Process] that has no result, for [errors.Is].
var (
	ErrWaiting   = errors.New("the process is still waiting")
	ErrCancelled = run.ErrCancelled
)

// ErrNotPending is wrapped by the error for an answer that nothing waits for, such as one that is delivered twice.
var ErrNotPending = errors.New("the process is not waiting for that")

// Start calls an entry with input, which is matched as by [Bind], and runs it until it ends or waits. For an entry that
// takes unit, input may be nil.
func (p *Program) Start(ctx context.Context, entry string, input any) (*Process, error) {
	process, err := newProcess(p.inner(), entry, run.NewNonce())
	if err != nil {
		return nil, explain(err)
	}
	arguments, err := p.inner().Values().Supplier(ctx, process.entry.Func.ParamTypes(), input)
	if err == nil {
		err = process.run.Start(ctx, process.entry.Func, arguments)
	}
	if err != nil {
		return nil, explainAbout(about("argument", entry), err)
	}
	if err := process.carryOn(ctx); err != nil {
		return nil, err
	}
	return process, nil
}

func newProcess(program *loaded.Program, entry, id string) (p *Process, err error) {
	p = &Process{program: program}
	if p.entry, err = program.Entry(entry); err != nil {
		return nil, err
	}
	host, err := program.Host(p.entry.Func, true)
	if err != nil {
		return nil, err
	}
	machines, err := program.Machines()
	if err != nil {
		return nil, err
	}
	p.machine = machines.Get()
	if p.run = run.NewProcess(host, p.machine, id); host.Shared != nil {
		p.run.Variables = unwatched{host.Shared.Connect(nil)}
	}
	return p, nil
}

// unwatched are the shared variables of a process, which nothing wakes but its caller.
type unwatched struct{ *fiber.Client }

func (unwatched) Park(context.Context, []fiber.Read) error { return nil }

// carryOn runs until the process ends or can only wait. The caller may then start whatever it waits for.
func (p *Process) carryOn(ctx context.Context) error {
	err := p.run.Settle(ctx)
	fibers := p.run.Fibers()
	if err == nil && !fibers.Ended() {
		p.run.HandOut()
		if err = fibers.Deadlock(); err == nil {
			return nil
		}
	}
	var result state.Word
	if err == nil {
		result, err = p.run.Result()
	}
	if err == nil {
		p.result = state.AppendValues(nil, fibers.Heap(), []*core.Type{p.entry.Func.Result}, []state.Word{result})
	}
	if p.end(err); errors.Is(err, ErrCancelled) {
		return nil
	}
	return p.err
}

// end records how the run ended, in public terms.
func (p *Process) end(err error) {
	machines, _ := p.program.Machines() // which gave the machine
	p.err = explain(err)
	machines.Put(p.machine)
	p.machine, p.run = nil, &run.Process{ID: p.run.ID, Status: p.run.Status}
}

// A Wait is something that one of a process's fibers needs before it can go on.
type Wait struct {
	ID   string // for Resume and Fail; the same after saving and restoring
	Kind WaitKind
	Name string    // of the task, the signal, the child's entry or the shared variable
	Key  string    // an idempotency key, different for every wait of every process; or the shared variable's key
	Due  time.Time // when a sleep is over

	// Cancelled says that the fiber which waits for this task or child has been cancelled. If the work has been done,
	// or cannot be stopped, Resume it as usual, so that the program can undo it. Otherwise Fail it.
	Cancelled bool

	// What the program declares about a task. Keeping to it is the caller's job.
	Retry            int
	Backoff, Timeout time.Duration
	AtMostOnce       bool

	program   *loaded.Program
	types     []*core.Type
	arguments []byte
}

// WaitKind is what a [Wait] is for.
type WaitKind uint8

// The kinds of wait.
const (
	TaskWait WaitKind = iota
	SignalWait
	ChildWait // for the result of a run of the entry of that name
	SleepWait
	VariableWait // for a shared variable to change; resuming it makes the fibers look again
)

func kindOf(service core.Service) WaitKind {
	switch service {
	case core.Task:
		return TaskWait
	case core.Signal:
		return SignalWait
	case core.Child:
		return ChildWait
	}
	return SleepWait
}

// Args copies the arguments of the task, signal or child to where into points, matching them as [Bind] does.
func (w Wait) Args(into any) error {
	if w.arguments == nil {
		return fmt.Errorf("wait %s has no arguments", w.ID)
	}
	err := w.program.Values().DecodeStored(context.Background(), w.types, w.arguments, into)
	return explainAbout(about("argument", w.Name), err)
}

// Pending returns what the process is waiting for, oldest first, and then the shared variables. A sleep or a signal
// whose fiber is cancelled is gone from it. It is empty once the run has ended.
func (p *Process) Pending() (pending []Wait) {
	if p.machine == nil {
		return nil
	}
	for _, w := range p.run.Waits() {
		x := w.External
		pending = append(pending, Wait{
			ID: w.ID, Kind: kindOf(x.Service), Name: x.Name, Key: p.run.Key(w), Due: w.Due, Cancelled: w.Interrupted,
			Retry: x.Retry, Backoff: x.Backoff, Timeout: x.Timeout, AtMostOnce: x.AtMostOnce,
			program: p.program, types: x.Params, arguments: p.run.Arguments(w),
		})
	}
	for _, name := range p.run.Fibers().Watched() {
		pending = append(pending, Wait{ID: name.String(), Kind: VariableWait, Name: name.Family, Key: name.Key})
	}
	return pending
}

// Resume answers a wait with reply, which is matched as by [Bind], and runs until the process ends or can only wait.
// For unit, a sleep or a variable, reply may be nil. A sleep ends when it is resumed, whether or not it is due.
func (p *Process) Resume(ctx context.Context, id string, reply any) error {
	w, err := p.find(ctx, id)
	if errors.Is(err, ErrNotPending) && p.machine != nil {
		for _, name := range p.run.Fibers().Watched() {
			if name.String() == id {
				return p.tell(ctx, run.Event{Kind: run.Changed, Name: name.Family, Key: name.Key})
			}
		}
	}
	if err != nil {
		return err
	}
	supplier, err := p.program.Values().Supplier(ctx, []*core.Type{w.External.Result}, reply)
	if err != nil {
		return explainAbout(about("reply", w.External.Name), err)
	}
	err = p.run.Reply(ctx, w, supplier)
	if _, refused := errors.AsType[*run.ReplyError](err); refused {
		return explain(err)
	} else if err != nil {
		p.end(err)
		return p.err
	}
	return p.carryOn(ctx)
}

// Fail answers a wait for a task or a child with the exception Task_failed, which carries the text of cause, and runs
// until the process ends or can only wait. It is for the last attempt: to retry, leave the wait pending. A wait that is
// Cancelled just ends.
func (p *Process) Fail(ctx context.Context, id string, cause error) error {
	w, err := p.find(ctx, id)
	switch {
	case err != nil:
		return err
	case w.External.Service != core.Task && w.External.Service != core.Child:
		return fmt.Errorf("wait %s cannot fail: it is for a signal or a sleep", id)
	case cause == nil:
		return errors.New("a failure needs a cause that is not nil")
	}
	return p.tell(ctx, run.Event{Kind: run.Failed, Task: id, Message: cause.Error()})
}

func (p *Process) find(ctx context.Context, id string) (*run.Wait, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if w := p.run.Wait(id); w != nil {
		return w, nil
	}
	return nil, fmt.Errorf("wait %q: %w", id, ErrNotPending)
}

func (p *Process) tell(ctx context.Context, e run.Event) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p.run.Post(run.Letter{Event: e})
	return p.carryOn(ctx)
}

// Cancel stops the process and runs its undo entries, which may have waits of their own. Once those are answered, its
// Result is [ErrCancelled]. Cancel does nothing to a process that has ended.
//
// The waits that were pending are dropped, except within Flow.commit or an undo entry. So first answer any task that
// has been performed, or the program cannot undo it.
func (p *Process) Cancel(ctx context.Context) error {
	if err := ctx.Err(); err != nil || p.machine == nil {
		return err
	}
	p.run.Post(run.Letter{Event: run.Event{Kind: run.Cancel}})
	p.run.Recall()
	return p.carryOn(ctx)
}

// Result copies the entry's result to where into points, matching it as [Bind] does; into may be nil. If there is no
// result it returns [ErrWaiting], [ErrCancelled], or the error that ended the run.
func (p *Process) Result(into any) error {
	switch {
	case p.machine != nil:
		return ErrWaiting
	case p.err != nil || into == nil:
		return p.err
	}
	err := p.program.Values().DecodeStored(context.Background(), []*core.Type{p.entry.Func.Result}, p.result, into)
	return explainAbout(about("result", p.entry.Name), err)
}

// Status returns what the program last gave to Flow.status, or nil.
func (p *Process) Status() json.RawMessage { return bytes.Clone(p.run.Status) }
