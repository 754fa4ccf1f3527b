package bytecode

import "slices"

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
	if n := len(c.Code); n == cap(c.Code) { // append alone would grow a long slice by too little at a time
		c.Code, c.Points = slices.Grow(c.Code, n+16), slices.Grow(c.Points, n+16)
	}
	c.Code, c.Points = append(c.Code, in), append(c.Points, c.point)
	return len(c.Code) - 1
}

// fuse makes first do the work of next as well, if there is an instruction for that.
func fuse(first *Instruction, next Instruction) bool {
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

// shortenJumps aims past any Jump that is jumped to, and replaces a Jump by the return or the Loop that it leads to.
// Going backwards means that each target has been dealt with already.
func (c *compiler) shortenJumps() {
	for pc := len(c.Code) - 1; pc >= 0; pc-- {
		if in := &c.Code[pc]; in.J > 0 && c.Code[in.Target(pc)].Op == Jump {
			c.aim(pc, c.Code[in.Target(pc)].Target(in.Target(pc)))
		}
	}
	for pc := 0; pc < len(c.Code); pc++ {
		switch in := c.Code[pc]; in.Op {
		case Switch:
			pc += int(in.C) + 1
		case Jump:
			switch at := in.Target(pc); c.Code[at].Op {
			case Return, ReturnK:
				c.Code[pc] = c.Code[at]
			case Loop, LoopMove, LoopMove2:
				c.Code[pc], c.Points[pc] = c.Code[at], c.Points[at]
				c.aim(pc, c.Code[at].Target(at))
			}
		}
	}
}

// pairUp lets an instruction run straight on into the next, if there is an operation for those two. The second stays
// where it is, so it can still be jumped to, and each of them fails at its own point.
func (c *compiler) pairUp() {
	for pc := range len(c.Code) - 1 {
		first, next := &c.Code[pc], &c.Code[pc+1]
		for op := firstPair; op < opCount; op++ {
			if pairs[op-firstPair] == (pair{first.Op, next.Op}) && (next.Op != Return || next.A == first.A) {
				first.Op = op
			}
		}
	}
}
