package cost

import (
	"slices"
	"sync"

	"github.com/tarry/tarry/internal/slab"
)

// A workspace is the memory that an analysis works in, which the next one uses again. To allocate and collect it would
// take longer than the rest of the work on a short program. Its slabs have three lifetimes.
type workspace struct {
	// For the whole analysis: what summaries are written in.
	variables []about
	kept      store

	// Until a group or an entry is done: its paths, and what is proved of them.
	explored  store
	pathSlab  slab.Of[path]
	trails    slab.Of[*step]
	outcomes  slab.Of[outcome]
	groupSlab slab.Of[group]
	atomSlab  slab.Of[atom]
	factSlab  slab.Of[fact]
	explorers slab.Of[explorer]
	ends      []outcome
	atomNamed map[atomName]*atom
	unknowns  slab.Of[unknown]

	routing routing // until routes are next built

	// Each of these is in use for one question.
	sparePrograms []*program
	known, slice  []form
	question      []byte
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
	lists    slab.Of[*route]
	routers  slab.Of[router]
	routes   slab.Of[route]
	terms    slab.Of[term]
	forms    slab.Of[form]
	facts    slab.Of[fact]
	cases    slab.Of[[]fact]
	axioms   slab.Of[*axiom]
	bindings slab.Of[binding]
	visits   slab.Of[visit]
	passings slab.Of[passing]
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (s *store) reset() { slab.Reset(&s.functions, &s.values, &s.lists, &s.forms, &s.slots) }

func (r *routing) reset() {
	slab.Reset(&r.lists, &r.routers, &r.routes, &r.terms, &r.forms, &r.facts, &r.cases, &r.axioms, &r.bindings, &r.visits, &r.passings)
}

// endGroup drops all that is known of a group but its summaries.
func (w *workspace) endGroup() {
	w.explored.reset()
	w.routing.reset()
	slab.Reset(&w.pathSlab, &w.trails, &w.outcomes, &w.groupSlab, &w.atomSlab, &w.unknowns, &w.factSlab, &w.explorers)
}

func (w *workspace) release() {
	w.endGroup()
	w.kept.reset()
	clear(w.variables)
	clear(w.ends[:cap(w.ends)])
	w.forgetAtoms()
	for _, p := range w.sparePrograms {
		p.analysis = nil
	}
	workspaces.Put(w)
}

// forgetAtoms empties the table of atoms. To clear a map takes as long as it has ever been large.
func (w *workspace) forgetAtoms() {
	if w.atomNamed == nil || len(w.atomNamed) > 256 {
		w.atomNamed = map[atomName]*atom{}
	}
	clear(w.atomNamed)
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
