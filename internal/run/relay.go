package run

// A task may take any time, or never return, and its run must go on hearing of letters, timers and other tasks. So an
// attempt has a goroutine of its own. But handing over to one and back wakes a thread, which costs a tenth as much as a
// commit. A kept run that does one task after another, and waits for nothing else, therefore performs each on the
// goroutine that has its loop. If anything does come meanwhile, a new goroutine relieves that one of the loop.

import (
	"errors"
	"sync/atomic"
)

// loneTasks is how many tasks a run does alone before it is worth moving its loop off the goroutine of Drive's caller.
const loneTasks = 16

type relay struct {
	lone  int                     // such tasks so far
	away  atomic.Pointer[Attempt] // that the loop's goroutine is performing
	ended chan error              // nil until the loop has moved
}

// errRelieved ends the loop on a goroutine that no longer has it.
var errRelieved = errors.New("another goroutine has the loop")

// send gives each attempt that has been launched a goroutine.
func (r *Run) send() {
	for i, a := range r.launched {
		r.launched[i] = nil
		go r.perform(a)
	}
	r.launched = r.launched[:0]
}

// sendOrPerform is send, for when the loop has nothing to do but wait. It reports whether this goroutine is to go on
// with the loop, and if not, what the loop is to return.
func (r *Run) sendOrPerform() (goesOn bool, err error) {
	if r.keeper == nil || len(r.launched) != 1 || r.busy != 1 || r.agenda.first() != nil || len(r.withheld) > 0 {
		r.send()
		return true, nil
	}
	if r.ended == nil {
		if r.send(); r.lone < loneTasks {
			r.lone++
			return true, nil
		}
		return false, r.moveLoop()
	}
	a, mail := r.launched[0], r.mail
	r.launched[0], r.launched = nil, r.launched[:0]
	if r.away.Store(a); len(mail) > 0 {
		r.relieve()
	}
	returned := false
	defer func() {
		if !returned { // the task has ended the goroutine
			r.relieve()
		}
	}()
	r.perform(a)
	if returned = true; !r.away.CompareAndSwap(a, nil) {
		return false, errRelieved
	}
	return true, nil
}

// moveLoop lets other goroutines have the loop until it ends, and passes the mail on to them.
func (r *Run) moveLoop() error {
	sent, passed := r.mail, make(chan struct{}, 1)
	r.mail, r.ended = passed, make(chan error, 1)
	defer func() { r.mail, r.ended = sent, nil }()
	go r.carryOn()
	for {
		select {
		case err := <-r.ended:
			return err
		case <-sent:
			ring(passed)
			r.relieve()
		}
	}
}

// relieve takes the loop from a goroutine that is in a task, if there is one. It may be called from any.
func (r *Run) relieve() {
	if r.away.Swap(nil) != nil {
		go r.carryOn()
	}
}

func (r *Run) carryOn() {
	err := r.await(r.driving)
	if err == nil {
		err = r.loop(r.driving)
	}
	if !errors.Is(err, errRelieved) {
		r.ended <- err
	}
}
