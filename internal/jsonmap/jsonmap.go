// Package jsonmap converts between JSON and the values of a program, directly on a machine's heap.
//
//	int, float, bool, string   an exact 64-bit number, a number, a boolean, a string
//	char, unit                 a one-letter string, null
//	list, array, set, tuple    an array
//	record                     an object; on input customerId also finds customer_id
//	option                     null or a missing field, else the value; {"Some": v} if that could itself be null
//	variant                    "Name", or {"Name": argument}: an array for several, an object for an inline record
//	map                        an object if its keys are strings, else an array of pairs
//	span, instant              a string such as "1h30m", an RFC 3339 string
//	decimal                    a string such as "12.50"; on input a number too, read exactly
//	Json.t                     itself
//
// Nothing is rounded or replaced: what has no faithful counterpart is an *Error that says where it is. Both
// directions recurse only on the nesting of the JSON, which MaxDepth limits.
package jsonmap

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// MaxDepth is the most arrays and objects that may lie within one another.
const MaxDepth = 10_000

// ErrTooLarge is wrapped by the error for JSON of more bytes than are allowed.
var ErrTooLarge = errors.New("the JSON is too large")

// Read builds the value of type t that text describes. A map that is not Natural stays in the order given.
func Read(h state.Heap, t *core.Type, text []byte) (state.Word, error) {
	return ReadContext(context.Background(), h, t, text)
}

// ReadContext is Read that gives up, with the context's error, soon after ctx is done.
func ReadContext(ctx context.Context, h state.Heap, t *core.Type, text []byte) (state.Word, error) {
	r := newReader(ctx, h, text)
	defer r.release()
	v, err := r.value(t)
	return v, r.finish(err)
}

// ReadArgs reads what the host supplies, which is limited to state.MaxMessage, and sets each element of into.
// One value stands for itself, several are an array, and none is null.
func ReadArgs(h state.Heap, types []*core.Type, text []byte, into []state.Word) (err error) {
	if len(text) > state.MaxMessage {
		return tooLarge(state.MaxMessage)
	}
	r := newReader(context.Background(), h, text)
	defer r.release()
	switch len(types) {
	case 0:
		_, err = r.value(core.UnitType)
	case 1:
		into[0], err = r.value(types[0])
	default:
		err = r.positional(fieldsOf(types))
		copy(into, r.stack)
	}
	return r.finish(err)
}

// Append appends v as one line of JSON, of at most maxBytes.
func Append(dst []byte, h state.Heap, t *core.Type, v state.Word, maxBytes int) ([]byte, error) {
	return AppendContext(context.Background(), dst, h, t, v, maxBytes)
}

// AppendContext is Append that gives up, with the context's error, soon after ctx is done.
func AppendContext(
	ctx context.Context, dst []byte, h state.Heap, t *core.Type, v state.Word, maxBytes int,
) ([]byte, error) {
	w := writer{poller: poller{ctx: ctx}, heap: h, out: dst, start: len(dst), maxBytes: maxBytes}
	if maxBytes > state.MaxMessage {
		return w.appendLarge(func(w *writer) error { return w.value(t, v) })
	}
	return w.finish(w.value(t, v))
}

// AppendArgs appends several values in the form that ReadArgs reads.
func AppendArgs(dst []byte, h state.Heap, types []*core.Type, values []state.Word, maxBytes int) ([]byte, error) {
	switch len(types) {
	case 0:
		return Append(dst, h, core.UnitType, 0, maxBytes)
	case 1:
		return Append(dst, h, types[0], values[0], maxBytes)
	}
	w := writer{poller: poller{ctx: context.Background()}, heap: h, out: dst, start: len(dst), maxBytes: maxBytes}
	return w.finish(w.fields(fieldsOf(types), func(i int) state.Word { return values[i] }))
}

func fieldsOf(types []*core.Type) []core.Field {
	fields := make([]core.Field, len(types))
	for i, t := range types {
		fields[i].Type = t
	}
	return fields
}

func tooLarge(limit int) error { return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit) }

// nullable reports whether null is among the forms of t, so that an option of t must wrap its values.
func nullable(t *core.Type) bool {
	return t.Kind == core.UnitKind || t.Role == core.OptionRole || t.Role == core.JSONRole
}

// isObject reports whether the map type t has the form of an object.
func isObject(t *core.Type) bool { return t.Role != core.SetRole && t.Args[0].Kind == core.StringKind }

// named reports whether fields are those of a record.
func named(fields []core.Field) bool { return len(fields) > 0 && fields[0].Name != "" }

// A poller looks at a context now and then.
type poller struct {
	ctx   context.Context
	calls uint
}

func (p *poller) poll() error {
	if p.calls++; p.calls%4096 != 0 {
		return nil
	}
	return p.ctx.Err()
}
