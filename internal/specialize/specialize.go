// Package specialize fixes some of an entry's parameters, and does now all the work that depends on those alone. Given
// an interpreter and a program for it, what is left is that program, compiled.
//
// It is an online partial evaluator for core. A value may be known in part: an environment is a known list of known
// names, whose values are unknown (value.go). Evaluation follows the program, and emits in order whatever it cannot do
// (evaluate.go), so effects and failures stay where they were, and no work is repeated.
//
// Every call gets a residual function of its own for the shape of its arguments, which takes their unknown leaves and
// returns those of its result (call.go). A call that leaves no code disappears, and the simplifier inlines most of
// the rest. Only the turns of a loop over a long value that is known in part are evaluated in place (unfold.go).
// When a loop under an unknown test comes back to the same given values with others changed, those others become
// unknown and the loop is begun again; this is why specialising ends. What still does not end within the budget is
// left to run time.
package specialize

import (
	"context"
	"errors"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
)

// The work that specialising may take: a fixed amount, and more for each node that it is given.
const (
	baseWork    = 3_000_000
	workPerNode = 3000
)

// Static holds the values of the fixed parameters, by position.
type Static struct {
	Heap   state.Heap
	Values map[int]state.Word
}

// An Outcome is what Entry reports.
type Outcome struct {
	Spare  []*core.Global // may be dropped if nothing reads them; see Prune
	GaveUp bool           // the budget ran out, so the fixed values are just passed to the code as it was
}

// Entry gives an entry of p a new function, which takes the parameters that are not fixed, or unit if all are. It
// changes p in place and seals it.
func Entry(ctx context.Context, p *core.Program, entry *core.Entry, static Static) (*Outcome, error) {
	for effort := withCursors; effort <= givenUp; {
		s := newSpecializer(ctx, p, effort)
		given, err := s.readStatic(entry.Func, static)
		if err != nil {
			return nil, err
		}
		var fn *core.Func
		finished, err := diag.Guard(func() { fn = s.entry(entry.Func, given) })
		if err != nil {
			return nil, err
		}
		if finished {
			entry.Func, p.Globals = fn, slices.Concat(p.Globals, s.constants)
			p.Seal()
			return &Outcome{Spare: slices.Concat(s.evaluated, s.constants), GaveUp: !s.eager}, nil
		}
		effort = s.fallBack(effort)
	}
	return nil, errors.New("the static values are too large to build into a program")
}

// An effort is how much is tried. Each is what to fall back on when the one before it passes the budget.
type effort uint8

const (
	withCursors effort = iota
	withoutCursors
	coarsely // each call costs as much as its arguments are known in part, so little is kept of those
	givenUp
)

// fallBack returns the next effort that would not go just as the last one did.
func (s *specializer) fallBack(last effort) effort {
	switch {
	case last < withoutCursors && len(s.cursors) > 0:
		return withoutCursors
	case last < coarsely && s.largest > coarseSize:
		return coarsely
	}
	return max(last+1, givenUp)
}

type specializer struct {
	ctx     context.Context
	program *core.Program
	budget  *diag.Budget
	eager   bool // false once it has given up

	maxSize, largest int // of the values that are known in part

	interner
	globals   map[*core.Global]*value
	evaluated []*core.Global // of the program's own, those whose value is known
	constants []*core.Global // new ones, for known values that are needed at run time
	packings  map[string]*core.Type
	calls
}

func newSpecializer(ctx context.Context, p *core.Program, effort effort) *specializer {
	s := &specializer{
		ctx: ctx, program: p, budget: diag.NewBudget(ctx, baseWork), eager: effort != givenUp, maxSize: fullSize,
		interner: newInterner(), globals: map[*core.Global]*value{}, packings: map[string]*core.Type{}, calls: newCalls(),
	}
	switch effort {
	case withCursors:
		s.cursors = cursors{}
	case coarsely:
		s.maxSize = coarseSize
	}
	return s
}

func (s *specializer) entry(original *core.Func, given map[int]*value) *core.Func {
	if s.eager {
		for _, g := range s.program.Globals {
			s.evaluateGlobal(g)
		}
	}
	fn := &core.Func{Name: original.Name, Span: original.Span, Result: original.Result}
	args := make([]*value, original.Arity)
	for i, param := range original.Params() {
		if args[i] = given[i]; args[i] == nil {
			args[i] = unknown(fn.NewVar(param.Name, param.Type), param.Type)
		}
	}
	if len(fn.Vars) == 0 {
		fn.NewVar("", core.UnitType)
	}
	fn.Arity = len(fn.Vars)

	w := s.newWriter(fn)
	body := w.open(nil, 0)
	if s.eager {
		e := w.evaluator(original)
		copy(e.env, args)
		w.pack(e.block(original.Body, body, nil), hole(original.Result))
	} else {
		body.Result = &core.Call{Func: original, Args: w.liftAll(args, body)}
	}
	fn.Body = body.Block
	return fn
}

// evaluateGlobal treats a top-level value as given, if it can be computed now.
func (s *specializer) evaluateGlobal(g *core.Global) {
	u := s.unitFor(g.Init, arguments(nil), false, 0)
	if u.result != nil && u.result.known() && u.empty {
		v := s.asGiven(u.result)
		if v.node && len(v.fields) > 0 && v.atom == nil {
			v.atom = g
		}
		s.globals[g], s.evaluated = v, append(s.evaluated, g)
	}
}
