package engine

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// DefaultEvents is how much of a journal is shown unless more is asked for.
const DefaultEvents = 200

// A Summary is the JSON form of a run in a list, for the command line and the server alike.
type Summary struct {
	ID        string      `json:"id"`
	Namespace string      `json:"namespace"`
	State     store.State `json:"state"`
	File      string      `json:"file"`
	Entry     string      `json:"entry"`
	Parent    string      `json:"parent,omitempty"`
	Steps     int64       `json:"steps"`
	Created   time.Time   `json:"created"`
	Updated   time.Time   `json:"updated"`
}

// Summarise returns what a list says of a run.
func Summarise(r store.Run) Summary {
	return Summary{r.ID, r.Namespace, r.State, r.File, r.Entry, r.Parent, r.Steps, r.Created.UTC(), r.Updated.UTC()}
}

// A Detail is the JSON form of a Report.
type Detail struct {
	Summary
	Driven      bool            `json:"driven"`
	Unserved    string          `json:"unserved,omitempty"`
	MaxSteps    int64           `json:"max_steps"`
	MaxMemory   int64           `json:"max_memory"`
	Status      json.RawMessage `json:"status"`
	Result      json.RawMessage `json:"result"`
	Error       *failureDetail  `json:"error"`
	Pending     []pendingDetail `json:"pending"`
	FailedUndos []string        `json:"failed_undos"`
	Inbox       []run.Line      `json:"inbox"`
	Journal     []run.Line      `json:"journal"`
	Earlier     int             `json:"earlier_events"`
}

type failureDetail struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Stack   []Call `json:"stack"`
}

type pendingDetail struct {
	ID        string          `json:"id,omitempty"`
	Kind      string          `json:"kind"`
	Fiber     string          `json:"fiber"`
	Name      string          `json:"name,omitempty"`
	Argument  json.RawMessage `json:"argument,omitempty"`
	Key       string          `json:"key,omitempty"`
	Attempt   int             `json:"attempt,omitempty"`
	Started   bool            `json:"started"`
	Cancelled bool            `json:"cancelled,omitempty"`
	Undoing   bool            `json:"undoing,omitempty"`
	Due       time.Time       `json:"due,omitzero"`
	Progress  string          `json:"progress,omitempty"`
	Watching  []string        `json:"watching,omitempty"`
	Stack     []Call          `json:"stack"`
}

// A Call is a place in the source at which a function is in progress.
type Call struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
}

// Detail returns the report in its JSON form.
func (r *Report) Detail() Detail {
	detail := Detail{
		Summary: Summarise(r.Run), Driven: r.Driven, Unserved: r.Unserved,
		MaxSteps: r.Limits.Steps, MaxMemory: r.Limits.Memory,
		Status: r.Status, Result: r.Result, Pending: []pendingDetail{}, FailedUndos: append([]string{}, r.FailedUndos...),
		Inbox: append([]run.Line{}, r.Inbox...), Journal: append([]run.Line{}, r.Journal...), Earlier: r.Earlier,
	}
	if r.Failure != nil {
		detail.Error = &failureDetail{FailureCode(r.Failure), r.Failure.Error(), callsOf(run.StackOf(r.Failure))}
	}
	for _, p := range r.Pending {
		detail.Pending = append(detail.Pending, pendingDetail{
			ID: p.ID, Kind: p.Kind, Fiber: p.Fiber, Name: p.Name, Argument: p.Argument, Key: p.Key, Attempt: p.Attempt,
			Started: p.Running, Cancelled: p.CancelRequested, Undoing: p.Undoing, Due: p.Due.UTC(),
			Progress: string(p.Progress), Watching: p.Watching, Stack: callsOf(p.Stack),
		})
	}
	return detail
}

func callsOf(stack state.Stack) []Call {
	calls := []Call{}
	for _, call := range stack.Calls() {
		calls = append(calls, callOf(call))
	}
	return calls
}

func callOf(call state.Call) Call {
	at := call.Span.Position()
	return Call{call.Func, at.File, at.Line, at.Column}
}

// FailureCode names the kind of error that stopped a run.
func FailureCode(err error) string {
	_, raised := errors.AsType[*state.Exception](err)
	_, bad := errors.AsType[*run.ReplyError](err)
	fault, faulted := errors.AsType[*state.Fault](err)
	switch {
	case raised:
		return "uncaught-exception"
	case bad:
		return "wrong-reply"
	case errors.Is(err, run.ErrCancelled):
		return "cancelled"
	case faulted && fault.Cause == state.Deadlock:
		return "deadlock"
	case faulted:
		return "fault"
	}
	return "run-stopped"
}

// NewID returns an ID for a run that was given none.
func NewID() string { return strings.ToLower(run.NewNonce()[:12]) }
