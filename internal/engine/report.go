package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/store"
)

// maxShown is the most bytes of JSON that one stored value is turned into.
const maxShown = 4 * state.MaxMessage

// An Outcome is where a run has got to.
type Outcome struct {
	store.Run
	Failure error // why it failed or is stuck: a *state.Exception, a *state.Fault, a *run.ReplyError, or another

	Definition diag.Span // of its entry

	// The result of a run that is done.
	Heap  state.Heap
	Type  *core.Type
	Value state.Word
}

// Outcome reads how a run ended, if it has.
func (e *Engine) Outcome(ctx context.Context, id string) (*Outcome, error) {
	record, err := e.store.Record(ctx, e.key(id))
	if err != nil {
		return nil, err
	}
	return e.outcome(ctx, record)
}

func (e *Engine) outcome(ctx context.Context, record *store.Record) (*Outcome, error) {
	o := &Outcome{Run: record.Run}
	if o.State.Active() {
		return o, nil
	}
	p, entry, err := e.entry(ctx, record.Program, record.Entry)
	if err == nil {
		o.Definition = entry.Func.Span
	}
	if o.State != store.Done {
		o.Failure = readFailure(p, record.Outcome)
		return o, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	o.Type = entry.Func.Result
	heap, values, err := decode([]*core.Type{o.Type}, record.Outcome)
	if err != nil {
		return nil, fmt.Errorf("reading the run's result: %w", err)
	}
	o.Heap, o.Value = heap, values[0]
	return o, nil
}

// decode needs no limit, since a stored form keeps its sharing and so is about as large as its values.
func decode(types []*core.Type, data []byte) (state.Heap, []state.Word, error) {
	arena, values := state.NewArena(math.MaxInt64), make([]state.Word, len(types))
	err := arena.Build(func(h state.Heap) error { return state.ReadValues(h, types, data, values) })
	return arena, values, err
}

// A Report is all that there is to say about a run.
type Report struct {
	*Outcome
	Limits  state.Limits
	Driven  bool // by a process that is alive
	Result  json.RawMessage
	Pending []Pending
	Journal []Entry // ends with the events that have come and are yet to be applied
	Earlier int     // events left out of Journal

	// Unreadable says why the program or the snapshot cannot be read, and so why values or stacks are missing.
	Unreadable error
}

// A Pending is a task or a sleep that a run waits for.
type Pending struct {
	store.Task
	Name     string // empty for a sleep
	Key      string
	Argument json.RawMessage
	Stack    state.Stack
}

// An Entry is an event of the journal, made readable.
type Entry struct {
	At      time.Time       `json:"at"`
	Kind    string          `json:"event"`
	ID      string          `json:"id,omitempty"`
	Task    string          `json:"task,omitempty"`
	Attempt int             `json:"attempt,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	Message string          `json:"message,omitempty"`
}

// Report describes a run, with the last events of its journal: all of them, if events is zero. It writes nothing.
func (e *Engine) Report(ctx context.Context, id string, events int) (_ *Report, err error) {
	record, err := e.store.Record(ctx, e.key(id))
	if err != nil {
		return nil, err
	}
	r := &Report{}
	if r.Outcome, err = e.outcome(ctx, record); err != nil {
		return nil, err
	}
	if r.Limits, err = LimitsOf(record.Run); err != nil {
		return nil, err
	}
	if record.Lease != "" {
		if r.Driven, err = e.store.Alive(record.Lease); err != nil {
			return nil, err
		}
	}
	if r.State == store.Done {
		r.Result = readable(r.Heap, []*core.Type{r.Type}, []state.Word{r.Value})
	}

	journal, earlier, err := e.store.Journal(ctx, record.Key, events)
	if err != nil {
		return nil, err
	}
	for _, letter := range record.Inbox {
		journal = append(journal, letter.Event)
	}
	p, entry, err := e.entry(ctx, record.Program, record.Entry)
	r.Earlier, r.Unreadable = earlier, err
	for _, event := range journal {
		r.Journal = append(r.Journal, describe(p, entry, event))
	}
	if p != nil {
		r.Pending, r.Unreadable = pending(p, record)
	}
	return r, nil
}

func pending(p *program, record *store.Record) (all []Pending, err error) {
	for _, task := range record.Tasks {
		x := p.external(task.External)
		if x == nil {
			return all, errIncomplete
		}
		w := waitOf(task)
		item := Pending{Task: task}
		if x.Service != core.Sleep {
			item.Name, item.Key, item.Argument = x.Name, w.Key(record.Nonce), readableData(x.Params, task.Payload)
		}
		item.Stack, err = savedStack(p, record.Snapshot)
		all = append(all, item)
	}
	return all, err
}

func savedStack(p *program, data []byte) (stack state.Stack, err error) {
	var snapshot state.Snapshot
	err = state.NewArena(math.MaxInt64).Build(func(h state.Heap) (err error) {
		snapshot, err = p.codec.ReadSnapshot(h, data)
		return err
	})
	if err != nil {
		return stack, err
	}
	stack.Omitted = max(len(snapshot.Threads[0].Frames)-state.MaxStack, 0)
	for _, frame := range slices.Backward(snapshot.Threads[0].Frames[stack.Omitted:]) {
		stack.Places = append(stack.Places, core.PlaceOf(frame.Func.Sites()[frame.Site].Expr))
	}
	return stack, err
}

func describe(p *program, entry *core.Entry, event store.Event) Entry {
	e := Entry{At: event.At.UTC(), Kind: event.Kind, ID: event.Task, Attempt: event.Attempt, Message: event.Message}
	x := p.external(event.External)
	switch {
	case event.Kind == kindStuck && len(event.Data) > 0:
		e.Value = quoted(string(event.Data))
	case event.Kind == kindStarted && entry != nil:
		e.Value = readableData(bridge.ParamTypes(entry.Func), event.Data)
	case event.Task == "" || x == nil || x.Service == core.Sleep:
	case event.Kind == kindCalled:
		e.Task, e.Value = x.Name, readableData(x.Params, event.Data)
	case event.Kind == kindReplied:
		e.Task, e.Value = x.Name, readableData([]*core.Type{x.Result}, event.Data)
	default:
		e.Task = x.Name
	}
	return e
}

func readableData(types []*core.Type, data []byte) json.RawMessage {
	heap, values, err := decode(types, data)
	if err != nil {
		return quoted(err.Error())
	}
	return readable(heap, types, values)
}

// readable gives values as a task gets them. Those that JSON cannot carry become a string in OCaml's notation.
func readable(h state.Heap, types []*core.Type, values []state.Word) json.RawMessage {
	const maxNotation = 4 << 10
	text, err := jsonmap.AppendArgs(nil, h, types, values, maxShown)
	if err == nil {
		return text
	}
	notation := ""
	for i, t := range types {
		notation += " " + state.Show(h, t, values[i], maxNotation)
	}
	return quoted(notation[1:])
}

func quoted(text string) json.RawMessage {
	raw, _ := json.Marshal(text) // every string has a form
	return raw
}
