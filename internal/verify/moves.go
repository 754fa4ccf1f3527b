package verify

import (
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
)

// A move is one thing that may happen next. They are offered in the order of their kinds, so that taking the first
// lets fibers move before anything is answered, and answers all that it can before time passes.
type move struct {
	kind   moveKind
	fiber  *fiber.Fiber
	wait   *fiber.Wait
	letter int
}

type moveKind uint8

const (
	step    moveKind = iota // a fiber performs its next flow primitive
	serve                   // a task, or a child run, goes on to its next stage
	deliver                 // a signal that was sent reaches its wait
	expire                  // a timer fires
	cancel                  // a run is cancelled from outside, which is a fault
)

// stride is the most moves in one step of a search. A loop with no choice in it is cut there, and so found to be one.
const stride = 256

// advance takes one step: a move, and all that must follow it before there is more to choose.
func (w *world) advance() {
	before := w.choices
	for made := 0; made < stride && !w.over; made++ {
		moves := w.offer()
		faults := 0
		for faults < len(moves) && moves[len(moves)-1-faults].kind == cancel {
			faults++
		}
		if faults == len(moves) {
			w.standstill()
			return
		}
		if made > 0 && w.mode != trying && (len(moves) > 1 || w.choices > before && moves[0].kind != step) {
			return
		}
		m := moves[w.choose(len(moves), faults)]
		chosen := w.choices
		if w.make(m); w.mode >= comparing || m.kind == step && w.choices > chosen {
			return
		}
	}
}

// offer returns the moves that may come next.
func (w *world) offer() []move {
	moves, busy, forced := w.offerSteps()
	if forced {
		return moves
	}
	// A run takes an event only when none of its fibers is ready.
	idle := func(f *fiber.Fiber) bool { return w.options.AnyOrder || !slices.Contains(busy, f.Head()) }
	var timers, listeners []*fiber.Wait
	for wait := range w.run.Waits() {
		w.work += workPerWait
		c, x := w.calls[wait.ID], wait.External
		if c.marks&timed != 0 {
			timers = append(timers, wait)
		}
		switch {
		case wait.ID == stageWait || x.Service.Sleeps() || !idle(wait.Fiber):
		case x.Service == core.Signal && w.Marked && !w.isFaked(x):
			listeners = append(listeners, wait)
		case w.canAdvance(wait, c):
			if moves = append(moves, move{kind: serve, wait: wait}); w.mode == trying {
				return moves
			}
		}
	}
	served := len(moves)
	moves = w.offerLetters(moves, listeners)
	if w.outcome == nil {
		moves = w.offerTimers(moves, timers, len(w.run.Ready()) == 0 && len(moves) == served, idle)
	}
	if w.options.Cancel {
		for f := range w.run.Launched() {
			if role := w.actors[f.Path()].role; (role == started || !w.Marked && role == subject) && idle(f) && !f.Stopped() {
				moves = append(moves, move{kind: cancel, fiber: f})
			}
		}
	}
	return moves
}

// offerSteps returns the fibers that may move, and the trees that they are in. Each run keeps to its own queue, and
// only its transactions are seen by the others. So any other step is forced: it may as well come first.
func (w *world) offerSteps() (moves []move, busy []*fiber.Fiber, forced bool) {
	ready := w.run.Ready()
	if w.mode == trying && len(ready) > 0 {
		return []move{{fiber: ready[0]}}, nil, true
	}
	if w.options.AnyOrder {
		for f := range w.run.Fibers() { // the order of the queue is no part of a state
			if slices.Contains(ready, f) {
				moves = append(moves, move{fiber: f})
			}
		}
		return moves, nil, false
	}
	for _, f := range ready {
		head := f.Head()
		if slices.Contains(busy, head) {
			continue
		}
		// A case that has started runs is seen by them in other ways: it sends to them, and cancels them.
		if !f.Transacting() && (w.actors[head.Path()].role != subject || len(w.started) == 0) {
			return []move{{fiber: f}}, nil, true
		}
		if moves, busy = append(moves, move{fiber: f}), append(busy, head); len(busy) == len(w.actors) {
			break
		}
	}
	return moves, busy, false
}

// offerLetters adds, for each run, the first signal that it is waiting for.
func (w *world) offerLetters(moves []move, listeners []*fiber.Wait) []move {
	var reached []string
	for i, l := range w.letters {
		if slices.Contains(reached, l.run) {
			continue
		}
		at := slices.IndexFunc(listeners, func(wait *fiber.Wait) bool {
			return wait.External.Name == l.name && w.actorOf(wait.Fiber).id == l.run &&
				w.keyOf(wait.External.Params[0], wait.Args()[0]) == l.key
		})
		if at >= 0 {
			moves, reached = append(moves, move{kind: deliver, wait: listeners[at], letter: i}), append(reached, l.run)
		}
	}
	return moves
}

// offerTimers adds those that may fire next, earliest first. Time passes only when the world is quiet.
//
// The clock does not say how long a task took, so a timer's due is only the earliest that it can be. One fires before
// another for certain if it is due sooner, and no task has gone on between the other being set and itself.
func (w *world) offerTimers(moves []move, timers []*fiber.Wait, quiet bool, idle func(*fiber.Fiber) bool) []move {
	soonest := map[int]int64{} // by era
	for _, wait := range timers {
		c := w.calls[wait.ID]
		if due, seen := soonest[c.era]; !seen || c.due < due {
			soonest[c.era] = c.due
		}
	}
	first := len(moves)
	for _, wait := range timers {
		c := w.calls[wait.ID]
		may := (quiet || c.due <= w.clock) && idle(wait.Fiber)
		for era, due := range soonest {
			may = may && (era > c.era || max(due, w.clock) >= c.due)
		}
		if may {
			moves = append(moves, move{kind: expire, wait: wait})
		}
	}
	slices.SortStableFunc(moves[first:], func(a, b move) int {
		return int(min(max(w.calls[a.wait.ID].due-w.calls[b.wait.ID].due, -1), 1))
	})
	return moves
}

// eras returns the present one, and those in which the timers were set, in order.
func (w *world) eras() []int {
	eras := []int{w.era}
	for _, c := range w.calls {
		if c.marks&timed != 0 {
			eras = append(eras, c.era)
		}
	}
	slices.Sort(eras)
	return slices.Compact(eras)
}

func (w *world) make(m move) {
	if w.moves++; m.wait != nil && w.mode >= comparing {
		w.emit(fmt.Sprintf("%s(%s)", [...]string{serve: "serve", deliver: "signal", expire: "timer"}[m.kind], m.wait.ID))
	}
	steps := w.machine.Steps()
	switch m.kind {
	case step:
		w.ok(w.run.Step(w.ctx, m.fiber))
	case serve:
		w.serve(m.wait)
	case deliver:
		value := w.letters[m.letter].value
		w.letters = slices.Delete(w.letters, m.letter, m.letter+1)
		w.count(m.wait.External)
		w.answer(m.wait, answer{replied, value})
	case expire:
		w.expire(m.wait)
	case cancel:
		w.tell(m.fiber, nowhere, "is cancelled from outside")
		w.run.Stop(m.fiber)
	}
	w.tidy()
	w.work += (w.machine.Steps() - steps) / stepsPerWork
}

// tidy sees to what a move has left over, which the run's driver could not do from within it.
func (w *world) tidy() {
	for len(w.ended) > 0 && !w.over {
		f := w.ended[0]
		w.ended = w.ended[1:]
		w.retire(f)
	}
	for len(w.unwanted) > 0 && !w.over {
		path := w.unwanted[0]
		w.unwanted = w.unwanted[1:]
		if f := w.launched(path); f != nil {
			w.run.Stop(f)
		}
	}
	if w.changed {
		w.checkInvariants()
	}
	if !w.over {
		w.ok(w.ctx.Err())
	}
}

// standstill ends a schedule in which nothing more can happen.
func (w *world) standstill() {
	if w.outcome != nil {
		w.over = true
		return
	}
	at, waits := w.entry.Func.Span, ""
	for f := range w.run.Fibers() {
		if f.Head().Path() == "0" || !f.Parked() && f.Wait() == nil {
			continue
		}
		at = spanOf(f.Stack())
		waits += fmt.Sprintf("\n%s: %s %s", shortPlace(at), w.nameOf(f), w.describeBlocked(f))
	}
	w.stop(Deadlock, at, "Every fiber is blocked, and nothing can wake one.%s", waits)
}

func (w *world) checkInvariants() {
	w.checking = true
	for _, invariant := range w.invariants {
		if w.over {
			break
		}
		f, err := w.run.Launch(w.ctx, invariant.runner.Func, w.run.Pinned(invariant.pin), nil)
		for err == nil && slices.Contains(w.run.Ready(), f) {
			err = w.run.Step(w.ctx, f)
		}
		if !w.ok(err) {
			break
		}
		if outcome, at := f.Outcome(), invariant.runner.Func.Span; outcome.Ending == fiber.Failed {
			w.stop(Invariant, at, "The invariant raises %s.", outcome.Exception.Text)
		} else if outcome.Value.Word == 0 {
			w.stop(Invariant, at, "The invariant does not hold.")
		}
		w.run.Dismiss(f)
	}
	w.checking, w.changed = false, false
}
