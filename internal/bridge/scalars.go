package bridge

import (
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// scalar reports whether n's values are one word each. That of an enumeration is its tag.
func (n *node) scalar() bool { return n.kind <= enumKind }

// load returns the scalar at p, and whether it is a value of the program's type.
func (n *node) load(p unsafe.Pointer) (v state.Word, fits bool) {
	switch n.goKind {
	case reflect.Struct:
	case reflect.Bool, reflect.Uint8:
		v = state.Word(*(*uint8)(p))
	case reflect.Uint16:
		v = state.Word(*(*uint16)(p))
	case reflect.Uint32:
		v = state.Word(*(*uint32)(p))
	case reflect.Uint64:
		v = *(*uint64)(p)
		return v, v <= math.MaxInt64
	case reflect.Int8:
		v = state.Word(*(*int8)(p))
	case reflect.Int16:
		v = state.Word(*(*int16)(p))
	case reflect.Int32:
		v = state.Word(*(*int32)(p))
		return v, n.ml.Kind != core.CharKind || v <= math.MaxUint8
	case reflect.Float32:
		v = math.Float64bits(float64(*(*float32)(p)))
	case reflect.String:
		for tag := range n.ml.Cases {
			if n.ml.Cases[tag].Name == *(*string)(p) {
				return state.Word(tag), true
			}
		}
		return 0, false
	default:
		v = *(*state.Word)(p)
	}
	return v, true
}

// micros returns the time or the duration at p, and whether the program can have it.
func (n *node) micros(p unsafe.Pointer) (v state.Word, fits bool) {
	if n.kind == durationKind {
		return state.Word((*time.Duration)(p).Microseconds()), true
	}
	const year0, year10000 = -62167219200, 253402300800
	seconds := (*time.Time)(p).Unix()
	return state.Word((*time.Time)(p).UnixMicro()), year0 <= seconds && seconds < year10000
}

// setMicros sets the time or the duration at p, and reports whether v fits there.
func (n *node) setMicros(p unsafe.Pointer, v state.Word) (fits bool) {
	if n.kind == timeKind {
		*(*time.Time)(p) = time.UnixMicro(int64(v)).UTC()
		return true
	}
	span := time.Duration(v) * time.Microsecond
	*(*time.Duration)(p) = span
	return span/time.Microsecond == time.Duration(v)
}

// store sets the scalar at p, and reports whether v fits there.
func (n *node) store(p unsafe.Pointer, v state.Word) (fits bool) {
	switch n.goKind {
	case reflect.Struct:
	case reflect.Bool, reflect.Uint8:
		return narrow((*uint8)(p), v)
	case reflect.Uint16:
		return narrow((*uint16)(p), v)
	case reflect.Uint32:
		return narrow((*uint32)(p), v)
	case reflect.Uint64:
		*(*uint64)(p) = v
		return v <= math.MaxInt64
	case reflect.Int8:
		return narrow((*int8)(p), v)
	case reflect.Int16:
		return narrow((*int16)(p), v)
	case reflect.Int32:
		return narrow((*int32)(p), v)
	case reflect.Float32:
		f := math.Float64frombits(v)
		*(*float32)(p) = float32(f)
		return !(math.Abs(f) > math.MaxFloat32) || math.IsInf(f, 0)
	case reflect.String:
		*(*string)(p) = n.ml.Cases[v].Name
	default:
		*(*state.Word)(p) = v
	}
	return true
}

func narrow[Integer int8 | int16 | int32 | uint8 | uint16 | uint32](p *Integer, v state.Word) (fits bool) {
	*p = Integer(v)
	return state.Word(*p) == v
}

// sizedKind is the kind of goType, with the width of an int or a uint spelt out.
func sizedKind(goType reflect.Type) reflect.Kind {
	switch kind, wide := goType.Kind(), goType.Size() == 8; {
	case kind == reflect.Int && wide:
		return reflect.Int64
	case kind == reflect.Int:
		return reflect.Int32
	case kind == reflect.Uint && wide:
		return reflect.Uint64
	case kind == reflect.Uint:
		return reflect.Uint32
	default:
		return kind
	}
}

func (c *Copier) buildScalar(n *node, p unsafe.Pointer) (state.Word, error) {
	switch v, fits := n.load(p); {
	case fits && n.kind == enumKind:
		return c.heap.Construct(n.ml, int(v), nil), nil
	case fits:
		return v, nil
	case n.kind == enumKind:
		return 0, jsonmap.UnknownCase(n.ml, []byte(*(*string)(p)))
	case n.ml.Kind == core.CharKind:
		return 0, jsonmap.Errorf("%q is not a char, which is one byte", rune(v))
	default:
		return 0, jsonmap.Errorf("%d is too large for an int, which has 64 bits and a sign", v)
	}
}

func (c *Copier) readScalar(n *node, v state.Word, p unsafe.Pointer) error {
	if n.kind == enumKind {
		v = state.Word(c.heap.Tag(n.ml, v))
	}
	if !n.store(p, v) {
		return jsonmap.Errorf("%s does not fit in %s", state.Show(c.heap, n.ml, v, state.MaxMessage), n.goType)
	}
	return nil
}

// chosen returns the tags of the first two cases that are set in the struct at p, or -1 for each that is lacking.
func (n *node) chosen(p unsafe.Pointer) (first, second int) {
	first = -1
	for tag := range n.cases {
		c := &n.cases[tag]
		field := unsafe.Add(p, c.offset)
		switch {
		case c.pointee == nil && !*(*bool)(field), c.pointee != nil && *(*unsafe.Pointer)(field) == nil:
		case first >= 0:
			return first, tag
		default:
			first = tag
		}
	}
	return first, -1
}
