package prim

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/decimal"
	"github.com/tarry/tarry/internal/machine/state"
)

// decimal is any of the operations on decimals.
func (e *Env) decimal(op *core.Primitive, types []*core.Type, args []Word) (Word, error) {
	operand := func(i int) decimal.Decimal { return state.DecimalOf(e.Heap, types[i], args[i]) }
	result, fits := decimal.Decimal{}, true
	switch op.Op {
	case core.DecimalOfInt:
		result = decimal.OfInt(int64(args[0]))
	case core.DecimalAdd:
		result, fits = decimal.Add(operand(0), operand(1))
	case core.DecimalSub:
		result, fits = decimal.Add(operand(0), operand(1).Neg())
	case core.DecimalMul:
		result, fits = decimal.Mul(operand(0), operand(1))
	case core.DecimalDiv:
		if decimal.Compare(operand(3), decimal.Decimal{}) == 0 || args[1] > Word(decimal.Up) {
			return 0, Malformed
		}
		result, fits = decimal.Div(operand(2), operand(3), int64(args[0]), decimal.Rounding(args[1]))
	case core.DecimalCompare:
		return Word(decimal.Compare(operand(0), operand(1))), nil
	case core.IntOfDecimal:
		whole, _ := decimal.Div(operand(0), decimal.OfInt(1), 0, decimal.Down)
		if n, fits := whole.Int(); fits {
			return Word(n), nil
		}
		return 0, Overflow
	case core.StringOfDecimal:
		return e.copyOut(operand(0).Append(e.scratch(0))), nil
	case core.ParseDecimal:
		if d, ok := decimal.Parse(e.Heap.Bytes(args[0])); ok {
			return e.construct(op.Type, core.SomeTag, e.newDecimal(op.Type.Args[0], d)), nil
		}
		return e.construct(op.Type, core.NoneTag), nil
	}
	if !fits {
		return 0, DecimalOverflow
	}
	return e.newDecimal(op.Type, result), nil
}

func (e *Env) newDecimal(t *core.Type, d decimal.Decimal) Word {
	high, low, places := d.Words()
	return e.construct(t, 0, high, low, places)
}
