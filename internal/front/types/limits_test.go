package types_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/types"
)

// repeat joins n copies of text, in which # is the copy's number and $ the next.
func repeat(n int, text, separator string) string {
	copies := make([]string, n)
	for i := range copies {
		copies[i] = strings.ReplaceAll(strings.ReplaceAll(text, "#", strconv.Itoa(i)), "$", strconv.Itoa(i+1))
	}
	return strings.Join(copies, separator)
}

// The budget is linear in the source, so a program that fits it was checked in linear work.
func TestLargePrograms(t *testing.T) {
	const n = 10000
	diagonal := func(i int) string {
		return "(" + strings.Repeat("_, ", i) + "true, true" + strings.Repeat(", _", 60-i) + ") -> 1"
	}
	var flags []string
	for i := range 60 {
		flags = append(flags, diagonal(i))
	}
	for name, text := range map[string]string{
		"definitions":      "let f0 x = x\n" + repeat(n, "let f$ x = f# x + 1", "\n"),
		"local lets":       "let f x0 = " + repeat(n, "let x$ = x# in", "\n") + " x0",
		"recursion":        "let rec " + repeat(n, "f# x = f$ (x + 1)", " and ") + " and f10000 x = x > 0",
		"local functions":  "let f () = " + repeat(n, "let g# a b = a in", "\n") + " g0",
		"payloads":         "type t = " + repeat(n, "C# of int list * string option", "|"),
		"applied patterns": "let f = function " + repeat(n, "Some (# as a) :: _ -> a", "|") + "| _ -> 0",
		"lambdas":          "let l = [" + repeat(n, "(fun a b -> a + b + #)", ";") + "]",
		"pipelines":        repeat(n, "let f l = l |> List.map succ |> List.rev", "\n"),
		"list":             "let l = [" + repeat(n, "None", ";") + "]",
		"table":            "let l = [" + repeat(n, `("k#", [Some #])`, ";") + "]",
		"integer arms":     "let f = function " + repeat(n, "# -> $", "|") + "| _ -> 0",
		"pair arms":        "let f = function " + repeat(n, `("a#", $) -> #`, "|") + "| _ -> 0",
		"alternatives":     "let f = function " + repeat(n, "#", "|") + " -> 1 | _ -> 0",
		"guards":           "let f = function " + repeat(n, "# -> 1 | x when x < # -> 2", "|") + "| _ -> 0",
		"flags":            "let f = function " + strings.Join(flags, "|") + "| _ -> 0",
		"constructors":     "type t = " + repeat(n, "C#", "|") + " let f = function " + repeat(n, "C# -> #", "|"),
		"fields":           "type t = {" + repeat(n, "f# : int", ";") + "} let v = {" + repeat(n, "f# = #", ";") + "}",
		"same fields":      repeat(n, "type t# = { id : int; f# : int } let g (r : t#) = r.id + r.f#", "\n"),
		"ladder":           "let f x = " + repeat(n, "if x = # then $ else", " ") + " 0",
		"local opens":      "let f l = " + repeat(n, "ignore List.(length l);", "\n") + " ()",
		"opens":            repeat(n, "module M# = struct let v = # end open M# let f x = x + v", "\n"),
		"one long line":    "let f x = " + repeat(n, `assert (x <> "é#");`, " ") + " ()",
		"operators":        "let f x = x" + strings.Repeat(" + x", 900),
		"modules":          "module M0 = struct let x = 1 end " + repeat(60, "module M$ = struct module A = M# module B = M# end", " "),
		"shared types":     "let p x = (x, x) let f a b = " + repeat(2, strings.Repeat("p (", 100)+"a"+strings.Repeat(")", 100), " = "),
		"shared aliases": "type a0 = int type b0 = int " + repeat(100, "type a$ = a# * a# type b$ = b# * b#", " ") +
			" let f (x : a100) : b100 = x",
	} {
		t.Run(name, func(t *testing.T) {
			checked, diagnostics := source(text).check()
			if len(diagnostics) > 0 {
				t.Fatal(diagnostics)
			}
			for _, export := range checked.Exports {
				if shown := types.Show(export.Var.Type); len(shown) > 10000 {
					t.Errorf("the type of %s is shown in %d bytes", export.Name, len(shown))
				}
			}
		})
	}
}

// Past a few opens a module's members are brought into scope one by one, which must hide the same names.
func TestManyOpens(t *testing.T) {
	text := repeat(12, "module M# = struct type t# = T let v = T let w = 0 let w = T end let v = 0 open M# "+
		"let a : t# = v let b : t# = w let w = 1 let c : int = w", "\n") + " let d : t3 = T"
	if _, diagnostics := source(text).check(); len(diagnostics) > 0 {
		t.Error(diagnostics)
	}
}

func TestLimits(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"squaring types":   {"let f0 x = (x, x)\n" + repeat(40, "let f$ x = f# (f# x)", "\n"), "nested deeper than the limit"},
		"doubling schemes": {"let x0 = []\n" + repeat(40, "let x$ = (x#, x#)", "\n"), "more work than the compiler's limit"},
		"deep value":       {"let x0 = 1\n" + repeat(5000, "let x$ = [ x# ]", "\n"), "nested deeper than the limit"},
		"doubling aliases": {"type 'a t0 = 'a * 'a " + repeat(40, "type 'a t$ = 'a t# t#", " ") +
			" let f (x : int t40) : bool t40 = x", "limit"},
		"list pattern": {"let f = function [" + repeat(1001, "#", ";") + "] -> 1 | _ -> 0", "the limit is 1000 levels"},
		"chain of ands": {"let ( let* ) = ( |> ) let ( and* ) a b = (a, b) let x = let* a = 1 " +
			repeat(30000, "and* a# = 1", " ") + " in a", "limit"},
		"alias chain": {"type " + repeat(30000, "t# = t$", " and ") + " and t30000 = int", "nested too deeply"},
		"vast mismatch": {"let p x = (x, x) let x : int = " +
			strings.Repeat("p (", 100) + "1" + strings.Repeat(")", 100), "...`, but"},
	} {
		t.Run(name, func(t *testing.T) {
			_, diagnostics := source(test.text).check()
			if got := diagnostics.Error(); len(diagnostics) != 1 || !strings.HasPrefix(got, "main.ml:") ||
				!strings.Contains(got, test.want) || len(got) > 2000 {
				t.Errorf("got %.3000q, want one short error with %q", got, test.want)
			}
		})
	}
}

func TestErrorsAreCapped(t *testing.T) {
	if _, diagnostics := source(repeat(1000, "let a = unknown#", "\n")).check(); len(diagnostics) != 30 {
		t.Errorf("got %d errors, want 30", len(diagnostics))
	}
}

func TestLongChainOfFiles(t *testing.T) {
	p := program{name: "main.ml", text: "let x = F0.x", beside: fstest.MapFS{"f500.ml": {Data: []byte("let x = 1")}}}
	for i := range 500 {
		p.beside[fmt.Sprintf("f%d.ml", i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "let x = F%d.x", i+1)}
	}
	checked, diagnostics := p.check()
	if len(diagnostics) > 0 || len(checked.Items) != 502 {
		t.Fatalf("got %v", diagnostics)
	}
}

func TestEndedContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	checked, diagnostics := types.Check(diag.NewBudget(ctx, 1<<40), diag.NewFile("main.ml", repeat(5000, "let a = #", "\n")), nil)
	if checked != nil || !diagnostics.Failed() {
		t.Errorf("got the program %p with the diagnostics %v", checked, diagnostics)
	}
}
