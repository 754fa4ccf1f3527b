package flatten

import (
	"fmt"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// A builtin is a function that has no body, and is written out wherever it is called.
type builtin struct {
	params []*core.Type
	result *core.Type
	emit   func(b *builder, args []value, at *core.Place) value
}

// A builtinKey is an external at some types, a derived function, or a function that a law quantifies over.
type builtinKey struct {
	external *typed.Var
	scope    *scope
	derived  derivation
	unknown  *core.External
}

func (f *flattener) builtinValue(key builtinKey, define func() *builtin) value {
	c := f.builtins[key]
	if c == nil {
		c = f.kept.codes.New(code{id: f.nextSerial(), builtin: define(), external: key.external})
		c.arity = len(c.builtin.params)
		f.builtins.set(key, c)
	}
	return value{fn: f.temp.closures.New(closure{code: c, scope: f.root})}
}

// external returns the value of an external, with args for its generic variables.
func (b *builder) external(v *typed.Var, args []*core.Type) value {
	s := b.extend(b.root, v.External.Generic, args)
	result := b.builtinValue(builtinKey{external: v, scope: s}, func() *builtin {
		def := &builtin{}
		t := v.Type.Resolve()
		for ; t.Shape == typed.Arrow; t = t.Args[1].Resolve() {
			def.params = append(def.params, b.mono(t.Args[0], s))
		}
		def.result = b.mono(t, s)
		def.emit = func(b *builder, args []value, at *core.Place) value { return b.runExternal(v, def, args, at) }
		return def
	})
	if result.fn.code.arity == 0 { // a constant that may be generic, such as the empty map
		return b.enter(b.with(result.fn, values(core.Unit{})), nil)
	}
	return result
}

var services = map[string]core.Service{
	"print": core.Print, "print_error": core.PrintError, "log": core.Log, "sleep": core.Sleep,
	"sleep_until": core.SleepUntil, "now": core.Now, "random": core.Random, "id": core.RunID,
	"status": core.Status, "restart": core.Restart, "cancel": core.Cancel,
}

// operationOf returns the name of an external that asks nothing of the host, or else false.
func operationOf(v *typed.Var) (name string, ok bool) {
	name, ok = strings.CutPrefix(v.External.Name, "%")
	_, service := services[name]
	return name, ok && !service
}

// operation is operationOf for the function of a call, if that is an external and is given just its arguments.
func operation(e *typed.Apply) (name string, ok bool) {
	if use, named := e.Func.(*typed.Use); named && use.Var.External != nil && use.Var.External.Arity == len(e.Args) {
		return operationOf(use.Var)
	}
	return "", false
}

func (b *builder) runExternal(v *typed.Var, def *builtin, args []value, at *core.Place) value {
	if name, ok := operationOf(v); ok {
		return b.operate(name, args, def.result, at)
	}
	if name := v.External.Name; name == "%status" || name == "%restart" {
		b.requireData(def.params[0], "`Flow."+name[1:]+"` takes")
	}
	return b.request(b.hostExternal(v, def), args, at)
}

func (b *builder) request(x *core.External, args []value, at *core.Place) value {
	e := &core.Request{External: x, Args: b.out.atomLists.List(b.storeAll(args)...), Place: at}
	return value{atom: b.receive(b.emit(e, x.Result), at)}
}

func (b *builder) operate(name string, args []value, result *core.Type, at *core.Place) value {
	if function, ok := strings.CutPrefix(name, "test_"); ok {
		return value{atom: b.testing("Test."+function, args, result, at)}
	}
	if form, ok := forms[name]; ok {
		return value{atom: b.control(form, args, result, at)}
	}
	switch name {
	case "shared":
		b.refuseShared()
		return value{atom: b.emit(b.unreachable(), result)}
	case "identity":
		return args[0]
	case "apply":
		return b.apply(args[0], args[1:], at)
	case "revapply":
		return b.apply(args[1], args[:1], at)
	}
	return value{atom: b.intrinsic(name, b.storeAll(args), result, at)}
}

func (b *builder) intrinsic(name string, args []core.Atom, result *core.Type, at *core.Place) core.Atom {
	switch name {
	case "raise":
		return b.emit(&core.Raise{Exception: args[0], Place: at}, result)
	case "not":
		return b.not(args[0])
	case "and":
		return b.emit(&core.If{Test: args[0], Then: b.only(args[1]), Else: b.only(core.Bool(false))}, result)
	case "or":
		return b.emit(&core.If{Test: args[0], Then: b.only(core.Bool(true)), Else: b.only(args[1])}, result)
	case "natural":
		return core.Bool(b.fn.TypeOf(args[0]).Natural)
	case "structural":
		return core.Bool(isCompare(b.declOf[b.fn.TypeOf(args[0])].Members.Values["compare_keys"]))
	case "eq":
		return b.compare(equality, args[0], args[1], at)
	case "ne":
		return b.not(b.compare(equality, args[0], args[1], at))
	case "cmp":
		return b.compare(totalOrder, args[0], args[1], at)
	case "lt":
		return b.precedes(core.Less, args[0], args[1], at)
	case "le":
		return b.precedes(core.LessEqual, args[0], args[1], at)
	case "gt":
		return b.follows(core.Less, args[0], args[1], at)
	case "ge":
		return b.follows(core.LessEqual, args[0], args[1], at)
	}
	op, ok := core.OpNamed(name)
	if !ok {
		panic(fmt.Sprintf("flatten: the library names an unknown primitive, %q", name))
	}
	switch op {
	case core.JSONWrite:
		b.requirePlain(b.fn.TypeOf(args[0]))
	case core.VarGet:
		if b.sharedTypes[result] { // which the host, or a program with another order of keys, may have written
			return b.receive(b.primitive(op, result, at, args...), at)
		}
	case core.JSONRead:
		b.requirePlain(result)
		return b.receive(b.primitive(op, result, at, args...), at)
	}
	return b.primitive(op, result, at, args...)
}

func (b *builder) requirePlain(t *core.Type) {
	if b.holdsFunctions(t) {
		b.refuse("function-in-json", b.blame,
			fmt.Sprintf("A value of type `%s` holds a function, which has no form in JSON.", t),
			"Convert the data around the function, or describe the function with a variant.")
	}
	b.requireData(t, "JSON holds")
}

func (f *flattener) hostExternal(v *typed.Var, def *builtin) *core.External {
	if x := f.externals[def]; x != nil {
		return x
	}
	declared := v.External
	x := &core.External{
		Name: declared.Name, Params: def.params, Result: def.result,
		Retry: declared.Retry, Backoff: declared.Backoff, Timeout: declared.Timeout, AtMostOnce: declared.AtMostOnce,
	}
	switch {
	case v.Library && !strings.HasPrefix(x.Name, "%"):
		x.Span = f.blame // a task of the library is reported where the program first uses it
	case v.Library:
		x.Name = strings.TrimPrefix(x.Name, "%")
		x.Service = services[x.Name]
	case declared.Signal:
		x.Service = core.Signal
	case declared.Run:
		x.Service = core.Child
	case declared.Pure:
		x.Service = core.Function
	}
	if !v.Library {
		x.Span = v.Span
	}
	f.externals.set(def, x)
	f.addTargets(x)
	return x
}

// callLibrary calls a function of the library, with t for each of its generic variables.
func (b *builder) callLibrary(v *typed.Var, t *core.Type, args ...value) core.Atom {
	return b.store(b.apply(b.instance(v, each(v, t)), args, nil))
}

// each returns t once for each generic variable of v.
func each(v *typed.Var, t *core.Type) []*core.Type {
	var types []*core.Type
	for range v.Generic() {
		types = append(types, t)
	}
	return types
}
