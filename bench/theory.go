package main

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"time"

	"github.com/tarry/tarry/theory"
)

// A conversion is two terms with one normal form. Both checkers read them in the same notation.
type conversion struct{ name, typ, left, right string }

var conversions = []conversion{
	{"Church numerals, a million", "CNat", "cmul c100 (cmul c100 c100)", "cmul (cmul d100 d100) d100"},
	{"unary, 500 * 500", "Nat", "mul 500 500", "mul 50 (mul 50 100)"},
	{"unary, 9!", "Nat", "fact 9", "mul 504 720"},
	{"unary, 2^20", "Nat", "pow 2 20", "pow 4 10"},
	{"unary, 9!, with outer factors in common", "Nat", "fact 9", "mul 9 (mul 8 (mul 7 720))"},
}

const churchNumerals = `
def c2 : CNat = fun A s z => s (s z)
def c5 : CNat = fun A s z => s (s (s (s (s z))))
def cmul : CNat -> CNat -> CNat = fun a b A s z => a A (b A s) z
def c10 : CNat = cmul c2 c5
def d10 : CNat = cmul c5 c2
def c100 : CNat = cmul c10 c10
def d100 : CNat = cmul d10 d10
`

const kernelPrelude = `import standard
def CNat : U1 = (A : U0) -> (A -> A) -> A -> A
elim Nat.add(m : Nat) <: Nat
  beta zero ~> m
  beta suc(n) ~> suc(n.add(m))
elim Nat.mul(m : Nat) <: Nat
  beta zero ~> 0
  beta suc(n) ~> m.add(n.mul(m))
elim Nat.fact <: Nat
  beta zero ~> 1
  beta suc(n) ~> self.mul(n.fact)
elim Nat.power(base : Nat) <: Nat
  beta zero ~> 1
  beta suc(n) ~> base.mul(n.power(base))
def mul : Nat -> Nat -> Nat = fun a b => a.mul(b)
def fact : Nat -> Nat = fun n => n.fact
def pow : Nat -> Nat -> Nat = fun a n => n.power(a)
` + churchNumerals

const coqPrelude = `Definition CNat := forall A : Set, (A -> A) -> A -> A.
Notation Nat := nat.
Fixpoint add (n m : nat) := match n with 0 => m | S n => S (add n m) end.
Fixpoint mul (n m : nat) := match n with 0 => 0 | S n => add m (mul n m) end.
Fixpoint fact (n : nat) := match n with 0 => 1 | S k => mul n (fact k) end.
Fixpoint pow (a n : nat) := match n with 0 => 1 | S n => mul a (pow a n) end.
`

// theorySuite times conversion in the kernel beside Coq's, which must be installed.
func theorySuite(s settings) error {
	printHeading("Conversion", "Tarry", "Coq", "Coq `vm_compute`", "Coq / Tarry")
	for _, c := range conversions {
		if !s.only.MatchString(c.name) {
			continue
		}
		best := [3]float64{math.Inf(1), math.Inf(1), math.Inf(1)}
		// Coq takes seconds, so a row is run again only while that has been quick.
		for run, start := 0, time.Now(); run < s.runs && time.Since(start) < 5*time.Second; run++ {
			for i, convert := range []func() (float64, error){
				c.inKernel,
				func() (float64, error) { return c.inCoq("exact_no_check") },
				func() (float64, error) { return c.inCoq("vm_cast_no_check") },
			} {
				seconds, err := convert()
				if err != nil {
					return fmt.Errorf("%s: %w", c.name, err)
				}
				best[i] = min(best[i], seconds)
			}
		}
		show := func(seconds float64) string { return fmt.Sprintf("%.0f ms", 1000*seconds) }
		printRow(c.name, show(best[0]), show(best[1]), show(best[2]), fmt.Sprintf("%.1f", best[1]/best[0]))
	}
	return nil
}

func (c conversion) inKernel() (seconds float64, err error) {
	var th theory.Theory
	if err := th.AddRules(context.Background(), "prelude", kernelPrelude, theory.Options{}); err != nil {
		return 0, err
	}
	same := fmt.Sprintf("def same : Id(%s, %s, %s) = refl", c.typ, c.left, c.right)
	runtime.GC()
	start := time.Now()
	err = th.AddTerms(context.Background(), c.name, same, theory.Options{})
	return time.Since(start).Seconds(), err
}

// inCoq times Qed after a tactic that checks nothing, so that only Coq's kernel is timed, and only once.
func (c conversion) inCoq(tactic string) (seconds float64, err error) {
	definition := regexp.MustCompile(`(?m)^def (.*?) = (.*)$`)
	source := coqPrelude + definition.ReplaceAllString(churchNumerals, "Definition $1 := $2.") +
		fmt.Sprintf("Goal @eq %s (%s) (%s). %s (@eq_refl %[1]s (%[2]s)). Time Qed.\n", c.typ, c.left, c.right, tactic)
	return bestCoqTime(source)
}
