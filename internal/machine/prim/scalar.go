package prim

import (
	"cmp"
	"math"
	"math/bits"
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

// CompareIntFloat orders an int and a float by their exact values, with nan below every int.
func CompareIntFloat(n int64, x float64) int {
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
