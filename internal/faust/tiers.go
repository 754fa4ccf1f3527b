package faust

import (
	"github.com/tarry/tarry/internal/diag"
)

// Tiering gives each value a natural number. A value may be used as one of a lower tier, and a recursion yields a
// lower tier than it consumes, so nothing can recurse on what its own recursion built. The constraints are a graph,
// with an edge from each unknown to those that it may not exceed, and they can be met unless a cycle has a strict
// edge.
//
// A call within a group uses the callee's own unknowns. Any other gets a fresh copy of the callee's summary, the
// relations among its parameters and result, so the graph stays small where whole copies would double at each layer.
// The strict variant makes no copies and turns every <= into =.

// An unknown is a tier to be found, as an index into a tierGraph.
type unknown int32

// An edge says that from <= to.
type edge struct {
	from, to unknown
	why      reason
	callee   *function // whose recursion demands it, if it is strict
}

type reason uint8

// The reasons for an edge. All but the first make it strict.
const (
	flows reason = iota
	recursesOn
	changedInBranches
	summarised
)

func (e edge) strict() bool { return e.why != flows }

type tierNode struct {
	span   diag.Span // of the expression or the variable; for a function's result, of its name
	result bool
	edges  []edge
}

// An outline is the unknowns of a function's parameters and, last, of its result.
type outline []unknown

func (o outline) result() unknown { return o[len(o)-1] }

type tierGraph struct {
	nodes    []tierNode
	outlines []outline // by function
}

type tierBuilder struct {
	tierGraph
	strict    bool
	budget    *diag.Budget
	summaries map[*function][]edge // whose ends are places in an outline

	current   *function
	variables []unknown
}

// edgeWork is the cost of an edge, in nodes visited. It is high so that the budget bounds memory as well as time.
const edgeWork = 25

func buildTiers(p *program, s *shapes, strict bool, budget *diag.Budget) *tierGraph {
	b := &tierBuilder{strict: strict, budget: budget, summaries: map[*function][]edge{}}
	for _, f := range p.functions {
		var o outline
		for _, param := range f.params {
			o = append(o, b.fresh(param.name.Span))
		}
		o = append(o, b.fresh(f.name.Span))
		b.nodes[o.result()].result = true
		b.outlines = append(b.outlines, o)
	}
	for _, g := range p.groups {
		for _, f := range g.functions {
			b.function(f, s.recursions[g])
		}
	}
	return &b.tierGraph
}

func (b *tierBuilder) fresh(span diag.Span) unknown {
	b.nodes = append(b.nodes, tierNode{span: span})
	return unknown(len(b.nodes) - 1)
}

func (b *tierBuilder) add(e edge) {
	b.budget.Spend(edgeWork)
	b.nodes[e.from].edges = append(b.nodes[e.from].edges, e)
}

func (b *tierBuilder) atMost(low, high unknown) {
	b.add(edge{from: low, to: high})
	if b.strict {
		b.add(edge{from: high, to: low})
	}
}

func (b *tierBuilder) function(f *function, r *recursion) {
	o := b.outlines[f.id]
	b.current, b.variables = f, make([]unknown, f.variables)
	for i := range f.params {
		b.variables[i] = o[i]
		if i == 0 && f.group.recursive {
			b.add(edge{o.result(), o[i], recursesOn, f})
		} else if r.branches && r.changes[i] {
			b.add(edge{o.result(), o[i], changedInBranches, f})
		}
	}
	b.atMost(o.result(), b.expr(f.body))
}

func (b *tierBuilder) expr(e expr) unknown {
	switch e := e.(type) {
	case *use:
		return b.variables[e.variable.id]
	case *construct:
		node := b.fresh(e.Span)
		for _, arg := range e.args {
			b.atMost(node, b.expr(arg))
		}
		return node
	case *call:
		o := b.instance(e)
		for i, arg := range e.args {
			b.atMost(o[i], b.expr(arg))
		}
		return o.result()
	case *choice:
		return b.choice(e)
	}
	block := e.(*block)
	for _, let := range block.bindings {
		b.variables[let.variable.id] = b.expr(let.value)
	}
	return b.expr(block.result)
}

func (b *tierBuilder) choice(e *choice) unknown {
	node := b.fresh(e.Span)
	for _, test := range e.tests {
		subject := b.expr(test.subject)
		for _, a := range test.arms {
			for _, v := range a.variables {
				b.variables[v.id] = b.fresh(v.name.Span)
				b.atMost(b.variables[v.id], subject)
			}
			b.atMost(node, b.expr(a.body))
		}
	}
	return node
}

// instance returns the unknowns that stand for the callee at one call.
func (b *tierBuilder) instance(e *call) outline {
	if b.strict || e.callee.group == b.current.group {
		return b.outlines[e.callee.id]
	}
	var o outline
	for _, arg := range e.args {
		o = append(o, b.fresh(arg.Where()))
	}
	o = append(o, b.fresh(e.Span))
	for _, relation := range b.summary(e.callee) {
		relation.from, relation.to = o[relation.from], o[relation.to]
		b.add(relation)
	}
	return o
}

// summary returns what the constraints of f imply about its parameters and result. Tiers have no upper limit, so it
// matters only whether a path has a strict edge, and not how many.
func (b *tierBuilder) summary(f *function) []edge {
	relations, done := b.summaries[f]
	if done {
		return relations
	}
	o := b.outlines[f.id]
	for i, from := range o {
		above := b.reach(from)
		b.budget.Spend(len(o))
		for j, to := range o {
			if strictly, reached := above[to]; strictly {
				relations = append(relations, edge{unknown(i), unknown(j), summarised, f})
			} else if reached && i != j {
				relations = append(relations, edge{from: unknown(i), to: unknown(j)})
			}
		}
	}
	b.summaries[f] = relations
	return relations
}

// reach returns the unknowns that start may not exceed, and for each whether it must be strictly below.
func (b *tierBuilder) reach(start unknown) map[unknown]bool {
	const lookupWork = 4
	above := map[unknown]bool{start: false}
	for todo := []unknown{start}; len(todo) > 0; {
		from := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		b.budget.Spend(lookupWork * (1 + len(b.nodes[from].edges)))
		for _, e := range b.nodes[from].edges {
			strictly := above[from] || e.strict()
			if before, seen := above[e.to]; !seen || strictly && !before {
				above[e.to], todo = strictly, append(todo, e.to)
			}
		}
	}
	return above
}
