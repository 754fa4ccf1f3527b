package vm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

var generous = state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory}

// build compiles source, and memoises just the functions that are named.
func build(t testing.TB, source string, memoised ...string) *bytecode.Program {
	t.Helper()
	options := compile.Options{Entries: []string{"main"}, Naive: true}
	result, err := compile.Source(t.Context(), "test.ml", []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range result.Program.Funcs {
		f.Memo = slices.Contains(memoised, f.Name)
	}
	code, err := bytecode.Compile(result.Program)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func mainOf(p *bytecode.Program) *core.Func { return p.Core.Entry("main").Func }

func words(values ...int64) state.Supplier {
	return state.SupplyFunc(func(_ state.Heap, into []state.Word) error {
		for i := range into {
			into[i] = state.Word(values[i])
		}
		return nil
	})
}

// answer replies to a task with twice its argument, or with Not_found if that is negative, and to all else with unit.
func answer(ctx context.Context, p *bytecode.Program, m state.Machine, stop state.Stop, argument state.Word) (state.Stop, error) {
	if stop.Request.Result != core.IntType {
		return m.Resume(ctx, nil)
	}
	if n := int64(argument); n >= 0 {
		return m.Resume(ctx, words(2*n))
	}
	return m.Throw(ctx, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		into[0] = h.Construct(p.Core.Exn, core.NotFoundTag, nil)
		return nil
	}))
}

// play runs main, and returns how it ended and its steps. At each wait it moves the run to the next of the machines.
func play(t *testing.T, p *bytecode.Program, args state.Supplier, machines ...state.Machine) (string, int64) {
	t.Helper()
	ctx, m, codec := t.Context(), machines[0], state.NewCodec(p.Core)
	stop, err := m.Start(ctx, mainOf(p), args)
	var argument state.Word
	for waits := 1; err == nil && stop.Request != nil; stop, err = answer(ctx, p, m, stop, argument) {
		argument = m.Args()[0] // which a snapshot does not keep
		if stop.Request.Service.Waits() && len(machines) > 1 {
			saved := codec.AppendSnapshot(nil, m.Heap(), m.Save())
			m, waits = machines[waits%len(machines)], waits+1
			load := func(h state.Heap) (state.Snapshot, error) { return codec.ReadSnapshot(h, saved) }
			_, _ = m.Start(ctx, mainOf(p), args) // for its globals
			if err := m.Restore(ctx, load); err != nil {
				t.Fatal(err)
			}
		}
	}
	var stack state.Stack
	if fault, ok := errors.AsType[*state.Fault](err); ok {
		stack = fault.Stack
	} else if exception, ok := errors.AsType[*state.Exception](err); ok {
		stack = exception.Stack
	} else if err == nil {
		return state.Show(m.Heap(), mainOf(p).Result, stop.Result, 1000), m.Steps()
	}
	outcome := err.Error()
	for _, call := range stack.Calls() {
		outcome += fmt.Sprintf(", in %s at line %d", call.Func, call.Span.Position().Line)
	}
	return outcome, m.Steps()
}

func cramped(p *bytecode.Program, limits state.Limits, nursery int) *vm.Machine {
	m := vm.New(p, limits)
	m.SetNursery(nursery)
	return m
}

// Each program's last line gives the outcome of main 20. Functions whose names begin with memo_ are memoised.
func TestPrograms(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/programs.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			source, want, _ := strings.Cut(string(file.Data), "\n=> ")
			p := build(t, source, slices.DeleteFunc(strings.Fields(source), func(word string) bool {
				return !strings.HasPrefix(word, "memo_")
			})...)
			_, wantSteps := play(t, p, words(20), reference.New(p.Core, generous, nil))
			for name, machines := range map[string][]state.Machine{
				"alone":        {vm.New(p, generous)},
				"cramped":      {cramped(p, generous, 1)},
				"restored":     {cramped(p, generous, 7), cramped(p, generous, 1)},
				"taking turns": {vm.New(p, generous), reference.New(p.Core, generous, nil)},
			} {
				for range 2 {
					if got, steps := play(t, p, words(20), machines...); got != strings.TrimSpace(want) || steps != wantSteps {
						t.Errorf("%s: got %s in %d steps, want %s in %d", name, got, steps, want, wantSteps)
					}
				}
			}
		})
	}
}

// Every operator meets every awkward operand, in a register and as a constant on either side.
func TestOperators(t *testing.T) {
	sweep := func(kind string, operators, literals []string, operands []int64) {
		for _, operator := range operators {
			expressions := []string{fmt.Sprintf("%s x y", operator)}
			for _, k := range literals {
				expressions = append(expressions, fmt.Sprintf("%s x (%s)", operator, k), fmt.Sprintf("%s (%s) y", operator, k))
			}
			for _, e := range expressions {
				if strings.ContainsAny(operator, "<=>") { // as a condition, on either side of which a jump may lie
					expressions = append(expressions, fmt.Sprintf("(%s || x = y) && (%[1]s && which > 0 || which < 0)", e))
				}
			}
			source := fmt.Sprintf("let main which (x : %s) (y : %[1]s) =", kind)
			for i, e := range expressions {
				source += fmt.Sprintf(" if which = %d then %s else", i, e)
			}
			p := build(t, source+" raise Exit")
			ours, theirs := vm.New(p, generous), reference.New(p.Core, generous, nil)
			for which, e := range expressions {
				for i, x := range operands {
					for j, y := range operands {
						if which > 0 && i != j {
							continue
						}
						got, err := ours.Start(t.Context(), mainOf(p), words(int64(which), x, y))
						want, wantErr := theirs.Start(t.Context(), mainOf(p), words(int64(which), x, y))
						bothNaN := kind == "float" &&
							math.IsNaN(math.Float64frombits(got.Result)) && math.IsNaN(math.Float64frombits(want.Result))
						if got.Result != want.Result && !bothNaN || fmt.Sprint(err) != fmt.Sprint(wantErr) {
							t.Errorf("%s of %#x and %#x: got %#x, %v; want %#x, %v", e, x, y, got.Result, err, want.Result, wantErr)
						}
					}
				}
			}
		}
	}
	comparisons := "( = );( <> );( < );( <= );( > );( >= );compare"
	integers := []int64{0, 1, -1, 2, 3, 7, -7, 63, 64, 1 << 31, 1<<32 - 1, 1 << 32, 3037000500, -3037000500,
		math.MaxInt64 - 1, math.MaxInt64, math.MinInt64 + 1, math.MinInt64}
	sweep("int", strings.Split(comparisons+";( + );( - );( * );( / );( mod );( land );( lor );( lxor );( lsl );( lsr );"+
		"( asr );Int.wrapping_add;Int.wrapping_sub;Int.wrapping_mul", ";"),
		strings.Fields(strings.Trim(fmt.Sprint(integers), "[]")), integers)

	var floats []int64
	for _, x := range []float64{0, math.Copysign(0, -1), 5e-324, 1.5, -1.5, math.Nextafter(1.5, 2), math.MaxFloat64,
		math.Inf(1), math.Inf(-1), math.NaN()} {
		floats = append(floats, int64(math.Float64bits(x)))
	}
	sweep("float", strings.Split(comparisons+";( +. );( -. );( *. );( /. )", ";"),
		[]string{"0.", "-0.", "1.5", "-1.5", "max_float", "1e999", "-1e999", "nan"}, floats)
}

func TestStepLimitIsExact(t *testing.T) {
	p := build(t, `let rec count n = if n = 0 then [] else string_of_int n :: count (n - 1)
		let main n = List.filter (fun s -> s <> "17") (count n)`)
	want, steps := play(t, p, words(3000), vm.New(p, generous))
	if got, _ := play(t, p, words(3000), vm.New(p, state.Limits{Steps: steps, Memory: generous.Memory})); got != want {
		t.Errorf("with just enough steps: %s", got)
	}
	for _, limit := range []int64{1, steps / 3, steps / 2, steps - 1} {
		limits := state.Limits{Steps: limit, Memory: generous.Memory}
		got, taken := play(t, p, words(3000), vm.New(p, limits))
		_, wantTaken := play(t, p, words(3000), reference.New(p.Core, limits, nil))
		if !strings.HasPrefix(got, "the step limit") || taken != wantTaken {
			t.Errorf("with %d steps: %s after %d, want a fault after %d", limit, got, taken, wantTaken)
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	limits := state.Limits{Steps: state.DefaultSteps, Memory: 1 << 20}
	for name, c := range map[string]struct {
		source       string
		fits, passes int64
	}{
		"list":   {`let main n = List.length (List.init n succ)`, 20_000, 70_000},
		"stack":  {`let rec main n = if n = 0 then 0 else 1 + main (n - 1)`, 50_000, 140_000},
		"string": {`let main n = String.length (String.make n 'x')`, 900_000, 1 << 20},
		"doubling": {`let rec grow s n = if n = 0 then String.length s else grow (s ^ s) (n - 1)
			let main n = grow "x" n`, 19, 21},
		"memo": {`let rec memo n = if n < 2 then 1 else 1 + memo (n / 2) + memo (n - 1) mod 7
			let main n = memo n`, 9_000, 50_000},
		"global": {`let table = Array.make 100_000 0 let main n = Array.length (Array.make n table)`, 9_000, 40_000},
		"garbage": {`let rec spin k n = if k = 0 then 0 else spin (k - min 1 (List.length (List.init n succ))) n
			let main n = spin 50 n`, 15_000, 70_000},
		"dead stack": {`let rec deep n = if n = 0 then 0 else 1 + deep (n - 1)
			let main n = let d = deep 50_000 in d + String.length (String.make n 'x')`, 900_000, 1 << 20},
		"dead variable": {`let rec size s n = if n = 0 then String.length s else size s (n - 1)
			let main n = let s = String.make n 'x' in if n > 0 then size s 1 + size (String.make n 'y') 1 else size s 2`,
			900_000, 1 << 20},
	} {
		p := build(t, c.source, "memo")
		m := vm.New(p, limits)
		if got, _ := play(t, p, words(c.passes), m); !strings.HasPrefix(got, "the memory limit was reached") {
			t.Errorf("%s of %d: %s", name, c.passes, got)
		}
		if _, err := m.Start(t.Context(), mainOf(p), words(c.fits)); err != nil {
			t.Errorf("%s of %d: %v", name, c.fits, err)
		}
	}
}

// However small the limit, a run ends properly: with its answer or with that fault.
func TestTinyMemoryLimits(t *testing.T) {
	p := build(t, `external ask : int -> int = "ask"
		let names = List.init 9 string_of_int
		let main n = String.concat "" (List.map (fun name -> name ^ string_of_int (ask n)) names)`)
	for limit := int64(1); limit < 3000; limit += 13 {
		got, _ := play(t, p, words(2), vm.New(p, state.Limits{Steps: generous.Steps, Memory: limit}))
		if got != `"041424344454647484"` && (limit > 2500 || !strings.HasPrefix(got, "the memory limit was reached")) {
			t.Errorf("with %d bytes: %s", limit, got)
		}
	}
}

// With a collection at every other call, scanning the whole stack each time would take hours.
func TestDeepRecursion(t *testing.T) {
	p := build(t, `let rec upto i n = if i > n then [] else i :: upto (i + 1) n
		let rec sum = function [] -> 0 | x :: rest -> x + sum rest
		let main n = sum (upto 1 n)`)
	if got, _ := play(t, p, words(1_000_000), cramped(p, generous, 4)); got != "500000500000" {
		t.Error(got)
	}
}

// A lateContext is cancelled once it has been asked so many times.
type lateContext struct {
	context.Context
	asks int
}

func (c *lateContext) Err() error {
	if c.asks--; c.asks < 0 {
		return context.Canceled
	}
	return nil
}

func TestContextEndsARun(t *testing.T) {
	for _, source := range []string{
		`let rec main n = if n = 0 then 0 else main (0 - n)`,
		`let rec ping n = if n = 0 then 0 else pong n and pong n = if n = 0 then 1 else ping n let main n = ping n`,
		`let rec main n = if n = 0 then 0 else main (n - 1) + main (n - 1)`,
		`let rec grow l = if l = [] then 0 else grow (1 :: l) let main n = if n = 0 then 0 else grow [n]`,
	} {
		p := build(t, source)
		m := vm.New(p, generous)
		for asks := range 40 {
			if _, err := m.Start(&lateContext{t.Context(), asks}, mainOf(p), words(100)); !errors.Is(err, context.Canceled) {
				t.Fatalf("%s: %v", source, err)
			}
		}
		if got, _ := play(t, p, words(0), m); got != "0" {
			t.Errorf("%s, afterwards: %s", source, got)
		}
	}
}

func TestFailedSupplierLeavesTheRequest(t *testing.T) {
	p := build(t, `external ask : int -> int = "ask" let main n = let l = List.init n succ in ask n + List.length l`)
	m, refusal := vm.New(p, generous), errors.New("refused")
	if _, err := m.Start(t.Context(), mainOf(p), words(5)); err != nil {
		t.Fatal(err)
	}
	refuse := state.SupplyFunc(func(state.Heap, []state.Word) error { return refusal })
	if _, err := m.Resume(t.Context(), refuse); !errors.Is(err, refusal) {
		t.Fatal(err)
	}
	if stop, err := m.Resume(t.Context(), words(10)); err != nil || stop.Result != 15 {
		t.Fatal(stop, err)
	}
	if _, err := m.Resume(t.Context(), words(10)); err == nil {
		t.Error("a run that had ended took an answer")
	}
}

func TestRestore(t *testing.T) {
	const rest = `
		external ask : int -> int = "ask"
		let rec sum n = if n = 0 then ask 0 else n + sum (n - 1)
		let main n = let total = sum n in total + List.length table`
	restore := func(p *bytecode.Program, damage func(*state.Snapshot)) (*vm.Machine, error) {
		m := vm.New(p, generous)
		stop, err := m.Start(t.Context(), mainOf(p), words(3))
		for err == nil && !stop.Request.Service.Waits() {
			stop, err = answer(t.Context(), p, m, stop, m.Args()[0])
		}
		if err != nil {
			t.Fatal(err)
		}
		saved := m.Save()
		damage(&saved)
		return m, m.Restore(t.Context(), func(state.Heap) (state.Snapshot, error) { return saved, nil })
	}
	logging := build(t, `let table = Debug.log "making the table"; List.init 4 succ`+rest)
	m, err := restore(logging, func(*state.Snapshot) {})
	if err != nil {
		t.Fatal(err)
	}
	if stop, err := m.Resume(t.Context(), words(100)); err != nil || stop.Result != 110 {
		t.Error(stop, err)
	}

	for name, damage := range map[string]func(*state.Snapshot){
		"no wait":       func(s *state.Snapshot) { s.Threads[0].Frames = s.Threads[0].Frames[:2] },
		"past the wait": func(s *state.Snapshot) { s.Threads[0].Frames = append(s.Threads[0].Frames, s.Threads[0].Frames...) },
		"no such site":  func(s *state.Snapshot) { s.Threads[0].Frames[1].Site = 9 },
		"few values":    func(s *state.Snapshot) { s.Threads[0].Frames[1].Values = nil },
	} {
		_, err := restore(logging, damage)
		if fault, ok := errors.AsType[*state.Fault](err); !ok || fault.Cause != state.Malformed {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestPoolComputesGlobalsOnce(t *testing.T) {
	p := build(t, `external ask : int -> int = "ask" [@@pure]
		let names = List.init (ask 50) string_of_int
		let main n = List.nth names n ^ "!"`)
	pool := vm.NewPool(p, generous)
	if got, _ := play(t, p, words(99), pool.Get()); got != `"99!"` {
		t.Fatal(got)
	}
	var group sync.WaitGroup
	for n := range int64(8) {
		group.Go(func() {
			for range 100 {
				m := pool.Get()
				stop, err := m.Start(t.Context(), mainOf(p), words(n))
				if err != nil || stop.Request != nil || string(m.Heap().Bytes(stop.Result)) != fmt.Sprint(n, "!") {
					t.Error(stop, err)
				}
				pool.Put(m)
			}
		})
	}
	group.Wait()
}

// Each run finds in its heap and its stack what a run of the other program left there.
func TestProgramsShareSpareMemory(t *testing.T) {
	var group sync.WaitGroup
	for source, want := range map[string]string{
		`let main n = List.fold_left ( + ) 0 (List.map (fun i -> -i) (List.init n Fun.id))`:                         "-1799970000",
		`let main n = List.length (List.filter (( = ) "ab") (List.init n (fun i -> String.sub "abc" 0 (i mod 3))))`: "20000",
	} {
		p := build(t, source)
		pool := vm.NewPool(p, generous)
		group.Go(func() {
			for range 10 {
				m := pool.Get()
				if stop, err := m.Start(t.Context(), mainOf(p), words(60_000)); fmt.Sprint(int64(stop.Result)) != want {
					t.Errorf("got %d and %v, want %s", int64(stop.Result), err, want)
				}
				pool.Put(m)
			}
		})
	}
	group.Wait()
}

const rule = `type order = { cents : int; items : int; country : string; member : bool }
	let main o = (o.country = "NZ" || o.country = "AU") && (o.cents > 10_000 || o.member) && o.items < 50`

type order struct {
	t      *core.Type
	fields [4]state.Word
}

func (o *order) Supply(h state.Heap, into []state.Word) error {
	o.fields = [...]state.Word{500, 3, state.NewText(h, "AU"), 1}
	into[0] = h.Construct(o.t, 0, o.fields[:])
	return nil
}

func TestCallDoesNotAllocate(t *testing.T) {
	p := build(t, rule)
	ctx, m, main := t.Context(), vm.New(p, generous), mainOf(p)
	input := &order{t: main.Vars[0].Type}
	if allocations := testing.AllocsPerRun(1000, func() {
		if stop, err := m.Start(ctx, main, input); err != nil || stop.Result != 1 {
			t.Fatal(stop, err)
		}
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkRule(b *testing.B) {
	p := build(b, rule)
	ctx, pool, main := context.Background(), vm.NewPool(p, generous), mainOf(p)
	input := &order{t: main.Vars[0].Type}
	for b.Loop() {
		m := pool.Get()
		if _, err := m.Start(ctx, main, input); err != nil {
			b.Fatal(err)
		}
		pool.Put(m)
	}
}
