package fiber

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Driver is what a Run calls while it moves. It may look at the run from there, but may not move it, give it an
// event, or save it.
type Driver interface {
	// Ask answers a request that does not wait: Function, Print, PrintError, Log, Now, Random, RunID or Status. A pure
	// one may be asked again, as an attempt or a top-level value is computed again. An error breaks the run, and so
	// does one from the reply's Supplier.
	Ask(ctx context.Context, request Request) (Reply, error)

	// Notice is told of each event, as it happens.
	Notice(e Event)
}

// A Request is what a fiber asks its driver on the spot.
type Request struct {
	Fiber    *Fiber // nil while Restore computes the top-level values
	External *core.External
	Args     []state.Word
}

// A Reply is a value, or else an exception.
type Reply struct {
	Value  state.Supplier // nil is unit
	Raises bool           // Value supplies an exception
}

// An Event is something that the driver must act on, or may record.
type Event struct {
	Kind  EventKind
	Fiber *Fiber // whose Stack says where, during the call of Notice

	Wait    *Wait          // of Began, Withdrawn, Interrupted and Answered
	Outcome Outcome        // of Lost, UndoFailed, Answered, Committed and Done
	Writes  []state.Access // of Committed
}

// EventKind is what an Event tells.
type EventKind uint8

// The events that every driver gets.
const (
	// Began is a new wait. The driver ends it with Answer or Fail.
	Began EventKind = iota
	// Withdrawn is a sleep or a signal whose fiber was cancelled. The wait is gone, and takes no answer.
	Withdrawn
	// Interrupted is a task or a child run whose fiber was cancelled. The driver ends it with Honour if it has had no
	// effect and will have none, as when it was never started; otherwise it asks it to stop, and gives its final answer.
	Interrupted
	// Lost is an exception that nothing will see, since its scope had already failed or been cancelled.
	Lost
	// UndoFailed is an undo entry that raised. The others still run.
	UndoFailed
)

// The events that need Options.Labels. With Began, they are the labels by which two machines are compared.
const (
	// Forked is a new Fiber.
	Forked EventKind = UndoFailed + 1 + iota
	// Committed is a transaction that gave a value or raised. It comes after its writes have taken effect.
	Committed
	// Answered is the end of a wait. Its Outcome is Cancelled if that was honoured.
	Answered
	// Flagged is a Fiber that Flow.cancel or Run.Cancel has cancelled.
	Flagged
	// Done is a Fiber that has closed.
	Done
)

func (r *Run) label(e Event) {
	if r.options.Labels {
		r.driver.Notice(e)
	}
}

// maxLabel is the most bytes that a label shows of one value.
const maxLabel = 1 << 16

// Label returns an event as text that holds no code, and is the same on both machines. It is empty for one that is
// silent. Call it from Notice.
func (r *Run) Label(e Event) string {
	switch e.Kind {
	case Forked:
		return fmt.Sprintf("fork(%s)", e.Fiber.path)
	case Committed:
		writes := make([]string, len(e.Writes))
		for i, w := range e.Writes {
			writes[i] = r.Describe(w.Cell) + " := " + state.Show(r.cells, w.Cell.Type.Args[0], w.Content.Value, maxLabel)
		}
		slices.Sort(writes)
		return fmt.Sprintf("commit(%s, [%s], %s)", e.Fiber.path, strings.Join(writes, "; "), r.showOutcome(e.Outcome))
	case Began:
		call := e.Wait.External.Name
		for i, arg := range e.Wait.Args() {
			call += " " + state.Show(r.cells, e.Wait.External.Params[i], arg, maxLabel)
		}
		return fmt.Sprintf("start(%s, %s)", e.Wait.ID, call)
	case Answered:
		return fmt.Sprintf("answer(%s, %s)", e.Wait.ID, r.showOutcome(e.Outcome))
	case Flagged:
		return fmt.Sprintf("cancel(%s)", e.Fiber.path)
	case Done:
		return fmt.Sprintf("done(%s, %s)", e.Fiber.path, r.showOutcome(e.Outcome))
	}
	return ""
}

func (r *Run) showOutcome(o Outcome) string {
	if o.Ending == Cancelled {
		return "cancelled"
	}
	prefix := [...]string{Failed: "raise ", Restarted: "restart "}[o.Ending]
	return prefix + state.Show(r.cells, o.Value.Type, o.Value.Word, maxLabel)
}

// Describe names a variable or a fiber: `stock "pens"`, `variable 3`, `fiber 0.1`.
func (r *Run) Describe(cell state.Value) string {
	id := state.Identify(r.cells, cell)
	switch n := r.forked[id.Number]; {
	case id.Number < 0:
		return r.nameOf(id).String()
	case n != nil:
		return "fiber " + n.fiber.path
	case cell.Type.Kind == core.FiberKind:
		return "a fiber that has ended"
	}
	return fmt.Sprintf("variable %d", id.Number)
}
