package bridge

// An interface is taken apart on the guess that it holds the type that was last copied from it, or else what decoding
// JSON would have put there. A wrong guess gives up, and the copy that is then made for the machine informs the next.

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// A guess is how much a matcher had learnt when the translation relied on it.
type guess struct {
	matcher *matcher
	learnt  int64
}

func (g guess) outdated() bool { return g.matcher.learnt.Load() != g.learnt }

func (t *translator) guessFrom(p *plan) {
	t.guesses = append(t.guesses, guess{p.matcher, p.matcher.learnt.Load()})
}

// An unboxing reads an interface: the one at an instruction's a, or one in the Go map that a is.
type unboxing struct {
	member   *jsonmap.Member // of a record
	keyed    bool            // by the string b
	optional bool            // then c = whether it is present
	from     *node           // the interface, or what is within its option
	held     *holding        // unless it is a scalar
	zero     unsafe.Pointer  // stands in for what is absent
}

// likely returns how n will probably hold its value, or nil if that cannot be read in place.
func (n *node) likely() *holding {
	if h := n.expected.Load(); h != nil {
		return h
	}
	switch t := n.ml; {
	case t.Kind == core.StringKind:
		return n.holding(reflect.TypeFor[string]())
	case t.Role == core.ListRole || t.Kind == core.ArrayKind:
		return n.holding(reflect.TypeFor[[]any]())
	case plainRecord(t) || t.Kind == core.MapKind && t.Args[0].Kind == core.StringKind:
		return n.holding(objectType)
	}
	return nil
}

// unbox returns the value in the interface n, or nil if it cannot.
func (t *translator) unbox(n *node, at address, member *jsonmap.Member) *value {
	in := instruction{a: at, unboxing: &unboxing{member: member, from: cmp.Or(n.elem, n)}}
	if n.elem == nil {
		return t.unboxed(in)
	}
	return t.unboxIfThere(core.MapFindOpt, in)
}

// unboxIfThere is like searched, for an interface that may be absent.
func (t *translator) unboxIfThere(op core.Op, in instruction) *value {
	in.unboxing.optional, in.c = true, wordAt(t.words.borrow())
	v := t.unboxed(in)
	if v == nil {
		return nil
	}
	return t.searched(op, &value{at: in.c}, func() *value { return v })
}

// unboxed completes an instruction and emits it, and returns what it reads.
func (t *translator) unboxed(in instruction) *value {
	u := in.unboxing
	if in.opcode = unbox; u.from.ml.Scalar() || enumeration(u.from.ml) {
		return t.compute(in)
	}
	if u.held = u.from.likely(); u.held == nil {
		return nil
	}
	in.to = t.newBase()
	t.emit(in)
	n, at := u.held.node, in.to
	if n.goMap() {
		return &value{form: placeForm, node: n, at: at}
	}
	if n.kind == pointerKind {
		n = n.elem
	}
	if u.optional {
		u.zero = reflect.New(n.goType).UnsafePointer()
	}
	return t.place(n, at)
}

// A selection is a member that has been looked up on every path to the code that is being translated.
type selection struct {
	object, member *value
	index          int
}

// selectOnce is field, but looks for each member of a Go map only once.
func (t *translator) selectOnce(tuple *value, i int) *value {
	if tuple.form != placeForm || tuple.node.kind != objectKind {
		return t.field(tuple, i)
	}
	for _, s := range t.selected {
		if s.object == tuple && s.index == i {
			return s.member
		}
	}
	member := t.field(tuple, i)
	t.selected = append(t.selected, selection{tuple, member, i})
	return member
}

func (in *instruction) unbox(meter *stepMeter, bases *pointers) (holds bool) {
	var v any
	u, present := in.unboxing, true
	switch {
	case u.member != nil:
		if v, holds = goMapAt[any](bases, in.a)[u.member.Key]; !holds {
			if v, holds = u.search(meter, goMapAt[any](bases, in.a)); !holds {
				return false
			}
		}
	case !u.keyed:
		v = *at[any](bases, in.a)
	case meter.spend(core.MapHeight * (1 + len(*at[string](bases, in.b)))):
		v, present = goMapAt[any](bases, in.a)[*at[string](bases, in.b)]
	default:
		return false
	}
	if u.optional {
		present = present && (u.keyed || !absent(v))
		*at[state.Word](bases, in.c) = prim.Bool(present)
	}
	switch {
	case u.held != nil && !present:
		bases[in.to.base] = u.zero
	case u.held != nil:
		bases[in.to.base] = *pointerIn(&v)
		return reflect.TypeOf(v) == u.held.heldType && (bases[in.to.base] != nil || u.held.goMap())
	case present:
		if n, ok := v.(int); ok && u.from.ml == core.IntType { // the commonest, without a call
			*at[int64](bases, in.to) = int64(n)
			return true
		}
		if *at[state.Word](bases, in.to), holds = plainScalar(u.from.ml.Kind, v); !holds {
			*at[state.Word](bases, in.to), holds = u.from.heldScalar(v)
		}
		return holds
	}
	return true
}

func (u *unboxing) search(meter *stepMeter, object map[string]any) (v any, ok bool) {
	if v, ok = u.member.GetCamel(object); ok {
		return v, true
	}
	v, err := u.member.Search(object)
	return v, err == nil && meter.spend(len(object))
}

// heldScalar reads a scalar of any Go type, or one that is pointed to.
func (n *node) heldScalar(v any) (_ state.Word, ok bool) {
	held, p := n.holding(reflect.TypeOf(v)).node, *pointerIn(&v)
	if held != nil && held.kind == pointerKind {
		held = held.elem
	}
	if held == nil || !held.scalar() || p == nil {
		return 0, false
	}
	return held.load(p)
}
