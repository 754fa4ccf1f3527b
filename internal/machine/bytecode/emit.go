package bytecode

// A label is a place further on in the code.
type label struct {
	jumps []int
}

// emit adds an instruction at the current point, and returns its index. It may join the one before.
func (c *compiler) emit(in Instruction) int {
	c.frame = max(c.frame, Register(in.reach()))
	if last := len(c.Code) - 1; last >= c.landing && fuse(&c.Code[last], in) {
		if in.Op == Loop {
			c.Points[last] = c.point
		}
		return last
	}
	c.Code, c.Points = append(c.Code, in), append(c.Points, c.point)
	return len(c.Code) - 1
}

// fuse makes first do the work of next as well, if there is an instruction for that.
func fuse(first *Instruction, next Instruction) bool {
	type pair struct{ first, next Op }
	switch (pair{first.Op, next.Op}) {
	case pair{Move, Move}:
		first.Op, first.C, first.D = Move2, next.A, next.B
	case pair{Move, Jump}:
		first.Op, first.C, first.D = JumpMove, first.A, first.B
	case pair{Move2, Jump}:
		first.Op = JumpMove
	case pair{Move, Loop}:
		first.Op, first.K = LoopMove, next.K
	case pair{Move2, Loop}:
		first.Op, first.K = LoopMove2, next.K
	case pair{Field, Field}:
		if next.B != first.B || first.A == first.B {
			return false
		}
		first.Op, first.C, first.D = Fields, next.A, uint32(next.K)
	case pair{IfCase, Field}:
		if next.B != first.A {
			return false
		}
		first.Op, first.B, first.D = IfCaseField, next.A, uint32(next.K)
	case pair{IfCaseField, Field}:
		if next.B != first.A || first.B == first.A || next.K != Word(first.D)+1 {
			return false
		}
		first.Op, first.C = IfCaseFields, next.A
	default:
		return false
	}
	return true
}

// emitTo adds an instruction that may jump to a label.
func (c *compiler) emitTo(to *label, in Instruction) { to.jumps = append(to.jumps, c.emit(in)) }

func (c *compiler) aim(pc, target int) { c.Code[pc].J = int32((target - pc) * Size) }

// place puts a label before the next instruction, and drops a jump that would only come here.
func (c *compiler) place(l *label) {
	if n, last := len(l.jumps), len(c.Code)-1; n > 0 && l.jumps[n-1] == last && last >= c.landing {
		switch in := &c.Code[last]; {
		case in.Op == Jump:
			c.Code, c.Points, l.jumps = c.Code[:last], c.Points[:last], l.jumps[:n-1]
		case in.Op == JumpMove && in.A == in.C && in.B == in.D:
			*in, l.jumps = Instruction{Op: Move, A: in.A, B: in.B}, l.jumps[:n-1]
		case in.Op == JumpMove:
			in.Op, l.jumps = Move2, l.jumps[:n-1]
		}
	}
	for _, pc := range l.jumps {
		c.aim(pc, c.land())
	}
}

// land returns the index of the next instruction, which will be reached from elsewhere and so must stand alone.
func (c *compiler) land() int {
	c.landing = len(c.Code)
	return c.landing
}
