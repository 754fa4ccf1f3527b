package bridge

import (
	"encoding"
	stdjson "encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

var rawType = reflect.TypeFor[stdjson.RawMessage]()

// marshals reports whether goType has its own form in JSON or as text.
func marshals(goType reflect.Type) bool {
	switch reflect.Zero(reflect.PointerTo(goType)).Interface().(type) {
	case json.Marshaler, json.Unmarshaler, encoding.TextMarshaler, encoding.TextUnmarshaler:
		return true
	}
	return false
}

// shapeless reports whether goType is one of those in which Go holds JSON of no fixed shape.
func shapeless(goType reflect.Type) bool {
	if goType == rawType {
		return true
	}
	if goType.Kind() == reflect.Slice || goType.Kind() == reflect.Map {
		goType = goType.Elem()
	}
	return goType.Kind() == reflect.Interface && goType.NumMethod() == 0
}

// jsonOptions make the library agree with package jsonmap. Unlike encoding/json it never replaces bad UTF-8, and
// writes a nil slice as an empty one.
var jsonOptions = sync.OnceValue(func() json.Options {
	return json.JoinOptions(
		json.Deterministic(true),
		json.MatchCaseInsensitiveNames(true),
		json.WithMarshalers(json.JoinMarshalers(
			json.MarshalFunc(func(n stdjson.Number) ([]byte, error) { return stdjson.Marshal(n) }),
			json.MarshalToFunc(func(out *jsontext.Encoder, d time.Duration) error {
				return out.WriteToken(jsontext.String(d.Truncate(time.Microsecond).String()))
			}),
		)),
		json.WithUnmarshalers(json.JoinUnmarshalers(
			json.UnmarshalFunc(func(text []byte, n *stdjson.Number) error { return stdjson.Unmarshal(text, n) }),
			json.UnmarshalFromFunc(readNumber),
			json.UnmarshalFromFunc(readDuration),
		)),
	)
})

// readNumber keeps an integer exact where Go's type does not say what to expect.
func readNumber(in *jsontext.Decoder, into *any) error {
	if in.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	number, err := in.ReadToken()
	if err != nil {
		return err
	}
	if strings.ContainsAny(number.String(), ".e") {
		*into, err = number.Float()
	} else {
		*into, err = number.Int()
	}
	return err
}

func readDuration(in *jsontext.Decoder, into *time.Duration) error {
	text, err := in.ReadToken()
	if err == nil {
		*into, err = time.ParseDuration(text.String())
	}
	return err
}

// A meter is a buffer whose bytes count towards a copy's limit.
type meter struct {
	copier *Copier
	text   []byte
	err    error
}

func (m *meter) Write(p []byte) (int, error) {
	if m.err = m.copier.spend(len(p)); m.err != nil {
		return 0, m.err
	}
	m.text = append(m.text, p...)
	return len(p), nil
}

func (c *Copier) buildJSON(n *node, p unsafe.Pointer) (state.Word, error) {
	text, err := c.marshal(n, p)
	if err != nil {
		return 0, err
	}
	return jsonmap.ReadContext(c.ctx, c.heap, n.ml, text)
}

func (c *Copier) readJSON(n *node, v state.Word, p unsafe.Pointer) error {
	text, err := jsonmap.AppendContext(c.ctx, nil, c.heap, n.ml, v, c.left)
	if err != nil {
		return err
	}
	c.left -= len(text)
	return unmarshal(n, text, p)
}

// marshal returns the JSON of the Go value at p.
func (c *Copier) marshal(n *node, p unsafe.Pointer) ([]byte, error) {
	if n.goType == rawType {
		if text := *(*[]byte)(p); text != nil {
			return text, c.spend(len(text))
		}
		return []byte("null"), nil
	}
	out := meter{copier: c}
	err := json.MarshalWrite(&out, reflect.NewAt(n.goType, p).Interface(), jsonOptions())
	if out.err != nil {
		return nil, out.err
	}
	return out.text, asValueError(err)
}

// unmarshal sets the Go value at p from text, which it may keep.
func unmarshal(n *node, text []byte, p unsafe.Pointer) error {
	if n.goType == rawType {
		*(*[]byte)(p) = text
		return nil
	}
	target := n.at(p)
	target.SetZero()
	return asValueError(json.Unmarshal(text, target.Addr().Interface(), jsonOptions()))
}

func asValueError(err error) error {
	if err == nil {
		return nil
	}
	return jsonmap.Errorf("%v", err)
}
