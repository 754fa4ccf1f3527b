package main

import (
	"embed"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"
)

//go:embed programs
var programs embed.FS

// A workload is one program, written in each language, from an integer to an integer.
type workload struct {
	name, folder string
	input        int
	native       func(int) int // gives the answer that the others must
	general      bool          // it measures the language and not its library, and counts towards the mean
}

var workloads = []workload{
	{"fib 32", "fib", 32, fib, true},
	{"integer loop, 10 million turns", "loop", 10_000_000, integerLoop, true},
	{"binary trees, depth 16", "trees", 16, binaryTrees, true},
	{"11 queens on lists", "queens", 11, queens, true},
	{"map and fold, 300 × 10,000", "fold", 300, mapAndFold, true},
	{"float loop, 10 million turns", "floats", 10_000_000, floatLoop, true},
	{"build, join and split 500,000 strings", "strings", 500_000, joinAndSplit, false},
	{"200,000 inserts and look-ups", "map", 200_000, insertAndFind, false},
}

func machineSuite(s settings) error {
	columns := []string{"Workload (ms)"}
	for _, l := range languages {
		columns = append(columns, l.name)
	}
	printHeading(append(columns, "Go", "Best peer ÷ Tarry")...)
	var logs, count float64
	for _, w := range workloads {
		if !s.only.MatchString(w.name) {
			continue
		}
		times, err := w.measure(s.runs)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		row := []string{w.name}
		for _, t := range times {
			row = append(row, fmt.Sprintf("%.0f", 1000*t.Seconds()))
		}
		ratio := slices.Min(times[1:len(languages)]).Seconds() / times[0].Seconds()
		printRow(append(row, fmt.Sprintf("**%.1f**", ratio))...)
		if w.general {
			logs, count = logs+math.Log(ratio), count+1
		}
	}
	if count > 1 {
		fmt.Printf("\nGeometric mean of the first %.0f ratios: **%.1f**\n", count, math.Exp(logs/count))
	}
	return nil
}

// measure returns the best time of each language, and then that of Go. The languages take turns, so that a busy spell
// of the computer's falls on them all.
func (w workload) measure(runs int) ([]time.Duration, error) {
	want := w.native(w.input)
	contenders := append(slices.Clone(languages), language{name: "Go"})
	best := slices.Repeat([]time.Duration{math.MaxInt64}, len(contenders))
	for range runs {
		for i, l := range contenders {
			run, err := w.load(l)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", l.name, err)
			}
			runtime.GC()
			start := time.Now()
			got, err := run(w.input)
			best[i] = min(best[i], time.Since(start))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", l.name, err)
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				return nil, fmt.Errorf("%s answers %v, and Go %d", l.name, got, want)
			}
		}
	}
	return best, nil
}

func (w workload) load(l language) (entry, error) {
	if l.load == nil {
		return func(n any) (any, error) { return w.native(n.(int)), nil }, nil
	}
	source, err := l.source(w.folder)
	if err != nil {
		return nil, err
	}
	return l.load(source, "main")
}
