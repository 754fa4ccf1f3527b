//go:build unix

package faults

import (
	"database/sql"
	"errors"
	"flag"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/tarry/tarry/durable"
	"github.com/tarry/tarry/internal/store/storetest"
)

var (
	stormRuns   = flag.Int("runs", 60, "the runs in the storm")
	stormFaults = flag.Int("faults", 6, "the faults in the storm")
	stormKinds  = flag.String("kinds", "kpkrkc", "the faults, by turns: kill, pause, restart and crash of the server")
)

func ownServer(t *testing.T) *storetest.Server {
	storetest.Need(t)
	server, err := storetest.StartServer()
	if errors.Is(err, storetest.ErrNotInstalled) {
		t.Skip(err)
	}
	check(err)
	t.Cleanup(func() { check(server.Close()) })
	return server
}

func TestStorm(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); storm(newWorld(t, storetest.SQLite(t)), nil) })
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		server := ownServer(t)
		storm(newWorld(t, server.URL), server)
	})
}

// storm spreads its faults evenly over the work, so that each strikes while runs are under way.
func storm(w *world, server *storetest.Server) {
	const workers = 4
	w.Places, w.TaskTime = min(max(*stormRuns/40, 2), 8), 20*time.Millisecond
	w.start(*stormRuns)
	var fleet []*worker
	for range workers {
		fleet = append(fleet, w.spawn())
	}
	random, struck, pauses, inFlight := rand.New(rand.NewPCG(1, 2)), map[byte]int{}, map[string]int{}, 0
	for i := range *stormFaults {
		due := (i + 1) * w.runs * stepsPerRun * 9 / 10 / *stormFaults
		w.await("progress", time.Minute, func() bool { return len(w.deliveries()) >= due })
		kind, victim := (*stormKinds)[i%len(*stormKinds)], random.IntN(workers)
		if server == nil {
			kind = 'k' // SQLite has no server, and a paused process keeps its runs
		}
		time.Sleep(time.Duration(random.Int64N(int64(w.TaskTime))))
		switch struck[kind]++; kind {
		case 'k':
			fleet[victim].kill()
			fleet[victim], inFlight = w.spawn(), inFlight+w.Places
		case 'p':
			// The others are paused too for most of it, or they would finish all the work meanwhile.
			signalAll(fleet, syscall.SIGSTOP)
			time.Sleep(w.Lease + 100*time.Millisecond)
			signalAll(slices.Concat(fleet[:victim], fleet[victim+1:]), syscall.SIGCONT)
			time.Sleep(10 * w.TaskTime)
			fleet[victim].signal(syscall.SIGCONT)
			for _, paused := range fleet {
				pauses[paused.Name]++
			}
			inFlight += workers * w.Places
		case 'r':
			check(server.Restart())
		case 'c':
			check(server.Crash())
		}
	}
	w.awaitEnd(nil)
	repeats, late := w.verify()
	w.t.Logf("%d runs, %d kills, %d pauses, %d restarts, %d crashes: %d of %d tasks were delivered again, %d late",
		w.runs, struck['k'], struck['p'], struck['r'], struck['c'], repeats, w.runs*stepsPerRun, len(late))
	if inFlight += (struck['r'] + struck['c']) * workers * w.Places; repeats > inFlight {
		w.t.Errorf("only %d tasks can have been under way at a fault", inFlight)
	}
	// A process can be paused after it has checked its lease and before its task's first instruction. Nothing can stop
	// that delivery, but it can happen only once to each place.
	lateBy := map[string]int{}
	for _, d := range late {
		if lateBy[d.worker]++; lateBy[d.worker] > pauses[d.worker]*w.Places {
			w.t.Errorf("%s ran step %d, which had finished", d.worker, d.n)
		}
	}
}

func signalAll(fleet []*worker, s syscall.Signal) {
	for _, w := range fleet {
		w.signal(s)
	}
}

func TestAKillAtEveryCommitBoundary(t *testing.T) {
	t.Parallel()
	prepared := newWorld(t, storetest.SQLite(t))
	prepared.start(1)
	for boundary, survived := int64(1), false; !survived && !t.Failed(); boundary++ {
		w := newWorld(t, storetest.SQLite(t))
		check(os.WriteFile(w.Database, must(os.ReadFile(prepared.Database)), 0o600))
		w.runs, w.unserved = prepared.runs, prepared.unserved
		victim := w.spawn(func(o *orders) { o.DieAt = boundary })
		w.awaitEnd(victim.gone)
		select {
		case <-victim.gone:
		default:
			if survived = true; boundary < 2*stepsPerRun {
				t.Errorf("there were only %d boundaries", boundary-1)
			}
			t.Logf("killed at each of %d boundaries", boundary-1)
			victim.kill()
		}
		// A task is repeated only if its reply had not been committed.
		w.verifyRepeating(1)
	}
}

func TestAFullDiskStopsRunsAndLosesNothing(t *testing.T) {
	t.Parallel()
	t.Run("writes fail", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, storetest.SQLite(t))
		w.Places = 2
		w.start(20)
		full := w.spawn(func(o *orders) { o.FileLimit = 300 << 10 })
		w.await("a full disk", time.Minute, func() bool { return full.logged("level=ERROR") })
		if done := len(w.deliveries()); done == 0 || done >= w.runs*stepsPerRun {
			t.Errorf("the disk filled after %d tasks", done)
		}
		full.signal(syscall.SIGUSR1)
		w.awaitEnd(nil)
		w.verifyRepeating(2 * w.Places)
	})
	t.Run("no page is free", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, storetest.SQLite(t))
		w.Places = 2
		w.start(40)
		db := must(sql.Open("sqlite", w.Database+"?_pragma=max_page_count(1)")) // which means as many as it has
		options := w.options()
		log := must(os.Create(filepath.Join(t.TempDir(), "log")))
		options.Logger = slog.New(slog.NewTextHandler(log, nil))
		engine := must(durable.OpenDB(t.Context(), db, options))
		w.await("a full disk", time.Minute, func() bool { return (&worker{log: log.Name()}).logged("disk is full") })
		check(errors.Join(engine.Close(), db.Close(), log.Close()))
		w.verifyRepeating(2 * w.Places)
	})
}

func TestASiblingTakesOverFromADeadNode(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		w := newWorld(t, database)
		w.start(3)
		dead := w.spawn(func(o *orders) { o.TaskTime = time.Hour })
		w.await("the first tasks", time.Minute, func() bool { return len(w.deliveries()) == w.runs })
		w.spawn()
		dead.kill()
		w.awaitEnd(nil)
		w.verifyRepeating(w.runs)
	})
}

func TestAWorkerThatLostItsClaimRunsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, storetest.Postgres(t))
	w.start(3)
	paused := w.spawn(func(o *orders) { o.TaskTime = time.Second })
	w.await("the first tasks", time.Minute, func() bool { return len(w.deliveries()) >= w.runs })
	paused.signal(syscall.SIGSTOP)
	w.spawn()
	w.awaitEnd(nil)
	before := len(w.deliveries())
	paused.signal(syscall.SIGCONT)
	w.await("its hearing of that", time.Minute, func() bool { return paused.logged("taken a run over") })
	if w.verifyRepeating(w.runs); len(w.deliveries()) != before {
		t.Errorf("it went on to %v", w.deliveries()[before:])
	}
}

func TestRunsCarryOnWhenTheServerRestartsDuringRecovery(t *testing.T) {
	t.Parallel()
	server := ownServer(t)
	w := newWorld(t, server.URL)
	w.start(8)
	dead := w.spawn(func(o *orders) { o.TaskTime = time.Hour })
	w.await("the first tasks", time.Minute, func() bool { return len(w.deliveries()) == w.runs })
	dead.kill()
	w.spawn(func(o *orders) { o.TaskTime, o.Lease, o.Places = 50*time.Millisecond, time.Minute, 4 })
	w.await("the takeover", time.Minute, func() bool { return len(w.deliveries()) > w.runs })
	check(server.Crash())
	w.awaitEnd(nil)
	w.verifyRepeating(w.runs) // so the restart itself repeated nothing
}
