package prim

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/regex"
)

// regex returns what any of the operations on regular expressions found.
func (e *Env) regex(op *core.Primitive, source, text []byte) (Word, error) {
	// Compiling is slow for the steps that it is charged, which must not depend on what is cached.
	if err := e.Context.Err(); err != nil {
		return 0, err
	}
	pattern, err := regex.Compile(source)
	if err != nil {
		return 0, err
	}
	pieces := e.buffer(8)
	add := func(piece []byte) { pieces = append(pieces, e.copyString(piece)) }
	switch op.Op {
	case core.RegexMatches:
		found, err := pattern.Matches(e.Context, text)
		return Bool(found), err
	case core.RegexFind:
		var groups [][]byte
		groups, err = pattern.Find(e.Context, text)
		for _, group := range groups {
			add(group)
		}
	default:
		err = pattern.Split(e.Context, text, func(piece []byte) {
			if add(piece); len(pieces)%kept == 0 {
				e.Heap.Reserve(8 * int64(len(pieces))) // an empty piece may take no room of its own
			}
		})
	}
	if err != nil {
		return 0, err
	}
	return state.NewList(e.Heap, op.Type.Args[0], pieces), nil
}
