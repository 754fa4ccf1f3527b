package bytecode

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A match goes through a table if it has more than maxChain arms, and at least one for every maxSparseness entries.
const (
	maxChain      = 3
	maxSparseness = 4
)

func (c *compiler) match(n *node, e *core.Match, x exit) {
	t, arms := c.fn.Source.TypeOf(e.Subject), e.Arms
	complete := len(arms) > 0 && len(arms) == len(t.Cases)
	var otherwise label
	switch {
	case len(arms) > maxChain && arms[len(arms)-1].Tag-arms[0].Tag < maxSparseness*len(arms):
		c.matchByTable(n, e, &otherwise, x)
	case len(arms) > 0:
		c.matchByTests(n, e, complete, x)
		if complete {
			return
		}
	}
	c.place(&otherwise)
	if e.Default != nil {
		c.branch(n.blocks[len(arms)], x)
	} else {
		c.emit(Instruction{Op: Unreachable})
	}
}

func (c *compiler) matchByTable(n *node, e *core.Match, otherwise *label, x exit) {
	subject, least := c.read(e.Subject), e.Arms[0].Tag
	entries := slices.Repeat([]*label{otherwise}, e.Arms[len(e.Arms)-1].Tag-least+2)
	for _, arm := range e.Arms {
		entries[arm.Tag-least] = new(label)
	}
	first := c.Layout.Describe(c.fn.Source.TypeOf(e.Subject), least, 0)
	c.emit(Instruction{Op: Switch, A: subject, C: uint32(len(entries) - 1), K: first})
	for _, entry := range entries {
		c.emitTo(entry, Instruction{Op: Jump})
	}
	c.land()
	for i, arm := range e.Arms {
		c.place(entries[arm.Tag-least])
		c.arm(arm, subject, n.blocks[i], x)
	}
}

// matchByTests tries the arms with fields first, since one instruction can test a case and load them. The last arm of
// a complete match needs no test.
func (c *compiler) matchByTests(n *node, e *core.Match, complete bool, x exit) {
	t, subject, left := c.fn.Source.TypeOf(e.Subject), c.read(e.Subject), len(e.Arms)
	for _, withFields := range [...]bool{true, false} {
		for i, arm := range e.Arms {
			if (len(arm.Fields) > 0) != withFields {
				continue
			}
			var next label
			if left--; left > 0 || !complete {
				c.emitTo(&next, Instruction{Op: IfCase, A: subject, K: c.Layout.Describe(t, arm.Tag, 0)})
			}
			c.arm(arm, subject, n.blocks[i], x)
			c.place(&next)
		}
	}
}

// arm loads the fields that the body uses. Only the last of them may take the subject's register.
func (c *compiler) arm(arm core.Arm, subject Register, body block, x exit) {
	before, live := c.checkpoint(), body.live()
	last := len(arm.Fields) - 1
	for last >= 0 && !live.Has(arm.Fields[last]) {
		last--
	}
	c.held, c.top = subject, max(c.top, subject+1)
	for i, v := range arm.Fields[:last+1] {
		if i == last {
			c.held = none
		}
		if live.Has(v) {
			to := c.choose(v, live)
			c.emit(Instruction{Op: Field, A: to, B: subject, K: Word(i)})
			c.settle(v, to)
		}
	}
	c.held = none
	c.block(body, nil, x)
	c.rewind(before)
}
