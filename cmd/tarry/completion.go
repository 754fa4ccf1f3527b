package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/store"
)

// offerCompletions tells the shell what a command's first argument and its flags may be, going by its usage line.
func offerCompletions(command *cobra.Command) {
	if command.Flags().Lookup("state") != nil {
		var states []string
		for _, state := range store.States() {
			states = append(states, string(state))
		}
		// It fails only for a flag that is not there.
		_ = command.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(states, cobra.ShellCompDirectiveNoFileComp))
	}
	switch _, operands, _ := strings.Cut(command.Use, " "); {
	case command.ValidArgsFunction != nil || command.HasSubCommands():
	case strings.HasPrefix(operands, "ID"):
		command.ValidArgsFunction = completeRun
	case strings.Contains(operands, "FILE"):
		command.ValidArgsFunction = completeProgram
	default:
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
}

func completeProgram(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return []string{"ml"}, cobra.ShellCompDirectiveFilterFileExt
}

func completeRun(command *cobra.Command, args []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
	const most = 100
	ctx, flags := command.Context(), command.Flags()
	database := databaseFlags{flags.Lookup("db").Value.String(), flags.Lookup("namespace").Value.String()}
	if len(args) == 0 {
		_ = database.with(ctx, store.OpenExisting, func(db *store.Store) error { // with no database there is nothing to offer
			runs, err := db.List(ctx, database.namespace, store.Filter{Prefix: typed, Limit: most})
			for _, r := range runs {
				ids = append(ids, cobra.CompletionWithDesc(r.ID, string(r.State)+", "+brief(r.File)))
			}
			return err
		})
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
