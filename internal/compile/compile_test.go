package compile_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
)

func mustCompile(t *testing.T, source string, options compile.Options) *compile.Result {
	t.Helper()
	result, err := compile.Source(t.Context(), "test.ml", []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	if err := core.Check(result.Program); err != nil {
		t.Fatalf("%v\n%s", err, result.Program.Print())
	}
	return result
}

func runMain(t *testing.T, p *core.Program, args string) string {
	t.Helper()
	return compiletest.Run(t, p, args, state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory})
}

// The expected output of each program is what OCaml prints for it.
func TestPrograms(t *testing.T) {
	files, _ := filepath.Glob("testdata/run/*.ml")
	if len(files) == 0 {
		t.Fatal("no programs")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			source, err1 := os.ReadFile(file)
			want, err2 := os.ReadFile(strings.TrimSuffix(file, ".ml") + ".out")
			if err := errors.Join(err1, err2); err != nil {
				t.Fatal(err)
			}
			p := mustCompile(t, string(source), compile.Options{Entries: []string{"main"}}).Program
			if got := runMain(t, p, "null"); got != string(want) {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestResults(t *testing.T) {
	const backwards = "module S = Set.Make (struct type t = int let compare a b = compare b a end)\n"
	for _, c := range []struct{ name, source, args, want string }{
		{"a set in the program's own order is sorted on arrival",
			backwards + "let main (s : S.t) = (S.elements s, S.mem 1 s)", "[2, 1, 3, 2]", "[[3,2,1],true]"},
		{"so is one deep in a value",
			backwards + "let main (x : (int * S.t) array option) = Option.map (Array.map (fun (_, s) -> S.min_elt s)) x",
			"[[0, [1, 5]], [0, [7, 2]]]", "[5,7]"},
		{"and one that Json.decode reads",
			backwards + "let main j = Result.map S.elements (Json.decode j)", "[1, 3, 2]", `{"Ok":[3,2,1]}`},
		{"maps compare by their entries",
			"module M = Map.Make (Int)\nlet main n = M.(add 1 n (add 2 0 empty) = add 2 0 (add 1 5 empty))", "5", "true"},
		{"numbers in Json.t compare by value", "let main a b = (a = b, compare a b)", "[[1], [1.0]]", "[true,0]"},
		{"compare against zero keeps its meaning",
			"let main (a : int) b (x : float) = (compare a b < 0, 0 < compare a b, compare a b >= 0, compare (x /. x) nan = 0)",
			"[1, 2, 0]", "[true,false,false,true]"},
		{"an entry may be a partial application", "let main = List.map (fun x -> [ x ])", "[1, null]", "[[1],[null]]"},
		{"an entry need not be a function", "let main = 6 * 7", "null", "42"},
		{"phrases run before main", "let main n = n + 1\nlet () = print_string \"first \"", "1", "first 2"},
		{"arguments are evaluated from the left",
			"let say s = print_string s\nlet main () = (say \"f\"; fun () () -> ()) (say \"a\") (say \"b\")", "null", "fab"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := runMain(t, mustCompile(t, c.source, compile.Options{}).Program, c.args); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	var doubling strings.Builder
	doubling.WriteString("let f0 x = ignore x\n")
	for i := range 40 {
		fmt.Fprintf(&doubling, "let f%d x = f%d (x, 1); f%d (x, true)\n", i+1, i, i)
	}
	doubling.WriteString("let main () = f40 ()")
	for _, c := range []struct {
		source, code string
		line         int // zero for any
	}{
		{"let f x = x + 1\nlet main () =\n  f = f", "compare-functions", 3},
		{"let main () =\n  List.mem (1, succ) [ (1, pred) ]", "compare-functions", 2},
		{"let main () =\n  Json.encode [ succ ]", "function-in-json", 2},
		{"let x = 1\nlet main f = f x + 1", "entry-not-plain", 2},
		{"let mian () = 1", "no-entry", 1},
		{doubling.String(), "too-complex", 0},
	} {
		t.Run(c.code, func(t *testing.T) {
			_, err := compile.Source(t.Context(), "test.ml", []byte(c.source), compile.Options{Entries: []string{"main"}})
			var list diag.List
			if !errors.As(err, &list) || list[0].Code != c.code || c.line != 0 && list[0].Span.Position().Line != c.line {
				t.Errorf("got %v, want %s on line %d", err, c.code, c.line)
			}
		})
	}
}

func TestEntriesAndEffects(t *testing.T) {
	result := mustCompile(t, `
let rate = 3
let twice f x = f (f x)
let noisy f = print_int (f 1)
let run steps = List.fold_left (fun n step -> step n) rate steps
let quiet n = List.fold_right (fun step n -> step n) [ succ; ( * ) n ] 0
let loud n = run [ (fun k -> print_int k; n) ]
module Inner = struct let same x = x end`, compile.Options{Survey: true})
	var got []string
	for _, f := range result.Functions {
		got = append(got, fmt.Sprintf("%s : %s, %s, %t", f.Name, f.Type, f.Effect, f.Entry))
	}
	want := []string{
		"twice : ('a -> 'a) -> 'a -> 'a, pure, false",
		"noisy : (int -> int) -> unit, flow, false",
		"run : (int -> int) list -> int, flow, false",
		"quiet : int -> int, pure, true", // its calls reach no closure that prints, though one has the same type
		"loud : int -> int, flow, true",
		"Inner.same : 'a -> 'a, pure, true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestOtherFiles(t *testing.T) {
	folder := fstest.MapFS{
		"rates.ml": {Data: []byte("let base = 10\nlet () = print_string \"rates \"")},
		"Tax.ml":   {Data: []byte("let add n = n + Rates.base")},
	}
	p := mustCompile(t, "let main n = Tax.add n * Rates.base", compile.Options{FS: folder}).Program
	if got := runMain(t, p, "1"); got != "rates 110" {
		t.Errorf("got %s", got)
	}
}

// What a reader takes to be free must be free: these leave nothing to allocate.
func TestNothingIsBuilt(t *testing.T) {
	for _, source := range []string{
		"let main a b = match a + 1, b with 0, _ | _, 0 -> 0 | x, y -> x * y",
		"let main xs k = List.fold_left (fun sum x -> sum + k * x) 0 xs",
		"let half n = if n mod 2 = 0 then Some (n / 2) else None\nlet main n = match half n with Some h -> h | None -> n",
		"let ( let* ) = Option.bind\nlet pos n = if n > 0 then Some n else None\n" +
			"let main a b = Option.value ~default:0 (let* x = pos a in let* y = pos b in Some (x + y))",
		"let scale ?(by = 2) n = by * n\nlet main n = scale n + scale ~by:3 n",
		"type t = Box of { w : int; h : int } | Dot\nlet main = function Box r -> r.w * r.h | Dot -> 0",
	} {
		p := mustCompile(t, source, compile.Options{Entries: []string{"main"}}).Program
		for _, fn := range p.Funcs {
			fn.Body.Walk(func(e core.Expr) {
				if built, ok := e.(*core.Construct); ok && len(built.Args) > 0 {
					t.Errorf("%s\nbuilds a %s:\n%s", source, built.Type, p.Print())
				}
			})
		}
	}
}

// Programs that are long, and not deep or explosive, always compile.
func TestLongPrograms(t *testing.T) {
	const n = 3000
	repeat := func(format string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(format))
		}
		return text.String()
	}
	for name, source := range map[string]string{
		"lets":            "let main x0 = " + repeat("let x@ = x# + 1 in ") + "x3000",
		"functions":       "let f0 x = x\n" + repeat("let f@ x = f# x + 1\n") + "let main = f3000",
		"local functions": "let main k = let f0 x = x + k in " + repeat("let f@ x = f# x + 1 in ") + "f3000 0",
		"values":          "let v0 = abs 0\n" + repeat("let v@ = v# + 1\n") + "let main k = v3000 + k",
		"ladder":          "let main k = " + repeat("if k > 0 && k = -@ then # else ") + "3000 + k",
		"arms":            "let main k = match k with " + repeat("| -@ -> # ") + "| _ -> 3000 + k",
		"alternatives":    "let main k = match k" + strings.Repeat(", k", 40) + " with _" + strings.Repeat(", (1 | 2)", 40) + " -> 3001 | _ -> 0",
		"cases":           "type t = Z " + repeat("| C# of int ") + "let main k = if C5 k > C4 k then 3000 + k else 0",
		"items":           "let main k = List.length [" + repeat("k; #; ") + "] / 2 + List.hd [" + repeat("succ; pred; ") + "] 0",
		"closures":        "let main k = List.fold_left (fun n f -> f n) k [ " + repeat("(fun n -> n + @ - #); ") + "]",
	} {
		t.Run(name, func(t *testing.T) {
			p := mustCompile(t, source, compile.Options{Entries: []string{"main"}}).Program
			if got := runMain(t, p, "1"); got != "3001" {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestCancelledContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := compile.Source(ctx, "test.ml", []byte("let main n = n + 1"), compile.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Whatever the front end accepts must be well-typed core.
// nowhere panics when it is opened, as a mistake in any stage would.
type nowhere struct{ fs.FS }

func TestAPanicBecomesAnError(t *testing.T) {
	_, err := compile.Source(t.Context(), "test.ml", []byte("let main () = Other.x"), compile.Options{FS: nowhere{}})
	if !errors.Is(err, compile.ErrInternal) {
		t.Errorf("got %v", err)
	}
}

func FuzzSource(f *testing.F) {
	files, _ := filepath.Glob("testdata/run/*.ml")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		result, err := compile.Source(t.Context(), "test.ml", source, compile.Options{})
		if err == nil {
			err = core.Check(result.Program)
		} else if !errors.Is(err, compile.ErrInternal) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func BenchmarkTenLines(b *testing.B) {
	source := []byte(`
type tier = Basic | Silver | Gold
type item = { sku : string; cents : int; count : int }
type order = { tier : tier; country : string; items : item list }
let subtotal order = List.fold_left (fun sum item -> sum + item.cents * item.count) 0 order.items
let percent order = match order.tier with Basic -> 0 | Silver -> 5 | Gold -> 10
let shipping order = if order.country = "US" || subtotal order > 10_000 then 0 else 799
let main order =
  let sum = subtotal order in
  sum - sum * percent order / 100 + shipping order`)
	for b.Loop() {
		if _, err := compile.Source(b.Context(), "rule.ml", source, compile.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
