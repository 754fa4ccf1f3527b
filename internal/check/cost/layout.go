package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A key is a type whose nodes are counted: the string type, an array, a map, or a variant that can hold itself.
// A value has one size for each key that it can hold: the bytes, the entries, or the cases with fields, in the value
// unfolded as a tree. So a string list list has three sizes, and an int option none. Sizes are totals, which makes
// both building and matching linear equations.
type key = *core.Type

// A layout says how the values of a type are measured.
type layout struct {
	keys []key // all that it can hold, itself included

	// A flat tuple has no sizes of its own: it is measured field by field. Any tuple is flat unless it is vast.
	flat bool

	casesWithFields int
}

const maxLeaves = 512

// typeInfo is what has been worked out about a type so far.
type typeInfo struct {
	layout
	laidOut            bool
	recursive, settled bool  // whether a variant can hold itself, and whether that is known
	pass               int32 // the last that met it
}

func (a *analysis) newPass() int32 {
	a.passes++
	return a.passes
}

func (a *analysis) layoutOf(t *core.Type) *layout {
	about := &a.types[t.ID]
	if !about.laidOut {
		about.laidOut = true
		a.layOut(t, &about.layout)
	}
	return &about.layout
}

func (a *analysis) layOut(t *core.Type, l *layout) {
	if t.Scalar() {
		if t == core.IntType && len(a.counted) > 0 {
			l.keys = []key{t}
		}
		return
	}
	for _, c := range t.Cases {
		l.casesWithFields += min(len(c.Fields), 1)
	}
	held := a.heldBy(t)
	if !slices.Contains(held, t) {
		held = append([]*core.Type{t}, held...)
	}
	for _, part := range held {
		if a.isKey(part) {
			l.keys = append(l.keys, part)
		}
	}
	if a.countedIn(t) != nil {
		l.keys = append(l.keys, core.IntType)
	}
	l.flat = t.Kind == core.TupleKind && a.countLeaves(t, maxLeaves) <= maxLeaves
}

// heldBy returns the types, other than scalars, that a value of t can hold at any depth, nearest first.
// What a transactional variable holds is no part of it.
func (a *analysis) heldBy(t *core.Type) (held []*core.Type) {
	pass := a.newPass()
	visit := func(part *core.Type) {
		a.Spend(1)
		if !part.Scalar() && part.Kind != core.VarKind && a.types[part.ID].pass != pass {
			a.types[part.ID].pass, held = pass, append(held, part)
		}
	}
	if t.Kind != core.VarKind {
		t.Parts(visit)
	}
	for i := 0; i < len(held); i++ {
		held[i].Parts(visit)
	}
	return held
}

func (a *analysis) isKey(t *core.Type) bool {
	if t.Kind != core.VariantKind {
		return t.Kind == core.StringKind || t.Kind == core.ArrayKind || t.Kind == core.MapKind
	}
	about := &a.types[t.ID]
	if !about.settled {
		about.recursive, about.settled = t.Role == core.ListRole || slices.Contains(a.heldBy(t), t), true
	}
	return about.recursive
}

// countLeaves weighs the leaves of nested tuples, or else returns some number past the limit.
func (a *analysis) countLeaves(t *core.Type, limit int) int {
	a.Spend(1)
	switch {
	case t.Scalar():
		return 1
	case t.Kind != core.TupleKind:
		return 3 // each size of a result may take a linear program
	}
	leaves := 1 // for the tuple itself, so that one that holds itself passes the limit
	for _, field := range t.Fields {
		if leaves <= limit {
			leaves += a.countLeaves(field.Type, limit-leaves)
		}
	}
	return leaves
}

// hasLength reports whether t is a sequence whose count of itself is just its length, since its items cannot hold it.
func (a *analysis) hasLength(t *core.Type) bool {
	holds := func(item *core.Type) bool { return slices.Contains(a.layoutOf(item).keys, t) }
	return t.Kind == core.StringKind ||
		(t.Role == core.ListRole || t.Kind == core.ArrayKind || t.Kind == core.MapKind) && !slices.ContainsFunc(t.Args, holds)
}

// A tariff prices a whole value, node by node. The price is linear in the value's sizes, because each node that no
// size counts hangs from one that is counted, or else from the root, and only so many can hang from each.
type tariff struct {
	perByte int64
	node    func(t *core.Type, tag int) int64 // a scalar, a string, a tuple, a case, or an array or map without its entries
	entry   int64
	hanging map[*core.Type]int64
}

// treeTariff measures core.Tree.
func treeTariff() tariff {
	return tariff{perByte: 1, entry: 1, node: func(t *core.Type, tag int) int64 {
		if t.Kind == core.VariantKind && len(t.Cases[tag].Fields) > 0 {
			return 1
		}
		return 0
	}}
}

// jsonTariff covers the bytes of a value's JSON, and of its text as an exception.
func jsonTariff() tariff {
	const perByte, longestScalar, punctuation = 6, 48, 8
	return tariff{perByte: perByte, entry: punctuation, node: func(t *core.Type, tag int) int64 {
		if t.Scalar() || t.Kind == core.TupleKind && t.Role != core.NoRole {
			return longestScalar
		}
		price := int64(punctuation)
		if t.Kind == core.VariantKind {
			price += int64(len(t.Cases[tag].Name))
		}
		for _, field := range t.FieldsOf(tag) {
			price += int64(punctuation + perByte*len(field.Key))
		}
		return price
	}}
}

// price returns a form that is at least the price of v.
func (a *analysis) price(by *tariff, v *value) form {
	total := constant(a.hangingPrice(by, v.typ))
	v.eachSize(func(k key, size form) { total = total.plusTimes(a.unitPrice(by, k), size) })
	return total
}

// occurrences returns a form that is at least the number of values of a type in v.
func (a *analysis) occurrences(wanted *core.Type, v *value) form {
	return a.price(&tariff{node: func(t *core.Type, _ int) int64 {
		if t == wanted {
			return 1
		}
		return 0
	}}, v)
}

// unitPrice returns the most that one unit of a key's size can add.
func (a *analysis) unitPrice(by *tariff, k key) (price int64) {
	switch k.Kind {
	case core.IntKind:
		return 0
	case core.StringKind:
		return by.perByte
	case core.VariantKind:
		return a.dearestCase(by, k, func(core.Case) bool { return true })
	}
	for _, part := range k.Args {
		price = sum(price, a.hangingPrice(by, part))
	}
	return sum(price, by.entry)
}

// hangingPrice returns the most that a value of t can cost before any of its sizes is counted.
func (a *analysis) hangingPrice(by *tariff, t *core.Type) int64 {
	if t.Scalar() {
		return by.node(t, 0)
	}
	if price, known := by.hanging[t]; known {
		return price
	}
	if by.hanging == nil {
		by.hanging = map[*core.Type]int64{}
	}
	by.hanging[t] = 0 // a tuple that holds itself has no values
	switch t.Kind {
	case core.FiberKind:
		by.hanging[t] = a.hangingPrice(by, t.Args[0])
	case core.VariantKind:
		counted := a.isKey(t)
		by.hanging[t] = a.dearestCase(by, t, func(c core.Case) bool { return !counted || len(c.Fields) == 0 })
	default:
		by.hanging[t] = a.casePrice(by, t, 0)
	}
	return by.hanging[t]
}

func (a *analysis) dearestCase(by *tariff, t *core.Type, wanted func(core.Case) bool) (price int64) {
	for tag, c := range t.Cases {
		if wanted(c) {
			price = max(price, a.casePrice(by, t, tag))
		}
	}
	return price
}

func (a *analysis) casePrice(by *tariff, t *core.Type, tag int) int64 {
	a.Spend(1)
	price := by.node(t, tag)
	for _, field := range t.FieldsOf(tag) {
		price = sum(price, a.hangingPrice(by, field.Type))
	}
	return price
}
