package web

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// maxWait is the longest that a request may wait for a run to end.
const maxWait = time.Minute

type programSummary struct {
	Name       string      `json:"name"`
	Entry      string      `json:"entry"`
	Parameters []parameter `json:"parameters"`
	Result     string      `json:"result"`
}

type parameter struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (s *Server) listPrograms(*http.Request) (int, any, error) {
	programs := []programSummary{}
	for _, name := range slices.Sorted(maps.Keys(s.Programs)) {
		entry := s.Programs[name].Entry
		summary := programSummary{name, entry.Name, []parameter{}, entry.Func.Result.String()}
		for _, param := range entry.Func.Params() {
			summary.Parameters = append(summary.Parameters, parameter{param.Name, param.Type.String()})
		}
		programs = append(programs, summary)
	}
	return http.StatusOK, map[string][]programSummary{"programs": programs}, nil
}

type startRequest struct {
	Program string           `json:"program"`
	ID      *string          `json:"id"`
	Args    []jsontext.Value `json:"args"`
}

func (s *Server) startRun(r *http.Request, request startRequest) (int, any, error) {
	order, err := s.prepare(request)
	if err != nil {
		return 0, nil, err
	}
	status := http.StatusCreated
	if _, err := s.Store.Run(r.Context(), store.Key{Namespace: s.Engine.Namespace, ID: order.ID}); err == nil {
		status = http.StatusOK
	}
	stored, err := s.Scheduler.Start(r.Context(), order)
	return status, engine.Summarise(stored), err
}

func (s *Server) prepare(request startRequest) (*engine.Order, error) {
	p, served := s.Programs[request.Program]
	names := strings.Join(slices.Sorted(maps.Keys(s.Programs)), ", ")
	switch {
	case request.Program == "":
		return nil, badRequest(`"program" is missing; this server has %s`, names)
	case !served:
		return nil, refuse(http.StatusNotFound, "no-program", "there is no program %.100q, only %s", request.Program, names)
	case request.ID == nil:
		request.ID = new(engine.NewID())
	case *request.ID == "." || *request.ID == ".." || *request.ID == "/":
		return nil, badRequest("the run's ID: %q cannot be part of a URL", *request.ID)
	}
	args, err := arguments(p.Entry.Func, request.Args)
	if err != nil {
		return nil, err
	}
	order, err := engine.Request{ID: *request.ID, Program: p.Core, Entry: p.Entry, Args: args, Limits: s.Limits}.Prepare()
	if err != nil && problemOf(err) == nil {
		err = badRequest("%v", err)
	}
	return order, err
}

// arguments matches values to parameters. Those of type unit may all be left out.
func arguments(f *core.Func, given []jsontext.Value) (state.Supplier, error) {
	var needed []string
	for _, param := range f.Params() {
		if param.Type != core.UnitType {
			needed = append(needed, strings.TrimPrefix(param.Name+" : ", " : ")+param.Type.String())
		}
	}
	if len(given) != f.Arity && len(given) != len(needed) {
		return nil, wrongValue(`"args" must be [%s], but its length is %d`, strings.Join(needed, ", "), len(given))
	}
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		taken := 0
		for i, param := range f.Params() {
			if param.Type == core.UnitType && len(given) < f.Arity {
				continue
			}
			if err := supply(fmt.Sprintf("args[%d]", taken), param.Type, given[taken]).Supply(h, into[i:i+1]); err != nil {
				return err
			}
			taken++
		}
		return nil
	}), nil
}

type runPage struct {
	Runs []engine.Summary `json:"runs"`
	Next string           `json:"next,omitempty"`
}

func (s *Server) listRuns(r *http.Request) (int, any, error) {
	f, size, program := store.Filter{}, defaultPage, ""
	err := parameters{
		"state":   func(given string) (err error) { f.States, err = store.ParseStates(given); return err },
		"after":   func(given string) (err error) { f.After, err = readCursor(given); return err },
		"program": name(&program), "entry": name(&f.Entry), "parent": name(&f.Parent), "prefix": name(&f.Prefix),
		"since": instant(&f.Since), "before": instant(&f.Before), "limit": number(&size, 1, maxPage),
	}.read(r)
	if err != nil {
		return 0, nil, err
	}
	if f.Limit = size + 1; program != "" {
		f.File = strings.TrimSuffix(program, ".ml") + ".ml"
	}
	runs, err := s.Store.List(r.Context(), s.Engine.Namespace, f)
	page := runPage{Runs: []engine.Summary{}}
	if len(runs) > size {
		runs, page.Next = runs[:size], cursorOf(runs[size-1])
	}
	for _, stored := range runs {
		page.Runs = append(page.Runs, engine.Summarise(stored))
	}
	return http.StatusOK, page, err
}

// name takes text that is compared with a run's ID or the like.
func name(into *string) func(string) error {
	return func(given string) error {
		if *into = given; given == "" {
			return nil
		}
		return engine.CheckID(given)
	}
}

func instant(into *time.Time) func(string) error {
	return func(given string) error {
		if into.UnmarshalText([]byte(given)) != nil {
			return errors.New("expected an RFC 3339 time, such as 2025-01-31T09:00:00Z")
		}
		return nil
	}
}

// cursorOf names a place in the order of runs, so that a page neither repeats nor skips one as others come and go.
func cursorOf(last store.Run) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", last.Created.UnixMicro(), last.ID))
}

func readCursor(cursor string) (*store.Run, error) {
	plain, badText := base64.RawURLEncoding.DecodeString(cursor)
	created, id, _ := strings.Cut(string(plain), " ")
	micros, badTime := strconv.ParseInt(created, 10, 64)
	if errors.Join(badText, badTime, engine.CheckID(id)) != nil {
		return nil, errCursor
	}
	return &store.Run{Key: store.Key{ID: id}, Created: time.UnixMicro(micros)}, nil
}

func (s *Server) showRun(r *http.Request) (int, any, error) {
	id, events, wait := r.PathValue("id"), engine.DefaultEvents, time.Duration(0)
	err := parameters{
		"events": number(&events, 0, math.MaxInt32),
		"wait": func(given string) (err error) {
			if wait, err = time.ParseDuration(given); err != nil || wait < 0 || wait > maxWait {
				return fmt.Errorf("expected a time such as 10s, of at most %gs", maxWait.Seconds())
			}
			return nil
		},
	}.read(r)
	if err != nil {
		return 0, nil, err
	}
	if wait > 0 {
		ctx, cancel := context.WithTimeout(r.Context(), wait)
		defer cancel()
		defer context.AfterFunc(s.Stopping, cancel)()
		_ = s.Scheduler.Await(ctx, id) // however that ends, the report says where the run has got to
	}
	report, err := s.Engine.Report(r.Context(), id, events)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, report.Detail(), nil
}

func (s *Server) inspectRun(r *http.Request) (int, any, error) {
	inspection, err := s.Engine.Inspect(r.Context(), r.PathValue("id"))
	return http.StatusOK, inspection, err
}

type signalRequest struct {
	Name  string         `json:"name"`
	Key   *string        `json:"key"`
	Once  string         `json:"once"`
	Value jsontext.Value `json:"value"`
}

// A receipt is false for a request that had been made already.
type receipt struct {
	Sent bool `json:"sent"`
}

func (s *Server) signalRun(r *http.Request, request signalRequest) (int, any, error) {
	signal := engine.Signal{Name: request.Name, Once: request.Once, Value: func(x *core.External) (state.Supplier, error) {
		if run.Keyed(x) && request.Key == nil {
			return nil, run.SignalError(fmt.Sprintf(`the signal %q is addressed by a "key"`, x.Name))
		}
		return supply("value", x.Result, request.Value), nil
	}}
	if request.Key != nil {
		signal.Key = *request.Key
	}
	sent, err := s.Engine.Signal(r.Context(), r.PathValue("id"), signal)
	return http.StatusAccepted, receipt{sent}, err
}

func (s *Server) cancelRun(r *http.Request) (int, any, error) {
	key := store.Key{Namespace: s.Engine.Namespace, ID: r.PathValue("id")}
	err := s.Engine.Cancel(r.Context(), key.ID)
	if errors.Is(err, store.ErrEnded) {
		if ended, _ := s.Store.Run(r.Context(), key); ended.State == store.Cancelled {
			return http.StatusAccepted, receipt{false}, nil
		}
	}
	return http.StatusAccepted, receipt{true}, err
}
