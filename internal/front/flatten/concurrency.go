package flatten

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

var forms = map[string]core.Form{
	"atomic": core.Atomic, "or_else": core.OrElse, "scope": core.Scope, "fork": core.Fork,
	"on_undo": core.OnUndo, "commit": core.Commit, "defer": core.Finally,
}

// control emits a form, whose operands are functions of unit.
func (b *builder) control(form core.Form, thunks []value, t *core.Type, at *core.Place) core.Atom {
	e := &core.Control{Form: form, Body: b.directCall(thunks[0], at), Type: t, Place: at}
	if form == core.OrElse {
		e.Otherwise = b.directCall(thunks[1], at)
	}
	return b.emit(e, t)
}

// directCall returns, and does not emit, one call that applies thunk to unit. If that takes anything else, such as
// a dispatch or a request, the call is of a new function that does it.
func (b *builder) directCall(thunk value, at *core.Place) *core.Call {
	unit := values(core.Unit{})
	if c := thunk.fn; c != nil && c.code.builtin == nil && c.code.arity == c.given+1 {
		b.apply(thunk, unit, at)
		return b.unemit().(*core.Call)
	}
	args := []core.Atom{thunk.atom}
	inside := value{atom: core.Var(0)}
	if thunk.fn != nil {
		args, inside = b.leaves(thunk.fn), value{fn: b.over(thunk.fn, new(core.Var))}
	}
	fn := b.newFunc("", b.typesOf(args), resultAfter(b.typeOfValue(thunk), 1))
	b.enqueue(fn, func(b *builder) core.Expr { return b.store(b.apply(inside, unit, at)) })
	return &core.Call{Func: fn, Args: slices.Clone(args), Place: at}
}

func (b *builder) typeOfValue(v value) *core.Type {
	if v.fn != nil {
		return b.typeOf(v.fn)
	}
	return b.fn.TypeOf(v.atom)
}

// requireData refuses a type whose values cannot leave a run. The subject is what needs them to.
func (f *flattener) requireData(t *core.Type, subject string) {
	if f.staysInRun(t) {
		f.refuse("not-plain-data", f.blame,
			fmt.Sprintf("%s only plain data, but `%s` holds a function, a variable or a fiber.", subject, t),
			"Plain data is numbers, strings, tuples, lists, records and variants.")
	}
}

// maxFamilyName is the most bytes in the name of a family of shared variables.
const maxFamilyName = 200

// family compiles e, the definition of v, if it is an application of Stm.shared. The default becomes a global of its
// own, which the host can ask for.
func (f *flattener) family(v *typed.Var, e typed.Expr) (table value, declared bool) {
	call, ok := e.(*typed.Apply)
	if !ok || len(call.Args) != 2 {
		return value{}, false
	}
	use, ok := call.Func.(*typed.Use)
	if !ok || !use.Var.Library || use.Var.External == nil || use.Var.External.Name != "%shared" {
		return value{}, false
	}
	return f.compute(v, call.Type, func(b *builder) value {
		at := b.place(call.Span)
		_, literal := call.Args[0].(*typed.Literal)
		name, _ := b.eval(call.Args[0]).atom.(core.String)
		if !literal {
			b.refuseShared()
		}
		b.declareFamily(string(name))
		t := f.mono(call.Type, f.root)
		b.requireData(t.Args[0], "A shared variable holds")
		f.sharedTypes.set(t.Args[0], true)

		initial := &builder{flattener: f, fn: f.newFunc(v.Path+"_default", nil, t.Args[0]), scope: f.root}
		initial.library, initial.fn.Span = b.library, b.fn.Span
		global := initial.finishGlobal(initial.block(func() core.Expr { return initial.atom(call.Args[1]) }))
		return value{atom: b.primitive(core.VarTable, t, at, name, global)}
	}), true
}

func (f *flattener) declareFamily(name string) {
	refuse := func(message, hint string) { f.refuse("shared-name", f.blame, message, hint) }
	switch {
	case name == "" || len(name) > maxFamilyName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		refuse(fmt.Sprintf("The name of a shared variable must be printable text of 1 to %d bytes.", maxFamilyName), "")
	case f.families[name]:
		refuse(fmt.Sprintf("The shared variables %q are declared twice.", name),
			"Declare them once, and use that table everywhere.")
	}
	f.families.set(name, true)
}

func (f *flattener) refuseShared() {
	f.refuse("shared-not-top-level", f.blame, "`Stm.shared` must be the whole of a top-level value, with a literal name.",
		"Write `let stock = Stm.shared \"stock\" 0` at the top level, and choose a variable with `Stm.at stock key`.")
}
