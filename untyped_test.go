package tarry_test

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarry/tarry"
)

type object = map[string]any

// maybeText is null in JSON unless it is valid.
type maybeText sql.NullString

func (m maybeText) MarshalJSON() ([]byte, error) {
	if !m.Valid {
		return []byte("null"), nil
	}
	return json.Marshal(m.String)
}

const customer = "type customer = { customer_id : int; nickname : string option; line_2 : int option } "

func TestInterfacesAreReadByWhatTheyHold(t *testing.T) {
	const bare = `{"customer_id":1,"nickname":null,"line_2":null}`
	for _, c := range []struct {
		ml   string
		in   any
		want string
	}{
		{"int list", []any{1, int64(2), 3.0, uint8(4), new(5), json.Number("6"), 1e18}, "[1,2,3,4,5,6,1000000000000000000]"},
		{"Json.t", object{"n": json.Number("1.5")}, `{"n":1.5}`},
		{"float list", []any{1, 2.5, float32(3)}, "[1.0,2.5,3.0]"},
		{"string option list", []any{nil, "a", (*string)(nil), new("b"), maybeText{}, maybeText{"c", true}}, `[null,"a",null,"b",null,"c"]`},
		{"int option option list", []any{nil, object{"Some": nil}, object{"Some": 1}}, `[null,{"Some":null},{"Some":1}]`},
		{"payment list", []any{"Cash", object{"Split": []any{1, 2}}, payment{Cash: true}}, `["Cash",{"Split":[1,2]},"Cash"]`},
		{"basket", object{"items": []item{{"a", 5, "toy"}}}, `{"items":[{"sku":"a","unit_price":5,"type":"toy"}]}`},
		{"Time.span list", []any{"1h", time.Minute}, `["1h","1m"]`},
		{"int Names.t list", []any{object{"a": 1.0}, map[string]int{"b": 2}, object(nil)}, `[{"a":1},{"b":2},{}]`},
		{"customer", object{"customerId": 1, "other": t.Name}, bare},
		{"customer", object{"customerID": 1, "nickname": nil, "nicknames": 2}, bare},
		{"customer", object{"customer_id": 1, "customerId": 2}, bare},
		{"customer", object{"customer_id": 1, "line2": 3}, `{"customer_id":1,"nickname":null,"line_2":3}`},
		{"customer", struct {
			ID int `json:"customer_id"`
		}{1}, bare},
	} {
		if got, err := call[json.RawMessage](t, customer+identity(c.ml), c.in); string(got) != c.want {
			t.Errorf("%s from %v: got %s, %v; want %s", c.ml, c.in, got, err, c.want)
		}
	}
}

func TestWrongContentsOfInterfaces(t *testing.T) {
	ring := object{}
	ring["next"] = ring
	for _, c := range []struct {
		ml   string
		in   any
		want string
	}{
		{"basket", object{"items": []any{object{"sku": "a", "unit_price": 1.5}}}, "at items[0].unit_price: expected an int, found the number 1.5"},
		{"basket", object{"items": nil}, "at items: expected an array, found null"},
		{"basket", object{"item": 1, "itemz": 2}, `the key "items" is missing; is "item" a misspelling of it?`},
		{"basket", object(nil), `the key "items" is missing`},
		{"customer", object{"customer_id": "1"}, `expected an int, found the string "1"`},
		{"customer", object{"customer_id": 1, "nickname": json.Number("12")}, "expected a string, found the number 12"},
		{"customer", object{"customer_id": true}, "expected an int, found true"},
		{"customer", object{"customer_id": 1e19}, "expected an int that fits in 64 bits"},
		{"customer", object{"customer_id": 1, "nickName": "a"}, `the key "nickName" is unknown; did you mean "nickname"?`},
		{"chain", ring, "cyclic"},
	} {
		_, err := call[any](t, customer+identity(c.ml), c.in)
		refused(t, err, c.want)
	}
}

func TestResultsAsInterfaces(t *testing.T) {
	for body, want := range map[string]any{
		`n > 0`: true,
		`{ customer_id = n; nickname = (if n > 0 then Some "a" else None); line_2 = None }`: object{
			"customer_id": int64(1), "nickname": "a", "line_2": nil,
		},
		`[Some (float n); None]`:   []any{1.0, nil},
		`[|Gold|], Card "v", 'c'`:  []any{[]any{"Gold"}, object{"Card": "v"}, "c"},
		`{ items = [] }`:           object{"items": []any{}},
		`Some (Some n), Some None`: []any{object{"Some": int64(1)}, object{"Some": nil}},
	} {
		got, err := call[any](t, declarations+customer+"let main (n : int) = "+body, 1)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v; want %#v", body, got, err, want)
		}
	}
}

func TestAnInterfaceMayPointToAnother(t *testing.T) {
	f := bind[any, int](t, "let main s = String.length s", tarry.Options{})
	for _, in := range []any{"ab", new(any("ab")), "ab"} {
		if got, err := f.Call(t.Context(), in); got != 2 {
			t.Errorf("%T: got %d, %v", in, got, err)
		}
	}
}

func TestInterfacesMayHoldOtherTypesInEachCall(t *testing.T) {
	f := bind[object, int](t, declarations+"let main b = List.fold_left (fun n i -> n + i.unit_price) 0 b.items", tarry.Options{})
	forms := []any{
		[]item{{UnitPrice: 3}}, []*item{{UnitPrice: 3}}, &[]item{{UnitPrice: 3}}, []any{item{UnitPrice: 1}, &item{UnitPrice: 2}},
		[]any{object{"unitPrice": 3.0}}, []object{{"unit_price": int8(3)}}, json.RawMessage(`[{"sku":"","type":"","unit_price":3}]`),
	}
	var group sync.WaitGroup
	for first := range forms {
		group.Go(func() {
			for i := range 50 {
				items := forms[(first+i/3)%len(forms)]
				if got, err := f.Call(t.Context(), object{"items": items}); got != 3 {
					t.Errorf("%T: got %d, %v", items, got, err)
				}
			}
		})
	}
	group.Wait()
}

// In place nothing is copied, so a string that no machine would accept shows where a call ran.
func TestOneOddCallDoesNotSpoilTheRest(t *testing.T) {
	f := bind[object, int](t, declarations+`let main b = match b.items with [_; i] -> String.length i.sku | _ -> 0`, tarry.Options{})
	usual := object{"items": []item{{}}}
	for _, in := range []object{usual, usual, {"items": []*item{{}}}, usual, usual, usual} {
		if _, err := f.Call(t.Context(), in); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := f.Call(t.Context(), object{"items": []item{{SKU: strings.Repeat("x", 17<<20)}}}); err != nil {
		t.Error(err)
	}
}
