package cost

import (
	"math"

	"github.com/tarry/tarry/internal/core"
)

// A fork or an undo is a call at the place where it is registered, and a transaction counts its last attempt alone.
// To read a variable gives size but never fuel: what is read is at most M, and adds nothing to W.

// escapes labels an exception of a fiber's, which passes the handlers around its fork and comes out of the scope.
const escapes core.Label = -2

func (x *explorer) control(f *frame, e *core.Control, t trail, out []outcome) []outcome {
	body, args, place := x.funcs[e.Body.Func.ID].function, x.atoms(f, e.Body.Args), f.place(e.Place)
	if e.Form != core.OrElse {
		t = x.charge(t, constant(core.YieldSteps), place)
	}
	switch e.Form {
	case core.Fork, core.OnUndo, core.Finally:
		return x.detach(e, args, place, t, x.escaping(e.Body.Func, args, place, t, out))
	case core.Scope, core.Commit:
		return x.callEither(e.Body.Func, args, place, t, out)
	case core.OrElse:
		out = x.call(f, e.Body, t, out)
		t, _ = x.callSummary(&call{callee: body, values: args, exit: stops}, place, t)
		return x.call(f, e.Otherwise, t, out)
	}
	return x.call(f, e.Body, t, out)
}

// escaping adds the outcome in which a fiber that a call starts raises an exception.
func (x *explorer) escaping(fn *core.Func, args []*value, place *core.Place, t trail, out []outcome) []outcome {
	if about := &x.funcs[fn.ID]; x.watched && about.raises {
		t, exception := x.callSummary(&call{callee: about.function, values: args, exit: raises}, place, t)
		return append(out, outcome{t, raises, escapes, []*value{exception}})
	}
	return out
}

// detach makes a call that the caller does not wait for. A fiber has the sizes of its result, or none if it has none.
func (x *explorer) detach(e *core.Control, args []*value, place *core.Place, t trail, out []outcome) []outcome {
	c := &call{callee: x.funcs[e.Body.Func.ID].function, values: args, detached: true}
	if e.Form != core.Fork || c.callee != nil && x.group.has(c.callee) {
		c.exit = stops
	}
	t, result := x.callSummary(c, place, t)
	if result == nil {
		return append(out, x.returning(t, x.fresh(e.Type, false)))
	}
	if held := (field{e.Type, 0, 0}); result.typ == core.IntType {
		t, result = x.stored(x.opaque(core.IntType), held, t)
	}
	return append(out, x.returning(t, x.shaped(e.Type, false, result.size)))
}

// cellOperation returns the result of reading a variable or a fiber, or nil for any other operation.
func (x *explorer) cellOperation(op operation) *value {
	switch op.Op {
	case core.VarGet:
		return x.received(op.Type, op.matters)
	case core.Await:
		return x.within(op.args[0], field{op.args[0].typ, 0, 0}, op.matters)
	}
	return nil
}

// joinedWaits returns the waits that f's fibers must have made before f returns. A fork alone promises none, since it
// may be cancelled. But the library declares that Flow.both joins each of its fibers, and Flow.race one.
func (g *group) joinedWaits(f *function) int64 {
	if f.source == nil || f.source.Summary != "joins each" && f.source.Summary != "joins one" {
		return 0
	}
	var sum int64
	least := int64(math.MaxInt64)
	f.source.Body.Walk(func(e core.Expr) {
		if fork, ok := e.(*core.Control); ok && fork.Form == core.Fork {
			var waits int64
			if body := g.funcs[fork.Body.Func.ID].function; body != nil && !g.has(body) {
				waits = body.leastWaits
			}
			sum, least = sum+waits, min(least, waits)
		}
	})
	if f.source.Summary == "joins one" {
		return min(least, sum)
	}
	return sum
}
