package prim

import (
	"math"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/regex"
)

// Charge takes op's charges from env.Steps, all or none; types are those of args. It leaves out core.Scanned, which
// is known only once the work is done. The error is StepLimit or the context's.
func Charge(env *Env, op core.Op, types []*core.Type, args []Word) error {
	var total int64
	for _, charge := range op.Info().Charges {
		n := int64(core.FlatSteps)
		if charge.Measure != core.Flat {
			var err error
			if n, err = env.measure(charge, types, args); err != nil {
				return err
			}
		}
		if n > env.Steps-total {
			return StepLimit
		}
		total += n
	}
	if total >= pollEvery {
		if err := env.Context.Err(); err != nil {
			return err
		}
	}
	return env.spend(total)
}

// measure returns one charge, or else some number that is more than the steps left.
func (e *Env) measure(charge core.Charge, types []*core.Type, args []Word) (int64, error) {
	t, v := types[charge.Arg], args[charge.Arg]
	switch charge.Measure {
	case core.Bytes:
		return e.size(t, v), nil
	case core.Magnitude:
		return magnitude(int64(v)), nil
	case core.Length:
		if t.Role != core.ListRole {
			return int64(e.Heap.Len(t, v)), nil
		}
		return e.sumOver(t, v, func(Word) int64 { return 1 })
	case core.Tree:
		e.bytes = state.TreeSize(e.Heap, t, v, e.Steps)
		return e.bytes, nil
	case core.AllBytes:
		var total int64
		for _, text := range args {
			total += e.size(t, text)
		}
		return total, nil
	case core.Shorter:
		return min(e.size(t, args[0]), e.size(t, args[1])), nil
	case core.Joined:
		return e.joined(args[0], t, v)
	case core.Crossed:
		pattern, text := int64(regex.Size(e.Heap.Bytes(args[0]))), e.size(t, args[1])
		if n, fits := Mul(pattern+1, text+1); fits {
			return n - 1, nil
		}
		return math.MaxInt64, nil
	case core.Places:
		_, exponent := math.Frexp(math.Float64frombits(v))
		return magnitude(int64(exponent)) / 3, nil
	case core.Descent:
		return core.MapHeight, nil
	case core.Search:
		return e.search(t, v), nil
	case core.Locating:
		e.findOrder(args[0], t)
		return core.MapHeight * (1 + e.comparedBytes(v)), nil
	case core.Ranking:
		e.findOrder(args[0], t.Args[0])
		return e.sumOver(t, v, func(item Word) int64 { return core.MapHeight*int64(len(e.order)) + e.comparedBytes(item) })
	case core.Sorting:
		entry := t.Args[0]
		return e.sumOver(t, v, func(pair Word) int64 {
			return e.search(entry.Fields[0].Type, e.Heap.Field(entry, pair, 0))
		})
	}
	return 0, nil
}

// size returns the bytes in the strings of a Flat value.
func (e *Env) size(t *core.Type, v Word) (bytes int64) {
	if t.Kind == core.StringKind {
		return int64(len(e.Heap.Bytes(v)))
	}
	for i := range t.Fields {
		if field := t.Fields[i].Type; !field.Scalar() {
			bytes += e.size(field, e.Heap.Field(t, v, i))
		}
	}
	return bytes
}

func (e *Env) search(t *core.Type, key Word) int64 { return core.MapHeight * (1 + e.size(t, key)) }

type orderName struct {
	of   *core.Type
	text string
}

// findOrder leaves in e.order the one on t that a string names.
func (e *Env) findOrder(name Word, t *core.Type) {
	if e.order = e.orders[orderName{t, string(e.Heap.Bytes(name))}]; e.order == nil {
		if e.orders == nil {
			e.orders = map[orderName]core.Order{}
		}
		text := string(e.Heap.Bytes(name))
		e.order = core.ParseOrder(text, t)
		e.orders[orderName{t, text}] = e.order
	}
}

func (e *Env) comparedBytes(v Word) (bytes int64) {
	for i := range e.order {
		if c := &e.order[i]; c.Type == core.StringType {
			bytes += int64(len(e.Heap.Bytes(state.Part(e.Heap, c, v))))
		}
	}
	return bytes
}

func magnitude(n int64) int64 {
	if n == math.MinInt64 {
		return math.MaxInt64
	}
	return max(n, -n)
}

// joined measures core.Joined, and leaves the length of the result in e.bytes.
func (e *Env) joined(separator Word, t *core.Type, pieces Word) (int64, error) {
	gap := e.size(core.StringType, separator)
	before := int64(0)
	total, err := e.sumOver(t, pieces, func(piece Word) int64 {
		n := 1 + before + int64(len(e.Heap.Bytes(piece)))
		before = gap
		return n
	})
	e.bytes = total - int64(e.cells)
	return total, err
}

// sumOver adds up a positive price for each item of a list, until the sum passes the steps left.
// It leaves the number of items in e.cells.
func (e *Env) sumOver(t *core.Type, list Word, price func(item Word) int64) (total int64, err error) {
	h := e.Heap
	for e.cells = 0; total <= e.Steps && h.Tag(t, list) == core.ConsTag; e.cells++ {
		if err := e.poll(e.cells); err != nil {
			return 0, err
		}
		total += price(h.Field(t, list, 0))
		list = h.Field(t, list, 1)
	}
	return total, nil
}
