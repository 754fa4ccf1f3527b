package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// To remove a key that is there makes a map smaller, and to add one that is not uses up room (visited.go). So a trail
// remembers what each test of membership has shown.

// A question is whether a map or a list holds a key. It is answered by a bool or an option.
type question struct{ whole, key *value }

// An answer says which outcomes of a test can be relied on. A search of a list may have been read for only one.
type answer struct {
	question
	ifAbsent, ifPresent bool
}

// A membership is what a test has shown.
type membership struct {
	question
	present bool
}

func (membership) eachForm(func(form)) {}

// answered returns the trail on which a value has been seen to have a tag.
func (t trail) answered(v *value, tag int) trail {
	present := (tag == 1) != v.negated
	if a := v.answers; a != nil && (present && a.ifPresent || !present && a.ifAbsent) {
		return t.then(membership{a.question, present}, nil)
	}
	return t
}

// answerOf returns what a call may tell of a list, if there is a use for that.
func (x *explorer) answerOf(fn *core.Func, args []*value) *answer {
	if s := x.searchOfVisited(fn); s != nil {
		return &answer{question: question{args[s.list], args[s.key]}, ifAbsent: true}
	}
	if x.thorough {
		if s := x.findSearch(fn, (*scanner).findsOnly); s != nil {
			return &answer{question: question{args[s.list], args[s.key]}, ifPresent: true}
		}
	}
	return nil
}

func (t trail) knows(q question, present bool) bool {
	for s := range t.recent {
		if m, ok := s.event.(membership); ok && m.whole == q.whole && m.present == present && m.key.is(q.key) {
			return true
		}
	}
	return false
}

// is reports whether two values are the same, though a tuple may have been taken apart and built again.
func (v *value) is(other *value) bool {
	return v == other || v.typ == other.typ && v.layout.flat && slices.EqualFunc(v.parts, other.parts, (*value).is)
}

// A search is a scan that looks for a key among the items of its list, and gives a bool or an option.
type search struct {
	list, key int // among its parameters
	field     int // of an item, which holds its key; or wholeItem
}

const wholeItem = -1

// searchBy returns the search that a function makes, if it gives false or None only when no item has the key.
func (a *analysis) searchBy(fn *core.Func) *search {
	found, known := a.searches[fn]
	if !known {
		found = a.findSearch(fn, (*scanner).missesNone)
		a.searches[fn] = found
	}
	return found
}

// A promise is something that holds of a search, if it holds of each clause. It is given the type of the keys.
type promise func(s *scanner, c clause, onTail, itsKey, key symbol, t *core.Type) bool

// missesNone promises that the search fails only if no item has the key.
func (s *scanner) missesNone(c clause, onTail, itsKey, key symbol, t *core.Type) bool {
	return isName(t) && (s.tags[c.result] == 1 || c.excludes(s.nonEmpty()) ||
		c.result == onTail && c.excludes(ordering(itsKey, key, isEqual)))
}

// findsOnly promises that the search succeeds only if some item has the key, which may be a tuple of names.
func (s *scanner) findsOnly(c clause, onTail, itsKey, key symbol, t *core.Type) bool {
	if tag, known := s.tags[c.result]; known && tag == 0 || c.result == onTail {
		return true
	}
	same := func(a, b symbol, t *core.Type) bool {
		return isName(t) && c.excludes(ordering(a, b, isLess|isGreater))
	}
	for i, part := range t.Fields {
		if !same(s.field(itsKey, 0, i), s.field(key, 0, i), part.Type) {
			return false
		}
	}
	return len(t.Fields) > 0 || same(itsKey, key, t)
}

func (a *analysis) findSearch(fn *core.Func, kept promise) *search {
	params := fn.ParamTypes()
	list := slices.IndexFunc(params, func(t *core.Type) bool { return t.Role == core.ListRole })
	if list < 0 || fn.Result != core.BoolType && fn.Result.Role != core.OptionRole || !a.isShortLoop(fn) {
		return nil
	}
	s := a.newScanner()
	args := s.parameters(fn, list)
	clauses, onTail := s.read(fn, args)
	for key, t := range params {
		for field := wholeItem; field < len(params[list].Args[0].Fields) && key != list && clauses != nil; field++ {
			itsKey := s.head
			if field != wholeItem {
				itsKey = s.field(s.head, 0, field)
			}
			if all(clauses, func(c clause) bool { return kept(s, c, onTail, itsKey, args[key], t) }) &&
				slices.ContainsFunc(clauses, func(c clause) bool { return c.result == onTail }) {
				return &search{list, key, field}
			}
		}
	}
	return nil
}

// isName reports whether a type's values are equal just if they are the same.
func isName(t *core.Type) bool {
	return t == core.IntType || t == core.StringType || t == core.CharType
}
