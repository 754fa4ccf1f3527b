package cost

import (
	"math"
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
	"github.com/tarry/tarry/internal/core"
)

// Totals take `{ last with balance } :: rows` for doubling, since for all they know the last row holds all the bytes.
// But copying a string or a list does not make it longer. If each activation can lengthen one only by a constant,
// then none is longer than all the input and that constant for each activation, and a value's other sizes say how many
// of them it can hold.

// A growth says by how much some code can lengthen the longest sequence of each type. Growths are immutable.
type growth []lengthening

type lengthening struct {
	key key
	by  int64
}

const unlimited = math.MaxInt32

func (g growth) of(k key) int64 {
	if i := slices.IndexFunc(g, func(l lengthening) bool { return l.key == k }); i >= 0 {
		return g[i].by
	}
	return 0
}

func (g growth) combined(other growth, combine func(a, b int64) int64) growth {
	for _, l := range other {
		if by := min(combine(g.of(l.key), l.by), unlimited); by != g.of(l.key) {
			others := slices.DeleteFunc(slices.Clone(g), func(old lengthening) bool { return old.key == l.key })
			g = append(others, lengthening{l.key, by})
		}
	}
	return g
}

func (g growth) then(next growth) growth { return g.combined(next, sum) }

func (g growth) or(other growth) growth {
	return g.combined(other, func(a, b int64) int64 { return max(a, b) })
}

func (t trail) lengthening(k key, by int64) trail {
	t.grown = t.grown.then(growth{{k, min(by, unlimited)}})
	return t
}

// made accounts for a value whose sequences are all new. A string of constant length is only one more to choose from.
func (x *explorer) made(t trail, v *value) trail {
	v.eachSize(func(k key, size form) {
		switch most := x.loosened(size); {
		case !most.isConstant():
			t = t.lengthening(k, unlimited)
		case k == core.StringType:
			x.fn.longest = max(x.fn.longest, most.constant)
		default:
			t = t.lengthening(k, most.constant)
		}
	})
	return t
}

// madeBy accounts for the result of an operation.
func (x *explorer) madeBy(op operation, result *value, t trail) trail {
	switch op.Op {
	case core.StringSub, core.StringUpper, core.StringLower, core.ArrayGet, core.ArraySub, core.MapKeyAt, core.MapValueAt,
		core.MapFind, core.MapFindOpt, core.MapRemove, core.MapRemoveAt, core.MapSub, core.MapReplaceAt, core.ListSort,
		core.Await:
		return t
	case core.MapAdd, core.MapInsertAt:
		return t.lengthening(op.Type, 1)
	case core.StringSplit, core.ArrayOfList, core.ArrayOfReversed, core.ArrayToList, core.ArrayMake, core.ArrayAppend,
		core.MapBindings, core.MapOfSorted, core.MapOfList:
		return t.lengthening(op.Type, unlimited)
	case core.StringConcat:
		lengths := project(op.args, func(arg *value) form { return x.loosened(arg.bytes()) })
		if long := slices.DeleteFunc(lengths, form.isConstant); len(long) == 1 {
			return t.lengthening(op.Type, x.loosened(result.bytes()).minus(long[0]).constant)
		}
	}
	return x.made(t, result)
}

// boundCopies bounds one of a value's sizes by its sequences of that type, times the longest, or returns nil.
func (g *group) boundCopies(holder *value, k key, largest func(count variable) bound) bound {
	if !g.recursive || !g.hasLength(k) || holder.typ == k && k != core.StringType || g.grown.of(k) == unlimited ||
		slices.ContainsFunc(g.members, func(f *function) bool { return f.source == nil }) {
		return nil
	}
	count := g.occurrences(k, holder)
	copies := g.constantBound(count.constant)
	for _, t := range count.terms {
		if t.variable != holder.size(k).lone() {
			copies = copies.plusTimes(lp.Int(t.coefficient), largest(t.variable))
		}
	}
	longest := bound(project(g.members, func(f *function) polynomial {
		if k == core.StringType {
			return polynomialOf(totalSize(k, f.inputs).shifted(f.longest))
		}
		return polynomialOf(totalSize(k, f.inputs))
	}))
	for _, own := range g.onEntry {
		if by := g.grown.of(k); by > 0 {
			longest = longest.plusTimes(lp.Int(by), own[0].total)
		}
	}
	return g.multiply(copies, longest)
}

// holderOf returns the leaf of some fresh values that has a size, and that size's key.
func holderOf(size variable, values ...*value) (holder *value, k key) {
	for _, v := range values {
		v.eachLeaf(func(leaf *value) {
			if i := slices.IndexFunc(leaf.sizes, func(f form) bool { return f.lone() == size }); i >= 0 {
				holder, k = leaf, leaf.layout.keys[i]
			}
		})
	}
	return holder, k
}

// maxByCopies bounds a size on entry.
func (g *group) maxByCopies(a *atom) bound {
	holder, k := holderOf(a.size, a.fn.inputs...)
	if holder == nil {
		return nil
	}
	return g.boundCopies(holder, k, func(count variable) bound { return g.atomNamed[atomName{a.fn, nil, count}].max })
}

// boundResultByCopies bounds a target of one count, and reports whether it could.
func (g *group) boundResultByCopies(t target) bool {
	f, result := t.fn, t.fn.results[t.exit][t.slots[0]].variable
	if len(t.slots) > 1 || t.sign != 0 || f.results[t.exit][t.slots[0]].key == roomKey || f.source == nil {
		return false
	}
	holder, k := holderOf(result, f.outputs[t.exit])
	size := g.boundCopies(holder, k, func(count variable) bound {
		ceiling, ok := ceilingOf(f, t.exit, count)
		if !ok {
			return nil
		}
		b := make(bound, len(g.members)) // only f's is read
		b[f.member] = ceiling
		return b
	})
	if size != nil {
		b := size[f.member].roundedUp()
		f.addBound(t.exit, estimate{b.linear.minus(result.form()), b.higher})
	}
	return size != nil
}
