package core_test

import (
	"time"

	. "github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

func fields(types ...*Type) []Field {
	var list []Field
	for _, t := range types {
		list = append(list, Field{Type: t})
	}
	return list
}

func tuple(parts ...*Type) *Type { return &Type{Kind: TupleKind, Fields: fields(parts...)} }

func list(item *Type) *Type {
	t := &Type{Kind: VariantKind, Role: ListRole, Name: "list", Args: []*Type{item}}
	t.Cases = []Case{{Name: "[]"}, {Name: "::", Fields: fields(item, t)}}
	return t
}

func closure(param, result *Type) *Type {
	return &Type{Kind: VariantKind, Role: ClosureRole, Args: []*Type{param, result}}
}

func only(e Expr) *Block { return &Block{Result: e} }

// A sample is a program with every kind of term in it, and handles on the parts that tests alter.
type sample struct {
	*Program
	main, sum, limit *Func
	ask              *External
	ints, pair, dict *Type
	match            *Match
	join             *Join
	jump             *Jump
	try              *Try
	add, find        *Primitive
	fork             *Control
}

func newSample() *sample {
	s := &sample{Program: &Program{Exn: NewExn()}, ints: list(IntType)}
	s.pair = &Type{Kind: TupleKind, Name: "pair", Fields: []Field{{"count", "count", IntType}, {"kind", "type", StringType}}}
	s.dict = &Type{Kind: MapKind, Name: "M.t", Args: []*Type{StringType, IntType}, Natural: true}
	file := diag.NewFile("sample.ml", "let rec sum = function [] -> limit | x :: rest -> x + sum rest\n")
	place := &Place{Func: "( + )", Caller: &Place{Span: diag.Span{File: file, Start: 50, End: 62}, Func: "sum"}}
	s.ask = &External{
		Service: Task, Name: "ask", Params: []*Type{IntType}, Result: IntType,
		Retry: 2, Backoff: time.Second, Timeout: time.Minute,
	}

	s.limit = &Func{Name: "limit", Result: IntType, Body: only(Int(-7))}
	limit := &Global{Name: "limit", Init: s.limit}

	f := &Func{Name: "sum", Span: diag.Span{File: file, Start: 8, End: 11}, Arity: 1, Result: IntType, Memo: true}
	items, x, rest, below := f.NewVar("items", s.ints), f.NewVar("x", IntType), f.NewVar("rest", s.ints), f.NewVar("", IntType)
	s.add = &Primitive{Op: IntAdd, Args: []Atom{x, below}, Type: IntType, Place: place}
	s.match = &Match{Subject: items, Arms: []Arm{
		{NilTag, nil, only(limit)},
		{ConsTag, []Var{x, rest}, &Block{[]Let{{below, &Call{Func: f, Args: []Atom{rest}, Place: place.Caller}}}, s.add}},
	}}
	f.Body, s.sum = only(s.match), f

	f = &Func{Name: "main", Arity: 3, Result: IntType, Effect: Flow, Waits: true}
	items, table, flag := f.NewVar("items", s.ints), f.NewVar("table", s.dict), f.NewVar("flag", BoolType)
	pair, count := f.NewVar("", s.pair), f.NewVar("count", IntType)
	fiber := f.NewVar("", &Type{Kind: FiberKind, Name: "Flow.fiber", Args: []*Type{IntType}})
	odds := f.NewVar("odds", tuple(UnitType, BoolType, CharType, FloatType))
	answer, e, joined := f.NewVar("answer", IntType), f.NewVar("e", s.Exn), f.NewVar("joined", IntType)
	s.fork = &Control{Form: Fork, Body: &Call{Func: s.sum, Args: []Atom{items}}, Type: f.Vars[fiber].Type}
	s.jump = &Jump{Label: 5, Args: []Atom{answer}}
	s.find = &Primitive{Op: MapFind, Args: []Atom{String("k"), table}, Type: IntType}
	s.try = &Try{
		Body:  only(&Request{External: s.ask, Args: []Atom{count}}),
		Value: answer, Then: only(s.jump),
		Exception: e, Handler: only(&If{Test: flag, Then: only(&Raise{Exception: e, Again: true}), Else: only(s.find)}),
	}
	product := &Primitive{Op: IntMul, Args: []Atom{joined, count}, Type: IntType}
	s.join = &Join{Label: 5, Params: []Var{joined}, Body: only(s.try), Target: only(product)}
	f.Body = &Block{[]Let{
		{pair, &Construct{Type: s.pair, Args: []Atom{Int(3), String("k")}}},
		{count, &Select{Tuple: pair}},
		{odds, &Construct{Type: f.Vars[odds].Type, Args: []Atom{Unit{}, Bool(true), Char('\''), Float(-0.5)}}},
		{fiber, s.fork},
	}, s.join}
	s.main = f

	s.Globals, s.Entries = []*Global{limit}, []*Entry{{Name: "main", Func: f}}
	s.Seal()
	return s
}
