package prim

import "sync"

// The entries that the tables have for each unit of their arguments.
const (
	expSteps  = 64
	logSteps  = 128
	sineSteps = 64
)

// Knots are values of the elementary functions, so close together that a short polynomial covers the rest of the way.
type knots struct {
	powers [expSteps]wide                               // of 2, from 0 up to 1
	logs   [logSteps]wide                               // from 1/2 up to 3/2
	turns  [2*sineSteps + 1]struct{ sine, cosine wide } // from -1 to 1
}

var tables = sync.OnceValue(func() *knots {
	var k knots
	for j := range k.powers {
		k.powers[j] = series(ln2.mul(widen(float64(j)/expSteps)), func(n float64) (p, q float64) { return 1, n })
	}
	for j := range k.logs { // log c = 2 atanh((c-1) / (c+1))
		c := 0.5 + float64(j)/logSteps
		s := widen(c - 1).div(widen(c + 1))
		k.logs[j] = series(s.mul(s), func(n float64) (p, q float64) { return 2*n - 1, 2*n + 1 }).mul(s.add(s))
	}
	for j := range k.turns {
		a := widen(float64(j)/sineSteps - 1)
		k.turns[j].sine = series(a.mul(a), func(n float64) (p, q float64) { return -1, 2 * n * (2*n + 1) }).mul(a)
		k.turns[j].cosine = series(a.mul(a), func(n float64) (p, q float64) { return -1, 2 * n * (2*n - 1) })
	}
	return &k
})

// series sums the power series in x that begins with 1, and whose nth coefficient is p/q times the one before.
func series(x wide, ratio func(n float64) (p, q float64)) wide {
	const terms = 28
	sum := widen(1)
	for n := float64(terms); n > 0; n-- {
		p, q := ratio(n)
		sum = x.mul(widen(p)).div(widen(q)).mul(sum).add(widen(1))
	}
	return sum
}
