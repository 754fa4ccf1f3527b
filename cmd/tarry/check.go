package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

type checkCommand struct {
	*console
	source         sourceFlags
	asJSON, asCore bool
}

// A checkReport is what check --json prints.
type checkReport struct {
	Functions   []functionReport `json:"functions"`
	Diagnostics diag.List        `json:"diagnostics"`
}

type functionReport struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Effect   string `json:"effect"`
	Entry    bool   `json:"entry"`
	Memoised bool   `json:"memoised"`

	// A function that is no entry has no verdict, and one that is uncertified has none of the rest.
	Verdict *string `json:"verdict"`
	Degree  *int    `json:"degree"`
	Order   *string `json:"order"`
	Bound   *string `json:"bound"`
}

func newCheckCommand(c *console) *cobra.Command {
	k := &checkCommand{console: c, source: sourceFlags{stdin: c.stdin}}
	command := &cobra.Command{
		Use:   "check FILE",
		Short: "List each function's type, effect and bound, without running anything",
		Long: `List each function's type, effect and bound, without running anything.

It fails if the program has an error, or if run would refuse main. Without a main, it
fails if any function that a host could call would be refused.`,
		Args: needs("FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			if k.asJSON && k.asCore {
				return usagef("--core prints source, and so cannot go with --json")
			}
			return k.check(command.Context(), args[0])
		},
	}
	k.source.register(command.Flags())
	command.Flags().BoolVar(&k.asJSON, "json", false, "print the functions and the diagnostics as JSON")
	command.Flags().BoolVar(&k.asCore, "core", false, "print the program as the machines see it")
	return command
}

func (k *checkCommand) check(ctx context.Context, path string) error {
	report := checkReport{Functions: []functionReport{}, Diagnostics: diag.List{}}
	result, err := k.survey(ctx, path)
	if err != nil {
		report.Diagnostics = diagnostics(err)
	} else {
		report.Diagnostics = append(append(report.Diagnostics, result.Warnings...), k.refusals(result)...)
		for _, f := range result.Functions {
			report.Functions = append(report.Functions, describeFunction(f))
		}
	}

	switch {
	case k.asJSON:
		err = writeJSON(k.stdout, report)
	case k.asCore && result != nil:
		_, err = k.stdout.WriteString(result.Program.Print())
	default:
		err = k.list(report.Functions)
	}
	if !k.asJSON {
		k.show(report.Diagnostics)
	}
	if err == nil && report.Diagnostics.Failed() {
		return errReported
	}
	return err
}

func (k *checkCommand) survey(ctx context.Context, path string) (*compile.Result, error) {
	src, err := readSource(path)
	if err != nil {
		return nil, err
	}
	only := func(entry string) (*compile.Result, error) {
		return k.source.compile(ctx, path, src, compile.Options{Survey: true, Entries: []string{entry}})
	}
	if k.source.entry != "" {
		return only(k.source.entry)
	}
	result, err := k.source.compile(ctx, path, src, compile.Options{Survey: true})
	if err == nil && result.Program.Entry(mainEntry) == nil &&
		slices.ContainsFunc(result.Functions, func(f compile.Function) bool { return f.Name == mainEntry }) {
		return only(mainEntry) // which says why it cannot be one
	}
	return result, err
}

func (k *checkCommand) refusals(result *compile.Result) diag.List {
	if main := result.Program.Entry(mainEntry); main != nil {
		return k.source.refusals(result, main)
	}
	return k.source.refusals(result, result.Program.Entries...)
}

func describeFunction(f compile.Function) functionReport {
	report := functionReport{Name: f.Name, Type: f.Type, Effect: f.Effect.String(), Entry: f.Entry, Memoised: f.Memoised}
	if c := f.Cost; c != nil {
		if report.Verdict = new(c.Verdict.String()); c.Verdict != core.Uncertified {
			report.Degree, report.Order, report.Bound = new(c.Degree()), new(c.Order()), new(c.Exact())
		}
	}
	return report
}

func (k *checkCommand) list(functions []functionReport) error {
	table := tabwriter.NewWriter(k.stdout, 0, 0, 1, ' ', 0)
	for _, f := range functions {
		fmt.Fprintf(table, "%s\t: %s  [%s]\n", f.Name, f.Type, strings.Join(f.remarks(), ", "))
		if f.Bound != nil {
			fmt.Fprintf(table, "\t  %s: at most %s steps\n", *f.Order, *f.Bound)
		}
	}
	return table.Flush()
}

func (f functionReport) remarks() []string {
	remarks := []string{f.Effect}
	if f.Verdict != nil {
		remarks = append(remarks, *f.Verdict)
	}
	if f.Memoised {
		remarks = append(remarks, "memoised")
	}
	return remarks
}
