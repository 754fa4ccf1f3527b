package lambda_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/tarry/tarry/lambda"
)

// An expr is a term for the oracle, which rewrites by substitution: a variable, a λ (right alone) or an application.
type expr struct {
	index       int
	left, right *expr
}

// replace rebuilds e with variable applied to each of its free variables.
func (e *expr) replace(depth int, variable func(index, depth int) *expr) *expr {
	switch {
	case e.left != nil:
		return &expr{left: e.left.replace(depth, variable), right: e.right.replace(depth, variable)}
	case e.right != nil:
		return &expr{right: e.right.replace(depth+1, variable)}
	case e.index < depth:
		return e
	}
	return variable(e.index, depth)
}

func (e *expr) substitute(arg *expr) *expr {
	return e.replace(0, func(index, depth int) *expr {
		if index > depth {
			return &expr{index: index - 1}
		}
		return arg.replace(0, func(index, _ int) *expr { return &expr{index: index + depth} })
	})
}

// step reduces the leftmost outermost redex, and returns nil if there is none.
func (e *expr) step() *expr {
	if e.left != nil {
		if e.left.left == nil && e.left.right != nil {
			return e.left.right.substitute(e.right)
		}
		if left := e.left.step(); left != nil {
			return &expr{left: left, right: e.right}
		}
	}
	if e.right != nil {
		if right := e.right.step(); right != nil {
			return &expr{left: e.left, right: right}
		}
	}
	return nil
}

func (e *expr) text(depth int) string {
	switch {
	case e.left != nil:
		return "(" + e.left.text(depth) + " " + e.right.text(depth) + ")"
	case e.right != nil:
		return fmt.Sprintf(`(\v%d.%s)`, depth, e.right.text(depth+1))
	}
	return fmt.Sprint("v", depth-1-e.index)
}

// etaReduce gives a β-normal term's short form, so that it can be compared with its long one.
func (e *expr) etaReduce() *expr {
	if e.left != nil {
		return &expr{left: e.left.etaReduce(), right: e.right.etaReduce()}
	}
	if e.right == nil {
		return e
	}
	body, used := e.right.etaReduce(), false
	if body.left != nil && *body.right == (expr{}) {
		shorter := body.left.replace(0, func(index, depth int) *expr {
			used = used || index == depth
			return &expr{index: index - 1}
		})
		if !used {
			return shorter
		}
	}
	return &expr{right: body}
}

// exprOf reads a term's canonical text.
func exprOf(t *lambda.Term) *expr {
	words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ", ".", " ").Replace(t.Canonical()))
	var read func(depth int) *expr
	read = func(depth int) (e *expr) {
		for len(words) > 0 && words[0] != ")" {
			word, next := words[0], &expr{}
			switch words = words[1:]; word[0] {
			case '\\':
				next.right = read(depth + 1)
			case '(':
				next, words = read(depth), words[1:]
			default:
				level, _ := strconv.Atoi(word[1:])
				next.index = depth - 1 - level
			}
			if e != nil {
				next = &expr{left: e, right: next}
			}
			e = next
		}
		return e
	}
	return read(0)
}

func randomExpr(random *rand.Rand, size, depth int) *expr {
	switch {
	case size <= 1 && depth > 0:
		return &expr{index: random.IntN(depth)}
	case size <= 2 || depth == 0 || random.IntN(5) < 2:
		return &expr{right: randomExpr(random, size-1, depth+1)}
	}
	left := 1 + random.IntN(size-2)
	return &expr{left: randomExpr(random, left, depth), right: randomExpr(random, size-1-left, depth)}
}

func TestEnginesAgreeWithNormalOrder(t *testing.T) {
	random, typed := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		source := randomExpr(random, 4+random.IntN(28), 0)
		normal := source
		for i := 0; i < 40 && normal.step() != nil && len(normal.text(0)) < 5000; i++ {
			normal = normal.step()
		}
		if normal.step() != nil {
			continue
		}
		term := parse(t, source.text(0))
		for _, engine := range allEngines {
			result, err := term.Normalize(t.Context(), engine, lambda.Options{})
			long := engine == lambda.ONP || engine == lambda.LLL
			if _, untypable := errors.AsType[*lambda.Error](err); untypable && long {
				continue
			} else if err != nil {
				t.Fatal(term, err)
			}
			got, want := exprOf(result), normal
			if long {
				got, want, typed = got.etaReduce(), want.etaReduce(), typed+1
			}
			if got.text(0) != want.text(0) {
				t.Fatalf("engine %d takes %s to %s, and should to %s", engine, term, result, want.text(0))
			}
		}
	}
	if typed < 1000 {
		t.Errorf("only %d results were typed", typed)
	}
}

// randomNumeric returns a term of type N over the numerals m and n, and what it computes.
func randomNumeric(random *rand.Rand, size int) (string, func(m, n uint64) uint64) {
	if size <= 1 {
		k := random.IntN(4)
		return [...]string{numeral(0), numeral(2), "m", "n"}[k], func(m, n uint64) uint64 { return [...]uint64{0, 2, m, n}[k] }
	}
	a, f := randomNumeric(random, size/2)
	b, g := randomNumeric(random, size-size/2-1)
	switch random.IntN(3) {
	case 0:
		return fmt.Sprintf(`(\s z.%s s (%s s z))`, a, b), func(m, n uint64) uint64 { return f(m, n) + g(m, n) }
	case 1:
		return fmt.Sprintf(`((%s) %s %s)`, mul, a, b), func(m, n uint64) uint64 { return f(m, n) * g(m, n) }
	}
	return fmt.Sprintf(`(\s z.%s (\a.s z) (%s s z))`, a, b), func(m, n uint64) uint64 {
		if f(m, n) > 0 {
			return 1
		}
		return g(m, n)
	}
}

func TestEveryTargetComputesOnNumerals(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		text, meaning := randomNumeric(random, 1+random.IntN(12))
		term, m, n := parse(t, `\m n.`+text), random.Uint64N(4), random.Uint64N(4)
		want := meaning(m, n)
		for target := range lambda.Loops + 1 {
			got, err := compile(t, term, target, "N -> N -> N").Apply(t.Context(), []uint64{m, n}, lambda.Options{})
			if err != nil || got != want {
				t.Fatalf("target %d takes %s on %d and %d to %d (%v), and should to %d", target, term, m, n, got, err, want)
			}
		}
		unit := func(k uint64) *lambda.Program { return compile(t, parse(t, numeral(int(k))), lambda.Typed, "N") }
		linked, err := lambda.Link(t.Context(), compile(t, term, lambda.Typed, "N -> N -> N"),
			[]*lambda.Program{unit(m), unit(n)}, nil, lambda.Options{})
		if err != nil || linked.String() != parse(t, numeral(int(want))).String() {
			t.Fatalf("linking %s with %d and %d gives %v (%v)", term, m, n, linked, err)
		}
	}
}
