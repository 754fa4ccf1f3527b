package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/verify"
)

type verifyCommand struct {
	suiteFlags
	options       verify.Options
	entry, replay string
	bisim         bool
	cancelGiven   bool
}

func newVerifyCommand(c *console) *cobra.Command {
	v := &verifyCommand{suiteFlags: suiteFlags{console: c}}
	command := &cobra.Command{
		Use:   "verify FILE [ARG...]",
		Short: "Explore every ordering and failure of a program",
		Long: `Explore every ordering and failure of a program's let[@verify] cases. If it has none,
or there is an ARG or --entry, explore main.

It tries each order of replies, timers and competing runs, and lets any task fail or be
delivered twice. It lists the outcomes, and tells a shortest way to each problem.
The command fails if there is one. No task is run and no database is touched.`,
		Example: `  tarry verify order_test.ml
  tarry verify transfer.ml 100 --any-order --faults 1`,
		Args: needs("FILE", "ARG..."),
		RunE: func(command *cobra.Command, args []string) error {
			v.cancelGiven = command.Flags().Changed("cancel")
			return v.verify(command.Context(), args[0], args[1:])
		},
	}
	flags := command.Flags()
	v.register(flags)
	flags.StringVar(&v.entry, "entry", "", "explore the function of this `NAME`")
	flags.BoolVar(&v.options.AnyOrder, "any-order", false, "let any ready fiber move, and not only the first in its queue")
	flags.BoolVar(&v.options.Cancel, "cancel", false, "let a run be cancelled from outside (default true for an entry)")
	flags.BoolVar(&v.options.FailUndo, "fail-undo", false, "let tasks fail within undo entries too")
	flags.IntVar(&v.options.MaxFaults, "faults", -1, "at most `N` failures, repeats and cancellations; -1 for any")
	flags.IntVar(&v.options.MaxStates, "max-states", verify.DefaultStates, "after `N` states, try random schedules instead")
	flags.StringVar(&v.replay, "replay", "", "play just one `SCHEDULE` that was reported, with the same flags")
	flags.BoolVar(&v.bisim, "bisim", false, "check that the bytecode machine and the reference are weakly bisimilar on it")
	return command
}

// A caseReport is the JSON form of one case, or with Cases, of them all.
type caseReport struct {
	Name     string            `json:"name,omitempty"`
	Complete bool              `json:"complete"`
	Coverage verify.Coverage   `json:"coverage,omitempty"`
	Bounds   []string          `json:"bounds,omitempty"`
	States   int               `json:"states"`
	Outcomes []json.RawMessage `json:"outcomes"`
	Problems []problemReport   `json:"problems"`
	Story    []lineReport      `json:"story,omitempty"`
	Cases    []caseReport      `json:"cases,omitempty"`
}

type problemReport struct {
	Case string      `json:"case"`
	Kind verify.Kind `json:"kind"`
	lineReport
	Schedule []lineReport `json:"schedule"`
	Replay   string       `json:"replay,omitempty"`
}

type lineReport struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func lineReports(lines ...verify.Line) []lineReport {
	reports := []lineReport{}
	for _, line := range lines {
		at := line.Span.Position()
		reports = append(reports, lineReport{at.File, at.Line, line.Text})
	}
	return reports
}

func problemReports(entry *core.Entry, report *verify.Report) []problemReport {
	reports := []problemReport{}
	for _, p := range report.Problems {
		headline := lineReports(verify.Line{Span: p.Span, Text: p.Message})[0]
		r := problemReport{entry.Name, p.Kind, headline, lineReports(p.Story...), ""}
		if p.Schedule != nil {
			r.Replay = p.Schedule.String()
		}
		reports = append(reports, r)
	}
	return reports
}

func (all *caseReport) add(entry *core.Entry, report *verify.Report) {
	one := caseReport{
		entry.Name, report.Coverage == verify.Exhaustive, report.Coverage, report.Bounds, report.States,
		append([]json.RawMessage{}, report.Outcomes...), problemReports(entry, report), lineReports(report.Story...), nil,
	}
	all.Complete, all.States = all.Complete && one.Complete, all.States+one.States
	all.Problems, all.Cases = append(all.Problems, one.Problems...), append(all.Cases, one)
	for _, outcome := range one.Outcomes {
		same := func(earlier json.RawMessage) bool { return slices.Equal(earlier, outcome) }
		if len(all.Cases) == 1 || !slices.ContainsFunc(all.Outcomes, same) {
			all.Outcomes = append(all.Outcomes, outcome)
		}
	}
}

func (v *verifyCommand) verify(ctx context.Context, path string, words []string) error {
	explore, err := v.chooseMethod()
	if err != nil {
		return err
	}
	mark := "verify"
	if v.entry != "" || len(words) > 0 {
		mark = ""
	}
	p, entries, err := v.load(ctx, path, mark, cmp.Or(v.entry, mainEntry))
	if err != nil {
		return err
	}
	if v.replay != "" && len(entries) > 1 {
		return usagef("--replay needs --only, to say which case the schedule is for")
	}
	v.options.Cancel = v.options.Cancel || !v.cancelGiven && !p.Marked
	all := caseReport{Complete: true, Outcomes: []json.RawMessage{}, Problems: []problemReport{}}
	for _, entry := range entries {
		args, err := readArguments(entry, words, v.stdin)
		if err != nil {
			return err
		}
		c, err := p.Case(entry, args)
		if err != nil {
			return err
		}
		v.options.Progress = v.progress(entry.Name)
		report, err := explore(c, ctx, v.options)
		if errors.Is(err, verify.ErrTooLarge) {
			return withHint(err, "Raise --max-states, lower --faults, or give it a smaller input.")
		} else if err != nil {
			return err
		}
		if all.add(entry, report); !v.json {
			v.describe(entry, p.Marked, report)
		}
	}
	if v.json {
		err = writeJSON(v.stdout, all)
	}
	if err == nil && len(all.Problems) > 0 {
		err = errReported
	}
	return err
}

type method func(*verify.Case, context.Context, verify.Options) (*verify.Report, error)

func (v *verifyCommand) chooseMethod() (method, error) {
	switch {
	case v.options.MaxStates < 1:
		return nil, usagef("--max-states must be positive")
	case v.bisim && v.replay != "":
		return nil, usagef("--bisim and --replay cannot be used together")
	case v.bisim:
		return (*verify.Case).Bisimulate, nil
	case v.replay == "":
		return (*verify.Case).Verify, nil
	}
	schedule, err := verify.ParseSchedule(v.replay)
	if err != nil {
		return nil, usagef("--replay: %w", err)
	}
	return func(c *verify.Case, ctx context.Context, options verify.Options) (*verify.Report, error) {
		return c.Replay(ctx, options, schedule)
	}, nil
}

// progress returns what reports on a long search, every few seconds.
func (v *verifyCommand) progress(name string) func(states, waiting, faults int) {
	last := time.Now()
	return func(states, waiting, faults int) {
		if time.Since(last) >= 2*time.Second && !v.json {
			last = time.Now()
			fmt.Fprintf(v.stderr, "%s: %d states so far, %d to explore, at %s\n", name, states, waiting, count(faults, "fault"))
		}
	}
}

// maxOutcomes is the most that are listed in text.
const maxOutcomes = 20

func (v *verifyCommand) describe(entry *core.Entry, marked bool, report *verify.Report) {
	out, verdict, extent := v.prompt, "ok  ", count(report.States, "state")
	if len(report.Problems) > 0 {
		verdict = "FAIL"
	} else if v.bisim {
		extent = "the machines are bisimilar, " + extent
	}
	if report.Coverage == verify.Replayed {
		extent = "one schedule"
	}
	fmt.Fprintf(out, "%s %s: %s, %s\n", verdict, entry.Name, extent, report.Coverage)
	for _, bound := range report.Bounds {
		fmt.Fprintf(out, "  Not complete: %s.\n", bound)
	}
	if !marked {
		fmt.Fprintf(out, "  %s\n", count(len(report.Outcomes), "outcome"))
		for _, outcome := range report.Outcomes[:min(len(report.Outcomes), maxOutcomes)] {
			fmt.Fprintf(out, "    %s\n", brief(string(outcome)))
		}
		if len(report.Outcomes) > maxOutcomes {
			fmt.Fprintln(out, "    ... and more, which --json lists")
		}
	}
	if len(report.Problems) == 0 {
		fmt.Fprint(out, verify.Tell(report.Story, "  "))
	}
	for _, problem := range report.Problems {
		if fmt.Fprintf(out, "\n%s", problem); problem.Schedule == nil || v.replay != "" {
			continue
		}
		flags := []string{"--replay", problem.Schedule.String()}
		if marked {
			flags = append(flags, "--only", shellWord("^"+entry.Name+"$"))
		}
		fmt.Fprintf(out, "To see it again, add %s\n", strings.Join(flags, " "))
	}
	if len(report.Problems) > 0 {
		fmt.Fprintln(out)
	}
}
