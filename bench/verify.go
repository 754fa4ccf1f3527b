package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/verify"
)

// saga returns a program of so many parallel branches, each of two tasks with their compensations.
func saga(branches int) []byte {
	source := `external step : int -> unit = "step"
external undo : int -> unit = "undo"
let act n = step n; Flow.on_undo (fun () -> undo n)
let main () = try Flow.scope (fun () -> `
	for n := range branches {
		source += fmt.Sprintf("ignore (Flow.fork (fun () -> act %d; act %d)); ", 2*n, 2*n+1)
	}
	return []byte(source + "true) with Task_failed _ -> false")
}

// verifySuite times compiling a saga and exploring all of it, with any number of failures.
func verifySuite(s settings) error {
	printHeading("Branches", "States", "Time")
	for branches := 2; branches <= 5; branches++ {
		if !s.only.MatchString(strconv.Itoa(branches)) {
			continue
		}
		best, states := time.Duration(math.MaxInt64), 0
		for range s.runs {
			start := time.Now()
			report, err := exploreMain(saga(branches))
			if err != nil {
				return err
			}
			if report.Coverage != verify.Exhaustive || len(report.Outcomes) != 2 || len(report.Problems) > 0 {
				return fmt.Errorf("the search of %d branches went wrong: %+v", branches, report)
			}
			best, states = min(best, time.Since(start)), report.States
		}
		printRow(strconv.Itoa(branches), strconv.Itoa(states), best.Round(time.Millisecond).String())
	}
	return nil
}

func exploreMain(source []byte) (*verify.Report, error) {
	ctx := context.Background()
	p, err := verify.Compile(ctx, "saga.ml", source, "", compile.Options{Entries: []string{"main"}}, state.Limits{})
	if err != nil {
		return nil, err
	}
	c, err := p.Case(p.Cases[0], nil)
	if err != nil {
		return nil, err
	}
	return c.Verify(ctx, verify.Options{MaxFaults: -1})
}
