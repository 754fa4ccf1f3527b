package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/store"
)

// A transaction that has met a conflict runs again with others kept off the variables that it used, and so commits
// however busy they are. Most are brief, and run under the database's own locks, which costs no commit. But on SQLite
// those hold up every namespace. So one that outlasts BriefHold loses them, and next time reserves its variables
// instead, for several times as long as it took.
const (
	minReservation  = 50 * time.Millisecond
	reservationGain = 4
)

// A lock is a call of store.CommitLocked, turned inside out: its body waits on a goroutine of its own, while the run
// goes on with the attempt.
type lock struct {
	mu    sync.Mutex
	fetch store.Fetch // nil unless the locks are held

	finish chan *store.Checkpoint
	over   chan struct{}
	err    error
}

// Lock implements run.Keeper.
func (d *driver) Lock(footprint []fiber.Name) (unlock func() error) {
	vars := make([]store.Var, len(footprint))
	for i, name := range footprint {
		vars[i] = storedVar(name)
	}
	hold := d.lockBriefly
	if d.lastHold > d.engine.store.BriefHold() {
		hold = d.reserve
	}
	release := hold(vars)
	d.holding = time.Now()
	return func() error {
		d.endAttempt()
		return halt(release())
	}
}

// endAttempt notes how long an attempt under a lock or a reservation took, up to its commit.
func (d *driver) endAttempt() {
	if !d.holding.IsZero() {
		d.lastHold, d.holding = time.Since(d.holding), time.Time{}
	}
}

func (d *driver) reserve(vars []store.Var) (release func() error) {
	r := d.record.Run
	err := d.engine.store.Reserve(&r, vars, max(reservationGain*d.lastHold, minReservation))
	return func() error { return cmp.Or(err, d.engine.store.Unreserve(&r, vars)) }
}

func (d *driver) lockBriefly(vars []store.Var) (release func() error) {
	l, held := &lock{finish: make(chan *store.Checkpoint), over: make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(l.over)
		l.err = d.engine.store.CommitLocked(&d.record.Run, vars, func(fetch store.Fetch) (*store.Checkpoint, error) {
			l.offer(fetch)
			defer l.offer(nil)
			close(held)
			select {
			case c := <-l.finish:
				return c, nil
			case <-time.After(d.engine.store.BriefHold()):
				return nil, nil
			}
		})
	}()
	select {
	case <-held:
	case <-l.over:
	}
	d.lock = l
	return func() error {
		_, err := d.unlock(nil)
		return err
	}
}

func (l *lock) offer(fetch store.Fetch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fetch = fetch
}

// unlock ends any lock. It reports whether that was still held, and so has dealt with c.
func (d *driver) unlock(c *store.Checkpoint) (taken bool, err error) {
	l := d.lock
	if l == nil {
		return false, nil
	}
	d.lock = nil
	select {
	case l.finish <- c:
		taken = true
		<-l.over
	case <-l.over:
	}
	if errors.Is(l.err, store.ErrConflict) && (!taken || c == nil) {
		return taken, nil
	}
	return taken, l.err
}

// Fetch implements run.Keeper.
func (d *driver) Fetch(ctx context.Context, name fiber.Name, reads []fiber.Read) ([]byte, int64, error) {
	fetch := func(v store.Var, log []store.Read) (store.Value, error) {
		return d.engine.store.Fetch(ctx, d.engine.Namespace, v, log)
	}
	if l := d.lock; l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.fetch != nil {
			fetch = l.fetch
		}
	}
	value, err := fetch(storedVar(name), storedReads(reads))
	return value.Data, value.Version, halt(err)
}
