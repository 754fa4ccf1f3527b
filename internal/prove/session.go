package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/prove/logic"
	"github.com/tarry/tarry/internal/prove/refute"
	"github.com/tarry/tarry/internal/prove/search"
	"github.com/tarry/tarry/theory"
)

// A claim is a law at one choice of types, or else a conjecture.
type claim struct {
	law           *flatten.Law // nil for a conjecture
	index         int          // among the laws, or the conjectures
	byHand        string       // the name of a hand-written proof
	name          string
	statement     *logic.Statement // nil if it has none
	induct, cases []*logic.Term

	refuted, tried, proved bool
	stuck                  []*logic.Statement
	reason                 string
}

// A session holds the kernel, and what it has accepted.
type session struct {
	*logic.Theory
	ctx         context.Context
	kernel      theory.Theory
	refusal     error // of the theory, by the kernel
	prover      *search.Prover
	claims      [][]*claim // for each law: itself, and then its other instances
	conjectures []*claim
	terms       strings.Builder
}

func newSession(ctx context.Context, laws *flatten.Laws) *session {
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
	s.refusal = s.kernel.AddRules(ctx, "laws.theory", s.Text(), theory.Options{})
	s.prover = search.New(ctx, s.Theory)
	for _, c := range s.claims {
		if c := c[0]; c.statement != nil && s.refusal != nil { // its laws can still be tested
			c.statement, c.reason = nil, "the kernel did not accept the program's translation: "+s.refusal.Error()
		} else if c.statement != nil {
			c.byHand = logic.Identifier(c.law.Name)
			for s.kernel.Defines(c.byHand) || s.kernel.Defines(c.byHand+"_statement") {
				c.byHand += "'"
			}
			w := logic.Writer{Theory: s.Theory}
			w.Print("def %_statement : U0 = %\n\n", logic.Text(c.byHand), c.statement)
			if err := s.accept(w.String()); err != nil {
				c.statement, c.reason = nil, "its statement is too large"
			}
		}
	}
	return s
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
	problem := search.Problem{
		Statement: c.statement, Laws: s.lemmas(c), Induct: c.induct, Cases: c.cases, Conjecture: c.law == nil,
	}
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
		switch c, name := instances[0], instances[0].byHand; {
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

// conclude gives r its verdict.
func (s *session) conclude(r *Result, c *claim, claims *compile.Claims) {
	switch {
	case c.refuted:
		r.Verdict = Refuted
	case c.proved:
		r.Verdict = Proved
	default:
		if r.Verdict, r.Reason = Open, c.reason; c.stuck != nil {
			for _, goal := range c.stuck {
				if law := s.Show(logic.Identifier(c.law.Name)+"_step", *goal); s.pastes(law, c, claims) {
					r.Stuck = law
					break
				}
			}
			used := logic.Vocabulary{}
			used.Add(c.statement)
			r.Opaque = used.Opaque()
		}
	}
}

// pastes reports whether a stuck goal compiles before c, and passes its tests. It may call a function that is local or
// private to the library, and the prover's own testing is slight.
func (s *session) pastes(law string, c *claim, claims *compile.Claims) bool {
	extended := claims.With(s.ctx, law, c.law)
	if extended == nil {
		return false
	}
	tester, err := refute.New(extended.Testing.Program)
	if err != nil {
		return false
	}
	outcome, err := tester.Search(s.ctx, extended.Testing.Laws[c.index])
	return err == nil && outcome.Counterexample == nil
}
