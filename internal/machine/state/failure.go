package state

import (
	"fmt"

	"github.com/tarry/tarry/internal/core"
)

// A Stack is the calls in progress, innermost first. Each place carries the calls that were inlined around it.
type Stack struct {
	Places  []*core.Place // at most MaxStack
	Omitted int           // frames beyond those
}

// MaxStack is the most frames that a Stack lists.
const MaxStack = 64

// Cause is the kind of a Fault.
type Cause uint8

// The causes.
const (
	Overflow Cause = iota
	StepLimit
	MemoryLimit
	Malformed // core that no compiler wrote: a broken precondition, or a tag with no arm
	FiberLimit
	VariableLimit  // on what one holds
	KeyLimit       // of a shared variable
	FootprintLimit // on the shared variables in one transaction
	DecimalOverflow
	Deadlock
)

// A Fault ends a run, past any handler.
type Fault struct {
	Cause Cause
	Limit int64 // how many were allowed
	Stack Stack
}

// Fault returns the fault that a machine with these limits reports for a cause.
func (l Limits) Fault(cause Cause, stack Stack) *Fault {
	limit := map[Cause]int64{
		StepLimit: l.Steps, MemoryLimit: l.Memory,
		VariableLimit: core.MaxVariable, KeyLimit: core.MaxKey, FootprintLimit: core.MaxFootprint,
	}[cause]
	return &Fault{Cause: cause, Limit: limit, Stack: stack}
}

func (f *Fault) Error() string {
	switch f.Cause {
	case Overflow:
		return "integer overflow: the result does not fit in 64 bits"
	case DecimalOverflow:
		return "decimal overflow: the result has more than 38 digits or places"
	case StepLimit:
		return fmt.Sprintf("the step limit was reached: more than %d steps without a wait", f.Limit)
	case MemoryLimit:
		return fmt.Sprintf("the memory limit was reached: more than %d bytes of heap and stack", f.Limit)
	case FiberLimit:
		return fmt.Sprintf("the fiber limit was reached: more than %d fibers at once", f.Limit)
	case VariableLimit:
		return fmt.Sprintf("the size limit of a variable was reached: more than %d bytes and items", f.Limit)
	case KeyLimit:
		return fmt.Sprintf("the limit on the key of a shared variable was reached: more than %d bytes", f.Limit)
	case FootprintLimit:
		return fmt.Sprintf("the limit of a transaction was reached: more than %d shared variables", f.Limit)
	case Deadlock:
		return "deadlock: every fiber waits for a variable that nothing can change"
	}
	return "the stored program or run is malformed"
}

// An Exception is one that no handler caught.
type Exception struct {
	Name  string // its constructor
	Text  string // the whole value as OCaml writes it, cut short if it is long
	Stack Stack  // where it was raised
	Value Word   // until its machine next runs
}

func (e *Exception) Error() string { return "uncaught exception " + e.Text }
