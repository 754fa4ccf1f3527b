package heap

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A cell, which is a variable or a fiber, is the one kind of value that changes. An old one may then point into the
// nursery, so it is remembered until the next collection.
const (
	cellNumber = iota
	cellStatus
	cellKey
	cellValue

	// CellWords is the size of a cell.
	CellWords

	remembered Word = 1 << 8 // in its status
)

func cellFields(t *core.Type) []core.Field {
	return []core.Field{
		cellNumber: {Type: core.IntType}, cellStatus: {Type: core.IntType},
		cellKey: {Type: core.StringType}, cellValue: {Type: t.Args[0]},
	}
}

// NewCell implements state.Cells.
func (h *Heap) NewCell(t *core.Type, number int64, key Word) Word {
	if number >= 0 {
		key = 0
	}
	return h.Construct(t, 0, []Word{cellNumber: Word(number), cellKey: key, cellValue: 0})
}

// Cell implements state.Cells.
func (h *Heap) Cell(_ *core.Type, v Word) state.Cell {
	return state.Cell{Number: h.CellNumber(v), Key: h.Words[Index(v)+cellKey], Content: h.Content(v)}
}

// CellNumber returns the Number of a Cell.
func (h *Heap) CellNumber(v Word) int64 { return int64(h.Words[Index(v)+cellNumber]) }

// Content returns the Content of a Cell.
func (h *Heap) Content(v Word) state.Content {
	words := h.Words[Index(v):][:CellWords]
	return state.Content{Status: state.Status(words[cellStatus] &^ remembered), Value: words[cellValue]}
}

// Assign implements state.Cells.
func (h *Heap) Assign(t *core.Type, v Word, content state.Content) {
	words := h.Words[Index(v):][:CellWords]
	words[cellStatus], words[cellValue] = words[cellStatus]&remembered|Word(content.Status), content.Value
	if Index(v) < h.old && !t.Args[0].Scalar() && words[cellStatus]&remembered == 0 {
		words[cellStatus] |= remembered
		h.assigned = append(h.assigned, Index(v))
	}
	if h.tracker != nil {
		h.tracker.Assigned(h.CellNumber(v))
	}
}

// traceAssigned takes the remembered cells as roots, unless they are being collected themselves.
func (h *Heap) traceAssigned(pass Pass) {
	for _, at := range h.assigned {
		if h.Words[at+cellStatus] &^= remembered; !pass.All {
			h.Words[at+cellValue] = h.Forward(h.Words[at+cellValue])
		}
	}
	if pass.Last {
		h.assigned = h.assigned[:0]
	}
}
