// Package prove settles a file's laws: it refutes each with an input, proves it, or leaves it open.
//
// A law is tested first (refute), since a false one is best answered by an example. One that survives is translated
// (logic) and given to the prover (search), whose proof counts only once the kernel has checked it against the law's
// statement. If there is no proof, the prover's arithmetic suggests more inputs to test.
package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/prove/logic"
	"github.com/tarry/tarry/internal/prove/refute"
	"github.com/tarry/tarry/internal/prove/search"
	"github.com/tarry/tarry/theory"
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
	s, err := newSession(ctx, claims.Proving)
	if err != nil {
		return nil, err
	}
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
		s.conclude(r, s.claims[i][0])
	}
	report.Terms = s.terms.String()
	return report, context.Cause(ctx)
}

// A claim is a law at one choice of types, or else a conjecture.
type claim struct {
	law           *flatten.Law // nil for a conjecture
	index         int          // among the laws, or the conjectures
	name          string
	statement     *logic.Statement // nil if it has none
	induct, cases []*logic.Term

	refuted, tried, proved bool
	stuck                  *logic.Statement
	reason                 string
}

// A session holds the kernel, and what it has accepted.
type session struct {
	*logic.Theory
	ctx         context.Context
	kernel      theory.Theory
	prover      *search.Prover
	claims      [][]*claim // for each law: itself, and then its other instances
	conjectures []*claim
	terms       strings.Builder
}

func newSession(ctx context.Context, laws *flatten.Laws) (*session, error) {
	s := &session{Theory: logic.New(laws), ctx: ctx}
	for i, law := range laws.Laws {
		s.claims = append(s.claims, []*claim{s.state(law, i)})
	}
	for i, law := range laws.Laws {
		for _, instance := range law.Instances {
			s.claims[i] = append(s.claims[i], s.state(instance, i))
		}
	}
	for i, statement := range s.Conjectures() {
		s.conjectures = append(s.conjectures, &claim{index: i, name: s.Name("conjecture"), statement: statement})
	}
	if err := s.kernel.AddRules(ctx, "laws.theory", s.Text(), theory.Options{}); err != nil {
		return nil, fmt.Errorf("the kernel refused the program's translation: %s", err.Error())
	}
	s.prover = search.New(ctx, s.Theory)
	for _, c := range s.claims {
		if c := c[0]; c.statement != nil {
			w := logic.Writer{Theory: s.Theory}
			w.Print("def %_statement : U0 = %\n\n", logic.Text(s.publicName(c)), c.statement)
			if err := s.accept(w.String()); err != nil {
				c.statement, c.reason = nil, "its statement is too large"
			}
		}
	}
	return s, nil
}

func (s *session) state(law *flatten.Law, index int) *claim {
	c := &claim{law: law, index: index, name: s.Name(law.Name + "_proof")}
	statement, err := s.State(law)
	for _, hint := range law.Hints {
		if err == nil && hint.Subject != nil {
			var subject *logic.Term
			subject, err = s.Subject(hint.Subject, statement)
			c.cases = append(c.cases, subject)
		} else if err == nil && hint.Induct != "" {
			named := func(v *logic.Term) bool { return v.Text == hint.Induct }
			c.induct = append(c.induct, statement.Vars[slices.IndexFunc(statement.Vars, named)])
		}
	}
	if err != nil {
		c.reason = err.Error()
	} else {
		c.statement = statement
	}
	return c
}

// publicName is what a hand-written proof of c is called. Later laws of the same name get a quote each.
func (s *session) publicName(c *claim) string {
	name := logic.Identifier(c.law.Name)
	for _, earlier := range s.claims[:c.index] {
		if logic.Identifier(earlier[0].law.Name) == logic.Identifier(c.law.Name) {
			name += "'"
		}
	}
	return name
}

func (s *session) accept(text string) error {
	err := s.kernel.AddTerms(s.ctx, "laws.terms", text, theory.Options{})
	if err == nil {
		s.terms.WriteString(text)
	}
	return err
}

// certify is the one place where a claim becomes proved. The statement comes from the translation, whatever the
// definition that is named may say of itself.
func (s *session) certify(c *claim, definition string) error {
	w := logic.Writer{Theory: s.Theory}
	w.Print("def % : % = %\n\n", logic.Text(c.name), c.statement, logic.Text(definition))
	err := s.accept(w.String())
	c.proved = err == nil
	return err
}

// prove reports whether c is proved, and tries to prove it if it has not been tried.
func (s *session) prove(c *claim) bool {
	if c.tried || c.statement == nil {
		return c.proved
	}
	c.tried = true
	problem := search.Problem{Statement: c.statement, Laws: s.lemmas(c), Induct: c.induct, Cases: c.cases, Conjecture: c.law == nil}
	name := s.Name("found")
	text, stuck := s.prover.Prove(name, problem)
	if c.stuck = stuck; text == "" {
		return false
	}
	err := s.accept(text)
	if err == nil {
		err = s.certify(c, name)
	}
	if failure, ok := errors.AsType[*theory.Error](err); ok {
		c.reason = "the kernel did not accept the proof that was found: " + failure.Message
	}
	return c.proved
}

// lemmas returns what may help to prove c: conjectures, and earlier laws, that are about the same functions and have
// been proved. If c's hints name some laws, it leaves the others out.
func (s *session) lemmas(c *claim) (laws []search.Law) {
	used := logic.Vocabulary{}
	used.Add(c.statement)
	consider := func(other *claim, role search.Role) {
		if other.statement != nil && (role == search.Advised || used.Concerns(other.statement)) && s.prove(other) {
			laws = append(laws, search.Law{Name: other.name, Statement: other.statement, Role: role})
		}
	}
	conjectures := s.conjectures
	if c.law == nil {
		conjectures = conjectures[:c.index]
	}
	for _, other := range conjectures {
		if used.Concerns(other.statement) {
			used.Add(other.statement)
		}
	}
	for _, other := range conjectures {
		consider(other, search.Background)
	}
	if c.law == nil {
		return laws
	}
	named := slices.DeleteFunc(slices.Clone(c.law.Hints), func(h flatten.Hint) bool { return h.Use == nil })
	for _, instances := range s.claims[:c.index] {
		role := search.Earlier
		if slices.ContainsFunc(named, func(h flatten.Hint) bool { return h.Use == instances[0].law }) {
			role = search.Advised
		}
		for _, instance := range instances {
			if instances[0].proved && (role == search.Advised || len(named) == 0) {
				consider(instance, role)
			}
		}
	}
	return laws
}

// adopt checks hand-written proofs, and then tries again the open laws that they may help.
func (s *session) adopt(proofs *diag.File) error {
	if err := s.kernel.AddTerms(s.ctx, proofs.Name, proofs.Text, theory.Options{}); err != nil {
		return err
	}
	s.terms.WriteString(proofs.Text + "\n\n")
	helped := false
	for _, instances := range s.claims {
		switch c, name := instances[0], s.publicName(instances[0]); {
		case c.proved || c.refuted || c.statement == nil:
		case s.kernel.Defines(name):
			if s.certify(c, name) != nil {
				return diag.List{{
					Code: "wrong-proof", Span: c.law.Span,
					Message: fmt.Sprintf("The `%s` in %s does not prove this law.", name, proofs.Name),
					Hint:    fmt.Sprintf("Give it the type `%s_statement`, which `--emit` writes out.", name),
				}}
			}
			helped = true
		case helped:
			c.tried = false
			s.prove(c)
		}
	}
	return nil
}

func (s *session) conclude(r *Result, c *claim) {
	switch {
	case c.refuted:
		r.Verdict = Refuted
	case c.proved:
		r.Verdict = Proved
	default:
		if r.Verdict, r.Reason = Open, c.reason; c.stuck != nil {
			r.Stuck = s.Show(logic.Identifier(c.law.Name)+"_step", *c.stuck)
			used := logic.Vocabulary{}
			used.Add(c.statement)
			r.Opaque = used.Opaque()
		}
	}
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
	case t.Is(logic.Constructor):
		v.Number = int64(t.Symbol.Tag)
		for i, arg := range t.Args {
			v.Parts = append(v.Parts, valueOf(arg, typ.FieldsOf(t.Symbol.Tag)[i].Type, fits))
		}
	}
	return v
}
