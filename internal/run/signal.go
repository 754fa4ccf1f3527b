package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
)

// Keyed reports whether a signal's messages are addressed to the string that the program asks with.
func Keyed(signal *core.External) bool {
	return len(signal.Params) > 0 && signal.Params[0] == core.StringType
}

// A SignalError says that a program could never be given some signal.
type SignalError string

func (e SignalError) Error() string { return string(e) }

// FindSignal returns the signal that a message of this name and key is for, among the needs of an entry.
func FindSignal(needs []*core.External, name, key string) (*core.External, error) {
	var names []string
	for _, x := range needs {
		switch {
		case x.Service != core.Signal:
		case x.Name != name:
			names = append(names, x.Name)
		case key != "" && !Keyed(x):
			return nil, SignalError(fmt.Sprintf("the signal %q takes no key", name))
		default:
			return x, nil
		}
	}
	if near := diag.Nearest(name, names); near != "" {
		return nil, SignalError(fmt.Sprintf("the program never waits for a signal %q; did you mean %q?", name, near))
	}
	return nil, SignalError(fmt.Sprintf("the program never waits for a signal %q", name))
}

type address struct{ name, key string }

// A box holds the signals for one address and the waits for them, each in order of arrival.
type box struct {
	address
	unread    []*item
	listeners []*Wait
	scheduled bool
}

func (p *Process) boxFor(to address) *box {
	b := p.boxes[to]
	if b == nil {
		b = &box{address: to}
		p.boxes[to] = b
	}
	return b
}

// review puts a box on the agenda if it has something to deliver, and forgets it if it is empty.
func (p *Process) review(b *box) {
	switch {
	case b.scheduled:
	case len(b.unread) > 0 && len(b.listeners) > 0:
		b.scheduled = true
		p.agenda.add(&item{Letter: Letter{Event: Event{At: b.unread[0].At}}, box: b})
	case len(b.unread) == 0 && len(b.listeners) == 0:
		delete(p.boxes, b.address)
	}
}

// keep adds a signal to its box. Signals stay in the order in which they are posted, whatever their senders' clocks.
func (p *Process) keep(signal *item) {
	b := p.boxFor(address{signal.Name, signal.Key})
	b.unread, p.unreadSize = append(b.unread, signal), p.unreadSize+signal.Size()
	p.agenda.added++
	signal.order = p.agenda.added
	p.review(b)
}

// Size returns the bytes that an unread signal counts for.
func (e Event) Size() int64 { return int64(len(e.Key) + len(e.Data)) }

func (p *Process) listen(w *Wait) {
	to := address{name: w.External.Name}
	if Keyed(w.External) {
		to.key = string(p.fibers.Heap().Bytes(w.Args()[0]))
	}
	w.box = p.boxFor(to)
	w.box.listeners = append(w.box.listeners, w)
	p.review(w.box)
}

func (p *Process) unlisten(w *Wait) {
	b := w.box
	if i := slices.Index(b.listeners, w); i == 0 {
		b.listeners = b.listeners[1:]
	} else {
		b.listeners = slices.Delete(b.listeners, i, i+1)
	}
	p.review(b)
}

// deliver gives a box's first signal to its first listener, unless that has been withdrawn meanwhile.
func (p *Process) deliver(ctx context.Context, b *box) error {
	defer func() {
		b.scheduled = false
		p.review(b)
	}()
	if len(b.listeners) == 0 {
		return nil
	}
	signal := b.unread[0]
	b.unread[0], b.unread, p.unreadSize = nil, b.unread[1:], p.unreadSize-signal.Size()
	signal.Task = b.listeners[0].ID
	err := p.apply(ctx, signal)
	// It was checked when it was sent, so an upgrade has changed its type since.
	if bad, ok := errors.AsType[*ReplyError](err); ok && errors.Is(err, state.ErrDamaged) {
		p.record(Event{Kind: Refused, Name: b.name, Key: b.key, Message: "it does not fit " + bad.External.Result.String()})
		return nil
	}
	return err
}

// Unread returns the signals that nothing has asked for yet, in order of arrival.
func (p *Process) Unread() []Letter {
	var all []*item
	for _, b := range p.boxes {
		all = append(all, b.unread...)
	}
	slices.SortFunc(all, func(a, b *item) int { return cmp.Compare(a.order, b.order) })
	letters := make([]Letter, len(all))
	for i, signal := range all {
		letters[i] = signal.Letter
	}
	return letters
}

// UnreadSize returns the Size of them all.
func (p *Process) UnreadSize() int64 { return p.unreadSize }
