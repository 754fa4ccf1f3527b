package state_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

const declarations = `
module Names = Map.Make (String)
module Numbers = Map.Make (Int)
module Tags = Set.Make (Char)
type tree = Leaf | Fork of tree * tree
type sample = { id : int; note : string option; sizes : float array; by_name : int list Names.t; tags : Tags.t }
type shape = Dot of int | Box of int * int | Text of { bold : bool; gap : unit }
`

const sampleJSON = `{"id":-3,"note":"é\n\"","sizes":[1,0.25],"by_name":{"a":[1,2],"bc":[]},"tags":["'"]}`

func typeOf(t testing.TB, expression string) *core.Type {
	return compiletest.Type(t, declarations, expression)
}

func newArena() *state.Arena { return state.NewArena(1 << 30) }

func parse(t testing.TB, h state.Heap, ml *core.Type, text string) state.Word {
	v, err := jsonmap.Read(h, ml, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// grow returns a tree of this depth. Each fork has the same tree on both sides if shared, and otherwise on its left.
func grow(h state.Heap, tree *core.Type, depth int, shared bool) state.Word {
	leaf := h.Construct(tree, 0, nil)
	v := leaf
	for range depth {
		if shared {
			leaf = v
		}
		v = h.Construct(tree, 1, []state.Word{v, leaf})
	}
	return v
}

func TestShowAndTreeSize(t *testing.T) {
	for _, c := range []struct {
		ml, json, shown string
		size            int64
	}{
		{"sample", sampleJSON,
			`{id = -3; note = Some "é\n\""; sizes = [|1.; 0.25|]; by_name = {"a" => [1; 2]; "bc" => []}; tags = {'\''}}`, 15},
		{"shape option list", `[null,{"Dot":-1},{"Box":[-1,2]},{"Text":{"bold":true,"gap":null}}]`,
			"[None; Some (Dot (-1)); Some (Box (-1, 2)); Some (Text {bold = true; gap = ()})]", 10},
		{"(int * float) * int array", "[[1,1e100],[]]", "((1, 1e+100), [||])", 0},
	} {
		h, ml := newArena(), typeOf(t, c.ml)
		v := parse(t, h, ml, c.json)
		if got := state.Show(h, ml, v, len(c.shown)); got != c.shown {
			t.Errorf("got  %s\nwant %s", got, c.shown)
		}
		if got, want := state.Show(h, ml, v, 9), c.shown[:9]+"..."; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := state.TreeSize(h, ml, v, 100); got != c.size {
			t.Errorf("the size of %s is %d, want %d", c.shown, got, c.size)
		}
	}
}

func TestSharedAndDeepValues(t *testing.T) {
	h, tree := newArena(), typeOf(t, "tree")
	for _, c := range []struct {
		v           state.Word
		limit, want int64
	}{
		{grow(h, tree, 60, true), math.MaxInt64, 1<<60 - 1},
		{grow(h, tree, 500, true), 1e9, 1e9 + 1},
		{grow(h, tree, 300_000, false), 1e9, 300_000},
	} {
		if got := state.TreeSize(h, tree, c.v, c.limit); got != c.want {
			t.Errorf("the size is %d, want %d", got, c.want)
		}
		if got := state.Show(h, tree, c.v, 12); got != "Fork (Fork (..." {
			t.Errorf("shown as %s", got)
		}
	}
}

func TestTreeSizeOfRandomSharing(t *testing.T) {
	h, tree, random := newArena(), typeOf(t, "tree"), rand.New(rand.NewPCG(1, 2))
	nodes, sizes := []state.Word{h.Construct(tree, 0, nil)}, []int64{0}
	for range 600 {
		left, right := len(nodes)-1-random.IntN(min(len(nodes), 3)), random.IntN(len(nodes))
		nodes = append(nodes, h.Construct(tree, 1, []state.Word{nodes[left], nodes[right]}))
		sizes = append(sizes, 1+sizes[left]+sizes[right])
	}
	for i, v := range nodes {
		if got := state.TreeSize(h, tree, v, math.MaxInt64); got != sizes[i] {
			t.Fatalf("node %d has size %d, want %d", i, got, sizes[i])
		}
	}
}

func TestSortedMaps(t *testing.T) {
	h, ml, random := newArena(), typeOf(t, "int Numbers.t"), rand.New(rand.NewPCG(3, 4))
	for _, count := range []int{0, 1, 32, 33, 5000} {
		var entries []state.Word
		model := map[int64]state.Word{}
		for i := range count {
			key := random.Int64N(3000) - 1500
			entries, model[key] = append(entries, state.Word(key), state.Word(i)), state.Word(i)
		}
		m, _ := state.NewSortedMap(t.Context(), h, ml, entries)
		var keys []int64
		for key, value := range state.Entries(h, ml, m) {
			if keys = append(keys, int64(key)); value != model[int64(key)] {
				t.Fatalf("key %d has entry %d, want %d", int64(key), value, model[int64(key)])
			}
		}
		if !slices.Equal(keys, slices.Sorted(maps.Keys(model))) || h.Len(ml, m) != len(model) {
			t.Errorf("%d entries gave the keys %v", count, keys)
		}
	}
}

func TestSortingAgreesWithCompareKeys(t *testing.T) {
	h := newArena()
	keys := map[*core.Type][]state.Word{}
	for _, f := range []float64{1, math.NaN(), 0, math.Inf(-1), math.Copysign(0, -1), -2, math.Inf(1), -math.NaN()} {
		keys[core.FloatType] = append(keys[core.FloatType], math.Float64bits(f), 0)
	}
	for _, s := range []string{"longer than eight b", "a\x00", "longer than eight a", "", "a", "\xff", "a"} {
		keys[core.StringType] = append(keys[core.StringType], state.NewText(h, s), 0)
	}
	for ml, entries := range keys {
		sorted, repeat, _ := state.SortEntries(t.Context(), h, ml, entries)
		if len(sorted) != 2*6 || repeat < 0 {
			t.Errorf("%s: %d entries are left, and the repeat is at %d", ml, len(sorted)/2, repeat)
		}
		for i := 2; i < len(sorted); i += 2 {
			if state.CompareKeys(h, ml, sorted[i-2], sorted[i]) >= 0 {
				t.Errorf("%s: entry %d is out of order", ml, i/2)
			}
		}
	}
}

func TestArenaLimit(t *testing.T) {
	err := state.NewArena(100).Build(func(h state.Heap) error {
		state.NewText(h, strings.Repeat("x", 101))
		return nil
	})
	if fault, ok := errors.AsType[*state.Fault](err); !ok || fault.Limit != 100 {
		t.Errorf("got %v", err)
	}
}

func TestStackInTheUsersTerms(t *testing.T) {
	file := diag.NewFile("a.ml", "let rec f n = f (List.hd n)\nlet main n = f n\n")
	at := func(name string, start, end int32, caller *core.Place) *core.Place {
		return &core.Place{Func: name, Span: diag.Span{File: file, Start: start, End: end}, Caller: caller}
	}
	again := at("f", 14, 27, nil)
	stack := state.Stack{Omitted: 2, Places: []*core.Place{
		{Func: "failwith"}, {Func: "List.hd", Caller: at("f", 17, 26, nil)}, again, nil, again,
		at("f", 14, 27, at("main", 41, 44, nil)),
	}}
	want := stack.Calls()[0].Span.Excerpt(false) +
		"  in f, at a.ml:1:18\n  in f, at a.ml:1:15 (3 times)\n  in main, at a.ml:2:14\n  and 2 more\n"
	if got := stack.Render(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSortingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	items, compared := rand.New(rand.NewPCG(1, 2)).Perm(200_000), 0
	err := state.SortUntilDone(ctx, items, func(a, b int) int {
		cancel()
		compared++
		return a - b
	})
	if err == nil || compared > len(items)/10 {
		t.Errorf("%d comparisons, and then %v", compared, err)
	}
}

func TestALongListIsReadAndStoredWithFewCopies(t *testing.T) {
	const n = 300_000
	for _, c := range []struct {
		ml, item string
		most     uint64 // bytes for each item, besides the 16 of its cell
	}{{"int list", "%d", 8}, {"float list", "%d.5", 32}, {"(string * int) list", `["",-%d]`, 512}} {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(c.item, 1+i*i%61)
		}
		ml, text := typeOf(t, c.ml), []byte("["+strings.Join(items, ",")+"]")
		types, values := []*core.Type{ml}, make([]state.Word, 1)
		limit := func(what string, most uint64, work func() error) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := work()
			runtime.ReadMemStats(&after)
			if each := (after.TotalAlloc - before.TotalAlloc) / n; err != nil || each > most {
				t.Errorf("%s of %s: %d bytes for each item, %v", what, c.ml, each, err)
			}
		}
		var stored []byte
		first, second := newArena(), newArena()
		limit("reading", 16+c.most+12, func() error { return jsonmap.ReadArgs(first, types, text, values) })
		limit("storing", c.most+24, func() error { stored = state.AppendValues(nil, first, types, values); return nil })
		limit("loading", 16+c.most+8, func() error { return state.ReadValues(second, types, stored, values) })
		if again, err := jsonmap.Append(nil, second, ml, values[0], len(text)); err != nil || string(again) != string(text) {
			t.Errorf("%s came back as %.40s, %v", c.ml, again, err)
		}
	}
}
