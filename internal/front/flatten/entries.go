package flatten

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// chooseEntries returns the exports that are to be entries. It runs first, since it settles what their unconstrained
// type variables stand for.
func (f *flattener) chooseEntries(options Options) []typed.Export {
	chosen, wanted := make([]typed.Export, 0, len(f.source.Exports)), map[string]bool{}
	for _, name := range options.Entries {
		wanted[name] = true
	}
	for _, export := range f.source.Exports {
		v := export.Var
		asked := wanted[export.Name] || len(options.Entries) == 0 && export.Name == "main"
		if !asked && (len(options.Entries) > 0 || v.Library || v.External != nil && !options.Survey) {
			continue
		}
		f.blame = v.Span
		if !asked && !options.Survey && (marked(v) || !f.overPlainData(v.Type)) {
			continue
		}
		f.openAsJSON(v, v.Type, map[*typed.Type]bool{})
		t := f.entryType(v)
		plain := !f.signatureHolds(t, hasFunction|hasCell)
		switch {
		case !plain && options.IfPlain:
		case asked && !plain && !options.Survey:
			what := "a variable or a fiber"
			if f.signatureHolds(t, hasFunction) {
				what = "a function"
			}
			f.refuse("entry-not-plain", v.Span,
				fmt.Sprintf("`%s` takes or returns %s, so the host cannot call it.", export.Name, what),
				"An entry works on plain data. Describe the function with a variant, and interpret that inside.")
		case asked || isFunction(t):
			chosen = append(chosen, export)
		}
	}
	return chosen
}

// missingChildren names the functions of source that p starts as child runs, and that are not among entries.
func missingChildren(p *core.Program, source *typed.Program, entries []string) (names []string) {
	for _, x := range p.Externals {
		defines := func(export typed.Export) bool { return export.Name == x.Name && export.Var.External == nil }
		if x.Service == core.Child && !slices.Contains(entries, x.Name) && slices.ContainsFunc(source.Exports, defines) {
			names = append(names, x.Name)
		}
	}
	return names
}

// overPlainData reports whether t is a function from plain data to plain data, whatever its variables stand for.
func (f *flattener) overPlainData(t *typed.Type) bool {
	whole := f.mono(t, f.guessing)
	return isFunction(whole) && !f.signatureHolds(whole, hasFunction|hasCell)
}

// signatureHolds is holds for any of the parameters of t, or its result.
func (f *flattener) signatureHolds(t *core.Type, wanted traits) bool {
	for ; isFunction(t); t = t.Args[1] {
		if f.holds(t.Args[0], wanted) {
			return true
		}
	}
	return f.holds(t, wanted)
}

// openAsJSON reads as Json.t the variables in t, a part of v's type, that v is not generic in.
func (f *flattener) openAsJSON(v *typed.Var, t *typed.Type, seen map[*typed.Type]bool) {
	if t = t.Resolve(); t.Ground() || seen[t] {
		return
	}
	seen[t] = true
	f.budget.Spend(1)
	if t.Shape == typed.Variable && !slices.Contains(v.Generic(), t) {
		f.open.set(t, f.named(f.source.Json(), nil))
	}
	for _, arg := range t.Args {
		f.openAsJSON(v, arg, seen)
	}
}

// entryType returns the type of v, with Json.t for its generic variables.
func (f *flattener) entryType(v *typed.Var) *core.Type {
	return f.mono(v.Type, f.extend(f.root, v.Generic(), f.asJSON(v)))
}

func (f *flattener) asJSON(v *typed.Var) []*core.Type {
	if len(v.Generic()) == 0 {
		return nil
	}
	return each(v, f.named(f.source.Json(), nil))
}

func (f *flattener) uncurry(t *core.Type) (params []*core.Type, result *core.Type) {
	for ; isFunction(t); t = t.Args[1] {
		params = f.temp.typeLists.Append(params, t.Args[0])
	}
	return params, t
}

// addEntries gives the program its entries. The phrases run at the start of main, and are all of it if there is none.
func (f *flattener) addEntries(exports []typed.Export, phrases []typed.Expr, options Options) {
	f.program.Entries = slices.Grow(f.program.Entries, len(exports))
	f.unwritten = slices.Grow(f.unwritten, len(exports))
	for _, export := range exports {
		if export.Name == "main" {
			f.addEntry(export, phrases)
		} else {
			f.addEntry(export, nil)
		}
	}
	mainAsked := slices.Contains(options.Entries, "main")
	if f.program.Entry("main") == nil && len(phrases) > 0 && (mainAsked || len(options.Entries) == 0) {
		fn := f.newFunc("main", []*core.Type{core.UnitType}, core.UnitType)
		fn.Span = phrases[0].Where().Span
		f.define("main", fn, phrases, func(*builder) core.Expr { return core.Unit{} })
	}
	if len(options.Entries) == 0 || options.IfPlain {
		return
	}
	made := map[string]bool{}
	for _, entry := range f.program.Entries {
		made[entry.Name] = true
	}
	for _, name := range options.Entries {
		if !made[name] && len(f.errors) == 0 {
			f.refuseMissing(name, options.File)
		}
	}
}

func (f *flattener) addEntry(export typed.Export, phrases []typed.Expr) {
	v := export.Var
	params, result := f.uncurry(f.entryType(v))
	fn := f.newFunc(export.Name, params, result)
	fn.Span = v.Span
	f.define(export.Name, fn, phrases, func(b *builder) core.Expr {
		target := b.instance(v, b.asJSON(v))
		nameParameters(fn, target.fn)
		given := b.temp.valueLists.Make(fn.Arity)
		for i := range given {
			given[i].atom = b.receive(core.Var(i), nil)
		}
		return b.store(b.apply(target, given, nil))
	})
}

func (f *flattener) define(name string, fn *core.Func, phrases []typed.Expr, body func(*builder) core.Expr) {
	f.program.Entries = append(f.program.Entries, &core.Entry{Name: name, Func: fn})
	f.blame = fn.Span
	f.enqueue(fn, func(b *builder) core.Expr {
		fn.Name = typed.TopLevelName
		for _, phrase := range phrases {
			b.eval(phrase)
		}
		fn.Name = name
		return body(b)
	})
}

// nameParameters names an entry's parameters after those of the function that it calls, where the user named them.
func nameParameters(entry *core.Func, target *closure) {
	var names []*typed.Var
	if target != nil && target.code.builtin == nil && !target.code.Library {
		names = target.code.Fun.Params[target.given:]
	}
	for i := range entry.Arity {
		if i < len(names) && names[i].Name != "" {
			entry.Vars[i].Name = names[i].Name
		} else {
			entry.Vars[i].Name = "arg" + strconv.Itoa(i+1)
		}
	}
}

func (f *flattener) refuseMissing(name string, file *diag.File) {
	var names []string
	for _, export := range f.source.Exports {
		names = append(names, export.Name)
	}
	hint := fmt.Sprintf("Define it with `let %s ... = ...`, or name another function as the entry.", name)
	if near := diag.Nearest(name, names); near != "" {
		hint = fmt.Sprintf("Did you mean `%s`?", near)
	}
	f.refuse("no-entry", diag.Span{File: file}, fmt.Sprintf("This program has no `%s` to run.", name), hint)
}
