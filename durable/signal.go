package durable

import (
	"context"
	"database/sql"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Signal is a message for a run.
type Signal struct {
	// Name is the one that a [@@signal] external gives, and Value is matched against its result, as by [tarry.Bind].
	Name  string
	Value any
	// Key addresses the wait whose argument is that string. It is empty for a signal that takes unit.
	Key string
	// Once, unless it is empty, drops the signal if the run has had another under the same. So it is safe to send again.
	Once string
}

// Signal leaves a message for a run, and returns once that is on the disk. The run keeps it until the program asks for
// it, and takes those of one name and key in order. The error may be [ErrNotFound], [ErrEnded], [ErrInboxFull] or a
// [*tarry.ValueError].
func (e *Engine) Signal(ctx context.Context, id string, signal Signal) error {
	return e.signal(ctx, e.engine, id, signal)
}

// SignalTx is like [Engine.Signal], within the caller's transaction: the message is sent if and when that commits.
func (e *Engine) SignalTx(ctx context.Context, tx *sql.Tx, id string, signal Signal) error {
	return e.signal(ctx, e.engine.Within(tx), id, signal)
}

func (e *Engine) signal(ctx context.Context, through *engine.Engine, id string, s Signal) error {
	return explain(e.use(ctx, func() error {
		_, err := through.Signal(ctx, id, engine.Signal{
			Name: s.Name, Key: s.Key, Once: s.Once,
			Value: func(x *core.External) (state.Supplier, error) {
				return new(bridge.Cache).Supplier(ctx, []*core.Type{x.Result}, s.Value)
			},
		})
		return err
	}))
}

// Cancel asks a run, even one that is stuck, to stop its tasks and its children, run its undo entries, and end. It
// returns once the request is on the disk: [Run.Result] waits for the rest. A run that is stuck in an undo entry gives
// that entry up. The error may be [ErrNotFound] or [ErrEnded].
func (e *Engine) Cancel(ctx context.Context, id string) error {
	return e.use(ctx, func() error { return e.engine.Cancel(ctx, id) })
}

// CancelTx is like [Engine.Cancel], within the caller's transaction.
func (e *Engine) CancelTx(ctx context.Context, tx *sql.Tx, id string) error {
	return e.use(ctx, func() error { return e.engine.Within(tx).Cancel(ctx, id) })
}
