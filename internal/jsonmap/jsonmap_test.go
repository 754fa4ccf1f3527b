package jsonmap_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

const declarations = `
module Names = Map.Make (String)
module Numbers = Map.Make (Int)
module Tags = Set.Make (String)
module Backwards = Map.Make (struct type t = string let compare a b = compare b a end)
module Grid = Map.Make (struct type t = int * int let compare a b = compare b a end)
type line = { part_no : int; label : string [@key "type"]; remark : string option; memo : int option }
type address = { line_1 : string; raw_html_body : string }
type basket = { lines : line list }
type shape = Dot | Circle of float | Box of int * int | Text of { font_size : int }
type tree = Leaf | Node of tree
`

func typeOf(t testing.TB, expression string) *core.Type {
	return compiletest.Type(t, declarations, expression)
}

func rewrite(t *core.Type, text string) (string, error) {
	h := state.NewArena(1 << 30)
	v, err := jsonmap.Read(h, t, []byte(text))
	if err != nil {
		return "", err
	}
	out, err := jsonmap.Append(nil, h, t, v, state.MaxMessage)
	return string(out), err
}

// Each case is an input and what it is written back as: "=" for itself, and "!" before an error.
var forms = map[string][][2]string{
	"int": {
		{"-9223372036854775808", "="}, {"9223372036854775807", "="}, {"-0", "0"}, {"\ufeff 7\r\n", "7"},
		{"9223372036854775808", "!expected an int that fits in 64 bits, found the number 9223372036854775808"},
		{"18446744073709551617", "!expected an int that fits in 64 bits, found the number 18446744073709551617"},
		{"2.5", "!expected an int, found the number 2.5"},
		{`"7"`, `!expected an int, found the string "7"`},
		{"", "!invalid JSON at line 1, column 1: the text ends too soon"},
		{"1\n 2", "!invalid JSON at line 2, column 2: more text follows the value"},
	},
	"float": {
		{"6", "6.0"}, {"-0", "-0.0"}, {"0.1", "="}, {"1e21", "1e+21"}, {"5e-324", "="},
		{"1e999", "!expected a number within the range of a float, found the number 1e999"},
		{"NaN", "!invalid JSON at line 1, column 1: invalid character 'N' at start of value"},
	},
	"string": {
		{`"\u00e9\ud83d\ude00<\u0001"`, `"é😀<\u0001"`},
		{`"\ud83d"`, "!invalid JSON at line 1, column 2: invalid surrogate pair `\\ud83d\"` in string"},
		{"\"é\xff\"", "!invalid JSON at line 1, column 3: invalid UTF-8"},
		{"null", "!expected a string, found null"},
	},
	"char * bool * unit": {
		{`["a",true,null]`, "="},
		{`["é",true,null]`, `![0]: expected a char (a string of one ASCII letter), found the string "é"`},
		{`["a",true]`, "!expected an array of 3 elements, found one of 2"},
		{`["a",true,null,[1]]`, "!expected an array of 3 elements, found one of 4"},
	},
	"int array list": {
		{"[[],[1,2]]", "="}, {"[[1],[2,{}]]", "![1][1]: expected an int, found an object"},
		{"[[1,]]", "!invalid JSON at line 1, column 4: invalid character ',' at start of value"},
		{"[[1", "!invalid JSON at line 1, column 4: the text ends too soon"},
	},
	"int option option list": {
		{`[null,{"Some":null},{"Some":1}]`, "="},
		{`[1]`, `![0]: expected null or {"Some": ...}, found the number 1`},
	},
	"unit option * Json.t option": {{`[{"Some":null},{"Some":null}]`, "="}},
	"line": {
		{`{"x":[{}],"type":"a","partNo":1,"x":2}`, `{"part_no":1,"type":"a","remark":null,"memo":null}`},
		{`{"part_no":1,"type":"a","remark":"r","remarks":1,"meme":1}`, `{"part_no":1,"type":"a","remark":"r","memo":null}`},
		{`{"part_no":1,"type":"a","remarks":"r"}`, `!the key "remarks" is unknown; did you mean "remark"?`},
		{`{"part_no":1,"type":"a","remrak":"r"}`, `!the key "remrak" is unknown; did you mean "remark"?`},
		{`{"part_no":1,"partNO":2}`, `!partNO: the field "part_no" is given twice, by duplicate keys`},
		{`{"part_no":1,"label":"a"}`, `!the key "type" is missing`},
		{`{"partNu":1}`, `!the key "part_no" is missing; is "partNu" a misspelling of it?`},
	},
	"address": {{`{"line1":"a","rawHTMLBody":"b"}`, `{"line_1":"a","raw_html_body":"b"}`}},
	"basket": {
		{`{"lines":[{"part_no":1,"type":"a"},{"part_no":"x"}]}`, `!lines[1].part_no: expected an int, found the string "x"`},
	},
	"shape list": {
		{`["Dot",{"Circle":1.5},{"Box":[1,2]},{"Text":{"font_size":9}}]`, "="},
		{`["Circle"]`, `![0]: expected {"Circle": ...}, found the string "Circle"`},
		{`[{"Dot":null}]`, `![0]: expected "Dot", which has no argument, found an object`},
		{`[{"Circle":1,"Dot":2}]`, `![0]: expected {"Circle": ...} alone, found the key "Dot" too`},
		{`[{"Text":{"fontSize":true}}]`, `![0].Text.fontSize: expected an int, found true`},
		{`["dot"]`, `![0]: expected "Dot", {"Circle": ...}, {"Box": ...} or {"Text": ...}, found the unknown case "dot"; ` +
			`did you mean "Dot"?`},
	},
	"(int, string) result": {{`{"Error":"no"}`, "="}},
	"int Names.t": {
		{`{"b":1,"":2,"aB":3}`, `{"":2,"aB":3,"b":1}`},
		{`{"a":1,"b":2,"\u0061":3}`, `!duplicate key: "a" appears twice`},
		{`{"a b":"1"}`, `!["a b"]: expected an int, found the string "1"`},
	},
	"bool Numbers.t": {
		{"[[2,true],[-1,false]]", "[[-1,false],[2,true]]"},
		{"[[2,true],[2,false]]", "![1]: duplicate key: 2 appears twice"},
	},
	"int Backwards.t": {{`{"b":1,"c":2,"a":3}`, "="}, {`{"b":1,"b":2}`, `!duplicate key: "b" appears twice`}},
	"int Grid.t": {
		{"[[[2,1],0],[[1,2],0]]", "="}, {"[[[1,2],0],[[1, 2],1]]", "![1]: duplicate key: (1, 2) appears twice"},
	},
	"Tags.t": {{`["b","a","b"]`, `["a","b"]`}},
	"Time.span list": {
		{`["1h30m","0s","-1.5s","250ms","0.001ms","2562047788h54.775807s"]`, "="},
		{`["90m","1.5h","2d","1000us"]`, `["1h30m","1h30m","48h","1ms"]`},
		{`["5"]`, `![0]: expected a span of whole microseconds, such as "1h30m", found the string "5"`},
		{`["0.5us"]`, `![0]: expected a span of whole microseconds, such as "1h30m", found the string "0.5us"`},
		{`["2562047789h"]`, `![0]: expected a span of whole microseconds, such as "1h30m", found the string "2562047789h"`},
	},
	"Json.t": {
		{`{"b":[1,1.0,null,true,"s",9007199254740993],"a":{}}`, "="},
		{"100000000000000000000", "100000000000000000000.0"},
		{"18446744073709551615", "!expected an integer that fits in 64 bits, found the number 18446744073709551615"},
		{`[{"k":1,"k":2}]`, `![0].k: duplicate key: "k" appears twice`},
	},
}

func TestForms(t *testing.T) {
	for expression, cases := range forms {
		ml := typeOf(t, expression)
		for _, c := range cases {
			got, err := rewrite(ml, c[0])
			if err != nil {
				got = "!" + err.Error()
			} else if got == c[0] {
				got = "="
			}
			if got != c[1] {
				t.Errorf("%s from %s:\n got %s\nwant %s", expression, c[0], got, c[1])
			}
		}
	}
}

func TestWhatHasNoFormIsRefused(t *testing.T) {
	h, floats, object := state.NewArena(1<<20), typeOf(t, "float list"), typeOf(t, "Json.t")
	members := object.Cases[core.JSONObject].Fields[0].Type
	member := h.Construct(members.Args[0], 0, []state.Word{state.NewText(h, "k"), h.Construct(object, core.JSONNull, nil)})
	twice := state.NewList(h, members, []state.Word{member, member})
	for _, c := range []struct {
		ml   *core.Type
		v    state.Word
		want string
	}{
		{floats, state.NewList(h, floats, []state.Word{0, math.Float64bits(math.NaN())}), "[1]: the float nan"},
		{core.FloatType, math.Float64bits(math.Inf(-1)), "infinity"},
		{core.StringType, state.NewText(h, "a\xff"), `"a\xff" is not valid UTF-8`},
		{core.CharType, 200, "not valid UTF-8"},
		{object, h.Construct(object, core.JSONObject, []state.Word{twice}), "appears twice"},
	} {
		out, err := jsonmap.Append([]byte("kept"), h, c.ml, c.v, 100)
		if string(out) != "kept" || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %q, %v; want %s", out, err, c.want)
		}
	}
}

func TestInstants(t *testing.T) {
	instant := &core.Type{Kind: core.TupleKind, Role: core.InstantRole, Fields: []core.Field{{Type: core.IntType}}}
	got, err := rewrite(instant, `"2030-01-31T10:00:00.5+01:00"`)
	if want := `"2030-01-31T09:00:00.5Z"`; got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestSeveralArguments(t *testing.T) {
	all := []*core.Type{core.IntType, core.StringType}
	for count, text := range []string{"null", "1", `[1,"a"]`} {
		h, values := state.NewArena(1<<20), make([]state.Word, count)
		if err := jsonmap.ReadArgs(h, all[:count], []byte(text), values); err != nil {
			t.Fatal(err)
		}
		if got, err := jsonmap.AppendArgs(nil, h, all[:count], values, len(text)); string(got) != text {
			t.Errorf("got %s, %v; want %s", got, err, text)
		}
		if _, err := jsonmap.AppendArgs(nil, h, all[:count], values, len(text)-1); !errors.Is(err, jsonmap.ErrTooLarge) {
			t.Errorf("one byte past the limit: %v", err)
		}
	}
	err := jsonmap.ReadArgs(state.NewArena(0), all, make([]byte, state.MaxMessage+1), nil)
	if !errors.Is(err, jsonmap.ErrTooLarge) {
		t.Errorf("oversized input: %v", err)
	}
}

func TestDepthIsLimited(t *testing.T) {
	tree := typeOf(t, "tree")
	nested := func(depth int) string {
		return strings.Repeat(`{"Node":`, depth) + `"Leaf"` + strings.Repeat("}", depth)
	}
	for _, ml := range []*core.Type{tree, typeOf(t, "Json.t")} {
		if _, err := rewrite(ml, nested(jsonmap.MaxDepth)); err != nil {
			t.Errorf("at the limit: %v", err)
		}
		if _, err := rewrite(ml, nested(jsonmap.MaxDepth+1)); !strings.Contains(fmt.Sprint(err), "nested too deeply") {
			t.Errorf("past the limit: %v", err)
		}
	}
	h := state.NewArena(1 << 30)
	v := h.Construct(tree, 0, nil)
	for range 100 * jsonmap.MaxDepth {
		v = h.Construct(tree, 1, []state.Word{v})
	}
	_, err := jsonmap.Append(nil, h, tree, v, state.MaxMessage)
	if text := fmt.Sprint(err); !strings.Contains(text, "nested too deeply") || len(text) > 300 {
		t.Errorf("writing: %v", err)
	}
}

func TestUnfoldingIsMeasuredExactly(t *testing.T) {
	h, tree := state.NewArena(1<<20), typeOf(t, "Json.t")
	list := tree.Cases[core.JSONList].Fields[0].Type
	v, size := h.Construct(tree, core.JSONString, []state.Word{state.NewText(h, strings.Repeat("\n", 499))}), 1000
	double := func(times int) {
		for range times {
			v, size = h.Construct(tree, core.JSONList, []state.Word{state.NewList(h, list, []state.Word{v, v})}), 2*size+3
		}
	}
	double(15)
	if text, err := jsonmap.Append([]byte("> "), h, tree, v, size); len(text) != 2+size || string(text[:3]) != "> [" {
		t.Errorf("got %d bytes and %v, want %d", len(text), err, 2+size)
	}
	if _, err := jsonmap.Append(nil, h, tree, v, size-1); !errors.Is(err, jsonmap.ErrTooLarge) {
		t.Errorf("one byte too many: got %v", err)
	}
	double(60)
	if _, err := jsonmap.Append(nil, h, tree, v, math.MaxInt); !errors.Is(err, jsonmap.ErrTooLarge) {
		t.Errorf("more than any memory: got %v", err)
	}
}

func TestLongInput(t *testing.T) {
	list, text := typeOf(t, "int list"), "["+strings.Repeat("1,", 200_000)+"1]"
	if got, err := rewrite(list, text); got != text {
		t.Errorf("a long list changed: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := jsonmap.ReadContext(ctx, state.NewArena(1<<30), list, []byte(text)); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	err := state.NewArena(1000).Build(func(h state.Heap) error {
		_, err := jsonmap.Read(h, list, []byte(text))
		return err
	})
	if fault, ok := errors.AsType[*state.Fault](err); !ok || fault.Cause != state.MemoryLimit {
		t.Errorf("in a small heap: %v", err)
	}
}

// FuzzRead checks that only JSON is accepted, and that what is written from it is a fixed point.
func FuzzRead(f *testing.F) {
	var types []*core.Type
	for expression, cases := range forms {
		types = append(types, typeOf(f, expression))
		for _, c := range cases {
			f.Add(c[0])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, ml := range types {
			once, err := rewrite(ml, text)
			if err != nil {
				if _, ok := errors.AsType[*jsonmap.Error](err); !ok {
					t.Fatalf("%s: an error of type %T: %v", ml, err, err)
				}
				continue
			}
			twice, err := rewrite(ml, once)
			if twice != once || !json.Valid([]byte(strings.TrimPrefix(text, "\ufeff"))) {
				t.Fatalf("%s: %s, then %s, %v", ml, once, twice, err)
			}
		}
	})
}

func BenchmarkAgainstEncodingJSON(b *testing.B) {
	type line struct {
		PartNo int     `json:"part_no"`
		Label  string  `json:"type"`
		Remark *string `json:"remark"`
		Memo   *int    `json:"memo"`
	}
	lines := make([]line, 1000)
	for i := range lines {
		lines[i] = line{PartNo: i, Label: fmt.Sprint("part ", i), Memo: &i}
	}
	text, _ := json.Marshal(lines)
	ml, h := typeOf(b, "line list"), state.NewArena(1<<30)
	v, _ := jsonmap.Read(h, ml, text)
	for _, c := range []struct {
		name string
		run  func() error
	}{
		{"Read", func() error { _, err := jsonmap.Read(state.NewArena(1<<30), ml, text); return err }},
		{"Unmarshal", func() error { return json.Unmarshal(text, new([]line)) }},
		{"Append", func() error { _, err := jsonmap.Append(text[:0], h, ml, v, len(text)); return err }},
		{"Marshal", func() error { _, err := json.Marshal(lines); return err }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if err := c.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
