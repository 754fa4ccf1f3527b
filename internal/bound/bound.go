// Package bound evaluates a cost certificate: it says how many steps one call can take, given its arguments.
package bound

import (
	"math"
	"math/big"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Tally holds the quantities of one run of a certified entry. Those of its arguments are measured once, and the
// rest grow as it goes.
type Tally struct {
	certificate *core.Certificate
	quantities  []*big.Int

	waits, largestReply int64
}

// Measure begins the tally of a call. It returns nil if the entry has no bound.
func Measure(p *core.Program, entry *core.Entry, h state.Heap, args []state.Word) *Tally {
	c := entry.Cost
	if c == nil || c.Verdict == core.Uncertified {
		return nil
	}
	t := &Tally{certificate: c, quantities: make([]*big.Int, len(c.Quantities))}
	// What is read from a variable counts as received, and only its machine sees that.
	if !t.Final() && slices.ContainsFunc(p.Types, func(t *core.Type) bool { return t.Kind == core.VarKind }) {
		t.Receive(core.MaxVariable)
	}
	for i, q := range c.Quantities {
		switch q.Kind {
		case core.Size:
			typ, v := follow(q.Path, entry.Func, h, args)
			t.quantities[i] = big.NewInt(saturated(state.CountNodes(h, typ, v, q.Of, largest)))
		case core.Integer:
			_, v := follow(q.Path, entry.Func, h, args)
			t.quantities[i] = big.NewInt(int64(v))
		case core.Magnitudes:
			typ, v := follow(q.Path, entry.Func, h, args)
			t.quantities[i] = magnitudes(h, typ, v, q.Fields)
		case core.Gap:
			if t.quantities[i] = t.sum(q.Sum); t.quantities[i].Sign() < 0 {
				t.quantities[i].SetInt64(0)
			}
		}
	}
	return t
}

// A value that is larger than this as a tree counts as having no bound that fits.
const largest = 1 << 61

func saturated(size int64) int64 {
	if size > largest {
		return math.MaxInt64
	}
	return size
}

func follow(path []int, entry *core.Func, h state.Heap, args []state.Word) (*core.Type, state.Word) {
	t, v := entry.Vars[path[0]].Type, args[path[0]]
	for _, i := range path[1:] {
		t, v = t.Fields[i].Type, h.Field(t, v, i)
	}
	return t, v
}

// magnitudes adds up the absolute values of v, if it is an int, or else of the ints in those fields within it.
func magnitudes(h state.Heap, t *core.Type, v state.Word, counted []core.FieldOf) *big.Int {
	type node struct {
		t *core.Type
		v state.Word
	}
	var total, n big.Int
	pending := []node{{t, v}}
	found := func(at core.FieldOf, t *core.Type, v state.Word) {
		if !t.Scalar() || t == core.IntType && slices.Contains(counted, at) {
			pending = append(pending, node{t, v})
		}
	}
	for len(pending) > 0 {
		t, v, pending = pending[len(pending)-1].t, pending[len(pending)-1].v, pending[:len(pending)-1]
		switch t.Kind {
		case core.IntKind:
			total.Add(&total, n.Abs(n.SetInt64(int64(v))))
		case core.ArrayKind:
			for item := range state.Items(h, t, v) {
				found(core.FieldOf{Holder: t}, t.Args[0], item)
			}
		case core.MapKind:
			for key, value := range state.Entries(h, t, v) {
				found(core.FieldOf{Holder: t}, t.Args[0], key)
				found(core.FieldOf{Holder: t, Index: 1}, t.Args[1], value)
			}
		case core.TupleKind, core.VariantKind:
			tag := 0
			if t.Kind == core.VariantKind {
				tag = h.Tag(t, v)
			}
			for i, field := range t.FieldsOf(tag) {
				found(core.FieldOf{Holder: t, Tag: tag, Index: i}, field.Type, h.Field(t, v, i))
			}
		}
	}
	return &total
}

// Wait counts a task, a signal, a child run or a sleep.
func (t *Tally) Wait() { t.waits++ }

// Receive counts a reply, or an exception from the host, of that core.Tree size.
func (t *Tally) Receive(size int64) { t.largestReply = max(t.largestReply, size) }

// SizeOf returns the size of a reply or an exception.
func SizeOf(h state.Heap, t *core.Type, v state.Word) int64 {
	return saturated(state.TreeSize(h, t, v, largest))
}

// Final reports whether the bound depends on the arguments alone, and so is known before the run begins.
func (t *Tally) Final() bool {
	for _, q := range t.certificate.Quantities {
		if q.Kind == core.WaitCount || q.Kind == core.LargestReply {
			return false
		}
	}
	return true
}

// Steps returns the most steps that the run can have taken so far, or math.MaxInt64 if that is more.
func (t *Tally) Steps() int64 {
	for i, q := range t.certificate.Quantities {
		switch q.Kind {
		case core.WaitCount:
			t.quantities[i] = big.NewInt(t.waits)
		case core.LargestReply:
			t.quantities[i] = big.NewInt(t.largestReply)
		}
	}
	if steps := t.sum(t.certificate.Terms); steps.IsInt64() {
		return steps.Int64()
	}
	return math.MaxInt64
}

func (t *Tally) sum(terms []core.Term) *big.Int {
	var total, product big.Int
	for _, term := range terms {
		product.SetInt64(term.Coefficient)
		for _, factor := range term.Factors {
			product.Mul(&product, t.quantities[factor])
		}
		total.Add(&total, &product)
	}
	return &total
}
