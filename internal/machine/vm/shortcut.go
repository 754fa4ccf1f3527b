package vm

import (
	"bytes"
	"strconv"

	"github.com/tarry/tarry/internal/core"
	b "github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/prim"
)

// shortcut does the commonest operations when nothing can go wrong: their operands are in range, and the fuel and the
// nursery suffice. It spares them the general code's charges and its calls through an interface.
func (m *Machine) shortcut(o *b.Operation, args []Word) (result Word, done bool) {
	switch h := m.heap; o.Primitive.Op {
	case core.StringConcat:
		length := 0
		for _, part := range args {
			length += heap.Length(part)
		}
		if m.affords(length, length) {
			result, into := h.NewString(length)
			for _, part := range args {
				into = into[copy(into, h.Bytes(part)):]
			}
			return result, true
		}
	case core.StringSub:
		text, start, length := h.Bytes(args[0]), args[1], args[2]
		if prim.Within(start, length, len(text)) && m.affords(int(length), int(length)) {
			return m.newText(text[start:][:length]), true
		}
	case core.StringIndex:
		if text, start := h.Bytes(args[0]), args[1]; start <= Word(len(text)) && int64(len(text)) <= m.fuel {
			if passed := bytes.IndexByte(text[start:], byte(args[2])); passed >= 0 {
				return start + Word(passed), m.affords(passed, 0)
			}
		}
	case core.StringOfInt:
		var digits [20]byte
		if m.affords(0, len(digits)) {
			return m.newText(strconv.AppendInt(digits[:0], int64(args[0]), 10)), true
		}
	case core.Compare, core.Less, core.LessEqual:
		if o.Types[0] == core.StringType && m.affords(min(heap.Length(args[0]), heap.Length(args[1])), 0) {
			return prim.Comparison(o.Primitive.Op, int64(h.CompareStrings(args[0], args[1])), 0), true
		}
	case core.MapFind, core.MapFindOpt, core.MapMem, core.MapAdd, core.MapRemove, core.MapPosition:
		return m.shortcutOnMap(o, args, core.MapHeight*(1+h.KeyBytes(o.Order, keyAmong(o, args))))
	case core.MapValueAt, core.MapInsertAt, core.MapReplaceAt, core.MapRemoveAt:
		return m.shortcutOnMap(o, args, core.MapHeight)
	}
	return 0, false
}

func (m *Machine) shortcutOnMap(o *b.Operation, args []Word, steps int) (result Word, done bool) {
	tree := args[len(args)-1]
	if heap.Entries(tree) == heap.MaxEntries || !m.affords(steps, m.heap.EditBytes(tree)) {
		return 0, false
	}
	var err error
	if o.Order != nil {
		result, err = m.applyByKey(o, args)
	} else {
		result, err = m.applyByPosition(o, args)
	}
	if err != nil {
		m.fuel += int64(steps)
	}
	return result, err == nil
}

// affords takes so many steps, if the fuel has them and the nursery has so many bytes.
func (m *Machine) affords(steps, bytes int) bool {
	if int64(steps) > m.fuel || bytes/8 >= len(m.heap.Words)-m.heap.Top {
		return false
	}
	m.fuel -= int64(steps)
	return true
}

func (m *Machine) newText(text []byte) Word {
	result, into := m.heap.NewString(len(text))
	copy(into, text)
	return result
}
