package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

func newResumeCommand(c *console) *cobra.Command {
	s := &session{console: c}
	command := &cobra.Command{
		Use:   "resume ID",
		Short: "Carry on with a saved run, even one that is stuck",
		Long: `Carry on with a saved run, on the code that it was started with, and print its result.

The source file is not needed, but the --task flags are: commands and URLs are never
stored. A stuck run goes on from its last wait; --max-steps and --max-memory then
replace the limits that it was started with.`,
		Args: needs("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := s.prepare(); err != nil {
				return err
			}
			ctx, stop := interruptible(command.Context())
			defer stop()
			return s.database.withRun(ctx, args[0], func(db *store.Store) error {
				e := s.newEngine(db)
				stored, err := e.Revive(ctx, args[0], s.limits)
				if err != nil {
					return err
				}
				s.announce(stored)
				return s.see(ctx, e, args[0])
			})
		},
	}
	s.register(command.Flags())
	return command
}

func (s *session) newEngine(db *store.Store) *engine.Engine {
	options := engine.Options{
		Namespace: s.database.namespace, Find: s.tasks.Find, HowToServe: s.howToServe,
		Stdout: s.prompt, Stderr: s.stderr, Log: s.log(), Observe: s.observe,
	}
	if s.trace {
		options.Machine = s.tracingMachine
	}
	return engine.New(db, options)
}

// observe tells of what would otherwise be seen only in the journal.
func (s *session) observe(o engine.Observation) {
	if o.Kind == run.UndoFailed {
		s.warn("undo-failed", "an undo entry of run %s failed: %s", shellWord(o.Run.ID), o.Message)
	}
}

func (s *session) warn(code, format string, args ...any) {
	s.show(diag.List{{Severity: diag.Warning, Code: code, Message: fmt.Sprintf(format, args...)}})
}

func (s *session) announce(r store.Run) {
	news := "resuming"
	if !r.State.Active() {
		news = "already " + string(r.State)
	} else if r.Epoch == 0 {
		news = "starting"
	}
	fmt.Fprintf(s.stderr, "run %s in %s: %s\n", shellWord(r.ID), s.database.place(), news)
	if own, err := engine.GrantsOf(r); err == nil && own.Limits() != s.limitsOr(own.Limits()) {
		fmt.Fprintln(s.stderr, "it keeps the limits that it has; only `tarry resume` of a stuck run changes them")
	}
}

// see takes a stored run to its end, and reports that.
func (s *session) see(ctx context.Context, e *engine.Engine, id string) error {
	resume := "`" + s.database.command("resume", id) + "`"
	if len(s.http.hosts) > 0 {
		resume += ", with its --allow-http, --http-header and --task flags"
	} else if len(s.bindings) > 0 {
		resume += ", with its --task flags"
	}
	err := e.Drive(ctx, id, engine.DriveOptions{
		Watching: func() { fmt.Fprintln(s.stderr, "another process has this run; waiting for its outcome") },
		Stuck: func(child string) {
			s.warn("child-stuck", "the child run %s is stuck: see `%s`", shellWord(child), s.database.command("show", child))
		},
		Detach: s.detach,
	})
	if err != nil {
		if ctx.Err() != nil {
			err = errInterrupted
		}
		return withHint(err, "It is saved. Carry on with %s.", resume)
	}

	outcome, err := e.Outcome(context.WithoutCancel(ctx), id)
	switch {
	case err != nil:
		return err
	case outcome.State == store.Done:
		if err := s.succeed(outcome.Definition, outcome.Heap, outcome.Type, outcome.Value); err != nil || !s.stats {
			return err
		}
		tally, err := e.Tally(ctx, outcome)
		if err != nil {
			return fmt.Errorf("reading the run's journal: %w", err)
		}
		return s.reportStats(outcome.Definition, outcome.Steps, tally)
	case outcome.State.Active() && s.detach:
		fmt.Fprintf(s.stderr, "run %s is waiting; carry on with %s\n", shellWord(id), resume)
		return nil
	case outcome.State.Active():
		return s.see(ctx, e, id) // it was stuck, and another process has just resumed it
	}
	failure := explain(outcome.Failure, outcome.Definition)
	if outcome.State == store.Stuck {
		failure.hint = strings.TrimSpace(fmt.Sprintf("%s\nThe run is stuck, and nothing is lost. `%s` has the details; "+
			"try again from its last wait with %s.", failure.hint, s.database.command("show", id), resume))
	}
	return failure
}
