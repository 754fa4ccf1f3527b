package bridge

import (
	"context"
	"strings"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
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

// RunWithLists is Run for the code that Run leaves alone.
func (d *Direct[In, Out]) RunWithLists(ctx context.Context, in *In, out *Out) (finished bool) {
	if !d.works {
		return false
	}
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

// A textList is a list of strings that is being built from its front.
type textList struct{ first, last *cell }

func (w *workspace) newTexts(meter *stepMeter) textList {
	link := &w.take(meter, 1)[0]
	return textList{link, link}
}

// addText adds to a list, unless the steps have run out.
func (w *workspace) addText(meter *stepMeter, list *textList, text string) {
	if meter.left >= 0 {
		row := w.take(meter, 2)
		*(*string)(unsafe.Pointer(&row[1])) = text
		list.last.pointer, list.last = unsafe.Pointer(&row[0]), &row[0]
	}
}

func (w *workspace) dropPieces() {
	clear(w.pieces)
	w.pieces = w.pieces[:0]
}

func (in *instruction) work(meter *stepMeter, bases *pointers, w *workspace) (holds bool) {
	switch in.opcode {
	case consRow:
		cells := w.take(meter, 1+in.size)
		cells[0].pointer, cells[1].pointer = unsafe.Pointer(&cells[1]), *at[unsafe.Pointer](bases, in.a)
		bases[in.to.base] = unsafe.Pointer(&cells[0])
	case startRows:
		link := unsafe.Pointer(&w.take(meter, 1)[0])
		bases[in.to.base], bases[in.a.base] = link, link
	case movePointer:
		*at[unsafe.Pointer](bases, in.to) = *at[unsafe.Pointer](bases, in.a)
	case splitText:
		list, text := w.newTexts(meter), *at[string](bases, in.a)
		for end := 0; end >= 0 && meter.spend(end); text = text[end+1:] {
			if end = strings.IndexByte(text, byte(*at[state.Word](bases, in.b))); end < 0 {
				meter.spend(len(text))
				w.addText(meter, &list, text)
			} else {
				w.addText(meter, &list, text[:end])
			}
		}
		bases[in.to.base] = unsafe.Pointer(list.first)
	case searchText:
		list := w.newTexts(meter)
		bases[in.to.base] = unsafe.Pointer(list.first)
		if !in.search(meter, *at[string](bases, in.a), func(piece []byte) { w.addText(meter, &list, textOf(piece)) }) {
			return false
		}
	case addPiece:
		w.pieces = append(w.pieces, *at[string](bases, in.a))
		meter.spend(int(textSize) + len(*at[string](bases, in.a)) + len(*at[string](bases, in.b)))
	case joinAdded:
		*at[string](bases, in.to) = strings.Join(w.pieces, *at[string](bases, in.a))
		w.dropPieces()
	}
	return meter.left >= 0
}

// search hands over the pieces of a RegexSplit or the groups of a RegexFind, and reports whether it could.
func (in *instruction) search(meter *stepMeter, text string, piece func([]byte)) bool {
	if !in.paysForSearch(meter, text) {
		return false
	}
	if in.op == core.RegexSplit {
		return in.pattern.Split(meter.ctx, bytesOf(text), piece) == nil
	}
	groups, err := in.pattern.Find(meter.ctx, bytesOf(text))
	for _, group := range groups {
		piece(group)
	}
	return err == nil
}
