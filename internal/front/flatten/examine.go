package flatten

import (
	"cmp"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// An examination is one test of one subject.
type examination struct {
	*matcher
	subject   core.Atom
	questions []question
	otherwise exit
	shared    map[int][]sharedOutcome // by the arm of the first row
	joins     []*core.Join
}

// A sharedOutcome is the code for rows that several outcomes may leave, as the alternatives of (1 | 2), x do.
type sharedOutcome struct {
	rows  []row
	label core.Label
}

// examine tests subject, and decides among the rows that each outcome leaves.
func (m *matcher) examine(subject core.Atom, questions []question, otherwise exit) *core.Block {
	x := examination{matcher: m, subject: subject, questions: questions, otherwise: otherwise}
	block := x.byType()
	for _, join := range x.joins {
		join.Body, block = block, m.only(join)
	}
	return block
}

func (x *examination) byType() *core.Block {
	if !slices.ContainsFunc(x.questions, func(q question) bool { return q.pattern != nil }) {
		return x.then(x.questions, nil)
	}
	switch x.fn.TypeOf(x.subject).Kind {
	case core.TupleKind:
		return x.before(func() *core.Block { return x.then(x.questions, x.fieldsOf(x.subject)) })
	case core.BoolKind:
		return x.only(x.testBool())
	case core.VariantKind:
		return x.only(x.testVariant())
	case core.ArrayKind:
		return x.before(x.testArray)
	case core.CharKind:
		return x.testChar()
	case core.IntKind:
		return testConstant[core.Int](x)
	case core.FloatKind:
		return testConstant[core.Float](x)
	}
	return testConstant[core.String](x)
}

// then returns the code for one outcome, which has laid bare these parts of the subject.
func (x *examination) then(open []question, parts []core.Atom) *core.Block {
	rows := x.temp.rows.Make(len(open))
	needsParts := false
	for i, q := range open {
		rows[i] = x.expecting(q.row, q.at, parts, typed.Parts(q.pattern))
		needsParts = needsParts || len(rows[i].tests) > len(q.tests) || len(rows[i].bound) > len(q.bound)
	}
	if needsParts || len(rows) == 0 || len(rows[0].tests) == 0 {
		return x.decide(rows, x.otherwise)
	}
	first := rows[0].arm
	for _, earlier := range x.shared[first] {
		x.budget.Spend(len(rows))
		if slices.EqualFunc(earlier.rows, rows, sameRow) {
			return x.only(&core.Jump{Label: earlier.label})
		}
	}
	join := &core.Join{Label: x.newLabel(), Target: x.decide(rows, x.otherwise)}
	if x.shared == nil {
		x.shared = map[int][]sharedOutcome{}
	}
	x.shared[first], x.joins = append(x.shared[first], sharedOutcome{rows, join.Label}), append(x.joins, join)
	return x.only(&core.Jump{Label: join.Label})
}

func sameRow(a, b row) bool {
	return a.arm == b.arm && slices.Equal(a.tests, b.tests) && slices.Equal(a.bound, b.bound)
}

// before returns the block that rest returns, with whatever rest emitted put first. The block itself is changed,
// since it may be a leaf that is yet to be filled in.
func (m *matcher) before(rest func() *core.Block) *core.Block {
	start := len(m.lets)
	block := rest()
	block.Lets = m.concatLets(m.takeLets(start), block.Lets)
	return block
}

// An outcome is a result of the test that some pattern names, with the questions that it leaves open.
type outcome[K cmp.Ordered] struct {
	key   K
	namer typed.Pattern // the first that does
	open  []question
}

// A naming says that the question at an index names an outcome.
type naming[K cmp.Ordered] struct {
	key      K
	question int
}

// namings returns the one outcome that each pattern names.
func namings[K cmp.Ordered](x *examination, keyOf func(typed.Pattern) K) []naming[K] {
	list := make([]naming[K], 0, len(x.questions))
	for i, q := range x.questions {
		if q.pattern != nil {
			list = append(list, naming[K]{keyOf(q.pattern), i})
		}
	}
	return list
}

// sortOut returns in order the outcomes that are named, and the questions left open by any other.
func sortOut[K cmp.Ordered](x *examination, names []naming[K]) (outcomes []outcome[K], others []question) {
	var silent []int
	for i, q := range x.questions {
		if q.pattern == nil {
			silent, others = append(silent, i), x.temp.questions.Append(others, q)
		}
	}
	slices.SortFunc(names, func(a, b naming[K]) int { return cmp.Or(cmp.Compare(a.key, b.key), a.question-b.question) })
	outcomes = make([]outcome[K], 0, len(names))
	for len(names) > 0 {
		n := 1
		for n < len(names) && names[n].key == names[0].key {
			n++
		}
		x.budget.Spend(n + len(others))
		open, merged := x.temp.questions.Make(n + len(others))[:0], 0
		for _, name := range names[:n] {
			for ; merged < len(others) && silent[merged] < name.question; merged++ {
				open = append(open, others[merged])
			}
			open = append(open, x.questions[name.question])
		}
		open = append(open, others[merged:]...)
		outcomes = append(outcomes, outcome[K]{names[0].key, x.questions[names[0].question].pattern, open})
		names = names[n:]
	}
	return outcomes, others
}

func (x *examination) tagOf(p typed.Pattern) int { return x.tag(p.(*typed.Case).Constructor) }

func (x *examination) testBool() core.Expr {
	outcomes, others := sortOut(x, namings(x, x.tagOf))
	sides := [2][]question{others, others}
	for _, o := range outcomes {
		sides[o.key] = o.open
	}
	return x.out.ifs.New(core.If{Test: x.subject, Then: x.then(sides[1], nil), Else: x.then(sides[0], nil)})
}

func (x *examination) testVariant() core.Expr {
	t := x.fn.TypeOf(x.subject)
	outcomes, others := sortOut(x, namings(x, x.tagOf))
	match := &core.Match{Subject: x.subject, Arms: make([]core.Arm, len(outcomes))}
	for i, o := range outcomes {
		arm, fields := x.newArm(t, o.key)
		arm.Body = x.before(func() *core.Block {
			if c := o.namer.(*typed.Case).Constructor; c.Inline {
				fields = []core.Atom{x.construct(x.inlineRecord(c, t), 0, fields...)}
			}
			return x.then(o.open, fields)
		})
		match.Arms[i] = arm
	}
	if (len(outcomes) < len(t.Cases) || t.Role == core.ExnRole) && (len(others) > 0 || x.otherwise != nil) {
		match.Default = x.then(others, nil)
	}
	return match
}

// An interval is the constants from low to high, and the code for a subject that is one of them.
type interval struct {
	low, high core.Atom
	then      *core.Block
}

func testConstant[K interface {
	cmp.Ordered
	core.Atom
}](x *examination) *core.Block {
	outcomes, others := sortOut(x, namings(x, func(p typed.Pattern) K { return p.(*typed.Equals).Value.(K) }))
	intervals := make([]interval, len(outcomes))
	for i, o := range outcomes {
		c := o.namer.(*typed.Equals).Value
		intervals[i] = interval{c, c, x.then(o.open, nil)}
	}
	return x.search(x.subject, intervals, others)
}

func (x *examination) testArray() *core.Block {
	length := x.primitive(core.ArrayLength, core.IntType, nil, x.subject)
	outcomes, others := sortOut(x, namings(x, func(p typed.Pattern) core.Int { return core.Int(len(typed.Parts(p))) }))
	intervals := make([]interval, len(outcomes))
	for i, o := range outcomes {
		n := o.key
		intervals[i] = interval{n, n, x.before(func() *core.Block {
			elements := make([]core.Atom, n)
			for j := range n {
				elements[j] = x.primitive(core.ArrayGet, x.fn.TypeOf(x.subject).Args[0], nil, x.subject, j)
			}
			return x.then(o.open, elements)
		})}
	}
	return x.search(length, intervals, others)
}

// testChar cuts the characters wherever a pattern's range begins or ends, so that no two intervals overlap.
func (x *examination) testChar() *core.Block {
	var begins [257]bool
	for _, q := range x.questions {
		if q.pattern != nil {
			low, high := charRange(q.pattern)
			begins[low], begins[high+1] = true, true
		}
	}
	var names []naming[int]
	for i, q := range x.questions {
		if q.pattern == nil {
			continue
		}
		for c, high := charRange(q.pattern); c <= high; c++ {
			if begins[c] {
				x.budget.Spend(1)
				names = append(names, naming[int]{c, i})
			}
		}
	}
	outcomes, others := sortOut(x, names)
	intervals := make([]interval, len(outcomes))
	for i, o := range outcomes {
		high := o.key + slices.Index(begins[o.key+1:], true)
		intervals[i] = interval{core.Char(o.key), core.Char(high), x.then(o.open, nil)}
	}
	return x.search(x.subject, intervals, others)
}

func charRange(p typed.Pattern) (low, high int) {
	if r, ok := p.(*typed.Range); ok {
		return int(min(r.Low, r.High)), int(max(r.Low, r.High))
	}
	c := int(p.(*typed.Equals).Value.(core.Char))
	return c, c
}

// search finds the interval that holds subject. If none does, it decides among others.
func (x *examination) search(subject core.Atom, intervals []interval, others []question) *core.Block {
	return x.only(x.fallingBack(func() *core.Block { return x.then(others, nil) },
		func(miss exit) *core.Block { return x.bisect(subject, intervals, miss) }))
}

// fewIntervals is the most that are tried one after another.
const fewIntervals = 4

func (m *matcher) bisect(subject core.Atom, intervals []interval, miss exit) *core.Block {
	branch := func(op core.Op, left, right core.Atom, then, otherwise *core.Block) *core.Block {
		return m.block(func() core.Expr {
			return m.out.ifs.New(core.If{Test: m.test(op, left, right), Then: then, Else: otherwise})
		})
	}
	if len(intervals) == 0 {
		return m.block(miss)
	}
	if len(intervals) > fewIntervals {
		half := len(intervals) / 2
		return branch(core.Less, subject, intervals[half].low,
			m.bisect(subject, intervals[:half], miss), m.bisect(subject, intervals[half:], miss))
	}
	first, rest := intervals[0], m.bisect(subject, intervals[1:], miss)
	if first.low == first.high {
		return branch(core.Equal, subject, first.low, first.then, rest)
	}
	return branch(core.LessEqual, subject, first.high,
		branch(core.LessEqual, first.low, subject, first.then, m.block(miss)), rest)
}
