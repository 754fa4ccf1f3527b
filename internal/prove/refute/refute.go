// Package refute looks for an input that makes a law false, by running the law on the bytecode machine.
//
// It tries every small input first, and then seeded random ones that favour the program's own literals and their
// neighbours. A failing input is shrunk until no simpler one nearby fails. Functions that a law quantifies over, and
// the host's own, are answered by tables that grow as they are asked. Every budget counts work and not time, so the
// outcome is the same on every machine.
package refute

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

// The budgets for one law.
const (
	smallCases  = 3_000
	randomCases = 7_000
	maxWeight   = 40         // of a small input
	maxSize     = 24         // of a random one
	caseSteps   = 2_000_000  // on the machine, for one input
	lawSteps    = 50_000_000 // for all
	maxRequests = 1_000      // for one input
)

// A Tester runs the laws of one program.
type Tester struct {
	machine *vm.Machine
	sizes   sizes
}

// New returns a tester for laws that were flattened for testing.
func New(program *core.Program) (*Tester, error) {
	code, err := bytecode.Compile(program)
	if err != nil {
		return nil, err
	}
	machine := vm.New(code, state.Limits{Steps: caseSteps, Memory: state.DefaultMemory})
	return &Tester{machine, measure(program.Types)}, nil
}

// An Outcome is what testing found.
type Outcome struct {
	Cases    int // on which the law came to a result
	Relevant int // those of them that met its hypotheses

	Counterexample Example // nil if there is none
	Erring         Example // an input on which the law ends in Error instead; nil if there is none
	Error          string
}

// Search tests a law. The error is the context's.
func (tr *Tester) Search(ctx context.Context, law *flatten.Law) (*Outcome, error) {
	t := tr.begin(ctx, law)
	if t == nil {
		return &Outcome{}, nil
	}
	t.work = 100 * smallCases
	tried := 0
	for weight := 0; weight <= maxWeight; weight++ {
		if !t.enumerate(t.types, weight, nil, func(args []Value) bool { tried++; return t.try(args) && tried < smallCases }) {
			break
		}
	}
	// A law with few inputs has seen them all, unless a function's answers can vary too.
	for i := 0; i < randomCases && (t.asks || t.infinite() || tried == smallCases) && t.going(); i++ {
		t.drawn, t.said, t.size = t.drawn[:0], t.said[:0], 1+i*maxSize/randomCases
		args := make([]Value, len(t.types))
		for n, typ := range t.types {
			args[n] = t.draw(typ, t.size)
		}
		t.try(args)
	}
	return &t.outcome, context.Cause(ctx)
}

// Confirm returns the counterexample that the first failing one of these lists of arguments shrinks to, or nil.
func (tr *Tester) Confirm(ctx context.Context, law *flatten.Law, suggestions [][]Value) (Example, error) {
	t := tr.begin(ctx, law)
	if t == nil {
		return nil, nil
	}
	for _, args := range suggestions {
		if !t.try(args) {
			break
		}
	}
	return t.outcome.Counterexample, context.Cause(ctx)
}

// A trial is the testing of one law.
type trial struct {
	*Tester
	generator
	ctx     context.Context
	law     *flatten.Law
	types   []*core.Type // of the arguments
	asks    bool         // the law may ask the host for something
	size    int          // of the answers to draw
	steps   int64
	outcome Outcome
}

// begin returns nil if the law has no input to run on.
func (tr *Tester) begin(ctx context.Context, law *flatten.Law) *trial {
	t := &trial{Tester: tr, ctx: ctx, law: law, generator: generator{sizes: tr.sizes, random: rand.New(rand.NewPCG(1, 2))}}
	for _, p := range law.Claim.Params() {
		t.types = append(t.types, p.Type)
	}
	if slices.ContainsFunc(t.types, tr.sizes.empty) {
		return nil
	}
	seen := map[*core.Func]bool{law.Claim: true}
	for queue := []*core.Func{law.Claim}; len(queue) > 0; queue = queue[1:] {
		reach := func(fn *core.Func) {
			if !seen[fn] {
				seen[fn], queue = true, append(queue, fn)
			}
		}
		queue[0].Body.Walk(func(e core.Expr) {
			core.Calls(e, func(call *core.Call) { reach(call.Func) })
			core.Operands(e, func(a core.Atom) {
				if t.add(a); isGlobal(a) {
					reach(a.(*core.Global).Init)
				}
			})
			_, request := e.(*core.Request)
			t.asks = t.asks || request
		})
	}
	slices.Sort(t.ints)
	t.ints = slices.Compact(t.ints)
	return t
}

func isGlobal(a core.Atom) bool {
	_, ok := a.(*core.Global)
	return ok
}

// infinite reports whether there are inputs that enumeration cannot reach, or may not have.
func (t *trial) infinite() bool {
	return t.work < 0 || slices.ContainsFunc(t.types, func(typ *core.Type) bool {
		return typ.Find(func(part *core.Type) bool {
			branching := slices.ContainsFunc(part.Cases, func(c core.Case) bool { return len(c.Fields) > 0 })
			return branching || part.Kind > core.BoolKind && part.Kind != core.TupleKind && part.Kind != core.VariantKind
		}) != nil
	})
}

func (t *trial) going() bool {
	return t.outcome.Counterexample == nil && t.steps < lawSteps && t.ctx.Err() == nil
}

// An input is the law's arguments, and then the host's answers in the order in which they were first asked for.
type input []slot

type slot struct {
	typ      *core.Type
	value    Value
	external *core.External // nil for an argument
}

type verdict uint8

const (
	held verdict = iota
	failed
	raised
	overflowed
	gaveUp
)

type result struct {
	verdict verdict
	input   input      // with just the answers that were used
	asked   []question // one for each of them
	err     error
}

// A question is a request's arguments.
type question struct {
	external *core.External
	ml       string
	json     []byte
}

// try runs the law on args, and reports whether to go on.
func (t *trial) try(args []Value) bool {
	in := make(input, len(args))
	for i, v := range args {
		in[i] = slot{typ: t.types[i], value: v}
	}
	switch got := t.run(in, true); got.verdict {
	case held:
		if t.outcome.Cases++; t.law.Premise == nil || t.call(t.law.Premise, got.input, false).verdict == held {
			t.outcome.Relevant++
		}
	case failed:
		t.outcome.Cases++
		t.outcome.Relevant++
		t.outcome.Counterexample = t.describe(t.run(t.shrink(got.input, failed), false))
	case raised, overflowed:
		if t.outcome.Erring == nil {
			if got = t.run(t.shrink(got.input, got.verdict), false); got.err != nil {
				t.outcome.Erring, t.outcome.Error = t.describe(got), got.err.Error()
			}
		}
	}
	return t.going()
}

func (t *trial) run(in input, draw bool) result { return t.call(t.law.Claim, in, draw) }

// call runs entry. When the input has no answer left for a request, it draws one, or else gives the simplest.
func (t *trial) call(entry *core.Func, in input, draw bool) result {
	r := result{input: slices.Clip(in[:len(t.types)]), verdict: gaveUp}
	unused := slices.Clone(in[len(t.types):])
	stop, err := t.machine.Start(t.ctx, entry, supply(r.input...))
	for requests := 0; err == nil && stop.Kind != state.Returned; requests++ {
		// Any answer is possible from a task, but not from a clock, and there is no scheduler here.
		x := stop.Request
		if t.steps += 100; requests == maxRequests || x == nil || x.Service > core.SleepUntil || t.Tester.sizes.empty(x.Result) {
			t.steps += t.machine.Steps()
			return r
		}
		if x.Result == core.UnitType {
			stop, err = t.machine.Resume(t.ctx, nil)
			continue
		}
		q := t.ask(stop)
		at := slices.IndexFunc(r.asked, func(old question) bool { return old.external == x && old.ml == q.ml })
		if at < 0 || x.Service != core.Function {
			answer := slot{x.Result, t.least(x.Result), x}
			if i := slices.IndexFunc(unused, func(s slot) bool { return s.external == x }); i >= 0 {
				answer = unused[i]
				unused = slices.Delete(unused, i, i+1)
			} else if draw {
				answer.value = t.draw(x.Result, t.size)
			}
			at, r.asked, r.input = len(r.asked), append(r.asked, q), append(r.input, answer)
		}
		stop, err = t.machine.Resume(t.ctx, supply(r.input[len(t.types)+at]))
	}
	t.steps += t.machine.Steps()
	fault, isFault := errors.AsType[*state.Fault](err)
	_, isException := errors.AsType[*state.Exception](err)
	switch r.err = err; {
	case err == nil && stop.Result != 0:
		r.verdict = held
	case err == nil:
		r.verdict = failed
	case isException:
		r.verdict = raised
	case isFault && (fault.Cause == state.Overflow || fault.Cause == state.DecimalOverflow):
		r.verdict = overflowed
	default:
		t.steps += caseSteps // which the machine has not counted if it gave up in a top-level value
	}
	return r
}

func supply(slots ...slot) state.Supplier {
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		for i, s := range slots {
			into[i] = build(h, s.typ, s.value)
		}
		return nil
	})
}

func (t *trial) ask(stop state.Stop) question {
	x, h := stop.Request, t.machine.Heap()
	q := question{external: x}
	var ml []string
	for i, arg := range t.machine.Args() {
		shown := show(h, x.Params[i], arg)
		ml, q.json = append(ml, shown.ML), append(append(q.json, ','), shown.JSON...)
		t.steps += int64(len(shown.ML))
	}
	q.ml = strings.Join(ml, ", ")
	return q
}
