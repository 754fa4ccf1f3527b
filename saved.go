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
	"github.com/tarry/tarry/internal/run"
)

// A process is saved as a list of values of fixed types. So the codec of values gives it a version, a checksum and a
// decoder that trusts nothing.
const (
	savedHash     = iota // of the program
	savedEntry           // its name
	savedID              // what Flow.id gives
	savedNonce           // of its idempotency keys
	savedStatus          // as JSON
	savedResult          // empty unless it has one
	savedSnapshot        // empty once the run has ended
	savedWaits           // oldest first: each one's ID, and when a sleep is due, in microseconds since 1970
	savedInbox           // each signal's name, key and value
)

var (
	waitType    = tupleOf(core.StringType, core.IntType)
	messageType = tupleOf(core.StringType, core.StringType, core.StringType)
	savedTypes  = []*core.Type{
		savedHash: core.StringType, savedEntry: core.StringType, savedID: core.StringType, savedNonce: core.StringType,
		savedStatus: core.StringType, savedResult: core.StringType, savedSnapshot: core.StringType,
		savedWaits: {Kind: core.ArrayKind, Args: []*core.Type{waitType}},
		savedInbox: {Kind: core.ArrayKind, Args: []*core.Type{messageType}},
	}
)

func tupleOf(types ...*core.Type) *core.Type {
	tuple := &core.Type{Kind: core.TupleKind}
	for _, t := range types {
		tuple.Fields = append(tuple.Fields, core.Field{Type: t})
	}
	return tuple
}

// MarshalBinary saves a process that is waiting, finished or cancelled. The bytes name the program by its hash, and do
// not hold it. They are neither encrypted nor signed. A process that failed cannot be saved: keep its error, or go back
// to the bytes that were saved before.
func (p *Process) MarshalBinary() ([]byte, error) {
	if p.err != nil && !errors.Is(p.err, ErrCancelled) {
		return nil, fmt.Errorf("a process that failed cannot be saved: %w", p.err)
	}
	var snapshot []byte
	if p.machine != nil {
		snapshot = p.run.Fibers().Save(nil, p.program.Codec())
	}
	h, hash := state.NewArena(math.MaxInt64), p.program.Codec().Hash()
	var waits, inbox []state.Word
	for _, w := range p.run.Waits() {
		waits = append(waits, h.Construct(waitType, 0, []state.Word{state.NewText(h, w.ID), state.Word(w.Due.UnixMicro())}))
	}
	for _, m := range p.run.Unread() {
		fields := []state.Word{state.NewText(h, m.Name), state.NewText(h, m.Key), state.NewText(h, m.Data)}
		inbox = append(inbox, h.Construct(messageType, 0, fields))
	}
	return state.AppendValues(nil, h, savedTypes, []state.Word{
		savedHash:     state.NewText(h, hash[:]),
		savedEntry:    state.NewText(h, p.entry.Name),
		savedID:       state.NewText(h, p.run.ID),
		savedNonce:    state.NewText(h, p.run.Nonce()),
		savedStatus:   state.NewText(h, p.run.Status),
		savedResult:   state.NewText(h, p.result),
		savedSnapshot: state.NewText(h, snapshot),
		savedWaits:    h.Construct(savedTypes[savedWaits], 0, waits),
		savedInbox:    h.Construct(savedTypes[savedInbox], 0, inbox),
	}), nil
}

// Restore takes up a process that [Process.MarshalBinary] saved, in this or any earlier release. The program must be the
// one that it started with, though comments and layout may differ. Everything in the bytes is checked: the error wraps
// [ErrDamaged], [ErrVersion] or [ErrOtherProgram] if they cannot be used.
func (p *Program) Restore(saved []byte) (process *Process, err error) {
	h, fields, err := run.Decode(saved, savedTypes...)
	if err == nil {
		process, err = restore(p.inner(), h, fields)
	}
	if err != nil {
		return nil, explain(err)
	}
	return process, nil
}

func restore(program *loaded.Program, h state.Heap, fields []state.Word) (*Process, error) {
	text := func(field int) []byte { return h.Bytes(fields[field]) }
	if hash := program.Codec().Hash(); !bytes.Equal(text(savedHash), hash[:]) {
		return nil, state.ErrOtherProgram
	}
	entry := string(text(savedEntry))
	if program.Core().Entry(entry) == nil {
		return nil, damaged("it names no entry")
	}
	p, err := newProcess(program, entry, string(text(savedID)))
	if err != nil {
		return nil, err
	}
	p.run.SetNonce(string(text(savedNonce)))
	if len(text(savedStatus)) > 0 {
		p.run.Status = bytes.Clone(text(savedStatus))
	}
	switch {
	case len(text(savedSnapshot)) > 0:
	case len(text(savedResult)) == 0:
		p.end(ErrCancelled)
		return p, nil
	default:
		p.end(nil)
		p.result = bytes.Clone(text(savedResult))
		_, _, err := run.Decode(p.result, p.entry.Func.Result)
		return p, err
	}
	stages := map[string]run.Stage{}
	for w := range state.Items(h, savedTypes[savedWaits], fields[savedWaits]) {
		stage := run.Stage{Number: int64(len(stages) + 1), Started: true}
		if due := time.UnixMicro(int64(h.Field(waitType, w, 1))); !due.IsZero() {
			stage.Due = due
		}
		stages[string(h.Bytes(h.Field(waitType, w, 0)))] = stage
	}
	if err := p.run.Restore(context.Background(), p.entry.Func, program.Codec(), text(savedSnapshot), stages); err != nil {
		return nil, err
	}
	return p, p.restoreInbox(h, fields[savedInbox])
}

func (p *Process) restoreInbox(h state.Heap, inbox state.Word) error {
	var needs []*core.External
	for saved := range state.Items(h, savedTypes[savedInbox], inbox) {
		field := func(i int) []byte { return h.Bytes(h.Field(messageType, saved, i)) }
		e := run.Event{Kind: run.Signalled, Name: string(field(0)), Key: string(field(1)), Data: bytes.Clone(field(2))}
		if needs == nil {
			needs = run.Needs(p.program.Core(), p.entry.Func)
		}
		signal, err := run.FindSignal(needs, e.Name, e.Key)
		if err != nil {
			return damaged("a message is for no signal")
		}
		if _, _, err := run.Decode(e.Data, signal.Result); err != nil {
			return err
		}
		if err := p.roomFor(e); err != nil {
			return err
		}
		p.run.Post(run.Letter{Event: e})
	}
	return nil
}

func damaged(problem string) error { return fmt.Errorf("%w: %s", state.ErrDamaged, problem) }
