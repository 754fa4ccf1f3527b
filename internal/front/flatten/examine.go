package flatten

import (
	"cmp"
	"maps"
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
		join.Body, block = block, only(join)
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
		return only(x.testBool())
	case core.VariantKind:
		return only(x.testVariant())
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
	rows := make([]row, len(open))
	needsParts := false
	for i, q := range open {
		rows[i] = q.expecting(q.at, parts, typed.Parts(q.pattern))
		needsParts = needsParts || len(rows[i].tests) > len(q.tests) || len(rows[i].bound) > len(q.bound)
	}
	if needsParts || len(rows) == 0 || len(rows[0].tests) == 0 {
		return x.decide(rows, x.otherwise)
	}
	first := rows[0].arm
	for _, earlier := range x.shared[first] {
		x.budget.Spend(len(rows))
		if slices.EqualFunc(earlier.rows, rows, sameRow) {
			return only(&core.Jump{Label: earlier.label})
		}
	}
	join := &core.Join{Label: x.newLabel(), Target: x.decide(rows, x.otherwise)}
	if x.shared == nil {
		x.shared = map[int][]sharedOutcome{}
	}
	x.shared[first], x.joins = append(x.shared[first], sharedOutcome{rows, join.Label}), append(x.joins, join)
	return only(&core.Jump{Label: join.Label})
}

func sameRow(a, b row) bool {
	return a.arm == b.arm && slices.Equal(a.tests, b.tests) && slices.Equal(a.bound, b.bound)
}

// before returns the block that rest returns, with whatever rest emitted put first. The block itself is changed,
// since it may be a leaf that is yet to be filled in.
func (m *matcher) before(rest func() *core.Block) *core.Block {
	outer := m.lets
	m.lets = nil
	block := rest()
	block.Lets, m.lets = append(m.lets, block.Lets...), outer
	return block
}

// sortOut returns, in order, the outcomes that the patterns name and the questions that each leaves open; and those
// left open by any other outcome.
func sortOut[K cmp.Ordered](x *examination, outcomes func(typed.Pattern) []K) (
	named []K, open map[K][]question, others []question,
) {
	open = map[K][]question{}
	for _, q := range x.questions {
		if q.pattern == nil {
			x.budget.Spend(len(open))
			for k := range open {
				open[k] = append(open[k], q)
			}
			others = append(others, q)
			continue
		}
		for _, k := range outcomes(q.pattern) {
			x.budget.Spend(1)
			if open[k] == nil {
				x.budget.Spend(len(others))
				open[k] = slices.Clone(others)
			}
			open[k] = append(open[k], q)
		}
	}
	return slices.Sorted(maps.Keys(open)), open, others
}

func (x *examination) tagOf(p typed.Pattern) []int { return []int{x.tag(p.(*typed.Case).Constructor)} }

func (x *examination) testBool() core.Expr {
	_, open, others := sortOut(x, x.tagOf)
	side := func(tag int) *core.Block {
		if open[tag] == nil {
			open[tag] = others
		}
		return x.then(open[tag], nil)
	}
	return &core.If{Test: x.subject, Then: side(1), Else: side(0)}
}

func (x *examination) testVariant() core.Expr {
	t := x.fn.TypeOf(x.subject)
	inline := map[int]*typed.Constructor{}
	tags, open, others := sortOut(x, func(p typed.Pattern) []int {
		if c := p.(*typed.Case).Constructor; c.Inline {
			inline[x.tag(c)] = c
		}
		return x.tagOf(p)
	})
	match := &core.Match{Subject: x.subject}
	for _, tag := range tags {
		arm, fields := x.newArm(t, tag)
		arm.Body = x.before(func() *core.Block {
			if c := inline[tag]; c != nil {
				fields = []core.Atom{x.construct(x.inlineRecord(c, t), 0, fields...)}
			}
			return x.then(open[tag], fields)
		})
		match.Arms = append(match.Arms, arm)
	}
	if (len(tags) < len(t.Cases) || t.Role == core.ExnRole) && (len(others) > 0 || x.otherwise != nil) {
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
	constants, open, others := sortOut(x, func(p typed.Pattern) []K {
		return []K{literal(p.(*typed.Equals).Value).(K)}
	})
	intervals := make([]interval, len(constants))
	for i, c := range constants {
		intervals[i] = interval{c, c, x.then(open[c], nil)}
	}
	return x.search(x.subject, intervals, others)
}

func (x *examination) testArray() *core.Block {
	length := x.primitive(core.ArrayLength, core.IntType, nil, x.subject)
	lengths, open, others := sortOut(x, func(p typed.Pattern) []core.Int {
		return []core.Int{core.Int(len(p.(*typed.Elements).Items))}
	})
	intervals := make([]interval, len(lengths))
	for i, n := range lengths {
		intervals[i] = interval{n, n, x.before(func() *core.Block {
			elements := make([]core.Atom, n)
			for j := range n {
				elements[j] = x.primitive(core.ArrayGet, x.fn.TypeOf(x.subject).Args[0], nil, x.subject, j)
			}
			return x.then(open[n], elements)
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
	starts, open, others := sortOut(x, func(p typed.Pattern) (starts []int) {
		for c, high := charRange(p); c <= high; c++ {
			if begins[c] {
				starts = append(starts, c)
			}
		}
		return starts
	})
	intervals := make([]interval, len(starts))
	for i, low := range starts {
		high := low + slices.Index(begins[low+1:], true)
		intervals[i] = interval{core.Char(low), core.Char(high), x.then(open[low], nil)}
	}
	return x.search(x.subject, intervals, others)
}

func charRange(p typed.Pattern) (low, high int) {
	if r, ok := p.(*typed.Range); ok {
		return int(min(r.Low, r.High)), int(max(r.Low, r.High))
	}
	c := int(p.(*typed.Equals).Value.(typed.Char))
	return c, c
}

// search finds the interval that holds subject. If none does, it decides among others.
func (x *examination) search(subject core.Atom, intervals []interval, others []question) *core.Block {
	return only(x.fallingBack(func() *core.Block { return x.then(others, nil) },
		func(miss exit) *core.Block { return x.bisect(subject, intervals, miss) }))
}

// fewIntervals is the most that are tried one after another.
const fewIntervals = 4

func (m *matcher) bisect(subject core.Atom, intervals []interval, miss exit) *core.Block {
	branch := func(op core.Op, left, right core.Atom, then, otherwise *core.Block) *core.Block {
		return m.block(func() core.Expr { return &core.If{Test: m.test(op, left, right), Then: then, Else: otherwise} })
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
