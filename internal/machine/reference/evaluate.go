// Package reference is the definition of what a core program does, as a machine that is written to be read.
//
// It is a refocusing evaluator. An evaluation context is a term with a hole, [], where the value of a subterm will go.
// Each context lies in an outer one, and the chain ends in the abort context, which stands for the host. Instead of
// plugging a value into the whole program and looking for the next thing to do from the top, the machine goes on from
// where it is. It is always in one of four phases:
//
//	refocus      has a term, and takes it apart until it has an outcome: a value or an exception
//	refocus-aux  has an outcome, and gives it to the innermost context
//	yield        has a request, a control form or a read of a shared variable, and stops until it is answered
//	abort        has the end of a thread, or of an attempt at a transaction
//
// A transition returns the next phase to a trampoline, so that the depth of a program's recursion is never Go's, and
// so that a machine that has yielded is plain data, which can be saved. The environment is passed down, from a term
// to its subterms. Outcomes are passed up. The world is passed along, from each transition to the next.
//
// Core names every intermediate result, so nearly every context is a let: `[] + y` and `1 + []` are both of that kind.
// A call needs no context of its own, since it returns to the one that was waiting for it. So a tail call keeps nothing.
package reference

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

type phaseKind uint8

const (
	abort phaseKind = iota
	refocus
	refocusAux
	yield
)

// A phase is the whole state of the machine, besides the world.
type phase struct {
	kind    phaseKind
	term    core.Expr    // of refocus and yield
	env     *environment // of term
	outcome outcome      // of refocus-aux and abort
	fault   error        // of abort, in place of an outcome
	context *evalContext
}

// An outcome is a value, an exception or a retry.
type outcome struct {
	retried bool
	value   value
	raised  *state.Stack // where value was raised, if it was
}

type contextKind uint8

const (
	abortContext  contextKind = iota // []
	letContext                       // let x = [] in rest
	tryContext                       // match [] with x -> then | exception e -> handler
	memoContext                      // [], which is to be remembered
	choiceContext                    // or_else [] otherwise
)

// An evalContext is what remains to be done with an outcome.
type evalContext struct {
	kind  contextKind
	hole  *core.Type
	outer *evalContext
	depth int // the contexts outside it

	env   *environment // of a let, a try or a choice
	block *core.Block  // of a let, which is the one at index
	index int
	try   *core.Try
	entry *memoEntry

	otherwise *core.Call // of a choice, until that is taken
	store     store      // that a try or a choice goes back to, in a transaction
}

// around returns the chain with inner added to it.
func (c *evalContext) around(inner evalContext) *evalContext {
	inner.outer, inner.depth = c, c.depth+1
	return &inner
}

// An environment holds the variables of one call. Core binds each in one place and has no loops, so each is set once.
type environment struct {
	f    *core.Func
	vars []value

	// The call that awaits this one's outcome, and where it was made. Both are nil in the outermost.
	call   *core.Call
	caller *environment
	depth  int

	caught outcome // by the latest handler
}

func returning(v value, c *evalContext) phase {
	return phase{kind: refocusAux, outcome: outcome{value: v}, context: c}
}

func raising(exception value, env *environment, at *core.Place, c *evalContext) phase {
	stack := env.stack(at)
	return phase{kind: refocusAux, outcome: outcome{value: exception, raised: &stack}, context: c}
}

// yielding stops at a request or a control form, which costs so many steps.
func (w *world) yielding(term core.Expr, steps int64, at *core.Place, env *environment, c *evalContext) phase {
	if !w.charge(steps) {
		return w.faulting(state.StepLimit, env.stack(at))
	}
	return phase{kind: yield, term: term, env: env, context: c}
}

// entering refocuses on what is left of b, from the let at index.
func entering(b *core.Block, index int, env *environment, c *evalContext) phase {
	if index == len(b.Lets) {
		return phase{kind: refocus, term: b.Result, env: env, context: c}
	}
	return phase{kind: refocus, term: b.Lets[index].Value, env: env, context: c.inLet(b, index, env)}
}

func (c *evalContext) inLet(b *core.Block, index int, env *environment) *evalContext {
	hole := env.f.Vars[b.Lets[index].Var].Type
	return c.around(evalContext{kind: letContext, hole: hole, env: env, block: b, index: index})
}

func (c *evalContext) inTry(try *core.Try, env *environment) *evalContext {
	return c.around(evalContext{kind: tryContext, hole: env.f.Vars[try.Value].Type, env: env, try: try})
}

// refocus takes one step into a term.
func (w *world) refocus(term core.Expr, env *environment, c *evalContext) phase {
	switch term := term.(type) {
	case core.Atom:
		return returning(w.atom(term, env), c)

	case *core.Construct:
		return returning(w.heap.construct(term.Type, term.Tag, w.atoms(term.Args, env)), c)

	case *core.Select:
		return returning(w.atom(term.Tuple, env).node.items[term.Index], c)

	case *core.Primitive:
		if term.Op.OnCells() {
			return w.onCell(term, env, c)
		}
		return w.primitive(term, env, c)

	case *core.Call:
		callee := environment{f: term.Func, call: term, caller: env, depth: env.depth + 1}
		if c.env != env { // nothing is left to do here, so the callee takes this call's place
			callee.call, callee.caller, callee.depth = env.call, env.caller, env.depth
		}
		next, paid := w.call(&callee, w.atoms(term.Args, env), c)
		if !paid {
			return w.faulting(state.StepLimit, env.stack(term.Place))
		}
		return next

	case *core.Request:
		for i, arg := range term.Args {
			if !w.handOver(term.External.Params[i], w.atom(arg, env)) {
				return w.faulting(state.StepLimit, env.stack(term.Place))
			}
		}
		return w.yielding(term, term.External.Service.Steps(), term.Place, env, c)

	case *core.If:
		if w.atom(term.Test, env).bits != 0 {
			return entering(term.Then, 0, env, c)
		}
		return entering(term.Else, 0, env, c)

	case *core.Match:
		subject := w.atom(term.Subject, env)
		for _, arm := range term.Arms {
			if arm.Tag == subject.tag() {
				env.bind(arm.Fields, subject.items())
				return entering(arm.Body, 0, env, c)
			}
		}
		if term.Default != nil {
			return entering(term.Default, 0, env, c)
		}

	case *core.Join:
		return entering(term.Body, 0, env, c)

	case *core.Jump: // which is in tail position within its join, so that c is the join's own context
		join := w.outlineOf(env.f).joins[term.Label]
		env.bind(join.Params, w.atoms(term.Args, env))
		return entering(join.Target, 0, env, c)

	case *core.Try:
		c = c.inTry(term, env)
		c.store = w.copyOfStore(env)
		return entering(term.Body, 0, env, c)

	case *core.Control:
		if term.Form != core.OrElse {
			return w.yielding(term, core.YieldSteps, term.Place, env, c)
		}
		choice := evalContext{kind: choiceContext, hole: term.Type, env: env, otherwise: term.Otherwise}
		choice.store = w.copyOfStore(env)
		return phase{kind: refocus, term: term.Body, env: env, context: c.around(choice)}

	case *core.Raise:
		exception := w.atom(term.Exception, env)
		if term.Again && env.caught.raised != nil && env.caught.value == exception {
			return phase{kind: refocusAux, outcome: env.caught, context: c}
		}
		return raising(exception, env, term.Place, c)
	}
	// A match with no arm for its subject.
	return w.faulting(state.Malformed, env.stack(core.PlaceOf(term)))
}

// refocusAux gives an outcome to the innermost context.
func (w *world) refocusAux(o outcome, c *evalContext) phase {
	switch {
	case c.kind == abortContext:
		return phase{kind: abort, outcome: o, context: c}

	case o.retried: // which passes every context but that of a choice's first branch
		if c.otherwise != nil {
			w.transaction.store = c.store
			taken := c.outer.around(evalContext{kind: choiceContext, hole: c.hole, env: c.env})
			return phase{kind: refocus, term: c.otherwise, env: c.env, context: taken}
		}

	case c.kind == letContext:
		if o.raised == nil {
			c.env.vars[c.block.Lets[c.index].Var] = o.value
			return entering(c.block, c.index+1, c.env, c.outer)
		}

	case c.kind == tryContext:
		if o.raised == nil {
			c.env.vars[c.try.Value] = o.value
			return entering(c.try.Then, 0, c.env, c.outer)
		}
		if c.store != nil {
			w.transaction.store = c.store
		}
		c.env.vars[c.try.Exception], c.env.caught = o.value, o
		return entering(c.try.Handler, 0, c.env, c.outer)

	case c.kind == memoContext:
		w.memo.end(c.entry, o)
	}
	return phase{kind: refocusAux, outcome: o, context: c.outer}
}

// call enters the function of a new environment, unless its result is known. It reports whether the steps allowed it.
func (w *world) call(env *environment, args []value, c *evalContext) (next phase, paid bool) {
	f := env.f
	if f.Memo {
		w.heap.spend(memoBytes * int64(1+len(args)))
		entry := w.memo.find(f, args)
		if entry.known {
			return returning(entry.result, c), true
		}
		w.memo.open++
		c = c.around(evalContext{kind: memoContext, hole: f.Result, entry: entry})
	}
	if !w.charge(f.Weight) {
		return phase{}, false
	}
	w.heap.spend(env.bytes() + contextBytes)
	env.vars = make([]value, len(f.Vars))
	copy(env.vars, args)
	return entering(f.Body, 0, env, c), true
}

func (env *environment) bind(vars []core.Var, values []value) {
	for i, v := range vars {
		env.vars[v] = values[i]
	}
}

// stack returns the calls in progress, when this one is at the given place. A nil environment has none.
func (env *environment) stack(at *core.Place) state.Stack {
	if env == nil {
		return state.Stack{}
	}
	places := append(make([]*core.Place, 0, min(env.depth+1, state.MaxStack)), at)
	for ; env.caller != nil && len(places) < state.MaxStack; env = env.caller {
		places = append(places, env.call.Place)
	}
	return state.Stack{Places: places, Omitted: env.depth}
}
