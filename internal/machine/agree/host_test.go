package agree_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

var limits = state.Limits{Steps: 300_000, Memory: state.DefaultMemory}

// A maker returns a new machine for one program.
type maker func() state.Machine

func references(p *core.Program, limits state.Limits) maker {
	return func() state.Machine { return reference.New(p, limits, nil) }
}

// vms makes bytecode machines that collect after so many words, or as they see fit if that is zero.
func vms(t *testing.T, p *core.Program, limits state.Limits, nursery int) maker {
	t.Helper()
	code, err := bytecode.Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	return func() state.Machine {
		m := vm.New(code, limits)
		if nursery > 0 {
			m.SetNursery(nursery)
		}
		return m
	}
}

// A transcript is all that a host sees of a run.
type transcript struct {
	events  string // each request, and then the result or the failure
	output  string // what was printed
	steps   int64  // zero if the run was cut short by a limit, which leaves it unspecified
	stack   string // of the failure
	limited bool
	failed  bool
}

// maxMoves is how many of a run's waits move it to another machine.
const maxMoves = 25

// run runs main on a machine of the first maker's. If there are more makers, then at each wait it saves the run,
// and carries on in a new machine from the next of them.
func run(t *testing.T, p *core.Program, makers ...maker) transcript {
	t.Helper()
	var events, output strings.Builder
	codec, main, m := state.NewCodec(p), p.Entry("main").Func, makers[0]()
	stop, err := m.Start(t.Context(), main, nil)
	for moves := 0; err == nil && stop.Request != nil; {
		x := stop.Request
		shown := state.Show(m.Heap(), x.Params[0], stop.Args[0], 1<<16)
		fmt.Fprintln(&events, x.Name, shown)
		if x.Service == core.Print {
			output.Write(m.Heap().Bytes(stop.Args[0]))
		}
		argument := state.AppendValues(nil, m.Heap(), x.Params, stop.Args)
		if x.Service.Waits() && len(makers) > 1 && moves < maxMoves {
			saved := codec.AppendSnapshot(nil, m.Heap(), m.Save())
			moves++
			m = makers[moves%len(makers)]()
			if err := m.Restore(t.Context(), func(h state.Heap) (state.Snapshot, error) {
				return codec.ReadSnapshot(h, saved)
			}); err != nil {
				t.Fatalf("restoring at wait %d: %v", moves, err)
			}
		}
		switch {
		case x.Service >= core.Sleep:
			stop, err = m.Resume(t.Context(), nil)
		case crc32.ChecksumIEEE([]byte(shown))%7 == 0:
			stop, err = m.Throw(t.Context(), state.SupplyFunc(func(h state.Heap, into []state.Word) error {
				into[0] = h.Construct(p.Exn, core.TaskUnknownTag, []state.Word{state.NewText(h, x.Name)})
				return nil
			}))
		default:
			stop, err = m.Resume(t.Context(), state.SupplyFunc(func(h state.Heap, into []state.Word) error {
				return state.ReadValues(h, x.Params, argument, into)
			}))
		}
	}

	result := transcript{output: output.String(), steps: m.Steps(), failed: err != nil}
	if fault, ok := errors.AsType[*state.Fault](err); ok {
		if fault.Cause == state.Malformed {
			t.Fatalf("%v\n%s", err, fault.Stack.Render())
		}
		if result.limited = fault.Cause != state.Overflow; result.limited {
			result.steps = 0
		} else {
			result.stack = fault.Stack.Render()
		}
	} else if exception, ok := errors.AsType[*state.Exception](err); ok {
		result.stack = exception.Stack.Render()
	} else if err != nil {
		t.Fatal(err)
	}
	if err != nil {
		events.WriteString(err.Error())
	} else {
		events.WriteString(state.Show(m.Heap(), main.Result, stop.Result, 1<<16))
	}
	result.events = events.String()
	return result
}

// sameText reports the first line at which two texts differ.
func sameText(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\n(the end)", "\n"), strings.Split(want+"\n(the end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s: line %d is\n\t%.300s\nand should be\n\t%.300s", what, i+1, gotLines[i], wantLines[i])
		}
	}
}

func same(t *testing.T, what string, got, want transcript) {
	t.Helper()
	sameText(t, what, got.events, want.events)
	sameText(t, what+", stack", got.stack, want.stack)
	if got.steps != want.steps {
		t.Fatalf("%s: took %d steps, and should take %d", what, got.steps, want.steps)
	}
}
