package lp

import "slices"

// fewRows is the size below which looking for duplicates costs more than they do.
const fewRows = 48

// dropDuplicates keeps, of the rows that differ only in their constants, the strictest.
func (p *Problem) dropDuplicates() {
	if len(p.rows) < fewRows {
		return
	}
	first := make(map[uint64]int, len(p.rows)/4)
	kept := p.rows[:0]
	for _, row := range p.rows {
		var hash uint64
		for _, t := range row.Terms {
			hash = (hash ^ uint64(t.Column)<<32 ^ uint64(t.Coefficient)) * 0x9e3779b97f4a7c15
			hash ^= hash >> 29
		}
		if i, seen := first[hash]; seen && slices.Equal(kept[i].Terms, row.Terms) {
			kept[i].Constant = min(kept[i].Constant, row.Constant)
			continue
		}
		first[hash] = len(kept)
		kept = append(kept, row)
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
