package bridge

import (
	"math"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/regex"
)

// primitive translates an operation whose first operand is of this type. It returns nil if it cannot.
func (t *translator) primitive(e *core.Primitive, operand *core.Type, args []*value) *value {
	x, y := args[0], args[len(args)-1]
	switch {
	case e.Op == core.StringJoin && x.text():
		return t.join(x, y)
	case x.form == tableForm || y.form == tableForm:
		return t.inTable(e.Op, x, y)
	case slices.ContainsFunc(args, func(v *value) bool { return !v.scalar() && v.form != placeForm }):
	case operand.Scalar() && e.Type.Scalar() && len(args) <= 2 && x.scalar() && y.scalar():
		return t.arithmetic(e.Op, operand.Kind, t.word(x), t.word(y))
	case !slices.ContainsFunc(args, func(v *value) bool { return !v.scalar() && !v.text() }):
		return t.onTexts(e, args)
	case y.form == placeForm && y.node.kind == mapKind:
		return t.inGoMap(e.Op, x, y)
	case x.form != placeForm || !x.node.slice():
	case e.Op == core.ArrayLength:
		return t.compute(instruction{opcode: length, a: x.at})
	case e.Op == core.ArrayGet && y.scalar():
		index, item := t.word(y), t.newBase()
		t.emit(instruction{opcode: element, to: item, a: x.at, b: index, size: x.node.elem.goType.Size()})
		return t.place(x.node.elem, item)
	}
	return nil
}

// inGoMap translates a search of a Go map whose keys are strings or int64s. It returns nil for any other operation.
func (t *translator) inGoMap(op core.Op, key, goMap *value) *value {
	n := goMap.node
	in := instruction{opcode: inGoMap, a: goMap.at, b: key.at, node: n}
	switch {
	case op == core.MapSize && n.ml.Natural && (n.key.kind == stringKind || n.key.ml == core.IntType):
		return t.compute(instruction{opcode: mapSize, a: goMap.at})
	case op != core.MapMem && op != core.MapFind && op != core.MapFindOpt:
		return nil
	case n.key.kind == wordKind && n.key.ml == core.IntType:
		in.b = t.word(key)
	case n.key.kind != stringKind || !key.text():
		return nil
	case n.elem.kind == anyKind:
		in.unboxing = &unboxing{keyed: true, from: n.elem}
		return t.unboxIfThere(op, in)
	}
	switch in.c = wordAt(t.words.borrow()); { // the commonest maps are spared reflection
	case key.text() && n.elem.kind == wordKind:
		in.opcode, in.to = wordByText, wordAt(t.words.borrow())
	case key.text() && n.elem.kind == stringKind:
		in.opcode, in.to = textByText, textAt(t.frameTexts.borrow())
	default:
		in.to = t.newBase()
	}
	t.emit(in)
	return t.searched(op, &value{at: in.c}, func() *value { return t.place(n.elem, in.to) })
}

// searched returns the result of MapMem, MapFind or MapFindOpt, or nil if item does.
func (t *translator) searched(op core.Op, found *value, item func() *value) *value {
	switch op {
	case core.MapMem:
		return found
	case core.MapFind:
		if test := t.test(found); t.catcher != nil {
			over := t.emit(instruction{opcode: jump})
			t.label(test)
			t.raise(&value{form: builtForm, tag: core.NotFoundTag, size: 1})
			t.label(over)
		}
		return item()
	}
	some := &value{form: builtForm, tag: core.SomeTag, fields: []*value{item()}}
	if some.fields[0] == nil {
		return nil
	}
	return &value{form: choiceForm, at: found.at, fields: []*value{{form: builtForm, tag: core.NoneTag}, some}, size: 1}
}

// onTexts translates an operation on Go strings and scalars. It returns nil if it cannot.
func (t *translator) onTexts(e *core.Primitive, args []*value) *value {
	at := make([]address, len(args))
	for i, arg := range args {
		if at[i] = arg.at; arg.scalar() {
			at[i] = t.word(arg)
		}
	}
	making := func(in instruction) *value {
		in.to = textAt(t.frameTexts.borrow())
		t.emit(in)
		return t.place(plainText, in.to)
	}
	switch e.Op {
	case core.StringLength:
		return t.compute(instruction{opcode: textLength, a: at[0]})
	case core.StringGet:
		return t.compute(instruction{opcode: textByte, a: at[0], b: at[1]})
	case core.StringIndex:
		return t.compute(instruction{opcode: textIndex, a: at[0], b: at[1], c: at[2]})
	case core.Equal:
		return t.compare(equalTexts, at[0], at[1])
	case core.Compare, core.Less, core.LessEqual:
		order := t.compute(instruction{opcode: compareTexts, a: at[0], b: at[1]})
		return t.arithmetic(e.Op, core.IntKind, order.at, t.number(0).at)
	case core.StringSub:
		return making(instruction{opcode: substring, a: at[0], b: at[1], c: at[2]})
	case core.StringConcat:
		return making(instruction{opcode: joinTexts, extras: &extras{pieces: at}})
	case core.StringOfInt:
		return making(instruction{opcode: textOfInt, a: at[0]})
	case core.StringUpper, core.StringLower:
		return making(instruction{opcode: flipCase, op: e.Op, extras: &extras{pieces: at}})
	case core.FormatInt, core.FormatFloat:
		return making(instruction{opcode: formatNumber, op: e.Op, extras: &extras{pieces: at}})
	case core.StringSplit:
		list := &value{form: placeForm, node: t.linkedNode(e.Type), at: t.newBase()}
		t.emit(instruction{opcode: splitText, to: list.at, a: at[1], b: at[0]})
		return list
	case core.ParseInt, core.ParseFloat, core.ParseInstant:
		t.weight += core.FlatSteps
		parsed := &value{at: wordAt(t.words.borrow())}
		number := t.compute(instruction{opcode: parseText, op: e.Op, a: at[0], c: parsed.at})
		return t.searched(core.MapFindOpt, parsed, func() *value { return number })
	case core.FloatMath1, core.FloatMath2:
		t.weight += core.FlatSteps
		name, _ := e.Args[0].(core.String)
		if f := prim.Math(e.Op, string(name)); f != nil {
			return t.compute(instruction{opcode: mathOp, a: at[1], b: at[len(at)-1], extras: &extras{math: f}})
		}
	case core.RegexMatches, core.RegexFind, core.RegexSplit:
		if at[0].base == textsBase {
			return t.search(e, []byte(t.textAt(at[0])), at[1])
		}
	}
	return nil
}

// search translates an operation with a constant pattern. It returns nil if that is not valid.
func (t *translator) search(e *core.Primitive, source []byte, text address) (found *value) {
	t.effort += maxEffort / 16 // which limits the patterns that are compiled and kept
	t.weight += core.FlatSteps
	pattern, err := regex.Compile(source)
	if err != nil {
		return nil
	}
	in := instruction{opcode: matchText, op: e.Op, a: text, size: uintptr(regex.Size(source)), extras: &extras{pattern: pattern}}
	if e.Op == core.RegexMatches {
		found = t.compute(in)
	} else {
		in.opcode, in.to = searchText, t.newBase()
		t.emit(in)
		found = &value{form: placeForm, node: t.linkedNode(e.Type.Args[0]), at: in.to}
	}
	return t.construct(e.Type, core.OkTag, []*value{found})
}

func (t *translator) join(separator, pieces *value) *value {
	t.works = true
	if !t.each(pieces, func(piece *value) bool {
		if piece.text() {
			t.emit(instruction{opcode: addPiece, a: piece.at, b: separator.at})
		}
		return piece.text()
	}) {
		return nil
	}
	joined := textAt(t.frameTexts.borrow())
	t.emit(instruction{opcode: joinAdded, to: joined, a: separator.at})
	return t.place(plainText, joined)
}

func (t *translator) arithmetic(op core.Op, operands core.Kind, a, b address) *value {
	in, floats := instruction{opcode: scalarOp, op: op, operands: operands, a: a, b: b}, operands == core.FloatKind
	switch {
	case op == core.Less && floats:
		return t.compare(lessFloats, a, b)
	case op == core.LessEqual && floats:
		return t.compare(lessEqualFloats, a, b)
	case op == core.FloatAdd:
		in.opcode = addFloats
	case op == core.FloatMul:
		in.opcode = multiplyFloats
	case op == core.FloatOfInt:
		in.opcode = floatOfInt
	case floats:
	case (op == core.Equal || op == core.Less || op == core.LessEqual) && (a.base == numbersBase) != (b.base == numbersBase):
		return t.inRange(op, a, b)
	case op == core.Equal:
		return t.compare(equalInts, a, b)
	case op == core.Less:
		return t.compare(lessInts, a, b)
	case op == core.LessEqual:
		return t.compare(lessEqualInts, a, b)
	case op == core.IntAdd:
		in.opcode = addInts
	case op == core.IntSub:
		in.opcode = subtractInts
	case op == core.IntMul:
		in.opcode = multiplyInts
	}
	return t.compute(in)
}

// inRange compares two ints of which one is a constant.
func (t *translator) inRange(op core.Op, a, b address) *value {
	low, high, strict := int64(math.MinInt64), int64(math.MaxInt64), int64(prim.Bool(op == core.Less))
	var fits bool
	if b.base == numbersBase {
		if high, fits = prim.Sub(int64(t.numbers[b.offset/wordSize]), strict); op == core.Equal {
			low = high
		}
	} else {
		if low, fits = prim.Add(int64(t.numbers[a.offset/wordSize]), strict); op == core.Equal {
			high = low
		}
		a = b
	}
	if !fits {
		return t.number(prim.Bool(false))
	}
	return &value{form: rangeForm, at: a, low: uint64(low), span: uint64(high - low)}
}

// compare emits a test that goes on to the next instruction either way.
func (t *translator) compare(opcode opcode, a, b address) *value {
	return t.compute(instruction{opcode: opcode, a: a, b: b, target: len(t.code) + 1})
}

// request translates a call of a pure function of the host's. It returns nil if it cannot.
func (t *translator) request(x *core.External, arguments []*value) *value {
	function, ok := t.handlers[x.ID].(directFunction)
	if !ok || x.Service != core.Function {
		return nil
	}
	in, out := function.shape()
	if in.whole != nil {
		return nil
	}
	call := &directCall{function: function, reply: out.parts[0].node}
	for i, argument := range arguments {
		if n := in.parts[i]; n.scalar() && argument.scalar() {
			call.arguments = append(call.arguments, value{at: t.word(argument)})
		} else if n.kind == stringKind && argument.text() {
			call.arguments = append(call.arguments, *argument)
		}
	}
	if len(call.arguments) < len(arguments) || len(arguments) > len(directArguments{}) {
		call.arguments, call.built = nil, new(t.allocate(in.goType))
		if !t.storeParts(&value{form: builtForm, fields: arguments}, in.parts, *call.built) {
			return nil
		}
	}
	request := instruction{opcode: callHost, extras: &extras{host: call}}
	if call.reply.scalar() {
		return t.compute(request)
	}
	request.to = t.newBase()
	t.emit(request)
	t.guessFrom(out)
	return t.place(call.reply, request.to)
}
