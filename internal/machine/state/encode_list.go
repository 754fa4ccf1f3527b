package state

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A list is written from its last cell to its first, so the way there must be kept. These keep little of it.

// cellsPerMark is how many cells of a list of scalars are found again from one that is kept.
const cellsPerMark = 256

// minCellBytes is the least that a cell takes: its type, its tag and its two items.
const minCellBytes = 4

// continueList deals with the tail of the innermost open object, which is a cell that has not been written. It takes
// that object's place, so a long list needs no room but its items.
func (e *encoder) continueList(top *openObject, cell Word) {
	h, t := e.heap, top.shape.Type
	if top.before >= cellsPerMark && t.Args[0].Scalar() {
		resolved := e.writeScalars(top.shape, cell)
		e.items[top.base+1] = resolved
		return
	}
	if len(e.items)+2 > cap(e.items) {
		e.items = slices.Grow(e.items, len(e.items))
	}
	top.base, top.before = len(e.items), top.before+1
	e.items = append(e.items, h.Field(t, cell, 0), h.Field(t, cell, 1))
}

// writeScalars writes the cells of a list of scalars, up to one that has been written, and returns it resolved.
func (e *encoder) writeScalars(s *shape, list Word) uint64 {
	h, t := e.heap, s.Type
	var marks []Word
	length, resolved := 0, uint64(2*core.NilTag+1)
	for ; h.Tag(t, list) == core.ConsTag; length, list = length+1, h.Field(t, list, 1) {
		if number := e.find(s, list); number > 0 {
			resolved = 2 * uint64(number)
			break
		}
		if length%cellsPerMark == 0 {
			marks = append(marks, list)
		}
	}
	if e.equal == nil {
		e.out = slices.Grow(e.out, length*(minCellBytes+1)) // so that it seldom has to grow again
	}
	var cells [cellsPerMark]Word
	object := openObject{shape: s, head: core.ConsTag, base: len(e.items)}
	for i, cell := range slices.Backward(marks) {
		stretch := cells[:min(cellsPerMark, length-i*cellsPerMark)]
		for j := range stretch {
			stretch[j], cell = cell, h.Field(t, cell, 1)
		}
		for _, object.value = range slices.Backward(stretch) {
			e.items = append(e.items[:object.base], h.Field(t, object.value, 0), resolved)
			resolved = e.writeObject(&object)
		}
	}
	e.items = e.items[:object.base]
	return resolved
}
