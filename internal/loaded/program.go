// Package loaded holds a program that is ready to run from Go. It is what a tarry.Program is made of, kept here so
// that package durable can reach inside one without its insides being public.
package loaded

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
)

// Grants are what the host allows a program.
type Grants struct {
	Limits              state.Limits
	Unbounded, Naive    bool
	Tasks               run.Finder
	Namespace           *run.Namespace // or nil
	Stdout, Stderr, Log io.Writer
}

// A Program is safe for use by several goroutines. Its fields are all unexported, since a tarry.Program shares them.
type Program struct {
	compiled *compile.Result
	grants   Grants
	explain  func(error) error
	values   bridge.Cache
	declared atomic.Bool // its families are in its namespace

	// Each of these is made on first use.
	machines func() (*vm.Pool, error)
	codec    func() *state.Codec
}

// New returns a program whose errors explain puts in public terms.
func New(compiled *compile.Result, grants Grants, explain func(error) error) *Program {
	return &Program{
		compiled: compiled,
		grants:   grants,
		explain:  explain,
		codec:    sync.OnceValue(func() *state.Codec { return state.NewCodec(compiled.Program) }),
		machines: sync.OnceValues(func() (*vm.Pool, error) {
			code, err := bytecode.Compile(compiled.Program)
			if err != nil {
				return nil, err
			}
			return vm.NewPool(code, grants.Limits), nil
		}),
	}
}

// With returns another program, under the same grants.
func (p *Program) With(compiled *compile.Result) *Program { return New(compiled, p.grants, p.explain) }

// Naive reports whether the host turned memoisation off.
func (p *Program) Naive() bool { return p.grants.Naive }

// Core returns the checked program.
func (p *Program) Core() *core.Program { return p.compiled.Program }

// Warnings returns what the compiler warned of.
func (p *Program) Warnings() diag.List { return p.compiled.Warnings }

// Limits returns the limits of each run.
func (p *Program) Limits() state.Limits { return p.grants.Limits }

// Values returns the matches made so far between Go's types and the program's.
func (p *Program) Values() *bridge.Cache { return &p.values }

// Codec returns the codec of the program's snapshots.
func (p *Program) Codec() *state.Codec { return p.codec() }

// Machines returns the pool of machines that run the program.
func (p *Program) Machines() (*vm.Pool, error) { return p.machines() }

// Explain returns the public form of an error, or the error itself if it has none.
func (p *Program) Explain(err error) error { return p.explain(err) }

// Find returns the entry of that name, certified or not. The error is a diag.List.
func (p *Program) Find(name string) (*core.Entry, error) {
	if entry := p.Core().Entry(name); entry != nil {
		return entry, nil
	}
	return nil, diag.List{p.noSuchEntry(name)}
}

// Entry returns the entry of that name, if the host allows it to run. The error is a diag.List.
func (p *Program) Entry(name string) (*core.Entry, error) {
	entry, err := p.Find(name)
	if err != nil {
		return nil, err
	}
	if p.grants.Unbounded || entry.Cost != nil && entry.Cost.Verdict != core.Uncertified {
		return entry, nil
	}
	if why := p.compiled.Refusals[name]; why != nil {
		return nil, diag.List{why}
	}
	return nil, diag.List{{
		Code:    "uncertified",
		Span:    entry.Func.Span,
		Message: fmt.Sprintf("No bound is known on the steps that `%s` takes.", name),
		Hint:    "Compile its source to see why, or allow it with `Options.Unbounded`.",
	}}
}

func (p *Program) noSuchEntry(name string) *diag.Diagnostic {
	var names []string
	for _, entry := range p.Core().Entries {
		names = append(names, entry.Name)
	}
	missing := &diag.Diagnostic{
		Code:    "unknown-entry",
		Message: fmt.Sprintf("The program has no entry `%s`.", name),
		Hint:    "An entry is a top-level function over plain data, listed in `Options.Entries` if that is set.",
	}
	if near := diag.Nearest(name, names); near != "" {
		missing.Hint = fmt.Sprintf("Did you mean `%s`?", near)
	}
	return missing
}

// Host returns what a run of entry may reach. Unless byHand, which leaves the waits to the caller, it refuses an entry
// that may wait for something that no Go function serves. The error is a diag.List, or what stopped the top-level values.
func (p *Program) Host(entry *core.Func, byHand bool) (*run.Host, error) {
	check, needs := run.CheckInMemory, run.Needs(p.Core(), entry)
	if byHand {
		check, needs = run.Check, slices.DeleteFunc(needs, func(x *core.External) bool { return x.Service.Waits() })
	}
	if err := check(p.Core(), entry); err != nil {
		return nil, err
	}
	handlers, err := run.Bind(p.Core(), needs, p.grants.Tasks, func(x *core.External) string {
		return fmt.Sprintf("Add %q to `Options.Tasks`.", x.Name)
	})
	if err != nil {
		return nil, err
	}
	g := &p.grants
	host := &run.Host{
		Program: p.Core(), Handlers: handlers, Stdout: g.Stdout, Stderr: g.Stderr, Log: g.Log, MaxSteps: g.Limits.Steps,
	}
	if len(p.Core().Families) == 0 || entry.Effect == core.Pure {
		return host, nil
	}
	if g.Namespace == nil {
		return nil, p.NeedsNamespace("Options.Namespace")
	}
	host.Shared = &g.Namespace.Memory
	return host, p.declare(host)
}

// NeedsNamespace is the error for a program that has shared variables, from a host that has not set that option.
func (p *Program) NeedsNamespace(option string) error {
	family := p.Core().Families[0]
	return diag.List{{
		Code: "no-namespace", Span: family.Default.Init.Span,
		Message: fmt.Sprintf("The program has the shared variable `%s`, but was given no namespace to keep it in.", family.Name),
		Hint:    fmt.Sprintf("Set `%s`. Programs that are given the same one share their variables.", option),
	}}
}

func (p *Program) declare(host *run.Host) error {
	if p.declared.Load() {
		return nil
	}
	machines, err := p.Machines()
	if err != nil {
		return err
	}
	m := machines.Get()
	defer machines.Put(m)
	families, err := host.Families(context.Background(), m)
	if err == nil {
		err = p.grants.Namespace.Declare(families)
	}
	p.declared.Store(err == nil)
	return err
}
