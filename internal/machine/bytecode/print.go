package bytecode

import (
	"fmt"
	"strings"
)

// String lists the code, one instruction a line.
func (p *Program) String() string {
	var out strings.Builder
	for pc := range p.Code {
		in, f := &p.Code[pc], p.Points[pc].Func
		if f == nil {
			continue
		}
		if in.Op == Enter {
			fmt.Fprintf(&out, "%s:\n", f.Source.Name)
		}
		fmt.Fprintf(&out, "%4d %s", pc, in.Op.info().name)
		for _, letter := range in.Op.info().operands {
			out.WriteString(" " + p.operandText(pc, letter))
		}
		if in.Op != in.Op.Alone() {
			out.WriteString(", and")
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func (p *Program) operandText(pc int, letter rune) string {
	switch in := &p.Code[pc]; {
	case letter >= 'a':
		return fmt.Sprintf("r%d", in.field(letter))
	case letter == 'J':
		return fmt.Sprintf("-> %d", in.Target(pc))
	case letter != 'K':
		return fmt.Sprint(in.field(letter))
	case in.Op == Primitive:
		return p.Operations[in.K].Primitive.Op.String()
	case in.Op == Request:
		return p.Operations[in.K].External.Name
	case int64(in.K) == int64(int32(in.K)):
		return fmt.Sprint(int64(in.K))
	default:
		return fmt.Sprintf("%#x", in.K)
	}
}
