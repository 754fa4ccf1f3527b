package state_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

func withChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(data), crc32.ChecksumIEEE(data))
}

func reload(t *testing.T, h state.Heap, types []*core.Type, values ...state.Word) (state.Heap, []state.Word, int) {
	t.Helper()
	data, other, loaded := state.AppendValues(nil, h, types, values), newArena(), make([]state.Word, len(values))
	if err := state.ReadValues(other, types, data, loaded); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(state.AppendValues(nil, other, types, loaded), data) {
		t.Error("the values are stored differently the second time")
	}
	return other, loaded, len(data)
}

// These bytes were written by version 1, and must be read by every later one.
const sampleVersion1 = "TRYV\x01\a\x04\u00e9\n\"\x03\x01\x00\x04\x02\x00\x00\x00\x00\x00\x00\xf0?\x00\x00\x00\x00\x00\x00\xd0?\a\x01a\t" +
	"\x01\x04\x01\t\x01\x02\x00\a\x02bc\x05\x00\x04\x06\x02\x00\x01\x06\x00\x02'\x00\x01\x05\x0e\f\x02\x00\x00\x00G}\xbd\xf8"

func TestStoredFormIsStable(t *testing.T) {
	h, types := newArena(), []*core.Type{typeOf(t, "sample")}
	values := []state.Word{parse(t, h, types[0], sampleJSON)}
	want := state.Show(h, types[0], values[0], 1000)
	if got := state.AppendValues(nil, h, types, values); string(got) != sampleVersion1 {
		t.Errorf("stored as %+q", got)
	}
	if err := state.ReadValues(h, types, []byte(sampleVersion1), values); err != nil {
		t.Fatal(err)
	}
	if got := state.Show(h, types[0], values[0], 1000); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLongListsKeepTheirSharedTails(t *testing.T) {
	const length = 50_000
	for _, item := range []string{"int", "string"} {
		h, list := newArena(), typeOf(t, item+" list")
		whole := h.Construct(list, core.NilTag, nil)
		var tails []state.Word
		for i := range length {
			head := state.Word(i)
			if item == "string" || i%1500 == 0 { // the odd string spaces the cells unevenly
				if text := state.NewText(h, fmt.Sprint(i)); item == "string" {
					head = text
				}
			}
			whole = h.Construct(list, core.ConsTag, []state.Word{head, whole})
			tails = append(tails, whole)
		}
		dropped := []int{length - 700, 0, 1, 255, 256, 257, 10_000, length - 1}
		var roots []state.Word
		for _, n := range dropped {
			roots = append(roots, tails[length-1-n])
		}
		other, loaded, _ := reload(t, h, slices.Repeat([]*core.Type{list}, len(roots)), roots...)
		if state.Show(other, list, loaded[1], 1<<20) != state.Show(h, list, whole, 1<<20) {
			t.Errorf("the %s list has changed", item)
		}
		for i, n := range dropped {
			rest := loaded[1]
			for range n {
				rest = other.Field(list, rest, 1)
			}
			if rest != loaded[i] {
				t.Errorf("the %s list no longer shares what follows %d items", item, n)
			}
		}
	}
}

func TestSharingIsKept(t *testing.T) {
	h, tree, numbers := newArena(), typeOf(t, "tree"), typeOf(t, "int Numbers.t")
	text := state.NewText(h, strings.Repeat("x", 1000))
	_, loaded, size := reload(t, h, []*core.Type{tree, core.StringType, core.StringType}, grow(h, tree, 100, true), text, text)
	if size > 1500 || loaded[1] != loaded[2] {
		t.Errorf("a shared tree and string took %d bytes", size)
	}

	entries := make([]state.Word, 2000)
	for i := range entries {
		entries[i] = state.Word(i)
	}
	whole := state.NewMap(h, numbers, entries)
	height, children := h.MapNode(numbers, whole, nil)
	_, _, alone := reload(t, h, []*core.Type{numbers}, whole)
	_, _, both := reload(t, h, []*core.Type{numbers, numbers}, whole, h.NewMapNode(numbers, height, children[1:]))
	if both > alone+100 {
		t.Errorf("one version of a map took %d bytes, and two took %d", alone, both)
	}
}

func TestDeepValueIsStored(t *testing.T) {
	h, tree := newArena(), typeOf(t, "tree")
	other, loaded, _ := reload(t, h, []*core.Type{tree}, grow(h, tree, 200_000, false))
	if size := state.TreeSize(other, tree, loaded[0], 1e9); size != 200_000 {
		t.Errorf("it came back with %d forks", size)
	}
}

func TestEnvelope(t *testing.T) {
	types := []*core.Type{core.IntType}
	good := state.AppendValues(nil, newArena(), types, []state.Word{7})
	for i := range good {
		bad, want := slices.Clone(good), state.ErrDamaged
		if bad[i]++; i == 4 {
			want = state.ErrTooNew
		}
		if err := state.ReadValues(newArena(), types, bad, make([]state.Word, 1)); !errors.Is(err, want) {
			t.Errorf("changing byte %d: %v", i, err)
		}
		if err := state.ReadValues(newArena(), types, good[:i], make([]state.Word, 1)); !errors.Is(err, state.ErrDamaged) {
			t.Errorf("cutting at %d: %v", i, err)
		}
	}
	good[4] = 0
	if err := state.ReadValues(newArena(), types, good, nil); !errors.Is(err, state.ErrTooOld) {
		t.Errorf("version 0: %v", err)
	}
}

func TestIllFormedValues(t *testing.T) {
	for _, c := range []struct{ ml, body, want string }{
		{"bool", "\x00\x02", "a bool is out of range"},
		{"float", "\x00\x01", "cut short"},
		{"int", "\x00\x01\x01", "bytes follow its end"},
		{"int", "\x01", "a type that none can have"},
		{"string", "\x01\xff\xff\xff\xff\x0f", "a length is out of range"},
		{"int array", "\x01\x7f\x00\x00", "a length is out of range"},
		{"tree", "\x00\x03", "not that of a case without fields"},
		{"tree", "\x01\x02", "a tag is out of range"},
		{"tree", "\x01\x01\x00\x01\x00\x00", "points at nothing"},
		{"string option", "\x02\x00\x00\x00", "a value of another type"},
		{"int Numbers.t", "\x01\x00\x04\x04\x00\x02\x00\x00\x00", "out of order"},
		{"int Numbers.t", "\x01\x00\x01\x04\x00\x00", "wrong number of items"},
		{"int Numbers.t", "\x01\x00\x00\x01\x01\x01\x00\x00\x00", "not balanced"},
		{"int Numbers.t", "\x01\x00\x02\x00\x00\x01\x02\x01\x00\x00\x00", "not balanced"},
		{"int Numbers.t", "\x01\x00\x02\x00\x00\x01\x01\x02\x00\x00\x00\x00", "out of order"},
	} {
		data := withChecksum([]byte("TRYV\x01" + c.body))
		err := state.ReadValues(newArena(), []*core.Type{typeOf(t, c.ml)}, data, make([]state.Word, 1))
		if !errors.Is(err, state.ErrDamaged) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s from %q: got %v, want %s", c.ml, c.body, err, c.want)
		}
	}
}

const waitingSource = `
module Names = Map.Make (String)
external ask : int -> int = "ask"
let rec total names = function
  | [] -> ask (Names.cardinal names)
  | name :: rest -> let sum = total (Names.add name [| 1.5 |] names) rest in sum + String.length name + Names.cardinal names
let main () = string_of_int (try total Names.empty ["a"; "bc"; "def"] with Not_found -> 0)
`

// A waitingRun is a machine that has stopped several frames deep.
type waitingRun struct {
	*vm.Machine
	program *core.Program
	codec   *state.Codec
}

func startWaiting(t testing.TB) waitingRun {
	program := compiletest.Program(t, waitingSource)
	code, err := bytecode.Compile(program)
	if err != nil {
		t.Fatal(err)
	}
	m := vm.New(code, state.Limits{Steps: 1e5, Memory: 1 << 20})
	if _, err := m.Start(t.Context(), program.Entry("main").Func, nil); err != nil {
		t.Fatal(err)
	}
	return waitingRun{m, program, state.NewCodec(program)}
}

// finish restores data and answers its request.
func (r waitingRun) finish(t *testing.T, data []byte) (string, error) {
	load := func(h state.Heap) (state.Snapshot, error) {
		s, err := r.codec.ReadSnapshot(h, data)
		if err != nil {
			return s, err
		}
		if _, waits := r.codec.StoppedAt(s.Threads[state.Main]).(*core.Request); !waits {
			err = state.ErrDamaged // a thread may stop elsewhere, and it is the scheduler that knows where it should
		}
		return s, err
	}
	if err := r.Restore(t.Context(), load); err != nil {
		return "", err
	}
	stop, err := r.Resume(t.Context(), state.SupplyFunc(func(_ state.Heap, into []state.Word) error {
		into[0] = 100
		return nil
	}))
	if err != nil {
		return "", err
	}
	return string(r.Heap().Bytes(stop.Result)), nil
}

func TestSnapshot(t *testing.T) {
	r := startWaiting(t)
	if got := r.codec.StoppedAt(r.Save().Threads[state.Main]).(*core.Request).External.Name; got != "ask" {
		t.Errorf("waiting for %s", got)
	}
	data := r.codec.AppendSnapshot(nil, r.Heap(), r.Save())
	if got, err := startWaiting(t).finish(t, data); got != "109" {
		t.Errorf("got %q, %v", got, err)
	}
	other := state.NewCodec(compiletest.Program(t, strings.Replace(waitingSource, "1.5", "2.5", 1)))
	if _, err := other.ReadSnapshot(newArena(), data); !errors.Is(err, state.ErrOtherProgram) {
		t.Errorf("for another program: %v", err)
	}
}

func TestImpossibleStacks(t *testing.T) {
	r := startWaiting(t)
	for want, change := range map[string]func(s *state.Snapshot){
		"last frame is not at a wait": func(s *state.Snapshot) { s.Threads[0].Frames = s.Threads[0].Frames[:len(s.Threads[0].Frames)-1] },
		"follows one that is at": func(s *state.Snapshot) {
			s.Threads[0].Frames = append(s.Threads[0].Frames, s.Threads[0].Frames[len(s.Threads[0].Frames)-1])
		},
		"cannot return to the one":   func(s *state.Snapshot) { s.Threads[0].Frames = s.Threads[0].Frames[1:] },
		"did not start at an entry":  func(s *state.Snapshot) { s.Entry = &core.Func{ID: notAnEntry(r.program)} },
		"step count is out of range": func(s *state.Snapshot) { s.Steps = -1 },
	} {
		s := r.Save()
		change(&s)
		_, err := r.codec.ReadSnapshot(newArena(), r.codec.AppendSnapshot(nil, r.Heap(), s))
		if !errors.Is(err, state.ErrDamaged) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func notAnEntry(p *core.Program) int {
	return slices.IndexFunc(p.Funcs, func(f *core.Func) bool {
		return !slices.ContainsFunc(p.Entries, func(e *core.Entry) bool { return e.Func == f })
	})
}

// FuzzSnapshot gives each body a right checksum. Whatever the decoder accepts must be safe to run.
func FuzzSnapshot(f *testing.F) {
	r := startWaiting(f)
	good := r.codec.AppendSnapshot(nil, r.Heap(), r.Save())
	const headerSize = len("TRYS") + 1 + 32
	header, body := slices.Clip(good[:headerSize]), good[headerSize:len(good)-crc32.Size]
	f.Add(body)
	for i := range body {
		changed := slices.Clone(body)
		changed[i] ^= 2
		f.Add(changed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		_, err := r.finish(t, withChecksum(append(header, body...)))
		if _, fault := errors.AsType[*state.Fault](err); err != nil && !fault && !errors.Is(err, state.ErrDamaged) {
			t.Fatal(err)
		}
	})
}

func FuzzValues(f *testing.F) {
	types := []*core.Type{typeOf(f, "sample")}
	f.Add([]byte(sampleVersion1[:len(sampleVersion1)-crc32.Size]))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, values := newArena(), make([]state.Word, 1)
		if state.ReadValues(h, types, withChecksum(data), values) != nil {
			return
		}
		other, loaded, _ := reload(t, h, types, values...)
		if before, after := state.Show(h, types[0], values[0], 1e4), state.Show(other, types[0], loaded[0], 1e4); before != after {
			t.Fatalf("%s came back as %s", before, after)
		}
	})
}
