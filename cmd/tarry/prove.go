package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/prove"
	"github.com/tarry/tarry/internal/prove/refute"
	"github.com/tarry/tarry/theory"
)

type proveCommand struct {
	*console
	emit, proofs string
}

func newProveCommand(c *console) *cobra.Command {
	p := &proveCommand{console: c}
	command := &cobra.Command{
		Use:   "prove FILE",
		Short: "Refute or prove a program's let[@law] claims",
		Long: `Refute or prove a program's let[@law] claims.

Each law is refuted by an input, proved by a term that the kernel has checked, or left open.
The command fails if one is refuted, or is open and not marked let[@law tested].`,
		Args: needs("FILE"),
		RunE: func(command *cobra.Command, args []string) error { return p.prove(command.Context(), args[0]) },
	}
	flags := command.Flags()
	flags.StringVar(&p.emit, "emit", "", "write the theory and the proofs to `DIR`, for tarry theory check")
	flags.StringVar(&p.proofs, "proofs", "", "take hand-written proofs from the term file `FILE`")
	flags.BoolVar(&p.json, "json", false, "report as JSON")
	return command
}

func (p *proveCommand) prove(ctx context.Context, path string) error {
	src, err := readSource(path)
	if err != nil {
		return err
	}
	var options prove.Options
	if p.proofs != "" {
		text, err := readFile(p.proofs, theory.MaxFile+1)
		if err != nil {
			return err
		}
		options.Proofs = diag.NewFile(p.proofs, string(text))
	}
	claims, err := compile.Laws(ctx, path, src, os.DirFS(filepath.Dir(path)))
	if err != nil {
		return err
	}
	if p.show(claims.Warnings); len(claims.Testing.Laws) == 0 {
		return withHint(fmt.Errorf("%s has no laws", path), "Write one such as `let[@law] never_negative x = abs x >= 0`.")
	}
	report, err := prove.Laws(ctx, claims, options)
	if err != nil {
		return err
	}
	if p.emit != "" {
		if err := emit(p.emit, path, report); err != nil {
			return err
		}
	}
	return p.present(report.Laws)
}

func emit(folder, source string, report *prove.Report) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	stem := filepath.Join(folder, strings.TrimSuffix(filepath.Base(source), ".ml"))
	return errors.Join(os.WriteFile(stem+".theory", []byte(report.Theory), 0o666),
		os.WriteFile(stem+".terms", []byte(report.Terms), 0o666))
}

type lawReport struct {
	Name           string         `json:"name"`
	Verdict        prove.Verdict  `json:"verdict"`
	Counterexample refute.Example `json:"counterexample"`
	Line           int            `json:"line"`
	Tested         bool           `json:"tested"`
	Cases          int            `json:"cases"`
	Relevant       int            `json:"relevant"`
	Stuck          string         `json:"stuck,omitempty"`
	Reason         string         `json:"reason,omitempty"`
	Opaque         []string       `json:"opaque,omitempty"`
	Error          string         `json:"error,omitempty"`
	ErrorInput     refute.Example `json:"error_input,omitempty"`
}

func (p *proveCommand) present(laws []*prove.Result) (err error) {
	var reports []lawReport
	counts := map[prove.Verdict]int{}
	for _, r := range laws {
		if counts[r.Verdict]++; r.Failed() {
			err = errReported
		}
		if !p.json {
			p.describe(r)
		}
		reports = append(reports, lawReport{
			r.Name, r.Verdict, r.Counterexample, r.Span.Position().Line, r.Tested, r.Cases, r.Relevant,
			r.Stuck, r.Reason, r.Opaque, r.Error, r.Erring,
		})
	}
	if p.json {
		return errors.Join(writeJSON(p.stdout, map[string][]lawReport{"laws": reports}), err)
	}
	fmt.Fprintf(p.stdout, "%d proved, %d refuted, %d open\n", counts[prove.Proved], counts[prove.Refuted], counts[prove.Open])
	return err
}

func (p *proveCommand) describe(r *prove.Result) {
	say := func(format string, args ...any) {
		fmt.Fprintln(p.stdout, "  "+strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n    "))
	}
	input := func(title string, example refute.Example) {
		for _, b := range example {
			title += fmt.Sprintf("\n%s = %s", b.Name, b.ML)
		}
		say("%s", title)
	}
	remark := ""
	if r.Verdict == prove.Proved && r.Generic {
		remark = ", for all types without floats, decimals, maps or sets"
	}
	fmt.Fprintf(p.stdout, "%s: %s %s%s\n", r.Span.Position(), r.Name, r.Verdict, remark)
	switch r.Verdict {
	case prove.Refuted:
		input("It is false for:", r.Counterexample)
		asJSON, _ := r.Counterexample.MarshalJSON() // it only joins what is JSON already
		say("As JSON: %s", asJSON)
		return
	case prove.Open:
		if r.Cases == 1 {
			say("It held on the one input that was tested.")
		} else {
			say("It held on the %d inputs that were tested.", r.Cases)
		}
		if r.Reason != "" {
			say("It has no proof, because %s.", strings.TrimSuffix(r.Reason, "."))
		}
		if len(r.Opaque) > 0 {
			say("The prover cannot see into `%s`: its recursion neither takes one argument apart nor counts, or it is too large.",
				strings.Join(r.Opaque, "` or `"))
		}
		if r.Stuck != "" && !r.Tested {
			say("The prover is stuck on this. If it is true, state it, or something more general, as an earlier law:\n%s", r.Stuck)
		}
		if !r.Tested {
			say("To settle for testing, write let[@law tested].")
		}
	}
	if r.Cases == 0 {
		say("Warning: it came to no result on any input, so it may say nothing.")
	} else if r.Relevant == 0 {
		say("Warning: no tested input met its hypotheses, so it may say nothing.")
	}
	if r.Erring != nil {
		input(fmt.Sprintf("Warning: it is neither true nor false, but ends in an error (%s), for:", r.Error), r.Erring)
	}
}
