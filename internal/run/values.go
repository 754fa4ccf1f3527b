package run

import (
	"encoding/json"
	"math"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// MaxShown is the most bytes of JSON that one stored value is turned into.
const MaxShown = 4 * state.MaxMessage

// Stored supplies values from their stored form.
func Stored(data []byte, types ...*core.Type) state.Supplier {
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error { return state.ReadValues(h, types, data, into) })
}

// Build supplies values on a heap of their own, of the default size: a limit on JSON is none on its values, since {} may
// stand for a record of any number of fields. A nil Supplier supplies unit.
func Build(from state.Supplier, types ...*core.Type) (*state.Arena, []state.Word, error) {
	return build(state.DefaultMemory, from, types)
}

// Decode is Build for values in stored form. That needs no limit: it keeps its sharing, and so is about as large as they.
func Decode(data []byte, types ...*core.Type) (*state.Arena, []state.Word, error) {
	return build(math.MaxInt64, Stored(data, types...), types)
}

func build(limit int64, from state.Supplier, types []*core.Type) (h *state.Arena, values []state.Word, err error) {
	h, values = state.NewArena(limit), make([]state.Word, len(types))
	if from != nil {
		err = h.Build(func(h state.Heap) error { return from.Supply(h, values) })
	}
	return h, values, err
}

// Encode returns the stored form of what is supplied.
func Encode(from state.Supplier, types ...*core.Type) ([]byte, error) {
	h, values, err := Build(from, types...)
	if err != nil {
		return nil, err
	}
	return state.AppendValues(nil, h, types, values), nil
}

// Readable gives values as a task gets them. Those that JSON cannot carry become a string in OCaml's notation.
func Readable(h state.Heap, types []*core.Type, values []state.Word) json.RawMessage {
	text, err := jsonmap.AppendArgs(nil, h, types, values, MaxShown)
	if err == nil {
		return text
	}
	notation := ""
	for i, t := range types {
		notation += " " + state.Show(h, t, values[i], MaxShown)
	}
	return Quoted(notation[1:])
}

// ReadableData is Readable for values in stored form. If they are damaged it says so, as a string.
func ReadableData(data []byte, types ...*core.Type) json.RawMessage {
	h, values, err := Decode(data, types...)
	if err != nil {
		return Quoted(err.Error())
	}
	return Readable(h, types, values)
}

// Quoted returns text as a JSON string.
func Quoted(text string) json.RawMessage {
	raw, _ := json.Marshal(text) // every string has a form
	return raw
}
