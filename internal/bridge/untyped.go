package bridge

// An interface is read as the Go type that it holds, which is matched when it is first met, and a map[string]any stands
// for a record as a JSON object would. What does not match crosses as JSON, which has the last word on what is wrong.

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

var anyType, objectType, numberType = reflect.TypeFor[any](), reflect.TypeFor[map[string]any](), reflect.TypeFor[json.Number]()

// A holding is a Go type that an interface has held.
type holding struct {
	*node    // nil if it crosses as JSON
	heldType reflect.Type
	inline   bool // a value is one pointer, which the interface holds itself
}

// pointerIn returns the second word of an interface: the address of its value, or the value if that is inline.
func pointerIn(v *any) *unsafe.Pointer { return &(*[2]unsafe.Pointer)(unsafe.Pointer(v))[1] }

// holding returns how the interface n holds a value of this type.
func (n *node) holding(goType reflect.Type) *holding {
	if known := n.known(goType); known != nil {
		return known
	}
	m := n.matcher
	m.Lock()
	defer m.Unlock()
	if known := n.known(goType); known != nil {
		return known
	}
	h, complete := &holding{heldType: goType}, maps.Clone(m.nodes)
	if goType != nil {
		zero := reflect.Zero(goType).Interface()
		h.inline = *pointerIn(&zero) == nil
		if held, err := m.match(n.ml, goType); err != nil {
			m.nodes = complete
		} else if held.kind != jsonKind && (goType != numberType || held.kind == decimalKind) { // a number is no string
			h.node = held
		}
	}
	n.holdings.Store(new(append(n.allKnown(), h)))
	return h
}

// expect makes h what code in place will guess that n holds, if it is of any use there.
func (n *node) expect(h *holding) {
	if n.expected.Load() != h && h.node != nil && !h.scalar() && (!h.inline || h.kind == pointerKind || h.goMap()) {
		n.expected.Store(h)
		n.matcher.learnt.Add(1)
	}
}

// allKnown returns the types that n has held, the earliest first. Only one who has the lock may append to it.
func (n *node) allKnown() []*holding {
	if all := n.holdings.Load(); all != nil {
		return *all
	}
	return nil
}

func (n *node) known(goType reflect.Type) *holding {
	for _, h := range n.allKnown() {
		if h.heldType == goType {
			return h
		}
	}
	return nil
}

// plainScalar reads the commonest scalars. As in JSON, an int will do for a float, and a whole float for an int.
func plainScalar(kind core.Kind, v any) (_ state.Word, ok bool) {
	const exactly = 1 << 53
	var integer int64
	switch v := v.(type) {
	case int:
		integer = int64(v)
	case int64:
		integer = v
	case float64:
		if kind == core.FloatKind {
			return math.Float64bits(v), true
		}
		return state.Word(int64(v)), kind == core.IntKind && math.Abs(v) <= exactly && float64(int64(v)) == v
	case bool:
		return prim.Bool(v), kind == core.BoolKind
	case json.Number:
		return parseNumber(kind, v)
	default:
		return 0, false
	}
	if kind == core.FloatKind {
		return math.Float64bits(float64(integer)), true
	}
	return state.Word(integer), kind == core.IntKind
}

func parseNumber(kind core.Kind, number json.Number) (_ state.Word, ok bool) {
	if kind == core.FloatKind {
		f, err := number.Float64()
		return math.Float64bits(f), err == nil
	}
	integer, err := number.Int64()
	return state.Word(integer), err == nil && kind == core.IntKind
}

// absent reports whether v stands for None.
func absent(v any) bool {
	return v == nil || *pointerIn(&v) == nil && reflect.TypeOf(v).Kind() == reflect.Pointer
}

func (c *Copier) buildAny(n *node, v *any) (built state.Word, err error) {
	optional, within := n.elem != nil, cmp.Or(n.elem, n)
	if optional && absent(*v) {
		return c.heap.Construct(n.ml, core.NoneTag, nil), nil
	}
	built, plain := plainScalar(within.ml.Kind, *v)
	if !plain {
		held := within.holding(reflect.TypeOf(*v))
		switch within.expect(held); {
		case held.node == nil:
			return c.buildJSON(n, unsafe.Pointer(v))
		case held.inline:
			built, err = c.build(held.node, unsafe.Pointer(pointerIn(v)))
		default:
			built, err = c.build(held.node, *pointerIn(v))
		}
	}
	if optional && err == nil {
		built = c.construct(n.ml, core.SomeTag, built)
	}
	return built, err
}

func (c *Copier) buildObject(n *node, object map[string]any) (state.Word, error) {
	if err := c.descend(len(n.parts)); err != nil {
		return 0, err
	}
	base := c.reserve(len(n.parts))
	for i := range n.parts {
		part, item := &n.parts[i], c.roomForMember()
		if part.kind != blankKind {
			var err error
			if *item, err = c.member(part.member, object); err != nil {
				return 0, err
			}
		}
		v, err := c.build(part.node, unsafe.Pointer(item))
		if err != nil {
			return 0, part.locate(err)
		}
		c.stack[base+i] = v
	}
	c.depth--
	return c.constructFrom(n.ml, 0, base), nil
}

// roomForMember returns an interface that no enclosing object is using, so that a member has an address.
func (c *Copier) roomForMember() *any {
	for len(c.members) <= c.depth {
		c.members = append(c.members, new(any))
	}
	return c.members[c.depth]
}

func (c *Copier) member(m *jsonmap.Member, object map[string]any) (any, error) {
	if v, found := m.Get(object); found {
		return v, nil
	}
	// Searching takes time and no room, so it brings the next look at the context nearer.
	if c.pollAt += len(object); c.pollAt > c.left {
		if err := c.poll(); err != nil {
			return nil, err
		}
	}
	return m.Search(object)
}
