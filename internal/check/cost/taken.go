package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A loop may look for the first port, name or date that is not taken. If it never looks for a key twice, and the list
// or the set stays the same, it finds no more keys there than that has items.

// A numeral is a string that holds the digits of an integer. While its other pieces stay the same, different integers
// give different strings.
type numeral struct {
	number form
	pieces []*value // those that are not literals
}

// spelt returns the numeral that StringOfInt or StringConcat gives, or nil.
func spelt(op operation) *numeral {
	if op.Op == core.StringOfInt && op.args[0].tracked {
		return &numeral{number: op.args[0].number}
	}
	at := slices.IndexFunc(op.args, func(piece *value) bool { return piece.spells != nil })
	if at < 0 {
		return nil
	}
	whole := *op.args[at].spells
	for i, piece := range op.args {
		if _, isLiteral := op.Args[i].(core.String); i != at && !isLiteral {
			whole.pieces = append(slices.Clip(whole.pieces), piece)
		}
	}
	return &whole
}

// roundsThatFind returns the rounds of a lone loop that find a new key in a fixed collection, and how often they can
// be taken in all.
func (g *group) roundsThatFind(f *function, rounds []*route) (finding map[*route]bool, most form) {
	// The keys of one series are each a constant away from a counter, as it is before or after the round.
	type series struct {
		question
		counter, side int
		offset        int64
	}
	finding = map[*route]bool{}
	counted, fixed := map[series]bool{}, g.unchanged(f, rounds)
	var counters []form
	for _, r := range rounds {
		for _, s := range r.steps {
			found, ok := s.event.(membership)
			if !ok || !found.present || finding[r] || !slices.Contains(fixed, found.whole) {
				continue
			}
			key, ok := numberIn(found.key, fixed)
			size := g.loosened(found.whole.size(found.whole.typ))
			if !ok || !size.over(f.isParam) {
				continue
			}
			if counters == nil {
				counters = g.counters(f, rounds)
			}
			for i, counter := range counters {
				for side, sizes := range [][]form{r.sizes, r.visits[0].sizes} {
					offset := g.resolve(r, key).minus(paramsAs(f, sizes).apply(counter))
					if name := (series{found.question, i, side, offset.constant}); offset.isConstant() && !finding[r] {
						if finding[r] = true; !counted[name] {
							counted[name], most = true, most.plus(size)
						}
					}
				}
			}
		}
	}
	return finding, most
}

// numberIn returns an integer that a key determines, given that some values do not change.
func numberIn(key *value, fixed []*value) (form, bool) {
	isInt := func(v *value) bool { return v.typ == core.IntType && v.tracked }
	switch {
	case key.spells != nil:
		return key.spells.number, all(key.spells.pieces, func(piece *value) bool { return slices.Contains(fixed, piece) })
	case key.layout.flat && len(key.parts) == len(date{}) && all(key.parts, isInt):
		return date(project(key.parts, func(part *value) form { return part.number })).ordinal(), true
	}
	return key.number, isInt(key)
}

// unchanged lists the globals, and the parts of a lone loop's parameters that every round passes on.
func (g *group) unchanged(f *function, rounds []*route) []*value {
	own := leavesOf(f.inputs)
	for _, r := range rounds {
		g.Spend(len(own))
		for i, passed := range leavesOf(r.visits[0].values) {
			if passed != own[i] {
				own[i] = nil
			}
		}
	}
	g.Spend(len(g.globals))
	return append(own, g.globals...)
}

func leavesOf(values []*value) (leaves []*value) {
	for _, v := range values {
		v.eachLeaf(func(leaf *value) { leaves = append(leaves, leaf) })
	}
	return leaves
}

// counters lists the integers and the dates among a lone loop's parameters that move the same way in every round.
func (g *group) counters(f *function, rounds []*route) []form {
	candidates := project(g.movedDates(f), date.ordinal)
	for _, param := range f.params {
		if param.variable.signed() {
			candidates = append(candidates, param.variable.form())
		}
	}
	return slices.DeleteFunc(candidates, func(counter form) bool { return !g.movesOneWay(f, rounds, counter) })
}

// movesOneWay reports whether a form over a lone loop's parameters rises in every round, or falls in every one.
func (g *group) movesOneWay(f *function, rounds []*route, e form) bool {
	moves := func(direction int64) bool {
		return all(rounds, func(r *route) bool {
			step := paramsAs(f, r.visits[0].sizes).apply(e).minus(paramsAs(f, r.sizes).apply(e))
			return g.proves(r.facts, step.times(direction).shifted(-1))
		})
	}
	return moves(1) || moves(-1)
}
