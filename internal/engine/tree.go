package engine

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/store"
)

// DriveOptions say how far Drive goes, and whom it tells. Either function may be nil.
type DriveOptions struct {
	// Detach makes it return as soon as the run and its descendants only wait.
	Detach bool
	// Watching is called, once, if another live process has the run.
	Watching func()
	// Stuck is called when a descendant, which the run may be waiting for, is found to be stuck.
	Stuck func(id string)
}

const (
	treePlaces   = 256
	treeInterval = 50 * time.Millisecond
)

// Drive works on a run and the rest of its tree of children until that run is no longer active, and touches no others.
// While another live process has a run, it waits for that process to finish or to die. Unlike a worker, it returns the
// first error that will not pass by itself; for a run whose tasks are not served, that is a diag.List.
func (e *Engine) Drive(ctx context.Context, id string, options DriveOptions) error {
	r, err := e.store.Run(ctx, e.key(id))
	if err != nil || !r.State.Active() {
		return err
	}
	p := &oneTree{DriveOptions: options, id: id, root: cmp.Or(r.Root, id), over: make(chan struct{}, 1)}
	s, err := e.newScheduler(treePlaces, slog.New(slog.DiscardHandler), p)
	if err != nil {
		return err
	}
	select {
	case <-p.over:
	case <-ctx.Done():
		p.fail(id, ctx.Err())
	}
	if p.failure() != nil {
		s.Abandon()
	}
	err = s.Shutdown(ctx)
	return cmp.Or(p.failure(), err)
}

// oneTree is Drive's plan.
type oneTree struct {
	DriveOptions
	id, root string
	stuck    map[string]bool
	over     chan struct{}

	surveys         pace
	timed, lettered cursor

	mu  sync.Mutex
	err error
}

func (*oneTree) interval() time.Duration { return treeInterval }

func (p *oneTree) linger() time.Duration {
	if p.Detach {
		return 0
	}
	return linger
}

func (p *oneTree) fail(_ string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = cmp.Or(p.err, err)
	nudge(p.over)
}

func (p *oneTree) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// dispatch surveys a large tree only now and then, or when the drive may be over.
func (p *oneTree) dispatch(s *Scheduler, _ store.News) (time.Time, error) {
	if p.surveys.due() {
		return p.survey(s)
	}
	ends, err := s.worker.Named(s.draining, p.id, p.root)
	if err != nil {
		return time.Time{}, err
	}
	f, idle := finds{scheduler: s, wanted: s.free()}, s.free() == s.places
	for _, c := range ends {
		if c.ID == p.id && !c.State.Active() {
			return p.survey(s)
		} else if c.State.Active() && c.Lease == "" && c.HasWork() && s.refusal(c) == nil {
			f.runs = append(f.runs, c)
		}
	}
	if _, err = p.timed.scan(&f, s.worker.TimedUnder(p.root)); err == nil {
		_, err = p.lettered.scan(&f, s.worker.LetteredUnder(p.root))
	}
	if err != nil {
		return time.Time{}, err
	} else if p.Detach && idle && len(f.runs) == 0 {
		return p.survey(s)
	}
	_, err = f.claim()
	return f.next, err
}

// survey reads the whole tree.
func (p *oneTree) survey(s *Scheduler) (next time.Time, err error) {
	quiet, began := s.free() == s.places, time.Now()
	tree, err := s.worker.Tree(s.draining, p.root)
	if err != nil {
		return next, err
	} else if len(tree) > treePlaces {
		p.surveys.rest(began)
	}
	own := slices.IndexFunc(tree, func(c store.Candidate) bool { return c.ID == p.id })
	if own < 0 || !tree[own].State.Active() {
		nudge(p.over)
		return next, nil
	}
	if err := p.report(s, tree, tree[own]); err != nil {
		return next, err
	}
	var ready []store.Candidate
	for _, c := range tree {
		switch {
		case !c.State.Active():
		case c.Lease != "":
			quiet = false
		case c.HasWork():
			if err := s.refusal(c); err != nil {
				p.fail(c.ID, err)
				return next, nil
			}
			ready, quiet = append(ready, c), false
		default:
			next = earlier(next, c.Ready)
		}
	}
	if quiet && p.Detach {
		nudge(p.over)
	}
	slices.SortStableFunc(ready, func(a, b store.Candidate) int { return a.Ready.Compare(b.Ready) })
	_, _, err = s.claim(ready)
	return next, err
}

func (p *oneTree) report(s *Scheduler, tree []store.Candidate, own store.Candidate) error {
	stuck := map[string]bool{}
	for _, c := range tree {
		if c.State == store.Stuck && p.Stuck != nil {
			if stuck[c.ID] = true; !p.stuck[c.ID] {
				p.Stuck(c.ID)
			}
		}
	}
	p.stuck = stuck
	if p.Watching == nil || own.Lease == "" || own.Lease == s.worker.ID() {
		return nil
	}
	alive, err := s.engine.store.Alive(own.Lease)
	if alive {
		p.Watching()
		p.Watching = nil
	}
	return err
}
