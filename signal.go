package tarry

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A message is a signal that the run has not yet asked for.
type message struct {
	signal *core.External
	key    string
	value  []byte // in stored form
}

func (m message) size() int64 { return int64(len(m.key) + len(m.value)) }

// Signal sends value to the signal of that name. The key is the string argument that the program must ask with, and is
// empty for a signal that takes unit. If the process is waiting for this signal it runs on, as after Resume; if not,
// the message is kept, and saved with the process, until the program asks for it.
func (p *Process) Signal(ctx context.Context, name, key string, value any) error {
	if p.request == nil {
		return fmt.Errorf("signal %q: %w", name, ErrNotPending)
	}
	externals := append([]*core.External{p.request}, p.program.Core().Externals...)
	i := slices.IndexFunc(externals, func(x *core.External) bool { return x.Service == core.Signal && x.Name == name })
	if i < 0 {
		return fmt.Errorf("the program never waits for a signal %q", name)
	}
	signal := externals[i]
	if !keyed(signal) && key != "" {
		return fmt.Errorf("the signal %q takes no key", name)
	}
	if signal == p.request {
		var awaited string
		if keyed(signal) {
			if err := decode(p.program, signal.Params, p.values, &awaited); err != nil {
				return explain(err)
			}
		}
		if key == awaited {
			return p.Resume(ctx, p.wait.ID(), value)
		}
	}
	return explainAbout(about("value", name), p.keep(ctx, signal, key, value))
}

// keep adds a message to the inbox, which may take as much memory as the run itself.
func (p *Process) keep(ctx context.Context, signal *core.External, key string, value any) error {
	types := []*core.Type{signal.Result}
	supplier, err := p.program.Values().Supplier(ctx, types, value)
	if err != nil {
		return err
	}
	h, values := state.NewArena(math.MaxInt64), make([]state.Word, 1) // the bridge limits what it copies
	if err := supplier.Supply(h, values); err != nil {
		return err
	}
	return p.post(message{signal, key, state.AppendValues(nil, h, types, values)})
}

func (p *Process) post(m message) error {
	if limit := p.program.Limits().Memory; p.unread+m.size() > limit {
		return fmt.Errorf("the unread signals would pass the memory limit of %d bytes", limit)
	}
	p.inbox, p.unread = append(p.inbox, m), p.unread+m.size()
	return nil
}

// takeMessage removes the oldest message that answers stop from the inbox, and returns its value or else nil.
func (p *Process) takeMessage(stop state.Stop) []byte {
	x := stop.Request
	if x.Service != core.Signal {
		return nil
	}
	key := ""
	if keyed(x) {
		key = string(p.machine.Heap().Bytes(stop.Args[0]))
	}
	i := slices.IndexFunc(p.inbox, func(m message) bool {
		return m.signal.Name == x.Name && m.signal.Result == x.Result && m.key == key
	})
	if i < 0 {
		return nil
	}
	m := p.inbox[i]
	p.inbox, p.unread = slices.Delete(p.inbox, i, i+1), p.unread-m.size()
	return m.value
}

func keyed(signal *core.External) bool {
	return len(signal.Params) > 0 && signal.Params[0] == core.StringType
}
