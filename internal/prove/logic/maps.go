package logic

import (
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
)

// A map in the natural order of its keys is read as its history: the additions and removals that made it from the empty
// one. Looking up a key is then ordinary recursion, and needs no axiom. One map has many histories, but that is never
// seen, since = on maps compares their entries, and any other operation is an unknown function of the history.

const (
	emptyTag = iota
	addTag
	removeTag
)

func historyLayout(t *core.Type) *core.Type {
	key, value, rest := core.Field{Type: t.Args[0]}, core.Field{Type: t.Args[1]}, core.Field{Type: t}
	return &core.Type{Kind: core.VariantKind, Cases: []core.Case{
		emptyTag:  {Name: "empty"},
		addTag:    {Name: "add", Fields: []core.Field{key, value, rest}},
		removeTag: {Name: "remove", Fields: []core.Field{key, rest}},
	}}
}

// IsMap reports whether the values of s are the histories of maps or sets.
func (s *Sort) IsMap() bool { return s.Data && s.Type.Kind == core.MapKind }

// member returns the full name of one of the functions of a map's module.
func (s *Sort) member(name string) string {
	return s.Type.Name[:strings.LastIndex(s.Type.Name, ".")+1] + name
}

// onMap returns the result of an operation on a history, or nil if it is none that can be read so.
func (th *Theory) onMap(op core.Op, args []*Term, result *Sort) *Term {
	m := args[len(args)-1].Sort
	switch {
	case op == core.MapEmpty && result.IsMap():
		return th.Apply(result.Cases[emptyTag])
	case (op == core.MapOfList || op == core.MapOfSorted) && result.IsMap():
		return th.Apply(th.addAll(m, result), args[0], th.Apply(result.Cases[emptyTag]))
	case !m.IsMap():
		return nil
	}
	switch op {
	case core.MapAdd:
		return th.Apply(m.Cases[addTag], args...)
	case core.MapRemove:
		return th.Apply(m.Cases[removeTag], args...)
	case core.MapSize:
		return th.Apply(th.cardinal(m), args...)
	case core.MapBindings:
		return th.Apply(th.bindings(m, result), args...)
	case core.MapMem:
		return th.Apply(th.mem(m), args...)
	case core.MapFind:
		return th.Apply(th.find(m), args...)
	case core.MapFindOpt:
		some := th.Apply(result.Cases[core.SomeTag], th.Apply(th.find(m), args...))
		return th.If(th.Apply(th.mem(m), args...), some, th.Apply(result.Cases[core.NoneTag]))
	}
	return nil
}

func (th *Theory) mem(m *Sort) *Symbol { return th.lookUp(m, "mem", th.True, th.False) }

func (th *Theory) find(m *Sort) *Symbol {
	value := m.Cases[addTag].Params[1]
	return th.lookUp(m, "find", th.SlotOf(3, value), inhabitant(value))
}

// lookUp returns the function of a key and a history that gives found if the key was last added, and otherwise missing.
func (th *Theory) lookUp(m *Sort, name string, found, missing *Term) *Symbol {
	key := m.Cases[addTag].Params[0]
	f := &Symbol{Params: []*Sort{key, m}, Result: missing.Sort, On: 1}
	return th.builtIn(m.member(name), f, func() []*Term {
		wanted := th.SlotOf(0, key)
		here := th.Apply(th.equality(key), wanted, th.SlotOf(2, key))
		return []*Term{
			emptyTag:  missing,
			addTag:    th.If(here, found, th.Apply(f, wanted, th.SlotOf(4, m))),
			removeTag: th.If(here, missing, th.Apply(f, wanted, th.SlotOf(3, m))),
		}
	})
}

func (th *Theory) cardinal(m *Sort) *Symbol {
	f := &Symbol{Params: []*Sort{m}, Result: th.Int}
	return th.builtIn(m.member("cardinal"), f, func() []*Term {
		after := func(rest *Term, present, absent int64) *Term {
			had := th.Apply(th.mem(m), th.SlotOf(1, m.Cases[addTag].Params[0]), rest)
			return th.Operate(Add, th.Apply(f, rest), th.If(had, th.Integer(present), th.Integer(absent)))
		}
		return []*Term{emptyTag: th.Integer(0), addTag: after(th.SlotOf(3, m), 0, 1), removeTag: after(th.SlotOf(2, m), -1, 0)}
	})
}

// bindings returns the function that lists a history's entries. Where an added one goes is left unknown.
func (th *Theory) bindings(m, list *Sort) *Symbol {
	cons, key := list.Cases[core.ConsTag], m.Cases[addTag].Params[0]
	without := &Symbol{Params: []*Sort{key, list}, Result: list, On: 1}
	without = th.builtIn("without", without, func() []*Term {
		unwanted, cell := th.SlotOf(0, key), th.slotsFor(2, cons.Params)
		rest := th.Apply(without, unwanted, cell[1])
		here := th.Apply(th.equality(key), unwanted, th.match(cell[0], key, func(entry *Term) *Term { return entry.Args[0] }))
		return []*Term{list.Default, th.If(here, rest, th.Apply(cons, cell[0], rest))}
	})
	th.removals[list] = without
	f := &Symbol{Params: []*Sort{m}, Result: list}
	return th.builtIn(m.member("bindings"), f, func() []*Term {
		k, v, rest := th.SlotOf(1, key), th.SlotOf(2, m.Cases[addTag].Params[1]), th.SlotOf(3, m)
		place := th.Apply(th.unknown("place", []*Sort{key, m}, th.Int), k, rest)
		others := func(history *Term) *Term { return th.Apply(without, k, th.Apply(f, history)) }
		return []*Term{
			emptyTag:  list.Default,
			addTag:    th.Apply(th.insertAt(list), place, th.Apply(cons.Params[0].Cases[0], k, v), others(rest)),
			removeTag: others(th.SlotOf(2, m)),
		}
	})
}

// addAll returns the function that adds a list of entries to a history, from the first to the last.
func (th *Theory) addAll(list, m *Sort) *Symbol {
	f := &Symbol{Params: []*Sort{list, m}, Result: m}
	return th.builtIn(m.member("add_all"), f, func() []*Term {
		history, cell := th.SlotOf(1, m), th.slotsFor(2, list.Cases[core.ConsTag].Params)
		added := th.match(cell[0], m, func(entry *Term) *Term {
			return th.Apply(m.Cases[addTag], append(slices.Clone(entry.Args), history)...)
		})
		f.notation = []string{"Fun.flip (List.fold_left (fun m (k, v) -> " + m.member("add k v m)) "), " ", ""}
		if m.Type.Role == core.SetRole {
			f.notation[0] = "Fun.flip (List.fold_left (fun s (x, ()) -> " + m.member("add x s)) ")
		}
		th.recursive = append(th.recursive, f)
		return []*Term{history, th.Apply(f, cell[1], added)}
	})
}

// builtIn returns the recursive function of that name and of f's sorts. If there is none yet, it completes f.
func (th *Theory) builtIn(name string, f *Symbol, bodies func() []*Term) *Symbol {
	key := name
	for _, s := range append(slices.Clone(f.Params), f.Result) {
		key += " " + s.name
	}
	if th.shared[key] == nil {
		f.Kind, f.Recursive, f.name, f.notation = Matching, true, th.Name(name), prefix(name, len(f.Params))
		th.symbol(f).Bodies = bodies()
		th.declareGroup([]*Symbol{f})
		th.shared[key] = f
	}
	return th.shared[key]
}
