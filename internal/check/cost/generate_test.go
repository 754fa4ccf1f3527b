package cost_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A generator writes well-typed programs with no regard to whether they end. Each recursive call has arbitrary
// arguments, though it leans towards the parts of a parameter, so many programs lie just either side of a bound.
//
// A type is a letter, and a form is text in which <x> stands for any expression of type x.
type generator struct {
	*rand.Rand
	scope     []variable
	callable  []signature
	own       []signature // the recursive group being written
	names     int
	recursion int // the recursive calls that it may still write
}

type variable struct {
	name string
	typ  byte
	part bool // it came from taking something apart
}

type signature struct {
	name   string
	params []byte
	result byte
}

const preamble = `type tree = Leaf | Node of tree * string * tree
type card = { label : string; count : int; marks : int list }
exception Carry of int list
module M = Map.Make (String)
external ask : string -> int list = "ask"
external poll : int -> bool = "poll"
`

var typeNames = map[byte]string{
	'i': "int", 'b': "bool", 's': "string", 'l': "int list", 'w': "string list", 'g': "int list list", 't': "tree",
	'r': "card", 'p': "(int list * string)", 'o': "int list option", 'a': "string array", 'm': "int list M.t",
	'f': "(int list -> int list)", 'd': "int", 'n': "int list", 'e': "(int * int list) list",
}

// The plain types, each as often as it should be chosen.
const plainTypes = "iiisslllllwwgttrpoamb"

var constants = map[byte][]string{
	'i': {"0", "1", "2", "7", "(-1)"}, 'b': {"true", "false"}, 's': {`""`, `"a"`, `"1,2"`}, 'l': {"[]", "[ 3 ]", "[ 1; 2 ]"},
	'w': {"[]", `[ "x" ]`}, 'g': {"[]", "[ [ 1 ] ]"}, 't': {"Leaf"}, 'r': {`{ label = "c"; count = 2; marks = [] }`},
	'p': {`([], "")`}, 'o': {"None"}, 'a': {"[||]"}, 'm': {"M.empty"}, 'f': {"List.rev", "Fun.id"},
}

// In a form, (x:t) binds a variable of type t for the rest of that form, and (x^t) binds a part of something.
var forms = map[byte][]string{
	'i': {"(<i> + <i>)", "(<i> - 1)", "(<i> - <i>)", "(<i> + 1)", "(<i> / 2)", "(<i> mod 5)", "(2 * <i>)", "(<i> * <i>)",
		"(min <i> <i>)", "(max <i> 0)", "(abs <i>)", "(List.length <l>)", "(String.length <s>)", "(Array.length <a>)",
		"(M.cardinal <m>)", "<r>.count", "(List.hd <l>)", "(int_of_string <s>)", "(compare <t> <t>)", "(100 / <i>)",
		"(String.index <s> ',')", "(let start = <i> and xs = <l> in List.fold_left (fun (x:i) (y:i) -> <i>) start xs)"},
	'b': {"(<i> < <i>)", "(<i> <= 0)", "(<i> = <i>)", "(<i> <> 0)", "(<i> >= <i>)", "(<b> && <b>)", "(<b> || <b>)", "(<l> = [])",
		"(<s> = <s>)", "(<g> < <g>)", "(<t> = <t>)", "(M.mem <s> <m>)", "(List.mem <s> <w>)", "(poll <i>)",
		"(<l> |> List.exists (fun (x:i) -> <b>))"},
	's': {"(<s> ^ <s>)", "(string_of_int <i>)", "(String.concat <s> <w>)", "(String.sub <s> <i> <i>)", "(String.make <i> 'x')",
		"(let s = <s> in String.sub s 1 (String.length s - 1))", "(String.trim <s>)", "(String.escaped <s>)", "<r>.label",
		"(snd <p>)", "<a>.(<i>)", `(Printf.sprintf "%s:%*d" <s> <i> <i>)`, "(Json.to_string (Json.encode <t>))",
		"(let start = <s> and xs = <w> in List.fold_left (fun (x:s) (y:s) -> <s>) start xs)"},
	'l': {"(<i> :: <l>)", "(<i> :: <l>)", "(<l> @ <l>)", "(List.rev <l>)", "(List.tl <l>)", "(List.concat <g>)", "<r>.marks",
		"(fst <p>)", "(<f> <l>)", "(ask <s>)", "(M.find <s> <m>)", "(List.sort compare <l>)", "(List.drop <i> <l>)",
		"(List.init <i> (fun (x:i) -> <i>))", "(<l> |> List.map (fun (x:i) -> <i>))", "(<l> |> List.filter (fun (x:i) -> <b>))",
		"(<l> |> List.concat_map (fun (x:i) -> <l>))", "(Option.value <o> ~default:<l>)",
		"(let start = <l> and xs = <l> in List.fold_left (fun (x:l) (y:i) -> <l>) start xs)"},
	'w': {"(<s> :: <w>)", "(<w> @ <w>)", "(String.split_on_char ',' <s>)", "(Array.to_list <a>)", "(List.sort_uniq compare <w>)",
		"(<w> |> List.map (fun (x:s) -> <s>))", "(List.map fst (M.bindings <m>))", "(<l> |> List.map (fun (x:i) -> <s>))"},
	'g': {"(<l> :: <g>)", "(<g> @ <g>)", "(<g> |> List.map (fun (x:l) -> <l>))", "(List.map snd (M.bindings <m>))",
		"(<l> |> List.map (fun (x:i) -> <l>))"},
	't': {"(Node (<t>, <s>, <t>))", "(Node (<t>, <s>, Leaf))",
		"(let start = <t> and xs = <l> in List.fold_left (fun (x:t) (y:i) -> <t>) start xs)"},
	'r': {"{ <r> with label = <s> }", "{ <r> with count = <i> }", "{ <r> with marks = <l> }"},
	'p': {"(<l>, <s>)"},
	'o': {"(Some <l>)", "(M.find_opt <s> <m>)", "(List.nth_opt <g> <i>)"},
	'a': {"(Array.of_list <w>)", "(Array.make <i> <s>)", "(Array.append <a> <a>)", "(<a> |> Array.map (fun (x:s) -> <s>))"},
	'm': {"(M.add <s> <l> <m>)", "(M.remove <s> <m>)", "(M.union (fun _ a b -> Some (a @ b)) <m> <m>)",
		"(let key = <s> and m = <m> in match M.find_opt key m with None -> M.add key <l> m | Some (x^l) -> M.add key <l> m)"},
	'f': {"(fun (x:l) -> <l>)", "(let f = <f> and g = <f> in fun xs -> f (g xs))"},
}

// These forms have any type, for which ? stands. The first few take a value apart.
var anyForms = []string{
	"(match <l> with [] -> <?> | (x^i) :: (y^l) -> <?>)",
	"(match <w> with [] -> <?> | (x^s) :: (y^w) -> <?>)",
	"(match <g> with [] -> <?> | (x^l) :: (y^g) -> <?>)",
	"(match <t> with Leaf -> <?> | Node ((x^t), (y^s), (z^t)) -> <?>)",
	"(match <l> with [] | [ _ ] -> <?> | (x^i) :: (y^i) :: (z^l) -> <?>)",
	"(match <o> with None -> <?> | Some (x^l) -> <?>)",
	"(let xs = <l> in let (x^l), (y^l) = List.partition (fun n -> n > 2) xs in <?>)",
	"(if <b> then <?> else <?>)", "(if <b> then <?> else <?>)",
	"(try <?> with Failure _ | Invalid_argument _ | Not_found | Division_by_zero -> <?> | Carry (x:l) -> <?>)",
	"(if <b> then raise (Carry <l>) else <?>)",
	"(print_string <s>; <?>)",
	"((<l> |> List.iter (fun n -> print_int n)); <?>)",
}

// These begin a recursive function, with $ for the parameter that it is most likely to go down.
var openings = map[byte][]string{
	'i': {"if $ <= 0 then <?> else let (x^i) = $ - 1 in <!>", "if $ < 2 then <?> else let (x^i) = $ / 2 in <!>",
		"if $ >= <i> then <?> else let (x^i) = $ + 1 in <!>", "if $ = 0 then <?> else let (x^i) = $ - 1 in <!>"},
	's': {`if $ = "" then <?> else let (x^s) = String.sub $ 1 (String.length $ - 1) in <!>`},
	'l': {"match $ with [] -> <?> | (x^i) :: (y^l) -> <!>"},
	'w': {"match $ with [] -> <?> | (x^s) :: (y^w) -> <!>"},
	'g': {"match $ with [] -> <?> | (x^l) :: (y^g) -> <!>"},
	't': {"match $ with Leaf -> <?> | Node ((x^t), (y^s), (z^t)) -> <!>"},
	'b': {"if poll 0 then <?> else <!>"},
}

var slot = regexp.MustCompile(`<[a-z?!]>|\([xyz][:^][a-z]\)`)

func pick[T any](g *generator, choices []T) T { return choices[g.IntN(len(choices))] }

func (g *generator) bind(typ byte, part bool) string {
	g.names++
	g.scope = append(g.scope, variable{fmt.Sprint("v", g.names), typ, part})
	return g.scope[len(g.scope)-1].name
}

func (g *generator) expand(form string, typ byte, depth int) string {
	outer := len(g.scope)
	defer func() { g.scope = g.scope[:outer] }()
	return slot.ReplaceAllStringFunc(form, func(s string) string {
		switch s[1] {
		case '?':
			return g.expr(typ, depth-1)
		case '!':
			g.recursion = 1 + g.IntN(3)/2
			callee := pick(g, g.own)
			call := g.call(callee, 2, true)
			if callee.result == typ && g.IntN(3) == 0 {
				return call
			}
			return "let " + g.bind(callee.result, true) + " = " + call + " in " + g.expr(typ, depth-1)
		case 'x', 'y', 'z':
			return "(" + g.bind(s[3], s[2] == '^') + " : " + typeNames[s[3]] + ")"
		}
		return g.expr(s[1], depth-1-g.IntN(2))
	})
}

// atom prefers a variable, and the latest part above all if it is to go down.
func (g *generator) atom(typ byte, descend bool) string {
	var names []string
	for _, v := range slices.Backward(g.scope) {
		if v.typ == typ && v.part && descend && g.IntN(4) > 0 {
			return v.name
		} else if v.typ == typ {
			names = append(names, v.name)
		}
	}
	if len(names) == 0 || g.IntN(8) == 0 {
		names = constants[typ]
	}
	return pick(g, names)
}

func (g *generator) call(f signature, depth int, recursive bool) string {
	text := "(" + f.name
	if recursive {
		g.recursion--
	}
	for i, param := range f.params {
		if recursive && i == 0 && g.IntN(6) > 0 {
			text += " " + g.atom(param, true)
		} else {
			text += " " + g.expr(param, depth-1)
		}
	}
	return text + ")"
}

func (g *generator) expr(typ byte, depth int) string {
	returns := func(f signature) bool { return f.result != typ }
	own, others := slices.DeleteFunc(slices.Clone(g.own), returns), slices.DeleteFunc(slices.Clone(g.callable), returns)
	switch roll := g.IntN(10); {
	case depth <= 0 || roll < 2:
		return g.atom(typ, g.IntN(2) == 0)
	case roll < 5 && g.recursion > 0 && len(own) > 0:
		return g.call(pick(g, own), depth, true)
	case roll < 5 && len(others) > 0:
		return g.call(pick(g, others), depth, false)
	case roll < 8:
		return g.expand(pick(g, forms[typ]), typ, depth)
	case roll < 9:
		return g.expand(pick(g, anyForms), typ, depth)
	}
	return g.let(pick(g, []byte(plainTypes+"f")), typ, depth)
}

func (g *generator) let(bound, typ byte, depth int) string {
	value := g.expr(bound, depth-1)
	defer func() { g.scope = g.scope[:len(g.scope)-1] }()
	return "(let " + g.bind(bound, false) + " = " + value + " in " + g.expr(typ, depth-1) + ")"
}

func (g *generator) header(f signature) string {
	g.scope, g.recursion = nil, 0
	text := f.name
	for _, param := range f.params {
		text += " (" + g.bind(param, false) + " : " + typeNames[param] + ")"
	}
	return text + " : " + typeNames[f.result] + " =\n  "
}

// generate returns a program, and the types of its main's parameters.
func generate(seed uint64) (source string, params []byte) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	if seed%5 == 4 {
		return variant(g.Rand)
	}
	plain := func() byte { return pick(g, []byte(plainTypes)) }
	source = preamble
	for range 1 + g.IntN(3) {
		g.own = nil
		for i := range 1 + g.IntN(5)/4 {
			f := signature{fmt.Sprint("f", len(g.callable)+i), []byte{pick(g, []byte("iisllllwgttb"))}, plain()}
			for range g.IntN(3) {
				f.params = append(f.params, pick(g, []byte{f.result, f.result, plain(), plain(), 'f'}))
			}
			g.own = append(g.own, f)
		}
		for i, f := range g.own {
			source += [...]string{"let rec ", "and "}[i] + g.header(f)
			source += g.expand(strings.ReplaceAll(pick(g, openings[f.params[0]]), "$", g.scope[0].name), f.result, 3) + "\n"
		}
		g.callable = append(g.callable, g.own...)
	}
	last := g.callable[len(g.callable)-1]
	main := signature{"main", append(slices.DeleteFunc(slices.Clone(last.params), func(t byte) bool { return t == 'f' }), plain()), plain()}
	if g.IntN(2) == 0 {
		main.result = last.result
	}
	g.own = nil
	source += "let " + g.header(main)
	call := g.call(last, 1+g.IntN(2), false)
	return source + "let " + g.bind(last.result, true) + " = " + call + " in " + g.expr(main.result, 2) + "\n", main.params
}

// input returns JSON for a value of about that size, which is as lopsided or as uniform as chance has it.
func input(random *rand.Rand, typ byte, size int) string {
	items := func(item func() string) string {
		texts := make([]string, size)
		for i := range texts {
			if texts[i] = item(); i > 0 && size%2 == 0 {
				texts[i] = texts[0]
			}
		}
		return strings.Join(texts, ",")
	}
	part := func(typ byte) string { return input(random, typ, []int{0, 1, 3, size}[random.IntN(4)]) }
	switch typ {
	case 'i':
		return fmt.Sprint([]int{size, size, 3 * size, -size, 1 << (size % 63)}[random.IntN(5)])
	case 'd': // small enough to meet another
		return fmt.Sprint(random.IntN(2*size+1) - size/2)
	case 'n':
		return "[" + items(func() string { return input(random, 'd', size) }) + "]"
	case 'e':
		edges := make([]string, size)
		for from := range edges {
			edges[from] = fmt.Sprintf("[%d, %s]", from, input(random, 'n', size|1))
		}
		return "[" + strings.Join(edges, ",") + "]"
	case 'b':
		return fmt.Sprint(random.IntN(2) == 0)
	case 's':
		return `"` + strings.Repeat([]string{"a", ",", `\u0001`, " ", "7"}[random.IntN(5)], size) + `"`
	case 'l':
		return "[" + items(func() string { return part('i') }) + "]"
	case 'w', 'a':
		return "[" + items(func() string { return part('s') }) + "]"
	case 'g':
		return "[" + items(func() string { return part('l') }) + "]"
	case 'r':
		return fmt.Sprintf(`{"label": %s, "count": %s, "marks": %s}`, part('s'), part('i'), part('l'))
	case 'p':
		return "[" + part('l') + "," + part('s') + "]"
	case 'o':
		return []string{"null", input(random, 'l', size)}[min(size, 1)]
	case 'm':
		return fmt.Sprintf(`{"": %s, "a": %s, "1,2": %s}`, part('l'), part('l'), part('l'))
	}
	if size == 0 {
		return `"Leaf"`
	}
	left := []int{0, size / 2, size - 1}[random.IntN(3)]
	return fmt.Sprintf(`{"Node": [%s, %s, %s]}`, input(random, 't', left), part('s'), input(random, 't', size-1-left))
}
