package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/store"
)

func newPruneCommand(c *console) *cobra.Command {
	var database databaseFlags
	var filter store.Filter
	var dry bool
	command := &cobra.Command{
		Use:   "prune",
		Short: "Delete runs that have ended",
		Long: `Delete the runs that are done, failed or cancelled, with their journals, and the programs
that no run needs. Unfinished runs and shared variables always stay.

The ID of a deleted run is free again: starting it does the work anew.`,
		Example: "  tarry prune --older-than 30d --state done",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			if filter.States == nil {
				filter.States = []store.State{store.Done, store.Failed, store.Cancelled}
			} else if slices.ContainsFunc(filter.States, func(s store.State) bool { return !s.Ended() }) {
				return usagef("--state: only runs that are done, failed or cancelled can be pruned")
			}
			ctx, pruned, verb := command.Context(), 0, "deleted"
			err := database.with(ctx, store.OpenExisting, func(db *store.Store) (err error) {
				if !dry {
					pruned, err = db.Prune(ctx, database.namespace, filter)
					return err
				}
				runs, err := db.List(ctx, database.namespace, filter)
				pruned, verb = len(runs), "would delete"
				return err
			})
			switch {
			case err != nil && !errors.Is(err, store.ErrNoDatabase):
				return err
			case c.json:
				return writeJSON(c.stdout, map[string]int{"pruned": pruned})
			}
			_, err = fmt.Fprintln(c.stdout, verb, count(pruned, "run"))
			return err
		},
	}
	database.register(command.Flags())
	registerFilter(command.Flags(), &filter)
	command.Flags().BoolVar(&dry, "dry-run", false, "count the runs, and delete none")
	command.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return command
}
