package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/tarry/tarry/lambda"
)

const churchTerms = `let two = \s z.s (s z); five = \s z.s (s (s (s (s z)))); mul = \m n s z.m (n s) z;
ten = mul two five; twenty = mul two ten; hundred = mul ten ten; million = mul (mul hundred hundred) hundred;
leaf = \l n.l; node = \a b l n.n (a l n) (b l n); full = \d l n.d (\t.node t t) leaf l n in `

// The same in Coq, where an impredicative Prop lets a numeral iterate over trees.
const churchCoq = `Definition N := forall A : Prop, (A -> A) -> A -> A.
Definition T := forall A : Prop, A -> (A -> A -> A) -> A.
Definition two : N := fun A s z => s (s z).
Definition five : N := fun A s z => s (s (s (s (s z)))).
Definition mul (m n : N) : N := fun A s z => m A (n A s) z.
Definition ten := mul two five.
Definition twenty := mul two ten.
Definition hundred := mul ten ten.
Definition million := mul (mul hundred hundred) hundred.
Definition leaf : T := fun A l n => l.
Definition node (a b : T) : T := fun A l n => n (a A l n) (b A l n).
Definition full (d : N) : T := fun A l n => d T (fun t => node t t) leaf A l n.
Goal True.
`

// lambdaSuite times the building of one whole normal form, which neither side prints or checks.
func lambdaSuite(s settings) error {
	printHeading("Term", "Tarry", "Coq lazy", "Coq vm_compute", "Best Coq ÷ Tarry")
	for _, c := range []struct {
		name, term string
		size       int
	}{
		{"the numeral of a million", "million", 2 + 2*1_000_000 + 1},
		{"a tree of depth 20", "full twenty", 2 + 4<<20 - 3},
	} {
		terms, err := lambda.Parse("church.lam", churchTerms+c.term)
		if err != nil {
			return err
		}
		ours := math.Inf(1)
		for range s.runs {
			start := time.Now()
			normal, err := terms[0].Normalize(context.Background(), lambda.Need, lambda.Options{})
			if ours = min(ours, time.Since(start).Seconds()); err != nil {
				return err
			}
			if normal.Size() != c.size {
				return errWrongAnswer
			}
		}
		var theirs [2]float64
		for i, strategy := range [...]string{"lazy", "vm_compute"} {
			script := churchCoq
			for range s.runs {
				script += fmt.Sprintf("Time let normal := eval %s in (%s) in idtac.\n", strategy, c.term)
			}
			if theirs[i], err = bestCoqTime(script + "Abort.\n"); err != nil {
				return err
			}
		}
		ms := func(seconds float64) string { return fmt.Sprintf("%.0f ms", 1000*seconds) }
		printRow(c.name, ms(ours), ms(theirs[0]), ms(theirs[1]), fmt.Sprintf("%.1f", min(theirs[0], theirs[1])/ours))
	}
	return nil
}

var coqTime = regexp.MustCompile(`Finished transaction in ([0-9.]+) secs`)

// bestCoqTime returns the least of the times that a script reports, in seconds. Coq needs a deep stack for these terms.
func bestCoqTime(script string) (float64, error) {
	folder, err := os.MkdirTemp("", "coq")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is only scratch
	if err := os.WriteFile(filepath.Join(folder, "timed.v"), []byte(script), 0o600); err != nil {
		return 0, err
	}
	command := exec.Command("sh", "-c", "ulimit -s unlimited && exec coqc timed.v")
	command.Dir = folder
	out, err := command.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("coqc, from Debian's coq package: %w\n%s", err, out)
	}
	best := math.Inf(1)
	for _, match := range coqTime.FindAllSubmatch(out, -1) {
		seconds, _ := strconv.ParseFloat(string(match[1]), 64)
		best = min(best, seconds)
	}
	return best, nil
}
