package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarry/tarry"
)

func embeddingSuite(s settings) error {
	for i, table := range []func(settings) error{callTable, compileTable, scalingTable, savingTable} {
		if i > 0 {
			fmt.Println()
		}
		if err := table(s); err != nil {
			return err
		}
	}
	return nil
}

var errWrongAnswer = errors.New("the answer is wrong")

// race returns the best time of each decision, in nanoseconds. They take many short turns, so that each is likely to
// meet a quiet spell of the computer's, and each turn is long enough to pay for the garbage that it makes.
func race(s settings, decisions ...decision) ([]float64, error) {
	const turnsPerRun, turn = 10, 20 * time.Millisecond
	best, counts := slices.Repeat([]float64{math.Inf(1)}, len(decisions)), slices.Repeat([]int{1}, len(decisions))
	for range s.runs * turnsPerRun {
		for i, decide := range decisions {
			start := time.Now()
			for range counts[i] {
				if !decide() {
					return nil, errWrongAnswer
				}
			}
			took := time.Since(start)
			each := float64(took) / float64(counts[i])
			if took > turn/2 {
				best[i] = min(best[i], each)
			}
			counts[i] = 1 + int(float64(turn)/each)
		}
	}
	return best, nil
}

func engineColumns(first string, last ...string) []string {
	columns := []string{first}
	for _, e := range engines {
		columns = append(columns, e.name)
	}
	return append(columns, last...)
}

func callTable(s settings) error {
	printHeading(engineColumns("Call (ns)", "Best peer ÷ Tarry", "Tarry's allocations")...)
	for _, r := range rules {
		if !s.only.MatchString(r.name) {
			continue
		}
		decisions, err := prepareAll(r)
		if err != nil {
			return err
		}
		times, err := race(s, decisions...)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		row, rest := []string{r.name}, times
		for _, e := range engines {
			row, rest = append(row, fmt.Sprintf("%.0f", slices.Min(rest[:len(e.setUps)]))), rest[len(e.setUps):]
		}
		allocations := testing.AllocsPerRun(100, func() { decisions[0]() })
		printRow(append(row, fmt.Sprintf("**%.2f**", slices.Min(times[1:])/times[0]), fmt.Sprint(allocations))...)
	}
	return nil
}

// prepareAll returns a decision for each set-up of each engine, Tarry's first.
func prepareAll(r rule) ([]decision, error) {
	var decisions []decision
	for _, e := range engines {
		for _, prepare := range e.setUps {
			decide, err := prepare(r, r.order())
			if err != nil {
				return nil, fmt.Errorf("%s in %s: %w", r.name, e.name, err)
			}
			decisions = append(decisions, decide)
		}
	}
	return decisions, nil
}

func compileTable(s settings) error {
	printHeading(engineColumns("Compile and call once (µs)")...)
	for _, r := range []rule{fourFields, tenLines} {
		if !s.only.MatchString(r.name) {
			continue
		}
		var compilations []decision
		o := sampleOrder()
		o.Items = o.Items[:1] // so that the call itself takes next to nothing
		for _, e := range engines {
			compilations = append(compilations, func() bool {
				decide, err := e.setUps[0](r, o)
				return err == nil && decide()
			})
		}
		times, err := race(s, compilations...)
		if err != nil {
			return fmt.Errorf("compiling %s: %w", r.name, err)
		}
		row := []string{r.name}
		for _, t := range times {
			row = append(row, fmt.Sprintf("%.0f", t/1e3))
		}
		printRow(row...)
	}
	return nil
}

// scalingTable calls one bound function from several goroutines.
func scalingTable(s settings) error {
	printHeading("Goroutines, four fields", "Million calls a second", "÷ one goroutine")
	if !s.only.MatchString("goroutines") {
		return nil
	}
	decide, err := inTarry(fourFields, sampleOrder())
	if err != nil {
		return err
	}
	const calls = 1 << 20
	counts := slices.Compact([]int{1, runtime.GOMAXPROCS(0), 32 * runtime.GOMAXPROCS(0)})
	var batches []decision
	for _, goroutines := range counts {
		batches = append(batches, func() bool { return inParallel(decide, goroutines, calls/goroutines) })
	}
	times, err := race(s, batches...)
	for i, t := range times {
		printRow(fmt.Sprint(counts[i]), fmt.Sprintf("%.1f", 1e3*calls/t), fmt.Sprintf("%.2f", times[0]/t))
	}
	return err
}

func inParallel(decide decision, goroutines, callsEach int) bool {
	var group sync.WaitGroup
	var wrong atomic.Bool
	for range goroutines {
		group.Go(func() {
			for range callsEach {
				if !decide() {
					wrong.Store(true)
				}
			}
		})
	}
	group.Wait()
	return !wrong.Load()
}

// hoarder holds a list of records across a wait. Each takes 56 bytes of heap: its cell, its fields and its string.
const hoarder = ruleTypes + `external wait : unit -> int = "wait"
let main n =
  let items = List.init n (fun i -> { sku = "catalogue-" ^ string_of_int i; cents = 100 * i; quantity = i mod 7 }) in
  let extra = wait () in
  List.length items + extra`

func savingTable(s settings) error {
	printHeading("Process", "Saved bytes", "Save (ms)", "Restore (ms)")
	if !s.only.MatchString("process") {
		return nil
	}
	program, err := tarry.Compile(context.Background(), "hoarder.ml", []byte(hoarder), tarry.Options{})
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name  string
		items int
	}{{"10 records", 10}, {"18,000 records, 1 MB of heap", 18_000}, {"34,000 records, 1 MB saved", 34_000}} {
		size, times, err := timeSaving(s, program, c.items)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		printRow(c.name, fmt.Sprint(size), fmt.Sprintf("%.3g", times[0]/1e6), fmt.Sprintf("%.3g", times[1]/1e6))
	}
	return nil
}

func timeSaving(s settings, program *tarry.Program, items int) (size int, times []float64, err error) {
	ctx := context.Background()
	process, err := program.Start(ctx, "main", items)
	if err != nil {
		return 0, nil, err
	}
	var saved []byte
	times, err = race(s,
		func() bool { saved, err = process.MarshalBinary(); return err == nil },
		func() bool { process, err = program.Restore(saved); return err == nil })
	if err != nil {
		return 0, nil, err
	}
	var result int
	if err := errors.Join(process.Resume(ctx, process.Pending()[0].ID, 1), process.Result(&result)); err != nil {
		return 0, nil, err
	}
	if result != items+1 {
		return 0, nil, errWrongAnswer
	}
	return len(saved), times, nil
}
