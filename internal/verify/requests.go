package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// Ask implements fiber.Driver.
func (w *world) Ask(_ context.Context, request fiber.Request) (fiber.Reply, error) {
	return w.ask(w.run.Heap(), request)
}

func (w *world) ask(h state.Heap, request fiber.Request) (reply fiber.Reply, _ error) {
	x, f, args := request.External, request.Fiber, request.Args
	switch x.Service {
	case core.Now:
		reply.Value = scalar(state.Word(w.clock))
	case core.Random:
		n := w.random(int64(args[0]))
		w.tell(f, here, "draws %d from Flow.random", n)
		reply.Value = scalar(state.Word(n))
	case core.RunID:
		id := w.actorOf(f).id
		reply.Value = state.SupplyFunc(func(h state.Heap, into []state.Word) error {
			into[0] = state.NewText(h, id)
			return nil
		})
	case core.Function:
		reply = w.function(h, request)
	case core.Test:
		reply.Value = w.instruct(request)
	default:
		if w.story != nil || w.mode >= comparing && x.Service != core.Log {
			said := verbs[x.Service] + " " + state.Show(h, x.Params[0], args[0], maxShown)
			if w.tell(f, here, "%s", said); x.Service != core.Log {
				w.emit(said)
			}
		}
	}
	if w.over {
		return reply, errOver
	}
	return reply, nil
}

var verbs = [...]string{core.Print: "prints", core.PrintError: "prints", core.Log: "logs", core.Status: "reports"}

func scalar(v state.Word) state.Supplier {
	return state.SupplyFunc(func(_ state.Heap, into []state.Word) error {
		into[0] = v
		return nil
	})
}

// maxRandom is the greatest bound for which every random number is tried.
const maxRandom = 16

func (w *world) random(bound int64) int64 {
	if bound <= maxRandom {
		return int64(w.choose(int(bound), 0))
	}
	w.bounds[fmt.Sprintf("only the least and the greatest value of a Flow.random past %d were tried", maxRandom)] = true
	return int64(w.choose(2, 0)) * (bound - 1)
}

// function answers a request that counts as pure.
func (w *world) function(h state.Heap, request fiber.Request) fiber.Reply {
	x, f := request.External, request.Fiber
	switch {
	case f == nil || len(w.actors) == 0:
		w.stop(Misuse, x.Span, "A top-level value calls `%s`, before any case has begun. Make it a function of `()`.", x.Name)
	case isLibrary(x, flatten.TestCalls):
		return fiber.Reply{Value: scalar(state.Word(w.counts[string(h.Bytes(request.Args[0]))]))}
	case isLibrary(x, flatten.TestChoose):
		n := w.choose(int(request.Args[0]), 0)
		w.tell(f, here, "chooses item %d of %d", n+1, request.Args[0])
		return fiber.Reply{Value: scalar(state.Word(n))}
	case !w.isFaked(x):
		w.stop(Misuse, x.Span, "The function `%s` has no stand-in. Give it one with `Test.fake`.", x.Name)
	case !fits(w.fakes[x.Name].runner.Func, 1, x) || w.fakes[x.Name].stored == "":
		w.stop(Misuse, x.Span, "The stand-in for `%s` must be pure, and of its type.", x.Name)
	case w.depth == maxAside:
		w.stop(Misuse, x.Span, "The stand-ins of pure functions call one another more than %d deep.", maxAside)
	default:
		return w.callAside(x, w.fakes[x.Name], state.AppendValues(nil, h, x.Params, request.Args))
	}
	return fiber.Reply{}
}

const maxAside = 64

// An aside drives the stand-in of a pure function. That has a machine to itself, since its caller cannot be suspended.
type aside struct {
	*world
	heap state.Heap
}

func (a aside) Ask(_ context.Context, request fiber.Request) (fiber.Reply, error) {
	return a.ask(a.heap, request)
}

func (aside) Notice(fiber.Event) {}

func (w *world) callAside(x *core.External, fake standIn, args []byte) fiber.Reply {
	if w.depth++; len(w.aside) < w.depth {
		w.aside = append(w.aside, w.newMachine())
	}
	defer func() { w.depth-- }()
	w.count(x)
	m, runner := w.aside[w.depth-1], fake.runner.Func
	r := fiber.New(m, w.Suite.Program, aside{w, m.Heap()}, fiber.Options{})
	err := r.Start(w.ctx, runner, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		if err := decode(runner.Vars[0].Type, fake.stored).Supply(h, into[:1]); err != nil {
			return err
		}
		return state.ReadValues(h, x.Params, args, into[1:])
	}))
	if !w.ok(err) || !w.ok(r.Advance(w.ctx)) {
		return fiber.Reply{}
	}
	outcome := r.Outcome()
	if outcome.Ending == fiber.Succeeded {
		return fiber.Reply{Value: decode(x.Result, encode(m.Heap(), x.Result, outcome.Value.Word))}
	} else if isAssertion(outcome.Exception) {
		w.raised(outcome.Exception, x.Name)
	}
	return fiber.Reply{Value: run.TaskFailed(w.Suite.Program, x.Name, messageOf(m.Heap(), outcome)), Raises: true}
}

// instruct performs a function of the Test module.
func (w *world) instruct(request fiber.Request) state.Supplier {
	x, h, args := request.External, w.run.Heap(), request.Args
	if x.Name == flatten.TestSend {
		w.send(request)
		return nil
	}
	given := state.Value{Type: x.Params[0], Word: args[0]}
	fn := standIn{runner: w.Suite.Program.Entries[args[1]], pin: w.pins}
	switch x.Name {
	case flatten.TestStart:
		return w.start(request, fn.runner, string(h.Bytes(args[2])))
	case flatten.TestAlways:
		w.invariants, w.changed = append(w.invariants, fn), true
	default:
		name := string(h.Bytes(args[2]))
		if earlier, replaced := w.fakes[name]; replaced {
			fn.pin = earlier.pin
		}
		if fn.runner.Func.Effect == core.Pure && w.isFunction(name) {
			fn.stored = encode(h, given.Type, given.Word)
		}
		w.fakes[name] = fn
	}
	w.run.Pin(fn.pin, given)
	w.pins = max(w.pins, fn.pin+1)
	return nil
}

func (w *world) isFunction(name string) bool {
	return slices.ContainsFunc(w.Suite.Program.Externals, func(x *core.External) bool {
		return x.Name == name && x.Service == core.Function
	})
}

func (w *world) start(request fiber.Request, runner *core.Entry, id string) state.Supplier {
	if slices.Contains(w.started, id) || id == w.entry.Name {
		w.stop(Misuse, spanOf(request.Fiber.Stack()), "There is already a run with the id %q.", id)
		return nil
	}
	w.tell(request.Fiber, here, "starts run %s", id)
	w.started = append(w.started, id)
	// Launching may move the body, so it is pinned meanwhile.
	pin := w.pins
	w.run.Pin(pin, state.Value{Type: request.External.Params[0], Word: request.Args[0]})
	f := w.launch(actor{role: started, id: id, entry: runner}, w.run.Pinned(pin), nil)
	if w.run.Pin(pin, state.Value{Type: core.UnitType}); f == nil {
		return nil
	}
	handle, err := w.run.Handle(w.ctx, f, request.External.Result)
	w.ok(err)
	return handle
}

func (w *world) send(request fiber.Request) {
	types, args, h := request.External.Params, request.Args, w.run.Heap()
	l := letter{
		run: w.entry.Name, name: string(h.Bytes(args[1])),
		key: w.keyOf(types[2], args[2]), value: encode(h, types[3], args[3]),
	}
	if h.Tag(types[0], args[0]) == core.SomeTag {
		l.run = string(h.Bytes(h.Field(types[0], args[0], 0)))
	} else if len(w.started) > 0 {
		l.run = w.started[len(w.started)-1]
	}
	w.tell(request.Fiber, here, "sends the signal %s to run %s", l.name, l.run)
	for _, a := range w.actors {
		if a.id == l.run && a.role != faking {
			w.letters = append(w.letters, l)
			return
		}
	}
	if !slices.Contains(w.started, l.run) && l.run != w.entry.Name {
		w.stop(Misuse, spanOf(request.Fiber.Stack()), "No run has the id %q.", l.run)
	}
}

// keyOf returns the key that a signal's argument is: only a string is one.
func (w *world) keyOf(t *core.Type, v state.Word) string {
	if t != core.StringType {
		return ""
	}
	return string(w.run.Heap().Bytes(v))
}
