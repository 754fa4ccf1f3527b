package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// An inspection is for a person to read, so it stays small however large the run.
const (
	inspectedFibers = 100
	inspectedFrames = 32 // of each fiber
	inspectedBytes  = 400
)

// An Inspection is a run seen in its source. A snapshot is the live variables of each call in progress, so this only
// reads them: no code runs, and nothing is replayed.
type Inspection struct {
	Files   []SourceFile    `json:"files"` // as they were compiled; the entry's comes first
	Marks   []*Mark         `json:"marks"`
	Omitted int             `json:"omitted_fibers"`
	Signals []SignalSummary `json:"signals"` // that the run may ask for
	Bound   *Bound          `json:"bound"`   // nil if the entry has none

	// Unreadable says why something is missing, if it is.
	Unreadable string `json:"unreadable,omitempty"`
}

// A SourceFile is one of the user's.
type SourceFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// A Mark is a call in progress. Calls at one place whose variables read the same share a mark.
type Mark struct {
	Call
	Fibers    []string   `json:"fibers"` // those that wait here, and not further in
	Variables []Variable `json:"variables"`
}

// A Variable is one that the user has named, and that the rest of the run may need.
type Variable struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value string `json:"value"` // in OCaml's notation
}

// A SignalSummary is what a sender needs to know.
type SignalSummary struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Keyed bool   `json:"keyed"`
}

// A Bound is an entry's certificate, and its value for what the run has received so far.
type Bound struct {
	Formula string `json:"formula"`
	Steps   int64  `json:"steps"`
	Final   bool   `json:"final"` // it depends on the arguments alone, and so will not grow
}

// Inspect reads a run as it was last saved. It writes nothing.
func (e *Engine) Inspect(ctx context.Context, id string) (*Inspection, error) {
	record, err := e.store.Record(ctx, e.key(id))
	if err != nil {
		return nil, err
	}
	in := inspector{
		Inspection: &Inspection{Files: []SourceFile{}, Marks: []*Mark{}, Signals: []SignalSummary{}},
		marks:      map[string]*Mark{}, sites: map[*core.Func][]core.Site{},
	}
	if err := in.read(ctx, e, record); err != nil {
		in.Unreadable = err.Error()
	}
	return in.Inspection, ctx.Err()
}

type inspector struct {
	*Inspection
	fibers *fiber.Run
	marks  map[string]*Mark
	sites  map[*core.Func][]core.Site
}

func (in *inspector) read(ctx context.Context, e *Engine, record *store.Record) error {
	p, entry, err := e.entry(ctx, record.Program, record.Entry)
	if err != nil {
		return err
	}
	in.include(entry.Func.Span.File)
	for _, x := range run.Needs(p.Program, entry.Func) {
		if x.Service == core.Signal {
			in.Signals = append(in.Signals, SignalSummary{x.Name, x.Result.String(), run.Keyed(x)})
		}
	}
	outcome, err := e.outcome(ctx, record)
	if err != nil {
		return err
	}
	if calls := run.StackOf(outcome.Failure).Calls(); len(calls) > 0 {
		in.include(calls[0].Span.File)
	}
	tally, err := e.Tally(ctx, outcome)
	if tally != nil {
		in.Bound = &Bound{entry.Cost.Exact(), tally.Steps(), tally.Final()}
	} else if record.Seq == 0 {
		err = nil // it has no journal yet
	}
	if record.Snapshot == nil {
		return err
	}
	return errors.Join(err, in.markFibers(ctx, p, record))
}

func (in *inspector) include(file *diag.File) {
	if file != nil && !slices.ContainsFunc(in.Files, func(f SourceFile) bool { return f.Name == file.Name }) {
		in.Files = append(in.Files, SourceFile{file.Name, file.Text})
	}
}

func (in *inspector) markFibers(ctx context.Context, p *program, record *store.Record) (err error) {
	if in.fibers, err = lookAt(ctx, p, record); err != nil {
		return err
	}
	waiting := slices.DeleteFunc(slices.Collect(in.fibers.Fibers()), func(f *fiber.Fiber) bool {
		return f.Wait() == nil && !f.Parked()
	})
	in.Omitted = max(len(waiting)-inspectedFibers, 0)
	for i, frames := range in.fibers.Frames(waiting[:len(waiting)-in.Omitted], inspectedFrames) {
		in.markFiber(waiting[i].Path(), frames)
	}
	return nil
}

// markFiber gives the variables of a frame in the library, which may hold a closure of the user's, to the call that
// entered it. Those of a frame that inlining has made of several calls go to the innermost.
func (in *inspector) markFiber(path string, frames []state.Frame) {
	var innermost *Mark
	variables := []Variable{}
	for _, frame := range frames {
		if in.sites[frame.Func] == nil {
			in.sites[frame.Func] = frame.Func.Sites()
		}
		site := in.sites[frame.Func][frame.Site]
		for i, v := range site.Live {
			if local := frame.Func.Vars[v]; local.Name != "" && local.Type.Role != core.ClosureRole {
				variable := Variable{local.Name, local.Type.String(), in.show(state.Value{Type: local.Type, Word: frame.Values[i]})}
				if !slices.Contains(variables, variable) {
					variables = append(variables, variable)
				}
			}
		}
		for _, call := range (state.Stack{Places: []*core.Place{core.PlaceOf(site.Expr)}}).Calls() {
			mark := in.mark(call, variables)
			if variables = []Variable{}; innermost == nil {
				innermost, mark.Fibers = mark, append(mark.Fibers, path)
			}
		}
	}
}

func (in *inspector) mark(call state.Call, variables []Variable) *Mark {
	mark := &Mark{callOf(call), []string{}, variables}
	key := fmt.Sprintf("%#v", mark)
	if in.marks[key] == nil {
		in.include(call.Span.File)
		in.marks[key], in.Marks = mark, append(in.Marks, mark)
	}
	return in.marks[key]
}

func (in *inspector) show(v state.Value) string {
	h := in.fibers.Heap()
	if !v.Type.IsCell() {
		return state.Show(h, v.Type, v.Word, inspectedBytes)
	}
	name := "<" + in.fibers.Describe(v) + ">"
	if cell := h.Cell(v.Type, v.Word); cell.Status == state.Full {
		return name + " " + state.Show(h, v.Type.Args[0], cell.Value, inspectedBytes)
	}
	return name
}
