package vm

import (
	"strconv"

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
	result, done := m.shortcut(o, args)
	if done {
		m.yield(result)
		return nil
	}
	var failure error
	var tried bool
	err := m.build(func() error {
		if tried { // and the collection since then has moved the operands
			args = m.operands(o)
		}
		m.env.Context, m.env.Steps, tried = m.heap.Context, m.stepsLeft(), true
		result, failure = m.apply(o, args)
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

// shortcut does the commonest operations on strings when nothing can go wrong: their operands are in range, and the
// fuel and the nursery suffice. It spares them the general code's charges and its calls through an interface.
func (m *Machine) shortcut(o *b.Operation, args []Word) (result Word, done bool) {
	h := m.heap
	affords := func(steps, bytes int) bool {
		if int64(steps) > m.fuel || bytes/8 >= len(h.Words)-h.Top {
			return false
		}
		m.fuel -= int64(steps)
		return true
	}
	switch o.Primitive.Op {
	case core.StringConcat:
		length := 0
		for _, part := range args {
			length += heap.Length(part)
		}
		if affords(length, length) {
			result, into := h.NewString(length)
			for _, part := range args {
				into = into[copy(into, h.Bytes(part)):]
			}
			return result, true
		}
	case core.StringSub:
		text, start, length := h.Bytes(args[0]), args[1], args[2]
		if start <= Word(len(text)) && length <= Word(len(text))-start && affords(int(length), int(length)) {
			return m.newText(text[start:][:length]), true
		}
	case core.StringOfInt:
		var digits [20]byte
		if affords(0, len(digits)) {
			return m.newText(strconv.AppendInt(digits[:0], int64(args[0]), 10)), true
		}
	case core.Compare:
		if o.Types[0] == core.StringType && affords(min(heap.Length(args[0]), heap.Length(args[1])), 0) {
			return Word(h.CompareStrings(args[0], args[1])), true
		}
	}
	return 0, false
}

func (m *Machine) newText(text []byte) Word {
	result, into := m.heap.NewString(len(text))
	copy(into, text)
	return result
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
