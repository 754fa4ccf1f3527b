package core

import (
	"slices"
	"strings"
)

// maxNesting is how deep operands are written within one another, so that lines stay short.
const maxNesting = 3

// nested marks the lets of b that are written in place of their only use, as a person would write them: those that
// have no name, hold no block, and come just before that use in the order in which it reads its operands.
func (w *printer) nested(b *Block) []bool {
	marks := make([]bool, len(b.Lets))
	next := len(b.Lets) - 1
	var absorb func(e Expr, depth int)
	absorb = func(e Expr, depth int) {
		if depth == maxNesting || !readsInOrder(e) {
			return
		}
		var operands []Atom
		Operands(e, func(a Atom) { operands = append(operands, a) })
		for _, operand := range slices.Backward(operands) {
			if next < 0 {
				return
			}
			if let := b.Lets[next]; operand == Atom(let.Var) && w.nestable(let) {
				marks[next] = true
				next--
				absorb(let.Value, depth+1)
			}
		}
	}
	absorb(b.Result, 0)
	for next >= 0 {
		next--
		absorb(b.Lets[next+1].Value, 0)
	}
	return marks
}

func (w *printer) nestable(let Let) bool {
	return w.uses[let.Var] == 1 && w.f.Vars[let.Var].Name == "" && !holdsBlocks(let.Value)
}

func holdsBlocks(e Expr) (holds bool) {
	Blocks(e, func(*Block) { holds = true })
	return holds
}

// readsInOrder reports whether e, as it is printed, evaluates each operand once, from the left, before all else.
func readsInOrder(e Expr) bool {
	switch e := e.(type) {
	case *Control:
		return false
	case *Match:
		return len(e.Arms) > 0 || e.Default != nil // unreachable code is printed without its subject
	case *Primitive:
		meaning := meanings[e.Op]
		first, second := strings.Index(meaning, "$1"), strings.Index(meaning, "$2")
		return e.Op == StringConcat || len(e.Args) <= 2 && first >= 0 && (len(e.Args) == 1 || first < second) &&
			strings.Count(meaning, "$") == len(e.Args) && !strings.Contains(meaning, "fun ") &&
			!strings.Contains(meaning, "try ")
	}
	return true
}

// nest makes a let's value the text of its variable.
func (w *printer) nest(let Let) {
	text := w.simple(let.Value)
	w.bare[let.Var] = text
	if strings.Contains(text, " ") {
		text = "(" + text + ")"
	}
	w.vars[let.Var] = text
}

// condition returns the test of an if, which needs no parentheses.
func (w *printer) condition(test Atom) string {
	if v, ok := test.(Var); ok && w.bare[v] != "" {
		return w.bare[v]
	}
	return w.atom(test)
}
