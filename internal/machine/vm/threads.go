package vm

import (
	"context"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/state"
)

// The current thread has the machine's stack, so the dispatch loop knows nothing of threads. Any other is parked:
// it has a copy of just the words that it uses, or if those are many, the whole stack that it ran on.

// concurrent is all that a run needs beyond its one thread. Most never have it.
type concurrent struct {
	threads slots[thread]
	current state.Thread // or noThread
	spare   []Word       // the machine's own stack, while a thread's is in use
	roots   slots[state.Value]
	cells   int64 // made so far
	claimed int   // the words that threads and roots count for

	attempt transaction
}

const noThread state.Thread = -1

type thread struct {
	called *core.Func // nil once dropped
	begun  bool
	saved  []savedFrames // outermost first

	// These hold while it is parked.
	stack   []Word
	pc, fp  int
	granted int
}

// The words that a thread and a root count for, which cover what the scheduler keeps beside each.
const (
	threadWords = 32
	rootWords   = 24
)

// smallStack is the most words that are copied at every switch.
const smallStack = 256

// slots numbers items, and knows which have been touched since the last collection.
type slots[T any] struct {
	items   []T
	free    []int32
	touched []int32
	listed  []bool // in touched
}

func (t *slots[T]) add() int32 {
	if last := len(t.free) - 1; last >= 0 {
		at := t.free[last]
		t.free = t.free[:last]
		return at
	}
	t.items, t.listed = append(t.items, *new(T)), append(t.listed, false)
	return int32(len(t.items) - 1)
}

func (t *slots[T]) touch(at int32) {
	if !t.listed[at] {
		t.listed[at], t.touched = true, append(t.touched, at)
	}
}

// trace visits the items that may point into the nursery, or else all of them.
func (t *slots[T]) trace(pass heap.Pass, visit func(*T)) {
	for _, at := range t.touched {
		if t.listed[at] = !pass.Last; !pass.All {
			visit(&t.items[at])
		}
	}
	if pass.Last {
		t.touched = t.touched[:0]
	}
	for at := 0; pass.All && at < len(t.items); at++ {
		visit(&t.items[at])
	}
}

func (m *Machine) concurrent() *concurrent {
	if m.many == nil {
		m.many = new(concurrent)
		m.many.threads.items[m.many.threads.add()] = thread{called: m.entry, begun: true}
	}
	return m.many
}

// dropThreads gives back the memory of all but the current one.
func (m *Machine) dropThreads() {
	c := m.many
	for _, t := range c.threads.items {
		m.heap.Release(t.granted)
	}
	m.heap.Release(c.claimed + c.attempt.claimed)
	m.many = nil
}

func (m *Machine) onMain() bool { return m.many == nil || m.many.current == state.Main }

// claim counts so many more words against the memory limit. It may collect.
func (m *Machine) claim(words int) error {
	if words > m.heap.Room() {
		if err := m.collect(words); err != nil {
			return err
		}
	}
	m.heap.Claim(words)
	return nil
}

// payForSlots brings the claim for threads and roots up to date. Only what spawns or attempts can multiply either.
func (m *Machine) payForSlots() error {
	c := m.many
	owed := threadWords*(len(c.threads.items)-len(c.threads.free)) + rootWords*(len(c.roots.items)-len(c.roots.free))
	if owed <= c.claimed {
		m.heap.Release(c.claimed - owed)
	} else if err := m.claim(owed - c.claimed); err != nil {
		return err
	}
	c.claimed = owed
	return nil
}

func (c *concurrent) trace(m *Machine, pass heap.Pass) {
	c.roots.trace(pass, func(v *state.Value) { m.forward(v.Type, &v.Word) })
	c.threads.trace(pass, func(t *thread) {
		if t.begun {
			m.traceFrames(t.stack, t.pc, t.fp, pass)
		} else if t.fp > 0 {
			for i, param := range t.called.Params() {
				m.forward(param.Type, &t.stack[1+i])
			}
		}
	})
	c.attempt.trace(m)
}

func (m *Machine) forward(t *core.Type, v *Word) {
	if t != nil && !t.Scalar() {
		*v = m.heap.Forward(*v)
	}
}

// Cells implements state.Threaded.
func (m *Machine) Cells() state.Cells { return m.heap }

// Global implements state.Threaded.
func (m *Machine) Global(g *core.Global) Word { return m.globals[g.ID] }

// Build implements state.Threaded.
func (m *Machine) Build(ctx context.Context, t *core.Type, from state.Supplier) (Word, error) {
	m.heap.Context = ctx
	err := m.supply(from, t)
	return m.answer[0], err
}

// NewFiber implements state.Threaded.
func (m *Machine) NewFiber(ctx context.Context, t *core.Type) (Word, error) {
	m.heap.Context = ctx
	if err := m.roomForCell(); err != nil {
		return 0, err
	}
	return m.newCell(t), nil
}

func (m *Machine) roomForCell() error {
	if len(m.heap.Words)-m.heap.Top < heap.CellWords {
		return m.collect(heap.CellWords)
	}
	return nil
}

func (m *Machine) newCell(t *core.Type) Word {
	c := m.concurrent()
	c.cells++
	return m.heap.NewCell(t, c.cells-1, 0)
}

// Keep implements state.Threaded.
func (m *Machine) Keep(v state.Value) state.Root {
	roots := &m.concurrent().roots
	at := roots.add()
	roots.items[at] = v
	roots.touch(at)
	return state.Root(at)
}

// Kept implements state.Threaded.
func (m *Machine) Kept(r state.Root) state.Value { return m.many.roots.items[r] }

// Release implements state.Threaded.
func (m *Machine) Release(r state.Root) {
	roots := &m.many.roots
	roots.items[r], roots.free = state.Value{}, append(roots.free, int32(r))
}

// Settle implements state.Threaded.
func (m *Machine) Settle() { m.settle(m.Steps()) }

func (m *Machine) operation() *bytecode.Operation {
	return &m.program.Operations[m.program.Code[m.pc].K]
}

// Control implements state.Threaded.
func (m *Machine) Control() *core.Control { return m.operation().Control }

// Spawn implements state.Threaded.
func (m *Machine) Spawn(ctx context.Context) (state.Thread, error) {
	o := m.operation()
	return m.spawn(ctx, o.Control.Body.Func, func() []Word { return m.operands(o) })
}

// SpawnCall implements state.Threaded.
func (m *Machine) SpawnCall(ctx context.Context, entry *core.Func, roots []state.Root) (state.Thread, error) {
	return m.spawn(ctx, entry, func() (args []Word) {
		for _, root := range roots {
			args = append(args, m.Kept(root).Word)
		}
		return args
	})
}

// spawn asks for the arguments last, since making room may move them.
func (m *Machine) spawn(ctx context.Context, f *core.Func, args func() []Word) (state.Thread, error) {
	m.heap.Context = ctx
	c := m.concurrent()
	if err := m.payForSlots(); err != nil {
		return 0, err
	}
	if err := m.claim(1 + f.Arity); err != nil {
		return 0, err
	}
	at := c.threads.add()
	m.prepare(&c.threads.items[at], f, args())
	c.threads.touch(at)
	return state.Thread(at), nil
}

// prepare makes t a thread that is about to call f.
func (m *Machine) prepare(t *thread, f *core.Func, args []Word) {
	stack := append(append(t.stack[:0], Word(bytecode.Outermost)), args...)
	*t = thread{called: f, stack: stack, pc: m.program.Funcs[f.ID].Entry, fp: 1, granted: len(stack)}
}

// Switch implements state.Threaded.
func (m *Machine) Switch(to state.Thread) {
	c := m.concurrent()
	if c.current == to {
		return
	}
	if c.current != noThread {
		m.park(&c.threads.items[c.current])
		c.threads.touch(int32(c.current))
	}
	m.heap.Release(m.granted)

	// A return checks nothing, so the stack must be long enough for any frame that begins at or below this one.
	t := &c.threads.items[to]
	need := t.fp + m.program.LargestFrame + 1
	if len(t.stack) > max(need, smallStack) {
		c.spare, m.stack, t.stack = m.stack, t.stack, nil
	} else {
		if len(m.stack) <= need {
			m.stack = make([]Word, need+stackMargin)
		}
		copy(m.stack, t.stack)
	}
	end := t.granted
	if ahead := min(len(m.stack)-1-end, stackMargin); ahead > 0 && m.heap.Claim(ahead) {
		end += ahead
	}
	m.grant(end)
	c.current, m.pc, m.fp, m.pending = to, t.pc, t.fp, nil
	t.fp, t.granted, t.begun = 0, 0, true
}

// park moves the current thread off the machine's stack. It takes with it the claim for the words that it uses.
func (m *Machine) park(t *thread) {
	used := m.fp + m.frameSize(m.pc)
	t.pc, t.fp, t.granted = m.pc, m.fp, min(used, m.granted)
	m.granted -= t.granted
	switch {
	case used <= smallStack:
		t.stack = append(t.stack[:0], m.stack[:used]...)
	case len(m.stack) <= 4*used:
		t.stack, m.stack, m.many.spare = m.stack, m.many.spare, nil
	default:
		t.stack = make([]Word, 2*used)
		copy(t.stack, m.stack[:used])
	}
}

func (m *Machine) frameSize(pc int) int {
	return int(m.program.Code[m.program.Points[pc].Func.Entry].A)
}

// Begin implements state.Threaded.
func (m *Machine) Begin(ctx context.Context) (stop state.Stop, err error) {
	m.heap.Context, m.pending = ctx, nil
	err = m.run(&stop)
	return stop, err
}

// Give implements state.Threaded.
func (m *Machine) Give(ctx context.Context, v Word) (state.Stop, error) {
	m.yield(v)
	return m.Begin(ctx)
}

// Raise implements state.Threaded.
func (m *Machine) Raise(ctx context.Context, exception Word, trail state.Stack) (state.Stop, error) {
	m.pending, m.raised = nil, raised{exception, state.Stack{Places: slices.Clone(trail.Places), Omitted: trail.Omitted}}
	addPlace(&m.raised.trail, m.program.Points[m.pc].Place)
	if err := m.raise(exception, true); err != nil {
		return state.Stop{}, err
	}
	return m.Begin(ctx)
}

// Drop implements state.Threaded.
func (m *Machine) Drop(dropped state.Thread) {
	c := m.concurrent()
	t := &c.threads.items[dropped]
	if c.current == dropped {
		c.current, m.fp, m.pending = noThread, 0, nil
		if c.attempt.open = false; m.memo.open > 0 { // as a fault may have left them
			m.heap.Release(m.memo.drop())
		}
	}
	m.heap.Release(t.granted)
	if *t = (thread{stack: t.stack[:0]}); cap(t.stack) > threadWords {
		t.stack = nil
	}
	if dropped != state.Main {
		c.threads.free = append(c.threads.free, int32(dropped))
	}
}

// locate returns where a thread's frames are.
func (m *Machine) locate(of state.Thread) (stack []Word, pc, fp int) {
	if m.many == nil || m.many.current == of {
		return m.stack, m.pc, m.fp
	}
	t := &m.many.threads.items[of]
	return t.stack, t.pc, t.fp
}
