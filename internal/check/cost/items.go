package cost

import (
	"slices"
)

// All that is known of a.(i) is that it is no larger than a. But a loop whose index only ever moves one way reads no
// item twice, so the sizes of the items that it reads add up to no more than the array's.

// element is ArrayGet. In a loop, the item is passed to a function that does nothing, so that its sizes are atoms.
func (x *explorer) element(op operation, t trail) (trail, *value) {
	array := op.args[0]
	if !x.group.recursive {
		return t, x.within(array, field{array.typ, 0, 0}, op.matters)
	}
	v := x.shapedIn(field{array.typ, 0, 0}, op.matters, x.newSize)
	x.shareOut(array, v)
	if slices.Contains(v.layout.keys, array.typ) { // an array that an item holds is smaller than the one that holds it
		t, _ = t.assuming(op.place, below(v.size(array.typ), array.size(array.typ)))
	}
	c := &call{callee: &function{readsItem: true}, values: op.args}
	for _, k := range array.layout.keys {
		if size := v.size(k); !size.isConstant() {
			c.callee.params, c.args = append(c.callee.params, slot{x.newCount(), k}), append(c.args, size)
		}
	}
	if op.args[1].tracked && c.args != nil {
		c.callee.costs = []estimate{{}}
		t, _ = x.addCall(t, c, op.place)
	}
	return t, v
}

// boundItems gives totals to the items that a lone loop reads from an array that it is given.
func (g *group) boundItems() {
	f := g.members[0]
	if len(g.members) > 1 || g.recursesTwice() {
		return
	}
	rounds := g.rounds()
	for _, a := range g.atoms {
		if a.call == nil || !a.call.callee.readsItem || a.size == 0 {
			continue
		}
		array, index := a.call.values[0], a.call.values[1].number
		param := slices.Index(f.inputs, array.source)
		if holder, _ := holderOf(array.sizes[0].lone(), f.inputs...); holder != array || !index.over(f.isParam) {
			continue
		}
		passesOn := func(r *route) bool { return r.visits[0].values[param] == array.source }
		if all(rounds, passesOn) && g.movesOneWay(f, rounds, index) {
			i := slices.IndexFunc(a.call.callee.params, func(s slot) bool { return s.variable == a.size })
			a.total = bound{polynomialOf(array.size(a.call.callee.params[i].key))}
		}
	}
}
