package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/store"
)

// registerFilter adds the flags that choose among runs.
func registerFilter(flags *pflag.FlagSet, f *store.Filter) {
	flags.Var((*statesFlag)(&f.States), "state", "only the runs in these `STATES`, such as failed,stuck")
	flags.StringVar(&f.File, "file", "", "only the runs started from a file of this `NAME`")
	flags.StringVar(&f.Entry, "entry", "", "only the runs of the function of this `NAME`")
	flags.StringVar(&f.Parent, "parent", "", "only the children of the run with this `ID`")
	flags.StringVar(&f.Prefix, "prefix", "", "only the runs whose IDs begin with `TEXT`")
	flags.Var((*momentFlag)(&f.Since), "since", "only the runs started since then: 2h, 30d, 2025-01-31 or an RFC 3339 time")
	flags.Var((*momentFlag)(&f.Idle), "older-than", "only the runs that have not changed since then")
}

type statesFlag []store.State

func (f *statesFlag) Type() string   { return "STATES" }
func (f *statesFlag) String() string { return "" }

func (f *statesFlag) Set(text string) error {
	states, err := store.ParseStates(text)
	*f = append(*f, states...)
	return err
}

// A momentFlag is a time in the past, which may be given as its age.
type momentFlag time.Time

func (f *momentFlag) Type() string   { return "WHEN" }
func (f *momentFlag) String() string { return "" }

func (f *momentFlag) Set(text string) error {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		*f = momentFlag(time.Now().Add(-age))
		return nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		*f = momentFlag(time.Now().UTC().AddDate(0, 0, -int(days)))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil && !at.IsZero() {
			*f = momentFlag(at)
			return nil
		}
	}
	return errors.New("expected an age such as 90m or 30d, a date such as 2025-01-31, or an RFC 3339 time")
}
