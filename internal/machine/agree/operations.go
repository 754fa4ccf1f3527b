package agree

import (
	"strings"
	"sync"
)

// An operation is a piece of source with a $ for each operand.
type operation struct {
	format string
	params []*typ
	result *typ
	flow   bool
}

// The tables have a line for each operation: its format, and after " ::: " the types of its operands and its result,
// in prefix notation. In them, fn2 is a function of two arguments, and key and map or set are the module M's.

const commonTable = `
($ + $) mod 100003 ::: int int int
($ - $) mod 100003 ::: int int int
($ * $) mod 100003 ::: int int int
$ / $ ::: int int int
$ mod $ ::: int int int
$ / 4 + $ mod 8 ::: int int int
- $ ::: int int
$ land $ ::: int int int
$ lor $ ::: int int int
$ lxor $ ::: int int int
$ asr small $ ::: int int int
(small $) lsl (small $) ::: int int int
compare $ $ ::: e e int
Char.code $ ::: char int
String.length $ ::: string int
List.length $ ::: list a int
Array.length $ ::: array a int
int_of_string $ ::: string int
let x = $ in if Float.abs x < 1e5 then truncate x else 0 ::: float int
$ +. $ ::: float float float
$ -. $ ::: float float float
$ *. $ ::: float float float
$ /. $ ::: float float float
-. $ ::: float float
sqrt $ ::: float float
floor $ ::: float float
Float.rem $ $ ::: float float float
float_of_int $ ::: int float
$ = $ ::: e e bool
$ <> $ ::: e e bool
$ < $ ::: e e bool
$ >= $ ::: e e bool
$ < $ ::: int int bool
$ <= $ ::: int int bool
$ > $ ::: float float bool
$ = $ ::: string string bool
not $ ::: bool bool
List.mem $ $ ::: e list e bool
List.exists $ $ ::: fn a bool list a bool
String.contains $ $ ::: string char bool
Char.chr ($ land 255) ::: int char
Char.uppercase_ascii $ ::: char char
$.[small $] ::: string int char
$ ^ $ ::: string string string
string_of_int $ ::: int string
String.concat $ $ ::: string list string string
String.sub $ (small $) (small $) ::: string int int string
String.make (small $) $ ::: int char string
String.map $ $ ::: fn char char string string
String.uppercase_ascii $ ::: string string
String.trim $ ::: string string
Printf.sprintf "%d:%s:%c" $ $ $ ::: int string char string
Printf.sprintf "%5d|%-4s|%03d|%b" $ $ $ $ ::: int string int bool string
Printf.sprintf "%.2f" (float_of_int $ /. 7.) ::: int string
String.split_on_char $ $ ::: char string list string
String.index_opt $ $ ::: string char option int
int_of_string_opt $ ::: string option int
$ :: $ ::: a list a list a
$ @ $ ::: list a list a list a
List.rev $ ::: list a list a
List.tl $ ::: list a list a
List.init (small $) $ ::: int fn int a list a
List.map $ $ ::: fn b a list b list a
List.mapi $ $ ::: fn2 int b a list b list a
List.filter $ $ ::: fn a bool list a list a
List.filter_map $ $ ::: fn b option a list b list a
List.concat_map $ $ ::: fn b list a list b list a
List.stable_sort compare $ ::: list e list e
List.stable_sort (fun (p, _) (q, _) -> compare q p) $ ::: list pair e a list pair e a
List.combine $ $ ::: list a list b list pair a b
List.partition $ $ ::: fn a bool list a pair list a list a
List.find_opt $ $ ::: fn a bool list a option a
List.assoc_opt $ $ ::: e list pair e a option a
List.iter $ $ ::: fn a unit list a unit
List.hd $ ::: list a a
List.fold_left $ $ $ ::: fn2 a b a a list b a
List.fold_right $ $ $ ::: fn2 b a a list b a a
Array.to_list $ ::: array a list a
Array.of_list $ ::: list a array a
Array.init (small $) $ ::: int fn int a array a
Array.make (small $) $ ::: int a array a
Array.map $ $ ::: fn b a array b array a
Array.append $ $ ::: array a array a array a
Array.fold_left $ $ $ ::: fn2 a b a a array b a
$.(small $ / 2) ::: array a int a
Option.map $ $ ::: fn b a option b option a
Option.value $ ~default:$ ::: option a a a
let* y = $ in $ y ::: option b fn b option a option a
match (match $ with Some y -> Ok y | None -> Error $) with Ok y | Error y -> y ::: option a a a
fst $ ::: pair a b a
snd $ ::: pair b a a
min $ $ ::: e e e
max $ $ ::: e e e
ignore $ ::: a unit
$ $ ::: fn b a b a
$ $ $ ::: fn2 b int a b int a
$ |> $ ::: b fn b a a
$ >> $ ::: fn a int fn int b fn a b
iterate (small $) $ $ ::: int fn a a a a
map_then $ $ $ ::: fn b int fn list int a list b a
fold_tree $ $ (List.fold_right insert $ Leaf) ::: fn2 a e a a list e a
choose ~left:$ $ ::: a a a
choose ~first:$ ~left:$ $ ::: bool a a a
if $ then failwith $ ::: bool string unit
`

// wholeTable has what OCaml lacks, or does otherwise.
const wholeTable = `
$ + $ ::: int int int
$ - $ ::: int int int
$ * $ ::: int int int
$ + 1 ::: int int
$ * 3 - 2 ::: int int
abs $ ::: int int
Int.wrapping_add $ $ ::: int int int
Int.wrapping_mul $ $ ::: int int int
$ lsr $ ::: int int int
$ && $ ::: bool bool bool
$ || $ ::: bool bool bool
$ && $ || not $ ::: bool bool bool bool
$ ** $ ::: float float float
string_of_float $ ::: float string
Printf.sprintf "%x %+.3e %8.3g" $ $ $ ::: int float float string
List.sort $ $ ::: fn2 a a int list a list a
match Json.decode (Json.encode $) with Ok y -> y | Error _ -> $ ::: e e e
Debug.log $ ::: string unit
`

const mapTable = `
M.add $ $ $ ::: key a map a map a
M.remove $ $ ::: key map a map a
M.update $ $ $ ::: key fn option a option a map a map a
M.map $ $ ::: fn b a map b map a
M.filter $ $ ::: fn2 key a bool map a map a
M.union (fun _ y _ -> Some y) $ $ ::: map a map a map a
let f = $ in List.fold_left (fun m i -> M.add (key_M (i * 37 mod 101)) (f i) m) M.empty (List.init 90 Fun.id) ::: fn int a map a
List.fold_left (fun m i -> M.remove (key_M i) m) $ (List.init 70 Fun.id) ::: map a map a
M.find $ $ ::: key map a a
M.find_opt $ $ ::: key map a option a
M.mem $ $ ::: key map a bool
M.cardinal $ ::: map a int
M.fold $ $ $ ::: fn key fn2 b a a map b a a
M.min_binding_opt $ ::: map a option pair key a
`

const setTable = `
M.add $ $ ::: key set set
M.remove $ $ ::: key set set
M.union $ $ ::: set set set
M.inter $ $ ::: set set set
M.diff $ $ ::: set set set
M.of_list $ ::: list key set
M.of_list (List.init (20 * small $) key_M) ::: int set
M.mem $ $ ::: key set bool
M.subset $ $ ::: set set bool
M.elements $ ::: set list key
M.fold $ $ $ ::: fn2 key a a set a a
`

var (
	commonOperations = sync.OnceValue(func() []operation { return parseTable(commonTable, nil) })
	wholeOperations  = sync.OnceValue(func() []operation { return parseTable(wholeTable, nil) })
)

func (g *generator) library() []operation {
	operations := append([]operation(nil), commonOperations()...)
	if !g.portable {
		operations = append(operations, wholeOperations()...)
	}
	return operations
}

// A module is an application of Map.Make or Set.Make.
type module struct {
	name string
	key  *typ
	set  *typ // or nil
}

func (g *generator) declareModule() {
	m := &module{name: g.fresh("M")}
	keys := []*typ{intType, intType, stringType, floatType, tupleOf(intType, stringType)}
	choice := g.IntN(len(keys))
	m.key = keys[choice]
	g.item("let key_%s i = %s", m.name, []string{"i", "i * 5 - 9", "string_of_int i", "float_of_int i /. 2. +. 1.",
		"(i mod 3, string_of_int i)"}[choice])
	order := pick(g, "compare = compare", "compare = compare", "compare a b = compare b a",
		"compare a b = compare [ b ] [ a ]") // the compiler does not see through the last
	if m.key == intType && !g.portable && g.chance(25) {
		order = "compare a b = compare (a mod 50) (b mod 50)" // some keys differ and yet are equal
	}
	if g.portable && m.key == floatType {
		order = "compare a b = compare (show_float b) (show_float a)" // which of 0. and -0. stays is left open
	}
	functor, table := "Map", mapTable
	if g.chance(35) {
		functor, table = "Set", setTable
		m.set = &typ{kind: setKind, text: m.name + ".t", module: m}
		g.declared = append(g.declared, m.set)
	} else {
		g.modules = append(g.modules, m)
	}
	g.item("module %s = %s.Make (struct type t = %s let %s end)", m.name, functor, m.key.text, order)
	g.operations = append(g.operations, parseTable(strings.ReplaceAll(table, "M", m.name), m)...)
}

func parseTable(table string, m *module) []operation {
	var operations []operation
	for line := range strings.Lines(strings.TrimSpace(table)) {
		format, signature, _ := strings.Cut(line, " ::: ")
		p := signatureParser{strings.Fields(signature), m}
		var types []*typ
		for len(p.words) > 0 {
			types = append(types, p.next())
		}
		last := len(types) - 1
		operations = append(operations, operation{format: format, params: types[:last], result: types[last]})
	}
	return operations
}

type signatureParser struct {
	words  []string
	module *module
}

func (p *signatureParser) next() *typ {
	word := p.words[0]
	p.words = p.words[1:]
	switch word {
	case "list":
		return listOf(p.next())
	case "option":
		return optionOf(p.next())
	case "array":
		return applied(arrayKind, nil, p.next())
	case "pair":
		return tupleOf(p.next(), p.next())
	case "fn":
		return functionOf(p.next(), p.next())
	case "fn2":
		return functionOf(p.next(), functionOf(p.next(), p.next()))
	case "map":
		return applied(mapKind, p.module, p.next())
	case "set":
		return p.module.set
	case "key":
		return p.module.key
	}
	for _, t := range []*typ{unitType, boolType, charType, intType, floatType, stringType, typeA, typeB, typeE} {
		if t.text == word {
			return t
		}
	}
	panic("agree: a signature names the unknown type " + word)
}
