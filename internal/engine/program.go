package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
)

// A program is a core program with all that is worked out once for its runs.
type program struct {
	*core.Program
	stored       []byte
	digest, hash [sha256.Size]byte // of the stored form, and of what the program means
	codec        *state.Codec

	declared atomic.Bool // its families are in the store

	mu       sync.Mutex
	code     *bytecode.Program
	pools    map[state.Limits]*vm.Pool
	handlers map[*core.Entry][]run.Handler
}

func newProgram(p *core.Program, stored []byte) *program {
	return &program{
		Program: p, stored: stored, digest: sha256.Sum256(stored), hash: p.Hash(), codec: state.NewCodec(p),
		pools: map[state.Limits]*vm.Pool{}, handlers: map[*core.Entry][]run.Handler{},
	}
}

func (p *program) pool(limits state.Limits) (_ *vm.Pool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.code == nil {
		if p.code, err = bytecode.Compile(p.Program); err != nil {
			return nil, err
		}
	}
	if p.pools[limits] == nil {
		p.pools[limits] = vm.NewPool(p.code, limits)
	}
	return p.pools[limits], nil
}

// machine returns a machine for a run, which release gives back.
func (e *Engine) machine(p *program, limits state.Limits) (m state.Threaded, release func(), err error) {
	if e.Machine != nil {
		return e.Machine(p.Program, limits), func() {}, nil
	}
	pool, err := p.pool(limits)
	if err != nil {
		return nil, nil, err
	}
	pooled := pool.Get()
	return pooled, func() { pool.Put(pooled) }, nil
}

// bind finds the handlers for a run of entry, and for any descendants that it may have.
func (e *Engine) bind(p *program, entry *core.Entry) (handlers []run.Handler, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.handlers[entry] == nil {
		p.handlers[entry], err = run.BindLineage(p.Program, entry, e.Find, e.HowToServe)
	}
	return p.handlers[entry], err
}

// pureHost serves only the functions that entries may call, and the top-level values.
func (e *Engine) pureHost(p *program, entries ...*core.Func) (*run.Host, error) {
	needs := slices.DeleteFunc(run.Needs(p.Program, entries...), func(x *core.External) bool {
		return x.Service != core.Function
	})
	handlers, err := run.Bind(p.Program, needs, e.Find, e.HowToServe)
	return &run.Host{Program: p.Program, Handlers: handlers}, err
}

// meaning is nil-safe, for a program that cannot be read.
func (p *program) meaning(entry *core.Entry) run.Code {
	if p == nil {
		return run.Code{}
	}
	return run.Code{Program: p.Program, Entry: entry.Func}
}

// program returns a stored program. Its source is never parsed or checked again.
func (e *Engine) program(ctx context.Context, digest []byte) (*program, error) {
	if p := e.programs.find(func(p *program) bool { return string(p.digest[:]) == string(digest) }); p != nil {
		return p, nil
	}
	stored, err := e.store.Program(ctx, e.Namespace, digest)
	if err != nil {
		return nil, fmt.Errorf("reading a stored program: %w", err)
	}
	loaded, err := core.Load(stored)
	if err != nil {
		return nil, fmt.Errorf("reading a stored program: %w", err)
	}
	p := newProgram(loaded, stored)
	e.programs.keep(p)
	return p, nil
}

func (e *Engine) entry(ctx context.Context, digest []byte, name string) (*program, *core.Entry, error) {
	p, err := e.program(ctx, digest)
	if err != nil {
		return nil, nil, err
	}
	entry := p.Entry(name)
	if entry == nil {
		return nil, nil, fmt.Errorf("the run's program has no entry %q: %w", name, core.ErrDamaged)
	}
	return p, entry, nil
}

// maxPrograms is how many programs an engine keeps in memory. The others are loaded again when their runs wake.
const maxPrograms = 128

// A programCache lists programs with the most recently used first.
type programCache struct {
	mu     sync.Mutex
	recent []*program
}

func (c *programCache) find(wanted func(*program) bool) *program {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.recent, wanted)
	if i < 0 {
		return nil
	}
	p := c.recent[i]
	copy(c.recent[1:], c.recent[:i])
	c.recent[0] = p
	return p
}

func (c *programCache) keep(p *program) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = slices.Insert(c.recent[:min(len(c.recent), maxPrograms-1)], 0, p)
}

func (c *programCache) add(given *core.Program) (*program, error) {
	if p := c.find(func(p *program) bool { return p.Program == given }); p != nil {
		return p, nil
	}
	stored, err := given.MarshalBinary()
	if err != nil {
		return nil, err
	}
	p := newProgram(given, stored)
	c.keep(p)
	return p, nil
}
