package prim

import "math"

// Package math is often a unit or more out in the last place, and programs notice: its Log10(1000) is less than 3,
// and its Pow gains an error with each squaring. The functions here work to about 68 bits and then round, so they
// all but always give the nearest float, as a good C library does. Special cases are left to package math.

var (
	ln2    = wide{math.Ln2, 2.3190468138462996e-17}
	ln10   = wide{math.Ln10, -2.1707562233822494e-16}
	halfPi = [...]float64{math.Pi / 2, 6.123233995736766e-17, -1.4973849048591698e-33}
)

// positive reports whether x is above zero and finite.
func positive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// wideLog takes a positive x as 2^k * c * (1 + z), where the table has the logarithm of c and z is near 0.
func wideLog(x float64) wide {
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	j := int(m*logSteps + 0.5)
	c := float64(j) / logSteps
	z := widen(m - c).div(widen(c))
	square := z.mul(z)
	tail := polynomial(z.high, 1./3, -1./4, 1./5, -1./6, 1./7, -1./8, 1./9, -1./10)
	rest := z.add(wide{-square.high / 2, math.FMA(square.high*z.high, tail, -square.low/2)})
	return ln2.mul(widen(float64(k))).add(tables().logs[j-logSteps/2]).add(rest)
}

// expLimit is past the powers of e that a float can hold.
const expLimit = 750

// roundedExp takes x as k steps of log 2 / expSteps, and a rest r that is near 0.
func roundedExp(x wide) float64 {
	k := math.RoundToEven(x.high * (expSteps / math.Ln2))
	r := x.add(ln2.mul(widen(-k / expSteps)))
	tail := polynomial(r.high, 1./2, 1./6, 1./24, 1./120, 1./720, 1./5040)
	lessOne := normalise(r.high, math.FMA(r.high*r.high, tail, math.FMA(r.high, r.low, r.low)))
	j := int(k) & (expSteps - 1)
	power := tables().powers[j]
	return math.Ldexp(power.add(power.mul(lessOne)).high, (int(k)-j)/expSteps)
}

func exp(x float64) float64 {
	if math.Abs(x) < expLimit {
		return roundedExp(widen(x))
	}
	return math.Exp(x)
}

func exp2(x float64) float64 { return pow(2, x) }

func pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case x < 0 && positive(-x) && y == math.Trunc(y) && positive(math.Abs(y)):
		if half := y / 2; half != math.Trunc(half) {
			return -pow(-x, y)
		}
		return pow(-x, y)
	case positive(x):
		if power := wideLog(x).mul(widen(y)); math.Abs(power.high) < expLimit {
			return roundedExp(power)
		}
	}
	return math.Pow(x, y)
}

func logarithm(x float64, logOfBase wide) float64 {
	if !positive(x) {
		return math.Log(x)
	}
	return wideLog(x).div(logOfBase).high
}

func log(x float64) float64   { return logarithm(x, widen(1)) }
func log2(x float64) float64  { return logarithm(x, ln2) }
func log10(x float64) float64 { return logarithm(x, ln10) }

// moderate reports whether x is an angle that is neither tiny nor beyond the digits of halfPi.
func moderate(x float64) bool { return 0x1p-30 < math.Abs(x) && math.Abs(x) < 0x1p30 }

// wideSine returns the sine of x plus so many quarter turns. It takes x as more of those, an angle whose sine and
// cosine are in the table, and a rest t that is near 0.
func wideSine(x float64, quarters int64) wide {
	k := math.RoundToEven(x * (2 / math.Pi))
	r := widen(x)
	for i := 0; i < len(halfPi) && k != 0; i++ {
		r = r.add(widen(-k).mul(widen(halfPi[i])))
	}
	j := math.RoundToEven(r.high * sineSteps)
	t, entry := r.add(widen(-j/sineSteps)), &tables().turns[int(j)+sineSteps]
	level, slope := entry.sine, entry.cosine
	if quarters += int64(k); quarters&1 != 0 {
		level, slope = slope, level.neg()
	}
	square := t.high * t.high
	cosineRest := math.FMA(square, polynomial(square, -1./2, 1./24, -1./720, 1./40320), -t.high*t.low)
	sineRest := square * t.high * polynomial(square, -1./6, 1./120, -1./5040, 1./362880)
	result := level.add(slope.mul(t)).add(widen(math.FMA(level.high, cosineRest, slope.high*sineRest)))
	if quarters&2 != 0 {
		return result.neg()
	}
	return result
}

func sin(x float64) float64 {
	if !moderate(x) {
		return math.Sin(x)
	}
	return wideSine(x, 0).high
}

func cos(x float64) float64 {
	if !moderate(x) {
		return math.Cos(x)
	}
	return wideSine(x, 1).high
}

func tan(x float64) float64 {
	if !moderate(x) {
		return math.Tan(x)
	}
	return wideSine(x, 0).div(wideSine(x, 1)).high
}

// ordinary reports whether x can be squared, or divided by another such, with neither overflow nor lost digits.
func ordinary(x float64) bool { return 0x1p-400 < math.Abs(x) && math.Abs(x) < 0x1p400 }

// angle returns that of the point (x, y): package math's, plus what is left once the point is turned back by that.
func angle(y, x wide) float64 {
	guess := math.Atan2(y.high, x.high)
	if !ordinary(x.high) || !ordinary(y.high) {
		return guess
	}
	sine, cosine := wideSine(guess, 0), wideSine(guess, 1)
	return guess + y.mul(cosine).add(x.mul(sine).neg()).high/x.mul(cosine).add(y.mul(sine)).high
}

func atan2(y, x float64) float64 { return angle(widen(y), widen(x)) }
func atan(x float64) float64     { return atan2(x, 1) }

// otherSide returns the root of 1 - x*x, for x between -1 and 1.
func otherSide(x float64) wide { return widen(x).mul(widen(-x)).add(widen(1)).sqrt() }

func asin(x float64) float64 {
	if math.Abs(x) < 1 {
		return angle(widen(x), otherSide(x))
	}
	return math.Asin(x)
}

func acos(x float64) float64 {
	if math.Abs(x) < 1 {
		return angle(otherSide(x), widen(x))
	}
	return math.Acos(x)
}

func hypot(x, y float64) float64 {
	if !ordinary(x) || !ordinary(y) {
		return math.Hypot(x, y)
	}
	return widen(x).mul(widen(x)).add(widen(y).mul(widen(y))).sqrt().high
}
