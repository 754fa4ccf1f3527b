package agree_test

import (
	"testing"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/agree"
	"github.com/tarry/tarry/internal/machine/state"
)

// A generated program knows everything but its host's replies, so specialising it mixes the known and the unknown.
func TestResidualProgramsAgree(t *testing.T) {
	limits := state.Limits{Steps: 2_000_000, Memory: 32 << 20}
	test := func(t *testing.T, source string) {
		p := mustCompile(t, "random.ml", source)
		want := run(t, p, vms(t, p, limits, 0))
		result, err := compile.Specialize(t.Context(), p, p.Entry("main"), nil, compile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		residual := result.Program
		if err := core.Check(residual); err != nil {
			t.Fatal(err)
		}
		if got := run(t, residual, vms(t, residual, limits, 0)); !got.limited && !want.limited {
			sameText(t, "the residual program", got.events, want.events)
		}
	}
	eachProgram(t, agree.Whole, test)
	eachProgram(t, agree.Concurrent, test)
}
