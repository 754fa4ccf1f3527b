package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Handler serves one external, a task or a pure function. It is safe for use by several goroutines.
type Handler interface {
	// Prepare copies the arguments out of the heap, on which it builds nothing. It has no effect on the world.
	Prepare(h state.Heap, args []state.Word) (Call, error)
}

// A Call is a task or a function with its arguments.
type Call interface {
	// Try makes one attempt, and returns soon after ctx ends. It may run on another goroutine and, if it is slow to
	// return, beside a later Try. A nil reply is unit. A reply that is a fmt.Stringer is kept as that text should it
	// prove not to fit.
	Try(ctx context.Context) (reply state.Supplier, err error)
}

// try makes an attempt, and turns a panic into its error.
func try(ctx context.Context, call Call) (reply state.Supplier, err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			reply, err = nil, fmt.Errorf("panic: %v", thrown)
		}
	}()
	return call.Try(ctx)
}

// Permanent marks a failure that no retry would mend. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Doubtful marks a failure that may hide a success, such as a connection lost after the request was sent.
// For an at-most-once task it raises Task_unknown.
func Doubtful(err error) error { return doubtfulError{err} }

type doubtfulError struct{ error }

func (e doubtfulError) Unwrap() error { return e.error }

// A ReplyError is an answer that does not fit its external's type. It is no failure, since the work was done, and so
// the program is not told of it.
type ReplyError struct {
	External *core.External
	Reply    string // as it came, if it came as text
	Stack    state.Stack
	Err      error
}

func (e *ReplyError) Error() string {
	return fmt.Sprintf("the reply of %q cannot be used: %v", e.External.Name, e.Err)
}

func (e *ReplyError) Unwrap() error { return e.Err }

func misfit(x *core.External, reply state.Supplier, stack state.Stack, err error) *ReplyError {
	bad := &ReplyError{External: x, Stack: stack, Err: err}
	if text, ok := reply.(fmt.Stringer); ok {
		bad.Reply = text.String()
	}
	return bad
}

// blamed is the reply of a pure function. Its error is a *ReplyError.
type blamed struct {
	external *core.External
	reply    state.Supplier
	machine  state.Machine
}

func (b *blamed) Supply(h state.Heap, into []state.Word) error {
	if err := b.reply.Supply(h, into); err != nil {
		return misfit(b.external, b.reply, b.machine.Stack(), err)
	}
	return nil
}

// StackOf returns the calls that were in progress when err stopped a run. It is empty for an error that has none.
func StackOf(err error) state.Stack {
	if raised, ok := errors.AsType[*state.Exception](err); ok {
		return raised.Stack
	}
	if fault, ok := errors.AsType[*state.Fault](err); ok {
		return fault.Stack
	}
	if bad, ok := errors.AsType[*ReplyError](err); ok {
		return bad.Stack
	}
	if difference, ok := errors.AsType[*Difference](err); ok {
		return difference.Stack
	}
	return state.Stack{}
}
