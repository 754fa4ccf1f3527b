package fiber_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

var limits = state.Limits{Steps: 10_000_000, Memory: state.DefaultMemory}

// prelude declares the tasks of every test. An act has an effect, which stands until it is undone.
const prelude = `
external act : string -> unit = "act"
external undo : string -> unit = "undo"
let step name = act name; Flow.on_undo (fun () -> undo name)
let say = print_string
let nap seconds = Flow.sleep (Time.seconds seconds)
exception E
`

type program struct {
	*core.Program
	code  *bytecode.Program
	codec *state.Codec
}

func compile(t testing.TB, source string) program {
	t.Helper()
	p := compiletest.Program(t, prelude+source)
	code, err := bytecode.Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	return program{p, code, state.NewCodec(p)}
}

// machines returns the reference, and a bytecode machine that collects all the time.
func (p program) machines() []state.Threaded {
	cramped := vm.New(p.code, limits)
	cramped.SetNursery(8)
	return []state.Threaded{reference.New(p.Program, limits, nil), cramped}
}

// A world is the driver of one run.
type world struct {
	program
	*fiber.Run
	options fiber.Options

	log   []string // what was printed, begun and lost
	clock int64
	due   map[string]int64
}

func (p program) world(m state.Threaded, options fiber.Options) *world {
	w := &world{program: p, options: options, due: map[string]int64{}}
	w.Run = fiber.New(m, p.Program, w, options)
	return w
}

func (w *world) start(ctx context.Context, entry string) error {
	return w.Start(ctx, w.program.Entry(entry).Func, nil)
}

func (w *world) restore(t *testing.T, m state.Threaded, saved []byte) {
	t.Helper()
	w.Run = fiber.New(m, w.Program, w, w.options)
	if err := w.Restore(t.Context(), w.codec, saved); err != nil {
		t.Fatal(err)
	}
}

func (w *world) Ask(_ context.Context, request fiber.Request) (fiber.Reply, error) {
	w.log = append(w.log, string(w.Heap().Bytes(request.Args[0])))
	return fiber.Reply{}, nil
}

func (w *world) Notice(e fiber.Event) {
	switch e.Kind {
	case fiber.Began:
		if w.due[e.Wait.ID] = w.clock; e.Wait.External.Service == core.Sleep {
			w.due[e.Wait.ID] += int64(e.Wait.Args()[0])
		} else {
			w.log = append(w.log, e.Wait.External.Name+":"+w.argument(e.Wait))
		}
	case fiber.Interrupted:
		w.log = append(w.log, "interrupted:"+w.argument(e.Wait))
	case fiber.Lost:
		w.log = append(w.log, "lost:"+e.Outcome.Exception.Name)
	case fiber.UndoFailed:
		w.log = append(w.log, "undo-failed:"+e.Outcome.Exception.Name)
	}
}

func (w *world) argument(wait *fiber.Wait) string { return string(w.Heap().Bytes(wait.Args()[0])) }

func (w *world) fail(ctx context.Context, wait *fiber.Wait) error {
	return w.Fail(ctx, wait, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		into[0] = h.Construct(w.Exn, core.NotFoundTag, nil)
		return nil
	}))
}

// ending describes a run that can go no further.
func (w *world) ending() string {
	if !w.Ended() {
		return "blocked"
	}
	switch o := w.Outcome(); o.Ending {
	case fiber.Failed:
		return "raise " + o.Exception.Text
	case fiber.Cancelled:
		return "cancelled"
	case fiber.Restarted:
		return "restart " + state.Show(w.Heap(), o.Value.Type, o.Value.Word, 200)
	default:
		return state.Show(w.Heap(), o.Value.Type, o.Value.Word, 200)
	}
}

// play runs main in the fixed order, on a virtual clock, and moves it to the next of the machines after every step.
// The task "bad" fails, and "cancel" has the run cancelled before it succeeds. It returns the log and the ending.
func (p program) play(t *testing.T, machines ...state.Threaded) (string, int64) {
	t.Helper()
	ctx, m := t.Context(), machines[0]
	w := p.world(m, fiber.Options{})
	err := w.start(ctx, "main")
	for steps := 1; err == nil && !w.Ended() && w.Deadlock() == nil; steps++ {
		if len(machines) > 1 {
			m = machines[steps%len(machines)]
			w.restore(t, m, w.Save(nil, p.codec))
		}
		if ready := w.Ready(); len(ready) > 0 {
			err = w.Step(ctx, ready[0])
			continue
		}
		next := slices.MinFunc(slices.Collect(w.Waits()), func(a, b *fiber.Wait) int { return int(w.due[a.ID] - w.due[b.ID]) })
		if w.clock = w.due[next.ID]; next.External.Service == core.Task && w.argument(next) == "bad" {
			err = w.fail(ctx, next)
			continue
		} else if next.External.Service == core.Task && w.argument(next) == "cancel" {
			w.Cancel()
		}
		err = w.Answer(ctx, next, nil)
	}
	if err != nil {
		return strings.Join(append(w.log, "=> "+err.Error()), " "), 0
	}
	return strings.Join(append(w.log, "=> "+w.ending()), " "), m.Steps()
}

// explore returns how main can end, with the effects that then stand. Any ready fiber may move, any act may fail, a
// cancel may be honoured or come too late, and a sleep may end at any moment.
func (p program) explore(t *testing.T, m state.Threaded, options fiber.Options) []string {
	t.Helper()
	type visit struct {
		saved    []byte
		standing []string
	}
	ctx, w := t.Context(), p.world(m, options)
	var pending []visit
	seen, endings := map[string]bool{}, map[string]bool{}
	arrive := func(standing []string, err error) {
		if err != nil {
			t.Fatal(err)
		}
		if slices.Sort(standing); w.Ended() || w.Deadlock() != nil {
			endings[strings.TrimSpace(w.ending()+" "+strings.Join(standing, ""))] = true
		} else if key := fmt.Sprint(standing) + string(w.Fingerprint(nil, p.codec, 0)); !seen[key] {
			seen[key], pending = true, append(pending, visit{w.Save(nil, p.codec), standing})
		}
	}
	for arrive(nil, w.start(ctx, "main")); len(pending) > 0; pending = pending[1:] {
		from := pending[0]
		branch := func(standing []string, move func() error) {
			w.restore(t, m, from.saved)
			arrive(slices.Clone(standing), move())
		}
		w.restore(t, m, from.saved)
		ready, waits := len(w.Ready()), slices.Collect(w.Waits())
		for i := range ready {
			branch(from.standing, func() error { return w.Step(ctx, w.Ready()[i]) })
		}
		for _, wait := range waits {
			w.restore(t, m, from.saved)
			after := slices.Clone(from.standing)
			switch name := wait.External.Name; name {
			case "act":
				after = append(after, w.argument(w.Wait(wait.ID)))
				branch(from.standing, func() error { return w.fail(ctx, w.Wait(wait.ID)) })
			case "undo":
				after = slices.DeleteFunc(after, func(effect string) bool { return effect == w.argument(w.Wait(wait.ID)) })
			}
			branch(after, func() error { return w.Answer(ctx, w.Wait(wait.ID), nil) })
			if wait.Interrupted {
				branch(from.standing, func() error { return w.Honour(w.Wait(wait.ID)) })
			}
		}
	}
	return slices.Sorted(maps.Keys(endings))
}
