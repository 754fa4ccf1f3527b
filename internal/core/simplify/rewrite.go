package simplify

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A rewriter gives one function a new body, with variables and labels numbered afresh.
type rewriter struct {
	*simplifier
	fn       *core.Func
	inlining bool
	vars     []core.Local // the new ones
	known    []fact       // by variable
	boxed    []core.Atom  // each variable as an atom, since to convert a large one allocates
	lets     []core.Let   // of the open blocks, the innermost last
	labels   core.Label
	depth    int

	own, inlined frame
}

// A fact is what a variable is known to be, here. At most one of its fields is set.
type fact struct {
	truth core.Atom
	built *core.Construct
	arm   *core.Arm // that it has matched
}

// A frame is one body being read: the function's own, or an inlined one.
type frame struct {
	consumed bool // nothing else needs the body, so its nodes are used again in the new one
	vars     []core.Local
	atoms    []core.Atom // what each variable has become
	jumps    []int32     // by label
	joins    []joinPoint // by label
	caller   *core.Place // of an inlined body
	places   map[*core.Place]*core.Place
}

type joinPoint struct {
	*core.Join
	inline bool // its target takes the place of each jump
	label  core.Label
	used   bool
}

// rewrite needs the census of fn. The first time, it inlines calls.
func (s *simplifier) rewrite(fn *core.Func, first bool) {
	r := &s.rewriter
	r.simplifier, r.fn, r.inlining, r.labels = s, fn, first, 0
	r.vars, r.known = slices.Grow(r.vars[:0], len(fn.Vars)), slices.Grow(r.known[:0], len(fn.Vars))
	from := r.own.open(fn, s.census.jumps, !first || s.shape == Tree)
	for i := range fn.Arity {
		if dropped := s.about[fn.ID].dropped; dropped == nil || !dropped[i] {
			r.declare(from, core.Var(i))
		}
	}
	fn.Arity = len(r.vars)
	fn.Body = r.block(from, fn.Body)
	fn.Vars = refilled(from, fn.Vars, r.vars)
}

func (f *frame) open(fn *core.Func, jumps []int32, consumed bool) *frame {
	f.consumed, f.vars, f.jumps = consumed, fn.Vars, jumps
	f.atoms, f.joins = zeroed(f.atoms, len(fn.Vars)), zeroed(f.joins, len(jumps))
	clear(f.places)
	return f
}

// editable returns a node of f's body, or else a copy if that must stay as it is.
func editable[T any](f *frame, node *T) *T {
	if f.consumed {
		return node
	}
	return new(*node)
}

// refilled returns a copy of items, in the place of a list of f's body if that is free.
func refilled[T any](f *frame, list, items []T) []T {
	if !f.consumed || len(items) > len(list) {
		list = make([]T, len(items))
	}
	return list[:copy(list, items)]
}

func (r *rewriter) declare(f *frame, old core.Var) core.Var {
	v := core.Var(len(r.vars))
	if int(v) == len(r.boxed) {
		r.boxed = append(slices.Grow(r.boxed, cap(r.vars)-len(r.boxed)), v)
	}
	r.vars, r.known, f.atoms[old] = append(r.vars, f.vars[old]), append(r.known, fact{}), r.boxed[v]
	return v
}

func (r *rewriter) declareAll(f *frame, old []core.Var) []core.Var {
	vars := refilled(f, old, old)
	for i, v := range vars {
		vars[i] = r.declare(f, v)
	}
	return vars
}

// substitute makes old stand for an atom, which takes its name for want of another.
func (r *rewriter) substitute(f *frame, old core.Var, atom core.Atom) {
	f.atoms[old] = atom
	if v, ok := atom.(core.Var); ok && r.vars[v].Name == "" {
		r.vars[v].Name = f.vars[old].Name
	}
}

func (r *rewriter) atom(f *frame, a core.Atom) core.Atom {
	switch a := a.(type) {
	case core.Var:
		now := f.atoms[a]
		if truth := r.knownAbout(now).truth; truth != nil {
			return truth
		}
		return now
	case *core.Global:
		if body := a.Init.Body; r.about[a.Init.ID].finished && len(body.Lets) == 0 {
			if constant, ok := body.Result.(core.Atom); ok {
				return constant
			}
		}
	}
	return a
}

func (r *rewriter) atoms(f *frame, old []core.Atom) []core.Atom {
	atoms := old
	if !f.consumed {
		atoms = make([]core.Atom, len(old))
	}
	for i, a := range old {
		atoms[i] = r.atom(f, a)
	}
	return atoms
}

func (r *rewriter) knownAbout(a core.Atom) fact {
	if v, ok := a.(core.Var); ok {
		return r.known[v]
	}
	return fact{}
}

// tag returns the case that a value is known to have, if it is.
func (k fact) tag() (tag int, known bool) {
	switch {
	case k.built != nil:
		return k.built.Tag, true
	case k.arm != nil:
		return k.arm.Tag, true
	}
	return 0, false
}

func (r *rewriter) field(k fact, i int) core.Atom {
	if k.built != nil {
		return k.built.Args[i]
	}
	return r.boxed[k.arm.Fields[i]]
}

// place returns p as seen from the function being written.
func (f *frame) place(p *core.Place) *core.Place {
	switch {
	case f.caller == nil:
		return p
	case p == nil, p.Span.File == nil && p.Caller == nil && f.caller.Span.File == nil:
		return f.caller // one library function within another is of no interest
	}
	moved := f.places[p]
	if moved == nil {
		if f.places == nil {
			f.places = map[*core.Place]*core.Place{}
		}
		moved = &core.Place{Span: p.Span, Func: p.Func, Caller: f.place(p.Caller)}
		f.places[p] = moved
	}
	return moved
}

func (r *rewriter) block(f *frame, b *core.Block) *core.Block {
	if r.depth++; r.depth > core.MaxDepth {
		r.budget.Exhaust()
	}
	first := len(r.lets)
	r.lets = slices.Grow(r.lets, len(b.Lets))
	result := r.splice(f, b)
	b = editable(f, b)
	b.Lets, b.Result = refilled(f, b.Lets, r.lets[first:]), result
	r.lets = r.lets[:first]
	r.depth--
	return b
}

// blockKnowing rewrites b on the understanding that a fact holds of subject.
func (r *rewriter) blockKnowing(subject core.Atom, holds fact, f *frame, b *core.Block) *core.Block {
	v, ok := subject.(core.Var)
	if !ok {
		return r.block(f, b)
	}
	before := r.known[v]
	r.known[v] = holds
	b = r.block(f, b)
	r.known[v] = before
	return b
}

// splice adds b's lets to the open block, and returns its result.
func (r *rewriter) splice(f *frame, b *core.Block) core.Expr {
	r.budget.Spend(1 + len(b.Lets))
	for _, let := range b.Lets {
		value := r.expr(f, let.Value)
		if diverges(value) {
			return value
		}
		r.bind(f, let.Var, value)
	}
	return r.expr(f, b.Result)
}

func (r *rewriter) bind(f *frame, old core.Var, value core.Expr) {
	if atom, ok := value.(core.Atom); ok {
		r.substitute(f, old, atom)
		return
	}
	v := r.declare(f, old)
	r.lets = append(r.lets, core.Let{Var: v, Value: value})
	r.known[v].built, _ = value.(*core.Construct)
}

// expr returns e rewritten. It may add lets to the open block.
func (r *rewriter) expr(f *frame, e core.Expr) core.Expr {
	switch e := e.(type) {
	case *core.Construct:
		e = editable(f, e)
		e.Args = r.atoms(f, e.Args)
		return e
	case *core.Select:
		tuple := r.atom(f, e.Tuple)
		if built := r.knownAbout(tuple).built; built != nil {
			return built.Args[e.Index]
		}
		e = editable(f, e)
		e.Tuple = tuple
		return e
	case *core.Primitive:
		if e.Op == core.VarTable { // whose default must stay a global
			return e
		}
		e = editable(f, e)
		e.Args, e.Place = r.atoms(f, e.Args), f.place(e.Place)
		return fold(r.fn, e)
	case *core.Call:
		if e = r.call(f, e); r.inlining && r.inlinable(e.Func) {
			return r.inline(e)
		}
		return e
	case *core.Request:
		e = editable(f, e)
		e.Args, e.Place = r.atoms(f, e.Args), f.place(e.Place)
		return e
	case *core.Raise:
		e = editable(f, e)
		e.Exception, e.Place = r.atom(f, e.Exception), f.place(e.Place)
		return e
	case *core.Control:
		e = editable(f, e)
		if e.Body, e.Place = r.call(f, e.Body), f.place(e.Place); e.Otherwise != nil {
			e.Otherwise = r.call(f, e.Otherwise)
		}
		return e
	case *core.If:
		return r.branch(f, e)
	case *core.Match:
		return r.match(f, e)
	case *core.Join:
		return r.join(f, e)
	case *core.Jump:
		return r.jump(f, e)
	case *core.Try:
		return r.try(f, e)
	}
	return r.atom(f, e.(core.Atom))
}

func (r *rewriter) call(f *frame, e *core.Call) *core.Call {
	e = editable(f, e)
	if e.Args, e.Place = r.atoms(f, e.Args), f.place(e.Place); len(e.Args) > e.Func.Arity {
		kept := e.Args[:0]
		for i, dropped := range r.about[e.Func.ID].dropped {
			if !dropped {
				kept = append(kept, e.Args[i])
			}
		}
		e.Args = kept
	}
	return e
}

// inline leaves the calls within the callee alone: they were weighed when it was simplified.
func (r *rewriter) inline(call *core.Call) core.Expr {
	own, callee := &r.about[r.fn.ID], &r.about[call.Func.ID]
	own.nesting = max(own.nesting, callee.nesting+1)
	inner := r.inlined.open(call.Func, callee.jumps, callee.calls == 1)
	inner.caller = call.Place
	for i, arg := range call.Args {
		r.substitute(inner, core.Var(i), arg)
	}
	r.inlining = false
	result := r.splice(inner, call.Func.Body)
	r.inlining = true
	return result
}

func (r *rewriter) branch(f *frame, e *core.If) core.Expr {
	test := r.atom(f, e.Test)
	if outcome, known := test.(core.Bool); known && bool(outcome) {
		return r.splice(f, e.Then)
	} else if known {
		return r.splice(f, e.Else)
	}
	then := r.blockKnowing(test, fact{truth: core.Bool(true)}, f, e.Then)
	otherwise := r.blockKnowing(test, fact{truth: core.Bool(false)}, f, e.Else)
	if isJust(then, true) && isJust(otherwise, false) {
		return test
	}
	e = editable(f, e)
	e.Test, e.Then, e.Else = test, then, otherwise
	return e
}

func isJust(b *core.Block, truth core.Bool) bool {
	return len(b.Lets) == 0 && b.Result == core.Expr(truth)
}

func (r *rewriter) match(f *frame, e *core.Match) core.Expr {
	subject := r.atom(f, e.Subject)
	known := r.knownAbout(subject)
	if tag, ok := known.tag(); ok {
		if at, found := slices.BinarySearchFunc(e.Arms, tag, func(arm core.Arm, tag int) int { return arm.Tag - tag }); found {
			for i, field := range e.Arms[at].Fields {
				r.substitute(f, field, r.field(known, i))
			}
			return r.splice(f, e.Arms[at].Body)
		}
		if e.Default != nil {
			return r.splice(f, e.Default)
		}
		return &core.Match{Subject: subject}
	}
	e = editable(f, e)
	e.Subject, e.Arms = subject, refilled(f, e.Arms, e.Arms)
	for i := range e.Arms {
		arm := &e.Arms[i]
		arm.Fields = r.declareAll(f, arm.Fields)
		arm.Body = r.blockKnowing(subject, fact{arm: arm}, f, arm.Body)
	}
	if e.Default != nil {
		e.Default = r.block(f, e.Default)
	}
	return e
}

// join does away with a target that has one jump, or is no larger than a jump.
func (r *rewriter) join(f *frame, e *core.Join) core.Expr {
	_, isAtom := e.Target.Result.(core.Atom)
	point := &f.joins[e.Label]
	*point = joinPoint{Join: e, inline: f.jumps[e.Label] <= 1 || isAtom && len(e.Target.Lets) == 0, label: r.labels}
	if point.inline {
		return r.splice(f, e.Body)
	}
	r.labels++
	body := r.block(f, e.Body)
	if !point.used {
		r.lets = append(r.lets, body.Lets...)
		return body.Result
	}
	e = editable(f, e)
	e.Label, e.Params, e.Body = point.label, r.declareAll(f, e.Params), body
	e.Target = r.block(f, e.Target)
	return e
}

func (r *rewriter) jump(f *frame, e *core.Jump) core.Expr {
	point, args := &f.joins[e.Label], r.atoms(f, e.Args)
	if !point.inline {
		e = editable(f, e)
		e.Label, e.Args, point.used = point.label, args, true
		return e
	}
	for i, param := range point.Params {
		r.substitute(f, param, args[i])
	}
	return r.splice(f, point.Target)
}

func (r *rewriter) try(f *frame, e *core.Try) core.Expr {
	body := r.block(f, e.Body)
	if value, ok := body.Result.(core.Atom); ok && len(body.Lets) == 0 {
		r.substitute(f, e.Value, value)
		return r.splice(f, e.Then)
	}
	e = editable(f, e)
	e.Body, e.Value = body, r.declare(f, e.Value)
	e.Then, e.Exception = r.block(f, e.Then), r.declare(f, e.Exception)
	e.Handler = r.block(f, e.Handler)
	return e
}
