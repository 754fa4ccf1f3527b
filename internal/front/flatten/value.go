package flatten

import (
	"encoding/binary"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// A value is what the compiler has in hand for an expression: a known function, or else an atom of core.
type value struct {
	atom core.Atom
	fn   *closure
}

// A closure is a known function. It exists only in the compiler, until it is stored.
//
// Its shape is its code, its scope, and the shapes of the known functions among its parts. Its leaves are the atoms
// in it. Two closures of one shape differ only in their leaves, so they can share a copy or a variant's case.
type closure struct {
	code  *code
	scope *scope
	parts []value // what it captured, then the arguments that it has been given
	given int     // how many of parts are arguments

	fresh     bool // made in the function being written, and not handed to it
	recursive bool // named from within its own definition
}

// A shape is kept within these bounds, so that there are finitely many.
const (
	maxShapeDepth = 4
	maxShapeSize  = 48
)

// close finishes making c. It stores each part that would make c's shape too large, or nest it within itself, as a
// continuation that wraps the one before does at every turn.
func (b *builder) close(c *closure) value {
	c.fresh = true
	room := maxShapeSize
	for i, part := range c.parts {
		if part.fn == nil {
			continue
		}
		if size, ok := part.fn.fitsWithin(c.code, maxShapeDepth-1); ok && size <= room {
			room -= size
		} else {
			c.parts[i] = value{atom: b.store(part)}
		}
	}
	return value{fn: c}
}

// fitsWithin returns the closures in c's shape, and whether it is at most so deep and never mentions outer.
func (c *closure) fitsWithin(outer *code, depth int) (size int, ok bool) {
	if depth == 0 || c.code == outer {
		return 0, false
	}
	size = 1
	for _, part := range c.parts {
		if part.fn != nil {
			inner, ok := part.fn.fitsWithin(outer, depth-1)
			if !ok {
				return 0, false
			}
			size += inner
		}
	}
	return size, true
}

// with returns c with more arguments.
func (f *flattener) with(c *closure, args []value) *closure {
	more := f.temp.closures.New(*c)
	more.parts, more.given = f.temp.valueLists.Make(len(c.parts)+len(args)), c.given+len(args)
	copy(more.parts[copy(more.parts, c.parts):], args)
	return more
}

// shape appends a name for c's shape. Serial numbers are never zero, which stands for a leaf.
func (c *closure) shape(key []byte) []byte {
	for _, n := range [...]int{c.code.id, c.scope.id, c.given} {
		key = binary.AppendUvarint(key, uint64(n))
	}
	for _, part := range c.parts {
		if part.fn != nil {
			key = part.fn.shape(key)
		} else {
			key = append(key, 0)
		}
	}
	return key
}

// leaves returns the atoms in c.
func (f *flattener) leaves(c *closure) []core.Atom {
	return f.appendLeaves(f.temp.atomLists.Make(len(c.parts))[:0], c)
}

func (f *flattener) appendLeaves(into []core.Atom, c *closure) []core.Atom {
	for _, part := range c.parts {
		if part.fn != nil {
			into = f.appendLeaves(into, part.fn)
		} else {
			into = f.temp.atomLists.Append(into, part.atom)
		}
	}
	return into
}

// keep returns a copy of c that outlasts the current writing.
func (f *flattener) keep(c *closure) *closure {
	if c == nil {
		return nil
	}
	kept := f.kept.closures.New(*c)
	kept.parts = f.kept.valueLists.List(c.parts...)
	for i, part := range kept.parts {
		kept.parts[i].fn = f.keep(part.fn)
	}
	return kept
}

// over returns a lasting closure of c's shape whose leaves are the variables from *next upwards.
func (f *flattener) over(c *closure, next *core.Var) *closure {
	moved := f.kept.closures.New(closure{code: c.code, scope: c.scope, given: c.given})
	moved.parts = f.kept.valueLists.Make(len(c.parts))
	for i, part := range c.parts {
		if part.fn != nil {
			moved.parts[i].fn = f.over(part.fn, next)
		} else {
			moved.parts[i].atom = *next
			*next++
		}
	}
	return moved
}

// typeOf returns the type of what is left of c to apply.
func (f *flattener) typeOf(c *closure) *core.Type {
	if builtin := c.code.builtin; builtin != nil {
		t := builtin.result
		for _, param := range slices.Backward(builtin.params[c.given:]) {
			t = f.function(param, t)
		}
		return t
	}
	return resultAfter(f.mono(c.code.Fun.Type, c.scope), c.given)
}

// resultAfter returns what a function of type t gives for so many arguments.
func resultAfter(t *core.Type, args int) *core.Type {
	for range args {
		t = t.Args[1]
	}
	return t
}

func values(atoms ...core.Atom) []value {
	result := make([]value, len(atoms))
	for i, a := range atoms {
		result[i].atom = a
	}
	return result
}
