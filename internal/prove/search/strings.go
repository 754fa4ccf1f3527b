package search

import (
	"cmp"

	"github.com/tarry/tarry/internal/prove/logic"
)

// A string's normal form is its pieces joined from the right, with none empty and no two literals together. Each rule
// here is an axiom of the kernel's arithmetic.

func (p *Prover) empty() *term { return p.String.Default }

// onStrings rewrites a call whose arguments are normal, if it is one that these rules apply to.
func (r *rewriter) onStrings(t *term) (chain, bool) {
	switch t.Symbol.Kind {
	case logic.Append:
		return r.joined(t)
	case logic.Slice:
		return r.sliced(t)
	}
	return chain{}, false
}

func (r *rewriter) joined(t *term) (chain, bool) {
	associating := func(a, b, c *term) chain {
		return chain{
			r.Operate(logic.Append, r.Operate(logic.Append, a, b), c), r.Operate(logic.Append, a, r.Operate(logic.Append, b, c)),
			build("(append_associates % % %)", a, b, c),
		}
	}
	switch a, b := t.Args[0], t.Args[1]; {
	case a == r.empty():
		return chain{t, b, build("(empty_before %)", b)}, true
	case b == r.empty():
		return chain{t, a, build("(empty_after %)", a)}, true
	case a.Is(logic.Append) && (!a.Args[0].IsLiteral() || !a.Args[1].IsLiteral()): // or else they were too long to join
		return associating(a.Args[0], a.Args[1], b), true
	case a.IsLiteral() && b.Is(logic.Append) && b.Args[0].IsLiteral():
		return associating(a, b.Args[0], b.Args[1]).reversed(), true
	}
	return chain{}, false
}

// sliced rewrites a slice that is all of a string, or that lies within one of two pieces.
func (r *rewriter) sliced(t *term) (chain, bool) {
	s, start, n := t.Args[0], t.Args[1], t.Args[2]
	atMost := func(x, y *term) equation { return equation{Left: r.Operate(logic.LessEqual, x, y), Right: r.True} }
	end := r.Operate(logic.Add, start, n)
	if given, ok := r.establish([]equation{atMost(start, r.Integer(0)), atMost(r.Operate(logic.Length, s), end)}); ok {
		return chain{t, s, build("(slice_all % % %%)", s, start, n, logic.Each(" (%)", given))}, true
	}
	if !s.Is(logic.Append) {
		return chain{}, false
	}
	front, back := s.Args[0], s.Args[1]
	seam := r.Operate(logic.Length, front)
	if given, ok := r.establish([]equation{atMost(end, seam)}); ok {
		return chain{t, r.With(t, 0, front), build("(slice_front % % % % (%))", front, back, start, n, given[0])}, true
	}
	if given, ok := r.establish([]equation{atMost(seam, start)}); ok {
		within := r.Operate(logic.Slice, back, r.Operate(logic.Subtract, start, seam), n)
		return chain{t, within, build("(slice_back % % % % (%))", front, back, start, n, given[0])}, true
	}
	return chain{}, false
}

// cancelled drops the first piece from two equal strings that begin with it.
func cancelled(c chain) chain {
	from, to := c.from.Args[1], c.to.Args[1]
	return chain{from, to, build("(append_cancels % % % (%))", c.from.Args[0], from, to, c.proof)}
}

func (p *Prover) lengthOf(s *term) *term {
	return cmp.Or(p.Unfold(p.Operate(logic.Length, s)), p.Operate(logic.Length, s))
}

// addLengths notes what a fact about strings says of their lengths.
func (a *arithmetic) addLengths(f *fact) {
	switch left, right := f.Claim.Left, f.Claim.Right; {
	case left.Sort == a.String && (left.Is(logic.Append) || right.Is(logic.Append)):
		if same := a.within(stay(a.Operate(logic.Length, left)), 0, f.chain()); same.proof != nil {
			a.equate(a.lengthOf(left), a.lengthOf(right), same.proof)
		}
	case left.Is(logic.Same) && left.Args[1] == a.empty() && right == a.False:
		none := a.Operate(logic.LessEqual, a.lengthOf(left.Args[0]), a.Integer(0))
		a.addRows(a.comparison(none, false, build("length_positive % (%)", left.Args[0], f.proof)))
	}
}
