package vm

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
)

// Save implements state.Machine.
func (m *Machine) Save() state.Snapshot {
	saved := state.Snapshot{Entry: m.entry, Steps: m.Steps()}
	for pc, fp := range m.frames() {
		f := m.program.Points[pc].Func
		number := f.SiteAt(pc)
		live := f.Sites()[number].Live
		values := make([]Word, len(live))
		for i, v := range live {
			values[i] = m.stack[fp+int(f.Homes[v].Register)]
		}
		saved.Frames = append(saved.Frames, state.Frame{Func: f.Source, Site: number, Values: values})
	}
	slices.Reverse(saved.Frames)
	return saved
}

// Restore implements state.Machine.
func (m *Machine) Restore(ctx context.Context, load func(state.Heap) (state.Snapshot, error)) error {
	m.heap.Context = ctx
	if err := m.computeGlobalsAlone(ctx); err != nil {
		return err
	}
	m.reset()
	var saved state.Snapshot
	err := m.build(func() (err error) {
		saved, err = load(m.heap)
		return err
	})
	if err != nil {
		return err
	}
	end, fits := m.measure(saved)
	if !fits {
		return m.fault(state.Malformed)
	}
	// Until the frames are in place a collection would free their values, so growStack must not need one.
	if end-m.granted > m.heap.Room() {
		return m.fault(state.MemoryLimit)
	}
	if err := m.growStack(end); err != nil {
		return err
	}
	m.rebuild(saved)
	return nil
}

// noArguments fails, and so ends a Start as soon as the globals are known.
type noArguments struct{}

func (n noArguments) Supply(state.Heap, []Word) error { return n }
func (noArguments) Error() string                     { return "no arguments" }

// computeGlobalsAlone computes those that are left without the host, which can do without their logs.
func (m *Machine) computeGlobalsAlone(ctx context.Context) error {
	if !m.computingGlobals() {
		return nil
	}
	stop, err := m.Start(ctx, new(core.Func), noArguments{})
	for ; err == nil; stop, err = m.Resume(ctx, nil) {
		if stop.Request.Service != core.Log {
			m.reset()
			return fmt.Errorf("a run cannot be restored until its top-level values have had their answer from %s",
				stop.Request.Name)
		}
	}
	if m.computingGlobals() {
		return err
	}
	return nil
}

// measure returns the words of stack that a saved run needs, and reports whether its frames fit together.
func (m *Machine) measure(saved state.Snapshot) (end int, fits bool) {
	fp, called := 1, saved.Entry
	for _, frame := range saved.Frames {
		f := m.program.Funcs[frame.Func.ID]
		sites := f.Sites()
		if called == nil || called.Result != frame.Func.Result ||
			frame.Site < 0 || frame.Site >= len(sites) || len(frame.Values) != len(sites[frame.Site].Live) {
			return 0, false
		}
		end = max(end, fp+int(m.program.Code[f.Entry].A))
		called = nil
		if call, ok := sites[frame.Site].Expr.(*core.Call); ok {
			called = call.Func
			fp += bytecode.Link(m.program.Code[sites[frame.Site].PC].K).Words()
		}
	}
	return end, called == nil
}

// rebuild puts the machine where a saved run was. Registers that the snapshot says nothing of are cleared, since the
// collector may take some of them for live.
func (m *Machine) rebuild(saved state.Snapshot) {
	clear(m.stack[:m.granted])
	link := bytecode.Outermost
	for _, frame := range saved.Frames {
		f := m.program.Funcs[frame.Func.ID]
		site := f.Sites()[frame.Site]
		m.pc, m.fp = site.PC, m.fp+link.Words()
		m.stack[m.fp-1] = Word(link)
		for i, v := range site.Live {
			m.stack[m.fp+int(f.Homes[v].Register)] = frame.Values[i]
		}
		link = bytecode.Link(m.program.Code[m.pc].K)
	}
	m.entry, m.pending = saved.Entry, m.program.Operations[m.program.Code[m.pc].K].External
	m.settle(saved.Steps)
}
