package run

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Stage is how far a wait has come. With the snapshot, the stages of its waits are all that resuming a run needs.
type Stage struct {
	Number   int64     // orders the waits that are pending together
	Attempt  int       // of a task, from 1; 0 for any other wait
	Started  bool      // that attempt, or the child run, may have begun
	Due      time.Time // when the sleep or the back-off ends; zero if there is none
	Progress []byte    // from the task's last heartbeat
}

// A Wait is a task, a signal, a child run or a sleep that a fiber has asked for.
type Wait struct {
	*fiber.Wait
	Stage

	box     *box     // of a signal
	timer   *item    // for Due
	attempt *Attempt // that is under way

	answered bool // the end of its attempt is on the agenda
	ended    bool
	changed  bool // since the last checkpoint
	saved    bool // by some checkpoint
}

// Key returns the idempotency key of a wait of the run that has this nonce.
func Key(nonce, wait string) string { return nonce + "-" + wait }

// NewNonce returns a random nonce.
func NewNonce() string { return rand.Text() }

// Wait returns the pending wait that has this ID, or nil.
func (p *Process) Wait(id string) *Wait { return p.waits[id] }

// Waits returns the pending waits, in the order in which they began.
func (p *Process) Waits() []*Wait {
	return slices.SortedFunc(maps.Values(p.waits), func(a, b *Wait) int { return cmp.Compare(a.Number, b.Number) })
}

// HandOut is for a caller that drives the process by hand. It may now start whatever the process waits for.
func (p *Process) HandOut() {
	for _, w := range p.changed {
		w.Started, w.changed = true, false
	}
	p.changes = changes{}
}

// Recall takes back all that was handed out, so that it is withdrawn if its fiber is cancelled, or has been.
func (p *Process) Recall() {
	for _, w := range p.Waits() {
		w.Started = false
		p.touch(w)
		p.withdraw(w)
	}
}

// Notice implements fiber.Driver.
func (p *Process) Notice(e fiber.Event) {
	switch e.Kind {
	case fiber.Began:
		p.begin(e.Wait)
	case fiber.Withdrawn:
		w := p.waits[e.Wait.ID]
		p.record(w.event(Withdrawn))
		p.end(w)
	case fiber.Interrupted:
		w := p.waits[e.Wait.ID]
		p.record(w.event(Interrupted))
		p.touch(w)
		p.withdraw(w)
	case fiber.Lost:
		p.remark(Lost, e.Outcome.Exception)
	case fiber.UndoFailed:
		p.remark(UndoFailed, e.Outcome.Exception)
	}
}

// remark records what went wrong and where, for a failure that does not end the run.
func (p *Process) remark(kind string, failure error) {
	message := failure.Error()
	if calls := StackOf(failure).Calls(); len(calls) > 0 {
		message = calls[0].Span.Position().String() + ": " + message
	}
	if p.record(Event{Kind: kind, Message: message}); kind == UndoFailed && !p.recording {
		_ = p.host.print(core.PrintError, []byte("an undo entry failed: "+message+"\n")) // it must not stop the others
	}
}

func (w *Wait) event(kind string) Event {
	return Event{Kind: kind, Task: w.ID, External: w.External.ID, Attempt: w.Attempt}
}

func (p *Process) begin(asked *fiber.Wait) {
	p.begun++
	w := &Wait{Wait: asked, Stage: Stage{Number: p.begun}}
	p.waits[w.ID], p.unwaited = w, 0
	p.touch(w)
	kind := Slept
	switch w.External.Service {
	case core.Task:
		kind, w.Attempt = Called, 1
	case core.Child:
		kind, p.brood = Spawned, p.brood+1
		p.marked = p.marked || p.brood >= maxBrood && len(p.waits) >= maxBrood
	case core.Signal:
		kind = Awaited
		p.listen(w)
	case core.Sleep:
		p.pause(w, after(int64(w.Args()[0])))
	case core.SleepUntil:
		p.pause(w, until(int64(w.Args()[0])))
	}
	if !p.recording {
		return
	}
	e := w.event(kind)
	if e.Data = p.Arguments(w); kind == Slept {
		e.Message = "until " + w.Due.UTC().Format(time.RFC3339Nano)
	}
	p.record(e)
}

// Arguments returns those of a pending wait, in stored form.
func (p *Process) Arguments(w *Wait) []byte {
	return state.AppendValues(nil, p.fibers.Heap(), w.External.Params, w.Args())
}

func (p *Process) pause(w *Wait, due time.Time) {
	if w.Due = due; p.timed {
		w.timer = &item{Letter: Letter{Event: Event{At: due, Kind: Woke, Task: w.ID}}, timer: w}
		p.agenda.add(w.timer)
	}
}

func (p *Process) stopTimer(w *Wait) {
	if w.timer != nil {
		p.agenda.remove(w.timer)
		w.timer = nil
	}
}

// withdraw ends an interrupted wait that has had no effect. A replay is told of that by its journal.
func (p *Process) withdraw(w *Wait) {
	if w.Interrupted && !w.Started && !p.replaying {
		p.stopTimer(w)
		p.Post(Letter{Event: Event{Kind: Stopped, Task: w.ID}})
	}
}

func (p *Process) touch(w *Wait) {
	if !w.changed {
		w.changed, p.changed = true, append(p.changed, w)
	}
}

func (p *Process) end(w *Wait) {
	delete(p.waits, w.ID)
	w.ended = true
	p.touch(w)
	p.stopTimer(w)
	if w.box != nil {
		p.unlisten(w)
	}
}
