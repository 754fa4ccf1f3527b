package logic

import (
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/graph"
)

// irregular returns a part of t on which = is not known to be structural, or nil. It holds of 0. and -0., say, and
// fails of nan and itself.
func irregular(t *core.Type) *core.Type {
	return t.Find(func(part *core.Type) bool {
		return part.Kind == core.FloatKind || part.Role == core.DecimalRole || part.Role == core.JSONRole ||
			part.Kind > core.ArrayKind && part.Kind != core.OpaqueKind
	})
}

// equality returns = at s. For a datatype it is defined, with proofs that it is Id; otherwise all that is assumed.
func (th *Theory) equality(s *Sort) *Symbol {
	lacking := func(s *Sort) (fields []*Sort) {
		for _, c := range s.Cases {
			fields = append(fields, c.Params...)
		}
		return slices.DeleteFunc(fields, func(field *Sort) bool { return field.equal != nil })
	}
	if s.equal != nil {
		return s.equal
	}
	for _, family := range graph.Components([]*Sort{s}, lacking) {
		if s := family[0]; s.Data {
			th.defineEquality(family)
		} else {
			s.equal = th.unknown("equal_"+s.name, []*Sort{s, s}, th.Bool)
			s.equal.Equality = true
			x, y := th.SlotOf(0, s), th.SlotOf(1, s)
			th.declare("assume %_refl : %", s, Statement{Vars: []*Term{x}, Claim: th.equal(x, x)})
			th.declare("assume %_sound : %", s, Statement{[]*Term{x, y}, []Equation{th.equal(x, y)}, Equation{x, y}})
		}
	}
	return s.equal
}

func (th *Theory) equal(x, y *Term) Equation { return Equation{th.Apply(x.Sort.equal, x, y), th.True} }

// Reflexive proves that `x = x` is true.
func Reflexive(x *Term) Proof {
	if x.Sort.Data {
		return Build("@.reflexive", x)
	}
	return Build("(%_refl %)", x.Sort, x)
}

// Sound proves that x and y are equal, from a proof that `x = y` is true.
func Sound(x, y *Term, holds Piece) Proof {
	if x.Sort.Data {
		return Build("(@.sound(%) (%))", x, y, holds)
	}
	return Build("(%_sound % % (%))", x.Sort, x, y, holds)
}

// sameFields is the conjunction of = on each pair.
func (th *Theory) sameFields(xs, ys []*Term) *Term {
	if len(xs) == 0 {
		return th.True
	}
	first := th.equal(xs[0], ys[0]).Left
	if len(xs) == 1 {
		return first
	}
	return th.If(first, th.sameFields(xs[1:], ys[1:]), th.False)
}

func (th *Theory) defineEquality(family []*Sort) {
	var group []*Symbol
	for _, s := range family {
		s.equal = th.symbol(&Symbol{
			Kind: Matching, Params: []*Sort{s, s}, Result: th.Bool, Equality: true, Recursive: s.Recursive,
			name: "equal", pending: true,
		})
		group = append(group, s.equal)
	}
	for _, s := range family {
		for _, c := range s.Cases {
			xs := th.slotsFor(2, c.Params)
			s.equal.Bodies = append(s.equal.Bodies, th.match(th.SlotOf(1, s), th.Bool, func(y *Term) *Term {
				if y.Symbol != c {
					return th.False
				}
				return th.sameFields(xs, y.Args)
			}))
		}
	}
	th.declareGroup(group)
	th.declare("%", together(len(family), func(w *Writer) {
		for _, s := range family {
			w.Print("\nelim %.reflexive <: Id(Bool, self.equal(self), true)", s)
			for _, c := range s.Cases {
				x := th.Generic(c)
				w.Print("\n  beta % ~> %", x, th.reflexiveFields(x.Args))
			}
		}
	}))
	th.declare("%", together(len(family), func(w *Writer) {
		for _, s := range family {
			y, v := th.Variable("y", s), th.Variable("v", s)
			w.Print("\nelim %.sound(% : %) <: Id(Bool, self.equal(%), true) -> Id(%, self, %)", s, y, s, y, s, y)
			for _, c := range s.Cases {
				x := th.Generic(c)
				motive := Build("% => % -> %", v, th.equal(x, v), Equation{x, v})
				w.Print("\n  beta % ~> %", x, th.CaseOf(y, motive, func(y *Term) Piece {
					return Build("fun q => %", th.soundCase(x, y))
				}))
			}
		}
	}))
}

func (th *Theory) reflexiveFields(xs []*Term) Piece {
	switch len(xs) {
	case 0:
		return Text("refl")
	case 1:
		return Reflexive(xs[0])
	}
	return Build("(both % % % %)", th.equal(xs[0], xs[0]).Left, th.sameFields(xs[1:], xs[1:]), Reflexive(xs[0]),
		th.reflexiveFields(xs[1:]))
}

// soundCase proves that two constructed terms are equal, from q, which says that = holds of them.
func (th *Theory) soundCase(x, y *Term) Piece {
	if x.Symbol != y.Symbol {
		return Build("(clash q).absurd(%)", Equation{x, y})
	}
	// The test of each field but the last is split off q, and named.
	last, goal := len(x.Args)-1, Equation{x, y}
	passed := func(i int) Text {
		if i == last {
			return "q"
		}
		return Text(fmt.Sprint("q", i))
	}
	var proof Piece = Text("refl")
	reached := x
	for i, a := range x.Args {
		b, v := y.Args[i], th.Variable("v", a.Sort)
		proof = Build("%.J(% _ => %, %)", Sound(a, b, passed(i)), v, Equation{x, th.With(reached, i, v)}, proof)
		reached = th.With(reached, i, b)
	}
	for i := last - 1; i >= 0; i-- {
		first, others := th.equal(x.Args[i], y.Args[i]).Left, th.sameFields(x.Args[i+1:], y.Args[i+1:])
		proof = Build("%.if(c => Id(Bool, %, c) -> Id(Bool, and c %, true) -> %, fun % q => %, fun _ q => (clash q).absurd(%)) refl q",
			first, first, others, goal, passed(i), proof, goal)
	}
	return proof
}
