package run

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Run is a Process that performs its own tasks and keeps its own time.
//
// It goes round one loop. It applies all the events that have come, moving the fibers after each; makes a checkpoint;
// starts the tasks that were asked for, and passes on the requests to stop; and waits for the next event. A transaction
// that writes a shared variable, or parks on one, makes a checkpoint of its own.
type Run struct {
	*Process
	keeper Keeper // nil for a run that lives in memory alone

	driving   context.Context // that Drive was given
	tasks     context.Context // of every attempt
	launched  []*Attempt      // and not yet sent
	mail      <-chan struct{} // nil if it has no keeper
	busy      int             // attempts under way
	withheld  []*Wait         // tasks that are not started, since the run is to be let go
	impatient bool            // they have been for too long
	idle      bool            // as the last checkpoint said
	heard     time.Time       // when it last looked for letters

	relay

	mu      sync.Mutex
	arrived []*item // from other goroutines
	bell    chan struct{}
}

// ErrReleased says that a run's Keeper has let it go, at a checkpoint.
var ErrReleased = errors.New("the run was let go")

// New returns a run that Finish drives in memory, or else Drive for its keeper.
func New(h *Host, m state.Threaded, id string, keeper Keeper) *Run {
	r := &Run{Process: NewProcess(h, m, id), keeper: keeper, bell: make(chan struct{}, 1)}
	if r.timed, r.recording = true, keeper != nil; keeper != nil {
		r.Variables, r.interlude, r.mail = &variables{Run: r}, r.catchUp, keeper.Mail()
	}
	return r
}

// Finish calls begin, which starts the run, and sees it through in memory. An uncaught exception is the error.
func (r *Run) Finish(ctx context.Context, begin func() error) (state.Word, error) {
	if r.host.Shared != nil {
		client := r.host.Shared.Connect(func(name fiber.Name) {
			r.arrive(&item{Letter: Letter{Event: Event{Kind: Changed, Name: name.Family, Key: name.Key}}})
		})
		defer client.Close()
		r.Variables = client
	}
	err := r.Drive(ctx, begin)
	for err == nil && r.restarted() {
		err = r.Drive(ctx, func() error { return r.restart(ctx) })
	}
	if err != nil {
		return 0, err
	}
	return r.Result()
}

// Drive calls begin, which starts or restores the run and posts its letters, and returns nil once the run has ended.
// Any other error than ErrReleased leaves it between checkpoints: see Kept. No task is under way when Drive returns.
func (r *Run) Drive(ctx context.Context, begin func() error) error {
	// A deadline reaches the tasks as a cancellation, so that it is not taken for a time-out of their own.
	tasks, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	defer context.AfterFunc(ctx, cut)()
	r.driving, r.tasks = ctx, tasks
	defer r.rest()

	if err := begin(); err != nil {
		return err
	}
	r.takeUp()
	r.send()
	return r.loop(ctx)
}

func (r *Run) loop(ctx context.Context) error {
	for {
		r.heard = time.Now()
		if err := r.settle(ctx); err != nil || r.fibers.Ended() {
			return err
		}
		if err := r.unjam(); err != nil {
			return err
		} else if len(r.fibers.Ready()) > 0 {
			continue
		}
		if err := r.save(ctx, Transaction{}); err != nil {
			return err
		}
		if goesOn, err := r.sendOrPerform(); !goesOn {
			return err
		}
		if err := r.await(ctx); err != nil {
			return err
		}
	}
}

// takeUp deals with the tasks of a run that was restored. One that may have begun is delivered again, unless its
// answer was kept or it is at most once.
func (r *Run) takeUp() {
	for _, w := range r.Waits() {
		switch x := w.External; {
		case x.Service != core.Task || !w.saved || w.answered || !w.Due.IsZero():
		case !w.Started:
			r.withheld = append(r.withheld, w)
		case x.AtMostOnce:
			r.Post(Letter{Event: Event{Kind: Unknown, Task: w.ID, Message: "it was interrupted"}})
		default:
			r.record(w.event(Redelivered))
			r.launch(w, true)
		}
	}
}

func (r *Run) arrive(it *item) {
	r.mu.Lock()
	r.arrived = append(r.arrived, it)
	r.mu.Unlock()
	ring(r.bell)
}

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// collect puts on the agenda what has arrived.
func (r *Run) collect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, it := range r.arrived {
		if it.attempted {
			r.busy--
		}
		if it.Kind != "" {
			r.post(it)
		}
	}
	clear(r.arrived)
	r.arrived = r.arrived[:0]
}

// maxWithheld is how long a task is kept back for the sake of other runs, while its own run's others go on.
const maxWithheld = time.Second

// await returns once there may be something to do. It follows the wall clock: a timer stands still while the computer
// is suspended, so none is set for long.
func (r *Run) await(ctx context.Context) error {
	var alarm, impatience <-chan time.Time
	if it := r.agenda.first(); it != nil {
		alarm = time.After(min(time.Until(it.At), time.Minute))
	}
	if len(r.withheld) > 0 {
		impatience = time.After(maxWithheld)
	}
	select {
	case <-r.bell:
	case <-alarm:
	case <-impatience:
		r.impatient = true
	case <-r.mail:
		if err := r.keeper.Deliver(ctx); err != nil {
			return err
		}
	case <-ctx.Done():
	}
	r.collect()
	return ctx.Err()
}

// rest cuts off the attempts under way, and collects what they have to say. One that cannot be made again is left to
// end by itself, if its run is kept and the context allows.
func (r *Run) rest() {
	if r.busy == 0 {
		return
	}
	for _, w := range r.waits {
		if w.attempt != nil && (r.keeper == nil || !w.External.AtMostOnce) {
			w.attempt.cut()
		}
	}
	for r.collect(); r.busy > 0; r.collect() {
		<-r.bell
	}
}
