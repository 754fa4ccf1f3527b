package lp

import (
	"cmp"
	"math/bits"
	"slices"
)

// A simplex is the state of the dual simplex method.
//
// Its variables are the columns, and after them one for the value of each row. As many of them as there are columns
// are held at zero, each in a seat, and the rest are linear in those. Only the columns' expressions are stored: a
// row's is worked out when the row is found to be broken, which most never are.
//
// Each pivot takes the first variable that is negative, and seats it in place of the one that raises it most cheaply,
// the first among equals. That is Bland's rule, so no basis comes round again.
type simplex struct {
	*Problem
	meter Meter
	all   []Row // the problem's rows, and then those of this solution alone

	values      []Number  // of the columns
	expressions [][]entry // of the columns: what each gains with each seat's variable
	users       [][]int32 // by seat, the columns whose expressions may mention it
	seated      []int32   // by seat, the variable there
	stages      int       // the number of objectives
	prices      []Number  // by seat and then by stage, what the objective gains with the seat's variable

	suspects         []uint64 // a bit for each variable that may be negative
	earliest         int      // no word of suspects before this one has a bit set
	sums             []Number // by seat; zero between uses
	spare, expressed []entry
	touched          []int32
}

type entry struct {
	seat int32
	rate Number
}

// begin seats every column.
func (s *simplex) begin(p *Problem, rows []Row, values []Number, meter Meter) *simplex {
	n := p.columns
	s.Problem, s.meter, s.all, s.values, s.earliest = p, meter, rows, values, 0
	s.seated, s.suspects, s.sums = zeroed(s.seated, n), zeroed(s.suspects, (n+len(rows))/64+1), zeroed(s.sums, n)
	if more := n - len(s.expressions); more > 0 {
		entries, users := make([]entry, more), make([]int32, more)
		for i := range more {
			s.expressions, s.users = append(s.expressions, entries[i:i:i+1]), append(s.users, users[i:i:i+1])
		}
	}
	for c := range int32(n) {
		s.expressions[c] = append(s.expressions[c][:0], entry{c, Int(1)})
		s.users[c], s.seated[c] = append(s.users[c][:0], c), c
	}
	priorities := make([]int, 0, 16)
	for _, c := range p.costs {
		if !slices.Contains(priorities, c.priority) {
			priorities = append(priorities, c.priority)
		}
	}
	slices.SortFunc(priorities, func(a, b int) int { return cmp.Compare(b, a) })
	s.stages, s.prices = len(priorities), zeroed(s.prices, n*len(priorities))
	for _, c := range p.costs {
		price := &s.pricesOf(int32(c.Column))[slices.Index(priorities, c.priority)]
		*price = price.Add(Int(c.Coefficient))
	}
	for i, row := range rows {
		if row.Constant < 0 {
			s.suspect(n + i)
		}
	}
	return s
}

func (s *simplex) pricesOf(seat int32) []Number { return s.prices[int(seat)*s.stages:][:s.stages] }

func (s *simplex) suspect(variable int) {
	s.suspects[variable/64] |= 1 << (variable % 64)
	s.earliest = min(s.earliest, variable/64)
}

// solve pivots until no variable is negative, or until one is that nothing can raise.
func (s *simplex) solve() bool {
	for s.earliest < len(s.suspects) {
		word := &s.suspects[s.earliest]
		if *word == 0 {
			s.earliest++
			continue
		}
		variable := s.earliest*64 + bits.TrailingZeros64(*word)
		*word &= *word - 1
		row := Row{Terms: []Term{{Column(variable), 1}}}
		if variable >= s.columns {
			row = s.all[variable-s.columns]
		}
		s.meter.Spend(len(row.Terms))
		if value := row.at(s.values); value.Sign() < 0 {
			expression := s.express(row)
			cheapest := s.cheapest(expression)
			if cheapest < 0 {
				return false
			}
			s.pivot(int32(variable), value, expression, cheapest)
		}
	}
	return true
}

// express returns what a row gains with each seat's variable, in order of seat.
func (s *simplex) express(row Row) []entry {
	seats := s.touched[:0]
	for _, t := range row.Terms {
		for _, e := range s.expressions[t.Column] {
			seats = append(seats, e.seat)
			s.sums[e.seat] = s.sums[e.seat].plusProduct(e.rate, Int(t.Coefficient))
		}
	}
	s.meter.Spend(len(seats) + len(s.suspects)/16)
	slices.Sort(seats)
	expression := s.expressed[:0]
	for _, seat := range seats {
		if s.sums[seat].Sign() != 0 {
			expression = append(expression, entry{seat, s.sums[seat]})
			s.sums[seat] = Number{}
		}
	}
	s.touched, s.expressed = seats, expression
	return expression
}

// cheapest returns the index of the entry that raises the expression at the least price, or -1 if none raises it.
func (s *simplex) cheapest(expression []entry) int {
	best := -1
	for i, e := range expression {
		if e.rate.Sign() > 0 && (best < 0 || s.cheaper(e, expression[best])) {
			best = i
		}
	}
	return best
}

func (s *simplex) cheaper(a, b entry) bool {
	others := s.pricesOf(b.seat)
	for stage, price := range s.pricesOf(a.seat) {
		other := others[stage]
		order := price.Sign() - other.Sign() // which is enough if either is zero, since both rates are positive
		if price.Sign() != 0 && other.Sign() != 0 {
			order = price.Mul(b.rate).plusProduct(other.Neg(), a.rate).Sign()
		}
		if order != 0 {
			return order < 0
		}
	}
	return s.seated[a.seat] < s.seated[b.seat]
}

// pivot seats a variable, which has that value and expression, in the seat of one of the expression's entries.
func (s *simplex) pivot(variable int32, value Number, expression []entry, chosen int) {
	// Solve for the variable that loses its seat, and take 1 from the rate of the seat itself: adding a multiple of
	// the result to an expression then replaces the old occupant by the new.
	seat, inverse := expression[chosen].seat, expression[chosen].rate.Inverse()
	opposite := inverse.Neg()
	for i := range expression {
		expression[i].rate = Number{}.plusProduct(expression[i].rate, opposite)
	}
	expression[chosen].rate = inverse.Add(Int(-1))
	rise := value.Mul(opposite)
	s.seated[seat] = variable

	for stage, price := range s.pricesOf(seat) {
		if price.Sign() != 0 {
			for _, e := range expression {
				other := &s.pricesOf(e.seat)[stage]
				*other = other.plusProduct(price, e.rate)
			}
		}
	}
	slices.Sort(s.users[seat])
	users := slices.Compact(s.users[seat])
	s.users[seat] = users[:0]
	for _, column := range users {
		old := s.expressions[column]
		i, uses := slices.BinarySearchFunc(old, seat, func(e entry, seat int32) int { return cmp.Compare(e.seat, seat) })
		if uses {
			s.users[seat] = append(s.users[seat], column)
			s.move(column, old[i].rate.Mul(rise))
			s.addMultiple(column, old[i].rate, expression)
		}
	}
}

// move changes a column's value, and suspects all that the change may have made negative.
func (s *simplex) move(column int32, by Number) {
	s.values[column] = s.values[column].Add(by)
	s.suspect(int(column))
	mentions := s.mentions[s.starts[column]:s.starts[column+1]]
	for _, row := range mentions {
		s.suspect(s.columns + int(row))
	}
	for row := len(s.rows); row < len(s.all); row++ {
		s.suspect(s.columns + row)
	}
	s.meter.Spend((len(mentions)+len(s.all)-len(s.rows))/4 + s.values[column].work())
}

// addMultiple adds factor times more to a column's expression.
func (s *simplex) addMultiple(column int32, factor Number, more []entry) {
	old, sum := s.expressions[column], s.spare[:0]
	work := len(old)
	for _, e := range more {
		for len(old) > 0 && old[0].seat < e.seat {
			sum, old = append(sum, old[0]), old[1:]
		}
		var rate Number
		if len(old) > 0 && old[0].seat == e.seat {
			rate, old = old[0].rate, old[1:]
		} else {
			s.users[e.seat] = append(s.users[e.seat], column)
		}
		if e.rate = rate.plusProduct(e.rate, factor); e.rate.Sign() != 0 {
			sum = append(sum, e)
		}
		work += e.rate.work()
	}
	s.spare = append(sum, old...)
	s.expressions[column] = append(s.expressions[column][:0], s.spare...)
	s.meter.Spend(work)
}
