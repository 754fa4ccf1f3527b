package bridge

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/decimal"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// at returns the Go value of n's type at p.
func (n *node) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(n.goType, p).Elem() }

// build copies the Go value at p to the heap.
func (c *Copier) build(n *node, p unsafe.Pointer) (state.Word, error) {
	switch n.kind {
	case structKind:
		return c.buildParts(n.ml, 0, n.parts, p)
	case wordKind, boolKind, scalarKind, enumKind:
		return c.buildScalar(n, p)
	case stringKind:
		return c.buildString(*(*string)(p))
	case bytesKind:
		return c.buildString(textOf(*(*[]byte)(p)))
	case sequenceKind:
		return c.buildSequence(n, p)
	case mapKind:
		return c.buildMap(n, p)
	case pointerKind:
		return c.buildPointee(n, *(*unsafe.Pointer)(p))
	case optionKind:
		if *(*unsafe.Pointer)(p) == nil {
			return c.heap.Construct(n.ml, core.NoneTag, nil), nil
		}
		return c.buildCase(n.ml, core.SomeTag, n.parts, *(*unsafe.Pointer)(p))
	case oneOfKind:
		return c.buildOneOf(n, p)
	case durationKind, timeKind:
		if micros, fits := n.micros(p); fits {
			return c.construct(n.ml, 0, micros), nil
		}
		return 0, jsonmap.Errorf("the year %d is outside 0 to 9999", (*time.Time)(p).UTC().Year())
	case decimalKind:
		return c.buildDecimal(n.ml, *(*string)(p))
	case anyKind:
		return c.buildAny(n, (*any)(p))
	case objectKind:
		return c.buildObject(n, *(*map[string]any)(p))
	case jsonKind:
		return c.buildJSON(n, p)
	}
	return c.buildBlank(n.ml)
}

// construct builds a tuple or a case from one field.
func (c *Copier) construct(t *core.Type, tag int, field state.Word) state.Word {
	base := c.reserve(1)
	c.stack[base] = field
	return c.constructFrom(t, tag, base)
}

// constructFrom builds a tuple, a case or an array from the top of the stack, and pops that.
func (c *Copier) constructFrom(t *core.Type, tag, base int) state.Word {
	v := c.heap.Construct(t, tag, c.stack[base:])
	c.stack = c.stack[:base]
	return v
}

func (c *Copier) buildParts(t *core.Type, tag int, parts []part, p unsafe.Pointer) (state.Word, error) {
	if err := c.spend(len(parts)); err != nil {
		return 0, err
	}
	base := c.reserve(len(parts))
	for i := range parts {
		part := &parts[i]
		var v state.Word
		var err error
		// The commonest kinds are done here, which halves the time of a small record.
		switch at := unsafe.Add(p, part.offset); part.kind {
		case wordKind:
			v = *(*state.Word)(at)
		case boolKind:
			v = state.Word(*(*uint8)(at))
		case stringKind:
			v, err = c.buildString(*(*string)(at))
		case blankKind:
			if !part.ml.Scalar() {
				v, err = c.buildBlank(part.ml)
			}
		default:
			v, err = c.build(part.node, at)
		}
		if err != nil {
			return 0, part.locate(err)
		}
		c.stack[base+i] = v
	}
	return c.constructFrom(t, tag, base), nil
}

func (c *Copier) buildDecimal(t *core.Type, text string) (state.Word, error) {
	if err := c.spend(len(text)); err != nil {
		return 0, err
	}
	d, ok := decimal.Parse([]byte(text))
	if !ok {
		return 0, jsonmap.Errorf(`expected a decimal such as "12.50", of at most 38 digits, found %.60q`, text)
	}
	base := c.reserve(len(t.Fields))
	c.stack[base], c.stack[base+1], c.stack[base+2] = d.Words()
	return c.constructFrom(t, 0, base), nil
}

func (c *Copier) buildString(text string) (state.Word, error) {
	if err := c.spend(len(text)); err != nil {
		return 0, err
	}
	return state.NewText(c.heap, text), nil
}

func (c *Copier) buildPointee(n *node, p unsafe.Pointer) (state.Word, error) {
	if p == nil {
		return 0, jsonmap.Errorf("expected %s, found a nil pointer", n.ml)
	}
	if err := c.descend(1); err != nil {
		return 0, err
	}
	v, err := c.build(n.elem, p)
	c.depth--
	return v, err
}

// buildCase builds a case whose parts a Go value points to.
func (c *Copier) buildCase(t *core.Type, tag int, parts []part, p unsafe.Pointer) (state.Word, error) {
	if err := c.descend(1); err != nil {
		return 0, err
	}
	v, err := c.buildParts(t, tag, parts, p)
	c.depth--
	return v, err
}

func (c *Copier) buildOneOf(n *node, p unsafe.Pointer) (state.Word, error) {
	chosen, rival := n.chosen(p)
	if rival >= 0 {
		return 0, jsonmap.Errorf("expected one case of %s, found both %s and %s set",
			n.ml, n.ml.Cases[chosen].Name, n.ml.Cases[rival].Name)
	}
	if chosen < 0 {
		return 0, jsonmap.Errorf("expected one case of %s, found no field of %s set", n.ml, n.goType)
	}
	set := &n.cases[chosen]
	if set.pointee == nil {
		return c.heap.Construct(n.ml, chosen, nil), nil
	}
	v, err := c.buildCase(n.ml, chosen, set.parts, *(*unsafe.Pointer)(unsafe.Add(p, set.offset)))
	if err != nil {
		return 0, jsonmap.AtKey(err, n.ml.Cases[chosen].Name)
	}
	return v, nil
}

// elements returns the first element and the length of the slice or array at p.
func (n *node) elements(p unsafe.Pointer) (first unsafe.Pointer, length int) {
	if n.goKind == reflect.Array {
		return p, n.goType.Len()
	}
	slice := *(*[]struct{})(p)
	return unsafe.Pointer(unsafe.SliceData(slice)), len(slice)
}

func (c *Copier) buildSequence(n *node, p unsafe.Pointer) (state.Word, error) {
	first, length := n.elements(p)
	if err := c.descend(length); err != nil {
		return 0, err
	}
	stride := 1
	if n.ml.Role == core.SetRole {
		stride = 2
	}
	base, size := c.reserve(stride*length), n.elem.goType.Size()
	for i := range length {
		v, err := c.build(n.elem, unsafe.Add(first, uintptr(i)*size))
		if err != nil {
			return 0, jsonmap.AtIndex(err, i)
		}
		c.stack[base+stride*i+stride-1] = 0 // a set's values are unit
		c.stack[base+stride*i] = v
	}
	c.depth--
	switch n.ml.Kind {
	case core.ArrayKind:
		return c.constructFrom(n.ml, 0, base), nil
	case core.MapKind:
		return c.mapFrom(n.ml, base)
	}
	// Each cell is built in place, from an element and the word after it.
	c.stack = append(c.stack, c.heap.Construct(n.ml, core.NilTag, nil))
	for at := base + length - 1; at >= base; at-- {
		c.stack[at] = c.heap.Construct(n.ml, core.ConsTag, c.stack[at:at+2])
	}
	list := c.stack[base]
	c.stack = c.stack[:base]
	return list, nil
}

func (c *Copier) buildMap(n *node, p unsafe.Pointer) (state.Word, error) {
	source := n.at(p)
	if err := c.descend(source.Len()); err != nil {
		return 0, err
	}
	base := len(c.stack)
	goKey, goValue := reflect.New(n.key.goType), reflect.New(n.elem.goType)
	for entry := source.MapRange(); entry.Next(); {
		goKey.Elem().SetIterKey(entry)
		goValue.Elem().SetIterValue(entry)
		at := c.reserve(2)
		key, err := c.build(n.key, goKey.UnsafePointer())
		var value state.Word
		if err == nil {
			value, err = c.build(n.elem, goValue.UnsafePointer())
		}
		if err != nil {
			return 0, jsonmap.AtKey(err, fmt.Sprint(goKey.Elem()))
		}
		c.stack[at], c.stack[at+1] = key, value
	}
	c.depth--
	if !n.ml.Natural {
		if err := c.settleOrder(n.ml.Args[0], c.stack[base:]); err != nil {
			return 0, err
		}
	}
	return c.mapFrom(n.ml, base)
}

// settleOrder puts entries in some fixed order. The program sorts them by its own, and neither the steps that this
// takes nor the entry that wins a tie may depend on how Go happened to range over its map.
func (c *Copier) settleOrder(key *core.Type, keysAndValues []state.Word) error {
	type entry struct {
		text       string
		key, value state.Word
	}
	entries := make([]entry, 0, len(keysAndValues)/2)
	for pair := range slices.Chunk(keysAndValues, 2) {
		entries = append(entries, entry{state.Show(c.heap, key, pair[0], state.MaxMessage), pair[0], pair[1]})
	}
	err := state.SortUntilDone(c.ctx, entries, func(a, b entry) int { return strings.Compare(a.text, b.text) })
	for i, e := range entries {
		keysAndValues[2*i], keysAndValues[2*i+1] = e.key, e.value
	}
	return err
}

// mapFrom builds a map from the top of the stack, and pops that.
func (c *Copier) mapFrom(t *core.Type, base int) (state.Word, error) {
	entries := c.stack[base:]
	c.stack = c.stack[:base]
	if t.Natural {
		return state.NewSortedMap(c.ctx, c.heap, t, entries)
	}
	return state.NewMap(c.heap, t, entries), nil
}

// buildBlank builds the least value of a type that has one.
func (c *Copier) buildBlank(t *core.Type) (state.Word, error) {
	switch t.Kind {
	case core.StringKind:
		empty, _ := c.heap.NewString(0)
		return empty, nil
	case core.VariantKind:
		return c.heap.Construct(t, blankTag(t), nil), nil
	case core.ArrayKind:
		return c.heap.Construct(t, 0, nil), nil
	case core.MapKind:
		return c.heap.NewMapNode(t, 0, nil), nil
	case core.TupleKind:
		if err := c.spend(len(t.Fields)); err != nil {
			return 0, err
		}
		base := c.reserve(len(t.Fields))
		for i := range t.Fields {
			v, err := c.buildBlank(t.Fields[i].Type)
			if err != nil {
				return 0, err
			}
			c.stack[base+i] = v
		}
		return c.constructFrom(t, 0, base), nil
	}
	return 0, nil
}
