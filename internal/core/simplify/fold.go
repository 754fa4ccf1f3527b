package simplify

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
)

// fold returns the value of a primitive on literals, as the machines would compute it. One that would raise or fault
// is left to do so when it runs.
func fold(fn *core.Func, e *core.Primitive) core.Expr {
	if text, ok := e.Args[0].(core.String); ok && e.Op == core.StringLength {
		return core.Int(len(text))
	}
	if !e.Type.Scalar() {
		return e
	}
	var buffer [3]prim.Word
	words := buffer[:0]
	for _, arg := range e.Args {
		switch arg.(type) {
		case core.Bool, core.Char, core.Int, core.Float:
			words = append(words, prim.WordOf(arg))
		default:
			return e
		}
	}
	word, err := prim.Scalar(e.Op, fn.TypeOf(e.Args[0]).Kind, words)
	if err != nil {
		return e
	}
	return prim.LiteralOf(e.Type.Kind, word)
}
