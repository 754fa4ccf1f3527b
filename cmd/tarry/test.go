package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/verify"
)

// suiteFlags are what test and verify have in common.
type suiteFlags struct {
	*console
	only   string
	limits state.Limits
}

func (s *suiteFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.only, "only", "", "take just the cases whose names match `REGEXP`")
	flags.BoolVar(&s.json, "json", false, "report as JSON")
	registerLimits(flags, &s.limits)
}

// load returns a file's program, and those of its cases that were asked for.
func (s *suiteFlags) load(ctx context.Context, path, mark string, entries ...string) (*verify.Program, []*core.Entry, error) {
	only, err := regexp.Compile(s.only)
	if err != nil {
		return nil, nil, usagef("--only: %w", err)
	}
	src, err := readSource(path)
	if err != nil {
		return nil, nil, err
	}
	options := compile.Options{FS: os.DirFS(filepath.Dir(path)), Entries: entries}
	p, err := verify.Compile(ctx, path, src, mark, options, s.limits)
	if err != nil {
		return nil, nil, err
	}
	s.show(p.Warnings)
	var cases []*core.Entry
	for _, entry := range p.Cases {
		if only.MatchString(entry.Name) {
			cases = append(cases, entry)
		}
	}
	if len(p.Cases) == 0 {
		err = withHint(fmt.Errorf("%s has no tests", path), "Write one such as `let[@test] adds () = 1 + 1 = 2`.")
	} else if len(cases) == 0 {
		err = fmt.Errorf("no case in %s matches %q", path, s.only)
	}
	return p, cases, err
}

type testCommand struct {
	suiteFlags
	verbose bool
}

func newTestCommand(c *console) *cobra.Command {
	t := &testCommand{suiteFlags: suiteFlags{console: c}}
	command := &cobra.Command{
		Use:   "test FILE",
		Short: "Run a program's let[@test] cases, with fake tasks and a virtual clock",
		Long: `Run a program's let[@test] cases, with fake tasks and a virtual clock.

A case passes if it returns true. The clock starts at 2000-01-01, and jumps to the next
timer whenever every fiber is blocked. No task is run and no database is touched.`,
		Args: needs("FILE"),
		RunE: func(command *cobra.Command, args []string) error { return t.test(command.Context(), args[0]) },
	}
	t.register(command.Flags())
	command.Flags().BoolVarP(&t.verbose, "verbose", "v", false, "tell what happened in the cases that pass, too")
	return command
}

type testReport struct {
	Name     string          `json:"name"`
	Passed   bool            `json:"passed"`
	Problems []problemReport `json:"problems"`
}

func (t *testCommand) test(ctx context.Context, path string) error {
	p, entries, err := t.load(ctx, path, "test")
	if err != nil {
		return err
	}
	var reports []testReport
	var failure error
	passed := 0
	for _, entry := range entries {
		c, err := p.Case(entry, nil)
		if err != nil {
			return err
		}
		report, err := c.Test(ctx)
		if err != nil {
			return err
		}
		if len(report.Problems) == 0 {
			passed++
		} else {
			failure = errReported
		}
		reports = append(reports, testReport{entry.Name, len(report.Problems) == 0, problemReports(entry, report)})
		if !t.json {
			t.describe(entry, report)
		}
	}
	if t.json {
		return errors.Join(writeJSON(t.stdout, map[string][]testReport{"tests": reports}), failure)
	}
	fmt.Fprintf(t.stdout, "%d passed, %d failed\n", passed, len(entries)-passed)
	return failure
}

func (t *testCommand) describe(entry *core.Entry, report *verify.Report) {
	if len(report.Problems) > 0 {
		fmt.Fprintf(t.prompt, "FAIL %s\n%s\n", entry.Name, report.Problems[0])
		return
	}
	if fmt.Fprintf(t.prompt, "ok   %s\n", entry.Name); t.verbose {
		fmt.Fprint(t.prompt, verify.Tell(report.Story, "  "))
	}
}
