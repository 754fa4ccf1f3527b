// Package prim holds the bodies of the primitive operations, written once over a state.Heap, so that both machines
// give the same answers for the same steps.
//
// Apply takes an operation's charges and then does its work. A charge that needs a walk, such as the length of a list,
// stops as soon as it passes the steps that are left, so the work done is never more than the steps paid for.
//
// The bodies that need no heap are exported as well, for a machine's fast paths and for folding constants.
package prim

import (
	"context"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Word is a value on an Env's heap.
type Word = state.Word

// An Env is the part of a machine that primitives see. Keep one for each machine: it holds buffers that are reused.
//
// If the heap unwinds out of Apply, the charges have been taken: put Steps back before trying again.
type Env struct {
	Heap    state.Heap
	Context context.Context
	Steps   int64 // that are left; a charge that would make it negative is not taken

	// What the last charge found out, which its primitive need not find again.
	cells int
	bytes int64
	order core.Order

	words  []Word
	text   []byte
	fields [3]Word
	sorter state.Sorter
	orders map[orderName]core.Order
}

// A Fault is the error of a primitive that ends the run. It converts to its state.Cause.
type Fault state.Cause

// The faults.
const (
	Overflow  = Fault(state.Overflow)
	StepLimit = Fault(state.StepLimit)
	Malformed = Fault(state.Malformed) // a precondition was broken

	DecimalOverflow = Fault(state.DecimalOverflow)
)

func (f Fault) Error() string { return (&state.Fault{Cause: state.Cause(f)}).Error() }

// A Raise is the error of a primitive that raises an exception.
type Raise uint8

// The exceptions that primitives raise.
const (
	NotFound       Raise = core.NotFoundTag
	OutOfBounds    Raise = core.InvalidArgumentTag
	DivisionByZero Raise = core.DivisionByZeroTag
)

func (r Raise) Error() string {
	switch r {
	case NotFound:
		return "not found"
	case OutOfBounds:
		return "index out of bounds"
	}
	return "division by zero"
}

// Build makes the exception, as a value of the program's type exn.
func (r Raise) Build(h state.Heap, exn *core.Type) Word {
	if r == OutOfBounds {
		return h.Construct(exn, int(r), []Word{state.NewText(h, r.Error())})
	}
	return h.Construct(exn, int(r), nil)
}

// pollEvery is how many turns a long loop takes between looks at the context.
const pollEvery = 1 << 14

// poll returns the context's error on every pollEvery-th turn of a loop.
func (e *Env) poll(turn int) error {
	if turn%pollEvery != pollEvery-1 {
		return nil
	}
	return e.Context.Err()
}

// spend takes n steps, which is not negative.
func (e *Env) spend(n int64) error {
	if n > e.Steps {
		return StepLimit
	}
	e.Steps -= n
	return nil
}

// construct builds a value of up to three fields without allocating a slice for them.
func (e *Env) construct(t *core.Type, tag int, fields ...Word) Word {
	for i, field := range fields { //nolint:staticcheck // copy's wide loads would stall on the caller's narrow stores
		e.fields[i] = field
	}
	return e.Heap.Construct(t, tag, e.fields[:len(fields)])
}

// kept is the length of the longest buffer that an Env keeps between primitives.
const kept = 1 << 12

// buffer returns an empty slice with room for n words, which lasts until the next call.
func (e *Env) buffer(n int64) []Word {
	if n > kept {
		e.Heap.Reserve(8 * min(n, maxLength))
		return make([]Word, 0, n)
	}
	if int(n) > cap(e.words) {
		e.words = make([]Word, 0, max(int(n), 2*cap(e.words)))
	}
	return e.words[:0]
}

// maxLength stands for any greater length when asking a heap for room, so that a size in bytes cannot overflow.
const maxLength = 1 << 56

// newString is the heap's NewString, for a length that a program chose.
func (e *Env) newString(n int64) (Word, []byte) {
	if n > kept {
		e.Heap.Reserve(min(n, maxLength))
	}
	return e.Heap.NewString(int(n))
}

// scratch returns an empty slice, with the heap's leave to append n bytes to it. Finish with copyOut.
func (e *Env) scratch(n int64) []byte {
	if n > kept {
		e.Heap.Reserve(n)
		return make([]byte, 0, n)
	}
	return e.text[:0]
}

// copyOut makes a string of what was appended to scratch.
func (e *Env) copyOut(text []byte) Word {
	if cap(text) <= kept {
		e.text = text
	}
	return e.copyString(text)
}
