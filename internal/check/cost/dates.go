package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A loop over dates moves three integers at once, and two of them wrap round. But if every month had 31 days, a date
// would have a linear ordinal, and that rises by at least one from each real day to the next.

// A date is a year, a month and a day.
type date [3]form

const (
	shortestMonth = 28
	longestMonth  = 31
	monthsInYear  = 12
	lastYear      = 9999
	daysInWeek    = 7
)

func (d date) months() form  { return d[1].plusTimes(monthsInYear, d[0]) }
func (d date) ordinal() form { return d[2].plusTimes(longestMonth, d.months()) }

func (d date) equal(other date) bool { return slices.EqualFunc(d[:], other[:], form.equal) }

func (d date) valid() []fact {
	one := constant(1)
	return []fact{
		atLeastZero(d[0]), atMost(d[0], constant(lastYear)),
		atMost(one, d[1]), atMost(d[1], constant(monthsInYear)),
		atMost(one, d[2]), atMost(d[2], constant(longestMonth)),
	}
}

func (a *analysis) dateOf(parts []*value) date { return date(project(parts[:3], a.numberOf)) }

// A calendarUse is an operation on a date that has succeeded.
type calendarUse struct {
	op       core.Op
	from, to date
	number   form // the days or months that were added, or else the weekday
}

// Outside a loop only the first few are followed, which is enough to work out the loop's last date.
const maxCalendarUses = 4

// calendar returns both outcomes of an operation on dates or zones. The one that fails knows nothing, so the other
// may take its dates to be valid. Most loops are counted by something else, so a first attempt goes without.
func (x *explorer) calendar(op operation, t trail) []outcome {
	ok := x.fresh(op.Type.Args[0], op.matters)
	outcomes := x.okOrError(op, t, ok, constant(longestShortComplaint))
	wanted := x.thorough || op.matters && !x.group.recursive && len(x.group.calendarUses) < maxCalendarUses
	if !wanted || op.Op == core.ZoneOffset || op.Op == core.DateAt {
		return outcomes
	}
	outcomes[0].trail = outcomes[0].then(x.knownOfDates(op, ok), op.place)
	return outcomes
}

func (x *explorer) knownOfDates(op operation, result *value) (known choice) {
	if op.Op == core.DateIn {
		return choice{common: x.dateOf(result.parts).valid()}
	}
	use := calendarUse{op: op.Op, from: x.dateOf(op.args)}
	if op.Op == core.DateWeekday {
		use.number = result.number
		known.common = []fact{below(form{}, use.number), atMost(use.number, constant(daysInWeek))}
	} else {
		use.to, use.number = x.dateOf(result.parts), x.numberOf(op.args[3])
		known = use.movement()
		known.common = slices.Concat(known.common, use.from.valid(), use.to.valid())
	}
	x.group.calendarUses = append(x.group.calendarUses, use)
	return known
}

// movement says how far a date has moved.
func (u calendarUse) movement() choice {
	from, to, n := u.from, u.to, u.number
	if u.op == core.DateAddMonths {
		return choice{common: []fact{
			equals(to.months(), from.months().plus(n)),
			atMost(to[2], from[2]), atMost(from[2].shifted(shortestMonth-longestMonth), to[2]),
		}}
	}
	moved := to.ordinal().minus(from.ordinal())
	return choice{cases: [][]fact{{atLeastZero(n), atMost(n, moved)}, {below(n, form{}), atMost(moved, n)}}}
}

// movedDates lists the dates among f's parameters to which it adds.
func (g *group) movedDates(f *function) (dates []date) {
	for _, use := range g.calendarUses {
		isOwn := all(use.from[:], func(part form) bool { return f.isParam(part.lone()) })
		if isOwn && use.op != core.DateWeekday && !slices.ContainsFunc(dates, use.from.equal) {
			dates = append(dates, use.from)
		}
	}
	return dates
}

// findDateGaps turns each gap between a moving date's year and a limit into one between ordinals, which has a year
// to spare. Gaps in its month or its day are of no use.
func (g *group) findDateGaps() {
	const year = monthsInYear * longestMonth
	for _, f := range g.members {
		for _, d := range g.movedDates(f) {
			inYears := func(own gap) bool { sign := own.form.coefficient(d[0].lone()); return sign == 1 || sign == -1 }
			old := f.gaps
			if !slices.ContainsFunc(old, inYears) {
				continue
			}
			f.gaps = slices.DeleteFunc(slices.Clone(old), func(own gap) bool {
				return slices.ContainsFunc(d[:], func(part form) bool { return own.form.coefficient(part.lone()) != 0 })
			})
			intoYear := d.ordinal().plusTimes(-year, d[0]).shifted(-longestMonth - 1)
			for _, own := range old {
				if inYears(own) {
					g.addWidestGap(f, own.form.shifted(1).times(year).plusTimes(own.form.coefficient(d[0].lone()), intoYear))
				}
			}
		}
	}
}

// daysBetween returns the days from one date to another, if that was made from it by adding constants.
func (g *group) daysBetween(from, to date) (days int64, known bool) {
	g.Spend(len(g.calendarUses))
	for _, use := range slices.Backward(g.calendarUses) {
		if use.op == core.DateAddDays && use.to.equal(to) && use.number.isConstant() {
			to, days = use.from, sum(days, use.number.constant)
		}
	}
	return days, to.equal(from)
}

// weeks returns a cycle for each date that moves by one day in every round, the same way.
func (g *group) weeks(f *function, rounds []*route) (cycles []cycle) {
	for _, d := range g.movedDates(f) {
		movesBy := func(n int64) bool {
			return all(rounds, func(r *route) bool {
				days, known := g.daysBetween(d, date(project(d[:], r.visits[0].arguments().apply)))
				return known && days == n
			})
		}
		if !movesBy(1) && !movesBy(-1) {
			continue
		}
		cycles = append(cycles, cycle{daysInWeek, func(r *route, phase int64) bool {
			return all(g.calendarUses, func(use calendarUse) bool {
				days, known := g.daysBetween(d, use.from)
				return use.op != core.DateWeekday || !known || g.canBe(r, use.number, 1+modulo(phase+days, daysInWeek))
			})
		}})
	}
	return cycles
}
