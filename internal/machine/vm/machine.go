// Package vm runs bytecode.
//
// The work is split in two. The dispatch loop does whatever takes a few processor instructions, and calls nothing.
// When an instruction needs more (a collection, a longer stack, a large primitive, the host, a fault) the loop stores
// its state and returns, ordinary Go code deals with that instruction, and the loop is entered again.
//
// Steps are counted down in slices, so the test that enforces the step limit also decides when to look at the context.
package vm

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Word is a scalar or a pointer.
type Word = state.Word

// A Machine is a state.Threaded. It is not safe for use by several goroutines.
type Machine struct {
	code     unsafe.Pointer // to the program's first instruction
	pc       int            // an index into the code
	fp       int            // an index into stack; zero if there is no frame
	fuel     int64          // the steps until the loop next stops
	stackEnd uintptr        // the address of stack[granted]
	heap     *heap.Heap
	globals  []Word // those computed so far; its capacity is their number in all

	program *bytecode.Program
	limits  state.Limits
	pool    *Pool // or nil

	stack   []Word
	granted int   // the words of stack that count against the memory limit, and that may be used
	banked  int64 // the steps that are left beyond fuel
	settled int64 // the steps up to the last wait

	entry   *core.Func
	input   state.Supplier // entry's arguments, while the globals are being computed
	pending *core.External // of the Request at pc, while the host has it
	args    []Word         // of the latest primitive or request
	answer  [1]Word
	env     prim.Env
	raised  raised
	memo    memo
	many    *concurrent // or nil

	pointers pointers // of the frame that was last traced
}

var _ state.Threaded = (*Machine)(nil)

var errNotWaiting = errors.New("the machine has no request to answer")

// New returns a machine for a program.
func New(p *bytecode.Program, limits state.Limits) *Machine {
	m := &Machine{code: unsafe.Pointer(&p.Code[0]), program: p, limits: limits, heap: heap.New(p.Layout, limits.Memory)}
	m.env.Heap, m.globals = m.heap, make([]Word, 0, len(p.Core.Globals))
	m.settle(0)
	return m
}

// SetNursery makes the machine collect after every so many words, for tests.
func (m *Machine) SetNursery(words int) { m.heap.PinNursery(words) }

// BeforeLarge has f called, on the machine's goroutine, before it first holds more than heap.LargeBytes.
func (m *Machine) BeforeLarge(f func()) { m.heap.BeforeLarge = f }

// Heap implements state.Machine.
func (m *Machine) Heap() state.Heap { return m.heap }

// Globals returns the program's top-level values, which are all known once an entry has been given its arguments.
func (m *Machine) Globals() []Word { return m.globals }

// Steps implements state.Machine.
func (m *Machine) Steps() int64 { return m.settled + (m.limits.Steps - m.stepsLeft()) }

// Start implements state.Machine. If a global makes a request, args is kept until the globals are known.
func (m *Machine) Start(ctx context.Context, entry *core.Func, args state.Supplier) (stop state.Stop, err error) {
	m.heap.Context, m.entry = ctx, entry
	if m.computingGlobals() {
		m.adoptGlobals()
		m.input = args
	}
	if err = m.begin(args); err == nil {
		err = m.run(&stop)
	}
	return stop, err
}

// reset drops the run.
func (m *Machine) reset() {
	m.fp, m.pending, m.raised.exception = 0, nil, 0
	m.trimStack()
	if m.many != nil {
		m.dropThreads()
	}
	if m.memo.open > 0 {
		m.heap.Release(m.memo.drop())
	}
	m.heap.Reset()
	m.settle(0)
}

func (m *Machine) computingGlobals() bool { return len(m.globals) < cap(m.globals) }

// begin calls the function of the next global, or else the entry. Each has the whole step limit to itself.
func (m *Machine) begin(args state.Supplier) error {
	m.reset()
	f := m.entry
	if m.computingGlobals() {
		f = m.program.Core.Globals[len(m.globals)].Init
	} else if m.input != nil {
		m.input = nil
	}
	if f.Arity >= m.granted {
		if err := m.growStack(1 + f.Arity); err != nil {
			return err
		}
	}
	var err error
	if args == nil {
		for i := 0; i < f.Arity && err == nil; i++ {
			err = supplyUnit(f.Vars[i].Type, &m.stack[1+i])
		}
	} else if f == m.entry {
		err = m.build(func() error { return args.Supply(m.heap, m.stack[1:1+f.Arity]) })
	}
	if err == nil {
		m.stack[0], m.pc, m.fp = Word(bytecode.Outermost), m.program.Funcs[f.ID].Entry, 1
	}
	return err
}

// supplyUnit stands in for a nil Supplier.
func supplyUnit(t *core.Type, into *Word) error {
	if t != core.UnitType {
		return fmt.Errorf("nothing was given where the program expects %s", t)
	}
	*into = 0
	return nil
}

// Args implements state.Machine.
func (m *Machine) Args() []Word { return m.operands(m.operation()) }

// Resume implements state.Machine.
func (m *Machine) Resume(ctx context.Context, reply state.Supplier) (stop state.Stop, err error) {
	if m.pending == nil {
		return state.Stop{}, errNotWaiting
	}
	if err = m.receive(ctx, reply, m.pending.Result); err == nil {
		m.yield(m.answer[0])
		err = m.run(&stop)
	}
	return stop, err
}

// Throw implements state.Machine.
func (m *Machine) Throw(ctx context.Context, exception state.Supplier) (stop state.Stop, err error) {
	if m.pending == nil {
		return state.Stop{}, errNotWaiting
	}
	if err = m.receive(ctx, exception, m.program.Core.Exn); err == nil {
		err = m.raise(m.answer[0], false)
	}
	if err == nil {
		err = m.run(&stop)
	}
	return stop, err
}

// receive has the host build its answer to the pending request, which is then pending no more.
func (m *Machine) receive(ctx context.Context, from state.Supplier, t *core.Type) error {
	m.heap.Context = ctx
	if err := m.supply(from, t); err != nil {
		return err
	}
	if m.pending.Service.Waits() {
		m.settle(m.Steps())
	}
	m.pending = nil
	return nil
}

// supply has one value built, in answer.
func (m *Machine) supply(from state.Supplier, t *core.Type) error {
	if from == nil {
		return supplyUnit(t, &m.answer[0])
	}
	if err := m.catchUp(); err != nil {
		return err
	}
	return m.build(func() error { return from.Supply(m.heap, m.answer[:]) })
}

// yield completes the current instruction with its result.
func (m *Machine) yield(result Word) {
	m.stack[m.fp+int(m.program.Code[m.pc].A)] = result
	m.pc++
}

// run goes on until the host is needed, or the entry has ended. It fills in stop, which is dear to copy.
func (m *Machine) run(stop *state.Stop) error {
	err := m.heap.Context.Err()
	for err == nil {
		m.dispatch()
		switch in := &m.program.Code[m.pc]; {
		case in.Op == bytecode.Primitive:
			err = m.primitive(&m.program.Operations[in.K])
		case in.Op == bytecode.Cell:
			if err = m.onCell(&m.program.Operations[in.K], stop); stop.Kind != state.Returned {
				return err
			}
		case in.Op == bytecode.Request:
			return m.request(&m.program.Operations[in.K], stop)
		case bytecode.Control <= in.Op && in.Op <= bytecode.RollBack:
			if stopped, err := m.schedule(in, stop); stopped || err != nil {
				return err
			}
		case in.Op != bytecode.Halt:
			err = m.assist(in)
		case !m.onMain():
			stop.Result = m.stack[0]
			return nil
		case !m.computingGlobals():
			stop.Result = m.stack[0]
			return m.handOver(m.entry.Result, stop.Result)
		default:
			if err = m.keepGlobal(m.stack[0]); err == nil {
				err = m.begin(m.input)
			}
		}
	}
	return err
}

func (m *Machine) request(o *bytecode.Operation, stop *state.Stop) error {
	if err := m.catchUp(); err != nil {
		return err
	}
	args := m.operands(o)
	for i, t := range o.Types {
		if err := m.handOver(t, args[i]); err != nil {
			return err
		}
	}
	if err := m.spend(o.External.Service.Steps()); err != nil {
		return err
	}
	m.pending, stop.Kind, stop.Request = o.External, state.Requested, o.External
	return nil
}

// handOver charges for giving v to the host, which may read all of it.
func (m *Machine) handOver(t *core.Type, v Word) error {
	if t.Scalar() {
		return nil
	}
	return m.spend(state.TreeSize(m.heap, t, v, m.stepsLeft()))
}

// stepsPerPoll is the steps between two looks at the context: a fraction of a millisecond, even if all are dear ones.
const stepsPerPoll = 1 << 14

func (m *Machine) stepsLeft() int64 { return m.fuel + m.banked }

// settle begins counting towards the limit anew, after so many steps.
func (m *Machine) settle(steps int64) {
	m.settled = steps
	m.refuel(m.limits.Steps)
}

func (m *Machine) refuel(left int64) {
	m.fuel = min(left, stepsPerPoll)
	m.banked = left - m.fuel
}

// spend takes so many steps, if that many are left.
func (m *Machine) spend(steps int64) error {
	if steps <= m.fuel {
		m.fuel -= steps
		return nil
	}
	if steps > m.stepsLeft() {
		return m.fault(state.StepLimit)
	}
	m.refuel(m.stepsLeft() - steps)
	return m.heap.Context.Err()
}

// fault ends the run at the current instruction.
func (m *Machine) fault(cause state.Cause) error {
	return m.limits.Fault(cause, m.Stack())
}
