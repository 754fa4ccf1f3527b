package state

import (
	"context"

	"github.com/tarry/tarry/internal/core"
)

// Limits bound one machine. Both are positive.
type Limits struct {
	Steps  int64 // between two waits
	Memory int64 // bytes of live heap and stack
}

// The limits that hold unless the host sets others.
const (
	DefaultSteps  = 1_000_000_000
	DefaultMemory = 256 << 20
)

// MaxMessage is the most bytes in an argument or a reply.
const MaxMessage = 16 << 20

// A Machine runs the entries of one program, one at a time, and stops whenever it needs the host. It is not safe
// for use by several goroutines.
//
// A call is charged its callee's weight on entry, and a primitive its core.Charges. The arguments of a request, and
// an entry's result, are charged their core.Tree size as they are handed over.
//
// If a Supplier fails, the method returns its error and the machine stays as it was. Any other error ends the run:
// a *Fault, an *Exception, or the context's.
type Machine interface {
	// Heap holds the values that a Stop or a Frame mentions.
	Heap() Heap

	// Start drops any earlier run, computes the globals if it has not yet, and calls entry.
	Start(ctx context.Context, entry *core.Func, args Supplier) (Stop, error)
	// Args returns the arguments of the request at which it has just stopped, in a slice of its own.
	Args() []Word
	// Resume answers the pending request with one value. A nil reply is unit.
	Resume(ctx context.Context, reply Supplier) (Stop, error)
	// Throw answers the pending request with one exception.
	Throw(ctx context.Context, exception Supplier) (Stop, error)

	// Steps returns all that the run has been charged, across its waits.
	Steps() int64
	// Stack returns the calls in progress at the pending request.
	Stack() Stack

	// Save returns the run, with its Main thread and these others. Each is at a site, or has not begun.
	Save(others ...Thread) Snapshot
	// Restore drops any earlier run, and takes over the one that load builds on its heap, which the other machine may
	// have saved. Like a Supplier, load may be called again. The threads and the roots are numbered in order, and Main
	// is current unless it has ended. The run may go on only if an earlier Start has computed the globals.
	Restore(ctx context.Context, load func(Heap) (Snapshot, error)) error
}

// A Stop is why a machine returned. A pure function stops only with its Result, or with a Request.
// It is small enough for Go to keep in registers, which a transaction's speed depends on.
type Stop struct {
	Kind    StopKind
	Request *core.External // nil unless Kind is Requested
	Result  Word
}

// StopKind is the reason for a Stop.
type StopKind uint8

// The reasons. All but the first two are for package fiber; see Threaded.
const (
	Returned   StopKind = iota // the thread has ended with Result; or an attempt has, if one was under way
	Requested                  // the host must answer Request
	Controlled                 // the thread is at Threaded.Control, which is not an OrElse
	Fetching                   // an attempt needs the content of Threaded.Wanted
	Retried                    // an attempt has ended in a retry
)

// A Snapshot is a run between two steps, in the terms of core alone.
type Snapshot struct {
	Entry  *core.Func // what Start was given
	Steps  int64
	Recent int64 // the steps that count against the limit so far
	Cells  int64 // how many the run has made

	Threads []SavedThread // Main comes first, and is the zero SavedThread if it has ended

	// These are the scheduler's.
	Roots []Value
	Tree  []byte

	ThreadStretches, RootStretches, TreeStretches []Stretch // only for a chain
}

// A SavedThread is a call that is in progress, or else has not begun.
type SavedThread struct {
	Called *core.Func // a tail call may have replaced its frame
	Args   []Word     // if it has no Frames
	Frames []Frame    // outermost first; the last is at a request or a control form

	Stretches []Stretch // of Frames, and never the last
}

// A Frame is a function in progress, and the values of the variables that are live after one of its sites.
type Frame struct {
	Func   *core.Func
	Site   int    // an index into Func.Sites()
	Values []Word // one for each of the site's Live
}
