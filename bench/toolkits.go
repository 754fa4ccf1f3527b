package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/faust"
	"github.com/tarry/tarry/internal/prove"
	"github.com/tarry/tarry/lambda"
	"github.com/tarry/tarry/theory"
)

// A chore is a tool, and a template for its input, which is written as a shape's is.
type chore struct {
	name     string
	usual    int
	tool     func(ctx context.Context, input string) error
	template string
}

const (
	naturals = "type nat = Z | S of nat\n"
	numeral  = `(\n s z. s (n s z)) (\s z. «s (»z«)»)`
)

var chores = []chore{
	{"prove: laws of arithmetic", 20, proveAll, "«let f# x = if x > # then x - 1 else x\nlet[@law] l# x = f# x <= x\n»"},
	{"prove: laws by induction", 5, proveAll, "«let rec f# = function [] -> 0 | x :: rest -> (x * #) + f# rest\n" +
		"let[@law] l# xs = f# (List.rev xs) = f# xs\n»"},
	{"prove: rungs of an else-if", 30, proveAll, "let f x = «if x < #00 then # else » 0\nlet[@law] l x = f x >= 0"},
	{"prove: items of a table", 30, proveAll, "let[@law] l x = if List.mem x [«#;»] then x >= 0 else true"},
	{"prove: laws of one function", 20, proveAll, "let f x = if x > 0 then x - 1 else x\n«let[@law] l# x = f x <= x + #\n»"},
	{"prove: arms on strings", 30, proveAll, "let f = function «\"k#\" -> # | » _ -> 0\nlet[@law] l x = f x >= 0"},
	{"specialize: discounts", 1000, specializeExample("rules.ml", "discounts"),
		`[«{"if": {"Any": [{"Cents_over": #}, "Member"]}, "cut": {"Cents": #}},» {"if": "Member", "cut": {"Cents": 1}}]`},
	{"specialize: stack code, by fours", 100, specializeExample("stack.ml", "code"),
		`[«{"Load": 0}, {"Push": #}, "Add", {"Store": 0},» {"Load": 0}, "Halt"]`},
	{"theory: definitions", 2000, checkTheory, "def d0 : Nat = 0\n«def d$ : Nat = suc(d#)\n»"},
	{"theory: types", 500, checkTheory,
		"«check type :> T#\ncheck T# :> a\ncheck T# :> b(x : T#)\nelim T#.size <: Nat beta a ~> 0 beta b(x) ~> suc(x.size)\n»"},
	{"lambda: a numeral, by need", 20_000, normalizeBy(lambda.Need), numeral},
	{"lambda: a numeral, by UNP", 20_000, normalizeBy(lambda.UNP), numeral},
	{"lambda: a numeral, by ONP", 20_000, normalizeBy(lambda.ONP), numeral},
	{"lambda: a numeral, by LLL", 20_000, normalizeBy(lambda.LLL), numeral},
	{"faust: certifying layers of g(g(x))", 30, runFaust(faust.Certify),
		naturals + "let f0(x) = S(x)\n«let f$(x) = f#(f#(x))\n»let main(x) = f0(x)"},
	{"faust: 10,000 times a number", 10, runFaust(faust.Memoised), naturals +
		"let add(x,y) = match x with Z -> y | S(p) -> S(add(p,y))\n" +
		"let mul(x,y) = match x with Z -> Z | S(p) -> add(y,mul(p,y))\nlet main(x) = mul(«S(»Z«)»,mul(x,x))"},
}

// toolkitsSuite times each tool from its text to its answer, on an input of a usual size and of ten times that.
func toolkitsSuite(s settings) error {
	printHeading("Job", "Size", "ms", "MB", "Ten times: ms", "MB", "Growth")
	for _, c := range chores {
		if !s.only.MatchString(c.name) {
			continue
		}
		row, seconds := []string{c.name, fmt.Sprint(c.usual)}, []float64{}
		for _, size := range []int{c.usual, 10 * c.usual} {
			input := string(expand(c.template, size))
			took, allocated, err := timeCompiling(s, func() error { return c.tool(context.Background(), input) })
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			row = append(row, result{Took: took}.String(), fmt.Sprintf("%.1f", float64(allocated)/1e6))
			seconds = append(seconds, took.Seconds())
		}
		printRow(append(row, fmt.Sprintf("%.1f", seconds[1]/seconds[0]))...)
	}
	return nil
}

func proveAll(ctx context.Context, source string) error {
	claims, err := compile.Laws(ctx, "laws.ml", []byte(source), nil)
	if err != nil {
		return err
	}
	report, err := prove.Laws(ctx, claims, prove.Options{})
	if err != nil {
		return err
	}
	for _, law := range report.Laws {
		if law.Verdict != prove.Proved {
			return fmt.Errorf("%s is %s", law.Name, law.Verdict)
		}
	}
	return nil
}

func specializeExample(file, parameter string) func(context.Context, string) error {
	return func(ctx context.Context, static string) error {
		source, err := os.ReadFile("../examples/specialize/" + file)
		if err != nil {
			return err
		}
		general, err := tarry.Compile(ctx, file, source, tarry.Options{Unbounded: true})
		if err == nil {
			_, err = general.Specialize(ctx, "main", map[string]any{parameter: json.RawMessage(static)})
		}
		return err
	}
}

func checkTheory(ctx context.Context, text string) error {
	return new(theory.Theory).AddRules(ctx, "chore.theory", "import standard\n"+text, theory.Options{})
}

func normalizeBy(engine lambda.Engine) func(context.Context, string) error {
	return func(ctx context.Context, text string) error {
		terms, err := lambda.Parse("chore.lam", text)
		if err == nil {
			_, err = terms[0].Normalize(ctx, engine, lambda.Options{})
		}
		return err
	}
}

// runFaust gives a program the number 100.
func runFaust(phases faust.Phases) func(context.Context, string) error {
	return func(ctx context.Context, source string) error {
		hundred := strings.NewReader(string(expand("«S(»Z«)»", 100)))
		options := faust.Options{Phases: phases, MaxSteps: 1e9, MaxMemory: 256 << 20}
		return faust.Run(ctx, diag.NewFile("chore.ml", source), hundred, io.Discard, options)
	}
}
