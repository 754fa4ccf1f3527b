package durable

import (
	"context"
	"errors"
	"sync"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/store"
)

// Errors, for [errors.Is].
var (
	ErrConflict  = errors.New("the ID is taken")  // by a run of other code or another input
	ErrNotFound  = store.ErrNoRun                 // no run has the ID
	ErrEnded     = store.ErrEnded                 // the run can no longer be signalled, cancelled or upgraded
	ErrInboxFull = store.ErrInboxFull             // the run has 10,000 unread signals, or as many bytes of them as its memory limit
	ErrStuck     = errors.New("the run is stuck") // see [Run.Resume]
	ErrClosed    = engine.ErrClosed               // the engine was shut down
)

// Package tarry lends its way of explaining errors to every program, and so even an empty one will do.
var emptyProgram = sync.OnceValues(func() (*tarry.Program, error) {
	return tarry.Compile(context.Background(), "empty.ml", nil, tarry.Options{})
})

// explain puts an error in the terms of package tarry.
func explain(err error) error {
	if err == nil {
		return nil
	}
	p, failed := emptyProgram()
	if failed != nil {
		return err
	}
	return (*loaded.Program)(p).Explain(err)
}

func stackOf(s state.Stack) tarry.Stack {
	if fault, ok := errors.AsType[*tarry.Fault](explain(&state.Fault{Stack: s})); ok {
		return fault.Stack
	}
	return nil
}
