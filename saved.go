package tarry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/state"
)

// A process is saved as a list of values of fixed types. So the codec of values gives it a version, a checksum and a
// decoder that trusts nothing.
const (
	savedHash     = iota // of the program
	savedEntry           // its name
	savedNonce           // of its idempotency keys
	savedWait            // the number of the latest
	savedDue             // of a sleep, in microseconds since 1970
	savedValues          // the wait's arguments or the run's result; empty if it was cancelled
	savedSnapshot        // empty once the run has ended
	savedInbox           // an array of the signal's ID, the key and the value
)

var (
	messageType = &core.Type{
		Kind:   core.TupleKind,
		Fields: []core.Field{{Type: core.IntType}, {Type: core.StringType}, {Type: core.StringType}},
	}
	savedTypes = []*core.Type{
		savedHash: core.StringType, savedEntry: core.StringType, savedNonce: core.StringType,
		savedWait: core.IntType, savedDue: core.IntType,
		savedValues: core.StringType, savedSnapshot: core.StringType,
		savedInbox: {Kind: core.ArrayKind, Args: []*core.Type{messageType}},
	}
)

// MarshalBinary saves a process that is waiting, finished or cancelled. The bytes name the program by its hash, and do
// not hold it. They are neither encrypted nor signed. A process that failed cannot be saved: keep its error, or go back
// to the bytes that were saved before.
func (p *Process) MarshalBinary() ([]byte, error) {
	if p.err != nil && !errors.Is(p.err, ErrCancelled) {
		return nil, fmt.Errorf("a process that failed cannot be saved: %w", p.err)
	}
	var snapshot []byte
	if p.machine != nil {
		snapshot = p.program.Codec().AppendSnapshot(nil, p.machine.Heap(), p.machine.Save())
	}
	h, hash := state.NewArena(math.MaxInt64), p.program.Codec().Hash()
	var inbox []state.Word
	for _, m := range p.inbox {
		fields := []state.Word{state.Word(m.signal.ID), state.NewText(h, m.key), state.NewText(h, m.value)}
		inbox = append(inbox, h.Construct(messageType, 0, fields))
	}
	return state.AppendValues(nil, h, savedTypes, []state.Word{
		savedHash:     state.NewText(h, hash[:]),
		savedEntry:    state.NewText(h, p.entry.Name),
		savedNonce:    state.NewText(h, p.nonce),
		savedWait:     state.Word(p.wait.Number),
		savedDue:      state.Word(p.wait.Due.UnixMicro()),
		savedValues:   state.NewText(h, p.values),
		savedSnapshot: state.NewText(h, snapshot),
		savedInbox:    h.Construct(savedTypes[savedInbox], 0, inbox),
	}), nil
}

// Restore takes up a process that [Process.MarshalBinary] saved, in this or any earlier release. The program must be the
// one that it started with, though comments and layout may differ. Everything in the bytes is checked: the error wraps
// [ErrDamaged], [ErrVersion] or [ErrOtherProgram] if they cannot be used.
func (p *Program) Restore(saved []byte) (process *Process, err error) {
	err = withValues(savedTypes, saved, func(h state.Heap, fields []state.Word) error {
		process, err = restore(p.inner(), h, fields)
		return err
	})
	if err != nil {
		return nil, explain(err)
	}
	return process, nil
}

func restore(program *loaded.Program, h state.Heap, fields []state.Word) (*Process, error) {
	if hash := program.Codec().Hash(); !bytes.Equal(h.Bytes(fields[savedHash]), hash[:]) {
		return nil, state.ErrOtherProgram
	}
	entry := string(h.Bytes(fields[savedEntry]))
	if program.Core().Entry(entry) == nil {
		return nil, damaged("it names no entry")
	}
	p, err := newProcess(program, entry)
	if err != nil {
		return nil, err
	}
	p.nonce, p.wait.Number = string(h.Bytes(fields[savedNonce])), int64(fields[savedWait])
	p.values = bytes.Clone(h.Bytes(fields[savedValues]))

	snapshot := h.Bytes(fields[savedSnapshot])
	switch {
	case len(snapshot) == 0 && len(p.values) == 0:
		_ = p.end(ErrCancelled)
		return p, nil
	case len(snapshot) == 0:
		_ = p.end(nil)
		return p, checkValues(p.values, p.entry.Func.Result)
	}
	if err := p.restoreMachine(snapshot); err != nil {
		return nil, err
	}
	if p.request.Service == core.Sleep {
		p.wait.Due = time.UnixMicro(int64(fields[savedDue]))
	}
	if err := checkValues(p.values, p.request.Params...); err != nil {
		return nil, err
	}
	return p, p.restoreInbox(h, fields[savedInbox])
}

func (p *Process) restoreMachine(snapshot []byte) error {
	codec := p.program.Codec()
	return p.host.Restore(context.Background(), p.machine, p.entry.Func, func(h state.Heap) (state.Snapshot, error) {
		s, err := codec.ReadSnapshot(h, snapshot)
		if err != nil {
			return s, err
		}
		if s.Entry != p.entry.Func {
			return s, damaged("its run is of another entry")
		}
		p.request = codec.Pending(s)
		return s, nil
	})
}

func (p *Process) restoreInbox(h state.Heap, inbox state.Word) error {
	externals := p.program.Core().Externals
	for saved := range state.Items(h, savedTypes[savedInbox], inbox) {
		id, key, value := h.Field(messageType, saved, 0), h.Field(messageType, saved, 1), h.Field(messageType, saved, 2)
		if id >= state.Word(len(externals)) || externals[id].Service != core.Signal {
			return damaged("a message is for no signal")
		}
		m := message{externals[id], string(h.Bytes(key)), bytes.Clone(h.Bytes(value))}
		if err := checkValues(m.value, m.signal.Result); err != nil {
			return err
		}
		if err := p.post(m); err != nil {
			return err
		}
	}
	return nil
}

func checkValues(stored []byte, types ...*core.Type) error {
	return withValues(types, stored, func(state.Heap, []state.Word) error { return nil })
}

// withValues calls use with values in stored form, on a heap of their own. That needs no limit, since it is in
// proportion to stored.
func withValues(types []*core.Type, stored []byte, use func(state.Heap, []state.Word) error) error {
	h, values := state.NewArena(math.MaxInt64), make([]state.Word, len(types))
	if err := state.ReadValues(h, types, stored, values); err != nil {
		return err
	}
	return use(h, values)
}

func damaged(problem string) error { return fmt.Errorf("%w: %s", state.ErrDamaged, problem) }
