package bridge

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A usage says which fields of records a call of one entry may depend on.
//
// It goes by type and not by flow. Core takes a record apart in two ways alone: a Select reads one field, and handing a
// value over (to the host, as a result or an exception, or to a primitive that is charged for the whole of it) reads
// everything within. So a field is unread if no reachable code selects it and nothing handed over can hold its record.
type usage struct {
	params   []bool
	selected map[fieldOf]bool
	whole    map[*core.Type]bool
}

type fieldOf struct {
	record *core.Type
	index  int
}

func (u *usage) reads(t *core.Type, field int) bool {
	return !t.Record() || t.Role != core.NoRole || u.whole[t] || u.selected[fieldOf{t, field}]
}

func readBy(p *core.Program, entry *core.Func) *usage {
	u := &usage{params: make([]bool, entry.Arity), selected: map[fieldOf]bool{}, whole: map[*core.Type]bool{}}
	entry.Body.Walk(func(e core.Expr) {
		core.Operands(e, func(a core.Atom) {
			if v, ok := a.(core.Var); ok && int(v) < entry.Arity {
				u.params[v] = true
			}
		})
	})
	u.handOver(entry.Result)
	u.handOver(p.Exn)
	seen := map[*core.Func]bool{entry: true}
	for queue := []*core.Func{entry}; len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		f.Body.Walk(func(e core.Expr) { u.note(f, e) })
		for _, callee := range f.Callees() {
			if !seen[callee] {
				seen[callee], queue = true, append(queue, callee)
			}
		}
	}
	return u
}

func (u *usage) note(f *core.Func, e core.Expr) {
	handsOver := false
	switch e := e.(type) {
	case *core.Select:
		u.selected[fieldOf{f.TypeOf(e.Tuple), e.Index}] = true
	case *core.Primitive:
		handsOver = slices.ContainsFunc(e.Op.Info().Charges, func(c core.Charge) bool { return c.Measure == core.Tree })
	case *core.Request, *core.Control:
		handsOver = true
	}
	if handsOver {
		core.Operands(e, func(a core.Atom) { u.handOver(f.TypeOf(a)) })
	}
}

func (u *usage) handOver(t *core.Type) {
	for pending := []*core.Type{t}; len(pending) > 0; {
		t, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if !u.whole[t] {
			u.whole[t] = true
			t.Parts(func(part *core.Type) { pending = append(pending, part) })
		}
	}
}
