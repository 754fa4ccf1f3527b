package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/faust"
	"github.com/tarry/tarry/internal/machine/state"
)

type faustCommand struct {
	*console
	options faust.Options
	graph   string
}

func newFaustCommand(c *console) *cobra.Command {
	f := &faustCommand{console: c}
	command := &cobra.Command{
		Use:   "faust FLAGS FILE",
		Short: "Certify and run a program written for FaustML",
		Long: `Certify and run a program written for FaustML, with FaustML's flags and output.

Letters combine, as -tsen or as "- tsen". A run reads the arguments of main from
standard input: one value such as S(S(Z)), or [v1;v2] for several, or [] for none.`,
		DisableFlagParsing: true, // until they are respelt
		RunE:               f.execute,
	}
	flags := command.Flags()
	flags.SortFlags = false
	phases := func(name, letter string, phases faust.Phases, usage string) {
		flags.BoolFuncP(name, letter, usage, func(string) error {
			f.options.Phases |= phases
			return nil
		})
	}
	phases("shape", "s", faust.Shape, "check the shape of recursion")
	phases("types", "t", faust.Types, "check types")
	phases("tiers", "i", faust.Tiers, "check tiers")
	phases("polytime", "p", faust.Certify, "make all three checks, which certify polynomial time")
	phases("naive", "n", faust.Naive, "run main by value")
	phases("exec", "e", faust.Memoised, "run main with memoisation and sharing")
	phases("all", "a", faust.All, "make every check, and run both ways")
	flags.BoolVar(&f.options.Verbose, "verbose", false, "also print types, tiers and the heap as it grows")
	flags.BoolVar(&f.options.Strict, "strict", false, "tier without coercions, and each function at just one tier")
	flags.StringVar(&f.graph, "graph", "", "check tiers, and write their constraints to `FILE` as DOT")
	flags.Var((*stepsFlag)(&f.options.MaxSteps), "max-steps", "the most steps of a run (default 1000000000)")
	flags.Var((*bytesFlag)(&f.options.MaxMemory), "max-memory",
		"the most heap and stack, in bytes or as 64MiB (default 256MiB)")
	flags.BoolVar(&f.json, "json", false, "report errors as JSON")
	return command
}

// respell turns the flags that FaustML spells in its own way into ordinary ones.
func respell(words []string) []string {
	words = slices.Clone(words)
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		switch word := words[i]; {
		case word == "-verbose" || word == "-help":
			words[i] = "-" + word
		case word == "-" && i+1 < len(words):
			words = slices.Replace(words, i, i+2, "-"+words[i+1])
		}
	}
	return words
}

func (f *faustCommand) execute(command *cobra.Command, words []string) error {
	flags := command.Flags()
	if err := flags.Parse(respell(words)); err != nil {
		return usageError{err}
	}
	if flags.Changed("help") {
		return command.Help()
	}
	if err := needs("FILE")(command, flags.Args()); err != nil {
		return usageError{err}
	}
	return f.run(command.Context(), flags.Arg(0))
}

func (f *faustCommand) run(ctx context.Context, path string) error {
	src, err := readSource(path)
	if err != nil {
		return err
	}
	var dot bytes.Buffer
	if f.graph != "" {
		f.options.Phases |= faust.Tiers
		f.options.Graph = &dot
	}
	f.options.MaxSteps = cmp.Or(f.options.MaxSteps, state.DefaultSteps)
	f.options.MaxMemory = cmp.Or(f.options.MaxMemory, state.DefaultMemory)
	err = faust.Run(ctx, diag.NewFile(path, string(src)), f.stdin, f.prompt, f.options)
	if dot.Len() > 0 {
		err = errors.Join(err, os.WriteFile(f.graph, dot.Bytes(), 0o666))
	}
	return err
}
