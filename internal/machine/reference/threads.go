package reference

import (
	"context"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A thread is a phase, with a chain of contexts that ends in an abort context of its own. The current one's is now.
type thread struct {
	called *core.Func
	args   []value // until it begins
	begun  bool
	phase  phase
}

// A root is a value that the scheduler holds.
type root struct {
	of    *core.Type
	value value
}

// What a thread and a root count for, with what the scheduler keeps beside each.
const (
	threadBytes = 32 * wordBytes
	rootBytes   = 24 * wordBytes
)

func (m *machine) Cells() state.Cells { return &m.heap }
func (m *machine) Settle()            { m.settle(m.steps()) }

func (m *machine) Global(g *core.Global) state.Word {
	return m.heap.word(g.Init.Result, m.globals[g.ID])
}

func (m *machine) Build(_ context.Context, t *core.Type, from state.Supplier) (_ state.Word, err error) {
	defer m.unwound(&err)
	built, err := m.receive(from, t)
	if err != nil {
		return 0, err
	}
	return m.heap.word(t, built[0]), nil
}

func (m *machine) NewFiber(_ context.Context, t *core.Type) (_ state.Word, err error) {
	defer m.unwound(&err)
	return m.heap.word(t, m.newCell()), nil
}

func (m *machine) Keep(v state.Value) state.Root {
	for _, taken := m.roots[m.nextRoot]; taken; _, taken = m.roots[m.nextRoot] {
		m.nextRoot++
	}
	m.roots[m.nextRoot] = root{v.Type, m.heap.value(v.Type, v.Word)}
	m.heap.room -= rootBytes
	m.nextRoot++
	return m.nextRoot - 1
}

func (m *machine) Kept(r state.Root) state.Value {
	kept := m.roots[r]
	return state.Value{Type: kept.of, Word: m.heap.word(kept.of, kept.value)}
}

func (m *machine) Release(r state.Root) { delete(m.roots, r) }

func (m *machine) Control() *core.Control { return m.now.term.(*core.Control) }

func (m *machine) Spawn(context.Context) (state.Thread, error) {
	body := m.Control().Body
	return m.spawn(body.Func, m.atoms(body.Args, m.now.env))
}

func (m *machine) SpawnCall(_ context.Context, entry *core.Func, roots []state.Root) (state.Thread, error) {
	args := make([]value, len(roots))
	for i, r := range roots {
		args[i] = m.roots[r].value
	}
	return m.spawn(entry, args)
}

func (m *machine) spawn(f *core.Func, args []value) (_ state.Thread, err error) {
	defer m.unwound(&err)
	m.heap.spend(threadBytes)
	for m.lastThread++; m.lastThread <= state.Main || m.threads[m.lastThread] != nil; {
		m.lastThread = max(m.lastThread, state.Main) + 1
	}
	m.threads[m.lastThread] = &thread{called: f, args: args}
	return m.lastThread, nil
}

func (m *machine) Switch(to state.Thread) {
	if from := m.threads[m.current]; from != nil {
		from.phase = m.now
	}
	t := m.threads[to]
	m.current, m.now, t.phase = to, t.phase, phase{}
}

func (m *machine) Begin(ctx context.Context) (_ state.Stop, err error) {
	defer m.unwound(&err)
	t := m.threads[m.current]
	m.begin(t.called, t.args)
	t.begun, t.args = true, nil
	return m.run(ctx)
}

func (m *machine) Give(ctx context.Context, v state.Word) (_ state.Stop, err error) {
	defer m.unwound(&err)
	m.now = returning(m.heap.value(m.now.context.hole, v), m.now.context)
	return m.run(ctx)
}

func (m *machine) Raise(ctx context.Context, exception state.Word, trail state.Stack) (_ state.Stop, err error) {
	defer m.unwound(&err)
	m.now = raising(m.heap.value(m.program.Exn, exception), m.now.env, core.PlaceOf(m.now.term), m.now.context)
	*m.now.outcome.raised = trail.Within(*m.now.outcome.raised)
	return m.run(ctx)
}

func (m *machine) Drop(t state.Thread) {
	if delete(m.threads, t); t == m.current {
		m.now, m.memo, m.transaction = phase{}, memoTable{}, transaction{}
	}
}

func (m *machine) phaseOf(t state.Thread) phase {
	if t == m.current {
		return m.now
	}
	return m.threads[t].phase
}

func (m *machine) StackOf(t state.Thread) state.Stack {
	if t == m.current {
		return m.Stack()
	}
	return m.phaseOf(t).stack()
}

func (p phase) stack() state.Stack { return p.env.stack(core.PlaceOf(p.term)) }
