package cost

import (
	"slices"
	"sync"

	"github.com/tarry/tarry/internal/slab"
)

// A workspace is the memory that an analysis works in, which the next one uses again. To allocate and collect it would
// take longer than the rest of the work on a short program. Its parts have four lifetimes.
type workspace struct {
	// The whole analysis, for what summaries are written in.
	variables []about
	kept      store

	// One group or entry.
	explored    store
	scratch     groupMemory
	ends        []outcome // of the latest body
	atomNamed   map[atomName]*atom
	remainders  map[variable][2]form // the operands of each mod
	squareRoots map[variable]form    // the x of each x * x

	// Until routes are next built.
	routing routing

	// One question.
	sparePrograms []*program
	known, slice  []form
	question      []byte
}

// groupMemory holds a group's paths, and what is proved of them.
type groupMemory struct {
	groups    slab.Of[group]
	explorers slab.Of[explorer]
	outcomes  slab.Of[outcome]
	paths     slab.Of[path]
	steps     slab.Of[*step]
	facts     slab.Of[fact]
	atoms     slab.Of[atom]
	unknowns  slab.Of[unknown]
}

// A store holds values, and the functions that have them.
type store struct {
	functions slab.Of[function]
	values    slab.Of[value]
	lists     slab.Of[*value]
	forms     slab.Of[form]
	slots     slab.Of[slot]
}

// routing holds the parts of one group's routes.
type routing struct {
	lists     slab.Of[*route]
	routers   slab.Of[router]
	routes    slab.Of[route]
	terms     slab.Of[term]
	forms     slab.Of[form]
	facts     slab.Of[fact]
	cases     slab.Of[[]fact]
	axioms    slab.Of[*axiom]
	bindings  slab.Of[binding]
	visits    slab.Of[visit]
	weighings slab.Of[weighing]
	passings  slab.Of[passing]
}

var workspaces = sync.Pool{New: func() any {
	w := new(workspace)
	w.endGroup()
	return w
}}

// maxPooledWork keeps the memory of a long analysis from being held for as long as short ones keep coming.
const maxPooledWork = 1 << 20

func (s *store) reset() { slab.Reset(&s.functions, &s.values, &s.lists, &s.forms, &s.slots) }

func (r *routing) reset() {
	slab.Reset(&r.lists, &r.routers, &r.routes, &r.terms, &r.forms, &r.facts,
		&r.cases, &r.axioms, &r.bindings, &r.visits, &r.passings, &r.weighings)
}

func (m *groupMemory) reset() {
	slab.Reset(&m.groups, &m.explorers, &m.outcomes, &m.paths, &m.steps, &m.facts, &m.atoms, &m.unknowns)
}

// endGroup drops all that is known of a group but its summaries.
func (w *workspace) endGroup() {
	w.explored.reset()
	w.scratch.reset()
	w.routing.reset()
	w.atomNamed, w.remainders, w.squareRoots = emptied(w.atomNamed), emptied(w.remainders), emptied(w.squareRoots)
}

// release gives the workspace to another analysis, with nothing of this program in it.
func (a *analysis) release() {
	if a.spent > maxPooledWork {
		return
	}
	a.endGroup()
	a.kept.reset()
	clear(a.variables)
	clear(a.ends[:cap(a.ends)])
	for _, p := range a.sparePrograms {
		p.analysis = nil
	}
	workspaces.Put(a.workspace)
}

// emptied clears a map, or replaces a large one, which would be slow to clear ever after.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 256 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// lasting does some work whose values outlive the present group.
func (a *analysis) lasting(work func()) {
	a.store = &a.kept
	defer func() { a.store = &a.explored }()
	work()
}

// appended is append, for a list that grows long. That would copy it five times over, and this only twice.
func appended[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, max(len(list), 16))
	}
	return append(list, item)
}

// projectIn is project, into a slab.
func projectIn[From, To any](s *slab.Of[To], items []From, part func(From) To) []To {
	parts := s.Make(len(items))
	for i, item := range items {
		parts[i] = part(item)
	}
	return parts
}
