package tasks

import (
	"context"
	"sync"
)

// Each command at work holds a thread, and Go dies at 10,000 of those. No one run may take all the places.
const maxCommands, maxCommandsOfRun = 2048, 256

// A turnstile has commands wait their turn.
type turnstile struct {
	all   places
	share int

	mu   sync.Mutex
	runs map[string]*share
}

type places chan struct{}

// A share is one run's places, for as long as any command has or wants one.
type share struct {
	places
	users int
}

func newTurnstile(all, ofRun int) *turnstile {
	return &turnstile{all: make(places, all), share: ofRun, runs: map[string]*share{}}
}

// pass does work for a run once there is a place for it, unless ctx ends first.
func (t *turnstile) pass(ctx context.Context, run string, work func() error) error {
	own := t.count(run, +1)
	defer t.count(run, -1)
	return own.hold(ctx, func() error { return t.all.hold(ctx, work) })
}

func (t *turnstile) count(run string, change int) *share {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.runs[run]
	if own == nil {
		own = &share{places: make(places, t.share)}
		t.runs[run] = own
	}
	if own.users += change; own.users == 0 {
		delete(t.runs, run)
	}
	return own
}

func (p places) hold(ctx context.Context, work func() error) error {
	select {
	case p <- struct{}{}:
		defer func() { <-p }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}
