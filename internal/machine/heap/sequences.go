package heap

import (
	"cmp"

	"github.com/tarry/tarry/internal/core"
)

// These build long lists and arrays in place, where going through a state.Heap would take a second copy outside the limit.
// Their errors are the context's.

// ListLength returns the items in a list, or else some number that is more than limit.
func (h *Heap) ListLength(list Word, limit int64) (length int, err error) {
	for words := h.Words; Index(list) != 0 && int64(length) <= limit && err == nil; list = words[Index(list)+1] {
		length++
		err = h.poll(length)
	}
	return length, err
}

// newArray returns an array of type t, and its elements for the caller to fill in.
func (h *Heap) newArray(t *core.Type, length int) (Word, []Word) {
	if length > MaxLength {
		panic(Exhausted{})
	}
	at := h.allocate(max(length, 1)) // as in Construct
	return h.layout.Describe(t, 0, length) | Word(at), h.Words[at:][:length]
}

// Elements returns those of an array, which must not be changed.
func (h *Heap) Elements(array Word) []Word { return h.Words[Index(array):][:Length(array)] }

// ArrayOf returns the array of type t that has the elements of front, and then those of back.
func (h *Heap) ArrayOf(t *core.Type, front, back []Word) (Word, error) {
	array, into := h.newArray(t, len(front)+len(back))
	return array, cmp.Or(Copy(h.Context, into, front), Copy(h.Context, into[len(front):], back))
}

// MakeArray returns the array of type t that has so many copies of one element.
func (h *Heap) MakeArray(t *core.Type, length int64, filler Word) (_ Word, err error) {
	array, into := h.newArray(t, int(min(length, MaxLength+1)))
	for i := 0; i < len(into) && err == nil; i++ {
		into[i], err = filler, h.poll(i+1)
	}
	return array, err
}

// ArrayOfList returns the array of type t that has the items of a list of that length.
func (h *Heap) ArrayOfList(t *core.Type, list Word, length int, reversed bool) (_ Word, err error) {
	array, into := h.newArray(t, length)
	at, stride := 0, 1
	if reversed {
		at, stride = length-1, -1
	}
	for i, words := 1, h.Words; i <= length && err == nil; i, at = i+1, at+stride {
		into[at], list = words[Index(list)], words[Index(list)+1]
		err = h.poll(i)
	}
	return array, err
}

// ListOfArray returns the list of type t that has an array's items.
func (h *Heap) ListOfArray(t *core.Type, array Word) (list Word, err error) {
	cons, list := h.layout.Describe(t, core.ConsTag, 2), h.layout.Describe(t, core.NilTag, 0)
	at := h.allocate(2 * Length(array))
	for i, words := Length(array)-1, h.Words; i >= 0 && err == nil; i, at = i-1, at+2 {
		words[at], words[at+1] = words[Index(array)+i], list
		list, err = cons|Word(at), h.poll(i+1)
	}
	return list, err
}

// Bindings returns the list of type t that pairs a map's keys with their values.
func (h *Heap) Bindings(t *core.Type, m Word) (list Word, err error) {
	pair, cons := h.layout.Describe(t.Args[0], 0, 2), h.layout.Describe(t, core.ConsTag, 2)
	list = h.layout.Describe(t, core.NilTag, 0)
	at := h.allocate(4 * Entries(m))
	for left := Entries(m); left > 0 && err == nil; {
		h.SeekAt(m, left-1)
		_, body := h.node(Index(h.path[len(h.path)-1].node))
		for i := len(body) - 2; i >= 0 && err == nil; i, at, left = i-2, at+4, left-1 {
			cell := h.Words[at:][:4]
			cell[0], cell[1], cell[2], cell[3] = body[i], body[i+1], pair|Word(at), list
			list, err = cons|Word(at+2), h.poll(left)
		}
	}
	return list, err
}

// poll returns the context's error on every pollEvery-th turn of a loop.
func (h *Heap) poll(turn int) error {
	if turn%pollEvery != 0 {
		return nil
	}
	return h.Context.Err()
}
