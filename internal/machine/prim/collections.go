package prim

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

func (e *Env) arrayOfList(op *core.Primitive, listType *core.Type, list Word) (Word, error) {
	h, elements := e.Heap, e.buffer(int64(e.cells))
	for i := range e.cells {
		if err := e.poll(i); err != nil {
			return 0, err
		}
		elements = append(elements, h.Field(listType, list, 0))
		list = h.Field(listType, list, 1)
	}
	if op.Op == core.ArrayOfReversed {
		slices.Reverse(elements)
	}
	return h.Construct(op.Type, 0, elements), nil
}

func (e *Env) listOfArray(t, arrayType *core.Type, array Word) (Word, error) {
	list := e.construct(t, core.NilTag)
	for i := e.Heap.Len(arrayType, array) - 1; i >= 0; i-- {
		if err := e.poll(i); err != nil {
			return 0, err
		}
		list = e.construct(t, core.ConsTag, e.Heap.Element(arrayType, array, i), list)
	}
	return list, nil
}

func (e *Env) makeArray(t *core.Type, length int64, filler Word) (Word, error) {
	if length < 0 {
		return 0, Malformed
	}
	elements := e.buffer(length)[:length]
	fill(elements, filler)
	return e.Heap.Construct(t, 0, elements), nil
}

func (e *Env) subarray(t *core.Type, array, start, length Word) (Word, error) {
	if !Within(start, length, e.Heap.Len(t, array)) {
		return 0, Malformed
	}
	return e.Heap.Construct(t, 0, e.appendElements(e.buffer(int64(length)), t, array, int(start), int(length))), nil
}

func (e *Env) appendArrays(t *core.Type, front, back Word) Word {
	m, n := e.Heap.Len(t, front), e.Heap.Len(t, back)
	elements := e.appendElements(e.buffer(int64(m+n)), t, front, 0, m)
	return e.Heap.Construct(t, 0, e.appendElements(elements, t, back, 0, n))
}

func (e *Env) appendElements(dst []Word, t *core.Type, array Word, start, length int) []Word {
	for i := range length {
		dst = append(dst, e.Heap.Element(t, array, start+i))
	}
	return dst
}

func (e *Env) bindings(t, mapType *core.Type, m Word) (Word, error) {
	pairs := e.buffer(int64(e.Heap.Len(mapType, m)))
	for key, value := range state.Entries(e.Heap, mapType, m) {
		if err := e.poll(len(pairs)); err != nil {
			return 0, err
		}
		pairs = append(pairs, e.construct(t.Args[0], 0, key, value))
	}
	return state.NewList(e.Heap, t, pairs), nil
}

func (e *Env) mapOfList(op *core.Primitive, listType *core.Type, list Word) (Word, error) {
	h, pairType, keysAndValues := e.Heap, listType.Args[0], e.buffer(2*int64(e.cells))
	for i := range e.cells {
		if err := e.poll(i); err != nil {
			return 0, err
		}
		pair := h.Field(listType, list, 0)
		keysAndValues = append(keysAndValues, h.Field(pairType, pair, 0), h.Field(pairType, pair, 1))
		list = h.Field(listType, list, 1)
	}
	if op.Op == core.MapOfList {
		return state.NewSortedMap(e.Context, h, op.Type, keysAndValues)
	}
	return state.NewMap(h, op.Type, keysAndValues), nil
}

func (e *Env) sort(t *core.Type, list Word) (Word, error) {
	e.Heap.Reserve(40 * int64(e.cells)) // for each item and its two places
	h, items := e.Heap, e.buffer(int64(e.cells))
	for i := range e.cells {
		if err := e.poll(i); err != nil {
			return 0, err
		}
		items, list = append(items, h.Field(t, list, 0)), h.Field(t, list, 1)
	}
	places, err := e.sorter.Sort(e.Context, h, e.order, items, 1)
	for i := len(places) - 1; i >= 0 && err == nil; i-- {
		list, err = e.construct(t, core.ConsTag, items[places[i].From], list), e.poll(i)
	}
	return list, err
}
