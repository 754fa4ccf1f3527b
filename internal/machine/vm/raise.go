package vm

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// raised is the latest exception, and the frames that it has passed so far. Listing them only as they are unwound
// makes a raise cost no more than the frames that it drops, however deep the stack is.
type raised struct {
	exception Word
	trail     state.Stack
}

func addPlace(s *state.Stack, place *core.Place) {
	switch {
	case place == nil:
	case len(s.Places) < state.MaxStack:
		s.Places = append(s.Places, place)
	default:
		s.Omitted++
	}
}

// Stack implements state.Machine.
func (m *Machine) Stack() state.Stack { return m.stackOf(m.stack, m.pc, m.fp) }

// StackOf implements state.Threaded.
func (m *Machine) StackOf(t state.Thread) state.Stack { return m.stackOf(m.locate(t)) }

func (m *Machine) stackOf(stack []Word, pc, fp int) (s state.Stack) {
	for pc := range framesOf(stack, pc, fp) {
		addPlace(&s, m.program.Points[pc].Place)
	}
	return s
}

// raise goes to the nearest handler, or else ends the attempt or the thread. An exception that is raised again keeps its trail, which
// already ends in this frame.
func (m *Machine) raise(exception Word, again bool) error {
	r := &m.raised
	if !again || r.exception != exception {
		r.exception, r.trail = exception, state.Stack{Places: r.trail.Places[:0]}
		again = false
	}
	for pc, fp := range framesOf(m.stack, m.pc, m.fp) {
		if m.leavesAttempt(fp) {
			m.endAttempt(false)
			break
		}
		point := &m.program.Points[pc]
		if !again {
			addPlace(&r.trail, point.Place)
		}
		if again = false; point.Handler != nil {
			m.catch(point.Handler, fp)
			return nil
		}
	}
	trail := state.Stack{Places: slices.Clone(r.trail.Places), Omitted: r.trail.Omitted}
	return state.NewException(m.heap, m.program.Core.Exn, exception, trail)
}

func (m *Machine) catch(handler *bytecode.Handler, fp int) {
	m.pc, m.fp = handler.PC, fp
	m.stack[fp+int(handler.Exception)] = m.raised.exception
}

func (m *Machine) raiseBuiltIn(kind prim.Raise) error {
	if err := m.catchUp(); err != nil {
		return err
	}
	var exception Word
	err := m.build(func() error {
		exception = kind.Build(m.heap, m.program.Core.Exn)
		return nil
	})
	if err != nil {
		return err
	}
	return m.raise(exception, false)
}
