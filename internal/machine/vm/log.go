package vm

import "github.com/tarry/tarry/internal/machine/state"

// A log lists accesses to cells, oldest first. A later entry for a cell shadows an earlier one.
type log struct {
	accesses []state.Access
	entries  []logEntry      // beside them
	latest   map[int64]int32 // by cell; nil until scanning would be slow
}

type logEntry struct {
	cell    int64 // see transaction.number
	shadows int32 // the index of the entry before for that cell, or -1
}

// longestScan is the most entries that are searched one by one.
const longestScan = 12

// find returns the index of the latest entry for a cell, or -1.
func (l *log) find(cell int64) int {
	if l.latest != nil {
		if at, ok := l.latest[cell]; ok {
			return int(at)
		}
		return -1
	}
	at := len(l.entries) - 1
	for at >= 0 && l.entries[at].cell != cell {
		at--
	}
	return at
}

func (l *log) add(cell int64, shadows int, access state.Access) {
	l.accesses = append(l.accesses, access)
	l.entries = append(l.entries, logEntry{cell, int32(shadows)})
	if l.latest != nil || len(l.entries) > longestScan {
		l.index()
	}
}

// index enters the last entry in latest, or all of them if there is none yet.
func (l *log) index() {
	from := len(l.entries) - 1
	if l.latest == nil {
		from, l.latest = 0, map[int64]int32{}
	}
	for at := from; at < len(l.entries); at++ {
		l.latest[l.entries[at].cell] = int32(at)
	}
}

// truncate drops the entries from an index on.
func (l *log) truncate(length int) {
	for at := len(l.entries) - 1; at >= length && l.latest != nil; at-- {
		if e := l.entries[at]; e.shadows < 0 {
			delete(l.latest, e.cell)
		} else {
			l.latest[e.cell] = e.shadows
		}
	}
	l.accesses, l.entries = l.accesses[:length], l.entries[:length]
}

// merge folds the last entries into those that they shadow, as far as those lie at or after an index. So a loop
// around a try does not lengthen the log.
func (l *log) merge(from int) {
	for last := len(l.entries) - 1; last >= 0 && int(l.entries[last].shadows) >= from; last-- {
		l.accesses[l.entries[last].shadows] = l.accesses[last]
		l.truncate(last)
	}
}

// settle leaves in accesses the latest entry for each cell alone. Only clear may follow.
func (l *log) settle() {
	for at := len(l.entries) - 1; at >= 0; at-- {
		if shadows := l.entries[at].shadows; shadows >= 0 {
			l.accesses[shadows] = l.accesses[at]
		}
	}
	kept := l.accesses[:0]
	for at, e := range l.entries {
		if e.shadows < 0 {
			kept = append(kept, l.accesses[at])
		}
	}
	l.accesses = kept
}

func (l *log) clear() { l.accesses, l.entries, l.latest = l.accesses[:0], l.entries[:0], nil }
