package cost_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/bound"
	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

var (
	firstSeed = flag.Uint64("first", 0, "the first seed of the soundness test")
	seeds     = flag.Uint64("seeds", 200, "how many programs it tries")
)

// A certified program stays within its bound on every input, however its run ends, and at every wait on the way.
func TestCertifiedProgramsKeepTheirBounds(t *testing.T) {
	certified, runs := 0, 0
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		source, params := generate(seed)
		result, err := compile.Source(t.Context(), "random.ml", []byte(source), compile.Options{Entries: []string{"main"}})
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, source)
		}
		p := result.Program
		if p.Entry("main").Cost.Verdict == core.Uncertified {
			continue
		}
		certified++
		code, err := bytecode.Compile(p)
		if err != nil {
			t.Fatal(err)
		}
		m := bound.Watch(vm.New(code, state.Limits{Steps: 300_000, Memory: 32 << 20}), p, p.Entry("main"))
		random := rand.New(rand.NewPCG(seed, 1))
		for _, size := range []int{0, 1, 2, 3, 8, 13, 30, 61} {
			args := make([]string, len(params))
			for i, param := range params {
				args[i] = input(random, param, size>>(random.IntN(4)/3*3))
			}
			text := "[" + strings.Join(args, ",") + "]"
			if runs++; !staysWithinBound(t, m, p, text, random, size) {
				t.Errorf("seed %d: %d steps against a bound of %d, %s, on %.300s\n%s",
					seed, m.Steps(), m.Tally.Steps(), p.Entry("main").Cost.Exact(), text, source)
				break
			}
		}
	}
	t.Logf("%d of %d programs were certified, and run %d times", certified, *seeds, runs)
	if uint64(certified) < *seeds/4 || uint64(certified) == *seeds {
		t.Error("the programs do not lie on both sides of the line")
	}
}

func staysWithinBound(t *testing.T, m *bound.Watched, p *core.Program, args string, random *rand.Rand, size int) bool {
	supply := func(text string, types ...*core.Type) state.Supplier {
		return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
			return jsonmap.ReadArgs(h, types, []byte(text), into)
		})
	}
	main := p.Entry("main").Func
	stop, err := m.Start(t.Context(), main, supply(args, main.ParamTypes()...))
	for requests := 0; err == nil && stop.Request != nil && requests < 500 && m.Steps() <= m.Tally.Steps(); requests++ {
		reply := "null"
		switch stop.Request.Name {
		case "ask":
			reply = input(random, 'l', random.IntN(size+1))
		case "poll":
			reply = []string{"true", "false"}[min(1, random.IntN(size+1))]
		}
		stop, err = m.Resume(t.Context(), supply(reply, stop.Request.Result))
	}
	if wrong, ok := errors.AsType[*jsonmap.Error](err); ok {
		t.Fatal(wrong)
	}
	// A charge that was refused is one that the run would have taken.
	if fault, ok := errors.AsType[*state.Fault](err); ok && fault.Cause == state.StepLimit {
		return fault.Limit < m.Tally.Steps()
	}
	return m.Steps() <= m.Tally.Steps()
}
