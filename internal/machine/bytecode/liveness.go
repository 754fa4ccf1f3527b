package bytecode

import "github.com/tarry/tarry/internal/core"

// A node is an expression, with the variables that are live around it.
type node struct {
	expr   core.Expr
	before Set
	after  Set     // less the variable that names it
	blocks []block // in the order of core.Blocks
}

// A block has a node for each let of its source, and then one for the result.
type block struct {
	lets  []core.Let
	nodes []node
}

func (b block) live() *Set { return &b.nodes[0].before }

// A join is what its jumps need to know.
type join struct {
	params  []core.Var
	live    Set // at the target, less params
	reached bool
	target  label
	homes   []Register // of params; nil until code is emitted for the join
}

// A wish is the register in which a variable would save a move: that of a join's parameter, or of a tail call's.
type wish struct {
	made  bool
	join  *join
	index int
}

// analyse finds what is live in b, given what is live after it. A variable counts as live after a Raise if it would be
// after any other result, as it does for core's sites. What a handler needs is live all through the body of its Try.
func (c *compiler) analyse(b *core.Block, after Set, tail bool) block {
	nodes := c.nodes.Make(len(b.Lets) + 1)
	c.analyseExpr(&nodes[len(b.Lets)], b.Result, after, tail)
	for i := len(b.Lets) - 1; i >= 0; i-- {
		c.analyseExpr(&nodes[i], b.Lets[i].Value, nodes[i+1].before.without(b.Lets[i].Var), false)
	}
	return block{b.Lets, nodes}
}

func (c *compiler) analyseExpr(n *node, e core.Expr, after Set, tail bool) {
	n.expr, n.after, n.before = e, after, after
	switch e := e.(type) {
	case *core.If:
		n.blocks = c.blocks.Grow(nil, 2)
		c.analyseBranch(n, e.Then, tail)
		c.analyseBranch(n, e.Else, tail)
	case *core.Match:
		n.blocks = c.blocks.Grow(nil, len(e.Arms)+1)
		for _, arm := range e.Arms {
			c.analyseBranch(n, arm.Body, tail, arm.Fields...)
		}
		if e.Default != nil {
			c.analyseBranch(n, e.Default, tail)
		}
	case *core.Join:
		target := c.analyse(e.Target, after, tail)
		j := &join{params: e.Params, live: target.live().without(e.Params...)}
		for len(c.joins) <= int(e.Label) {
			c.joins = append(c.joins, nil)
		}
		c.joins[e.Label] = j
		n.blocks = c.blocks.List(c.analyse(e.Body, after, tail), target)
		if n.before = *n.blocks[0].live(); !j.reached {
			n.before = n.before.union(j.live)
		}
	case *core.Jump:
		j := c.joins[e.Label]
		j.reached, n.before = true, j.live
		c.wishFor(e.Args, j)
	case *core.Try:
		n.blocks = c.blocks.Make(3)[:1]
		c.analyseBranch(n, e.Then, tail, e.Value)
		c.analyseBranch(n, e.Handler, tail, e.Exception)
		n.blocks[0] = c.analyse(e.Body, n.before, false)
		n.before = *n.blocks[0].live()
	case *core.Call:
		if tail {
			c.wishFor(e.Args, nil)
		}
	}
	core.Operands(e, func(a core.Atom) {
		if v, ok := a.(core.Var); ok {
			n.before = n.before.with(v)
		}
	})
}

// analyseBranch adds a block that n may go on to, with some variables bound.
func (c *compiler) analyseBranch(n *node, b *core.Block, tail bool, bound ...core.Var) {
	branch := c.analyse(b, n.after, tail)
	n.blocks = append(n.blocks, branch)
	n.before = n.before.union(branch.live().without(bound...))
}

func (c *compiler) wishFor(args []core.Atom, j *join) {
	for i, a := range args {
		if v, ok := a.(core.Var); ok {
			c.wishes[v] = wish{true, j, i}
		}
	}
}
