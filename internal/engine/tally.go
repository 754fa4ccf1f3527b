package engine

import (
	"context"
	"slices"

	"github.com/tarry/tarry/internal/bound"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// Tally reads from a run's journal what its bound depends on, however many processes have had a hand in it.
// It returns nil if the run's entry has no bound.
func (e *Engine) Tally(ctx context.Context, o *Outcome) (*bound.Tally, error) {
	p, entry, err := e.entry(ctx, o.Program, o.Entry)
	if err != nil || entry.Cost == nil || entry.Cost.Verdict == core.Uncertified {
		return nil, err
	}
	stored, _, err := e.store.Journal(ctx, o.Key, 0)
	if err != nil {
		return nil, err
	}
	journal, code := runEvents(stored), p.meaning(entry)
	start := slices.IndexFunc(journal, func(e run.Event) bool { return e.Kind == run.Started })
	if start < 0 {
		return nil, run.ErrIncomplete
	}
	heap, args, err := run.Decode(journal[start].Data, entry.Func.ParamTypes()...)
	if err != nil {
		return nil, err
	}
	tally := bound.Measure(p.Program, entry, heap, args)
	if tally == nil {
		return nil, nil
	}
	tally.Receive(largestUnrecorded(p.Program, o.ID))
	for _, event := range journal {
		switch x := code.About(event); {
		case x == nil:
		case event.Kind == run.Called || event.Kind == run.Spawned || event.Kind == run.Awaited || event.Kind == run.Slept:
			tally.Wait()
		case event.Kind == run.Failed || event.Kind == run.Unknown:
			tally.Receive(int64(1 + len(x.Name) + len(event.Message)))
		case event.Kind == run.Replied || event.Kind == run.Signalled:
			heap, reply, err := run.Decode(event.Data, x.Result)
			if err != nil {
				return nil, err
			}
			tally.Receive(bound.SizeOf(heap, x.Result, reply[0]))
		}
	}
	return tally, nil
}

// largestUnrecorded bounds the values that a run receives and its journal does not hold.
func largestUnrecorded(p *core.Program, id string) (size int64) {
	for _, x := range p.Externals {
		switch x.Service {
		case core.Function:
			size = max(size, state.MaxMessage)
		case core.Now, core.Random, core.RunID:
			size = max(size, int64(1+len(id)))
		}
	}
	for _, t := range p.Types {
		if t.Kind == core.VarKind && t.Args[0].Scalar() {
			size = max(size, 1)
		} else if t.Kind == core.VarKind {
			size = max(size, core.MaxVariable)
		}
	}
	return size
}
