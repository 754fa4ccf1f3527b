package bridge

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// An activation is one inlined call.
type activation struct {
	f     *core.Func
	vars  []*value
	joins map[core.Label]*exit
	exit  *exit
	start int // of its loop
	size  int // of the built values among its arguments
}

// A change is what becomes of a parameter when a function calls itself.
type change uint8

const (
	stays   change = iota
	shrinks        // to a part of some value
	varies
)

// A recursion is how a function calls itself.
type recursion struct {
	changes []change
	conses  bool // probably onto its own result
}

func recursionOf(f *core.Func) recursion {
	r := recursion{changes: make([]change, f.Arity)}
	var parts []core.Var
	var calls bool
	f.Body.Walk(func(e core.Expr) {
		switch e := e.(type) {
		case *core.Match:
			for _, arm := range e.Arms {
				parts = append(parts, arm.Fields...)
			}
		case *core.Construct:
			r.conses = r.conses || e.Type == f.Result && e.Type.Role == core.ListRole && e.Tag == core.ConsTag
		case *core.Call:
			if e.Func != f {
				return
			}
			calls = true
			for i, argument := range e.Args {
				if v, ok := argument.(core.Var); !ok || int(v) != i && !slices.Contains(parts, v) {
					r.changes[i] = varies
				} else if int(v) != i {
					r.changes[i] = max(r.changes[i], shrinks)
				}
			}
		}
	})
	for i, change := range r.changes {
		calls = calls && (change != varies || f.Vars[i].Type != f.Result) // that one is an accumulator
	}
	r.conses = r.conses && calls
	return r
}

// inline translates a call. A recursion is unrolled if what is built among its arguments gets smaller.
func (t *translator) inline(f *core.Func, arguments []*value, to *exit) {
	defer t.release(t.mark())
	r, size, unrolls := recursionOf(f), 0, false
	for i, argument := range arguments {
		if r.changes[i] != varies || !argument.builtList() {
			size += argument.size
			unrolls = unrolls || r.changes[i] != stays && argument.pinned()
		}
	}
	for _, outer := range slices.Backward(t.active) {
		if outer.f != f {
			continue
		}
		if outer == t.active[len(t.active)-1] && outer.exit == to && t.fill(outer.vars[:f.Arity], arguments) {
			t.emit(instruction{opcode: loop, target: outer.start})
			return
		}
		if size >= outer.size {
			t.abandon()
			return
		}
		break
	}
	switch {
	case f.Memo || t.tired():
		t.abandon()
	case r.conses && !unrolls && to.growth == nil:
		t.grow(f, arguments, to)
	default:
		t.activate(&activation{f: f, exit: to, size: size}, r, arguments)
	}
}

func (t *translator) activate(a *activation, r recursion, arguments []*value) {
	f := a.f
	t.weight += f.Weight
	t.effort += len(f.Vars) / 8
	a.vars = make([]*value, len(f.Vars))
	for i, argument := range arguments {
		switch {
		case r.changes[i] == stays:
			a.vars[i] = argument
			continue
		case r.changes[i] == varies && argument.builtList():
			a.vars[i] = &value{form: placeForm, node: t.linkedNode(argument.ml), at: baseAt(t.bases.keep())}
		default:
			a.vars[i] = t.slotLike(argument, false)
		}
		t.letGo(a.vars[i])
	}
	if !t.fill(a.vars[:f.Arity], arguments) {
		t.abandon()
		return
	}
	a.start = t.label()
	t.active = append(t.active, a)
	t.block(a, f.Body, a.exit)
	t.active = t.active[:len(t.active)-1]
}
