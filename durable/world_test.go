package durable_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
	"github.com/tarry/tarry/internal/store/storetest"
)

// saga declares tasks that a world serves. What act does depends on how its argument begins.
const saga = `external act : string -> string = "act"
external undo : string -> unit = "undo"
external go : unit -> int = "go" [@@signal]
let step name = let r = act name in Flow.on_undo (fun () -> undo r); r
`

// A world is an engine on one database, and a record of what its tasks were asked.
type world struct {
	*durable.Engine
	t        *testing.T
	database string
	hooks    durable.Hooks

	mu    sync.Mutex
	calls []string
}

// inWorlds runs a test on each kind of database.
func inWorlds(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		w := &world{t: t, database: database}
		w.reopen()
		test(t, w)
	})
}

// reopen closes any engine, and opens another.
func (w *world) reopen() {
	if w.Engine != nil {
		check(w.Close())
	}
	w.Engine = w.another()
}

func (w *world) another() *durable.Engine {
	return open(w.t, w.database, durable.Options{
		Namespace: "test", Logger: slog.New(slog.DiscardHandler), Hooks: w.hooks,
		Tasks: tarry.Tasks{"act": tarry.Task(w.act), "undo": tarry.Task(w.undo), "misfit": tarry.Task(misfit)},
	})
}

func (w *world) note(call string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, call)
}

func (w *world) act(ctx context.Context, name string) (string, error) {
	w.note(name)
	switch kind, other, _ := strings.Cut(name, " "); kind {
	case "fail":
		return "", errors.New("no")
	case "obedient": // stops when it is asked to
		<-ctx.Done()
		return "", ctx.Err()
	case "stubborn": // has done its work by the time that it is asked to stop
		<-ctx.Done()
	case "after":
		w.await(other)
	}
	return name, nil
}

func (w *world) undo(_ context.Context, name string) (struct{}, error) {
	if w.note("-" + name); name == "for-good" {
		return struct{}{}, errors.New("too late")
	}
	return struct{}{}, nil
}

func misfit(context.Context, struct{}) (json.RawMessage, error) { return json.RawMessage(`[]`), nil }

func (w *world) called() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.calls)
}

func (w *world) await(call string) {
	for !slices.Contains(w.called(), call) && w.t.Context().Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

func (w *world) wantCalls(want ...string) {
	w.t.Helper()
	if got := w.called(); !slices.Equal(got, want) {
		w.t.Errorf("the calls were %q, want %q", got, want)
	}
}

func (w *world) start(src, id string, input any) *durable.Run {
	return must(w.Start(w.t.Context(), compile(saga+src), id, input))
}

// park starts a run, and returns once it waits.
func (w *world) park(src, id string, input any) *durable.Run {
	run := w.start(src, id, input)
	awaitWaiting(w.t, run)
	return run
}

func (w *world) find(id string) *durable.Run { return must(w.Run(w.t.Context(), id)) }

func (w *world) send(id string, n int) {
	check(w.Signal(w.t.Context(), id, durable.Signal{Name: "go", Value: n}))
}

func wantJSON(t *testing.T, run *durable.Run, want string) {
	t.Helper()
	var got json.RawMessage
	if err := run.Result(t.Context(), &got); err != nil || string(got) != want {
		t.Errorf("%s: got %s, %v; want %s", run.ID(), got, err, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func wantIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func isPostgres(database string) bool { return strings.HasPrefix(database, "postgres") }

func openDB(database string) *sql.DB {
	if isPostgres(database) {
		return must(sql.Open("pgx", database))
	}
	return must(sql.Open("sqlite", database))
}

func execute(database, script string) {
	db := openDB(database)
	must(db.Exec(script))
	check(db.Close())
}
