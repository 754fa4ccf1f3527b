package heap

import (
	"errors"

	"github.com/tarry/tarry/internal/machine/state"
)

// Roots are the pointers that a machine holds.
type Roots interface {
	// Trace replaces each pointer by what Forward returns for it. It may give up once the context has ended.
	Trace(Pass)
}

// A Pass is one of the two times that a collection traces the roots. Only the last changes any.
type Pass struct {
	All  bool // otherwise the roots that an earlier collection saw may be passed over
	Last bool
}

// ErrFull says that the live values, with what was asked for, do not fit within the limit.
var ErrFull = errors.New("the heap is full")

// The old values are collected once less than 1/tightShare of the limit is free. If that does not free 1/spareShare
// of it the heap counts as full, since going on would mean marking nearly everything again and again.
const (
	tightShare = 32
	spareShare = 12
)

// Collect frees what roots do not reach, and leaves room for need words in the nursery. The error is ErrFull or the
// context's; after the latter only Reset may follow.
func (h *Heap) Collect(roots Roots, need int) error {
	// Tracing everything costs as much as is live, the stack included, so more than that must have gathered.
	if h.old-h.static > max(h.fullAt, h.nursery)+h.claimed {
		return h.CollectAll(roots, need)
	}
	old, allocated := h.old, h.Top-h.old
	if err := h.compact(roots, false); err != nil {
		return err
	}
	h.adaptNursery(allocated, h.old-old)
	if h.Room() < max(need, h.limit/tightShare) {
		return h.CollectAll(roots, need)
	}
	return h.reopen(need)
}

// CollectAll is Collect, with the old values taken in.
func (h *Heap) CollectAll(roots Roots, need int) error {
	if err := h.compact(roots, true); err != nil {
		return err
	}
	h.fullAt = 3 * (h.old - h.static)
	if h.Room() < max(need, h.limit/spareShare) {
		return ErrFull
	}
	return h.reopen(need)
}

func (h *Heap) reopen(need int) error {
	err := h.openNursery(need)
	h.spareOutgrown()
	return err
}

func (h *Heap) adaptNursery(allocated, survived int) {
	switch {
	case h.pinned:
	case h.nursery < usualNursery:
		h.nursery *= 4
	case survived > allocated/8:
		h.nursery = min(2*h.nursery, largestNursery)
	case survived < allocated/64:
		h.nursery = max(h.nursery/2, usualNursery)
	}
}

// Track implements state.Tracked.
func (h *Heap) Track(t state.Tracker) { h.tracker = t }
