// Package run drives one run of a program: it answers what the fibers ask until the entry returns.
//
// There are three layers. A Host answers the requests that are over at once, printing and pure functions, and a call
// that makes no others needs nothing more. A Process keeps the waits of all the fibers, the signals that have not been
// asked for, and an agenda of the events that have come; it applies those one at a time, in order of arrival, and can
// write a journal of all that goes in and out. It is passive, so it can be driven by hand, or by its own journal. A Run
// makes a Process go: it performs tasks, each on a goroutine, with their time-outs and back-off, and keeps the timers.
//
// A Run knows nothing of storage. Given a Keeper, it hands over each change before acting on it, and does not act if
// the Keeper fails. That one rule is what makes a run durable: nothing leaves it before it is written down.
package run

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Host is what a program may reach. It is never changed, so runs may share it if they can share its writers.
type Host struct {
	Program  *core.Program
	Handlers []Handler // indexed by External.ID; see Bind

	Stdout, Stderr, Log io.Writer // nil discards; Log gets a line for each Debug.log

	// The rest is for runs that have no Keeper.
	Shared   *fiber.Memory // nil gives each run shared variables of its own
	MaxSteps int64         // bounds a chain of restarts that never waits; zero is the default
}

// Finish takes a run from the first stop of its machine to its result, in memory. The usual call has no request to
// answer, and need not come here at all. An uncaught exception is the error, once the undo entries have run.
func (h *Host) Finish(ctx context.Context, m state.Threaded, entry *core.Func, stop state.Stop) (state.Word, error) {
	for stop.Kind == state.Requested && !stop.Request.Service.Suspends() {
		reply, err := h.answer(ctx, m, stop.Request, m.Args())
		switch {
		case err != nil:
		case reply.Raises:
			stop, err = m.Throw(ctx, reply.Value)
		default:
			stop, err = m.Resume(ctx, reply.Value)
		}
		if err != nil {
			return 0, err
		}
	}
	if stop.Kind == state.Returned {
		return stop.Result, nil
	}
	r := New(h, m, "", nil)
	return r.Finish(ctx, func() error { return r.renew().Adopt(ctx, entry, stop) })
}

// answer serves a request that neither waits nor is recorded.
func (h *Host) answer(ctx context.Context, m state.Machine, x *core.External, args []state.Word) (fiber.Reply, error) {
	if x.Service != core.Function {
		return fiber.Reply{}, h.print(x.Service, m.Heap().Bytes(args[0]))
	}
	reply, err := try(ctx, h.prepare(m.Heap(), x, args))
	switch {
	case err == nil && reply == nil:
		return fiber.Reply{}, nil
	case err == nil:
		return fiber.Reply{Value: &blamed{x, reply, m}}, nil
	case ctx.Err() != nil:
		return fiber.Reply{}, ctx.Err()
	}
	return fiber.Reply{Value: TaskFailed(h.Program, x.Name, err.Error()), Raises: true}, nil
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

// prepare copies a request's arguments out of the heap. Arguments that cannot be sent make a call that always fails.
func (h *Host) prepare(heap state.Heap, x *core.External, args []state.Word) Call {
	if x.ID >= len(h.Handlers) || h.Handlers[x.ID] == nil {
		return refusedCall{fmt.Errorf("nothing serves %q", x.Name)}
	}
	call, err := h.Handlers[x.ID].Prepare(heap, args)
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

// TaskUnknown supplies the exception Task_unknown task.
func TaskUnknown(p *core.Program, task string) state.Supplier {
	return exception(p, core.TaskUnknownTag, task)
}

func exception(p *core.Program, tag int, texts ...string) state.Supplier {
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		fields := make([]state.Word, len(texts))
		for i, text := range texts {
			fields[i] = state.NewText(h, text)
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
