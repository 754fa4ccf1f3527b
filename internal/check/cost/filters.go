package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// Filters of one list whose tests cannot both pass give no more than that list between them, as in a quicksort.

// A listCall is a call of a function that may be a scan.
type listCall struct {
	fn     *core.Func
	args   []*value
	result *value
}

func (listCall) eachForm(func(form)) {}

// scanned returns the list that a call may be keeping a part of, if a recursion may need to know. Otherwise it is nil.
func (x *explorer) scanned(c listCall) *value {
	at := slices.IndexFunc(c.args, func(arg *value) bool { return arg.typ == c.fn.Result })
	if !x.group.recursive || at < 0 || c.fn.Result.Role != core.ListRole || !x.isShortLoop(c.fn) ||
		x.group.has(x.funcs[c.fn.ID].function) {
		return nil
	}
	return c.args[at]
}

// sifted relates a call's result to those of the filters before it.
func (x *explorer) sifted(now listCall, t trail) trail {
	list, apart := x.scanned(now), []listCall{now}
	if list == nil {
		return t
	}
	if x.shortens(now, list, t) {
		t, _ = t.assuming(nil, below(now.result.size(list.typ), list.size(list.typ)))
	}
	for s := range t.recent {
		earlier, ok := s.event.(listCall)
		if ok && all(apart, func(other listCall) bool { return x.shareNothing(list, earlier, other) }) {
			apart = append(apart, earlier)
		}
	}
	if len(apart) > 1 {
		results := project(apart, func(s listCall) *value { return s.result })
		t, _ = t.assuming(nil, project(list.layout.keys, func(k key) fact {
			return atMost(totalSize(k, results), list.size(k))
		})...)
	}
	return t.then(now, nil)
}

// shareNothing reports whether two calls are filters of a list, and no item can pass both.
func (a *analysis) shareNothing(list *value, first, second listCall) bool {
	if !slices.Contains(first.args, list) {
		return false
	}
	s := a.newScanner()
	kept, isFilter := s.keeping(list, first)
	alsoKept, isAnother := s.keeping(list, second)
	return isFilter && isAnother && all(kept, func(one clause) bool {
		return all(alsoKept, func(other clause) bool { return slices.ContainsFunc(other.conditions, one.excludes) })
	})
}

// keeping returns the clauses in which a call keeps an item, and reports whether it is a filter of the list.
func (s *scanner) keeping(list *value, of listCall) (kept []clause, isFilter bool) {
	clauses, onTail := s.read(of.fn, s.arguments(of.args, list))
	for _, c := range clauses {
		switch c.result {
		case s.built(list.typ, core.ConsTag, s.head, onTail):
			kept = append(kept, c)
		case s.built(list.typ, core.NilTag), onTail:
		default:
			return nil, false
		}
	}
	return kept, clauses != nil
}
