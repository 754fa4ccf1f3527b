package specialize

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/core"
)

// A cursor is a parameter, or a field of one, that picks an item of a given sequence: a program counter, or a position
// in a pattern. It has only so many values, so it names a point of the interpreted program just as a given value does.
// Cursors are found as they are used, and the unit in hand is then begun again.

// A path is the index of a parameter, and then of a field at each level, each as a rune.
type path string

// maxCursor is the longest sequence whose positions are told apart.
const maxCursor = 10_000

// cursors holds, for each function, the greatest value that each of its cursors may have.
type cursors map[*core.Func]map[path]int

// pathOf returns where an atom comes from among the parameters, or "" if it is none of their parts.
func (e *evaluator) pathOf(a core.Atom) path {
	v, ok := a.(core.Var)
	if ok && int(v) < e.source.Arity {
		return path(rune(v))
	} else if ok {
		return e.selected[v]
	}
	return ""
}

func (e *evaluator) noteSelection(let core.Let) {
	if s, ok := let.Value.(*core.Select); ok && e.pathOf(s.Tuple) != "" {
		if e.selected == nil {
			e.selected = map[core.Var]path{}
		}
		e.selected[let.Var] = e.pathOf(s.Tuple) + path(rune(s.Index))
	}
}

// learn makes a cursor of a part of index, if index comes from a parameter.
func (e *evaluator) learn(index core.Atom, part path, limit int) {
	from := e.pathOf(index)
	if from == "" || e.unit == nil || e.cursors == nil || limit > maxCursor || e.doomed != nil {
		return
	}
	if e.cursors[e.source] == nil {
		e.cursors[e.source] = map[path]int{}
	}
	if known := e.cursors[e.source]; known[from+part] < limit {
		known[from+part], e.doomed = limit, e.unit
	}
}

// noteIndex looks for a cursor in the use of a primitive.
func (e *evaluator) noteIndex(op *core.Primitive, args []*value) {
	if op.Op != core.ArrayGet && op.Op != core.StringGet || !args[0].given || !args[1].known() {
		return
	}
	text, _ := args[0].atom.(core.String)
	e.learn(op.Args[1], "", len(args[0].fields)+len(text))
}

// noteCall looks for cursors in a call that is handed something given: those of the callee, and an integer for which it
// returned a part of a list, as List.nth does.
func (e *evaluator) noteCall(call *core.Call, args []*value, result *value) {
	if !anyGiven(args) {
		return
	}
	for at, limit := range e.cursors[call.Func] {
		steps := []rune(at)
		e.learn(call.Args[steps[0]], path(steps[1:]), limit)
	}
	if result == nil || !result.given || len(args) != 2 {
		return
	}
	for i, list := range args {
		if index := args[1-i]; list.given && list.t.Role == core.ListRole && index.t == core.IntType && index.known() && !index.given {
			e.learn(call.Args[1-i], "", list.length)
		}
	}
}

// dispatch makes a call. If a cursor is one of a few numbers, as after a conditional jump, it makes one for each.
func (e *evaluator) dispatch(call *core.Call, args *value, b *block, ends []ending) []ending {
	for _, at := range slices.Sorted(maps.Keys(e.cursors[call.Func])) {
		cursor := args.part(at)
		if cursor == nil || cursor.among == nil || !anyGiven(args.fields) {
			continue
		}
		for _, n := range cursor.among[1:] {
			test := e.emit(&core.Primitive{Op: core.Equal, Args: []core.Atom{cursor.atom, n}, Type: core.BoolType}, core.BoolType, b)
			then, otherwise := e.branch(b), e.branch(b)
			b.Result = &core.If{Test: test, Then: then.Block, Else: otherwise.Block}
			ends, b = e.dispatch(call, e.with(args, at, e.literal(n)), then, ends), otherwise
		}
		return e.dispatch(call, e.with(args, at, e.literal(cursor.among[0])), b, ends)
	}
	if e.unfolds(call.Func, args.fields, b) {
		return e.unfold(call.Func, args.fields, b, ends)
	}
	for _, result := range e.call(call.Func, args.fields, call.Place, b) {
		e.noteCall(call, args.fields, result.value)
		ends = e.end(result.value, result.block, ends)
	}
	return ends
}

// part returns what is at a path in v, or nil if that is inside an unknown.
func (v *value) part(at path) *value {
	for _, i := range at {
		if !v.node {
			return nil
		}
		v = v.fields[i]
	}
	return v
}

func (s *specializer) with(v *value, at path, part *value) *value {
	if at == "" {
		return part
	}
	i, width := utf8.DecodeRuneInString(string(at))
	fields := slices.Clone(v.fields)
	fields[i] = s.with(fields[i], at[width:], part)
	return s.construct(v.t, v.tag, fields)
}

// pointOf appends a name for the given values and the cursors among the arguments. It looks within tuples, and within a
// constructor as in `Seq rest`. If the function is an interpreter, they say which point of its program it is at.
func pointOf(shape *value, at path, cursors map[path]int, key []byte) []byte {
	if n, ok := shape.atom.(core.Int); ok && n >= 0 && cursors[at] > 0 && int(n) <= cursors[at] {
		return binary.AppendUvarint(append(key, 'c'), uint64(n))
	}
	switch {
	case shape.given, shape.t != nil && shape.t.Kind == core.VariantKind && len(shape.fields) == 1 && shape.fields[0].given:
		return shape.key(key)
	case shape.t == nil || shape.t.Kind == core.TupleKind && shape.node && (!shape.known() || holdsCursor(at, cursors)):
		for i, field := range shape.fields {
			var below path
			if cursors != nil {
				below = at + path(rune(i))
			}
			key = pointOf(field, below, cursors, key)
		}
		return key
	}
	return append(key, '_')
}

func holdsCursor(at path, cursors map[path]int) bool {
	for cursor := range cursors {
		if strings.HasPrefix(string(cursor), string(at)) {
			return true
		}
	}
	return false
}
