package bridge

import (
	"context"
	"strings"
	"unsafe"

	"github.com/tarry/tarry/internal/machine/state"
)

// A workspace is the memory of a call that builds lists.
type workspace struct {
	frame  frame[[maxWords]state.Word] // first, so that the frame's address is the workspace's
	cells  []cell                      // the latest block; its lists keep earlier ones alive
	pieces []string                    // of a string that is being joined
}

// A cell holds a pointer, a word, or a string.
type cell struct {
	pointer unsafe.Pointer
	word    state.Word
}

const cellSize, wordInCell = unsafe.Sizeof(cell{}), unsafe.Offsetof(cell{}.word)

// A working call has its argument on the heap, where cells may point into it.
type working[In any] struct {
	workspace
	in In
}

func (d *Direct[In, Out]) runWorking(ctx context.Context, in *In, out *Out) (finished bool) {
	w, _ := d.idle.Get().(*working[In])
	if w == nil {
		w = new(working[In])
	}
	w.in = *in
	finished = d.run(ctx, unsafe.Pointer(&w.frame), unsafe.Pointer(&w.in), unsafe.Pointer(out))
	const worthKeeping = 1 << 16
	if cap(w.cells) <= worthKeeping && cap(w.pieces) <= worthKeeping {
		var none In
		clear(w.cells)
		w.in, w.frame.texts, w.cells = none, [maxTexts]string{}, w.cells[:0]
		w.dropPieces()
		d.idle.Put(w)
	}
	return finished
}

func (bases *pointers) workspace() *workspace { return (*workspace)(bases[frameTextsBase]) }

// onHeap is at, for what is known not to be on the stack. Go would otherwise move the frame and the argument off it.
func (bases *pointers) onHeap(a address) unsafe.Pointer {
	hidden := uintptr(bases.at(a))
	return *(*unsafe.Pointer)(unsafe.Pointer(&hidden))
}

// take returns n empty cells. A step pays for each byte, though it is for the loop to notice that they have run out.
func (w *workspace) take(meter *stepMeter, n uintptr) []cell {
	meter.left -= int64(n * cellSize)
	if int(n) > cap(w.cells)-len(w.cells) {
		w.cells = make([]cell, 0, 2*cap(w.cells)+16*int(n))
	}
	start := len(w.cells)
	w.cells = w.cells[:start+int(n)]
	return w.cells[start:]
}

// split returns the address of a list of text's pieces, which are not copied.
func (w *workspace) split(meter *stepMeter, text string, separator byte) unsafe.Pointer {
	first := &w.take(meter, 1)[0]
	for last := first; meter.left >= 0; {
		row, end := w.take(meter, 2), strings.IndexByte(text, separator)
		last.pointer, last = unsafe.Pointer(&row[0]), &row[0]
		if end < 0 {
			*(*string)(unsafe.Pointer(&row[1])) = text
			break
		}
		*(*string)(unsafe.Pointer(&row[1])), text = text[:end], text[end+1:]
	}
	return unsafe.Pointer(first)
}

func (w *workspace) dropPieces() {
	clear(w.pieces)
	w.pieces = w.pieces[:0]
}
