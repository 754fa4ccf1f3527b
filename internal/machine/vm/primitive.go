package vm

import (
	"github.com/tarry/tarry/internal/core"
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

// apply does the operations that walk a map's tree or convert a long list, and leaves the rest to package prim.
func (m *Machine) apply(o *b.Operation, args []Word) (Word, error) {
	op, t := o.Primitive.Op, o.Primitive.Type
	byPosition, byKey := core.MapKeyAt <= op && op <= core.MapRemoveAt, core.MapFind <= op && op <= core.MapRemove
	switch {
	case op == core.ArrayOfList || op == core.ArrayOfReversed:
		return m.arrayOfList(t, args[0], op == core.ArrayOfReversed)
	case !byPosition && !byKey && op != core.MapBindings && op != core.ArrayToList:
		return prim.Apply(&m.env, o.Primitive, o.Types, args)
	}
	switch err := prim.Charge(&m.env, op, o.Types, args); {
	case err != nil:
		return 0, err
	case byKey:
		return m.applyByKey(o, args)
	case byPosition:
		return m.applyByPosition(o, args)
	case op == core.MapBindings:
		return m.heap.Bindings(t, args[0])
	}
	return m.heap.ListOfArray(t, args[0])
}

func (m *Machine) arrayOfList(t *core.Type, list Word, reversed bool) (Word, error) {
	length, err := m.heap.ListLength(list, m.env.Steps)
	if err != nil {
		return 0, err
	}
	if int64(length) > m.env.Steps {
		return 0, prim.StepLimit
	}
	m.env.Steps -= int64(length)
	return m.heap.ArrayOfList(t, list, length, reversed)
}

func (m *Machine) applyByPosition(o *b.Operation, args []Word) (Word, error) {
	op := o.Primitive.Op
	h, position, tree := m.heap, args[0], args[len(args)-1]
	size := Word(heap.Entries(tree))
	if op == core.MapSub && position <= size && args[1] <= size-position {
		return h.Part(o.Primitive.Type, tree, int(position), int(position+args[1])), nil
	}
	if op == core.MapSub || position > size || position == size && op != core.MapInsertAt {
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
