package reference

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// pollEvery is the number of transitions between two looks at the context.
const pollEvery = 1 << 10

var (
	errNotWaiting = errors.New("the machine has no request to answer")
	errNoGlobals  = errors.New("a restored run cannot go on, since its top-level values have not been computed")
)

// A machine is the trampoline, and the host's way in and out of it.
type machine struct {
	world
	now    phase
	tracer *tracer // or nil

	entry *core.Func
	args  state.Supplier // of entry, while the globals are being computed

	threads             map[state.Thread]*thread
	current, lastThread state.Thread
	roots               map[state.Root]root
	nextRoot            state.Root

	restored bool
	censuses uint64
}

// New returns a machine for a program that passes core.Check and has its effects. Unless trace is nil, the machine
// writes a line to it for each transition.
func New(p *core.Program, limits state.Limits, trace io.Writer) state.Threaded {
	m := &machine{world: world{
		program:  p,
		limits:   limits,
		literals: map[core.String]value{},
		outlines: make([]*outline, len(p.Funcs)),
	}}
	m.heap.account = account{limit: limits.Memory, room: limits.Memory, live: m.liveBytes}
	m.meter.Heap = &m.heap
	m.settle(0)
	if trace != nil {
		m.tracer = &tracer{world: &m.world, out: trace, sources: map[*core.Func]*sourceMap{}}
	}
	return m
}

func (m *machine) Heap() state.Heap { return &m.heap }
func (m *machine) Steps() int64     { return m.steps() }

func (m *machine) Stack() state.Stack {
	if m.transaction.open {
		return m.now.stack().Within(m.transaction.site.stack())
	}
	return m.now.stack()
}

// reset drops the run.
func (m *machine) reset() {
	m.restored = false
	m.now, m.memo, m.entry, m.args = phase{}, memoTable{}, nil, nil
	m.threads, m.current, m.lastThread = map[state.Thread]*thread{}, state.Main, state.Main
	m.roots, m.nextRoot, m.cells, m.transaction = map[state.Root]root{}, 0, 0, transaction{}
	m.heap.dropHandles()
	m.settle(0)
}

// unwound turns running out of memory into the end of the run.
func (m *machine) unwound(err *error) {
	switch cause := recover(); cause {
	case nil:
	case outOfMemory{}:
		m.now = m.faulting(state.MemoryLimit, m.Stack())
		*err = m.now.fault
	default:
		panic(cause)
	}
}

func (m *machine) Start(ctx context.Context, entry *core.Func, args state.Supplier) (_ state.Stop, err error) {
	defer m.unwound(&err)
	m.reset()
	m.entry, m.args, m.threads[state.Main] = entry, args, &thread{called: entry, begun: true}
	if err := m.beginNext(); err != nil {
		return state.Stop{}, err
	}
	return m.run(ctx)
}

func (m *machine) computingGlobals() bool { return len(m.globals) < len(m.program.Globals) }

// beginNext calls the function of the next global, or else the entry. Each has the whole step limit to itself.
func (m *machine) beginNext() error {
	m.settle(0)
	if m.computingGlobals() {
		m.begin(m.program.Globals[len(m.globals)].Init, nil)
		return nil
	}
	types := make([]*core.Type, m.entry.Arity)
	for i, param := range m.entry.Params() {
		types[i] = param.Type
	}
	args, err := m.receive(m.args, types...)
	if m.args = nil; err == nil {
		m.begin(m.entry, args)
	}
	return err
}

func (m *machine) begin(f *core.Func, args []value) {
	var paid bool
	if m.now, paid = m.call(&environment{f: f}, args, &evalContext{kind: abortContext, hole: f.Result}); !paid {
		m.now = m.faulting(state.StepLimit, state.Stack{})
	}
}

// receive has the host build values of the given types. With no supplier they are unit.
func (m *machine) receive(from state.Supplier, types ...*core.Type) ([]value, error) {
	words := make([]state.Word, len(types))
	if from != nil {
		if err := from.Supply(&m.heap, words); err != nil {
			return nil, err
		}
	}
	values := make([]value, len(types))
	for i, t := range types {
		if from == nil && t != core.UnitType {
			return nil, fmt.Errorf("nothing was given where the program expects %s", t)
		}
		values[i] = m.heap.value(t, words[i])
	}
	return values, nil
}

func (m *machine) Resume(ctx context.Context, reply state.Supplier) (state.Stop, error) {
	return m.answer(ctx, reply, false)
}

func (m *machine) Throw(ctx context.Context, exception state.Supplier) (state.Stop, error) {
	return m.answer(ctx, exception, true)
}

func (m *machine) answer(ctx context.Context, from state.Supplier, thrown bool) (_ state.Stop, err error) {
	defer m.unwound(&err)
	request, asked := m.now.term.(*core.Request)
	if m.now.kind != yield || !asked {
		return state.Stop{}, errNotWaiting
	}
	t := request.External.Result
	if thrown {
		t = m.program.Exn
	}
	answer, err := m.receive(from, t)
	if err != nil {
		return state.Stop{}, err
	}
	if request.External.Service.Waits() {
		m.settle(m.steps())
	}
	if thrown {
		m.now = raising(answer[0], m.now.env, request.Place, m.now.context)
	} else {
		m.now = returning(answer[0], m.now.context)
	}
	return m.run(ctx)
}

// run goes on until the host is needed, or the entry has ended.
func (m *machine) run(ctx context.Context) (state.Stop, error) {
	if m.restored && m.computingGlobals() {
		return state.Stop{}, errNoGlobals
	}
	for {
		err := m.trampoline(ctx)
		switch {
		case m.now.kind == yield:
			return m.yielded(), nil
		case m.transaction.open:
			return m.endAttempt(err)
		case err != nil:
			return state.Stop{}, err
		}
		result := m.now.outcome.value
		if m.current != state.Main {
			return state.Stop{Result: m.heap.word(m.now.context.hole, result)}, nil
		}
		if !m.computingGlobals() {
			if !m.handOver(m.entry.Result, result) {
				return state.Stop{}, m.faulting(state.StepLimit, state.Stack{}).fault
			}
			return state.Stop{Result: m.heap.word(m.entry.Result, result)}, nil
		}
		m.globals = append(m.globals, result)
		if err := m.beginNext(); err != nil {
			return state.Stop{}, err
		}
	}
}

// Args implements state.Machine.
func (m *machine) Args() (args []state.Word) {
	request := m.now.term.(*core.Request)
	for i, arg := range m.atoms(request.Args, m.now.env) {
		args = append(args, m.heap.word(request.External.Params[i], arg))
	}
	return args
}

// yielded says what the machine has yielded for.
func (m *machine) yielded() state.Stop {
	switch term := m.now.term.(type) {
	case *core.Request:
		return state.Stop{Kind: state.Requested, Request: term.External}
	case *core.Control:
		return state.Stop{Kind: state.Controlled}
	}
	return state.Stop{Kind: state.Fetching}
}

// trampoline makes transitions until the machine yields or aborts. It is an error to abort with anything but a value.
func (m *machine) trampoline(ctx context.Context) error {
	m.heap.dropHandles()
	m.meter.Context = ctx
	for transitions := 0; ; transitions++ {
		if transitions%pollEvery == 0 && ctx.Err() != nil {
			m.now = phase{kind: abort, fault: ctx.Err()}
		}
		if m.tracer != nil {
			m.tracer.show(m.now)
		}
		switch now := m.now; now.kind {
		case refocus:
			m.now = m.refocus(now.term, now.env, now.context)
		case refocusAux:
			m.now = m.refocusAux(now.outcome, now.context)
		case yield:
			return nil
		case abort:
			if exn := m.program.Exn; now.outcome.raised != nil {
				return state.NewException(&m.heap, exn, m.heap.word(exn, now.outcome.value), *now.outcome.raised)
			}
			return now.fault
		}
	}
}
