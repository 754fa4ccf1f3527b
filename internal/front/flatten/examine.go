package flatten

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// examine tests subject in the way that its type calls for, and decides among the rows that each outcome leaves.
func (m *matcher) examine(subject core.Atom, questions []question, otherwise exit) *core.Block {
	t := m.fn.TypeOf(subject)
	if !slices.ContainsFunc(questions, func(q question) bool { return q.pattern != nil }) {
		return m.decide(answered(questions, nil), otherwise)
	}
	switch t.Kind {
	case core.TupleKind:
		return m.before(func() *core.Block { return m.decide(answered(questions, m.fieldsOf(subject)), otherwise) })
	case core.BoolKind:
		return only(m.examineBool(subject, questions, otherwise))
	case core.VariantKind:
		return only(m.examineVariant(subject, questions, otherwise))
	case core.ArrayKind:
		return m.before(func() *core.Block { return m.examineArray(subject, questions, otherwise) })
	case core.CharKind:
		return m.examineChar(subject, questions, otherwise)
	case core.IntKind:
		return examineConstant[core.Int](m, subject, questions, otherwise)
	case core.FloatKind:
		return examineConstant[core.Float](m, subject, questions, otherwise)
	}
	return examineConstant[core.String](m, subject, questions, otherwise)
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

// answered returns the rows of questions, which go on to test the parts of the subject against those of the pattern.
func answered(questions []question, parts []core.Atom) []row {
	rows := make([]row, len(questions))
	for i, q := range questions {
		var patterns []typed.Pattern
		switch p := q.pattern.(type) {
		case *typed.Fields:
			patterns = p.Items
		case *typed.Case:
			patterns = p.Args
		case *typed.Elements:
			patterns = p.Items
		}
		rows[i] = q.expecting(q.at, parts, patterns)
	}
	return rows
}

// sortOut returns, in order, the outcomes that the patterns name and the questions that each leaves open; and those
// left open by any other outcome.
func sortOut[K cmp.Ordered](m *matcher, questions []question, outcomes func(typed.Pattern) []K) (
	named []K, open map[K][]question, others []question,
) {
	open = map[K][]question{}
	for _, q := range questions {
		if q.pattern == nil {
			m.budget.Spend(len(open))
			for k := range open {
				open[k] = append(open[k], q)
			}
			others = append(others, q)
			continue
		}
		for _, k := range outcomes(q.pattern) {
			m.budget.Spend(1)
			if open[k] == nil {
				m.budget.Spend(len(others))
				open[k] = slices.Clone(others)
			}
			open[k] = append(open[k], q)
		}
	}
	return slices.Sorted(maps.Keys(open)), open, others
}

func (m *matcher) tagOf(p typed.Pattern) []int { return []int{m.tag(p.(*typed.Case).Constructor)} }

func (m *matcher) examineBool(subject core.Atom, questions []question, otherwise exit) core.Expr {
	_, open, others := sortOut(m, questions, m.tagOf)
	side := func(tag int) *core.Block {
		if open[tag] == nil {
			open[tag] = others
		}
		return m.decide(answered(open[tag], nil), otherwise)
	}
	return &core.If{Test: subject, Then: side(1), Else: side(0)}
}

func (m *matcher) examineVariant(subject core.Atom, questions []question, otherwise exit) core.Expr {
	t := m.fn.TypeOf(subject)
	inline := map[int]*typed.Constructor{}
	tags, open, others := sortOut(m, questions, func(p typed.Pattern) []int {
		if c := p.(*typed.Case).Constructor; c.Inline {
			inline[m.tag(c)] = c
		}
		return m.tagOf(p)
	})
	match := &core.Match{Subject: subject}
	for _, tag := range tags {
		arm, fields := m.newArm(t, tag)
		arm.Body = m.before(func() *core.Block {
			if c := inline[tag]; c != nil {
				fields = []core.Atom{m.construct(m.inlineRecord(c, t), 0, fields...)}
			}
			return m.decide(answered(open[tag], fields), otherwise)
		})
		match.Arms = append(match.Arms, arm)
	}
	if (len(tags) < len(t.Cases) || t.Role == core.ExnRole) && (len(others) > 0 || otherwise != nil) {
		match.Default = m.decide(answered(others, nil), otherwise)
	}
	return match
}

// An interval is the constants from low to high, and the code for a subject that is one of them.
type interval struct {
	low, high core.Atom
	then      *core.Block
}

func examineConstant[K interface {
	cmp.Ordered
	core.Atom
}](m *matcher, subject core.Atom, questions []question, otherwise exit) *core.Block {
	constants, open, others := sortOut(m, questions, func(p typed.Pattern) []K {
		return []K{literal(p.(*typed.Equals).Value).(K)}
	})
	intervals := make([]interval, len(constants))
	for i, c := range constants {
		intervals[i] = interval{c, c, m.decide(answered(open[c], nil), otherwise)}
	}
	return m.search(subject, intervals, others, otherwise)
}

func (m *matcher) examineArray(array core.Atom, questions []question, otherwise exit) *core.Block {
	length := m.primitive(core.ArrayLength, core.IntType, nil, array)
	lengths, open, others := sortOut(m, questions, func(p typed.Pattern) []core.Int {
		return []core.Int{core.Int(len(p.(*typed.Elements).Items))}
	})
	intervals := make([]interval, len(lengths))
	for i, n := range lengths {
		intervals[i] = interval{n, n, m.before(func() *core.Block {
			elements := make([]core.Atom, n)
			for j := range n {
				elements[j] = m.primitive(core.ArrayGet, m.fn.TypeOf(array).Args[0], nil, array, j)
			}
			return m.decide(answered(open[n], elements), otherwise)
		})}
	}
	return m.search(length, intervals, others, otherwise)
}

// examineChar cuts the characters wherever a pattern's range begins or ends, so that no two intervals overlap.
func (m *matcher) examineChar(subject core.Atom, questions []question, otherwise exit) *core.Block {
	var begins [257]bool
	for _, q := range questions {
		if q.pattern != nil {
			low, high := charRange(q.pattern)
			begins[low], begins[high+1] = true, true
		}
	}
	starts, open, others := sortOut(m, questions, func(p typed.Pattern) (starts []int) {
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
		intervals[i] = interval{core.Char(low), core.Char(high), m.decide(answered(open[low], nil), otherwise)}
	}
	return m.search(subject, intervals, others, otherwise)
}

func charRange(p typed.Pattern) (low, high int) {
	if r, ok := p.(*typed.Range); ok {
		return int(min(r.Low, r.High)), int(max(r.Low, r.High))
	}
	c := int(p.(*typed.Equals).Value.(typed.Char))
	return c, c
}

// search finds the interval that holds subject. If none does, it decides among others.
func (m *matcher) search(subject core.Atom, intervals []interval, others []question, otherwise exit) *core.Block {
	return only(m.fallingBack(func() *core.Block { return m.decide(answered(others, nil), otherwise) },
		func(miss exit) *core.Block { return m.bisect(subject, intervals, miss) }))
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
