package run

// A run that is cancelled is not held up by trouble in code that it was about to abandon: a fault, a reply that does
// not fit, or a deadlock. The same in an undo entry or a commit leaves it stuck, since that may be mended, and the work
// must not be skipped unasked. Cancelling the stuck run is what asks: each such cancel pardons one trouble.

import (
	"context"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/machine/fiber"
)

func (p *Process) cancel(e Event) {
	if len(p.fibers.Ready()) == 0 {
		e.Kind = Cancel
	}
	p.moved = true
	p.record(e)
	if e.Message != "" {
		p.pardons++
	}
	deadlock := p.fibers.Deadlock()
	if p.fibers.Cancel(); deadlock != nil && p.fibers.Deadlock() == nil {
		p.pardons = max(p.pardons-1, 0)
	}
}

func (p *Process) mayGiveUp(f *fiber.Fiber) bool {
	return p.fibers.Cancelled() && (p.pardons > 0 || !f.Shielded())
}

func (p *Process) gaveUp(f *fiber.Fiber, trouble error) {
	if p.pardons = max(p.pardons-1, 0); f.Undoing() {
		p.remark(UndoFailed, trouble)
	} else {
		p.remark(Abandoned, trouble)
	}
}

// unjam returns the fault of a run that is deadlocked, unless it may give up the fibers that are parked.
func (p *Process) unjam() error {
	deadlock := p.fibers.Deadlock()
	if deadlock == nil || p.pardons == 0 {
		return deadlock
	}
	for _, f := range slices.Collect(p.fibers.Fibers()) {
		if f.Parked() {
			p.gaveUp(f, deadlock)
			p.fibers.Unshield(f)
		}
	}
	return nil
}

// maxDeaf is how long fibers may be busy, with no wait, while a cancel waits for its turn.
const maxDeaf = 100 * time.Millisecond

// heed lets a cancel overtake such fibers, which leave no gap for events.
func (r *Run) heed(ctx context.Context) error {
	if time.Since(r.heard) < maxDeaf {
		return nil
	}
	r.heard = time.Now()
	select {
	case <-r.mail:
		if err := r.keeper.Deliver(ctx); err != nil {
			return err
		}
	default:
	}
	if i := slices.IndexFunc(r.agenda.items, func(it *item) bool { return it.Kind == Cancel }); i >= 0 {
		cancel := r.agenda.items[i]
		r.agenda.remove(cancel)
		cancel.Kind = CancelNow
		r.post(cancel)
	}
	return nil
}
