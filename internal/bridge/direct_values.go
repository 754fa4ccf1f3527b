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

	tag    int      // of what is built
	fields []*value // or the built cases of a choice
	size   int      // the built cases within it

	low, span uint64 // of a range

	ml   *core.Type // of a table, or of a list that is built
	word state.Word
}

const tupleTag = -1

type form uint8

const (
	wordForm   form = iota // a scalar or an enumeration's tag, in the word at an address
	placeForm              // the Go value at an address, not yet read
	rangeForm              // whether the int at an address is within a range, not yet tested
	builtForm              // a tuple or a case that exists only as its fields
	choiceForm             // one of several built cases, whose tag is in the word at an address
	openForm               // a slot that will be a choice, once every path has arrived and added its case
	tableForm              // a global's map or array, or whatever else is left on the machine's heap
)

// pinned reports whether v holds a built case or a table, which no slot of a loop can hold.
func (v *value) pinned() bool { return v.size > 0 }

func (n *node) slice() bool { return n.kind == sequenceKind && n.goKind == reflect.Slice }

func (v *value) text() bool { return v.form == placeForm && v.node.kind == stringKind }

func (v *value) scalar() bool {
	return v.form == wordForm || v.form == rangeForm || v.form == placeForm && v.node.scalar()
}

// An allocator hands out the words of the frame, its strings or its pointers.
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

// giveBack frees a temporary early, if it is the latest.
func (a *allocator) giveBack(i int) {
	if last := len(a.temporary) - 1; last >= 0 && a.temporary[last] == i {
		a.release(last)
	}
}

// release frees all but so many of the temporaries.
func (a *allocator) release(remaining int) {
	remaining = min(remaining, len(a.temporary))
	for _, i := range a.temporary[remaining:] {
		a.used[i] = false
	}
	a.temporary = a.temporary[:remaining]
}

// A mark is how much was temporary at some point of the translation.
type mark struct{ words, texts, bases, selected int }

func (t *translator) mark() mark {
	return mark{len(t.words.temporary), len(t.frameTexts.temporary), len(t.bases.temporary), len(t.selected)}
}

func (t *translator) release(m mark) {
	t.words.release(m.words)
	t.frameTexts.release(m.texts)
	t.bases.release(m.bases)
	t.selected = t.selected[:m.selected]
}

const wordSize, textSize = unsafe.Sizeof(state.Word(0)), unsafe.Sizeof("")

func textAt(i int) address { return address{frameTextsBase, uintptr(i) * textSize} }

func wordAt(i int) address { return address{frameBase, uintptr(i) * wordSize} }

func baseAt(i int) address { return address{base: uint8(fixedBases + i)} }

func (t *translator) newBase() address { return baseAt(t.bases.borrow()) }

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

func (t *translator) text(text string) *value {
	t.texts = append(t.texts, text)
	return t.place(plainText, address{textsBase, uintptr(len(t.texts)-1) * textSize})
}

func (t *translator) textAt(constant address) string { return t.texts[constant.offset/textSize] }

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
	case mapKind, objectKind:
		pointer := t.newBase()
		t.emit(instruction{opcode: follow, to: pointer, a: at, target: len(t.code) + 1})
		at = pointer
	case durationKind, timeKind:
		return t.construct(n.ml, 0, []*value{t.compute(instruction{opcode: loadTime, a: at, node: n})})
	case anyKind:
		if t.tired() { // an interface may hold a pointer to one
			break
		}
		if v := t.unbox(n, at, nil); v != nil {
			return v
		}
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
	switch v.form {
	case placeForm:
		v = t.compute(instruction{opcode: loadScalar, a: v.at, node: v.node})
	case rangeForm:
		v = t.compute(instruction{opcode: within, a: v.at, low: v.low, span: v.span, target: len(t.code) + 1})
	}
	return v.at
}

var (
	plainText = &node{kind: stringKind}
	goBool    = &node{kind: boolKind, goKind: reflect.Bool}
)

func (t *translator) atom(a *activation, atom core.Atom) *value {
	switch atom := atom.(type) {
	case core.Var:
		return a.vars[atom]
	case *core.Global:
		return t.global(atom)
	case core.String:
		return t.text(string(atom))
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
		return t.selectOnce(t.atom(a, e.Tuple), e.Index)
	case *core.Primitive:
		return t.primitive(e, a.f.TypeOf(e.Args[0]), t.atoms(a, e.Args))
	case *core.Request:
		return t.request(e.External, t.atoms(a, e.Args))
	}
	return nil
}

func (t *translator) construct(of *core.Type, tag int, fields []*value) *value {
	if enumeration(of) {
		return t.number(state.Word(tag))
	}
	v := &value{form: builtForm, ml: of, tag: tag, fields: fields}
	if v.size = 1; of.Kind == core.TupleKind {
		v.tag, v.size = tupleTag, 0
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
	if tuple.form != placeForm || tuple.node.kind != structKind && tuple.node.kind != objectKind {
		return nil
	}
	switch part := tuple.node.parts[i]; {
	case part.member == nil || part.kind == blankKind:
		return t.place(part.node, tuple.at.plus(part.offset))
	case part.kind == anyKind:
		return t.unbox(part.node, tuple.at, part.member)
	}
	return nil
}
