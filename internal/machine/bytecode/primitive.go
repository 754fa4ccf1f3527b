package bytecode

import (
	"math"
	"math/bits"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/heap"
)

// A form gives the instructions for a primitive: with its operands in registers, with a constant on the right, and
// with one on the left. Unreachable marks what there is not.
type form struct{ plain, right, left Op }

var forms = [...]form{
	core.IntAdd:            {Add, AddK, AddK},
	core.IntSub:            {plain: Subtract, left: SubtractFromK},
	core.IntMul:            {Multiply, MultiplyK, MultiplyK},
	core.IntDiv:            {plain: Divide},
	core.IntMod:            {plain: Remainder},
	core.WrappingAdd:       {WrapAdd, WrapAddK, WrapAddK},
	core.WrappingSub:       {plain: WrapSubtract},
	core.WrappingMul:       {WrapMultiply, WrapMultiplyK, WrapMultiplyK},
	core.BitAnd:            {And, AndK, AndK},
	core.BitOr:             {plain: Or},
	core.BitXor:            {plain: Xor},
	core.ShiftLeft:         {plain: ShiftLeft, right: ShiftLeftK},
	core.ShiftRight:        {plain: ShiftRight, right: ShiftRightK},
	core.ShiftRightLogical: {plain: ShiftLogical, right: ShiftLogicalK},
	core.FloatAdd:          {FloatAdd, FloatAddK, FloatAddK},
	core.FloatSub:          {plain: FloatSubtract, left: FloatFromK},
	core.FloatMul:          {FloatMultiply, FloatMultiplyK, FloatMultiplyK},
	core.FloatDiv:          {FloatDivide, FloatDivideK, FloatIntoK},
	core.FloatNeg:          {plain: FloatNegate},
	core.FloatSqrt:         {plain: FloatSquareRoot},
	core.FloatOfInt:        {plain: FloatOfInt},
	core.IntOfFloat:        {plain: IntOfFloat},
	core.CharCode:          {plain: Move},
	core.CharOfCode:        {plain: CharOfCode},
	core.StringGet:         {plain: Byte},
	core.ArrayGet:          {plain: Element},
	core.MapKeyAt:          {plain: KeyAt},
}

const floatSign = 1 << 63

func (c *compiler) primitive(e *core.Primitive, to Register) {
	c.point.Place = e.Place
	in, inline := c.special(e)
	if !inline {
		in, inline = c.regular(e)
	}
	if !inline {
		o := Operation{Primitive: e}
		if order := c.fn.Source.OrderOf(e); order != nil {
			o.Order = heap.NewOrder(order)
		}
		in = Instruction{Op: Primitive, K: c.operation(o, e.Args)}
	}
	if e.Op.OnCells() {
		in.Op = Cell
	}
	in.A = to
	c.emit(in)
}

// special returns an instruction for e that depends on its operands' types or values, if there is one.
func (c *compiler) special(e *core.Primitive) (Instruction, bool) {
	withK := func(op Op, k Word) (Instruction, bool) { return Instruction{Op: op, B: c.read(e.Args[0]), K: k}, true }
	k, constant := c.constant(e.Args[len(e.Args)-1])
	switch e.Op {
	case core.IntSub:
		if constant && int64(k) != math.MinInt64 {
			return withK(AddK, -k)
		}
	case core.FloatSub:
		if constant && !math.IsNaN(math.Float64frombits(k)) {
			return withK(FloatAddK, k^floatSign)
		}
	case core.FloatAbs:
		return withK(AndK, floatSign-1)
	case core.StringLength, core.ArrayLength:
		return withK(Length, heap.MaxLength)
	case core.MapSize:
		return withK(Length, heap.MaxEntries)
	case core.Compare:
		if t := c.fn.Source.TypeOf(e.Args[0]); t.Scalar() {
			in := Instruction{Op: Compare, B: c.read(e.Args[0]), C: c.read(e.Args[1])}
			if t == core.FloatType {
				in.Op = FloatCompare
			}
			return in, true
		}
	case core.IntDiv, core.IntMod:
		if constant && 2 <= k && k <= math.MaxUint32 {
			in := Instruction{Op: DivideK, B: c.read(e.Args[0]), D: uint32(k)}
			if in.K, in.C = reciprocal(k); e.Op == core.IntMod {
				in.Op = RemainderK
			}
			return in, true
		}
	}
	return Instruction{}, false
}

// reciprocal returns the m and shift for which n / d is (m * n) >> (64 + shift), whenever n is at most 2^63.
// Rounding 2^(64+shift) / d up errs by less than 1, so the product errs by less than 2^-(shift+1), which is below 1/d.
func reciprocal(d uint64) (m uint64, shift uint32) {
	shift = uint32(bits.Len64(d-1) - 1)
	m, rest := bits.Div64(1<<shift, 0, d)
	return m + min(rest, 1), shift
}

func (c *compiler) regular(e *core.Primitive) (Instruction, bool) {
	if int(e.Op) >= len(forms) || forms[e.Op].plain == Unreachable {
		return Instruction{}, false
	}
	f := forms[e.Op]
	if len(e.Args) == 1 {
		return Instruction{Op: f.plain, B: c.read(e.Args[0])}, true
	}
	if k, constant := c.constant(e.Args[1]); constant && f.right != Unreachable {
		return Instruction{Op: f.right, B: c.read(e.Args[0]), K: k}, true
	}
	if k, constant := c.constant(e.Args[0]); constant && f.left != Unreachable {
		return Instruction{Op: f.left, B: c.read(e.Args[1]), K: k}, true
	}
	return Instruction{Op: f.plain, B: c.read(e.Args[0]), C: c.read(e.Args[1])}, true
}

// comparison reports whether e is one that an If instruction can make.
func (c *compiler) comparison(e core.Expr) bool {
	p, ok := e.(*core.Primitive)
	return ok && (p.Op == core.Equal ||
		(p.Op == core.Less || p.Op == core.LessEqual) && c.fn.Source.TypeOf(p.Args[0]).Scalar())
}

// compare loads the operands of a comparison, and returns the instruction that makes it.
func (c *compiler) compare(e *core.Primitive) Instruction {
	c.point.Place = e.Place
	kind := c.fn.Source.TypeOf(e.Args[0]).Kind
	var f form
	switch {
	case kind == core.StringKind:
		f = form{plain: IfSameText}
	case kind == core.FloatKind && e.Op == core.Equal:
		f = form{plain: IfFloatEqual}
	case kind == core.FloatKind:
		f = form{IfFloatLess, IfFloatLessK, IfFloatGreaterK}
		if e.Op == core.LessEqual {
			f.plain = IfFloatAtMost
		}
	case e.Op == core.Equal:
		f = form{IfEqual, IfEqualK, IfEqualK}
	default:
		f = form{IfLess, IfLessK, IfGreaterK}
		if e.Op == core.LessEqual {
			f.plain = IfAtMost
		}
	}
	for side, op := range [...]Op{f.left, f.right} {
		k, constant := c.constant(e.Args[side])
		if constant && e.Op == core.LessEqual {
			k, constant = neighbour(kind, k, 2*side-1)
		}
		if constant && op != Unreachable {
			return Instruction{Op: op, A: c.read(e.Args[1-side]), K: k}
		}
	}
	return Instruction{Op: f.plain, A: c.read(e.Args[0]), B: c.read(e.Args[1])}
}

// negate turns a comparison of integers into its opposite, and reports whether it could.
func negate(in *Instruction) bool {
	switch in.Op {
	case IfEqual:
		in.Op = IfUnequal
	case IfEqualK:
		in.Op = IfUnequalK
	case IfLess:
		in.Op, in.A, in.B = IfAtMost, in.B, in.A
	case IfAtMost:
		in.Op, in.A, in.B = IfLess, in.B, in.A
	case IfLessK, IfGreaterK:
		opposite := Instruction{Op: IfLessK, A: in.A}
		direction, exists := 1, false
		if in.Op == IfLessK {
			opposite.Op, direction = IfGreaterK, -1
		}
		if opposite.K, exists = neighbour(core.IntKind, in.K, direction); exists {
			*in = opposite
		}
		return exists
	default:
		return false
	}
	return true
}

// neighbour returns the number next to k in a direction of 1 or -1, if there is one. It turns <= into <.
func neighbour(kind core.Kind, k Word, direction int) (Word, bool) {
	if kind == core.FloatKind {
		x := math.Float64frombits(k)
		return math.Float64bits(math.Nextafter(x, math.Inf(direction))), !math.IsInf(x, direction)
	}
	next := int64(k) + int64(direction)
	return Word(next), (next > int64(k)) == (direction > 0)
}
