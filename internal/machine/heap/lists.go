package heap

import "github.com/tarry/tarry/internal/core"

// These convert long lists in place, where going through a state.Heap would take a second copy outside the limit.
// Their errors are the context's.

// ListLength returns the items in a list, or else some number that is more than limit.
func (h *Heap) ListLength(list Word, limit int64) (length int, err error) {
	for words := h.Words; Index(list) != 0 && int64(length) <= limit && err == nil; list = words[Index(list)+1] {
		length++
		err = h.poll(length)
	}
	return length, err
}

// ArrayOfList returns the array of type t that has the items of a list of that length.
func (h *Heap) ArrayOfList(t *core.Type, list Word, length int, reversed bool) (_ Word, err error) {
	if length > MaxLength {
		panic(Exhausted{})
	}
	start := h.allocate(max(length, 1))
	at, stride, words := start, 1, h.Words
	if reversed {
		at, stride = start+length-1, -1
	}
	for i := 1; i <= length && err == nil; i, at = i+1, at+stride {
		words[at], list = words[Index(list)], words[Index(list)+1]
		err = h.poll(i)
	}
	return h.layout.Describe(t, 0, length) | Word(start), err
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
