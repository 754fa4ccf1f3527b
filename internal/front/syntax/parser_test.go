package syntax

import (
	"flag"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tarry/tarry/internal/diag"
)

var update = flag.Bool("update", false, "rewrite the snapshots")

func parse(source string) (*Module, diag.List) { return Parse(diag.NewFile("a.ml", source)) }

// snapshot is a file of sources, each followed by a line "==>" and what show makes of it.
func snapshot(t *testing.T, path string, show func(source string) string) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range archive.Files {
		source, want, _ := strings.Cut(string(file.Data), "==>\n")
		got := show(source)
		if *update {
			archive.Files[i].Data = []byte(source + "==>\n" + got)
		} else if got != want {
			t.Errorf("%s: got\n%swant\n%s", file.Name, got, want)
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// show returns the errors in source or, if there are none, its items, one to a line.
func show(source string) string {
	var out strings.Builder
	module, errors := parse(source)
	for _, d := range errors {
		out.WriteString("[" + d.Code + "] ")
		diag.Render(&out, d, false)
	}
	if errors == nil {
		for _, item := range module.Items {
			out.WriteString(dump(reflect.ValueOf(item)) + "\n")
		}
	}
	return out.String()
}

func TestSnapshots(t *testing.T) {
	for _, name := range []string{"trees", "errors", "leftout"} {
		snapshot(t, "testdata/"+name+".txtar", func(source string) string {
			got := show(source)
			if crlf := show("\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")); crlf != got {
				t.Errorf("with CRLF and a byte-order mark, got\n%swant\n%s", crlf, got)
			}
			return got
		})
	}
}

func TestPrecedence(t *testing.T) {
	for source, want := range map[string]string{
		"a - b - c * d mod e":          "(- (- a b) (mod (* c d) e))",
		"a ** b lsl c *. d":            "(*. (** a (lsl b c)) d)",
		"a ^ b @ c :: d + e :: f":      "(^ a (@ b (cons c (cons (+ d e) f))))",
		"a |> f = b >>= g @@ h":        "(>>= (= (|> a f) b) (@@ g h))",
		"a || b || c && d && e < f":    "(|| a (|| b (&& c (&& d (< e f)))))",
		"a := b, c || d, e":            "(:= a (tuple b (|| c d) e))",
		"- f x ** 2":                   "(** (~- (f x)) 2)",
		"f -1 - -1 -. -. x":            "(-. (- (- f 1) -1) (~-. x))",
		"- (1) + -. 2. + -. 3 + +x":    "(+ (+ (+ -1 -2f) (~-. 3)) (~+ x))",
		"f !a.b c.(0).[1] M.x.N.y":     "(f (field (! a) b) (String.get (Array.get c 0) 1) (field M.x N.y))",
		"f a ## b.c":                   "(f (## a (field b c)))",
		"Some x :: f None y":           "(cons (Some x) (f None y))",
		"assert a && b":                "(&& (assert a) b)",
		"if a then b, c; d":            "(block (if [a (tuple b c)]) d)",
		"1 + if a then b else c + d":   "(+ 1 (if [a b] (+ c d)))",
		"if a then if b then c else d": "(if [a (if [b c] d)])",
		"a + let x = b in c; d":        "(+ a (block (let [x b]) c d))",
		"[fun x -> a; b]":              "(list (fun x (block a b)))",
		"[if a then b; c, d;]":         "(list (if [a b]) (tuple c d))",
		"a + b [@x] * c":               "(* (+ a b) c)",

		"match a with b -> match c with d -> e | f -> g": "(match a [b (match c [d e] [f g])])",
		"function A B x :: y, z | w as v, u -> 0":        "(function [(tuple (alias (or (tuple (cons (A (B x)) y) z) w) v) u) 0])",
		"function exception A | exception B x -> 0":      "(function [(or (exception A) (exception (B x))) 0])",

		"(x : a * b list -> l:c -> ?m:(d, 'e) M.t -> _)": "(annotated x (typearrow (typetuple a (list b)) " +
			"(typearrow ~l: c (typearrow ?m: (M.t d 'e) _))))",
	} {
		if got := show(source); got != want+"\n" {
			t.Errorf("%s\n got %swant %s", source, got, want)
		}
	}
}

func TestLiterals(t *testing.T) {
	for source, want := range map[string]string{
		"9223372036854775807": "9223372036854775807", "-9223372036854775808": "-9223372036854775808",
		"0xFFFF_FFFF_FFFF_FFFF": "-1", "-0x10": "-16", "0o17": "15", "0b1_01": "5", "0_17": "17", "1__0_": "10",
		"1.": "1f", "1e3": "1000f", "1_0.2_5E-1": "1.025f", "0x1.8p1": "3f", "0xA.8": "10.5f", "1e999": "+Inff", "-0.": "-0f",
		`'a'`: "#97", `'\''`: "#39", `'"'`: "#34", `'\255'`: "#255", `'\xfF'`: "#255", `'\o101'`: "#65", "'\r\n'": "#10",
		`"\\\"\'\n\t\b\r\ \065\x41\u{20AC}é"`: `"\\\"'\n\t\b\r AA€é"`, "\"a\\\r\n \tb\r\nc\rd\"": `"ab\nc\rd"`,
		"{|a\\n\r\n\"|}": `"a\\n\n\""`, "{x|a|}|x}": `"a|}"`,
		"(* \xff (* \"*)\" '\"' it's {|*)|} *) *) true": "true", "#!/bin/tarry\nbegin end": "()",
	} {
		if got := show(source); got != want+"\n" {
			t.Errorf("%q: got %swant %s", source, got, want)
		}
	}
}

func TestUnreadable(t *testing.T) {
	for source, code := range map[string]string{
		"\xff\xfel\x00": "encoding", "l\x00e\x00": "encoding", "\"a\xe9\"": "encoding", "{|\xe9|}": "encoding",
		"'\xe9'": "encoding", "a \xe9": "encoding", "a\u00a0b": "stray-character", "a \x00": "stray-character",
		"9223372036854775808": "integer-range", "-9223372036854775809": "integer-range",
		"0x1_0000_0000_0000_0000": "integer-range", "0b12": "bad-number", "0x": "bad-number", "1e+": "bad-number",
		`"\256"`: "bad-escape", `"\u{d800}"`: "bad-escape", `'\u{41}'`: "bad-escape", `"\`: "unclosed-string",
		strings.Repeat(" ", MaxSource+1): "source-limit",
	} {
		if _, errors := parse(source); len(errors) != 1 || errors[0].Code != code {
			t.Errorf("%.30q: got %v, want one %s", source, errors, code)
		}
	}
}

func TestSpans(t *testing.T) {
	module, _ := parse("let f x = (x + 1) * g (1, 2) (* done *)")
	product := module.Items[0].(*Let).Bindings[0].Body.(*Fun).Body.(*Apply)
	pair := product.Args[1].Value.(*Apply).Args[0].Value
	for want, node := range map[string]Expr{"(x + 1) * g (1, 2)": product, "x + 1": product.Args[0].Value, "(1, 2)": pair} {
		if got := node.Where().Text(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A shape is a source in which open and close are repeated.
type shape struct{ before, open, middle, close string }

func (s shape) times(n int) string {
	return s.before + strings.Repeat(s.open, n) + s.middle + strings.Repeat(s.close, n)
}

func TestNesting(t *testing.T) {
	for _, s := range []shape{
		{"let f x = ", "(", "x", ")"}, {"", "[", "", "]"}, {"", "(x + ", "x", ")"}, {"", "(", "x", " + x)"},
		{"", "x + ", "x", ""}, {"", "x :: ", "x", ""}, {"", "f (", "x", ")"}, {"f", " x", "", ""}, {"x", ".a", "", ""},
		{"", "- ", "x", ""}, {"", "! ", "x", ""}, {"", "fun x -> ", "x", ""}, {"fun", " x", " -> x", ""},
		{"", "let x = ", "x", " in x"}, {"", "let* x = x in ", "x", ""}, {"", "if x then ", "x", ""},
		{"", "(", "x", "; x)"}, {"", "{a = ", "x", "}"}, {"", "x [@a ", "x", "]"}, {"", "M.(", "x", ")"},
		{"let ", "A ", "x = x", ""}, {"let x", " as x", " = x", ""}, {"let ", "_ :: ", "x = x", ""},
		{"type t = a", " list", "", ""}, {"type t = ", "a -> ", "a", ""}, {"type t = ", "(", "a", ")"},
		{"", "module M = struct ", "", " end"}, {"open ", "F (", "M", ")"},
	} {
		if _, errors := parse(s.times(990)); errors != nil {
			t.Errorf("%v: refused below the limit: %v", s, errors)
		}
		if _, errors := parse(s.times(20_000)); len(errors) != 1 || errors[0].Code != "nesting-limit" {
			t.Errorf("%v: got %v past the limit", s, errors)
		}
	}
	chainsOfChains := shape{"", "(", "x", strings.Repeat(" + x", 100) + ")"}
	if _, errors := parse(chainsOfChains.times(100)); len(errors) != 1 || errors[0].Code != "nesting-limit" {
		t.Errorf("got %v for a deep tree made of short chains", errors)
	}
}

func TestLongThingsStayFlat(t *testing.T) {
	for _, s := range []shape{
		{"[", "1 + 1; ", "]", ""}, {"[|", "f x; ", "|]", ""}, {"", "f x; ", "x", ""}, {"", "let x = f x in ", "x", ""},
		{"", "let x = 1 in f x; ", "x", ""}, {"function", " | A x -> f x", "", ""}, {"function 0", " | 1", " -> x", ""},
		{"", "if x then y else ", "z", ""}, {"", "let x = 1\n", "", ""}, {"type t =", " | A of a list", "", ""},
	} {
		module, errors := parse(s.times(20_000))
		if h := height(reflect.ValueOf(module), func(diag.Span) {}); errors != nil || h > 10 {
			t.Errorf("%v: height %d, errors %v", s, h, errors)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"trees", "errors", "leftout"} {
		archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			source, _, _ := strings.Cut(string(file.Data), "==>\n")
			f.Add(source)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		module, errors := parse(source)
		for _, d := range errors {
			diag.Render(io.Discard, d, false)
		}
		height(reflect.ValueOf(module), func(s diag.Span) {
			if s.File == nil || s.Start > s.End || int(s.End) > len(s.File.Text) {
				t.Fatalf("a node is at %d to %d", s.Start, s.End)
			}
		})
	})
}

func BenchmarkParse(b *testing.B) {
	file := diag.NewFile("a.ml", strings.Repeat(`
(* Adds up what is due. *)
let rec total ?(rate = 20) lines =
  match lines with
  | [] -> 0
  | { cents; quantity; _ } :: rest -> let due = cents * quantity in Int.max 0 due + total ~rate rest
`, 1000))
	b.SetBytes(int64(len(file.Text)))
	b.ReportAllocs()
	for b.Loop() {
		if _, errors := Parse(file); errors != nil {
			b.Fatal(errors)
		}
	}
}
