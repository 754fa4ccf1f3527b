package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/store"
)

const defaultDatabase = "tarry.db"

// databaseFlags say where runs are kept.
type databaseFlags struct{ db, namespace string }

func (f *databaseFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.db, "db", "", "the `FILE` or postgres:// URL that keeps runs (default $TARRY_DB, or tarry.db)")
	flags.StringVar(&f.namespace, "namespace", "", "keep to the runs of this `NAME`, which never meet any others")
}

func (f *databaseFlags) check() error {
	if err := engine.CheckID(f.namespace); err != nil && f.namespace != "" {
		return usagef("--namespace: %w", err)
	}
	return nil
}

func (f *databaseFlags) path() string { return cmp.Or(f.db, os.Getenv("TARRY_DB"), defaultDatabase) }

// place names the database and the namespace in a sentence.
func (f *databaseFlags) place() string {
	if f.namespace == "" {
		return store.Redact(f.path())
	}
	return fmt.Sprintf("%s, namespace %s", store.Redact(f.path()), shellWord(f.namespace))
}

// command returns a command line that finds the same runs.
func (f *databaseFlags) command(name string, args ...string) string {
	words := []string{"tarry", name}
	if f.path() != defaultDatabase {
		words = append(words, "--db", store.Redact(f.path()))
	}
	if f.namespace != "" {
		words = append(words, "--namespace", f.namespace)
	}
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		words = append(words, "--")
	}
	words = append(words, args...)
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}

// with opens the database by one of store's functions, for the length of use.
func (f *databaseFlags) with(
	ctx context.Context, open func(context.Context, string) (*store.Store, error), use func(*store.Store) error,
) error {
	if err := f.check(); err != nil {
		return err
	}
	db, err := open(ctx, f.path())
	if err != nil {
		return err
	}
	err = use(db)
	if closing := db.Close(); err == nil {
		return closing
	}
	return err
}

// withRun is for a command about a run that should be there already. It creates no database.
func (f *databaseFlags) withRun(ctx context.Context, id string, use func(*store.Store) error) error {
	return f.aboutRun(id, f.with(ctx, store.OpenExisting, use))
}

// engine returns one that serves no task.
func (f *databaseFlags) engine(db *store.Store) *engine.Engine {
	return engine.New(db, engine.Options{Namespace: f.namespace})
}

// aboutRun explains the errors that say that a run is not there to be had.
func (f *databaseFlags) aboutRun(id string, err error) error {
	switch {
	case errors.Is(err, store.ErrEnded):
		return withHint(fmt.Errorf("the run %q has ended", id), "`%s` says how.", f.command("show", id))
	case errors.Is(err, store.ErrNoDatabase):
		return withHint(fmt.Errorf("there is no run %q: %w", id, err), "Name the database with --db, or TARRY_DB.")
	case errors.Is(err, store.ErrNoRun):
		return withHint(fmt.Errorf("there is no run %q in %s", id, f.place()), "`%s` lists them.", f.command("runs"))
	}
	return err
}
