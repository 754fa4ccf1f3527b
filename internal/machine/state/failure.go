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
)

// A Fault ends a run, past any handler.
type Fault struct {
	Cause Cause
	Limit int64 // the steps or bytes that were allowed
	Stack Stack
}

func (f *Fault) Error() string {
	switch f.Cause {
	case Overflow:
		return "integer overflow: the result does not fit in 64 bits"
	case StepLimit:
		return fmt.Sprintf("the step limit was reached: more than %d steps without a wait", f.Limit)
	case MemoryLimit:
		return fmt.Sprintf("the memory limit was reached: more than %d bytes of heap and stack", f.Limit)
	}
	return "the stored program or run is malformed"
}

// An Exception is one that no handler caught.
type Exception struct {
	Name  string // its constructor
	Text  string // the whole value as OCaml writes it, cut short if it is long
	Stack Stack  // where it was raised
}

func (e *Exception) Error() string { return "uncaught exception " + e.Text }
