package agree_test

import (
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tarry/tarry/internal/check/effect"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/core/simplify"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/front/types"
	"github.com/tarry/tarry/internal/machine/agree"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
)

var (
	first = flag.Uint64("first", 0, "the first seed")
	seeds = flag.Uint64("seeds", 10, "how many programs to try")
	keep  = flag.String("keep", "", "a folder in which to leave each program that fails, as SEED.ml")
)

func eachProgram(t *testing.T, dialect agree.Dialect, test func(t *testing.T, source string)) {
	for seed := *first; seed < *first+*seeds; seed++ {
		source := agree.Generate(seed, dialect)
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, source) }) && *keep != "" {
			if err := os.WriteFile(filepath.Join(*keep, fmt.Sprint(seed, ".ml")), []byte(source), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// mustCompile runs the front end, and checks core after each pass. It seeks no bound, which would take most of the time.
func mustCompile(t testing.TB, name, source string) *core.Program {
	t.Helper()
	must := func(pass string, err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s, after %s: %v", name, pass, err)
		}
	}
	file, budget := diag.NewFile(name, source), diag.NewBudget(t.Context(), math.MaxInt64)
	tree, problems := types.Check(budget, file, func(string) (*diag.File, error) { return nil, nil })
	if problems.Failed() {
		must("typing", problems)
	}
	p, err := flatten.Program(budget, tree, flatten.Options{File: file, Entries: []string{"main"}})
	must("flatten", err)
	must("flatten", core.Check(p))
	simplify.Program(budget, p, simplify.Tree)
	must("simplify", core.Check(p))
	if problems := effect.Infer(p); problems.Failed() {
		must("effects", problems)
	}
	return p
}

func TestAgreement(t *testing.T)           { eachProgram(t, agree.Whole, testAgreement) }
func TestConcurrentAgreement(t *testing.T) { eachProgram(t, agree.Concurrent, testAgreement) }

func testAgreement(t *testing.T, source string) {
	p := mustCompile(t, "random.ml", source)
	slow, fast, cramped := references(p, limits), vms(t, p, limits, 0), vms(t, p, limits, 16)
	want := run(t, p, slow)
	same(t, "the bytecode machine", run(t, p, fast), want)
	same(t, "with a tiny nursery", run(t, p, cramped), want)
	same(t, "moved at each step", run(t, p, slow, cramped, fast, slow), want)

	stored, _ := p.MarshalBinary()
	loaded, err := core.Load(stored)
	if err != nil {
		t.Fatal(err)
	}
	if loaded.Hash() != p.Hash() {
		t.Fatal("loading changed the hash")
	}
	same(t, "stored and loaded", run(t, loaded, vms(t, loaded, limits, 0)), want)

	if want.limited {
		return // the rest take other numbers of steps
	}
	if want.steps < 5000 {
		traced := func() state.Threaded { return reference.New(p, limits, io.Discard) }
		same(t, "traced", run(t, p, traced, traced), want)
	}
	tight := state.Limits{Steps: 1 + want.steps/3, Memory: limits.Memory}
	same(t, "with few steps", run(t, p, vms(t, p, tight, 0)), run(t, p, references(p, tight)))

	printed := mustCompile(t, "printed.ml", p.Print())
	ample := state.Limits{Steps: state.DefaultSteps, Memory: limits.Memory}
	sameText(t, "printed and compiled", run(t, printed, vms(t, printed, ample, 0)).events, want.events)

	testMemoised(t, loaded, want)
}

// testMemoised marks all of p's functions that may be marked.
func testMemoised(t *testing.T, p *core.Program, unmarked transcript) {
	for _, group := range p.Groups(p.Funcs) {
		quiet := group[0].Effect == core.Pure // a pure request would be seen less often
		for _, f := range group {
			f.Memo = true
		}
		for _, f := range group {
			f.Body.Walk(func(e core.Expr) {
				switch e := e.(type) {
				case *core.Request:
					quiet = false
				case *core.Call:
					quiet = quiet && e.Func.Memo
				}
			})
		}
		for _, f := range group {
			f.Memo = quiet
		}
	}
	slow, cramped := references(p, limits), vms(t, p, limits, 16)
	want := run(t, p, slow)
	sameText(t, "memoised", want.events, unmarked.events)
	if want.steps > unmarked.steps {
		t.Fatalf("memoised, it took %d steps, and only %d before", want.steps, unmarked.steps)
	}
	same(t, "memoised on the bytecode machine", run(t, p, cramped), want)
	same(t, "memoised and moved", run(t, p, cramped, slow), run(t, p, slow, cramped))
}

func TestGenerateIsRepeatable(t *testing.T) {
	program := agree.Generate(1, agree.Whole)
	if agree.Generate(1, agree.Whole) != program || agree.Generate(2, agree.Whole) == program {
		t.Error("a program should depend on its seed, and on nothing else")
	}
}

func TestAgainstOCaml(t *testing.T) {
	ocaml, err := exec.LookPath("ocaml")
	if err != nil {
		t.Skip("OCaml is not installed")
	}
	eachProgram(t, agree.Portable, func(t *testing.T, source string) {
		p := mustCompile(t, "random.ml", source)
		got := run(t, p, vms(t, p, limits, 0))
		if got.limited {
			t.Skip("it takes too many steps")
		}
		file := filepath.Join(t.TempDir(), "random.ml")
		if err := os.WriteFile(file, []byte(source+"let _ = main ()\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		want, err := exec.CommandContext(t.Context(), ocaml, "-w", "-a", file).Output()
		sameText(t, "the output", got.output, string(want))
		if got.failed != (err != nil) {
			t.Fatalf("OCaml ended with %v, and Tarry with\n%s", err, got.stack)
		}
	})
}
