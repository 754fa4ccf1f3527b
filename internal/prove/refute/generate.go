package refute

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// literals are the constants in the code that a law reaches. Mistakes gather around them.
type literals struct {
	ints   []int64
	floats []float64
	chars  []byte
	texts  []string
}

func (l *literals) add(a core.Atom) {
	switch a := a.(type) {
	case core.Int:
		l.ints = append(l.ints, int64(a))
	case core.Float:
		l.floats = append(l.floats, float64(a))
	case core.Char:
		l.chars = append(l.chars, byte(a))
	case core.String:
		l.texts = append(l.texts, string(a))
	}
}

// A generator makes inputs, the same ones on every run.
type generator struct {
	sizes
	literals
	random *rand.Rand
	drawn  []int64  // the integers in the input so far
	said   []string // and the strings
	work   int      // left for enumeration
}

// enumerate yields each list of values of these types whose weights come to exactly weight. A value's weight counts
// its constructors that have fields, and how far each scalar is from the simplest.
func (g *generator) enumerate(types []*core.Type, weight int, before []Value, yield func([]Value) bool) bool {
	if g.work--; g.work < 0 {
		return false
	}
	if len(types) == 0 {
		return weight > 0 || yield(slices.Clone(before))
	}
	for own := range weight + 1 {
		if len(types) == 1 && own < weight {
			continue
		}
		if !g.values(types[0], own, func(v Value) bool {
			return g.enumerate(types[1:], weight-own, append(before, v), yield)
		}) {
			return false
		}
	}
	return true
}

func (g *generator) values(t *core.Type, weight int, yield func(Value) bool) bool {
	signed := int64((weight + 1) / 2 * (weight%2*2 - 1)) // 0, 1, -1, 2, -2, ...
	switch {
	case numeric(t):
		return yield(Value{Number: signed})
	case t.Kind == core.FloatKind:
		return yield(float(float64(signed) / 2))
	case t.Kind == core.CharKind:
		return weight > 2 || yield(Value{Number: 'a' + int64(weight)})
	case t.Kind == core.StringKind:
		return weight > 4 || yield(Value{Text: [...]string{"", "a", "b", "aa", "ab"}[weight]})
	case t.Scalar():
		return weight > int(t.Kind) || yield(Value{Number: int64(weight)}) // unit has one value, and bool two
	case t.Kind >= core.ArrayKind:
		holding := func(parts []Value) bool { return yield(Value{Parts: parts}) }
		for n := range weight + 1 {
			if !g.enumerate(slices.Repeat(t.Args, n), weight-n, nil, holding) {
				return false
			}
		}
		return true
	}
	for tag := range max(1, len(t.Cases)) {
		var types []*core.Type
		for _, f := range t.FieldsOf(tag) {
			types = append(types, f.Type)
		}
		rest := weight
		if t.Kind == core.VariantKind && len(types) > 0 {
			rest--
		}
		with := func(parts []Value) bool { return yield(Value{Number: int64(tag), Parts: parts}) }
		if rest >= 0 && g.ofCase(t, tag) <= maxLeast && !g.enumerate(types, rest, nil, with) {
			return false
		}
	}
	return true
}

func pick[T any](g *generator, from []T) T { return from[g.random.IntN(len(from))] }

func pickEither[T any](g *generator, first, second []T) T {
	i := g.random.IntN(len(first) + len(second))
	if i < len(first) {
		return first[i]
	}
	return second[i-len(first)]
}

// draw returns a random value with about so many constructors that have fields.
func (g *generator) draw(t *core.Type, size int) Value {
	switch {
	case numeric(t):
		n := g.integer(size)
		g.drawn = append(g.drawn, n)
		return Value{Number: n}
	case t.Kind == core.FloatKind:
		return float(g.float(size))
	case t.Kind == core.CharKind:
		return Value{Number: int64(g.char())}
	case t.Kind == core.StringKind:
		g.said = append(g.said, g.text(size))
		return Value{Text: g.said[len(g.said)-1]}
	case t.Scalar():
		return Value{Number: g.random.Int64N(int64(t.Kind) + 1)}
	case t.Kind >= core.ArrayKind:
		var v Value
		if n := g.random.IntN(max(0, size) + 1); !slices.ContainsFunc(t.Args, g.empty) {
			for _, part := range slices.Repeat(t.Args, n) {
				v.Parts = append(v.Parts, g.draw(part, size/(n+1)-1))
			}
		}
		return v
	}
	return g.drawCase(t, size)
}

func (s sizes) empty(t *core.Type) bool { return s[t] > maxLeast }

func (g *generator) drawCase(t *core.Type, size int) Value {
	tag := 0
	if t.Kind == core.VariantKind {
		tag = g.random.IntN(len(t.Cases))
		if t.Role == core.ListRole { // or else half of all lists would be empty
			tag = min(1, g.random.IntN(2*max(0, size)+1))
		}
		if size < 0 && len(t.Cases[tag].Fields) > 0 || g.ofCase(t, tag) > maxLeast {
			tag = g.leastCase(t)
		}
	}
	fields, recursive := t.FieldsOf(tag), 0
	for _, f := range fields {
		if f.Type == t {
			recursive++
		}
	}
	v := Value{Number: int64(tag), Parts: make([]Value, 0, len(fields))}
	for _, f := range fields {
		share := size
		switch {
		case f.Type == t:
			share = size/recursive - 1
		case f.Type.Kind > core.StringKind && (t.Kind == core.VariantKind || len(fields) > 4):
			share = size/2 - 1
		}
		v.Parts = append(v.Parts, g.draw(f.Type, share))
	}
	return v
}

func (g *generator) integer(size int) int64 {
	nudge := pick(g, []int64{0, 0, 1, -1})
	switch choice := g.random.IntN(16); {
	case choice < 5 && len(g.ints) > 0:
		return nudged(pick(g, g.ints), nudge)
	case choice < 8 && len(g.drawn) > 0:
		return nudged(pick(g, g.drawn), nudge)
	case choice < 10 && len(g.ints) > 0:
		a, b := pick(g, g.ints), pickEither(g, g.ints, g.drawn)
		if b != 0 && max(a, -a, b, -b) < math.MaxInt32 && min(a, b) > math.MinInt32 {
			return pick(g, []int64{a + b, a - b, a * b, a / b, -a}) + nudge
		}
	case choice == 10:
		return g.random.Int64N(1<<g.random.IntN(21)) * pick(g, []int64{1, 1, -1})
	}
	reach := int64(max(0, size) + 2)
	return g.random.Int64N(2*reach) - reach/2
}

func nudged(n, by int64) int64 {
	if sum := n + by; (sum > n) == (by > 0) {
		return sum
	}
	return n
}

// float is always finite, as at the boundary.
func (g *generator) float(size int) float64 {
	x := float64(g.integer(size)) / pick(g, []float64{1, 1, 2, 3, 10, 100})
	if len(g.floats) > 0 && g.random.IntN(3) == 0 {
		near := pick(g, g.floats)
		near = pick(g, []float64{near, near, math.Nextafter(near, math.MaxFloat64), math.Nextafter(near, -math.MaxFloat64)})
		if !math.IsNaN(near) && !math.IsInf(near, 0) {
			return near
		}
	}
	return x
}

func (g *generator) char() byte {
	switch choice := g.random.IntN(4); {
	case choice == 0 && len(g.chars) > 0:
		return byte(int(pick(g, g.chars)) + g.random.IntN(3) - 1)
	case choice == 1:
		return byte(g.random.IntN(128))
	}
	return pick(g, []byte("aabAZ09 ,.-"))
}

func (g *generator) text(size int) string {
	known := func() string { return pickEither(g, g.texts, g.said) }
	switch choice := g.random.IntN(8); {
	case len(g.texts)+len(g.said) == 0:
	case choice < 4:
		return known()
	case choice == 4:
		return pick(g, []string{"", known(), string(rune(g.char() % 128))}) + known() + pick(g, []string{"", "a"})
	}
	text := make([]byte, g.random.IntN(max(0, size)+3))
	for i := range text {
		text[i] = g.char()
	}
	return string(text)
}
