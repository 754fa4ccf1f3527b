package logic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/graph"
)

// A translation is a function's symbol, or why it has none.
type translation struct {
	symbol *Symbol
	err    error
}

// tooLarge unwinds from a body that the kernel could not be given in reasonable space.
type tooLarge struct{}

// The limits on one body.
const (
	maxDepth   = 1_500
	maxWork    = 200_000
	sharedSize = 48 // a larger value is named, and not copied to each of its uses
)

// catch runs work, and returns the panic of type E that ended it, if one did.
func catch[E any](work func()) (cause E, caught bool) {
	defer func() {
		if r := recover(); r != nil {
			if cause, caught = r.(E); !caught {
				panic(r)
			}
		}
	}()
	work()
	return cause, false
}

// isIdentity reports whether fn is = at a type where that is structural. At any other it is a function like the rest.
func (th *Theory) isIdentity(fn *core.Func) bool {
	t := th.laws.Equalities[fn]
	return t != nil && irregular(t) == nil
}

// needs returns the functions that fn's translation mentions, and that have none yet.
func (th *Theory) needs(fn *core.Func) (needed []*core.Func) {
	if th.isIdentity(fn) || th.laws.Orders[fn] != nil && th.laws.Orders[fn].Kind == core.OpaqueKind {
		return nil
	}
	needed = slices.Clone(fn.Callees())
	fn.Body.Walk(func(e core.Expr) {
		core.Operands(e, func(a core.Atom) {
			if g, ok := a.(*core.Global); ok {
				needed = append(needed, g.Init)
			}
		})
	})
	return needed
}

// function translates fn, after all that it calls.
func (th *Theory) function(fn *core.Func) (*Symbol, error) {
	done := func(fn *core.Func) bool { return th.functions[fn] != translation{} }
	if !done(fn) {
		untranslated := func(fn *core.Func) []*core.Func { return slices.DeleteFunc(th.needs(fn), done) }
		for _, group := range graph.Components([]*core.Func{fn}, untranslated) {
			why, refused := catch[Unsupported](func() {
				if _, large := catch[tooLarge](func() { th.translateGroup(group) }); large {
					panic(Unsupported("one of its types is too large to state"))
				}
			})
			for _, member := range group {
				if refused {
					th.functions[member] = translation{err: why}
				}
			}
		}
	}
	return th.functions[fn].symbol, th.functions[fn].err
}

func (th *Theory) translateGroup(group []*core.Func) {
	fn := group[0]
	if th.isIdentity(fn) {
		th.functions[fn] = translation{symbol: th.equality(th.sortOf(th.laws.Equalities[fn]))}
		return
	}
	if t := th.laws.Orders[fn]; t != nil && t.Kind == core.OpaqueKind {
		th.functions[fn] = translation{symbol: th.comparison(th.sortOf(t))}
		return
	}
	for _, member := range group {
		th.requireSupported(member)
	}
	translated := false
	catch[tooLarge](func() {
		if len(group) > 1 || slices.Contains(th.needs(fn), fn) {
			translated = th.translateRecursive(group)
		} else {
			th.define(fn)
			translated = true
		}
	})
	if f := th.functions[fn].symbol; translated && fn.Summary == "sort" && !th.sortsByKey(f) {
		th.functions[fn] = translation{symbol: th.permutation(fn, f.On)}
	}
	for _, member := range group {
		if !translated {
			th.functions[member] = translation{symbol: th.unknownFunction(member)}
		}
		if !translated && len(group) == 1 {
			catch[tooLarge](func() { catch[notStructural](func() { th.translateCounting(fn, th.functions[fn].symbol) }) })
		}
		t := th.laws.Orders[member]
		th.functions[member].symbol.ordering = t != nil && irregular(t) == nil
	}
}

// define translates a function whose callees have been.
func (th *Theory) define(fn *core.Func) {
	f := th.signature(fn, Defined)
	f.Bodies = []*Term{th.newBody(fn, th.slotsFor(0, f.Params), nil).block(fn.Body)}
	th.declareDefined(f)
	th.functions[fn] = translation{symbol: f}
	if callee := f.Bodies[0].Symbol; fn.Span.File == nil && callee != nil && callee.Recursive &&
		!slices.ContainsFunc(f.Params, (*Sort).IsMap) {
		th.wrappers = append(th.wrappers, f)
	}
}

// requireSupported refuses what is not a function of its arguments, or has no counterpart in the kernel.
func (th *Theory) requireSupported(fn *core.Func) {
	if fn.Effect != core.Pure {
		panic(Unsupported("it has effects"))
	}
	for _, callee := range th.needs(fn) {
		if why, refused := th.functions[callee].err.(Unsupported); refused { //nolint:errorlint // it is never wrapped
			panic(why)
		}
	}
	fn.Body.Walk(func(e core.Expr) {
		switch e := e.(type) {
		case *core.Try:
			panic(Unsupported("it catches exceptions"))
		case *core.Primitive:
			isFloat := func(a core.Atom) bool { return fn.TypeOf(a) == core.FloatType }
			if e.Type == core.FloatType || slices.ContainsFunc(e.Args, isFloat) {
				panic(Unsupported("it computes with floats"))
			}
		}
	})
}

func (th *Theory) parameterSorts(fn *core.Func) []*Sort {
	sorts := make([]*Sort, fn.Arity)
	for i, p := range fn.Params() {
		sorts[i] = th.sortOf(p.Type)
	}
	return sorts
}

func (th *Theory) signature(fn *core.Func, kind Kind) *Symbol {
	f := &Symbol{Kind: kind, Params: th.parameterSorts(fn), Result: th.sortOf(fn.Result), notation: th.notation(fn)}
	if kind == Defined {
		f.name = th.Name(cmp.Or(fn.Name, "helper"))
	}
	return th.symbol(f)
}

func (th *Theory) notation(fn *core.Func) []string {
	if notation := th.laws.Notations[fn]; len(notation) == fn.Arity+1 {
		return notation
	}
	return prefix(cmp.Or(fn.Name, "compare"), fn.Arity)
}

func prefix(name string, arity int) []string {
	return strings.Split(name+strings.Repeat(" \x00", arity), "\x00")
}

func (th *Theory) unknownFunction(fn *core.Func) *Symbol {
	f := th.unknown(cmp.Or(fn.Name, "helper"), th.parameterSorts(fn), th.sortOf(fn.Result))
	f.notation, f.Recursive = th.notation(fn), true
	return f
}

func (th *Theory) declareDefined(f *Symbol) {
	th.declare("def % : %% = %", Text(f.name), Each("% -> ", f.Params), f.Result,
		Function(th.slotsFor(0, f.Params), f.Bodies[0]))
}

// comparison returns compare at a sort that is not made of others.
func (th *Theory) comparison(s *Sort) *Symbol {
	if th.comparisons[s] == nil {
		x, y := th.ranks(th.SlotOf(0, s), th.SlotOf(1, s))
		notAbove := th.If(th.Operate(LessEqual, y, x), th.Integer(0), th.Integer(-1))
		th.comparisons[s] = th.symbol(&Symbol{
			Kind: Defined, Params: []*Sort{s, s}, Result: th.Int, ordering: true,
			Bodies: []*Term{th.If(th.Operate(LessEqual, x, y), notAbove, th.Integer(1))},
			name:   th.Name("compare"), notation: prefix("compare", 2),
		})
		th.declareDefined(th.comparisons[s])
	}
	return th.comparisons[s]
}

// ranks returns two integers that compare as x and y do. A run meets finitely many decimals, or values of an opaque
// sort, so there is a function that gives each its rank among them.
func (th *Theory) ranks(x, y *Term) (*Term, *Term) {
	switch zero, one := th.Integer(0), th.Integer(1); {
	case x.Sort == th.Int:
		return x, y
	case x.Sort == th.String:
		return th.Operate(Compare, x, y), zero
	case x.Sort == th.Bool:
		return th.If(x, one, zero), th.If(y, one, zero)
	case x.Sort.Type == core.UnitType:
		return zero, zero
	}
	if x.Sort.rank == nil {
		x.Sort.rank = th.unknown("rank", []*Sort{x.Sort}, th.Int)
		x.Sort.rank.notation = prefix(rankNotation, 1)
	}
	return th.Apply(x.Sort.rank, x), th.Apply(x.Sort.rank, y)
}

// match returns a term that takes subject apart, and is then arm's result for that constructor and its fields.
func (th *Theory) match(subject *Term, result *Sort, arm func(built *Term) *Term) *Term {
	var built, bodies, free []*Term
	for _, c := range subject.Sort.Cases {
		built = append(built, th.Generic(c))
		bodies = append(bodies, arm(built[c.Tag]))
		free = slices.DeleteFunc(bodies[c.Tag].Variables(free), built[c.Tag].Mentions)
	}
	f := &Symbol{Kind: Matching, Params: sortsOf(append([]*Term{subject}, free...)), Result: result}
	for tag, body := range bodies {
		slots := th.slotsFor(1, slices.Concat(f.Params[1:], built[tag].Symbol.Params))
		f.Bodies = append(f.Bodies, th.Replace(body, slices.Concat(free, built[tag].Args), slots))
	}
	return th.Apply(th.anonymous(f), append([]*Term{subject}, free...)...)
}

func sortsOf(terms []*Term) []*Sort {
	sorts := make([]*Sort, len(terms))
	for i, t := range terms {
		sorts[i] = t.Sort
	}
	return sorts
}

// anonymous declares a part of a body as a function of its own, unless there is one just like it.
func (th *Theory) anonymous(f *Symbol) *Symbol {
	key := fmt.Sprint(f.Kind, f.Result.name)
	for _, s := range f.Params {
		key += " " + s.name
	}
	for _, body := range f.Bodies {
		key += fmt.Sprint(" ", body.ID)
	}
	if th.shared[key] != nil {
		return th.shared[key]
	}
	th.symbol(f).Anonymous = true
	switch {
	case slices.ContainsFunc(f.Bodies, (*Term).recurs):
		f.inline = true
	case f.Kind == Defined:
		f.name = th.Name("let")
		th.declareDefined(f)
	default:
		f.name = th.Name("match")
		th.declareGroup([]*Symbol{f})
	}
	th.shared[key] = f
	return f
}

// recurs reports whether t calls a function that is not declared yet.
func (t *Term) recurs() bool {
	return t.Symbol != nil && (t.Symbol.pending || t.Symbol.inline || slices.ContainsFunc(t.Args, (*Term).recurs))
}
