package vm

import (
	"errors"
	"iter"
	"unsafe"

	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/state"
)

// stackMargin is the words of stack that are granted ahead of need.
const stackMargin = 96

// growStack makes the stack usable up to an index.
func (m *Machine) growStack(end int) error {
	if end <= m.granted {
		return nil
	}
	if end-m.granted > m.heap.Room() {
		if err := m.collect(end - min(m.fp, m.granted)); err != nil {
			return err
		}
	}
	end += min(stackMargin+end/4, (m.heap.Room()-(end-m.granted))/2)
	// A frame of no registers begins at the very end, which must still be an address within the slice.
	if end >= len(m.stack) {
		stack := heap.Make(1, 1+end, 1+m.heap.Limit())
		if err := heap.Copy(m.heap.Context, stack, m.stack); err != nil {
			return err
		}
		heap.Spare(m.stack)
		m.stack = stack
	}
	m.heap.Claim(end - m.granted)
	m.grant(end)
	return nil
}

func (m *Machine) grant(end int) { m.granted, m.stackEnd = end, uintptr(unsafe.Pointer(&m.stack[end])) }

// trimStack stops counting the stack that deeper calls once used.
func (m *Machine) trimStack() {
	if end := m.fp + stackMargin; end < m.granted {
		m.heap.Release(m.granted - end)
		m.grant(end)
	}
}

// collect frees memory, and leaves room for so many words.
func (m *Machine) collect(need int) error {
	m.trimStack()
	return m.collected(m.heap.Collect((*roots)(m), need))
}

func (m *Machine) collectAll() error {
	m.trimStack()
	return m.collected(m.heap.CollectAll((*roots)(m), 0))
}

// collected turns the error of a collection into the end of the run.
func (m *Machine) collected(err error) error {
	if err != nil {
		m.pending = nil
	}
	if errors.Is(err, heap.ErrFull) {
		return m.fault(state.MemoryLimit)
	}
	return err
}

// catchUp makes the collection that building has put off, if any.
func (m *Machine) catchUp() error {
	if m.heap.Overdue() {
		return m.collect(0)
	}
	return nil
}

// build calls work, which may build values. If they do not fit, it frees all that it can and calls work once more.
func (m *Machine) build(work func() error) error {
	fitted, err := attempt(work)
	if fitted {
		return err
	}
	if err := m.collectAll(); err != nil {
		return err
	}
	if fitted, err = attempt(work); !fitted {
		return m.collected(heap.ErrFull)
	}
	return err
}

func attempt(work func() error) (fitted bool, err error) {
	defer func() {
		if !fitted {
			passUnlessExhausted(recover())
		}
	}()
	return true, work()
}

func passUnlessExhausted(cause any) {
	if cause != nil && cause != (heap.Exhausted{}) {
		panic(cause)
	}
}

// framesOf yields the instruction and the base of each frame on a stack, from the innermost, which is given.
func framesOf(stack []Word, pc, fp int) iter.Seq2[int, int] {
	return func(yield func(pc, fp int) bool) {
		for pc, fp := pc, fp; fp > 0 && yield(pc, fp); {
			link := bytecode.Link(stack[fp-1])
			pc, fp = link.Call(), fp-link.Words()
		}
	}
}

// framesPerPoll is the frames traced between two looks at the context.
const framesPerPoll = 1 << 12

// roots is a machine as the collector sees it.
type roots Machine

// Trace implements heap.Roots.
func (r *roots) Trace(pass heap.Pass) {
	m := (*Machine)(r)
	m.raised.exception = m.heap.Forward(m.raised.exception)
	for _, t := range m.memo.used {
		t.trace(m.heap, pass)
	}
	if m.many != nil {
		m.many.trace(m, pass)
	}
	m.traceFrames(m.stack, m.pc, m.fp, pass)
}

// traceFrames marks the links that it passes. So a later collection can stop at the first frame that has not returned
// since, and a deep stack is not scanned again and again.
func (m *Machine) traceFrames(stack []Word, pc, fp int, pass heap.Pass) {
	visits := 0
	for pc, fp := range framesOf(stack, pc, fp) {
		if visits++; visits%framesPerPoll == 0 && m.heap.Context.Err() != nil {
			return
		}
		if pc != m.pointers.pc { // a deep stack is mostly one call, over and over
			m.pointers.pc, m.pointers.registers = pc, m.program.Points[pc].AppendPointers(m.pointers.registers[:0])
		}
		for _, r := range m.pointers.registers {
			stack[fp+int(r)] = m.heap.Forward(stack[fp+int(r)])
		}
		link := &stack[fp-1]
		if *link&Word(bytecode.Traced) != 0 && !pass.All {
			break
		}
		if pass.Last {
			*link |= Word(bytecode.Traced)
		}
	}
}

// pointers are the registers that hold live ones at an instruction.
type pointers struct {
	pc        int
	registers []bytecode.Register
}
