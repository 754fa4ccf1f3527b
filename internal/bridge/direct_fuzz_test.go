package bridge_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A generator writes random expressions over an order, with the variables in scope by type.
type generator struct {
	*rand.Rand
	scope map[string][]string
	names int
}

// In a form, <T> is an expression of type T, and <+T> binds a new variable for the rest of the form.
var forms = map[string][]string{
	"int": {
		"o.a", "o.small", "2", "o.first.cents", "<int> + <int>", "<int> - <int>", "<int> mod 5", "max <int> <int>",
		"String.length <string>", "<item>.cents", "fst <pair>", "snd <pair>", "List.length <items>", "rate <string> <int>",
		"Option.value <option> ~default:<int>", "try o.numbers.(<int>) with _ -> <int>",
		"Names.find <string> o.counts", "List.hd <ints>", "worth <items> <option>", "raise (Found <int>)",
		"fst squares.(<int> land 3)", "match <found> with None -> <int> | Some <+item> -> <int>",
		"List.fold_left (fun a n -> (3 * a) land 255 + n) 0 <ints>", "Option.value (int_of_string_opt <string>) ~default:<int>",
		"<pairs> |> List.fold_left (fun <+int> <+pair> -> <int>) 0", "<rows> |> List.fold_left (fun <+int> <+ints> -> <int>) 0",
	},
	"pairs": {
		"[]", "<pair> :: <pairs>", "<ints> |> List.map (fun <+int> -> <pair>)", "List.rev <pairs>", "<pairs> @ <pairs>",
		"<pairs> |> List.filter (fun <+pair> -> <bool>)", "List.combine <ints> <ints>",
	},
	"rows": {
		"[]", "<ints> :: <rows>", "<items> |> List.map (fun <+item> -> <ints>)", "<rows> |> List.rev_map (fun <+ints> -> <ints>)",
		"<rows> |> List.filter (fun <+ints> -> <bool>)",
	},
	"ints": {
		"[]", "List.concat <rows>", "List.map fst <pairs>", "<items> |> List.concat_map (fun <+item> -> <ints>)",
		"<items> |> List.map (fun <+item> -> <option>) |> List.filter_map Fun.id",
		"<ints> |> List.partition (fun n -> n > 2) |> fun (<+ints>, <+ints>) -> <ints>",
		"<int> :: <ints>", "<ints> @ <ints>", "List.rev <ints>", "List.rev_append <ints> <ints>", "List.take 2 <ints>",
		"<items> |> List.map (fun <+item> -> <int>)", "<ints> |> List.filter_map (fun <+int> -> <option>)",
		"List.init (o.small land 3) (fun <+int> -> <int>)", "List.map String.length (String.split_on_char 'b' <string>)",
		"List.map String.length (words <string>)", "List.map snd (<items> |> List.rev_map (fun <+item> -> <pair>))", "match <ints> with [] -> <ints> | <+int> :: <+ints> -> <ints>",
	},
	"bool": {
		"o.flag", "true", "<int> < <int>", "<int> >= 2", "<int> = <int>", "<string> = <string>", "<string> <= <string>", "<item>.gift",
		"<bool> && <bool>", "<bool> || <bool>", "not <bool>", "<tier> = <tier>", "List.mem <string> banned",
		`List.mem <string> ["a"; "b"; "c"; "1"; "2"; "ab"; "Ab"]`, "List.mem <int> [1; 2; 3; 5; 8; 13; 21]",
		"<items> |> List.exists (fun <+item> -> <bool>)", "Numbers.mem <int> primes", "String.starts_with ~prefix:<string> <string>",
	},
	"string": {
		"o.name", "o.other", `"ab"`, "<item>.sku", "<string> ^ <string>", "string_of_int <int>", `Printf.sprintf "%*d%.1f" <int> <int> o.ratio`, "String.capitalize_ascii <string>", `Regex.replace "[a1]" ~by:<string> <string>`,
		"String.concat <string> (<ints> |> List.map (fun <+int> -> <string>))",
	},
	"found": {
		"None", "Some <item>", "Names.find_opt <string> catalog", "Names.find_opt <string> o.stock",
		"<items> |> List.find_opt (fun <+item> -> <bool>)",
	},
	"tier":   {"o.tier", "Gold", "Basic"},
	"pair":   {"(o.a, 1)", "(<int>, <int>)"},
	"option": {"o.coupon", "None", "Some <int>", "List.assoc_opt <tier> rates", "String.index_opt <string> 'b'"},
	"item":   {"o.first", "o.first", "{ <item> with cents = <int> }"},
	"items": {
		"o.items", "o.items", "[<item>; <item>]", "match <items> with [] -> o.items | _ :: <+items> -> <items>",
		"<items> |> List.filter (fun <+item> -> <bool>)", "<items> |> List.map (fun <+item> -> <item>)", "List.rev <items>",
		"<item> :: <items>",
	},
}

var formsOfAnyType = []string{
	"if <bool> then <T> else <T>",
	"<U> |> fun <+U> -> <T>",
	"try <T> with Not_found -> <T> | Found <+int> -> <T>",
	"match <option> with None -> <T> | Some <+int> -> <T>",
	"match o.payment with Cash -> <T> | Split _ -> <T> | Card <+string> -> <T>",
	"match <tier> with Gold | Basic when <bool> -> <T> | _ -> <T>",
	"(<T>, <items>) |> fun (first, all) -> List.fold_left (fun <+T> <+item> -> <T>) first all",
	"(<T>, <T>) |> fun (x, y) -> let rec go n <+T> <+T> = if n <= 0 then <T> else go (n - 1) <T> <T> in go o.small x y",
	"(<T>, <U>, <U>) |> fun z -> List.fold_left (fun (<+T>, <+U>, y) <+item> -> (<T>, y, <U>)) z o.items |> fun (x, _, _) -> x",
	"match <U> with exception Found _ -> <T> | <+U> -> <T>",
	"if <bool> then raise Not_found else <T>",
}

func (g *generator) expression(ml string, depth int) string {
	form := pick(g.Rand, forms[ml]...)
	switch {
	case len(g.scope[ml]) > 0 && (depth <= 0 || g.IntN(5) == 0):
		return pick(g.Rand, g.scope[ml]...)
	case depth <= 0:
		form = forms[ml][0]
	case g.IntN(3) == 0:
		other := pick(g.Rand, "int", "bool", "string", "tier", "pair", "option", "item", "items", "found", "ints", "pairs", "rows")
		form = strings.NewReplacer("T>", ml+">", "U>", other+">").Replace(pick(g.Rand, formsOfAnyType...))
	}
	outer := maps.Clone(g.scope)
	defer func() { g.scope = outer }()
	return "(" + hole.ReplaceAllStringFunc(form, func(text string) string {
		ml, binds := strings.CutPrefix(strings.Trim(text, "<>"), "+")
		if !binds {
			return g.expression(ml, depth-1)
		}
		g.names++
		name := fmt.Sprint("v", g.names)
		g.scope[ml] = append(slices.Clip(g.scope[ml]), name)
		return name
	}) + ")"
}

var hole = regexp.MustCompile(`<\+?[a-z]+>`)

func FuzzInPlaceAgreesWithTheMachine(f *testing.F) {
	for seed := range uint64(150) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), scope: map[string][]string{}}
		compare[struct {
			N    int
			Text string
		}](t, g.expression("int", 4)+", "+g.expression("string", 2), 24, asStruct)
		compare[[]int](t, "("+g.expression("ints", 3)+" : int list)", 16, asStruct)
		compare[[][]int](t, "("+g.expression("rows", 3)+" : int list list)", 16, asGoValues)
		if body := g.expression(pick(g.Rand, "int", "string", "found", "option", "item", "tier", "pair"), 3); seed%2 == 0 {
			compare[any](t, body, 16, asGoValues)
		} else {
			compare[any](t, body, 16, asDecodedJSON)
		}
	})
}
