package core_test

import (
	"reflect"
	"slices"
	"testing"

	. "github.com/tarry/tarry/internal/core"
)

func TestSitesOfSample(t *testing.T) {
	s := newSample()
	// The handler reads table and flag, and the join's target reads count. Only the fork itself reads items.
	want := []Site{{s.fork, []Var{1, 2, 4}}, {s.try.Body.Result, []Var{1, 2, 4}}}
	if got := s.main.Sites(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := s.sum.Sites(); got != nil {
		t.Errorf("a function that never waits has sites %v", got)
	}
}

func TestSitesFollowTheWayOut(t *testing.T) {
	ask := &External{Service: Task, Result: IntType}
	f := &Func{Arity: 3, Result: IntType, Waits: true}
	test, a, b, x := f.NewVar("test", BoolType), f.NewVar("a", IntType), f.NewVar("b", IntType), f.NewVar("x", IntType)
	y := f.NewVar("y", IntType)
	jumps, returns, last := &Call{Func: f}, &Request{External: ask}, &Request{External: ask}
	f.Body = only(&Join{
		Body: only(&If{
			Test: test,
			Then: &Block{[]Let{{x, jumps}}, &Jump{}},
			Else: &Block{[]Let{{y, returns}}, &Call{Func: f, Args: []Atom{test, y, b}}},
		}),
		Target: only(&If{Test: test, Then: only(a), Else: only(last)}),
	})
	// A tail call is no site, and a tail request is one. A target counts only where there is a jump to it.
	want := []Site{{jumps, []Var{test, a}}, {returns, []Var{test, b}}, {last, nil}}
	if got := f.Sites(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSitesWithManyVariables(t *testing.T) {
	f := &Func{Result: IntType, Body: &Block{}}
	var kept []Var
	var args []Atom
	for i := range 100_000 {
		v := f.NewVar("", IntType)
		f.Body.Lets = append(f.Body.Lets, Let{v, &If{Test: Bool(true), Then: only(Int(0)), Else: only(Int(1))}})
		if i%3 == 0 {
			kept, args = append(kept, v), append(args, v)
		}
	}
	f.Body.Lets = append(f.Body.Lets, Let{f.NewVar("", IntType), &Request{External: &External{Service: Sleep}}})
	f.Body.Result = &Construct{Args: args}
	if sites := f.Sites(); len(sites) != 1 || !slices.Equal(sites[0].Live, kept) {
		t.Errorf("want one site, with every third variable")
	}
}
