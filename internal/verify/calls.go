package verify

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A call is how far a wait has come. A task that has a stand-in is executed, and its answer is delivered, as separate
// moves, since others can see the one before its caller sees the other. A task that has none is answered in one.
type call struct {
	stage    stage
	marks    marks
	failures int    // of its attempts so far
	worker   string // the path of the fiber that is executing it
	answer   answer

	// Its timer: a sleep, a back-off, or the time-out of an attempt.
	due int64
	era int
}

type stage uint8

const (
	pending stage = iota
	executing
	answered
)

type marks uint8

const (
	timed    marks = 1 << iota
	repeated       // it has been delivered twice, which is enough
	again          // the attempt is a second delivery, which must be made and does not fail by chance
	told           // its worker has been asked to stop
)

type answer struct {
	verdict verdict
	text    string // the reply in stored form, or why it failed
}

type verdict uint8

const (
	replied verdict = iota
	failed
	unknown
	stopped
)

// canAdvance reports whether a call needs nothing but to be chosen.
// A stand-in is asked to stop only while it is blocked: until then it is as good as done.
func (w *world) canAdvance(wait *fiber.Wait, c call) bool {
	if c.stage == executing {
		return wait.Interrupted && c.marks&told == 0 &&
			(w.actors[c.worker].role == child || !slices.Contains(w.run.Ready(), w.launched(c.worker)))
	}
	return c.marks&timed == 0 || wait.Interrupted
}

func (w *world) isFaked(x *core.External) bool { return w.fakes[x.Name].runner != nil }

func (w *world) count(x *core.External) {
	if w.Counted[x.Name] {
		w.counts[x.Name]++
		w.changed = true
	}
}

// setTimer gives a call a timer for so many microseconds from now.
func (w *world) setTimer(c *call, micros int64) {
	c.marks, c.due, c.era = c.marks|timed, w.clock+min(max(micros, 0), math.MaxInt64/2-w.clock), w.era
}

// began notes a new wait.
func (w *world) began(wait *fiber.Wait) {
	if service := wait.External.Service; service.Sleeps() {
		var c call
		micros := int64(wait.Args()[0])
		if service == core.SleepUntil {
			micros = max(micros, w.clock) - w.clock
		}
		w.setTimer(&c, micros)
		w.calls[wait.ID] = c
	}
}

// dismissWorker stops the stand-in that is executing a call, if any, and drops its outcome.
func (w *world) dismissWorker(c *call) {
	if c.stage == executing {
		worker := w.actors[c.worker]
		worker.serves = ""
		w.actors[c.worker], w.unwanted = worker, append(w.unwanted, c.worker)
	}
}

// An event is one way for a call to go on.
type event func(*world, *fiber.Wait, call)

func (w *world) serve(wait *fiber.Wait) {
	c, x := w.calls[wait.ID], wait.External
	w.era++
	var usual, faults []event
	mayFail := w.options.FailUndo || !wait.Fiber.Undoing()
	switch c.stage {
	case pending:
		if wait.Interrupted && c.marks&again == 0 {
			usual = append(usual, (*world).withdraw)
		}
		if c.marks&timed == 0 {
			usual = append(usual, (*world).execute)
		}
		if c.marks&(timed|again) == 0 && mayFail {
			if faults = append(faults, (*world).fail); x.AtMostOnce {
				faults = append(faults, (*world).lose)
			}
		}
	case executing:
		usual = append(usual, (*world).tellWorker)
	case answered:
		usual = append(usual, func(w *world, wait *fiber.Wait, c call) { w.answer(wait, c.answer) })
		if c.answer.verdict == replied {
			faults = c.lateFaults(x, mayFail)
		}
	}
	if x.Service != core.Task {
		faults = nil
	}
	choice := w.choose(len(usual)+len(faults), len(faults))
	if w.mode >= comparing {
		w.emit(fmt.Sprint("way ", choice))
	}
	append(usual, faults...)[choice](w, wait, c)
}

// lateFaults returns what may go wrong once a task has taken effect.
func (c call) lateFaults(x *core.External, mayFail bool) []event {
	switch {
	case x.AtMostOnce && mayFail:
		return []event{(*world).lose}
	case x.AtMostOnce || c.marks&repeated != 0:
		return nil
	case x.Timeout > 0 && mayFail:
		return []event{(*world).repeat, (*world).overrun}
	}
	return []event{(*world).repeat}
}

func (w *world) withdraw(wait *fiber.Wait, _ call) { w.answer(wait, answer{verdict: stopped}) }

func (w *world) fail(wait *fiber.Wait, c call) {
	for range min(w.retriesOf(wait)-c.failures, maxCounted) + 1 {
		w.count(wait.External)
	}
	w.answer(wait, answer{failed, "a failure that verify chose"})
}

// maxCounted is the most attempts that one failure adds to Test.calls.
const maxCounted = 1000

func (w *world) lose(wait *fiber.Wait, _ call) { w.answer(wait, answer{verdict: unknown}) }

func (w *world) repeat(wait *fiber.Wait, c call) {
	w.tellOf(wait, "is delivered again, since its worker died before the answer was saved")
	w.calls[wait.ID] = call{marks: repeated | again, failures: c.failures}
}

func (w *world) overrun(wait *fiber.Wait, c call) {
	c.marks |= repeated
	w.timeOut(wait, c)
}

func (w *world) tellWorker(wait *fiber.Wait, c call) {
	w.tellOf(wait, "is asked to stop")
	c.marks |= told
	w.calls[wait.ID], w.unwanted = c, append(w.unwanted, c.worker)
}

func (w *world) execute(wait *fiber.Wait, c call) {
	x, caller := wait.External, w.actorOf(wait.Fiber)
	w.count(x)
	worker, args := actor{role: faking, id: caller.id, serves: wait.ID}, wait.Suppliers()
	switch fake := w.fakes[x.Name]; {
	case fake.runner != nil:
		worker.entry, args = fake.runner, slices.Insert(args, 0, w.run.Pinned(fake.pin))
	case x.Service == core.Child:
		worker.role, worker.id, worker.entry = child, caller.id+"/"+wait.ID, w.Suite.Program.Entry(x.Name)
	default:
		w.progressed = w.progressed || x.Service == core.Signal
		if reply, ok := w.invent(wait); ok {
			w.answer(wait, answer{replied, reply})
		}
		return
	}
	if worker.entry == nil || !fits(worker.entry.Func, len(args)-len(x.Params), x) {
		w.stop(Misuse, x.Span, "Nothing of its type serves `%s`.", x.Name)
		return
	}
	w.tellOf(wait, "starts")
	f := w.launch(worker, args...)
	if f == nil {
		return
	}
	if c.stage, c.worker = executing, f.Path(); x.Timeout > 0 {
		w.setTimer(&c, x.Timeout.Microseconds())
	}
	w.calls[wait.ID] = c
	if worker.role == faking && w.mode == searching {
		w.hurry(f)
	}
}

// fits reports whether f, after so many parameters of its own, has the type of x.
func fits(f *core.Func, own int, x *core.External) bool {
	return f.Result == x.Result && slices.Equal(f.ParamTypes()[own:], x.Params)
}

// hurry takes a stand-in through its first transaction. Nothing could see that it had started any sooner.
func (w *world) hurry(f *fiber.Fiber) {
	for range stride {
		last := f.Transacting() || w.options.AnyOrder
		if !slices.Contains(w.run.Ready(), f) || !w.ok(w.run.Step(w.ctx, f)) || last {
			return
		}
	}
}

func (w *world) expire(wait *fiber.Wait) {
	c := w.calls[wait.ID]
	w.clock, c.marks = max(w.clock, c.due), c.marks&^timed
	switch {
	case wait.External.Service.Sleeps():
		w.answer(wait, answer{})
	case c.stage == executing:
		w.dismissWorker(&c)
		w.timeOut(wait, c)
	default:
		w.calls[wait.ID] = c
	}
}

func (w *world) timeOut(wait *fiber.Wait, c call) {
	w.failAttempt(wait, c, run.Doubtful(fmt.Errorf("timed out after %v", wait.External.Timeout)))
}

// failAttempt ends one as the engine would. If there is to be another, that waits for its back-off.
func (w *world) failAttempt(wait *fiber.Wait, c call, err error) {
	x := wait.External
	if c.failures >= w.retriesOf(wait) && !x.AtMostOnce {
		err = run.Permanent(err)
	}
	switch run.Verdict(x, c.failures+1, err) {
	case run.Unknown:
		w.conclude(wait, c, answer{verdict: unknown})
	case run.Failed:
		w.conclude(wait, c, answer{failed, err.Error()})
	default:
		next := call{marks: c.marks & repeated, failures: c.failures + 1}
		w.setTimer(&next, run.Backoff(x.Backoff, next.failures).Microseconds())
		w.tellOf(wait, "fails, and will be tried again: %v", err)
		w.calls[wait.ID] = next
	}
}

// retriesOf returns how many further attempts a call may have. The library's own task takes that as an argument.
func (w *world) retriesOf(wait *fiber.Wait) int {
	x, h := wait.External, w.run.Heap()
	request := x.Params[0]
	if request.Name != "Http.outgoing" {
		return x.Retry
	}
	at := slices.IndexFunc(request.Fields, func(f core.Field) bool { return f.Name == "retry" })
	t, retry := request.Fields[at].Type, h.Field(request, wait.Args()[0], at)
	if h.Tag(t, retry) == core.NoneTag {
		return 0
	}
	return int(min(h.Field(t, retry, 0), math.MaxInt32))
}

// conclude gives a call the answer that is yet to be delivered.
func (w *world) conclude(wait *fiber.Wait, c call, a answer) {
	w.calls[wait.ID] = call{stage: answered, marks: c.marks & repeated, failures: c.failures, answer: a}
}

// answer ends a wait.
func (w *world) answer(wait *fiber.Wait, a answer) {
	delete(w.calls, wait.ID)
	switch x, p := wait.External, w.Suite.Program; {
	case a.verdict == stopped || a.verdict == failed && wait.Interrupted:
		w.ok(w.run.Honour(wait))
	case a.verdict == failed:
		w.ok(w.run.Fail(w.ctx, wait, run.TaskFailed(p, x.Name, a.text)))
	case a.verdict == unknown:
		w.ok(w.run.Fail(w.ctx, wait, run.TaskUnknown(p, x.Name)))
	case x.Service.Sleeps():
		w.ok(w.run.Answer(w.ctx, wait, nil))
	default:
		w.ok(w.run.Answer(w.ctx, wait, decode(x.Result, a.text)))
	}
}

// retire acts on the end of a tree.
func (w *world) retire(f *fiber.Fiber) {
	a, outcome := w.actors[f.Path()], f.Outcome()
	if outcome.Ending == fiber.Restarted {
		w.restart(f, a, outcome.Value.Type)
		return
	}
	if outcome.Ending == fiber.Failed && (a.role == subject || isAssertion(outcome.Exception)) {
		w.raised(outcome.Exception, w.nameOf(f))
		return
	}
	if a.role == subject {
		w.finish(outcome)
	} else if wait := w.run.Wait(a.serves); wait != nil {
		w.collect(wait, outcome)
	}
	if a.role != faking {
		w.letters = slices.DeleteFunc(w.letters, func(l letter) bool { return l.run == a.id })
	}
	delete(w.actors, f.Path())
	w.run.Dismiss(f)
}

// collect gives a call the outcome of its worker.
func (w *world) collect(wait *fiber.Wait, outcome fiber.Outcome) {
	switch c := w.calls[wait.ID]; {
	case outcome.Ending == fiber.Succeeded:
		w.conclude(wait, c, answer{replied, encode(w.run.Heap(), outcome.Value.Type, outcome.Value.Word)})
	case outcome.Ending == fiber.Cancelled:
		w.conclude(wait, c, answer{verdict: stopped})
	case wait.External.Service == core.Child:
		w.conclude(wait, c, answer{failed, outcome.Exception.Error()})
	default:
		w.failAttempt(wait, c, errors.New(messageOf(w.run.Heap(), outcome)))
	}
}

// messageOf returns what a stand-in's exception says: the text of a Failure, or else all of it.
func messageOf(h state.Heap, outcome fiber.Outcome) string {
	if outcome.Exception.Name == "Failure" {
		v := outcome.Value
		if fields := v.Type.Cases[h.Tag(v.Type, v.Word)].Fields; len(fields) == 1 && fields[0].Type == core.StringType {
			return string(h.Bytes(h.Field(v.Type, v.Word, 0)))
		}
	}
	return outcome.Exception.Text
}

func isAssertion(e *state.Exception) bool { return e.Name == "Assert_failure" }

func (w *world) raised(e *state.Exception, who string) {
	if isAssertion(e) {
		w.stop(Assertion, spanOf(e.Stack), "The assertion fails.")
	} else {
		w.stop(Exception, spanOf(e.Stack), "%s ends with the uncaught exception %s.", capitalised(who), e.Text)
	}
}

// finish notes how the case has ended. The runs that it started go on for as long as they can without time passing.
func (w *world) finish(outcome fiber.Outcome) {
	v := outcome.Value
	switch {
	case outcome.Ending == fiber.Cancelled:
		w.over = true
	case w.Marked && v.Type == core.BoolType && v.Word == 0:
		w.outcome = []byte("false")
		w.stop(Assertion, w.entry.Func.Span, "`%s` returns false.", w.entry.Name)
	default:
		text, err := jsonmap.Append(nil, w.run.Heap(), v.Type, v.Word, state.MaxMessage)
		if err != nil {
			w.stop(Fault, w.entry.Func.Span, "The result has no form in JSON: %v.", err)
			return
		}
		w.outcome = text
	}
}

// restart begins a run again. One whose body was any function at all goes to the last top-level function that takes
// the argument, gives the run's result, and may itself restart.
func (w *world) restart(f *fiber.Fiber, a actor, argument *core.Type) {
	restarts := func(x *core.External) bool { return x.Service == core.Restart && x.Params[0] == argument }
	for _, entry := range slices.Backward(append(slices.Clip(w.Restarts), a.entry)) {
		if a.role != faking && fiber.CanRestart(entry.Func, argument) && entry.Func.Result == a.entry.Func.Result &&
			(entry != w.entry || !w.Marked) && slices.ContainsFunc(run.Needs(w.Suite.Program, entry.Func), restarts) {
			a.entry, w.progressed = entry, true
			w.actors[f.Path()] = a
			w.ok(w.run.Relaunch(w.ctx, f, entry.Func))
			return
		}
		if a.role == child || a.role == subject && !w.Marked {
			break // it has an entry of its own
		}
	}
	w.stop(Misuse, a.entry.Func.Span, "%s calls `Flow.restart` with a value of type `%s`, and has no entry that takes one."+
		"\nIn a case, begin a run that restarts with `Test.start ~id (fun () -> entry argument)`.",
		capitalised(w.nameOf(f)), argument)
}
