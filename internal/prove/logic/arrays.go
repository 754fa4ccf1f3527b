package logic

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// An array is read as a record whose one field is the list of its items. So what is known of lists serves for arrays.

func (th *Theory) arrayLayout(t *core.Type) *core.Type {
	types := th.laws.Program.Types
	list := &core.Type{Kind: core.VariantKind, Role: core.ListRole, Name: "list", Args: t.Args}
	if at := slices.IndexFunc(types, func(u *core.Type) bool { return u.Role == core.ListRole && u.Args[0] == t.Args[0] }); at >= 0 {
		list = types[at]
	} else {
		list.Cases = []core.Case{{Name: "[]"}, {Name: "::", Fields: []core.Field{{Type: t.Args[0]}, {Type: list}}}}
	}
	return &core.Type{Kind: core.TupleKind, Name: "array", Fields: []core.Field{{Type: list}}}
}

func (th *Theory) arrayOf(s *Sort, items []*Term) *Term {
	list := s.Cases[0].Params[0]
	built := th.Apply(list.Cases[core.NilTag])
	for _, item := range slices.Backward(items) {
		built = th.Apply(list.Cases[core.ConsTag], item, built)
	}
	return th.Apply(s.Cases[0], built)
}

// onArray returns the result of an operation on arrays, or nil if it is none that can be read on lists.
func (th *Theory) onArray(op core.Op, args []*Term, result *Sort) *Term {
	items := func(array *Term) *Term {
		return th.match(array, array.Sort.Cases[0].Params[0], func(built *Term) *Term { return built.Args[0] })
	}
	switch op {
	case core.ArrayOfList:
		return th.Apply(result.Cases[0], args[0])
	case core.ArrayToList:
		return items(args[0])
	case core.ArrayLength:
		return th.Apply(th.length(items(args[0]).Sort), items(args[0]))
	case core.ArrayGet:
		return th.Apply(th.nth(items(args[0]).Sort), items(args[0]), args[1])
	case core.ArrayAppend:
		return th.Apply(result.Cases[0], th.Apply(th.appending(items(args[0]).Sort), items(args[0]), items(args[1])))
	}
	return nil
}

func (th *Theory) length(list *Sort) *Symbol {
	f := &Symbol{Params: []*Sort{list}, Result: th.Int}
	return th.builtIn("List.length", f, func() []*Term {
		th.recursive = append(th.recursive, f)
		return []*Term{th.Integer(0), th.Operate(Add, th.Integer(1), th.Apply(f, th.SlotOf(2, list)))}
	})
}

func (th *Theory) nth(list *Sort) *Symbol {
	cons := list.Cases[core.ConsTag]
	f := &Symbol{Params: []*Sort{list, th.Int}, Result: cons.Params[0]}
	return th.builtIn("List.nth", f, func() []*Term {
		i, cell := th.SlotOf(1, th.Int), th.slotsFor(2, cons.Params)
		later := th.Apply(f, cell[1], th.Operate(Subtract, i, th.Integer(1)))
		return []*Term{inhabitant(f.Result), th.If(th.Operate(LessEqual, i, th.Integer(0)), cell[0], later)}
	})
}
