package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// A problem is an error that the client is told of.
type problem struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (p *problem) Error() string { return p.Message }

func refuse(status int, code, format string, args ...any) *problem {
	return &problem{status, code, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "bad-request", format, args...)
}

func wrongValue(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "wrong-argument", format, args...)
}

var errUnavailable = &problem{http.StatusServiceUnavailable, "unavailable", "the database does not answer; try again"}

// problemOf returns nil for an error that is none of the client's business.
func problemOf(err error) *problem {
	as := func(status int, code string) *problem { return &problem{status, code, err.Error()} }
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	} else if _, taken := errors.AsType[*engine.ConflictError](err); taken {
		return as(http.StatusConflict, "id-taken")
	} else if _, unwanted := errors.AsType[run.SignalError](err); unwanted {
		return as(http.StatusBadRequest, "wrong-signal")
	} else if _, large := errors.AsType[*state.Fault](err); large {
		return as(http.StatusRequestEntityTooLarge, "too-large")
	}
	switch {
	case errors.Is(err, store.ErrNoRun):
		return as(http.StatusNotFound, "no-run")
	case errors.Is(err, run.ErrNoFamily):
		return as(http.StatusNotFound, "no-variable")
	case errors.Is(err, store.ErrEnded):
		return as(http.StatusConflict, "run-ended")
	case errors.Is(err, store.ErrInboxFull):
		return as(http.StatusTooManyRequests, "inbox-full")
	}
	return nil
}

func (s *Server) answer(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, body, err := e(r)
		if err == nil {
			err = write(w, status, body)
		}
		if err != nil {
			s.fail(w, r, err)
		}
	}
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	p := problemOf(err)
	switch {
	case p != nil:
	case r.Context().Err() != nil: // the client has gone
		p = errUnavailable
	default:
		s.Logger.Error("tarry: answering a request", "route", r.Pattern, "error", err)
		p = refuse(http.StatusInternalServerError, "internal", "the request failed; the server's log says why")
		if s.Store.Transient(err) {
			p = errUnavailable
		}
	}
	_ = write(w, p.status, map[string]*problem{"error": p}) // strings always have a form
}

// write has sent nothing if it returns an error.
func write(w http.ResponseWriter, status int, body any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // it fails only if the client has gone
	return nil
}

func (s *Server) wrongMethod(allowed []string) http.HandlerFunc {
	list := strings.Join(slices.Sorted(slices.Values(allowed)), ", ")
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", list)
		s.fail(w, r, refuse(http.StatusMethodNotAllowed, "wrong-method", "this route takes %s", list))
	}
}
