package reference_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
)

var update = flag.Bool("update", false, "refresh the snapshots")

var ample = state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory}

func program(t *testing.T, source string) (p *core.Program, main *core.Func) {
	t.Helper()
	result, err := compile.Source(t.Context(), "test.ml", []byte(source), compile.Options{Entries: []string{"main"}, Naive: true})
	if err != nil {
		t.Fatal(err)
	}
	return result.Program, result.Program.Entry("main").Func
}

func number(n state.Word) state.Supplier {
	return state.SupplyFunc(func(_ state.Heap, into []state.Word) error {
		into[0] = n
		return nil
	})
}

// finish runs main, answers each request with unit, and shows the result or the error.
func finish(t *testing.T, m state.Machine, main *core.Func, args state.Supplier) string {
	t.Helper()
	stop, err := m.Start(t.Context(), main, args)
	for err == nil && stop.Request != nil {
		stop, err = m.Resume(t.Context(), nil)
	}
	if err != nil {
		return err.Error()
	}
	return state.Show(m.Heap(), main.Result, stop.Result, 200)
}

func TestLimits(t *testing.T) {
	const (
		spin = "let rec spin n = if n = 0 then 0 else spin (n - 1)\n"
		upto = "let rec upto n = if n = 0 then [] else n :: upto (n - 1)\n"
		full = "the memory limit was reached: more than 100000 bytes of heap and stack"
		over = "the step limit was reached: more than 1000 steps without a wait"
	)
	small, few := state.Limits{Steps: ample.Steps, Memory: 100_000}, state.Limits{Steps: 1000, Memory: ample.Memory}
	for _, c := range []struct {
		name   string
		limits state.Limits
		source string
		want   string
	}{
		{"tail calls keep nothing", small, `let rec even n = n = 0 || odd (n - 1) and odd n = n > 0 && even (n - 1)
			let main () = even 100_000`, "true"},
		{"nor do those in a handler", small, `let rec again n = try if n > 0 then raise Exit else 0 with Exit -> again (n - 1)
			let main () = again 50_000`, "0"},
		{"garbage is free", small, upto + `let rec churn n = if n = 0 then 0 else churn (n - List.length (upto 100) / 100)
			let main () = churn 500`, "0"},
		{"sharing is counted once", small, `let main () = let s = String.make 50_000 'x' in
			List.length (List.init 300 (fun _ -> s))`, "300"},
		{"frames count", small, `let rec deep n = 1 + deep (n + 1)  let main () = deep 0`, full},
		{"data counts", small, `let rec grow l = grow (0 :: l)  let main () : int = try grow [] with _ -> 0`, full},
		{"a huge string is not made", small, `let main () = String.length (String.make 900_000_000 'x')`, full},
		{"deep recursion", ample, `let rec deep n = if n = 0 then 0 else 1 + deep (n - 1)  let main () = deep 200_000`, "200000"},

		{"steps run out", few, spin + "let main () = try spin 1000 with _ -> 0", over},
		{"a wait renews them", few, spin + "let main () = for _ = 1 to 9 do Flow.sleep (Time.millis (spin 100)) done", "()"},
		{"printing does not", few, spin + "let main () = for _ = 1 to 9 do print_int (spin 100) done", over},
		{"each global has its own", few, spin + "let a = spin 150  let b = spin 150  let main () = a + b + spin 150", "0"},
		{"a result is charged as a tree", few, `type t = L | N of t * t
			let rec double n t = if n = 0 then t else double (n - 1) (N (t, t))  let main () = double 60 L`, over},
		{"overflow passes handlers", ample, spin + "let main () = try max_int + 1 + spin 1 with _ -> 0",
			"integer overflow: the result does not fit in 64 bits"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, main := program(t, c.source)
			if got := finish(t, reference.New(p, c.limits, nil), main, nil); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestStepsAreWeightsAndCharges(t *testing.T) {
	p, main := program(t, `let rec pad n = if n = 0 then "" else "ab" ^ pad (n - 1)  let main n = pad n`)
	m := reference.New(p, ample, nil)
	finish(t, m, main, number(3))
	// Four calls of pad, three concatenations, and six bytes handed over.
	if want := main.Weight + 4*main.Callees()[0].Weight + (2 + 4 + 6) + 6; m.Steps() != want {
		t.Errorf("took %d steps, want %d", m.Steps(), want)
	}
}

func TestMemo(t *testing.T) {
	for _, c := range []struct {
		name, source string
		calls        int64 // of f that miss the table
	}{
		{"by value", `let rec f n = if n < 2 then n else f (n - 1) + f (n - 2)  let main () = f 50`, 51},
		{"dropped after the outermost", `let rec f n = if n < 2 then n else f (n - 1) + f (n - 2)  let main () = f 9 + f 9`, 20},
		{"one node", `let rec f n l = if n = 0 then 0 else f (n - 1) l + f (n - 1) l  let main () = f 5 [ 1 ]`, 6},
		{"equal nodes", `let rec f n l = if n = 0 then 0 else f (n - 1) (n :: l) + f (n - 1) (n :: l)  let main () = f 5 []`, 63},
		{"literals", `let rec f n s = if n = 0 then String.length s else f (n - 1) "a" + f (n - 1) "a"  let main () = f 5 ""`, 6},
		{"not exceptions", `let rec f n : int = if n = 0 then raise Exit else try f (n - 1) with Exit -> f (n - 1)
			let main () = try f 5 with Exit -> 0`, 63},
	} {
		p, main := program(t, c.source)
		f := main.Callees()[0]
		f.Memo = true
		m := reference.New(p, ample, nil)
		if finish(t, m, main, nil); m.Steps() != main.Weight+c.calls*f.Weight {
			t.Errorf("%s: took %d steps, want %d calls of %d after %d", c.name, m.Steps(), c.calls, f.Weight, main.Weight)
		}
	}
}

func TestMapsAgreeWithLists(t *testing.T) {
	for _, order := range []string{"compare", "fun a b -> compare (a + 1) (b + 1)"} {
		p, main := program(t, `module M = Map.Make (struct type t = int let compare = `+order+` end)
			let main () =
			  let keys = List.init 1201 (fun i -> i * 1237 mod 1201) in
			  let full = List.fold_left (fun m k -> M.add k (-k) m) M.empty keys in
			  let without test = List.fold_left (fun m k -> if test k then M.remove k m else m) full keys in
			  let entries n = List.init n (fun k -> (k, -k)) in
			  [ M.bindings (without (fun k -> k >= 40)) = entries 40; M.is_empty (without (fun _ -> true));
			    M.bindings full = entries 1201; List.for_all (fun k -> M.find k full = -k) keys ]`)
		if got := finish(t, reference.New(p, ample, nil), main, nil); got != "[true; true; true; true]" {
			t.Errorf("ordered by %s: got %s", order, got)
		}
	}
}

func TestAnExceptionKeepsItsStack(t *testing.T) {
	p, main := program(t, `let rec dive n = if n = 0 then raise Exit else 1 + dive (n - 1)
		let main () = try dive 100 with Not_found -> 0`)
	_, err := reference.New(p, ample, nil).Start(t.Context(), main, nil)
	e, ok := errors.AsType[*state.Exception](err)
	if !ok || e.Stack.Places[0].Span.Text() != "raise Exit" || len(e.Stack.Places)+e.Stack.Omitted != 102 {
		t.Errorf("got %+v", e)
	}
}

func TestTheHost(t *testing.T) {
	p, main := program(t, `external ask : int -> int = "ask"
		let logged = Debug.log "once"; 100
		let rec total n = if n = 0 then logged else (try ask n with Not_found -> 20) + total (n - 1)
		let main n = total n`)
	ctx, m := t.Context(), reference.New(p, ample, nil)
	expect := func(service core.Service, stop state.Stop, err error) {
		t.Helper()
		if err != nil || stop.Request == nil || stop.Request.Service != service {
			t.Fatalf("got %+v and %v", stop, err)
		}
	}
	stop, err := m.Start(ctx, main, number(2))
	expect(core.Log, stop, err)
	stop, err = m.Resume(ctx, nil)
	expect(core.Task, stop, err)

	refusal := errors.New("no")
	if _, err := m.Resume(ctx, state.SupplyFunc(func(state.Heap, []state.Word) error { return refusal })); !errors.Is(err, refusal) {
		t.Fatalf("got %v, want the supplier's error", err)
	}
	stop, err = m.Resume(ctx, number(3))
	expect(core.Task, stop, err)

	saved, steps := m.Save(), m.Steps() // which holds only ints, and so fits any heap
	m = reference.New(p, ample, nil)
	cut := state.Snapshot{Entry: main, Threads: []state.SavedThread{{Called: main, Frames: saved.Threads[0].Frames[:1]}}}
	if _, ok := errors.AsType[*state.Fault](m.Restore(ctx, func(state.Heap) (state.Snapshot, error) { return cut, nil })); !ok {
		t.Error("a snapshot that ends at a call was restored")
	}
	restore := func() {
		t.Helper()
		err := m.Restore(ctx, func(state.Heap) (state.Snapshot, error) { return saved, nil })
		if err != nil || m.Steps() != steps {
			t.Fatalf("restored at %d steps of %d: %v", m.Steps(), steps, err)
		}
	}
	restore()
	if _, err := m.Resume(ctx, number(0)); err == nil {
		t.Error("a restored run went on without its globals")
	}
	stop, err = m.Start(ctx, main, number(1))
	expect(core.Log, stop, err)
	stop, err = m.Resume(ctx, nil)
	expect(core.Task, stop, err)
	restore()
	stop, err = m.Throw(ctx, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		into[0] = h.Construct(p.Exn, core.NotFoundTag, nil)
		return nil
	}))
	if err != nil || stop.Result != 123 {
		t.Errorf("got %+v and %v, want 123", stop, err)
	}
	if _, err := m.Resume(ctx, nil); err == nil {
		t.Error("a run that had ended was resumed")
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(line []byte) (int, error) {
	f(line)
	return len(line), nil
}

func TestCancellingEndsALoop(t *testing.T) {
	p, main := program(t, `let rec forever () : int = forever ()  let main () = forever ()`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m := reference.New(p, ample, writerFunc(func([]byte) { cancel() }))
	if _, err := m.Start(ctx, main, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAMatchWithNoArmIsAFault(t *testing.T) {
	main := &core.Func{Result: core.UnitType, Body: &core.Block{Result: &core.Match{Subject: core.Unit{}}}}
	p := &core.Program{Exn: core.NewExn(), Entries: []*core.Entry{{Name: "main", Func: main}}}
	p.Seal()
	_, err := reference.New(p, ample, nil).Start(t.Context(), main, nil)
	if fault, ok := errors.AsType[*state.Fault](err); !ok || fault.Cause != state.Malformed {
		t.Errorf("got %v", err)
	}
}

func TestTrace(t *testing.T) {
	const file = "testdata/trace.txt"
	p, main := program(t, `external note : int list -> unit = "note"
		let rec fib n = if n < 2 then n else fib (n - 1) + 2 * fib (n - 2)
		let main n =
		  let r = try fib n / (n - 2) with Division_by_zero -> 7 in
		  note [ r ];
		  String.length "a string that is much too long to show"
		  + fib (r - 7) + String.length (string_of_int n ^ "and another one after it")`)
	var trace strings.Builder
	finish(t, reference.New(p, ample, &trace), main, number(2))
	if *update {
		if err := os.WriteFile(file, []byte(trace.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(file); err != nil || trace.String() != string(want) {
		t.Errorf("it differs from %s (error: %v):\n%s", file, err, &trace)
	}
}
