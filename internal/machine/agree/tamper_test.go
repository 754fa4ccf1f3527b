package agree_test

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/agree"
	"github.com/tarry/tarry/internal/machine/state"
)

// storedBody returns the stored form of a random program, less its checksum. The source is blanked out, so that most
// of the bytes mean something.
func storedBody(t testing.TB, seed uint64) []byte {
	p := mustCompile(t, "random.ml", agree.Generate(seed, agree.Whole))
	for _, x := range p.Externals {
		x.Span.File = nil
	}
	for _, f := range p.Funcs {
		f.Span.File = nil
		f.Body.Walk(func(e core.Expr) {
			switch e := e.(type) {
			case *core.Call:
				e.Place = nil
			case *core.Primitive:
				e.Place = nil
			case *core.Request:
				e.Place = nil
			case *core.Raise:
				e.Place = nil
			}
		})
	}
	stored, _ := p.MarshalBinary()
	return stored[:len(stored)-crc32.Size]
}

// survive loads a body as if its checksum were right, and runs whatever Load accepts. It may do anything but crash.
func survive(t *testing.T, body []byte) (loaded bool) {
	p, err := core.Load(binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body)))
	if err != nil {
		return false
	}
	main := p.Entry("main")
	if main == nil {
		return true
	}
	few := state.Limits{Steps: 20_000, Memory: 1 << 20}
	for _, m := range []state.Machine{references(p, few)(), vms(t, p, few, 64)()} {
		stop, err := m.Start(t.Context(), main.Func, nil)
		for requests := 0; err == nil && stop.Request != nil && requests < 100; requests++ {
			x := stop.Request
			if x.Service.Waits() {
				state.NewCodec(p).AppendSnapshot(nil, m.Heap(), m.Save())
			}
			argument := state.AppendValues(nil, m.Heap(), x.Params, m.Args())
			stop, err = m.Resume(t.Context(), state.SupplyFunc(func(h state.Heap, into []state.Word) error {
				if x.Result == core.UnitType {
					into[0] = 0
					return nil
				}
				return state.ReadValues(h, []*core.Type{x.Result}, argument, into)
			}))
		}
	}
	return true
}

func TestAlteredProgramsCrashNothing(t *testing.T) {
	accepted := 0
	for seed := *first; seed < *first+max(1, *seeds/10); seed++ {
		body, random := storedBody(t, seed), rand.New(rand.NewPCG(seed, 0))
		for range 150 {
			altered := slices.Clone(body)
			altered[random.IntN(len(altered))] += byte(random.IntN(7) - 3)
			if survive(t, altered) {
				accepted++
			}
		}
	}
	if accepted == 0 {
		t.Error("no altered program got as far as a machine")
	}
}

func FuzzLoadAndRun(f *testing.F) {
	f.Add(storedBody(f, 0))
	f.Fuzz(func(t *testing.T, body []byte) { survive(t, body) })
}
