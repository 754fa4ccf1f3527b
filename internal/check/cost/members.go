package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// To remove a key that is there makes a map smaller, and to add one that is not uses up room (visited.go). So a trail
// remembers what each test of membership has shown.

// A question is whether a map or a list holds a key. It is answered by a bool or an option.
type question struct{ whole, key *value }

// A membership is an answer. A list is only ever known to lack a key.
type membership struct {
	question
	present bool
}

func (membership) eachForm(func(form)) {}

// answered returns the trail on which a value has been seen to have a tag.
func (t trail) answered(v *value, tag int) trail {
	if v.answers == nil {
		return t
	}
	return t.then(membership{*v.answers, (tag == 1) != v.negated}, nil)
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

// A search is a scan that gives false or None only if no item of its list has the key.
type search struct {
	list, key int // among its parameters
	field     int // of an item, which holds its key; or wholeItem
}

const wholeItem = -1

// searchBy returns the search that a function makes, or nil.
func (a *analysis) searchBy(fn *core.Func) *search {
	found, known := a.searches[fn]
	if !known {
		found = a.findSearch(fn)
		a.searches[fn] = found
	}
	return found
}

func (a *analysis) findSearch(fn *core.Func) *search {
	params := fn.ParamTypes()
	list := slices.IndexFunc(params, func(t *core.Type) bool { return t.Role == core.ListRole })
	if list < 0 || fn.Result != core.BoolType && fn.Result.Role != core.OptionRole || !a.isShortLoop(fn) {
		return nil
	}
	s := a.newScanner()
	args := s.parameters(fn, list)
	clauses, onTail := s.read(fn, args)
	for key, t := range params {
		for field := wholeItem; field < len(params[list].Args[0].Fields) && isName(t) && clauses != nil; field++ {
			itsKey := s.head
			if field != wholeItem {
				itsKey = s.field(s.head, 0, field)
			}
			if all(clauses, func(c clause) bool {
				return s.tags[c.result] == 1 || c.excludes(s.nonEmpty()) ||
					c.result == onTail && c.excludes(ordering(itsKey, args[key], isEqual))
			}) && slices.ContainsFunc(clauses, func(c clause) bool { return c.result == onTail }) {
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
