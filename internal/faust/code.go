package faust

import "github.com/tarry/tarry/internal/diag"

// An instruction works on a stack of values. A function's variables stay on it, where they were pushed.
type instruction struct {
	op   opcode
	a, b int32
}

type opcode uint8

const (
	opPush      opcode = iota // -- the frame's value a
	opConstruct               // b fields -- a node of constructor a
	opCall                    // b arguments -- the result of function a
	opReturn                  // the frame, result -- result
	opTest                    // subject -- subject, its fields; unless its constructor is not a: go to b
	opLeave                   // a values, result -- result; go to b
	opDrop                    // subject --
	opNoMatch                 // fail at the place a
	opHalt                    // result --
)

// code is a program ready to run.
type code struct {
	*program
	instructions []instruction
	entries      []int32     // by function
	places       []diag.Span // of choices
}

type compiler struct {
	code
	slots  []int32 // by variable
	height int32   // of the stack, within the frame
}

func compile(p *program) *code {
	c := &compiler{code: code{program: p}}
	for _, f := range p.functions {
		c.entries = append(c.entries, c.next())
		c.slots, c.height = make([]int32, f.variables), 0
		c.name(f.params)
		c.expr(f.body)
		c.emit(opReturn, 0, 0)
	}
	return &c.code
}

func (c *code) next() int32 { return int32(len(c.instructions)) }

func (c *code) emit(op opcode, a, b int32) int32 {
	c.instructions = append(c.instructions, instruction{op, a, b})
	return c.next() - 1
}

// name notes that the next values on the stack are these variables.
func (c *compiler) name(variables []*variable) {
	for _, v := range variables {
		c.slots[v.id] = c.height
		c.height++
	}
}

// expr emits code that pushes the value of e.
func (c *compiler) expr(e expr) {
	base := c.height
	switch e := e.(type) {
	case *use:
		c.emit(opPush, c.slots[e.variable.id], 0)
	case *construct:
		c.apply(opConstruct, e.constructor.id, e.args)
	case *call:
		c.apply(opCall, e.callee.id, e.args)
	case *choice:
		c.choice(e)
	case *block:
		for _, b := range e.bindings {
			c.slots[b.variable.id] = c.height
			c.expr(b.value)
		}
		c.expr(e.result)
		c.emit(opLeave, int32(len(e.bindings)), c.next()+1)
	}
	c.height = base + 1
}

func (c *compiler) apply(op opcode, head int32, args []expr) {
	for _, arg := range args {
		c.expr(arg)
	}
	c.emit(op, head, int32(len(args)))
}

func (c *compiler) choice(e *choice) {
	subject := c.height
	var exits []int32
	for i, test := range e.tests {
		if c.height = subject; i > 0 {
			c.emit(opDrop, 0, 0)
		}
		c.expr(test.subject)
		for _, a := range test.arms {
			exits = append(exits, c.arm(a, subject))
		}
	}
	c.emit(opNoMatch, int32(len(c.places)), 0)
	c.places = append(c.places, e.tests[len(e.tests)-1].subject.Where())
	for _, exit := range exits {
		c.instructions[exit].b = c.next()
	}
}

// arm emits one arm, and returns the instruction that leaves it, which does not yet say where to.
func (c *compiler) arm(a arm, subject int32) (exit int32) {
	test := c.next()
	if c.height = subject; a.constructor != nil {
		c.emit(opTest, a.constructor.id, 0)
		c.height++
	}
	c.name(a.variables)
	c.expr(a.body)
	exit = c.emit(opLeave, c.height-subject-1, 0)
	if a.constructor != nil {
		c.instructions[test].b = c.next()
	}
	return exit
}
