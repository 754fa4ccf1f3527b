package tarry_test

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry"
)

const booking = `
external rate : unit -> int = "rate" [@@pure]
external reserve : string -> int -> int = "reserve" [@@retry 2] [@@timeout "5s"]
external vote : string -> int = "vote" [@@signal]
let fee = rate ()
let main rooms =
  let numbers = List.map (fun room -> try reserve room fee with Task_failed (_, why) -> - String.length why) rooms in
  Flow.sleep (Time.hours 1);
  let first = vote "ann" in
  let second = vote "bo" in
  numbers @ [first; second; 100 / vote "ann"]`

var bookingOptions = tarry.Options{
	Tasks: tarry.Tasks{"rate": tarry.Task(func(context.Context, struct{}) (int, error) { return 30, nil })},
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startBooking(t testing.TB, rooms ...string) *tarry.Process {
	t.Helper()
	p, err := compile(t, booking, bookingOptions).Start(t.Context(), "main", rooms)
	must(t, err)
	return p
}

func save(t testing.TB, p *tarry.Process) []byte {
	t.Helper()
	saved, err := p.MarshalBinary()
	must(t, err)
	return saved
}

// moved returns p as it is restored elsewhere, by a program that was compiled anew.
func moved(t *testing.T, p *tarry.Process) *tarry.Process {
	t.Helper()
	restored, err := compile(t, "(* a new comment *)"+booking, bookingOptions).Restore(save(t, p))
	must(t, err)
	if !slices.EqualFunc(p.Pending(), restored.Pending(), func(a, b tarry.Wait) bool {
		return a.ID == b.ID && a.Key == b.Key && a.Name == b.Name && a.Due.Equal(b.Due)
	}) {
		t.Fatalf("it waited for %+v, and now waits for %+v", p.Pending(), restored.Pending())
	}
	return restored
}

func TestProcessMovesAtEveryWait(t *testing.T) {
	ctx, p := t.Context(), moved(t, startBooking(t, "blue", "\xff"))
	var arguments struct {
		Room string
		Fee  int
	}
	first := p.Pending()[0]
	must(t, first.Args(&arguments))
	if first.Kind != tarry.TaskWait || first.Retry != 2 || first.Timeout != 5*time.Second || arguments.Fee != 30 {
		t.Fatalf("got %+v with %+v", first, arguments)
	}
	must(t, p.Signal(ctx, "vote", "bo", 2))
	must(t, p.Signal(ctx, "vote", "ann", 1))
	must(t, p.Resume(ctx, first.ID, 12))

	p = moved(t, p)
	second := p.Pending()[0]
	must(t, second.Args(&arguments))
	if arguments.Room != "\xff" || second.Key == first.Key {
		t.Fatalf("got %+v with %+v", second, arguments)
	}
	must(t, p.Fail(ctx, second.ID, errors.New("full")))

	p = moved(t, p)
	sleep := p.Pending()[0]
	if sleep.Kind != tarry.SleepWait || time.Until(sleep.Due).Round(10*time.Minute) != time.Hour {
		t.Fatalf("got %+v", sleep)
	}
	must(t, p.Resume(ctx, sleep.ID, nil))
	must(t, p.Signal(ctx, "vote", "cy", 9))

	p = moved(t, p)
	if err := p.Result(nil); !errors.Is(err, tarry.ErrWaiting) || p.Pending()[0].Kind != tarry.SignalWait {
		t.Fatalf("got %v with %+v", err, p.Pending())
	}
	must(t, p.Signal(ctx, "vote", "ann", 4))

	var result []int
	must(t, moved(t, p).Result(&result))
	if want := []int{12, -4, 1, 2, 25}; !reflect.DeepEqual(result, want) || p.Pending() != nil {
		t.Errorf("got %v, want %v", result, want)
	}
}

func TestRefusalsLeaveAProcessAsItWas(t *testing.T) {
	ctx, p := t.Context(), startBooking(t, "blue")
	before, id := save(t, p), p.Pending()[0].ID
	ended, cancel := context.WithCancel(ctx)
	cancel()
	for want, err := range map[string]error{
		"not waiting for that": p.Resume(ctx, "other", 1),
		"needs an integer":     p.Resume(ctx, id, "1"),
		"too large for an int": p.Resume(ctx, id, uint64(1<<63)),
		"found null":           p.Resume(ctx, id, nil),
		"context canceled":     p.Resume(ended, id, 1),
		"needs a cause":        p.Fail(ctx, id, nil),
		"never waits for":      p.Signal(ctx, "veto", "", 1),
		`the value of "vote"`:  p.Signal(ctx, "vote", "ann", true),
		"expected a pointer":   p.Pending()[0].Args(1),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if !slices.Equal(save(t, p), before) {
		t.Error("the process changed")
	}
	must(t, p.Resume(ctx, id, 1))
	if err := p.Resume(ctx, id, 1); !errors.Is(err, tarry.ErrNotPending) {
		t.Errorf("a second delivery: %v", err)
	}
}

func TestProcessThatFails(t *testing.T) {
	ctx, p := t.Context(), startBooking(t)
	for _, key := range []string{"ann", "ann", "bo"} {
		must(t, p.Signal(ctx, "vote", key, 0))
	}
	resumed := p.Resume(ctx, p.Pending()[0].ID, nil)
	_, saving := p.MarshalBinary()
	for _, err := range []error{resumed, p.Result(nil), saving} {
		if raised, ok := errors.AsType[*tarry.Exception](err); !ok || raised.Name != "Division_by_zero" {
			t.Errorf("got %v", err)
		}
	}
}

func TestCancel(t *testing.T) {
	p := startBooking(t, "blue")
	must(t, p.Cancel(t.Context()))
	if err := moved(t, p).Result(nil); !errors.Is(err, tarry.ErrCancelled) || p.Pending() != nil {
		t.Errorf("got %v with %v", err, p.Pending())
	}
}

func TestUnreadSignalsAreLimited(t *testing.T) {
	options := bookingOptions
	options.MaxMemory = 100_000
	p, err := compile(t, booking, options).Start(t.Context(), "main", []string{})
	must(t, err)
	key := strings.Repeat("k", 60_000)
	must(t, p.Signal(t.Context(), "vote", key, 1))
	if err := p.Signal(t.Context(), "vote", key, 1); err == nil || !strings.Contains(err.Error(), "memory limit") {
		t.Errorf("got %v", err)
	}
}

func TestRestoreRefusals(t *testing.T) {
	saved := save(t, startBooking(t, "blue"))
	other := compile(t, strings.Replace(booking, "100", "101", 1), bookingOptions)
	if _, err := other.Restore(saved); !errors.Is(err, tarry.ErrOtherProgram) {
		t.Errorf("another program: %v", err)
	}
	program := compile(t, booking, bookingOptions)
	if _, err := program.Restore(saved[:len(saved)-1]); !errors.Is(err, tarry.ErrDamaged) {
		t.Errorf("cut short: %v", err)
	}
	saved[4]++
	if _, err := program.Restore(saved); !errors.Is(err, tarry.ErrVersion) {
		t.Errorf("a later version: %v", err)
	}
}

// These files hold a program and one of its processes in version 1 of their formats. They are never rewritten.
func TestVersion1StillResumes(t *testing.T) {
	code, err := os.ReadFile("testdata/booking.v1.program")
	must(t, err)
	saved, err := os.ReadFile("testdata/booking.v1.process")
	must(t, err)
	program, err := tarry.Load(code, tarry.Options{Tasks: bookingOptions.Tasks, Unbounded: true})
	must(t, err)
	p, err := program.Restore(saved)
	must(t, err)
	for _, reply := range []any{13, nil, 1, 4} {
		must(t, p.Resume(t.Context(), p.Pending()[0].ID, reply))
	}
	var result []int
	must(t, p.Result(&result))
	if want := []int{12, 13, 1, 2, 25}; !slices.Equal(result, want) {
		t.Errorf("got %v, want %v", result, want)
	}
}

// FuzzRestore gives each input a right checksum. A process that is accepted must be safe to use.
func FuzzRestore(f *testing.F) {
	program, p := compile(f, booking, bookingOptions), startBooking(f, "blue", "red")
	must(f, p.Signal(f.Context(), "vote", "ann", 1))
	saved := save(f, p)
	for i := range len(saved) - crc32.Size {
		changed := slices.Clone(saved[:len(saved)-crc32.Size])
		changed[i] ^= byte(i % 3)
		f.Add(changed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := program.Restore(binary.LittleEndian.AppendUint32(slices.Clip(data), crc32.ChecksumIEEE(data)))
		if err != nil {
			return
		}
		save(t, p)
		for _, wait := range p.Pending() {
			if wait.Kind == tarry.TaskWait {
				must(t, p.Resume(t.Context(), wait.ID, 1))
			}
		}
	})
}
