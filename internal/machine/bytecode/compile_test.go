package bytecode_test

import (
	"flag"
	"os"
	"runtime"
	"testing"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

var update = flag.Bool("update", false, "rewrite the listing in testdata")

// The programs here are written in core, so that they do not change with the front end.

func function(name string, params ...*core.Type) *core.Func {
	f := &core.Func{Name: name, Arity: len(params), Result: core.IntType}
	for _, t := range params {
		f.NewVar("", t)
	}
	return f
}

func let(f *core.Func, b *core.Block, t *core.Type, e core.Expr) core.Var {
	v := f.NewVar("", t)
	b.Lets = append(b.Lets, core.Let{Var: v, Value: e})
	return v
}

func apply(op core.Op, t *core.Type, args ...core.Atom) *core.Primitive {
	return &core.Primitive{Op: op, Type: t, Args: args}
}

func add(a, b core.Atom) *core.Primitive { return apply(core.IntAdd, core.IntType, a, b) }

func program(funcs ...*core.Func) *core.Program {
	p := &core.Program{Exn: core.NewExn()}
	for _, f := range funcs {
		p.Entries = append(p.Entries, &core.Entry{Name: f.Name, Func: f})
	}
	p.Seal()
	return p
}

func TestListing(t *testing.T) {
	const first, second = core.Var(0), core.Var(1)

	fib, recur := function("fib", core.IntType), new(core.Block)
	var results [2]core.Atom
	for i := range results {
		n := let(fib, recur, core.IntType, apply(core.IntSub, core.IntType, first, core.Int(i+1)))
		results[i] = let(fib, recur, core.IntType, &core.Call{Func: fib, Args: []core.Atom{n}})
	}
	recur.Result, fib.Body = add(results[0], results[1]), new(core.Block)
	small := let(fib, fib.Body, core.BoolType, apply(core.LessEqual, core.BoolType, first, core.Int(1)))
	fib.Body.Result, fib.Memo = &core.If{Test: small, Then: &core.Block{Result: first}, Else: recur}, true

	list := &core.Type{Kind: core.VariantKind, Role: core.ListRole, Name: "list", Args: []*core.Type{core.IntType}}
	list.Cases = []core.Case{{Name: "[]"}, {Name: "::", Fields: []core.Field{{Type: core.IntType}, {Type: list}}}}
	sum, more := function("sum", core.IntType, list), new(core.Block)
	item, rest := sum.NewVar("", core.IntType), sum.NewVar("", list)
	more.Result = &core.Call{Func: sum, Args: []core.Atom{let(sum, more, core.IntType, add(first, item)), rest}}
	sum.Body = &core.Block{Result: &core.Match{Subject: second, Arms: []core.Arm{
		{Tag: core.NilTag, Body: &core.Block{Result: first}},
		{Tag: core.ConsTag, Fields: []core.Var{item, rest}, Body: more},
	}}}

	swap := function("swap", core.IntType, core.IntType)
	swap.Body = &core.Block{Result: &core.Call{Func: swap, Args: []core.Atom{second, first}}}

	code, err := bytecode.Compile(program(fib, sum, swap))
	if err != nil {
		t.Fatal(err)
	}
	const path = "testdata/listing.txt"
	if *update {
		if err := os.WriteFile(path, []byte(code.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || code.String() != string(want) {
		t.Errorf("the listing is now (%v)\n%s", err, code)
	}
}

// Each function is built from a parameter that will be 1, and should give n. Work that grew with the square of n
// would show in the bytes that compiling allocates.
func TestHugeFunctions(t *testing.T) {
	const n, one = 30_000, core.Var(0)
	box := &core.Type{Kind: core.TupleKind, Fields: []core.Field{{Type: core.IntType}}}
	boxes := func(f *core.Func, b *core.Block, count int) (all []core.Atom) {
		for range count {
			all = append(all, let(f, b, box, &core.Construct{Type: box, Args: []core.Atom{one}}))
		}
		return all
	}
	addUp := func(f *core.Func, b *core.Block, total core.Atom, all []core.Atom) {
		for _, v := range all {
			total = let(f, b, core.IntType, add(total, let(f, b, core.IntType, &core.Select{Tuple: v})))
		}
		b.Result = total
	}
	for name, write := range map[string]func(f *core.Func, b *core.Block){
		"all live at once": func(f *core.Func, b *core.Block) { addUp(f, b, core.Int(0), boxes(f, b, n)) },
		"an array": func(f *core.Func, b *core.Block) {
			array := &core.Type{Kind: core.ArrayKind, Args: []*core.Type{box}}
			v := let(f, b, array, &core.Construct{Type: array, Args: boxes(f, b, n)})
			b.Result = apply(core.ArrayLength, core.IntType, v)
		},
		"arguments, rotated": func(f *core.Func, b *core.Block) {
			all, callee := boxes(f, b, n), function("callee")
			var params []core.Atom
			for range all {
				params, callee.Arity = append(params, callee.NewVar("", box)), callee.Arity+1
			}
			callee.Body, b.Result = new(core.Block), &core.Call{Func: callee, Args: append(all[7:], all[:7]...)}
			addUp(callee, callee.Body, core.Int(0), params)
		},
		"nested, with thousands live": func(f *core.Func, b *core.Block) {
			all := boxes(f, b, 5000)
			var total core.Atom = core.Int(0)
			for range n - len(all) {
				total = let(f, b, core.IntType, add(total, one))
				test := let(f, b, core.BoolType, apply(core.Less, core.BoolType, total, one))
				inner := new(core.Block)
				b.Result, b = &core.If{Test: test, Then: &core.Block{Result: total}, Else: inner}, inner
			}
			addUp(f, b, total, all)
		},
		"nested joins": func(f *core.Func, b *core.Block) {
			for label := range core.Label(n) {
				inner, param := new(core.Block), f.NewVar("", core.IntType)
				target := &core.Block{Result: param}
				if label > 0 {
					target.Result = &core.Jump{Label: label - 1, Args: []core.Atom{let(f, target, core.IntType, add(param, one))}}
				}
				b.Result, b = &core.Join{Label: label, Params: []core.Var{param}, Body: inner, Target: target}, inner
			}
			b.Result = &core.Jump{Label: n - 1, Args: []core.Atom{one}}
		},
	} {
		f := function("main", core.IntType)
		f.Body = new(core.Block)
		write(f, f.Body)
		p := program(f)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		code, err := bytecode.Compile(p)
		if runtime.ReadMemStats(&after); err != nil {
			t.Fatal(err)
		}
		if each := (after.TotalAlloc - before.TotalAlloc) / n; each > 8000 {
			t.Errorf("%s: %d bytes for each part", name, each)
		}
		m := vm.New(code, state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory})
		stop, err := m.Start(t.Context(), f, state.SupplyFunc(func(_ state.Heap, into []state.Word) error {
			into[0] = 1
			return nil
		}))
		if err != nil || stop.Result != n {
			t.Errorf("%s: %d, %v", name, stop.Result, err)
		}
	}
}
