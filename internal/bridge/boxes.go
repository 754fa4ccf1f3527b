package bridge

// A result that goes in an interface has the form that decoding its JSON would give, but is mostly made without the text.

import (
	"math"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// boxScalar returns a word of a boxable type, or the tag of an enumeration, as Go holds JSON.
func boxScalar(t *core.Type, v state.Word) any {
	switch t.Kind {
	case core.BoolKind:
		return v != 0
	case core.IntKind:
		return int64(v)
	case core.FloatKind:
		return math.Float64frombits(v)
	case core.VariantKind:
		return t.Cases[v].Name
	}
	return nil
}

func boxable(t *core.Type) bool { return t.Scalar() && t.Kind != core.CharKind }

func plainTuple(t *core.Type) bool { return t.Kind == core.TupleKind && t.Role == core.NoRole }

func plainRecord(t *core.Type) bool { return plainTuple(t) && t.Record() }

func plainVariant(t *core.Type) bool {
	return t.Kind == core.VariantKind && (t.Role == core.NoRole || t.Role == core.ResultRole) || jsonmap.Bare(t)
}

// sizeOfCase is what a boxed tuple or case counts towards the limit. A Go map is larger than its text.
func sizeOfCase(t *core.Type, fields int) int {
	if fields == 0 || t.Role == core.OptionRole {
		return 0
	}
	return 8 + 4*fields
}

// readAny returns v as Go holds its JSON.
func (c *Copier) readAny(t *core.Type, v state.Word) (any, error) {
	switch h := c.heap; {
	case boxable(t):
		return boxScalar(t, v), nil
	case t.Kind == core.StringKind:
		if err := c.spend(len(h.Bytes(v))); err != nil {
			return nil, err
		}
		return string(h.Bytes(v)), nil
	case plainTuple(t):
		return c.readFields(t, 0, v)
	case plainVariant(t):
		return c.readFields(t, h.Tag(t, v), v)
	case t.Role == core.ListRole || t.Kind == core.ArrayKind:
		return c.readItems(t, v)
	}
	var result any
	err := c.readJSON(&node{ml: t, goType: anyType}, v, unsafe.Pointer(&result))
	return result, err
}

func (c *Copier) readFields(t *core.Type, tag int, v state.Word) (any, error) {
	fields := t.FieldsOf(tag)
	if err := c.descend(sizeOfCase(t, len(fields))); err != nil {
		return nil, err
	}
	items := make([]any, 0, fewFields)
	for i := range fields {
		item, err := c.readAny(fields[i].Type, c.heap.Field(t, v, i))
		if err != nil {
			return nil, locateField(err, t, tag, i)
		}
		items = append(items, item)
	}
	c.depth--
	return boxCase(t, tag, items), nil
}

func locateField(err error, t *core.Type, tag, i int) error {
	if fields := t.FieldsOf(tag); fields[i].Name != "" {
		err = jsonmap.AtKey(err, fields[i].Key)
	} else if len(fields) > 1 {
		err = jsonmap.AtIndex(err, i)
	}
	if t.Kind == core.VariantKind && !jsonmap.Bare(t) {
		err = jsonmap.AtKey(err, t.Cases[tag].Name)
	}
	return err
}

// fewFields is how many are gathered on the stack.
const fewFields = 8

// boxCase returns a plain tuple or case with these fields. It does not keep items.
func boxCase(t *core.Type, tag int, items []any) any {
	switch option := t.Role == core.OptionRole; {
	case t.Kind == core.TupleKind:
		return boxFields(t.Fields, items)
	case option && tag == core.NoneTag:
		return nil
	case option:
		return items[0]
	case len(items) == 0:
		return t.Cases[tag].Name
	}
	return map[string]any{t.Cases[tag].Name: boxFields(t.Cases[tag].Fields, items)}
}

func boxFields(fields []core.Field, items []any) any {
	switch {
	case fields[0].Name != "":
		object := make(map[string]any, len(fields))
		for i, item := range items {
			object[fields[i].Key] = item
		}
		return object
	case len(fields) == 1:
		return items[0]
	}
	return append(make([]any, 0, len(items)), items...)
}

func (c *Copier) readItems(t *core.Type, v state.Word) ([]any, error) {
	base := c.pushItems(t, v)
	if err := c.descend((len(c.stack) - base) * weight(anyType)); err != nil {
		return nil, err
	}
	items := make([]any, len(c.stack)-base)
	for i := range items {
		var err error
		if items[i], err = c.readAny(t.Args[0], c.stack[base+i]); err != nil {
			return nil, jsonmap.AtIndex(err, i)
		}
	}
	c.stack = c.stack[:base]
	c.depth--
	return items, nil
}
