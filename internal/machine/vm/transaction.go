package vm

import (
	"cmp"
	"context"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
)

// A transaction is an attempt: the point from which it can begin again, what it has read, what it would write, and
// a stack of marks. A write goes to the write log alone. A read consults the write log, then the read log, then the
// store. Going back to a mark cuts the write log short and keeps the read log, since what an abandoned branch saw
// still decided the outcome.
type transaction struct {
	open     bool
	fetchAll bool
	pc, fp   int   // of its Control
	steps    int64 // of the run, when it began
	cells    int64 // that the run had made by then

	reads, writes log
	marks         []mark
	shared        map[state.Identity]int64 // the numbers that it has given to shared variables
	replaced      []state.Content          // by each write, once committed
	claimed       int                      // the words that the logs count for
}

// A mark is a try, or else an or_else and where its second branch is.
type mark struct {
	writes int
	choice bool
	pc, fp int
}

// entryWords is what an entry of a log counts for.
const entryWords = 12

func (t *transaction) trace(m *Machine) {
	if !t.open {
		return
	}
	for _, accesses := range [...][]state.Access{t.reads.accesses, t.writes.accesses} {
		for i := range accesses {
			a := &accesses[i]
			m.forward(a.Cell.Type.Args[0], &a.Content.Value)
			m.forward(a.Cell.Type, &a.Cell.Word)
		}
	}
}

// Attempt implements state.Threaded.
func (m *Machine) Attempt(ctx context.Context, fetchAll bool) (state.Stop, error) {
	m.heap.Context = ctx
	c := m.concurrent()
	t := &c.attempt
	if t.claimed > entryWords*smallStack {
		m.heap.Release(t.claimed)
		*t = transaction{}
	}
	if err := m.payForSlots(); err != nil {
		return state.Stop{}, err
	}
	t.open, t.fetchAll, t.pc, t.fp, t.steps, t.cells = true, fetchAll, m.pc, m.fp, m.Steps(), c.cells
	t.reads.clear()
	t.writes.clear()
	t.marks, t.shared, t.replaced = t.marks[:0], nil, t.replaced[:0]
	m.pc = bytecode.AttemptAt(m.pc)
	return m.Begin(ctx)
}

// endAttempt goes back to the Control. Unless the attempt returned, it has no writes.
func (m *Machine) endAttempt(returned bool) {
	t := &m.many.attempt
	if t.open, m.pc, m.fp = false, t.pc, t.fp; returned {
		t.writes.settle()
	} else {
		t.writes.clear()
	}
}

// leavesAttempt reports whether an exception that has come down to a frame has ended an attempt.
func (m *Machine) leavesAttempt(fp int) bool {
	return m.many != nil && m.many.attempt.open && m.many.attempt.fp == fp
}

// Footprint implements state.Threaded.
func (m *Machine) Footprint() (reads, writes []state.Access) {
	return m.many.attempt.reads.accesses, m.many.attempt.writes.accesses
}

// Commit implements state.Threaded.
func (m *Machine) Commit() {
	t := &m.many.attempt
	for _, w := range t.writes.accesses {
		if t.replaced = append(t.replaced, m.heap.Content(w.Cell.Word)); m.heap.CellNumber(w.Cell.Word) >= 0 {
			m.heap.Assign(w.Cell.Type, w.Cell.Word, w.Content)
		}
	}
}

// Abandon implements state.Threaded.
func (m *Machine) Abandon() {
	t := &m.many.attempt
	for i, content := range t.replaced {
		if cell := t.writes.accesses[i].Cell; m.heap.CellNumber(cell.Word) >= 0 {
			m.heap.Assign(cell.Type, cell.Word, content)
		}
	}
	m.endAttempt(false)
	m.settled -= m.Steps() - t.steps
	m.many.cells, t.replaced = t.cells, t.replaced[:0]
}

// Wanted implements state.Threaded.
func (m *Machine) Wanted() state.Value {
	o := m.operation()
	return state.Value{Type: o.Types[0], Word: m.operand(o.Args[0])}
}

// Fetched implements state.Threaded.
func (m *Machine) Fetched(ctx context.Context, content state.Content) (state.Stop, error) {
	m.heap.Context = ctx
	wanted := m.Wanted()
	number, err := m.number(wanted)
	if err == nil {
		m.many.attempt.reads.add(number, -1, state.Access{Cell: wanted, Content: content})
		var stop state.Stop
		if err = m.observe(content, &stop); stop.Kind != state.Returned {
			return stop, err
		}
	}
	if err != nil {
		return state.Stop{}, err
	}
	return m.Begin(ctx)
}

// schedule performs an instruction of fibers or transactions, and reports whether the scheduler is needed.
func (m *Machine) schedule(in *bytecode.Instruction, stop *state.Stop) (stopped bool, err error) {
	switch in.Op {
	case bytecode.Control:
		stop.Kind = state.Controlled
		return true, m.spend(core.YieldSteps)
	case bytecode.EndAttempt:
		stop.Result = m.stack[m.fp+int(in.A)]
		m.endAttempt(true)
		return true, nil
	}
	switch t := &m.many.attempt; in.Op {
	case bytecode.Mark:
		t.marks = append(t.marks, mark{writes: len(t.writes.entries)})
	case bytecode.Choose:
		t.marks = append(t.marks, mark{len(t.writes.entries), true, in.Target(m.pc), m.fp})
	case bytecode.Unmark:
		t.marks = t.marks[:len(t.marks)-1]
		t.writes.merge(t.marked())
	default:
		t.rollBack(false)
	}
	m.pc++
	return false, nil
}

// marked returns the length of the write log at the latest mark.
func (t *transaction) marked() int {
	if len(t.marks) == 0 {
		return 0
	}
	return t.marks[len(t.marks)-1].writes
}

// rollBack goes back to the latest mark of one kind, if there is one, and drops it.
func (t *transaction) rollBack(choice bool) (mark, bool) {
	for at, m := range slices.Backward(t.marks) {
		if m.choice == choice {
			t.writes.truncate(m.writes)
			t.marks = t.marks[:at]
			return m, true
		}
	}
	return mark{}, false
}

func (m *Machine) retry(stop *state.Stop) {
	if choice, found := m.many.attempt.rollBack(true); found {
		m.pc, m.fp = choice.pc, choice.fp
		return
	}
	m.endAttempt(false)
	stop.Kind = state.Retried
}

func (m *Machine) onCell(o *bytecode.Operation, stop *state.Stop) error {
	switch o.Primitive.Op {
	case core.VarGet, core.Await:
		return m.read(o, stop)
	case core.VarSet:
		return m.write(o)
	case core.Retry:
		m.retry(stop)
		return nil
	case core.CompareCells:
		args := m.operands(o)
		a, b := m.heap.Cell(o.Types[0], args[0]), m.heap.Cell(o.Types[0], args[1])
		order := cmp.Compare(a.Number, b.Number)
		if order == 0 && a.Shared() {
			order = m.heap.CompareStrings(a.Key, b.Key)
		}
		m.yield(Word(order))
		return nil
	}
	return m.makeVariable(o)
}

func (m *Machine) makeVariable(o *bytecode.Operation) error {
	if err := m.roomForCell(); err != nil {
		return err
	}
	t, args := o.Primitive.Type, m.operands(o)
	switch o.Primitive.Op {
	case core.VarTable:
		if err := m.chargeWrite(o.Types[1], args[1]); err != nil {
			return err
		}
		family := m.program.Core.FamilyNamed(string(m.heap.Bytes(args[0])))
		m.yield(m.heap.NewCell(t, ^int64(family), state.NewText(m.heap, "")))
	case core.VarAt:
		table := m.heap.Cell(t, args[0])
		if !table.Shared() {
			return m.fault(state.Malformed)
		} else if len(m.heap.Bytes(args[1])) > core.MaxKey {
			return m.fault(state.KeyLimit)
		}
		m.yield(m.heap.NewCell(t, table.Number, args[1]))
	default:
		if err := m.chargeWrite(o.Types[0], args[0]); err != nil {
			return err
		}
		cell := m.newCell(t)
		m.heap.Assign(t, cell, state.Content{Status: state.Full, Value: args[0]})
		m.yield(cell)
	}
	return nil
}

func (m *Machine) chargeWrite(t *core.Type, v Word) error {
	if t.Scalar() {
		return nil
	}
	size := state.TreeSize(m.heap, t, v, core.MaxVariable)
	if size > core.MaxVariable {
		return m.fault(state.VariableLimit)
	}
	return m.spend(size)
}

// number returns what the logs know a cell by: its own number, or for a shared one, a negative one of the attempt's.
func (m *Machine) number(cell state.Value) (int64, error) {
	if number := m.heap.CellNumber(cell.Word); number >= 0 {
		return number, nil
	}
	t, id := &m.many.attempt, state.Identify(m.heap, cell)
	if number, known := t.shared[id]; known {
		return number, nil
	}
	if len(t.shared) == core.MaxFootprint {
		return 0, m.fault(state.FootprintLimit)
	} else if t.shared == nil {
		t.shared = map[state.Identity]int64{}
	}
	number := ^int64(len(t.shared))
	t.shared[id] = number
	return number, nil
}

// access makes room for one more entry, and then returns the cell of an operation with its number.
func (m *Machine) access(o *bytecode.Operation) (state.Value, int64, error) {
	t := &m.many.attempt
	if owed := entryWords * (len(t.reads.entries) + len(t.writes.entries) + 1); owed > t.claimed {
		more := owed/4 + entryWords
		if err := m.claim(more); err != nil {
			return state.Value{}, 0, err
		}
		t.claimed += more
	}
	cell := state.Value{Type: o.Types[0], Word: m.operand(o.Args[0])}
	if number := m.heap.CellNumber(cell.Word); number >= 0 {
		return cell, number, nil
	}
	number, err := m.number(cell)
	return cell, number, err
}

func (m *Machine) read(o *bytecode.Operation, stop *state.Stop) error {
	cell, number, err := m.access(o)
	if err != nil {
		return err
	}
	t := &m.many.attempt
	if at := t.writes.find(number); at >= 0 {
		return m.observe(t.writes.accesses[at].Content, stop)
	}
	if at := t.reads.find(number); at >= 0 {
		return m.observe(t.reads.accesses[at].Content, stop)
	}
	content := m.heap.Content(cell.Word)
	switch {
	case number >= t.cells: // it made this one, so nothing else can write it
	case number < 0 || t.fetchAll:
		stop.Kind = state.Fetching
		return nil
	default:
		t.reads.add(number, -1, state.Access{Cell: cell, Content: content})
	}
	return m.observe(content, stop)
}

// observe completes a read.
func (m *Machine) observe(content state.Content, stop *state.Stop) error {
	switch content.Status {
	case state.Full:
		m.yield(content.Value)
	case state.Empty:
		m.retry(stop)
	default:
		return m.raise(m.heap.Construct(m.program.Core.Exn, core.WasCancelledTag, nil), false)
	}
	return nil
}

func (m *Machine) write(o *bytecode.Operation) error {
	cell, number, err := m.access(o)
	if err != nil {
		return err
	}
	t, access := &m.many.attempt, state.Access{Cell: cell, Content: state.Content{Status: state.Full, Value: m.operand(o.Args[1])}}
	if err := m.chargeWrite(o.Types[1], access.Content.Value); err != nil {
		return err
	}
	if at := t.writes.find(number); at >= t.marked() {
		t.writes.accesses[at] = access
	} else {
		t.writes.add(number, at, access)
	}
	m.yield(0)
	return nil
}
