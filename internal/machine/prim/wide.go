package prim

import "math"

// A wide is a number of about 106 bits: the sum of a float and a far smaller one. High is the nearest float to it.
//
// A product that feeds a sum is converted or fused by hand, so that every processor rounds alike.
type wide struct{ high, low float64 }

func widen(x float64) wide { return wide{x, 0} }

// normalise returns the sum of a float and a smaller one.
func normalise(large, small float64) wide {
	high := large + small
	return wide{high, small - (high - large)}
}

func (a wide) neg() wide { return wide{-a.high, -a.low} }

func (a wide) add(b wide) wide {
	sum := a.high + b.high
	fromB := sum - a.high
	return normalise(sum, (a.high-(sum-fromB))+(b.high-fromB)+(a.low+b.low))
}

func (a wide) mul(b wide) wide {
	product := float64(a.high * b.high)
	lost := math.FMA(a.high, b.high, -product)
	return normalise(product, math.FMA(a.high, b.low, math.FMA(a.low, b.high, lost)))
}

func (a wide) div(b wide) wide {
	quotient := a.high / b.high
	remainder := math.FMA(-quotient, b.low, math.FMA(-quotient, b.high, a.high)+a.low)
	return normalise(quotient, remainder/b.high)
}

// sqrt returns the root of a positive number.
func (a wide) sqrt() wide {
	root := math.Sqrt(a.high)
	return normalise(root, (math.FMA(-root, root, a.high)+a.low)/(2*root))
}

// polynomial returns c[0] + c[1] * x + c[2] * x^2 and so on.
func polynomial(x float64, c ...float64) float64 {
	sum := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		sum = math.FMA(sum, x, c[i])
	}
	return sum
}
