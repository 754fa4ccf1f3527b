package cost

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// Sizes cannot tell that two filters share no item, or that a search which fails has seen every item. Such facts are
// read off the code of a scan: a short, pure function that calls itself on the tail of a list, with its other
// arguments unchanged. One activation is executed on symbols, which gives a clause for each way through it.

// A symbol stands for a value. Two that are equal stand for the same.
type symbol int32

// A clause is what a scan gives under some conditions.
type clause struct {
	conditions []condition
	result     symbol
}

// A condition lists the ways in which two values may be ordered, or with no second value the tags that one may have.
type condition struct {
	left, right symbol
	allowed     uint64
}

const (
	isLess uint64 = 1 << iota
	isEqual
	isGreater
	isUnordered
)

// ordering returns the condition with its values in a fixed order.
func ordering(left, right symbol, allowed uint64) condition {
	if left > right {
		return condition{right, left, allowed&(isEqual|isUnordered) | (allowed&isLess)<<2 | (allowed&isGreater)>>2}
	}
	return condition{left, right, allowed}
}

// excludes reports whether a clause cannot apply under a condition.
func (c clause) excludes(other condition) bool {
	return slices.ContainsFunc(c.conditions, func(own condition) bool {
		return own.left == other.left && own.right == other.right && own.allowed&other.allowed == 0
	})
}

// A scanner reads scans of one list.
type scanner struct {
	*analysis
	symbols          map[symbolName]symbol
	meanings         map[symbol]condition // what a bool says if it is true
	tags             map[symbol]int       // of the bools and the cases that were written out
	parts            map[symbol][]symbol  // of those cases and tuples
	compared         map[symbol][2]symbol // the names whose order an int gives
	list, head, tail symbol
}

const maxClauses = 32

func (a *analysis) newScanner() *scanner {
	s := &scanner{
		analysis: a, symbols: map[symbolName]symbol{}, meanings: map[symbol]condition{}, tags: map[symbol]int{},
		parts: map[symbol][]symbol{}, compared: map[symbol][2]symbol{},
	}
	s.list = s.named("list")
	s.head, s.tail = s.field(s.list, core.ConsTag, 0), s.field(s.list, core.ConsTag, 1)
	return s
}

// A symbolName is some kind of thing, told from others of its kind by two numbers, and applied to some symbols.
type symbolName struct {
	kind    string
	numbers [2]int
	args    string
}

func (s *scanner) symbol(kind string, numbers [2]int, args ...symbol) symbol {
	s.Spend(8)
	packed := make([]byte, 0, 32)
	for _, arg := range args {
		packed = binary.AppendUvarint(packed, uint64(arg))
	}
	name := symbolName{kind, numbers, string(packed)}
	if s.symbols[name] == 0 {
		s.symbols[name] = symbol(len(s.symbols) + 1)
	}
	return s.symbols[name]
}

func (s *scanner) named(name string) symbol { return s.symbol(name, [2]int{}) }

func (s *scanner) field(holder symbol, tag, index int) symbol {
	if parts := s.parts[holder]; index < len(parts) && s.tags[holder] == tag {
		return parts[index]
	}
	return s.symbol("field", [2]int{tag, index}, holder)
}

func (s *scanner) applied(fn *core.Func, args ...symbol) symbol {
	return s.symbol("call", [2]int{fn.ID}, args...)
}

func (s *scanner) built(t *core.Type, tag int, fields ...symbol) symbol {
	built := s.symbol("build", [2]int{t.ID, tag}, fields...)
	s.tags[built], s.parts[built] = tag, fields
	return built
}

func (s *scanner) value(v *value) symbol {
	if v.layout.flat {
		return s.built(v.typ, 0, project(v.parts, s.value)...)
	}
	return s.named(fmt.Sprintf("%p", v))
}

// arguments returns the symbols for some values, one of which is the list.
func (s *scanner) arguments(values []*value, list *value) []symbol {
	args := project(values, s.value)
	args[slices.Index(values, list)] = s.list
	return args
}

// parameters returns symbols for any arguments of fn, one of which is the list.
func (s *scanner) parameters(fn *core.Func, list int) []symbol {
	args := make([]symbol, fn.Arity)
	for i := range args {
		args[i] = s.symbol("parameter", [2]int{i})
	}
	args[list] = s.list
	return args
}

func (s *scanner) operation(op core.Op, result *core.Type, args ...symbol) symbol {
	return s.symbol("operation", [2]int{int(op), result.ID}, args...)
}

// isShortLoop reports whether a function may be a scan.
func (a *analysis) isShortLoop(fn *core.Func) bool {
	about := &a.funcs[fn.ID]
	return about.recursive && about.size <= maxInlined && !about.requests && fn.Effect == core.Pure
}

// read returns fn's clauses, and its call of itself on the tail. One of the arguments is s.list. There are no clauses
// if the code is too involved.
func (s *scanner) read(fn *core.Func, args []symbol) (clauses []clause, onTail symbol) {
	r := reading{scanner: s, fn: fn, locals: make([]symbol, len(fn.Vars)), joins: map[core.Label]func(*core.Jump, []condition){}}
	copy(r.locals, args)
	r.block(fn.Body.Lets, fn.Body.Result, nil, func(result symbol, conditions []condition) {
		clauses = append(clauses, clause{conditions, result})
	})
	if r.branches > maxClauses {
		return nil, 0
	}
	args = slices.Clone(args)
	args[slices.Index(args, s.list)] = s.tail
	return clauses, s.applied(fn, args...)
}

type reading struct {
	*scanner
	fn       *core.Func
	locals   []symbol
	joins    map[core.Label]func(*core.Jump, []condition)
	branches int
}

// A sequel is the code that follows an expression.
type sequel func(symbol, []condition)

func (r *reading) block(lets []core.Let, result core.Expr, given []condition, then sequel) {
	if len(lets) == 0 {
		r.expr(result, given, then)
		return
	}
	r.expr(lets[0].Value, given, func(value symbol, given []condition) {
		r.locals[lets[0].Var] = value
		r.block(lets[1:], result, given, then)
	})
}

func (r *reading) branch(b *core.Block, taken condition, given []condition, then sequel) {
	if (clause{conditions: given}).excludes(taken) {
		return
	}
	if r.branches++; r.branches <= maxClauses {
		r.block(b.Lets, b.Result, append(slices.Clip(given), taken), then)
	}
}

func (r *reading) expr(e core.Expr, given []condition, then sequel) {
	switch e := e.(type) {
	case core.Atom:
		then(r.atom(e), given)
	case *core.Select:
		then(r.field(r.atom(e.Tuple), 0, e.Index), given)
	case *core.Construct:
		then(r.built(e.Type, e.Tag, project(e.Args, r.atom)...), given)
	case *core.Call:
		then(r.applied(e.Func, project(e.Args, r.atom)...), given)
	case *core.Primitive:
		then(r.primitive(e), given)
	case *core.If:
		test := r.atom(e.Test)
		for tag, b := range [...]*core.Block{e.Else, e.Then} {
			if known, isKnown := r.tags[test]; !isKnown || known == tag {
				r.branch(b, r.having(test, tag), given, then)
			}
		}
	case *core.Match:
		r.match(e, given, then)
	case *core.Join:
		r.joins[e.Label] = func(jump *core.Jump, given []condition) {
			for i, arg := range project(jump.Args, r.atom) {
				r.locals[e.Params[i]] = arg
			}
			r.block(e.Target.Lets, e.Target.Result, given, then)
		}
		r.block(e.Body.Lets, e.Body.Result, given, then)
	case *core.Jump:
		r.joins[e.Label](e, given)
	case *core.Raise: // the scan gives nothing
	default:
		r.branches += maxClauses + 1
	}
}

func (r *reading) atom(a core.Atom) symbol {
	switch a := a.(type) {
	case core.Var:
		return r.locals[a]
	case *core.Global:
		return r.symbol("global", [2]int{a.ID})
	}
	return r.literal(a)
}

func (s *scanner) literal(a core.Atom) symbol {
	switch a {
	case core.Bool(false):
		return s.built(core.BoolType, 0)
	case core.Bool(true):
		return s.built(core.BoolType, 1)
	}
	return s.named(fmt.Sprintf("%T %#v", a, a))
}

func (s *scanner) nonEmpty() condition { return condition{left: s.list, allowed: 1 << core.ConsTag} }

var orderings = map[core.Op]uint64{core.Equal: isEqual, core.Less: isLess, core.LessEqual: isLess | isEqual}

func (r *reading) primitive(e *core.Primitive) symbol {
	args := project(e.Args, r.atom)
	result := r.operation(e.Op, e.Type, args...)
	allowed, tests := orderings[e.Op]
	if !tests && e.Op != core.Compare {
		return result
	}
	left, right, ofNames, zero := args[0], args[1], isName(r.fn.TypeOf(e.Args[0])), r.literal(core.Int(0))
	if names, isOrder := r.compared[left]; isOrder && right == zero && tests {
		left, right = names[0], names[1]
	}
	switch {
	case ofNames && left == right && tests:
		return r.literal(core.Bool(allowed&isEqual != 0))
	case ofNames && left == right:
		return zero
	case tests:
		r.meanings[result] = ordering(left, right, allowed)
	case ofNames:
		r.compared[result] = [2]symbol{left, right}
	}
	return result
}

// having returns the condition that a bool has a tag.
func (s *scanner) having(test symbol, tag int) condition {
	meaning, compares := s.meanings[test]
	if !compares {
		return condition{left: test, allowed: 1 << tag}
	}
	if tag == 0 {
		meaning.allowed ^= isLess | isEqual | isGreater | isUnordered
	}
	return meaning
}

func (r *reading) match(e *core.Match, given []condition, then sequel) {
	subject, others := r.atom(e.Subject), ^uint64(0)
	for _, arm := range e.Arms {
		if arm.Tag >= 63 { // the last bit stands for all the rest
			r.branches += maxClauses
		}
		for i, local := range arm.Fields {
			r.locals[local] = r.field(subject, arm.Tag, i)
		}
		others &^= 1 << arm.Tag
		r.branch(arm.Body, condition{left: subject, allowed: 1 << arm.Tag}, given, then)
	}
	if e.Default != nil {
		r.branch(e.Default, condition{left: subject, allowed: others}, given, then)
	}
}
