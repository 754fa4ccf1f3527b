package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/bound"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/tasks"
)

// A session is what run and resume have in common: the means that a run is given, and how its end is reported.
type session struct {
	*console
	database databaseFlags

	bindings            []string
	tasks               tasks.Set
	http                httpFlags
	limits              state.Limits // zero where no flag was given
	stats, trace, debug bool
	detach              bool
}

func (s *session) register(flags *pflag.FlagSet) {
	s.registerMeans(flags)
	flags.BoolVar(&s.stats, "stats", false, "report the steps taken, and their bound")
	flags.BoolVar(&s.trace, "trace", false, "run on the reference machine, and show each of its contexts")
	flags.BoolVar(&s.json, "json", false, "report errors as JSON")
	flags.BoolVar(&s.detach, "detach", false, "leave the run, saved, as soon as it only waits")
}

// registerMeans adds the flags that a worker has too.
func (s *session) registerMeans(flags *pflag.FlagSet) {
	s.database.register(flags)
	s.http.register(flags)
	flags.StringArrayVar(&s.bindings, "task", nil,
		"serve a task, as `NAME=COMMAND` or NAME=URL; the name * serves all the others")
	registerLimits(flags, &s.limits)
	flags.BoolVar(&s.debug, "debug", false, "show what Debug.log is given")
}

func registerLimits(flags *pflag.FlagSet, limits *state.Limits) {
	flags.Var((*stepsFlag)(&limits.Steps), "max-steps", "the most steps between two waits (default 1000000000)")
	flags.Var((*bytesFlag)(&limits.Memory), "max-memory", "the most heap and stack, in bytes or as 64MiB (default 256MiB)")
}

// registerFunctions is for a command that runs a program's code, but none of its tasks.
func (s *session) registerFunctions(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.bindings, "task", nil, "serve a [@@pure] function, as `NAME=COMMAND` or NAME=URL")
	flags.BoolVar(&s.json, "json", false, "print JSON")
}

// prepare checks the flags.
func (s *session) prepare() (err error) {
	if s.tasks, err = tasks.Parse(s.bindings); err != nil {
		return usagef("--task: %w", err)
	}
	if err := s.http.serve(s.tasks); err != nil {
		return err
	}
	return s.database.check()
}

func (s *session) limitsOr(others state.Limits) state.Limits {
	return state.Limits{Steps: cmp.Or(s.limits.Steps, others.Steps), Memory: cmp.Or(s.limits.Memory, others.Memory)}
}

func (s *session) limitsOrDefaults() state.Limits {
	return s.limitsOr(state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory})
}

func (s *session) howToServe(x *core.External) string {
	if x.Name == tasks.HTTPName {
		return "Add --allow-http HOST for each host that the program may reach."
	}
	hint := fmt.Sprintf("Add --task %s, or a URL in place of the command.", shellWord(x.Name+"=COMMAND"))
	if near := diag.Nearest(x.Name, slices.Sorted(maps.Keys(s.tasks))); near != "" {
		hint += fmt.Sprintf(" Is `%s` a misspelling of it?", near)
	}
	return hint
}

func (s *session) log() io.Writer {
	if s.debug {
		return s.stderr
	}
	return nil
}

func (s *session) tracingMachine(p *core.Program, limits state.Limits) state.Threaded {
	return reference.New(p, limits, s.stderr)
}

// interruptible returns a context that ends at the first Ctrl-C or SIGTERM. A second one ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

var errInterrupted = errors.New("the run was interrupted")

// succeed prints a run's result as one line of JSON, or nothing for unit.
func (s *session) succeed(entry diag.Span, h state.Heap, t *core.Type, result state.Word) error {
	if t != core.UnitType {
		most := min(max(s.limitsOrDefaults().Memory, state.MaxMessage), math.MaxInt)
		text, err := jsonmap.Append(nil, h, t, result, int(most))
		if err != nil {
			err = fmt.Errorf("the result cannot be printed: %w", err)
			return annotated{error: err, code: "unprintable-result", where: entry}
		}
		if _, err := s.stdout.Write(append(text, '\n')); err != nil {
			return fmt.Errorf("printing: %w", err)
		}
	}
	return nil
}

// reportStats prints the steps that a run took, and its bound if it has a tally.
func (s *session) reportStats(entry diag.Span, steps int64, tally *bound.Tally) error {
	fmt.Fprintf(s.stderr, "steps: %d\n", steps)
	if tally == nil {
		return nil
	}
	fmt.Fprintf(s.stderr, "bound: %d\n", tally.Steps())
	if steps <= tally.Steps() {
		return nil
	}
	return annotated{
		error: errors.New("the run took more steps than its certified bound"), code: "checker-bug", where: entry,
		hint: "This is a bug in Tarry's cost checker, and not in the program. Please report it, with the program and its input.",
	}
}

// explain annotates what stopped a run. The entry's definition stands in for a stack that has none of the user's calls.
func explain(err error, entry diag.Span) annotated {
	e := annotated{error: err, code: engine.FailureCode(err), where: entry}
	if errors.Is(err, run.ErrCancelled) {
		e.where = diag.Span{}
	} else if _, misfit := errors.AsType[*run.ReplyError](err); misfit {
		e.hint = `A reply is JSON of the external's result type. A string needs its quotes, as in echo '"done"'.`
	} else if fault, ok := errors.AsType[*state.Fault](err); ok {
		switch fault.Cause {
		case state.StepLimit:
			e.hint = "If the work is meant to take this long, raise --max-steps."
		case state.MemoryLimit:
			e.hint = "If the work is meant to take this much, raise --max-memory."
		}
	}
	return e
}

// shellWord quotes a word for a POSIX shell, if it needs that.
func shellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=@+,"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

type stepsFlag int64

func (f *stepsFlag) Type() string   { return "N" }
func (f *stepsFlag) String() string { return strconv.FormatInt(int64(*f), 10) }

func (f *stepsFlag) Set(text string) error {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil || n < 0 {
		return errors.New("expected a whole number, such as 5000000")
	}
	*f = stepsFlag(n)
	return nil
}

type bytesFlag int64

func (f *bytesFlag) Type() string   { return "SIZE" }
func (f *bytesFlag) String() string { return strconv.FormatInt(int64(*f), 10) }

func (f *bytesFlag) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 {
		return errors.New("expected a number of bytes, or a size such as 64MiB")
	}
	*f = bytesFlag(n)
	return nil
}
