package vm

import (
	"cmp"
	"math"
	"math/bits"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	b "github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/prim"
)

// maxInlineText is the longest string that the loop compares by itself.
const maxInlineText = 128

// dispatch runs instructions until one needs more than it can do: see Machine.assist. That instruction has had no
// effect, except that a call or a Loop that stops has moved its arguments and taken its steps.
//
// The loop calls no function, since one call would make Go keep its state in memory and not in the processor's
// registers. It reaches code and registers unchecked, on the strength of the bytecode's verifier and of Enter's test
// of the stack. The heap is checked as any Go slice is.
//
//go:nocheckptr
//go:norace
func (m *Machine) dispatch() {
	in := (*b.Instruction)(unsafe.Add(m.code, (m.pc-1)*b.Size))
	fp := unsafe.Pointer(&m.stack[m.fp])
	fuel, words, top := m.fuel, m.heap.Words, m.heap.Top
	for {
		// Advancing here, and not after each case, saves every instruction a jump of the processor's.
		switch in = (*b.Instruction)(unsafe.Add(unsafe.Pointer(in), b.Size)); in.Op {
		case b.Enter:
			if fuel -= int64(in.K); fuel < 0 || uintptr(unsafe.Pointer(word(fp, in.A))) > m.stackEnd {
				goto stop
			}
		case b.Call0:
			*word(fp, in.A) = in.K
			fp, in = unsafe.Add(unsafe.Pointer(word(fp, in.A)), 8), callee(in)
			if fuel -= int64(in.K); fuel < 0 || uintptr(unsafe.Pointer(word(fp, in.A))) > m.stackEnd {
				goto stop
			}
		case b.AddKCall1:
			n, fits := prim.Add(*integer(fp, in.B), int64(in.K))
			if !fits {
				goto stop
			}
			*integer(fp, in.A), in = n, next(in)
			fallthrough
		case b.Call1:
			x := *word(fp, in.B)
			fp = unsafe.Add(unsafe.Pointer(word(fp, in.A)), 8)
			*link(fp), *word(fp, 0), in = in.K, x, callee(in)
			if fuel -= int64(in.K); fuel < 0 || uintptr(unsafe.Pointer(word(fp, in.A))) > m.stackEnd {
				goto stop
			}
		case b.AddKCall2:
			n, fits := prim.Add(*integer(fp, in.B), int64(in.K))
			if !fits {
				goto stop
			}
			*integer(fp, in.A), in = n, next(in)
			fallthrough
		case b.Call2:
			x, y := *word(fp, in.B), *word(fp, in.C)
			fp = unsafe.Add(unsafe.Pointer(word(fp, in.A)), 8)
			*link(fp), *word(fp, 0), *word(fp, 1), in = in.K, x, y, callee(in)
			if fuel -= int64(in.K); fuel < 0 || uintptr(unsafe.Pointer(word(fp, in.A))) > m.stackEnd {
				goto stop
			}
		case b.AddKCall3:
			n, fits := prim.Add(*integer(fp, in.B), int64(in.K))
			if !fits {
				goto stop
			}
			*integer(fp, in.A), in = n, next(in)
			fallthrough
		case b.Call3:
			x, y, z := *word(fp, in.B), *word(fp, in.C), *word(fp, in.D)
			fp = unsafe.Add(unsafe.Pointer(word(fp, in.A)), 8)
			*word(fp, 0), *word(fp, 1), *word(fp, 2) = x, y, z
			*link(fp), in = in.K, callee(in)
			if fuel -= int64(in.K); fuel < 0 || uintptr(unsafe.Pointer(word(fp, in.A))) > m.stackEnd {
				goto stop
			}
		case b.Return:
			in, fp = m.leave(fp, *word(fp, in.A))
		case b.ReturnK:
			in, fp = m.leave(fp, in.K)
		case b.AddReturn:
			n, fits := prim.Add(*integer(fp, in.B), *integer(fp, in.C))
			if !fits {
				goto stop
			}
			in, fp = m.leave(fp, Word(n))
		case b.New2Return:
			if uint(top+1) >= uint(len(words)) {
				goto stop
			}
			words[top+1], words[top] = *word(fp, in.C), *word(fp, in.B)
			in, fp = m.leave(fp, in.K+Word(top))
			top += 2
		case b.Jump:
			in = jump(in)
		case b.JumpMove:
			*word(fp, in.A) = *word(fp, in.B)
			*word(fp, in.C) = *word(fp, in.D)
			in = jump(in)
		case b.AddKLoop:
			n, fits := prim.Add(*integer(fp, in.B), int64(in.K))
			if !fits {
				goto stop
			}
			*integer(fp, in.A), in = n, next(in)
			fallthrough
		case b.Loop:
			if fuel -= int64(in.K); fuel < 0 {
				goto stop
			}
			in = jump(in)
		case b.AddKLoopMove:
			n, fits := prim.Add(*integer(fp, in.B), int64(in.K))
			if !fits {
				goto stop
			}
			*integer(fp, in.A), in = n, next(in)
			fallthrough
		case b.LoopMove:
			*word(fp, in.A) = *word(fp, in.B)
			if fuel -= int64(in.K); fuel < 0 {
				goto stop
			}
			in = jump(in)
		case b.LoopMove2:
			*word(fp, in.A) = *word(fp, in.B)
			*word(fp, in.C) = *word(fp, in.D)
			if fuel -= int64(in.K); fuel < 0 {
				goto stop
			}
			in = jump(in)
		case b.Switch:
			entry := min((*word(fp, in.A)-in.K)>>32, Word(in.C))
			in = jump((*b.Instruction)(unsafe.Add(unsafe.Pointer(in), (entry+1)*b.Size)))

		case b.IfEqual:
			if *word(fp, in.A) != *word(fp, in.B) {
				in = jump(in)
			}
		case b.IfUnequal:
			if *word(fp, in.A) == *word(fp, in.B) {
				in = jump(in)
			}
		case b.IfLess:
			if *integer(fp, in.A) >= *integer(fp, in.B) {
				in = jump(in)
			}
		case b.IfAtMost:
			if *integer(fp, in.A) > *integer(fp, in.B) {
				in = jump(in)
			}
		case b.IfEqualK:
			if *word(fp, in.A) != in.K {
				in = jump(in)
			}
		case b.IfUnequalK:
			if *word(fp, in.A) == in.K {
				in = jump(in)
			}
		case b.IfLessK:
			if *integer(fp, in.A) >= int64(in.K) {
				in = jump(in)
			}
		case b.IfGreaterK:
			if *integer(fp, in.A) <= int64(in.K) {
				in = jump(in)
			}
		case b.IfFloatEqual:
			if *float(fp, in.A) != *float(fp, in.B) {
				in = jump(in)
			}
		case b.IfFloatLess:
			if !(*float(fp, in.A) < *float(fp, in.B)) {
				in = jump(in)
			}
		case b.IfFloatAtMost:
			if !(*float(fp, in.A) <= *float(fp, in.B)) {
				in = jump(in)
			}
		case b.IfFloatLessK:
			if !(*float(fp, in.A) < math.Float64frombits(in.K)) {
				in = jump(in)
			}
		case b.IfFloatGreaterK:
			if !(*float(fp, in.A) > math.Float64frombits(in.K)) {
				in = jump(in)
			}
		case b.IfSameText:
			x, y := *word(fp, in.A), *word(fp, in.B)
			n := min(heap.Length(x), heap.Length(y))
			if n > maxInlineText || int64(n) > fuel {
				goto stop
			}
			if fuel -= int64(n); (x^y)>>32 != 0 {
				in = jump(in)
				break
			}
			for ; n > 0; n, x, y = n-8, x+1, y+1 {
				if words[heap.Index(x)] != words[heap.Index(y)] {
					in = jump(in)
					break
				}
			}
		case b.IfCase:
			if (*word(fp, in.A)^in.K)>>32 != 0 {
				in = jump(in)
			}
		case b.IfCaseField:
			if at := *word(fp, in.A) ^ in.K; at>>32 == 0 {
				*word(fp, in.B) = words[at+Word(in.D)]
			} else {
				in = jump(in)
			}
		case b.IfCaseFields:
			if at := *word(fp, in.A) ^ in.K; at>>32 == 0 {
				at += Word(in.D)
				*word(fp, in.B) = words[at]
				*word(fp, in.C) = words[at+1]
			} else {
				in = jump(in)
			}

		case b.Move:
			*word(fp, in.A) = *word(fp, in.B)
		case b.Move2:
			*word(fp, in.A) = *word(fp, in.B)
			*word(fp, in.C) = *word(fp, in.D)
		case b.Load:
			*word(fp, in.A) = in.K
		case b.Global:
			*word(fp, in.A) = m.globals[in.K]
		case b.Field:
			*word(fp, in.A) = words[heap.Index(*word(fp, in.B))+int(in.K)]
		case b.Fields:
			at := heap.Index(*word(fp, in.B))
			*word(fp, in.A) = words[at+int(in.K)]
			*word(fp, in.C) = words[at+int(in.D)]

		case b.Reserve:
			if top+int(in.K) > len(words) {
				goto stop
			}
		case b.New1:
			if uint(top) >= uint(len(words)) {
				goto stop
			}
			words[top] = *word(fp, in.B)
			*word(fp, in.A) = in.K + Word(top)
			top++
		case b.New2:
			if uint(top+1) >= uint(len(words)) {
				goto stop
			}
			words[top+1], words[top] = *word(fp, in.C), *word(fp, in.B)
			*word(fp, in.A) = in.K + Word(top)
			top += 2
		case b.New3:
			if uint(top+2) >= uint(len(words)) {
				goto stop
			}
			words[top+2] = *word(fp, in.D)
			words[top+1], words[top] = *word(fp, in.C), *word(fp, in.B)
			*word(fp, in.A) = in.K + Word(top)
			top += 3

		case b.Add:
			n, fits := prim.Add(*integer(fp, in.B), *integer(fp, in.C))
			if !fits {
				goto stop
			}
			*integer(fp, in.A) = n
		case b.Subtract:
			n, fits := prim.Sub(*integer(fp, in.B), *integer(fp, in.C))
			if !fits {
				goto stop
			}
			*integer(fp, in.A) = n
		case b.Multiply:
			n, fits := prim.Mul(*integer(fp, in.B), *integer(fp, in.C))
			if !fits {
				goto stop
			}
			*integer(fp, in.A) = n
		case b.Divide:
			divisor := *integer(fp, in.C)
			if divisor == 0 {
				goto stop
			}
			n, fits := prim.Div(*integer(fp, in.B), divisor)
			if !fits {
				goto stop
			}
			*integer(fp, in.A) = n
		case b.Remainder:
			divisor := *integer(fp, in.C)
			if divisor == 0 {
				goto stop
			}
			*integer(fp, in.A) = *integer(fp, in.B) % divisor
		case b.AddK:
			n, fits := prim.Add(*integer(fp, in.B), int64(in.K))
			if !fits {
				goto stop
			}
			*integer(fp, in.A) = n
		case b.SubtractFromK:
			n, fits := prim.Sub(int64(in.K), *integer(fp, in.B))
			if !fits {
				goto stop
			}
			*integer(fp, in.A) = n
		case b.MultiplyK:
			n, fits := prim.Mul(*integer(fp, in.B), int64(in.K))
			if !fits {
				goto stop
			}
			*integer(fp, in.A) = n
		case b.DivideK:
			*integer(fp, in.A) = quotient(*integer(fp, in.B), in)
		case b.RemainderK:
			n := *integer(fp, in.B)
			*integer(fp, in.A) = n - quotient(n, in)*int64(in.D)
		case b.WrapAdd:
			*word(fp, in.A) = *word(fp, in.B) + *word(fp, in.C)
		case b.WrapSubtract:
			*word(fp, in.A) = *word(fp, in.B) - *word(fp, in.C)
		case b.WrapMultiply:
			*word(fp, in.A) = *word(fp, in.B) * *word(fp, in.C)
		case b.WrapAddK:
			*word(fp, in.A) = *word(fp, in.B) + in.K
		case b.WrapMultiplyK:
			*word(fp, in.A) = *word(fp, in.B) * in.K
		case b.And:
			*word(fp, in.A) = *word(fp, in.B) & *word(fp, in.C)
		case b.AndK:
			*word(fp, in.A) = *word(fp, in.B) & in.K
		case b.Or:
			*word(fp, in.A) = *word(fp, in.B) | *word(fp, in.C)
		case b.Xor:
			*word(fp, in.A) = *word(fp, in.B) ^ *word(fp, in.C)
		case b.ShiftLeft:
			*integer(fp, in.A) = prim.ShiftLeft(*integer(fp, in.B), *integer(fp, in.C))
		case b.ShiftLeftK:
			*integer(fp, in.A) = prim.ShiftLeft(*integer(fp, in.B), int64(in.K))
		case b.ShiftRight:
			*integer(fp, in.A) = prim.ShiftRight(*integer(fp, in.B), *integer(fp, in.C))
		case b.ShiftRightK:
			*integer(fp, in.A) = prim.ShiftRight(*integer(fp, in.B), int64(in.K))
		case b.ShiftLogical:
			*integer(fp, in.A) = prim.ShiftRightLogical(*integer(fp, in.B), *integer(fp, in.C))
		case b.ShiftLogicalK:
			*integer(fp, in.A) = prim.ShiftRightLogical(*integer(fp, in.B), int64(in.K))
		case b.Compare:
			*integer(fp, in.A) = int64(cmp.Compare(*integer(fp, in.B), *integer(fp, in.C)))

		case b.FloatCompare:
			*integer(fp, in.A) = int64(cmp.Compare(*float(fp, in.B), *float(fp, in.C)))
		case b.FloatAdd:
			*float(fp, in.A) = *float(fp, in.B) + *float(fp, in.C)
		case b.FloatSubtract:
			*float(fp, in.A) = *float(fp, in.B) - *float(fp, in.C)
		case b.FloatMultiply:
			*float(fp, in.A) = *float(fp, in.B) * *float(fp, in.C)
		case b.FloatDivide:
			*float(fp, in.A) = *float(fp, in.B) / *float(fp, in.C)
		case b.FloatAddK:
			*float(fp, in.A) = *float(fp, in.B) + math.Float64frombits(in.K)
		case b.FloatMultiplyK:
			*float(fp, in.A) = *float(fp, in.B) * math.Float64frombits(in.K)
		case b.FloatDivideK:
			*float(fp, in.A) = *float(fp, in.B) / math.Float64frombits(in.K)
		case b.FloatFromK:
			*float(fp, in.A) = math.Float64frombits(in.K) - *float(fp, in.B)
		case b.FloatIntoK:
			*float(fp, in.A) = math.Float64frombits(in.K) / *float(fp, in.B)
		case b.FloatNegate:
			*float(fp, in.A) = -*float(fp, in.B)
		case b.FloatSquareRoot:
			*float(fp, in.A) = math.Sqrt(*float(fp, in.B))
		case b.FloatOfInt:
			*float(fp, in.A) = float64(*integer(fp, in.B))
		case b.IntOfFloat:
			n, fits := prim.IntOfFloat(*float(fp, in.B))
			if !fits {
				goto stop
			}
			*integer(fp, in.A) = n

		case b.CharOfCode:
			code := *word(fp, in.B)
			if code > math.MaxUint8 {
				goto stop
			}
			*word(fp, in.A) = code
		case b.Length:
			*word(fp, in.A) = *word(fp, in.B) >> 32 & in.K
		case b.Byte:
			text, i := *word(fp, in.B), *word(fp, in.C)
			if i >= Word(heap.Length(text)) {
				goto stop
			}
			*word(fp, in.A) = Word(heap.Byte(words, text, int(i)))
		case b.Element:
			array, i := *word(fp, in.B), *word(fp, in.C)
			if i >= Word(heap.Length(array)) {
				goto stop
			}
			*word(fp, in.A) = words[heap.Index(array)+int(i)]
		case b.KeyAt:
			position, tree := *word(fp, in.B), *word(fp, in.C)
			if position >= Word(heap.Entries(tree)) || fuel < core.MapHeight {
				goto stop
			}
			m.fuel, m.heap.Top = fuel-core.MapHeight, top // for their registers; or Go would store top at every instruction
			node, first := m.heap.Fingers.Nearest(tree, int(position))
			for height := heap.Height(words, node); height > 0; height-- {
				node, first = heap.Child(words, node, first, int(position))
				m.heap.Fingers.Note(tree, node, first, height-1)
			}
			*word(fp, in.A) = words[heap.Index(node)+1+2*(int(position)-first)]
			fuel, top = m.fuel, m.heap.Top

		case 0, math.MaxUint8: // naming both ends of a byte spares the jump table its test of the range
			goto stop
		default:
			goto stop
		}
	}
stop:
	m.pc = int((uintptr(unsafe.Pointer(in)) - uintptr(m.code)) / b.Size)
	m.fp = int((uintptr(fp) - uintptr(unsafe.Pointer(unsafe.SliceData(m.stack)))) / 8)
	m.fuel, m.heap.Top = fuel, top
}

func word(fp unsafe.Pointer, r b.Register) *Word     { return (*Word)(unsafe.Add(fp, 8*uintptr(r))) }
func integer(fp unsafe.Pointer, r b.Register) *int64 { return (*int64)(unsafe.Add(fp, 8*uintptr(r))) }
func float(fp unsafe.Pointer, r b.Register) *float64 { return (*float64)(unsafe.Add(fp, 8*uintptr(r))) }
func link(fp unsafe.Pointer) *Word                   { return (*Word)(unsafe.Add(fp, -8)) }

func next(in *b.Instruction) *b.Instruction {
	return (*b.Instruction)(unsafe.Add(unsafe.Pointer(in), b.Size))
}

// jump returns the instruction just before the one that in jumps to.
func jump(in *b.Instruction) *b.Instruction {
	return (*b.Instruction)(unsafe.Add(unsafe.Pointer(in), int(in.J)-b.Size))
}

// callee returns the Enter of the function that in calls.
func callee(in *b.Instruction) *b.Instruction {
	return (*b.Instruction)(unsafe.Add(unsafe.Pointer(in), in.J))
}

// leave puts a result in place of the frame's link, and returns the call that left it and that call's frame.
func (m *Machine) leave(fp unsafe.Pointer, result Word) (*b.Instruction, unsafe.Pointer) {
	back := b.Link(*link(fp))
	*link(fp) = result
	return (*b.Instruction)(unsafe.Add(m.code, back.Offset())), unsafe.Add(fp, -8*back.Words())
}

// quotient divides n by the constant of a DivideK or a RemainderK.
func quotient(n int64, in *b.Instruction) int64 {
	sign := n >> 63
	high, _ := bits.Mul64(uint64(n^sign-sign), in.K)
	return int64(high>>(in.C&63)) ^ sign - sign
}
