package specialize

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A unit is a residual function: an original one, for arguments of one shape.
type unit struct {
	key    string
	fn     *core.Func
	args   *value // a bundle of shapes, whose holes are fn's parameters
	result *value // a shape, which may mention those parameters; nil if it never returns
	empty  bool   // calling it does nothing
	tests  int    // the unknown tests passed on the way to it

	open, reentered bool
	outermost       *unit // of the same function, within which it is called; nil if there is none
}

type calls struct {
	units   map[string]*unit
	made    []string         // their keys in order, so that a failed attempt can take back its own
	atPoint map[string]*unit // the innermost open unit at each point
	ofFunc  map[*core.Func]*unit
	depth   int
	doomed  *unit // whose attempt is being abandoned for a more general one

	// What is learned here outlasts a failed attempt.
	general  map[string]*value // the arguments to use in place of those of a key
	results  map[string]*value // the result to assume for a key
	variants map[string]*variants
	carriers map[*core.Func]*carrier
	cursors  cursors // nil if none are to be sought
}

// variants are the shapes that unknown tests have led to at one point.
type variants struct {
	keys  map[string]bool
	shape *value // fits them all
}

const (
	maxVariants = 8
	maxGrowth   = 16     // in unknowns, from the arguments of a recursive call to its result
	maxDepth    = 50_000 // of open calls, each of which takes a few frames of Go's stack
)

func newCalls() calls {
	return calls{
		units: map[string]*unit{}, atPoint: map[string]*unit{}, ofFunc: map[*core.Func]*unit{},
		general: map[string]*value{}, results: map[string]*value{}, variants: map[string]*variants{},
		carriers: map[*core.Func]*carrier{},
	}
}

// call returns the endings of a call. If it never has a value, there is one whose value is nil.
func (w *writer) call(source *core.Func, args []*value, at *core.Place, b *block) []ending {
	bundle := arguments(args)
	u := w.unitFor(source, bundle, false, b.tests)
	if u == nil {
		return []ending{{b, nil}}
	}
	leaves := holes(nil, u.args, bundle)
	for i, leaf := range leaves {
		if v, ok := leaf.atom.(core.Var); ok && u.fn.Vars[i].Name == "" {
			u.fn.Vars[i].Name = w.fn.Vars[v].Name
		}
	}
	var packed core.Atom = core.Unit{}
	if !u.empty {
		packed = w.emit(&core.Call{Func: u.fn, Args: w.liftAll(leaves, b), Place: at}, u.fn.Result, b)
	}
	argument := func(param *value) *value { return leaves[param.atom.(core.Var)] }
	var result *value
	switch {
	case u.result == nil:
	case u.result.isChoice():
		return w.unpackChoice(packed, u.result, b, argument)
	case !u.empty:
		result = w.unpack(packed, u.result, b, argument)
	case b.tests == 0 && !w.computing && len(u.result.fields) > 0 && u.result.known() && anyGiven(args):
		// What is worked out from the given values before any unknown test, as by a parser, is as good as given.
		result = w.asGiven(u.result)
	default:
		result = w.fill(u.result, argument)
	}
	return []ending{{b, result}}
}

// wholeCall returns a call that gives its result as the original does.
func (w *writer) wholeCall(source *core.Func, args []*value, at *core.Place, b *block) *core.Call {
	bundle := arguments(args)
	u := w.unitFor(source, bundle, true, b.tests)
	if u == nil {
		return &core.Call{Func: source} // no matter: this attempt is being abandoned
	}
	return &core.Call{Func: u.fn, Args: w.liftAll(holes(nil, u.args, bundle), b), Place: at}
}

// unitFor returns a unit whose arguments fit args. It is nil while an attempt further out is being abandoned.
func (s *specializer) unitFor(source *core.Func, args *value, whole bool, tests int) *unit {
	name := binary.AppendUvarint([]byte{0}, uint64(source.ID))
	shape := s.meet(args, args, 0)
	if whole || source.Summary != "" && allUnknown(shape) {
		name[0], whole = 1, true
	}
	for s.doomed == nil {
		key := string(shape.key(name))
		s.budget.Spend(len(key))
		if wider := s.general[key]; wider != nil {
			shape = wider
			continue
		}
		if u := s.units[key]; u != nil {
			u.reentered = u.reentered || u.open
			return u
		}
		point := string(pointOf(shape, "", s.cursors[source], name))
		if wider := s.widen(source, shape, key, point, tests); wider != nil {
			shape = wider
			continue
		}
		s.specialize(source, &unit{key: key, args: shape, tests: tests}, point, whole)
	}
	return nil
}

func anyGiven(args []*value) bool {
	return slices.ContainsFunc(args, func(v *value) bool { return v.given })
}

func allUnknown(args *value) bool {
	return !slices.ContainsFunc(args.fields, func(v *value) bool { return !v.isHole() })
}

// widen returns a more general shape to use for a call, or nil if shape will do.
func (s *specializer) widen(source *core.Func, shape *value, key, point string, tests int) *value {
	// An unknown test decides whether this point is passed again, so it may be passed any number of times.
	if earlier := s.atPoint[point]; earlier != nil && tests > earlier.tests {
		wider := s.meet(earlier.args, shape, 0)
		if !sameShape(wider, earlier.args) {
			s.general[earlier.key], s.doomed = wider, earlier
		}
		return wider
	}
	// Branches that go on to the same point with different values would otherwise multiply.
	if caller := s.ofFunc[source]; caller != nil && tests > caller.tests {
		seen := once(s.variants, point, func() *variants { return &variants{keys: map[string]bool{}} })
		seen.keys[key], seen.shape = true, s.meet(seen.shape, shape, 0)
		if len(seen.keys) > maxVariants && !sameShape(seen.shape, shape) {
			return seen.shape
		}
	}
	return nil
}

// specialize writes a unit. A recursive one is first assumed never to return, and is written again with whatever its
// result then turns out to be, until the assumption holds.
func (s *specializer) specialize(source *core.Func, u *unit, point string, whole bool) {
	s.descend()
	atPoint, ofFunc, made := s.atPoint[point], s.ofFunc[source], len(s.made)
	if s.atPoint[point], s.ofFunc[source] = u, u; ofFunc != nil {
		u.outermost = cmp.Or(ofFunc.outermost, ofFunc)
	}
	s.noteBulk(source, u.args)
	if u.result = s.results[u.key]; whole {
		u.result = hole(source.Result)
	}
	for {
		s.units[u.key], s.made = u, append(s.made, u.key)
		if s.attempt(source, u) {
			break
		}
		for _, key := range s.made[made:] {
			delete(s.units, key)
		}
		s.made = s.made[:made]
		if s.doomed != nil {
			break
		}
		s.results[u.key] = u.result
	}
	if s.doomed == u {
		s.doomed = nil
	}
	s.atPoint[point], s.ofFunc[source] = atPoint, ofFunc
	s.depth--
}

// workOf is what it takes to begin evaluating fn.
func workOf(fn *core.Func) int { return 8 + len(fn.Vars)/4 }

// descend counts one more open call. The caller takes it off s.depth again.
func (s *specializer) descend() {
	if s.depth++; s.depth > maxDepth {
		s.budget.Exhaust()
	}
}

// attempt writes u's function, and reports whether it may stand.
func (s *specializer) attempt(source *core.Func, u *unit) bool {
	s.budget.Spend(workOf(source))
	u.fn = &core.Func{Name: source.Name, Span: source.Span, Result: source.Result}
	if allUnknown(u.args) {
		u.fn.Summary = source.Summary
	}
	if u.result != nil {
		u.fn.Result = s.packedType(u.result)
	}
	e := s.newWriter(u.fn).evaluator(source)
	e.unit, e.tests = u, u.tests
	args := s.fill(u.args, func(leaf *value) *value { return unknown(u.fn.NewVar("", leaf.t), leaf.t) })
	u.fn.Arity, e.computing = len(u.fn.Vars), len(u.fn.Vars) == 0
	for i, arg := range args.fields {
		e.bind(core.Var(i), arg)
	}

	body := e.open(nil, u.tests)
	u.open, u.reentered = true, false
	ends := e.block(source.Body, body, nil)
	u.open = false
	if s.doomed != nil {
		return false
	}
	assumed := u.result
	u.result = e.mergeResults(ends, core.Var(u.fn.Arity), assumed)
	// A list that gains an unknown at each call would be handed back item by item through them all.
	if u.outermost != nil && u.result != nil && countHoles(u.result) > countHoles(u.args)+maxGrowth {
		u.result = hole(source.Result)
	}
	if u.outermost != nil && s.noteBulk(source, u.result) {
		s.doomed = u.outermost // to be begun again, and unfolded
		return false
	}
	if u.reentered && u.result != nil { // what a hole is among is not assumed, so it has not been shown
		u.result = s.fill(u.result, func(leaf *value) *value { return &value{t: leaf.t, atom: leaf.atom, size: 1} })
	} else if u.reentered {
		u.result = hole(source.Result) // an endless loop must still make its call in tail position
	}
	if u.reentered && !sameShape(u.result, assumed) {
		return false
	}
	if u.result != nil {
		u.empty = len(body.Lets) == 0 && body.Result == nil && countHoles(u.result) == 0 && !u.result.isChoice()
		u.fn.Result = s.packedType(u.result)
		e.pack(ends, u.result)
	}
	u.fn.Body = body.Block
	return true
}
