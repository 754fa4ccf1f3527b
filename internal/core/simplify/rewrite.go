package simplify

import (
	"github.com/tarry/tarry/internal/core"
)

// A rewriter builds a new body for one function, with variables and labels numbered afresh.
type rewriter struct {
	*simplifier
	fn       *core.Func
	inlining bool
	lets     []core.Let  // of the innermost open block
	known    []core.Expr // by variable: the Construct or Bool that it is known to be, here
	labels   core.Label
	depth    int
}

// A frame is one body being read: the function's own, or an inlined one.
type frame struct {
	vars   []core.Local
	atoms  []core.Atom // what each variable has become
	jumps  map[core.Label]int
	joins  map[core.Label]*joinPoint
	caller *core.Place // of an inlined body
	places map[*core.Place]*core.Place
}

type joinPoint struct {
	*core.Join
	inline bool // its target takes the place of each jump
	label  core.Label
	used   bool
}

func (s *simplifier) rewrite(fn *core.Func, inlining bool) {
	from := newFrame(fn, s.count(fn))
	r := rewriter{simplifier: s, fn: fn, inlining: inlining, known: make([]core.Expr, 0, len(fn.Vars))}
	fn.Vars = make([]core.Local, 0, len(fn.Vars))
	for i := range fn.Arity {
		if dropped := s.about[fn.ID].dropped; dropped == nil || !dropped[i] {
			r.declare(from, core.Var(i))
		}
	}
	fn.Arity = len(fn.Vars)
	fn.Body = r.block(from, fn.Body)
}

func newFrame(fn *core.Func, c *census) *frame {
	return &frame{vars: fn.Vars, atoms: make([]core.Atom, len(fn.Vars)), jumps: c.jumps}
}

func (r *rewriter) declare(f *frame, old core.Var) core.Var {
	v := r.fn.NewVar(f.vars[old].Name, f.vars[old].Type)
	f.atoms[old], r.known = v, append(r.known, nil)
	return v
}

func (r *rewriter) declareAll(f *frame, old []core.Var) []core.Var {
	var vars []core.Var
	for _, v := range old {
		vars = append(vars, r.declare(f, v))
	}
	return vars
}

// substitute makes old stand for an atom, which takes its name for want of another.
func (r *rewriter) substitute(f *frame, old core.Var, atom core.Atom) {
	f.atoms[old] = atom
	if v, ok := atom.(core.Var); ok && r.fn.Vars[v].Name == "" {
		r.fn.Vars[v].Name = f.vars[old].Name
	}
}

func (r *rewriter) atom(f *frame, a core.Atom) core.Atom {
	switch a := a.(type) {
	case core.Var:
		now := f.atoms[a]
		if outcome, ok := r.knownAbout(now).(core.Bool); ok {
			return outcome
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
	if len(old) == 0 {
		return nil
	}
	atoms := make([]core.Atom, len(old))
	for i, a := range old {
		atoms[i] = r.atom(f, a)
	}
	return atoms
}

func (r *rewriter) knownAbout(a core.Atom) core.Expr {
	if v, ok := a.(core.Var); ok {
		return r.known[v]
	}
	return nil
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
	outer := r.lets
	r.lets = nil
	result := r.splice(f, b)
	block := &core.Block{Lets: r.lets, Result: result}
	r.lets = outer
	r.depth--
	return block
}

// blockKnowing rewrites b on the understanding that subject is fact.
func (r *rewriter) blockKnowing(subject core.Atom, fact core.Expr, f *frame, b *core.Block) *core.Block {
	if v, ok := subject.(core.Var); ok {
		before := r.known[v]
		r.known[v] = fact
		defer func() { r.known[v] = before }()
	}
	return r.block(f, b)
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
	if built, ok := value.(*core.Construct); ok {
		r.known[v] = built
	}
}

// expr returns e rewritten. It may add lets to the open block.
func (r *rewriter) expr(f *frame, e core.Expr) core.Expr {
	switch e := e.(type) {
	case core.Atom:
		return r.atom(f, e)
	case *core.Construct:
		return &core.Construct{Type: e.Type, Tag: e.Tag, Args: r.atoms(f, e.Args)}
	case *core.Select:
		tuple := r.atom(f, e.Tuple)
		if built, ok := r.knownAbout(tuple).(*core.Construct); ok {
			return built.Args[e.Index]
		}
		return &core.Select{Tuple: tuple, Index: e.Index}
	case *core.Primitive:
		if e.Op == core.VarTable { // whose default must stay a global
			return e
		}
		return fold(r.fn, &core.Primitive{Op: e.Op, Args: r.atoms(f, e.Args), Type: e.Type, Place: f.place(e.Place)})
	case *core.Call:
		call := r.call(f, e)
		if r.inlining && r.inlinable(call.Func) {
			return r.inline(call)
		}
		return call
	case *core.Request:
		return &core.Request{External: e.External, Args: r.atoms(f, e.Args), Place: f.place(e.Place)}
	case *core.Raise:
		return &core.Raise{Exception: r.atom(f, e.Exception), Again: e.Again, Place: f.place(e.Place)}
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
	control := *e.(*core.Control)
	control.Body, control.Place = r.call(f, control.Body), f.place(control.Place)
	if control.Otherwise != nil {
		control.Otherwise = r.call(f, control.Otherwise)
	}
	return &control
}

func (r *rewriter) call(f *frame, e *core.Call) *core.Call {
	args := r.atoms(f, e.Args)
	if len(args) > e.Func.Arity {
		kept := args[:0]
		for i, dropped := range r.about[e.Func.ID].dropped {
			if !dropped {
				kept = append(kept, args[i])
			}
		}
		args = kept
	}
	return &core.Call{Func: e.Func, Args: args, Place: f.place(e.Place)}
}

// inline leaves the calls within the callee alone: they were weighed when it was simplified.
func (r *rewriter) inline(call *core.Call) core.Expr {
	own, callee := &r.about[r.fn.ID], &r.about[call.Func.ID]
	own.nesting = max(own.nesting, callee.nesting+1)
	inner := newFrame(call.Func, callee.census)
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
	switch test := r.atom(f, e.Test); test {
	case core.Bool(true):
		return r.splice(f, e.Then)
	case core.Bool(false):
		return r.splice(f, e.Else)
	default:
		then := r.blockKnowing(test, core.Bool(true), f, e.Then)
		otherwise := r.blockKnowing(test, core.Bool(false), f, e.Else)
		if isJust(then, core.Bool(true)) && isJust(otherwise, core.Bool(false)) {
			return test
		}
		return &core.If{Test: test, Then: then, Else: otherwise}
	}
}

func isJust(b *core.Block, a core.Atom) bool { return len(b.Lets) == 0 && b.Result == core.Expr(a) }

func (r *rewriter) match(f *frame, e *core.Match) core.Expr {
	subject := r.atom(f, e.Subject)
	if built, ok := r.knownAbout(subject).(*core.Construct); ok {
		for _, arm := range e.Arms {
			if arm.Tag == built.Tag {
				for i, field := range arm.Fields {
					r.substitute(f, field, built.Args[i])
				}
				return r.splice(f, arm.Body)
			}
		}
		if e.Default != nil {
			return r.splice(f, e.Default)
		}
		return &core.Match{Subject: subject}
	}
	match := &core.Match{Subject: subject, Arms: make([]core.Arm, len(e.Arms))}
	for i, arm := range e.Arms {
		fields := r.declareAll(f, arm.Fields)
		fact := &core.Construct{Tag: arm.Tag, Args: r.atoms(f, asAtoms(arm.Fields))}
		match.Arms[i] = core.Arm{Tag: arm.Tag, Fields: fields, Body: r.blockKnowing(subject, fact, f, arm.Body)}
	}
	if e.Default != nil {
		match.Default = r.block(f, e.Default)
	}
	return match
}

func asAtoms(vars []core.Var) []core.Atom {
	atoms := make([]core.Atom, len(vars))
	for i, v := range vars {
		atoms[i] = v
	}
	return atoms
}

// join does away with a target that has one jump, or is no larger than a jump.
func (r *rewriter) join(f *frame, e *core.Join) core.Expr {
	_, isAtom := e.Target.Result.(core.Atom)
	point := &joinPoint{Join: e, inline: f.jumps[e.Label] <= 1 || isAtom && len(e.Target.Lets) == 0}
	if f.joins == nil {
		f.joins = map[core.Label]*joinPoint{}
	}
	f.joins[e.Label] = point
	if point.inline {
		return r.splice(f, e.Body)
	}
	point.label = r.labels
	r.labels++
	body := r.block(f, e.Body)
	if !point.used {
		r.lets = append(r.lets, body.Lets...)
		return body.Result
	}
	return &core.Join{Label: point.label, Params: r.declareAll(f, e.Params), Body: body, Target: r.block(f, e.Target)}
}

func (r *rewriter) jump(f *frame, e *core.Jump) core.Expr {
	point, args := f.joins[e.Label], r.atoms(f, e.Args)
	if !point.inline {
		point.used = true
		return &core.Jump{Label: point.label, Args: args}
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
	try := &core.Try{Body: body, Value: r.declare(f, e.Value)}
	try.Then = r.block(f, e.Then)
	try.Exception = r.declare(f, e.Exception)
	try.Handler = r.block(f, e.Handler)
	return try
}
