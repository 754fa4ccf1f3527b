// Package decimal is the arithmetic of Decimal.t: exact numbers of up to 38 digits, which keep their places.
//
// A number is a coefficient of 128 bits and a count of places, so it fits in three words of a machine's heap. Each
// operation tries 64-bit arithmetic first, which is enough for most money, and otherwise uses math/big.
package decimal

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// MaxDigits is the most digits in a coefficient, and the most places.
const MaxDigits = 38

// A Decimal is its coefficient over ten to the power of its places. The zero value is 0.
type Decimal struct {
	high, low int64 // the coefficient, in two's complement
	places    int
}

// OfInt returns n, with no places.
func OfInt(n int64) Decimal { return small(n, 0) }

// OfWords is the reverse of Words. Any three words give some number.
func OfWords(high, low, places uint64) Decimal {
	return Decimal{int64(high), int64(low), int(min(places, MaxDigits))}
}

// Words returns the fields of the tuple that holds d on a heap.
func (d Decimal) Words() (high, low, places uint64) {
	return uint64(d.high), uint64(d.low), uint64(d.places)
}

// Int returns the coefficient, if it fits in 64 bits.
func (d Decimal) Int() (n int64, fits bool) { return d.low, d.high == d.low>>63 }

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	low, borrow := bits.Sub64(0, uint64(d.low), 0)
	return Decimal{-d.high - int64(borrow), int64(low), d.places}
}

// Add returns a + b, with the places of whichever has more.
func Add(a, b Decimal) (sum Decimal, fits bool) {
	places := max(a.places, b.places)
	if x, y, ok := bothSmall(a, places-a.places, b, places-b.places); ok {
		return small(x+y, places), true
	}
	x := a.shifted(places - a.places)
	return large(x.Add(x, b.shifted(places-b.places)), places)
}

// Mul returns a * b, with the places of both.
func Mul(a, b Decimal) (product Decimal, fits bool) {
	places := a.places + b.places
	if x, y, ok := bothSmall(a, 0, b, 0); ok { // the product has at most 124 bits, and so 38 digits
		high, low := bits.Mul64(uint64(x), uint64(y))
		return Decimal{int64(high) - x>>63&y - y>>63&x, int64(low), places}, places <= MaxDigits
	}
	x := a.shifted(0)
	return large(x.Mul(x, b.shifted(0)), places)
}

// Compare orders by value, and gives -1, 0 or 1.
func Compare(a, b Decimal) int {
	places := max(a.places, b.places)
	if x, y, ok := bothSmall(a, places-a.places, b, places-b.places); ok {
		return cmp.Compare(x, y)
	}
	return a.shifted(places - a.places).Cmp(b.shifted(places - b.places))
}

// Rounding says what becomes of the digits that a quotient has no room for.
type Rounding uint8

// The roundings, in the order of the library's type.
const (
	HalfEven Rounding = iota
	HalfUp
	Down // towards zero
	Up   // away from zero
)

// away reports whether an inexact quotient moves away from zero. half compares what was dropped with a half.
func (r Rounding) away(half int, odd bool) bool {
	switch r {
	case HalfEven:
		return half > 0 || half == 0 && odd
	case HalfUp:
		return half >= 0
	}
	return r == Up
}

// Div returns a / b, rounded once to so many places; b is not zero. With negative places it rounds to tens, hundreds
// and so on, and gives a whole number.
func Div(a, b Decimal, places int64, r Rounding) (quotient Decimal, fits bool) {
	if places > MaxDigits {
		return Decimal{}, false
	}
	const coarsest = -2*MaxDigits - 2 // every quotient is under half of this unit, so coarser ones round alike
	kept := int(max(places, coarsest))
	shift := kept + b.places - a.places
	sign := int64(1) | (a.high^b.high)>>63
	if x, y, ok := bothSmall(a, max(shift, 0), b, max(-shift, 0)); ok && kept >= 0 {
		q, rest := x/y, x%y
		if rest != 0 && r.away(cmp.Compare(2*max(rest, -rest), max(y, -y)), q&1 != 0) {
			q += sign
		}
		return small(q, kept), true
	}
	x, y := a.shifted(max(shift, 0)), b.shifted(max(-shift, 0))
	q, rest := x.QuoRem(x, y, new(big.Int))
	if rest.Sign() != 0 && r.away(rest.Lsh(rest, 1).CmpAbs(y), q.Bit(0) != 0) {
		q.Add(q, big.NewInt(sign))
	}
	return large(shiftLeft(q, max(-kept, 0)), max(kept, 0))
}

func small(coefficient int64, places int) Decimal {
	return Decimal{coefficient >> 63, coefficient, places}
}

// large takes over a coefficient of any size.
func large(coefficient *big.Int, places int) (_ Decimal, fits bool) {
	const limit = 100_000_000_000_000_000_000_000_000_000_000_000_000
	const limitHigh, limitLow = limit >> 64, limit & math.MaxUint64
	if coefficient.BitLen() > 128 || places > MaxDigits {
		return Decimal{}, false
	}
	var size [16]byte
	coefficient.FillBytes(size[:])
	high, low := binary.BigEndian.Uint64(size[:8]), binary.BigEndian.Uint64(size[8:])
	d := Decimal{int64(high), int64(low), places}
	if coefficient.Sign() < 0 {
		d = d.Neg()
	}
	return d, high < limitHigh || high == limitHigh && low < limitLow
}

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// bothSmall returns two coefficients with so many zeros appended, if each leaves a bit to spare in an int64.
func bothSmall(a Decimal, aZeros int, b Decimal, bZeros int) (x, y int64, ok bool) {
	x, aFits := a.smallShifted(aZeros)
	y, bFits := b.smallShifted(bZeros)
	return x, y, aFits && bFits
}

func (d Decimal) smallShifted(zeros int) (_ int64, fits bool) {
	n, fits := d.Int()
	if !fits || zeros >= len(powersOfTen) {
		return 0, false
	}
	high, low := bits.Mul64(uint64(max(n, -n)), powersOfTen[zeros])
	return n * int64(powersOfTen[zeros]), high == 0 && low < 1<<62
}

// shifted returns the coefficient with so many zeros appended.
func (d Decimal) shifted(zeros int) *big.Int {
	n := big.NewInt(d.high)
	n.Lsh(n, 64)
	return shiftLeft(n.Add(n, new(big.Int).SetUint64(uint64(d.low))), zeros)
}

func shiftLeft(n *big.Int, zeros int) *big.Int {
	for zeros > 0 {
		step := min(zeros, len(powersOfTen)-1)
		n.Mul(n, new(big.Int).SetUint64(powersOfTen[step]))
		zeros -= step
	}
	return n
}
