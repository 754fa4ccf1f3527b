package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// An explorer executes one function symbolically, depth first, and so finds its paths.
type explorer struct {
	*analysis
	fn       *function
	group    *group
	precise  bool // it is short and recursive, so that branches are better kept apart than merged
	thorough bool // a first attempt has failed; see summariseGroup
	peeling  bool // the present code is the first activation of a recursive callee
	watched  bool // it matters what the function raises
	trying   int  // the handlers that enclose the present code
	nesting  int

	shares map[slotName]share
}

// A frame holds the locals of the function being explored, or of one that is explored in place of a call.
type frame struct {
	fn     *core.Func
	locals []*value
	caller *core.Place
}

// An outcome is how some code can end.
type outcome struct {
	trail
	exit   exit
	label  core.Label // of a jump
	values []*value   // the result, the exception, or a jump's arguments
}

func (x *explorer) returning(t trail, v *value) outcome {
	return outcome{trail: t, values: x.store.lists.List(v)}
}

func (t trail) stopping() outcome { return outcome{trail: t, exit: stops} }

// Long stretches of code are summarised from their ends, so that no linear program grows with the function.
const (
	maxStretch    = 96 // steps
	maxEarlyExits = 16
	maxNesting    = 100_000
)

// place returns the innermost place in the user's source that an expression of the frame stands for.
func (f *frame) place(p *core.Place) *core.Place {
	if p = p.User(); p != nil {
		return p
	}
	return f.caller
}

// body explores the function itself. The outcomes last until the next call.
func (x *explorer) body() []outcome {
	x.ends = x.enter(x.fn.source, x.fn.inputs, nil, trail{width: 1}, x.ends[:0])
	return x.ends
}

// enter explores a function's body, having paid its weight.
func (x *explorer) enter(fn *core.Func, args []*value, caller *core.Place, t trail, out []outcome) []outcome {
	f := &frame{fn, x.store.lists.Make(len(fn.Vars)), caller}
	copy(f.locals, args)
	t.spent = sum(t.spent, fn.Weight)
	return x.block(f, fn.Body, x.relevance.result(fn), t, out)
}

// block appends the outcomes of b to out. The flag says whether the integers in its value matter.
func (x *explorer) block(f *frame, b *core.Block, matters bool, t trail, out []outcome) []outcome {
	if x.nesting++; x.nesting > maxNesting {
		x.budget.Exhaust()
	}
	out = x.lets(f, b.Lets, b.Result, matters, t, out)
	x.nesting--
	return out
}

// lets is block, from some let on. Like expr and branches, it has a frame on Go's stack for each level of a long
// else-if, so it leaves its work to others.
func (x *explorer) lets(f *frame, lets []core.Let, result core.Expr, matters bool, t trail, out []outcome) []outcome {
	for first, goesOn := len(out), true; goesOn; {
		switch {
		case t.depth()-t.start > maxStretch || len(out)-first > maxEarlyExits && !x.thorough:
			return x.stretch(f, &core.Block{Lets: lets, Result: result}, matters, t, out)
		case len(lets) == 0:
			return x.expr(f, result, matters, t, out)
		}
		lets, out, goesOn = x.let(f, lets, result, matters, &t, out)
	}
	return out
}

// stretch is block, with the outcomes merged.
func (x *explorer) stretch(f *frame, b *core.Block, matters bool, t trail, out []outcome) []outcome {
	base := x.forkAt(t)
	t.start = t.depth()
	return append(out, x.mergeByExit(base, x.block(f, b, matters, t, nil), matters, false)...)
}

// let explores the first of some lets. If it has values, it moves t on to the first, follows the others to the end of
// the block, and returns the lets that are left for t.
func (x *explorer) let(
	f *frame, lets []core.Let, result core.Expr, matters bool, t *trail, out []outcome,
) (left []core.Let, _ []outcome, goesOn bool) {
	base, before, bound := x.forkAt(*t), len(out), lets[0].Var
	needed := x.relevance.local(f.fn, bound)
	out = x.expr(f, lets[0].Value, needed, *t, out)
	if len(out) == before+1 && out[before].exit == returns {
		*t = x.bind(f, out[before], bound)
		t.width = base.width
		return lets[1:], out[:before], true
	}
	out, values := x.take(out, before, returns, 0)
	if !x.sortedOutNext(lets, result, values) {
		values = x.thin(base, values, needed)
	}
	locals := []core.Var{bound}
	if len(values) > 1 && needed && !x.precise {
		if length, live := x.reunion(f, lets); length > 0 {
			out, values = x.reunite(f, lets[:length], live, base, values, out)
			locals, lets = live, lets[length-1:]
		}
	}
	if len(values) == 0 {
		return nil, out, false
	}
	for _, other := range values[1:] {
		out = x.lets(f, lets[1:], result, matters, x.bind(f, other, locals...), out)
	}
	*t = x.bind(f, values[0], locals...)
	return lets[1:], out, true
}

// sortedOutNext reports whether the values of the first let can be kept apart with no code explored twice: each has an
// arm of its own in the next expression, and that is the last, or else one of its arms raises.
func (x *explorer) sortedOutNext(lets []core.Let, result core.Expr, values []outcome) bool {
	if len(lets) == 1 {
		return sortsOut(result, lets[0].Var, values)
	}
	raises := func(arm core.Arm) bool {
		_, ok := arm.Body.Result.(*core.Raise)
		return ok && slices.ContainsFunc(values, func(o outcome) bool { return o.values[0].tag == arm.Tag })
	}
	return x.thorough && sortsOut(lets[1].Value, lets[0].Var, values) &&
		slices.ContainsFunc(lets[1].Value.(*core.Match).Arms, raises)
}

// sortsOut reports whether e is a match that gives each of two values of a local an arm of its own.
func sortsOut(e core.Expr, local core.Var, values []outcome) bool {
	match, ok := e.(*core.Match)
	if !ok || match.Subject != core.Atom(local) || match.Default != nil || len(values) != 2 {
		return false
	}
	first, second := values[0].values[0].tag, values[1].values[0].tag
	return first != second && min(first, second) != unknownTag
}

// take removes the outcomes of one kind from those after the first so many.
func (x *explorer) take(out []outcome, first int, wanted exit, label core.Label) (rest, taken []outcome) {
	count := 0
	for i := first; i < len(out); i++ {
		if out[i].exit == wanted && out[i].label == label {
			count++
		}
	}
	rest, taken = out[:first], x.scratch.outcomes.Grow(nil, count)
	for _, o := range out[first:] {
		if o.exit == wanted && o.label == label {
			taken = append(taken, o)
		} else {
			rest = append(rest, o)
		}
	}
	return rest, taken
}

// bind gives an outcome's values to some locals, and returns its trail.
func (x *explorer) bind(f *frame, o outcome, locals ...core.Var) trail {
	for i, local := range locals {
		v := o.values[i]
		f.locals[local] = v
		if n := v.number.lone(); n.signed() && x.about(n).origin == nil {
			x.about(n).origin = new(origin)
		}
		if from := x.about(v.number.lone()).origin; from != nil && from.name == "" {
			from.name = f.fn.Vars[local].Name
		}
	}
	return o.trail
}

func (x *explorer) expr(f *frame, e core.Expr, matters bool, t trail, out []outcome) []outcome {
	x.Spend(4)
	switch e.(type) {
	case *core.If, *core.Match, *core.Join, *core.Try:
		return x.branches(f, e, matters, t, out)
	}
	return x.simple(f, e, matters, t, out)
}

// simple explores an expression that holds no block.
func (x *explorer) simple(f *frame, e core.Expr, matters bool, t trail, out []outcome) []outcome {
	switch e := e.(type) {
	case *core.Construct:
		fields := x.atoms(f, e.Args)
		for i := range fields {
			t, fields[i] = x.stored(fields[i], fieldOf(e, i), t)
		}
		if x.hasLength(e.Type) {
			t = t.lengthening(e.Type, ownCount(e.Type, e.Type, len(fields)))
		}
		built := x.construct(e.Type, e.Tag, fields...)
		if isCons(e) {
			t = x.added(built, fields[1], fields[0], t)
		}
		return append(out, x.returning(t, built))
	case *core.Select:
		tuple := x.atom(f, e.Tuple)
		if tuple.parts == nil {
			return append(out, x.returning(t, x.within(tuple, field{tuple.typ, 0, e.Index}, matters)))
		}
		return append(out, x.returning(t, tuple.parts[e.Index]))
	case *core.Primitive:
		return x.primitive(operation{e, x.atoms(f, e.Args), f.place(e.Place), matters}, t, out)
	case *core.Call:
		return x.call(f, e, t, out)
	case *core.Request:
		return x.request(f, e, matters, t, out)
	case *core.Control:
		return x.control(f, e, t, out)
	case *core.Raise:
		return append(out, x.raising(t, x.atom(f, e.Exception)))
	case *core.Jump:
		return append(out, outcome{t, jumps, e.Label, x.atoms(f, e.Args)})
	}
	return append(out, x.returning(t, x.atom(f, e.(core.Atom))))
}

func (x *explorer) atom(f *frame, a core.Atom) *value {
	switch a := a.(type) {
	case core.Var:
		return f.locals[a]
	case *core.Global:
		return x.global(a)
	case core.Bool:
		return x.truth(bool(a))
	case core.Int:
		return x.number(constant(int64(a)), false)
	case core.String:
		return x.literal(string(a))
	}
	return x.opaque(f.fn.TypeOf(a))
}

func (x *explorer) atoms(f *frame, atoms []core.Atom) []*value {
	values := x.store.lists.Make(len(atoms))
	for i, a := range atoms {
		values[i] = x.atom(f, a)
	}
	return values
}

func (x *explorer) literal(text string) *value {
	x.fn.longest = max(x.fn.longest, int64(len(text)))
	return x.text(constant(int64(len(text))))
}

// global returns a global's value, which is to the group as if each activation made it afresh.
func (x *explorer) global(g *core.Global) *value {
	v := x.globals[g.ID]
	if v == nil {
		v = x.fresh(g.Init.Result, false)
	}
	x.group.fromGlobals = x.group.fromGlobals.or(x.made(trail{}, v).grown)
	return v
}

// catching reports whether an exception needs a path of its own. If not, the run might as well have ended there.
func (x *explorer) catching() bool { return x.trying > 0 || x.watched }

func (x *explorer) raising(t trail, exception *value) outcome {
	if !x.catching() {
		return t.stopping()
	}
	return outcome{trail: t, exit: raises, values: x.store.lists.List(exception)}
}

// charge adds a cost to a trail.
func (x *explorer) charge(t trail, cost form, place *core.Place) trail {
	cost = x.loosened(cost)
	if t.spent = sum(t.spent, cost.constant); !cost.isConstant() {
		t = t.then(charge{form{terms: cost.terms}}, place)
	}
	return t
}

// finish makes outcomes the paths of the function.
func (x *explorer) finish(outcomes []outcome) {
	for _, o := range outcomes {
		p := path{steps: x.stepsOf(o.trail, trail{}), spent: o.spent, exit: o.exit}
		if o.exit != stops {
			p.results = x.appendForms(nil, x.fn.outputs[o.exit], o.values[0])
			for _, w := range x.fn.walks {
				p.results = append(p.results, x.roomsOf(w.setsIn(o.values[0]))...)
			}
			x.group.grown = x.group.grown.or(o.grown)
		}
		x.Spend(len(p.steps))
		x.fn.paths = x.scratch.paths.Append(x.fn.paths, p)
	}
}
