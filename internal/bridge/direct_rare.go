package bridge

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// rare does the instructions that call other functions. Each pays for its strings before it touches them.
func (in *instruction) rare(meter *stepMeter, bases *pointers) (holds bool) {
	word := func(a address) state.Word { return *at[state.Word](bases, a) }
	text := func(a address) string { return *at[string](bases, a) }
	var result state.Word
	switch holds = true; in.opcode {
	case scalarOp:
		var err error
		result, err = prim.Scalar(in.op, in.operands, []state.Word{word(in.a), word(in.b)})
		holds = err == nil
	case mathOp:
		result = math.Float64bits(in.math(*at[float64](bases, in.a), *at[float64](bases, in.b)))
	case parseText:
		if !meter.spend(len(text(in.a))) {
			return false
		}
		var parsed bool
		result, parsed = prim.Parse(in.op, bytesOf(text(in.a)))
		*at[state.Word](bases, in.c) = prim.Bool(parsed)
	case joinAdded, consRow, startRows, movePointer, splitText, searchText, addPiece:
		return in.work(meter, bases, bases.workspace())
	case compareTexts:
		if a, b := text(in.a), text(in.b); meter.spend(max(len(a), len(b))) {
			result = state.Word(strings.Compare(a, b))
		}
	case textByte:
		if holds = word(in.b) < uint64(len(text(in.a))); holds {
			result = state.Word(text(in.a)[word(in.b)])
		}
	case textIndex:
		whole, start := text(in.a), word(in.b)
		if start > uint64(len(whole)) || !meter.spend(len(whole[start:])) {
			return false
		}
		if result = state.Word(strings.IndexByte(whole[start:], byte(word(in.c)))); int64(result) >= 0 {
			result += start
		}
	case matchText:
		if !in.paysForSearch(meter, text(in.a)) {
			return false
		}
		found, err := in.pattern.Matches(meter.ctx, bytesOf(text(in.a)))
		result, holds = prim.Bool(found), err == nil
	case lookUp:
		if meter.spend(core.MapHeight); in.textRows == nil {
			result = in.wordRows[word(in.a)]
		} else if key := text(in.a); meter.spend(core.MapHeight * len(key)) {
			result = in.textRows[key]
		}
	case inGoMap:
		return in.findInGoMap(meter, bases)
	case wordByText, textByText:
		key, found := text(in.b), false
		if !meter.spend(core.MapHeight * (1 + len(key))) {
			return false
		} else if in.opcode == wordByText {
			*at[state.Word](bases, in.to), found = goMapAt[state.Word](bases, in.a)[key]
		} else {
			*at[string](bases, in.to), found = goMapAt[string](bases, in.a)[key]
		}
		*at[state.Word](bases, in.c) = prim.Bool(found)
		return true
	case loadScalar:
		result, holds = in.node.load(bases.at(in.a))
	case loadTime:
		result, holds = in.node.micros(bases.at(in.a))
	case whichCase:
		tag, rival := in.node.chosen(bases.at(in.a))
		result, holds = state.Word(tag), tag >= 0 && rival < 0
	case length:
		result = state.Word(len(*at[[]struct{}](bases, in.a)))
	case callHost:
		var other unsafe.Pointer
		if result, other, holds = in.host.call(meter, bases); !in.host.reply.scalar() {
			bases[in.to.base] = other
			return holds
		}
	case mapSize:
		result = state.Word(len(goMapAt[struct{}](bases, in.a)))
	case textOfInt:
		*at[string](bases, in.to) = strconv.FormatInt(int64(word(in.a)), 10)
		return meter.left >= 0
	case joinTexts, flipCase:
		*at[string](bases, in.to) = in.newText(meter, bases)
		return meter.left >= 0
	case storeText:
		*at[string](bases, in.to) = text(in.a)
		return meter.spend(len(text(in.a)))
	case formatNumber:
		return in.format(meter, bases)
	case storeTime:
		return in.node.setMicros(bases.at(in.to), word(in.a))
	case storeScalar:
		return in.node.store(bases.at(in.to), word(in.a))
	case storeBoxed:
		if in.node.kind == objectKind {
			*at[map[string]any](bases, in.to) = in.boxing.box(meter, bases).(map[string]any)
		} else {
			*at[any](bases, in.to) = in.boxing.box(meter, bases)
		}
		return meter.left >= 0
	case growSlice:
		bases[in.to.base] = in.node.extend(at[[]struct{}](bases, in.a))
		return meter.spend(weight(in.node.elem.goType))
	case closeSlice:
		if slice := at[[]struct{}](bases, in.to); *slice == nil {
			*slice = []struct{}{}
		}
		return true
	case allocate:
		bases[in.to.base] = reflect.New(in.pointee).UnsafePointer()
		return meter.spend(weight(in.pointee))
	}
	*at[state.Word](bases, in.to) = result
	return holds && meter.left >= 0
}

func (in *instruction) paysForSearch(meter *stepMeter, text string) bool {
	return len(text) <= state.MaxMessage && meter.spend((int(in.size)+1)*(len(text)+1))
}

// extend adds an element to a slice of n's type, and returns its address.
func (n *node) extend(slice *[]struct{}) unsafe.Pointer {
	length := len(*slice)
	if length == cap(*slice) {
		grown := new(*slice)
		n.at(unsafe.Pointer(grown)).Grow(max(length, 4))
		*slice = *grown
	}
	*slice = (*slice)[:length+1]
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(*slice)), uintptr(length)*n.elem.goType.Size())
}

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func textOf(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// newText returns the string that an instruction makes of its pieces, unless the steps run out.
func (in *instruction) newText(meter *stepMeter, bases *pointers) string {
	length := 0
	for _, piece := range in.pieces {
		length += len(*at[string](bases, piece))
	}
	if !meter.spend(length) {
		return ""
	}
	made := make([]byte, 0, length)
	for _, piece := range in.pieces {
		made = append(made, *at[string](bases, piece)...)
	}
	if in.opcode == flipCase {
		prim.ChangeCase(in.op, made)
	}
	return textOf(made)
}

func (in *instruction) format(meter *stepMeter, bases *pointers) (holds bool) {
	const widest = 64
	width, precision := *at[int64](bases, in.pieces[1]), *at[int64](bases, in.pieces[2])
	if min(width, precision) < -widest || max(width, precision) > widest || !meter.spend(2*widest+core.MaxPlaces) {
		return false
	}
	var room [widest]byte
	format, number := bytesOf(*at[string](bases, in.pieces[0])), *at[state.Word](bases, in.pieces[3])
	text, ok := prim.AppendFormatted(room[:0], in.op, format, width, precision, number)
	*at[string](bases, in.to) = string(text)
	return ok
}

// findInGoMap gives a missing key the zero value.
func (in *instruction) findInGoMap(meter *stepMeter, bases *pointers) (holds bool) {
	n := in.node
	copied := &struct {
		goMap unsafe.Pointer
		word  state.Word
		text  string
	}{goMap: bases.onHeap(in.a)}
	key := unsafe.Pointer(&copied.word)
	if n.key.kind == stringKind {
		copied.text, key = *at[string](bases, in.b), unsafe.Pointer(&copied.text)
	} else {
		copied.word = *at[state.Word](bases, in.b)
	}
	if !meter.spend(core.MapHeight*(1+len(copied.text)) + int(n.elem.goType.Size())) {
		return false
	}
	found, item := n.at(unsafe.Pointer(&copied.goMap)).MapIndex(n.key.at(key)), reflect.New(n.elem.goType)
	if found.IsValid() {
		item.Elem().Set(found)
	}
	bases[in.to.base], *at[state.Word](bases, in.c) = item.UnsafePointer(), prim.Bool(found.IsValid())
	return true
}

func (c *directCall) call(meter *stepMeter, bases *pointers) (scalar state.Word, other unsafe.Pointer, ok bool) {
	var arguments directArguments
	for i, argument := range c.arguments {
		if argument.form == wordForm {
			arguments[i].word = *at[state.Word](bases, argument.at)
		} else if arguments[i].text = *at[string](bases, argument.at); !meter.spend(len(arguments[i].text)) {
			return 0, nil, false
		}
	}
	var built unsafe.Pointer
	if c.built != nil {
		built = bases.onHeap(*c.built)
	}
	scalar, other, ok = c.function.callDirect(meter.ctx, arguments, built)
	if ok && c.reply.kind == stringKind {
		ok = meter.spend(len(*(*string)(other)))
	}
	return scalar, other, ok && meter.ctx.Err() == nil
}
