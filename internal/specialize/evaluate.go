package specialize

import "github.com/tarry/tarry/internal/core"

// An evaluator runs the body of one original function, and writes what it cannot run.
type evaluator struct {
	*writer
	source *core.Func
	env    []*value
	jumps  map[core.Label][]ending // to each open join; their values are bundles of arguments

	unit     *unit // nil for the entry
	tests    int   // the unknown tests passed on the way to the body
	selected map[core.Var]path
}

func (w *writer) evaluator(source *core.Func) *evaluator {
	return &evaluator{writer: w, source: source, env: make([]*value, len(source.Vars)), jumps: map[core.Label][]ending{}}
}

func (e *evaluator) value(a core.Atom) *value {
	switch a := a.(type) {
	case core.Var:
		return e.env[a]
	case *core.Global:
		if v := e.globals[a]; v != nil {
			return v
		}
		return unknown(a, a.Init.Result)
	}
	return e.literal(a)
}

func (e *evaluator) values(atoms []core.Atom) []*value {
	values := make([]*value, len(atoms))
	for i, a := range atoms {
		values[i] = e.value(a)
	}
	return values
}

func (e *evaluator) bind(v core.Var, to *value) {
	e.env[v] = to
	if residual, ok := to.atom.(core.Var); ok && e.fn.Vars[residual].Name == "" {
		e.fn.Vars[residual].Name = e.source.Vars[v].Name
	}
}

// declare binds v to a new unknown.
func (e *evaluator) declare(v core.Var) core.Var {
	t := e.source.Vars[v].Type
	residual := e.fn.NewVar("", t)
	e.bind(v, unknown(residual, t))
	return residual
}

func (e *evaluator) mark() core.Var { return core.Var(len(e.fn.Vars)) }

// block evaluates source into b, and appends to ends each place where it comes to a value.
func (e *evaluator) block(source *core.Block, b *block, ends []ending) []ending {
	match, _ := source.Result.(*core.Match)
	for i, let := range source.Lets {
		outer := e.mark()
		values := e.expr(let.Value, b, nil)
		if match != nil && match.Subject == let.Var && i == len(source.Lets)-1 {
			if taking := byArm(match, values); taking != nil {
				return e.matchEach(match, taking, outer, b, ends)
			}
		}
		v := e.rejoin(values, outer, b)
		if v == nil {
			return ends
		}
		e.bind(let.Var, v)
		e.noteSelection(let)
	}
	return e.expr(source.Result, b, ends)
}

// rejoin opens b again after an expression that may have closed it with a branch, and returns that expression's
// value. If it never has one, b stays closed, and the result is nil.
func (e *evaluator) rejoin(ends []ending, outer core.Var, b *block) *value {
	if len(ends) == 0 {
		return nil
	}
	if b.Result == nil {
		return ends[0].value
	}
	shape := e.merge(ends, outer, nil)
	e.pack(ends, shape)
	branch := b.Result
	b.Result = nil
	return e.unpack(e.emit(branch, e.packedType(shape), b), shape, b, itself)
}

func (e *evaluator) expr(source core.Expr, b *block, ends []ending) []ending {
	e.budget.Spend(1)
	switch source := source.(type) {
	case *core.If:
		return e.branchOn(source, b, ends)
	case *core.Match:
		return e.match(source, b, ends)
	case *core.Join:
		return e.join(source, b, ends)
	case *core.Try:
		return e.try(source, b, ends)
	case *core.Jump:
		e.jumps[source.Label] = append(e.jumps[source.Label], ending{b, arguments(e.values(source.Args))})
		return ends
	case *core.Raise:
		b.Result = &core.Raise{Exception: e.lift(e.value(source.Exception), b), Again: source.Again, Place: source.Place}
		return ends
	case *core.Call:
		return e.dispatch(source, arguments(e.values(source.Args)), b, ends)
	}
	return e.end(e.operation(source, b), b, ends)
}

// end appends the place where an expression has come to v, which is nil if it never has a value.
func (e *evaluator) end(v *value, b *block, ends []ending) []ending {
	if v == nil {
		e.unreachable(b)
		return ends
	}
	if e.largest = max(e.largest, v.size); v.size > e.maxSize {
		v = unknown(e.lift(v, b), v.t)
	}
	return append(ends, ending{b, v})
}

// operation returns the value of an expression that holds no block, or nil if it never has one.
func (e *evaluator) operation(source core.Expr, b *block) *value {
	residual := func(expr core.Expr, t *core.Type) *value { return unknown(e.emit(expr, t, b), t) }
	switch source := source.(type) {
	case *core.Construct:
		return e.construct(source.Type, source.Tag, e.values(source.Args))
	case *core.Select:
		tuple := e.value(source.Tuple)
		if tuple.node {
			return tuple.fields[source.Index]
		}
		return residual(&core.Select{Tuple: tuple.atom, Index: source.Index}, tuple.t.Fields[source.Index].Type)
	case *core.Primitive:
		args := e.values(source.Args)
		e.noteIndex(source, args)
		if v := e.primitive(source, args); v != nil {
			return v
		}
		left := *source
		left.Args = e.liftAll(args, b)
		return residual(&left, left.Type)
	case *core.Request:
		left := *source
		left.Args = e.liftAll(e.values(source.Args), b)
		return residual(&left, left.External.Result)
	case *core.Control:
		left := *source
		left.Body = e.wholeCall(source.Body.Func, e.values(source.Body.Args), source.Body.Place, b)
		if other := source.Otherwise; other != nil {
			left.Otherwise = e.wholeCall(other.Func, e.values(other.Args), other.Place, b)
		}
		return residual(&left, left.Type)
	}
	return e.value(source.(core.Atom))
}

func (e *evaluator) branchOn(source *core.If, b *block, ends []ending) []ending {
	switch test := e.value(source.Test).atom; test {
	case core.Bool(true):
		return e.block(source.Then, b, ends)
	case core.Bool(false):
		return e.block(source.Else, b, ends)
	default:
		then, otherwise := e.branch(b), e.branch(b)
		b.Result = &core.If{Test: test, Then: then.Block, Else: otherwise.Block}
		return e.block(source.Else, otherwise, e.block(source.Then, then, ends))
	}
}

func (e *evaluator) match(source *core.Match, b *block, ends []ending) []ending {
	subject := e.value(source.Subject)
	if subject.node {
		for _, arm := range source.Arms {
			if arm.Tag == subject.tag {
				for i, field := range arm.Fields {
					e.bind(field, subject.fields[i])
				}
				return e.block(arm.Body, b, ends)
			}
		}
		if source.Default != nil {
			return e.block(source.Default, b, ends)
		}
		e.unreachable(b)
		return ends
	}
	match := &core.Match{Subject: subject.atom}
	b.Result = match
	for _, arm := range source.Arms {
		body := e.branch(b)
		left := core.Arm{Tag: arm.Tag, Body: body.Block}
		for _, field := range arm.Fields {
			left.Fields = append(left.Fields, e.declare(field))
		}
		match.Arms, ends = append(match.Arms, left), e.block(arm.Body, body, ends)
	}
	if source.Default != nil {
		body := e.branch(b)
		match.Default, ends = body.Block, e.block(source.Default, body, ends)
	}
	return ends
}

func (e *evaluator) join(source *core.Join, b *block, ends []ending) []ending {
	outer := e.mark()
	ends = e.block(source.Body, b, ends)
	jumps := e.jumps[source.Label]
	delete(e.jumps, source.Label)
	if len(jumps) == 0 {
		return ends
	}
	args, target := e.converge(jumps, outer, b)
	for i, param := range source.Params {
		e.bind(param, args.fields[i])
	}
	return e.block(source.Target, target, ends)
}

// converge returns a block that all of ends, which lie within b, go on to, and the value that they bring.
func (e *evaluator) converge(ends []ending, outer core.Var, b *block) (*value, *block) {
	if len(ends) == 1 {
		return ends[0].value, ends[0].block
	}
	target := e.branch(b)
	join := &core.Join{Label: e.labels, Body: &core.Block{Result: b.Result}, Target: target.Block}
	e.labels++
	b.Result = join
	shape := e.merge(ends, outer, nil)
	for _, end := range ends {
		end.Result = &core.Jump{Label: join.Label, Args: e.liftAll(holes(nil, shape, end.value), end.block)}
	}
	return e.fill(shape, func(leaf *value) *value {
		if !leaf.isHole() {
			return leaf
		}
		join.Params = append(join.Params, e.fn.NewVar("", leaf.t))
		return leaf.held(join.Params[len(join.Params)-1])
	}), target
}

func (e *evaluator) try(source *core.Try, b *block, ends []ending) []ending {
	outer, body := e.mark(), e.open(b, b.tests)
	returns := e.block(source.Body, body, nil)
	if len(body.Lets) == 0 && body.Result == nil {
		e.bind(source.Value, returns[0].value)
		return e.block(source.Then, b, ends)
	}
	then, handler := e.branch(b), e.branch(b)
	try := &core.Try{Body: body.Block, Then: then.Block, Handler: handler.Block}
	b.Result = try
	if shape := e.merge(returns, outer, nil); shape != nil {
		e.pack(returns, shape)
		try.Value = e.fn.NewVar("", e.packedType(shape))
		e.bind(source.Value, e.unpack(try.Value, shape, then, itself))
		ends = e.block(source.Then, then, ends)
	} else {
		try.Value = e.fn.NewVar("", core.UnitType)
		e.unreachable(then)
	}
	try.Exception = e.declare(source.Exception)
	return e.block(source.Handler, handler, ends)
}
