package prim

import (
	"math"

	"github.com/tarry/tarry/internal/core"
)

// WordOf returns the word of a scalar literal.
func WordOf(literal core.Atom) Word {
	switch literal := literal.(type) {
	case core.Bool:
		return Bool(bool(literal))
	case core.Char:
		return Word(literal)
	case core.Int:
		return Word(literal)
	case core.Float:
		return math.Float64bits(float64(literal))
	}
	return 0
}

// LiteralOf returns the literal for the word of a scalar.
func LiteralOf(kind core.Kind, word Word) core.Atom {
	switch kind {
	case core.BoolKind:
		return core.Bool(word != 0)
	case core.CharKind:
		return core.Char(word)
	case core.IntKind:
		return core.Int(word)
	case core.FloatKind:
		return core.Float(math.Float64frombits(word))
	}
	return core.Unit{}
}
