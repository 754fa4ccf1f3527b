package lp

import (
	"math/bits"
	"slices"
)

// prepare lists the rows that matter.
func (p *Problem) prepare() {
	p.rows, p.starts, p.prepared = p.rows[:0], p.starts[:0], true
	for _, row := range p.required {
		if row.Constant < 0 || slices.ContainsFunc(row.Terms, func(t Term) bool { return t.Coefficient < 0 }) {
			p.rows = append(p.rows, row)
		}
	}
	p.dropDuplicates()
}

// fewRows is the size below which looking for duplicates costs more than they do.
const fewRows = 48

// dropDuplicates keeps, of the rows that differ only in their constants, the strictest.
func (p *Problem) dropDuplicates() {
	if len(p.rows) < fewRows {
		return
	}
	// A hash table, in which a row that finds its slot taken by a different one is just kept.
	shift := 62 - bits.Len(uint(len(p.rows)))
	p.slots = zeroed(p.slots, 1<<(64-shift))
	kept := p.rows[:0]
	for _, row := range p.rows {
		var hash uint64
		for _, t := range row.Terms {
			hash = (hash ^ uint64(t.Column)<<32 ^ uint64(t.Coefficient)) * 0x9e3779b97f4a7c15
			hash ^= hash >> 29
		}
		slot := &p.slots[hash>>shift]
		if i := *slot - 1; i >= 0 && slices.Equal(kept[i].Terms, row.Terms) {
			kept[i].Constant = min(kept[i].Constant, row.Constant)
			continue
		}
		kept = append(kept, row)
		*slot = int32(len(kept))
	}
	p.rows = kept
}

// indexRows lists the rows of each column. A pivot visits no others, so the independent parts of a problem cost
// what they would cost apart.
func (p *Problem) indexRows() {
	p.starts = zeroed(p.starts, p.columns+2)
	for _, row := range p.rows {
		for _, t := range row.Terms {
			p.starts[t.Column+2]++
		}
	}
	for c := 2; c < len(p.starts); c++ {
		p.starts[c] += p.starts[c-1]
	}
	p.mentions = zeroed(p.mentions, int(p.starts[p.columns+1]))
	for i, row := range p.rows {
		for _, t := range row.Terms {
			p.mentions[p.starts[t.Column+1]] = int32(i)
			p.starts[t.Column+1]++
		}
	}
}

// raiseToBounds gives each unknown the least value that the rows about it alone allow. If that satisfies the other
// rows too, it is the optimum. Otherwise it leaves values at zero and reports false.
func raiseToBounds(rows []Row, values []Number) bool {
	for _, row := range rows {
		if len(row.Terms) == 1 && row.Terms[0].Coefficient > 0 && row.at(values).Sign() < 0 {
			values[row.Terms[0].Column] = Int(row.Constant).Neg().Mul(Int(row.Terms[0].Coefficient).Inverse())
		}
	}
	if satisfies(rows, values) {
		return true
	}
	clear(values)
	return false
}

// plainlyHopeless reports whether signs alone show that there is no solution. A row that nothing can raise pins the
// unknowns that would lower it to zero, and then they raise no other row.
func (p *Problem) plainlyHopeless(rows []Row) bool {
	const sweeps = 3 // few chains are longer
	p.pinned = zeroed(p.pinned, p.columns)
	raises := func(t Term) bool { return t.Coefficient > 0 && !p.pinned[t.Column] }
	for sweep, changed := 0, true; changed && sweep < sweeps; sweep++ {
		changed = false
		for _, row := range rows {
			if row.Constant > 0 || slices.ContainsFunc(row.Terms, raises) {
				continue
			}
			if row.Constant < 0 {
				return true
			}
			for _, t := range row.Terms {
				changed, p.pinned[t.Column] = changed || !p.pinned[t.Column], true
			}
		}
	}
	return false
}
