package logic

import (
	_ "embed"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/graph"
)

//go:embed fields.theory
var fieldsTheory string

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

// defineEquality writes text that is no longer than a constant times the types. No pair of constructors is written,
// since x's rule looks at y through a view (declareView), and no field is written once for each other (fields.theory).
func (th *Theory) defineEquality(family []*Sort) {
	if !th.hasFields {
		th.hasFields = true
		th.declare("\n%", Text(fieldsTheory))
	}
	for _, s := range family {
		s.equal = th.symbol(&Symbol{
			Kind: Matching, Params: []*Sort{s, s}, Result: th.Bool, Equality: true, Recursive: s.Recursive, name: "equal",
		})
	}
	for _, s := range family {
		for _, c := range s.Cases {
			th.declareView(c)
			args := th.slotsFor(1, slices.Concat([]*Sort{s}, c.Params))
			s.equal.Bodies = append(s.equal.Bodies, th.Apply(th.equalTo(c), args...))
		}
	}
	// A reduct is given the target x, and another term with its constructor, which y may turn out to be.
	define := func(signature func(s *Sort) Proof, reduct func(x, like *Term) Piece) {
		th.declare("%", together(len(family), func(w *Writer) {
			for _, s := range family {
				w.Print("\nelim %.%", s, signature(s))
				for _, c := range s.Cases {
					x := th.Generic(c)
					w.Print("\n  beta % ~> %", x, reduct(x, th.Generic(c)))
				}
			}
		}))
	}
	test := func(view Piece, x, like *Term) Proof {
		return Build("%.case(_ => Bool, false, %_ => %)", view, Each("% ", like.Args), th.sameFields(x.Args, like.Args))
	}
	define(func(s *Sort) Proof { return Build("equal(y : %) <: Bool", s) }, func(x, like *Term) Piece {
		return test(Text("y."+x.Symbol.view), x, like)
	})
	define(func(*Sort) Proof { return Build("reflexive <: Id(Bool, self.equal(self), true)") }, func(x, _ *Term) Piece {
		return th.reflexiveFields(x.Args)
	})
	define(func(s *Sort) Proof {
		return Build("sound(y : %) <: Id(Bool, self.equal(y), true) -> Id(%, self, y)", s, s)
	}, func(x, like *Term) Piece {
		goal := Build("Id(%, %, y)", x.Sort, x)
		return Build("y.%.case(v => Id(Bool, %, true) -> %, fun q => (clash q).absurd(%), %p => fun q => (% : %).trans(y, p))",
			Text(x.Symbol.view), test(Text("v"), x, like), goal, goal, Each("% ", like.Args), th.soundFields(x, like), Equation{x, like})
	})
}

// equalTo returns the function that tests whether its first argument is what c builds from the others.
func (th *Theory) equalTo(c *Symbol) *Symbol {
	s := c.Result
	f := th.symbol(&Symbol{
		Kind: Matching, Params: slices.Concat([]*Sort{s}, c.Params), Result: th.Bool, Anonymous: true,
		Bodies: slices.Repeat([]*Term{th.False}, len(s.Cases)), compares: c,
	})
	f.Bodies[c.Tag] = th.sameFields(th.slotsFor(1, c.Params), th.slotsFor(len(f.Params), c.Params))
	return f
}

// declareView declares the evidence that c builds a value, if it does, and an eliminator of the same name that finds it.
func (th *Theory) declareView(c *Symbol) {
	c.view = th.Name("is_" + c.name)
	view, built := Text(c.view), th.Generic(c)
	fields := Build("%p : Id(%, %, y)", Each("%, ", typed(built.Args)), c.Result, built)
	names := Each("%, ", built.Args)
	th.declare("check type :> %(y : %)\ncheck %(y) :> other_0\ncheck %(y) :> such_0(%)", view, c.Result, view, view, fields)
	th.declare("elim %(y).case(P[v : %(y)] : type, no : P[other_0], yes[%] : P[such_0(%p)]) <: P[self]"+
		"\n  beta other_0 ~> no\n  beta such_0(%p) ~> yes[%p]", view, view, fields, names, names, names)
	th.declare("elim %.% <: %(self)\n  beta % ~> such_0(%refl)\n  beta _ ~> other_0", c.Result, view, view, built, names)
}

// reflexiveFields proves that sameFields(xs, xs) is true.
func (th *Theory) reflexiveFields(xs []*Term) Proof {
	last := len(xs) - 1
	if last < 0 {
		return Build("refl")
	}
	return func(w *Writer) {
		w.Print("(by_0(%) : Holds_0(%))", Reflexive(xs[last]), th.equal(xs[last], xs[last]).Left)
		for _, x := range slices.Backward(xs[:last]) {
			w.Print(".after(%, %)", th.equal(x, x).Left, Reflexive(x))
		}
		w.Print(".proof")
	}
}

// soundFields proves that two terms with one constructor are equal, from q, which says that sameFields is true of them.
func (th *Theory) soundFields(x, y *Term) Proof {
	last := len(x.Args) - 1
	if last < 0 {
		return Build("refl")
	}
	return func(w *Writer) {
		s, a, b := x.Sort, x.Args[last], y.Args[last]
		w.Print("(by_0(f q => %.J(v _ => Id(%, f %, f v), refl)) : Agree_0(% -> %, %, f g => Id(%, f %, g %)))",
			Sound(a, b, Text("q")), s, a, a.Sort, s, th.equal(a, b).Left, s, a, b)
		for i, a := range slices.Backward(x.Args[:last]) {
			b := y.Args[i]
			w.Print(".after(%, %, %, %, q => %)", a.Sort, a, b, th.equal(a, b).Left, Sound(a, b, Text("q")))
		}
		built := th.Generic(x.Symbol)
		w.Print(".proof(%, q)", Function(built.Args, built))
	}
}
