package tarry

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A Position is a place in the source. Lines and columns count from one, columns in characters. The zero Position is
// nowhere.
type Position struct {
	File         string
	Line, Column int
}

// String returns FILE:LINE:COLUMN.
func (p Position) String() string { return diag.Position(p).String() }

// before puts p in front of a message, if it is somewhere.
func (p Position) before(message string) string {
	if p.Line == 0 {
		return message
	}
	return p.String() + ": " + message
}

// Diagnostics are what is wrong with a program, in the order of its source. They are written for the program's author.
type Diagnostics []Diagnostic

// A Diagnostic is one thing wrong with a program.
type Diagnostic struct {
	Position Position
	Warning  bool   // it does not stop the program from running
	Code     string // stable, such as "unknown-name"
	Message  string
	Hint     string // what to write instead; may be empty
	Report   string // all of the above with the marked source, on several lines
}

// Error returns a line for each diagnostic.
func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.Position.before(strings.TrimSpace(d.Message + " " + d.Hint))
	}
	return strings.Join(lines, "\n")
}

// A Stack is the calls that were in progress, innermost first. It lists the program's own functions alone, and only
// the innermost few dozen.
type Stack []Frame

// A Frame is a function in progress.
type Frame struct {
	Func     string
	Position Position
	Times    int // the nested calls that are all at this place
}

func (s Stack) before(message string) string {
	if len(s) == 0 {
		return message
	}
	return s[0].Position.before(message)
}

// An Exception ended a run because no handler caught it.
type Exception struct {
	Name  string // its constructor, such as "Failure" or "Task_failed"
	Text  string // the whole value as OCaml writes it, cut short if it is long
	Stack Stack  // where it was raised
}

func (e *Exception) Error() string { return e.Stack.before((&state.Exception{Text: e.Text}).Error()) }

// Cause is the kind of a [Fault].
type Cause uint8

// The causes.
const (
	Overflow    = Cause(state.Overflow)    // an int did not fit in 64 bits
	StepLimit   = Cause(state.StepLimit)   // see Options.MaxSteps
	MemoryLimit = Cause(state.MemoryLimit) // see Options.MaxMemory
	Malformed   = Cause(state.Malformed)   // a loaded program or a restored process was not one that Tarry wrote

	FiberLimit     = Cause(state.FiberLimit)     // more than 10,000 at once
	VariableLimit  = Cause(state.VariableLimit)  // more than 1 MiB in a transactional variable
	KeyLimit       = Cause(state.KeyLimit)       // more than 1 KiB in the key of a shared one
	FootprintLimit = Cause(state.FootprintLimit) // more than 256 shared ones in a transaction
	Deadlock       = Cause(state.Deadlock)       // every fiber waits for a variable that nothing can change

	DecimalOverflow = Cause(state.DecimalOverflow) // a decimal had more than 38 digits or places
)

// A Fault ended a run. Unlike an exception, it is nothing that the program could have caught.
type Fault struct {
	Cause Cause
	Limit int64 // how many were allowed
	Stack Stack
}

func (f *Fault) Error() string {
	return f.Stack.before((&state.Fault{Cause: state.Cause(f.Cause), Limit: f.Limit}).Error())
}

// A ValueError says that a Go value, or a whole Go type, does not fit the program's type or the other way round.
type ValueError struct {
	Subject string // such as `the argument of "quote"`
	Path    string // within the subject, such as items[2].cents; empty for the whole of it
	Message string
}

func (e *ValueError) Error() string {
	if e.Path == "" {
		return e.Subject + ": " + e.Message
	}
	return e.Subject + ", at " + e.Path + ": " + e.Message
}

// The reasons why [Load] and [Program.Restore] refuse their bytes, for [errors.Is].
var (
	ErrDamaged      = errors.New("the bytes are damaged")
	ErrVersion      = errors.New("the bytes are in a format that this release does not read")
	ErrOtherProgram = errors.New("the process belongs to a different program")
)

// A storedError keeps the detail of an internal error, and answers to a public one.
type storedError struct{ detail, reason error }

func (e storedError) Error() string { return e.detail.Error() }
func (e storedError) Unwrap() error { return e.reason }

// explain returns the public form of an internal error. Any other, such as a context's, stays as it is.
func explain(err error) error { return explainAbout("the value", err) }

// explainAbout is explain, with the subject for a value that does not fit.
func explainAbout(subject string, err error) error {
	if list, ok := errors.AsType[diag.List](err); ok {
		return diagnostics(list)
	}
	if fault, ok := errors.AsType[*state.Fault](err); ok {
		return &Fault{Cause: Cause(fault.Cause), Limit: fault.Limit, Stack: stack(fault.Stack)}
	}
	if raised, ok := errors.AsType[*state.Exception](err); ok {
		return &Exception{Name: raised.Name, Text: raised.Text, Stack: stack(raised.Stack)}
	}
	if reply, ok := errors.AsType[*run.ReplyError](err); ok {
		subject, err = about("reply", reply.External.Name), reply.Err
	}
	if bad, ok := errors.AsType[*jsonmap.Error](err); ok {
		if bad.Line > 0 {
			return &ValueError{Subject: subject, Message: bad.Error()}
		}
		return &ValueError{Subject: subject, Path: bad.Path, Message: bad.Message}
	}
	switch {
	case errors.Is(err, jsonmap.ErrTooLarge):
		return &ValueError{Subject: subject, Message: err.Error()}
	case errors.Is(err, core.ErrDamaged), errors.Is(err, state.ErrDamaged):
		return storedError{err, ErrDamaged}
	case errors.Is(err, core.ErrTooOld), errors.Is(err, core.ErrTooNew),
		errors.Is(err, state.ErrTooOld), errors.Is(err, state.ErrTooNew):
		return storedError{err, ErrVersion}
	case errors.Is(err, state.ErrOtherProgram):
		return ErrOtherProgram
	}
	return err
}

func about(role, name string) string { return fmt.Sprintf("the %s of %q", role, name) }

func diagnostics(list diag.List) Diagnostics {
	var public Diagnostics
	for _, d := range list {
		var report strings.Builder
		diag.Render(&report, d, false)
		public = append(public, Diagnostic{
			Position: Position(d.Span.Position()),
			Warning:  d.Severity == diag.Warning,
			Code:     d.Code,
			Message:  d.Message,
			Hint:     d.Hint,
			Report:   report.String(),
		})
	}
	return public
}

func stack(s state.Stack) Stack {
	var public Stack
	for _, call := range s.Calls() {
		public = append(public, Frame{Func: call.Func, Position: Position(call.Span.Position()), Times: call.Times})
	}
	return public
}
