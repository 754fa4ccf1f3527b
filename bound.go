package tarry

import (
	"context"
	"math"

	"github.com/tarry/tarry/internal/bound"
	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/machine/state"
)

// Bound returns the most steps that a call with this argument can take, without making the call. It takes time in
// proportion to the argument's size, and saturates at math.MaxInt64.
//
// It reports false if the entry is uncertified, if its bound also depends on how often it waits or on what its tasks
// answer, or if Call would refuse the argument.
func (f *Func[In, Out]) Bound(in In) (steps int64, ok bool) {
	var tally *bound.Tally
	err := state.NewArena(math.MaxInt64).Build(func(h state.Heap) error {
		args := make([]state.Word, f.entry.Func.Arity)
		err := f.argument.Build(context.Background(), new(bridge.Copier), h, &in, args)
		if err == nil {
			tally = bound.Measure(f.host.Program, f.entry, h, args)
		}
		return err
	})
	if err != nil || tally == nil || !tally.Final() {
		return 0, false
	}
	return tally.Steps(), true
}
