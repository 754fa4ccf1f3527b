package state

// A run may have a great many frames, undo entries, closed fibers and cells, of which a step changes a few. To look at
// each of them in each save would make a loop over n items cost n squared. So whoever owns such a list divides it into
// stretches, and leaves out of a snapshot those that have not changed. Their bytes are copied from the last save, which
// is right for as long as objects keep their numbers: until the chain has a new base.

import "slices"

// StretchLength is how many items are worth a Memo.
const StretchLength = 64

// A Base stands for the base of a chain. Only its address matters.
type Base struct{ _ byte }

// An Incremental machine can leave out the frames that have not run since it last saved them under the same base.
type Incremental interface {
	SaveSince(base *Base, others ...Thread) Snapshot
}

// A Memo holds some items of a list in their stored form.
type Memo struct {
	count  int
	stored []byte
}

// A Stretch is the items From and up to To of a list, which the codec is to note in Memo. If there are none, those that
// Memo already has belong there. The stretches of a list are in order.
type Stretch struct {
	From, To int
	Memo     *Memo
}

// writeList writes the number of items, and then the items.
func (e *encoder) writeList(length int, stretches []Stretch, write func(from, to int)) {
	total := length
	for _, s := range stretches {
		if s.From == s.To {
			total += s.Memo.count
		}
	}
	e.writeNumber(total)
	at := 0
	for _, s := range stretches {
		if at < s.From {
			write(at, s.From)
		}
		if at = s.To; s.From == s.To {
			e.out = append(e.out, s.Memo.stored...)
			continue
		}
		start := len(e.out)
		write(s.From, s.To)
		*s.Memo = Memo{s.To - s.From, slices.Clone(e.out[start:])}
	}
	write(at, length)
}

// cellMemos hold the contents of a chain's cells, a stretch at a time, until one of the stretch is assigned.
type cellMemos struct {
	stored    [][]byte
	stretchOf map[int64]int // by the cell's number
}

// of returns nil unless the contents of the stretch that begins at this cell are known.
func (m *cellMemos) of(first int) []byte {
	if at := first / StretchLength; at < len(m.stored) {
		return m.stored[at]
	}
	return nil
}

func (m *cellMemos) note(first int, cells []savedCell, stored []byte) {
	at := first / StretchLength
	if at == len(m.stored) {
		m.stored = append(m.stored, nil)
		for _, cell := range cells {
			m.stretchOf[cell.number] = at
		}
	}
	m.stored[at] = slices.Clone(stored)
}

func (m *cellMemos) forget(number int64) {
	if at, known := m.stretchOf[number]; known {
		m.stored[at] = nil
	}
}
