// Package tarry runs logic that someone else wrote: a pricing rule, a policy, a week-long workflow.
//
// Programs are written in a pure subset of OCaml. They reach nothing but the Go functions that they are given, their
// steps and memory are always limited, and one whose steps cannot be bounded beforehand is refused.
//
// [Compile] a program once. Then [Bind] one of its functions to Go types and call it from any goroutine, or
// [Program.Start] it as a [Process], which stops at every wait and can be saved there. Package durable keeps such runs
// in a database.
package tarry

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"sync"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// Options say how to compile a program and what it may do. The zero value grants nothing and sets the default limits.
type Options struct {
	// Entries are the functions that Go may call. By default they are all the top-level functions over plain data.
	Entries []string
	// FS holds the program's other files: Pricing.f is looked for in pricing.ml. By default there are none.
	FS fs.FS

	// Tasks serve the program's externals, by name.
	Tasks Tasks
	// Namespace keeps the shared variables. A program that has any must be given one, unless package durable runs it.
	Namespace *Namespace
	// Stdout and Stderr receive what the program prints, and Log its calls of Debug.log. By default all three are
	// discarded. One program makes one Write at a time.
	Stdout, Stderr, Log io.Writer

	// MaxSteps limits the steps between two waits. The default is 1,000,000,000.
	MaxSteps int64
	// MaxMemory limits the bytes of live heap and stack in each run. The default is 256 MiB.
	MaxMemory int64

	// Unbounded allows entries for which no bound was found. The limits still hold.
	Unbounded bool
	// Naive is Unbounded, and also turns memoisation off.
	Naive bool
}

// A Program is a compiled program, with the limits and tasks that it was given. It is immutable, and safe for use by
// several goroutines.
type Program loaded.Program

// Compile checks and compiles src. The name is the file's, for errors. If the program is wrong, the error is a
// [Diagnostics].
func Compile(ctx context.Context, name string, src []byte, options Options) (*Program, error) {
	compiled, err := compile.Source(ctx, name, src,
		compile.Options{FS: options.FS, Entries: options.Entries, Naive: options.Naive})
	if err != nil {
		return nil, explain(err)
	}
	return newProgram(compiled, options)
}

// Load reads what [Program.MarshalBinary] wrote, without compiling its source again. The entries, the other files and
// memoisation stay as they were compiled; the other options apply afresh.
//
// No bytes can make a program that escapes its limits, but the bounds in them are taken on trust.
func Load(data []byte, options Options) (*Program, error) {
	program, err := core.Load(data)
	if err != nil {
		return nil, explain(err)
	}
	return newProgram(&compile.Result{Program: program}, options)
}

func newProgram(compiled *compile.Result, options Options) (*Program, error) {
	if options.MaxSteps < 0 || options.MaxMemory < 0 {
		return nil, errors.New("Options.MaxSteps and Options.MaxMemory cannot be negative")
	}
	writing := new(sync.Mutex)
	return (*Program)(loaded.New(compiled, loaded.Grants{
		Limits: state.Limits{
			Steps:  cmp.Or(options.MaxSteps, state.DefaultSteps),
			Memory: cmp.Or(options.MaxMemory, state.DefaultMemory),
		},
		Unbounded: options.Unbounded || options.Naive,
		Naive:     options.Naive,
		Tasks:     bridge.Finder(maps.Clone(options.Tasks)),
		Namespace: options.Namespace.inner(),
		Stdout:    run.InTurn(writing, options.Stdout),
		Stderr:    run.InTurn(writing, options.Stderr),
		Log:       run.InTurn(writing, options.Log),
	}, explain)), nil
}

func (p *Program) inner() *loaded.Program { return (*loaded.Program)(p) }

// MarshalBinary returns the compiled program in a form that later releases can [Load]. A saved [Process] needs the
// program that it started with, so keep this for as long as any is waiting.
func (p *Program) MarshalBinary() ([]byte, error) { return p.inner().Core().MarshalBinary() }

// Warnings returns what the compiler found suspicious. A loaded program has none.
func (p *Program) Warnings() Diagnostics { return diagnostics(p.inner().Warnings()) }
