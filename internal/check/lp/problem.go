// Package lp solves linear programs exactly. It uses no floating point.
//
// A problem has non-negative unknowns, rows that must each be at least zero, and a list of objectives, minimised in
// order: a later one only breaks the ties of those before it. No cost is negative, so the origin is optimal wherever
// it is feasible, and the dual simplex method can start there with no first phase. That suits the cost checker,
// whose problems have thousands of rows of which the origin breaks a few.
//
// Every answer is substituted back into the rows before it is returned. So a caller that takes "no solution" as
// "nothing is known" need not trust the pivoting at all.
package lp

import (
	"cmp"
	"slices"
)

// A Column is an unknown.
type Column int32

// A Term is a multiple of an unknown.
type Term struct {
	Column      Column
	Coefficient int64
}

// A Row says that its Terms and its Constant add up to at least zero. A column may occur in several terms.
type Row struct {
	Terms    []Term
	Constant int64
}

// A Meter is told of work as it is done. It may panic to stop the solver.
type Meter interface{ Spend(units int) }

// A Problem is built up, and may be changed and solved any number of times. Its zero value has no unknowns and no rows.
type Problem struct {
	columns  int
	costs    []cost
	required []Row
	terms    []Term // the rows' storage

	rows     []Row // those of required that matter, if prepared
	prepared bool

	// The rows that mention column c are mentions[starts[c]:starts[c+1]]. Both are empty until they are needed.
	starts, mentions []int32

	// These are kept for their memory.
	simplex simplex
	slots   []int32
	values  []Number
	pinned  []bool
}

type cost struct {
	Term
	priority int
}

// Reset empties the problem, and keeps its memory for the next.
func (p *Problem) Reset() {
	p.columns, p.costs, p.required, p.terms, p.prepared = 0, p.costs[:0], p.required[:0], p.terms[:0], false
}

// zeroed returns n zero items, in buffer if it has the room.
func zeroed[T any](buffer []T, n int) []T {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}

// NewColumn adds an unknown.
func (p *Problem) NewColumn() Column {
	p.columns++
	return Column(p.columns - 1)
}

// Minimise adds a term, whose coefficient must not be negative, to the objective of that priority. The objective
// of the highest priority is minimised first.
func (p *Problem) Minimise(priority int, term Term) {
	p.costs = append(p.costs, cost{term, priority})
}

// A RowID names a row that was required.
type RowID int32

// Require adds a row, which it copies.
func (p *Problem) Require(row Row) RowID {
	if cap(p.terms)-len(p.terms) < len(row.Terms) {
		p.terms = make([]Term, 0, max(2*cap(p.terms), len(row.Terms), 32))
	}
	terms := combine(append(p.terms[len(p.terms):], row.Terms...))
	p.terms, p.required, p.prepared = p.terms[:len(p.terms)+len(terms)], append(p.required, Row{terms, row.Constant}), false
	return RowID(len(p.required) - 1)
}

// RequireOpposite adds the row that, with an earlier one, says that its sum is exactly zero.
func (p *Problem) RequireOpposite(id RowID) RowID {
	opposite := p.Require(p.required[id])
	row := &p.required[opposite]
	for i := range row.Terms {
		row.Terms[i].Coefficient *= -1
	}
	row.Constant *= -1
	return opposite
}

// Shift adds to a row's constant, and reports whether that fits.
func (p *Problem) Shift(id RowID, by int64) (fits bool) {
	row := &p.required[id]
	row.Constant, fits = Sum(row.Constant, by)
	p.prepared = false
	return fits
}

const fewTerms = 32

// combine sorts terms in place, and adds up those of one column as far as their sum fits.
func combine(terms []Term) []Term {
	for i := 1; i < len(terms); i++ { // most rows are short, and nearly in order
		if i > fewTerms {
			slices.SortFunc(terms, func(a, b Term) int { return cmp.Compare(a.Column, b.Column) })
			break
		}
		for j := i; j > 0 && terms[j].Column < terms[j-1].Column; j-- {
			terms[j], terms[j-1] = terms[j-1], terms[j]
		}
	}
	kept := terms[:0]
	for _, t := range terms {
		if last := len(kept) - 1; last >= 0 && kept[last].Column == t.Column {
			if sum, ok := Sum(kept[last].Coefficient, t.Coefficient); ok {
				t.Coefficient, kept = sum, kept[:last]
			}
		}
		if t.Coefficient != 0 {
			kept = append(kept, t)
		}
	}
	return kept
}

// Solve returns the best value of each unknown under the problem's rows and these few more, or false if there is none.
// The values last until the next call.
func (p *Problem) Solve(meter Meter, more ...Row) ([]Number, bool) {
	if !p.prepared {
		p.prepare()
	}
	rows := append(p.rows, more...)
	p.rows, p.values = rows[:len(p.rows)], zeroed(p.values, p.columns)
	meter.Spend(p.columns + len(rows))
	values := p.values
	if raiseToBounds(rows, values) {
		return values, true
	}
	if p.plainlyHopeless(rows) {
		return nil, false
	}
	if len(p.starts) == 0 {
		p.indexRows()
	}
	if meter.Spend(len(p.mentions)); !p.simplex.begin(p, rows, values, meter).solve() {
		return nil, false
	}
	return values, satisfies(rows, values)
}

// at returns the value of the row's left side.
func (r Row) at(values []Number) Number {
	sum := Int(r.Constant)
	for _, t := range r.Terms {
		if value := values[t.Column]; value.Sign() != 0 {
			sum = sum.plusProduct(value, Int(t.Coefficient))
		}
	}
	return sum
}

func satisfies(rows []Row, values []Number) bool {
	return !slices.ContainsFunc(values, func(value Number) bool { return value.Sign() < 0 }) &&
		!slices.ContainsFunc(rows, func(row Row) bool { return row.at(values).Sign() < 0 })
}
