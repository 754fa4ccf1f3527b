package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/store"
)

type upgradeCommand struct {
	session
	source sourceFlags
	dry    bool

	path     string
	src      []byte
	compiled map[string]*core.Program // by entry
}

// An upgradeResult is a run as upgrade --json lists it.
type upgradeResult struct {
	ID          string    `json:"id"`
	Outcome     string    `json:"outcome"` // upgraded, upgradable, unchanged or refused
	Diagnostics diag.List `json:"diagnostics,omitempty"`
}

func newUpgradeCommand(c *console) *cobra.Command {
	u := &upgradeCommand{session: session{console: c}, source: sourceFlags{stdin: c.stdin}}
	command := &cobra.Command{
		Use:   "upgrade FILE [ID...]",
		Short: "Move unfinished runs to new code",
		Long: `Move unfinished runs to the code in FILE: those with these IDs, or else all that were
started from a file of that name.

The new code is replayed against each run's journal, with no task called. If it does
all that the run has done, and comes to the same waits, it takes the run over. If not,
the first difference is shown, and that run stays as it is.`,
		Args: needs("FILE", "ID..."),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if err := u.prepare(); err != nil {
				return err
			}
			u.path, u.compiled = args[0], map[string]*core.Program{}
			if u.src, err = readSource(u.path); err != nil {
				return err
			}
			return u.database.with(command.Context(), store.OpenExisting, func(db *store.Store) error {
				return u.run(command.Context(), db, args[1:])
			})
		},
	}
	u.database.register(command.Flags())
	u.registerFunctions(command.Flags())
	u.source.register(command.Flags())
	command.Flags().Lookup("entry").Usage = "only the runs of the function of this `NAME`"
	command.Flags().BoolVar(&u.dry, "dry-run", false, "say what would happen, and change nothing")
	return command
}

func (u *upgradeCommand) run(ctx context.Context, db *store.Store, ids []string) error {
	runs, err := u.choose(ctx, db, ids)
	if err != nil {
		return err
	}
	for _, r := range runs {
		if u.compiled[r.Entry] != nil {
			continue
		}
		if u.compiled[r.Entry], _, err = u.source.compileEntry(ctx, u.console, u.path, u.src, r.Entry); err != nil {
			return err
		}
	}
	e, results := u.newEngine(db), []upgradeResult{}
	for _, r := range runs {
		results = append(results, u.upgrade(ctx, e, r))
	}
	if u.json {
		err = writeJSON(u.stdout, map[string][]upgradeResult{"runs": results})
	} else if len(runs) == 0 {
		fmt.Fprintf(u.stderr, "no unfinished run in %s was started from %s\n", u.database.place(), filepath.Base(u.path))
	}
	if err == nil && slices.ContainsFunc(results, func(r upgradeResult) bool { return r.Diagnostics != nil }) {
		return errReported
	}
	return err
}

func (u *upgradeCommand) choose(ctx context.Context, db *store.Store, ids []string) (runs []store.Run, err error) {
	if len(ids) == 0 {
		runs, err = db.List(ctx, u.database.namespace, store.Filter{
			States: []store.State{store.Running, store.Waiting, store.Stuck}, File: filepath.Base(u.path), Entry: u.source.entry,
		})
		slices.Reverse(runs)
	}
	for _, id := range ids {
		r, err := db.Run(ctx, store.Key{Namespace: u.database.namespace, ID: id})
		if err != nil {
			return nil, u.database.aboutRun(id, err)
		}
		runs = append(runs, r)
	}
	return runs, err
}

func (u *upgradeCommand) upgrade(ctx context.Context, e *engine.Engine, r store.Run) upgradeResult {
	p, result := u.compiled[r.Entry], upgradeResult{ID: r.ID, Outcome: "upgraded"}
	switch moved, err := e.Upgrade(ctx, r.ID, p, u.dry); {
	case err != nil:
		if _, located := errors.AsType[diag.List](err); !located {
			err = annotated{error: err, code: "upgrade-refused", where: p.Entry(r.Entry).Func.Span,
				hint: "The run stays on its own code. New code may differ only in what a run has yet to do."}
		}
		result.Outcome, result.Diagnostics = "refused", diagnostics(err)
	case !moved:
		result.Outcome = "unchanged"
	case u.dry:
		result.Outcome = "upgradable"
	}
	if !u.json {
		fmt.Fprintf(u.stdout, "%s: %s\n", shellWord(r.ID), result.Outcome)
		u.show(result.Diagnostics)
	}
	return result
}
