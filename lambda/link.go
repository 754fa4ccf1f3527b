package lambda

import (
	"context"
	"errors"
	"fmt"
)

// A Handle names a place in one player's private history. The players are the observer, which reads off the result,
// the program, and each datum.
type Handle struct {
	Player   int // -1 for the observer, 0 for the program, and from 1 for the data
	Position int // 0 is a compiled unit's entry
}

const observer = -1

func (h Handle) String() string {
	switch h.Player {
	case observer:
		return fmt.Sprint("O.", h.Position)
	case 0:
		return fmt.Sprint("P.", h.Position)
	}
	return fmt.Sprintf("D%d.%d", h.Player, h.Position)
}

// A Message asks for the argument at Index, from 1, of what To names. No reply is owed, so exactly one message is in
// flight and there is no call stack.
type Message struct {
	To    Handle
	Index int
	From  Handle
}

func (m Message) String() string { return fmt.Sprintf("(%s,%d,%s)", m.To, m.Index, m.From) }

// Link returns the normal form of program applied to data, all of which are Typed and were compiled apart. None sees
// another's code: they play against each other by messages, each of which is shown to watch if that is not nil.
func Link(ctx context.Context, program *Program, data []*Program, watch func(Message), options Options) (*Term, error) {
	g := game{watch: watch}
	err := options.metered(ctx, func(steps *budget) error {
		g.steps = steps
		for _, p := range append([]*Program{program}, data...) {
			if p.target != Typed {
				return errors.New("only typed LLL can be linked")
			}
			g.units = append(g.units, unit{history: p.form.newHistory(steps), senders: map[int32]Handle{}})
		}
		params := program.form.typ.params()
		if len(data) > len(params) {
			return fmt.Errorf("the program's type, %s, has no room for argument %d", program.typeText, len(params)+1)
		}
		for i, datum := range data {
			if !datum.form.typ.equal(params[i]) {
				return fmt.Errorf("argument %d has the type %s, but the program expects %s",
					i+1, datum.typeText, params[i].text(steps))
			}
		}
		g.observe(params)
		return nil
	})
	return g.term(err)
}

type game struct {
	output
	units []unit
	watch func(Message)
}

type unit struct {
	*history
	senders map[int32]Handle // who asked for each external lambda
}

// deliver passes messages between the units until one is for the observer, and is not about the data.
func (g *game) deliver(m Message) Message {
	for {
		if m.To == (Handle{observer, 1}) && m.Index < len(g.units) {
			m.To, m.Index = Handle{m.Index, 0}, 0
		}
		if g.watch != nil {
			g.watch(m)
		}
		if m.To.Player == observer {
			return m
		}
		g.steps.Spend(4)
		u := g.units[m.To.Player]
		u.senders[u.last()+1] = m.From
		u.play(int32(m.To.Position), int32(m.Index), 0, g.steps)
		m = Message{u.senders[u.items.at(u.last()).pointer], int(u.blockAt(u.last()).index), Handle{m.To.Player, int(u.last())}}
	}
}

// observe writes the result. Each message that reaches the observer names a head variable, whose type it knows.
func (g *game) observe(params []*simpleType) {
	type question struct {
		Message
		binders []*simpleType
		base    int // the depth of the first binder; the data's are not written, so theirs are negative
	}
	asked := []question{{}}
	for pending := []question{{binders: params, base: 1 - len(g.units)}}; len(pending) > 0; {
		q := pending[len(pending)-1]
		q.From = Handle{observer, len(asked)}
		pending, asked = pending[:len(pending)-1], append(asked, q)
		depth := q.base + len(q.binders)
		g.repeat(abstraction, depth-max(q.base, 0))

		answer := g.deliver(q.Message)
		about := asked[answer.To.Position]
		args := about.binders[answer.Index-1].params()
		g.head(int32(depth-about.base-answer.Index), len(args))
		for i := len(args); i > 0; i-- {
			pending = append(pending, question{Message{To: answer.From, Index: i}, args[i-1].params(), depth})
		}
	}
}
