package cost

import "github.com/tarry/tarry/internal/core"

// To find a list in a map, extend it and add it back would look like doubling, since all that is known of the list is
// that it is no larger than the map. So a key and a map name two values, the part that is stored under that key and
// the rest, whose sizes add up to no more than the map's. An association list is shared out in the same way.
type share struct{ part, rest *value }

type slotName struct {
	whole, key *value
	literal    core.Atom // in place of key
	byPosition bool
}

func nameSlot(whole, key *value, written core.Atom, byPosition bool) slotName {
	if _, isLocal := written.(core.Var); !isLocal {
		return slotName{whole: whole, literal: written, byPosition: byPosition}
	}
	return slotName{whole: whole, key: key, byPosition: byPosition}
}

// share returns the two sides of a slot, whose part lies in that field.
func (x *explorer) share(name slotName, part field, matters bool) share {
	if known, ok := x.shares[name]; ok {
		return known
	}
	s := share{x.shapedIn(part, matters, x.newSize), x.fresh(name.whole.typ, false)}
	// They are as old as the map, even if the first to ask for them is in a branch.
	x.shareOut(name.whole, s.part, s.rest).since = name.whole.born - 1
	if x.shares == nil {
		x.shares = map[slotName]share{}
	}
	x.shares[name] = s
	return s
}

// mapOperation returns the result of an operation on one entry of a map, or nil for any other.
func (x *explorer) mapOperation(op operation, t trail) (trail, *value) {
	whole := op.args[len(op.args)-1]
	if op.Op == core.MapEmpty {
		return t, x.shaped(op.Type, false, func(key) form { return form{} })
	}
	if whole.typ.Kind != core.MapKind {
		return t, nil
	}
	byPosition := op.Op == core.MapValueAt || op.Op == core.MapReplaceAt || op.Op == core.MapRemoveAt
	name, keys, values := nameSlot(whole, op.args[0], op.Args[0], byPosition), field{whole.typ, 0, 0}, field{whole.typ, 0, 1}
	asked := &question{whole, op.args[0]}
	switch op.Op {
	case core.MapSub:
		return t, x.shaped(op.Type, false, func(k key) form { return x.upTo(whole.size(k)) })
	case core.MapKeyAt:
		found := x.within(whole, keys, op.matters)
		return t.then(membership{question{whole, found}, true}, nil), found
	case core.MapMem:
		found := x.opaque(core.BoolType)
		found.answers = &answer{*asked, true, true}
		return t, found
	case core.MapFind:
		return t.then(membership{*asked, true}, nil), x.share(name, values, op.matters).part
	case core.MapValueAt:
		return t, x.share(name, values, op.matters).part
	case core.MapFindOpt:
		part := x.share(name, values, false).part
		found := x.shaped(op.Type, false, func(k key) form {
			if k == op.Type {
				return x.upTo(part.size(k).shifted(1))
			}
			return part.size(k)
		})
		found.answers = &answer{*asked, true, true}
		return t, found
	case core.MapRemove, core.MapRemoveAt:
		rest := x.share(name, values, false).rest
		if byPosition || t.knows(*asked, true) {
			t, _ = t.assuming(op.place, below(rest.size(op.Type), whole.size(op.Type)))
		}
		return t, rest
	case core.MapAdd, core.MapReplaceAt, core.MapInsertAt:
		t, newKey := x.stored(op.args[len(op.args)-3], keys, t)
		t, newValue := x.stored(op.args[len(op.args)-2], values, t)
		s, shared := x.shares[name]
		if shared && op.Op != core.MapInsertAt && (!newValue.typ.Scalar() || x.isCounted(values)) {
			whole = s.rest
		}
		larger := x.shaped(op.Type, false, func(k key) form {
			return x.upTo(totalSize(k, []*value{whole, newKey, newValue}).shifted(ownCount(k, op.Type, 1)))
		})
		return x.added(larger, asked.whole, asked.key, t), larger
	}
	return t, nil
}

// declared adds what the library says of a call's result, beyond what its code shows.
func (x *explorer) declared(e *core.Call, args []*value, result *value, t trail) (trail, *value) {
	summary := e.Func.Summary
	if summary == "position" && len(args) == 2 && t.knows(question{args[1], args[0]}, true) {
		position := x.newSigned().form()
		return t.then(assumption{[]fact{atLeastZero(position)}}, nil), x.integer(position)
	}
	if summary == "parts" && len(args) == 1 && args[0].typ.Kind == core.MapKind {
		return t, x.shaped(result.typ, false, func(k key) form {
			if k == result.typ {
				return result.size(k)
			}
			return x.upTo(args[0].size(k))
		})
	}
	if summary != "lookup" && summary != "without" || len(args) != 2 || args[1].typ.Role != core.ListRole {
		return t, result
	}
	s := x.share(nameSlot(args[1], args[0], e.Args[0], false), field{args[1].typ.Args[0], 0, 1}, false)
	limit := s.part
	if summary == "without" {
		limit = s.rest
	}
	var facts []fact
	for _, k := range limit.layout.keys {
		if k != core.IntType && (k != result.typ || result.typ == limit.typ) {
			facts = append(facts, atMost(result.size(k), limit.size(k)))
		}
	}
	t, _ = t.assuming(nil, facts...)
	return t, result
}
