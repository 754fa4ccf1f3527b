package bridge

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// read copies v out of the heap, to the Go value at p. It never writes through a pointer, a slice or a map that was
// there already.
func (c *Copier) read(n *node, v state.Word, p unsafe.Pointer) (err error) {
	switch h := c.heap; n.kind {
	case structKind:
		return c.readParts(n.ml, v, n.parts, p)
	case wordKind, boolKind, scalarKind, enumKind:
		return c.readScalar(n, v, p)
	case stringKind, bytesKind:
		text := h.Bytes(v)
		if err := c.spend(len(text)); err != nil {
			return err
		}
		if n.kind == stringKind {
			*(*string)(p) = string(text)
		} else {
			*(*[]byte)(p) = append([]byte{}, text...)
		}
	case sequenceKind:
		return c.readSequence(n, v, p)
	case mapKind:
		return c.readMap(n, v, p)
	case pointerKind:
		pointee, err := c.allocate(n.elem.goType, p)
		if err == nil {
			err = c.read(n.elem, v, pointee)
		}
		c.depth--
		return err
	case optionKind:
		if h.Tag(n.ml, v) == core.SomeTag {
			return c.readCase(n.ml, v, n.parts, n.parts[0].goType, p)
		}
		*(*unsafe.Pointer)(p) = nil
	case oneOfKind:
		return c.readOneOf(n, v, p)
	case durationKind, timeKind:
		if !n.setMicros(p, h.Field(n.ml, v, 0)) {
			return jsonmap.Errorf("a span of more than 292 years does not fit in time.Duration")
		}
	case decimalKind:
		*(*string)(p) = state.DecimalOf(h, n.ml, v).String()
		return c.spend(len(*(*string)(p)))
	case anyKind:
		*(*any)(p), err = c.readAny(n.ml, v)
	case objectKind:
		var object any
		object, err = c.readAny(n.ml, v)
		*(*map[string]any)(p), _ = object.(map[string]any)
	case jsonKind:
		return c.readJSON(n, v, p)
	}
	return err
}

func (c *Copier) readParts(t *core.Type, v state.Word, parts []part, p unsafe.Pointer) error {
	if err := c.spend(len(parts)); err != nil {
		return err
	}
	for i := range parts {
		part := &parts[i]
		if err := c.read(part.node, c.heap.Field(t, v, i), unsafe.Add(p, part.offset)); err != nil {
			return part.locate(err)
		}
	}
	return nil
}

// weight is what one Go value of this type counts towards the limit. A wide struct counts for more, since a program
// can ask for many of them while filling in little.
func weight(goType reflect.Type) int { return 1 + int(goType.Size()/16) }

// allocate sets the pointer at p to a new value, and descends into it.
func (c *Copier) allocate(goType reflect.Type, p unsafe.Pointer) (unsafe.Pointer, error) {
	if err := c.descend(weight(goType)); err != nil {
		return nil, err
	}
	pointee := reflect.New(goType).UnsafePointer()
	*(*unsafe.Pointer)(p) = pointee
	return pointee, nil
}

func (c *Copier) readCase(t *core.Type, v state.Word, parts []part, goType reflect.Type, p unsafe.Pointer) error {
	pointee, err := c.allocate(goType, p)
	if err == nil {
		err = c.readParts(t, v, parts, pointee)
	}
	c.depth--
	return err
}

func (c *Copier) readOneOf(n *node, v state.Word, p unsafe.Pointer) error {
	chosen := c.heap.Tag(n.ml, v)
	for tag, each := range n.cases {
		switch field := unsafe.Add(p, each.offset); {
		case each.pointee == nil:
			*(*bool)(field) = tag == chosen
		case tag != chosen:
			*(*unsafe.Pointer)(field) = nil
		default:
			if err := c.readCase(n.ml, v, each.parts, each.pointee, field); err != nil {
				return jsonmap.AtKey(err, n.ml.Cases[tag].Name)
			}
		}
	}
	return nil
}

// pushItems adds those of a list, an array or a set to the stack, and returns the index of the first.
func (c *Copier) pushItems(t *core.Type, v state.Word) int {
	base := len(c.stack)
	if t.Kind == core.MapKind {
		for key := range state.Entries(c.heap, t, v) {
			c.stack = append(c.stack, key)
		}
	} else {
		for item := range state.Items(c.heap, t, v) {
			c.stack = append(c.stack, item)
		}
	}
	return base
}

func (c *Copier) readSequence(n *node, v state.Word, p unsafe.Pointer) error {
	base := c.pushItems(n.ml, v)
	length := len(c.stack) - base
	if err := c.descend(length * weight(n.elem.goType)); err != nil {
		return err
	}
	if n.goType.Kind() == reflect.Slice {
		*(*[]struct{})(p) = []struct{}{}
		target := n.at(p)
		target.Grow(length)
		target.SetLen(length)
	}
	first, room := n.elements(p)
	if room != length {
		return jsonmap.Errorf("%d elements do not fit in %s", length, n.goType)
	}
	for i, size := 0, n.elem.goType.Size(); i < length; i++ {
		if err := c.read(n.elem, c.stack[base+i], unsafe.Add(first, uintptr(i)*size)); err != nil {
			return jsonmap.AtIndex(err, i)
		}
	}
	c.stack = c.stack[:base]
	c.depth--
	return nil
}

func (c *Copier) readMap(n *node, m state.Word, p unsafe.Pointer) error {
	length := c.heap.Len(n.ml, m)
	if err := c.descend(length * (weight(n.key.goType) + weight(n.elem.goType))); err != nil {
		return err
	}
	target := reflect.MakeMapWithSize(n.goType, length)
	goKey, goValue := reflect.New(n.key.goType), reflect.New(n.elem.goType)
	for key, value := range state.Entries(c.heap, n.ml, m) {
		err := c.read(n.key, key, goKey.UnsafePointer())
		if err == nil {
			err = c.read(n.elem, value, goValue.UnsafePointer())
		}
		if err != nil {
			return jsonmap.AtKey(err, fmt.Sprint(goKey.Elem()))
		}
		if !goKey.Elem().Comparable() {
			return jsonmap.Errorf("%s cannot be a key of %s", n.ml.Args[0], n.goType)
		}
		target.SetMapIndex(goKey.Elem(), goValue.Elem())
	}
	if target.Len() != length {
		return jsonmap.Errorf("two different keys are the same in %s", n.goType)
	}
	n.at(p).Set(target)
	c.depth--
	return nil
}
