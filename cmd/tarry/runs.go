package main

import (
	"errors"
	"fmt"
	"math"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/store"
)

func newRunsCommand(c *console) *cobra.Command {
	var database databaseFlags
	var filter store.Filter
	var limit uint32
	command := &cobra.Command{
		Use:   "runs",
		Short: "List the saved runs, newest first",
		Args:  needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			filter.Limit = int(min(limit, math.MaxInt32))
			var runs []store.Run
			err := database.with(command.Context(), store.OpenExisting, func(db *store.Store) (err error) {
				runs, err = db.List(command.Context(), database.namespace, filter)
				return err
			})
			if err != nil && !errors.Is(err, store.ErrNoDatabase) {
				return err
			}
			if len(runs) == 0 && !c.json {
				fmt.Fprintf(c.stderr, "found no runs in %s\n", database.place())
				return nil
			}
			return listRuns(c, runs)
		},
	}
	database.register(command.Flags())
	registerFilter(command.Flags(), &filter)
	command.Flags().Uint32Var(&limit, "limit", 0, "list only the newest `N`")
	command.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return command
}

func listRuns(c *console, runs []store.Run) error {
	if c.json {
		summaries := make([]engine.Summary, len(runs))
		for i, r := range runs {
			summaries[i] = engine.Summarise(r)
		}
		return writeJSON(c.stdout, map[string][]engine.Summary{"runs": summaries})
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATE\tFILE\tENTRY\tSTARTED\tUPDATED")
	for _, r := range runs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			r.ID, r.State, brief(r.File), r.Entry, stamp(r.Created), stamp(r.Updated))
	}
	return table.Flush()
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
