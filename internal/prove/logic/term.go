// Package logic translates core into a theory for the kernel. With the kernel, it is all that a proof rests on.
//
// The translation goes by way of first-order terms, which are also what the prover works on. Each function is one
// of a few simple kinds, and takes apart at most one argument, one level deep. Each kind has a reading in the kernel
// (write.go) under which unfolding a call is a conversion, so the prover owes no proof for it.
//
// A datatype becomes a type block (sorts.go), and a structurally recursive function an eliminator (recursion.go).
// Both must then pass the kernel's admission checks, so a slip there cannot make the theory inconsistent. A function that
// counts is known by an equation (measure.go), and any other recursion is an unknown function.
// An exception becomes a default value: nothing catches it, so a run that finishes
// never depends on that value.
package logic

import (
	"encoding/binary"
	"math/big"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/flatten"
)

// A Sort is a type.
type Sort struct {
	Type      *core.Type
	Data      bool      // its values are built by Cases; otherwise it is Int, String, or has no known structure
	Cases     []*Symbol // by tag
	Recursive bool
	Default   *Term // a value of it; nil if it has no finite one

	name   string
	family []*Sort // the sorts that are defined together with it
	equal  *Symbol
	rank   *Symbol
	layout *core.Type // names its constructors and their fields
	nested []Step
}

// Kind is how a Symbol computes.
type Kind uint8

// The kinds.
const (
	Constructor Kind = iota
	Unknown          // never computes
	Defined          // is Bodies[0]
	Matching         // is the body for the constructor of its argument at On
	Conditional      // if, then, else

	// The rest compute on literals.
	Add
	Subtract
	Multiply
	Divide
	Modulo
	LessEqual
	Same
	Append
	Length
	Compare
	Slice
)

// A Symbol is a constructor or a function. Its bodies are written over slots: its parameters, and then the fields of
// the constructor that it matched.
type Symbol struct {
	Kind   Kind
	Params []*Sort
	Result *Sort
	Tag    int // of a constructor
	On     int
	Bodies []*Term

	// Of an Unknown function that counts, whose one body is given by an equation (measure.go).
	Measure *Term
	Calls   []*Term // of itself, in that body

	Recursive bool
	Deep      bool // it calls itself on a field of a field
	Anonymous bool // it stands for a part of some function's body
	Equality  bool // it is =, and Reflexive and Sound prove that it is Id

	id       int
	name     string
	notation flatten.Notation
	view     string  // of a constructor, once its sort has =; see declareView
	compares *Symbol // the constructor that it is equalTo
	ordering bool    // it is compare, at a sort where that is known to be a total order
	inline   bool    // it makes recursive calls, so the kernel must see it within the eliminator that it is part of
	pending  bool    // it belongs to the recursive group that is being translated
}

// A Term is a variable, a literal or an application. Equal terms are one pointer.
type Term struct {
	ID     int
	Sort   *Sort
	Symbol *Symbol // nil unless it is an application
	Args   []*Term
	Number *big.Int // of an integer, or of an element of a sort with no structure
	Text   string   // of a string, or the name of a variable
	Size   int      // as a tree, up to MaxSize
	Slot   int      // of a variable in a symbol's body; otherwise -1

	variable bool
	depth    int
	mask     uint64 // has a bit for each variable within
}

// MaxSize is where Size stops counting.
const MaxSize = 50_000

// IsVariable reports whether t is a variable.
func (t *Term) IsVariable() bool { return t.variable }

// IsLiteral reports whether t is a number or a string.
func (t *Term) IsLiteral() bool { return t.Symbol == nil && !t.variable }

// Is reports whether t applies a symbol of that kind.
func (t *Term) Is(k Kind) bool { return t.Symbol != nil && t.Symbol.Kind == k }

// IsCall reports whether t applies a function.
func (t *Term) IsCall() bool { return t.Symbol != nil && t.Symbol.Kind != Constructor }

// Projects reports whether t reads a field of a tuple or a record.
func (t *Term) Projects() bool {
	return t.Is(Matching) && t.Symbol.Anonymous && len(t.Args) == 1 && len(t.Symbol.Bodies) == 1 && t.Symbol.Bodies[0].variable
}

// Closed reports whether t has no variables.
func (t *Term) Closed() bool { return t.mask == 0 }

// Mentions reports whether part is t or occurs within it.
func (t *Term) Mentions(part *Term) bool {
	return t == part || t.mask&part.mask == part.mask && t.depth > part.depth &&
		slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.Mentions(part) })
}

// Variables appends those of t that into lacks, from the left.
func (t *Term) Variables(into []*Term) []*Term {
	if t.variable && !slices.Contains(into, t) {
		return append(into, t)
	}
	for _, arg := range t.Args {
		if arg.mask != 0 {
			into = arg.Variables(into)
		}
	}
	return into
}

// terms makes each term once.
type terms struct {
	count        int
	applications map[application]*Term
	literals     map[literal]*Term
	slots        map[slot]*Term
}

type application struct {
	symbol int32
	first  [3]int32
	rest   string
}

type literal struct {
	sort *Sort
	text string
}

type slot struct {
	sort  *Sort
	index int
}

func (ts *terms) newTerm(s *Sort) *Term {
	ts.count++
	return &Term{ID: ts.count, Sort: s, Size: 1, Slot: -1}
}

// Variable returns a new variable. Its name is only for show.
func (ts *terms) Variable(name string, s *Sort) *Term {
	t := ts.newTerm(s)
	t.Text, t.variable, t.mask = name, true, 1<<(t.ID%64)
	return t
}

// SlotOf returns the variable that stands at that index in a body.
func (ts *terms) SlotOf(index int, s *Sort) *Term {
	t := ts.slots[slot{s, index}]
	if t == nil {
		t = ts.Variable("x", s)
		t.Slot, ts.slots[slot{s, index}] = index, t
	}
	return t
}

// Literal returns the string text, or if number is set, that integer or that element of a sort with no structure.
func (ts *terms) Literal(s *Sort, number *big.Int, text string) *Term {
	if number != nil {
		text = number.String()
	}
	t := ts.literals[literal{s, text}]
	if t == nil {
		t = ts.newTerm(s)
		t.Number, t.Text, ts.literals[literal{s, text}] = number, text, t
	}
	return t
}

// Apply returns f applied to args, which it does not keep.
func (ts *terms) Apply(f *Symbol, args ...*Term) *Term {
	key := application{symbol: int32(f.id)}
	var rest []byte
	for i, arg := range args {
		if i < len(key.first) {
			key.first[i] = int32(arg.ID)
		} else {
			rest = binary.AppendUvarint(rest, uint64(arg.ID))
		}
	}
	key.rest = string(rest)
	t := ts.applications[key]
	if t == nil {
		t = ts.newTerm(f.Result)
		t.Symbol, t.Args, ts.applications[key] = f, slices.Clone(args), t
		for _, arg := range args {
			t.Size, t.depth, t.mask = min(MaxSize, t.Size+arg.Size), max(t.depth, arg.depth+1), t.mask|arg.mask
		}
	}
	return t
}

// With returns t with another argument at i.
func (ts *terms) With(t *Term, i int, arg *Term) *Term {
	args := append(make([]*Term, 0, 4), t.Args...)
	args[i] = arg
	return ts.Apply(t.Symbol, args...)
}

// Replace returns t with each of from, wherever it occurs, replaced by the term at the same index of to.
func (ts *terms) Replace(t *Term, from, to []*Term) *Term {
	if i := slices.Index(from, t); i >= 0 {
		return to[i]
	}
	if !slices.ContainsFunc(from, func(part *Term) bool { return t.mask&part.mask == part.mask && t.depth > part.depth }) {
		return t
	}
	args := make([]*Term, 0, 4)
	for _, arg := range t.Args {
		args = append(args, ts.Replace(arg, from, to))
	}
	return ts.rebuild(t, args)
}

// rebuild returns t with other arguments. A field is read from a record at once, or else putting a record for a variable
// would copy all of it to each place where a field is read.
func (ts *terms) rebuild(t *Term, args []*Term) *Term {
	if t.Projects() && args[0].Is(Constructor) {
		return args[0].Args[t.Symbol.Bodies[0].Slot-1]
	}
	return ts.Apply(t.Symbol, args...)
}

func (ts *terms) fill(body *Term, slots []*Term) *Term {
	if body.mask == 0 {
		return body
	}
	if body.variable {
		return slots[body.Slot]
	}
	args := make([]*Term, 0, 4)
	for _, arg := range body.Args {
		args = append(args, ts.fill(arg, slots))
	}
	return ts.rebuild(body, args)
}

// Unfold returns what t computes to in one step at its head, or nil if its arguments do not allow one.
func (th *Theory) Unfold(t *Term) *Term {
	f := t.Symbol
	switch {
	case f == nil || f.Kind <= Unknown:
		return nil
	case f.Kind == Defined:
		return th.fill(f.Bodies[0], t.Args)
	case f.Kind > Conditional:
		return th.calculate(t)
	}
	subject := t.Args[f.On]
	if !subject.Is(Constructor) {
		return nil
	}
	if f.Kind == Conditional {
		return t.Args[2-subject.Symbol.Tag]
	}
	return th.fill(f.Bodies[subject.Symbol.Tag], append(slices.Clip(t.Args), subject.Args...))
}

// maxLiteral is the most bytes or bits in an operand. Past it, operations are left as they are.
const maxLiteral = 1 << 11

func (th *Theory) calculate(t *Term) *Term {
	if slices.ContainsFunc(t.Args, func(arg *Term) bool { return !arg.IsLiteral() }) {
		return nil
	}
	a, b := t.Args[0], t.Args[len(t.Args)-1]
	n := new(big.Int)
	switch kind := t.Symbol.Kind; {
	case kind == Same:
		return th.Truth(a == b)
	case kind == LessEqual:
		return th.Truth(a.Number.Cmp(b.Number) <= 0)
	case kind == Append && len(a.Text)+len(b.Text) <= maxLiteral:
		return th.Literal(th.String, nil, a.Text+b.Text)
	case kind == Slice && t.Args[1].Number.Sign() >= 0 && b.Number.Sign() >= 0 &&
		n.Add(t.Args[1].Number, b.Number).Cmp(big.NewInt(int64(len(a.Text)))) <= 0:
		return th.Literal(th.String, nil, a.Text[t.Args[1].Number.Int64():n.Int64()])
	case kind == Length:
		n.SetInt64(int64(len(a.Text)))
	case kind == Compare:
		n.SetInt64(int64(strings.Compare(a.Text, b.Text)))
	case kind == Append, kind == Slice, a.Number.BitLen()+b.Number.BitLen() > maxLiteral:
		return nil
	case kind == Add:
		n.Add(a.Number, b.Number)
	case kind == Subtract:
		n.Sub(a.Number, b.Number)
	case kind == Multiply:
		n.Mul(a.Number, b.Number)
	case kind == Modulo && b.Number.Sign() == 0:
		return a
	case kind == Modulo:
		n.Rem(a.Number, b.Number)
	case b.Number.Sign() != 0:
		n.Quo(a.Number, b.Number)
	}
	return th.Literal(th.Int, n, "")
}
