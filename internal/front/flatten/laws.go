package flatten

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// A Purpose is what a program's laws are flattened for.
type Purpose uint8

const (
	// Testing reads each type variable as int, which loses no counterexample, so that the program can run.
	Testing Purpose = iota
	// Proving gives each type variable an opaque type.
	Proving
)

// Laws is a program whose entries are the first file's let[@law] definitions.
type Laws struct {
	Program *core.Program
	Laws    []*Law

	// These are filled in for Proving. They say what the functions that nobody wrote stand for.
	Equalities map[*core.Func]*core.Type // = at a type
	Orders     map[*core.Func]*core.Type // compare at a type
	Notations  map[*core.Func]Notation
	Operations map[string]string // what the library calls an external, such as "%string_sub"
	Aliases    []typed.Alias
}

// A Law claims that a Boolean function is never false.
type Law struct {
	Name   string
	Span   diag.Span
	Tested bool // it is marked as needing no proof
	Params []Parameter
	Claim  *core.Func // takes the parameters that are data
	Hints  []Hint

	// Premise, for Testing, says whether the same arguments meet the law's hypotheses. It is nil if there are none.
	Premise *core.Func
	// Instances, for Proving, are the law at the other types where the program's laws use the same functions.
	Instances []*Law
}

// A Parameter is something that a law quantifies over. Calling one that is a function is a request of the host.
type Parameter struct {
	Name     string
	Type     *core.Type
	Function *core.External // nil for data
}

// A Hint is one of three things.
type Hint struct {
	Induct  string     // a parameter to do induction on
	Use     *Law       // an earlier law
	Subject *core.Func // something to take cases on, as a function of the law's arguments
}

// marked reports whether v is defined as a law, a test or a case to verify, and so is no ordinary entry.
func marked(v *typed.Var) bool {
	named := v.Binding != nil && typed.NameOf(v.Binding.Pattern) == v
	return named && slices.ContainsFunc(v.Binding.Attributes, func(a typed.Attribute) bool {
		return a.Name == "law" || a.Name == "test" || a.Name == "verify"
	})
}

// ProgramLaws returns the laws of file, which is the first of source. The error is as Program's.
func ProgramLaws(budget *diag.Budget, source *typed.Program, file *diag.File, purpose Purpose) (*Laws, error) {
	var laws *Laws
	program, err := build(budget, source, file, func(f *flattener) {
		roots := &lawRoots{flattener: f, purpose: purpose, unknowns: map[unknownKey]*core.External{}, names: map[*code]string{}}
		if laws = new(Laws); purpose == Proving {
			f.shapes, f.finally = map[*core.Func]*closure{}, func() { roots.describe(laws) }
		}
		roots.add(file)
		laws.Laws = roots.laws
	})
	if err != nil {
		return nil, err
	}
	laws.Program = program
	return laws, nil
}

type lawRoots struct {
	*flattener
	purpose  Purpose
	laws     []*Law
	opaque   []*core.Type
	unknowns map[unknownKey]*core.External
	names    map[*code]string // of the functions that laws quantify over
}

// Laws share their unknown functions, by type and position, so that one can serve as a lemma for another.
type unknownKey struct {
	typ     *core.Type
	ordinal int
}

func (r *lawRoots) add(file *diag.File) {
	var vars []*typed.Var
	for _, g := range r.source.Items {
		for _, b := range g.Bindings {
			mark, isLaw := b.Attribute("law")
			if !isLaw || b.Value.Where().Span.File != file {
				continue
			}
			v := typed.NameOf(b.Pattern)
			if v == nil || mark != "" && mark != "tested" {
				r.refuse("bad-law", b.Value.Where().Span, "A law needs a name, and the only mark that it takes is `tested`.",
					"Write `let[@law] name x = ...` or `let[@law tested] name x = ...`.")
				continue
			}
			if len(g.Generic) == 0 {
				r.quantifyOpen(v.Type, map[*typed.Type]bool{})
			}
			vars, r.laws = append(vars, v), append(r.laws, &Law{Name: v.Path, Span: v.Span, Tested: mark != ""})
		}
	}
	r.evaluateItems()
	for i, v := range vars {
		args := make([]*core.Type, len(v.Generic()))
		for n := range args {
			args[n] = r.unknownType(n)
		}
		r.state(r.laws[i], v, args)
		if r.purpose == Proving && len(args) > 0 && i+1 < len(vars) {
			r.lastly = append(r.lastly, func() { r.instantiate(r.laws[i], v, args) })
		}
	}
}

func (r *lawRoots) unknownType(n int) *core.Type {
	if r.purpose == Testing {
		return core.IntType
	}
	for len(r.opaque) <= n {
		name := "'" + string(rune('a'+len(r.opaque)%26)) + strings.Repeat("_", len(r.opaque)/26)
		r.opaque = append(r.opaque, &core.Type{ID: r.nextSerial(), Kind: core.OpaqueKind, Name: name})
	}
	return r.opaque[n]
}

// quantifyOpen gives unknown types to the variables in t that were neither generalised nor solved.
func (r *lawRoots) quantifyOpen(t *typed.Type, seen map[*typed.Type]bool) {
	if t = t.Resolve(); seen[t] {
		return
	}
	seen[t] = true
	r.budget.Spend(1)
	if t.Shape == typed.Variable && r.open[t] == nil {
		r.open.set(t, r.unknownType(len(r.open)))
	}
	for _, arg := range t.Args {
		r.quantifyOpen(arg, seen)
	}
}

// state completes law, which is v with args for its generic variables.
func (r *lawRoots) state(law *Law, v *typed.Var, args []*core.Type) {
	r.blame = v.Span
	types, result := r.uncurry(r.mono(v.Type, r.extend(r.root, v.Generic(), args)))
	if result != core.BoolType {
		r.refuse("bad-law", v.Span, fmt.Sprintf("The law `%s` must be true or false, but its result is not a `bool`.", law.Name),
			"To claim that two things are equal, compare them with `=`.")
		return
	}
	definition := v.Binding
	fun, _ := definition.Value.(*typed.Fun)
	ordinals := map[*core.Type]int{}
	for i, t := range types {
		p := Parameter{Name: fmt.Sprintf("arg%d", i+1), Type: t}
		if fun != nil && i < len(fun.Params) && fun.Params[i].Name != "" {
			p.Name = fun.Params[i].Name
		}
		if inputs, output := r.uncurry(t); slices.ContainsFunc(append(inputs, output), r.holdsFunctions) {
			r.refuse("bad-law", v.Span, fmt.Sprintf("A law cannot quantify over `%s`, whose type is `%s`.", p.Name, t),
				"A parameter is plain data, or a function from plain data to plain data.")
			return
		} else if len(inputs) > 0 {
			p.Function = r.unknownFunction(unknownKey{t, ordinals[t]}, p.Name)
			ordinals[t]++
		}
		law.Params = append(law.Params, p)
	}
	whole := fun != nil && len(fun.Params) == len(types)
	if whole && r.purpose == Testing {
		if premise := premiseOf(fun.Body); premise != nil {
			law.Premise = r.entry(law, r.sibling(v, &typed.Fun{At: fun.At, Params: fun.Params, Body: premise}), args)
		}
	}
	law.Claim = r.entry(law, v, args)
	for _, h := range definition.Hints {
		law.Hints = append(law.Hints, r.hint(law, v, args, h))
	}
}

func (r *lawRoots) unknownFunction(key unknownKey, name string) *core.External {
	if r.unknowns[key] == nil {
		params, result := r.uncurry(key.typ)
		r.unknowns[key] = &core.External{Service: core.Function, Name: name, Params: slices.Clone(params), Result: result}
	}
	return r.unknowns[key]
}

// entry makes an entry that applies v to the law's parameters.
func (r *lawRoots) entry(law *Law, v *typed.Var, args []*core.Type) *core.Func {
	fn := r.newFunc(law.Name, nil, resultAfter(r.mono(v.Type, r.extend(r.root, v.Generic(), args)), len(law.Params)))
	fn.Span = law.Span
	for _, p := range law.Params {
		if p.Function == nil {
			fn.NewVar(p.Name, p.Type)
			fn.Arity++
		}
	}
	r.define(fmt.Sprintf("%s/%d", law.Name, len(r.program.Entries)), fn, nil, func(b *builder) core.Expr {
		fn.Name = law.Name
		data := parameters(fn)
		var given []value
		for _, p := range law.Params {
			if p.Function != nil {
				given = append(given, r.asking(p.Function))
			} else {
				given, data = append(given, value{atom: b.receive(data[0], nil)}), data[1:]
			}
		}
		return b.store(b.apply(b.instance(v, args), given, nil))
	})
	return fn
}

// asking returns a function that asks the host for x.
func (r *lawRoots) asking(x *core.External) value {
	result := r.builtinValue(builtinKey{unknown: x}, func() *builtin {
		return &builtin{params: x.Params, result: x.Result, emit: func(b *builder, args []value, at *core.Place) value {
			return b.request(x, args, at)
		}}
	})
	r.names[result.fn.code] = x.Name
	return result
}

// sibling defines a function beside v, with the same generic variables.
func (r *lawRoots) sibling(v *typed.Var, value typed.Expr) *typed.Var {
	other := &typed.Var{Name: v.Name, Path: v.Path, Type: value.Where().Type, Span: v.Span}
	other.Group = &typed.Group{Generic: v.Group.Generic, Bindings: []typed.Binding{
		{Pattern: &typed.Bind{Var: other, Pattern: typed.Any{}}, Value: value},
	}}
	r.source.Reader.Read(r.budget, other.Group, false)
	return other
}

// premiseOf returns the hypotheses of `if h then c else true` as one expression, or nil if e has none.
func premiseOf(e typed.Expr) typed.Expr {
	switch e := e.(type) {
	case *typed.Block:
		if rest := premiseOf(e.Result); rest != nil {
			return &typed.Block{At: e.At, Steps: e.Steps, Result: rest}
		}
	case *typed.If:
		yes, ok := e.Else.(*typed.Construct)
		if !ok || len(e.Clauses) != 1 || yes.Constructor.Index != 1 {
			return nil
		}
		no := &typed.Construct{At: yes.At, Constructor: yes.Constructor.Owner.Constructors[0]}
		rest := premiseOf(e.Clauses[0].Then)
		if rest == nil {
			rest = yes
		}
		return &typed.If{At: e.At, Clauses: []typed.Clause{{Test: e.Clauses[0].Test, Then: rest}}, Else: no}
	}
	return nil
}

func (r *lawRoots) hint(law *Law, v *typed.Var, args []*core.Type, h typed.Hint) (hint Hint) {
	var known []string
	problem := "`%s` is not a parameter of this law that has constructors."
	switch h.Verb {
	case "cases":
		if fun, ok := h.Subject.(*typed.Fun); ok && len(fun.Params) == len(law.Params) {
			if hint.Subject = r.entry(law, r.sibling(v, fun), args); hasCases(hint.Subject.Result) {
				return hint
			}
		}
		r.refuse("bad-law", h.Span, "`cases` needs a test, or something that has constructors.", "")
		return hint
	case "induct":
		for _, p := range law.Params {
			if hasCases(p.Type) {
				known = append(known, p.Name)
			}
		}
		hint.Induct = h.Name
	default:
		problem = "No law named `%s` comes before this one."
		for _, earlier := range r.laws[:slices.IndexFunc(r.laws, func(l *Law) bool { return l.Span == law.Span })] {
			if known = append(known, earlier.Name); earlier.Name == h.Name || strings.HasSuffix(earlier.Name, "."+h.Name) {
				hint.Use = earlier
			}
		}
	}
	if hint.Use == nil && !slices.Contains(known, h.Name) {
		advice := ""
		if near := diag.Nearest(h.Name, known); near != "" {
			advice = fmt.Sprintf("Did you mean `%s`?", near)
		}
		r.refuse("bad-law", h.Span, fmt.Sprintf(problem, h.Name), advice)
	}
	return hint
}

func hasCases(t *core.Type) bool {
	return t == core.BoolType || t.Kind == core.TupleKind || t.Kind == core.VariantKind && !isFunction(t)
}
