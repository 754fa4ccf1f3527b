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
	switch in.Op.Alone() {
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
		return m.collect(1 + int(in.Op.Alone()-b.New1))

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
	case b.KeyAt:
		position, tree := frame[in.B], frame[in.C]
		if err := m.spend(core.MapHeight); err != nil {
			return err
		}
		if position >= Word(heap.Entries(tree)) {
			return m.fault(state.Malformed)
		}
		m.heap.SeekAt(tree, int(position))
		m.yield(m.heap.Key())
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
