package simplify

import (
	"math"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
)

// fold returns the value of a primitive on literals, as the machines would compute it. One that would raise or fault
// is left to do so when it runs.
func fold(e *core.Primitive) core.Expr {
	if text, ok := e.Args[0].(core.String); ok && e.Op == core.StringLength {
		return core.Int(len(text))
	}
	if !e.Type.Scalar() {
		return e
	}
	var buffer [3]uint64
	words := buffer[:0]
	var kind core.Kind
	for _, arg := range e.Args {
		var word uint64
		switch arg := arg.(type) {
		case core.Bool:
			kind, word = core.BoolKind, prim.Bool(bool(arg))
		case core.Char:
			kind, word = core.CharKind, uint64(arg)
		case core.Int:
			kind, word = core.IntKind, uint64(arg)
		case core.Float:
			kind, word = core.FloatKind, math.Float64bits(float64(arg))
		default:
			return e
		}
		words = append(words, word)
	}
	word, err := prim.Scalar(e.Op, kind, words)
	if err != nil {
		return e
	}
	switch e.Type.Kind {
	case core.BoolKind:
		return core.Bool(word != 0)
	case core.CharKind:
		return core.Char(word)
	case core.FloatKind:
		return core.Float(math.Float64frombits(word))
	}
	return core.Int(word)
}
