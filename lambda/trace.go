package lambda

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// A Traversal is a history that goes no further. Each spells one path from the root of the normal form to a leaf.
type Traversal []Move

// A Move is one item of a traversal.
type Move struct {
	// Token is, for ONP, a letter that names a node of the η-long form in preorder; for UNP, the node itself.
	Token string
	// Pointers are positions in the traversal, from 1, with 0 for none. ONP has one. UNP has the enclosing λ, and
	// then the innermost application that still waits for its function.
	Pointers []int
	// External says that the move belongs to the normal form. Only ONP marks it.
	External bool
}

func (t Traversal) String() string {
	moves := make([]string, len(t))
	for i, m := range t {
		switch {
		case len(m.Pointers) == 2:
			moves[i] = fmt.Sprintf("%d:%s(%d,%d)", i+1, m.Token, m.Pointers[0], m.Pointers[1])
		case m.External:
			moves[i] = fmt.Sprint(m.Token, m.Pointers[0], "*")
		default:
			moves[i] = fmt.Sprint(m.Token, m.Pointers[0])
		}
	}
	return strings.Join(moves, " ")
}

// stepsPerMove is charged for keeping a move, which takes far more room than making it.
const stepsPerMove = 16

// Trace returns the traversals that ONP or UNP makes of t.
func (t *Term) Trace(ctx context.Context, engine Engine, options Options) (all []Traversal, err error) {
	err = options.metered(ctx, func(steps *budget) error {
		keep := func(height int32, move func(position int32) Move) {
			steps.Spend(int(height-1) * stepsPerMove)
			traversal := make(Traversal, height-1)
			for i := range traversal {
				traversal[i] = move(int32(i + 1))
			}
			all = append(all, traversal)
		}
		switch engine {
		case UNP:
			traverseUntyped(t.code, &output{steps: steps}, func(items *pile[untypedItem]) {
				keep(items.height, func(i int32) Move {
					return Move{Token: t.token(items.at(i).token), Pointers: []int{int(items.at(i).env), int(items.at(i).arg)}}
				})
			})
			return nil
		case ONP:
			form, err := t.longForm(nil, steps)
			if err == nil {
				form.traverse(&output{steps: steps}, func(items *pile[item]) {
					keep(items.height, func(i int32) Move {
						return Move{letters(items.at(i).token), []int{int(items.at(i).pointer)}, items.at(i).external}
					})
				})
			}
			return err
		}
		return errors.New("only ONP and UNP make traversals")
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (t *Term) token(position int32) string {
	n, name := t.code[position], ""
	if t.names != nil {
		name = t.names[position]
	} else if n.isVariable() {
		name = fmt.Sprint(int32(n))
	}
	switch {
	case n.isApplication():
		return "@"
	case n == abstraction:
		return "λ" + name
	}
	return name
}

// letters counts as a spreadsheet's columns do: A to Z, and then AA.
func letters(n int32) (name string) {
	for ; n >= 0; n = n/26 - 1 {
		name = string('A'+n%26) + name
	}
	return name
}
