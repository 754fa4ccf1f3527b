package bridge

import (
	"slices"

	"github.com/tarry/tarry/internal/machine/state"
)

// slotLike returns a place in the frame that can hold v and values like it. Where paths meet, the slot for a built case
// is open to other cases. A loop's code is made before its later values are known, so there it is v itself.
func (t *translator) slotLike(v *value, open bool) *value {
	switch end := v.end(); {
	case end.linked() && open:
		return &value{form: placeForm, node: end.node, at: baseAt(t.bases.keep())}
	case v.pinned() && !open || v.form == tableForm || t.tired():
		return v
	case v.scalar():
		return &value{at: wordAt(t.words.keep())}
	case v.text():
		return t.place(plainText, textAt(t.frameTexts.keep()))
	case v.form == builtForm && v.tag == tupleTag:
		return t.slotsForFields(v, open)
	case v.pinned():
		return &value{form: openForm, at: wordAt(t.words.keep())}
	}
	slot := &value{form: placeForm, node: v.node, at: baseAt(t.bases.keep())}
	if v.node.kind == sequenceKind {
		slot.index = wordAt(t.words.keep())
	}
	return slot
}

func (t *translator) slotsForFields(built *value, open bool) *value {
	slot := &value{form: builtForm, ml: built.ml, tag: built.tag}
	for _, field := range built.fields {
		slot.fields = append(slot.fields, t.slotLike(field, open))
	}
	return slot
}

// letGo makes a slot temporary, once nothing more will be added to it.
func (t *translator) letGo(slot *value) {
	if slot.pinned() || t.tired() { // then it is not a slot at all
		return
	}
	for _, field := range slot.fields {
		t.letGo(field)
	}
	switch {
	case slot.form == builtForm:
	case slot.text():
		t.frameTexts.temporary = append(t.frameTexts.temporary, int(slot.at.offset/textSize))
	case slot.form != placeForm:
		t.words.temporary = append(t.words.temporary, int(slot.at.offset/wordSize))
	case slot.node.kind == sequenceKind:
		t.words.temporary = append(t.words.temporary, int(slot.index.offset/wordSize))
		fallthrough
	default:
		t.bases.temporary = append(t.bases.temporary, int(slot.at.base-fixedBases))
	}
}

// close turns the open slots within v into choices.
func (v *value) close() {
	if v.form == openForm {
		v.form, v.size = choiceForm, 1
	}
	for _, field := range v.fields {
		field.close()
		v.size = min(v.size+field.size, maxEffort)
	}
}

// pointsOut reports whether v holds a Go value that is more than a scalar or a string.
func (v *value) pointsOut() bool {
	return v.form == placeForm && !v.text() || slices.ContainsFunc(v.fields, (*value).pointsOut)
}

// fill sets slots to values, all at once, and reports whether they fit. If not, it sets none.
func (t *translator) fill(slots, values []*value) bool {
	defer t.release(t.mark())
	var moves []instruction
	for i, slot := range slots {
		if !t.addMoves(&moves, slot, values[i]) {
			return false
		}
	}
	// A move whose source an earlier one would overwrite is made by way of a temporary.
	for i := range moves {
		move := &moves[i]
		if slices.ContainsFunc(moves[:i], func(earlier instruction) bool {
			return earlier.to == move.a || earlier.opcode == point && earlier.to.base == move.a.base
		}) {
			aside := *move
			switch move.opcode {
			case point:
				aside.to = t.newBase()
			case moveText:
				aside.to = textAt(t.frameTexts.borrow())
			default:
				aside.to = wordAt(t.words.borrow())
			}
			t.emit(aside)
			move.a = aside.to
		}
	}
	t.code = append(t.code, moves...)
	return true
}

func (t *translator) addMoves(moves *[]instruction, slot, v *value) bool {
	move := func(opcode opcode, to, from address) {
		if to != from {
			*moves = append(*moves, instruction{opcode: opcode, to: to, a: from})
		}
	}
	switch {
	case v == nil || t.tired():
		return false
	case slot == v:
	case slot.pinned():
		return false
	case slot.form == wordForm && v.scalar():
		move(moveWord, slot.at, t.word(v))
	case slot.text() && v.text():
		move(moveText, slot.at, v.at)
	case slot.form == builtForm:
		for i, field := range slot.fields {
			if !t.addMoves(moves, field, t.field(v, i)) {
				return false
			}
		}
	case slot.form == openForm && v.form == builtForm:
		move(moveWord, slot.at, t.number(state.Word(v.tag)).at)
		return t.addMoves(moves, t.slotForCase(slot, v), v)
	case slot.form == openForm && v.form == choiceForm && !v.pointsOut():
		// The fields of every case are moved, which is safe since nothing is read through a pointer that may be unset.
		move(moveWord, slot.at, v.at)
		return !slices.ContainsFunc(v.fields, func(built *value) bool {
			return !t.addMoves(moves, t.slotForCase(slot, built), built)
		})
	case slot.linked():
		if v = t.link(slot.node, v, t.newBase()); v == nil {
			return false
		}
		move(point, slot.at, v.at)
	case slot.form == placeForm && v.form == placeForm && slot.node == v.node:
		move(point, slot.at, v.at)
		move(moveWord, slot.index, v.index)
	default:
		return false
	}
	return true
}

func (t *translator) slotForCase(open, built *value) *value {
	i := slices.IndexFunc(open.fields, func(known *value) bool { return known.tag == built.tag })
	if i < 0 {
		i, open.fields = len(open.fields), append(open.fields, t.slotsForFields(built, true))
	}
	return open.fields[i]
}
