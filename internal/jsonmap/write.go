package jsonmap

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarry/tarry/internal/calendar"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A writer appends one value. Each element and member is followed by a comma, which the closing bracket replaces.
type writer struct {
	poller
	heap            state.Heap
	out             []byte
	start, maxBytes int
	depth           int

	// While measuring.
	sizes   map[part]int
	dropped int
}

func (w *writer) room() int { return w.maxBytes - (len(w.out) - w.start) - w.dropped }

func (w *writer) finish(err error) ([]byte, error) {
	if err == nil && w.room() < 0 {
		err = tooLarge(w.maxBytes)
	}
	if err != nil {
		return w.out[:w.start], err
	}
	return w.out, nil
}

func (w *writer) open(bracket byte) error {
	if w.depth++; w.depth > MaxDepth {
		return TooDeep()
	}
	w.out = append(w.out, bracket)
	return nil
}

func (w *writer) close(bracket byte) {
	w.depth--
	if last := len(w.out) - 1; w.out[last] == ',' {
		w.out = w.out[:last]
	}
	w.out = append(w.out, bracket)
}

func (w *writer) element(index int, t *core.Type, v state.Word) error {
	if err := w.value(t, v); err != nil {
		return AtIndex(err, index)
	}
	w.out = append(w.out, ',')
	return nil
}

func (w *writer) member(key []byte, t *core.Type, v state.Word) error {
	if err := w.string(key); err != nil {
		return err
	}
	w.out = append(w.out, ':')
	if err := w.value(t, v); err != nil {
		return AtKey(err, string(key))
	}
	w.out = append(w.out, ',')
	return nil
}

func (w *writer) value(t *core.Type, v state.Word) error {
	if w.sizes != nil {
		return w.measure(t, v)
	}
	return w.write(t, v)
}

func (w *writer) write(t *core.Type, v state.Word) (err error) {
	if w.room() < 0 {
		return tooLarge(w.maxBytes)
	}
	if err := w.poll(); err != nil {
		return err
	}
	if n := len(w.out); cap(w.out)-n < n/16 { // append alone would grow a long slice by too little at a time
		w.out = slices.Grow(w.out, min(n, w.room()))
	}
	switch h := w.heap; {
	case t.Kind == core.IntKind:
		w.out = strconv.AppendInt(w.out, int64(v), 10)
	case t.Kind == core.StringKind:
		return w.string(h.Bytes(v))
	case t.Kind == core.FloatKind:
		return w.float(math.Float64frombits(v))
	case t.Kind == core.BoolKind:
		w.out = strconv.AppendBool(w.out, v != 0)
	case t.Kind == core.CharKind:
		return w.string([]byte{byte(v)})
	case t.Kind == core.UnitKind:
		w.out = append(w.out, "null"...)
	case t.Role == core.ListRole || t.Kind == core.ArrayKind:
		return w.sequence(t, v)
	case t.Role == core.SpanRole:
		w.out = append(calendar.AppendSpan(append(w.out, '"'), int64(h.Field(t, v, 0))), '"')
	case t.Role == core.InstantRole:
		text, standard := calendar.AppendInstant(append(w.out, '"'), int64(h.Field(t, v, 0)))
		if w.out = append(text, '"'); !standard {
			err = Errorf("a time outside the years 0 to 9999 has no form in JSON")
		}
	case t.Role == core.DecimalRole:
		w.out = append(state.DecimalOf(h, t, v).Append(append(w.out, '"')), '"')
	case t.Kind == core.TupleKind:
		return w.fields(t.Fields, func(i int) state.Word { return h.Field(t, v, i) })
	case t.Kind == core.VariantKind && t.Role != core.ClosureRole:
		return w.variant(t, v)
	case t.Kind == core.MapKind:
		return w.mapping(t, v)
	default:
		return Errorf("only plain data has a form in JSON")
	}
	return err
}

func (w *writer) string(text []byte) (err error) {
	if len(text) > w.room() {
		return tooLarge(w.maxBytes)
	}
	if w.out, err = jsontext.AppendQuote(w.out, text); err != nil {
		return Errorf("%s is not valid UTF-8, so it has no form in JSON", quote(text))
	}
	return nil
}

// float writes f so that it is read back as a float, and as the same one.
func (w *writer) float(f float64) error {
	if math.IsNaN(f) {
		return Errorf("the float nan has no form in JSON")
	}
	if math.IsInf(f, 0) {
		return Errorf("a float of infinity has no form in JSON")
	}
	start := len(w.out)
	if w.out = jsontext.AppendFloat(w.out, f, 64); !bytes.ContainsAny(w.out[start:], ".e") {
		w.out = append(w.out, ".0"...)
	}
	return nil
}

func (w *writer) sequence(t *core.Type, v state.Word) error {
	if err := w.open('['); err != nil {
		return err
	}
	index := 0
	for item := range state.Items(w.heap, t, v) {
		if err := w.element(index, t.Args[0], item); err != nil {
			return err
		}
		index++
	}
	w.close(']')
	return nil
}

// fields writes an object if they have names, and otherwise an array.
func (w *writer) fields(fields []core.Field, value func(int) state.Word) error {
	brackets := "[]"
	if named(fields) {
		brackets = "{}"
	}
	err := w.open(brackets[0])
	for i := 0; i < len(fields) && err == nil; i++ {
		if f := &fields[i]; f.Name != "" {
			err = w.member([]byte(f.Key), f.Type, value(i))
		} else {
			err = w.element(i, f.Type, value(i))
		}
	}
	w.close(brackets[1])
	return err
}

func (w *writer) variant(t *core.Type, v state.Word) error {
	h, tag := w.heap, w.heap.Tag(t, v)
	c := &t.Cases[tag]
	switch {
	case len(c.Fields) == 0 && nullable(t):
		return w.value(core.UnitType, 0)
	case len(c.Fields) == 0:
		return w.string([]byte(c.Name))
	case t.Role == core.JSONRole && tag == core.JSONObject:
		return w.jsonObject(t, h.Field(t, v, 0))
	case t.Role == core.JSONRole, t.Role == core.OptionRole && !nullable(t.Args[0]):
		return w.value(c.Fields[0].Type, h.Field(t, v, 0))
	}
	err := w.open('{')
	if err == nil {
		err = w.string([]byte(c.Name))
	}
	if err != nil {
		return err
	}
	w.out = append(w.out, ':')
	if len(c.Fields) == 1 && !named(c.Fields) {
		err = w.value(c.Fields[0].Type, h.Field(t, v, 0))
	} else {
		err = w.fields(c.Fields, func(i int) state.Word { return h.Field(t, v, i) })
	}
	if err != nil {
		return AtKey(err, c.Name)
	}
	w.close('}')
	return nil
}

func (w *writer) jsonObject(t *core.Type, members state.Word) error {
	if err := w.open('{'); err != nil {
		return err
	}
	h, list := w.heap, t.Cases[core.JSONObject].Fields[0].Type
	var keys keySet
	for pair := range state.Items(h, list, members) {
		key := h.Bytes(h.Field(list.Args[0], pair, 0))
		if !keys.add(key) {
			return repeatedKey(key)
		}
		if err := w.member(key, t, h.Field(list.Args[0], pair, 1)); err != nil {
			return err
		}
	}
	w.close('}')
	return nil
}

func (w *writer) mapping(t *core.Type, m state.Word) error {
	brackets := "[]"
	if isObject(t) {
		brackets = "{}"
	}
	if err := w.open(brackets[0]); err != nil {
		return err
	}
	pair, index := []core.Field{{Type: t.Args[0]}, {Type: t.Args[1]}}, 0
	for key, value := range state.Entries(w.heap, t, m) {
		var err error
		switch {
		case isObject(t):
			err = w.member(w.heap.Bytes(key), t.Args[1], value)
		case t.Role == core.SetRole:
			err = w.element(index, t.Args[0], key)
		default:
			if err = w.fields(pair, func(i int) state.Word { return [...]state.Word{key, value}[i] }); err != nil {
				err = AtIndex(err, index)
			}
			w.out = append(w.out, ',')
		}
		if err != nil {
			return err
		}
		index++
	}
	w.close(brackets[1])
	return nil
}
