package bridge

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// An activation is one inlined call.
type activation struct {
	*survey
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

// A survey is how a function uses its variables, and how it calls itself.
type survey struct {
	locals  []local
	changes []change
	conses  bool // probably onto its own result
}

type local struct {
	uses            int32
	part, primitive bool // it is bound by a match, or to a primitive's result
}

// onlyTested reports whether the test of an if is a comparison that nothing else reads.
func (s *survey) onlyTested(test core.Atom) bool {
	v, ok := test.(core.Var)
	return ok && s.locals[v].uses == 1 && s.locals[v].primitive
}

func (t *translator) survey(f *core.Func) *survey {
	if known := t.surveys[f]; known != nil {
		return known
	}
	r, calls := &survey{locals: make([]local, len(f.Vars)), changes: make([]change, f.Arity)}, false
	t.surveys[f] = r
	f.Body.Walk(func(e core.Expr) {
		core.Operands(e, func(operand core.Atom) {
			if v, ok := operand.(core.Var); ok {
				r.locals[v].uses++
			}
		})
		switch e := e.(type) {
		case *core.Match:
			for _, arm := range e.Arms {
				for _, v := range arm.Fields {
					r.locals[v].part = true
				}
			}
		case *core.Construct:
			r.conses = r.conses || e.Type == f.Result && e.Type.Role == core.ListRole && e.Tag == core.ConsTag
		case *core.Call:
			if e.Func != f {
				return
			}
			calls = true
			for i, argument := range e.Args {
				if v, ok := argument.(core.Var); !ok || int(v) != i && !r.locals[v].part {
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
	r, size, unrolls := t.survey(f), 0, false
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
		t.activate(&activation{survey: r, f: f, exit: to, size: size}, arguments)
	}
}

func (t *translator) activate(a *activation, arguments []*value) {
	f := a.f
	t.weight += f.Weight
	t.effort += len(f.Vars) / 8
	a.vars = make([]*value, len(f.Vars))
	for i, argument := range arguments {
		switch {
		case a.changes[i] == stays:
			a.vars[i] = argument
			continue
		case a.changes[i] == varies && argument.builtList():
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
