package engine

import (
	"fmt"
	"io"
	"sync"

	"github.com/tarry/tarry/internal/machine/state"
)

// heldOutput is what a run has printed since its last commit. A crash drops it, and so nothing is printed twice.
type heldOutput struct {
	text    []byte
	pieces  []piece
	limit   int64
	machine state.Machine
}

// A piece is a stretch of the text that goes to one stream.
type piece struct {
	stream *heldStream
	end    int
}

type heldStream struct {
	held *heldOutput
	to   io.Writer
}

// pieceSize is what a piece counts for against the limit.
const pieceSize = 16

func (o *heldOutput) hold(to io.Writer) io.Writer {
	if to == nil {
		return nil
	}
	return &heldStream{o, to}
}

func (s *heldStream) Write(p []byte) (int, error) {
	o := s.held
	if int64(len(o.text)+len(p)+pieceSize*len(o.pieces)) > o.limit {
		return 0, &state.Fault{Cause: state.MemoryLimit, Limit: o.limit, Stack: o.machine.Stack()}
	}
	o.text = append(o.text, p...)
	if len(o.pieces) == 0 || o.pieces[len(o.pieces)-1].stream != s {
		o.pieces = append(o.pieces, piece{stream: s})
	}
	o.pieces[len(o.pieces)-1].end = len(o.text)
	return len(p), nil
}

func (o *heldOutput) release(printing *sync.Mutex) error {
	if len(o.pieces) == 0 {
		return nil
	}
	text, pieces := o.text, o.pieces
	o.text, o.pieces = nil, nil
	printing.Lock()
	defer printing.Unlock()
	start := 0
	for _, p := range pieces {
		if _, err := p.stream.to.Write(text[start:p.end]); err != nil {
			return fmt.Errorf("printing: %w", err)
		}
		start = p.end
	}
	return nil
}
