// Package engine makes runs durable. It joins the driver in package run to the rows in package store, and is the
// whole of what the command line and package durable have in common.
//
// A run is created with its input in its inbox. A worker claims it, and from then on each checkpoint is one commit: the
// events that have been applied, the snapshot of the fibers, the waits that they have come to, and any writes to shared
// variables, together. Only then is a task started, or anything printed. So a process may die at any instant, and
// whoever claims the run next restores the snapshot, and finds only the tasks under way whose fate it does not know.
// The journal is never read to resume: it is for people, and for moving a run to other code.
//
// Whatever else reaches a run comes as a letter in its inbox: a signal, a cancel, a child's outcome, a wake.
//
// Drive sees one run to its end. A Scheduler serves all the runs of a namespace, and lets go of those that wait.
package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// maxID is the most bytes in a run's ID or a namespace.
const maxID = 255

// Options say what an engine's runs may reach.
type Options struct {
	Namespace string
	Lease     time.Duration // on PostgreSQL; zero means 10 seconds

	Find       run.Finder
	HowToServe func(*core.External) string // the hint for an external that Find lacks

	Stdout, Stderr, Log io.Writer // nil discards; the engine makes one write at a time

	// Machine makes the machine for a run. Nil means the bytecode machine.
	Machine func(*core.Program, state.Limits) state.Threaded

	// Observe, if it is not nil, is told of each event once it is saved, on the goroutine that drives its run.
	Observe func(Observation)
}

// An Engine works on the runs of one namespace. It is safe for use by several goroutines.
type Engine struct {
	store *store.Store
	Options

	programs *programCache
	census   *census
	printing *sync.Mutex
	joined   bool // its store is within a transaction that may yet be rolled back
}

// New returns an engine, which does nothing until it is asked.
func New(s *store.Store, options Options) *Engine {
	return &Engine{store: s, Options: options, programs: new(programCache), census: new(census), printing: new(sync.Mutex)}
}

// Within returns a view of the engine whose reads and writes are part of the caller's transaction. It drives nothing.
func (e *Engine) Within(tx *sql.Tx) *Engine {
	view := *e
	view.store, view.joined = e.store.Within(tx), true
	return &view
}

func (e *Engine) key(id string) store.Key { return store.Key{Namespace: e.Namespace, ID: id} }

// CheckID refuses a run's ID, or a namespace that is not empty, which could not be stored and shown as it is.
func CheckID(id string) error {
	switch {
	case id == "":
		return errors.New("it is empty")
	case len(id) > maxID:
		return fmt.Errorf("it is longer than the limit of %d bytes", maxID)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("%q holds a control character, or is not UTF-8", id)
	}
	return nil
}

// Grants are what a run may use, whichever worker has it. A child has its parent's.
type Grants struct {
	Steps  int64    `json:"max_steps"`
	Memory int64    `json:"max_memory"`
	Hosts  []string `json:"hosts,omitempty"` // that Http.request may reach
	Depth  int      `json:"depth,omitempty"` // how many ancestors it has
}

// Limits returns those of the run's machine.
func (g Grants) Limits() state.Limits { return state.Limits{Steps: g.Steps, Memory: g.Memory} }

func (g Grants) stored() string {
	text, _ := json.Marshal(g) // plain data always has a form
	return string(text)
}

// GrantsOf returns the grants that are stored with a run.
func GrantsOf(r store.Run) (g Grants, err error) {
	if err := json.Unmarshal([]byte(r.Grants), &g); err != nil || g.Steps <= 0 || g.Memory <= 0 {
		return Grants{}, fmt.Errorf("the stored limits cannot be read: %w", state.ErrDamaged)
	}
	return g, nil
}

// A Request asks for a run.
type Request struct {
	ID      string
	Program *core.Program
	Entry   *core.Entry
	Args    state.Supplier
	Limits  state.Limits
}

// An Order is a Request whose input has been read and found to fit.
type Order struct {
	Request
	input  []byte
	digest [sha256.Size]byte
}

// Prepare reads the request's arguments. Their digest is taken of their JSON where they have any, since the stored
// form also tells which equal parts are shared.
func (r Request) Prepare() (*Order, error) {
	o, err := r.prepare()
	if err == nil {
		giveBack(o.input)
	}
	return o, err
}

// giveBack follows the building of a value that has now been put in stored form. What a huge one took on the way is
// several times its size, in pieces that nothing to come could use, and so is returned to the system at once.
func giveBack(stored []byte) {
	if len(stored) > state.MaxMessage {
		debug.FreeOSMemory()
	}
}

func (r Request) prepare() (*Order, error) {
	if err := CheckID(r.ID); err != nil {
		return nil, fmt.Errorf("the run's ID: %w", err)
	}
	types := r.Entry.Func.ParamTypes()
	args := make([]state.Word, len(types))
	arena := state.NewArena(r.Limits.Memory)
	if err := arena.Build(func(h state.Heap) error { return r.Args.Supply(h, args) }); err != nil {
		return nil, err
	}
	input := state.AppendValues(nil, arena, types, args)
	text, err := jsonmap.AppendArgs(nil, arena, types, args, run.MaxShown)
	if err != nil {
		text = input
	}
	return &Order{r, input, sha256.Sum256(text)}, nil
}

// A ConflictError says that an ID belongs to a run of something else.
type ConflictError struct {
	ID    string
	Other string // "other code", "another entry" or "another input"
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the run %q was started with %s", e.ID, e.Other)
}

// Start stores a run, ready for a worker, and returns it. If the ID is taken it returns that run, whose limits stand,
// provided that it has the same code and input. A task that is not served is a diag.List, and so is a shared variable
// that the namespace has with another type or default.
func (e *Engine) Start(ctx context.Context, o *Order) (store.Run, error) {
	return e.start(ctx, o, e.store.Create)
}

func (e *Engine) start(
	ctx context.Context, o *Order, create func(store.Run, []byte, store.Event) (store.Run, error),
) (store.Run, error) {
	p, err := e.programs.add(o.Program)
	if err != nil {
		return store.Run{}, err
	}
	handlers, err := e.bind(p, o.Entry)
	if err != nil {
		return store.Run{}, err
	}
	if err := e.declare(ctx, p, o.Limits); err != nil {
		return store.Run{}, err
	}
	grants := Grants{Steps: o.Limits.Steps, Memory: o.Limits.Memory, Hosts: run.HostsOf(handlers)}
	file := o.Entry.Func.Span.Position().File
	r, err := create(store.Run{
		Key: e.key(o.ID), Nonce: run.NewNonce(), Program: p.digest[:], Code: p.hash[:],
		File: file, Entry: o.Entry.Name, Input: o.digest[:], Grants: grants.stored(),
	}, p.stored, store.Event{At: time.Now(), Kind: run.Started, Data: o.input})
	switch {
	case err != nil:
		return store.Run{}, err
	case r.Entry != o.Entry.Name:
		return r, &ConflictError{r.ID, "another entry"}
	case !bytes.Equal(r.Code, p.hash[:]):
		return r, &ConflictError{r.ID, "other code"}
	case !bytes.Equal(r.Input, o.digest[:]):
		return r, &ConflictError{r.ID, "another input"}
	}
	return r, nil
}

// Revive lets a stuck run go on from its last checkpoint, does nothing to any other, and returns the run. A limit that
// is not zero replaces a stuck run's own. Unless the run has ended, a task that is not served is a diag.List.
func (e *Engine) Revive(ctx context.Context, id string, limits state.Limits) (store.Run, error) {
	r, err := e.store.Run(ctx, e.key(id))
	if err != nil || r.State.Ended() {
		return r, err
	}
	if err := e.checkServed(ctx, r.Service()); err != nil || r.State != store.Stuck {
		return r, err
	}
	g, err := GrantsOf(r)
	if err != nil {
		return r, err
	}
	g.Steps, g.Memory = cmp.Or(limits.Steps, g.Steps), cmp.Or(limits.Memory, g.Memory)
	if err := e.store.Revive(r.Key, g.stored(), store.Event{At: time.Now(), Kind: run.Revived}); err != nil {
		return r, err
	}
	return e.store.Run(ctx, r.Key)
}

// checkServed returns a diag.List if the engine lacks a task that such a run may call, or a host that it may reach.
func (e *Engine) checkServed(ctx context.Context, s store.Service) error {
	p, entry, err := e.entry(ctx, []byte(s.Program), s.Entry)
	if err != nil {
		return err
	}
	handlers, err := e.bind(p, entry)
	if err != nil || run.HostsOf(handlers) == nil {
		return err
	}
	grants, _ := GrantsOf(store.Run{Grants: s.Grants}) // damage is found by whoever drives the run
	return run.CheckHosts(p.Program, handlers, grants.Hosts)
}
