package prim

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// writeJSON writes no more than a message may hold, since the text is built outside the heap.
func (e *Env) writeJSON(result, t *core.Type, v Word) (Word, error) {
	likely := int(min(2*e.bytes, state.MaxMessage))
	text, err := jsonmap.AppendContext(e.Context, slices.Grow(e.scratch(0), likely), e.Heap, t, v, state.MaxMessage)
	if err != nil {
		return e.refusal(result, err)
	}
	return e.construct(result, core.OkTag, e.copyOut(text)), nil
}

func (e *Env) readJSON(result *core.Type, text []byte) (Word, error) {
	v, err := jsonmap.ReadContext(e.Context, e.Heap, result.Args[0], text)
	if err != nil {
		return e.refusal(result, err)
	}
	return e.construct(result, core.OkTag, v), nil
}

// refusal hands the program an error about its data, and passes up the context's.
func (e *Env) refusal(result *core.Type, err error) (Word, error) {
	if done := e.Context.Err(); errors.Is(err, done) {
		return 0, done
	}
	return e.construct(result, core.ErrorTag, state.NewText(e.Heap, err.Error())), nil
}

// exceptionText writes an exception as OCaml's run time does, which knows no types: what it would hold unboxed
// is shown as an integer, and any other argument but a string or a float as an underscore.
func (e *Env) exceptionText(t *core.Type, v Word) Word {
	h := e.Heap
	kind := t.Cases[h.Tag(t, v)]
	length := int64(len(kind.Name))
	for i, field := range kind.Fields {
		if field.Type.Kind == core.StringKind {
			length += escapedLength(h.Bytes(h.Field(t, v, i)))
		}
	}
	text := append(e.scratch(length+32*int64(len(kind.Fields))), kind.Name...)
	separator := "("
	for i, field := range kind.Fields {
		text = e.appendArgument(append(text, separator...), field.Type, h.Field(t, v, i))
		separator = ", "
	}
	if len(kind.Fields) > 0 {
		text = append(text, ')')
	}
	return e.copyOut(text)
}

func (e *Env) appendArgument(dst []byte, t *core.Type, v Word) []byte {
	switch {
	case t.Kind == core.StringKind:
		return append(appendEscaped(append(dst, '"'), e.Heap.Bytes(v)), '"')
	case t.Kind == core.FloatKind:
		return appendDecimal(dst, math.Float64frombits(v))
	case t.Scalar():
		return strconv.AppendInt(dst, int64(v), 10)
	case t.Kind == core.VariantKind && t.Role != core.ExnRole:
		if tag := e.Heap.Tag(t, v); len(t.Cases[tag].Fields) == 0 {
			return strconv.AppendInt(dst, constantsAmong(t.Cases[:tag]), 10)
		}
	}
	return append(dst, '_')
}

func constantsAmong(cases []core.Case) (n int64) {
	for _, c := range cases {
		if len(c.Fields) == 0 {
			n++
		}
	}
	return n
}
