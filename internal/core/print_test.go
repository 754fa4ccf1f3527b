package core_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile"
	. "github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
)

var update = flag.Bool("update", false, "refresh the snapshots")

func TestPrintSample(t *testing.T) {
	const file = "testdata/sample.ml"
	got := newSample().Print()
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(file); err != nil || got != string(want) {
		t.Errorf("it differs from %s (error: %v):\n%s", file, err, got)
	}
}

// outcome compiles a program, and returns it with what its entry gives for unit.
func outcome(t *testing.T, source, entry string) (*Program, string) {
	t.Helper()
	result, err := compile.Source(t.Context(), "test.ml", []byte(source), compile.Options{Entries: []string{entry}})
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	p := result.Program
	m := reference.New(p, state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory}, nil)
	f := p.Entry(entry).Func
	stop, err := m.Start(t.Context(), f, nil)
	var seen strings.Builder
	for ; err == nil && stop.Request != nil; stop, err = m.Resume(t.Context(), nil) {
		x := *stop.Request
		seen.WriteString(state.Show(m.Heap(), x.Params[0], m.Args()[0], 1000) + x.Name + x.Backoff.String() + x.Timeout.String())
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return p, seen.String() + state.Show(m.Heap(), f.Result, stop.Result, 10_000)
}

// Random programs try the printer too. These have what those lack: clashing names, and the rarer operations.
func TestPrintedProgramsMeanTheSame(t *testing.T) {
	for _, c := range []struct{ name, entry, source string }{
		{"an entry named like the library", "compare", `let compare () = Stdlib.compare (int_of_string "1") 2`},
		{"an entry that is a value", "total", `let total = List.fold_left ( + ) 0 [1; 2; 3]`},
		{"an entry that is an operator", "+++", `let ( +++ ) () () = 5`},
		{"phrases", "main", `let () = print_string "a"; prerr_string "b"; Debug.log "c"  let main = 4`},
		{"names that the printer needs", "main", `
			let rec raise fst = if fst = 0 then failwith "x" else raise (fst - 1) + 1
			let main () = let nan = try raise 2 with Failure _ -> 0 in (nan, Float.nan, min_int, -0., 1e100, '\\', "\255\"")`},
		{"shared constructors and fields", "main", `
			type 'a box = { item : 'a } and 'a tree = Leaf | Node of 'a tree * 'a
			type other = Leaf | Some of { item : int } | Not_found
			let rec depth : 'a tree -> int = function Leaf -> 0 | Node (t, _) -> 1 + depth t
			let rec last = function [ b ] -> b.item | _ :: rest -> last rest | [] -> raise Stdlib.Not_found
			let main () = (depth (Node (Leaf, 1)), depth (Node (Leaf, "a")), last [{ item = 1 }], last [{ item = 'c' }],
				[Leaf; Some { item = 2 }; Not_found], Option.some 1)`},
		{"exceptions of one name", "main", `
			module A = struct exception Stop of int end
			module B = struct exception Stop of (int * string) end
			module List = struct include List exception Empty end
			exception Twice  let first = Twice  exception Twice  exception Not_found
			exception Error of { code : int }
			let which = function A.Stop n -> n | B.Stop (n, _) -> -n | Error { code } -> code
				| List.Empty -> 5 | Twice -> 6 | Not_found -> 7 | Stdlib.Not_found -> 8 | _ -> 0
			let main () = (List.map which [A.Stop 1; B.Stop (2, ""); Error { code = 3 }; Exit],
				List.map which (List.rev [List.Empty; first; Twice; Not_found; Stdlib.Not_found]),
				Printexc.to_string (A.Stop 4), (Result.error 5 : (int, int) result))`},
		{"maps in types in maps", "main", `
			module K = Set.Make (String)
			module M = Map.Make (struct type t = K.t let compare a b = K.compare b a end)
			type t = Stop | Go of t M.t
			let main () = let m = M.of_list [(K.singleton "a", Stop); (K.of_list ["b"; "c"], Go M.empty)] in
				(Go (M.remove K.empty m), K.find_opt "b" (fst (M.min_binding m)), K.mem "a" K.empty)`},
		{"a type that doubles", "main", `
			let d x = (x, x)
			let main () = fst (fst (fst (List.hd (List.rev [d (d (d (d (d (d (d 1))))))]))))`},
		{"tasks and time", "main", `
			external note : Time.span -> unit = "note it" [@@retry 2] [@@backoff "1500ms"] [@@timeout "1h30m"]
			let main () = List.iter (fun s -> note s; Flow.sleep s) [Time.micros 1001]`},
		{"json", "main", `
			type r = { kind : string [@key "type"]; n : int option }
			let main () = (Json.to_string (Json.encode { kind = "k"; n = None }),
				(Result.bind (Json.parse {|{"type": "x", "n": 2}|}) Json.decode : (r, string) result),
				Result.is_ok (Json.parse "[1,"), compare (Json.Int 2) (Json.Float 2.5),
				(try Json.to_string (Json.Float nan) with Invalid_argument why -> why))`},
		{"operands that raise", "main", `
			let rec stop n = if n > 0 then stop (n - 1) else invalid_arg "no good"
			let main () = ((try stop 1 (2 : int) with Invalid_argument _ -> 3),
				(try Json.to_string (stop 1) with Invalid_argument why -> why))`},
		{"floats and formats", "main", `
			let main () = List.map (fun x -> (Float.frexp x, ldexp x 3, Float.copy_sign 1. x, Float.next_after x 9., Float.fma x x x,
				Float.cbrt x, x ** 2., Printf.sprintf "%+08.2f|%-6x|%*d|%.*e|%h" x 255 4 7 (truncate x land 3) x x)) [0.; -2.5; 1e-310]`},
		{"strings and arrays", "main", `
			let main () = List.map (fun s -> (String.rindex_opt s 'a', String.lowercase_ascii s, float_of_string_opt s,
				Array.sub [| s; s ^ s; "" |] 1 2)) ["bAnana"; "1.5"; ""]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, want := outcome(t, c.source, c.entry)
			if _, got := outcome(t, p.Print(), c.entry); got != want {
				t.Errorf("got %s\nwant %s\n%s", got, want, p.Print())
			}
		})
	}
}
