package flatten

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// flow finds which closures reach each call of an unknown function, so that the call takes its effect and its cost
// from those alone.
//
// It is an inclusion analysis over the core written so far. Each Construct whose type holds functions is an object,
// and each variable of such a type has a set of the objects that it may hold. When a closure reaches a call, that
// call gains an arm, which may need more code to be written, which is then read in its turn. Arrays and maps are
// opaque to it: whatever a primitive is given, any primitive may give back at the same type.
type flow struct {
	*flattener
	sets    table[location, *set]
	pools   table[*core.Type, *set]
	changed []*set
}

// A location is a variable of a function, or its result.
type location struct {
	fn *core.Func
	v  core.Var
}

const result core.Var = -1

// An object stands for every value built in one place. The elements of an array or a map are not among its fields.
type object struct {
	tag    int
	fields []*set
}

// A set is nil where the type holds no function.
type set struct {
	objects  []*object
	has      table[*object, bool] // all but the first few of objects
	told     int                  // how many of objects the watchers have seen
	watchers []func(*object)
}

// solve reads the functions written since it last ran, and follows their consequences.
func (w *flow) solve() {
	if len(w.closures.callers) == 0 {
		return
	}
	for _, fn := range w.written {
		r := flowReader{flow: w, fn: fn}
		r.block(fn.Body, w.at(fn, result))
	}
	w.written = w.written[:0]
	for len(w.changed) > 0 {
		s := w.changed[0]
		w.changed = w.changed[1:]
		for s.told < len(s.objects) {
			s.told++
			for _, watcher := range s.watchers {
				w.budget.Spend(1)
				watcher(s.objects[s.told-1])
			}
		}
	}
}

func (w *flow) at(fn *core.Func, v core.Var) *set {
	t := fn.Result
	if v != result {
		t = fn.Vars[v].Type
	}
	if !w.holdsFunctions(t) {
		return nil
	}
	s := w.sets[location{fn, v}]
	if s == nil {
		s = &set{}
		w.sets.set(location{fn, v}, s)
	}
	return s
}

func (w *flow) add(s *set, o *object) {
	const few = 8
	if s.has[o] || slices.Contains(s.objects[:min(few, len(s.objects))], o) {
		return
	}
	if s.told == len(s.objects) {
		w.changed = append(w.changed, s)
	}
	if len(s.objects) >= few {
		s.has.set(o, true)
	}
	s.objects = append(s.objects, o)
}

// watch calls watcher with each object that s holds, now or later.
func (w *flow) watch(s *set, watcher func(*object)) {
	if s == nil {
		return
	}
	s.watchers = append(s.watchers, watcher)
	w.budget.Spend(1 + s.told)
	for _, o := range s.objects[:s.told] {
		watcher(o)
	}
}

func (w *flow) include(from, into *set) {
	if from != nil && into != nil {
		w.watch(from, func(o *object) { w.add(into, o) })
	}
}

// pool returns the values of type t that primitives have been given, or may build from what they were given.
func (w *flow) pool(t *core.Type) *set {
	if !w.holdsFunctions(t) {
		return nil
	}
	if s := w.pools[t]; s != nil {
		return s
	}
	s := &set{}
	w.pools.set(t, s)
	if isFunction(t) || t.Kind > core.VariantKind {
		return s
	}
	for tag := range max(1, len(t.Cases)) {
		built := &object{tag: tag}
		for _, field := range t.FieldsOf(tag) {
			built.fields = append(built.fields, w.pool(field.Type))
		}
		w.add(s, built)
	}
	w.watch(s, func(o *object) {
		for i, field := range t.FieldsOf(o.tag) {
			w.include(o.fields[i], w.pool(field.Type))
		}
	})
	return s
}

// A flowReader states the inclusions of one function.
type flowReader struct {
	*flow
	fn    *core.Func
	joins table[core.Label, []core.Var]
}

func (r *flowReader) of(a core.Atom) *set {
	switch a := a.(type) {
	case core.Var:
		return r.at(r.fn, a)
	case *core.Global:
		return r.at(a.Init, result)
	}
	return nil
}

func (r *flowReader) block(b *core.Block, into *set) {
	for _, let := range b.Lets {
		r.expr(let.Value, r.at(r.fn, let.Var))
	}
	r.expr(b.Result, into)
}

func (r *flowReader) expr(e core.Expr, into *set) {
	r.budget.Spend(1)
	switch e := e.(type) {
	case core.Atom:
		r.include(r.of(e), into)
	case *core.Construct:
		r.construct(e, into)
	case *core.Select:
		if into != nil {
			r.watch(r.of(e.Tuple), func(o *object) { r.include(o.fields[e.Index], into) })
		}
	case *core.Primitive:
		r.primitive(e, into)
	case *core.Request:
		r.handOver(e)
	case *core.Control:
		if e.Form == core.Fork {
			into = r.newCell(into)
		}
		core.Calls(e, func(call *core.Call) { r.expr(call, into) })
	case *core.Call:
		for i, arg := range e.Args {
			r.include(r.of(arg), r.at(e.Func, core.Var(i)))
		}
		r.include(r.at(e.Func, result), into)
	case *core.Match:
		r.match(e, into)
	case *core.Jump:
		for i, arg := range e.Args {
			r.include(r.of(arg), r.at(r.fn, r.joins[e.Label][i]))
		}
	case *core.Join:
		if len(e.Params) > 0 {
			r.joins.set(e.Label, e.Params)
		}
		r.block(e.Body, into)
		r.block(e.Target, into)
	case *core.Try:
		r.block(e.Body, r.at(r.fn, e.Value))
		r.block(e.Then, into)
		r.block(e.Handler, into)
	case *core.If:
		r.block(e.Then, into)
		r.block(e.Else, into)
	}
}

func (r *flowReader) primitive(e *core.Primitive, into *set) {
	switch e.Op {
	case core.VarMake:
		r.include(r.of(e.Args[0]), r.newCell(into))
	case core.VarSet:
		r.watch(r.of(e.Args[0]), func(cell *object) { r.include(r.of(e.Args[1]), cell.fields[0]) })
	case core.VarGet, core.Await:
		r.watch(r.of(e.Args[0]), func(cell *object) { r.include(cell.fields[0], into) })
	case core.Retry, core.CompareCells:
	default:
		r.surrender(e.Args)
		r.include(r.pool(e.Type), into)
	}
}

// handOver follows a function that is given to the Test module into its runner.
func (r *flowReader) handOver(e *core.Request) {
	if r.suite != nil && r.suite.runners[e.External] != nil {
		r.include(r.of(e.Args[0]), r.at(r.suite.runners[e.External], 0))
	}
}

// newCell adds an object for a variable or a fiber to a set, and returns the set of all that it ever holds.
func (r *flowReader) newCell(into *set) *set {
	if into == nil {
		return nil
	}
	contents := &set{}
	r.add(into, &object{fields: []*set{contents}})
	return contents
}

func (r *flowReader) surrender(args []core.Atom) {
	for _, arg := range args {
		r.include(r.of(arg), r.pool(r.fn.TypeOf(arg)))
	}
}

func (r *flowReader) construct(e *core.Construct, into *set) {
	if e.Type.Kind == core.ArrayKind {
		r.surrender(e.Args)
	} else if into != nil {
		o := &object{tag: e.Tag}
		for _, arg := range e.Args {
			o.fields = append(o.fields, r.of(arg))
		}
		r.add(into, o)
	}
}

func (r *flowReader) match(e *core.Match, into *set) {
	core.Blocks(e, func(b *core.Block) { r.block(b, into) })
	subject := r.of(e.Subject)
	if subject == nil {
		return
	}
	call := r.closures.callers[e]
	r.watch(subject, func(o *object) {
		at, present := slices.BinarySearchFunc(e.Arms, o.tag, func(arm core.Arm, tag int) int { return arm.Tag - tag })
		var arm core.Arm
		if present {
			arm = e.Arms[at]
		} else if call != nil {
			arm = r.admit(r.fn, e.Subject, call, o.tag)
			e.Arms = slices.Insert(e.Arms, at, arm)
			r.block(arm.Body, into)
		}
		for i, v := range arm.Fields {
			r.include(o.fields[i], r.at(r.fn, v))
		}
	})
}
