package bridge

import (
	"reflect"

	"github.com/tarry/tarry/internal/core"
)

// store emits what sets the Go value at an address, which is zero so far. It reports whether it can.
func (t *translator) store(v *value, n *node, to address) bool {
	defer t.release(t.mark())
	t.weight++
	switch {
	case v == nil || t.tired():
		return false
	case n.kind == wordKind && v.scalar():
		t.emit(instruction{opcode: moveWord, to: to, a: t.word(v)})
	case n.scalar() && v.scalar():
		t.emit(instruction{opcode: storeScalar, to: to, a: t.word(v), node: n})
	case n.kind == stringKind && v.text():
		t.emit(instruction{opcode: storeText, to: to, a: v.at})
	case n.kind == structKind:
		return t.storeParts(v, n.parts, to)
	case n.kind == pointerKind:
		return t.store(v, n.elem, t.allocateAt(n.elem.goType, to))
	case n.kind == anyKind || n.kind == objectKind:
		b := t.boxing(n.ml, v)
		if b == nil {
			return false
		}
		t.emit(instruction{opcode: storeBoxed, to: to, node: n, extras: &extras{boxing: b}})
	case n.slice() && n.ml.Role == core.ListRole:
		stored := t.each(v, func(item *value) bool {
			element := t.newBase()
			t.emit(instruction{opcode: growSlice, to: element, a: to, node: n})
			return t.store(item, n.elem, element)
		})
		t.emit(instruction{opcode: closeSlice, to: to})
		return stored
	case v.form == choiceForm:
		t.splitAndMeet(v, func(built *value) bool { return t.store(built, n, to) })
	case n.kind == optionKind && v.form == placeForm && v.node.kind == optionKind:
		pointee := t.newBase()
		defer t.label(t.emit(instruction{opcode: follow, to: pointee, a: v.at}))
		return t.store(t.parts(v.node.parts, pointee)[0], n.parts[0].node, t.allocateAt(n.parts[0].goType, to))
	case v.form != builtForm:
		return false
	case n.kind == timeKind || n.kind == durationKind:
		t.emit(instruction{opcode: storeTime, to: to, a: t.word(v.fields[0]), node: n})
	case n.kind == optionKind:
		return v.tag == core.NoneTag || t.storeParts(v, n.parts, t.allocateAt(n.parts[0].goType, to))
	case n.kind == oneOfKind && n.cases[v.tag].pointee == nil:
		return t.store(t.number(1), goBool, to.plus(n.cases[v.tag].offset))
	case n.kind == oneOfKind:
		c := n.cases[v.tag]
		return t.storeParts(v, c.parts, t.allocateAt(c.pointee, to.plus(c.offset)))
	default:
		return false
	}
	return true
}

func (t *translator) storeParts(v *value, parts []part, to address) bool {
	for i, part := range parts {
		if !t.store(t.field(v, i), part.node, to.plus(part.offset)) {
			return false
		}
	}
	return true
}

func (t *translator) allocate(goType reflect.Type) address {
	pointee := t.newBase()
	t.emit(instruction{opcode: allocate, to: pointee, extras: &extras{pointee: goType}})
	return pointee
}

func (t *translator) allocateAt(goType reflect.Type, pointer address) address {
	pointee := t.allocate(goType)
	t.emit(instruction{opcode: storeAddress, to: pointer, a: pointee})
	return pointee
}
