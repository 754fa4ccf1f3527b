package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

type varCommand struct {
	session
	file string
}

func newVarCommand(c *console) *cobra.Command {
	v := &varCommand{session: session{console: c}}
	command := &cobra.Command{
		Use:   "var NAME [KEY [ARG]]",
		Short: "Read or set shared variables",
		Long: `Print the shared variable of that NAME and KEY as JSON, or set it to ARG, which wakes the
runs that wait for it. With no KEY, print an object of all that have been written.

The name must be known to the namespace, as it is once a program that declares it has
been run. Before that, --declare names the program.`,
		Example: `  tarry var stock tea 40 --declare order.ml
  tarry var stock`,
		Args: needs("NAME", "[KEY]", "[ARG]"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := v.prepare(); err != nil {
				return err
			}
			err := v.run(command.Context(), args)
			if errors.Is(err, run.ErrNoFamily) || errors.Is(err, store.ErrNoDatabase) {
				return withHint(err, "Run a program that declares it, or name one with --declare FILE.")
			}
			return err
		},
	}
	v.database.register(command.Flags())
	v.registerFunctions(command.Flags())
	command.Flags().StringVar(&v.file, "declare", "", "first add the shared variables of this `FILE` to the namespace")
	return command
}

func (v *varCommand) run(ctx context.Context, args []string) error {
	open, declaring := store.OpenExisting, (*core.Program)(nil)
	if v.file != "" {
		src, err := readSource(v.file)
		if err != nil {
			return err
		}
		result, err := new(sourceFlags).compile(ctx, v.file, src, compile.Options{})
		if err != nil {
			return err
		}
		open, declaring = store.Open, result.Program
	}
	return v.database.with(ctx, open, func(db *store.Store) error {
		e := v.newEngine(db)
		if declaring != nil {
			if err := e.Declare(ctx, declaring, v.limitsOrDefaults()); err != nil {
				return err
			}
		}
		family, err := e.Family(ctx, args[0])
		switch {
		case err != nil:
			return err
		case len(args) == 1:
			return v.list(ctx, db, family)
		case len(args) == 2:
			return v.get(ctx, e, family, args[1])
		}
		value, err := readValue(v.console, args[2:], "The value", diag.Span{}, core.Local{Name: family.Name, Type: family.Type})
		if err != nil {
			return err
		}
		return e.Update(family, args[1], func([]byte) (state.Supplier, error) { return value, nil })
	})
}

func (v *varCommand) get(ctx context.Context, e *engine.Engine, family run.Family, key string) error {
	stored, err := e.Get(ctx, family, key)
	if err == nil {
		_, err = fmt.Fprintf(v.stdout, "%s\n", run.ReadableData(stored, family.Type))
	}
	return err
}

func (v *varCommand) list(ctx context.Context, db *store.Store, family run.Family) error {
	members, err := db.Members(ctx, v.database.namespace, family.Name, nil, 0)
	if err != nil {
		return err
	}
	values := make(map[string]json.RawMessage, len(members))
	for _, m := range members {
		values[m.Key] = run.ReadableData(m.Data, family.Type)
	}
	return writeJSON(v.stdout, values)
}
