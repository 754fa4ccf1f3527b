package bytecode

import (
	"math"

	"github.com/tarry/tarry/internal/core"
)

// registers records which variable was last put in each register, on the path through the function that is being
// compiled. Nothing is ever freed: a register is free wherever its occupant is not live.
type registers struct {
	occupants []core.Var
	top       Register // every register from here up is free
	held      Register // is not free, whatever its occupant; or none
	scratch   Register // the next for a constant that the current instruction reads
	log       []eviction
}

const (
	none   Register = math.MaxUint32
	nobody core.Var = -1
)

type eviction struct {
	register Register
	occupant core.Var
}

// A checkpoint is the state of the registers where paths part.
type checkpoint struct {
	top Register
	log int
}

func (r *registers) checkpoint() checkpoint { return checkpoint{r.top, len(r.log)} }

func (r *registers) rewind(to checkpoint) {
	for i := len(r.log) - 1; i >= to.log; i-- {
		r.occupants[r.log[i].register] = r.log[i].occupant
	}
	r.top, r.log = to.top, r.log[:to.log]
}

func (r *registers) free(register Register, live *Set) bool {
	if register == r.held {
		return false
	}
	return int(register) >= len(r.occupants) || r.occupants[register] == nobody || !live.Has(r.occupants[register])
}

// maxDescent bounds one search for free registers. Stopping early costs only a larger frame.
const maxDescent = 64

// above returns a register from which all are free.
func (r *registers) above(live *Set) Register {
	top := r.top
	for top > 0 && r.top-top < maxDescent && r.free(top-1, live) {
		top--
	}
	return top
}

// begin starts an expression before which these variables are live.
func (r *registers) begin(live *Set) {
	r.top = r.above(live)
	r.scratch = r.top
}

func (r *registers) temporary() Register {
	r.scratch++
	return r.scratch - 1
}

// choose returns a register for v that spares the live variables.
func (c *compiler) choose(v core.Var, live *Set) Register {
	wanted := none
	if w := c.wishes[v]; w.made && w.join == nil {
		wanted = Register(w.index)
	} else if w.made && w.join.homes != nil {
		wanted = w.join.homes[w.index]
	}
	if wanted != none && c.free(wanted, live) {
		return wanted
	}
	return c.above(live)
}

// settle makes a register the home of v.
func (c *compiler) settle(v core.Var, register Register) {
	for len(c.occupants) <= int(register) {
		c.occupants = append(c.occupants, nobody)
	}
	c.log = append(c.log, eviction{register, c.occupants[register]})
	c.occupants[register], c.top = v, max(c.top, register+1)
	c.fn.Homes[v] = Home{register, !c.fn.Source.Vars[v].Type.Scalar()}
	c.frame = max(c.frame, register+1)
}

func (c *compiler) operand(a core.Atom) Operand {
	var k Word
	switch a := a.(type) {
	case core.Var:
		return Operand{InRegister, Word(c.fn.Homes[a].Register)}
	case *core.Global:
		return Operand{InGlobal, Word(a.ID)}
	case core.Bool:
		if a {
			k = 1
		}
	case core.Char:
		k = Word(a)
	case core.Int:
		k = Word(a)
	case core.Float:
		k = math.Float64bits(float64(a))
	case core.String:
		k = c.Layout.Intern(string(a))
	}
	return Operand{Constant, k}
}

// constant returns the word of a literal.
func (c *compiler) constant(a core.Atom) (Word, bool) {
	operand := c.operand(a)
	return operand.Value, operand.From == Constant
}

// read returns a register that holds a, loading a temporary one if need be. The collector need not know of that,
// since constants and globals are static.
func (c *compiler) read(a core.Atom) Register {
	from := c.operand(a)
	if from.From == InRegister {
		return Register(from.Value)
	}
	to := c.temporary()
	c.move(to, from)
	return to
}

func (c *compiler) move(to Register, from Operand) {
	switch {
	case from.From == Constant:
		c.emit(Instruction{Op: Load, A: to, K: from.Value})
	case from.From == InGlobal:
		c.emit(Instruction{Op: Global, A: to, K: from.Value})
	case Register(from.Value) != to:
		c.emit(Instruction{Op: Move, A: to, B: Register(from.Value)})
	}
}

func (c *compiler) copyRegister(to, from Register) { c.move(to, Operand{InRegister, Word(from)}) }

// shuffle puts each of args in the register that home gives for its index, as if all at once.
func (c *compiler) shuffle(args []core.Atom, home func(int) Register) {
	sources := map[Register]Register{} // of the moves still to make, by destination
	readers := map[Register]int{}
	spare := c.scratch
	for i, a := range args {
		spare = max(spare, home(i)+1)
		if from := c.operand(a); from.From == InRegister && Register(from.Value) != home(i) {
			sources[home(i)] = Register(from.Value)
			readers[Register(from.Value)]++
		}
	}
	// Filling a register that nothing still reads may leave its source unread in turn.
	unwind := func(to Register) {
		for from, pending := sources[to]; pending && readers[to] == 0; from, pending = sources[to] {
			c.copyRegister(to, from)
			delete(sources, to)
			readers[from]--
			to = from
		}
	}
	for i := range args {
		unwind(home(i))
	}
	for i := range args {
		// Only cycles are left.
		if from, pending := sources[home(i)]; pending {
			c.copyRegister(spare, from)
			sources[home(i)] = spare
			readers[from]--
			unwind(from)
		}
	}
	for i, a := range args {
		if from := c.operand(a); from.From != InRegister {
			c.move(home(i), from)
		}
	}
}
