package prim

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

var edgeInts = []int64{
	0, 1, -1, 2, -2, 255, 256, 3037000499, 3037000500, -3037000500, 1 << 31, 1 << 32, -1 << 32, 1<<53 + 1,
	math.MaxInt64, math.MaxInt64 - 1, math.MinInt64, math.MinInt64 + 1,
}

func TestArithmeticIsExact(t *testing.T) {
	operations := map[string]struct {
		checked func(a, b int64) (int64, bool)
		exact   func(z, a, b *big.Int) *big.Int
	}{"+": {Add, (*big.Int).Add}, "-": {Sub, (*big.Int).Sub}, "*": {Mul, (*big.Int).Mul}, "/": {Div, (*big.Int).Quo}}
	operands, random := edgeInts, rand.New(rand.NewPCG(1, 2))
	for range 100 {
		operands = append(operands, int64(random.Uint64())>>random.IntN(64))
	}
	for name, op := range operations {
		for _, a := range operands {
			for _, b := range operands {
				if b == 0 && name == "/" {
					continue
				}
				want := op.exact(new(big.Int), big.NewInt(a), big.NewInt(b))
				if got, fits := op.checked(a, b); fits != want.IsInt64() || fits && got != want.Int64() {
					t.Errorf("%d %s %d = %d, fits: %t; want %d", a, name, b, got, fits, want)
				}
			}
		}
	}
}

func TestCompareIntFloatIsExact(t *testing.T) {
	for _, n := range edgeInts {
		for _, x := range []float64{0, 0.5, -0.5, 1, -1.5, 1 << 53, 1 << 63, -1 << 63, -1e19, math.Inf(1), math.Inf(-1)} {
			if got, want := compareIntFloat(n, x), new(big.Float).SetInt64(n).Cmp(big.NewFloat(x)); got != want {
				t.Errorf("compareIntFloat(%d, %g) = %d, want %d", n, x, got, want)
			}
		}
		if got := compareIntFloat(n, math.NaN()); got != 1 {
			t.Errorf("compareIntFloat(%d, nan) = %d, want 1", n, got)
		}
	}
}

func TestParseInt(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "+1": 1, "-17": -17, "1__0_": 10, "007": 7, "0x1F": 31, "-0Xff": -255, "0o17": 15, "0B11": 3, "0u5": 5,
		"9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
		"0xffffffffffffffff": -1, "0u9223372036854775808": math.MinInt64,
	} {
		if got, ok := parseInt([]byte(text)); !ok || got != want {
			t.Errorf("parseInt(%q) = %d, %t; want %d", text, got, ok, want)
		}
	}
	for _, text := range []string{
		"", "-", "--1", "_1", " 1", "1 ", "1.0", "0x", "0x_1", "0_x1", "0b2", "0o8", "0xg", "0x@", "1a", "１",
		"9223372036854775808", "-9223372036854775809", "0x10000000000000000", "0u18446744073709551616",
	} {
		if got, ok := parseInt([]byte(text)); ok {
			t.Errorf("parseInt(%q) = %d, want a refusal", text, got)
		}
	}
}

func TestParseFloat(t *testing.T) {
	for text, want := range map[string]float64{
		"1": 1, "1.": 1, ".5": 0.5, " \n1": 1, "_1__2e_1": 120, "-0": math.Copysign(0, -1), "0x1.8": 1.5, "-0x.8p1": -1,
		"1e400": math.Inf(1), "1e-400": 0, "-Infinity": math.Inf(-1), "inf": math.Inf(1),
		"nan": math.NaN(), "-NaN": math.NaN(), "nan(12)": math.NaN(),
	} {
		if got, ok := parseFloat([]byte(text)); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("parseFloat(%q) = %g, %t; want %g", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "_", ".", "1 ", "1e", "1d", "0x", "0x1p", "0b1", "infi", "nan(", "nan(-)", "+-1"} {
		if got, ok := parseFloat([]byte(text)); ok {
			t.Errorf("parseFloat(%q) = %g, want a refusal", text, got)
		}
	}
}

func TestAppendInt(t *testing.T) {
	for _, c := range []struct {
		format              string
		width, precision, n int64
		want                string
	}{
		{"d", 0, -1, math.MinInt64, "-9223372036854775808"},
		{"x", 0, -1, -1, "ffffffffffffffff"},
		{"u", 0, -1, -1, "18446744073709551615"},
		{"0d", -5, -1, 3, "3    "},
		{"0d", 5, 3, 7, "  007"},
		{"#0X", 8, -1, 255, "0X0000FF"},
		{"#d", 0, -1, -1234567, "-1_234_567"},
		{"", 0, -1, 1, ""}, {"f", 0, -1, 1, ""}, {"?d", 0, -1, 1, ""},
	} {
		got, ok := appendInt([]byte("x"), []byte(c.format), c.width, c.precision, c.n)
		if string(got) != "x"+c.want || ok != (c.want != "") {
			t.Errorf("%+v: got %q, %t", c, got, ok)
		}
	}
}

func TestAppendFloat(t *testing.T) {
	for _, c := range []struct {
		format           string
		width, precision int64
		x                float64
		want             string
	}{
		{"f", 0, 0, 2.5, "2"},
		{"f", 0, -2, 1.5, "1.50"},
		{"+0e", 12, 2, 1234.5, "+0001.23e+03"},
		{"G", 0, -1, 1e-10, "1E-10"},
		{"F", 0, -1, 100, "100."},
		{"F", 0, -1, math.Inf(-1), "neg_infinity"},
		{"f", 0, -1, math.Copysign(math.NaN(), -1), "nan"},
		{"h", 0, -1, 5e-324, "0x0.0000000000001p-1022"},
		{"h", 0, 2, 1.999, "0x2.00p+0"},
		{"h", 0, 1, 1.03125, "0x1.0p+0"},
		{"h", 0, 1, 1.09375, "0x1.2p+0"},
		{"d", 0, -1, 1, ""},
	} {
		got, ok := appendFloat([]byte("x"), []byte(c.format), c.width, c.precision, c.x)
		if string(got) != "x"+c.want || ok != (c.want != "") {
			t.Errorf("%+v: got %q, %t", c, got, ok)
		}
	}
}

func TestElementaryFunctionsGiveTheNearestFloat(t *testing.T) {
	for n := -22; n <= 22; n++ {
		if got := pow(10, float64(n)); got != math.Pow10(n) {
			t.Errorf("10 ** %d = %g", n, got)
		}
		if got := log10(math.Pow10(n)); got != float64(n) {
			t.Errorf("log10 1e%d = %g", n, got)
		}
	}
	for n := -1074; n <= 1023; n++ {
		if x := math.Ldexp(1, n); exp2(float64(n)) != x || log2(x) != float64(n) {
			t.Errorf("exp2 %d = %g, and back %g", n, exp2(float64(n)), log2(x))
		}
	}
	for _, rate := range []float64{1.05, 1 + 0.07/12, -0.999} {
		exact := big.NewFloat(1).SetPrec(512)
		for n := 1; n <= 480; n++ {
			if want, _ := exact.Mul(exact, big.NewFloat(rate)).Float64(); pow(rate, float64(n)) != want {
				t.Errorf("%g ** %d = %g, want %g", rate, n, pow(rate, float64(n)), want)
			}
		}
	}
	for name, c := range map[string][2]float64{
		"exp 1":      {exp(1), math.E},
		"log 10":     {log(10), math.Ln10},
		"sin pi":     {sin(math.Pi), 1.2246467991473532e-16},
		"cos (pi/2)": {cos(math.Pi / 2), 6.123233995736766e-17},
		"tan (pi/4)": {tan(math.Pi / 4), 0.9999999999999999},
		"acos -0.5":  {acos(-0.5), 2.0943951023931957},
		"asin 0.5":   {asin(0.5), 0.5235987755982989},
		"atan 1":     {atan(1), math.Pi / 4},
		"hypot 5 12": {hypot(5, 12), 13},
		"0 ** 0":     {pow(0, 0), 1},
		"exp 710":    {exp(710), math.Inf(1)},
	} {
		if c[0] != c[1] {
			t.Errorf("%s = %g, want %g", name, c[0], c[1])
		}
	}
}

// FuzzParseInt checks that what is read can be written and read again, and that decimal agrees with strconv.
func FuzzParseInt(f *testing.F) {
	for _, seed := range []string{"-12", "0x7f_ff", "0u18446744073709551615", "9223372036854775808"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, ok := parseInt([]byte(text))
		want, err := strconv.ParseInt(text, 10, 64)
		if !strings.ContainsAny(text, "_xXoObBuU") && (ok != (err == nil) || ok && n != want) {
			t.Errorf("read %d, %t; strconv has %d, %v", n, ok, want, err)
		}
		for _, format := range []string{"#d", "#x", "+d"} {
			written, _ := appendInt(nil, []byte(format), 0, -1, n)
			if back, ok := parseInt(written); !ok || back != n {
				t.Errorf("%d is written %q, and read back as %d", n, written, back)
			}
		}
	})
}

// FuzzParseFloat checks that what is read can be written exactly and read again.
func FuzzParseFloat(f *testing.F) {
	for _, seed := range []string{"-1_0.5e3", "0x1.8p-1070", "nan(a)", " inf"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x, _ := parseFloat([]byte(text))
		for format, precision := range map[string]int64{"h": -1, "g": 17} {
			written, _ := appendFloat(nil, []byte(format), 0, precision, x)
			if back, ok := parseFloat(written); !ok || math.Float64bits(back) != math.Float64bits(x) {
				t.Errorf("%g is written %q, and read back as %g", x, written, back)
			}
		}
	})
}
