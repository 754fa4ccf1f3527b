package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
	"github.com/tarry/tarry/internal/core"
)

// solveByMemo bounds a pure group by the number of different calls that it can make, since with a table each of them
// is made once. A table compares nodes by identity, so every argument must be a part of the input, or a small number.
func (g *group) solveByMemo() bool {
	pure := func(f *function) bool { return f.source != nil && f.source.Effect == core.Pure }
	if !g.memoise || g.catches || !all(g.members, pure) { // an exception is not recorded
		return false
	}
	rounds := g.rounds()
	visits := project(rounds, func(r *route) visit { return r.visits[len(r.visits)-1] })
	if slices.ContainsFunc(visits, visit.buildsArgument) {
		return false
	}
	added := false
	for _, f := range g.members {
		for i, input := range f.inputs {
			if input.tracked && !g.neverChanges(f, i, visits) {
				g.addMemoGaps(f, input.number)
				added = true
			}
		}
	}
	if added && g.solve() {
		return true
	}
	// No call may wait for itself, since its result is not in the table yet.
	if g.descent(false, 1).conclusion() == nil {
		return false
	}
	keys, descent := make(bound, len(g.members)), g.descent(false, 0)
	for _, f := range g.members {
		calls := g.constantBound(1)
		for i := range f.inputs {
			if !g.neverChanges(f, i, visits) {
				calls = g.multiply(calls, g.valuesOf(f, i, visits, descent))
			}
		}
		keys = keys.plusTimes(lp.Int(1), calls)
	}
	if keys == nil {
		return false
	}
	g.memoised = true
	g.limitActivations(keys)
	g.memoised = g.boundCost()
	return g.memoised
}

// buildsArgument reports whether a call passes a node that may be new.
func (v visit) buildsArgument() bool {
	return !all(v.values, func(arg *value) bool {
		return arg.source != nil || arg.typ.Scalar() || isEnumeration(arg.typ) ||
			arg.tag != unknownTag && arg.typ.Kind == core.VariantKind && len(arg.parts) == 0 ||
			arg.typ == core.StringType && arg.bytes().equal(form{})
	})
}

func isEnumeration(t *core.Type) bool {
	return t.Kind == core.VariantKind && all(t.Cases, func(c core.Case) bool { return len(c.Fields) == 0 })
}

// addMemoGaps gives f just the gaps <x> and <-x>, beside any that differ from them by a constant.
func (g *group) addMemoGaps(f *function, x form) {
	for _, side := range []form{x, x.times(-1)} {
		if !slices.ContainsFunc(f.gaps, func(own gap) bool { return own.form.equal(side) }) {
			f.gaps = append(f.gaps, g.newGap(side))
		}
	}
}

func (g *group) neverChanges(f *function, param int, visits []visit) bool {
	return len(g.members) == 1 && all(visits, func(v visit) bool { return v.values[param] == f.inputs[param] })
}

// valuesOf bounds the number of keys that one parameter can be, or returns nil.
func (g *group) valuesOf(f *function, param int, visits []visit, descent *potentials) bound {
	input := f.inputs[param]
	t := input.typ
	switch {
	case input.tracked:
		values := g.constantBound(1)
		for _, own := range f.gaps {
			if own.form.equal(input.number) || own.form.equal(input.number.times(-1)) {
				values = values.plusTimes(lp.Int(1), descent.capOwn(f, own.variable))
			}
		}
		return values
	case t == core.UnitType:
		return g.constantBound(1)
	case t == core.BoolType:
		return g.constantBound(2)
	case t == core.CharType:
		return g.constantBound(256)
	case isEnumeration(t):
		return g.constantBound(int64(len(t.Cases)))
	case t.Kind != core.VariantKind && t != core.StringType || !g.isKey(t):
		return nil
	}
	ownParts := len(g.members) == 1 && all(visits, func(v visit) bool {
		return v.values[param].source == nil || v.values[param].source == input
	})
	return project(g.members, func(first *function) polynomial {
		sources := first.inputs
		if ownParts {
			sources = sources[param : param+1]
		}
		return polynomialOf(totalSize(t, sources).shifted(int64(1 + len(t.Cases))))
	})
}
