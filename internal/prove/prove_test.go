package prove

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/machine/agree"
	"github.com/tarry/tarry/internal/prove/logic"
	"github.com/tarry/tarry/internal/prove/refute"
	"github.com/tarry/tarry/theory"
)

var (
	mutants  = flag.Int("mutants", 2, "how many false mutants of each file are sought")
	programs = flag.Int("programs", 20, "how many random programs are translated")
	corpus   = flag.String("corpus", "", "a pattern for more files of true laws to mutate")
)

var trueLaws = []string{
	"testdata/lists.ml", "testdata/data.ml", "testdata/rules.ml", "testdata/counting.ml", "testdata/maps.ml",
	"testdata/products.ml", "testdata/stages.ml", "testdata/trees.ml", "testdata/library.ml",
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func compiled(t *testing.T, source string) *compile.Claims {
	t.Helper()
	claims, err := compile.Laws(t.Context(), "laws.ml", []byte(source), nil)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, source)
	}
	return claims
}

func translate(t *testing.T, claims *compile.Claims) *session {
	t.Helper()
	s := newSession(t.Context(), claims.Proving)
	if s.refusal != nil {
		t.Fatalf("%v\nin:\n%s", s.refusal, claims.Proving.Laws[0].Span.File.Text)
	}
	return s
}

func settle(t *testing.T, source string) *Report {
	t.Helper()
	report, err := Laws(t.Context(), compiled(t, source), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTrueLawsAreProved(t *testing.T) {
	t.Parallel()
	for _, path := range trueLaws {
		report := settle(t, read(t, path))
		for _, r := range report.Laws {
			if r.Verdict != Proved {
				t.Errorf("%s is %s: %s%s", r.Name, r.Verdict, r.Reason, r.Stuck)
			}
		}
		var kernel theory.Theory
		if err := errors.Join(kernel.AddRules(t.Context(), "theory", report.Theory, theory.Options{}),
			kernel.AddTerms(t.Context(), "terms", report.Terms, theory.Options{})); err != nil {
			t.Errorf("what is emitted for %s does not check: %v", path, err)
		}
	}
}

func TestCounterexamplesAreSmallest(t *testing.T) {
	for law, want := range map[string]string{
		"x = x < 4321":                      "x = 4321",
		"x = x * 7 < 100_000":               "x = 14286",
		"a b = not (a > 900 && b = a + 17)": "a = 901; b = 918",
		"a b = not (3 * a + 7 * b = 100_003 && a > 31_500 && b > 777)":   "a = 31519; b = 778",
		"xs = List.fold_left ( + ) 0 xs <> 77_777 + 11 * List.length xs": "xs = [77788]",
		"xs = List.rev xs = xs":                 "xs = [0; 1]",
		"xs = List.length xs < 9":               "xs = [0; 0; 0; 0; 0; 0; 0; 0; 0]",
		"s = s <> \"root\"":                     `s = "root"`,
		"s = not (String.contains s '@')":       `s = "@"`,
		"c = c <> 'Q'":                          "c = 'Q'",
		"x = x *. x < 9.":                       "x = 3.",
		"(o : (bool * unit) option) = o = None": "o = Some (false, ())",
		"a = Array.length a < 2":                "a = [|0; 0|]",
		"p x y = p (x + 0) = (p y : bool)":      "p = function 1 -> true | _ -> false; x = 0; y = 1",
		"() = 1 + 1 = 3":                        "arg1 = ()",
	} {
		var got []string
		for _, b := range settle(t, "let[@law] l "+law).Laws[0].Counterexample {
			got = append(got, b.Name+" = "+b.ML)
		}
		if text := strings.Join(got, "; "); text != want {
			t.Errorf("%s: %s", law, text)
		}
	}
}

// Each of these is false of some input, and would be proved if the translation took the obvious course.
func TestWhatIsNeverProved(t *testing.T) {
	for _, source := range []string{
		"let[@law] l (x : float) = x = x",
		"let[@law] l (x : float list) = x = x",
		"module M = Map.Make (Float) let[@law] l (m : float M.t) = m = m",
		"let[@law] l n = try 1 / n = 1 / n with Division_by_zero -> n <> n",
		"let[@law] l n = Int.wrapping_add n 1 > n",
		"let rec f n = if n = 123_456_789 then f n + 1 else 0 let[@law] l n = f (n * n) = 5",
		"type t = T of t let rec make n : t = make n let[@law] l n = if n * n = 1_522_756 then n < 0 else make n = make n",
		`external next : unit -> int = "next" let[@law] l () = next () = next ()`,
		"let rec f n = if n = 0 then 0 else f (n + 0) + 1 let[@law] l n = f n = 5",
		"let rec f n = if n <= 0 then 0 else f (n + 1) + 1 let[@law] l n = f n = 5",
		"let[@law] l c = Json.encode c = Json.encode (Char.code c)",
		"let[@law] l (a : int) b c = List.sort (fun _ _ -> 1) [ a; b; c ] = [ c; b; a ]",
		"let[@law] l (a : int) b c = List.sort (fun x y -> if x = y then 0 else -1) [ a; b; c ] = [ a; b; c ]",
		"module M = Map.Make (Float) let[@law] l k (m : int M.t) = M.mem k (M.add k 1 m) && k = k",
		"module M = Map.Make (Int) let[@law] l j k m = M.bindings (M.add j 1 (M.add k 2 m)) = M.bindings (M.add k 2 (M.add j 1 m))",
		"let[@law] l (a : Decimal.t) b = if a = b then Decimal.to_string a = Decimal.to_string b else true",
		"let[@law] l (a : Decimal.t) b = if List.mem [ a ] [ [ b ] ] then Decimal.to_string a = Decimal.to_string b else true",
		"let[@law] l (a : float array) = a = a",
		"module M = Map.Make (Int) let[@law] l j k = if j <> k then fst (List.hd (M.bindings (M.add j 1 (M.singleton k 2)))) = j else true",
		"let[@law] l a b = a ^ b = b ^ a",
		"let[@law] l a b = if a >= 0 then a * b >= 0 else true",
	} {
		if s := translate(t, compiled(t, source)); s.prove(s.claims[0][0]) {
			t.Errorf("proved %s", source)
		}
	}
}

func TestStuckGoalCanBePasted(t *testing.T) {
	t.Parallel()
	const program = `module M = Map.Make (String)
let rec cubes = function [] -> 0 | x :: rest -> (x * x * x) - x + cubes rest
let count n = let rec loop n k = if n land 1 = 0 then k else loop (n lsr 1) (k + 1) in loop n 0
`
	for _, law := range []string{
		"xs = cubes xs mod 6 = 0",
		"n = count n >= 0",
		"(m : int M.t) = List.length (M.bindings m) = M.cardinal m",
		"s = String.length (String.trim s) <= String.length s",
	} {
		open := settle(t, program+"let[@law] l "+law).Laws[0]
		if open.Verdict != Open || !strings.Contains(open.Stuck, "l_step") {
			t.Fatalf("%s is %s, stuck on %s", law, open.Verdict, open.Stuck)
		}
		compiled(t, program+open.Stuck)
	}
}

func TestEarlierLawsHelp(t *testing.T) {
	const program = `let rec spin n xs = match (n, xs) with _ :: n, x :: rest -> spin n (rest @ [ x ]) | _ -> xs
`
	const lemma = "let[@law] general xs ys = spin xs (xs @ ys) = ys @ xs\n"
	const law = "let[@law] l (xs : int list) = spin xs xs = xs"
	report := settle(t, program+lemma+law+" [@@by use general]")
	_, proof, _ := strings.Cut(report.Terms, "def general_proof_2 ") // its instance at int
	if r := report.Laws[1]; r.Verdict != Proved || !strings.Contains(proof, "general_proof_2") {
		t.Errorf("the law is %s, by\n%s", r.Verdict, proof)
	}
}

func TestRandomProgramsAreAdmitted(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*programs) {
		claims := compiled(t, agree.Generate(seed, agree.Whole)+"\nlet[@law] l () = Some (main ()) <> None")
		s := translate(t, claims)
		if c := s.claims[0][0]; c.statement != nil && !s.prove(c) && c.reason != "" {
			t.Errorf("seed %d: %s", seed, c.reason)
		}
	}
}

func TestRandomTypesAreAdmitted(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	fields := []string{"int", "a", "b", "a list", "b option", "(string * a) list", "(a * b)", "a list list", "b M.t", "a array"}
	for range 3 * *programs {
		source := "module M = Map.Make (Int)"
		for _, name := range []string{"type a =", "and b ="} {
			source += "\n" + name
			for range 1 + random.IntN(3) {
				source += fmt.Sprintf(" | C%d of %s", len(source), fields[random.IntN(len(fields))])
				for range random.IntN(3) {
					source += " * " + fields[random.IntN(len(fields))]
				}
			}
		}
		translate(t, compiled(t, source+"\nlet[@law] l (x : a) (y : b) = true"))
	}
}

func TestCancellation(t *testing.T) {
	claims := compiled(t, read(t, trueLaws[0]))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Laws(ctx, claims, Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

var (
	lawText = regexp.MustCompile(`(?m)^let\[@law\].*\n(  .*\n)*`)
	mutable = regexp.MustCompile(`<=|>=|<>|&&|\|\||[\w']+| [<>+-] `)
	swaps   = map[string][]string{
		"<=": {"<", ">="}, ">=": {">", "<="}, "<>": {"="}, " < ": {" <= "}, " > ": {" >= "}, " + ": {" - "}, " - ": {" + "},
		"&&": {"||"}, "||": {"&&"}, "true": {"false"}, "false": {"true"}, "0": {"1"}, "1": {"0", "2"}, "2": {"3"}, "50": {"49"},
	}
)

// mutate changes an operator or a constant, or puts for a name another from the same line.
func mutate(random *rand.Rand, source string) string {
	places := mutable.FindAllStringIndex(source, -1)
	at := places[random.IntN(len(places))]
	options := swaps[source[at[0]:at[1]]]
	if options == nil {
		line, _, _ := strings.Cut(source[strings.LastIndex(source[:at[0]], "\n")+1:], "\n")
		options = mutable.FindAllString(line, -1)
	}
	return source[:at[0]] + options[random.IntN(len(options))] + source[at[1]:]
}

// The prover alone, without the tests that go before it, must fail on every mutant that those refute. It must not
// even find a proof for the kernel to turn down.
func TestNoFalseLawIsProved(t *testing.T) {
	t.Parallel()
	more, _ := filepath.Glob(*corpus)
	total := 0
	for _, path := range append(more, trueLaws...) {
		source, random, refuted := read(t, path), rand.New(rand.NewPCG(3, 4)), 0
		tried := map[string]bool{}
		for attempts := 0; refuted < *mutants && attempts < 200**mutants; attempts++ {
			definitions, laws := lawText.ReplaceAllString(source, ""), lawText.FindAllString(source, -1)
			law := laws[random.IntN(len(laws))]
			mutant := definitions + mutate(random, law)
			if random.IntN(4) == 0 {
				mutant = mutate(random, definitions) + law
			}
			if !tried[mutant] {
				tried[mutant] = true
				refuted += checkMutant(t, mutant)
			}
		}
		if total += refuted; refuted == 0 && slices.Contains(trueLaws, path) {
			t.Errorf("no mutant of %s was refuted", path)
		}
	}
	t.Log(total, "false laws")
}

func checkMutant(t *testing.T, source string) (refuted int) {
	claims, err := compile.Laws(t.Context(), "mutant.ml", []byte(source), nil)
	if err != nil {
		return 0
	}
	tester, err := refute.New(claims.Testing.Program)
	if err != nil {
		t.Fatal(err)
	}
	s := translate(t, claims)
	for i, law := range claims.Testing.Laws {
		if outcome, _ := tester.Search(t.Context(), law); outcome.Counterexample != nil {
			refuted++
			if c := s.claims[i][0]; c.statement != nil && (s.prove(c) || c.reason != "") {
				t.Errorf("%s is false, yet a proof was found (%s) in:\n%s", law.Name, c.reason, source)
			}
		}
	}
	return refuted
}

func randomValue(th *logic.Theory, random *rand.Rand, s *logic.Sort, depth int) *logic.Term {
	switch {
	case s == th.Int:
		return th.Integer(random.Int64N(15) - 5)
	case s == th.String:
		return th.Literal(s, nil, []string{"", "a", "b", "ab\n\xff"}[random.IntN(4)])
	case depth <= 0 && s.Recursive:
		return s.Default
	}
	c := s.Cases[max(random.IntN(len(s.Cases)), random.IntN(len(s.Cases)))]
	var fields []*logic.Term
	for _, field := range c.Params {
		fields = append(fields, randomValue(th, random, field, depth-1))
	}
	return th.Apply(c, fields...)
}

func evaluate(th *logic.Theory, t *logic.Term) *logic.Term {
	for i, arg := range t.Args {
		if t = th.With(t, i, evaluate(th, arg)); t.Is(logic.Conditional) {
			break
		}
	}
	if next := th.Unfold(t); next != nil {
		return evaluate(th, next)
	}
	return t
}

// shown returns a closed term as ML.
func shown(th *logic.Theory, t *logic.Term) string {
	_, text, _ := strings.Cut(th.Show("l", logic.Statement{Claim: logic.Equation{Left: t, Right: th.True}}), "\n")
	return text[2:]
}

// A random call and its result make an equation, which must hold by computation in the kernel, and on the machine.
func TestTranslationAgreesWithTheMachine(t *testing.T) {
	source, random := read(t, "testdata/calls.ml"), rand.New(rand.NewPCG(5, 6))
	s := translate(t, compiled(t, source))
	calls, _, _ := strings.Cut(source, "let[@law]")
	for _, instances := range s.claims {
		law := instances[0].statement
		_, written, _ := strings.Cut(source, "let[@law] "+instances[0].law.Name+" ")
		written, _, _ = strings.Cut(written, "\n")
		params, call, _ := strings.Cut(written[:strings.LastIndex(written, " = ")], " = ")
		for range 25 {
			var args []*logic.Term
			applied := fmt.Sprintf("(fun %s -> %s)", params, call)
			for _, v := range law.Vars {
				args = append(args, randomValue(s.Theory, random, v.Sort, 5))
				applied += " (" + shown(s.Theory, args[len(args)-1]) + ")"
			}
			left := s.Replace(law.Claim.Left, law.Vars, args)
			result := evaluate(s.Theory, left)
			w := logic.Writer{Theory: s.Theory}
			w.Print("def % : % = refl\n", logic.Text(s.Name("call")), logic.Equation{Left: left, Right: result})
			if err := s.accept(w.String()); err != nil || result.IsCall() {
				t.Fatalf("%s: %v", applied, err)
			}
			calls += fmt.Sprintf("let[@law] l () = %s = (%s)\n", applied, shown(s.Theory, result))
		}
	}
	claims := compiled(t, calls)
	tester, err := refute.New(claims.Testing.Program)
	if err != nil {
		t.Fatal(err)
	}
	for _, law := range claims.Testing.Laws {
		if outcome, _ := tester.Search(t.Context(), law); outcome.Counterexample != nil || outcome.Cases == 0 {
			t.Errorf("the machine disagrees: %s", strings.Split(calls, "\n")[law.Span.Position().Line-1])
		}
	}
}
