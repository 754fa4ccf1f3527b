package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A greedy loop picks an item from a list, and filters it out. That shortens the list, if the filter's test is sure to
// fail on the very item that it was given.

// A pick is a call that may give one of a list's items, as it is or in an option.
type pick struct {
	listCall
	list int // among its arguments
}

// picked notes a call that may be a pick, if a recursion may need to know.
func (x *explorer) picked(c listCall, t trail) trail {
	item := c.fn.Result
	if item.Role == core.OptionRole {
		item = item.Args[0]
	}
	list := slices.IndexFunc(c.args, func(arg *value) bool { return arg.typ.Role == core.ListRole && arg.typ.Args[0] == item })
	if list < 0 || !x.group.recursive || !x.isShortLoop(c.fn) || x.group.has(x.funcs[c.fn.ID].function) {
		return t
	}
	return t.then(pick{c, list}, nil)
}

// shortens reports whether a call is a filter that drops an item which a list is known to hold.
func (x *explorer) shortens(c listCall, list *value, t trail) bool {
	given := leavesOf(c.args)
	isGiven := func(leaf *value) bool { return slices.Contains(given, leaf) }
	drops := func(item *value) bool {
		if !slices.ContainsFunc(leavesOf([]*value{item}), isGiven) || !x.holds(t, list, item) {
			return false
		}
		_, isFilter := x.newScanner().keeping(list, c)
		s := x.newScanner()
		s.head = s.value(item)
		s.list = s.built(list.typ, core.ConsTag, s.head, s.tail)
		kept, read := s.keeping(list, c)
		return isFilter && read && kept == nil
	}
	if opened, ok := t.finding(list); ok && opened.tag == core.ConsTag && drops(opened.fields[0]) {
		return true
	}
	for s := range t.recent {
		if p, ok := s.event.(pick); ok && p.item(t) != nil && drops(p.item(t)) {
			return true
		}
	}
	return false
}

// item returns what a pick gave, or nil if that may be nothing.
func (p pick) item(t trail) *value {
	if p.fn.Result.Role != core.OptionRole {
		return p.result
	}
	if some, ok := t.finding(p.result); ok && len(some.fields) == 1 {
		return some.fields[0]
	}
	return nil
}

// holds reports whether a value is known to be an item of a list.
func (x *explorer) holds(t trail, list, item *value) bool {
	x.Spend(memory)
	opened, isOpen := t.finding(list)
	if isOpen = isOpen && opened.tag == core.ConsTag; isOpen && opened.fields[0].is(item) {
		return true
	}
	for s := range t.recent {
		if p, ok := s.event.(pick); ok && p.item(t) == item {
			from := p.args[p.list]
			start, picks := x.startOf(p)
			return picks && (from == list || isOpen && from == opened.fields[1]) && (start == nil || x.holds(t, list, start))
		}
	}
	return false
}

// startOf reports whether a call gives only an item of its list, or else the argument that it starts from, if any.
func (x *explorer) startOf(p pick) (start *value, picks bool) {
	s := x.newScanner()
	args := s.parameters(p.fn, p.list)
	clauses, onTail := s.read(p.fn, args)
	results := []symbol{onTail, s.head}
	if p.fn.Result.Role == core.OptionRole {
		results = []symbol{onTail, s.built(p.fn.Result, core.SomeTag, s.head), s.built(p.fn.Result, core.NoneTag)}
	} else if best := slices.IndexFunc(p.args, func(arg *value) bool { return arg.typ == p.fn.Result }); best >= 0 {
		next := slices.Clone(args)
		next[best], next[p.list] = s.head, s.tail
		start, results = p.args[best], append(results, args[best], s.applied(p.fn, next...))
	}
	return start, clauses != nil && all(clauses, func(c clause) bool { return slices.Contains(results, c.result) })
}
