package search

import (
	"slices"

	"github.com/tarry/tarry/internal/prove/logic"
)

// An induction proves a statement by induction on x. Its hypotheses hold for all values of the other variables.
type induction struct {
	*Prover
	x      *term
	family statement // over the other variables
	cases  []*term   // to split on at the start of each case
	depth  int
}

// induct proves s by induction on x, with at most depth more inductions within it.
func (p *Prover) induct(s statement, x *term, cases []*term, depth int) proof {
	p.level++
	defer func() { p.level-- }()
	in := induction{p, x, s, cases, depth}
	in.family.Vars = slices.DeleteFunc(slices.Clone(s.Vars), func(v *term) bool { return v == x })
	scheme := in.byFields()
	if scheme == nil && x.Sort.Nested() != nil {
		scheme = in.byNesting()
	}
	if scheme == nil && p.reachesDeep(s, x.Sort) {
		scheme = in.byFieldsOfFields()
	}
	if scheme == nil {
		return nil
	}
	return logic.Function(s.Vars, build("%%", scheme, logic.Each(" %", in.family.Vars)))
}

// reachesDeep reports whether s uses a function that calls itself on a field of a field.
func (p *Prover) reachesDeep(s statement, on *logic.Sort) bool {
	used := logic.Vocabulary{}
	used.Add(&s)
	for f := range used {
		if f.Deep && f.Params[f.On] == on {
			return true
		}
	}
	return false
}

func (in induction) at(t *term) statement { return in.substitute(in.family, []*term{in.x}, []*term{t}) }

// below returns the fields of a constructed term that have its own sort.
func below(built *term) []*term {
	return slices.DeleteFunc(slices.Clone(built.Args), func(field *term) bool { return field.Sort != built.Sort })
}

// supposing adds to g the hypothesis about t, as it stands and for all values of the other variables.
func (in induction) supposing(g goal, t *term, holds proof) goal {
	same := in.at(t)
	general := &fact{statement: in.renamed(same), proof: holds, about: t, defaults: in.family.Vars}
	same.Vars = nil
	if g = g.with(&fact{statement: same, proof: instance(general, in.family.Vars, nil), about: t}); len(general.Vars) > 0 {
		g = g.with(general)
	}
	return g
}

func (in induction) step(g goal, built *term) proof {
	cases := in.replaceAll(in.cases, []*term{in.x}, []*term{built})
	return in.open(in.at(built), g, func(g goal) proof {
		return in.splitAll(g, cases, func(g goal) proof { return in.deepen(g, in.depth) })
	})
}

// eliminating returns x.ind with that motive. Each arm is given a constructed term, and a proof for each of below.
func (in induction) eliminating(motive logic.Piece, arm func(built *term, hypotheses []proof) proof) proof {
	var arms []proof
	for _, c := range in.x.Sort.Cases {
		built := in.Generic(c)
		var binders, hypotheses []proof
		for _, field := range built.Args {
			binders = append(binders, field.Write)
		}
		for range below(built) {
			hypotheses = append(hypotheses, in.assume(statement{}).proof)
		}
		body := arm(built, hypotheses)
		if body == nil {
			return nil
		}
		arms = append(arms, logic.Binding(append(binders, hypotheses...), body))
	}
	rule := logic.Text("ind")
	if !in.x.Sort.Recursive {
		rule = "case"
	}
	return build("%.%(% => %%)", in.x, rule, in.x, motive, logic.Each(", %", arms))
}

// byFields is structural induction.
func (in induction) byFields() proof {
	return in.eliminating(in.family, func(built *term, hypotheses []proof) proof {
		var g goal
		for i, field := range below(built) {
			g = in.supposing(g, field, hypotheses[i])
		}
		return in.step(g, built)
	})
}

// byNesting is induction on a sort that recurs through another.
func (in induction) byNesting() proof {
	var arms []proof
	for _, step := range in.x.Sort.Nested() {
		var g goal
		var binders []proof
		fresh := in.renamed(statement{Vars: step.Vars, Claim: in.falsehood()}).Vars
		for _, v := range fresh {
			binders = append(binders, v.Write)
		}
		for _, part := range in.replaceAll(step.Below, step.Vars, fresh) {
			holds := in.assume(statement{}).proof
			g, binders = in.supposing(g, part, holds), append(binders, holds)
		}
		body := in.step(g, in.Replace(step.Built, step.Vars, fresh))
		if body == nil {
			return nil
		}
		arms = append(arms, logic.Binding(binders, body))
	}
	return build("%.nested(% => %%)", in.x, in.x, in.family, logic.Each(", %", arms))
}

// byFieldsOfFields is induction with hypotheses two levels down. It is structural induction on a pair: the statement
// itself, and a tuple of it at each field.
func (in induction) byFieldsOfFields() proof {
	const small = logic.Text("_ => U0")
	pair := func(t *term) proof {
		return func(w *logic.Writer) {
			w.Print("Sigma(%, _ => %)", in.family.At(in.Theory, in.x, t), in.CaseOf(t, small, func(built *term) logic.Piece {
				var tuple logic.Piece = logic.Text("Bool")
				for _, field := range slices.Backward(below(built)) {
					tuple = build("Sigma(%, _ => %)", in.family.At(in.Theory, in.x, field), tuple)
				}
				return tuple
			}))
		}
	}
	// expose splits each of the fields in turn, and takes the hypotheses from its pair.
	var expose func(g goal, built *term, fields []*term, pairs []proof) proof
	expose = func(g goal, built *term, fields []*term, pairs []proof) proof {
		if len(fields) == 0 {
			return in.step(g, built)
		}
		var arms []proof
		for _, c := range in.x.Sort.Cases {
			inner, h := in.Generic(c), in.assume(statement{}).proof
			known, rest := in.supposing(g, inner, build("%.fst", h)), build("%.snd", h)
			for _, part := range below(inner) {
				known, rest = in.supposing(known, part, build("%.fst", rest)), build("%.snd", rest)
			}
			arm := expose(known, in.Replace(built, fields[:1], []*term{inner}), fields[1:], pairs[1:])
			if arm == nil {
				return nil
			}
			arms = append(arms, logic.Binding(inner.Args, build("fun % => %", h, arm)))
		}
		return build("%.case(% => % -> %%) %", fields[0], fields[0], pair(fields[0]),
			in.at(built), logic.Each(", %", arms), pairs[0])
	}
	both := in.eliminating(pair(in.x), func(built *term, pairs []proof) proof {
		own, tuple := expose(goal{}, built, below(built), pairs), build("true")
		if own == nil {
			return nil
		}
		for _, h := range slices.Backward(pairs) {
			tuple = build("pair(%.fst, %)", h, tuple)
		}
		return build("pair(%, %)", own, tuple)
	})
	if both == nil {
		return nil
	}
	return build("%.fst", both)
}
