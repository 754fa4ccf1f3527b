package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A value is what is known of a run-time value. Two atoms that share one are the same at run time.
type value struct {
	typ    *core.Type
	layout *layout
	born   variable // its variables are all earlier than this

	tag   int      // a variant's case, or 0 or 1 for a bool; unknownTag if that is not known
	parts []*value // the fields of a flat tuple or of a known case
	sizes []form   // for each of the layout's keys, unless the value is flat; each is evident

	// An int that is tracked equals number. A bool that is tracked says that number is at least zero, or with
	// exact that it is zero, or with negated the opposite.
	number                  form
	tracked, exact, negated bool

	source  *value   // the parameter that this is a part of, or is
	spells  *numeral // if it is a string with the digits of an int in it
	answers *answer  // if it is a bool or an option that tells whether a key is there
	outside *value   // a visited set that has none of this list's items
	room    *form    // of a visited set, if that is known
}

const unknownTag = -1

// about is what is known of a variable wherever it occurs.
type about struct {
	rank    rank
	ceiling *form  // an evident form that is at least the variable, and all that limits it
	axiom   *axiom // holds on every path that mentions the variable
	origin  *origin
	isRoom  bool  // of a parameter or a result
	row     int32 // in the claim being made, if it has one there; see rowOf
}

// An axiom is some facts that only define their latest variables, so they can be stated wherever those occur.
type axiom struct {
	facts []fact
	since variable // if not zero, the variables are determined once this one is
}

func (a *analysis) about(v variable) *about { return &a.variables[v/2] }

// mark returns a variable that is later than all so far, and no later than any to come.
func (a *analysis) mark() variable { return variable(2 * len(a.variables)) }

func (a *analysis) newCount() variable {
	a.Spend(2)
	a.variables = appended(a.variables, about{})
	return a.mark() - 2
}

func (a *analysis) newSigned() variable {
	v := a.newCount() + 1
	a.about(v).rank = byValue
	return v
}

// olderThan returns a test for the variables that had their values by the time of a mark.
func (a *analysis) olderThan(mark variable) func(variable) bool {
	return func(v variable) bool {
		defined := a.about(v).axiom
		return v < mark || defined != nil && defined.since != 0 && defined.since < mark
	}
}

// defined returns a new count about which the given facts hold.
func (a *analysis) defined(facts func(v form) []fact) variable {
	v := a.newCount()
	a.about(v).axiom = &axiom{facts: facts(v.form())}
	return v
}

// upTo returns a size of which nothing is known but that it is at most limit.
func (a *analysis) upTo(limit form) form {
	if limit.equal(form{}) {
		return limit
	}
	limit = a.shortened(a.loosened(limit))
	v := a.defined(func(v form) []fact { return []fact{atMost(v, limit)} })
	a.about(v).ceiling = &limit
	return v.form()
}

// loosened returns a form that is at least f, with ceilings in place of variables. Since nothing else limits such
// a variable, an upper bound loses nothing by it, and needs no facts.
func (a *analysis) loosened(f form) form {
	return f.replacing(func(t term) (form, bool) {
		if ceiling := a.about(t.variable).ceiling; ceiling != nil && t.coefficient > 0 {
			return *ceiling, true
		}
		return form{}, false
	})
}

// maxTerms keeps a long run of additions from taking quadratic time.
const maxTerms = 64

// shortened gives a long size a name.
func (a *analysis) shortened(size form) form {
	a.Spend(1 + len(size.terms)/4)
	if len(size.terms) <= maxTerms {
		return size
	}
	return a.defined(func(v form) []fact { return []fact{equals(v, size)} }).form()
}

// opaque returns a scalar of which nothing is known, or the beginnings of some other value.
func (a *analysis) opaque(t *core.Type) *value {
	a.Spend(2)
	v := &a.store.values.Make(1)[0]
	v.typ, v.layout, v.born, v.tag = t, a.layoutOf(t), a.mark(), unknownTag
	return v
}

func (a *analysis) integer(number form) *value {
	v := a.opaque(core.IntType)
	v.number, v.tracked = number, true
	return v
}

func (a *analysis) truth(holds bool) *value {
	v := a.opaque(core.BoolType)
	if v.tag = 0; holds {
		v.tag = 1
	}
	return v
}

func (a *analysis) text(bytes form) *value {
	return a.shaped(core.StringType, false, func(key) form { return bytes })
}

// shaped returns a value of t with the sizes given. The integers in it that matter are new variables.
func (a *analysis) shaped(t *core.Type, matters bool, size func(key) form) *value {
	if t == core.IntType {
		if !matters {
			return a.opaque(t)
		}
		return a.integer(a.newSigned().form())
	}
	v := a.opaque(t)
	if v.layout.flat {
		v.parts = a.store.lists.Make(len(t.Fields))
		for i := range t.Fields {
			v.parts[i] = a.shapedIn(field{t, 0, i}, matters && a.relevance.field(t, 0, i), size)
		}
	} else {
		v.sizes = a.store.forms.Make(len(v.layout.keys))
		for i, k := range v.layout.keys {
			v.sizes[i] = a.shortened(size(k))
		}
	}
	v.born = a.mark()
	return v
}

// shapedIn is shaped, for a value that lies in a field.
func (a *analysis) shapedIn(f field, matters bool, size func(key) form) *value {
	v := a.shaped(f.itemType(), matters || a.isCounted(f), size)
	if v.tracked {
		a.about(v.number.lone()).origin = &origin{field: f}
	}
	if a.isCounted(f) {
		v.sizes = []form{size(core.IntType)}
		v.born = a.mark()
		a.tie(v)
	}
	return v
}

// fresh returns a value of t whose sizes are new variables.
func (a *analysis) fresh(t *core.Type, matters bool) *value { return a.shaped(t, matters, a.newSize) }

func (a *analysis) newSize(k key) form {
	v := a.newCount()
	if k == core.IntType {
		a.about(v).rank = byValue
	}
	return v.form()
}

// within returns what lies in a field of some node of whole.
func (a *analysis) within(whole *value, f field, matters bool) *value {
	if !a.layoutOf(f.itemType()).flat {
		return a.shapedIn(f, matters, func(k key) form { return a.upTo(whole.size(k)) })
	}
	part := a.shapedIn(f, matters, a.newSize)
	a.shareOut(whole, part)
	return part
}

// shareOut states that some fresh values are separate parts of whole.
func (a *analysis) shareOut(whole *value, parts ...*value) *axiom {
	shares := new(axiom)
	for _, k := range whole.layout.keys {
		if taken := totalSize(k, parts); !taken.isConstant() {
			shares.facts = append(shares.facts, atMost(taken, whole.size(k)))
			for _, t := range taken.terms {
				a.about(t.variable).axiom = shares
			}
		}
	}
	return shares
}

// construct builds a tuple, a case, or an array of just these fields.
func (a *analysis) construct(t *core.Type, tag int, fields ...*value) *value {
	if a.layoutOf(t).flat {
		v := a.opaque(t)
		v.parts = fields
		return v
	}
	v := a.shaped(t, false, func(k key) form {
		a.Spend(len(fields))
		return totalSize(k, fields).shifted(ownCount(k, t, len(fields)))
	})
	v.tag, v.parts = tag, fields
	return v
}

// ownCount returns what a node of t with so many fields adds to the size for a key.
func ownCount(k key, t *core.Type, fields int) int64 {
	switch {
	case k != t:
		return 0
	case t.Kind == core.ArrayKind:
		return int64(fields)
	}
	return int64(min(fields, 1))
}

// size returns v's total for a key.
func (v *value) size(k key) form {
	i := slices.Index(v.layout.keys, k)
	switch {
	case i >= 0 && v.layout.flat:
		return totalSize(k, v.parts)
	case i < 0 || v.sizes == nil:
		return form{}
	}
	return v.sizes[i]
}

func (v *value) bytes() form { return v.size(core.StringType) }

func totalSize(k key, values []*value) (total form) {
	if half := len(values) / 2; half > 4 { // to add them one by one would take quadratic time
		return totalSize(k, values[:half]).plus(totalSize(k, values[half:]))
	}
	for _, v := range values {
		total = total.plus(v.size(k))
	}
	return total
}

// eachLeaf visits v, or the fields that it is measured as.
func (v *value) eachLeaf(visit func(leaf *value)) {
	if !v.layout.flat {
		visit(v)
		return
	}
	for _, part := range v.parts {
		part.eachLeaf(visit)
	}
}

func (v *value) eachSize(visit func(key, form)) {
	v.eachLeaf(func(leaf *value) {
		for i, size := range leaf.sizes {
			visit(leaf.layout.keys[i], size)
		}
	})
}

// markSource records that a new value, and so each of its fields, is a part of a parameter.
func (v *value) markSource(parameter *value) {
	v.source = parameter
	for _, part := range v.parts {
		part.markSource(parameter)
	}
}

// A slot is one of the numbers that describe a value: a size, or with no key an integer.
type slot struct {
	variable variable
	key      key
}

// appendSlots lists the variables of a fresh value.
func (a *analysis) appendSlots(slots []slot, v *value) []slot {
	v.eachLeaf(func(leaf *value) {
		if leaf.tracked {
			slots = a.store.slots.Append(slots, slot{variable: leaf.number.lone()})
		}
		for i, size := range leaf.sizes {
			slots = a.store.slots.Append(slots, slot{size.lone(), leaf.layout.keys[i]})
		}
	})
	return slots
}

// appendForms lists what v has for each slot of a fresh value of the same type.
func (a *analysis) appendForms(forms []form, pattern, v *value) []form {
	a.Spend(1)
	switch {
	case pattern.tracked:
		forms = a.store.forms.Append(forms, a.numberOf(v))
		fallthrough
	case !pattern.layout.flat:
		return append(a.store.forms.Grow(forms, len(pattern.sizes)), v.sizes[:len(pattern.sizes)]...)
	}
	for i, part := range pattern.parts {
		forms = a.appendForms(forms, part, v.parts[i])
	}
	return forms
}

// numberOf returns the form of an int, which is a new variable if the int is not tracked.
func (a *analysis) numberOf(v *value) form {
	if v.tracked {
		return v.number
	}
	return a.newSigned().form()
}

// refill returns a copy of a fresh value with other forms in its slots.
func (a *analysis) refill(pattern *value, next func(variable) form) *value {
	v := a.opaque(pattern.typ)
	if v.tracked = pattern.tracked; v.tracked {
		v.number = next(pattern.number.lone())
	}
	v.parts = projectIn(&a.store.lists, pattern.parts, func(part *value) *value { return a.refill(part, next) })
	v.sizes = projectIn(&a.store.forms, pattern.sizes, func(size form) form { return next(size.lone()) })
	a.tie(v)
	v.born = a.mark()
	return v
}

// another returns a new variable of the same kind as v.
func (a *analysis) another(v variable) variable {
	other := a.newCount() + v&1
	a.about(other).rank = a.about(v).rank
	return other
}
