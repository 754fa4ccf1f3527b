package tarry

import (
	"context"
	"errors"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
)

// A Func is an entry of a program, bound to Go types. It is safe for use by several goroutines.
type Func[In, Out any] struct {
	program  *loaded.Program
	entry    *core.Entry
	host     *run.Host
	argument *bridge.Plan[In]
	result   *bridge.Plan[Out]
	direct   atomic.Pointer[bridge.Direct[In, Out]] // nil until it is translated
	misses   atomic.Uint64                          // calls that found it outdated
	calls    sync.Pool                              // of *call[In, Out]
}

// Bind matches In and Out against the type of an entry. Several arguments bind to a struct's fields in order.
//
//	int, float       any integer, any float; a value that does not fit is an error
//	bool, string     bool; string or []byte
//	char, unit       byte or rune; struct{}
//	record           a struct, by json tag or else by name, without regard to case and underscores; a map[string]any
//	tuple            a struct's fields in order, or an array
//	option           a pointer
//	list, array      a slice
//	Map, Set         a map; a slice, or a map to struct{}
//	variant          a string if no case has an argument, or a struct with a pointer or a bool for each case
//	Time.span        time.Duration
//	anything         an any that holds one of these; by its JSON, a json.RawMessage or a type with its own form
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
	f.program, f.calls.New = p, func() any { return &call[In, Out]{f: f} }
	if len(p.Core().Globals) == 0 && f.translateWith(nil).Complete() {
		return f, nil // bytecode can wait until something goes wrong
	}
	if _, err := p.Machines(); err != nil {
		return nil, explain(err)
	}
	return f, nil
}

// Call runs the entry to its end, in memory. Tasks are retried and timed out as they are declared, those of
// different fibers run at once, and sleeps take real time. When ctx ends the call stops where it is, and undoes nothing.
// Only what the program can read of in is copied or checked, and most rules copy none of it.
//
// The error is an [*Exception], a [*Fault], a [*ValueError] or the context's.
func (f *Func[In, Out]) Call(ctx context.Context, in In) (Out, error) {
	var out Out
	direct := f.direct.Load()
	if direct == nil {
		var err error
		if direct, err = f.translate(ctx); err != nil {
			return out, explain(err)
		}
	}
	if ctx.Err() == nil && (direct.Run(ctx, &in, &out) || direct.RunWithLists(ctx, &in, &out)) {
		return out, nil
	}
	// Types that take turns must not cost a translation each, so it is done ever more seldom.
	if direct.Outdated() && bits.OnesCount64(f.misses.Add(1)) == 1 {
		f.direct.Store(nil)
	}
	return f.callOnMachine(ctx, &in)
}

var errGlobalsKnown = errors.New("the top-level values are known")

// translate makes the code that runs in place. That needs the program's top-level values, so it starts the entry on a
// machine, and stops it when it asks for the argument.
func (f *Func[In, Out]) translate(ctx context.Context) (*bridge.Direct[In, Out], error) {
	machines, err := f.program.Machines()
	if err != nil {
		return nil, err
	}
	m := machines.Get()
	defer machines.Put(m)
	_, err = f.run(ctx, m, state.SupplyFunc(func(state.Heap, []state.Word) error { return errGlobalsKnown }))
	if !errors.Is(err, errGlobalsKnown) {
		return nil, err
	}
	return f.translateWith(m), nil
}

func (f *Func[In, Out]) translateWith(globals bridge.Globals) *bridge.Direct[In, Out] {
	direct := bridge.NewDirect(f.entry.Func, f.argument, f.result, globals, f.host.Handlers, f.program.Limits())
	f.direct.Store(direct)
	return direct
}

func (f *Func[In, Out]) run(ctx context.Context, m *vm.Machine, argument state.Supplier) (state.Word, error) {
	stop, err := m.Start(ctx, f.entry.Func, argument)
	if err == nil && stop.Kind != state.Returned {
		return f.host.Finish(ctx, m, f.entry.Func, stop)
	}
	return stop.Result, err
}

func (f *Func[In, Out]) callOnMachine(ctx context.Context, in *In) (out Out, _ error) {
	machines, err := f.program.Machines()
	if err != nil {
		return out, explain(err)
	}
	c, m := f.calls.Get().(*call[In, Out]), machines.Get()
	c.ctx, c.in = ctx, *in
	if err = c.run(m); err == nil {
		out = c.out
	}
	machines.Put(m)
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

func (c *call[In, Out]) run(m *vm.Machine) (err error) {
	f := c.f
	if c.result[0], err = f.run(c.ctx, m, c); err != nil {
		return explainAbout(about("argument", f.entry.Name), err)
	}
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
