package fiber_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

// Each holds a good deal, in another way, and changes a little of it at each of many waits.
var hoarders = map[string]string{
	"a map": `module M = Map.Make (Int)
let rec loop m n = if n = 0 then M.cardinal m else loop (M.add (n * 7919 mod 3000) (string_of_int (step n)) m) (n - 1)
let main () = loop (M.of_list (List.init 3000 (fun i -> (i, String.make 20 'x' ^ string_of_int i)))) 300`,
	"a list, amid garbage": `let churn n = List.length (List.init 500 (fun i -> string_of_int (i + n)))
let rec loop l n = if n = 0 then List.length l else loop (string_of_int (churn (step n)) :: List.tl l) (n - 1)
let main () = loop (List.init 10000 string_of_int) 300`,
	"a stack": `let rec down n = if n = 0 then 0 else let s = string_of_int n in let r = down (n - 1) in
  (if n <= 300 then step r else r) + String.length s
let main () = down 8000`,
	"variables": `let rec loop vars n = if n = 0 then Array.length vars else begin
  let x = step n in
  Stm.atomic (fun () -> Stm.set vars.(n * 31 mod 4000) (Stm.make (string_of_int x)));
  loop vars (n - 1) end
let main () = loop (Array.of_list (List.map (fun i -> Stm.make (Stm.make (string_of_int i))) (List.init 4000 Fun.id))) 300`,
	"a stack that grows and shrinks": `let rec walk = function [] -> 0 | s :: rest ->
  let n = if String.length s > 30 then step 1 else 0 in
  if n > 0 && String.length s = 31 then ignore (List.map step [1; 2]);
  n + walk rest + (if n > 0 then step 2 + List.length (List.map (fun i -> if i = 99 then step i else i) (List.init 100 Fun.id)) else 0)
let main () = walk (List.init 4000 (fun i -> String.make (if i mod 50 = 0 then 31 + i mod 3 else 20) 'x'))`,
	"undo entries": `let note i = let s = String.make 20 'x' in Flow.on_undo (fun () -> if i mod 40 = 0 then ignore (step (String.length s)))
let main () : int =
  for i = 1 to 4000 do note i done;
  for i = 1 to 100 do ignore (step i); Flow.scope (fun () -> for j = 1 to i do note j; if j = 70 then ignore (step j) done) done;
  raise Exit`,
	"closed fibers": `let main () =
  let fork i = Flow.on_undo ignore; Flow.fork (fun () -> Flow.on_undo ignore; if i mod 100 = 0 then step i else i) in
  let fibers = Array.of_list (List.map fork (List.init 3000 Fun.id)) in
  for i = 1 to 200 do Flow.cancel fibers.(step i * i mod 3000); ignore (fork i); if i = 195 then Flow.commit ignore done`,
	"waiting fibers": `let main () =
  let gates = Array.init 40 (fun _ -> Stm.make 0) and others = Stm.make [] in
  let pass i = Stm.atomic (fun () -> Stm.check (Stm.get gates.(i mod 40) > 0)) in
  let work i () = match i mod 8 with
    | 0 -> ignore (step i); Stm.atomic (fun () -> Stm.modify gates.(i / 8 mod 40) succ)
    | 1 -> pass i; ignore (step i)
    | 2 -> Flow.on_undo (fun () -> ignore (step i)); Flow.commit (fun () -> ignore (step i))
    | 3 -> Flow.scope (fun () -> ignore (Flow.fork (fun () -> step i)); ignore (step i))
    | 4 -> (try Flow.scope (fun () -> ignore (Flow.fork (fun () -> ignore (step i); raise Exit)); ignore (step i)) with Exit -> ())
    | 5 -> ignore (step i); Flow.cancel (List.nth (Stm.atomic (fun () -> Stm.get others)) (i * 7 mod 39 * 8 + 1 + i mod 5))
    | _ -> ignore (step (String.length (String.make 300 'x' ^ string_of_int (step i)))) in
  let fibers = List.map (fun i -> Flow.on_undo ignore; Flow.fork (work i)) (List.init 320 Fun.id) in
  Stm.atomic (fun () -> Stm.set others fibers);
  for i = 1 to 2 do ignore (step i); Flow.commit ignore done`,
	"fibers": `let main () = List.length (Flow.map ~limit:300 (fun s -> step (String.length s) + String.length s)
  (List.init 300 (fun i -> String.make 200 'x' ^ string_of_int i)))`,
}

type deaf struct{}

func (deaf) Notice(fiber.Event) {}

func (deaf) Ask(context.Context, fiber.Request) (fiber.Reply, error) {
	return fiber.Reply{}, errors.New("nothing is to be asked")
}

// A chained run is saved at each wait, as the durable engine would.
type chained struct {
	t       testing.TB
	program *core.Program
	code    *bytecode.Program
	whole   *state.Codec
	nursery int

	run    *fiber.Run
	codec  *state.Codec
	stored []byte
}

func (c *chained) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *chained) newRun() *fiber.Run {
	m := vm.New(c.code, state.Limits{Steps: state.DefaultSteps, Memory: 64 << 20})
	m.SetNursery(c.nursery)
	return fiber.New(m, c.program, deaf{}, fiber.Options{})
}

func startChained(t testing.TB, source string, nursery int) *chained {
	p := compiletest.Program(t, `external step : int -> int = "step"`+"\n"+source)
	code, err := bytecode.Compile(p)
	c := &chained{t: t, program: p, code: code, whole: state.NewCodec(p), nursery: nursery}
	c.check(err)
	c.run, c.codec = c.newRun(), c.whole.Chained(64<<20)
	c.check(c.run.Start(t.Context(), p.Entry("main").Func, nil))
	c.check(c.run.Advance(t.Context()))
	return c
}

// save returns how many bytes were written.
func (c *chained) save() int {
	link := c.run.Save(nil, c.codec)
	if c.codec.Stored(); !state.IsSegment(link) {
		c.stored = nil
	}
	c.stored = append(c.stored, link...)
	return len(link)
}

func (c *chained) answer(random *rand.Rand) {
	waits := slices.Collect(c.run.Waits())
	reply := state.SupplyFunc(func(_ state.Heap, into []state.Word) error { into[0] = 12345; return nil })
	c.check(c.run.Answer(c.t.Context(), waits[random.IntN(len(waits))], reply))
	c.check(c.run.Advance(c.t.Context()))
}

// A run that shares variables is saved between any two steps, with fibers still ready.
func TestAChainHoldsTheRunAtEveryStep(t *testing.T) {
	t.Parallel()
	c, random := startChained(t, hoarders["waiting fibers"], 512), rand.New(rand.NewPCG(3, 4))
	reply := state.SupplyFunc(func(_ state.Heap, into []state.Word) error { into[0] = 1; return nil })
	for steps := 0; !c.run.Ended(); steps++ {
		if c.save(); steps%8 == 0 {
			c.restore()
		}
		if ready := c.run.Ready(); len(ready) > 0 {
			c.check(c.run.Step(t.Context(), ready[0]))
		} else {
			waits := slices.Collect(c.run.Waits())
			c.check(c.run.Answer(t.Context(), waits[random.IntN(len(waits))], reply))
		}
		if steps == 1200 {
			c.run.Cancel()
		}
	}
}

func TestAChainHoldsFibersThatAreCancelledAndGoOnWaiting(t *testing.T) {
	c := startChained(t, `let main () = for i = 1 to 500 do
  let s = String.make 200 'x' in ignore (Flow.fork (fun () -> Flow.commit (fun () -> step i + String.length s))) done`, 512)
	for _, change := range []func(){func() {}, c.run.Cancel, func() { c.run.Unshield(slices.Collect(c.run.Fibers())[9]) }} {
		change()
		c.save()
		c.restore()
	}
}

// restore returns the run that is stored, which must be the same as the one that was saved.
func (c *chained) restore() (*fiber.Run, *state.Codec) {
	restored, codec := c.newRun(), c.whole.Chained(64<<20)
	c.check(restored.Restore(c.t.Context(), codec, c.stored))
	const all = fiber.Order | fiber.Names
	if !bytes.Equal(restored.Fingerprint(nil, c.whole, all), c.run.Fingerprint(nil, c.whole, all)) {
		c.t.Fatal("the chain holds another run")
	}
	return restored, codec
}

func TestAChainHoldsTheRunAndGrowsByWhatChanged(t *testing.T) {
	for name, source := range hoarders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, random := startChained(t, source, 512), rand.New(rand.NewPCG(1, 2))
			base, written, saves := c.save(), 0, 0
			for c.answer(random); !c.run.Ended(); c.answer(random) {
				if random.IntN(10) == 0 {
					c.run.Save(nil, c.codec) // and that commit meets a conflict
					continue
				}
				if written, saves = written+c.save(), saves+1; len(c.stored) > 3*base {
					t.Fatalf("%d bytes are stored for a run of %d", len(c.stored), base)
				}
				if random.IntN(15) > 0 {
					continue
				}
				if restored, codec := c.restore(); random.IntN(2) == 0 {
					c.run, c.codec = restored, codec
				}
			}
			if t.Logf("%d bytes, then %d a save", base, written/saves); written/saves > base/40 {
				t.Error("that is too much")
			}
		})
	}
}

func TestAChainIsRefusedUnlessItIsWhole(t *testing.T) {
	c, random := startChained(t, hoarders["a stack"], 512), rand.New(rand.NewPCG(1, 2))
	var ends []int
	for range 3 {
		c.save()
		c.answer(random)
		ends = append(ends, len(c.stored))
	}
	flipped := slices.Clone(c.stored)
	flipped[ends[0]+20]++
	for name, stored := range map[string][]byte{
		"a segment is missing": slices.Concat(c.stored[:ends[0]], c.stored[ends[1]:]),
		"the base is missing":  c.stored[ends[0]:],
		"it is cut short":      c.stored[:ends[1]+3],
		"a byte has changed":   flipped,
	} {
		if err := c.newRun().Restore(t.Context(), c.whole, stored); !errors.Is(err, state.ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzSegment puts any bytes in a segment's envelope.
func FuzzSegment(f *testing.F) {
	c := startChained(f, `let main () = let v = Stm.make (String.make 4000 'x') in let a = step 1 in
  Stm.atomic (fun () -> Stm.modify v (fun s -> String.sub s 0 5)); step a + Stm.atomic (fun () -> String.length (Stm.get v))`, 512)
	base := c.save()
	c.answer(rand.New(rand.NewPCG(1, 2)))
	c.save()
	const header = 13
	f.Add(c.stored[base+header : len(c.stored)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		link := append(slices.Clone(c.stored[base:base+header]), body...)
		binary.LittleEndian.PutUint32(link[5:], uint32(len(link)+crc32.Size))
		link = binary.LittleEndian.AppendUint32(link, crc32.ChecksumIEEE(link))
		run, codec := c.newRun(), c.whole.Chained(64<<20)
		if run.Restore(t.Context(), codec, slices.Concat(c.stored[:base], link)) == nil {
			run.Save(nil, codec)
		}
	})
}

func TestASaveLooksOnlyAtWhatChanged(t *testing.T) {
	const items = ` (fun i -> Flow.on_undo ignore; if i >= 20000 then step i else i) (List.init 20200 Fun.id)`
	for _, all := range []string{
		"List.map" + items, "Flow.map ~limit:1" + items, "Flow.map ~limit:5000 step (List.init 5000 Fun.id)",
	} {
		c := startChained(t, `let main () = List.length (`+all+`)`, 1<<16)
		random := rand.New(rand.NewPCG(1, 2))
		for range 20 {
			c.save()
			c.answer(random)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		c.run.Save(nil, c.codec)
		runtime.ReadMemStats(&after)
		if each := (after.TotalAlloc - before.TotalAlloc) / 20000; each > 16 {
			t.Errorf("%d bytes were allocated for each item that has not changed", each)
		}
	}
}
