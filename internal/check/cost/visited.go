package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A walk that skips what it has seen ends because there is only so much to see. When an entry is refused, the analysis
// is done again with one more size for the sets that the program both looks in and adds to.
//
// Fix a call, and a prefix of its run. Its universe is the keys that are looked for there, or any more than those. The
// room of a set is how many of the universe it lacks. Adding a key never raises that, and lowers it by one if the key
// was just found missing. Room is then spent like the length of a list, and handed back like it, so a walk that
// forgets what a branch has seen is still refused. A map is a set of keys, and so is a list that is searched.
//
// If a function only looks for keys that it was given or that are written in it (provenance.go), their number bounds
// the room of any set. A caller that knows no better goes by that, and otherwise passes its own universe on.

// A visitedSet is a type of sets that have a room.
type visitedSet struct {
	typ, key *core.Type
	field    int // of a list's items, as in a search
}

// roomKey is the key of the slots that hold a room. No size has it.
var roomKey key = core.UnitType

// A walk is what a function has to do with one type of sets, if it looks for no key that it computes.
type walk struct {
	*visitedSet
	written form // the keys in its literals and globals
}

// lookedFor returns the key of a test of membership, and the kind of its set. For other code they are nil.
func (a *analysis) lookedFor(fn *core.Func, e core.Expr) (key core.Atom, kind *visitedSet) {
	var set core.Atom
	field := wholeItem
	switch e := e.(type) {
	case *core.Primitive:
		if e.Op == core.MapMem || e.Op == core.MapFindOpt {
			key, set = e.Args[0], e.Args[1]
		}
	case *core.Call:
		if s := a.searchBy(e.Func); s != nil {
			key, set, field = e.Args[s.key], e.Args[s.list], s.field
		}
	}
	if set == nil || !isName(fn.TypeOf(key)) {
		return nil, nil
	}
	return key, &visitedSet{fn.TypeOf(set), fn.TypeOf(key), field}
}

// findVisitedSets lists the types of the sets that are both looked in and added to.
func (a *analysis) findVisitedSets() (kinds []*visitedSet) {
	tested, extended := map[*core.Type]bool{}, map[*core.Type]bool{}
	for _, fn := range slices.Concat(a.groups...) {
		fn.Body.Walk(func(e core.Expr) {
			a.Spend(1)
			if _, kind := a.lookedFor(fn, e); kind != nil && !tested[kind.typ] {
				kinds, tested[kind.typ] = append(kinds, kind), true
			}
			if built, ok := e.(*core.Construct); ok && isCons(built) {
				extended[built.Type] = true
			} else if op, ok := e.(*core.Primitive); ok && op.Op == core.MapAdd {
				extended[op.Type] = true
			}
		})
	}
	return slices.DeleteFunc(kinds, func(kind *visitedSet) bool { return !extended[kind.typ] })
}

func isCons(e *core.Construct) bool { return e.Type.Role == core.ListRole && e.Tag == core.ConsTag }

// setsIn returns the leaves of some values that are sets of a kind.
func (kind *visitedSet) setsIn(values ...*value) (sets []*value) {
	for _, v := range values {
		v.eachLeaf(func(leaf *value) {
			if leaf.typ == kind.typ {
				sets = append(sets, leaf)
			}
		})
	}
	return sets
}

// declareRooms gives a room to the sets among a function's parameters and results. Their slots come after the others.
func (a *analysis) declareRooms(f *function) {
	for _, kind := range a.visited {
		if len(kind.setsIn(f.inputs...)) == 0 {
			continue
		}
		written, closed := a.keysWritten(f.source, kind)
		if !closed {
			continue
		}
		f.walks = append(f.walks, walk{kind, written})
		declare := func(slots *[]slot, values ...*value) {
			for _, set := range kind.setsIn(values...) {
				room := a.newCount()
				a.about(room).isRoom = true
				set.room, set.born, *slots = new(room.form()), a.mark(), append(*slots, slot{room, roomKey})
			}
		}
		declare(&f.params, f.inputs...)
		declare(&f.results[returns], f.outputs[returns])
	}
}

// roomsOf returns the rooms of some sets. Where one is not known it is a new variable.
func (a *analysis) roomsOf(sets []*value) []form {
	return project(sets, func(set *value) form {
		if set.room == nil {
			return a.newCount().form()
		}
		return *set.room
	})
}

// passRooms adds the rooms to a call's arguments. It reports for each of the callee's walks whether that shares the
// caller's universe.
func (x *explorer) passRooms(c *call) (shared []bool) {
	for _, w := range c.callee.walks {
		sets, params := w.setsIn(c.values...), w.setsIn(c.callee.inputs...)
		known, wanting := false, false
		for i, set := range sets {
			paidIn := func(cost estimate) bool { return cost.mentions(params[i].room.lone()) }
			known, wanting = known || set.room != nil, wanting || set.room == nil && slices.ContainsFunc(c.callee.costs, paidIn)
		}
		if shared = append(shared, known && !wanting); known && !wanting {
			c.args = append(c.args, x.roomsOf(sets)...)
			continue
		}
		universe := w.written
		for _, arg := range c.values {
			universe = universe.plus(x.occurrences(w.key, arg))
		}
		for range sets {
			c.args = append(c.args, x.upTo(universe))
		}
	}
	return shared
}

// takeRooms gives the sets in a call's result their rooms, where those are in the caller's universe.
func takeRooms(callee *function, shared []bool, result *value, rooms []form) {
	for i, w := range callee.walks {
		for _, set := range w.setsIn(result) {
			if shared[i] {
				set.room = &rooms[0]
			}
			rooms = rooms[1:]
		}
	}
}

// added gives a room to the set that is another with one more item.
func (x *explorer) added(larger, set, item *value, t trail) trail {
	if larger.room = set.room; set.room == nil {
		return t
	}
	if kind := x.visitedSet(set.typ); kind.field != wholeItem && item.layout.flat {
		item = item.parts[kind.field]
	}
	if t.knows(question{set, item}, false) {
		return x.usingRoom(larger, set, t)
	}
	return t
}

// usingRoom gives a set less room than another.
func (x *explorer) usingRoom(larger, set *value, t trail) trail {
	larger.room = new(x.newCount().form())
	larger.born = x.mark()
	return t.then(assumption{[]fact{equals(larger.room.shifted(1), *set.room)}}, nil)
}

func (a *analysis) visitedSet(t *core.Type) *visitedSet {
	if i := slices.IndexFunc(a.visited, func(kind *visitedSet) bool { return kind.typ == t }); i >= 0 {
		return a.visited[i]
	}
	return nil
}

// searchOfVisited returns the search that a function makes of a visited set, or nil.
func (a *analysis) searchOfVisited(fn *core.Func) *search {
	if len(a.visited) == 0 {
		return nil
	}
	if s := a.searchBy(fn); s != nil {
		if kind := a.visitedSet(fn.Vars[s.list].Type); kind != nil && kind.field == s.field {
			return s
		}
	}
	return nil
}
