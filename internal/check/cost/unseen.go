package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A breadth-first walk often filters out the neighbours that it has seen, and then adds all the rest to its set. Either
// there were none, or the set has lost room. So has `seen @ [ node ]`, if it lacked that node.

// marking appends the outcomes of a call that may pick the items that a visited set lacks, or add such items to it.
func (x *explorer) marking(c listCall, t trail, out []outcome) []outcome {
	for _, set := range c.args {
		for _, list := range c.args {
			if set.room == nil || list == set || list.typ.Role != core.ListRole || !x.isShortLoop(c.fn) {
				continue
			}
			length := list.size(list.typ)
			if list.outside == set && x.addsAll(c, list, set) {
				same, larger := *c.result, *c.result
				same.room = set.room
				return append(out,
					x.returning(t.then(test{equals(length, form{})}, nil), &same),
					x.returning(x.usingRoom(&larger, set, t.then(test{below(form{}, length)}, nil)), &larger),
				)
			}
			if list.tag == core.ConsTag && t.knows(question{set, list.parts[0]}, false) && x.addsAll(c, list, set) {
				return append(out, x.returning(x.usingRoom(c.result, set, t), c.result))
			}
			if x.keepsUnseen(c, list, set) {
				c.result = x.shaped(list.typ, false, func(k key) form { // with no ceilings, which would hide that it is empty
					return x.defined(func(v form) []fact { return []fact{equals(v, c.result.size(k))} }).form()
				})
				c.result.outside = set
			}
		}
	}
	return append(out, x.returning(t, c.result))
}

// keepsUnseen reports whether a call is a filter that keeps only items that it has looked for in a set, in vain.
func (x *explorer) keepsUnseen(c listCall, list, set *value) bool {
	s := x.newScanner()
	tests := []symbol{s.operation(core.MapMem, core.BoolType, s.head, s.value(set))}
	for _, callee := range c.fn.Callees() {
		if search := x.searchOfVisited(callee); search != nil && search.field == wholeItem && callee.Arity == 2 {
			var args [2]symbol
			args[search.key], args[search.list] = s.head, s.value(set)
			tests = append(tests, s.applied(callee, args[:]...))
		}
	}
	kept, isFilter := s.keeping(list, c)
	return isFilter && all(kept, func(c clause) bool {
		return slices.ContainsFunc(tests, func(found symbol) bool { return c.excludes(s.having(found, 1)) })
	})
}

// addsAll reports whether a call gives a set with all the items of a list added. Either may be the one that it scans.
func (x *explorer) addsAll(c listCall, list, set *value) bool {
	gathers := func(scanned, other *value) bool {
		s := x.newScanner()
		args, onto := s.arguments(c.args, scanned), s.named("gathered")
		args[slices.Index(c.args, other)] = onto
		clauses, onTail := s.read(c.fn, args)
		onwards := func(larger symbol) symbol {
			args := slices.Clone(args)
			args[slices.Index(c.args, scanned)], args[slices.Index(c.args, other)] = s.tail, larger
			return s.applied(c.fn, args...)
		}
		steps := []symbol{
			s.built(set.typ, core.ConsTag, s.head, onTail),
			onwards(s.built(set.typ, core.ConsTag, s.head, onto)),
			onwards(s.operation(core.MapAdd, set.typ, s.head, s.literal(core.Unit{}), onto)),
		}
		return clauses != nil && all(clauses, func(c clause) bool {
			return slices.Contains(steps, c.result) || c.result == onto && c.excludes(s.nonEmpty())
		})
	}
	return c.result.typ == set.typ && (gathers(list, set) || list.typ == set.typ && gathers(set, list))
}
