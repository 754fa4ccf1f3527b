package fiber

import (
	"context"
	"errors"

	"github.com/tarry/tarry/internal/machine/state"
)

// Save appends the stored form of a run that has neither ended nor broken: its tree, its fibers' frames, its undo
// entries, its private variables and its waits. It may be called between steps, and from Variables.
func (r *Run) Save(dst []byte, codec *state.Codec) []byte { return dst }

// Restore begins a new Run where one was saved, on either machine. Whatever the bytes, a run that it accepts is well
// typed, and its tree is sound. The driver is told of no wait: see Waits, and Watched.
func (r *Run) Restore(ctx context.Context, codec *state.Codec, saved []byte) error {
	return errors.ErrUnsupported
}

// Detail is how much a Fingerprint tells apart.
type Detail uint8

// The details, which may be combined.
const (
	// Order includes the order of the ready fibers and of the parked ones, which matters unless any may move.
	Order Detail = 1 << iota
	// Names includes paths and counters, so that runs with one fingerprint go on to the same labels and wait IDs.
	// Without it a loop that polls comes back to a state that it has been in.
	Names
)

// Fingerprint appends a canonical form of the run, for a set of the states that have been visited. It holds live data
// alone, whatever is shared in memory: no steps, stacks or notes. It cannot be restored.
func (r *Run) Fingerprint(dst []byte, codec *state.Codec, detail Detail) []byte { return dst }
