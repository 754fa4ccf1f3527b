package bridge

// A list whose length is known only at run time is linked from rows of cells: a link, and then the item. An item that is
// part of the argument is pointed to, so filtering copies nothing. To the rest of the translation such a list is one more
// Go value, whose address is that of a link.
//
// A function that conses onto its own result, as map and filter do, becomes a loop that adds rows at the end.

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

func (v *value) linked() bool { return v.form == placeForm && v.node.kind == linkedKind }

func (v *value) builtList() bool {
	return v.form == builtForm && v.ml != nil && v.ml.Role == core.ListRole
}

// end returns what follows the items that are built at the front of a list.
func (v *value) end() *value {
	for v.builtList() && v.tag == core.ConsTag {
		v = v.fields[1]
	}
	return v
}

// linkedNode returns a node for lists of this type. If the type does not settle its rows, the first item will.
func (t *translator) linkedNode(list *core.Type) *node {
	t.works = true
	n := &node{kind: linkedKind, ml: list}
	t.settle(n, nil)
	return n
}

// settle lays out n's rows for items like this one, unless that has been done. It reports whether n has a layout.
func (t *translator) settle(n *node, item *value) bool {
	if n.parts == nil {
		cells := uintptr(1)
		if head, ok := t.layOut(n.ml.Args[0], item, &cells); ok {
			n.parts, n.cells = []part{head, {node: n}}, cells
		}
	}
	return n.parts != nil
}

var plainWord = &node{kind: wordKind}

// layOut adds to a row the cells for v, which may be nil.
func (t *translator) layOut(of *core.Type, v *value, cells *uintptr) (_ part, ok bool) {
	single := func(n *node, offset uintptr) (part, bool) {
		*cells++
		return part{node: n, offset: (*cells-1)*cellSize + offset}, true
	}
	switch {
	case t.tired():
	case of.Scalar() || enumeration(of):
		return single(plainWord, wordInCell)
	case of.Kind == core.StringKind:
		return single(plainText, 0)
	case of.Kind == core.TupleKind && (!of.Record() || v != nil && v.form == builtForm):
		n := &node{kind: structKind, parts: make([]part, len(of.Fields))}
		for i, field := range of.Fields {
			var within *value
			if v != nil {
				within = t.field(v, i)
			}
			if n.parts[i], ok = t.layOut(field.Type, within, cells); !ok {
				return part{}, false
			}
		}
		return part{node: n}, true
	case v == nil || v.form != placeForm || v.node.kind == sequenceKind:
	case v.node.goMap():
		return single(v.node, 0)
	default:
		return single(&node{kind: pointerKind, elem: v.node}, 0)
	}
	return part{}, false
}

// admits reports whether the list n can go on as the list other, and settles n if need be.
func (n *node) admits(other *node) bool {
	if n.parts == nil && other.parts != nil {
		n.parts, n.cells = []part{other.parts[0], {node: n}}, other.cells
	}
	return n == other || other.parts != nil && sameLayout(n.parts[0], other.parts[0])
}

func sameLayout(a, b part) bool {
	return a.node == b.node || a.ml == nil && b.ml == nil && a.kind == b.kind &&
		a.elem == b.elem && slices.EqualFunc(a.parts, b.parts, sameLayout)
}

// put emits what sets a part of a row, and reports whether v fits there.
func (t *translator) put(v *value, p part, row address) bool {
	defer t.release(t.mark())
	switch to := row.plus(p.offset); {
	case v == nil || t.tired():
		return false
	case p.kind == wordKind && v.scalar():
		t.emit(instruction{opcode: moveWord, to: to, a: t.word(v)})
	case p.kind == stringKind && v.text():
		t.emit(instruction{opcode: moveText, to: to, a: v.at})
	case p.kind == structKind:
		for i, field := range p.parts {
			if !t.put(t.field(v, i), field, row) {
				return false
			}
		}
	case v.form == placeForm && (p.kind == pointerKind && p.elem == v.node || p.goMap() && p.node == v.node):
		t.emit(instruction{opcode: storeAddress, to: to, a: v.at})
	default:
		return false
	}
	return true
}

// link returns v as a list of n's, or nil if it cannot be one. What it emits sets the base of handle.
func (t *translator) link(n *node, v *value, handle address) *value {
	switch {
	case v.linked() && n.admits(v.node):
		return v
	case !v.builtList() || t.tired():
		return nil
	case v.tag == core.NilTag:
		return &value{form: placeForm, node: n, at: t.number(0).at}
	}
	tail := t.link(n, v.fields[1], handle)
	if tail == nil || !t.settle(n, v.fields[0]) {
		return nil
	}
	t.emit(instruction{opcode: consRow, to: handle, a: tail.at, size: n.cells})
	if !t.put(v.fields[0], n.parts[0], handle.plus(cellSize)) {
		return nil
	}
	return &value{form: placeForm, node: n, at: handle}
}

// A growth is a list that is being built from its front.
type growth struct {
	node *node
	last address // its latest row
}

// grow translates a call of a function that conses onto its own result.
func (t *translator) grow(f *core.Func, arguments []*value, to *exit) {
	defer t.release(t.mark())
	first, g := t.newBase(), &growth{t.linkedNode(f.Result), t.newBase()}
	t.emit(instruction{opcode: startRows, to: first, a: g.last})
	after := exit{growth: g}
	if t.inline(f, arguments, &after); t.arrive(&after) {
		t.leave(to, &value{form: placeForm, node: g.node, at: first})
	}
}

func (t *translator) add(g *growth, item *value) bool {
	if !t.settle(g.node, item) {
		return false
	}
	t.emit(instruction{opcode: addRow, to: g.last, size: g.node.cells})
	return t.put(item, g.node.parts[0], g.last)
}

// addAll ends a growth with a list.
func (t *translator) addAll(g *growth, list *value) bool {
	if !list.linked() || !g.node.admits(list.node) {
		return t.each(list, func(item *value) bool { return t.add(g, item) })
	}
	t.emit(instruction{opcode: movePointer, to: g.last, a: list.at})
	return true
}

// consesOntoCall returns the item, if b ends by making a call and putting that item before its result.
func consesOntoCall(b *core.Block) core.Atom {
	cons, ok := b.Result.(*core.Construct)
	if !ok || len(b.Lets) == 0 || cons.Type.Role != core.ListRole || cons.Tag != core.ConsTag {
		return nil
	}
	last := b.Lets[len(b.Lets)-1]
	if _, calls := last.Value.(*core.Call); !calls || cons.Args[1] != last.Var {
		return nil
	}
	return cons.Args[0]
}

// uncons emits a test of whether a slice or a linked list has an item. It returns no fields if it cannot.
func (t *translator) uncons(list *value) (test int, fields func() []*value) {
	n, head := list.node, t.newBase()
	switch {
	case n.slice():
		test = t.emit(instruction{opcode: element, to: head, a: list.at, b: list.index, size: n.elem.goType.Size()})
		return test, func() []*value {
			next := t.compute(instruction{opcode: addInts, a: list.index, b: t.number(1).at})
			return []*value{t.place(n.elem, head), {form: placeForm, node: n, at: list.at, index: next.at}}
		}
	case n.kind == linkedKind && n.parts != nil:
		return t.emit(instruction{opcode: follow, to: head, a: list.at}), func() []*value { return t.parts(n.parts, head) }
	}
	return 0, nil
}

// each emits the code that visit does for every item of a list, and reports whether both could.
func (t *translator) each(list *value, visit func(item *value) bool) bool {
	defer t.release(t.mark())
	for ; list.builtList(); list = list.fields[1] {
		if list.tag == core.NilTag {
			return true
		}
		mark := t.mark()
		if t.tired() || !visit(list.fields[0]) {
			return false
		}
		t.release(mark)
	}
	if list.form == choiceForm {
		t.splitAndMeet(list, func(built *value) bool { return t.each(built, visit) })
		return true
	}
	if list.form != placeForm {
		return false
	}
	rest := t.slotLike(list, false)
	t.letGo(rest)
	if !t.fill([]*value{rest}, []*value{list}) {
		return false
	}
	start := t.label()
	test, fields := t.uncons(rest)
	if fields == nil {
		return false
	}
	if parts := fields(); !visit(parts[0]) || !t.fill([]*value{rest}, parts[1:]) {
		return false
	}
	t.emit(instruction{opcode: loop, target: start})
	t.label(test)
	return true
}
