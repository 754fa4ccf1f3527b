package flatten_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/front/types"
)

// samples are the library's tests, which between them use most of the language.
const samples = "../library/testdata/"

func find(module string) (*diag.File, error) {
	name := map[string]string{"Show": "show.ml", "Key": "custom_key.ml"}[module]
	if name == "" {
		return nil, nil
	}
	text, err := os.ReadFile(samples + "modules/" + name)
	return diag.NewFile(module, string(text)), err
}

// front returns the core of a program, allowing each stage so much work, and releases its typed tree.
func front(t *testing.T, text string, work int64, entries ...string) *core.Program {
	file := diag.NewFile("main.ml", text)
	source, diagnostics := types.Check(diag.NewBudget(t.Context(), work), file, find)
	if source == nil {
		t.Fatal(diagnostics)
	}
	defer source.Release()
	program, err := flatten.Program(diag.NewBudget(t.Context(), work), source, flatten.Options{File: file, Entries: entries})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// Compilations hand their memory on to one another, so a program must point at none of it.
func TestProgramsOutliveTheirMemory(t *testing.T) {
	paths, err := filepath.Glob(samples + "*.ml")
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	first, again, hashes := make([]*core.Program, len(paths)), make([]*core.Program, len(paths)), make([][32]byte, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		first[i] = front(t, string(text), 1<<22)
		hashes[i] = first[i].Hash()
		again[i] = front(t, string(text), 1<<22)
	}
	for i, path := range paths {
		if err := core.Check(first[i]); err != nil || first[i].Hash() != hashes[i] || again[i].Hash() != hashes[i] {
			t.Errorf("the core of %s has changed: %v", path, err)
		}
	}
}

// Simplifying works in place on what flatten gives it.
func TestNoNodeIsUsedTwice(t *testing.T) {
	paths, _ := filepath.Glob(samples + "*.ml")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[any]bool{}
		note := func(node any) {
			if seen[node] {
				t.Errorf("%s uses a %T twice", path, node)
			}
			seen[node] = true
		}
		for _, fn := range front(t, string(text), 1<<22).Funcs {
			fn.Body.Walk(func(e core.Expr) {
				if _, atom := e.(core.Atom); !atom {
					note(e)
					core.Blocks(e, func(b *core.Block) { note(b) })
				}
			})
		}
	}
}

// Each of these fits a budget that is linear in its length.
func TestLinearWork(t *testing.T) {
	const n = 2000
	repeat := func(part string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(strings.ReplaceAll(strings.ReplaceAll(part, "#", strconv.Itoa(i)), "$", strconv.Itoa(i+1)))
		}
		return text.String()
	}
	for name, text := range map[string]string{
		"values in one let": "let " + repeat("v# = # + 1 and ") + "last = 0 let main () = last",
		"calls beside a table of functions": "let f0 x = x + 1 " + repeat("let f$ x = f# x + 1 ") +
			"let table = [f0; f1] let main x = List.map (fun f -> f (f2000 x)) table",
		"nested records": "type t0 = { f : float } " + repeat("type t$ = { part$ : t# option } ") +
			"let main (a : t2000) b = a < b",
		"guarded cases": "type t = " + repeat("| C# of int ") + "let main = function " + repeat("C# x when x > # -> x | ") + "_ -> 0",
		"wide pattern":  "type t = {" + repeat("f# : int; ") + "} let main = function {" + repeat("f#; ") + "} -> f0",
	} {
		t.Run(name, func(t *testing.T) { front(t, text, 400*n, "main") })
	}
}

func TestSmallRuleMakesLittleGarbage(t *testing.T) {
	const rule = `type order = { amount : int; country : string; items : int list }
		let main o = o.amount > 10_000 && o.country = "DE" && List.exists (fun i -> i > o.amount) o.items`
	// The race detector makes a pool drop some of what it is given, so the best run counts.
	least := 1000.0
	for range 20 {
		least = min(least, testing.AllocsPerRun(1, func() { front(t, rule, 1<<20) }))
	}
	if least > 150 {
		t.Errorf("%v allocations", least)
	}
}
