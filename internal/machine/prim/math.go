package prim

import (
	"math"

	"github.com/tarry/tarry/internal/core"
)

// Math returns the body of FloatMath2, or that of FloatMath1 with an operand to spare. It is nil for an unknown name.
func Math(op core.Op, name string) func(x, y float64) float64 {
	if op == core.FloatMath2 {
		return math2(name)
	}
	if f := math1(name); f != nil {
		return func(x, _ float64) float64 { return f(x) }
	}
	return nil
}

// math1 returns the function of one operand that C's math.h gives that name, or else nil.
func math1(name string) func(float64) float64 {
	switch name {
	case "floor":
		return math.Floor
	case "ceil":
		return math.Ceil
	case "trunc":
		return math.Trunc
	case "round":
		return math.Round
	case "logb":
		return math.Logb
	case "cbrt":
		return math.Cbrt
	case "exp":
		return exp
	case "exp2":
		return exp2
	case "expm1":
		return math.Expm1
	case "log":
		return log
	case "log2":
		return log2
	case "log10":
		return log10
	case "log1p":
		return math.Log1p
	case "sin":
		return sin
	case "cos":
		return cos
	case "tan":
		return tan
	case "asin":
		return asin
	case "acos":
		return acos
	case "atan":
		return atan
	case "sinh":
		return math.Sinh
	case "cosh":
		return math.Cosh
	case "tanh":
		return math.Tanh
	case "asinh":
		return math.Asinh
	case "acosh":
		return math.Acosh
	case "atanh":
		return math.Atanh
	case "erf":
		return math.Erf
	case "erfc":
		return math.Erfc
	}
	return nil
}

// math2 is math1 for functions of two operands. The second of ldexp is a whole number.
func math2(name string) func(x, y float64) float64 {
	switch name {
	case "pow":
		return pow
	case "fmod":
		return math.Mod
	case "atan2":
		return atan2
	case "hypot":
		return hypot
	case "copysign":
		return math.Copysign
	case "nextafter":
		return nextafter
	case "ldexp":
		return ldexp
	}
	return nil
}

func ldexp(x, power float64) float64 {
	const beyond = 1 << 12 // takes any number to zero or to infinity
	if math.IsNaN(power) {
		return power
	}
	return math.Ldexp(x, int(max(-beyond, min(power, beyond))))
}

// nextafter differs from package math's in stepping from one zero to the other.
func nextafter(x, towards float64) float64 {
	if x == towards {
		return towards
	}
	return math.Nextafter(x, towards)
}
