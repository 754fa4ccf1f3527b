package core_test

import (
	"strings"
	"testing"

	. "github.com/tarry/tarry/internal/core"
)

// nested returns a program whose one function has blocks so deep.
func nested(depth int) *Program {
	body := only(Unit{})
	for range depth - 1 {
		body = only(&If{Test: Bool(true), Then: body, Else: only(Unit{})})
	}
	p := &Program{Exn: NewExn(), Entries: []*Entry{{Name: "main", Func: &Func{Result: UnitType, Body: body}}}}
	p.Seal()
	return p
}

func TestCheck(t *testing.T) {
	unused := func(t *Type) func(*sample) { return func(s *sample) { s.main.NewVar("", t) } }
	for _, c := range []struct {
		name  string
		alter func(*sample)
		want  string // part of the error, or empty if there is none
	}{
		{"as it is", func(*sample) {}, ""},
		{"unreachable code", func(s *sample) { s.try.Handler = only(&Match{Subject: Unit{}}) }, ""},
		{"a missing arm", func(s *sample) { s.match.Arms = s.match.Arms[1:] }, ""},

		{"no such variable", func(s *sample) { s.add.Args[0] = Var(99) }, "no variable 99"},
		{"another arm's variable", func(s *sample) { s.match.Arms[0].Body = only(Var(1)) }, "out of scope"},
		{"a try's value in its handler", func(s *sample) { s.try.Handler = only(s.try.Value) }, "out of scope"},
		{"a join's parameter in its body", func(s *sample) { s.jump.Args[0] = s.join.Params[0] }, "out of scope"},
		{"bound twice", func(s *sample) { s.join.Params[0] = s.try.Value }, "bound twice"},
		{"a wrong result", func(s *sample) { s.limit.Body = only(String("")) }, "has type string (5), where int (3) is wanted"},
		{"too few arguments", func(s *sample) { s.fork.Body.Args = nil }, "takes 1 arguments and is given 0"},
		{"no such field", func(s *sample) { s.main.Body.Lets[1].Value.(*Select).Index = 2 }, "not there"},
		{"no such tag", func(s *sample) { s.main.Body.Lets[0].Value.(*Construct).Tag = 1 }, "with tag 1"},

		{"arms out of order", func(s *sample) { a := s.match.Arms; a[0], a[1] = a[1], a[0] }, "out of order"},
		{"an arm short of fields", func(s *sample) { s.match.Arms[1].Fields = []Var{1} }, "does not bind each field"},
		{"a match on an int", func(s *sample) { s.match.Subject = Int(0) }, "not a variant"},
		{"a jump out of a try's body", func(s *sample) { s.try.Body, s.jump.Args[0] = only(s.jump), Int(0) }, "not in tail position"},
		{"a jump out of a let", func(s *sample) {
			s.try.Then = &Block{[]Let{{s.main.NewVar("", IntType), s.jump}}, Int(0)}
		}, "not in tail position"},
		{"a loop of jumps", func(s *sample) { s.join.Target = only(&Jump{Label: 5, Args: []Atom{Int(0)}}) }, "not in tail position"},
		{"a label used twice", func(s *sample) {
			s.join.Target = only(&Join{Label: 5, Body: only(Int(0)), Target: only(Int(0))})
		}, "used twice"},
		{"raising an int", func(s *sample) { s.try.Handler = only(&Raise{Exception: Int(0)}) }, "what is raised"},
		{"or_else with one call", func(s *sample) { s.fork.Form = OrElse }, "second call"},
		{"a scope that gives a fiber", func(s *sample) { s.fork.Form = Scope }, "the body of a control form"},

		{"an operand of the wrong type", func(s *sample) { s.add.Args[0] = Float(1) }, "int_add is int, int -> int"},
		{"an operand too many", func(s *sample) { s.add.Args = append(s.add.Args, Int(1)) }, "int_add is"},
		{"comparing lists", func(s *sample) { s.add.Op, s.add.Args = Compare, []Atom{Var(0), Var(0)} }, "compare is"},
		{"comparing two types", func(s *sample) { s.add.Op, s.add.Args[0] = Compare, Char(0) }, "compare is"},
		{"by key in a map with its own order", func(s *sample) { s.dict.Natural = false }, "map_find is"},

		{"a list with three cases", func(s *sample) { s.ints.Cases = append(s.ints.Cases, Case{Name: "X"}) }, "suit its role"},
		{"a span of two fields", func(s *sample) { s.pair.Role = SpanRole }, "suit its role"},
		{"a set of ints to ints", func(s *sample) { s.dict.Role = SetRole }, "suit its role"},
		{"a list that passes for JSON", func(s *sample) { s.ints.Role = JSONRole }, "suit its role"},
		{"a fixed exception altered", func(s *sample) { s.Exn.Cases[InvalidArgumentTag].Fields = nil }, "suit its role"},
		{"a second exn", unused(NewExn()), "suit its role"},
		{"an empty tuple", unused(tuple()), "suit its kind"},
		{"an array of nothing", unused(&Type{Kind: ArrayKind}), "suit its kind"},
		{"a second int", unused(&Type{Kind: IntKind}), "not in the program"},
		{"natural keys that are lists", func(s *sample) { s.dict.Args[0] = s.ints }, "suit its kind"},
		{"a map of itself", func(s *sample) { s.dict.Args[1] = s.dict }, "its own argument"},

		{"a function in an exception", func(s *sample) {
			s.Exn.Cases = append(s.Exn.Cases, Case{"F", fields(list(closure(IntType, IntType)))})
		}, "an exception carries more"},
		{"a function from a task", func(s *sample) { s.ask.Result = closure(IntType, IntType) }, "more than plain data"},
		{"a function for an entry", func(s *sample) {
			f := &Func{Arity: 1, Vars: []Local{{"f", closure(IntType, IntType)}}, Result: UnitType, Body: only(Unit{})}
			s.Entries = append(s.Entries, &Entry{Name: "other", Func: f})
		}, "not plain data"},
		{"printing an int", func(s *sample) { s.ask.Service = Print }, "does not suit its service"},
		{"two entries of one name", func(s *sample) { s.Entries = append(s.Entries, s.Entries[0]) }, "another has its name"},
		{"a global that needs itself", func(s *sample) {
			empty := s.limit.NewVar("", s.ints)
			s.limit.Body = &Block{[]Let{{empty, &Construct{Type: s.ints}}}, &Call{Func: s.sum, Args: []Atom{empty}}}
		}, "which is not earlier"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSample()
			c.alter(s)
			s.Seal()
			if err := Check(s.Program); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestCheckWantsTrueWeights(t *testing.T) {
	s := newSample()
	s.sum.Weight = 0
	if err := Check(s.Program); err == nil {
		t.Error("a function that costs nothing could loop past every limit")
	}
}

func TestTypeString(t *testing.T) {
	named := func(name string, args ...*Type) *Type { return &Type{Kind: VariantKind, Name: name, Args: args} }
	for want, of := range map[string]*Type{
		"int list list":                   list(list(IntType)),
		"(int * string) list":             list(tuple(IntType, StringType)),
		"(int * int) * (int -> bool)":     tuple(tuple(IntType, IntType), closure(IntType, BoolType)),
		"(int -> int) -> int * int -> t":  closure(closure(IntType, IntType), closure(tuple(IntType, IntType), named("t"))),
		"(int * int, string list) result": named("result", tuple(IntType, IntType), list(StringType)),
		"float M.t":                       {Kind: MapKind, Name: "M.t", Args: []*Type{StringType, FloatType}},
		"S.t":                             {Kind: MapKind, Role: SetRole, Name: "S.t", Args: []*Type{StringType, UnitType}},
	} {
		if got := of.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	wide, deep := IntType, IntType
	for range 100_000 {
		wide, deep = tuple(wide, wide), list(deep)
	}
	for _, huge := range []*Type{wide, deep} {
		if got := huge.String(); len(got) > 500 || !strings.HasSuffix(got, "...") {
			t.Errorf("a huge type is written in %d bytes: %.600s", len(got), got)
		}
	}
}
