package reference

import (
	"context"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A snapshot holds no contexts. Those of one call follow from where it is in its function, so they are made again.

// An outline is what the machine needs to know of a function's text, beyond the term that it is at.
type outline struct {
	joins     map[core.Label]*core.Join
	sites     []core.Site
	numbers   map[core.Expr]int      // of the sites
	enclosure map[core.Expr]*nesting // of the calls, requests and control forms
}

// A nesting is a let or a try whose hole holds an expression, and those around that in turn.
type nesting struct {
	block *core.Block
	index int
	try   *core.Try
	outer *nesting
}

func (w *world) outlineOf(f *core.Func) *outline {
	if w.outlines[f.ID] == nil {
		o := &outline{map[core.Label]*core.Join{}, f.Sites(), map[core.Expr]int{}, map[core.Expr]*nesting{}}
		for i, site := range o.sites {
			o.numbers[site.Expr] = i
		}
		o.readBlock(f.Body, nil)
		w.outlines[f.ID] = o
	}
	return w.outlines[f.ID]
}

func (o *outline) readBlock(b *core.Block, around *nesting) {
	for i, let := range b.Lets {
		o.read(let.Value, &nesting{block: b, index: i, outer: around})
	}
	o.read(b.Result, around)
}

func (o *outline) read(e core.Expr, around *nesting) {
	switch e := e.(type) {
	case *core.Call, *core.Request, *core.Control:
		o.enclosure[e] = around
	case *core.Join:
		o.joins[e.Label] = e
	case *core.Try:
		o.readBlock(e.Body, &nesting{try: e, outer: around})
		o.readBlock(e.Then, around)
		o.readBlock(e.Handler, around)
		return
	}
	core.Blocks(e, func(b *core.Block) { o.readBlock(b, around) })
}

// contexts adds those that n stands for to a chain.
func (n *nesting) contexts(env *environment, c *evalContext) *evalContext {
	if n == nil {
		return c
	}
	if c = n.outer.contexts(env, c); n.try != nil {
		return c.inTry(n.try, env)
	}
	return c.inLet(n.block, n.index, env)
}

func (m *machine) Save(others ...state.Thread) state.Snapshot {
	saved := state.Snapshot{Entry: m.entry, Steps: m.steps(), Recent: m.limits.Steps - m.meter.Steps, Cells: m.cells}
	for _, t := range append([]state.Thread{state.Main}, others...) {
		saved.Threads = append(saved.Threads, m.saveThread(t))
	}
	return saved
}

func (m *machine) saveThread(of state.Thread) (saved state.SavedThread) {
	t := m.threads[of]
	if t == nil {
		return saved
	}
	saved.Called = t.called
	for i, arg := range t.args {
		saved.Args = append(saved.Args, m.heap.word(t.called.Vars[i].Type, arg))
	}
	stopped := m.phaseOf(of)
	for at, env := stopped.term, stopped.env; env != nil; at, env = env.call, env.caller {
		o := m.outlineOf(env.f)
		frame := state.Frame{Func: env.f, Site: o.numbers[at]}
		for _, v := range o.sites[frame.Site].Live {
			frame.Values = append(frame.Values, m.heap.word(env.f.Vars[v].Type, env.vars[v]))
		}
		saved.Frames = append(saved.Frames, frame)
	}
	slices.Reverse(saved.Frames)
	return saved
}

func (m *machine) Restore(_ context.Context, load func(state.Heap) (state.Snapshot, error)) (err error) {
	defer m.unwound(&err)
	m.reset()
	m.restored = true
	saved, err := load(&m.heap)
	if err != nil {
		return err
	}
	for number, from := range saved.Threads {
		if from.Called == nil {
			continue
		}
		t := &thread{called: from.Called, begun: len(from.Frames) > 0}
		for i, arg := range from.Args {
			t.args = append(t.args, m.heap.value(t.called.Vars[i].Type, arg))
		}
		if m.now = (phase{}); t.begun && !m.rebuild(from) {
			m.now = m.faulting(state.Malformed, state.Stack{})
			return m.now.fault
		}
		t.phase, m.threads[state.Thread(number)] = m.now, t
	}
	for _, v := range saved.Roots {
		m.Keep(v)
	}
	m.now = phase{}
	if main := m.threads[state.Main]; main != nil {
		m.now, main.phase = main.phase, phase{}
	}
	m.entry, m.cells, m.lastThread = saved.Entry, saved.Cells, state.Thread(len(saved.Threads))
	m.meter.Steps = max(m.limits.Steps-saved.Recent, 0)
	m.settled = saved.Steps - (m.limits.Steps - m.meter.Steps)
	return nil
}

// rebuild puts the machine where a saved thread was, and reports whether its frames fit together.
func (m *machine) rebuild(saved state.SavedThread) bool {
	m.now = phase{context: &evalContext{kind: abortContext, hole: saved.Called.Result}}
	for depth, frame := range saved.Frames {
		f, o := frame.Func, m.outlineOf(frame.Func)
		call, called := m.now.term.(*core.Call)
		if called != (depth > 0) || f.Result != m.now.context.hole ||
			frame.Site < 0 || frame.Site >= len(o.sites) || len(frame.Values) != len(o.sites[frame.Site].Live) {
			return false
		}
		site := o.sites[frame.Site]
		env := &environment{f: f, vars: make([]value, len(f.Vars)), call: call, caller: m.now.env, depth: depth}
		for i, v := range site.Live {
			env.vars[v] = m.heap.value(f.Vars[v].Type, frame.Values[i])
		}
		c := o.enclosure[site.Expr].contexts(env, m.now.context)
		m.heap.spend(env.bytes() + contextBytes*int64(c.depth-m.now.context.depth))
		m.now = phase{kind: yield, term: site.Expr, env: env, context: c}
	}
	_, calls := m.now.term.(*core.Call)
	return !calls
}
