package prim

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/tarry/tarry/internal/core"
)

// Add returns a + b, and whether that fits.
func Add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0
}

// Sub returns a - b, and whether that fits.
func Sub(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (a^b)&(a^difference) >= 0
}

// Mul returns a * b, and whether that fits.
func Mul(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - a>>63&b - b>>63&a
	return int64(low), signedHigh == int64(low)>>63
}

// Div returns a / b, and whether that fits. The caller has seen that b is not zero. A remainder always fits, and is
// Go's a % b.
func Div(a, b int64) (int64, bool) {
	return a / b, a != math.MinInt64 || b != -1
}

// ShiftLeft is lsl.
func ShiftLeft(a, count int64) int64 { return a << (count & 63) }

// ShiftRight is asr.
func ShiftRight(a, count int64) int64 { return a >> (count & 63) }

// ShiftRightLogical is lsr.
func ShiftRightLogical(a, count int64) int64 { return int64(uint64(a) >> (count & 63)) }

// IntOfFloat rounds x towards zero, and reports whether the result is an int.
func IntOfFloat(x float64) (int64, bool) {
	return int64(x), x >= -(1<<63) && x < 1<<63
}

// compareIntFloat orders an int and a float by their exact values, with nan below every int.
func compareIntFloat(n int64, x float64) int {
	whole, fits := IntOfFloat(x)
	if !fits {
		return cmp.Compare(0, x)
	}
	return cmp.Or(cmp.Compare(n, whole), cmp.Compare(float64(whole), x))
}

// Bool returns the word of a bool.
func Bool(b bool) Word {
	if b {
		return 1
	}
	return 0
}

// Scalar applies an operation whose arguments and result are all scalars; any other is Malformed. Operand is the
// kind of the first argument, which only the comparisons look at.
func Scalar(op core.Op, operand core.Kind, args []Word) (Word, error) {
	var a, b int64
	if len(args) > 0 {
		a = int64(args[0])
	}
	if len(args) > 1 {
		b = int64(args[1])
	}
	x, y := math.Float64frombits(Word(a)), math.Float64frombits(Word(b))

	switch op {
	case core.IntAdd:
		return exact(Add(a, b))
	case core.IntSub:
		return exact(Sub(a, b))
	case core.IntMul:
		return exact(Mul(a, b))
	case core.IntDiv, core.IntMod:
		if b == 0 {
			return 0, DivisionByZero
		}
		if op == core.IntMod {
			return Word(a % b), nil
		}
		return exact(Div(a, b))
	case core.WrappingAdd:
		return Word(a + b), nil
	case core.WrappingSub:
		return Word(a - b), nil
	case core.WrappingMul:
		return Word(a * b), nil
	case core.BitAnd:
		return Word(a & b), nil
	case core.BitOr:
		return Word(a | b), nil
	case core.BitXor:
		return Word(a ^ b), nil
	case core.ShiftLeft:
		return Word(ShiftLeft(a, b)), nil
	case core.ShiftRight:
		return Word(ShiftRight(a, b)), nil
	case core.ShiftRightLogical:
		return Word(ShiftRightLogical(a, b)), nil

	case core.Equal, core.Less, core.LessEqual, core.Compare:
		if operand == core.FloatKind {
			return Comparison(op, x, y), nil
		}
		return Comparison(op, a, b), nil
	case core.CompareIntFloat:
		return Word(compareIntFloat(a, y)), nil

	case core.FloatAdd:
		return math.Float64bits(x + y), nil
	case core.FloatSub:
		return math.Float64bits(x - y), nil
	case core.FloatMul:
		return math.Float64bits(x * y), nil
	case core.FloatDiv:
		return math.Float64bits(x / y), nil
	case core.FloatNeg:
		return math.Float64bits(-x), nil
	case core.FloatAbs:
		return math.Float64bits(math.Abs(x)), nil
	case core.FloatSqrt:
		return math.Float64bits(math.Sqrt(x)), nil
	case core.FloatFMA:
		return math.Float64bits(math.FMA(x, y, math.Float64frombits(args[2]))), nil
	case core.FloatOfInt:
		return math.Float64bits(float64(a)), nil
	case core.IntOfFloat:
		return exact(IntOfFloat(x))

	case core.CharCode, core.CharOfCode:
		if Word(a) <= math.MaxUint8 {
			return Word(a), nil
		}
	}
	return 0, Malformed
}

func exact(n int64, fits bool) (Word, error) {
	if !fits {
		return 0, Overflow
	}
	return Word(n), nil
}

// Comparison applies Equal, Less, LessEqual or Compare to two numbers.
func Comparison[T int64 | float64](op core.Op, a, b T) Word {
	switch op {
	case core.Equal:
		return Bool(a == b)
	case core.Less:
		return Bool(a < b)
	case core.LessEqual:
		return Bool(a <= b)
	}
	return Word(cmp.Compare(a, b))
}
