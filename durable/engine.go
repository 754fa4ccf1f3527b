// Package durable keeps Tarry runs in SQLite or PostgreSQL, so that they outlive the process that started them.
//
// A run is saved at every wait. If the process dies, the next [Engine] to open the database carries on from there:
// no task that had finished is called again, and the one that was under way is called with the same idempotency key.
// A run that sleeps is only rows in the database, with no goroutine and no memory. Its code is stored with it, so a
// deploy never changes what it does.
//
// Tasks learn their key and attempt number from [tarry.AttemptOf], and record progress with [tarry.Heartbeat].
// Several engines may share a database, and so may the tarry command: on one computer with SQLite, and on any number
// with PostgreSQL.
package durable

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

const defaultMaxRuns = 256

// Options say what an engine's runs may reach. The zero value serves no task.
type Options struct {
	// Tasks serve the externals of every run, those that are recovered included. The engine leaves alone the runs that
	// need others. The tasks and writers that a program was compiled with play no part, since they cannot be stored.
	Tasks tarry.Tasks
	// Namespace is the part of the database that the engine sees. Runs in different namespaces never meet.
	// A program that has shared variables is refused unless it is set.
	Namespace string
	// MaxRuns is the most runs that compute or perform a task at once; any number may wait. The default is 256.
	// One in 32 of them, and at least 8, may hold more than 16 MiB; another that grows so large waits for its turn.
	MaxRuns int
	// Lease is how long the engine may be out of touch with PostgreSQL before others take over the runs that it is
	// driving. The default is 10 seconds. With SQLite they are taken over when its process ends, and never before.
	Lease time.Duration

	// Stdout and Stderr receive what runs print, once the run has been saved, and Log their calls of Debug.log.
	// By default all three are discarded. The engine makes one Write at a time.
	Stdout, Stderr, Log io.Writer
	// Logger is told of failures, and of trouble that no caller is waiting to hear of; at the debug level, of every
	// event. The default is slog.Default.
	Logger *slog.Logger
	// Hooks are for metrics and tracing.
	Hooks Hooks
}

// An Engine drives the runs of one namespace, from when it is opened until it is shut down. It is safe for use by
// several goroutines.
type Engine struct {
	store     *store.Store
	engine    *engine.Engine
	scheduler *engine.Scheduler

	shutdown sync.Once
	mu       sync.Mutex
	closed   bool
	calls    sync.WaitGroup // that are using the store
}

// Open opens the database at a postgres:// URL, or else in the SQLite file of that name, which it creates if need be.
// It starts on the unfinished runs. The context is for the opening alone.
func Open(ctx context.Context, name string, options Options) (*Engine, error) {
	return open(options, func() (*store.Store, error) { return store.Open(ctx, name) })
}

// OpenDB is like [Open] for a database that the caller has opened, and must close after the engine: SQLite, or
// PostgreSQL through pgx's stdlib. It adds tables whose names begin with tarry_. It puts a SQLite file in WAL mode, and
// sets synchronous=FULL and a busy time-out on each connection that it borrows.
func OpenDB(ctx context.Context, db *sql.DB, options Options) (*Engine, error) {
	return open(options, func() (*store.Store, error) { return store.Attach(ctx, db) })
}

func open(options Options, openStore func() (*store.Store, error)) (*Engine, error) {
	if options.MaxRuns < 0 || options.Lease < 0 {
		return nil, errors.New("Options.MaxRuns and Options.Lease cannot be negative")
	}
	if err := engine.CheckID(options.Namespace); err != nil && options.Namespace != "" {
		return nil, fmt.Errorf("Options.Namespace: %w", err)
	}
	db, err := openStore()
	if err != nil {
		return nil, err
	}
	logger := cmp.Or(options.Logger, slog.Default())
	e := &Engine{store: db, engine: engine.New(db, engine.Options{
		Namespace:  options.Namespace,
		Lease:      options.Lease,
		Find:       options.Hooks.around(bridge.Finder(maps.Clone(options.Tasks))),
		Observe:    options.Hooks.observer(logger),
		HowToServe: func(x *core.External) string { return fmt.Sprintf("Add %q to `durable.Options.Tasks`.", x.Name) },
		Stdout:     options.Stdout, Stderr: options.Stderr, Log: options.Log,
	})}
	e.scheduler, err = e.engine.NewScheduler(cmp.Or(options.MaxRuns, defaultMaxRuns), logger)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return e, nil
}

// Start starts a run of the program's main, under the program's limits, and returns once that is on the disk.
// The context is for the call alone: the run goes on without it. Several arguments are the fields of a struct, in
// order, and unit is nil.
//
// The same ID gives the same run, finished or not, so a caller may safely try again. If that run has other code or
// another input, the error is [ErrConflict].
func (e *Engine) Start(ctx context.Context, program *tarry.Program, id string, input any) (*Run, error) {
	return e.StartEntry(ctx, program, "main", id, input)
}

// StartEntry is like [Engine.Start] for any of the program's entries.
func (e *Engine) StartEntry(ctx context.Context, program *tarry.Program, entry, id string, input any) (*Run, error) {
	return e.start(ctx, e.scheduler.Start, (*loaded.Program)(program), entry, id, input)
}

// StartTx is like [Engine.Start], within the caller's transaction on the same database: the run exists if and when
// that commits. So a row of the caller's own and the run that looks after it are stored together, or not at all.
//
// SQLite refuses a write, with no waiting, in a transaction that began by reading if another writer has come between.
// So begin such a transaction as immediate, as the driver's _txlock=immediate does.
func (e *Engine) StartTx(ctx context.Context, tx *sql.Tx, program *tarry.Program, id string, input any) (*Run, error) {
	return e.StartEntryTx(ctx, tx, program, "main", id, input)
}

// StartEntryTx is like [Engine.StartTx] for any of the program's entries.
func (e *Engine) StartEntryTx(
	ctx context.Context, tx *sql.Tx, program *tarry.Program, entry, id string, input any,
) (*Run, error) {
	return e.start(ctx, e.engine.Within(tx).Start, (*loaded.Program)(program), entry, id, input)
}

func (e *Engine) start(
	ctx context.Context, start func(context.Context, *engine.Order) (store.Run, error),
	p *loaded.Program, entry, id string, input any,
) (*Run, error) {
	err := e.use(ctx, func() error {
		order, err := e.prepare(ctx, p, entry, id, input)
		if err == nil {
			_, err = start(ctx, order)
		}
		return err
	})
	if _, taken := errors.AsType[*engine.ConflictError](err); taken {
		return nil, fmt.Errorf("%w: %w", ErrConflict, err)
	} else if err != nil {
		return nil, explain(err)
	}
	return &Run{engine: e, id: id}, nil
}

func (e *Engine) prepare(ctx context.Context, p *loaded.Program, name, id string, input any) (*engine.Order, error) {
	entry, err := e.admit(p, name)
	if err != nil {
		return nil, err
	}
	args, err := p.Values().Supplier(ctx, entry.Func.ParamTypes(), input)
	if err != nil {
		return nil, err
	}
	return engine.Request{ID: id, Program: p.Core(), Entry: entry, Args: args, Limits: p.Limits()}.Prepare()
}

// admit returns an entry, if its host allows it and its descendants to run.
func (e *Engine) admit(p *loaded.Program, name string) (*core.Entry, error) {
	entry, err := p.Entry(name)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(p.Core().Externals, func(x *core.External) bool { return x.Service == core.Child }) {
		lineage, err := run.Lineage(p.Core(), entry)
		for i := 0; i < len(lineage) && err == nil; i++ {
			_, err = p.Entry(lineage[i].Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return entry, e.checkNamespace(p)
}

func (e *Engine) checkNamespace(p *loaded.Program) error {
	if len(p.Core().Families) > 0 && e.engine.Namespace == "" {
		return p.NeedsNamespace("durable.Options.Namespace")
	}
	return nil
}

// Run returns the run that has this ID, whoever started it, or else [ErrNotFound].
func (e *Engine) Run(ctx context.Context, id string) (*Run, error) {
	r := &Run{engine: e, id: id}
	if _, err := r.State(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// use makes a call that needs the store, which then stays open until it returns.
func (e *Engine) use(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	e.mu.Lock()
	if e.closed {
		e.mu.Unlock()
		return ErrClosed
	}
	e.calls.Add(1)
	e.mu.Unlock()
	defer e.calls.Done()
	return call()
}

// Shutdown stops the engine cleanly. It starts no more tasks, and waits for those under way to end and be saved.
// If ctx ends first it cancels them, as [Engine.Close] does, and returns ctx's error. Unfinished runs stay in the
// database for the next engine. Later calls wait for the first, and return nil.
func (e *Engine) Shutdown(ctx context.Context) (err error) {
	e.shutdown.Do(func() { err = errors.Join(e.scheduler.Shutdown(ctx), e.closeStore()) })
	return err
}

// Close stops the engine at once. It cancels the contexts of the tasks under way, which the next engine calls again
// under the same keys; an at-most-once task raises Task_unknown instead.
func (e *Engine) Close() error {
	e.scheduler.Abandon()
	return e.Shutdown(context.Background())
}

func (e *Engine) closeStore() error {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.calls.Wait()
	return e.store.Close()
}
