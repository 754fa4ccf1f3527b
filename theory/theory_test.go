package theory

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tarry/tarry/internal/diag"
)

var update = flag.Bool("update", false, "rewrite the snapshots")

func load(t testing.TB, rules string) *Theory {
	t.Helper()
	var th Theory
	if err := th.AddRules(t.Context(), "test.theory", rules, Options{}); err != nil {
		t.Fatal(err)
	}
	return &th
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

// Each eval in accepted.theory is followed by a comment that gives its normal form.
func TestAccepted(t *testing.T) {
	text := readFile(t, "accepted.theory")
	var want []string
	for line := range strings.Lines(text) {
		if _, result, found := strings.Cut(line, "-- is "); found {
			want = append(want, strings.TrimSpace(result))
		}
	}
	for name, variant := range map[string]struct {
		text    string
		develop func(string)
	}{
		"evaluated": {text, nil},
		"developed": {text, func(string) {}},
		"CRLF":      {"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), nil},
	} {
		var got []string
		options := Options{Develop: variant.develop, Result: func(term string) { got = append(got, term) }}
		if err := new(Theory).AddRules(t.Context(), name, variant.text, options); err != nil {
			t.Fatal(err)
		}
		if strings.Join(got, "\n") != strings.Join(want, "\n") {
			t.Errorf("%s gives\n%s\nand not\n%s", name, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

// Each file in refused.txtar is named for the code of its error.
func TestRefused(t *testing.T) {
	var shown strings.Builder
	for _, file := range txtar.Parse([]byte(readFile(t, "refused.txtar"))).Files {
		th := load(t, "import arithmetic")
		add := th.AddRules
		if strings.HasSuffix(file.Name, ".terms") {
			add = th.AddTerms
		}
		err := add(t.Context(), file.Name, string(file.Data), Options{Steps: 100_000})
		list, _ := errors.AsType[diag.List](err)
		if want, _, _ := strings.Cut(file.Name, "/"); codeOf(err) != want {
			t.Errorf("%s: %s, %v", file.Name, codeOf(err), err)
			continue
		}
		diag.Render(&shown, list[0], false)
		shown.WriteString("\n")
	}
	if *update {
		if err := os.WriteFile("testdata/refused.golden", []byte(shown.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if shown.String() != readFile(t, "refused.golden") {
		t.Errorf("the errors have changed; see them with -update")
	}
}

func TestRefusedBlockLeavesNothing(t *testing.T) {
	th := load(t, standard)
	for _, bad := range []string{"check type :> D check D :> d(f : D -> D)", "elim Nat.spin <: Empty beta zero ~> self.spin"} {
		if th.AddRules(t.Context(), "bad", bad, Options{}) == nil {
			t.Fatal("accepted", bad)
		}
	}
	if err := th.AddTerms(t.Context(), "after", "reject (D : U0) reject (0 : Nat).spin", Options{}); err != nil {
		t.Error(err)
	}
}

func TestRawDefinitionsProveNothing(t *testing.T) {
	th := load(t, standard)
	if err := th.AddTerms(t.Context(), "raw", "def lie : Empty = 0", Options{Raw: true}); err != nil {
		t.Fatal(err)
	}
	if err := th.AddTerms(t.Context(), "checked", "def used : Empty = lie", Options{}); codeOf(err) != "ill-typed" {
		t.Error(err)
	}
}

const noBudget = 1 << 62

func TestOmegasAreRejectedAndHalt(t *testing.T) {
	const n, all = "(Nat -> Nat)", "((A : U0) -> A)"
	refuelling := "(fun x => (x : " + n + " -> Nat) x)"
	impredicative := "(fun A x => x (" + all + " -> Nat) x)"
	cast := func(from, to, value string) string {
		return fmt.Sprintf("(refl : Id(U0, %s, %s)).J(T _ => T, %s)", from, to, value)
	}
	throughJ := "(fun x => " + cast("Nat", n, "x") + " x : " + n + ")"
	omegas := []string{
		"(" + refuelling + " : " + n + " -> Nat) " + refuelling,
		throughJ + " " + cast(n, "Nat", throughJ),
		"(fun x => x (" + all + " -> Nat) x : " + all + " -> Nat) " + impredicative,
	}
	for _, typ := range []string{
		"Nat", "U0", n, n + " -> Nat", n + " -> " + n, "(" + n + " -> Nat) -> Nat", all, all + " -> " + all,
	} {
		omegas = append(omegas, "(fun x => x x : "+typ+") (fun x => x x)")
	}
	th := load(t, standard)
	for _, omega := range omegas {
		if err := th.AddTerms(t.Context(), "omega", "reject "+omega, Options{Steps: noBudget}); err != nil {
			t.Errorf("%s: %v", omega, err)
		}
		if err := th.AddTerms(t.Context(), "omega", "eval "+omega, Options{Raw: true, Steps: noBudget}); err != nil {
			t.Errorf("%s: %v", omega, err)
		}
	}
	endless := Options{Raw: true, Steps: 100_000, Develop: func(string) {}}
	if err := th.AddTerms(t.Context(), "omega", "eval "+omegas[0], endless); codeOf(err) != "undecided" {
		t.Errorf("the developments of the omega that refuels came to an end: %v", err)
	}
}

func TestParadox(t *testing.T) {
	paradox := readFile(t, "paradox.terms")
	if err := load(t, standard).AddTerms(t.Context(), "paradox", paradox, Options{}); codeOf(err) != "ill-typed" {
		t.Errorf("checked: %v", err)
	}
	raw := Options{Raw: true, Steps: noBudget}
	if err := load(t, standard).AddTerms(t.Context(), "paradox", paradox+"eval absurdity", raw); err != nil {
		t.Errorf("raw: %v", err)
	}
	// The control: it is the level tests that reject it, and that stop it.
	th, lax := load(t, standard), Options{Steps: 300_000, impredicative: true}
	if err := th.AddTerms(t.Context(), "paradox", paradox, lax); err != nil {
		t.Fatalf("with U0 : U0: %v", err)
	}
	if err := th.AddTerms(t.Context(), "paradox", "eval absurdity", lax); codeOf(err) != "undecided" {
		t.Errorf("evaluated with U0 : U0: %v", err)
	}
}

func TestLimits(t *testing.T) {
	const loop = "(1000000 : Nat).rec(_ => Bool, true, _ b => b)"
	th := load(t, "import arithmetic")
	for text, want := range map[string]string{
		"eval " + loop: "nested calls",
		"eval (40 : Nat).rec(_ => Int, #3, _ n => n.mul(n))":                 "steps",
		"eval (60 : Nat).rec(_ => String, \"a\", _ s => s.append(s)).length": "steps",
		"eval " + strings.Repeat("(", 20_000):                                "10000 levels",
		"eval x" + strings.Repeat(".fst", 20_000):                            "10000 levels",
		"eval (9999999999 : Nat)":                                            "past the limit",
		strings.Repeat(" ", MaxFile+1):                                       "16 MiB",
	} {
		err := th.AddTerms(t.Context(), "big", text, Options{Steps: 5_000_000})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: %v", text, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := th.AddTerms(ctx, "cancelled", "eval "+loop, Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestADefinitionKeepsLittleOfItsNumeral(t *testing.T) {
	th := load(t, standard+`
		elim Nat.plus(m : Nat) <: Nat
		  beta zero ~> m
		  beta suc(n) ~> suc(n.plus(m))
		def n : Nat = 100000`)
	err := th.AddTerms(t.Context(), "sum", `def same : Id(Nat, n.plus(3), suc(suc(suc(n)))) = refl
		reject (refl : Id(Nat, n.plus(1), n))`, Options{})
	kept := 0
	for v := th.symbols["n"].definition.value.settled(); len(v.fields) > 0; v = v.fields[0].settled() {
		kept++
	}
	if err != nil || kept > keptSucs {
		t.Errorf("it keeps %d sucs, and gave %v", kept, err)
	}
}

func TestLargeNumeralsAreNotSpeltOut(t *testing.T) {
	th, shown := load(t, standard), ""
	few := Options{Steps: 100, Result: func(term string) { shown = term }}
	err := th.AddTerms(t.Context(), "big", `def n : Nat = 2000000000
		def same : Id(Nat, suc(n), 2000000001) = refl
		reject (refl : Id(Nat, 40000000, 40000001))
		reject (40000000 : List(Nat))
		eval (suc(n) : Nat)`, few)
	if err != nil || shown != "2000000001" {
		t.Errorf("got %q and %v", shown, err)
	}
}

func FuzzFile(f *testing.F) {
	f.Add(strings.TrimPrefix(readFile(f, "accepted.theory"), "import arithmetic"))
	for _, file := range txtar.Parse([]byte(readFile(f, "refused.txtar"))).Files {
		f.Add(string(file.Data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		shown, prelude := func(string) {}, "import standard"
		if strings.Contains(text, "Int") { // which takes most of the time
			prelude = "import arithmetic"
		}
		for _, options := range []Options{{}, {Raw: true}, {Raw: true, Develop: shown}} {
			th := load(t, prelude)
			add := th.AddTerms
			if options.Steps, options.Result = 20_000, shown; !options.Raw {
				add = th.AddRules
			}
			if failure, ok := errors.AsType[*Error](add(t.Context(), "fuzz", text, options)); ok && failure.Line < 1 {
				t.Errorf("%v has no place", failure)
			}
		}
	})
}

func BenchmarkConversion(b *testing.B) {
	for name, text := range map[string]string{
		"church": "def same : Id(Church, product hundred (product hundred hundred), " +
			"product (product hundred hundred) hundred) = refl",
		"unary": "def same : Id(Nat, (1000 : Nat).times(1000), (100 : Nat).times((100 : Nat).times(100))) = refl",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := load(b, readFile(b, "accepted.theory")).AddTerms(b.Context(), name, text, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
