package agree_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

var limits = state.Limits{Steps: 300_000, Memory: state.DefaultMemory}

// A maker returns a new machine for one program.
type maker func() state.Threaded

func references(p *core.Program, limits state.Limits) maker {
	return func() state.Threaded { return reference.New(p, limits, nil) }
}

// vms makes bytecode machines that collect after so many words, or as they see fit if that is zero.
func vms(t *testing.T, p *core.Program, limits state.Limits, nursery int) maker {
	t.Helper()
	code, err := bytecode.Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	return func() state.Threaded {
		m := vm.New(code, limits)
		if nursery > 0 {
			m.SetNursery(nursery)
		}
		return m
	}
}

// A transcript is all that a host sees of a run.
type transcript struct {
	events  string // each request, and then the result or the failure
	output  string // what was printed
	steps   int64  // zero if the run was cut short by a limit, which leaves it unspecified
	stack   string // of the failure
	limited bool
	failed  bool
}

// A host drives one run, and writes down all that it sees. Each of its choices depends on that alone.
type host struct {
	program                *core.Program
	run                    *fiber.Run
	events, output, stacks strings.Builder
	cancelled              bool
}

func (h *host) Notice(e fiber.Event) {
	fmt.Fprintln(&h.events, e.Kind, h.run.Label(e))
	if e.Kind == fiber.Lost || e.Kind == fiber.UndoFailed {
		fmt.Fprintln(&h.events, e.Outcome.Exception)
		h.stacks.WriteString(e.Outcome.Exception.Stack.Render())
	}
}

func (h *host) Ask(_ context.Context, request fiber.Request) (fiber.Reply, error) {
	x, heap := request.External, h.run.Heap()
	if request.Fiber != nil { // or else a restored run is computing its globals again
		fmt.Fprintln(&h.events, x.Name, state.Show(heap, x.Params[0], request.Args[0], 1<<16))
	}
	if x.Service == core.Print {
		h.output.Write(heap.Bytes(request.Args[0]))
	}
	return h.reply(x, request.Args), nil
}

// reply gives an external its own argument, or now and then an exception.
func (h *host) reply(x *core.External, args []state.Word) fiber.Reply {
	heap := h.run.Heap()
	supply := func(build func(heap state.Heap) state.Word) state.Supplier {
		return state.SupplyFunc(func(heap state.Heap, into []state.Word) error {
			into[0] = build(heap)
			return nil
		})
	}
	switch {
	case x.Service == core.RunID:
		return fiber.Reply{Value: supply(func(heap state.Heap) state.Word { return state.NewText(heap, "run") })}
	case x.Service >= core.Sleep:
		return fiber.Reply{Value: supply(func(state.Heap) state.Word { return 0 })}
	case crc32.ChecksumIEEE([]byte(state.Show(heap, x.Params[0], args[0], 1<<16)))%7 == 0:
		return fiber.Reply{Raises: true, Value: supply(func(heap state.Heap) state.Word {
			return heap.Construct(h.program.Exn, core.TaskUnknownTag, []state.Word{state.NewText(heap, x.Name)})
		})}
	}
	argument := state.AppendValues(nil, heap, x.Params, args)
	return fiber.Reply{Value: state.SupplyFunc(func(heap state.Heap, into []state.Word) error {
		return state.ReadValues(heap, []*core.Type{x.Result}, argument, into)
	})}
}

// move takes a step, or ends one of the waits. It cancels a run that has deadlocked, once.
func (h *host) move(ctx context.Context) error {
	r, choice := h.run, h.events.Len()
	if ready := r.Ready(); len(ready) > 0 {
		return r.Step(ctx, ready[choice%len(ready)])
	}
	waits := slices.Collect(r.Waits())
	if len(waits) == 0 {
		if h.cancelled {
			return r.Deadlock()
		}
		h.cancelled = true
		r.Cancel()
		return nil
	}
	w := waits[choice%len(waits)]
	reply := h.reply(w.External, w.Args())
	switch {
	case w.Interrupted && choice%3 == 0:
		return r.Honour(w)
	case reply.Raises:
		return r.Fail(ctx, w, reply.Value)
	}
	return r.Answer(ctx, w, reply.Value)
}

// maxMoves is how many of a run's steps move it to another machine.
const maxMoves = 400

// run runs main on a machine of the first maker's. If there are more makers, then after each step it saves the run,
// and carries on in a machine from the next of them.
func run(t *testing.T, p *core.Program, makers ...maker) transcript {
	t.Helper()
	ctx, codec, options := t.Context(), state.NewCodec(p), fiber.Options{Labels: true}
	machines := make([]state.Threaded, len(makers))
	for i, newMachine := range makers {
		machines[i] = newMachine()
	}
	h, m := &host{program: p}, machines[0]
	h.run = fiber.New(m, p, h, options)
	err := h.run.Start(ctx, p.Entry("main").Func, nil)
	for moves := 1; err == nil && !h.run.Ended(); moves++ {
		if len(makers) > 1 && moves <= maxMoves {
			saved, before := h.run.Save(nil, codec), h.run.Fingerprint(nil, codec, fiber.Order|fiber.Names)
			m = machines[moves%len(machines)]
			h.run = fiber.New(m, p, h, options)
			if err := h.run.Restore(ctx, codec, saved); err != nil {
				t.Fatalf("restoring at step %d: %v", moves, err)
			}
			if !slices.Equal(h.run.Fingerprint(nil, codec, fiber.Order|fiber.Names), before) {
				t.Fatalf("restoring at step %d changed the run", moves)
			}
		}
		err = h.move(ctx)
	}
	if err == nil && h.run.Outcome().Ending == fiber.Failed {
		err = h.run.Outcome().Exception
	}

	result := transcript{output: h.output.String(), steps: m.Steps(), failed: err != nil}
	if fault, ok := errors.AsType[*state.Fault](err); ok {
		if fault.Cause == state.Malformed {
			t.Fatalf("%v\n%s", err, fault.Stack.Render())
		}
		if result.limited = fault.Cause == state.StepLimit || fault.Cause == state.MemoryLimit; result.limited {
			result.steps = 0
		} else {
			result.stack = fault.Stack.Render()
		}
	} else if exception, ok := errors.AsType[*state.Exception](err); ok {
		result.stack = exception.Stack.Render()
	} else if err != nil {
		t.Fatal(err)
	}
	result.events, result.stack = fmt.Sprint(&h.events, err), h.stacks.String()+result.stack
	return result
}

// sameText reports the first line at which two texts differ.
func sameText(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\n(the end)", "\n"), strings.Split(want+"\n(the end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s: line %d is\n\t%.300s\nand should be\n\t%.300s", what, i+1, gotLines[i], wantLines[i])
		}
	}
}

func same(t *testing.T, what string, got, want transcript) {
	t.Helper()
	sameText(t, what, got.events, want.events)
	sameText(t, what+", stack", got.stack, want.stack)
	if got.steps != want.steps {
		t.Fatalf("%s: took %d steps, and should take %d", what, got.steps, want.steps)
	}
}
