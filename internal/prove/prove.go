// Package prove settles a file's laws: it refutes each with an input, proves it, or leaves it open.
//
// A law is tested first (refute), since a false one is best answered by an example. One that survives is translated
// (logic) and given to the prover (search), whose proof counts only once the kernel has checked it against the law's
// statement. If there is no proof, the prover's arithmetic suggests more inputs to test.
package prove

import (
	"context"
	"slices"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/prove/logic"
	"github.com/tarry/tarry/internal/prove/refute"
)

// A Verdict is what became of a law.
type Verdict string

// The verdicts.
const (
	Proved  Verdict = "proved"  // the kernel accepted a proof that no input makes it false
	Refuted Verdict = "refuted" // the machine found it false of an input
	Open    Verdict = "open"
)

// A Result is all that is known of one law.
type Result struct {
	*flatten.Law
	refute.Outcome
	Verdict Verdict
	Generic bool     // it has type variables, so a proof covers the types on which = is structural
	Stuck   string   // of an open law: the goal that the prover could not prove, as a law
	Reason  string   // of an open law: why no proof was possible, if it is known
	Opaque  []string // of an open law: the functions that it uses, and that the prover cannot see into
}

// Failed reports whether the law is refuted, or open and not marked as tested.
func (r *Result) Failed() bool { return r.Verdict == Refuted || r.Verdict == Open && !r.Tested }

// A Report holds the results, and the two files that the kernel checked.
type Report struct {
	Laws          []*Result
	Theory, Terms string
}

// Options are what Laws may be given besides the laws.
type Options struct {
	// Proofs, if set, is a term file that may define a proof under the name of any law.
	Proofs *diag.File
}

// Laws settles each law. The error is the context's, or says what is wrong with the hand-written proofs.
func Laws(ctx context.Context, claims *compile.Claims, options Options) (*Report, error) {
	tester, err := refute.New(claims.Testing.Program)
	if err != nil {
		return nil, err
	}
	s := newSession(ctx, claims.Proving)
	report := &Report{Theory: s.Text()}
	for i, law := range claims.Testing.Laws {
		outcome, err := tester.Search(ctx, law)
		if err != nil {
			return nil, err
		}
		c := s.claims[i][0]
		report.Laws = append(report.Laws, &Result{Law: law, Outcome: *outcome, Generic: generic(c.law)})
		if c.refuted = outcome.Counterexample != nil; !c.refuted && c.statement != nil && !s.prove(c) {
			suggestions := s.suggestions(c, law)
			if report.Laws[i].Counterexample, err = tester.Confirm(ctx, law, suggestions); err != nil {
				return nil, err
			}
			c.refuted = report.Laws[i].Counterexample != nil
		}
	}
	if options.Proofs != nil {
		if err := s.adopt(options.Proofs); err != nil {
			return nil, err
		}
	}
	for i, r := range report.Laws {
		s.conclude(r, s.claims[i][0], claims)
	}
	report.Terms = s.terms.String()
	return report, context.Cause(ctx)
}

func generic(law *flatten.Law) bool {
	opaque := func(t *core.Type) bool { return t.Kind == core.OpaqueKind }
	return slices.ContainsFunc(law.Params, func(p flatten.Parameter) bool { return p.Type.Find(opaque) != nil })
}

// suggestions returns inputs for law, which is c as it was flattened for testing.
func (s *session) suggestions(c *claim, law *flatten.Law) (inputs [][]refute.Value) {
	for _, terms := range s.prover.Suggest(c.statement) {
		fits, input := true, make([]refute.Value, len(terms))
		for i, t := range terms {
			input[i] = valueOf(t, law.Claim.Vars[i].Type, &fits)
		}
		if fits {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// valueOf converts a term that is a value. It clears fits if the term is no value of typ.
func valueOf(t *logic.Term, typ *core.Type, fits *bool) (v refute.Value) {
	switch {
	case typ.Role == core.ExnRole || typ.Role == core.DecimalRole: // the two programs, or the tester, lay these out otherwise
		*fits = false
	case typ == core.IntType || typ == core.CharType:
		v.Number = t.Number.Int64()
		*fits = *fits && t.Number.IsInt64() && (typ == core.IntType || v.Number>>8 == 0)
	case typ == core.StringType:
		v.Text = t.Text
	case t.Sort.IsMap() && len(t.Args) > 0: // a removal is left out, which at worst wastes a test
		if v = valueOf(t.Args[len(t.Args)-1], typ, fits); len(t.Args) > 2 {
			v.Parts = append(v.Parts, valueOf(t.Args[0], typ.Args[0], fits), valueOf(t.Args[1], typ.Args[1], fits))
		}
	case typ.Kind == core.ArrayKind:
		for list := t.Args[0]; len(list.Args) > 0; list = list.Args[1] {
			v.Parts = append(v.Parts, valueOf(list.Args[0], typ.Args[0], fits))
		}
	case t.Is(logic.Constructor):
		v.Number = int64(t.Symbol.Tag)
		for i, arg := range t.Args {
			v.Parts = append(v.Parts, valueOf(arg, typ.FieldsOf(t.Symbol.Tag)[i].Type, fits))
		}
	}
	return v
}
