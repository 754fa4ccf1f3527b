package engine

import (
	"context"
	"slices"

	"github.com/tarry/tarry/internal/bound"
	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// Tally reads from a run's journal what its bound depends on, however many processes have had a hand in it.
// It returns nil if the run's entry has no bound.
func (e *Engine) Tally(ctx context.Context, o *Outcome) (*bound.Tally, error) {
	p, entry, err := e.entry(ctx, o.Program, o.Entry)
	if err != nil {
		return nil, err
	}
	journal, _, err := e.store.Journal(ctx, o.Key, 0)
	if err != nil {
		return nil, err
	}
	if len(journal) == 0 || journal[0].Kind != kindStarted {
		return nil, errIncomplete
	}
	heap, args, err := decode(bridge.ParamTypes(entry.Func), journal[0].Data)
	if err != nil {
		return nil, err
	}
	tally := bound.Measure(p.Program, entry, heap, args)
	if tally == nil {
		return nil, nil
	}
	if slices.ContainsFunc(p.Externals, func(x *core.External) bool { return x.Service == core.Function }) {
		tally.Receive(state.MaxMessage) // their answers are not recorded
	}
	for _, event := range journal {
		x := p.external(event.External)
		switch {
		case event.Kind == kindCalled || event.Kind == kindSlept:
			tally.Wait()
		case x == nil:
		case event.Kind == kindFailed || event.Kind == kindUnknown:
			tally.Receive(int64(1 + len(x.Name) + len(event.Message)))
		case event.Kind == kindReplied:
			heap, reply, err := decode([]*core.Type{x.Result}, event.Data)
			if err != nil {
				return nil, err
			}
			tally.Receive(bound.SizeOf(heap, x.Result, reply[0]))
		}
	}
	return tally, nil
}
