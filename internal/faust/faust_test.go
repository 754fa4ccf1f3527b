package faust

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tarry/tarry/internal/diag"
)

var update = flag.Bool("update", false, "rewrite the snapshots")

const numbers = "type n = Z | S of n\n"

func unary(n int) string { return strings.Repeat("S(", n) + "Z" + strings.Repeat(")", n) }

// execute returns what Run prints, and its errors.
func execute(t *testing.T, source, input string, options Options) (string, diag.List) {
	t.Helper()
	if options.MaxSteps == 0 {
		options.MaxSteps = 1e8
	}
	if options.MaxMemory == 0 {
		options.MaxMemory = 64 << 20
	}
	var out strings.Builder
	var refusal diag.List
	err := Run(t.Context(), diag.NewFile("a.ml", source), strings.NewReader(input), &out, options)
	if err != nil && !errors.As(err, &refusal) {
		t.Fatal(err)
	}
	return out.String(), refusal
}

// transcript runs source once for each line "$ PHASES [OPTION…] [< INPUT]" of script.
func transcript(t *testing.T, source, script string) string {
	var out strings.Builder
	for line := range strings.Lines(script) {
		if !strings.HasPrefix(line, "$ ") {
			continue
		}
		command, input, _ := strings.Cut(line, "< ")
		options := Options{Strict: strings.Contains(command, "strict"), Verbose: strings.Contains(command, "verbose")}
		for _, letter := range strings.Fields(command)[1] {
			options.Phases |= 1 << strings.IndexRune("stine", letter)
		}
		out.WriteString(line)
		if strings.Contains(command, "graph") {
			options.Graph = &out
		}
		printed, refusal := execute(t, source, input, options)
		out.WriteString(printed)
		for _, d := range refusal {
			diag.Render(&out, d, false)
		}
	}
	return out.String()
}

func TestTranscripts(t *testing.T) {
	const path = "testdata/transcripts.txtar"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range archive.Files {
		source, want, _ := strings.Cut(string(file.Data), "==>\n")
		got := transcript(t, source, want)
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

func TestVerdicts(t *testing.T) {
	const prelude = `type n = Z | S of n  type t = L | N of t * t | A of t
		let pred(x) = match x with Z -> Z | S(y) -> y
		let succ(x) = S(x)
		let first(x,y) = x
		let add(x,y) = match x with Z -> y | S(p) -> S(add(p,y))
		`
	for _, c := range []struct{ want, definition string }{
		{"", "f(x,y) = match x with Z -> y | S(p) -> f(p,pred(pred(y)))"},
		{"", "f(x,y) = match x with Z -> y | S(p) -> let q = p in f(q,Z)"},
		{"", "f(x,y) = match x with Z -> y | S(p) -> match y with Z -> Z | S(q) -> f(p,q)"},
		{"", "f(x,y) = match x with Z -> y | S(p) -> first(f(p,y),f(p,y))"},
		{"", "f(x,y) = match x with Z -> Z | S(x) -> add(y,f(x,y))"},
		{"recursion-shape", "f(x) = match f(x) with Z -> Z | S(p) -> p"},
		{"recursion-shape", "f(x) = if f(x) then true else false"},
		{"recursion-shape", "f(x) = match x with Z -> Z | S(p) -> let p = x in f(p)"},
		{"recursion-shape", "f(x) = match x with same -> f(same)"},
		{"recursion-shape", "f(x) = f(Z)"},
		{"recursion-shape", "f(x) = f(pred(x))"},
		{"recursion-shape", "f(x) = match S(x) with Z -> Z | S(p) -> f(p)"},
		{"recursion-shape", "f(x,y) = match y with Z -> Z | S(p) -> f(p,y)"},
		{"recursion-shape", "f(x,y,z) = match x with Z -> Z | S(p) -> f(p,z,y)"},
		{"recursion-shape", "f(x,y) = match x with Z -> Z | S(p) -> f(p,succ(y))"},
		{"recursion-shape", "f(x,y) = match x with Z -> Z | S(p) -> f(p,first(x,y))"},
		{"recursion-shape", "f(x,y) = match x with Z -> S(y) | S(p) -> f(p,f(p,y))"},
		{"recursion-shape", "f(x) = match x with Z -> Z | S(p) -> g(p,p) let g(x,y) = match x with Z -> Z | S(p) -> f(p)"},
		{"recursion-shape", "f() = f()"},
		{"tier-cycle", "f(x) = match x with Z -> S(Z) | S(p) -> let r = f(p) in add(r,r)"},
		{"tier-cycle", "f(x) = match x with Z -> S(Z) | S(p) -> g(f(p)) let g(x) = h(x) let h(x) = add(x,x)"},
		{"tier-cycle", "f(k,y) = match k with Z -> y | S(p) -> match y with N(u,v) -> N(f(p,u),f(p,v)) | _ -> A(y)" +
			" let g(x,k) = match x with Z -> L | S(p) -> f(k,g(p,k))"},
	} {
		got := ""
		if _, refusal := execute(t, prelude+"let "+c.definition, "", Options{Phases: Certify}); refusal != nil {
			got = refusal[0].Code
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.definition, got, c.want)
		}
	}
}

func TestLargeRuns(t *testing.T) {
	const copying = numbers + "let copy(x) = match x with Z -> Z | S(p) -> S(copy(p))\n"
	layers := copying + "let f0(x) = copy(x)\n"
	for i := range 200 {
		layers += fmt.Sprintf("let f%d(x) = f%d(f%[2]d(x))\n", i+1, i)
	}
	for name, c := range map[string]struct {
		source, input string
		options       Options
		want          string
	}{
		"layers": {layers + "let main(x) = f200(x)", "S(Z)", Options{Phases: Certify | Memoised}, "S(Z)"},
		"deep":   {copying + "let main(x) = copy(x)", unary(300_000), Options{Phases: Naive | Memoised}, unary(300_000)},
		"garbage": {
			copying + "let main(x,y) = match x with Z -> y | S(p) -> first(main(p,copy(y)),main(p,y)) let first(a,b) = a",
			"[" + unary(11) + ";" + unary(100) + "]", Options{Phases: Naive, MaxMemory: 20_000}, unary(100),
		},
	} {
		if got, refusal := execute(t, c.source, c.input, c.options); !strings.HasSuffix(got, "-> "+c.want+"\n") {
			t.Errorf("%s: got %.100s, %v", name, got, refusal)
		}
	}
}

func TestHugeResultIsAGraph(t *testing.T) {
	const source = numbers + "type t = L | N of t * t  let main(x) = match x with Z -> L | S(p) -> let t = main(p) in N(t,t)"
	want := "let v1 = N(L,L) in "
	for i := 1; i < 39; i++ {
		want += fmt.Sprintf("let v%d = N(v%d,v%[2]d) in ", i+1, i)
	}
	want += "N(v39,v39)\n"
	got, _ := execute(t, source, unary(40), Options{Phases: Naive | Memoised})
	if got != "naive exec -> "+want+"memo+sharing exec -> "+want {
		t.Errorf("got %s", got)
	}
}

func TestLimits(t *testing.T) {
	const growing = numbers + "let main(x) = main(S(x))"
	for _, phase := range []Phases{Naive, Memoised} {
		for code, options := range map[string]Options{
			"step-limit": {Phases: phase, MaxSteps: 1000}, "memory-limit": {Phases: phase, MaxMemory: 1 << 20},
		} {
			if _, refusal := execute(t, growing, "Z", options); len(refusal) != 1 || refusal[0].Code != code {
				t.Errorf("got %v, want %s", refusal, code)
			}
		}
	}
	_, refusal := execute(t, growing, strings.Repeat(" ", maxInput+1), Options{Phases: Naive})
	if refusal[0].Code != "input-limit" {
		t.Errorf("got %v for too much input", refusal)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	options := Options{Phases: Naive, MaxSteps: 1e9, MaxMemory: 1 << 30}
	err := Run(ctx, diag.NewFile("a.ml", growing), strings.NewReader("Z"), io.Discard, options)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancellation", err)
	}
}

func TestAnIndexLeavesNoGarbage(t *testing.T) {
	const tuples = 200_000
	interned := table{words: make([]word, 0, 2*tuples)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for round := range 2 {
		for i := range word(tuples) {
			if at, added := interned.intern(0, []word{i}); at != 2*i+1 || added != (round == 0) {
				t.Fatalf("in round %d, tuple %d is at %d, and added is %t", round, i, at, added)
			}
		}
	}
	runtime.ReadMemStats(&after)
	if taken := int64(after.TotalAlloc - before.TotalAlloc); taken > interned.bytes() {
		t.Errorf("it took %d bytes, and counts %d", taken, interned.bytes())
	}
}

func TestMemoryStaysNearItsLimit(t *testing.T) {
	const limit = 8 << 20
	for _, source := range []string{
		"let main(x) = S(main(x))",
		"let main(x) = main(S(x))",
		"type t = L | N of t * t let main(x) = match x with Z -> L | S(p) -> N(main(p),main(p))",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, refusal := execute(t, numbers+source, unary(30), Options{Phases: Naive, MaxMemory: limit})
		runtime.ReadMemStats(&after)
		// The heap, the stack and the frames may each be given room for all of it.
		if taken := after.TotalAlloc - before.TotalAlloc; len(refusal) != 1 || refusal[0].Code != "memory-limit" || taken > 9*limit/2 {
			t.Errorf("%s took %d bytes to come to %v", source, taken, refusal)
		}
	}
}

// randomExpr returns an expression over trees that may call f0 to f2. Its variables are v0 up to v(bound-1).
func randomExpr(r *rand.Rand, depth, bound int) string {
	variable := func() string { return fmt.Sprint("v", r.IntN(bound)) }
	inner := func(more int) string { return randomExpr(r, depth-1, bound+more) }
	switch form := r.IntN(7); {
	case depth == 0 || form == 0:
		return []string{"L", variable(), "v1"}[r.IntN(3)]
	case form == 1:
		return "N(" + inner(0) + "," + inner(0) + ")"
	case form == 2:
		return fmt.Sprintf("(let v%d = %s in %s)", bound, inner(0), inner(1))
	case form == 3:
		return fmt.Sprintf("(match %s with L -> %s | N(v%d,v%d) -> %s)", variable(), inner(0), bound, bound+1, inner(2))
	case form == 4:
		return fmt.Sprintf("f%d(%s,%s)", r.IntN(3), inner(0), inner(0))
	}
	return fmt.Sprintf("f%d(%s,v1)", r.IntN(3), variable())
}

// Whatever is certified ends, with the same result on both machines, and strict tiering accepts no more than the other.
func TestCertifiedProgramsEnd(t *testing.T) {
	r, certified := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		source := "type t = L | N of t * t  let main(a,b) = f0(a,b)"
		for f := range 3 {
			source += fmt.Sprintf("\nlet f%d(v0,v1) = match v0 with L -> %s | N(v2,v3) -> %s",
				f, randomExpr(r, r.IntN(2), 2), randomExpr(r, 2, 4))
		}
		got, refusal := execute(t, source, "[N(N(L,L),N(L,N(L,L)));N(L,N(L,L))]", Options{Phases: All})
		_, results, ok := strings.Cut(got, "sharing)\nnaive exec -> ")
		if !ok && !strings.Contains(got, "certified") {
			if _, strict := execute(t, source, "", Options{Phases: Certify, Strict: true}); strict == nil {
				t.Fatalf("only strict tiering accepts\n%s", source)
			}
			continue
		}
		certified++
		if naive, memoised, _ := strings.Cut(results, "memo+sharing exec -> "); refusal != nil || naive != memoised {
			t.Fatalf("%s\ngave %s%v", source, got, refusal)
		}
	}
	if certified < 50 {
		t.Errorf("only %d programs were certified", certified)
	}
}

func FuzzRun(f *testing.F) {
	f.Add(numbers+"let main(x,b) = if b then match x with Z -> Z | S(p) -> let q = main(p,b) in S(q) else Z", "[S(Z);true]")
	f.Add("type t = L | N of t * bool let main(x) = N(x,x)", "N(L(),False)")
	f.Fuzz(func(t *testing.T, source, input string) {
		for _, phases := range []Phases{All, Tiers, Naive, Memoised} {
			options := Options{Phases: phases, Verbose: true, Graph: io.Discard, MaxSteps: 10_000, MaxMemory: 1 << 12}
			if got, refusal := execute(t, source, input, options); got == "" && refusal == nil {
				t.Error("neither a result nor an error")
			}
		}
	})
}
