package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/theory"
)

type theoryCommand struct {
	*console
	options theory.Options
	develop bool
}

func newTheoryCommand(c *console) *cobra.Command {
	t := &theoryCommand{console: c}
	check := &cobra.Command{
		Use:   "check FILE...",
		Short: "Check theory and term files in order, and print the normal form of each eval",
		Long: `Check theory and term files in order, and print the normal form of each eval.

A file whose name ends in .theory may hold rules; any other holds def, eval and reject.
With no theory file, the built-in theory is used: Pi, Sigma, Empty, Bool, Nat, List, Id and W.`,
		Args: needs("FILE", "FILE..."),
		RunE: func(command *cobra.Command, paths []string) error { return t.check(command.Context(), paths) },
	}
	flags := check.Flags()
	flags.BoolVar(&t.options.Raw, "raw", false, "evaluate the terms without checking them")
	flags.BoolVar(&t.develop, "develop", false, "use the reference normaliser, and show each step on standard error")
	flags.Var((*stepsFlag)(&t.options.Steps), "max-steps",
		fmt.Sprintf("the most steps for one item (default %d)", theory.DefaultSteps))
	flags.BoolVar(&t.json, "json", false, `print {"results": [...]}, and report errors as JSON`)
	command := &cobra.Command{
		Use:   "theory",
		Short: "Work with dependent type theories that are given as data",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("`tarry theory` needs a command: check") },
	}
	command.AddCommand(check)
	return command
}

func isTheoryFile(path string) bool { return filepath.Ext(path) == ".theory" }

func (t *theoryCommand) check(ctx context.Context, paths []string) error {
	results := []string{}
	t.options.Result = func(term string) { fmt.Fprintln(t.prompt, term) }
	if t.json {
		t.options.Result = func(term string) { results = append(results, term) }
	}
	if t.develop {
		t.options.Develop = func(term string) { fmt.Fprintln(t.stderr, "~>", term) }
	}
	var th theory.Theory
	if !slices.ContainsFunc(paths, isTheoryFile) {
		if err := th.AddRules(ctx, "standard.theory", "import standard", theory.Options{}); err != nil {
			return err
		}
	}
	for _, path := range paths {
		text, err := readFile(path, theory.MaxFile+1)
		if err != nil {
			return err
		}
		add := th.AddTerms
		if isTheoryFile(path) {
			add = th.AddRules
		}
		if err := add(ctx, path, string(text), t.options); err != nil {
			return err
		}
	}
	if t.json {
		return writeJSON(t.stdout, map[string][]string{"results": results})
	}
	return nil
}
