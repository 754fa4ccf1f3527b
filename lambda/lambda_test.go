package lambda_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/lambda"
)

const (
	succ = `λn s z. s (n s z)`
	mul  = `\m n s z. m (n s) z`
)

var allEngines = []lambda.Engine{lambda.Need, lambda.UNP, lambda.UntypedLLL, lambda.ONP, lambda.LLL}

func parse(t testing.TB, text string) *lambda.Term {
	t.Helper()
	terms, err := lambda.Parse("t.lam", text)
	if err != nil || len(terms) != 1 {
		t.Fatalf("%.80s: got %d terms and %v", text, len(terms), err)
	}
	return terms[0]
}

func numeral(n int) string {
	return `(\s z.` + strings.Repeat("s (", n) + "z" + strings.Repeat(")", n) + ")"
}

// compile goes by way of the program's text, so that every test reads that too.
func compile(t testing.TB, term *lambda.Term, target lambda.Target, typ string) *lambda.Program {
	t.Helper()
	p, err := term.Compile(t.Context(), target, typ, lambda.Options{})
	if err == nil {
		p, err = lambda.ParseProgram(t.Context(), "t.lll", p.String(), lambda.Options{})
	}
	if err != nil {
		t.Fatalf("%.80s: %v", term, err)
	}
	return p
}

func Example() {
	ctx := context.Background()
	terms, err := lambda.Parse("add.lam", `\m n s z. m s (n s z)`)
	if err != nil {
		log.Fatal(err)
	}
	program, err := terms[0].Compile(ctx, lambda.Loops, "N -> N -> N", lambda.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(program)
	fmt.Println(program.Apply(ctx, []uint64{40, 2}, lambda.Options{}))
	// Output:
	// loops 2
	// 0: r0 = input 1
	// 1: next r0 else 4
	// 2: inc
	// 3: goto 1
	// 4: r0 = input 2
	// 5: next r0 else 8
	// 6: inc
	// 7: goto 5
	// 8: halt
	// 42 <nil>
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffλf x.f (f x) -- two\r\n": `\a.\b.a (a b)`,
		`(\x.x) \y.y \z.z`:              `(\a.a) (\a.a (\b.b))`,
		`\x.\x.x`:                       `\a.\b.b`,
		`f x (\x.g x f)`:                `\a.\b.\c.a b (\d.c d a)`,
		"\nlet id = \\x.x;\n  k = \\x y.id x;\nin k": `(\a.(\b.b) (\b.\c.a b)) (\a.a)`,
	} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("%q is read as %s, and should be %s", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	read := func(text string) error { _, err := lambda.Parse("t", text); return err }
	load := func(text string) error {
		_, err := lambda.ParseProgram(t.Context(), "t", text, lambda.Options{})
		return err
	}
	loops := func(text string) error {
		_, err := parse(t, text).Compile(t.Context(), lambda.Loops, "", lambda.Options{})
		return err
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{read("\\x.x\n(a (b c)\nd"), "t:2:1: This parenthesis is never closed."},
		{read(`\x x`), "t:1:5: Expected `.` here, but found the end."},
		{read(`a ) b`), `t:1:3: Expected the end of the line here, but found ")".`},
		{read(`let a = b`), "t:1:10: Expected `in` here, but found the end."},
		{loops(`\y. y (\x.x x)`), "t.lam:1:11: The term has no simple type"},
		{loops(`\m n. n m`), "t.lam:1:2: Counter loops need a term of type"},
		{load("untyped\n0: GRAB\n1: ENTER 1"), "t:3:1: Nothing binds"},
		{load("untyped\n0: GRAB\n1: PUSH 1\n2: ENTER 0\n3: ENTER 0"), "t:3:1: The code must be a tree"},
		{load("typed N\n0: BIND 2; JUMP 0,1 []"), "t:1:1: The code does not have the type"},
		{load("typed N\n0: BIND 2; JUMP 0,1 [0]\n1: JUMP 0,2 []"), "t:2:1: This line is not what"},
		{load("loops 1\n0: r0 = input 2\n1: halt"), "t:2:1: The program has no such input."},
		{load("loops 0\n0: inc"), "t:2:1: The last line must be"},
	} {
		if _, located := errors.AsType[*lambda.Error](c.err); !located || !strings.HasPrefix(c.err.Error(), c.want) {
			t.Errorf("got %v, want %s", c.err, c.want)
		}
	}
}

func TestTraversals(t *testing.T) {
	for _, c := range []struct {
		engine lambda.Engine
		term   string
		want   []string
	}{
		{lambda.ONP, succ, []string{"A0* B1* C2* D1* E4* F1* G6* H5*", "A0* B1* C2* D1* I4* J1*"}},
		{lambda.ONP, `\z.(\x.x) z`, []string{"A0* B0 C2 D3 E2 F1*"}},
		{lambda.UNP, `(\x.x x) (\y.y)`,
			[]string{"1:@(0,0) 2:λx(0,1) 3:@(2,0) 4:x(2,3) 5:λy(0,3) 6:y(5,0) 7:x(2,0) 8:λy(0,0) 9:y(8,0)"}},
	} {
		traversals, err := parse(t, c.term).Trace(t.Context(), c.engine, lambda.Options{})
		var got []string
		for _, traversal := range traversals {
			got = append(got, traversal.String())
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q and %v", c.term, got, err)
		}
		if boxes := strings.Count(lambda.SVG(traversals), `rx="4"`); boxes != len(strings.Fields(strings.Join(got, " "))) {
			t.Errorf("%s is drawn with %d moves", c.term, boxes)
		}
	}
}

func TestTypedCode(t *testing.T) {
	const want = `typed ((o -> o) -> o -> o) -> (o -> o) -> o -> o
0: BIND 3; JUMP 0,2 [1]
1: JUMP 0,1 [2 4]
2: BIND 1; JUMP 1,2 [3]
3: JUMP 0,1 []
4: JUMP 0,3 []
`
	if got := compile(t, parse(t, succ), lambda.Typed, "").String(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLink(t *testing.T) {
	program, one := compile(t, parse(t, mul), lambda.Typed, ""), compile(t, parse(t, numeral(1)), lambda.Typed, "")
	var game []string
	result, err := lambda.Link(t.Context(), program, []*lambda.Program{one, one},
		func(m lambda.Message) { game = append(game, m.String()) }, lambda.Options{})
	const want = "(P.0,0,O.1) (D1.0,0,P.2) (P.2,1,D1.2) (D2.0,0,P.4) (P.4,1,D2.2) (O.1,3,P.6) " +
		"(P.6,1,O.2) (D2.2,1,P.8) (P.4,2,D2.4) (D1.2,1,P.10) (P.2,2,D1.4) (O.1,4,P.12)"
	if got := strings.Join(game, " "); err != nil || got != want || result.String() != `\a.\b.a b` {
		t.Errorf("got %v and %v after %s", result, err, got)
	}
	_, err = lambda.Link(t.Context(), program, []*lambda.Program{program}, nil, lambda.Options{})
	if err == nil || !strings.Contains(err.Error(), "argument 1 has the type") {
		t.Errorf("linking at the wrong type gave %v", err)
	}
}

func TestLimits(t *testing.T) {
	for _, engine := range allEngines[:3] {
		for _, endless := range []string{`(\x.x x) (\x.x x)`, `(\x.x x x) (\x.x x x)`, `\f.(\x.f (x x)) (\x.f (x x))`} {
			_, err := parse(t, endless).Normalize(t.Context(), engine, lambda.Options{MaxSteps: 100_000})
			if !errors.Is(err, lambda.ErrStepLimit) {
				t.Errorf("engine %d on %s: got %v", engine, endless, err)
			}
		}
	}
	// The long form of this doubles with each word.
	_, err := parse(t, strings.Repeat(`(\x.x) `, 80)).Normalize(t.Context(), lambda.ONP, lambda.Options{MaxSteps: 100_000})
	if !errors.Is(err, lambda.ErrStepLimit) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := parse(t, `(\x.x x) (\x.x x)`).Normalize(ctx, lambda.Need, lambda.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFramesStayInTheirRoom(t *testing.T) {
	program, err := parse(t, strings.Repeat(`(\s z.s (s z)) `, 5)).Compile(t.Context(), lambda.Typed, "", lambda.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = program.Run(t.Context(), lambda.Options{})
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, lambda.ErrStepLimit) || taken > 330<<20 {
		t.Errorf("it took %d bytes to come to: %v", taken, err)
	}
}

func TestEndlessTraversalsStayInTheirRoom(t *testing.T) {
	for endless, most := range map[string]uint64{
		`(\x.x x) (\x.x x)`:                  1 << 20,
		strings.Repeat(`(\s z.s (s z)) `, 5): 270 << 20,
	} {
		term := parse(t, endless)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := term.Normalize(t.Context(), lambda.UNP, lambda.Options{})
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, lambda.ErrStepLimit) || taken > most {
			t.Errorf("%s took %d bytes to come to: %v", endless, taken, err)
		}
	}
}

func TestDeepTermsTakeNoStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	const n = 50_000
	for _, text := range []string{numeral(n), strings.Repeat(`\x.`, n) + "x", `\f x.f` + strings.Repeat(" x", n)} {
		term := parse(t, text)
		for _, engine := range allEngines {
			if got, err := term.Normalize(t.Context(), engine, lambda.Options{}); err != nil || got.String() != term.String() {
				t.Errorf("engine %d changes %.20s: %v", engine, text, err)
			}
		}
		if got, err := compile(t, term, lambda.Typed, "").Run(t.Context(), lambda.Options{}); err != nil || got.Size() != term.Size() {
			t.Errorf("compiling changes %.20s: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("let a = \\x y.x; b = a a in (b z) -- c")
	f.Fuzz(func(t *testing.T, text string) {
		terms, _ := lambda.Parse("t", text)
		for _, term := range terms {
			if again := parse(t, term.String()); again.Canonical() != term.Canonical() {
				t.Errorf("%s is read back as %s", term, again)
			}
		}
	})
}

func FuzzParseProgram(f *testing.F) {
	for target := range lambda.Loops + 1 {
		f.Add(compile(f, parse(f, `(\f.f) (`+mul+")"), target, "").String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		few := lambda.Options{MaxSteps: 20_000}
		if p, err := lambda.ParseProgram(t.Context(), "t", text, few); err == nil {
			_, _ = p.Run(t.Context(), few)
			_, _ = p.Apply(t.Context(), []uint64{2, 3}, few)
			if _, err := lambda.ParseProgram(t.Context(), "t", p.String(), lambda.Options{}); err != nil {
				t.Errorf("its own text is refused: %v", err)
			}
		}
	})
}
