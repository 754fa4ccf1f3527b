package refute

import (
	"iter"
	"math"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// maxShrinks is the most inputs tried while shrinking one.
const maxShrinks = 20_000

// shrink returns a simpler input on which the law still comes to the same verdict.
func (t *trial) shrink(in input, want verdict) input {
	tries := 0
	for improved := true; improved; {
		improved = false
		for candidate := range t.simplerInputs(in) {
			if tries++; tries > maxShrinks || t.steps > 2*lawSteps || t.ctx.Err() != nil {
				return in
			}
			if got := t.run(candidate, false); got.verdict == want {
				in, improved = got.input, true
				break
			}
		}
	}
	return in
}

func (t *trial) simplerInputs(in input) iter.Seq[input] {
	return func(yield func(input) bool) {
		for i, s := range in {
			if !t.simpler(s.typ, s.value, func(v Value) bool {
				changed := slices.Clone(in)
				changed[i].value = v
				return yield(changed)
			}) {
				return
			}
		}
		// Numbers that must stay equal, or a fixed distance apart, can only shrink together.
		var numbers []int64
		in.mapNumbers(func(n int64) int64 { numbers = append(numbers, n); return n })
		slices.Sort(numbers)
		for _, n := range slices.Compact(numbers) {
			for less := range t.smaller(n) {
				same := in.mapNumbers(func(m int64) int64 { return choose(m == n, less, m) })
				beyond := in.mapNumbers(func(m int64) int64 {
					return choose(n > 0 && m >= n && less >= 0 || n < 0 && m <= n && less <= 0, m-n+less, m)
				})
				if !yield(same) || (less == 0 || (less < 0) == (n < 0)) && !yield(beyond) {
					return
				}
			}
		}
	}
}

func choose(first bool, a, b int64) int64 {
	if first {
		return a
	}
	return b
}

func (in input) mapNumbers(change func(int64) int64) input {
	var walk func(t *core.Type, v Value) Value
	walk = func(t *core.Type, v Value) Value {
		if numeric(t) {
			return Value{Number: change(v.Number)}
		}
		v.Parts = slices.Clone(v.Parts)
		for i, part := range v.Parts {
			v.Parts[i] = walk(partType(t, v, i), part)
		}
		return v
	}
	changed := slices.Clone(in)
	for i, s := range in {
		changed[i].value = walk(s.typ, s.value)
	}
	return changed
}

// smaller yields integers nearer to zero than n, or as near and positive, boldest first.
func (g *generator) smaller(n int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		if n == 0 || !yield(0) || n < 0 && n != math.MinInt64 && !yield(-n) {
			return
		}
		// A failure need not be monotonic, so try the very smallest before closing in by halves.
		for _, small := range append([]int64{1, -1, 2, -2, 3}, g.ints...) {
			if math.Abs(float64(small)) < math.Abs(float64(n)) && !yield(small) {
				return
			}
		}
		for step := n / 2; step != 0; step /= 2 {
			if !yield(n - step) {
				return
			}
		}
		for step := int64(2); step <= 10 && (step < n || -step > n); step++ {
			if !yield(n - choose(n > 0, step, -step)) {
				return
			}
		}
	}
}

// simpler yields values of type t that are simpler than v, boldest first, until yield returns false.
func (g *generator) simpler(t *core.Type, v Value, yield func(Value) bool) bool {
	var candidates []Value
	switch {
	case numeric(t):
		for n := range g.smaller(v.Number) {
			candidates = append(candidates, Value{Number: n})
		}
	case t.Kind == core.FloatKind:
		x := math.Float64frombits(uint64(v.Number))
		for _, y := range []float64{0, math.Abs(x), math.Trunc(x), math.Trunc(x / 2), math.Trunc(x*10) / 10} {
			if math.Abs(y) < math.Abs(x) || y > x && y == -x {
				candidates = append(candidates, float(y))
			}
		}
	case t.Scalar():
		if least := g.least(t); least.Number != v.Number {
			candidates = append(candidates, least)
		}
	case t.Kind == core.StringKind:
		candidates = simplerTexts(v.Text)
	case t.Kind >= core.ArrayKind:
		for i := 0; i < len(v.Parts); i += len(t.Args) {
			candidates = append(candidates, Value{Parts: slices.Concat(v.Parts[:i], v.Parts[i+len(t.Args):])})
		}
	default:
		for tag := range t.Cases {
			if size, own := g.ofCase(t, tag), g.ofCase(t, int(v.Number)); size < own || size == own && tag < int(v.Number) {
				candidates = append(candidates, g.leastWith(t, tag))
			}
		}
		candidates = appendInner(candidates, t, t, v)
	}
	for _, c := range candidates {
		if !yield(c) {
			return false
		}
	}
	for i, part := range v.Parts {
		if !g.simpler(partType(t, v, i), part, func(less Value) bool {
			changed := Value{Number: v.Number, Parts: slices.Clone(v.Parts)}
			changed.Parts[i] = less
			return yield(changed)
		}) {
			return false
		}
	}
	return true
}

// appendInner appends the outermost values of the wanted type that lie within v, whose type is t.
func appendInner(into []Value, wanted, t *core.Type, v Value) []Value {
	for i, part := range v.Parts {
		if inner := partType(t, v, i); inner == wanted {
			into = append(into, part)
		} else {
			into = appendInner(into, wanted, inner, part)
		}
	}
	return into
}

func simplerTexts(text string) (candidates []Value) {
	if half := len(text) / 2; half > 0 {
		candidates = append(candidates, Value{}, Value{Text: text[:half]}, Value{Text: text[half:]})
	}
	const reach = 64 // of single changes, each of which copies the text
	for i := range min(len(text), reach) {
		candidates = append(candidates, Value{Text: text[:i] + text[i+1:]})
	}
	for i := range min(len(text), reach) {
		if text[i] != 'a' {
			candidates = append(candidates, Value{Text: text[:i] + "a" + text[i+1:]})
		}
	}
	return candidates
}
