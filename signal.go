package tarry

import (
	"context"
	"fmt"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/run"
)

// Signal sends value to the signal of that name. The key is the string argument that the program must ask with, and is
// empty for a signal that takes unit. If a fiber is waiting for this signal it runs on, as after Resume; if not,
// the message is kept, and saved with the process, until the program asks for it.
func (p *Process) Signal(ctx context.Context, name, key string, value any) error {
	if p.machine == nil {
		return fmt.Errorf("signal %q: %w", name, ErrNotPending)
	}
	signal, err := run.FindSignal(run.Needs(p.program.Core(), p.entry.Func), name, key)
	if err != nil {
		return err
	}
	e := run.Event{Kind: run.Signalled, Name: name, Key: key}
	supplier, err := p.program.Values().Supplier(ctx, []*core.Type{signal.Result}, value)
	if err == nil {
		e.Data, err = run.Encode(supplier, signal.Result)
	}
	if err == nil {
		err = p.roomFor(e)
	}
	if err != nil {
		return explainAbout(about("value", name), err)
	}
	return p.tell(ctx, e)
}

// roomFor lets the unread signals take as much memory as the run itself.
func (p *Process) roomFor(signal run.Event) error {
	if limit := p.program.Limits().Memory; p.run.UnreadSize()+signal.Size() > limit {
		return fmt.Errorf("the unread signals would pass the memory limit of %d bytes", limit)
	}
	return nil
}
