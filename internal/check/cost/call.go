package cost

import (
	"github.com/tarry/tarry/internal/core"
)

// call explores a small function in place, and otherwise goes by the callee's summary.
func (x *explorer) call(f *frame, e *core.Call, t trail, out []outcome) []outcome {
	about, args, place := &x.funcs[e.Func.ID], x.atoms(f, e.Args), f.place(e.Place)
	if about.inlined {
		return x.enter(e.Func, args, place, t, out)
	}
	answer := x.answerOf(e.Func, args)
	if x.thorough && len(x.visited) == 0 && answer == nil && !x.peeling && about.recursive && about.size <= maxInlined &&
		e.Func.Summary == "" && about.function != nil && !x.group.has(about.function) {
		x.peeling = true
		out = x.enter(e.Func, args, place, t, out)
		x.peeling = false
		return out
	}
	if about.forks {
		out = x.escaping(e.Func, args, place, t, out)
	}
	out = x.callEither(e.Func, args, place, t, out)
	returned := out[len(out)-1]
	t, result := x.declared(e, args, returned.values[0], returned.trail)
	result.answers = answer
	made := listCall{e.Func, args, result}
	return x.marking(made, x.sifted(made, x.sliced(made, x.picked(made, t))), out[:len(out)-1])
}

// callEither adds the outcome in which a call raises, if that matters, and then the one in which it returns.
func (x *explorer) callEither(fn *core.Func, args []*value, place *core.Place, t trail, out []outcome) []outcome {
	about := &x.funcs[fn.ID]
	if x.catching() && about.raises {
		out = append(out, x.raising(x.callSummary(&call{callee: about.function, values: args, exit: raises}, place, t)))
	}
	t, result := x.callSummary(&call{callee: about.function, values: args}, place, t)
	return append(out, x.returning(t, result))
}

// callSummary adds a call of a function that has a source, and returns what it ends with.
func (x *explorer) callSummary(c *call, place *core.Place, t trail) (trail, *value) {
	callee, end := c.callee, c.exit
	if callee == nil { // its budget ran out before it was even declared
		x.budget.Exhaust()
	}
	// A short group goes on, since the call may prove unreachable. In a long one that is not worth the work.
	if g := x.group; callee.costs == nil && !g.has(callee) && g.size > maxPrecise && !g.sizesOnly {
		x.abandoned = seenFrom(callee.refusal, place)
		x.budget.Exhaust()
	}
	for i, arg := range c.values {
		c.args = x.appendForms(c.args, callee.inputs[i], arg)
	}
	shared := x.passRooms(c)
	x.group.catches = x.group.catches || x.trying > 0 && x.group.has(callee)
	t, results := x.addCall(t, c, place)
	switch {
	case end == stops:
		return t, nil
	case callee.outputs[end] == nil:
		return t, x.fresh(x.program.Exn, false)
	}
	result := x.refill(callee.outputs[end], func(variable) (next form) {
		next, results = results[0], results[1:]
		return next
	})
	takeRooms(callee, shared, result, results)
	return t, result
}

// addCall returns the trail after a call, and the forms of its results.
func (x *explorer) addCall(t trail, c *call, place *core.Place) (trail, []form) {
	callee := c.callee
	t.grown, x.fn.longest = t.grown.then(callee.grown), max(x.fn.longest, callee.longest)
	var results []slot
	if c.exit != stops {
		results = callee.results[c.exit]
	}
	if x.group.has(callee) {
		t.recursive++
		x.group.grown = x.group.grown.or(t.grown)
	} else if s, ceilings, ok := x.plainSummary(c, results); ok {
		cost := s.apply(callee.costs[0].linear)
		if len(callee.costs) > 1 {
			cost = x.lesser(x.loosened(cost), x.loosened(s.apply(callee.costs[1].linear)))
		}
		return x.charge(t, cost, place), project(ceilings, func(ceiling form) form { return x.upTo(s.apply(ceiling)) })
	}
	for _, result := range results {
		v := x.another(result.variable)
		x.about(v).origin = &origin{callee: callee, result: result.variable, place: place}
		c.results = append(c.results, v)
	}
	return t.then(c, place), project(c.results, variable.form)
}

// plainSummary returns a ceiling for each result, if the callee's summary says no more than those and a linear cost.
// Most do, and then their calls need no linear program. The substitution gives the sizes that they mention.
func (a *analysis) plainSummary(c *call, results []slot) (s substitution, ceilings []form, ok bool) {
	f, s := c.callee, a.bindArguments(c)
	for _, g := range f.gaps {
		if size := s.apply(g.form); size.evident() {
			s.bind(g.variable, size)
		}
	}
	plain := func(e estimate) bool { return e.higher == nil && e.linear.evident() && e.linear.over(s.binds) }
	if f.costs == nil || !all(f.costs, plain) || f.readsItem || f.waits != 0 || len(f.requires) > 0 {
		return nil, nil, false
	}
	var bounds []estimate
	if c.exit != stops {
		bounds = f.bounds[c.exit]
	}
	if len(bounds) != len(results) {
		return nil, nil, false
	}
	a.Spend(len(results))
	for i, result := range results {
		ceiling := estimate{bounds[i].linear.plus(result.variable.form()), bounds[i].higher}
		if result.key == nil || !plain(ceiling) {
			return nil, nil, false
		}
		ceilings = append(ceilings, ceiling.linear)
	}
	return s, ceilings, true
}

// request charges what is handed to the host. Whatever comes back, as a reply or an exception, is at most M.
func (x *explorer) request(f *frame, e *core.Request, matters bool, t trail, out []outcome) []outcome {
	place := f.place(e.Place)
	for _, arg := range e.Args {
		t = x.charge(t, x.price(&x.tree, x.atom(f, arg)), place)
	}
	if t = x.charge(t, constant(e.External.Service.Steps()), place); e.External.Service.Waits() {
		t = t.then(wait{}, place)
	}
	if x.catching() {
		exception := x.received(x.program.Exn, false)
		out = append(out, x.raising(x.made(t, exception), exception))
	}
	reply := x.received(e.External.Result, matters)
	return append(out, x.returning(x.made(t, reply), reply))
}

func (x *explorer) received(t *core.Type, matters bool) *value {
	v, limit := x.fresh(t, matters), new(axiom)
	if t.Find(func(part *core.Type) bool { return part.Kind == core.FiberKind }) != nil {
		return v // M leaves out what a fiber holds
	}
	var total form
	v.eachSize(func(k key, size form) {
		if k != core.IntType {
			total, x.about(size.lone()).axiom = total.plus(size), limit
		}
	})
	limit.facts = []fact{atMost(total, x.largestReply.form())}
	return v
}
