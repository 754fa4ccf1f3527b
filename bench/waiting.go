package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
	"github.com/tarry/tarry/internal/store"
)

const (
	waitingRuns = 1_000_000
	wakes       = 200

	// idleVariable makes the command a worker on the database that it names, so that its memory is measured alone.
	idleVariable = "TARRY_BENCH_IDLE"
)

const approval = `external approve : unit -> int = "approve" [@@signal]
let main n = match Flow.timeout (Time.days 30) approve with Some k -> n + k | None -> 0`

// waitingSuite measures a worker that has a million runs, each waiting for a signal with a time-out.
func waitingSuite(set settings) error {
	printHeading("1,000,000 waiting runs", "Worker's peak memory", "Idle CPU", "Signal to result, median", "99th percentile")
	return onEachSite(func(s site) error {
		if !set.only.MatchString(s.name) {
			return nil
		}
		return s.with(func(database string) error {
			self, err := os.Executable()
			if err := errors.Join(err, fill(database)); err != nil {
				return err
			}
			worker := exec.Command(self)
			worker.Env, worker.Stderr = append(os.Environ(), idleVariable+"="+database), os.Stderr
			cells, err := worker.Output()
			printRow(s.name, strings.TrimSpace(string(cells)))
			return err
		})
	})
}

// fill starts one run, and once that waits, copies its row.
func fill(database string) error {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "approval.ml", []byte(approval), tarry.Options{})
	if err != nil {
		return err
	}
	engine, err := durable.Open(ctx, database, durable.Options{})
	if err != nil {
		return err
	}
	run, err := engine.Start(ctx, program, "0", 1)
	for state := durable.Running; err == nil && state == durable.Running; time.Sleep(time.Millisecond) {
		state, err = run.State(ctx)
	}
	if err := errors.Join(err, engine.Close()); err != nil {
		return err
	}
	return copyRun(database, "0", waitingRuns, map[string]string{"id": `CAST(n AS TEXT)`})
}

// copyRun makes one run's row into so many. The changes give columns in terms of n, the number of the copy.
func copyRun(database, id string, total int, changes map[string]string) error {
	db, err := openFlushing(database)
	if err != nil {
		return err
	}
	rows, err := db.Query(`SELECT * FROM tarry_run`)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	columns, err := rows.Columns()
	if err = errors.Join(err, rows.Close()); err == nil {
		for name, value := range changes {
			columns[slices.Index(columns, name)] = value
		}
		_, err = db.Exec(fmt.Sprintf(`WITH RECURSIVE copies (n) AS
				(SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < %d)
			INSERT INTO tarry_run SELECT %s FROM copies, tarry_run WHERE id = '%s'`, total, strings.Join(columns, ", "), id))
	}
	return errors.Join(err, db.Close())
}

// idle prints the cells of the worker's row.
func idle(database string) error {
	const rest = 3 * time.Second
	ctx := context.Background()
	engine, err := durable.Open(ctx, database, durable.Options{})
	if err != nil {
		return err
	}
	time.Sleep(rest / 3)
	cpu := cpuOf("self", false)
	time.Sleep(rest)
	cpu = cpuOf("self", false) - cpu

	var took []time.Duration
	for i := 0; i < wakes && err == nil; i++ {
		id, began := fmt.Sprint(i*(waitingRuns/wakes)+rand.IntN(waitingRuns/wakes)), time.Now()
		if err = engine.Signal(ctx, id, durable.Signal{Name: "approve", Value: 2}); err == nil {
			result, failure := resultOf(engine.Run(ctx, id))
			err = expectSum(2, result, failure)
		}
		took = append(took, time.Since(began))
	}
	if err := errors.Join(err, engine.Close()); err != nil {
		return err
	}
	slices.Sort(took)
	fmt.Printf("%.0f MB | %.1f%% | %.1f ms | %.1f ms\n", float64(resident("VmHWM"))/1e6, 100*cpu.Seconds()/rest.Seconds(),
		took[wakes/2].Seconds()*1e3, took[wakes*99/100].Seconds()*1e3)
	return nil
}

const ledger = `external step : int -> int = "step"
module Accounts = Map.Make (Int)
let entry n = Printf.sprintf "%040d" n
let rec post accounts n =
  if n <= 0 then Accounts.cardinal accounts else post (Accounts.add (n * 7919 mod 25_000) (entry (step n)) accounts) (n - 1)
let main n = post (Accounts.of_list (List.init 25_000 (fun i -> (i, entry i)))) n`

// largeStateSuite measures a run that holds a large map, and replaces one entry at each step.
func largeStateSuite(settings) error {
	const steps = 2000
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "ledger.ml", []byte(ledger), tarry.Options{})
	if err != nil {
		return err
	}
	printHeading("A large run that changes a little", "Its state", "Added by a step", "Speed")
	return onEachSite(func(s site) error {
		return s.with(func(database string) error {
			db, err := store.Open(ctx, database)
			if err != nil {
				return err
			}
			var sizes []int
			step := func(ctx context.Context, n int) (int, error) {
				if n != steps && n != steps-1000 {
					return n, nil
				}
				record, err := db.Record(ctx, store.Key{ID: "a"})
				if err == nil {
					sizes = append(sizes, len(record.Snapshot))
				}
				return n, err
			}
			engine, err := durable.Open(ctx, database, durable.Options{Tasks: tarry.Tasks{"step": tarry.Task(step)}})
			if err != nil {
				return errors.Join(err, db.Close())
			}
			took, err := s.time(func() error {
				result, err := resultOf(engine.Start(ctx, program, "a", steps))
				if err == nil {
					_, err = result()
				}
				return err
			})
			if err == nil {
				printRow(s.name, fmt.Sprintf("%.1f MB", float64(sizes[0])/1e6),
					fmt.Sprint((sizes[1]-sizes[0])/1000, " bytes"), load{runs: 1, steps: steps}.show(took))
			}
			return errors.Join(err, engine.Close(), db.Close())
		})
	})
}
