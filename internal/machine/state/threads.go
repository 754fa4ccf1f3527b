package state

import (
	"context"

	"github.com/tarry/tarry/internal/core"
)

// A Thread is one call in progress, with a stack of its own: the entry's, or that of a control form's body.
type Thread int32

// Main is the thread that Start makes. No other thread gets its number.
const Main Thread = 0

// A Root is a value that a machine keeps for its scheduler, however often it runs or collects.
type Root int32

// A Value is a Word with its type.
type Value struct {
	Type *core.Type
	Word Word
}

// A Threaded machine is all that package fiber needs of one: many threads on one heap, and transactions. It knows
// nothing of scopes, cancelling or scheduling. It stops at each control form, and is told what to do about it.
//
// One thread is current. A thread that ends stops with its result or with an *Exception, which ends no other. Threads
// and roots count against the memory limit.
type Threaded interface {
	Machine

	// Cells is the Heap, with its variables and fibers.
	Cells() Cells
	// Global returns a top-level value, once they have all been computed.
	Global(g *core.Global) Word
	// Build has from supply one value. A nil Supplier supplies unit.
	Build(ctx context.Context, t *core.Type, from Supplier) (Word, error)
	// NewFiber returns a cell of a fiber type, which is Empty.
	NewFiber(ctx context.Context, t *core.Type) (Word, error)
	// Keep holds a value until Release.
	Keep(v Value) Root
	// Kept returns what a root holds.
	Kept(r Root) Value
	// Release gives up a root.
	Release(r Root)
	// Settle begins counting towards the step limit anew.
	Settle()

	// Control returns the form at which the current thread has stopped.
	Control() *core.Control
	// Spawn returns a new thread, which will call the Body of that form.
	Spawn(ctx context.Context) (Thread, error)
	// SpawnCall returns a new thread, which will call an entry with the values that these roots hold.
	SpawnCall(ctx context.Context, entry *core.Func, args []Root) (Thread, error)
	// Switch makes a thread current. It moves no value.
	Switch(t Thread)
	// Begin runs the current thread, which has not yet begun.
	Begin(ctx context.Context) (Stop, error)
	// Give runs the current thread on, with a value for the request or the form at which it has stopped.
	Give(ctx context.Context, v Word) (Stop, error)
	// Raise is Give for an exception, which has already passed the calls in trail.
	Raise(ctx context.Context, exception Word, trail Stack) (Stop, error)
	// Drop forgets a thread, which need not have ended.
	Drop(t Thread)
	// StackOf is Stack for any thread.
	StackOf(t Thread) Stack

	// Attempt runs the body of the Atomic at which the current thread has stopped. It stops to fetch each shared
	// variable that it reads before writing it; with fetchAll, each private one too, unless it made it.
	//
	// An attempt ends with Returned, Retried or an *Exception, which puts the thread back at its Atomic. No variable
	// has changed by then, and until Commit or Abandon no value moves.
	Attempt(ctx context.Context, fetchAll bool) (Stop, error)
	// Wanted returns the cell that an attempt has stopped to fetch.
	Wanted() Value
	// Fetched runs the attempt on, with the content of that cell.
	Fetched(ctx context.Context, content Content) (Stop, error)
	// Footprint lists, for an attempt that has ended, the cells that it read and did not make, and if it returned, its
	// last write to each. No cell is twice in one list. They are the machine's own slices.
	Footprint() (reads, writes []Access)
	// Commit makes the writes to private variables.
	Commit()
	// Abandon undoes an attempt, whether it is under way, has ended, or was just committed. Its steps still count
	// against the limit, but not in Steps.
	Abandon()
}

// Cells is a Heap that holds variables and fibers. A fiber is a variable that its scheduler writes.
type Cells interface {
	Heap
	// NewCell builds a cell that is Empty. The key counts only if the number is negative.
	NewCell(t *core.Type, number int64, key Word) Word
	// Cell takes one apart.
	Cell(t *core.Type, v Word) Cell
	// Assign changes the content of a cell that is not shared.
	Assign(t *core.Type, v Word, content Content)
}

// A Cell is a variable or a fiber.
type Cell struct {
	// Number counts the cells that the run has made, from zero. For a shared variable it is the complement of an
	// index into core.Program.Families; such a cell is only a name, and stays Empty.
	Number int64
	Key    Word // of a shared variable: a string
	Content
}

// Shared reports whether the cell names a variable that is kept outside the run.
func (c Cell) Shared() bool { return c.Number < 0 }

// Content is what a cell holds.
type Content struct {
	Status Status
	Value  Word // if it is Full
}

// Status says what reading a cell does.
type Status uint8

// The statuses. Their numbers are stored.
const (
	Empty   Status = iota // it retries: the fiber is still running
	Full                  // it gives the Value
	Stopped               // it raises Was_cancelled
)

// An Access is a read or a write of a cell.
type Access struct {
	Cell    Value
	Content Content
}

// An Identity tells cells apart, wherever their heap moves them.
type Identity struct {
	Number int64
	Key    string
}

// Identify returns the identity of a cell.
func Identify(h Cells, v Value) Identity {
	cell := h.Cell(v.Type, v.Word)
	if cell.Shared() {
		return Identity{cell.Number, string(h.Bytes(cell.Key))}
	}
	return Identity{Number: cell.Number}
}
