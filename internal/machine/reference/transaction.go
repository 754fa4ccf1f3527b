package reference

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// To every other fiber a transaction is one transition. Its body runs to its end against a copy of the store, which
// replaces the store if the body returns. A try and an or_else each keep a copy in their context, and go back to it.

// A cell is a node whose tag is its status, which has a number, and whose items are its key and its value.
const (
	cellKey = iota
	cellValue
)

type content struct {
	status state.Status
	value  value
}

// A binding is a cell with some content.
type binding struct {
	of   *core.Type
	cell *node
	content
}

// A store is a copy of the cells' contents. It lists only those that differ from the original.
type store map[state.Identity]binding

type transaction struct {
	site     phase // of its Atomic
	open     bool
	fetchAll bool
	steps    int64 // of the run, when it began
	cells    int64 // that the run had made by then

	store    store
	original store // of the cells that it has looked at: they are what it waits for if it retries
	shared   map[state.Identity]bool
	replaced []binding // once committed
}

func (h *heap) NewCell(t *core.Type, number int64, key state.Word) state.Word {
	var name value
	if number < 0 {
		name = h.value(core.StringType, key)
	}
	return h.word(t, h.newCell(number, name))
}

func (h *heap) newCell(number int64, key value) value {
	return value{node: h.newNode(node{number: number, items: []value{cellKey: key, cellValue: {}}})}
}

func (w *world) newCell() value {
	w.cells++
	return w.heap.newCell(w.cells-1, value{})
}

func (h *heap) Cell(t *core.Type, v state.Word) state.Cell {
	n := h.value(t, v).node
	return state.Cell{Number: n.number, Key: h.word(core.StringType, n.items[cellKey]), Content: h.show(t, n.content())}
}

func (h *heap) Assign(t *core.Type, v state.Word, c state.Content) {
	h.value(t, v).node.assign(h.take(t, c))
}

func (h *heap) show(t *core.Type, c content) state.Content {
	if c.status != state.Full {
		return state.Content{Status: c.status}
	}
	return state.Content{Status: c.status, Value: h.word(t.Args[0], c.value)}
}

func (h *heap) take(t *core.Type, c state.Content) content {
	if c.Status != state.Full {
		return content{status: c.Status}
	}
	return content{c.Status, h.value(t.Args[0], c.Value)}
}

func (n *node) content() content { return content{state.Status(n.tag), n.items[cellValue]} }
func (n *node) assign(c content) { n.tag, n.items[cellValue] = int(c.status), c.value }

func (n *node) identity() state.Identity {
	id := state.Identity{Number: n.number}
	if key := n.items[cellKey].node; key != nil {
		id.Key = string(key.text)
	}
	return id
}

func compareIdentities(a, b state.Identity) int {
	return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Key, b.Key))
}

// onCell applies an operation on variables or fibers.
func (w *world) onCell(term *core.Primitive, env *environment, c *evalContext) phase {
	args, t := w.atoms(term.Args, env), &w.transaction
	faulting := func(cause state.Cause) phase { return w.faulting(cause, env.stack(term.Place)) }
	switch term.Op {
	case core.VarTable:
		if cause, paid := w.chargeWrite(term.Type.Args[0], args[1]); !paid {
			return faulting(cause)
		}
		return returning(w.heap.newCell(^int64(w.program.FamilyNamed(string(term.Args[0].(core.String)))), value{}), c)
	case core.VarAt:
		if args[0].node.number >= 0 {
			return faulting(state.Malformed)
		} else if key := args[1].node; key != nil && len(key.text) > core.MaxKey {
			return faulting(state.KeyLimit)
		}
		return returning(w.heap.newCell(args[0].node.number, args[1]), c)
	case core.CompareCells:
		return returning(value{bits: uint64(compareIdentities(args[0].node.identity(), args[1].node.identity()))}, c)
	case core.Retry:
		return retrying(c)
	case core.VarMake:
		if cause, paid := w.chargeWrite(term.Type.Args[0], args[0]); !paid {
			return faulting(cause)
		}
		cell := w.newCell()
		cell.node.assign(content{state.Full, args[0]})
		return returning(cell, c)
	}

	of, cell := env.f.TypeOf(term.Args[0]), args[0].node
	id := cell.identity()
	if id.Number < 0 {
		if t.shared[id] = true; len(t.shared) > core.MaxFootprint {
			return faulting(state.FootprintLimit)
		}
	}
	if term.Op == core.VarSet {
		if cause, paid := w.chargeWrite(of.Args[0], args[1]); !paid {
			return faulting(cause)
		}
		t.store[id] = binding{of, cell, content{state.Full, args[1]}}
		return returning(value{}, c)
	}

	found, known := t.store[id]
	if !known {
		found, known = t.original[id]
	}
	if !known {
		found = binding{of, cell, cell.content()}
		if id.Number < 0 || t.fetchAll && id.Number < t.cells {
			return phase{kind: yield, term: term, env: env, context: c}
		} else if id.Number < t.cells {
			t.original[id] = found
		}
	}
	switch found.status {
	case state.Empty:
		return retrying(c)
	case state.Stopped:
		return raising(value{bits: core.WasCancelledTag}, env, term.Place, c)
	}
	return returning(found.value, c)
}

func retrying(c *evalContext) phase {
	return phase{kind: refocusAux, outcome: outcome{retried: true}, context: c}
}

// chargeWrite charges for all of v, and checks that a variable may hold it.
func (w *world) chargeWrite(t *core.Type, v value) (_ state.Cause, paid bool) {
	defer w.heap.dropHandles()
	size := state.TreeSize(&w.heap, t, w.heap.word(t, v), core.MaxVariable)
	if size > core.MaxVariable {
		return state.VariableLimit, false
	}
	return state.StepLimit, w.charge(size)
}

// copyOfStore returns what a try or an or_else in env's function goes back to: nil unless it could see a write.
func (w *world) copyOfStore(env *environment) store {
	if !w.transaction.open || env.f.Effect == core.Pure {
		return nil
	}
	w.heap.spend(wordBytes * int64(len(w.transaction.store)))
	return maps.Clone(w.transaction.store)
}

func (m *machine) Attempt(ctx context.Context, fetchAll bool) (_ state.Stop, err error) {
	defer m.unwound(&err)
	m.transaction = transaction{
		site: m.now, open: true, fetchAll: fetchAll, steps: m.steps(), cells: m.cells,
		store: store{}, original: store{}, shared: map[state.Identity]bool{},
	}
	body := m.Control().Body
	m.begin(body.Func, m.atoms(body.Args, m.now.env))
	return m.run(ctx)
}

// endAttempt goes back to the Atomic, from a body that has aborted.
func (m *machine) endAttempt(err error) (stop state.Stop, _ error) {
	t, ended := &m.transaction, m.now
	if fault, ok := ended.fault.(*state.Fault); ok { //nolint:errorlint // the machine's own
		fault.Stack = fault.Stack.Within(t.site.stack())
	}
	t.open, m.now = false, t.site
	switch {
	case err != nil:
		t.store = nil
	case ended.outcome.retried:
		t.store, stop.Kind = nil, state.Retried
	default:
		stop.Result = m.heap.word(ended.context.hole, ended.outcome.value)
	}
	return stop, err
}

func (m *machine) Wanted() state.Value {
	cell := m.now.term.(*core.Primitive).Args[0]
	t := m.now.env.f.TypeOf(cell)
	return state.Value{Type: t, Word: m.heap.word(t, m.atom(cell, m.now.env))}
}

func (m *machine) Fetched(ctx context.Context, c state.Content) (_ state.Stop, err error) {
	defer m.unwound(&err)
	wanted := m.Wanted()
	cell := m.heap.value(wanted.Type, wanted.Word).node
	m.transaction.original[cell.identity()] = binding{wanted.Type, cell, m.heap.take(wanted.Type, c)}
	m.now.kind = refocus
	return m.run(ctx)
}

func (m *machine) Footprint() (reads, writes []state.Access) {
	return m.accesses(m.transaction.original), m.accesses(m.transaction.store)
}

func (m *machine) accesses(s store) (list []state.Access) {
	for _, id := range slices.SortedFunc(maps.Keys(s), compareIdentities) {
		b := s[id]
		cell := state.Value{Type: b.of, Word: m.heap.word(b.of, value{node: b.cell})}
		list = append(list, state.Access{Cell: cell, Content: m.heap.show(b.of, b.content)})
	}
	return list
}

func (m *machine) Commit() {
	t := &m.transaction
	for id, b := range t.store {
		if id.Number >= 0 {
			t.replaced = append(t.replaced, binding{b.of, b.cell, b.cell.content()})
			b.cell.assign(b.content)
		}
	}
}

func (m *machine) Abandon() {
	t := m.transaction
	for _, b := range t.replaced {
		b.cell.assign(b.content)
	}
	m.settled -= m.steps() - t.steps
	m.now, m.cells, m.transaction = t.site, t.cells, transaction{}
}
