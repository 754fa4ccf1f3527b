// Package cost finds, before a program runs, a polynomial that bounds the steps of each of its entries.
//
// A value is known by its sizes (layout.go), which count its bytes and its nodes of each recursive type. Integers are
// followed only where they can bear on cost (relevance.go), and enter a bound as gaps such as max(0, n - i) (gaps.go).
//
// Functions are taken callees first, one strongly connected group at a time (group.go). Each body is executed
// symbolically (explore.go, branch.go, primitives.go) into paths: sequences of linear facts, costs and calls. Branches
// that meet again are merged, so that paths add up and do not multiply (merge.go). With the callees' summaries put in,
// paths become routes (route.go), and on those two linear programs are solved (potential.go). One bounds the sum of a
// quantity over a whole recursion, and the other its largest value. Products of such bounds may be borrowed by the next
// program (atoms.go), which is how linear programs come to find polynomials. They give the sizes of the group's
// results (results.go), and then its cost.
//
// Some rules count calls where that cannot: halving (halving.go), requirements on the signs of arguments (signs.go),
// a counter's period (period.go), the calendar (dates.go), the keys that are taken (taken.go), the room in a set of
// visited keys (visited.go), the positions that a parser returns (positions.go), a product of two potentials
// (pairs.go) and a table of results (memo.go). A few facts about lists are read off the loops that scan them
// (scan.go). When all fail, refusal.go says why.
//
// Nearly all that is built on the way dies with its group, and so lies in memory that is used again (workspace.go).
//
// The amortised, linear core follows Hoffmann, Aehlig and Hofmann's resource analysis, and the alternation of time and
// size bounds that of KoAT. Whatever is guessed here is guessed soundly: a bound rests only on the facts of the routes,
// and on solutions that package lp has substituted back.
package cost

import (
	"cmp"
	"context"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// Work is counted and not timed, so that verdicts are the same everywhere. Each group may do a fixed amount and more
// for each of its operations, and so may the program as a whole.
const (
	groupWork               = 3_000_000
	speculativeWork         = 1_500_000 // for each further attempt at a group that has failed
	programWork             = 13_000_000
	workPerOperation        = 200
	programWorkPerOperation = 3000
)

// maxCounted is the most fields whose integers are counted; see counted.go.
const maxCounted = 6

// A function is explored in place of each call of it, if it is not recursive and no larger than this. A call or a
// branch counts for several operations.
const (
	maxInlined = 240
	maxPrecise = 400
	branchSize = 4
)

// Certify sets the Cost of each of p's entries, and marks the functions that have a bound only if they are memoised.
// It returns the reason for each entry that is uncertified. The program must be sealed and have its effects.
// The error is the context's.
func Certify(ctx context.Context, p *core.Program, memoise bool) (refusals map[string]*diag.Diagnostic, err error) {
	for _, fn := range p.Funcs {
		fn.Memo = false
	}
	refusals = map[string]*diag.Diagnostic{}
	var counted []field
	var visited []*visitedSet
	var budget *diag.Budget
	for pending := p.Entries; len(pending) > 0 && err == nil; {
		a := newAnalysis(ctx, p, pending, memoise, counted)
		if budget == nil {
			budget = diag.NewBudget(ctx, programWork+programWorkPerOperation*int64(a.operations))
		}
		a.programBudget, a.visited = budget, visited
		reasons := a.run(pending)
		if visited == nil && slices.ContainsFunc(reasons, (*refusal).mayBeAWalk) {
			a.guard(workFor(a.operations), func() { visited = a.findVisitedSets() })
		}
		var again []*core.Entry
		for i, entry := range pending {
			reason := reasons[i]
			if reason == nil {
				delete(refusals, entry.Name)
				continue
			}
			if entry.Cost = new(core.Certificate{Verdict: core.Uncertified}); refusals[entry.Name] == nil {
				refusals[entry.Name] = refuse(entry, reason)
			}
			if f := reason.unknown; f.holder != nil && !a.isCounted(f) && len(counted) < maxCounted {
				counted, again = append(counted, f.class()), append(again, entry)
			} else if len(visited) > len(a.visited) && reason.mayBeAWalk() {
				again = append(again, entry)
			}
		}
		pending, err = again, a.err
		a.release()
	}
	return refusals, err
}

// run sets the Cost of each entry, or else gives the reason why it has none.
func (a *analysis) run(entries []*core.Entry) []*refusal {
	prepared := a.guard(workFor(a.operations), a.findRelevance)
	for _, members := range a.groups {
		if prepared {
			a.summariseGroup(members)
		}
	}
	return project(entries, func(entry *core.Entry) *refusal {
		defer a.endGroup()
		var reason *refusal
		if !prepared || !a.guard(workFor(a.funcs[entry.Func.ID].size), func() { entry.Cost, reason = a.certify(entry.Func) }) {
			return a.unfinished(entry.Func)
		}
		return reason
	})
}

func workFor(operations int) int64 { return groupWork + workPerOperation*int64(operations) }

type analysis struct {
	*workspace
	store *store // where new values go

	ctx     context.Context
	program *core.Program
	memoise bool
	counted []field
	visited []*visitedSet
	err     error // the context's

	budget, programBudget *diag.Budget
	operations, spent     int
	abandoned             *refusal // why the latest work under guard was given up, if it was
	overflowed            bool     // that is what ended the latest work under guard

	groups    [][]*core.Func // callees first
	funcs     []funcInfo     // by ID
	globals   []*value       // by ID
	relevance relevance

	types      []typeInfo               // by ID
	passes     int32                    // over types or steps, each of which marks what it has seen with its number
	ways       map[[2]*core.Type]string // of wayTo
	slicers    map[*core.Func]*slicer
	searches   map[*core.Func]*search
	tree, json tariff

	largestReply variable          // M
	magnitudes   map[variable]form // of the integers that have one as their size

	answers map[string]bool // of contradictory, with the variables numbered afresh
}

type funcInfo struct {
	*function // unless it is only ever inlined

	group     int
	size      int // with what is inlined into it
	recursive bool
	raises    bool // it may
	requests  bool // it may ask something of the host, or read a variable
	forks     bool // it may start a fiber or register an undo
	called    bool
	pinned    bool // some call of it cannot be inlined
	inlined   bool
	computes  *core.Global
	lifetimes []lifetime // by local, once they have been needed
}

func newAnalysis(ctx context.Context, p *core.Program, entries []*core.Entry, memoise bool, counted []field) *analysis {
	a := &analysis{
		ctx: ctx, program: p, memoise: memoise, counted: counted,
		funcs: make([]funcInfo, len(p.Funcs)), globals: make([]*value, len(p.Globals)),
		types: make([]typeInfo, len(p.Types)), workspace: workspaces.Get().(*workspace),
		ways: map[[2]*core.Type]string{}, searches: map[*core.Func]*search{}, slicers: map[*core.Func]*slicer{},
		tree: treeTariff(), json: jsonTariff(),
		largestReply: 2, magnitudes: map[variable]form{}, answers: map[string]bool{},
	}
	a.store, a.variables = &a.explored, append(a.variables[:0], about{}, about{})
	roots := make([]*core.Func, 0, len(p.Globals)+len(entries))
	for _, g := range p.Globals {
		roots, a.funcs[g.Init.ID].computes = append(roots, g.Init), g
	}
	for _, entry := range entries {
		roots = append(roots, entry.Func)
	}
	a.groups = p.Groups(roots)
	for i, members := range a.groups {
		a.surveyGroup(i, members)
	}
	return a
}

// surveyGroup notes what can be read off a group's code.
func (a *analysis) surveyGroup(index int, members []*core.Func) {
	shared := funcInfo{group: index, recursive: core.Recursive(members)}
	for _, fn := range members {
		size := 0
		fn.Body.Walk(func(e core.Expr) {
			size++
			a.operations++
			switch e := e.(type) {
			case *core.If, *core.Match, *core.Try:
				size += branchSize
			case *core.Construct: // an array may have any number of items
				size, a.operations = size+len(e.Args)/16, a.operations+len(e.Args)/16
			case *core.Raise:
				shared.raises = true
			case *core.Primitive:
				shared.raises, shared.requests = shared.raises || e.Op.Info().Raises, shared.requests || e.Op == core.VarGet
			case *core.Control:
				shared.forks = shared.forks || e.Form == core.Fork || e.Form == core.OnUndo || e.Form == core.Finally
			case *core.Request:
				shared.raises, shared.requests = true, true
			}
			core.Calls(e, func(call *core.Call) {
				callee := &a.funcs[call.Func.ID]
				_, direct := e.(*core.Call)
				callee.called, callee.pinned = true, callee.pinned || !direct
				shared.raises, shared.requests = shared.raises || callee.raises, shared.requests || callee.requests
				shared.forks = shared.forks || callee.forks
				if size += branchSize; callee.inlined {
					size += callee.size
				}
			})
		})
		a.funcs[fn.ID].size = size
	}
	for _, fn := range members {
		about := &a.funcs[fn.ID]
		about.group, about.recursive, about.raises, about.requests = index, shared.recursive, shared.raises, shared.requests
		about.forks = shared.forks
		about.inlined = !about.recursive && about.size <= maxInlined && fn.Summary == ""
	}
}

// Spend takes work from the budgets of the present group and of the program.
func (a *analysis) Spend(units int) {
	a.spent += units
	a.budget.Spend(units)
	a.programBudget.Spend(units)
}

// guard does some work, and reports whether it stayed within so many units and within 64 bits.
func (a *analysis) guard(units int64, work func()) (finished bool) {
	if a.err != nil {
		return false
	}
	defer func() {
		r := recover()
		if a.overflowed = r == (overflow{}); r != nil && !a.overflowed {
			panic(r)
		}
	}()
	a.budget, a.abandoned = diag.NewBudget(a.ctx, units), nil
	finished, err := diag.Guard(work)
	a.err = cmp.Or(a.err, err)
	return finished
}

// summariseGroup gives a summary to each function of a group, unless no call needs one.
func (a *analysis) summariseGroup(sources []*core.Func) {
	about := &a.funcs[sources[0].ID]
	if about.computes == nil && (!about.called || about.inlined && !about.pinned) {
		return
	}
	size := 0
	for _, fn := range sources {
		size += a.funcs[fn.ID].size
	}
	defer a.endGroup()
	finished := a.guard(workFor(size), func() {
		var members []*function
		a.lasting(func() {
			members = project(sources, a.declare)
			for i, fn := range sources {
				a.funcs[fn.ID].function = members[i]
				a.declareRooms(members[i])
			}
		})
		g := a.explore(members)
		if g.summarise(); g.deservesAnotherLook() {
			g.speculate(func() bool { return g.summariseThoroughly(members) })
		}
		for _, f := range members {
			f.source.Memo = f.source.Memo || f.memoised
		}
		if about.computes != nil {
			a.lasting(func() { a.globals[about.computes.ID] = a.globalValue(about.function) })
		}
	})
	for _, fn := range sources {
		if f := a.funcs[fn.ID].function; f != nil {
			if f.paths = nil; !finished {
				f.summary = summary{refusal: a.unfinished(fn)}
			}
		}
	}
}

// explore finds the paths of a group's functions.
func (a *analysis) explore(members []*function) *group {
	about := &a.funcs[members[0].source.ID]
	g := a.newGroup(about.recursive, members...)
	g.sizesOnly = about.computes != nil && !about.called
	for _, f := range members {
		f.paths, f.summary, g.size = nil, summary{}, g.size+a.funcs[f.source.ID].size
	}
	for _, f := range members {
		x := g.newExplorer(f, f.results[raises] != nil)
		x.finish(x.body())
	}
	return g
}

func (g *group) deservesAnotherLook() bool {
	f := g.members[0]
	return f.costs == nil && g.recursive && g.blocked == nil && g.size <= maxPrecise && f.refusal.Code == uncountedCalls
}

// summariseThoroughly explores a group again, following every integer and every branch, and the first activation of
// each loop that it calls. That shows, for one, that to drop ten items from a list that is not empty shortens it.
func (a *analysis) summariseThoroughly(members []*function) bool {
	a.relevance.everything = true
	defer func() { a.relevance.everything = false }()
	a.explore(members).summarise()
	return members[0].costs != nil
}

// declare returns a function with variables for its parameters and results.
func (a *analysis) declare(fn *core.Func) *function {
	about := &a.funcs[fn.ID]
	f := a.store.functions.New(function{source: fn, receives: about.requests, inputs: a.store.lists.Make(fn.Arity)})
	for i, param := range fn.Params() {
		input := a.fresh(param.Type, a.relevance.local(fn, core.Var(i)))
		input.markSource(input)
		f.inputs[i], f.params = input, a.appendSlots(f.params, input)
	}
	f.outputs[returns] = a.fresh(fn.Result, a.relevance.result(fn))
	f.results[returns] = a.appendSlots(nil, f.outputs[returns])
	if a.relevance.watched(fn) && about.raises {
		f.outputs[raises] = a.fresh(a.program.Exn, false)
		f.results[raises] = a.appendSlots(nil, f.outputs[raises])
	}
	return f
}

func (g *group) newExplorer(f *function, watched bool) *explorer {
	return g.scratch.explorers.New(explorer{
		analysis: g.analysis, fn: f, group: g, watched: watched,
		thorough: g.relevance.everything,
		precise:  g.relevance.everything || g.recursive && g.funcs[f.source.ID].size <= maxPrecise,
	})
}

// globalValue returns what is known of a global: the constants that it is sure to have, and its bounds.
func (a *analysis) globalValue(init *function) *value {
	known := new(axiom)
	for _, b := range init.bounds[returns] {
		if b.higher == nil && !b.mentions(a.largestReply) { // M is of a run, and the global is older
			known.facts = append(known.facts, atLeastZero(b.linear))
		}
	}
	var ends []path
	for _, p := range init.paths {
		if p.exit == returns {
			ends = append(ends, p)
		}
	}
	next := 0
	return a.refill(init.outputs[returns], func(result variable) form {
		i := next
		next++
		if len(ends) == 1 && ends[0].results[i].isConstant() {
			return ends[0].results[i]
		}
		if ceiling, ok := ceilingOf(init, returns, result); ok && ceiling.degree() == 0 {
			return a.upTo(ceiling.roundedUp().linear)
		}
		a.about(result).axiom, a.about(result).origin = known, &origin{callee: init, result: result}
		return result.form()
	})
}
