package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// An exit is how some code ends.
type exit uint8

const (
	returns exit = iota
	raises       // to where it matters what is raised
	stops        // in any other way, such as an exception that nothing catches
	jumps
)

// A function is what the linear programs see of a core function, or of some branches that were merged.
type function struct {
	source    *core.Func // nil if the function stands for no core function
	inputs    []*value   // its parameters, if it has a source
	params    []slot
	outputs   [stops]*value // by exit, the pattern of its result, if it has a source
	results   [stops][]slot
	paths     []path
	context   []fact // what holds before merged arms begin
	prepaid   int64  // the constant cost before then, which their steps' totals include
	member    int    // its index in its group
	receives  bool   // it mentions M, the size of the largest value that the run receives
	longest   int64  // of the strings of constant length that it and its callees make
	readsItem bool   // it only marks where an array is read
	walks     []walk // for the sets among its parameters that have a room

	summary
}

// A summary is all that a function's callers know of it.
type summary struct {
	waits     variable // W, the number of waits that a call makes; zero if it makes none
	gaps      []gap
	leftovers []form // over its parameters and results; see positions.go
	requires  []form // each of these must be at least zero at a call, or the rest of the summary says nothing

	// Each of these covers the steps of a call, those of its callees included. If there are none, refusal says why.
	costs []estimate

	// By exit, estimates that are at least zero once the call has ended so. They are over its results too.
	bounds     [stops][]estimate
	leastWaits int64 // before it returns
	grown      growth
	memoised   bool // its costs hold only with a table

	refusal   *refusal              // or else why the function needs what it requires
	unbounded map[variable]*refusal // why a result has no bound
}

// A gap is a size made from integers: the larger of zero and a form over the parameters.
type gap struct {
	variable variable
	form     form
}

func (f *function) findParam(v variable) (int, bool) {
	return slices.BinarySearchFunc(f.params, v, func(s slot, v variable) int { return int(s.variable - v) })
}

func (f *function) isParam(v variable) bool {
	_, found := f.findParam(v)
	return found
}

// resultsAs binds what f returns to some forms.
func (f *function) resultsAs(forms []form) (s substitution) {
	for i, result := range f.results[returns] {
		s.bind(result.variable, forms[i])
	}
	return s
}

// mentions reports whether f's costs or bounds depend on one of its sizes.
func (f *function) mentions(v variable) bool {
	has := func(e estimate) bool { return e.mentions(v) }
	return slices.ContainsFunc(f.costs, has) || slices.ContainsFunc(f.bounds[returns], has) ||
		slices.ContainsFunc(f.bounds[raises], has)
}

// sizesOf lists what a bound on f may mention.
func (a *analysis) sizesOf(f *function) []variable {
	sizes := make([]variable, 0, len(f.params)+len(f.gaps)+2)
	for _, param := range f.params {
		sizes = append(sizes, param.variable)
	}
	for _, g := range f.gaps {
		sizes = append(sizes, g.variable)
	}
	if f.waits != 0 {
		sizes = append(sizes, f.waits)
	}
	if f.receives {
		sizes = append(sizes, a.largestReply)
	}
	return sizes
}

// A path is one way through a function.
type path struct {
	steps   []*step
	spent   int64 // the constant part of its cost
	exit    exit
	results []form
}

// A step is something that happens, or is learnt, on the way.
type step struct {
	event
	previous *step
	depth    int   // the steps up to this one
	spent    int64 // the constant cost before it
	place    *core.Place

	pass int32 // the last that met it
	cuts cut   // the routes that have ended here in that pass
}

// An event is one of the types below.
type event interface {
	// eachForm visits what it reads, and what it defines.
	eachForm(visit func(form))
}

type (
	// A test is what a comparison has shown. Some other path has each other outcome.
	test struct{ fact }

	// An assumption holds if the run gets past this point, which it may not.
	assumption struct{ facts []fact }

	// A choice says that the facts of one of its cases hold. Paths fork on it only while they are few, and
	// otherwise learn what the cases have in common. With tests, each case is one test.
	choice struct {
		cases  [][]fact
		common []fact
		tests  bool
	}

	// A clamp defines a count as the larger of zero and a form.
	clamp gap

	// A finding is the case that a value was seen to have. It saves looking again.
	finding struct {
		subject *value
		tag     int
		fields  []*value
	}

	// A computation is what a primitive gave. It too saves looking again.
	computation struct {
		operation
		value *value
	}

	// A charge is a cost that is not constant. It is evident.
	charge struct{ form }

	// A wait is a task, a signal, a child run or a sleep.
	wait struct{}

	// A call is one that has ended by that exit.
	call struct {
		callee  *function
		args    []form
		values  []*value // of the arguments, if the callee has a source
		exit    exit
		results []variable

		detached bool // the path goes on whether or not the call ends
	}
)

func eachFact(facts []fact, visit func(form)) {
	for _, f := range facts {
		visit(f.form)
	}
}

func (e test) eachForm(visit func(form))       { visit(e.form) }
func (e assumption) eachForm(visit func(form)) { eachFact(e.facts, visit) }
func (e clamp) eachForm(visit func(form))      { visit(e.form) }
func (computation) eachForm(func(form))        {}
func (finding) eachForm(func(form))            {}
func (e charge) eachForm(visit func(form))     { visit(e.form) }
func (wait) eachForm(func(form))               {}

func (e choice) eachForm(visit func(form)) {
	eachFact(e.common, visit)
	for _, facts := range e.cases {
		eachFact(facts, visit)
	}
}

func (e *call) eachForm(visit func(form)) {
	for _, arg := range e.args {
		visit(arg)
	}
}

// arguments gives a form for each parameter of a function.
type arguments struct {
	of    *function
	forms []form
}

func (c *call) arguments() arguments { return arguments{c.callee, c.args} }

// apply replaces the parameters in e all at once.
func (args arguments) apply(e form) form {
	return e.replacing(func(t term) (form, bool) {
		if i, found := args.of.findParam(t.variable); found {
			return args.forms[i], true
		}
		return form{}, false
	})
}

// bindArguments returns a call's arguments as a substitution, with room for its callee's other variables.
func (a *analysis) bindArguments(c *call) substitution {
	s := substitution(a.routing.bindings.Grow(nil, len(c.args)+len(c.results)+len(c.callee.gaps)+1))
	for i, param := range c.callee.params {
		s.bind(param.variable, c.args[i])
	}
	return s
}

// bindResults adds the callee's results to s, and returns the bounds that speak of them.
func (c *call) bindResults(s *substitution) []estimate {
	if c.exit == stops {
		return nil
	}
	for i, result := range c.callee.results[c.exit] {
		s.bind(result.variable, c.results[i].form())
	}
	return c.callee.bounds[c.exit]
}

// A trail is a path so far. Trails share their beginnings.
type trail struct {
	last      *step
	spent     int64
	recursive int // the calls into the function's own group
	width     int // how many times the code ahead is explored, on account of the branches behind
	grown     growth
	start     int // the depth at which the present stretch began
}

func (t trail) depth() int {
	if t.last == nil {
		return 0
	}
	return t.last.depth
}

func (t trail) then(e event, place *core.Place) trail {
	t.last = &step{event: e, previous: t.last, depth: t.depth() + 1, spent: t.spent, place: place}
	return t
}

// assuming adds facts that hold unless the run has ended. It reports false if they cannot.
func (t trail) assuming(place *core.Place, facts ...fact) (trail, bool) {
	if slices.ContainsFunc(facts, fact.absurd) {
		return t, false
	}
	if facts = slices.DeleteFunc(facts, fact.isConstant); len(facts) > 0 {
		t = t.then(assumption{facts}, place)
	}
	return t, true
}

// stepsOf returns the steps that t has taken beyond base, in order.
func (a *analysis) stepsOf(t, base trail) []*step {
	steps := a.scratch.steps.Make(t.depth() - base.depth())
	for i, s := len(steps)-1, t.last; i >= 0; i, s = i-1, s.previous {
		steps[i] = s
	}
	return steps
}

// memory is how far back a trail is searched, which keeps a long function's work linear.
const memory = 48

// recent visits t's last steps, latest first.
func (t trail) recent(visit func(*step) bool) {
	for s := t.last; s != nil && s.depth > t.depth()-memory && visit(s); s = s.previous {
	}
}

// finding returns the case that a value is known to have.
func (t trail) finding(v *value) (finding, bool) {
	if v.tag != unknownTag {
		return finding{v, v.tag, v.parts}, true
	}
	for s := range t.recent {
		if found, ok := s.event.(finding); ok && found.subject == v {
			return found, true
		}
	}
	return finding{}, false
}
