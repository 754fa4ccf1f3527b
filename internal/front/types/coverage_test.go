package types_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A sample is a random pattern, with the set of values that it fits. Its type's values are numbered from zero.
type sample struct {
	text string
	fits func(value int) bool
}

// A finite type has size values, and can make patterns for them.
type finite struct {
	size int
	form func(*rand.Rand) sample
}

func (f finite) pattern(r *rand.Rand) sample {
	switch r.IntN(8) {
	case 0, 1:
		return sample{"_", func(int) bool { return true }}
	case 2:
		a, b := f.form(r), f.form(r)
		return sample{"(" + a.text + " | " + b.text + ")", func(v int) bool { return a.fits(v) || b.fits(v) }}
	}
	return f.form(r)
}

func booleans() finite {
	return finite{2, func(r *rand.Rand) sample {
		n := r.IntN(2)
		return sample{fmt.Sprint(n == 1), func(v int) bool { return v == n }}
	}}
}

// quarters are the characters, in four runs of 64.
func quarters() finite {
	return finite{4, func(r *rand.Rand) sample {
		low := r.IntN(4)
		high := low + r.IntN(4-low)
		return sample{fmt.Sprintf(`('\%03d' .. '\%03d')`, 64*low, 64*high+63), func(v int) bool { return low <= v && v <= high }}
	}}
}

func options(of finite) finite {
	return finite{1 + of.size, func(r *rand.Rand) sample {
		if r.IntN(3) == 0 {
			return sample{"None", func(v int) bool { return v == 0 }}
		}
		p := of.pattern(r)
		return sample{"(Some " + p.text + ")", func(v int) bool { return v > 0 && p.fits(v-1) }}
	}}
}

func pairs(left, right finite) finite {
	return finite{left.size * right.size, func(r *rand.Rand) sample {
		a, b := left.pattern(r), right.pattern(r)
		return sample{"(" + a.text + ", " + b.text + ")", func(v int) bool { return a.fits(v/right.size) && b.fits(v%right.size) }}
	}}
}

// Missing cases and unused arms must be just those found by trying every value.
func TestCoverageAgreesWithEnumeration(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	subject := pairs(options(pairs(booleans(), booleans())), pairs(quarters(), options(booleans())))
	for range 2000 {
		text, covered := "let f guard = function", make([]bool, subject.size)
		var want []string
		for arm := range 1 + r.IntN(12) {
			p, guarded, useful := subject.form(r), r.IntN(8) == 0, false
			for v := range covered {
				if !covered[v] && p.fits(v) {
					useful, covered[v] = true, !guarded
				}
			}
			if text += "\n| " + p.text; guarded {
				text += " when guard"
			}
			if text += " -> 0"; !useful {
				want = append(want, fmt.Sprint("unused-arm ", arm+2))
			}
		}
		if slices.Contains(covered, false) {
			want = slices.Insert(want, 0, "missing-case 1")
		}
		_, diagnostics := source(text).check()
		var got []string
		for _, d := range diagnostics {
			got = append(got, fmt.Sprint(d.Code, " ", d.Span.Position().Line))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s\ngot %s\nwant %s", text, strings.Join(got, ", "), strings.Join(want, ", "))
		}
	}
}
