// Package bytecode translates core into code for a register machine.
//
// Core is monomorphic, so a register holds a bare word and each instruction knows its operands' types. What the
// collector, an exception or a snapshot must know about a frame is kept beside the code, in Points.
//
// A function takes two passes. The first goes backwards and finds the variables that are live around each expression.
// The second goes forwards, gives each variable one register for life, and emits instructions, fusing common pairs as
// it goes. Frames overlap: a callee's begins just above the caller's highest live register.
//
// Nothing here inlines or drops work that core charges for, so the steps that a run takes are core's.
package bytecode

import (
	"fmt"
	"math"
	"sync"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/heap"
)

// A Word is a scalar or a pointer.
type Word = heap.Word

// A Program is verified code. It is immutable, and safe for use by several goroutines.
type Program struct {
	Core       *core.Program
	Layout     *heap.Layout
	Code       []Instruction
	Points     []Point // one for each instruction
	Funcs      []*Func // by core's ID
	Operations []Operation
	Memoised   []*core.Func // by the number of their table

	LargestFrame int // in registers
}

// Outermost is the link of the first frame. It returns to a Halt.
var Outermost = NewLink(0, 1)

// A Func is the code of a function.
type Func struct {
	Source *core.Func
	Entry  int    // the index of its Enter
	Homes  []Home // by variable

	waits     map[core.Expr]int // the instruction of each expression that may wait
	sitesOnce sync.Once
	sites     []Site
	numbers   map[int]int // of the sites, by instruction
}

// A Home is where a variable is kept.
type Home struct {
	Register Register
	Pointer  bool
}

// A Point describes the frame at an instruction that can fail, allocate or call.
type Point struct {
	Func    *Func
	Live    Set // while a call is in progress; before any other instruction
	Place   *core.Place
	Handler *Handler // of the innermost Try in this function, if any
}

// AppendPointers appends the registers of the live variables that are not scalars.
func (p *Point) AppendPointers(registers []Register) []Register {
	p.Live.Each(func(v core.Var) {
		if home := p.Func.Homes[v]; home.Pointer {
			registers = append(registers, home.Register)
		}
	})
	return registers
}

// A Handler is where an exception goes.
type Handler struct {
	PC        int
	Exception Register
}

// An Operation is a primitive, a request or a control form that is performed outside the dispatch loop.
type Operation struct {
	Primitive *core.Primitive
	External  *core.External
	Control   *core.Control // whose Args are those of its Body
	Args      []Operand
	Types     []*core.Type // of Args
	Order     *heap.Order  // by which the Primitive searches
}

// An Operand is an atom, located.
type Operand struct {
	From  Source
	Value Word // the register, the constant, or the global's ID
}

// A Source is where an Operand is found.
type Source uint8

// The sources.
const (
	InRegister Source = iota
	Constant
	InGlobal
)

// A Site is one of core's, with the index of its Request, its Control or its call.
type Site struct {
	core.Site
	PC int
}

// Sites returns the sites of f, in core's order.
func (f *Func) Sites() []Site {
	f.sitesOnce.Do(func() {
		f.numbers = map[int]int{}
		for number, site := range f.Source.Sites() {
			pc := f.waits[site.Expr]
			f.sites, f.numbers[pc] = append(f.sites, Site{site, pc}), number
		}
	})
	return f.sites
}

// SiteAt returns the index among f's sites of the one at an instruction.
func (f *Func) SiteAt(pc int) int {
	f.Sites()
	return f.numbers[pc]
}

// maxInstructions keeps every jump within an int32.
const maxInstructions = math.MaxInt32 / Size

// Compile translates a program that is sealed and well typed.
func Compile(p *core.Program) (*Program, error) {
	c := newCompiler(p)
	for _, f := range p.Funcs {
		c.function(f)
		if len(c.Code) > maxInstructions {
			return nil, fmt.Errorf("the program is too large: it needs more than %d instructions", maxInstructions)
		}
	}
	for _, call := range c.calls {
		c.aim(call.pc, c.Funcs[call.callee.ID].Entry)
	}
	for _, in := range c.Code {
		if in.Op == Enter {
			c.LargestFrame = max(c.LargestFrame, int(in.A))
		}
	}
	c.shortenJumps()
	c.pairUp()
	if err := verify(c.Code); err != nil {
		return nil, err
	}
	return c.Program, nil
}
