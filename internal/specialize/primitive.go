package specialize

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// One primitive may take so many steps and bytes now. A dearer one is left to run time.
const (
	primitiveSteps  = 1 << 16
	primitiveMemory = 8 << 20
)

// primitive returns the value of op, or nil if that is not known. One that would raise or fault is left to do so.
func (s *specializer) primitive(op *core.Primitive, args []*value) *value {
	last := args[len(args)-1]
	switch op.Op {
	case core.MapEmpty:
		return s.construct(op.Type, 0, nil)
	case core.ArrayOfList, core.ArrayToList, core.MapOfSorted, core.MapBindings:
		return s.regroup(last, op.Type)
	case core.ArrayOfReversed:
		array := s.regroup(last, op.Type)
		if array == nil {
			return nil
		}
		items := slices.Clone(array.fields)
		slices.Reverse(items)
		return s.construct(op.Type, 0, items)
	case core.MapOfList:
		return s.mapOfList(last, op.Type)
	case core.MapPosition:
		return s.position(core.ParseOrder(string(op.Args[0].(core.String)), args[1].t), args[1], last)
	case core.ListSort:
		return s.sort(core.ParseOrder(string(op.Args[0].(core.String)), op.Type.Args[0]), last)
	case core.StringLength, core.StringGet:
		return s.readText(op.Op, args)
	case core.ArrayLength, core.ArrayGet:
		return s.readArray(op.Op, args)
	case core.MapSize, core.MapKeyAt, core.MapValueAt, core.MapInsertAt, core.MapReplaceAt, core.MapRemoveAt, core.MapSub:
		return s.byPosition(op.Op, args, last)
	case core.MapFind, core.MapFindOpt, core.MapMem, core.MapAdd, core.MapRemove:
		return s.byKey(op, args, last)
	}
	if op.Type.Kind >= core.VarKind || slices.ContainsFunc(args, func(v *value) bool { return !v.known() }) {
		return nil
	}
	var result *value
	arena := state.NewArena(primitiveMemory)
	_ = arena.Build(func(h state.Heap) error { // with too little memory, there is just no result
		types, words, stored := make([]*core.Type, len(args)), make([]state.Word, len(args)), map[*value]state.Word{}
		for i, arg := range args {
			types[i], words[i] = arg.t, s.store(h, arg, stored)
		}
		env := prim.Env{Heap: h, Context: s.ctx, Steps: primitiveSteps}
		word, err := prim.Apply(&env, op, types, words)
		s.budget.Spend(int(primitiveSteps-env.Steps) / 8)
		if err == nil {
			result = (&loader{specializer: s, heap: h}).load(op.Type, word)
		}
		return nil
	})
	return result
}

// regroup turns a list into an array or a map, or the reverse. The elements need not be known, but a map's keys must.
func (s *specializer) regroup(from *value, into *core.Type) *value {
	if !from.node {
		return nil
	}
	if into.Role == core.ListRole {
		list, width := s.construct(into, core.NilTag, nil), len(from.t.Args)
		for end := len(from.fields); end > 0; end -= width {
			item := from.fields[end-1]
			if from.t.Kind == core.MapKind {
				item = s.construct(into.Args[0], 0, from.fields[end-width:end])
			}
			list = s.construct(into, core.ConsTag, []*value{item, list})
		}
		return list
	}
	var fields []*value
	for ; from.node && from.tag == core.ConsTag; from = from.fields[1] {
		if item := from.fields[0]; into.Kind == core.ArrayKind {
			fields = append(fields, item)
		} else if item.node && item.fields[0].known() {
			fields = append(fields, item.fields...)
		} else {
			return nil
		}
	}
	if !from.node {
		return nil
	}
	return s.construct(into, 0, fields)
}

// mapOfList needs only the keys to be known.
func (s *specializer) mapOfList(list *value, t *core.Type) *value {
	unsorted := s.regroup(list, t)
	if unsorted == nil {
		return nil
	}
	entries := slices.Collect(slices.Chunk(unsorted.fields, 2))
	slices.Reverse(entries) // the last for a key wins
	order := func(a, b []*value) int { return compareKeys(a[0], b[0]) }
	slices.SortStableFunc(entries, order)
	return s.construct(t, 0, slices.Concat(slices.CompactFunc(entries, func(a, b []*value) bool { return order(a, b) == 0 })...))
}

func (s *specializer) readArray(op core.Op, args []*value) *value {
	array := args[0]
	if !array.node {
		return nil
	}
	if op == core.ArrayLength {
		return s.literal(core.Int(len(array.fields)))
	}
	if i, ok := args[1].atom.(core.Int); ok && i >= 0 && i < core.Int(len(array.fields)) {
		return array.fields[i]
	}
	return nil
}

// readText spares copying a whole string to a heap for each byte that is read.
func (s *specializer) readText(op core.Op, args []*value) *value {
	text, ok := args[0].atom.(core.String)
	if !ok {
		return nil
	}
	if op == core.StringLength {
		return s.literal(core.Int(len(text)))
	}
	if i, ok := args[1].atom.(core.Int); ok && i >= 0 && i < core.Int(len(text)) {
		return s.literal(core.Char(text[i]))
	}
	return nil
}

// byPosition works on a map whose keys are known, though its values may not be.
func (s *specializer) byPosition(op core.Op, args []*value, m *value) *value {
	if !m.node {
		return nil
	}
	size := core.Int(len(m.fields) / 2)
	if op == core.MapSize {
		return s.literal(size)
	}
	i, ok := args[0].atom.(core.Int)
	if !ok || i < 0 || i > size || i == size && op != core.MapInsertAt && op != core.MapSub {
		return nil
	}
	switch op {
	case core.MapSub:
		if n, ok := args[1].atom.(core.Int); ok && 0 <= n && n <= size-i {
			return s.construct(m.t, 0, m.fields[2*i:2*(i+n)])
		}
		return nil
	case core.MapKeyAt:
		return m.fields[2*i]
	case core.MapValueAt:
		return m.fields[2*i+1]
	case core.MapRemoveAt:
		return s.splice(m, int(i), true)
	}
	if !args[1].known() {
		return nil
	}
	return s.splice(m, int(i), op == core.MapReplaceAt, args[1], args[2])
}

// splice returns m with entry put in at position i, in place of the one there if that is to be dropped.
func (s *specializer) splice(m *value, i int, drop bool, entry ...*value) *value {
	rest := m.fields[2*i:]
	if drop {
		rest = rest[2:]
	}
	return s.construct(m.t, 0, slices.Concat(m.fields[:2*i], entry, rest))
}

func (s *specializer) byKey(op *core.Primitive, args []*value, m *value) *value {
	key := args[0]
	if !m.node || !key.known() {
		return nil
	}
	i, found := sort.Find(len(m.fields)/2, func(i int) int { return compareKeys(key, m.fields[2*i]) })
	switch {
	case op.Op == core.MapMem:
		return s.literal(core.Bool(found))
	case op.Op == core.MapAdd:
		return s.splice(m, i, found, key, args[1])
	case op.Op == core.MapRemove:
		return s.splice(m, i, found)
	case op.Op == core.MapFindOpt && found:
		return s.construct(op.Type, core.SomeTag, []*value{m.fields[2*i+1]})
	case op.Op == core.MapFindOpt:
		return s.construct(op.Type, core.NoneTag, nil)
	case found:
		return m.fields[2*i+1]
	}
	return nil
}

func (s *specializer) position(order core.Order, key, m *value) *value {
	if !m.node || !key.known() {
		return nil
	}
	i, found := sort.Find(len(m.fields)/2, func(i int) int { return compareBy(order, key, m.fields[2*i]) })
	if !found {
		i = -1 - i
	}
	return s.literal(core.Int(i))
}

// workPerSorted is for each item of a sort. One short step leaves a whole new list behind, and every known value is
// kept to the end, so the budget must stretch to only a few sorts of all that was given.
const workPerSorted = workPerNode / 8

// sort needs only the parts that are compared to be known.
func (s *specializer) sort(order core.Order, list *value) *value {
	var items []*value
	for ; list.node && list.tag == core.ConsTag; list = list.fields[1] {
		s.budget.Spend(len(order))
		items = append(items, list.fields[0])
		if slices.ContainsFunc(order, func(c core.Criterion) bool { return !list.fields[0].compared(c).known() }) {
			return nil
		}
	}
	if !list.node {
		return nil
	}
	s.budget.Spend(workPerSorted * len(items))
	slices.SortStableFunc(items, func(a, b *value) int {
		s.budget.Spend(1)
		return compareBy(order, a, b)
	})
	for _, item := range slices.Backward(items) {
		list = s.construct(list.t, core.ConsTag, []*value{item, list})
	}
	return list
}

// compared returns what a criterion compares, or else the unknown that holds it.
func (v *value) compared(c core.Criterion) *value {
	for _, hop := range c.Path {
		if v.node {
			v = v.fields[hop.Index]
		}
	}
	return v
}

func compareBy(order core.Order, a, b *value) int {
	for _, c := range order {
		if sign := compareKeys(a.compared(c), b.compared(c)); sign != 0 && c.Descending {
			return -sign
		} else if sign != 0 {
			return sign
		}
	}
	return 0
}

func compareKeys(a, b *value) int {
	if a.node {
		return cmp.Or(cmp.Compare(a.tag, b.tag), slices.CompareFunc(a.fields, b.fields, compareKeys))
	}
	switch x := a.atom.(type) {
	case core.String:
		return cmp.Compare(x, b.atom.(core.String))
	case core.Float:
		return cmp.Compare(x, b.atom.(core.Float))
	}
	return cmp.Compare(int64(prim.WordOf(a.atom)), int64(prim.WordOf(b.atom)))
}
