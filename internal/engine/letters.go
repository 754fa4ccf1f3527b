package engine

import (
	"context"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// A Signal is a message for a run.
type Signal struct {
	Name string
	Key  string // that the program must ask with
	Once string // if it is not empty, a later signal that has the same is dropped

	// Value is told which signal it is for, and returns what supplies the message.
	Value func(*core.External) (state.Supplier, error)
}

// Signal checks a signal against the run's code, and leaves it for the run to ask for. It reports false for a repeat.
// A run's unread signals may take as much memory as the run itself. The error may be store.ErrNoRun, store.ErrEnded or
// store.ErrInboxFull.
func (e *Engine) Signal(ctx context.Context, id string, s Signal) (sent bool, err error) {
	r, err := e.store.Run(ctx, e.key(id))
	if err != nil {
		return false, err
	}
	p, entry, err := e.entry(ctx, r.Program, r.Entry)
	if err != nil {
		return false, err
	}
	x, err := run.FindSignal(run.Needs(p.Program, entry.Func), s.Name, s.Key)
	if err != nil {
		return false, err
	}
	value, err := s.Value(x)
	if err != nil {
		return false, err
	}
	data, err := run.Encode(value, x.Result)
	if err != nil {
		return false, err
	}
	giveBack(data)
	grants, err := GrantsOf(r)
	if err != nil {
		return false, err
	}
	letter := store.Event{At: time.Now(), Kind: run.Signalled, Name: s.Name, Key: s.Key, Data: data}
	return e.store.Post(r.Key, letter, s.Once, grants.Memory)
}

// Cancel asks a run to undo its work and end. That goes for a stuck one too, which takes it ahead of whatever it could
// not get past. The error may be store.ErrNoRun or store.ErrEnded.
func (e *Engine) Cancel(ctx context.Context, id string) error {
	r, err := e.store.Run(ctx, e.key(id))
	if err != nil {
		return err
	}
	letter := store.Event{At: time.Now(), Kind: run.Cancel}
	if r.State == store.Stuck {
		letter.Kind, letter.Message = run.CancelNow, "while it was stuck"
	}
	return e.store.Cancel(r.Key, letter)
}
