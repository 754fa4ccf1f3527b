// Package verify runs a program in a virtual world: once for a test, or in every way that the world allows.
//
// A world (world.go) is the real scheduler and machine, with all that lies outside a run made into data: the clock,
// the tasks under way, the signals sent. Whenever more than one thing could happen it asks a chooser (moves.go), and
// it is otherwise deterministic. So a list of choices names a schedule, and a test is the schedule that always takes
// the first.
//
// The search (search.go) goes from one choice to the next as a single step, and keeps a hash of each state that it has
// seen. It takes the schedules with no fault first, then those with one, and so on, breadth first, so that what it
// reports has the fewest faults and then the fewest choices. Nothing is put into words while it searches: a problem's
// schedule is played again to tell its story (story.go).
//
// Bisimulation (bisim.go) builds the whole graph twice, one flow primitive at a time: for the reference machine, whose
// transactions are one step, and for the bytecode machine, which may be interrupted at every read.
package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A Program is a suite that is ready to explore. It is safe for use by several goroutines.
type Program struct {
	*flatten.Suite
	Warnings diag.List

	code       *bytecode.Program
	codec      *state.Codec
	limits     state.Limits
	readsClock bool // so states at different times may behave differently
}

// Compile prepares the definitions in a file that have a mark, as compile.Suite finds them. A limit of zero is the
// default. The error is as compile.Source's.
func Compile(
	ctx context.Context, name string, src []byte, mark string, options compile.Options, limits state.Limits,
) (*Program, error) {
	suite, warnings, err := compile.Suite(ctx, name, src, mark, options)
	if err != nil {
		return nil, err
	}
	limits = state.Limits{Steps: cmp.Or(limits.Steps, state.DefaultSteps), Memory: cmp.Or(limits.Memory, state.DefaultMemory)}
	p := suite.Program
	for _, f := range p.Funcs {
		// These count as pure, but the same call need not give the same answer.
		f.Memo = f.Memo && !slices.ContainsFunc(run.Needs(p, f), func(x *core.External) bool {
			return isLibrary(x, flatten.TestChoose) || isLibrary(x, flatten.TestCalls)
		})
	}
	code, err := bytecode.Compile(p)
	if err != nil {
		return nil, err
	}
	readsClock := slices.ContainsFunc(p.Externals, func(x *core.External) bool {
		return x.Service == core.Now || x.Service == core.SleepUntil
	})
	return &Program{suite, warnings, code, state.NewCodec(p), limits, readsClock}, nil
}

func isLibrary(x *core.External, name string) bool { return x.Name == name && x.Span.File == nil }

// A Case is an entry with its arguments.
type Case struct {
	*Program
	entry *core.Entry
	args  []string // each in stored form
}

// Case returns one of the suite's Cases. A nil Supplier gives unit. The error is its own, or a diag.List.
func (p *Program) Case(entry *core.Entry, args state.Supplier) (*Case, error) {
	arena, words, err := run.Build(args, entry.Func.ParamTypes()...)
	if err == nil && !p.Marked {
		_, err = run.Lineage(p.Program, entry)
	}
	if err != nil {
		return nil, err
	}
	c := &Case{Program: p, entry: entry}
	for i, param := range entry.Func.Params() {
		c.args = append(c.args, encode(arena, param.Type, words[i]))
	}
	return c, nil
}

// Options say what may happen, and how far to look.
type Options struct {
	AnyOrder bool // any ready fiber may move at each flow primitive, and a reply may come between any two
	Cancel   bool // a run may be cancelled from outside
	FailUndo bool // a task may fail within an undo entry too

	MaxFaults int // in one schedule: failures, repeats and cancellations; negative for any number
	MaxStates int // after which the search samples; zero for DefaultStates

	// Progress, if not nil, is called for each state that a search leaves.
	Progress func(states, waiting, faults int)
}

// DefaultStates is how many states a search may visit, unless it is told otherwise.
const DefaultStates = 200_000

func (o Options) maxStates() int { return cmp.Or(o.MaxStates, DefaultStates) }

// Coverage is how much of a program's behaviour a report speaks for.
type Coverage string

// The coverages.
const (
	Exhaustive Coverage = "exhaustive"
	Bounded    Coverage = "bounded" // every schedule within the report's Bounds
	Sampled    Coverage = "sampled" // the first states, and then random schedules
	Replayed   Coverage = "replayed"
)

// A Report is what was found.
type Report struct {
	Coverage Coverage
	Bounds   []string // what kept the search from being exhaustive
	States   int
	Outcomes []json.RawMessage // the results that the case can end with
	Problems []*Problem
	Story    []Line // of the one schedule, if it was Replayed
}

// Kind is a kind of Problem.
type Kind string

// The kinds.
const (
	Assertion  Kind = "assertion" // a case returned false, or an assert failed
	Invariant  Kind = "invariant"
	Exception  Kind = "exception"
	FailedUndo Kind = "failed-undo"
	Deadlock   Kind = "deadlock"
	Livelock   Kind = "livelock"
	Fault      Kind = "fault"    // overflow, or a limit
	Misuse     Kind = "misuse"   // the case asks for something that cannot be done
	Mismatch   Kind = "mismatch" // between the two machines
)

// A Problem is something that should not happen, with a way to make it.
type Problem struct {
	Kind     Kind
	Message  string
	Span     diag.Span
	Story    []Line
	Schedule Schedule // nil for a Mismatch
}

// String gives the problem with its place and its story, on lines of their own.
func (p *Problem) String() string {
	text := fmt.Sprintf("%s: %s\n", p.Kind, diag.Indented(p.Message))
	if p.Span.File != nil {
		text = fmt.Sprintf("%s: %s%s", p.Span.Position(), text, p.Span.Excerpt(false))
	}
	if len(p.Story) > 0 {
		text += "What happened:\n" + Tell(p.Story, "  ")
	}
	return text
}

// A Schedule is the choice made at each point that has more than one. Past its end, the first is taken.
type Schedule []int

func (s Schedule) String() string {
	for len(s) > 0 && s[len(s)-1] == 0 {
		s = s[:len(s)-1]
	}
	words := make([]string, len(s))
	for i, choice := range s {
		words[i] = strconv.Itoa(choice)
	}
	return cmp.Or(strings.Join(words, "."), "0")
}

// ParseSchedule reads what Schedule.String wrote.
func ParseSchedule(text string) (s Schedule, _ error) {
	for word := range strings.SplitSeq(text, ".") {
		choice, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%q is not a schedule, which is numbers between dots, such as 0.2.1", text)
		}
		s = append(s, int(choice))
	}
	return s, nil
}

// One schedule may go on for so many moves, and so many times the limit on steps between waits.
const maxMoves, maxStretches = 2_000_000, 10

// Test runs a case once: fibers move in order, tasks answer at once, nothing fails but a stand-in that raises, and the
// clock jumps when nothing else can happen. The error is the context's.
func (c *Case) Test(ctx context.Context) (*Report, error) {
	w := c.newWorld(ctx, c.newMachine(), Options{}, trying)
	return w.play(nil)
}

// Replay runs one of the schedules that Verify found, which must be given the same options.
func (c *Case) Replay(ctx context.Context, options Options, schedule Schedule) (*Report, error) {
	return c.newWorld(ctx, c.newMachine(), options, searching).play(schedule)
}

func (w *world) play(schedule Schedule) (*Report, error) {
	choices := &script{given: schedule}
	w.chooser, w.story = choices, &story{}
	w.begin()
	for !w.over && !choices.misfit {
		if steps := w.machine.Steps(); w.moves > maxMoves || steps/maxStretches > w.limits.Steps {
			w.stop(Livelock, w.entry.Func.Span, "It has not ended after %d moves and %d steps.", w.moves, steps)
			break
		}
		w.advance()
	}
	if w.err == nil && (choices.misfit || slices.ContainsFunc(schedule[min(choices.made, len(schedule)):], isPositive)) {
		w.err = fmt.Errorf("the schedule %v does not fit this program with these arguments and flags", schedule)
	}
	if w.err != nil {
		return nil, w.err
	}
	report := &Report{Coverage: Replayed, Problems: w.problems, Story: w.story.lines()}
	for _, problem := range w.problems {
		problem.Story, problem.Schedule = report.Story, schedule
	}
	if w.outcome != nil {
		report.Outcomes = append(report.Outcomes, w.outcome)
	}
	return report, nil
}

func isPositive(n int) bool { return n > 0 }
