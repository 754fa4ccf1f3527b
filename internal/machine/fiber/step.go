package fiber

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A move is what a fiber does in its next step. The numbers are stored.
type move uint8

const (
	begin     move = iota // the thread of its innermost node
	resume                // that thread, with what it has been given
	attempt               // the transaction at which that thread has stopped
	abandon               // that thread, and go on to close the node
	closeNode             // whose body is over
)

// A result is a value or an exception, which the machine keeps. The zero result is neither.
type result struct {
	present, raised bool
	root            state.Root
	trail           *state.Stack // that an exception has passed, or nil
}

func (r *Run) returning(t *core.Type, v state.Word) result {
	return result{present: true, root: r.machine.Keep(state.Value{Type: t, Word: v})}
}

func (r *Run) raising(exception state.Word, trail state.Stack) result {
	kept := r.returning(r.program.Exn, exception)
	kept.raised, kept.trail = true, &trail
	return kept
}

func (r *Run) discard(kept *result) {
	if kept.present {
		r.machine.Release(kept.root)
	}
	*kept = result{}
}

func (kept result) stack() state.Stack {
	if kept.trail == nil {
		return state.Stack{}
	}
	return *kept.trail
}

func (r *Run) outcome(kept result) Outcome {
	v := r.machine.Kept(kept.root)
	if kept.raised {
		return Outcome{Failed, v, state.NewException(r.cells, v.Type, v.Word, kept.stack())}
	}
	return Outcome{Value: v}
}

func (f *Fiber) give(given result) { f.next, f.given = resume, given }

// block takes the fiber that is moving out of the queue.
func (r *Run) block(f *Fiber) {
	f.blocked, r.ready[0] = true, nil
	if len(r.ready) == 1 {
		r.ready = r.ready[:0]
	} else {
		r.ready = r.ready[1:]
	}
}

func (r *Run) unblock(f *Fiber) { f.blocked, r.ready = false, append(r.ready, f) }

// move takes one step of the first fiber in the queue.
func (r *Run) move(ctx context.Context, f *Fiber) error {
	r.moved = f
	f.top.stretch.forget()
	if f.next == abandon {
		r.endBody(f.top)
	}
	if f.next == closeNode {
		r.close(f.top)
		return ctx.Err()
	}
	r.machine.Switch(f.top.thread)
	switch f.next {
	case begin:
		stop, err := r.machine.Begin(ctx)
		return r.serve(ctx, f, stop, err)
	case resume:
		stop, err := r.deliver(ctx, &f.given)
		return r.serve(ctx, f, stop, err)
	}
	return r.transact(ctx, f)
}

// deliver runs the current thread on with a result, which it uses up.
func (r *Run) deliver(ctx context.Context, given *result) (state.Stop, error) {
	kept, v := *given, r.machine.Kept(given.root).Word
	r.discard(given)
	if kept.raised {
		return r.machine.Raise(ctx, v, kept.stack())
	}
	return r.machine.Give(ctx, v)
}

// ask has the driver answer a request.
func (r *Run) ask(ctx context.Context, f *Fiber, stop state.Stop) (result, error) {
	reply, err := r.driver.Ask(ctx, Request{f, stop.Request, r.machine.Args()})
	if err != nil {
		return result{}, err
	}
	return r.build(ctx, stop.Request, reply)
}

// pastRequests runs the current thread on through any requests that do not end a step.
func (r *Run) pastRequests(ctx context.Context, f *Fiber, stop state.Stop, err error) (state.Stop, error) {
	for err == nil && stop.Kind == state.Requested && !stop.Request.Service.Suspends() {
		var given result
		if given, err = r.ask(ctx, f, stop); err == nil {
			stop, err = r.deliver(ctx, &given)
		}
	}
	return stop, err
}

// errGlobalsDone is how computeGlobals keeps an entry from starting.
var errGlobalsDone = errors.New("the top-level values are computed")

func (r *Run) computeGlobals(ctx context.Context) error {
	refuse := state.SupplyFunc(func(state.Heap, []state.Word) error { return errGlobalsDone })
	stop, err := r.machine.Start(ctx, r.program.Entries[0].Func, refuse)
	if _, err = r.pastRequests(ctx, nil, stop, err); !errors.Is(err, errGlobalsDone) {
		return err
	}
	return nil
}

// serve does what f's thread has stopped for.
func (r *Run) serve(ctx context.Context, f *Fiber, stop state.Stop, err error) error {
	n := f.top
	if stop, err = r.pastRequests(ctx, f, stop, err); err != nil {
		raised, ok := errors.AsType[*state.Exception](err)
		if !ok {
			return err
		}
		exception := r.raising(raised.Value, raised.Stack)
		r.endBody(n)
		r.fail(n, exception)
		return nil
	}
	switch stop.Kind {
	case state.Requested:
		return r.request(ctx, f, stop)
	case state.Controlled:
		return r.control(ctx, f, r.machine.Control())
	}
	if !n.result.present {
		n.result = r.returning(n.gives, stop.Result)
	}
	r.endBody(n)
	return nil
}

func (r *Run) request(ctx context.Context, f *Fiber, stop state.Stop) error {
	switch x := stop.Request; {
	case x.Service == core.Cancel:
		if n := r.forked[r.cells.Cell(x.Params[0], r.machine.Args()[0]).Number]; n != nil {
			r.cancel(n)
		}
		f.give(r.returning(core.UnitType, 0))
	case x.Service == core.Restart:
		if f.root() == r.root && !CanRestart(r.entry, x.Params[0]) {
			return errors.New("the argument of Flow.restart does not have the type of the entry's")
		}
		r.restart(f, r.returning(x.Params[0], r.machine.Args()[0]))
	case !x.Service.Waits():
		given, err := r.ask(ctx, f, stop)
		f.give(given)
		return err
	case f.top.stopping():
		f.next = abandon
	default:
		r.beginWait(f, stop)
	}
	return nil
}

func (r *Run) control(ctx context.Context, f *Fiber, form *core.Control) error {
	n := f.top
	switch {
	case form.Form == core.Atomic && r.options.Pause:
		f.next = attempt
		return nil
	case form.Form == core.Atomic:
		return r.transact(ctx, f)
	case form.Form == core.Commit && n.stopping():
		f.next = abandon
		return nil
	case form.Form == core.Fork && r.running == MaxFibers:
		return &state.Fault{Cause: state.FiberLimit, Limit: MaxFibers, Stack: r.machine.Stack()}
	}
	body, err := r.machine.Spawn(ctx)
	if err != nil {
		return err
	}
	gives := form.Body.Func.Result
	switch form.Form {
	case core.Scope:
		n.enter(scopeNode, body, gives)
	case core.Commit:
		n.enter(commitNode, body, gives)
	case core.Fork:
		return r.fork(ctx, f, body, form.Type)
	case core.OnUndo:
		n.entries.add(body, gives)
		f.give(r.returning(core.UnitType, 0))
	default:
		n.finally.add(body, gives)
		f.give(r.returning(core.UnitType, 0))
	}
	return nil
}

func (r *Run) fork(ctx context.Context, f *Fiber, body state.Thread, t *core.Type) error {
	cell, err := r.machine.NewFiber(ctx, t)
	if err != nil {
		return err
	}
	f.forks++
	parent, child := f.top, &Fiber{run: r, path: childPath(f.path, f.forks)}
	child.top = &node{
		kind: forkNode, parent: parent, fiber: child, thread: body, gives: t.Args[0], cancelled: parent.stopping(),
		cell: r.machine.Keep(state.Value{Type: t, Word: cell}), before: parent.entries.take(),
	}
	r.addChild(child.top)
	r.unblock(child)
	f.give(r.returning(t, cell))
	r.label(Event{Kind: Forked, Fiber: child})
	return nil
}

// register lets Flow.cancel find a node by its cell.
func (r *Run) register(n *node) {
	if r.forked == nil {
		r.forked = map[int64]*node{}
	}
	r.forked[r.numberOf(n)] = n
}

func (r *Run) addChild(n *node) {
	r.register(n)
	if n.parent.children = append(n.parent.children, n); !n.closed {
		n.parent.open++
		r.running++
	}
}

func (r *Run) numberOf(n *node) int64 {
	cell := r.machine.Kept(n.cell)
	return r.cells.Cell(cell.Type, cell.Word).Number
}

const (
	rootPath = "0"
	maxPath  = 96 // bytes, so that an idempotency key stays short however deep fibers nest
)

func childPath(parent string, number int64) string {
	path := parent + "." + strconv.FormatInt(number, 10)
	if len(path) > maxPath {
		sum := sha256.Sum256([]byte(path))
		return hex.EncodeToString(sum[:16])
	}
	return path
}
