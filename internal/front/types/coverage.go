package types

import (
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/slab"
)

// Coverage is decided on a matrix with a row for each arm, after Maranget's "Warnings for pattern matching". The rows
// are split by what the first column tests, and each part is explored in turn. A part with no rows is a missing case,
// and a row that comes first in some part with nothing left to test is an arm that can be reached.
//
// Where the column leaves out some constructor, only the rows that ignore the column can miss a case, and the other
// parts matter just for the warning about unused arms. They are explored while an allowance lasts, so that the warning
// never makes a program too costly to compile.

// A cell is one column of a row, with those after it. Rows share their tails.
type cell struct {
	pattern typed.Pattern
	next    *cell
	tests   bool // this pattern or a later one is more than a wildcard
}

type row struct {
	cells *cell
	arm   int
}

// An example is a value that no row fits, as a stack of patterns with the first column on top. The columns below
// the bottom of the stack may be anything.
type example []typed.Pattern

func (e example) pop() (typed.Pattern, example) {
	if len(e) == 0 {
		return typed.Any{}, e
	}
	return e[len(e)-1], e[:len(e)-1]
}

// A matrixArena holds the matrices of one match at a time.
type matrixArena struct {
	cells   slab.Of[cell]
	rows    slab.Of[row]
	parts   slab.Of[part]
	indices slab.Of[int]
}

type coverage struct {
	*session
	*matrixArena
	arms      []typed.Arm
	reached   []bool
	allowance int
}

// A part is the rows that fit one form of the first column, with that column replaced by the form's arguments.
type part struct {
	form typed.Pattern
	rows []row
	full bool // its last row takes everything
}

// cover warns of unused arms, and returns a value that no arm fits, or nil if there is none.
func (c *checker) cover(arms []typed.Arm, spans []diag.Span) typed.Pattern {
	v := coverage{c.session, &c.mem.matrix, arms, make([]bool, len(arms)), 20000 + 100*len(arms)}
	defer slab.Reset(&v.cells, &v.rows, &v.parts, &v.indices)
	rows := v.rows.Make(len(arms))
	for i, arm := range arms {
		rows[i] = row{v.push(arm.Pattern, nil), i}
	}
	missing, found := v.explore(rows)
	for i, reached := range v.reached {
		if !reached && v.allowance > 0 {
			hint := "Remove it, or move it above the arm that hides it."
			if i > 0 && arms[i-1].Guard == nil && typed.NameOf(arms[i-1].Pattern) != nil {
				hint = "A name in a pattern matches everything. To compare with a variable, write `x when x = " +
					typed.NameOf(arms[i-1].Pattern).Name + "`."
			}
			c.warn(spans[i], "unused-arm", "This arm is never taken: the arms before it cover all that it matches.", hint)
		}
	}
	if !found {
		return nil
	}
	value, _ := missing.pop()
	return value
}

func (c *checker) requireExhaustive(m *typed.Match, spans []diag.Span, written []syntax.Arm) {
	span := m.Span
	if end := strings.IndexAny(span.File.Text[span.Start:written[0].Pattern.Where().Start], "\r\n|"); end > 0 {
		span.End = span.Start + int32(len(strings.TrimSpace(span.Text()[:end])))
	}
	c.reach(span)
	missing := c.cover(m.Arms, spans)
	if missing == nil {
		return
	}
	text := showPattern(missing)
	hint := "Add an arm for it: `| " + text + " -> ...`."
	if slices.ContainsFunc(m.Arms, func(arm typed.Arm) bool { return arm.Guard != nil }) {
		hint += " An arm with `when` does not count, since its test may fail."
	}
	if _, literal := missing.(*typed.Equals); literal {
		hint = "Add a last arm for all other values: `| _ -> ...`."
	}
	if len(m.Arms) == 0 {
		hint = "Add an arm for the value, or write `try ... with`."
	} else if swallows(m.Span, written) != nil {
		hint += " " + swallowedHint
	}
	if typed.IsAny(missing) {
		c.fail(span, "missing-case", "This match does not cover every value.").Hint = hint
		return
	}
	c.fail(span, "missing-case", "This match does not cover every value: it has no case for `%s`.", text).Hint = hint
}

func (c *checker) requireIrrefutable(p typed.Pattern, span diag.Span) {
	if onlyTakesApart(p) {
		return
	}
	if missing := c.cover([]typed.Arm{{Pattern: p}}, []diag.Span{span}); missing != nil {
		c.fail(span, "missing-case", "This pattern does not cover every value: it has no case for `%s`.", showPattern(missing)).
			Hint = "Use `match`, with an arm for each case."
	}
}

// onlyTakesApart reports whether p is made of tuples, records and names alone.
func onlyTakesApart(p typed.Pattern) bool {
	p = bare(p)
	if fields, ok := p.(*typed.Fields); ok {
		return !slices.ContainsFunc(fields.Items, func(item typed.Pattern) bool { return !onlyTakesApart(item) })
	}
	return typed.IsAny(p)
}

// bare strips the names from the outside of p.
func bare(p typed.Pattern) typed.Pattern {
	for {
		b, ok := p.(*typed.Bind)
		if !ok {
			return p
		}
		p = b.Pattern
	}
}

func (v *coverage) spend(units int) {
	v.budget.Spend(units)
	v.allowance -= units
}

func (v *coverage) push(p typed.Pattern, next *cell) *cell {
	v.spend(2)
	p = bare(p)
	return v.cells.New(cell{p, next, !typed.IsAny(p) || next != nil && next.tests})
}

// takesAll reports whether r leaves nothing for the rows below it.
func (v *coverage) takesAll(r row) bool {
	return (r.cells == nil || !r.cells.tests) && v.arms[r.arm].Guard == nil
}

// explore notes which rows can be reached, and looks for a value that none of them fits.
func (v *coverage) explore(rows []row) (missing example, found bool) {
	for ; len(rows) > 0 && (rows[0].cells == nil || !rows[0].cells.tests); rows = rows[1:] {
		v.reached[rows[0].arm] = true
		if v.takesAll(rows[0]) {
			return nil, false
		}
	}
	if len(rows) == 0 {
		return nil, true
	}
	if v.allowance <= 0 && v.takesAll(rows[len(rows)-1]) {
		return nil, false
	}
	v.enter()
	defer v.leave()

	flat := v.rows.Make(len(rows))[:0]
	for _, r := range rows {
		flat = v.spread(flat, r)
	}
	parts, index := v.forms(flat)
	gaps := !complete(parts)
	if gaps {
		var rest []row
		for _, r := range flat {
			if typed.IsAny(r.cells.pattern) {
				rest = v.rows.Append(rest, row{r.cells.next, r.arm})
			}
		}
		if missing, found = v.explore(rest); found {
			missing = append(missing, absentForm(parts))
		}
	}
	if !v.fill(parts, index, flat, gaps) {
		return missing, found
	}
	for _, p := range parts {
		if (gaps || found) && v.allowance <= 0 {
			break
		}
		if inner, ok := v.explore(p.rows); ok && !found {
			args := make([]typed.Pattern, len(typed.Parts(p.form)))
			for i := range args {
				args[i], inner = inner.pop()
			}
			missing, found = append(inner, withArguments(p.form, args)), true
		}
	}
	return missing, found
}

// spread appends r to rows, once for each alternative of its first pattern.
func (v *coverage) spread(rows []row, r row) []row {
	v.spend(1)
	or, ok := r.cells.pattern.(*typed.Either)
	if !ok {
		return v.rows.Append(rows, r)
	}
	for _, alternative := range or.Alternatives {
		rows = v.spread(rows, row{v.push(alternative, r.cells.next), r.arm})
	}
	return rows
}

// A formKey is equal for the patterns that make the same test.
type formKey struct {
	constructor *typed.Constructor
	constant    typed.Constant
	length      int
}

func keyOf(p typed.Pattern) formKey {
	switch p := p.(type) {
	case *typed.Case:
		return formKey{constructor: p.Constructor}
	case *typed.Equals:
		return formKey{constant: p.Value}
	}
	return formKey{length: len(typed.Parts(p))}
}

// characters returns the range that p matches, if it is a pattern of characters.
func characters(p typed.Pattern) (low, high int, ok bool) {
	switch p := p.(type) {
	case *typed.Range:
		return int(p.Low), int(p.High), true
	case *typed.Equals:
		char, ok := p.Value.(core.Char)
		return int(char), int(char), ok
	}
	return 0, 0, false
}

// forms returns an empty part for each test that the first column makes, and the part of each row that has just one.
// Ranges of characters are cut wherever one begins or ends, so that each part lies wholly inside or outside each.
func (v *coverage) forms(rows []row) (parts []part, index []int) {
	var cuts []int
	var opened map[int]int // at each cut, how many more ranges begin than end
	index = v.indices.Make(len(rows))
	var known map[formKey]int // for a few rows, searching parts is faster
	if len(rows) > 8 {
		known = make(map[formKey]int, len(rows))
	}
	for i, r := range rows {
		p := r.cells.pattern
		if low, high, ok := characters(p); ok {
			if opened == nil {
				opened = map[int]int{}
			}
			cuts = append(cuts, low, high+1)
			opened[low]++
			opened[high+1]--
		} else if !typed.IsAny(p) {
			key := keyOf(p)
			at, seen := known[key]
			if known == nil {
				at = slices.IndexFunc(parts, func(other part) bool { return keyOf(other.form) == key })
				seen = at >= 0
			}
			if !seen {
				at, parts = len(parts), v.parts.Append(parts, part{form: p})
			}
			if index[i] = at; known != nil {
				known[key] = at
			}
		}
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	inside := 0
	for i, cut := range cuts {
		if inside += opened[cut]; inside > 0 {
			parts = v.parts.Append(parts, part{form: &typed.Range{Low: core.Char(cut), High: core.Char(cuts[i+1] - 1)}})
		}
	}
	return parts, index
}

// fill gives each part its rows. If that is optional, it stops and returns false when the allowance runs out.
func (v *coverage) fill(parts []part, index []int, rows []row, optional bool) bool {
	add := func(p *part, r row, args []typed.Pattern) {
		if p.full {
			return
		}
		cells := r.cells.next
		for i := len(typed.Parts(p.form)) - 1; i >= 0; i-- {
			if args == nil {
				cells = v.push(typed.Any{}, cells)
			} else {
				cells = v.push(args[i], cells)
			}
		}
		p.rows = v.rows.Append(p.rows, row{cells, r.arm})
		p.full = v.takesAll(row{cells, r.arm})
	}
	for n, r := range rows {
		if optional && v.allowance <= 0 {
			return false
		}
		low, high, isRange := characters(r.cells.pattern)
		if !isRange && !typed.IsAny(r.cells.pattern) {
			add(&parts[index[n]], r, typed.Parts(r.cells.pattern))
			continue
		}
		for i := range parts {
			v.spend(1)
			if start, _, _ := characters(parts[i].form); !isRange || low <= start && start <= high {
				add(&parts[i], r, nil)
			}
		}
	}
	return true
}
