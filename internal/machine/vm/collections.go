package vm

import (
	"github.com/tarry/tarry/internal/core"
	b "github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/prim"
)

// apply does the operations on arrays and maps directly on the heap, and leaves the rest to package prim.
func (m *Machine) apply(o *b.Operation, args []Word) (Word, error) {
	op := o.Primitive.Op
	switch {
	case op < core.ArrayOfList || op > core.MapPosition || op == core.MapEmpty || op == core.MapOfSorted ||
		op == core.MapOfList:
		return prim.Apply(&m.env, o.Primitive, o.Types, args)
	case op <= core.ArrayOfReversed:
		return m.arrayOfList(o.Primitive.Type, args[0], op == core.ArrayOfReversed)
	}
	switch err := prim.Charge(&m.env, op, o.Types, args); {
	case err != nil:
		return 0, err
	case op >= core.MapFind:
		return m.applyByKey(o, args)
	case op == core.MapBindings:
		return m.heap.Bindings(o.Primitive.Type, args[0])
	case op >= core.MapKeyAt:
		return m.applyByPosition(o, args)
	}
	return m.applyToArray(o, args)
}

// arrayOfList takes its own charge, since it needs the length that measuring finds.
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

func (m *Machine) applyToArray(o *b.Operation, args []Word) (Word, error) {
	switch h, op, t := m.heap, o.Primitive.Op, o.Primitive.Type; {
	case op == core.ArrayToList:
		return h.ListOfArray(t, args[0])
	case op == core.ArrayAppend:
		return h.ArrayOf(t, h.Elements(args[0]), h.Elements(args[1]))
	case op == core.ArraySub && prim.Within(args[1], args[2], heap.Length(args[0])):
		return h.ArrayOf(t, h.Elements(args[0])[args[1]:][:args[2]], nil)
	case op == core.ArrayMake && int64(args[0]) >= 0:
		return h.MakeArray(t, int64(args[0]), args[1])
	}
	return 0, prim.Malformed
}

func (m *Machine) applyByPosition(o *b.Operation, args []Word) (Word, error) {
	h, op, position, tree := m.heap, o.Primitive.Op, args[0], args[len(args)-1]
	size := Word(heap.Entries(tree))
	if op == core.MapSub && prim.Within(position, args[1], int(size)) {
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

func keyAmong(o *b.Operation, args []Word) Word {
	if o.Primitive.Op == core.MapPosition {
		return args[1]
	}
	return args[0]
}

func (m *Machine) applyByKey(o *b.Operation, args []Word) (Word, error) {
	h, t, tree := m.heap, o.Primitive.Type, args[len(args)-1]
	found := h.Seek(tree, o.Order, keyAmong(o, args))
	switch op := o.Primitive.Op; {
	case op == core.MapPosition && found:
		return Word(h.Position()), nil
	case op == core.MapPosition:
		return Word(-1 - h.Position()), nil
	case op == core.MapMem:
		return prim.Bool(found), nil
	case op == core.MapAdd && found && o.Types[0] == core.StringType:
		return h.Replace(h.Key(), args[1]), nil // the old key is the same text, and lets the new one die young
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
