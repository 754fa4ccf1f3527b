package tarry_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry"
)

func compile(t testing.TB, source string, options tarry.Options) *tarry.Program {
	t.Helper()
	program, err := tarry.Compile(t.Context(), "test.ml", []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func bind[In, Out any](t testing.TB, source string, options tarry.Options) *tarry.Func[In, Out] {
	t.Helper()
	f, err := tarry.Bind[In, Out](compile(t, source, options), "main")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// call compiles source, binds its main and calls it.
func call[Out, In any](t testing.TB, source string, in In) (out Out, err error) {
	t.Helper()
	f, err := tarry.Bind[In, Out](compile(t, source, tarry.Options{Unbounded: true}), "main")
	if err != nil {
		return out, err
	}
	return f.Call(t.Context(), in)
}

const declarations = `
module Names = Map.Make (String)
module Numbers = Set.Make (Int)
module Grid = Map.Make (struct type t = int * int let compare a b = compare b a end)
type tier = Basic | Gold
type payment = Cash | Card of string | Split of int * int | Voucher of { code : string }
type item = { sku : string; unit_price : int; kind : string [@key "type"] }
type basket = { items : item list }
type chain = { next : chain option }
type tree = { branches : tree list }
`

// identity is a program that returns its argument, of this type.
func identity(ml string) string { return declarations + "let main (x : " + ml + ") = x" }

type (
	tier    string
	pair    struct{ A, B int }
	payment struct {
		Cash    bool
		Card    *string
		Split   *pair
		Voucher *struct{ Code string }
	}
	item struct {
		SKU       string
		UnitPrice int32
		Sort      string `json:"type,omitempty"`
	}
	basket struct{ Items []item }
	chain  struct{ Next *chain }
	tree   struct{ Branches []tree }
)

// money has a form as text.
type money struct{ digits string }

func (m money) MarshalText() ([]byte, error) { return []byte(m.digits), nil }

func (m *money) UnmarshalText(text []byte) error {
	m.digits = string(text)
	return nil
}

// crosses checks that in has this JSON within the program, and that it comes back unchanged.
func crosses[T any](t *testing.T, ml string, in T, inside string) {
	t.Helper()
	if got, err := call[json.RawMessage](t, identity(ml), in); string(got) != inside {
		t.Errorf("%s from %T: got %s, %v; want %s", ml, in, got, err, inside)
	}
	if got, err := call[T](t, identity(ml), in); err != nil || !reflect.DeepEqual(got, in) {
		t.Errorf("%s and back: got %#v, %v; want %#v", ml, got, err, in)
	}
}

func TestValuesCross(t *testing.T) {
	type widths struct {
		A int8
		B int16
		C int32
		D int64
		E uint8
		F uint16
		G uint32
		H uint64
	}
	crosses(t, "int * int * int * int * int * int * int * int",
		widths{-128, -32768, math.MinInt32, math.MinInt64, 255, 65535, math.MaxUint32, math.MaxInt64},
		"[-128,-32768,-2147483648,-9223372036854775808,255,65535,4294967295,9223372036854775807]")
	crosses(t, "float array", []float32{1.5, -2}, "[1.5,-2.0]")
	crosses(t, "float * float", [2]float64{0.1, 3}, "[0.1,3.0]")
	crosses(t, "bool list", [2]bool{true, false}, "[true,false]")
	crosses(t, "char list", []rune("ab"), `["a","b"]`)
	crosses(t, "string", []byte("é"), `"é"`)
	crosses(t, "unit", struct{}{}, "null")
	crosses(t, "int list list", [][]int{{1, 2}, {}, {3}}, "[[1,2],[],[3]]")
	crosses(t, "int option option list", []**int{nil, new(*int), new(new(5))}, `[null,{"Some":null},{"Some":5}]`)
	crosses(t, "tier list", []tier{"Gold", "Basic"}, `["Gold","Basic"]`)
	crosses(t, "payment list",
		[]payment{{Cash: true}, {Card: new("visa")}, {Split: &pair{1, 2}}, {Voucher: &struct{ Code string }{"v"}}},
		`["Cash",{"Card":"visa"},{"Split":[1,2]},{"Voucher":{"code":"v"}}]`)
	crosses(t, "(int, string) result", struct {
		Ok    *int
		Error *string
	}{Error: new("no")}, `{"Error":"no"}`)
	crosses(t, "basket", &basket{[]item{{"a", 5, "toy"}}}, `{"items":[{"sku":"a","unit_price":5,"type":"toy"}]}`)
	crosses(t, "chain", chain{&chain{}}, `{"next":{"next":null}}`)
	crosses(t, "int list Names.t", map[string][]int{"b": {1}, "a": {2, 3}}, `{"a":[2,3],"b":[1]}`)
	crosses(t, "bool Grid.t", map[pair]bool{{1, 2}: true, {2, 1}: false}, "[[[2,1],false],[[1,2],true]]")
	crosses(t, "Numbers.t", map[int]struct{}{3: {}, -1: {}}, "[-1,3]")
	crosses(t, "Numbers.t", []int{1, 2}, "[1,2]")
	crosses(t, "Time.span", 90*time.Minute, `"1h30m"`)
	crosses(t, "Time.t", time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC), `"2030-01-02T03:04:05.000006Z"`)
	crosses(t, "Decimal.t list", []string{"-0.50", "12"}, `["-0.50","12"]`)
	crosses(t, "Decimal.t", json.Number("9007199254740993.10"), `"9007199254740993.10"`)
	crosses(t, "Decimal.t", money{"1.25"}, `"1.25"`)
	crosses(t, "string", time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), `"2030-01-02T03:04:05Z"`)
	crosses(t, "string list", []netip.Addr{netip.MustParseAddr("192.0.2.1")}, `["192.0.2.1"]`)
	crosses(t, "tier", json.RawMessage(`"Gold"`), `"Gold"`)
	crosses(t, "item", map[string]any{"sku": "a", "unit_price": int64(1<<53 + 1), "type": ""},
		`{"sku":"a","unit_price":9007199254740993,"type":""}`)
	crosses[any](t, "Json.t", []any{int64(1), 1.5, nil, "s"}, `[1,1.5,null,"s"]`)
	crosses(t, "Json.t", struct{ Wait time.Duration }{time.Second}, `{"Wait":"1s"}`)
}

func TestEmbeddedAndHiddenFields(t *testing.T) {
	type base struct{ SKU, Type string }
	type product struct {
		base
		SKU       string
		UnitPrice int `json:"unitPrice"`
	}
	got, err := call[json.RawMessage](t, identity("item"), product{base{"hidden", "toy"}, "outer", 5})
	if want := `{"sku":"outer","unit_price":5,"type":"toy"}`; string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	type account struct {
		Token  string `json:"-"`
		secret string
	}
	for _, name := range []string{"token", "secret"} {
		_, err := call[string](t, fmt.Sprintf("type t = { %s : string } let main t = t.%[1]s", name), account{"a", "b"})
		refused(t, err, name+": tarry_test.account has no exported field")
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*tarry.ValueError](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got  %T: %[1]v\nwant %s", err, want)
	}
}

// refuses checks that in cannot be given as a value of this type, or that it cannot come back as an Out.
func refuses[Out, In any](t *testing.T, ml string, in In, want string) {
	t.Helper()
	_, err := call[Out](t, identity(ml), in)
	refused(t, err, want)
}

func TestTypesThatDoNotMatch(t *testing.T) {
	type wrongItem struct{ SKU, UnitPrice, Type string }
	refuses[any](t, "basket", struct{ Items []wrongItem }{},
		`the argument of "main", at items.unit_price: the program has int here, which needs an integer in Go, `+
			`not string (the field UnitPrice of tarry_test.wrongItem)`)
	refuses[string](t, "int", 1, `the result of "main": the program has int here`)
	refuses[any](t, "Decimal.t", 1.5, "needs a string, a json.Number or an encoding.TextMarshaler in Go, not float64")
	refuses[any](t, "int option", 1, "needs a pointer")
	refuses[any](t, "payment", "Cash", "needs a struct with a field for each case")
	refuses[any](t, "tier", struct{ Basic, Gold int }{}, "at Basic: a case with no argument needs a bool")
	refuses[any](t, "int * int * int", pair{}, "3 values here")
	refuses[any](t, "chain", struct{ Next, NEXT *chain }{}, "both Next and NEXT")
	refuses[any](t, "int list", make(chan int), "not chan int")
}

func TestValuesThatDoNotFit(t *testing.T) {
	refuses[any](t, "int list", []uint64{1, math.MaxUint64}, "at [1]: 18446744073709551615 is too large")
	refuses[[]int8](t, "int list", []int{1, 128}, `the result of "main", at [1]: 128 does not fit in int8`)
	refuses[uint](t, "int", -1, "-1 does not fit in uint")
	refuses[float32](t, "float", 1e300, "does not fit in float32")
	refuses[[3]int](t, "int list", []int{1}, "1 elements do not fit")
	refuses[time.Duration](t, "Time.span", json.RawMessage(`"3000000h"`), "292 years")
	refuses[any](t, "Decimal.t list", []string{"1,5"}, `at [0]: expected a decimal such as "12.50"`)
	refuses[any](t, "char", '€', "is not a char")
	refuses[any](t, "tier Names.t", map[string]tier{"ann": "gold"}, `at ann: expected "Basic" or "Gold", found`)
	refuses[any](t, "payment", payment{}, "found no field")
	refuses[any](t, "payment", payment{Cash: true, Card: new("")}, "both Cash and Card")
	refuses[any](t, "basket", (*basket)(nil), "found a nil pointer")
	refuses[any](t, "basket", json.RawMessage("{"), "invalid JSON at line 1")
	refuses[any](t, "Json.t", []string{"\xff"}, "invalid UTF-8")
	refuses[map[any]bool](t, "bool Grid.t", map[pair]bool{{}: true}, "cannot be a key")
}

func TestCyclicAndOversizedValues(t *testing.T) {
	ring := new(chain)
	ring.Next = ring
	refuses[any](t, "chain", ring, "cyclic")
	refuses[any](t, "Json.t", ring, "cycle")
	branches := make([]tree, 1)
	branches[0].Branches = branches
	refuses[any](t, "tree", branches[0], "cyclic")

	refuses[any](t, "string", strings.Repeat("x", 16<<20+1), "too large: the limit is 16777216 bytes")
	refuses[any](t, "Json.t", []string{strings.Repeat("x", 16<<20)}, "too large")
	_, err := call[[]string](t, "let main n = let s = String.make n 'x' in List.init 100 (fun _ -> s)", 1<<20)
	refused(t, err, "too large")
}

func TestSeveralArguments(t *testing.T) {
	const source = "let main text times = String.concat \"\" (List.init times (fun _ -> text))"
	type arguments struct {
		Text  string
		Times int
	}
	if got, err := call[string](t, source, arguments{"ab", 2}); got != "abab" {
		t.Errorf("from a struct: %q, %v", got, err)
	}
	if got, err := call[string](t, source, []any{"ab", 2}); got != "abab" {
		t.Errorf("from a slice: %q, %v", got, err)
	}
	if got, err := call[int](t, "let main = 6 * 7", struct{}{}); got != 42 {
		t.Errorf("from nothing: %d, %v", got, err)
	}
}

// A field that is copied shows itself here, since its value does not fit.
func TestOnlyWhatCanBeReadIsCopied(t *testing.T) {
	type inner struct{ Big uint64 }
	type outer struct {
		N     int
		Inner inner
		Many  []inner
	}
	const types = `type inner = { big : int } type outer = { n : int; inner : inner; many : inner list }
		exception Bad of outer let other o = o.inner.big `
	in := outer{7, inner{math.MaxUint64}, []inner{{math.MaxUint64}}}
	for body, copied := range map[string]bool{
		"o.n":                              false,
		"o.n + List.length o.many - 1":     false,
		"if o.n > 9 then other o else o.n": true,
		"String.length (Json.to_string (Json.encode o))": true,
		"if o = { o with n = 1 } then 1 else 2":          true,
		"o.inner":                                        true,
		"if o.n > 9 then raise (Bad o) else 1":           true,
	} {
		prelude := types
		if !strings.Contains(body, "Bad") {
			prelude = strings.Replace(types, "exception Bad of outer", "", 1)
		}
		got, err := call[json.RawMessage](t, prelude+"let main (o : outer) = "+body, in) // which is never made in place
		if copied {
			refused(t, err, "too large for an int")
		} else if string(got) != "7" {
			t.Errorf("%s: got %s, %v", body, got, err)
		}
	}
}

func TestDecimalOverflowIsAFault(t *testing.T) {
	for body, cause := range map[string]tarry.Cause{
		"x + x": tarry.DecimalOverflow, "x * x": tarry.DecimalOverflow, "round ~places:1 Up x": tarry.DecimalOverflow,
		"of_int (to_int Down x)": tarry.Overflow,
	} {
		_, err := call[string](t, "let main x = Decimal.(try "+body+" with _ -> zero)", json.RawMessage("9e37"))
		if fault, ok := errors.AsType[*tarry.Fault](err); !ok || fault.Cause != cause {
			t.Errorf("%s: got %v", body, err)
		}
	}
}
