// Package run drives one run on a machine: it answers the machine's requests until the entry returns.
//
// Requests come in two kinds. Printing and pure functions are answered on the spot, by Host.Advance, and a caller
// that wants to answer the rest by hand needs nothing more. Tasks and sleeps are waits, which a Run sees through:
// it numbers each one, makes a task's attempts with their time-outs and back-off, and turns a final failure into an
// exception of the program's.
//
// A Run knows nothing of storage. Given a Keeper, it reports each change to its wait before acting on it, and does not
// act if the Keeper fails. That one rule is what makes a run durable: nothing leaves it before it is written down.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Host is what a program may reach. It is never changed, so runs may share it if they can share its writers.
type Host struct {
	Program  *core.Program
	Handlers []Handler // indexed by External.ID; see Bind

	Stdout, Stderr, Log io.Writer // nil discards; Log gets a line for each Debug.log
}

// Advance answers requests that do not wait, from stop on. It returns at the first that does, or at the result.
func (h *Host) Advance(ctx context.Context, m state.Machine, stop state.Stop) (state.Stop, error) {
	for stop.Request != nil && !stop.Request.Service.Waits() {
		var err error
		if stop.Request.Service == core.Function {
			stop, err = h.callFunction(ctx, m, stop)
		} else if err = h.print(stop.Request.Service, m.Heap().Bytes(stop.Args[0])); err == nil {
			stop, err = m.Resume(ctx, nil)
		}
		if err != nil {
			return state.Stop{}, err
		}
	}
	return stop, nil
}

// Finish takes a run from stop to its result, in memory. The usual call has no request to answer, and need not come
// here at all.
func (h *Host) Finish(ctx context.Context, m state.Machine, stop state.Stop) (state.Stop, error) {
	stop, err := h.Advance(ctx, m, stop)
	if err != nil || stop.Request == nil {
		return stop, err
	}
	r := Run{Host: h, Machine: m}
	return r.Finish(ctx, stop)
}

// errGlobalsDone is how Restore stops an entry from starting.
var errGlobalsDone = errors.New("the globals are computed")

// Restore is Machine.Restore for a program whose globals may call pure functions, which that cannot stop for.
func (h *Host) Restore(
	ctx context.Context, m state.Machine, entry *core.Func, load func(state.Heap) (state.Snapshot, error),
) error {
	if len(h.Program.Globals) > 0 {
		stop, err := m.Start(ctx, entry, state.SupplyFunc(func(state.Heap, []state.Word) error { return errGlobalsDone }))
		if err == nil {
			_, err = h.Advance(ctx, m, stop)
		}
		if err != nil && !errors.Is(err, errGlobalsDone) {
			return err
		}
	}
	return m.Restore(ctx, load)
}

func (h *Host) print(service core.Service, text []byte) error {
	w := h.Stdout
	switch service {
	case core.PrintError:
		w = h.Stderr
	case core.Log:
		w = h.Log
	}
	if w == nil {
		return nil
	}
	if service == core.Log {
		text = append(slices.Clip(text), '\n')
	}
	if _, err := w.Write(text); err != nil {
		return fmt.Errorf("printing: %w", err)
	}
	return nil
}

func (h *Host) callFunction(ctx context.Context, m state.Machine, stop state.Stop) (state.Stop, error) {
	x := stop.Request
	reply, err := try(ctx, h.prepare(m.Heap(), stop))
	if err != nil {
		if ctx.Err() != nil {
			return state.Stop{}, ctx.Err()
		}
		return m.Throw(ctx, TaskFailed(h.Program, x.Name, err.Error()))
	}
	next, err := m.Resume(ctx, reply)
	if err != nil {
		err = blameReply(ctx, m, x, reply, err)
	}
	return next, err
}

// prepare copies a request's arguments out of the heap. Arguments that cannot be sent make a call that always fails.
func (h *Host) prepare(heap state.Heap, stop state.Stop) Call {
	x := stop.Request
	if x.ID >= len(h.Handlers) || h.Handlers[x.ID] == nil {
		return refusedCall{fmt.Errorf("nothing serves %q", x.Name)}
	}
	call, err := h.Handlers[x.ID].Prepare(heap, stop.Args)
	if err != nil {
		return refusedCall{fmt.Errorf("its arguments cannot be sent: %w", err)}
	}
	return call
}

type refusedCall struct{ why error }

func (c refusedCall) Try(context.Context) (state.Supplier, error) { return nil, Permanent(c.why) }

// TaskFailed supplies the exception Task_failed (task, message).
func TaskFailed(p *core.Program, task, message string) state.Supplier {
	return exception(p, core.TaskFailedTag, task, message)
}

func exception(p *core.Program, tag int, texts ...string) state.Supplier {
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		fields := make([]state.Word, len(texts))
		for i, text := range texts {
			word, bytes := h.NewString(len(text))
			copy(bytes, text)
			fields[i] = word
		}
		into[0] = h.Construct(p.Exn, tag, fields)
		return nil
	})
}

// InTurn makes a writer that runs on several goroutines can share. It returns nil for nil.
func InTurn(mu *sync.Mutex, w io.Writer) io.Writer {
	if w == nil {
		return nil
	}
	return lockedWriter{mu, w}
}

type lockedWriter struct {
	mu *sync.Mutex
	to io.Writer
}

func (w lockedWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(text)
}
