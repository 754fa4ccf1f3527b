package types

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/library"
	"github.com/tarry/tarry/internal/front/typed"
)

func checkText(t testing.TB, text string) *typed.Program {
	program, diagnostics := Check(diag.NewBudget(t.Context(), 1<<20), diag.NewFile("main.ml", text),
		func(string) (*diag.File, error) { return nil, nil })
	if len(diagnostics) > 0 {
		t.Error(diagnostics)
	}
	return program
}

func TestEveryLibraryModuleTypes(t *testing.T) {
	for _, name := range library.Modules() {
		checkText(t, "open "+name)
	}
	checkText(t, `module K = struct type t = int list let compare = compare end
		module A = Map.Make (K) module B = Set.Make (K) module C = Map.Make (Int) module D = Set.Make (String)`)
}

func TestLibraryValues(t *testing.T) {
	program := checkText(t, "module M = Map.Make (Char) let m = M.singleton 'a' 1")
	for _, path := range []string{"List.rev", "array_equal", "Json.order", "+.", "Map.Ordered.parts"} {
		if v := program.Library(path); v == nil || !v.Library || v.Path != path {
			t.Errorf("%s is %+v", path, v)
		}
	}
	if v := program.Library("List.absent"); v != nil {
		t.Errorf("found %+v", v)
	}
	if program.Json().Builtin != "json" {
		t.Errorf("Json.t is %+v", program.Json())
	}
	members := program.Exports[0].Var.Type.Resolve().Decl.Members
	if key := Show(members.Types["key"].Alias); key != "Char.t" || members.Values["resort"] == nil {
		t.Errorf("the map has the key %s and the values %v", key, members.Values)
	}
}

// Programs that use every value of the library, from several goroutines, must leave its types as they were.
func TestLibraryIsNeverWritten(t *testing.T) {
	var uses strings.Builder
	before := map[*typed.Type]string{}
	var record func(*typed.Type)
	record = func(t *typed.Type) {
		before[t] = fmt.Sprint(*t)
		for _, arg := range t.Resolve().Args {
			record(arg)
		}
	}
	for _, name := range library.Modules() {
		for sym := range processLibrary.module(name).members.latest {
			if sym.space == values && !sym.private && !isFormatter(primitive(sym)) {
				record(sym.value.Type)
				path := fmt.Sprintf("%s.( %s )", name, sym.name)
				fmt.Fprintf(&uses, "let a = %s let b = Fun.id [ a; %s ] let c x = [ x; a ]\n", path, path)
			}
		}
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { checkText(t, uses.String()+"module S = Set.Make (Float)") })
	}
	group.Wait()
	for node, was := range before {
		if now := fmt.Sprint(*node); now != was {
			t.Errorf("a node of %s was %s, and is now %s", Show(node), was, now)
		}
	}
}

func BenchmarkColdLibrary(b *testing.B) {
	for b.Loop() {
		var fresh shelf
		fresh.module("List")
		fresh.module("String")
	}
}

func BenchmarkRule(b *testing.B) {
	const rule = `
		type item = { sku : string; quantity : int; cents : int }
		type tier = Basic | Gold of int
		let subtotal items = List.fold_left (fun sum i -> sum + i.quantity * i.cents) 0 items
		let discount tier total =
		  match tier with
		  | Gold years when years > 2 -> total / 5
		  | Gold _ -> total / 10
		  | Basic -> if total > 10_000 then 500 else 0
		let main tier items =
		  let total = items |> List.filter (fun i -> i.sku <> "") |> subtotal in total - discount tier total`
	for b.Loop() {
		checkText(b, rule)
	}
}
