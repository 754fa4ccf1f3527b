package bytecode

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/slab"
)

type compiler struct {
	*Program
	calls   []call        // to be aimed once every function has its entry
	landing int           // the last instruction that is reached from elsewhere
	doings  []core.Doings // of each function, once needed

	// The rest concerns one function.
	registers
	fn     *Func
	frame  Register // its size so far
	point  Point    // of the instructions being emitted
	joins  []*join  // by label
	wishes []wish   // by variable
	nodes  slab.Of[node]
	blocks slab.Of[block]
}

type call struct {
	pc     int
	callee *core.Func
}

// An exit says what becomes of an expression's value. The zero exit returns it.
type exit struct {
	stays bool     // the function goes on
	to    Register // with the value here
	next  *label   // from here, or if that is nil from the next instruction
}

func newCompiler(p *core.Program) *compiler {
	c := &compiler{Program: &Program{Core: p, Layout: heap.NewLayout(p.Types), Funcs: make([]*Func, len(p.Funcs))}}
	size := 2 // about one instruction for each function and each expression
	for _, f := range p.Funcs {
		size++
		f.Body.Walk(func(core.Expr) { size++ })
	}
	c.Code, c.Points = make([]Instruction, 0, size+size/4), make([]Point, 0, size+size/4)
	c.emit(Instruction{Op: Unreachable}) // stands for the call that Outermost returns from
	c.emit(Instruction{Op: Halt})
	return c
}

func (c *compiler) function(f *core.Func) {
	c.wishes, c.joins = append(c.wishes[:0], make([]wish, len(f.Vars))...), c.joins[:0]
	slab.Reset(&c.nodes, &c.blocks)
	body := c.analyse(f.Body, Set{}, true)
	c.open(f, len(f.Vars), *body.live(), f.Weight)
	c.block(body, nil, exit{})
	c.Code[c.fn.Entry].A = c.frame
	if f.Memo {
		c.memoise(f, c.fn.Entry)
	}
}

// open begins the code that a call of f will enter.
func (c *compiler) open(f *core.Func, vars int, live Set, weight int64) {
	c.fn = &Func{Source: f, Entry: c.land(), Homes: make([]Home, vars)}
	c.Funcs[f.ID] = c.fn
	c.registers, c.frame = registers{held: none, occupants: c.occupants[:0], log: c.log[:0]}, 0
	for v := range f.Arity {
		c.settle(core.Var(v), Register(v))
	}
	c.point = Point{Func: c.fn, Live: live}
	c.emit(Instruction{Op: Enter, K: Word(weight)})
}

// memoise wraps the code of f, at entry, in code that consults its table and costs no steps.
func (c *compiler) memoise(f *core.Func, entry int) {
	var params Set
	args := make([]core.Atom, f.Arity)
	for v := range core.Var(f.Arity) {
		params, args[v] = params.with(v), v
	}
	table, result := Word(len(c.Memoised)), Register(f.Arity)
	c.Memoised = append(c.Memoised, f)
	c.open(f, f.Arity+1, params, 0)
	c.fn.Homes[result] = Home{result, !f.Result.Scalar()}
	c.begin(&params)

	var found label
	c.emitTo(&found, Instruction{Op: MemoFind, A: result, K: table})
	handler := &Handler{Exception: result}
	c.point.Handler = handler
	c.aim(c.emitCall(result, args), entry)
	c.point = Point{Func: c.fn, Live: params.with(core.Var(result))}
	c.emit(Instruction{Op: MemoRecord, A: result, K: table})
	c.emit(Instruction{Op: MemoLeave})
	c.place(&found)
	c.emit(Instruction{Op: Return, A: result})

	handler.PC = c.land()
	c.emit(Instruction{Op: MemoLeave})
	c.emit(Instruction{Op: RaiseAgain, A: result})
	c.Code[c.fn.Entry].A = c.frame
}

// block emits b. A test is a comparison that has been left for the next If to make.
func (c *compiler) block(b block, test *node, x exit) {
	for i, let := range b.lets {
		n := &b.nodes[i]
		if branchesOn(&b.nodes[i+1], let.Var) && c.comparison(n.expr) {
			test = n
			continue
		}
		c.start(n, test)
		to := c.choose(let.Var, &n.after)
		if _, calls := n.expr.(*core.Call); calls {
			to = c.above(&n.after)
		}
		var next *label
		if len(n.blocks) > 0 || c.comparison(n.expr) {
			next = new(label)
		}
		c.expr(n, test, exit{true, to, next})
		if next != nil {
			c.place(next)
		}
		c.settle(let.Var, to)
		test = nil
	}
	result := &b.nodes[len(b.lets)]
	c.start(result, test)
	c.expr(result, test, x)
}

// branchesOn reports whether the first thing that n does is to test v, and that is v's last use.
func branchesOn(n *node, v core.Var) bool {
	switch e := n.expr.(type) {
	case *core.If:
		return e.Test == v && !n.blocks[0].live().Has(v) && !n.blocks[1].live().Has(v)
	case *core.Join:
		return !n.blocks[1].live().Has(v) && branchesOn(&n.blocks[0].nodes[0], v)
	}
	return false
}

// start prepares to emit n, which begins with test if that is not nil.
func (c *compiler) start(n, test *node) {
	if test != nil {
		n = test
	}
	c.begin(&n.before)
	c.point.Live, c.point.Place = n.before, nil
}

// expr emits n. It leaves the registers' occupants as it found them.
func (c *compiler) expr(n, test *node, x exit) {
	switch e := n.expr.(type) {
	case *core.If:
		if test != nil {
			c.conditional(n, test.expr.(*core.Primitive), x)
		} else {
			c.conditional(n, &core.Primitive{Op: core.Equal, Args: []core.Atom{e.Test, core.Bool(true)}}, x)
		}
	case *core.Match:
		c.match(n, e, x)
	case *core.Join:
		c.join(n, test, c.joins[e.Label], x)
	case *core.Jump:
		j := c.joins[e.Label]
		c.shuffle(e.Args, func(i int) Register { return j.homes[i] })
		c.emitTo(&j.target, Instruction{Op: Jump})
	case *core.Try:
		c.try(n, e, x)
	case *core.Call:
		c.call(n, e, x)
	case *core.Control:
		c.control(n, e, x)
	case *core.Raise:
		op := Raise
		if c.point.Place = e.Place; e.Again {
			op = RaiseAgain
		}
		c.emit(Instruction{Op: op, A: c.read(e.Exception)})
	default:
		c.value(e, x)
	}
}

// conditional emits an If. Where one branch is a mere jump, as && and || leave, the comparison jumps there itself.
func (c *compiler) conditional(n *node, test *core.Primitive, x exit) {
	then, otherwise := n.blocks[0], n.blocks[1]
	if to := c.mereJump(otherwise); to != nil {
		c.emitTo(to, c.compare(test))
		c.branch(then, x)
		return
	}
	in := c.compare(test)
	if to := c.mereJump(then); to != nil && negate(&in) {
		c.emitTo(to, in)
	} else {
		var next label
		c.emitTo(&next, in)
		c.branch(then, x)
		c.place(&next)
	}
	c.branch(otherwise, x)
}

// mereJump returns where b jumps to, if that is all that it does.
func (c *compiler) mereJump(b block) *label {
	if jump, ok := b.nodes[0].expr.(*core.Jump); ok && len(jump.Args) == 0 {
		return &c.joins[jump.Label].target
	}
	return nil
}

// branch emits a block that is one of several ways to go on.
func (c *compiler) branch(b block, x exit) {
	before := c.checkpoint()
	c.block(b, nil, x)
	c.rewind(before)
}

// value emits an expression that neither holds a block nor calls.
func (c *compiler) value(e core.Expr, x exit) {
	to := x.to
	if !x.stays {
		to = 0 // nothing is live after
	}
	switch e := e.(type) {
	case core.Atom:
		c.give(c.operand(e), x)
		return
	case *core.Construct:
		if len(e.Args) == 0 && e.Type.Kind == core.VariantKind {
			c.give(Operand{Constant, c.Layout.Describe(e.Type, e.Tag, 0)}, x)
			return
		}
		c.construct(e, to)
	case *core.Primitive:
		if c.comparison(e) {
			var otherwise label
			c.emitTo(&otherwise, c.compare(e))
			c.give(Operand{Constant, 1}, x)
			c.place(&otherwise)
			c.give(Operand{Constant, 0}, x)
			return
		}
		c.primitive(e, to)
	case *core.Select:
		c.emit(Instruction{Op: Field, A: to, B: c.read(e.Tuple), K: Word(e.Index)})
	case *core.Request:
		c.point.Place = e.Place
		c.mayWait(e, c.emit(Instruction{Op: Request, A: to, K: c.operation(Operation{External: e.External}, e.Args)}))
	}
	c.give(Operand{InRegister, Word(to)}, x)
}

// give sends a value through an exit.
func (c *compiler) give(value Operand, x exit) {
	switch {
	case x.stays:
		if c.move(x.to, value); x.next != nil {
			c.emitTo(x.next, Instruction{Op: Jump})
		}
	case value.From == Constant:
		c.emit(Instruction{Op: ReturnK, K: value.Value})
	case value.From == InGlobal:
		c.move(0, value)
		c.emit(Instruction{Op: Return})
	default:
		c.emit(Instruction{Op: Return, A: Register(value.Value)})
	}
}

func (c *compiler) operation(o Operation, args []core.Atom) Word {
	o.Args, o.Types = make([]Operand, len(args)), make([]*core.Type, len(args))
	for i, a := range args {
		o.Args[i], o.Types[i] = c.operand(a), c.fn.Source.TypeOf(a)
	}
	c.Operations = append(c.Operations, o)
	return Word(len(c.Operations) - 1)
}

func (c *compiler) mayWait(e core.Expr, pc int) {
	if c.fn.waits == nil {
		c.fn.waits = map[core.Expr]int{}
	}
	c.fn.waits[e] = pc
}

// construct builds a value three fields at a time. The last instruction's pointer reaches back to the first field.
func (c *compiler) construct(e *core.Construct, to Register) {
	args, description := e.Args, c.Layout.Describe(e.Type, e.Tag, len(e.Args))
	if len(args) == 0 {
		args = []core.Atom{core.Unit{}} // as in heap.Construct
	}
	if len(args) > 3 {
		c.emit(Instruction{Op: Reserve, K: Word(len(args))})
	}
	for from, scratch := 0, c.scratch; from < len(args); from, c.scratch = from+3, scratch {
		in := c.withOperands(New1-1, args[from:min(from+3, len(args))])
		if from+3 < len(args) {
			in.A = scratch
		} else {
			in.A, in.K = to, description-Word(from)
		}
		c.emit(in)
	}
}

// withOperands returns an instruction whose b, c and d hold up to three args. Its operation lies that many past op.
func (c *compiler) withOperands(op Op, args []core.Atom) Instruction {
	var registers [3]Register
	for i, a := range args {
		registers[i] = c.read(a)
	}
	return Instruction{Op: op + Op(len(args)), B: registers[0], C: registers[1], D: registers[2]}
}

func (c *compiler) call(n *node, e *core.Call, x exit) {
	c.point.Place = e.Place
	if !x.stays {
		c.shuffle(e.Args, func(i int) Register { return Register(i) })
		if e.Func == c.fn.Source && !e.Func.Memo {
			c.aim(c.emit(Instruction{Op: Loop, K: Word(e.Func.Weight)}), c.fn.Entry+1)
		} else {
			c.calls = append(c.calls, call{c.emit(Instruction{Op: Jump}), e.Func})
		}
		return
	}
	link := max(c.above(&n.after), x.to)
	c.point.Live = n.after
	pc := c.emitCall(link, e.Args)
	if c.calls = append(c.calls, call{pc, e.Func}); e.Func.Waits {
		c.mayWait(e, pc)
	}
	c.give(Operand{InRegister, Word(link)}, x)
}

// emitCall emits a call that is yet to be aimed. It carries the first three arguments, unless putting the others in
// their places would overwrite one of those.
func (c *compiler) emitCall(link Register, args []core.Atom) int {
	carried := args[:min(len(args), 3)]
	first, end := link+1+Register(len(carried)), link+1+Register(len(args))
	if slices.ContainsFunc(carried, func(a core.Atom) bool {
		from := c.operand(a)
		return from.From == InRegister && Word(first) <= from.Value && from.Value < Word(end)
	}) {
		carried, first = nil, link+1
	}
	if first < end {
		c.scratch = max(c.scratch, end)
		c.shuffle(args[len(carried):], func(i int) Register { return first + Register(i) })
	}
	in := c.withOperands(Call0, carried)
	in.A, in.K = link, Word(NewLink(len(c.Code), int(link)+1))
	return c.emit(in)
}

func (c *compiler) join(n, test *node, j *join, x exit) {
	before := c.checkpoint()
	homes, live := make([]Register, len(j.params)), j.live
	for i, v := range j.params {
		homes[i] = c.choose(v, &live)
		c.settle(v, homes[i])
		live = live.with(v)
	}
	c.rewind(before)
	j.homes = homes
	c.block(n.blocks[0], test, x)
	c.rewind(before)
	c.place(&j.target)
	for i, v := range j.params {
		c.settle(v, homes[i])
	}
	c.block(n.blocks[1], nil, x)
	c.rewind(before)
}

// try emits no instruction of its own, outside a transaction: a raise finds the handler through the points of the body.
func (c *compiler) try(n *node, e *core.Try, x exit) {
	body := n.blocks[0]
	after := &body.nodes[len(body.lets)].after
	handler, outer := &Handler{Exception: c.above(after)}, c.point.Handler
	value, before := c.above(after), c.checkpoint()

	var then label
	c.inTransaction(Mark)
	c.point.Handler = handler
	c.branch(body, exit{true, value, &then})
	c.point.Handler = outer
	c.place(&then)
	c.inTransaction(Unmark)
	c.settle(e.Value, value)
	c.block(n.blocks[1], nil, x)
	c.rewind(before)

	handler.PC = c.land()
	c.inTransaction(RollBack)
	c.settle(e.Exception, handler.Exception)
	c.block(n.blocks[2], nil, x)
	c.rewind(before)
}
