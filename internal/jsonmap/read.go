package jsonmap

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tarry/tarry/internal/calendar"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/decimal"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
)

func (r *reader) value(t *core.Type) (state.Word, error) {
	if err := r.poll(); err != nil {
		return 0, err
	}
	switch {
	case t.Kind <= core.StringKind:
		return r.basic(t)
	case t.Role == core.ListRole || t.Kind == core.ArrayKind:
		return r.sequence(t)
	case t.Role == core.OptionRole:
		return r.option(t)
	case t.Role == core.JSONRole:
		return r.json(t)
	case t.Role == core.SpanRole:
		return r.time(t, `a span of whole microseconds, such as "1h30m"`, calendar.ParseSpan)
	case t.Role == core.InstantRole:
		return r.time(t, `a time with its zone, such as "2030-01-31T09:00:00Z"`, calendar.ParseInstant)
	case t.Role == core.DecimalRole:
		return r.decimal(t)
	case t.Kind == core.TupleKind:
		return r.fields(t, 0)
	case t.Kind == core.VariantKind && t.Role != core.ClosureRole:
		return r.variant(t)
	case t.Kind == core.MapKind:
		return r.mapping(t)
	}
	return 0, Errorf("only plain data has a form in JSON")
}

func (r *reader) pushValue(t *core.Type) error {
	v, err := r.value(t)
	r.push(v)
	return err
}

// construct builds a tuple or a case of one field.
func (r *reader) construct(t *core.Type, tag int, field state.Word) state.Word {
	r.push(field)
	return r.heap.Construct(t, tag, r.pop(len(r.stack)-1))
}

var basicForms = [...]string{
	core.UnitKind: "null", core.BoolKind: "a bool", core.CharKind: "a char (a string of one ASCII letter)",
	core.IntKind: "an int", core.FloatKind: "a float", core.StringKind: "a string",
}

func (r *reader) basic(t *core.Type) (state.Word, error) {
	found, err := r.tokens.ReadValue()
	if err != nil {
		return 0, err
	}
	switch kind := found.Kind(); {
	case t.Kind == core.IntKind && kind == '0':
		if n, ok := parseInt(found); ok {
			return state.Word(n), nil
		}
		if integral(found) {
			return 0, mismatch("an int that fits in 64 bits", found)
		}
	case t.Kind == core.StringKind && kind == '"':
		return state.NewText(r.heap, unquote(found)), nil
	case t.Kind == core.FloatKind && kind == '0':
		return parseFloat(found)
	case t.Kind == core.BoolKind && kind == 't':
		return 1, nil
	case t.Kind == core.BoolKind && kind == 'f', t.Kind == core.UnitKind && kind == 'n':
		return 0, nil
	case t.Kind == core.CharKind && kind == '"':
		if text := unquote(found); len(text) == 1 {
			return state.Word(text[0]), nil
		}
	}
	return 0, mismatch(basicForms[t.Kind], found)
}

func integral(number []byte) bool { return !bytes.ContainsAny(number, ".eE") }

// parseInt reads a JSON number, if it is written as an integer and fits.
func parseInt(number []byte) (int64, bool) {
	digits, limit := number, uint64(math.MaxInt64)
	if number[0] == '-' {
		digits, limit = number[1:], limit+1
	}
	var n uint64
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = 10*n + uint64(digit-'0')
	}
	const mostDigits = 19 // so many cannot wrap a uint64
	if len(digits) > mostDigits || n > limit {
		return 0, false
	}
	if number[0] == '-' {
		n = -n
	}
	return int64(n), true
}

func parseFloat(number []byte) (state.Word, error) {
	f, err := strconv.ParseFloat(string(number), 64)
	if err != nil {
		return 0, mismatch("a number within the range of a float", number)
	}
	return math.Float64bits(f), nil
}

// decimal reads a string, or a number as it was written.
func (r *reader) decimal(t *core.Type) (state.Word, error) {
	found, err := r.tokens.ReadValue()
	if err != nil {
		return 0, err
	}
	text := []byte(found)
	if found.Kind() == '"' {
		text = unquote(found)
	}
	d, ok := decimal.Parse(text)
	if !ok {
		return 0, mismatch(`a decimal such as "12.50", of at most 38 digits`, found)
	}
	high, low, places := d.Words()
	r.push(high)
	r.push(low)
	r.push(places)
	return r.heap.Construct(t, 0, r.pop(len(r.stack)-len(t.Fields))), nil
}

func (r *reader) time(t *core.Type, expected string, parse func(string) (int64, bool)) (state.Word, error) {
	text, err := r.string(expected)
	if err != nil {
		return 0, err
	}
	micros, ok := parse(string(text))
	if !ok {
		return 0, Errorf("expected %s, found the string %s", expected, quote(text))
	}
	return r.construct(t, 0, state.Word(micros)), nil
}

func (r *reader) sequence(t *core.Type) (state.Word, error) {
	base := len(r.stack)
	var list state.LongList
	err := r.elements("an array", func() error {
		if len(r.stack)-base == state.ListPart && t.Kind != core.ArrayKind {
			list.Add(r.heap, r.pop(base))
		}
		return r.pushValue(t.Args[0])
	})
	if err != nil {
		return 0, err
	} else if t.Kind == core.ArrayKind {
		return r.heap.Construct(t, 0, r.pop(base)), nil
	}
	return list.Build(r.heap, t, r.pop(base)), nil
}

func (r *reader) option(t *core.Type) (state.Word, error) {
	if r.tokens.PeekKind() == 'n' {
		return r.heap.Construct(t, core.NoneTag, nil), r.skip()
	}
	if !nullable(t.Args[0]) {
		return r.fields(t, core.SomeTag)
	}
	const expected = `null or {"Some": ...}`
	name, err := r.openCase(expected)
	if err != nil {
		return 0, err
	}
	if string(name) != "Some" {
		return 0, Errorf("expected %s, found an object with the key %s", expected, quote(name))
	}
	return r.closeCase(t, core.SomeTag)
}

func (r *reader) variant(t *core.Type) (state.Word, error) {
	var name []byte
	var err error
	kind := r.tokens.PeekKind()
	switch kind {
	case '"':
		name, err = r.string("")
	case '{':
		name, err = r.openCase("an object with the name of a case as its one key")
	default:
		err = r.unexpected(caseForms(t))
	}
	if err != nil {
		return 0, err
	}
	for tag := range t.Cases {
		c := &t.Cases[tag]
		switch {
		case c.Name != string(name):
		case kind == '"' && len(c.Fields) == 0:
			return r.heap.Construct(t, tag, nil), nil
		case kind == '"':
			return 0, Errorf("expected %s, found the string %s", caseForm(c), quote(name))
		case len(c.Fields) == 0:
			return 0, Errorf("expected %s, which has no argument, found an object", caseForm(c))
		default:
			return r.closeCase(t, tag)
		}
	}
	return 0, UnknownCase(t, name)
}

// openCase reads the start of {"Name": argument}.
func (r *reader) openCase(expected string) (name []byte, err error) {
	if err := r.enter('{', expected); err != nil {
		return nil, err
	}
	if r.tokens.PeekKind() == '}' {
		return nil, Errorf("expected %s, found an empty object", expected)
	}
	return r.string("a key")
}

// closeCase reads the rest of {"Name": argument}.
func (r *reader) closeCase(t *core.Type, tag int) (state.Word, error) {
	v, err := r.fields(t, tag)
	if err != nil {
		return 0, AtKey(err, t.Cases[tag].Name)
	}
	if r.tokens.PeekKind() == '}' {
		return v, r.skip()
	}
	key, err := r.string("a key")
	if err != nil {
		return 0, err
	}
	return 0, Errorf("expected %s alone, found the key %s too", caseForm(&t.Cases[tag]), quote(key))
}

func caseForm(c *core.Case) string {
	if len(c.Fields) == 0 {
		return strconv.Quote(c.Name)
	}
	return fmt.Sprintf("{%q: ...}", c.Name)
}

func caseForms(t *core.Type) string {
	forms := make([]string, len(t.Cases))
	for tag := range t.Cases {
		forms[tag] = caseForm(&t.Cases[tag])
	}
	return oneOf(forms)
}

// UnknownCase returns the error for a name that is not among the cases of t.
func UnknownCase(t *core.Type, name []byte) error {
	names := make([]string, len(t.Cases))
	for tag, c := range t.Cases {
		names[tag] = c.Name
	}
	hint := ""
	if near := diag.Nearest(string(name), names); near != "" {
		hint = fmt.Sprintf("; did you mean %q?", near)
	}
	return Errorf("expected %s, found the unknown case %s%s", caseForms(t), quote(name), hint)
}

// fields reads a tuple, or the argument of a case.
func (r *reader) fields(t *core.Type, tag int) (state.Word, error) {
	var err error
	base := len(r.stack)
	switch fields := t.FieldsOf(tag); {
	case named(fields):
		err = r.record(fields)
	case len(fields) == 1 && t.Kind == core.VariantKind:
		err = r.pushValue(fields[0].Type)
	default:
		err = r.positional(fields)
	}
	if err != nil {
		return 0, err
	}
	return r.heap.Construct(t, tag, r.pop(base)), nil
}

// positional pushes the elements of an array that has one for each field.
func (r *reader) positional(fields []core.Field) error {
	expected := func() string { return fmt.Sprintf("an array of %d elements", len(fields)) }
	if r.tokens.PeekKind() != '[' {
		return r.unexpected(expected())
	}
	count := 0
	err := r.elements("", func() error {
		if count++; count > len(fields) {
			return r.tokens.SkipValue()
		}
		return r.pushValue(fields[count-1].Type)
	})
	if err == nil && count != len(fields) {
		return Errorf("expected %s, found one of %d", expected(), count)
	}
	return err
}

func (r *reader) mapping(t *core.Type) (state.Word, error) {
	var err error
	base := len(r.stack)
	switch {
	case t.Role == core.SetRole:
		err = r.elements("an array", func() error {
			err := r.pushValue(t.Args[0])
			r.push(0)
			return err
		})
	case isObject(t):
		err = r.members("an object", func(key []byte) error {
			r.push(state.NewText(r.heap, key))
			return r.pushValue(t.Args[1])
		})
	default:
		pair := fieldsOf(t.Args)
		err = r.elements("an array of pairs", func() error { return r.positional(pair) })
	}
	if err != nil {
		return 0, err
	}
	entries, key := r.pop(base), t.Args[0]
	sorted, repeat := entries, -1
	if key.Flat() {
		sorted, repeat, err = state.SortEntries(r.ctx, r.heap, key, entries)
	} else if t.Role != core.SetRole {
		repeat = r.firstRepeat(key, entries)
	}
	switch {
	case err != nil:
		return 0, err
	case repeat >= 0 && isObject(t):
		return 0, repeatedKey(r.heap.Bytes(entries[2*repeat]))
	case repeat >= 0 && t.Role != core.SetRole:
		shown := state.Show(r.heap, key, entries[2*repeat], maxQuoted)
		return 0, AtIndex(Errorf("duplicate key: %s appears twice", shown), repeat)
	case t.Natural:
		entries = sorted
	}
	return state.NewMap(r.heap, t, entries), nil
}

// firstRepeat returns the position of the first entry whose key is written just as an earlier one is, or -1.
func (r *reader) firstRepeat(key *core.Type, entries []state.Word) int {
	seen := make(map[string]bool, len(entries)/2)
	var text []byte
	for entry := range slices.Chunk(entries, 2) {
		// What was just read can be written.
		if text, _ = Append(text[:0], r.heap, key, entry[0], math.MaxInt); seen[string(text)] {
			return len(seen)
		}
		seen[string(text)] = true
	}
	return -1
}

// json reads any value as a Json.t.
func (r *reader) json(t *core.Type) (state.Word, error) {
	switch r.tokens.PeekKind() {
	case 'n':
		return r.heap.Construct(t, core.JSONNull, nil), r.skip()
	case 't', 'f':
		return r.fields(t, core.JSONBool)
	case '"':
		return r.fields(t, core.JSONString)
	case '[':
		return r.fields(t, core.JSONList)
	case '{':
		return r.jsonObject(t)
	}
	number, err := r.tokens.ReadValue()
	if err != nil {
		return 0, err
	}
	if n, ok := parseInt(number); ok {
		return r.construct(t, core.JSONInt, state.Word(n)), nil
	}
	f, err := parseFloat(number)
	if err != nil {
		return 0, err
	}
	// Some encoders write a large float as an integer. Any other long integer would lose digits.
	if integral(number) && strconv.FormatFloat(math.Float64frombits(f), 'f', -1, 64) != string(number) {
		return 0, mismatch("an integer that fits in 64 bits", number)
	}
	return r.construct(t, core.JSONFloat, f), nil
}

func (r *reader) jsonObject(t *core.Type) (state.Word, error) {
	list := t.Cases[core.JSONObject].Fields[0].Type
	base := len(r.stack)
	var keys keySet
	err := r.members("", func(key []byte) error {
		if !keys.add(key) {
			return repeatedKey(key)
		}
		r.push(state.NewText(r.heap, key))
		if err := r.pushValue(t); err != nil {
			return err
		}
		r.push(r.heap.Construct(list.Args[0], 0, r.pop(len(r.stack)-2)))
		return nil
	})
	if err != nil {
		return 0, err
	}
	return r.construct(t, core.JSONObject, state.NewList(r.heap, list, r.pop(base))), nil
}
