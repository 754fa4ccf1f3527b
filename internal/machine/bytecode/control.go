package bytecode

import "github.com/tarry/tarry/internal/core"

// control emits a control form. All but or_else stop the machine, and wait for their value as a request does.
//
// An attempt at a transaction enters the code that lies just after its Control and a jump. The operands stay live
// throughout, so that Control is the point from which the attempt can begin again.
func (c *compiler) control(n *node, e *core.Control, x exit) {
	to := x.to
	if !x.stays {
		to = 0
	}
	var done label
	if c.point.Place = e.Place; e.Form == core.OrElse {
		var otherwise label
		c.emitTo(&otherwise, Instruction{Op: Choose})
		link := c.callBody(n, e.Body)
		c.emit(Instruction{Op: Unmark})
		c.copyRegister(to, link)
		c.emitTo(&done, Instruction{Op: Jump})
		c.place(&otherwise)
		c.copyRegister(to, c.callBody(n, e.Otherwise))
	} else {
		c.mayWait(e, c.emit(Instruction{Op: Control, A: to, K: c.operation(Operation{Control: e}, e.Body.Args)}))
	}
	if e.Form == core.Atomic {
		c.emitTo(&done, Instruction{Op: Jump})
		c.land()
		c.emit(Instruction{Op: EndAttempt, A: c.callBody(n, e.Body)})
	}
	c.place(&done)
	c.give(Operand{InRegister, Word(to)}, x)
}

// AttemptAt returns where an attempt begins, for the Atomic whose Control is at pc.
func AttemptAt(pc int) int { return pc + 2 }

// callBody emits a call that spares all that was live before n, and returns the register of its result.
func (c *compiler) callBody(n *node, body *core.Call) Register {
	link := c.above(&n.before)
	c.point.Place = body.Place
	c.calls = append(c.calls, call{c.emitCall(link, body.Args), body.Func})
	return link
}

// inTransaction emits op if the function runs only within an attempt, where each try is a mark in the write log.
func (c *compiler) inTransaction(op Op) {
	f := c.fn.Source
	if f.Effect != core.Stm {
		return
	}
	if c.doings == nil {
		c.doings = c.Core.Doings()
	}
	if c.doings[f.ID]&core.DoesStm != 0 {
		c.emit(Instruction{Op: op})
	}
}
