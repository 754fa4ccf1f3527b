package flatten

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/slab"
)

// A matcher compiles the arms of one match into tests of one level each.
//
// It builds a decision tree: take a test that the first row needs, and go on, for each outcome, with the rows that
// are still possible. No value is then tested twice, but a row that does not care about a test is copied into every
// outcome, and that can be exponential. So copying has an allowance, and once it is spent, such rows wait behind a
// join and are tried afresh if the ones before them fail. The body of an arm is never copied.
type matcher struct {
	*builder
	arms      []typed.Arm
	leaves    [][]leaf // for each arm, the places in the tree that choose it
	allowance int
}

// A row is one way in which an arm may still fit.
type row struct {
	tests []test
	bound []binding
	arm   int
}

type test struct {
	subject core.Atom
	pattern typed.Pattern
}

type binding struct {
	name  *typed.Var
	value core.Atom
}

// A leaf is a block that is filled in once it is known how many others choose the same arm.
type leaf struct {
	block *core.Block
	bound []binding
}

// An exit returns the code for when no row fits. It is nil if that cannot happen.
type exit func() core.Expr

func (b *builder) match(subject core.Atom, arms []typed.Arm, otherwise exit) core.Expr {
	m := matcher{builder: b, arms: arms, leaves: b.temp.leafLists.Make(len(arms)), allowance: 32 + 2*len(arms)}
	if _, isVar := subject.(core.Var); !isVar { // tests are told apart by subject, and nan is not equal to itself
		named := b.fn.NewVar("", b.fn.TypeOf(subject))
		b.lets, subject = append(b.lets, core.Let{Var: named, Value: subject}), named
	}
	rows := b.temp.rows.Make(len(arms))
	for i, arm := range arms {
		rows[i] = m.expecting(row{arm: i}, 0, []core.Atom{subject}, []typed.Pattern{arm.Pattern})
	}
	tree := m.decide(rows, otherwise)
	for i, leaves := range m.leaves {
		if len(leaves) == 1 {
			m.enterArm(leaves[0].bound)
			block, body := leaves[0].block, m.branch(arms[i].Body)
			block.Lets, block.Result = m.concatLets(block.Lets, body.Lets), body.Result
		} else if len(leaves) > 1 {
			tree = m.only(m.share(tree, leaves, arms[i].Body))
		}
	}
	b.lets = append(b.lets, tree.Lets...)
	return tree.Result
}

func (m *matcher) concatLets(first, second []core.Let) []core.Let {
	return splice(&m.out.letLists, first, len(first), 0, second)
}

// splice returns list with so many items at an index replaced by others. It writes to neither, and may return either.
func splice[T any](in *slab.Of[T], list []T, at, dropped int, others []T) []T {
	switch {
	case len(list) == dropped:
		return others
	case len(others) == 0 && at+dropped == len(list):
		return list[:at:at]
	case len(others) == 0 && at == 0:
		return list[dropped:]
	}
	result := in.Make(len(list) - dropped + len(others))[:0]
	return append(append(append(result, list[:at]...), others...), list[at+dropped:]...)
}

func (m *matcher) enterArm(bound []binding) {
	for _, b := range bound {
		m.bind(b.name, value{atom: b.value})
	}
}

// share makes body the target of a join around tree, to which each of leaves jumps.
func (m *matcher) share(tree *core.Block, leaves []leaf, body typed.Expr) *core.Join {
	join := &core.Join{Label: m.newLabel(), Body: tree}
	position := map[*typed.Var]int{}
	for i, b := range leaves[0].bound {
		position[b.name] = i
		join.Params = append(join.Params, m.fn.NewVar("", m.fn.TypeOf(b.value)))
		m.bind(b.name, value{atom: join.Params[i]})
	}
	for _, leaf := range leaves {
		jump := &core.Jump{Label: join.Label, Args: make([]core.Atom, len(position))}
		for _, b := range leaf.bound {
			jump.Args[position[b.name]] = b.value
		}
		leaf.block.Result = jump
	}
	join.Target = m.branch(body)
	return join
}

// expecting returns r with tests of subjects against patterns put in at an index. Names are bound at once, and what
// fits everything is left out.
func (m *matcher) expecting(r row, at int, subjects []core.Atom, patterns []typed.Pattern) row {
	var tests []test
	var bound []binding
	for i, p := range patterns {
		for bind, ok := p.(*typed.Bind); ok; bind, ok = p.(*typed.Bind) {
			bound, p = m.temp.bindings.Append(bound, binding{bind.Var, subjects[i]}), bind.Pattern
		}
		if c, ok := p.(*typed.Case); !typed.IsAny(p) && (!ok || c.Constructor.Owner.Builtin != "unit") {
			tests = m.temp.tests.Append(tests, test{subjects[i], p})
		}
	}
	r.tests, r.bound = splice(&m.temp.tests, r.tests, at, 0, tests), splice(&m.temp.bindings, r.bound, len(r.bound), 0, bound)
	return r
}

// A question is a row, less its test of some subject. The pattern is nil if it has none.
type question struct {
	row
	pattern typed.Pattern
	at      int // where the test stood
}

// ask takes the test of subject out of each row, and makes a row of each alternative of an or-pattern.
func (m *matcher) ask(into []question, rows []row, subject core.Atom) []question {
	for _, r := range rows {
		m.budget.Spend(1 + len(r.tests) + len(r.bound))
		at := slices.IndexFunc(r.tests, func(t test) bool { return t.subject == subject })
		if at < 0 {
			into = m.temp.questions.Append(into, question{row: r})
			continue
		}
		pattern := r.tests[at].pattern
		r.tests = splice(&m.temp.tests, r.tests, at, 1, nil)
		either, ok := pattern.(*typed.Either)
		if !ok {
			into = m.temp.questions.Append(into, question{r, pattern, at})
			continue
		}
		for _, alternative := range either.Alternatives {
			into = m.ask(into, []row{m.expecting(r, at, []core.Atom{subject}, []typed.Pattern{alternative})}, subject)
		}
	}
	return into
}

// decide returns a block that chooses the first of rows that fits.
func (m *matcher) decide(rows []row, otherwise exit) *core.Block {
	if len(rows) == 0 {
		if otherwise == nil {
			otherwise = m.unreachable
		}
		return m.block(otherwise)
	}
	if len(rows[0].tests) == 0 {
		return m.choose(rows, otherwise)
	}
	subject := rows[0].tests[0].subject
	if cut := m.cut(rows, subject); cut < len(rows) {
		return m.only(m.fallingBack(func() *core.Block { return m.decide(rows[cut:], otherwise) },
			func(next exit) *core.Block { return m.decide(rows[:cut], next) }))
	}
	return m.examine(subject, m.ask(m.temp.questions.Make(len(rows))[:0], rows, subject), otherwise)
}

// choose takes the first row, unless its guard fails.
func (m *matcher) choose(rows []row, otherwise exit) *core.Block {
	first := rows[0]
	chosen := m.only(nil)
	m.leaves[first.arm] = m.temp.leaves.Append(m.leaves[first.arm], leaf{chosen, first.bound})
	guard := m.arms[first.arm].Guard
	if guard == nil {
		return chosen
	}
	// A guard is tried once, though another alternative of its or-pattern may fit too.
	for len(rows) > 0 && rows[0].arm == first.arm {
		rows = rows[1:]
	}
	return m.block(func() core.Expr {
		m.enterArm(first.bound)
		return m.out.ifs.New(core.If{Test: m.atom(guard), Then: chosen, Else: m.decide(rows, otherwise)})
	})
}

// cut returns how many of rows to decide together. It is all of them, while the allowance covers those that have
// tests left, but none of subject.
func (m *matcher) cut(rows []row, subject core.Atom) int {
	if m.fn.TypeOf(subject).Kind == core.TupleKind {
		return len(rows)
	}
	first, asking, copied := len(rows), 0, 0
	for i := 0; i < len(rows) && asking*copied <= m.allowance; i++ {
		r := rows[i]
		if slices.ContainsFunc(r.tests, func(t test) bool { return t.subject == subject }) {
			asking++
			continue
		}
		if len(r.tests) == 0 && m.arms[r.arm].Guard == nil {
			break
		}
		first, copied = min(first, i), copied+1
	}
	if asking*copied <= m.allowance {
		m.allowance -= asking * copied
		return len(rows)
	}
	for first < len(rows) && rows[first].arm == rows[first-1].arm {
		first++
	}
	return first
}

// fallingBack returns a join in which body may leave for target.
func (m *matcher) fallingBack(target func() *core.Block, body func(exit) *core.Block) *core.Join {
	label := m.newLabel()
	return &core.Join{Label: label, Body: body(func() core.Expr { return &core.Jump{Label: label} }), Target: target()}
}
