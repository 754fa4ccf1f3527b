package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

const testToken = "open-sesame"

// shop serves the tasks of the programs in testdata. They take a while, so that a timeline has something to show.
func shop() run.Finder {
	type line struct {
		SKU   string
		Count int
	}
	return bridge.Finder(map[string]bridge.Task{
		"reserve": task(40, func(l line) int { return 450 * l.Count }),
		"release": task(0, func(string) struct{} { return struct{}{} }),
		"screen":  task(120, func(string) int { return 12 }),
		"step":    task(0, func(i int) int { return i }),
		"charge": bridge.NewTask(func(ctx context.Context, _ int) (string, error) {
			if time.Sleep(40 * time.Millisecond); run.AttemptOf(ctx).Number == 1 {
				return "", errors.New("the bank is busy")
			}
			return "ch_5081", nil
		}),
	})
}

func task[In, Out any](milliseconds time.Duration, f func(In) Out) bridge.Task {
	return bridge.NewTask(func(_ context.Context, in In) (Out, error) {
		time.Sleep(milliseconds * time.Millisecond)
		return f(in), nil
	})
}

// A site is a server on loopback, with the programs in testdata. It checks each reply against the OpenAPI document.
type site struct {
	testing.TB
	*Server
	url  string
	stop func()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var document = sync.OnceValue(func() *openapi3.T { return must(openapi3.NewLoader().LoadFromData(openAPI)) })

var programs = sync.OnceValue(func() map[string]Program {
	all := map[string]Program{}
	for _, file := range must(os.ReadDir("testdata")) {
		path := "testdata/" + file.Name()
		options := compile.Options{Entries: []string{"main"}}
		p := must(compile.Source(context.Background(), path, must(os.ReadFile(path)), options)).Program
		all[strings.TrimSuffix(file.Name(), ".ml")] = Program{p, p.Entry("main")}
	}
	return all
})

func newSite(t testing.TB, database string) *site {
	ctx, cancel := context.WithCancel(context.Background())
	db, metrics := must(store.Open(ctx, database)), NewMetrics()
	s := &Server{
		Store: db, Engine: engine.New(db, engine.Options{Find: shop(), Observe: metrics.Observe}),
		Programs: programs(), Limits: state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory},
		Token: testToken, Hosts: []string{"tarry.test"},
		Metrics: metrics, Stopping: ctx,
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if err := s.Engine.Declare(ctx, s.Programs["stock"].Core, s.Limits); err != nil {
		t.Fatal(err)
	}
	s.Scheduler = must(s.Engine.NewScheduler(64, s.Logger))
	listener, served := must(net.Listen("tcp", "127.0.0.1:0")), make(chan error)
	go func() { served <- s.Serve(listener, time.Second) }()
	stop := sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		if err := errors.Join(<-served, db.Close()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return &site{t, s, "http://" + listener.Addr().String(), stop}
}

// request is for a line such as "GET /api/runs".
func (s *site) request(line string, body io.Reader) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	r := must(http.NewRequest(method, s.url+path, body))
	r.Header.Set("Authorization", "Bearer "+testToken)
	return r
}

func (s *site) send(r *http.Request) (*http.Response, string) {
	s.Helper()
	reply := must(http.DefaultClient.Do(r))
	body := must(io.ReadAll(reply.Body))
	_ = reply.Body.Close()

	paths := http.NewServeMux()
	for path := range document().Paths.Map() {
		paths.Handle(path, http.NotFoundHandler())
	}
	_, path := paths.Handler(r)
	if item := document().Paths.Value(path); item != nil && item.GetOperation(r.Method) != nil {
		route := &routers.Route{Spec: document(), Operation: item.GetOperation(r.Method)}
		if err := openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route},
			Status:                 reply.StatusCode, Header: reply.Header, Body: io.NopCloser(bytes.NewReader(body)),
		}); err != nil {
			s.Errorf("%s %s is not as described: %v", r.Method, r.URL, err)
		}
	}
	return reply, string(body)
}

// expect returns a reply, which must have that status and hold each of these texts.
func (s *site) expect(line, body string, status int, texts ...string) string {
	s.Helper()
	reply, got := s.send(s.request(line, strings.NewReader(body)))
	if reply.StatusCode != status {
		s.Fatalf("%s %.200s: got %d, want %d: %.2000s", line, body, reply.StatusCode, status, got)
	}
	for _, text := range texts {
		if !strings.Contains(got, text) {
			s.Errorf("%s %.200s: the reply lacks %s: %.2000s", line, body, text, got)
		}
	}
	return got
}

// await asks until the reply holds some text.
func (s *site) await(path, text string) {
	s.Helper()
	var got string
	for range 6000 {
		if got = s.expect("GET "+path, "", http.StatusOK); strings.Contains(got, text) {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.Fatalf("%s never came to hold %s: %.2000s", path, text, got)
}

func decode[T any](text string) (value T) {
	return *must(&value, json.Unmarshal([]byte(text), &value))
}

const teaOrder = `{"sku": "tea", "count": 3, "email": "ann@example.com"}`

// order starts a run, and lets it get as far as its approval.
func (s *site) order(id string) {
	s.Helper()
	s.expect("POST /api/runs", `{"program": "order", "id": "`+id+`", "args": [`+teaOrder+`]}`, http.StatusCreated)
	s.await("/api/runs/"+id, `"kind":"signal"`)
}
