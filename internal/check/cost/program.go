package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/check/lp"
)

// A program is a linear program whose rows say that facts imply claims.
//
// A claim is a form whose coefficients are linear in the unknowns. Facts imply that it is at least zero if taking some
// multiple of each from it leaves something evident: nothing of a signed variable, and no less than nothing of a
// count or of the constant (Farkas's lemma). The multiples are unknowns too.
type program struct {
	*analysis
	problem lp.Problem
	claim   []claimTerm
	loans   []loan
	stated  []statedRow // claim by claim, each in order of variable
	claims  []int       // where each ends in stated

	// These are kept for their memory.
	rows  []claimRow
	order []int64 // of the rows: a variable, and then an index
	terms []lp.Term
	facts []form
}

func (a *analysis) newProgram() *program {
	last := len(a.sparePrograms) - 1
	if last < 0 {
		return &program{analysis: a}
	}
	p := a.sparePrograms[last]
	p.analysis, a.sparePrograms = a, a.sparePrograms[:last]
	return p
}

// release gives p's memory to the next program. Most are small, and to allocate would be half their cost.
func (p *program) release() {
	p.problem.Reset()
	clear(p.loans)
	p.loans, p.stated, p.claims = p.loans[:0], p.stated[:0], p.claims[:0]
	p.claim, p.rows, p.sparePrograms = p.claim[:0], p.rows[:0], append(p.sparePrograms, p)
}

// A claimTerm is a multiple of an unknown, or of 1, times a variable, or 1.
type claimTerm struct {
	row int32 // of the variable
	lp.Term
}

// A claimRow gathers what the claim and the facts say of one variable.
type claimRow struct {
	variable     variable
	claimed      bool
	above, below int32 // the facts in which its coefficient is positive, and negative
	terms, end   int32
	constant     int64
}

// A statedRow is where the problem has a claim's row.
type statedRow struct {
	variable     variable
	claimed      bool
	id, opposite lp.RowID // only a signed variable has an opposite
}

// rowOf returns the index of a variable's row in the present claim.
func (p *program) rowOf(v variable) int32 {
	at := &p.about(v).row
	if int(*at) >= len(p.rows) || p.rows[*at].variable != v {
		*at, p.rows = int32(len(p.rows)), append(p.rows, claimRow{variable: v})
	}
	return *at
}

const noColumn lp.Column = -1

// An unknown is the difference of two columns, either of which may be missing, plus an offset.
type unknown struct {
	plus, minus lp.Column
	offset      int64
}

func fixed(n int64) unknown { return unknown{noColumn, noColumn, n} }

// noPriority marks an unknown that costs nothing.
const noPriority = -100

// column adds a column that is minimised with that priority.
func (p *program) column(priority int) lp.Column {
	c := p.problem.NewColumn()
	if priority != noPriority {
		p.problem.Minimise(priority, lp.Term{Column: c, Coefficient: 1})
	}
	return c
}

// from adds an unknown that is at least floor.
func (p *program) from(floor int64, priority int) unknown {
	return unknown{p.column(priority), noColumn, floor}
}

func (u unknown) in(solution []lp.Number) lp.Number {
	n := lp.Int(u.offset)
	if u.plus != noColumn {
		n = n.Add(solution[u.plus])
	}
	if u.minus != noColumn {
		n = n.Add(solution[u.minus].Neg())
	}
	return n
}

// row returns the row that says sign * u + constant >= 0.
func (u unknown) row(sign, constant int64) lp.Row {
	row := lp.Row{Constant: sign*u.offset + constant}
	if u.plus != noColumn {
		row.Terms = append(row.Terms, lp.Term{Column: u.plus, Coefficient: sign})
	}
	if u.minus != noColumn {
		row.Terms = append(row.Terms, lp.Term{Column: u.minus, Coefficient: -sign})
	}
	return row
}

// add adds sign * u * f to the claim.
func (p *program) add(sign int64, u unknown, f form) {
	if u.plus != noColumn {
		p.addColumn(u.plus, sign, f)
	}
	if u.minus != noColumn {
		p.addColumn(u.minus, -sign, f)
	}
	if u.offset != 0 {
		p.addColumn(noColumn, sign*u.offset, f)
	}
}

func (p *program) addColumn(c lp.Column, times int64, f form) {
	if f.constant != 0 {
		p.addTerm(0, c, product(times, f.constant))
	}
	for _, t := range f.terms {
		p.addTerm(t.variable, c, product(times, t.coefficient))
	}
}

func (p *program) addTerm(v variable, c lp.Column, coefficient int64) {
	at := p.rowOf(v)
	row := &p.rows[at]
	if c == noColumn {
		row.constant = sum(row.constant, coefficient)
		return
	}
	row.terms++
	p.claim = append(p.claim, claimTerm{at, lp.Term{Column: c, Coefficient: coefficient}})
}

// usable leaves out the facts that no proof of the claim can take a multiple of: those with a variable that the claim
// lacks, and that no other fact cancels.
func (p *program) usable(facts []form) []form {
	count := func(f form, by int32) {
		for _, t := range f.terms {
			if row := &p.rows[p.rowOf(t.variable)]; t.coefficient > 0 {
				row.above += by
			} else {
				row.below += by
			}
		}
	}
	uncancelled := func(t term) bool {
		row := &p.rows[p.about(t.variable).row]
		return !row.claimed && (row.below == 0 || row.above == 0 && t.variable.signed())
	}
	for _, f := range facts {
		count(f, 1)
	}
	for before := len(facts) + 1; len(facts) < before; {
		kept := p.facts[:0]
		for _, f := range facts {
			if slices.ContainsFunc(f.terms, uncancelled) {
				count(f, -1)
			} else {
				kept = append(kept, f)
			}
		}
		before, facts, p.facts = len(facts), kept, kept
	}
	return facts
}

// follows requires that the claim follow from some forms being at least zero, and begins the next claim.
func (p *program) follows(facts []form) {
	for i := range p.rows {
		p.rows[i].claimed = true
	}
	usable := p.usable(facts)
	for _, f := range usable {
		p.addColumn(p.column(noPriority), -1, f)
	}
	p.Spend(2*len(p.claim) + len(facts) - len(usable))
	p.order, p.terms = p.order[:0], slices.Grow(p.terms[:0], len(p.claim))[:len(p.claim)]
	var start int32
	for i := range p.rows {
		row := &p.rows[i]
		if row.end, start = start, start+row.terms; row.claimed || row.terms > 0 {
			p.order = append(p.order, int64(row.variable)<<32|int64(i))
		}
	}
	for _, t := range p.claim {
		row := &p.rows[t.row]
		p.terms[row.end] = t.Term
		row.end++
	}
	slices.Sort(p.order)
	for _, at := range p.order {
		row := &p.rows[int32(at)]
		id := p.problem.Require(lp.Row{Terms: p.terms[row.end-row.terms : row.end], Constant: row.constant})
		stated := statedRow{variable: row.variable, claimed: row.claimed, id: id}
		if row.variable.signed() {
			stated.opposite = p.problem.RequireOpposite(id)
		}
		p.stated = append(p.stated, stated)
	}
	p.claims = append(p.claims, len(p.stated))
	p.claim, p.rows = p.claim[:0], p.rows[:0]
}

// amend adds sign * f to the nth claim that was required. It reports false, and spoils the program, if that claim
// lacks one of f's variables, since the facts about it may have been left out.
func (p *program) amend(nth int, sign int64, f form) bool {
	rows := p.stated[:p.claims[nth]]
	if nth > 0 {
		rows = rows[p.claims[nth-1]:]
	}
	shift := func(t term) bool {
		i, found := slices.BinarySearchFunc(rows, t.variable, func(r statedRow, v variable) int { return int(r.variable - v) })
		return found && rows[i].claimed && p.problem.Shift(rows[i].id, sign*t.coefficient) &&
			(!t.variable.signed() || p.problem.Shift(rows[i].opposite, -sign*t.coefficient))
	}
	return (f.constant == 0 || shift(term{0, f.constant})) && all(f.terms, shift)
}

func (p *program) solve(more ...lp.Row) ([]lp.Number, bool) {
	return p.problem.Solve(p.analysis, more...)
}
