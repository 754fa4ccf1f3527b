package tarry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
)

// A Process is one run that its caller drives by hand. It stops at every task, signal and sleep, and does nothing until
// it is answered; only printing and [@@pure] functions are served for it. It is not safe for use by several goroutines.
//
// A method that refuses its arguments leaves the process as it was. Any other error has ended the run: an [*Exception],
// a [*Fault], or that of a context which ended while the program was computing.
type Process struct {
	program *loaded.Program
	entry   *core.Entry
	host    *run.Host
	machine *vm.Machine // nil once the run has ended

	nonce   string
	wait    run.Wait
	request *core.External // of that wait
	values  []byte         // the request's arguments, or else the run's result, in stored form
	inbox   []message
	unread  int64 // the size of the inbox
	err     error // that ended the run
}

// The errors of a [Process] that has no result, for [errors.Is].
var (
	ErrWaiting   = errors.New("the process is still waiting")
	ErrCancelled = errors.New("the process was cancelled")
)

// ErrNotPending is wrapped by the error for an answer that nothing waits for, such as one that is delivered twice.
var ErrNotPending = errors.New("the process is not waiting for that")

// Start calls an entry with input, which is matched as by [Bind], and runs it until it ends or waits. For an entry that
// takes unit, input may be nil.
func (p *Program) Start(ctx context.Context, entry string, input any) (*Process, error) {
	process, err := newProcess(p.inner(), entry)
	if err != nil {
		return nil, explain(err)
	}
	process.nonce = run.NewNonce()
	arguments, err := p.inner().Values().Supplier(ctx, bridge.ParamTypes(process.entry.Func), input)
	if err == nil {
		var stop state.Stop
		if stop, err = process.machine.Start(ctx, process.entry.Func, arguments); err == nil {
			err = process.advance(ctx, stop)
		}
	}
	if err != nil {
		return nil, explainAbout(about("argument", entry), err)
	}
	return process, nil
}

func newProcess(program *loaded.Program, entry string) (p *Process, err error) {
	p = &Process{program: program}
	if p.entry, err = program.Entry(entry); err != nil {
		return nil, err
	}
	if p.host, err = program.Host(p.entry.Func, true); err != nil {
		return nil, err
	}
	machines, err := program.Machines()
	if err != nil {
		return nil, err
	}
	p.machine = machines.Get()
	return p, nil
}

// advance takes the run from stop to its result, or to a wait that the inbox cannot answer.
func (p *Process) advance(ctx context.Context, stop state.Stop) (err error) {
	for err == nil {
		if stop, err = p.host.Advance(ctx, p.machine, stop); err != nil {
			break
		}
		h, x := p.machine.Heap(), stop.Request
		if x == nil {
			p.values = state.AppendValues(nil, h, []*core.Type{p.entry.Func.Result}, []state.Word{stop.Result})
			return p.end(nil)
		}
		p.request, p.values = x, state.AppendValues(nil, h, x.Params, stop.Args)
		p.wait = run.Wait{Number: p.wait.Number + 1}
		if x.Service == core.Sleep {
			p.wait.Due = run.After(int64(stop.Args[0]))
		}
		mail := p.takeMessage(stop)
		if mail == nil {
			break
		}
		stop, err = p.machine.Resume(ctx, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
			return state.ReadValues(h, []*core.Type{x.Result}, mail, into)
		}))
	}
	return err
}

// end records how the run ended, and returns that in public terms.
func (p *Process) end(err error) error {
	machines, _ := p.program.Machines() // which gave the machine
	machines.Put(p.machine)
	p.machine, p.request, p.inbox, p.err = nil, nil, nil, explain(err)
	return p.err
}

// A Wait is something that a process needs before it can go on.
type Wait struct {
	ID   string // for Resume and Fail; the same after saving and restoring
	Kind WaitKind
	Name string    // of the task, the signal or the child's entry
	Key  string    // an idempotency key, different for every wait of every process
	Due  time.Time // when a sleep is over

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
	TaskWait   = WaitKind(core.Task)
	SignalWait = WaitKind(core.Signal)
	ChildWait  = WaitKind(core.Child) // for the result of a run of the entry of that name
	SleepWait  = WaitKind(core.Sleep)
)

// Args copies the arguments of the task, signal or child to where into points, matching them as [Bind] does.
func (w Wait) Args(into any) error {
	return explainAbout(about("argument", w.Name), decode(w.program, w.types, w.arguments, into))
}

// decode copies values in stored form to a Go value.
func decode(p *loaded.Program, types []*core.Type, stored []byte, into any) error {
	return withValues(types, stored, func(h state.Heap, values []state.Word) error {
		return p.Values().Decode(context.Background(), h, types, values, into)
	})
}

// Pending returns what the process is waiting for. It is empty once the run has ended.
func (p *Process) Pending() []Wait {
	x := p.request
	if x == nil {
		return nil
	}
	return []Wait{{
		ID: p.wait.ID(), Kind: WaitKind(x.Service), Name: x.Name, Key: p.wait.Key(p.nonce), Due: p.wait.Due,
		Retry: x.Retry, Backoff: x.Backoff, Timeout: x.Timeout, AtMostOnce: x.AtMostOnce,
		program: p.program, types: x.Params, arguments: p.values,
	}}
}

// Resume answers a wait with reply, which is matched as by [Bind], and runs until the process ends or waits again.
// For unit and for a sleep, reply may be nil. A sleep ends when it is resumed, whether or not it is due.
func (p *Process) Resume(ctx context.Context, id string, reply any) error {
	if err := p.check(ctx, id); err != nil {
		return err
	}
	subject := about("reply", p.request.Name)
	supplier, err := p.program.Values().Supplier(ctx, []*core.Type{p.request.Result}, reply)
	if err != nil {
		return explainAbout(subject, err)
	}
	var refused error
	stop, err := p.machine.Resume(ctx, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		refused = supplier.Supply(h, into)
		return refused
	}))
	if refused != nil {
		return explainAbout(subject, refused)
	}
	return p.carryOn(ctx, stop, err)
}

// Fail answers a wait for a task or a child with the exception Task_failed, which carries the text of cause, and runs
// until the process ends or waits again. It is for the last attempt: to retry, leave the wait pending.
func (p *Process) Fail(ctx context.Context, id string, cause error) error {
	if err := p.check(ctx, id); err != nil {
		return err
	}
	if service := p.request.Service; service != core.Task && service != core.Child {
		return fmt.Errorf("wait %s cannot fail: it is for a signal or a sleep", id)
	}
	if cause == nil {
		return errors.New("a failure needs a cause that is not nil")
	}
	stop, err := p.machine.Throw(ctx, run.TaskFailed(p.program.Core(), p.request.Name, cause.Error()))
	return p.carryOn(ctx, stop, err)
}

func (p *Process) check(ctx context.Context, id string) error {
	if p.request == nil || id != p.wait.ID() {
		return fmt.Errorf("wait %q: %w", id, ErrNotPending)
	}
	return ctx.Err()
}

func (p *Process) carryOn(ctx context.Context, stop state.Stop, err error) error {
	if err == nil {
		err = p.advance(ctx, stop)
	}
	if err != nil {
		return p.end(err)
	}
	return nil
}

// Cancel ends a waiting process, whose Result is then [ErrCancelled]. It does nothing to one that has ended.
func (p *Process) Cancel(ctx context.Context) error {
	if err := ctx.Err(); err != nil || p.request == nil {
		return err
	}
	p.values = nil
	_ = p.end(ErrCancelled)
	return nil
}

// Result copies the entry's result to where into points, matching it as [Bind] does; into may be nil. If there is no
// result it returns [ErrWaiting], [ErrCancelled], or the error that ended the run.
func (p *Process) Result(into any) error {
	switch {
	case p.request != nil:
		return ErrWaiting
	case p.err != nil || into == nil:
		return p.err
	}
	return explainAbout(about("result", p.entry.Name), decode(p.program, []*core.Type{p.entry.Func.Result}, p.values, into))
}
