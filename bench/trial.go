package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// A trial is one job of the library suite, in one language. It runs in a process of its own, to learn its memory.
type trial struct {
	Language, Function string
	Size               int
}

// trialVariable tells this command to run one trial, and print its result.
const trialVariable = "TARRY_BENCH_TRIAL"

type result struct {
	Took   time.Duration
	Peak   int // the bytes by which the first call raised the process's resident memory
	Answer string
}

func (r result) String() string {
	if r.Took == absent {
		return "–"
	}
	return fmt.Sprintf("%.1f", 1000*r.Took.Seconds())
}

func (t trial) apart(runs int) (r result, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	child := exec.Command(self, "-runs", fmt.Sprint(runs))
	child.Env = append(os.Environ(), fmt.Sprintf("%s=%s %s %d", trialVariable, t.Language, t.Function, t.Size))
	child.Stderr = os.Stderr
	out, err := child.Output()
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	return r, err
}

func runTrial(description string, runs int) error {
	var t trial
	if _, err := fmt.Sscan(description, &t.Language, &t.Function, &t.Size); err != nil {
		return err
	}
	r, err := timeEntry(runs, t.load)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(r)
}

// timeEntry returns the best of so many calls, each of a fresh entry. It begins none after half a second.
func timeEntry(runs int, load func() (entry, any, error)) (result, error) {
	r := result{Took: absent}
	for run, spent := 0, time.Duration(0); run < runs && spent < time.Second/2; run++ {
		f, input, err := load()
		if err != nil {
			return r, err
		}
		runtime.GC()
		before, start := resident("VmRSS"), time.Now()
		answer, err := f(input)
		took := time.Since(start)
		if err != nil {
			return r, err
		}
		if r.Took, spent = min(r.Took, took), spent+took; run == 0 {
			r.Peak = max(resident("VmHWM")-before, 0)
			r.Answer = canonical(answer)
		}
	}
	return r, nil
}

// resident returns one of Linux's figures for this process, in bytes, and zero on other systems.
func resident(field string) int {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), field+":")
	var kilobytes int
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}

// canonical writes a number as itself, and JSON as a hash that ignores the order of keys.
func canonical(answer any) string {
	switch answer.(type) {
	case string, json.RawMessage:
		var value any
		if err := json.Unmarshal(fmt.Appendf(nil, "%s", answer), &value); err != nil {
			return err.Error()
		}
		text, _ := json.Marshal(value)
		return fmt.Sprintf("%x", sha256.Sum256(text))
	}
	return fmt.Sprint(answer)
}
