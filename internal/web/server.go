// Package web is the HTTP side of tarry serve: a JSON API over one engine, its metrics, and a page for looking at runs.
//
// Every request passes the checks of Host and Origin in guard.go. The page's files and the health check hold nothing of
// any run, and need no more than that; all else needs the bearer token. There are no cookies, so a browser attaches
// nothing that another site could borrow. The page is plain JavaScript over the same API that openapi.json describes.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/store"
)

//go:embed page
var page embed.FS

//go:embed openapi.json
var openAPI []byte

// A Program is one that requests may start.
type Program struct {
	Core  *core.Program
	Entry *core.Entry
}

// A Server is what the API works on. None of it may change once Serve has been called.
type Server struct {
	Store     *store.Store
	Engine    *engine.Engine
	Scheduler *engine.Scheduler
	Programs  map[string]Program // by the name that requests use
	Limits    state.Limits       // of the runs that it starts

	Token string
	Hosts []string // the names that it answers to, besides localhost and its own address

	Metrics *Metrics
	Logger  *slog.Logger

	// Stopping ends when the server begins to shut down, and with it the requests that wait for a run.
	Stopping context.Context
}

// An endpoint returns the status of its reply, and a body to be written as JSON.
type endpoint func(*http.Request) (status int, body any, err error)

func (s *Server) endpoints() map[string]endpoint {
	large := new(sync.Mutex)
	return map[string]endpoint{
		"GET /api/programs":               s.listPrograms,
		"POST /api/runs":                  taking(large, s.startRun),
		"GET /api/runs":                   s.listRuns,
		"GET /api/runs/{id}":              s.showRun,
		"GET /api/runs/{id}/inspection":   s.inspectRun,
		"POST /api/runs/{id}/signal":      taking(large, s.signalRun),
		"POST /api/runs/{id}/cancel":      s.cancelRun,
		"GET /api/variables":              s.listFamilies,
		"GET /api/variables/{name}":       s.listVariables,
		"GET /api/variables/{name}/value": s.getVariable,
		"PUT /api/variables/{name}/value": taking(large, s.setVariable),
		"GET /api/openapi.json": func(*http.Request) (int, any, error) {
			return http.StatusOK, json.RawMessage(openAPI), nil
		},
	}
}

func (s *Server) handler() http.Handler {
	api := http.NewServeMux()
	methods := map[string][]string{}
	for pattern, e := range s.endpoints() {
		api.Handle(pattern, s.answer(e))
		method, route, _ := strings.Cut(pattern, " ")
		methods[route] = append(methods[route], method)
	}
	for route, allowed := range methods {
		api.Handle(route, s.wrongMethod(allowed))
	}
	api.Handle("/", s.answer(func(*http.Request) (int, any, error) {
		return 0, nil, refuse(http.StatusNotFound, "no-route", "there is no such route; /api/openapi.json lists them")
	}))

	site := http.NewServeMux()
	site.Handle("/api/", s.authorise(api))
	site.Handle("GET /metrics", s.authorise(s.Metrics.handler(s)))
	site.Handle("GET /healthz", s.answer(s.health))
	site.Handle("GET /{$}", pageFile("index.html"))
	files, _ := fs.ReadDir(page, "page") // it is embedded
	for _, file := range files {
		site.Handle("GET /"+file.Name(), pageFile(file.Name()))
	}
	return s.Metrics.measure(s.guard(site))
}

// pageFile names the type itself, since a system's own table may have it wrong, and browsers then refuse a script.
func pageFile(name string) http.HandlerFunc {
	kind := map[string]string{
		".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml",
	}[path.Ext(name)]
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", kind+"; charset=utf-8")
		http.ServeFileFS(w, r, page, "page/"+name)
	}
}

// healthPatience is how long the database may take to answer a health check.
const healthPatience = 2 * time.Second

func (s *Server) health(r *http.Request) (int, any, error) {
	ctx, cancel := context.WithTimeout(r.Context(), healthPatience)
	defer cancel()
	if _, err := s.Store.List(ctx, s.Engine.Namespace, store.Filter{Limit: 1}); err != nil {
		s.Logger.Error("tarry: checking health", "error", err)
		return 0, nil, errUnavailable
	}
	return http.StatusOK, map[string]string{"status": "ok"}, nil
}
