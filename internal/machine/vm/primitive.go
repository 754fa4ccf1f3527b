package vm

import (
	b "github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// operands returns the values of o's arguments, in the machine's own slice.
func (m *Machine) operands(o *b.Operation) []Word {
	if len(o.Args) > cap(m.args) {
		m.args = make([]Word, max(len(o.Args), 4))
	}
	args := m.args[:len(o.Args)]
	for i, arg := range o.Args {
		args[i] = m.operand(arg)
	}
	return args
}

func (m *Machine) operand(arg b.Operand) Word {
	switch arg.From {
	case b.InRegister:
		return m.stack[m.fp+int(arg.Value)]
	case b.InGlobal:
		return m.globals[arg.Value]
	}
	return arg.Value
}

func (m *Machine) primitive(o *b.Operation) error {
	if err := m.catchUp(); err != nil {
		return err
	}
	args := m.operands(o)
	if result, done := m.shortcut(o, args); done {
		m.yield(result)
		return nil
	}
	result, fitted, failure := m.attemptPrimitive(o, args)
	if !fitted {
		if err := m.collectAll(); err != nil {
			return err
		}
		if result, fitted, failure = m.attemptPrimitive(o, m.operands(o)); !fitted { // the operands have moved
			return m.collected(heap.ErrFull)
		}
	}
	if err := m.spend(m.stepsLeft() - m.env.Steps); err != nil {
		return err
	}
	if failure == nil {
		m.yield(result)
		return nil
	}
	switch failure := failure.(type) { //nolint:errorlint // a primitive wraps nothing
	case prim.Raise:
		return m.raiseBuiltIn(failure)
	case prim.Fault:
		return m.fault(state.Cause(failure))
	}
	return failure
}

func (m *Machine) attemptPrimitive(o *b.Operation, args []Word) (result Word, fitted bool, err error) {
	defer func() {
		if !fitted {
			passUnlessExhausted(recover())
		}
	}()
	m.env.Context, m.env.Steps = m.heap.Context, m.stepsLeft()
	result, err = m.apply(o, args)
	return result, true, err
}
