package theory

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/diag"
)

var seeds = flag.Int("seeds", 600, "how many terms each property is tried on")

// A simple type, from which the generator makes terms. With no parts it is Nat or Bool.
type simple struct {
	former string
	parts  []*simple
}

var natType, boolType = &simple{former: "Nat"}, &simple{former: "Bool"}

func (s *simple) String() string {
	switch s.former {
	case "Pi", "Sigma":
		return fmt.Sprintf("%s(%s, _ => %s)", s.former, s.parts[0], s.parts[1])
	case "List":
		return fmt.Sprintf("List(%s)", s.parts[0])
	}
	return s.former
}

// A generator writes well-typed terms, except that it tells a lie about a type once in so many times.
type generator struct {
	*rand.Rand
	lies  int
	scope []*simple
}

func (g *generator) typ(depth int) *simple {
	switch n := g.IntN(2 + 4*min(depth, 1)); n {
	case 0:
		return natType
	case 1:
		return boolType
	case 2:
		return &simple{"List", []*simple{g.typ(depth - 1)}}
	default:
		return &simple{[]string{"Sigma", "Pi", "Pi"}[n-3], []*simple{g.typ(depth - 1), g.typ(depth - 1)}}
	}
}

func (g *generator) lying() bool { return g.lies > 0 && g.IntN(g.lies) == 0 }

// spell writes a type, sometimes as something that must be computed.
func (g *generator) spell(t *simple) string {
	if g.lying() {
		return []string{g.typ(2).String(), "U0", "(A : U0) -> A", g.term(natType, 1)}[g.IntN(4)]
	}
	switch g.IntN(12) {
	case 0:
		return fmt.Sprintf("(true : Bool).if(_ => U0, %s, Empty)", t)
	case 1:
		return fmt.Sprintf("(fun A => A : U1 -> U1) (%s)", t)
	}
	return t.String()
}

func (g *generator) under(result *simple, depth int, types ...*simple) string {
	var names string
	for _, t := range types {
		names, g.scope = names+fmt.Sprintf("v%d ", len(g.scope)), append(g.scope, t)
	}
	body := g.term(result, depth)
	g.scope = g.scope[:len(g.scope)-len(types)]
	return names + "=> " + body
}

func (g *generator) target(t *simple, depth int) string {
	if v := g.variable(t); v != "" && g.IntN(2) == 0 {
		return v
	}
	return fmt.Sprintf("(%s : %s)", g.term(t, depth), g.spell(t))
}

func (g *generator) variable(t *simple) string {
	for _, i := range g.Perm(len(g.scope)) {
		if g.scope[i].String() == t.String() || g.lying() {
			return fmt.Sprint("v", i)
		}
	}
	return ""
}

func (g *generator) term(t *simple, depth int) string {
	if g.lying() {
		t = g.typ(2)
	}
	if v := g.variable(t); v != "" && (depth <= 0 || g.IntN(4) == 0) {
		return v
	}
	if depth--; depth >= 0 && g.IntN(3) > 0 {
		return g.elimination(t, depth)
	}
	switch t.former {
	case "Pi":
		return "lam(" + g.under(t.parts[1], depth, t.parts[0]) + ")"
	case "Sigma":
		return fmt.Sprintf("pair(%s, %s)", g.term(t.parts[0], depth), g.term(t.parts[1], depth))
	case "List":
		if depth < -1 || g.IntN(3) == 0 {
			return "nil"
		}
		return fmt.Sprintf("cons(%s, %s)", g.term(t.parts[0], depth), g.term(t, depth))
	case "Bool":
		return fmt.Sprint(g.IntN(2) == 0)
	}
	if depth < 0 {
		return fmt.Sprint(g.IntN(3))
	}
	return "suc(" + g.term(t, depth) + ")"
}

func (g *generator) elimination(t *simple, depth int) string {
	other := g.typ(1)
	switch g.IntN(10) {
	case 0:
		return g.target(&simple{"Sigma", []*simple{t, other}}, depth) + ".fst"
	case 1:
		return g.target(&simple{"Sigma", []*simple{other, t}}, depth) + ".snd"
	case 2:
		return fmt.Sprintf("%s.if(_ => %s, %s, %s)", g.target(boolType, depth), g.spell(t), g.term(t, depth), g.term(t, depth))
	case 3:
		return fmt.Sprintf("%s.rec(_ => %s, %s, %s)",
			g.target(natType, 0), g.spell(t), g.term(t, depth), g.under(t, depth, natType, t))
	case 4:
		list := &simple{"List", []*simple{other}}
		return fmt.Sprintf("%s.ind(_ => %s, %s, %s)",
			g.target(list, depth), g.spell(t), g.term(t, depth), g.under(t, depth, other, list, t))
	case 5: // a polymorphic function
		return fmt.Sprintf("(fun A f x => f (f x) : (A : U0) -> (A -> A) -> A -> A).app(%s).app(%s).app(%s)",
			t, g.term(&simple{"Pi", []*simple{t, t}}, depth), g.term(t, depth))
	case 6: // a motive that depends on its target
		return fmt.Sprintf("(false : Bool).if(b => b.if(_ => U0, %s, %s), %s, %s)", other, t, g.term(other, 0), g.term(t, depth))
	case 7: // transport, which is where a lie does most harm
		if other = t; g.lying() {
			other = g.typ(2)
		}
		return fmt.Sprintf("(refl : Id(U0, %s, %s)).J(T _ => T, %s)", other, t, g.term(other, depth))
	}
	return fmt.Sprintf("%s.app(%s)", g.target(&simple{"Pi", []*simple{other, t}}, depth), g.term(other, depth))
}

// forTerms calls property with random closed computations. It may decline up to half of them.
func forTerms(t *testing.T, depth, lies int, property func(c *checker, random *rand.Rand, e *term) (tried bool)) {
	th, tried := load(t, standard), 0
	for seed := range *seeds {
		g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 7)), lies: lies}
		text := g.target(g.typ(2), depth)
		failed := attempt(func() {
			e := newParser(th, diag.NewFile("random", text)).term()
			if property(th.checker(t.Context(), e.span, Options{Steps: noBudget}), g.Rand, e) {
				tried++
			}
		})
		if failed != nil || t.Failed() {
			t.Fatalf("seed %d: %s\n%v", seed, text, failed)
		}
	}
	if tried < *seeds/2 {
		t.Errorf("only %d of %d terms were tried", tried, *seeds)
	}
}

// identical is equality of syntax, up to the names of variables.
func identical(a, b *term) bool {
	if a == nil || b == nil {
		return a == b
	}
	a, b = spelledOut(a), spelledOut(b)
	return a.shape == b.shape && a.index == b.index && a.tag == b.tag && len(a.names) == len(b.names) &&
		identical(a.head, b.head) && slices.EqualFunc(a.args, b.args, identical)
}

func spelledOut(t *term) *term {
	for t.shape == numeral {
		t = t.expand()
	}
	return t
}

func (c *checker) someStep(random *rand.Rand, e *term) *term {
	return reducer{&c.machine, func() bool { return random.IntN(2) == 0 }}.computation(e)
}

// stepsTo tries every parallel step from a term. It is undecided if there are too many.
func (c *checker) stepsTo(from, to *term) (reaches, decided bool) {
	var choices []bool
	for range 1 << 9 {
		asked := 0
		result := reducer{&c.machine, func() bool {
			if asked++; asked > len(choices) {
				choices = append(choices, true)
			}
			return choices[asked-1]
		}}.computation(from)
		if identical(result, to) {
			return true, true
		}
		for len(choices) > 0 && !choices[len(choices)-1] {
			choices = choices[:len(choices)-1]
		}
		if len(choices) == 0 {
			return false, true
		}
		choices[len(choices)-1] = false
	}
	return false, false
}

func TestAnyParallelStepCompletesToTheDevelopment(t *testing.T) {
	for _, lies := range []int{0, 12} {
		forTerms(t, 2, lies, func(c *checker, random *rand.Rand, e *term) bool {
			developed := reducer{&c.machine, func() bool { return true }}.computation(e)
			stepped := c.someStep(random, e)
			reaches, decided := c.stepsTo(stepped, developed)
			if decided && !reaches {
				t.Errorf("%s\ndoes not step to\n%s", c.print(stepped), c.print(developed))
			}
			return decided
		})
	}
}

func TestReductionPreservesTypes(t *testing.T) {
	forTerms(t, 3, 0, func(c *checker, random *rand.Rand, e *term) bool {
		typ := c.synthesise(e, env{})
		for range 5 {
			if e = c.someStep(random, e); !c.convertible(c.synthesise(e, env{}), typ) {
				t.Errorf("%s does not have type %s", c.print(e), c.show(typ))
			}
		}
		return true
	})
}

func TestEvaluatorAgreesWithDevelopments(t *testing.T) {
	forTerms(t, 3, 0, func(c *checker, _ *rand.Rand, e *term) bool {
		fast, slow := c.quote(c.syn(e, env{}), unlimited), c.normalise(e, func(*term) {})
		if !identical(fast, slow) {
			t.Errorf("the evaluator gives %s, and developments %s", c.print(fast), c.print(slow))
		}
		again := newParser(c.theory, diag.NewFile("printed", c.print(fast))).term()
		if !identical(again, fast) {
			t.Errorf("%s does not read back as itself", c.print(fast))
		}
		return true
	})
}

// With no budget, the evaluator halts on ill-typed terms too. Once annotations are erased, its answer has the same
// normal form as its input, whenever that has one.
func TestEvaluatorHaltsOnRawTerms(t *testing.T) {
	illTyped := 0
	forTerms(t, 4, 15, func(c *checker, _ *rand.Rand, e *term) bool {
		answer := c.quote(c.syn(e, env{}), unlimited)
		if attempt(func() { c.synthesise(e, env{}) }) != nil {
			illTyped++
		}
		var before, after string
		c.left = 200_000
		if attempt(func() { before, after = c.erased(e, nil).show(c, 0), c.erased(answer, nil).show(c, 0) }) != nil {
			return false
		}
		if before != after {
			t.Errorf("erased, the term is %s and its answer %s", before, after)
		}
		return true
	})
	if illTyped < *seeds/3 {
		t.Errorf("only %d terms were ill typed", illTyped)
	}
}

// An untyped is a value of a term whose annotations are ignored.
type untyped struct {
	tag     string
	binders int
	body    func([]thunk) *untyped
	parts   []thunk
}

type thunk func() *untyped

func (u *untyped) show(c *checker, level int) string {
	c.step()
	if u.body != nil {
		var variables []thunk
		for i := range u.binders {
			variables = append(variables, func() *untyped { return &untyped{tag: fmt.Sprint("#", level+i)} })
		}
		return "=> " + u.body(variables).show(c, level+u.binders)
	}
	var parts []string
	for _, part := range u.parts {
		parts = append(parts, part().show(c, level))
	}
	return u.tag + "(" + strings.Join(parts, ",") + ")"
}

func (c *checker) erased(t *term, scope []thunk) *untyped {
	c.step()
	t = spelledOut(t)
	var parts []thunk
	for _, arg := range t.args {
		parts = append(parts, func() *untyped { return c.erased(arg, scope) })
	}
	switch t.shape {
	case variable:
		return scope[len(scope)-1-t.index]()
	case radical:
		return c.erased(t.head, scope)
	case universe:
		return &untyped{tag: fmt.Sprint("U", t.index)}
	case abstraction:
		return &untyped{binders: len(t.names), body: func(args []thunk) *untyped {
			return c.erased(t.head, slices.Concat(scope, args))
		}}
	case elimination:
		return c.erasedBeta(c.erased(t.head, scope), t.tag.name, parts)
	}
	return &untyped{tag: t.tag.name, parts: parts}
}

func (c *checker) erasedBeta(u *untyped, eliminator string, args []thunk) *untyped {
	c.step()
	switch u.tag + "." + eliminator {
	case "lam.app":
		return u.parts[0]().body(args)
	case "pair.fst":
		return u.parts[0]()
	case "pair.snd":
		return u.parts[1]()
	case "true.if", "zero.rec", "nil.ind", "refl.J":
		return args[1]()
	case "false.if":
		return args[2]()
	case "suc.rec", "cons.ind":
		rest := func() *untyped { return c.erasedBeta(u.parts[len(u.parts)-1](), eliminator, args) }
		return args[2]().body(append(slices.Clone(u.parts), rest))
	}
	return &untyped{tag: "." + eliminator, parts: append([]thunk{func() *untyped { return u }}, args...)}
}
