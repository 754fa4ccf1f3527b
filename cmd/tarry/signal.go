package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

func newSignalCommand(c *console) *cobra.Command {
	var database databaseFlags
	var signal engine.Signal
	command := &cobra.Command{
		Use:   "signal ID NAME [ARG]",
		Short: "Send a message to a saved run",
		Long: `Send a message to a saved run, which keeps it until the program asks for that signal.

ARG is checked against the signal's type, and may be left out if that is unit. The run
goes on in whichever process drives it: this command only leaves the message.`,
		Example: `  tarry signal order-42 approve true
  tarry signal poll-7 vote 3 --for ann --once ballot-ann`,
		Args: needs("ID", "NAME", "[ARG]"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, id := command.Context(), args[0]
			signal.Name = args[1]
			signal.Value = func(x *core.External) (state.Supplier, error) {
				if run.Keyed(x) && !command.Flags().Changed("for") {
					return nil, withHint(fmt.Errorf("the signal %q is addressed by a key", x.Name), "Give it with --for KEY.")
				}
				return readValue(c, args[2:], "The message", x.Span, core.Local{Name: x.Name, Type: x.Result})
			}
			return database.withRun(ctx, id, func(db *store.Store) error {
				sent, err := database.engine(db).Signal(ctx, id, signal)
				if err == nil && !sent {
					fmt.Fprintf(c.stderr, "dropped: the run has had a signal under --once %s\n", shellWord(signal.Once))
				}
				return err
			})
		},
	}
	database.register(command.Flags())
	command.Flags().StringVar(&signal.Key, "for", "", "address the wait whose argument is this `KEY`")
	command.Flags().StringVar(&signal.Once, "once", "", "drop the signal if the run has had one under this `KEY`")
	command.Flags().BoolVar(&c.json, "json", false, "report errors as JSON")
	return command
}

func newCancelCommand(c *console) *cobra.Command {
	var database databaseFlags
	command := &cobra.Command{
		Use:   "cancel ID",
		Short: "Ask a saved run to undo its work and end",
		Long: `Ask a saved run, even one that is stuck, to run its undo entries and end.

That happens in whichever process drives the run: this command only leaves the request.`,
		Args: needs("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, id := command.Context(), args[0]
			return database.withRun(ctx, id, func(db *store.Store) error {
				e := database.engine(db)
				err := e.Cancel(ctx, id)
				if errors.Is(err, store.ErrEnded) {
					if outcome, _ := e.Outcome(ctx, id); outcome != nil && outcome.State == store.Cancelled {
						return nil
					}
				} else if err == nil {
					fmt.Fprintf(c.stderr, "run %s: asked to stop; unless a process is driving it, `%s` runs its undo entries\n",
						shellWord(id), database.command("resume", id))
				}
				return err
			})
		},
	}
	database.register(command.Flags())
	command.Flags().BoolVar(&c.json, "json", false, "report errors as JSON")
	return command
}
