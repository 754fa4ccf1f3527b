package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// To check a document against a schema, one loop shares out the document's items and gives each the whole schema, and
// another does the reverse. No linear potential pays for both, but the product of two does. Let P and Q be at least 1,
// and never rise at a call. If each activation shares out one of them among its calls, with 1 to spare, there are at
// most P·Q activations, since 1 + (P - 1)·Q <= P·Q.

const maxPairedMembers = 12

// paired returns such a bound on the activations of a group, or nil.
func (g *group) paired() bound {
	if len(g.members) == 1 || len(g.members) > maxPairedMembers {
		return nil
	}
	var first bound
	var sharing, others []*function
	for _, f := range g.members {
		if potential := g.sharedOutBy(append(sharing, f)); potential != nil {
			first, sharing = potential, append(sharing, f)
		} else {
			others = append(others, f)
		}
	}
	if first == nil {
		return nil
	}
	return g.multiply(first, g.sharedOutBy(others))
}

// sharedOutBy returns a potential that never rises, and that some members share out, or nil.
func (g *group) sharedOutBy(members []*function) bound {
	p := g.descent(false, 0)
	for _, r := range g.rounds() {
		if slices.Contains(members, r.fn) {
			p.addFunds(r)
			p.add(-1, fixed(1), constant(1))
			for _, v := range r.visits {
				p.addPotential(-1, v.callee, v.sizes)
			}
			p.follows(r.facts)
		}
	}
	defer p.release()
	return p.conclude(project(p.own, func(own []unknown) lp.Row { return own[len(own)-1].row(1, -1) })...)
}
