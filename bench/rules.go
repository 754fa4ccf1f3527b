package main

import (
	"fmt"
	"strings"
)

// An order is what every rule is given.
type order struct {
	Amount  int            `expr:"amount" cel:"amount"`
	Country string         `expr:"country" cel:"country"`
	VIP     bool           `expr:"vip" cel:"vip"`
	Age     int            `expr:"age" cel:"age"`
	Items   []item         `expr:"items" cel:"items"`
	Stock   map[string]int `expr:"stock" cel:"stock"`
}

type item struct {
	SKU      string `expr:"sku" cel:"sku"`
	Cents    int    `expr:"cents" cel:"cents"`
	Quantity int    `expr:"quantity" cel:"quantity"`
}

type price struct {
	Total    int
	Discount int
}

func sampleOrder() *order {
	o := &order{Amount: 12_500, Country: "DE", Age: 34, Items: make([]item, 1000), Stock: map[string]int{}}
	for i := range o.Items {
		o.Items[i] = item{SKU: "part-0042", Cents: 100 + i, Quantity: 1 + i%3}
		o.Stock[fmt.Sprint("part-", i)] = i
	}
	return o
}

// vatRate is the host function.
func vatRate(country string) int {
	if country == "DE" {
		return 19
	}
	return 20
}

// A rule is one decision, written in each language. It answers true for the sample, or else wantPrice.
type rule struct {
	name             string
	tarry, expr, cel string
	priced           bool
	few              bool                        // the order has 5 items
	untyped          func(*order) map[string]any // what every engine is given, if not the struct
}

var wantPrice = price{Total: 11_875, Discount: 625}

// Every rule declares the items, whether or not it reads them.
const ruleTypes = `type item = { sku : string; cents : int; quantity : int }
type order = { amount : int; country : string; vip : bool; age : int; items : item list }
`

var fourFields = rule{
	name:  "four fields",
	tarry: `let main o = o.amount > 10_000 && o.country = "DE" && (o.vip || o.age >= 21)`,
	expr:  `amount > 10000 && country == "DE" && (vip || age >= 21)`,
	cel:   `amount > 10000 && country == "DE" && (vip || age >= 21)`,
}

var allItems = rule{
	name:  "all of 1,000 items",
	tarry: `let main o = List.for_all (fun i -> i.cents * i.quantity < 5000) o.items`,
	expr:  `all(items, .cents * .quantity < 5000)`,
	cel:   `items.all(i, i.cents * i.quantity < 5000)`,
}

var counting = rule{
	name:  "counting among 1,000 items",
	tarry: `let main o = List.length (List.filter (fun i -> i.quantity > 2) o.items) = 333`,
	expr:  `count(items, .quantity > 2) == 333`,
	cel:   `size(items.filter(i, i.quantity > 2)) == 333`,
}

var pipeline = rule{
	name: "filtering and mapping 5 items", few: true,
	tarry: `let main o =
  o.items |> List.filter (fun i -> i.quantity > 1) |> List.map (fun i -> i.cents * i.quantity) |> List.for_all (fun n -> n < 5000)`,
	expr: `items | filter(.quantity > 1) | map(.cents * .quantity) | all(# < 5000)`,
	cel:  `items.filter(i, i.quantity > 1).map(i, i.cents * i.quantity).all(n, n < 5000)`,
}

// codes lists the pairs of letters from AA on.
func codes(separator string) string {
	quoted := make([]string, 200)
	for i := range quoted {
		quoted[i] = fmt.Sprintf(`"%c%c"`, 'A'+i/26, 'A'+i%26)
	}
	return strings.Join(quoted, separator)
}

// order returns what the rule is given.
func (r rule) order() *order {
	o := sampleOrder()
	if r.few {
		o.Items = o.Items[:5]
	}
	return o
}

func (r rule) given(name string, untyped func(*order) map[string]any) rule {
	r.name, r.untyped = name, untyped
	return r
}

// fieldsOf returns an order as a map of Go values.
func fieldsOf(o *order) map[string]any {
	return map[string]any{"amount": o.Amount, "country": o.Country, "vip": o.VIP, "age": o.Age, "items": o.Items, "stock": o.Stock}
}

// decoded returns an order's items as encoding/json would decode them.
func decoded(o *order) map[string]any {
	var items []any
	for _, i := range o.Items {
		items = append(items, map[string]any{"sku": i.SKU, "cents": float64(i.Cents), "quantity": float64(i.Quantity)})
	}
	return map[string]any{"items": items}
}

var rules = []rule{
	fourFields,
	allItems,
	{
		name:  "the first of 1,000 items",
		tarry: `let main o = match o.items with i :: _ -> i.cents < 5000 | [] -> false`,
		expr:  `len(items) > 0 && items[0].cents < 5000`,
		cel:   `size(items) > 0 && items[0].cents < 5000`,
	},
	{
		name:  "a search that ends at the 10th of 1,000",
		tarry: `let main o = List.exists (fun i -> i.cents = 109) o.items`,
		expr:  `any(items, .cents == 109)`,
		cel:   `items.exists(i, i.cents == 109)`,
	},
	{
		name: "returning a struct",
		tarry: `type price = { total : int; discount : int }
let main o = let discount = if o.vip then 2000 else 625 in { total = o.amount - discount; discount }`,
		expr:   `let discount = vip ? 2000 : 625; {total: amount - discount, discount: discount}`,
		cel:    `{"total": amount - (vip ? 2000 : 625), "discount": vip ? 2000 : 625}`,
		priced: true,
	},
	{
		name: "calling a host function",
		tarry: `external vat_rate : string -> int = "vat_rate" [@@pure]
let main o = o.amount * vat_rate o.country > 200_000`,
		expr: `amount * vat_rate(country) > 200000`,
		cel:  `amount * vat_rate(country) > 200000`,
	},
	{
		name:  "one of eight countries",
		tarry: `let main o = List.mem o.country ["AT"; "BE"; "DK"; "ES"; "DE"; "FR"; "IT"; "NL"]`,
		expr:  `country in ["AT", "BE", "DK", "ES", "DE", "FR", "IT", "NL"]`,
		cel:   `country in ["AT", "BE", "DK", "ES", "DE", "FR", "IT", "NL"]`,
	},
	{
		name:  "one of 200 codes",
		tarry: `let main o = List.mem o.country [` + codes("; ") + `]`,
		expr:  `country in [` + codes(", ") + `]`,
		cel:   `country in [` + codes(", ") + `]`,
	},
	{
		name:  "a prefix, on 1,000 items",
		tarry: `let main o = List.for_all (fun i -> String.starts_with ~prefix:"part-" i.sku) o.items`,
		expr:  `all(items, .sku startsWith "part-")`,
		cel:   `items.all(i, i.sku.startsWith("part-"))`,
	},
	{
		name:  "a score in floats",
		tarry: `let main o = float o.amount *. 0.015 +. float o.age *. 2.5 > 250.`,
		expr:  `float(amount) * 0.015 + float(age) * 2.5 > 250.0`,
		cel:   `double(amount) * 0.015 + double(age) * 2.5 > 250.0`,
	},
	{
		name: "a look-up in a table",
		tarry: `module Table = Map.Make (String)
let rates = Table.of_list ["AT", 20; "BE", 21; "DE", 19; "FR", 20; "IT", 22; "NL", 21]
let main o = o.amount * Table.find o.country rates > 200_000`,
		expr: `amount * {AT: 20, BE: 21, DE: 19, FR: 20, IT: 22, NL: 21}[country] > 200000`,
		cel:  `amount * {"AT": 20, "BE": 21, "DE": 19, "FR": 20, "IT": 22, "NL": 21}[country] > 200000`,
	},
	{
		name: "one of 1,000 entries of a Go map",
		tarry: `module Table = Map.Make (String)
type stocked = { stock : int Table.t }
let main o = Table.find "part-42" o.stock > 0`,
		expr: `stock["part-42"] > 0`,
		cel:  `stock["part-42"] > 0`,
	},
	{
		name:  "ignoring case",
		tarry: `let main o = String.lowercase_ascii o.country = "de"`,
		expr:  `lower(country) == "de"`,
		cel:   `country.lowerAscii() == "de"`,
	},
	{
		name:  "a regular expression",
		tarry: `let main o = Regex.matches "^(AT|CH|DE)$" o.country`,
		expr:  `country matches "^(AT|CH|DE)$"`,
		cel:   `country.matches("^(AT|CH|DE)$")`,
	},
	counting,
	{
		name:  "building a string",
		tarry: `let main o = o.country ^ "-" ^ string_of_int o.age = "DE-34"`,
		expr:  `country + "-" + string(age) == "DE-34"`,
		cel:   `country + "-" + string(age) == "DE-34"`,
	},
	{
		name:  "building a list from 1,000 items",
		tarry: `let main o = List.hd (List.map (fun i -> i.cents * 2) o.items) = 200`,
		expr:  `let doubled = map(items, .cents * 2); doubled[0] == 200`,
		cel:   `items.map(i, i.cents * 2)[0] == 200`,
	},
	{
		name:  "rounding",
		tarry: `let main o = Float.round (float o.amount *. 0.19) = 2375.`,
		expr:  `round(amount * 0.19) == 2375`,
		cel:   `math.round(double(amount) * 0.19) == 2375.0`,
	},
	{
		name:  "splitting a string, and reading a number",
		tarry: `let main o = int_of_string (List.nth (String.split_on_char '-' (List.hd o.items).sku) 1) = 42`,
		expr:  `int(split(items[0].sku, "-")[1]) == 42`,
		cel:   `int(items[0].sku.split("-")[1]) == 42`,
	},
	pipeline,
	{
		name: "joining 5 items", few: true,
		tarry: `let main o = String.concat "," (List.map (fun i -> i.sku) o.items) <> ""`,
		expr:  `join(map(items, .sku), ",") != ""`,
		cel:   `items.map(i, i.sku).join(",") != ""`,
	},
	{
		name: "sorting 5 items", few: true,
		tarry: `let main o = List.hd (List.sort compare (List.map (fun i -> i.cents mod 3) o.items)) = 0`,
		expr:  `sort(map(items, .cents % 3))[0] == 0`,
		cel:   `items.map(i, i.cents % 3).sort()[0] == 0`,
	},
	{
		name: "summing 5 items by plain recursion", few: true,
		tarry: `let rec sum = function [] -> 0 | i :: rest -> i.cents + sum rest
let main o = sum o.items = 510`,
		expr: `sum(items, .cents) == 510`,
		cel:  `items[0].cents + items[1].cents + items[2].cents + items[3].cents + items[4].cents == 510`, // it has no fold
	},
	fourFields.given("four fields of a `map[string]any`", fieldsOf),
	allItems.given("all of 1,000 structs in a `map[string]any`", fieldsOf),
	allItems.given("all of 1,000 items of decoded JSON", decoded),
	pipeline.given("filtering and mapping 5 items of decoded JSON", decoded),
	counting.given("counting among 1,000 items of decoded JSON", decoded),
}

// tenLines is the rule whose compilation is timed.
var tenLines = rule{
	name: "ten lines",
	tarry: `let main o =
  let shipping = if o.country = "DE" then 490 else if o.country = "FR" then 690 else 1490 in
  let discount =
    if o.vip then o.amount / 10
    else if o.age < 25 then o.amount / 20
    else 0 in
  let bulky = List.exists (fun i -> i.quantity > 10) o.items in
  let dear = List.exists (fun i -> i.cents > 100_000) o.items in
  if dear && not o.vip then false
  else o.amount - discount + shipping + (if bulky then 900 else 0) < 50_000`,
	expr: `let shipping = country == "DE" ? 490 : country == "FR" ? 690 : 1490;
let discount = vip ? int(amount / 10) : age < 25 ? int(amount / 20) : 0;
let bulky = any(items, .quantity > 10);
let dear = any(items, .cents > 100000);
dear && !vip ? false : amount - discount + shipping + (bulky ? 900 : 0) < 50000`,
	cel: `items.exists(i, i.cents > 100000) && !vip ? false :
amount - (vip ? amount / 10 : age < 25 ? amount / 20 : 0) + (country == "DE" ? 490 : country == "FR" ? 690 : 1490) +
(items.exists(i, i.quantity > 10) ? 900 : 0) < 50000`,
}
