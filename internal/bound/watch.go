package bound

import (
	"context"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Watched machine keeps the tally of each run of one entry that it starts.
type Watched struct {
	state.Threaded
	Tally *Tally // nil until the arguments are supplied, and if the entry has no bound

	entry   *core.Entry
	program *core.Program
	pending *core.External
}

// Watch wraps a machine that runs p.
func Watch(m state.Threaded, p *core.Program, entry *core.Entry) *Watched {
	return &Watched{Threaded: m, entry: entry, program: p}
}

// Start implements state.Machine.
func (w *Watched) Start(ctx context.Context, entry *core.Func, args state.Supplier) (state.Stop, error) {
	w.Tally = nil
	return w.stopped(w.Threaded.Start(ctx, entry, state.SupplyFunc(func(h state.Heap, into []state.Word) (err error) {
		if args != nil {
			err = args.Supply(h, into)
		}
		if err == nil {
			w.Tally = Measure(w.program, w.entry, h, into)
		}
		return err
	})))
}

// Resume implements state.Machine.
func (w *Watched) Resume(ctx context.Context, reply state.Supplier) (state.Stop, error) {
	return w.stopped(w.Threaded.Resume(ctx, w.measured(w.pending.Result, reply)))
}

// Throw implements state.Machine.
func (w *Watched) Throw(ctx context.Context, exception state.Supplier) (state.Stop, error) {
	return w.stopped(w.Threaded.Throw(ctx, w.measured(w.program.Exn, exception)))
}

// Build implements state.Threaded.
func (w *Watched) Build(ctx context.Context, t *core.Type, from state.Supplier) (state.Word, error) {
	return w.Threaded.Build(ctx, t, w.measured(t, from))
}

// Begin implements state.Threaded.
func (w *Watched) Begin(ctx context.Context) (state.Stop, error) {
	return w.stopped(w.Threaded.Begin(ctx))
}

// Give implements state.Threaded.
func (w *Watched) Give(ctx context.Context, v state.Word) (state.Stop, error) {
	return w.stopped(w.Threaded.Give(ctx, v))
}

// Raise implements state.Threaded.
func (w *Watched) Raise(ctx context.Context, exception state.Word, trail state.Stack) (state.Stop, error) {
	return w.stopped(w.Threaded.Raise(ctx, exception, trail))
}

// measured leaves out what the globals receive, since they are computed before the run begins.
func (w *Watched) measured(t *core.Type, answer state.Supplier) state.Supplier {
	tally := w.Tally
	if answer == nil || tally == nil {
		return answer
	}
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		err := answer.Supply(h, into)
		if err == nil {
			tally.Receive(SizeOf(h, t, into[0]))
		}
		return err
	})
}

func (w *Watched) stopped(stop state.Stop, err error) (state.Stop, error) {
	if err == nil && stop.Request != nil {
		if w.pending = stop.Request; w.Tally != nil && stop.Request.Service.Waits() {
			w.Tally.Wait()
		}
	}
	return stop, err
}
