package decimal

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// random favours the sizes at which the fast paths end, and digits that make ties.
func random(r *rand.Rand) Decimal {
	alphabet := []string{"0123456789", "05", "9", "4611686018427387904"}[r.IntN(4)]
	digits := make([]byte, []int{1, 2, 3, 9, 18, 19, 20, 37, 38}[r.IntN(9)])
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	d, _ := Parse(digits)
	if d.places = r.IntN([]int{3, MaxDigits + 1}[r.IntN(2)]); r.IntN(2) == 0 {
		return d.Neg()
	}
	return d
}

func exact(d Decimal) *big.Rat {
	x, _ := new(big.Rat).SetString(d.String())
	return x
}

// expect checks a result against a fraction that has so many places.
func expect(t *testing.T, what string, a, b, got Decimal, fits bool, want *big.Rat, places int) {
	t.Helper()
	text := want.FloatString(places)
	digits := strings.TrimLeft(strings.Replace(text, ".", "", 1), "-0")
	if room := len(digits) <= MaxDigits && places <= MaxDigits; fits != room || fits && got.String() != text {
		t.Fatalf("%v %s %v = %v (fits: %v), want %s", a, what, b, got, fits, text)
	}
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		a, b := random(r), random(r)
		x, y := exact(a), exact(b)
		sum, fits := Add(a, b)
		expect(t, "+", a, b, sum, fits, new(big.Rat).Add(x, y), max(a.places, b.places))
		product, fits := Mul(a, b)
		expect(t, "*", a, b, product, fits, new(big.Rat).Mul(x, y), a.places+b.places)
		if Compare(a, b) != x.Cmp(y) {
			t.Fatalf("%v against %v gives %d", a, b, Compare(a, b))
		}
		if y.Sign() != 0 {
			places, rounding := []int{-90, -2, 0, 1, 2, 20, 38, 39}[r.IntN(8)], Rounding(r.IntN(4))
			quotient, fits := Div(a, b, int64(places), rounding)
			expect(t, "/", a, b, quotient, fits, rounded(x.Quo(x, y), places, rounding), max(places, 0))
		}
	}
}

func rounded(x *big.Rat, places int, rounding Rounding) *big.Rat {
	unit, _ := new(big.Rat).SetString("1e" + big.NewInt(int64(-places)).String())
	units := new(big.Rat).Quo(new(big.Rat).Abs(x), unit)
	floor := new(big.Int).Div(units.Num(), units.Denom())
	rest := units.Sub(units, new(big.Rat).SetInt(floor))
	half := rest.Cmp(big.NewRat(1, 2))
	up := [...]bool{HalfEven: half+int(floor.Bit(0)) > 0, HalfUp: half >= 0, Down: false, Up: rest.Sign() > 0}
	if up[rounding] {
		floor.Add(floor, big.NewInt(1))
	}
	return unit.Mul(unit, new(big.Rat).SetInt(floor.Mul(floor, big.NewInt(int64(x.Sign())))))
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"-12.50", "1e37", "0e99", "+.5e-3", "1e-32768", "--1", strings.Repeat("9", 38)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, ok := Parse([]byte(text))
		if !ok {
			return
		}
		if want, ok := new(big.Rat).SetString(text); !ok || want.Cmp(exact(d)) != 0 {
			t.Fatalf("%q is read as %v", text, d)
		}
		if again, ok := Parse(d.Append(nil)); !ok || again != d {
			t.Fatalf("%v is read back as %v", d, again)
		}
	})
}
