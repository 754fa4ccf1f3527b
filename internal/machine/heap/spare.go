package heap

import (
	"math/bits"
	"slices"
	"sync"
	"time"
)

// Fresh pages cost more than most of what a program does with them. So the large slices that a heap or a stack has
// finished with wait for the next that grows, whatever its program, and are left to Go's collector if none does soon.
// They are not cleared: a machine reads no word that it has not written.
var spares struct {
	sync.Mutex
	recent, stale [][]Word // given back since the last sweep, and before it
	sweeping      bool
}

const (
	sweepEvery = time.Second

	// Slices of up to so many words are made to measure, or double, and longer ones quadruple.
	mostMeasured = 1 << 12
	mostDoubled  = 1 << 18
)

// Make returns at least need words, with any contents. So many of them are fixed, and the rest may grow until the
// whole reaches limit.
func Make(fixed, need, limit int) []Word {
	size := fixed + capacity(need-fixed, limit-fixed)
	if size > mostMeasured {
		spares.Lock()
		words := takeFrom(&spares.recent, need, 2*size)
		if words == nil {
			words = takeFrom(&spares.stale, need, 2*size)
		}
		spares.Unlock()
		if words != nil {
			return words
		}
	}
	return make([]Word, size)
}

// capacity leaves the outgrown slices of a large one at a third of its size together.
func capacity(need, limit int) int {
	switch {
	case need+need/4 <= mostMeasured:
		return need + need/4
	case need <= mostDoubled:
		return 1 << bits.Len(uint(need-1))
	}
	for limit/4 >= need {
		limit /= 4
	}
	return max(need, limit)
}

func takeFrom(list *[][]Word, least, below int) []Word {
	for i, words := range slices.Backward(*list) {
		if least <= len(words) && len(words) < below {
			*list = slices.Delete(*list, i, i+1)
			return words
		}
	}
	return nil
}

// Spare gives up a slice, all of its capacity, for Make to return. Nothing may use it afterwards.
func Spare(words []Word) {
	if cap(words) <= mostMeasured {
		return
	}
	spares.Lock()
	defer spares.Unlock()
	if spares.recent = append(spares.recent, words[:cap(words)]); !spares.sweeping {
		spares.sweeping = true
		time.AfterFunc(sweepEvery, sweep)
	}
}

func sweep() {
	spares.Lock()
	defer spares.Unlock()
	spares.stale, spares.recent = spares.recent, nil
	if spares.sweeping = len(spares.stale) > 0; spares.sweeping {
		time.AfterFunc(sweepEvery, sweep)
	}
}

// spareOutgrown is called when nothing is being built, so that no part of an earlier Words is in use.
func (h *Heap) spareOutgrown() {
	for len(h.outgrown) > 0 {
		Spare(h.outgrown[0])
		h.outgrown = slices.Delete(h.outgrown, 0, 1)
	}
}

// Close gives up the heap's memory. The heap may not be used afterwards.
func (h *Heap) Close() {
	h.spareOutgrown()
	Spare(h.Words)
	h.Words = nil
}
