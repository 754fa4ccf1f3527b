package tarry

import (
	"context"
	"sync"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
)

// A Func is an entry of a program, bound to Go types. It is safe for use by several goroutines.
type Func[In, Out any] struct {
	entry    *core.Entry
	host     *run.Host
	machines *vm.Pool
	argument *bridge.Plan[In]
	result   *bridge.Plan[Out]
	direct   *bridge.Direct[In, Out] // or nil
	calls    sync.Pool               // of *call[In, Out]
}

// Bind matches In and Out against the type of an entry. Several arguments bind to a struct's fields in order.
//
//	int, float       any integer, any float; a value that does not fit is an error
//	bool, string     bool; string or []byte
//	char, unit       byte or rune; struct{}
//	record           a struct, by json tag or else by name, without regard to case and underscores
//	tuple            a struct's fields in order, or an array
//	option           a pointer
//	list, array      a slice
//	Map, Set         a map; a slice, or a map to struct{}
//	variant          a string if no case has an argument, or a struct with a pointer or a bool for each case
//	Time.span        time.Duration
//	anything         json.RawMessage, any, or a type with its own JSON or text form
//
// A mismatch is a [*ValueError] that names the field. The error is a [Diagnostics] if there is no such entry, if it has
// no bound and Options.Unbounded is not set, or if Options.Tasks lacks something that it may call.
func Bind[In, Out any](program *Program, entry string) (_ *Func[In, Out], err error) {
	p, f := program.inner(), new(Func[In, Out])
	if f.entry, err = p.Entry(entry); err != nil {
		return nil, explain(err)
	}
	if f.argument, err = bridge.MatchArguments[In](p.Core(), f.entry.Func); err != nil {
		return nil, explainAbout(about("argument", entry), err)
	}
	if f.result, err = bridge.Match[Out](f.entry.Func.Result); err != nil {
		return nil, explainAbout(about("result", entry), err)
	}
	if f.host, err = p.Host(f.entry.Func, false); err != nil {
		return nil, explain(err)
	}
	if f.machines, err = p.Machines(); err != nil {
		return nil, explain(err)
	}
	f.direct = bridge.NewDirect(p.Core(), f.entry.Func, f.argument, f.result, f.host.Handlers, p.Limits().Steps)
	f.calls.New = func() any { return &call[In, Out]{f: f} }
	return f, nil
}

// Call runs the entry to its end, in memory. Tasks are retried and timed out as they are declared, those of
// different fibers run at once, and sleeps take real time. When ctx ends the call stops where it is, and undoes nothing.
// Only what the program can read of in is copied or checked, and an entry that builds nothing copies
// none of it.
//
// The error is an [*Exception], a [*Fault], a [*ValueError] or the context's.
func (f *Func[In, Out]) Call(ctx context.Context, in In) (Out, error) {
	if f.direct != nil && ctx.Err() == nil {
		var out Out
		if f.direct.Run(ctx, &in, &out) {
			return out, nil
		}
	}
	return f.callOnMachine(ctx, &in)
}

func (f *Func[In, Out]) callOnMachine(ctx context.Context, in *In) (Out, error) {
	c, m := f.calls.Get().(*call[In, Out]), f.machines.Get()
	c.ctx, c.in = ctx, *in
	err := c.run(m)
	var out Out
	if err == nil {
		out = c.out
	}
	f.machines.Put(m)
	c.release()
	return out, err
}

// A call keeps the argument and the result where the bridge can point at them, so that neither needs allocating.
type call[In, Out any] struct {
	f      *Func[In, Out]
	ctx    context.Context
	in     In
	out    Out
	copier bridge.Copier
	result [1]state.Word
}

func (c *call[In, Out]) Supply(h state.Heap, into []state.Word) error {
	return c.f.argument.Build(c.ctx, &c.copier, h, &c.in, into)
}

func (c *call[In, Out]) run(m *vm.Machine) error {
	f := c.f
	stop, err := m.Start(c.ctx, f.entry.Func, c)
	if err == nil && stop.Kind != state.Returned {
		stop.Result, err = f.host.Finish(c.ctx, m, f.entry.Func, stop)
	}
	if err != nil {
		return explainAbout(about("argument", f.entry.Name), err)
	}
	c.result[0] = stop.Result
	if err := f.result.Read(c.ctx, &c.copier, m.Heap(), c.result[:], &c.out); err != nil {
		return explainAbout(about("result", f.entry.Name), err)
	}
	return nil
}

func (c *call[In, Out]) release() {
	var (
		noIn  In
		noOut Out
	)
	c.ctx, c.in, c.out = nil, noIn, noOut
	c.copier.Release()
	c.f.calls.Put(c)
}
