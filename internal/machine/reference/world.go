package reference

import (
	"errors"
	"math"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
)

// The world is what lasts from one transition to the next, whatever the term and the context.
type world struct {
	program *core.Program
	limits  state.Limits

	heap     heap
	globals  []value // those computed so far
	literals map[core.String]value
	memo     memoTable

	cells       int64       // made so far
	transaction transaction // the latest attempt

	meter   prim.Env // whose Steps are those left until the next wait
	settled int64    // the steps up to the last wait

	outlines []*outline // by Func.ID, each made on first use
}

// charge takes so many steps, if there are that many left.
func (w *world) charge(steps int64) bool {
	if steps > w.meter.Steps {
		return false
	}
	w.meter.Steps -= steps
	return true
}

// handOver charges for giving v to the host, which may read all of it.
func (w *world) handOver(t *core.Type, v value) bool {
	defer w.heap.dropHandles()
	return w.charge(state.TreeSize(&w.heap, t, w.heap.word(t, v), w.meter.Steps))
}

func (w *world) steps() int64 { return w.settled + w.limits.Steps - w.meter.Steps }

// settle begins counting towards the limit anew, after so many steps.
func (w *world) settle(steps int64) { w.settled, w.meter.Steps = steps, w.limits.Steps }

func (w *world) faulting(cause state.Cause, stack state.Stack) phase {
	return phase{kind: abort, fault: w.limits.Fault(cause, stack)}
}

func (w *world) atom(a core.Atom, env *environment) value {
	switch a := a.(type) {
	case core.Var:
		return env.vars[a]
	case *core.Global:
		return w.globals[a.ID]
	case core.Bool:
		return value{bits: prim.Bool(bool(a))}
	case core.Char:
		return value{bits: uint64(a)}
	case core.Int:
		return value{bits: uint64(a)}
	case core.Float:
		return value{bits: math.Float64bits(float64(a))}
	case core.String:
		literal, made := w.literals[a]
		if !made && a != "" {
			literal = value{node: &node{text: []byte(a)}}
			w.literals[a] = literal
		}
		return literal
	}
	return value{}
}

func (w *world) atoms(atoms []core.Atom, env *environment) []value {
	values := make([]value, len(atoms))
	for i, a := range atoms {
		values[i] = w.atom(a, env)
	}
	return values
}

// primitive applies an operation. Those that walk a map are this machine's own, and the rest are shared.
func (w *world) primitive(term *core.Primitive, env *environment, c *evalContext) phase {
	h := &w.heap
	defer h.dropHandles()
	args := w.atoms(term.Args, env)
	types, words := make([]*core.Type, len(args)), make([]state.Word, len(args))
	for i, arg := range term.Args {
		types[i] = env.f.TypeOf(arg)
		words[i] = h.word(types[i], args[i])
	}

	var result value
	var err error
	if walksMap(term.Op) {
		if err = prim.Charge(&w.meter, term.Op, types, words); err == nil {
			result, err = h.applyToMap(env.f, term, args)
		}
	} else if word, failure := prim.Apply(&w.meter, term, types, words); failure == nil {
		result = h.value(term.Type, word)
	} else {
		err = failure
	}
	if err == nil {
		return returning(result, c)
	}

	if raise, ok := errors.AsType[prim.Raise](err); ok {
		return raising(h.value(w.program.Exn, raise.Build(h, w.program.Exn)), env, term.Place, c)
	}
	if fault, ok := errors.AsType[prim.Fault](err); ok {
		return w.faulting(state.Cause(fault), env.stack(term.Place))
	}
	return phase{kind: abort, fault: err}
}

// A memoTable holds the results of memoised calls. It is a trie, whose path is a function and then its arguments.
// Values are equal in Go just when core.Func.Memo says that they are the same.
type memoTable struct {
	entries map[memoKey]*memoEntry
	open    int // the memoised calls in progress
}

type memoKey struct {
	prefix *memoEntry
	next   value
}

type memoEntry struct {
	known  bool
	result value
}

// find returns the entry for a call, which it adds if there is none.
func (t *memoTable) find(f *core.Func, args []value) *memoEntry {
	entry := t.step(memoKey{next: value{bits: uint64(f.ID)}})
	for _, arg := range args {
		entry = t.step(memoKey{entry, arg})
	}
	return entry
}

func (t *memoTable) step(key memoKey) *memoEntry {
	if t.entries == nil {
		t.entries = map[memoKey]*memoEntry{}
	}
	if t.entries[key] == nil {
		t.entries[key] = new(memoEntry)
	}
	return t.entries[key]
}

// end records how a call ended.
func (t *memoTable) end(entry *memoEntry, o outcome) {
	if o.raised == nil {
		*entry = memoEntry{true, o.value}
	}
	if t.open--; t.open == 0 {
		t.entries = nil
	}
}
