package prim

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

func listOf(item *core.Type) *core.Type {
	t := &core.Type{Kind: core.VariantKind, Role: core.ListRole, Name: "list", Args: []*core.Type{item}}
	t.Cases = []core.Case{{Name: "[]"}, {Name: "::", Fields: []core.Field{{Type: item}, {Type: t}}}}
	return t
}

var (
	textList = listOf(core.StringType)
	charList = listOf(core.CharType)
	entry    = &core.Type{Kind: core.TupleKind, Fields: []core.Field{{Type: core.StringType}, {Type: core.IntType}}}
	entries  = listOf(entry)
	texts    = &core.Type{Kind: core.ArrayKind, Name: "array", Args: []*core.Type{core.StringType}}
	table    = &core.Type{Kind: core.MapKind, Args: []*core.Type{core.StringType, core.IntType}, Natural: true}
	answer   = &core.Type{
		Kind: core.VariantKind, Role: core.ResultRole, Name: "result", Args: []*core.Type{core.StringType, core.StringType},
		Cases: []core.Case{
			{Name: "Ok", Fields: []core.Field{{Type: core.StringType}}},
			{Name: "Error", Fields: []core.Field{{Type: core.StringType}}},
		},
	}
)

// An argument builds a value.
type argument func(state.Heap) (*core.Type, Word)

func scalar(t *core.Type, v Word) argument {
	return func(state.Heap) (*core.Type, Word) { return t, v }
}
func num(n int64) argument     { return scalar(core.IntType, Word(n)) }
func char(c byte) argument     { return scalar(core.CharType, Word(c)) }
func float(x float64) argument { return scalar(core.FloatType, math.Float64bits(x)) }

func text(s string) argument {
	return func(h state.Heap) (*core.Type, Word) { return core.StringType, state.NewText(h, s) }
}

func of(t *core.Type, parts ...argument) argument {
	return func(h state.Heap) (*core.Type, Word) {
		_, words := build(h, parts)
		switch {
		case t.Role == core.ListRole:
			return t, state.NewList(h, t, words)
		case t.Kind == core.MapKind:
			return t, state.NewMap(h, t, words)
		}
		return t, h.Construct(t, 0, words)
	}
}

func build(h state.Heap, args []argument) (types []*core.Type, words []Word) {
	for _, arg := range args {
		t, v := arg(h)
		types, words = append(types, t), append(words, v)
	}
	return types, words
}

type call struct {
	op     core.Op
	result *core.Type
	args   []argument
}

func do(op core.Op, result *core.Type, args ...argument) call { return call{op, result, args} }

// run returns the result as OCaml writes it, and the steps spent.
func (c call) run(ctx context.Context, steps int64) (shown string, spent int64, err error) {
	env := Env{Context: ctx, Steps: steps}
	err = state.NewArena(16 << 20).Build(func(h state.Heap) error {
		env.Heap = h
		types, args := build(h, c.args)
		v, err := Apply(&env, &core.Primitive{Op: c.op, Type: c.result}, types, args)
		if err == nil {
			shown = state.Show(h, c.result, v, 200)
		}
		return err
	})
	return shown, steps - env.Steps, err
}

func TestResultsAndCharges(t *testing.T) {
	str, integer := core.StringType, core.IntType
	abc := of(texts, text("a"), text("b"), text("c"))
	for _, c := range []struct {
		call
		want  string
		steps int64
	}{
		{do(core.IntMod, integer, num(math.MinInt64), num(-1)), "0", 0},
		{do(core.ShiftLeft, integer, num(1), num(65)), "2", 0},
		{do(core.Less, core.BoolType, num(-1), num(0)), "true", 0},
		{do(core.Equal, core.BoolType, float(math.NaN()), float(math.NaN())), "false", 0},
		{do(core.Compare, integer, float(math.NaN()), float(math.Inf(-1))), "-1", 0},
		{do(core.Compare, integer, text("abc"), text("ab")), "1", 2},
		{do(core.FloatMath2, core.FloatType, text("ldexp"), float(3), float(2)), "12.", core.FlatSteps},
		{do(core.FormatFloat, str, text("e"), num(0), num(1), float(1e300)), `"1.0e+300"`, 333},
		{do(core.FormatFloat, str, text("e"), num(0), num(0), float(5e-324)), `"5e-324"`, core.MaxPlaces},
		{do(core.StringConcat, str, text("a"), text(""), text("bc")), `"abc"`, 3},
		{do(core.StringJoin, str, text(", "), of(textList, text("a"), text(""), text("bc"))), `"a, , bc"`, 10},
		{do(core.StringJoin, str, text(", "), of(textList)), `""`, 0},
		{do(core.StringSub, str, text("hello"), num(1), num(3)), `"ell"`, 3},
		{do(core.StringMake, str, num(5), char('x')), `"xxxxx"`, 5},
		{do(core.StringIndex, integer, text("a.bc.d"), num(2), char('.')), "4", 2},
		{do(core.StringIndex, integer, text("a.bc"), num(2), char('.')), "-1", 2},
		{do(core.StringIndex, integer, text("ab"), num(2), char('.')), "-1", 0},
		{do(core.StringLastIndex, integer, text("a.bc.d"), num(3), char('.')), "1", 2},
		{do(core.StringLastIndex, integer, text("abc"), num(1), char('.')), "-1", 2},
		{do(core.StringLastIndex, integer, text(""), num(-1), char('.')), "-1", 0},
		{do(core.StringSplit, textList, char(','), text(",a,")), `[""; "a"; ""]`, 3},
		{do(core.StringOfChars, str, of(charList, char('o'), char('k'))), `"ok"`, 2},
		{do(core.StringUpper, str, text("`az{")), "\"`AZ{\"", 4},
		{do(core.StringLower, str, text("@AZ[")), `"@az["`, 4},
		{do(core.FormatInt, str, text("0d"), num(6), num(-1), num(-42)), `"-00042"`, 7},
		{do(core.ArrayOfList, texts, of(textList, text("a"))), `[|"a"|]`, 1},
		{do(core.ArrayToList, textList, abc), `["a"; "b"; "c"]`, 3},
		{do(core.ArrayMake, texts, num(2), text("a")), `[|"a"; "a"|]`, 2},
		{do(core.ArraySub, texts, abc, num(1), num(2)), `[|"b"; "c"|]`, 2},
		{do(core.ArrayAppend, texts, of(texts, text("z")), abc), `[|"z"; "a"; "b"; "c"|]`, 4},
		{do(core.MapBindings, entries, of(table, text("a"), num(1), text("b"), num(2))), `[("a", 1); ("b", 2)]`, 2},
		{do(core.JSONWrite, answer, of(textList, text("ab"))), `Ok "[\"ab\"]"`, 3},
		{do(core.JSONRead, answer, text(`"ab"`)), `Ok "ab"`, 4},
	} {
		if got, spent, err := c.run(t.Context(), c.steps); got != c.want || spent != c.steps || err != nil {
			t.Errorf("%s: got %s for %d steps, %v; want %s for %d", c.op, got, spent, err, c.want, c.steps)
		}
		if c.steps > 0 {
			if _, spent, err := c.run(t.Context(), c.steps-1); !errors.Is(err, StepLimit) || spent != 0 {
				t.Errorf("%s, one step short: spent %d, %v", c.op, spent, err)
			}
		}
	}
}

func TestSortingIsChargedForEachKey(t *testing.T) {
	c := do(core.MapOfList, table, of(entries, of(entry, text("bb"), num(1)), of(entry, text(""), num(2))))
	if _, spent, err := c.run(t.Context(), 1000); spent != 4*core.MapHeight || err != nil {
		t.Errorf("spent %d, %v", spent, err)
	}
}

func TestRaisesAndFaults(t *testing.T) {
	str, integer := core.StringType, core.IntType
	for _, c := range []struct {
		call
		want error
	}{
		{do(core.IntDiv, integer, num(1), num(0)), DivisionByZero},
		{do(core.IntMod, integer, num(1), num(0)), DivisionByZero},
		{do(core.IntDiv, integer, num(math.MinInt64), num(-1)), Overflow},
		{do(core.IntOfFloat, integer, float(math.NaN())), Overflow},
		{do(core.IntOfFloat, integer, float(1<<63)), Overflow},
		{do(core.StringGet, core.CharType, text("a"), num(-1)), OutOfBounds},
		{do(core.ArrayGet, str, of(texts), num(0)), OutOfBounds},
		{do(core.CharOfCode, core.CharType, num(-1)), Malformed},
		{do(core.FloatMath1, core.FloatType, text("nonesuch"), float(1)), Malformed},
		{do(core.FloatMath2, core.FloatType, text("nonesuch"), float(1), float(1)), Malformed},
		{do(core.StringSub, str, text("ab"), num(math.MaxInt64), num(1)), Malformed},
		{do(core.StringMake, str, num(-1), char('x')), Malformed},
		{do(core.StringIndex, integer, text("ab"), num(3), char('x')), Malformed},
		{do(core.FormatFloat, str, text("s"), num(0), num(-1), float(1)), Malformed},
		{do(core.StringMake, str, num(math.MinInt64), char('x')), StepLimit},
	} {
		if _, _, err := c.run(t.Context(), 1000); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.op, err, c.want)
		}
	}
}

// With steps to spare, a size that a program chose must meet the memory limit, and never Go's allocator.
func TestExtremeSizesEndInAFault(t *testing.T) {
	str := core.StringType
	for _, m := range edgeInts {
		for _, n := range edgeInts {
			for _, c := range []call{
				do(core.StringMake, str, num(n), char('x')),
				do(core.StringSub, str, text("ab"), num(m), num(n)),
				do(core.StringIndex, core.IntType, text("ab"), num(n), char('x')),
				do(core.StringLastIndex, core.IntType, text("ab"), num(n), char('x')),
				do(core.FormatInt, str, text("#d"), num(m), num(n), num(1)),
				do(core.FormatFloat, str, text("f"), num(m), num(n), float(1)),
				do(core.ArrayMake, texts, num(n), text("")),
				do(core.ArraySub, texts, of(texts, text("")), num(m), num(n)),
			} {
				_, _, err := c.run(t.Context(), math.MaxInt64)
				fault, _ := errors.AsType[*state.Fault](err)
				if err != nil && !errors.Is(err, Malformed) && !errors.Is(err, StepLimit) &&
					(fault == nil || fault.Cause != state.MemoryLimit) {
					t.Errorf("%s with %d and %d: %v", c.op, m, n, err)
				}
			}
		}
	}
}

func TestLongWorkSeesTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []call{
		do(core.StringSplit, textList, char(','), text(strings.Repeat(",", 2*pollEvery))),
		do(core.StringJoin, core.StringType, text(""), of(textList, slices.Repeat([]argument{text("")}, 2*pollEvery)...)),
		do(core.StringMake, core.StringType, num(2*pollEvery), char('x')),
	} {
		if _, _, err := c.run(ctx, math.MaxInt64); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", c.op, err)
		}
	}
}

// A lateContext is done once it has been looked at so many times.
type lateContext struct {
	context.Context
	looks int
}

func (c *lateContext) Err() error {
	if c.looks--; c.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestWorkThatHasBegunSeesTheContext(t *testing.T) {
	long := text(strings.Repeat("x", 3*longestCopy))
	_, _, err := do(core.StringConcat, core.StringType, long, long).run(&lateContext{t.Context(), 1}, math.MaxInt64)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a concatenation ended with %v", err)
	}
}
