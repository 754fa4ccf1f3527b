package durable_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
	"github.com/tarry/tarry/internal/store"
	"github.com/tarry/tarry/internal/store/storetest"
)

// Every later release must open the stores in testdata, so none is ever written again. A new format adds its own.
var fixture = flag.String("fixture", "", "write the stores testdata/`NAME`.db and NAME.sql, from the program NAME.ml")

func fixtureProgram(name, more string) *tarry.Program {
	source := append(must(os.ReadFile("testdata/"+name+".ml")), more...)
	return must(tarry.Compile(context.Background(), name+".ml", source, tarry.Options{Unbounded: true, MaxSteps: 100_000}))
}

func TestStoresOfVersion1StillWork(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		if isPostgres(database) {
			execute(database, string(must(os.ReadFile("testdata/v1.sql"))))
		} else {
			check(os.WriteFile(database, must(os.ReadFile("testdata/v1.db")), 0o600))
		}
		ctx, w := t.Context(), &world{t: t, database: database}
		var opening sync.WaitGroup // each finds the schema of version 1
		for i := range 4 {
			opening.Go(func() { check(must(durable.Open(ctx, database, durable.Options{Namespace: fmt.Sprint(i)})).Close()) })
		}
		opening.Wait()
		db := must(store.Open(ctx, database))
		if counts := must(db.Count(ctx, "test")); counts[store.Done] != 1 || counts[store.Failed] != 1 {
			t.Errorf("the counts are %v", counts)
		}
		check(db.Close())
		w.reopen()

		wantJSON(t, w.find("done"), `"done"`)
		raised, ok := errors.AsType[*tarry.Exception](w.find("failed").Result(ctx, nil))
		if !ok || !strings.Contains(raised.Error(), `Failure "no"`) || len(raised.Stack) == 0 {
			t.Errorf("the failed run gave %v", raised)
		}
		wantIs(t, w.find("stuck").Result(ctx, nil), durable.ErrStuck)
		check(w.find("stuck").Resume(ctx, durable.Limits{MaxSteps: 10_000_000}))
		wantResult(t, w.find("stuck"), 200_000)
		check(w.Cancel(ctx, "undone"))
		wantIs(t, w.find("undone").Result(ctx, nil), tarry.ErrCancelled)

		w.send("large", 1000)
		wantResult(t, w.find("large"), 1103)
		check(w.find("upgraded").Upgrade(ctx, fixtureProgram("v1", "let work name = 2 * work name")))
		w.send("upgraded", 21)
		wantResult(t, w.find("upgraded"), 42)

		busy, stock := w.find("busy"), must(durable.Shared[int](ctx, w.Engine, "stock"))
		if status := must(busy.Status(ctx)); string(status) != `["busy",1]` {
			t.Errorf("the status is %s", status)
		}
		check(stock.Set(ctx, "ink", 1+must(stock.Get(ctx, "pens"))))
		w.send(must(w.Runs(ctx, durable.Filter{Parent: "busy"}))[0].ID, 3)
		check(w.Signal(ctx, "busy", durable.Signal{Name: "go", Value: 9, Once: "sent"}))
		w.send("busy", 2)
		wantJSON(t, busy, `[1,2,3,4,7,5,6]`)

		want := []string{"-a", "-b", "-c", "cut off", "flaky"}
		if got := slices.Sorted(slices.Values(w.called())); !slices.Equal(got, want) {
			t.Errorf("the calls were %q, want %q", got, want)
		}
	})
}

func TestWriteFixture(t *testing.T) {
	if *fixture == "" {
		t.Skip("it needs -fixture")
	}
	storetest.Each(t, func(t *testing.T, database string) {
		fillFixture(t, database)
		if !isPostgres(database) {
			execute(database, `PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM INTO 'testdata/`+*fixture+`.db'`)
			return
		}
		schema := must(url.Parse(database)).Query().Get("search_path")
		dump := must(exec.Command("pg_dump", "--inserts", "--no-owner", "--schema", schema, storetest.Need(t)).Output())
		settings := regexp.MustCompile(`(?m)^(--|\\|SET |SELECT pg_catalog.set_config|CREATE SCHEMA|$).*\n|` + schema + `\.`)
		check(os.WriteFile("testdata/"+*fixture+".sql", settings.ReplaceAll(dump, nil), 0o644))
	})
}

func fillFixture(t *testing.T, database string) {
	ctx, program := t.Context(), fixtureProgram(*fixture, "")
	act := func(ctx context.Context, name string) (string, error) {
		switch name {
		case "flaky":
			return "", errors.New("not yet")
		case "cut off":
			check(tarry.Heartbeat(ctx, []byte("half way")))
			<-ctx.Done()
			return "", ctx.Err()
		}
		return name, nil
	}
	engine := open(t, database, durable.Options{
		Namespace: "test", Logger: slog.New(slog.DiscardHandler),
		Tasks: tarry.Tasks{"act": tarry.Task(act), "undo": tarry.Task(new(world).undo)},
	})
	start := func(entry, id string, input any) *durable.Run {
		return must(engine.StartEntry(ctx, program, entry, id, input))
	}
	check(start("ends", "done", true).Result(ctx, nil))
	wantError(t, start("ends", "failed", false).Result(ctx, nil), "Failure")
	wantIs(t, start("stuck", "stuck", 200_000).Result(ctx, nil), durable.ErrStuck)
	awaitWaiting(t, start("large", "large", 100))
	awaitWaiting(t, start("large", "undone", 0))
	awaitWaiting(t, start("work", "upgraded", strings.Repeat("a long journal ", 50)))
	start("busy", "busy", nil)
	check(engine.Signal(ctx, "busy", durable.Signal{Name: "vote", Key: "ann", Value: 6, Once: "sent"}))
	time.Sleep(500 * time.Millisecond) // for its fibers and its child to come to their waits, but for no timer to end
	check(engine.Close())
}
