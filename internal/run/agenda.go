package run

import (
	"cmp"
	"container/heap"
	"time"

	"github.com/tarry/tarry/internal/machine/state"
)

// An item is an event that has come, or a timer that will.
type item struct {
	Letter // whose At is when

	attempted bool           // it is the end of an attempt that this process made
	reply     state.Supplier // in place of Data
	misfit    error          // why a reply has no stored form
	timer     *Wait          // whose sleep or back-off this ends
	box       *box           // whose first signal this delivers

	order int64 // among those of one instant
	index int   // in the agenda
}

// An agenda holds items with the earliest first. Timers and events share it, so that a run which was not there to see
// them happen still takes them in the order in which they did.
type agenda struct {
	items []*item
	added int64
}

func (a *agenda) add(it *item) {
	a.added++
	it.order = a.added
	heap.Push(a, it)
}

func (a *agenda) remove(it *item) { heap.Remove(a, it.index) }

// first returns nil if there is none.
func (a *agenda) first() *item {
	if len(a.items) == 0 {
		return nil
	}
	return a.items[0]
}

// due returns the first item if its time has come, or else nil.
func (a *agenda) due() *item {
	it := a.first()
	if it != nil && it.timer != nil && it.At.After(time.Now()) {
		return nil
	}
	return it
}

func (a *agenda) Len() int { return len(a.items) }

func (a *agenda) Less(i, j int) bool {
	return cmp.Or(a.items[i].At.Compare(a.items[j].At), cmp.Compare(a.items[i].order, a.items[j].order)) < 0
}

func (a *agenda) Swap(i, j int) {
	a.items[i], a.items[j] = a.items[j], a.items[i]
	a.items[i].index, a.items[j].index = i, j
}

func (a *agenda) Push(x any) {
	it := x.(*item)
	it.index, a.items = len(a.items), append(a.items, it)
}

func (a *agenda) Pop() any {
	last := len(a.items) - 1
	it := a.items[last]
	a.items[last], a.items = nil, a.items[:last]
	return it
}

// now reads the wall clock, as finely as a time is stored.
func now() time.Time { return time.UnixMicro(time.Now().UnixMicro()) }

// lastInstant is the end of the year 9999, in microseconds: the last time that RFC 3339 can write.
const lastInstant = 253402300799_000000

// after returns the time so many microseconds from now, rounded up.
func after(micros int64) time.Time {
	now := time.Now().UnixMicro()
	if micros <= 0 {
		return time.UnixMicro(now)
	}
	return time.UnixMicro(now + 1 + min(micros, lastInstant-now))
}

// until returns an instant in microseconds since 1970, or now if that is past.
func until(micros int64) time.Time {
	return time.UnixMicro(min(max(micros, time.Now().UnixMicro()), lastInstant))
}
