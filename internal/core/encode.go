package core

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tarry/tarry/internal/diag"
)

// An encoder lays out a program. Numbers are varints, and a list is its length and then its items. Types, functions,
// externals and globals are named by their IDs. A text, a file or a place is written where it first occurs, and named
// after that by how many came before it. Weights are left out, since Seal finds them again.
type encoder struct {
	out   []byte
	whole bool // or else only what Hash covers

	texts  map[string]int
	files  map[*diag.File]int
	places map[*Place]int
	labels map[Label]int // of the function being written, numbered in order
}

func newEncoder(out []byte, whole bool) *encoder {
	return &encoder{out: out, whole: whole, texts: map[string]int{}, files: map[*diag.File]int{}, places: map[*Place]int{}}
}

func (e *encoder) number(n int)   { e.out = binary.AppendUvarint(e.out, uint64(n)) }
func (e *encoder) signed(n int64) { e.out = binary.AppendVarint(e.out, n) }
func (e *encoder) code(c code)    { e.number(int(c)) }
func (e *encoder) typeID(t *Type) { e.number(t.ID) }
func (e *encoder) variable(v Var) { e.number(int(v)) }

// flag writes b, and returns it.
func (e *encoder) flag(b bool) bool {
	if b {
		e.number(1)
	} else {
		e.number(0)
	}
	return b
}

func writeList[T any](e *encoder, items []T, write func(T)) {
	e.number(len(items))
	for _, item := range items {
		write(item)
	}
}

// introduces writes the index of item among those seen, and reports whether it is new and so must be spelt out.
func introduces[T comparable](e *encoder, seen map[T]int, item T) bool {
	index, known := seen[item]
	if !known {
		index = len(seen)
		seen[item] = index
	}
	e.number(index)
	return !known
}

func (e *encoder) text(s string) {
	if introduces(e, e.texts, s) {
		e.number(len(s))
		e.out = append(e.out, s...)
	}
}

func (e *encoder) span(s diag.Span) {
	if !e.whole || !e.flag(s.File != nil) {
		return
	}
	if introduces(e, e.files, s.File) {
		e.text(s.File.Name)
		e.text(s.File.Text)
	}
	e.number(int(s.Start))
	e.number(int(s.End - s.Start))
}

// place writes the innermost of p and its callers that is already known, counting from one, and then the rest.
func (e *encoder) place(p *Place) {
	if !e.whole {
		return
	}
	var fresh []*Place
	for ; p != nil && e.places[p] == 0; p = p.Caller {
		fresh = append(fresh, p)
	}
	e.number(e.places[p])
	slices.Reverse(fresh)
	writeList(e, fresh, func(p *Place) {
		e.places[p] = len(e.places) + 1
		e.span(p.Span)
		e.text(p.Func)
	})
}

func (e *encoder) program(p *Program) {
	types := p.Types[len(BasicTypes):]
	e.number(len(types))
	e.number(len(p.Funcs))
	for _, t := range types {
		e.declaration(t)
	}
	e.typeID(p.Exn)
	writeList(e, p.Externals, e.external)
	writeList(e, p.Globals, func(g *Global) {
		e.text(g.Name)
		e.number(g.Init.ID)
	})
	for _, f := range p.Funcs {
		e.function(f)
	}
	writeList(e, p.Entries, func(entry *Entry) {
		e.text(entry.Name)
		e.number(entry.Func.ID)
		if e.whole && e.flag(entry.Cost != nil) {
			e.certificate(entry.Cost)
		}
	})
}

func (e *encoder) certificate(c *Certificate) {
	e.number(int(c.Verdict))
	writeList(e, c.Quantities, func(q Quantity) {
		e.number(int(q.Kind))
		e.text(q.Name)
		writeList(e, q.Path, e.number)
		if q.Kind == Size {
			e.typeID(q.Of)
		}
		writeList(e, q.Sum, e.term)
		writeList(e, q.Fields, func(f FieldOf) {
			e.typeID(f.Holder)
			e.number(f.Tag)
			e.number(f.Index)
		})
	})
	writeList(e, c.Terms, e.term)
}

func (e *encoder) term(t Term) {
	e.signed(t.Coefficient)
	writeList(e, t.Factors, e.number)
}

func (e *encoder) declaration(t *Type) {
	e.number(int(t.Kind))
	e.number(int(t.Role))
	e.text(t.Name)
	e.flag(t.Natural)
	writeList(e, t.Args, e.typeID)
	writeList(e, t.Fields, e.field)
	writeList(e, t.Cases, func(c Case) {
		e.text(c.Name)
		writeList(e, c.Fields, e.field)
	})
}

func (e *encoder) field(f Field) {
	e.text(f.Name)
	e.text(f.Key)
	e.typeID(f.Type)
}

func (e *encoder) external(x *External) {
	e.number(int(x.Service))
	e.text(x.Name)
	e.span(x.Span)
	writeList(e, x.Params, e.typeID)
	e.typeID(x.Result)
	e.number(x.Retry)
	e.signed(int64(x.Backoff))
	e.signed(int64(x.Timeout))
	e.flag(x.AtMostOnce)
}

func (e *encoder) function(f *Func) {
	e.text(f.Name)
	e.span(f.Span)
	e.text(f.Summary)
	e.number(int(f.Effect))
	e.flag(f.Waits)
	e.flag(f.Memo)
	writeList(e, f.Vars, func(v Local) {
		if e.whole {
			e.text(v.Name)
		}
		e.typeID(v.Type)
	})
	e.number(f.Arity)
	e.typeID(f.Result)
	e.labels = map[Label]int{}
	e.optionalBlock(f.Body)
}

func (e *encoder) optionalBlock(b *Block) {
	if e.flag(b != nil) {
		e.block(b)
	}
}

func (e *encoder) block(b *Block) {
	e.number(len(b.Lets))
	for _, let := range b.Lets {
		e.variable(let.Var)
		e.expr(let.Value)
	}
	e.expr(b.Result)
}

func (e *encoder) atom(a Atom) {
	switch a := a.(type) {
	case Var:
		e.code(varCode)
		e.variable(a)
	case *Global:
		e.code(globalCode)
		e.number(a.ID)
	case Unit:
		e.code(unitCode)
	case Bool:
		e.code(boolCode)
		e.flag(bool(a))
	case Char:
		e.code(charCode)
		e.number(int(a))
	case Int:
		e.code(intCode)
		e.signed(int64(a))
	case Float:
		e.code(floatCode)
		e.out = binary.LittleEndian.AppendUint64(e.out, math.Float64bits(float64(a)))
	case String:
		e.code(stringCode)
		e.text(string(a))
	}
}

func (e *encoder) call(c *Call) {
	e.number(c.Func.ID)
	writeList(e, c.Args, e.atom)
	e.place(c.Place)
}

func (e *encoder) expr(x Expr) {
	switch x := x.(type) {
	case Atom:
		e.atom(x)
	case *Construct:
		e.code(constructCode)
		e.typeID(x.Type)
		e.number(x.Tag)
		writeList(e, x.Args, e.atom)
	case *Select:
		e.code(selectCode)
		e.atom(x.Tuple)
		e.number(x.Index)
	case *Primitive:
		e.code(primitiveCode)
		e.text(x.Op.String())
		writeList(e, x.Args, e.atom)
		e.typeID(x.Type)
		e.place(x.Place)
	case *Call:
		e.code(callCode)
		e.call(x)
	case *Request:
		e.code(requestCode)
		e.number(x.External.ID)
		writeList(e, x.Args, e.atom)
		e.place(x.Place)
	case *If:
		e.code(ifCode)
		e.atom(x.Test)
		e.block(x.Then)
		e.block(x.Else)
	case *Match:
		e.code(matchCode)
		e.atom(x.Subject)
		writeList(e, x.Arms, func(arm Arm) {
			e.number(arm.Tag)
			writeList(e, arm.Fields, e.variable)
			e.block(arm.Body)
		})
		e.optionalBlock(x.Default)
	case *Join:
		e.code(joinCode)
		e.labels[x.Label] = len(e.labels)
		writeList(e, x.Params, e.variable)
		e.block(x.Body)
		e.block(x.Target)
	case *Jump:
		e.code(jumpCode)
		e.number(e.labels[x.Label])
		writeList(e, x.Args, e.atom)
	case *Try:
		e.code(tryCode)
		e.block(x.Body)
		e.variable(x.Value)
		e.block(x.Then)
		e.variable(x.Exception)
		e.block(x.Handler)
	case *Raise:
		e.code(raiseCode)
		e.atom(x.Exception)
		e.flag(x.Again)
		e.place(x.Place)
	case *Control:
		e.code(controlCode)
		e.number(int(x.Form))
		e.call(x.Body)
		if x.Form == OrElse {
			e.call(x.Otherwise)
		}
		e.typeID(x.Type)
		e.place(x.Place)
	}
}
