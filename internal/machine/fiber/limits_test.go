package fiber_test

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

func TestLimits(t *testing.T) {
	small := state.Limits{Steps: 3_000_000, Memory: 12 << 20}
	for body, want := range map[string]string{
		`for _ = 1 to 10_000 do go ignore done`:                                                      "=> ()",
		`for _ = 0 to 10_000 do go ignore done`:                                                      "more than 10000 fibers",
		`ignore (Stm.make (String.make 1_048_576 'x'))`:                                              "=> ()",
		`Stm.(atomic (fun () -> set (make "") (String.make 1_048_577 'x')))`:                         "more than 1048576 bytes",
		`ignore (Stm.at table (String.make 1025 'k'))`:                                               "more than 1024 bytes",
		`Stm.(atomic (fun () -> for i = 1 to 256 do modify (at table (string_of_int i)) succ done))`: "=> ()",
		`Stm.(atomic (fun () -> for i = 0 to 256 do set (at table (string_of_int i)) 1 done))`:       "more than 256 shared",
		`let rec nest () : unit = scope nest in nest ()`:                                             "memory limit",
		`let rec pile () : unit = on_undo ignore; pile () in pile ()`:                                "memory limit",
		`let rec spin () : unit = Stm.atomic ignore; spin () in spin ()`:                             "step limit",
		// Attempts that are abandoned count against the limit.
		`let v = Stm.make 0 in go (fun () -> Stm.(atomic (fun () -> for _ = 1 to 10_000 do ignore (get v) done; retry ())));
		for _ = 1 to 1000 do Stm.(atomic (fun () -> modify v succ)); join (fork ignore) done`: "step limit",
	} {
		p := compileScript(t, body)
		for _, m := range []state.Threaded{reference.New(p.Program, small, nil), vm.New(p.code, small)} {
			if got, _ := p.play(t, m); !strings.Contains(got, want) {
				t.Errorf("%s, on %T: got %s, want %s", body, m, got, want)
			}
		}
	}
}

func TestWhatIsDroppedIsFreed(t *testing.T) {
	p := compileScript(t, `
		let v = Stm.make "" in
		Stm.atomic (fun () -> for i = 1 to 100_000 do try Stm.set v (string_of_int i) with E -> () done);
		for i = 1 to 20_000 do ignore (race (fun () -> Stm.make (String.make 100 'x')) (fun () -> nap 1; v)) done`)
	if got, _ := p.play(t, vm.New(p.code, state.Limits{Steps: 1e8, Memory: 256 << 10})); got != "=> ()" {
		t.Error(got)
	}
}

func TestTenThousandFibersFitIn20MB(t *testing.T) {
	p := compileScript(t, `let v = Stm.make false in
		for _ = 1 to 5000 do go (fun () -> nap 1); go (fun () -> Stm.(atomic (fun () -> check (get v)))) done`)
	inUse := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	before := inUse()
	w := p.alone(t, vm.New(p.code, limits), nil, "main")
	if used, fibers := int64(inUse()-before), len(slices.Collect(w.Fibers())); used > 20e6 || fibers != 10_001 {
		t.Errorf("%d fibers take %d bytes", fibers, used)
	}
}

func TestAPollingLoopComesBackToItsFingerprint(t *testing.T) {
	p := compileScript(t, `let rec poll () : unit = ignore (timeout (Time.days 1) (fun () -> act "poll")); poll () in poll ()`)
	w := p.alone(t, vm.New(p.code, limits), nil, "main")
	loose, exact, ids := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for range 5 {
		loose[string(w.Fingerprint(nil, p.codec, fiber.Order))] = true
		exact[string(w.Fingerprint(nil, p.codec, fiber.Names))] = true
		task := slices.Collect(w.Waits())[0]
		ids[task.ID] = true
		must(t, w.Answer(t.Context(), task, nil))
		if err := w.Answer(t.Context(), task, nil); !errors.Is(err, fiber.ErrNotPending) {
			t.Errorf("a second answer: %v", err)
		}
		must(t, w.Advance(t.Context()))
	}
	if len(loose) != 1 || len(exact) != 5 || len(ids) != 5 {
		t.Errorf("%d states, %d with names, and %d IDs", len(loose), len(exact), len(ids))
	}
}

func TestAFailureKeepsItsPlaceAcrossAnUndo(t *testing.T) {
	p := compile(t, `let deep () = raise E
		let main () = step "a"; fst (Flow.both (fun () -> deep () + 1) ignore)`)
	machines := p.machines()
	w := p.alone(t, machines[1], nil, "main")
	for i := 0; !w.Ended(); i++ {
		w.restore(t, machines[i%2], w.Save(nil, p.codec))
		must(t, w.Answer(t.Context(), slices.Collect(w.Waits())[0], nil))
		must(t, w.Advance(t.Context()))
	}
	calls := w.Outcome().Exception.Stack.Calls()
	if len(calls) < 2 || calls[0].Func != "deep" || calls[len(calls)-1].Func != "main" {
		t.Errorf("got\n%s", w.Outcome().Exception.Stack.Render())
	}
}

// busy has a bit of everything in its snapshots.
const busy = `let v = Stm.make [1] in
	step "a";
	go (fun () -> Stm.(atomic (fun () -> check (get v = [] || get (at table "k") > 1))));
	ignore (race (fun () -> protect ~finally:(fun () -> act "z") (fun () -> step "b"; nap 1))
	  (fun () -> commit (fun () -> step "c")));
	Stm.(atomic (fun () -> set (at table "k") 1));
	act "bad"`

// snapshots returns the bodies of busy's, less their checksums.
func snapshots(t testing.TB, p program) (bodies [][]byte) {
	w := p.world(vm.New(p.code, limits), fiber.Options{Interleave: true})
	for err := w.start(t.Context(), "main"); !w.Ended(); err = w.nudge(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		saved := w.Save(nil, p.codec)
		bodies = append(bodies, saved[:len(saved)-crc32.Size])
	}
	return bodies
}

// nudge moves a run that has not ended, somehow.
func (w *world) nudge(ctx context.Context) error {
	if ready := w.Ready(); len(ready) > 0 {
		return w.Step(ctx, ready[0])
	}
	for wait := range w.Waits() {
		if wait.External.Name == "act" && w.argument(wait) == "bad" {
			return w.fail(ctx, wait)
		}
		return w.Answer(ctx, wait, nil)
	}
	w.Cancel()
	return nil
}

// survive restores a body as if its checksum were right, and runs whatever is accepted. It may do anything but crash.
func survive(ctx context.Context, p program, m state.Threaded, body []byte) (accepted bool) {
	w := p.world(m, fiber.Options{Interleave: true, Labels: true})
	err := w.Restore(ctx, p.codec, binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body)))
	accepted = err == nil
	for steps := 0; err == nil && !w.Ended() && steps < 200; steps++ {
		for f := range w.Fibers() {
			f.Stack()
		}
		w.Save(nil, p.codec)
		err = w.nudge(ctx)
	}
	if err == nil {
		w.ending()
	}
	return accepted
}

func TestAlteredSnapshotsCrashNothing(t *testing.T) {
	p := compileScript(t, busy)
	machines, accepted := p.machines(), 0
	for i, body := range snapshots(t, p) {
		for at := 36 + i%3; at < len(body); at += 3 {
			for j, change := range []byte{1, 255, 2} {
				altered := slices.Clone(body)
				if altered[at] += change; survive(t.Context(), p, machines[(at+j)%2], altered) {
					accepted++
				}
			}
		}
	}
	if accepted == 0 {
		t.Error("no altered snapshot got as far as a machine")
	}
}

func FuzzRestore(f *testing.F) {
	p := compileScript(f, busy)
	for _, body := range snapshots(f, p) {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, m := range p.machines() {
			survive(t.Context(), p, m, body)
		}
	})
}
