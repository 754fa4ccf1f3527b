package specialize_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

func example(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/specialize/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// fixFirst specialises main to a value for its first parameter.
func fixFirst(t testing.TB, p *core.Program, value string) *compile.Result {
	t.Helper()
	main := p.Entry("main")
	result, err := compile.Specialize(t.Context(), p, main, map[string]compile.Static{
		main.Func.Vars[0].Name: func(param core.Local) (state.Supplier, error) {
			return compiletest.FromJSON([]*core.Type{param.Type}, value), nil
		},
	}, compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := core.Check(result.Program); err != nil {
		t.Fatal(err)
	}
	return result
}

// run returns what main prints, followed by its result or its failure. Its memory is too small for a loop that is
// not in tail position.
func run(t *testing.T, p *core.Program, args string) string {
	t.Helper()
	return compiletest.Run(t, p, args, state.Limits{Steps: 20_000_000, Memory: 1 << 20})
}

// results is an interpreter that returns its errors.
const results = `
type expr = Num of int | Var of string | Add of expr * expr | Div of expr * expr
type stmt = Set of string * expr | Seq of stmt list | While of expr * stmt
let ( let* ) = Result.bind
let rec eval env = function
  | Num n -> Ok n
  | Var x -> Option.to_result ~none:("unbound " ^ x) (List.assoc_opt x env)
  | Add (a, b) -> let* x = eval env a in let* y = eval env b in Ok (x + y)
  | Div (a, b) -> let* x = eval env a in let* y = eval env b in if y = 0 then Error "by zero" else Ok (x / y)
let rec exec env = function
  | Set (x, e) -> let* v = eval env e in Ok (List.map (fun (k, old) -> (k, if k = x then v else old)) env)
  | Seq [] -> Ok env
  | Seq (first :: rest) -> let* env = exec env first in exec env (Seq rest)
  | While (test, body) as loop ->
      let* n = eval env test in
      if n = 0 then Ok env else let* env = exec env body in exec env loop
let main program x = let* env = exec [ ("x", x); ("r", 0) ] program in eval env (Var "r")`

func TestResiduals(t *testing.T) {
	for _, c := range []struct {
		name, source, static string
		inputs               []string
		gone                 []string // words that the printed residual must not hold
		verdict              core.Verdict
	}{
		{"discounts", example(t, "rules.ml"), example(t, "discounts.json"), []string{
			`{"country": "AU", "cents": 9000, "items": 2, "member": true}`,
			`{"country": "NZ", "cents": 100, "items": 20, "member": false}`,
			`{"country": "US", "cents": 5000, "items": 21, "member": true}`,
		}, []string{"rec ", "Percent", "match"}, core.Polynomial},
		{"an imperative program", example(t, "while.ml"), example(t, "sum_odd.json"),
			[]string{"0", "10", "20000"}, []string{"Map", `"sum"`, "While"}, core.ByValue},
		{"a traversal", example(t, "unp.ml"), example(t, "two_squared.json"),
			[]string{"1000", "5"}, []string{"Lam", "Index", "Body"}, core.Uncertified},
		{"a stack machine", example(t, "stack.ml"), example(t, "countdown.json"),
			[]string{"0", "10", "20000"}, []string{"Push", "match", "::"}, core.ByValue},
		{"a counter within a state, which a step may move either way", `
type vm = { pc : int; n : int; total : int }
let step code m = match List.nth code m.pc with
  | 0 -> { pc = m.pc + 1; n = m.n - 1; total = m.total + 2 }
  | target -> if m.n > 0 then { m with pc = target } else { m with pc = m.pc + 1 }
let rec go code m = if m.pc >= List.length code then m.total else go code (step code m)
let main code n = go code { pc = 0; n; total = 0 }`,
			"[0, 0, 1]", []string{"0", "9", "20000"}, []string{"match", "::"}, core.Uncertified},
		{"results whose constructors are known", results,
			`{"Set": ["r", {"Add": [{"Div": [{"Num": 9}, {"Var": "x"}]}, {"Div": [{"Num": 8}, {"Div": [{"Num": 4}, {"Var": "x"}]}]}]}]}`,
			[]string{"0", "2", "5"}, []string{"match", "type "}, core.Polynomial},
		{"a loop that may give an error", results, `{"While": [{"Var": "x"}, {"Seq": [
				{"Set": ["r", {"Add": [{"Var": "r"}, {"Div": [{"Num": 9}, {"Add": [{"Var": "x"}, {"Num": 3}]}]}]}]},
				{"Set": ["x", {"Add": [{"Var": "x"}, {"Num": -1}]}]}]}]}`,
			[]string{"0", "-1", "50000"}, []string{"Div", "Seq", `"r"`, "::"}, core.Uncertified},
		{"a position in a pattern", `
let rec glob p i s j =
  if i = String.length p then j = String.length s
  else if p.[i] = '*' then glob p (i + 1) s j || (j < String.length s && glob p i s (j + 1))
  else j < String.length s && p.[i] = s.[j] && glob p (i + 1) s (j + 1)
let main p s = glob p 0 s 0`,
			`"a*b*"`, []string{`"ab"`, `"axxbx"`, `"ax"`, `""`}, []string{"*"}, core.Uncertified},
		{"a map with known keys", "module M = Map.Make (String)\n" +
			`let main k x = M.find k (M.of_list [ ("b", x); ("a", 1); ("b", x + 1) ])`,
			`"b"`, []string{"4"}, []string{"Map"}, core.Polynomial},
		{"a value that grows under an unknown test",
			"let rec go seen x = if x <= 0 then List.length seen else go (0 :: seen) (x - 1)\nlet main seen x = go seen x",
			"[1, 2]", []string{"0", "50"}, nil, core.ByValue},
		{"effects and failures stay in order",
			"let main k x = let say n = print_int n; n in let a = say k in let b = say x in if b > 0 then a + b else b / k",
			"0", []string{"4", "0"}, nil, core.Polynomial},
		{"an overflow waits for its branch", "let main k x = if x > 0 then k * k else 0",
			"9000000000000", []string{"0", "1"}, nil, core.Polynomial},
		{"a look-up that may fail", "let main table x = try List.assoc x table with Not_found -> List.assoc 2 table",
			`[[1, "one"], [2, "two"]]`, []string{"1", "2", "3"}, []string{"rec "}, core.Polynomial},
		{"a table that is needed at run time", "let main (table : string array) x = table.(x) ^ table.(0)",
			`["a", "b"]`, []string{"1", "2"}, nil, core.Polynomial},
		{"a set in the program's own order",
			"module S = Set.Make (struct type t = int let compare a b = compare b a end)\n" +
				"let main s x = (S.min_elt s, S.mem x s)",
			"[1, 9, 4]", []string{"4", "5"}, nil, core.Polynomial},
		{"functions in a top-level list",
			"let steps = [ succ; (fun n -> 2 * n) ]\nlet main i x = (List.nth steps i) x",
			"1", []string{"21"}, []string{"rec ", "match"}, core.Polynomial},
		{"an endless loop that is known", "let rec spin n = spin (1 - n)\nlet main n x = if x > 0 then spin n else 7",
			"0", []string{"0", "1"}, nil, core.Uncertified},
		{"a long loop that returns nothing",
			"let rec down k x = if x > 0 then down k (x - k)\nlet main k x = down k x; k",
			"1", []string{"1000000"}, nil, core.ByValue},
	} {
		t.Run(c.name, func(t *testing.T) {
			original := compiletest.Program(t, c.source)
			result := fixFirst(t, original, c.static)
			text := result.Program.Print()
			if len(result.Warnings) > 0 {
				t.Error(result.Warnings)
			}
			if got := result.Program.Entry("main").Cost.Verdict; got > c.verdict {
				t.Errorf("it is %s, and should be %s:\n%s", got, c.verdict, text)
			}
			for _, word := range c.gone {
				if strings.Contains(text, word) {
					t.Errorf("%q is still in\n%s", word, text)
				}
			}
			for _, input := range c.inputs {
				want := run(t, original, "["+c.static+","+input+"]")
				for _, p := range []*core.Program{result.Program, compiletest.Program(t, text)} {
					if got := run(t, p, input); got != want {
						t.Errorf("on %s it gives %s, and should give %s:\n%s", input, got, want, text)
					}
				}
			}
		})
	}
}

func TestWorkThatDoesNotEndIsLeftToRunTime(t *testing.T) {
	p := compiletest.Program(t, "let rec up n = if n < 0 then 0 else up (n + 1)\nlet main n x = if x > 0 then up n else n")
	result := fixFirst(t, p, "5")
	if len(result.Warnings) != 1 || run(t, result.Program, "0") != "5" {
		t.Errorf("got %v and\n%s", result.Warnings, result.Program.Print())
	}
}

func TestRepeatedSortsAreLeftToRunTime(t *testing.T) {
	p := compiletest.Program(t, `
let rec go k i sum = if i = 0 then sum else go k (i - 1) (sum + List.hd (List.sort compare (-i :: 7 * i :: k)))
let main k x = if x > 0 then go k 3000 0 else List.hd k`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := fixFirst(t, p, "["+strings.Repeat("7, ", 1999)+"7]")
	runtime.ReadMemStats(&after)
	if megabytes := (after.TotalAlloc - before.TotalAlloc) >> 20; megabytes > 50 {
		t.Errorf("it takes %d MB to give up", megabytes)
	}
	if got := run(t, result.Program, "0"); len(result.Warnings) != 1 || got != "7" {
		t.Errorf("got %s, and %v", got, result.Warnings)
	}
}

func TestLongValuesKnownInPartAreBuilt(t *testing.T) {
	p := compiletest.Program(t, "let main (known : int list) rest = List.hd known + List.length (List.rev known @ rest)")
	result := fixFirst(t, p, "["+strings.Repeat("7, ", 1199)+"7]")
	if got := run(t, result.Program, "[1, 2]"); len(result.Warnings) > 0 || got != "1209" {
		t.Errorf("got %s, and %v", got, result.Warnings)
	}
}

func TestLongListsKnownInPart(t *testing.T) {
	const main = "let main (k : int list) x = "
	for _, source := range []string{
		main + "k @ [ x ]",
		main + "List.rev (List.rev_map (fun a -> a * x) k)",
		main + "List.fold_left (fun acc a -> (a / x) :: acc) [] k",
		main + "List.assoc_opt 5 (List.map (fun a -> (a, x)) k)",
		main + "List.exists (fun (a, y) -> a = y) (List.map (fun a -> (a, x)) k)",
		main + "List.concat_map (fun a -> [ a; x ]) k",
		"let rec go i x acc = if i = 0 then acc else go (i - 1) x (i * x :: acc) " + main + "go (List.length k) x []",
		"let rec go x acc = function [] -> acc | a :: r -> if a = x then [] else go x (a * x :: acc) r " + main + "go x [] k",
	} {
		bytes := func(length int) float64 {
			list := make([]string, length)
			for i := range list {
				list[i] = fmt.Sprint(i)
			}
			k := "[" + strings.Join(list, ", ") + "]"
			original, p := compiletest.Program(t, source), compiletest.Program(t, source)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			result := fixFirst(t, p, k)
			runtime.ReadMemStats(&after)
			for _, x := range []string{"0", "99", "-3"} {
				want := run(t, original, "["+k+","+x+"]")
				if got := run(t, result.Program, x); got != want || len(result.Warnings) > 0 {
					t.Errorf("%s, of %d items and %s: got %.80s, want %.80s; %v", source, length, x, got, want, result.Warnings)
				}
			}
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if growth := bytes(2000) / bytes(200); growth > 15 {
			t.Errorf("ten times the items take %.1f times the memory: %s", growth, source)
		}
	}
}

func numeral(n int) string {
	return `{"Lam": {"Lam": ` + strings.Repeat(`{"App": [{"Var": 1}, `, n) + `{"Var": 0}` + strings.Repeat("]}", n) + "}}"
}

func TestTraversalsCompileLinearly(t *testing.T) {
	unp := compiletest.Program(t, example(t, "unp.ml"))
	for name, term := range map[string]func(int) string{
		"numerals": numeral,
		"lambdas":  func(n int) string { return strings.Repeat(`{"Lam": `, n) + `{"Var": 0}` + strings.Repeat("}", n) },
	} {
		size := func(n int) (operations int) {
			result := fixFirst(t, unp, term(n))
			if len(result.Warnings) > 0 {
				t.Fatal(result.Warnings)
			}
			for _, fn := range result.Program.Funcs {
				fn.Body.Walk(func(core.Expr) { operations++ })
			}
			return operations
		}
		if small, large := size(12), size(96); large > 9*small {
			t.Errorf("%s: eight times the term takes %d operations, against %d", name, large, small)
		}
	}
}

func BenchmarkTraversal(b *testing.B) {
	unp := compiletest.Program(b, example(b, "unp.ml"))
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(len(fixFirst(b, unp, numeral(n)).Program.Funcs)), "funcs")
			}
		})
	}
}
