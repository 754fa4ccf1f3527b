package jsonmap

import (
	"errors"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A small value that shares its parts may unfold into any amount of JSON. So JSON that passes the size of a message is
// measured before more is written, in time that goes by the value's distinct parts.

// worthRemembering is the bytes of JSON from which a part's size is kept.
const worthRemembering = 1 << 10

type part struct {
	t *core.Type
	v state.Word
}

// appendLarge does the work of a writer whose limit is more than a message.
func (w writer) appendLarge(write func(*writer) error) ([]byte, error) {
	trial := w
	trial.maxBytes = state.MaxMessage
	if text, err := trial.finish(write(&trial)); !errors.Is(err, ErrTooLarge) {
		return text, err
	}
	dry := w
	dry.out, dry.sizes = trial.out[:w.start], map[part]int{}
	err := write(&dry)
	size := w.maxBytes - dry.room()
	if text, err := dry.finish(err); err != nil {
		return text, err
	}
	w.out = slices.Grow(dry.out[:w.start], size+size/8) // with enough to spare that write does not grow it
	return w.finish(write(&w))
}

// measure counts a value's bytes as dropped, and leaves one digit in their place.
func (w *writer) measure(t *core.Type, v state.Word) error {
	at, dropped, room := len(w.out), w.dropped, w.room()
	size, known := w.sizes[part{t, v}]
	if !known {
		if err := w.write(t, v); err != nil {
			return err
		}
		if size = room - w.room(); size >= worthRemembering {
			w.sizes[part{t, v}] = size
		}
	}
	if size > room {
		return tooLarge(w.maxBytes)
	}
	w.out, w.dropped = append(w.out[:at], '0'), dropped+size-1
	return nil
}
