package vm

import (
	"bytes"

	"github.com/tarry/tarry/internal/core"
	b "github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// assist deals with the instruction at which the dispatch loop stopped: it completes it, or removes what stood in its
// way, or ends the run.
func (m *Machine) assist(in *b.Instruction) error {
	frame := m.stack[m.fp:]
	switch in.Op {
	case b.Primitive:
		return m.primitive(&m.program.Operations[in.K])

	case b.Enter:
		if err := m.spendAgain(in); err != nil {
			return err
		}
		if err := m.growStack(m.fp + int(in.A)); err != nil {
			return err
		}
		m.pc++
	case b.Loop, b.LoopMove, b.LoopMove2:
		if err := m.spendAgain(in); err != nil {
			return err
		}
		m.pc = in.Target(m.pc)

	case b.Reserve:
		return m.collect(int(in.K))
	case b.New1, b.New2, b.New3:
		return m.collect(1 + int(in.Op-b.New1))

	case b.IfSameText:
		x, y := frame[in.A], frame[in.B]
		if err := m.spend(int64(min(heap.Length(x), heap.Length(y)))); err != nil {
			return err
		}
		m.branch(in, bytes.Equal(m.heap.Bytes(x), m.heap.Bytes(y)))

	case b.Divide, b.Remainder:
		if frame[in.C] == 0 {
			return m.raiseBuiltIn(prim.DivisionByZero)
		}
		return m.fault(state.Overflow)
	case b.Add, b.Subtract, b.Multiply, b.AddK, b.SubtractFromK, b.MultiplyK, b.IntOfFloat:
		return m.fault(state.Overflow)
	case b.Byte, b.Element:
		return m.raiseBuiltIn(prim.OutOfBounds)
	case b.Raise, b.RaiseAgain:
		return m.raise(frame[in.A], in.Op == b.RaiseAgain)

	case b.MemoFind:
		result, found := m.table(in).find(frame)
		if frame[in.A] = result; !found {
			m.memo.open++
		}
		m.branch(in, !found)
	case b.MemoRecord:
		return m.record(m.table(in))
	case b.MemoLeave:
		if m.memo.open--; m.memo.open == 0 {
			m.heap.Release(m.memo.drop())
		}
		m.pc++

	default:
		return m.fault(state.Malformed)
	}
	return nil
}

// spendAgain takes properly the steps that the loop took from its fuel without looking.
func (m *Machine) spendAgain(in *b.Instruction) error {
	m.fuel += int64(in.K)
	return m.spend(int64(in.K))
}

// branch completes an instruction that goes on if its condition holds, and otherwise jumps.
func (m *Machine) branch(in *b.Instruction, holds bool) {
	if holds {
		m.pc++
	} else {
		m.pc = in.Target(m.pc)
	}
}

// operands returns the values of o's arguments, in the machine's own slice.
func (m *Machine) operands(o *b.Operation) []Word {
	if len(o.Args) > len(m.args) {
		m.args = make([]Word, max(len(o.Args), 4))
	}
	args := m.args[:len(o.Args)]
	for i, arg := range o.Args {
		switch arg.From {
		case b.InRegister:
			args[i] = m.stack[m.fp+int(arg.Value)]
		case b.Constant:
			args[i] = arg.Value
		case b.InGlobal:
			args[i] = m.globals[arg.Value]
		}
	}
	return args
}

func (m *Machine) primitive(o *b.Operation) error {
	if err := m.catchUp(); err != nil {
		return err
	}
	var result Word
	var failure error
	err := m.build(func() error {
		m.env.Steps = m.stepsLeft()
		result, failure = m.apply(o, m.operands(o))
		return nil
	})
	if err == nil {
		err = m.spend(m.stepsLeft() - m.env.Steps)
	}
	if err != nil {
		return err
	}
	switch failure := failure.(type) { //nolint:errorlint // a primitive wraps nothing
	case nil:
		m.yield(result)
		return nil
	case prim.Raise:
		return m.raiseBuiltIn(failure)
	case prim.Fault:
		return m.fault(state.Cause(failure))
	}
	return failure
}

// apply does the operations that walk a map's tree, and leaves the rest to package prim.
func (m *Machine) apply(o *b.Operation, args []Word) (Word, error) {
	op := o.Primitive.Op
	byPosition, byKey := core.MapKeyAt <= op && op <= core.MapRemoveAt, core.MapFind <= op && op <= core.MapRemove
	if !byPosition && !byKey {
		return prim.Apply(&m.env, o.Primitive, o.Types, args)
	}
	if err := prim.Charge(&m.env, op, o.Types, args); err != nil {
		return 0, err
	}
	if byKey {
		return m.applyByKey(o, args)
	}
	h, position, tree := m.heap, args[0], args[len(args)-1]
	if size := Word(heap.Entries(tree)); position > size || position == size && op != core.MapInsertAt {
		return 0, prim.Malformed
	}
	h.SeekAt(tree, int(position))
	switch op {
	case core.MapInsertAt:
		return h.Insert(args[1], args[2]), nil
	case core.MapReplaceAt:
		return h.Replace(args[1], args[2]), nil
	case core.MapRemoveAt:
		return h.Remove(o.Primitive.Type), nil
	case core.MapKeyAt:
		return h.Key(), nil
	}
	return h.Value(), nil
}

func (m *Machine) applyByKey(o *b.Operation, args []Word) (Word, error) {
	h, t, tree := m.heap, o.Primitive.Type, args[len(args)-1]
	found := h.Seek(tree, o.Types[0], args[0])
	switch op := o.Primitive.Op; {
	case op == core.MapMem:
		return prim.Bool(found), nil
	case op == core.MapAdd && found:
		return h.Replace(args[0], args[1]), nil
	case op == core.MapAdd:
		return h.Insert(args[0], args[1]), nil
	case op == core.MapRemove && found:
		return h.Remove(t), nil
	case op == core.MapRemove:
		return h.Copy(tree), nil
	case op == core.MapFindOpt && found:
		return h.Construct(t, core.SomeTag, []Word{h.Value()}), nil
	case op == core.MapFindOpt:
		return h.Construct(t, core.NoneTag, nil), nil
	case found:
		return h.Value(), nil
	}
	return 0, prim.NotFound
}
