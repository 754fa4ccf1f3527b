package lambda

// An instruction is one of a counter machine's.
type instruction struct {
	op       counterOp
	register int32
	operand  int32 // an input, from 1, or a label
}

type counterOp uint8

const (
	opHalt counterOp = iota
	opInc            // add one to the result
	opGoto           // operand
	opLoad           // set register to input number operand
	opNext           // take one from register, or go to operand if it is zero
)

// compileLoops translates the η-long normal form of a function on numerals. Its type allows only
//
//	λn1 … nk s z. E    where    E = z | a | s E | ni (λa. E) E
//
// A traversal's pointers reach only the tokens above the present one, and all that a numeral adds to those is how
// many steps it has left. So a counter for each level of nesting stands in for the whole history.
func compileLoops(normal []node, inputs int) (code []instruction) {
	var heads []int32 // of the open loops, outermost first
	for at := inputs + 2; at < len(normal); {
		depth := int32(len(heads))
		switch {
		case normal[at].isApplication() && normal[at+1].isVariable(): // s E
			code, at = append(code, instruction{op: opInc}), at+2
			continue
		case normal[at].isApplication(): // ni (λa. E) E
			input := int32(inputs) + depth + 2 - int32(normal[at+2])
			code = append(code, instruction{opLoad, depth, input}, instruction{op: opNext, register: depth})
			heads, at = append(heads, int32(len(code)-1)), at+4
			continue
		case int32(normal[at]) < depth: // a
			code = append(code, instruction{op: opGoto, operand: heads[depth-1-int32(normal[at])]})
		default: // z
			code = append(code, instruction{op: opHalt})
		}
		if at++; depth > 0 {
			code[heads[depth-1]].operand, heads = int32(len(code)), heads[:depth-1]
		}
	}
	return code
}

// instructionsPerStep lets counter loops, which keep nothing, run for longer than the other machines.
const instructionsPerStep = 16

func runLoops(code []instruction, inputs []uint64, steps *budget) (result uint64) {
	registers := make([]uint64, len(code))
	for at, count := int32(0), 0; ; count++ {
		if count%instructionsPerStep == 0 {
			steps.Spend(1)
		}
		in := code[at]
		at++
		switch in.op {
		case opHalt:
			return result
		case opInc:
			result++
		case opGoto:
			at = in.operand
		case opLoad:
			registers[in.register] = inputs[in.operand-1]
		case opNext:
			if registers[in.register] == 0 {
				at = in.operand
			} else {
				registers[in.register]--
			}
		}
	}
}
