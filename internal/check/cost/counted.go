package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// An integer that is read out of a list or a variant is unknown, so a loop that it drives has no bound. When that is
// why an entry is refused, the analysis is done again with the integer's field counted: values then have one more size,
// whose key is the int type, and which adds up the magnitudes of the integers in all such fields.
//
// An int has that size just if it lies in a counted field, so it is given one or loses it as it is stored.

// A field is a place for a value in a tuple or a case, or for the items, keys or values of an array or a map.
type field struct {
	holder     *core.Type
	tag, index int
}

// anonymous stands for the fields of all plain tuples and of the built-in collections. Primitives move integers from
// one of these to another, so they are counted all together.
var anonymous = field{holder: core.UnitType}

func (f field) class() field {
	if t := f.holder; t.Kind == core.TupleKind && !t.Record() || t.Kind >= core.ArrayKind ||
		t.Role == core.ListRole || t.Role == core.OptionRole || t.Role == core.ResultRole {
		return anonymous
	}
	return f
}

func (a *analysis) isCounted(f field) bool {
	return len(a.counted) > 0 && f.holder != nil && f.itemType() == core.IntType && slices.Contains(a.counted, f.class())
}

// fieldsOf lists the places in a type's own nodes.
func fieldsOf(t *core.Type) (fields []field) {
	add := func(tag, count int) {
		for i := range count {
			fields = append(fields, field{t, tag, i})
		}
	}
	add(0, len(t.Fields))
	for tag, c := range t.Cases {
		add(tag, len(c.Fields))
	}
	if t.Kind == core.ArrayKind || t.Kind == core.MapKind || t.Kind == core.FiberKind {
		add(0, len(t.Args))
	}
	return fields
}

// countedIn lists the counted fields that a value of t can hold.
func (a *analysis) countedIn(t *core.Type) (counted []field) {
	if len(a.counted) == 0 {
		return nil
	}
	for _, holder := range append(slices.DeleteFunc(a.heldBy(t), func(part *core.Type) bool { return part == t }), t) {
		counted = append(counted, slices.DeleteFunc(fieldsOf(holder), func(f field) bool { return !a.isCounted(f) })...)
	}
	return counted
}

// tie says that a new int is within the magnitude that it has as its size, if it has one.
func (a *analysis) tie(v *value) {
	if n := v.number.lone(); n.signed() && len(v.sizes) > 0 {
		a.about(n).axiom = &axiom{facts: []fact{atMost(v.number, v.sizes[0]), atMost(v.number.times(-1), v.sizes[0])}}
		a.magnitudes[n] = v.sizes[0]
	}
}

// stored returns a value as it is when it lies in a field.
func (x *explorer) stored(v *value, in field, t trail) (trail, *value) {
	if v.typ != core.IntType || x.isCounted(in) == (len(v.sizes) > 0) {
		return t, v
	}
	held := *v
	if held.sizes = nil; x.isCounted(in) {
		held.number, held.tracked = x.numberOf(v), true
		most := constant(max(held.number.constant, -held.number.constant))
		exact := held.number.evident() || held.number.isConstant()
		for _, term := range held.number.terms {
			size, known := x.magnitudes[term.variable]
			if !term.variable.signed() {
				size = term.variable.form()
			} else if !known {
				t, size = x.magnitude(term.variable.form(), nil, t)
			}
			most = most.plusTimes(max(term.coefficient, -term.coefficient), size)
		}
		if !exact {
			most = x.upTo(most)
		}
		held.sizes, held.born = []form{most}, x.mark()
	}
	return t, &held
}

// fieldOf returns where one of a construction's arguments goes.
func fieldOf(e *core.Construct, arg int) field {
	if e.Type.Kind == core.ArrayKind {
		return field{e.Type, 0, 0}
	}
	return field{e.Type, e.Tag, arg}
}

// itemType returns the type at a field, which for an array or a map is one of its arguments.
func (f field) itemType() *core.Type {
	if f.holder.Kind >= core.ArrayKind {
		return f.holder.Args[f.index]
	}
	return f.holder.FieldsOf(f.tag)[f.index].Type
}
