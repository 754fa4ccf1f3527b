package lp

import (
	"math"
	"math/big"
	"math/bits"
)

// A Number is an exact rational. It lives in two machine words while it fits; an operation that would overflow them
// is redone in math/big. The zero Number is 0, and Numbers are immutable.
type Number struct {
	num   int64    // never math.MinInt64, so that it can be negated; the sign of a large value
	extra int64    // the denominator, less one; -1 for a large value
	large *big.Rat // set only if the value does not fit the fields above
}

// Int returns n as a Number.
func Int(n int64) Number {
	if n == math.MinInt64 {
		return leastInt
	}
	return Number{num: n}
}

var leastInt = fromBig(new(big.Rat).SetInt64(math.MinInt64))

func fraction(num, den int64) Number {
	if divisor := GCD(num, den); divisor > 1 {
		num, den = num/divisor, den/divisor
	}
	return Number{num: num, extra: den - 1}
}

func fromBig(r *big.Rat) Number {
	if r.Num().BitLen() < 64 && r.Denom().BitLen() < 64 {
		return Number{num: r.Num().Int64(), extra: r.Denom().Int64() - 1}
	}
	return Number{int64(r.Sign()), -1, r}
}

func (x Number) big() *big.Rat {
	if x.large != nil {
		return x.large
	}
	return big.NewRat(x.num, x.extra+1)
}

// Add returns x + y.
func (x Number) Add(y Number) Number {
	if x.large == nil && y.large == nil {
		if x.extra|y.extra == 0 {
			if sum, ok := Sum(x.num, y.num); ok {
				return Number{num: sum}
			}
		}
		left, leftFits := Product(x.num, y.extra+1)
		right, rightFits := Product(y.num, x.extra+1)
		den, denFits := Product(x.extra+1, y.extra+1)
		if num, ok := Sum(left, right); ok && leftFits && rightFits && denFits {
			return fraction(num, den)
		}
	}
	return fromBig(new(big.Rat).Add(x.big(), y.big()))
}

// Mul returns x * y.
func (x Number) Mul(y Number) Number {
	if x.large == nil && y.large == nil {
		num, ok := Product(x.num, y.num)
		if ok && x.extra|y.extra == 0 {
			return Number{num: num}
		}
		if den, denFits := Product(x.extra+1, y.extra+1); ok && denFits {
			return fraction(num, den)
		}
	}
	return fromBig(new(big.Rat).Mul(x.big(), y.big()))
}

// plusProduct returns x + y*z. It is all that the inner loops do, and nearly always to small numbers.
func (x Number) plusProduct(y, z Number) Number {
	const small = 1 << 20 // so that no product of three overflows
	if (uint64(x.num+small/2)|uint64(y.num+small/2)|uint64(z.num+small/2)|uint64(x.extra|y.extra|z.extra))/small != 0 {
		return x.Add(y.Mul(z))
	}
	if x.extra|y.extra|z.extra == 0 {
		return Number{num: x.num + y.num*z.num}
	}
	den := (y.extra + 1) * (z.extra + 1)
	return fraction(x.num*den+y.num*z.num*(x.extra+1), den*(x.extra+1))
}

// Neg returns -x.
func (x Number) Neg() Number {
	if x.large != nil {
		return fromBig(new(big.Rat).Neg(x.large))
	}
	return Number{num: -x.num, extra: x.extra}
}

// Inverse returns 1 / x, for an x other than zero.
func (x Number) Inverse() Number {
	switch {
	case x.large != nil:
		return fromBig(new(big.Rat).Inv(x.large))
	case x.num < 0:
		return Number{num: -x.extra - 1, extra: -x.num - 1}
	}
	return Number{num: x.extra + 1, extra: x.num - 1}
}

// Sign returns -1, 0 or 1.
func (x Number) Sign() int { return int(x.num>>63) | int(uint64(-x.num)>>63) }

// Compare returns the sign of x - y.
func (x Number) Compare(y Number) int { return x.Add(y.Neg()).Sign() }

// Ceil returns the least integer that is at least x, and whether that fits.
func (x Number) Ceil() (int64, bool) {
	if x.large != nil {
		floor := new(big.Int).Neg(x.large.Num())
		floor.Div(floor, x.large.Denom())
		return -floor.Int64(), floor.BitLen() < 64
	}
	quotient := x.num / (x.extra + 1)
	if x.num%(x.extra+1) > 0 {
		quotient++
	}
	return quotient, true
}

// Denominator returns x's denominator in lowest terms, and whether x fits in machine words.
func (x Number) Denominator() (int64, bool) { return x.extra + 1, x.large == nil }

func (x Number) String() string { return x.big().RatString() }

// work is what arithmetic on x costs, in units of one operation on small numbers.
func (x Number) work() int {
	if x.large == nil {
		return 1 + bits.Len64(uint64(x.extra))/4
	}
	return 32 + x.large.Num().BitLen() + x.large.Denom().BitLen()
}

// Sum returns a + b, and whether both that and its negation fit.
func Sum(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0) && sum != math.MinInt64
}

// Product returns a * b, and whether both that and its negation fit.
func Product(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// GCD returns the greatest common divisor of a and b, which is never negative.
func GCD(a, b int64) int64 {
	x, y := magnitude(a), magnitude(b)
	if x == 0 || y == 0 {
		return int64(x | y)
	}
	// Stein's algorithm, since a division takes as long as dozens of shifts.
	twos := bits.TrailingZeros64(x | y)
	for x >>= bits.TrailingZeros64(x); y != 0; {
		y >>= bits.TrailingZeros64(y)
		x, y = min(x, y), max(x, y)-min(x, y)
	}
	return int64(x << twos)
}

func magnitude(a int64) uint64 {
	if a < 0 {
		return -uint64(a)
	}
	return uint64(a)
}
