package bridge

// A machine has computed the globals, so they are constants here. A map or an array of flat values becomes a column of
// constants for each field, and a map's keys become a Go map to the rows.

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A table or a string that is copied from the machine takes one of the effort for so many words.
const wordsPerEffort = 2

func (t *translator) global(g *core.Global) *value {
	if t.globals[g] == nil {
		t.globals[g] = t.constant(g.Init.Result, t.machine.Globals()[g.ID])
	}
	return t.globals[g]
}

func (t *translator) constant(of *core.Type, v state.Word) *value {
	switch h := t.machine.Heap(); {
	case of.Scalar():
		return t.number(v)
	case of.Kind == core.StringKind:
		if t.effort += len(h.Bytes(v)) / (8 * wordsPerEffort); t.effort > maxEffort {
			return t.text("") // the translation has failed
		}
		return t.text(string(h.Bytes(v)))
	case enumeration(of):
		return t.number(state.Word(h.Tag(of, v)))
	case (of.Kind == core.TupleKind || of.Kind == core.VariantKind) && !t.tired():
		tag, types := 0, of.Fields
		if of.Kind == core.VariantKind {
			tag = h.Tag(of, v)
			types = of.Cases[tag].Fields
		}
		fields := make([]*value, len(types))
		for i, field := range types {
			fields[i] = t.constant(field.Type, h.Field(of, v, i))
		}
		return t.construct(of, tag, fields)
	}
	return &value{form: tableForm, ml: of, word: v, size: 1}
}

// inTable translates an operation whose first or last operand is a table. It returns nil if it cannot.
func (t *translator) inTable(op core.Op, first, last *value) *value {
	h := t.machine.Heap()
	switch op {
	case core.ArrayLength, core.MapSize:
		return t.number(state.Word(h.Len(first.ml, first.word)))
	case core.ArrayGet:
		if last.scalar() && t.canCopy(first) {
			return t.row(first.ml.Args[0], slices.Collect(state.Items(h, first.ml, first.word)), t.word(last))
		}
	case core.MapMem, core.MapFind, core.MapFindOpt:
		if last.ml.Args[0] != core.FloatType && (first.scalar() || first.text()) && t.canCopy(last) {
			return t.lookUp(op, first, last)
		}
	}
	return nil
}

func (t *translator) canCopy(table *value) bool {
	rows := t.machine.Heap().Len(table.ml, table.word)
	t.effort += rows / wordsPerEffort
	return rows > 0 && !t.tired()
}

func (t *translator) lookUp(op core.Op, key, table *value) *value {
	h, in := t.machine.Heap(), instruction{opcode: lookUp, a: key.at, extras: new(extras)}
	if key.text() {
		in.textRows = map[string]state.Word{}
	} else {
		in.a, in.wordRows = t.word(key), map[state.Word]state.Word{}
	}
	items := make([]state.Word, 1)
	for k, item := range state.Entries(h, table.ml, table.word) {
		if row := state.Word(len(items)); enumeration(table.ml.Args[0]) {
			in.wordRows[state.Word(h.Tag(table.ml.Args[0], k))] = row
		} else if !key.text() {
			in.wordRows[k] = row
		} else if t.effort += len(h.Bytes(k)) / (8 * wordsPerEffort); t.effort <= maxEffort {
			in.textRows[string(h.Bytes(k))] = row
		}
		items = append(items, item)
	}
	items[0] = items[1] // the row of a missing key is fetched, and not used
	row := t.compute(in)
	found := t.compare(lessInts, t.number(0).at, row.at)
	return t.searched(op, found, func() *value { return t.row(table.ml.Args[1], items, row.at) })
}

// row returns the item at an index, which gives up if it is out of range. It returns nil unless the items are flat.
func (t *translator) row(of *core.Type, items []state.Word, index address) *value {
	if t.effort += len(items) / wordsPerEffort; t.tired() {
		return nil
	}
	if of.Kind == core.TupleKind {
		fields, column := make([]*value, len(of.Fields)), make([]state.Word, len(items))
		for i, field := range of.Fields {
			for j, item := range items {
				column[j] = t.machine.Heap().Field(of, item, i)
			}
			if fields[i] = t.row(field.Type, column, index); fields[i] == nil {
				return nil
			}
		}
		return t.construct(of, 0, fields)
	}
	in := instruction{opcode: inColumn, to: t.newBase(), b: index, span: uint64(len(items)), size: wordSize}
	if of.Kind == core.StringKind {
		in.size = textSize
	} else if !of.Scalar() && !enumeration(of) {
		return nil
	}
	first := t.constant(of, items[0])
	for _, item := range items[1:] {
		t.constant(of, item)
	}
	in.a, first.at = first.at, in.to
	t.emit(in)
	return first
}
