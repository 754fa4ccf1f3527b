package bridge

import (
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// A value is what the translation knows of one of the program's.
type value struct {
	form  form
	at    address
	node  *node   // of a place
	index address // of the first element of a list that is the tail of a slice

	tag    int // of what is built
	fields []*value
	size   int // the built cases within it
}

type form uint8

const (
	wordForm  form = iota // a scalar or an enumeration's tag, in the word at an address
	placeForm             // the Go value at an address, not yet read
	builtForm             // a tuple or a case that exists only as its fields
)

// pinned reports whether v holds a built case, whose tag no slot can hold.
func (v *value) pinned() bool { return v.size > 0 }

func (n *node) slice() bool { return n.kind == sequenceKind && n.goKind == reflect.Slice }

func (v *value) text() bool { return v.form == placeForm && v.node.kind == stringKind }

func (v *value) scalar() bool { return v.form == wordForm || v.form == placeForm && v.node.scalar() }

// An allocator hands out the words of the frame, or its pointers.
type allocator struct {
	used       []bool
	temporary  []int // those that last until the end of the block under way
	limit      int
	overflowed bool
}

func (a *allocator) keep() int {
	i := slices.Index(a.used, false)
	if i < 0 {
		if len(a.used) == a.limit {
			a.overflowed = true
			return 0
		}
		i, a.used = len(a.used), append(a.used, false)
	}
	a.used[i] = true
	return i
}

func (a *allocator) borrow() int {
	i := a.keep()
	a.temporary = append(a.temporary, i)
	return i
}

// release frees all but so many of the temporaries.
func (a *allocator) release(remaining int) {
	for _, i := range a.temporary[remaining:] {
		a.used[i] = false
	}
	a.temporary = a.temporary[:remaining]
}

const wordSize = unsafe.Sizeof(state.Word(0))

func wordAt(i int) address { return address{frameBase, uintptr(i) * wordSize} }

func baseAt(i int) address { return address{base: uint8(fixedBases + i)} }

func (t *translator) newBase() address { return baseAt(t.bases.borrow()) }

// scratchWord returns a word that nothing will read.
func (t *translator) scratchWord() address {
	defer t.words.release(len(t.words.temporary))
	return wordAt(t.words.borrow())
}

// compute emits an instruction that sets a new word, and gives up if it fails.
func (t *translator) compute(in instruction) *value {
	in.to = wordAt(t.words.borrow())
	t.emit(in)
	return &value{at: in.to}
}

func (t *translator) number(n state.Word) *value {
	t.numbers = append(t.numbers, n)
	return &value{at: address{numbersBase, uintptr(len(t.numbers)-1) * wordSize}}
}

// place returns the Go value at an address.
func (t *translator) place(n *node, at address) *value {
	for n.kind == pointerKind && !t.tired() {
		pointee := t.newBase()
		t.emit(instruction{opcode: follow, to: pointee, a: at})
		n, at = n.elem, pointee
	}
	switch n.kind {
	case wordKind:
		return &value{at: at}
	case sequenceKind:
		return &value{form: placeForm, node: n, at: at, index: t.number(0).at}
	}
	return &value{form: placeForm, node: n, at: at}
}

func (t *translator) parts(parts []part, at address) []*value {
	values := make([]*value, len(parts))
	for i, part := range parts {
		values[i] = t.place(part.node, at.plus(part.offset))
	}
	return values
}

// word returns where a scalar is as a word.
func (t *translator) word(v *value) address {
	if v.form == placeForm {
		v = t.compute(instruction{opcode: loadScalar, a: v.at, node: v.node})
	}
	return v.at
}

var (
	literalText = &node{kind: stringKind}
	goBool      = &node{kind: boolKind, goKind: reflect.Bool}
)

func (t *translator) atom(a *activation, atom core.Atom) *value {
	switch atom := atom.(type) {
	case core.Var:
		return a.vars[atom]
	case *core.Global:
		return t.globals[atom.ID]
	case core.String:
		t.texts = append(t.texts, string(atom))
		return t.place(literalText, address{textsBase, uintptr(len(t.texts)-1) * unsafe.Sizeof("")})
	case core.Int:
		return t.number(state.Word(atom))
	case core.Float:
		return t.number(math.Float64bits(float64(atom)))
	case core.Char:
		return t.number(state.Word(atom))
	case core.Bool:
		return t.number(prim.Bool(bool(atom)))
	}
	return t.number(0)
}

func (t *translator) atoms(a *activation, atoms []core.Atom) []*value {
	t.effort += len(atoms) / 8
	values := make([]*value, len(atoms))
	for i, atom := range atoms {
		values[i] = t.atom(a, atom)
	}
	return values
}

// simple translates an expression that does not branch. It returns nil if it cannot.
func (t *translator) simple(a *activation, e core.Expr) *value {
	switch e := e.(type) {
	case core.Atom:
		return t.atom(a, e)
	case *core.Construct:
		return t.construct(e.Type, e.Tag, t.atoms(a, e.Args))
	case *core.Select:
		return t.field(t.atom(a, e.Tuple), e.Index)
	case *core.Primitive:
		if len(e.Args) == 1 || len(e.Args) == 2 {
			return t.primitive(e, a.f.TypeOf(e.Args[0]), t.atom(a, e.Args[0]), t.atom(a, e.Args[len(e.Args)-1]))
		}
	case *core.Request:
		return t.request(e.External, t.atoms(a, e.Args))
	}
	return nil
}

func (t *translator) construct(of *core.Type, tag int, fields []*value) *value {
	if enumeration(of) {
		return t.number(state.Word(tag))
	}
	v := &value{form: builtForm, tag: tag, fields: fields}
	if of.Kind != core.TupleKind {
		v.size = 1
	}
	for _, field := range fields {
		v.size = min(v.size+field.size, maxEffort)
	}
	return v
}

// field returns a field of a tuple, or nil.
func (t *translator) field(tuple *value, i int) *value {
	if tuple.form == builtForm {
		return tuple.fields[i]
	}
	if tuple.node.kind != structKind {
		return nil
	}
	part := tuple.node.parts[i]
	return t.place(part.node, tuple.at.plus(part.offset))
}

// primitive translates an operation on x, of this type, and perhaps y. It returns nil if it cannot.
func (t *translator) primitive(e *core.Primitive, operand *core.Type, x, y *value) *value {
	switch {
	case operand.Scalar() && e.Type.Scalar() && x.scalar() && y.scalar():
		return t.arithmetic(e.Op, operand.Kind, t.word(x), t.word(y))
	case e.Op == core.StringLength && x.text():
		return t.compute(instruction{opcode: textLength, a: x.at})
	case e.Op == core.StringGet && x.text() && y.scalar():
		return t.compute(instruction{opcode: textByte, a: x.at, b: t.word(y)})
	case e.Op == core.Equal && x.text() && y.text():
		return t.compare(equalTexts, x.at, y.at)
	case (e.Op == core.Compare || e.Op == core.Less || e.Op == core.LessEqual) && x.text() && y.text():
		order := t.compute(instruction{opcode: compareTexts, a: x.at, b: y.at})
		return t.arithmetic(e.Op, core.IntKind, order.at, t.number(0).at)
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

func (t *translator) arithmetic(op core.Op, operands core.Kind, a, b address) *value {
	in, floats := instruction{opcode: scalarOp, op: op, operands: operands, a: a, b: b}, operands == core.FloatKind
	switch {
	case op == core.Less && floats:
		return t.compare(lessFloats, a, b)
	case op == core.LessEqual && floats:
		return t.compare(lessEqualFloats, a, b)
	case floats:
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

// compare emits a test that goes on to the next instruction either way.
func (t *translator) compare(opcode opcode, a, b address) *value {
	return t.compute(instruction{opcode: opcode, a: a, b: b, target: len(t.code) + 1})
}

// request translates a call of a pure function from scalars and strings to a scalar. It returns nil for any other.
func (t *translator) request(x *core.External, arguments []*value) *value {
	function, ok := t.handlers[x.ID].(directFunction)
	if !ok || x.Service != core.Function || len(arguments) > len(directArguments{}) {
		return nil
	}
	in, out := function.shape()
	if in.whole != nil || !out.parts[0].scalar() {
		return nil
	}
	call := &directCall{function: function}
	for i, argument := range arguments {
		switch n := in.parts[i]; {
		case n.scalar() && argument.scalar():
			argument = &value{at: t.word(argument)}
		case n.kind != stringKind || !argument.text():
			return nil
		}
		call.arguments = append(call.arguments, *argument)
	}
	return t.compute(instruction{opcode: callHost, host: call})
}

// slotLike returns a place in the frame that can hold v and values like it. For a built case that is v itself.
func (t *translator) slotLike(v *value) *value {
	switch {
	case v.pinned() || t.tired():
		return v
	case v.scalar():
		return &value{at: wordAt(t.words.keep())}
	case v.form == builtForm:
		slot := &value{form: builtForm}
		for _, field := range v.fields {
			slot.fields = append(slot.fields, t.slotLike(field))
		}
		return slot
	}
	slot := &value{form: placeForm, node: v.node, at: baseAt(t.bases.keep())}
	if v.node.kind == sequenceKind {
		slot.index = wordAt(t.words.keep())
	}
	return slot
}

// fill sets slots to values, all at once, and reports whether they fit. If not, it sets none.
func (t *translator) fill(slots, values []*value) bool {
	var moves []instruction
	for i, slot := range slots {
		if !t.addMoves(&moves, slot, values[i]) {
			return false
		}
	}
	// A move whose source an earlier one would overwrite is made by way of a temporary.
	for i := range moves {
		move := &moves[i]
		if slices.ContainsFunc(moves[:i], func(earlier instruction) bool {
			return earlier.to == move.a || earlier.opcode == point && earlier.to.base == move.a.base
		}) {
			aside := *move
			if aside.to = wordAt(t.words.borrow()); move.opcode == point {
				aside.to = t.newBase()
			}
			t.emit(aside)
			move.a = aside.to
		}
	}
	t.code = append(t.code, moves...)
	return true
}

func (t *translator) addMoves(moves *[]instruction, slot, v *value) bool {
	move := func(opcode opcode, to, from address) {
		if to != from {
			*moves = append(*moves, instruction{opcode: opcode, to: to, a: from})
		}
	}
	switch {
	case slot == v:
	case v == nil || slot.pinned() || t.tired():
		return false
	case slot.form == wordForm && v.scalar():
		move(moveWord, slot.at, t.word(v))
	case slot.form == builtForm:
		for i, field := range slot.fields {
			if !t.addMoves(moves, field, t.field(v, i)) {
				return false
			}
		}
	case slot.form == placeForm && v.form == placeForm && (slot.node == v.node || slot.text() && v.text()):
		move(point, slot.at, v.at)
		move(moveWord, slot.index, v.index)
	default:
		return false
	}
	return true
}

// store emits what sets the Go value at an address of the result, which is zero so far. It reports whether it can.
func (t *translator) store(v *value, n *node, to address) bool {
	t.weight++
	switch {
	case v == nil || t.tired():
		return false
	case n.kind == wordKind && v.scalar():
		t.emit(instruction{opcode: moveWord, to: to, a: t.word(v)})
	case n.scalar() && v.scalar():
		t.emit(instruction{opcode: storeScalar, to: to, a: t.word(v), node: n})
	case n.kind == stringKind && v.text():
		t.emit(instruction{opcode: storeText, to: to, a: v.at})
	case n.kind == structKind:
		return t.storeParts(v, n.parts, to)
	case n.kind == pointerKind:
		return t.store(v, n.elem, t.allocate(n.elem.goType, to))
	case v.form != builtForm:
		return false
	case n.kind == optionKind:
		return v.tag == core.NoneTag || t.storeParts(v, n.parts, t.allocate(n.parts[0].goType, to))
	case n.kind == oneOfKind && n.cases[v.tag].pointee == nil:
		return t.store(t.number(1), goBool, to.plus(n.cases[v.tag].offset))
	case n.kind == oneOfKind:
		c := n.cases[v.tag]
		return t.storeParts(v, c.parts, t.allocate(c.pointee, to.plus(c.offset)))
	default:
		return false
	}
	return true
}

func (t *translator) storeParts(v *value, parts []part, to address) bool {
	for i, part := range parts {
		if !t.store(t.field(v, i), part.node, to.plus(part.offset)) {
			return false
		}
	}
	return true
}

func (t *translator) allocate(goType reflect.Type, pointer address) address {
	pointee := t.newBase()
	t.emit(instruction{opcode: allocate, to: pointee, a: pointer, pointee: goType})
	return pointee
}
