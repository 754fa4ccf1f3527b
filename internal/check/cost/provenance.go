package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/graph"
)

// A provenance says where the values of one type can come from, in a function and all that it calls. All the values in
// one field of a type are taken together, wherever they lie.
type provenance struct {
	*analysis
	of      *core.Type
	sources map[holder][]holder
	globals []*core.Global
}

// A holder is a local, a function's result, a field, or else one of the two origins below.
type holder struct {
	fn    *core.Func
	local core.Var
	field field
}

const resultLocal core.Var = -1

var (
	computed = holder{local: 1}
	literal  = holder{local: 2}
)

// keysWritten reports whether fn looks in sets of a kind for no key that it computes or receives. If so, it returns a
// bound on those that do not come from its arguments.
func (a *analysis) keysWritten(fn *core.Func, kind *visitedSet) (written form, closed bool) {
	p := provenance{analysis: a, of: kind.key, sources: map[holder][]holder{}}
	var keys holder
	for tag := range a.program.Exn.Cases { // primitives raise messages of their own
		for i := range a.program.Exn.FieldsOf(tag) {
			p.flow(holder{field: field{a.program.Exn, tag, i}}, computed)
		}
	}
	for _, f := range slices.Concat(graph.Components([]*core.Func{fn}, (*core.Func).Callees)...) {
		p.block(f, f.Body, holder{fn: f, local: resultLocal}, map[core.Label][]core.Var{})
		f.Body.Walk(func(e core.Expr) {
			if key, tested := a.lookedFor(f, e); tested != nil && tested.typ == kind.typ {
				p.atom(f, keys, key)
			}
		})
	}
	reached := map[holder]bool{}
	for pending := slices.Clone(p.sources[keys]); len(pending) > 0; pending = pending[1:] {
		a.Spend(1)
		switch h := pending[0]; {
		case h == computed:
			return form{}, false
		case h == literal:
			written = written.shifted(1)
		case !reached[h]:
			reached[h], pending = true, append(pending, p.sources[h]...)
		}
	}
	for _, g := range p.globals {
		if a.globals[g.ID] == nil {
			return form{}, false
		}
		written = written.plus(a.occurrences(kind.key, a.globals[g.ID]))
	}
	return written, true
}

func (p *provenance) flow(into, from holder) { p.sources[into] = append(p.sources[into], from) }

func (p *provenance) atom(fn *core.Func, into holder, a core.Atom) {
	if fn.TypeOf(a) != p.of {
		return
	}
	if local, ok := a.(core.Var); ok {
		p.flow(into, holder{fn: fn, local: local})
	} else {
		p.flow(into, literal)
	}
}

func (p *provenance) block(fn *core.Func, b *core.Block, into holder, joins map[core.Label][]core.Var) {
	for _, let := range b.Lets {
		p.expr(fn, let.Value, holder{fn: fn, local: let.Var}, joins)
	}
	p.expr(fn, b.Result, into, joins)
}

func (p *provenance) expr(fn *core.Func, e core.Expr, into holder, joins map[core.Label][]core.Var) {
	p.Spend(4)
	core.Operands(e, func(a core.Atom) {
		if g, ok := a.(*core.Global); ok && !slices.Contains(p.globals, g) {
			p.globals = append(p.globals, g)
		}
	})
	core.Calls(e, func(call *core.Call) {
		for i, arg := range call.Args {
			p.atom(fn, holder{fn: call.Func, local: core.Var(i)}, arg)
		}
		p.flow(into, holder{fn: call.Func, local: resultLocal})
	})
	switch e := e.(type) {
	case core.Atom:
		p.atom(fn, into, e)
	case *core.Construct:
		for i, arg := range e.Args {
			p.atom(fn, holder{field: fieldOf(e, i)}, arg)
		}
	case *core.Select:
		p.flow(into, holder{field: field{fn.TypeOf(e.Tuple), 0, e.Index}})
	case *core.Primitive:
		p.primitive(fn, e, into)
	case *core.Request:
		p.unknown(into, e.External.Result)
		p.unknown(into, p.program.Exn)
	case *core.Jump:
		for i, arg := range e.Args {
			p.atom(fn, holder{fn: fn, local: joins[e.Label][i]}, arg)
		}
	case *core.Join:
		joins[e.Label] = e.Params
	case *core.Match:
		for _, arm := range e.Arms {
			for i, local := range arm.Fields {
				p.flow(holder{fn: fn, local: local}, holder{field: field{fn.TypeOf(e.Subject), arm.Tag, i}})
			}
		}
	case *core.Try:
		p.block(fn, e.Body, holder{fn: fn, local: e.Value}, joins)
		p.block(fn, e.Then, into, joins)
		p.block(fn, e.Handler, into, joins)
		return
	}
	core.Blocks(e, func(b *core.Block) { p.block(fn, b, into, joins) })
}

// unknown says that anything in a value of t may be new.
func (p *provenance) unknown(into holder, t *core.Type) {
	p.flow(into, computed)
	for _, part := range append(p.heldBy(t), t) {
		for _, f := range fieldsOf(part) {
			p.flow(holder{field: f}, computed)
		}
	}
}

func (p *provenance) primitive(fn *core.Func, e *core.Primitive, into holder) {
	in := func(t *core.Type, index int) holder {
		if t.Kind == core.VariantKind { // a list or an option
			return holder{field: field{t, core.ConsTag, 0}}
		}
		return holder{field: field{t, 0, index}}
	}
	switch last := len(e.Args) - 1; e.Op {
	case core.ArrayGet:
		p.flow(into, in(fn.TypeOf(e.Args[0]), 0))
	case core.MapKeyAt:
		p.flow(into, in(fn.TypeOf(e.Args[last]), 0))
	case core.MapValueAt, core.MapFind:
		p.flow(into, in(fn.TypeOf(e.Args[last]), 1))
	case core.MapFindOpt:
		p.flow(in(e.Type, 0), in(fn.TypeOf(e.Args[last]), 1))
	case core.ArrayOfList, core.ArrayToList:
		p.flow(in(e.Type, 0), in(fn.TypeOf(e.Args[0]), 0))
	case core.ArrayMake:
		p.atom(fn, in(e.Type, 0), e.Args[last])
	case core.MapAdd, core.MapInsertAt, core.MapReplaceAt:
		p.atom(fn, in(e.Type, 0), e.Args[last-2])
		p.atom(fn, in(e.Type, 1), e.Args[last-1])
	case core.MapBindings:
		for i := range 2 {
			p.flow(in(e.Type.Args[0], i), in(fn.TypeOf(e.Args[0]), i))
		}
	case core.MapOfList, core.MapOfSorted:
		for i := range 2 {
			p.flow(in(e.Type, i), in(fn.TypeOf(e.Args[0]).Args[0], i))
		}
	case core.ArraySub, core.ArrayAppend, core.MapEmpty, core.MapRemove, core.MapRemoveAt, core.ListSort:
	default:
		p.unknown(into, e.Type)
	}
}
