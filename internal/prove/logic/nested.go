package logic

import (
	"fmt"
	"slices"
)

// A sort that recurs through another, as a tree does through a list of children, gets one more rule of induction. It
// takes the inner sort apart too, and offers a hypothesis for each part and for the same node over what is left:
//
//	P (Node [])        P x and P (Node xs) give P (Node (x :: xs))
//
// Like any other eliminator, it has to be admitted.

// A Step is one case of an induction: it proves something of Built, for all values of Vars, given it of each of Below.
type Step struct {
	Vars  []*Term
	Built *Term
	Below []*Term
}

// maxNestedCases bounds a sort that gets the rule, whose text grows as the square.
const maxNestedCases = 40

// inner returns the first field of built through which its sort recurs, or nil.
func inner(built *Term, s *Sort) *Term {
	at := slices.IndexFunc(built.Args, func(field *Term) bool { return field.Sort != s && slices.Contains(s.family, field.Sort) })
	if at < 0 {
		return nil
	}
	return built.Args[at]
}

// Nested returns the steps of the rule for s, or nil if it has none.
func (s *Sort) Nested() []Step { return s.nested }

type nesting struct {
	*Theory
	sort     *Sort
	premises []Piece
	again    []Piece // the premises, as arguments
}

func (th *Theory) declareNested(s *Sort) {
	if len(s.family) == 1 || len(s.Cases) > maxNestedCases {
		return
	}
	n := &nesting{Theory: th, sort: s}
	var betas, helpers []Piece
	for _, c := range s.Cases {
		built := th.Generic(c)
		field := inner(built, s)
		if field == nil {
			betas = append(betas, Build("% ~> %", built, n.step(built, n.given(built.Args, n.recur))))
			continue
		}
		name := Text(fmt.Sprint("nested_", c.name))
		others := slices.DeleteFunc(slices.Clone(built.Args), func(t *Term) bool { return t == field })
		named := func(t *Term) Piece { return Build("h%", t) }
		helper := func(on *Term, known []hypothesis) Piece {
			return Proof(func(w *Writer) {
				w.Print("%.%(v => P[v]%%%)", on, name, Each(", %", n.again), Each(", %", others), Each(", %", known))
			})
		}
		betas = append(betas, Build("% ~> %", built, helper(field, n.given(others, n.recur))))
		over := func(part *Term) *Term { return th.Replace(built, []*Term{field}, []*Term{part}) }
		var arms, params []Piece
		direct := n.given(others, named)
		for _, d := range field.Sort.Cases {
			part := th.Generic(d)
			known := slices.Clone(direct)
			for _, rest := range part.Args {
				if rest.Sort == field.Sort {
					known = append(known, hypothesis{over(rest), helper(rest, direct)})
				}
			}
			arms = append(arms, Build("% ~> %", part, n.exposing(over(part), part.Args, known)))
		}
		for _, h := range direct {
			params = append(params, Build("% : P[%]", h, h.about))
		}
		self := th.Variable("", field.Sort)
		helpers = append(helpers, Proof(func(w *Writer) {
			w.Abbreviate = func(t *Term) Piece { return map[*Term]Piece{self: Text("self")}[t] }
			w.Print("\nelim %.%(P[v : %] : type%%%) <: P[%]%", field.Sort, name, s, Each(", %", n.premises),
				Each(", %", typed(others)), Each(", %", params), over(self), Each("\n  beta %", arms))
		}))
	}
	th.declare("\nmutual\nelim %.nested(P[v : %] : type%) <: P[self]%%\nend", s, s, Each(", %", n.premises),
		Each("\n  beta %", betas), Each("%", helpers))
}

// A hypothesis is written as its proof.
type hypothesis struct {
	about *Term
	Piece
}

func (n *nesting) recur(t *Term) Piece {
	return Proof(func(w *Writer) { w.Print("%.nested(v => P[v]%)", t, Each(", %", n.again)) })
}

func (n *nesting) given(fields []*Term, proof func(*Term) Piece) (known []hypothesis) {
	for _, field := range fields {
		if field.Sort == n.sort {
			known = append(known, hypothesis{field, proof(field)})
		}
	}
	return known
}

// exposing makes the step for built. It looks inside the first of these fields that is a tuple in the family,
// and that no hypothesis is about.
func (n *nesting) exposing(built *Term, fields []*Term, known []hypothesis) Piece {
	known = append(known, n.given(fields, n.recur)...)
	at := slices.IndexFunc(fields, func(t *Term) bool {
		return len(t.Sort.Cases) == 1 && slices.Contains(n.sort.family, t.Sort) &&
			!slices.ContainsFunc(known, func(h hypothesis) bool { return h.about.Mentions(t) })
	})
	if at < 0 {
		return n.step(built, known)
	}
	tuple := n.Generic(fields[at].Sort.Cases[0])
	step := n.step(n.Replace(built, fields[at:at+1], []*Term{tuple}), append(known, n.given(tuple.Args, n.recur)...))
	return Build("%.case(% => P[%], %)", fields[at], fields[at], built, Binding(tuple.Args, step))
}

// step adds a premise, and returns its use.
func (n *nesting) step(built *Term, known []hypothesis) Piece {
	step, method := Step{Vars: built.Variables(nil), Built: built}, Text(fmt.Sprint("m", len(n.premises)))
	binders, names, args := typed(step.Vars), pieces(step.Vars), pieces(step.Vars)
	for i, h := range known {
		name := Text(fmt.Sprint("h", i))
		step.Below, binders = append(step.Below, h.about), append(binders, Build("% : P[%]", name, h.about))
		names, args = append(names, name), append(args, h)
	}
	n.sort.nested = append(n.sort.nested, step)
	n.premises = append(n.premises, Build("%% : P[%]", method, brackets(binders), built))
	n.again = append(n.again, Binding(names, Build("%%", method, brackets(names))))
	return Build("%%", method, brackets(args))
}
