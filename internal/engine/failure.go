package engine

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A failure is the stored outcome of a failed or stuck run. It reads back as the error that it was made from, so
// that a run is reported in the same way whether it has just stopped, or did so last year in another process.
type failure struct {
	Kind    string `json:"kind"` // exception, fault, reply or other
	Message string `json:"message,omitempty"`

	Name     string      `json:"name,omitempty"`
	Cause    state.Cause `json:"cause,omitempty"`
	Limit    int64       `json:"limit,omitempty"`
	External int         `json:"external,omitempty"`

	Stack   [][]place `json:"stack,omitempty"` // each frame, with the calls that were inlined around it
	Omitted int       `json:"omitted,omitempty"`
}

type place struct {
	Func  string `json:"func,omitempty"`
	File  string `json:"file,omitempty"`
	Start int32  `json:"start,omitempty"`
	End   int32  `json:"end,omitempty"`
}

func writeFailure(err error) []byte {
	f := failure{Kind: "other", Message: err.Error()}
	if raised, ok := errors.AsType[*state.Exception](err); ok {
		f = failure{Kind: "exception", Name: raised.Name, Message: raised.Text}
	} else if fault, ok := errors.AsType[*state.Fault](err); ok {
		f = failure{Kind: "fault", Cause: fault.Cause, Limit: fault.Limit}
	} else if bad, ok := errors.AsType[*run.ReplyError](err); ok {
		f = failure{Kind: "reply", External: bad.External.ID, Message: bad.Err.Error()}
	}
	stack := run.StackOf(err)
	f.Omitted = stack.Omitted
	for _, p := range stack.Places {
		var frame []place
		for ; p != nil; p = p.Caller {
			at := place{Func: p.Func}
			if p.Span.File != nil {
				at.File, at.Start, at.End = p.Span.File.Name, p.Span.Start, p.Span.End
			}
			frame = append(frame, at)
		}
		f.Stack = append(f.Stack, frame)
	}
	text, _ := json.Marshal(f) // strings and integers always have a form
	return text
}

// readFailure leaves out the places if p is nil, as it is when the program cannot be read.
func readFailure(p *program, text []byte) error {
	var f failure
	if err := json.Unmarshal(text, &f); err != nil {
		return fmt.Errorf("the stored outcome is damaged: %w", err)
	}
	stack, x := state.Stack{Omitted: f.Omitted}, (*core.External)(nil)
	if p != nil {
		x = run.Code{Program: p.Program}.External(f.External)
		stack.Places = readPlaces(sourceFiles(p.Program), f.Stack)
	}
	switch {
	case f.Kind == "exception":
		return &state.Exception{Name: f.Name, Text: f.Message, Stack: stack}
	case f.Kind == "fault":
		return &state.Fault{Cause: f.Cause, Limit: f.Limit, Stack: stack}
	case f.Kind == "reply" && x != nil:
		return &run.ReplyError{External: x, Stack: stack, Err: errors.New(f.Message)}
	}
	return errors.New(f.Message)
}

func readPlaces(files map[string]*diag.File, frames [][]place) []*core.Place {
	places := make([]*core.Place, len(frames))
	for i, frame := range frames {
		link := &places[i]
		for _, at := range frame {
			*link = &core.Place{Func: at.Func}
			file := files[at.File]
			if file != nil && 0 <= at.Start && at.Start <= at.End && int(at.End) <= len(file.Text) {
				(*link).Span = diag.Span{File: file, Start: at.Start, End: at.End}
			}
			link = &(*link).Caller
		}
	}
	return places
}

// sourceFiles returns, by name, the files that a stack may mention.
func sourceFiles(p *core.Program) map[string]*diag.File {
	files := map[string]*diag.File{}
	note := func(span diag.Span) {
		if span.File != nil {
			files[span.File.Name] = span.File
		}
	}
	for _, f := range p.Funcs {
		note(f.Span)
		f.Body.Walk(func(e core.Expr) {
			for at := core.PlaceOf(e); at != nil; at = at.Caller {
				note(at.Span)
			}
		})
	}
	return files
}
