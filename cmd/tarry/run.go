package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/bound"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

type runCommand struct {
	session
	source sourceFlags
	id     string
}

func newRunCommand(c *console) *cobra.Command {
	r := &runCommand{session: session{console: c}, source: sourceFlags{stdin: c.stdin}}
	command := &cobra.Command{
		Use:   "run FILE [ARG...]",
		Short: "Check a program, run it, and print its result as JSON",
		Long: `Check a program, run its main, and print the result as one line of JSON.

An ARG is JSON, @FILE, or - for standard input. For a string parameter, anything
that is not a JSON string is taken as it is.

A program that can wait, for a task, a signal, a sleep or a shared variable, is saved
at every wait. With --id, the same command carries on from there, or prints the
outcome again.`,
		Example: `  tarry run quote.ml '{"sku": "tea", "count": 3}'
  tarry run order.ml @order.json --id order-42 --task charge=./charge.sh`,
		Args: needs("FILE", "ARG..."),
		RunE: func(command *cobra.Command, args []string) error {
			if err := engine.CheckID(r.id); err != nil && command.Flags().Changed("id") {
				return usagef("--id: %w", err)
			}
			if err := r.prepare(); err != nil {
				return err
			}
			return r.run(command.Context(), args[0], args[1:])
		},
	}
	r.register(command.Flags())
	r.source.register(command.Flags())
	command.Flags().StringVar(&r.id, "id", "", "the run's `KEY`: the same one is the same run (default a new one)")
	return command
}

func (r *runCommand) run(ctx context.Context, path string, words []string) error {
	src, err := readSource(path)
	if err != nil {
		return err
	}
	p, entry, err := r.source.compileEntry(ctx, r.console, path, src, cmp.Or(r.source.entry, mainEntry))
	if err != nil {
		return err
	}
	handlers, err := run.BindLineage(p, entry, r.tasks.Find, r.howToServe)
	if err != nil {
		return err
	}
	args, err := readArguments(entry, words, r.stdin)
	if err != nil {
		return err
	}

	ctx, stop := interruptible(ctx)
	defer stop()
	if needsDatabase(p, entry) {
		id := cmp.Or(r.id, engine.NewID())
		return r.durably(ctx, engine.Request{ID: id, Program: p, Entry: entry, Args: args, Limits: r.limitsOrDefaults()})
	}
	host := &run.Host{Program: p, Handlers: handlers, Stdout: r.stdout, Stderr: r.stderr, Log: r.log()}
	if r.terminal {
		host.Stdout = r.prompt
	}
	return r.inMemory(ctx, host, entry, args)
}

// needsDatabase reports whether a run can wait, last for ever, or meet other runs.
func needsDatabase(p *core.Program, entry *core.Entry) bool {
	return entry.Func.Effect != core.Pure && len(p.Families) > 0 ||
		slices.ContainsFunc(run.Needs(p, entry.Func), func(x *core.External) bool {
			return x.Service.Waits() || x.Service == core.Restart
		})
}

func (r *runCommand) inMemory(ctx context.Context, host *run.Host, entry *core.Entry, args state.Supplier) error {
	machine, err := r.newMachine(host.Program)
	if err != nil {
		return err
	}
	watched := bound.Watch(machine, host.Program, entry)
	if r.stats {
		machine = watched
	}
	running := run.New(host, machine, r.id, nil)
	result, err := running.Finish(ctx, func() error { return running.Start(ctx, entry.Func, args) })
	switch {
	case err != nil && ctx.Err() != nil:
		return errInterrupted
	case err != nil:
		return explain(err, entry.Func.Span)
	}
	if err := r.succeed(entry.Func.Span, machine.Heap(), entry.Func.Result, result); err != nil || !r.stats {
		return err
	}
	return r.reportStats(entry.Func.Span, machine.Steps(), watched.Tally)
}

func (r *runCommand) newMachine(p *core.Program) (state.Threaded, error) {
	if r.trace {
		return r.tracingMachine(p, r.limitsOrDefaults()), nil
	}
	code, err := bytecode.Compile(p)
	if err != nil {
		return nil, err
	}
	return vm.New(code, r.limitsOrDefaults()), nil
}

// durably reads the input before it opens the database, so that a mistake there leaves no file behind.
func (r *runCommand) durably(ctx context.Context, request engine.Request) error {
	order, err := request.Prepare()
	if err != nil {
		return explain(err, request.Entry.Func.Span)
	}
	return r.database.with(ctx, store.Open, func(db *store.Store) error {
		e := r.newEngine(db)
		stored, err := e.Start(ctx, order)
		if _, taken := errors.AsType[*engine.ConflictError](err); taken {
			return annotated{error: err, code: "id-taken", hint: fmt.Sprintf(
				"`%s` carries on with that run as it was started, and `tarry upgrade` moves it to other code. "+
					"For a new run, give another --id.", r.database.command("resume", request.ID))}
		} else if err != nil {
			return explain(err, request.Entry.Func.Span)
		}
		r.announce(stored)
		return r.see(ctx, e, request.ID)
	})
}
