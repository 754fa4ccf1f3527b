package verify

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
)

// A mode is what a world is for.
type mode uint8

const (
	trying      mode = iota // the first choice everywhere
	searching               // a step goes from one choice to the next
	comparing               // a step is one move, and has a label
	interleaved             // the same, and a transaction may be interrupted at each read
)

// A world is one fiber.Run, which holds every run and every stand-in at work, and the books that say what is going on
// outside them.
type world struct {
	*Case
	books
	ctx     context.Context
	machine state.Threaded
	run     *fiber.Run
	options Options
	mode    mode
	chooser chooser
	story   *story // nil unless it is being told

	// What has happened since it was begun or loaded.
	moves, choices, faults int
	progressed             bool // by something that only a run that is alive and well does for ever
	over                   bool
	problems               []*Problem
	label                  string
	err                    error // that is no fault of the program's

	bounds map[string]bool // the options that it has ever left out
	work   int64           // that it has ever done; see workPerState

	// What a move leaves to be seen to.
	ended    []*fiber.Fiber
	unwanted []string // the paths of stand-ins whose answer nobody waits for
	changed  bool     // something that an invariant may read

	checking bool             // an invariant, which is no part of the story
	aside    []state.Threaded // idle machines for the stand-ins of pure functions
	depth    int              // of those that are at work
	scratch  []byte
}

// books are the state of a world, apart from its fibers.
type books struct {
	clock int64 // in microseconds since 1970
	era   int   // counts the events that may have taken any time; see timers

	calls      map[string]call  // by the ID of the wait
	actors     map[string]actor // by the path of the launched fiber
	letters    []letter
	started    []string // the ids given to Test.start
	fakes      map[string]standIn
	invariants []standIn
	pins       int
	counts     map[string]int
	outcome    json.RawMessage // once the case has returned
}

// An actor is a tree of fibers.
type actor struct {
	role   role
	id     string // of the run, or of the one that the stand-in serves
	entry  *core.Entry
	serves string // the ID of the wait that its outcome ends, if any
}

type role uint8

const (
	subject role = iota // the case itself
	started
	child
	faking
)

// A letter is a signal that has been sent, and not yet taken.
type letter struct{ run, name, key, value string }

// A standIn is a function that the Test module was given.
type standIn struct {
	runner *core.Entry
	pin    int
	stored string // the function itself, if it is pure
}

// epoch is the start of the year 2000.
const epoch = 946_684_800_000_000

func (c *Case) newMachine() state.Threaded { return vm.New(c.code, c.limits) }

func (c *Case) newWorld(ctx context.Context, m state.Threaded, options Options, mode mode) *world {
	options.AnyOrder = options.AnyOrder || mode >= comparing
	return &world{Case: c, ctx: ctx, machine: m, options: options, mode: mode, bounds: map[string]bool{}}
}

// reset forgets all that has happened, and puts these books in place.
func (w *world) reset(b books) {
	w.run = fiber.New(w.machine, w.Suite.Program, w, fiber.Options{
		Labels: true, Launches: true, Pause: w.mode != searching || !w.options.AnyOrder, Interleave: w.mode == interleaved,
	})
	b.calls, b.actors, b.fakes, b.counts = maps.Clone(b.calls), maps.Clone(b.actors), maps.Clone(b.fakes), maps.Clone(b.counts)
	b.letters, b.started, b.invariants = slices.Clone(b.letters), slices.Clip(b.started), slices.Clip(b.invariants)
	w.books, w.moves, w.choices, w.faults = b, 0, 0, 0
	w.progressed, w.over, w.problems, w.label = false, false, nil, ""
	w.ended, w.unwanted, w.changed, w.checking = nil, nil, false, false
}

// begin puts the world in its first state.
func (w *world) begin() {
	w.reset(books{
		clock: epoch, calls: map[string]call{}, actors: map[string]actor{},
		fakes: map[string]standIn{}, counts: map[string]int{},
	})
	w.checking = true
	err := w.run.Start(w.ctx, w.Stage.Func, nil)
	if w.checking = false; !w.ok(err) {
		return
	}
	if w.run.Wait(stageWait) == nil { // a top-level value has raised
		if w.ok(w.run.Advance(w.ctx)) {
			w.raised(w.run.Outcome().Exception, "A top-level value")
		}
		return
	}
	args := make([]state.Supplier, len(w.args))
	for i, param := range w.entry.Func.Params() {
		args[i] = decode(param.Type, w.args[i])
	}
	w.launch(actor{role: subject, id: w.entry.Name, entry: w.entry}, args...)
}

// stageWait is the one wait of the Run's own entry.
const stageWait = "0-1"

// launch returns nil if that has ended the world.
func (w *world) launch(a actor, args ...state.Supplier) *fiber.Fiber {
	f, err := w.run.Launch(w.ctx, a.entry.Func, args...)
	if !w.ok(err) {
		return nil
	}
	w.actors[f.Path()] = a
	return f
}

func (w *world) actorOf(f *fiber.Fiber) actor { return w.actors[f.Head().Path()] }

func (w *world) launched(path string) *fiber.Fiber {
	for f := range w.run.Launched() {
		if f.Path() == path {
			return f
		}
	}
	return nil
}

// errOver is how a request that has ended the world breaks its run.
var errOver = errors.New("the schedule is over")

// ok reports whether the world can go on after an error of its run.
func (w *world) ok(err error) bool {
	if fault, ok := errors.AsType[*state.Fault](err); ok && !w.over {
		w.stop(Fault, spanOf(run.StackOf(err)), "The run is stuck: %v.", fault)
	} else if err != nil && !w.over {
		w.err, w.over = err, true
	}
	return !w.over
}

func (w *world) note(kind Kind, at diag.Span, format string, args ...any) {
	problem := &Problem{Kind: kind, Span: at, Message: fmt.Sprintf(format, args...)}
	w.problems = append(w.problems, problem)
	w.emit(problem.Message)
}

// stop ends the schedule with a problem.
func (w *world) stop(kind Kind, at diag.Span, format string, args ...any) {
	w.note(kind, at, format, args...)
	w.over = true
}

// emit adds to the label of the step.
func (w *world) emit(label string) {
	if w.mode < comparing || label == "" {
		return
	}
	if w.label != "" {
		w.label += "; "
	}
	w.label += label
}

// choose returns one of so many options, of which the last few are faults.
func (w *world) choose(options, faults int) int {
	if options == 1 || w.mode == trying {
		return 0
	}
	w.choices++
	choice := w.chooser.choose(options, faults)
	if choice >= options-faults {
		w.faults++
	}
	return choice
}

// tooMany reports whether a schedule with so many faults is left out, and notes it if so.
func (w *world) tooMany(faults int) bool {
	limit := w.options.MaxFaults
	if limit < 0 || faults <= limit {
		return false
	}
	w.bounds[fmt.Sprintf("schedules with more faults than %d were left out", limit)] = true
	return true
}

// A saved world can be loaded any number of times.
type saved struct {
	books
	run []byte
}

// save ends the use of the world's books, until it is loaded again.
func (w *world) save() *saved { return &saved{w.books, w.run.Save(nil, w.codec)} }

func (w *world) load(s *saved) {
	w.work += int64(s.size())
	w.reset(s.books)
	w.ok(w.run.Restore(w.ctx, w.codec, s.run))
}

type fingerprint [16]byte

// fingerprint hashes all that bears on what can happen next. Waits and trees are known by their order.
func (w *world) fingerprint() fingerprint {
	detail := fiber.Order
	if w.mode >= comparing {
		detail = fiber.Names
	} else if w.options.AnyOrder {
		detail = 0
	}
	out := w.run.Fingerprint(w.scratch[:0], w.codec, detail)
	numbers := func(list ...int) {
		for _, n := range list {
			out = binary.AppendVarint(out, int64(n))
		}
	}
	texts := func(list ...string) {
		for _, text := range list {
			out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
		}
	}
	if w.readsClock {
		out = binary.AppendVarint(out, w.clock)
	}
	eras, positions := w.eras(), map[string]int{}
	for wait := range w.run.Waits() {
		c := w.calls[wait.ID]
		positions[wait.ID] = len(positions) + 1
		numbers(int(c.stage), c.failures, int(c.marks), int(c.answer.verdict))
		if texts(c.answer.text); c.marks&timed != 0 {
			out = binary.AppendVarint(out, max(c.due-w.clock, 0))
			numbers(len(eras) - slices.Index(eras, c.era))
		}
	}
	for f := range w.run.Launched() {
		a := w.actors[f.Path()]
		numbers(int(a.role), a.entry.Func.ID, positions[a.serves])
		texts(a.id)
	}
	numbers(len(w.letters), len(w.started), len(w.fakes), len(w.invariants))
	for _, l := range w.letters {
		texts(l.run, l.name, l.key, l.value)
	}
	texts(w.started...)
	for _, name := range slices.Sorted(maps.Keys(w.fakes)) {
		texts(name, w.fakes[name].stored)
		numbers(w.fakes[name].runner.Func.ID, w.fakes[name].pin)
	}
	for _, invariant := range w.invariants {
		numbers(invariant.runner.Func.ID, invariant.pin)
	}
	for _, name := range slices.Sorted(maps.Keys(w.counts)) {
		texts(name)
		numbers(w.counts[name])
	}
	texts(string(w.outcome))
	w.scratch = out
	sum := sha256.Sum256(out)
	return fingerprint(sum[:])
}

func encode(h state.Heap, t *core.Type, v state.Word) string {
	return string(state.AppendCanonical(nil, h, []*core.Type{t}, []state.Word{v}))
}

func decode(t *core.Type, stored string) state.Supplier { return run.Stored([]byte(stored), t) }

func spanOf(stack state.Stack) diag.Span {
	if calls := stack.Calls(); len(calls) > 0 {
		return calls[0].Span
	}
	return diag.Span{}
}
