package bound_test

import (
	"math"
	"testing"

	"github.com/tarry/tarry/internal/bound"
	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

func TestQuantities(t *testing.T) {
	p := compiletest.Program(t, `
		type line = { sku : string; qty : int; cents : int; tags : string list }
		type order = { id : string; lines : line list }
		let main (order : order) (low : int) (high : int) = ignore order; low + high`)
	entry := p.Entry("main")
	lines := entry.Func.Vars[0].Type.Fields[1].Type
	line := lines.Args[0]
	const args = `[{"id": "12345", "lines": [{"sku": "ab", "qty": 7, "cents": 100, "tags": ["x", "yz"]},
		{"sku": "c", "qty": -4, "cents": 100, "tags": ["w"]}]}, -9223372036854775808, 3]`
	arena, words := state.NewArena(1<<20), make([]state.Word, 3)
	if err := arena.Build(func(h state.Heap) error {
		return jsonmap.ReadArgs(h, entry.Func.ParamTypes(), []byte(args), words)
	}); err != nil {
		t.Fatal(err)
	}

	qty := []core.FieldOf{{Holder: line, Index: 1}}
	integers := []core.Quantity{{Kind: core.Integer, Path: []int{1}}, {Kind: core.Integer, Path: []int{2}}}
	gap := func(low, high int64) core.Quantity {
		return core.Quantity{Kind: core.Gap, Sum: []core.Term{
			{Coefficient: low, Factors: []int{0}}, {Coefficient: high, Factors: []int{1}},
		}}
	}
	for name, c := range map[string]struct {
		quantity core.Quantity
		want     int64 // of twice its square, and one
		final    bool
	}{
		"a length":           {core.Quantity{Kind: core.Size, Path: []int{0, 1}, Of: lines}, 9, true},
		"lists within":       {core.Quantity{Kind: core.Size, Path: []int{0, 1}, Of: line.Fields[3].Type}, 19, true},
		"bytes within":       {core.Quantity{Kind: core.Size, Path: []int{0, 1}, Of: core.StringType}, 99, true},
		"integers within":    {core.Quantity{Kind: core.Magnitudes, Path: []int{0, 1}, Fields: qty}, 243, true},
		"an open gap":        {gap(0, 2), 73, true},
		"a closed gap":       {gap(1, 1), 1, true},
		"a gap past any int": {gap(-1, 1), math.MaxInt64, true},
		"the waits":          {core.Quantity{Kind: core.WaitCount}, 9, false},
		"the largest answer": {core.Quantity{Kind: core.LargestReply}, 51, false},
	} {
		entry.Cost = &core.Certificate{
			Quantities: append(integers[:2:2], c.quantity),
			Terms:      []core.Term{{Coefficient: 2, Factors: []int{2, 2}}, {Coefficient: 1}},
		}
		tally := bound.Measure(p, entry, arena, words)
		for _, size := range []int64{5, 3} {
			tally.Wait()
			tally.Receive(size)
		}
		if tally.Steps() != c.want || tally.Final() != c.final {
			t.Errorf("%s: got %d, final %v; want %d", name, tally.Steps(), tally.Final(), c.want)
		}
	}

	entry.Cost = &core.Certificate{Verdict: core.Uncertified}
	if bound.Measure(p, entry, arena, words) != nil {
		t.Error("an uncertified entry has a tally")
	}
}
