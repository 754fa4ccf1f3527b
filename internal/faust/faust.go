// Package faust checks and runs programs in the language of FaustML: first-order functions over variant types.
//
// Three checks together certify that a program takes time polynomial in the size of its input, provided that it runs
// with every node shared and every call memoised: the shape of its recursion (shape.go), its types (types.go) and
// its tiers (tiers.go). The idea is Avanzini and Dal Lago's, in "On Sharing, Memoization, and Polynomial Time".
//
// A program may be run without any check, and its result may be exponentially larger as a tree than as a graph.
// So it runs on a small machine of its own (machine.go), and not on Tarry's.
package faust

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/tarry/tarry/internal/diag"
)

// Phases is a set of things to do with a program.
type Phases uint8

// The phases, in the order in which they run.
const (
	Shape    Phases = 1 << iota // check the shape of recursion
	Types                       // check types
	Tiers                       // check tiers
	Naive                       // run plainly, by value
	Memoised                    // run with memoisation and sharing

	Certify = Shape | Types | Tiers
	All     = Certify | Naive | Memoised
)

// Options says what Run does.
type Options struct {
	Phases    Phases
	Strict    bool      // tier without coercions, and with each function at just one tier
	Verbose   bool      // also print types, tiers, and each node that a memoised run adds to the heap
	Graph     io.Writer // receives the tier constraints as DOT, even if they cannot be met; may be nil
	MaxSteps  int64     // of each run
	MaxMemory int64     // of each run, in bytes; more than 4 GiB is taken as that
}

const (
	tierBudget = 100_000_000
	mostMemory = 4 << 30 // which keeps every place in a table within a word
)

// A session is one use of Run.
type session struct {
	Options
	*program
	out *bufio.Writer
}

// Run takes the program in file through the phases, and writes a line to output as each succeeds. It reads the
// arguments of main from input only if a phase runs the program. If the program or its input is refused, or a run
// fails, the error is a diag.List.
func Run(ctx context.Context, file *diag.File, input io.Reader, output io.Writer, options Options) (err error) {
	p, err := load(file)
	if err != nil {
		return err
	}
	s := &session{options, p, bufio.NewWriter(output)}
	defer func() {
		if flushed := s.out.Flush(); err == nil {
			err = flushed
		}
	}()
	signatures, illTyped := inferTypes(p)
	if err := s.check(ctx, signatures, illTyped); err != nil || !s.wants(Naive) && !s.wants(Memoised) {
		return err
	}
	if illTyped != nil {
		signatures = nil
	}
	if err := s.out.Flush(); err != nil {
		return err
	}
	code := compile(p)
	start, err := code.addInput(input, signatures)
	if err == nil && s.wants(Naive) {
		err = s.run(ctx, &machine{code: code}, start, "naive exec")
	}
	if err == nil && s.wants(Memoised) {
		err = s.run(ctx, &machine{code: code, sharing: true}, start, "memo+sharing exec")
	}
	return err
}

func (s *session) wants(phases Phases) bool { return s.Phases&phases == phases }

func (s *session) check(ctx context.Context, signatures []signature, illTyped error) error {
	shapes := findShapes(s.program)
	if s.wants(Shape) {
		if err := shapes.err(); err != nil {
			return err
		}
		fmt.Fprintln(s.out, "syntaxcheck done")
	}
	if s.wants(Types) {
		if illTyped != nil {
			return illTyped
		}
		if s.Verbose {
			printSignatures(s.out, s.program, signatures)
		}
		fmt.Fprintln(s.out, "typecheck done")
	}
	if s.wants(Tiers) {
		if err := s.checkTiers(ctx, shapes); err != nil {
			return err
		}
		fmt.Fprintln(s.out, "tiering done")
	}
	if s.wants(Certify) {
		fmt.Fprintln(s.out, "your code is certified Polytime! (using memoization and sharing)")
	}
	return nil
}

func (s *session) checkTiers(ctx context.Context, shapes *shapes) error {
	var g *tierGraph
	finished, err := diag.Guard(func() { g = buildTiers(s.program, shapes, s.Strict, diag.NewBudget(ctx, tierBudget)) })
	if err != nil {
		return err
	}
	if !finished {
		return diag.List{problem(diag.Span{File: s.file}, "work-limit",
			"Use fewer parameters, or smaller groups of functions that call one another.",
			"Tiering this program went past the checker's work limit.")}
	}
	tiers, cycle := g.solve()
	if s.Graph != nil {
		if err := g.writeDOT(s.Graph, cycle); err != nil {
			return fmt.Errorf("writing the graph: %w", err)
		}
	}
	if cycle != nil {
		return diag.List{g.explain(cycle, s.Strict)}
	}
	if s.Verbose {
		g.printTiers(s.out, s.program, tiers)
	}
	return nil
}

func (s *session) run(ctx context.Context, m *machine, start int32, title string) error {
	m.heap.constructors, m.steps, m.maxMemory = s.constructors, diag.NewBudget(ctx, s.MaxSteps), min(s.MaxMemory, mostMemory)
	if s.Verbose {
		m.trace = s.out
	}
	var failure error
	finished, err := diag.Guard(func() {
		result, fault := m.run(start)
		if fault != nil {
			failure = diag.List{fault}
			return
		}
		fmt.Fprint(s.out, title, " -> ")
		failure = m.print(s.out, result)
	})
	if !finished && err == nil {
		return diag.List{problem(diag.Span{}, "step-limit", "Raise it with --max-steps.",
			"The run went past its limit of %d steps.", s.MaxSteps)}
	}
	return cmp.Or(err, failure)
}
