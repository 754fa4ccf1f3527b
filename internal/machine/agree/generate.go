// Package agree makes random programs, for tests that two ways of running one program agree.
//
// A program is written top down, by asking for an expression of a given type, so it is well typed. Every recursion
// counts a small number down or walks a value, so it ends. It may still raise, overflow, or double a string more often
// than a step limit allows; those are outcomes to agree on too.
//
// Its entry is main, which takes unit. It prints most of what it computes, and returns plain data. Each of its
// externals has a type of the form t -> t, so that a host can answer with the argument.
package agree

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Dialect is the part of the language that a program keeps to.
type Dialect uint8

// The dialects.
const (
	// Whole is all of the sequential language.
	Whole Dialect = iota
	// Portable is what means the same in OCaml: it has no host and no large integers, it never compares maps, and a
	// let fixes every order of evaluation.
	Portable
	// Concurrent adds fibers and transactions, on private and on shared variables. It may deadlock.
	Concurrent
)

// Generate returns the source of a program, which depends on its arguments alone.
func Generate(seed uint64, dialect Dialect) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(dialect))), portable: dialect == Portable}
	g.numeric, g.extreme = g.chance(25), dialect == Whole && g.chance(30)
	g.out.WriteString(prelude)
	g.operations = g.library()
	for range 1 + g.IntN(3) {
		g.declareType()
		if g.chance(50) {
			g.declareModule()
		}
	}
	g.declareExceptions()
	for range 1 + g.IntN(2) {
		g.declareTask()
	}
	for range 2 + g.IntN(5) {
		if g.chance(25) {
			g.defineValue()
		} else {
			g.pure = g.chance(40)
			g.item("%s", g.function(3, true))
			g.pure = false
		}
	}
	if dialect == Concurrent {
		g.defineConcurrentMain()
	} else {
		g.defineMain()
	}
	return g.out.String()
}

const prelude = `type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree
let rec insert x = function
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, y, r) as t -> let c = compare x y in
    if c < 0 then Node (insert x l, y, r) else if c > 0 then Node (l, y, insert x r) else t
let rec fold_tree f acc = function
  | Leaf -> acc
  | Node (l, x, r) -> let acc = fold_tree f acc l in let acc = f acc x in fold_tree f acc r
let rec map_then f k = function
  | [] -> k []
  | x :: rest -> let y = f x in map_then f (fun ys -> k (y :: ys)) rest
let rec iterate n f x = if n <= 0 then x else iterate (n - 1) f (f x)
let ( >> ) f g x = g (f x)
let ( let* ) = Option.bind
let choose ?(first = true) ~left right = if first then left else right
let small n = abs (n mod 6)
let show_float x = if x <> x then "nan" else Printf.sprintf "%.17g" x
let show_list f l = "[" ^ String.concat ";" (List.map f l) ^ "]"
let show_option f = function None -> "None" | Some x -> "Some " ^ f x
`

type generator struct {
	*rand.Rand
	out      strings.Builder
	portable bool
	numeric  bool // it is mostly arithmetic
	extreme  bool // it has integers near the ends of their range
	serial   int

	declared   []*typ // records, variants and sets
	modules    []*module
	exceptions *typ

	scope
}

// A scope is what an expression may use. The end of a binder restores the one before.
type scope struct {
	variables  []variable
	operations []operation

	// pure is set where nothing may print or wait. No unknown function is called there either, since the effect
	// checker would have to count all that could reach the call.
	pure bool
}

type variable struct {
	name string
	t    *typ
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, among ...T) T { return among[g.IntN(len(among))] }

func (g *generator) fresh(stem string) string {
	g.serial++
	return fmt.Sprint(stem, g.serial)
}

func (g *generator) item(format string, args ...any) { fmt.Fprintf(&g.out, format+"\n", args...) }

// bind adds a variable to the scope.
func (g *generator) bind(t *typ) string {
	name := g.fresh("x")
	g.variables = append(g.variables, variable{name, t})
	return name
}

// scoped writes some code, and forgets what that binds.
func (g *generator) scoped(write func() string) string {
	outer := g.scope
	defer func() { g.scope = outer }()
	return write()
}

func (g *generator) declareType() {
	t := &typ{kind: pick(g, recordKind, variantKind, variantKind), text: g.fresh("t")}
	if t.kind == recordKind {
		t.cases = []alternative{g.alternative("", 1+g.IntN(3), true, nil)}
		g.item("type %s = %s", t.text, t.cases[0].declaration())
	} else {
		t.cases = []alternative{g.alternative(g.fresh("C"), g.IntN(2), false, nil)} // ends every recursion
		for range 1 + g.IntN(4) {
			t.cases = append(t.cases, g.alternative(g.fresh("C"), g.IntN(4), g.chance(20), t))
		}
		g.item("type %s = %s", t.text, joinEach(t.cases, " | ", alternative.declaration))
	}
	g.item("let rec show_%s = function %s", t.text, g.showCases(t))
	g.declared = append(g.declared, t)
}

// alternative makes up a case, whose fields may mention self.
func (g *generator) alternative(name string, fields int, named bool, self *typ) alternative {
	a := alternative{name: name}
	for range fields {
		t := g.anyType(1)
		if self != nil && g.chance(35) {
			t = pick(g, self, self, listOf(self), optionOf(self), functionOf(intType, self))
		}
		if a.fields = append(a.fields, t); named {
			a.labels = append(a.labels, g.fresh("f"))
		}
	}
	return a
}

func (g *generator) declareExceptions() {
	t := &typ{kind: variantKind, text: "exn"}
	for range 2 {
		a := alternative{name: g.fresh("E")}
		for range g.IntN(3) {
			a.fields = append(a.fields, g.typeWithout(1, functionKind))
		}
		g.item("exception %s", a.declaration())
		t.cases = append(t.cases, a)
	}
	g.item(`let show_exn = function %s | Not_found -> "Not_found" | Division_by_zero -> "Division_by_zero"
  | Failure _ -> "Failure" | Invalid_argument _ -> "Invalid_argument" | _ -> "another"`, g.showCases(t))
	t.cases = append(t.cases, alternative{name: "Not_found"}, alternative{name: "Division_by_zero"})
	g.exceptions = t
}

func (g *generator) declareTask() {
	t, name := g.typeWithout(2, functionKind), g.fresh("task")
	function := g.chance(20)
	switch {
	case g.portable:
		g.item("let %s (x : %s) = print_string %q; x", name, t.text, name)
	case function:
		g.item("external %s : %s -> %[2]s = %[1]q [@@pure]", name, t.text)
	default:
		g.item("external %s : %s -> %[2]s = %[1]q%[3]s", name, t.text, pick(g, "", " [@@retry 2]", " [@@at_most_once]"))
	}
	g.operations = append(g.operations,
		operation{name + " $", []*typ{t}, t, true},
		operation{"let _ = " + name + " $ in $", []*typ{t, typeA}, typeA, true})
}

func (g *generator) defineValue() {
	t := g.anyType(2)
	g.pure = true
	value := fmt.Sprintf("try %s with _ -> %s", g.expr(t, 3), g.build(t, 0))
	if g.pure = false; t.kind == functionKind {
		value = g.build(t, 3) // which may do anything, since it is not called yet
	}
	g.item("let %s : %s = %s", g.bind(t), t.text, value)
}

// function returns a let that defines one or two functions, and brings them into scope.
func (g *generator) function(depth int, mayBeGeneric bool) string {
	params := []*typ{g.anyType(1)}
	for range g.IntN(3) {
		params = append(params, g.anyType(2))
	}
	result := g.anyType(2)
	if mayBeGeneric && g.chance(35) {
		params = append(params, rigid, pick(g, listOf(rigid), functionOf(rigid, rigid), functionOf(rigid, result)))
		result = pick(g, result, rigid, listOf(rigid), tupleOf(rigid, result), functionOf(intType, rigid))
	}
	names, recursive := []string{g.fresh("f")}, g.chance(50)
	if recursive && g.chance(30) {
		names = append(names, g.fresh("f"))
	}
	offer := func(fuel string, as func(*typ) *typ) {
		for _, name := range names {
			op := operation{name + fuel + strings.Repeat(" $", len(params)), nil, as(result), !g.pure}
			for _, t := range params {
				op.params = append(op.params, as(t))
			}
			g.operations = append(g.operations, op)
		}
	}
	definitions := joinEach(names, "\nand ", func(name string) string {
		return g.scoped(func() string {
			head := joinEach(params, " ", g.parameter) + " : " + result.text
			if !recursive {
				return fmt.Sprintf("%s %s =\n  %s", name, head, g.expr(result, depth))
			}
			fuel, base := g.fresh("n"), g.expr(result, 1)
			offer(" ("+fuel+" - 1)", func(t *typ) *typ { return t })
			again := g.operations[len(g.operations)-1-g.IntN(len(names))]
			step := g.use(again, bindings{}, depth-1)
			if g.chance(70) {
				step = g.scoped(func() string {
					return fmt.Sprintf("let %s = %s in %s", g.bind(result), step, g.expr(result, depth-1))
				})
			}
			return fmt.Sprintf("%s %s %s =\n  if %[2]s <= 0 then %[4]s\n  else %s", name, fuel, head, base, step)
		})
	})
	general := func(t *typ) *typ {
		if mayBeGeneric {
			return t.replace(func(*typ) *typ { return typeA })
		}
		return t
	}
	if recursive {
		offer(fmt.Sprint(" ", 1+g.IntN(5)), general)
		return "let rec " + definitions
	}
	offer("", general)
	return "let " + definitions
}

func (g *generator) parameter(t *typ) string { return "(" + g.irrefutable(t) + " : " + t.text + ")" }

func (g *generator) defineMain() {
	g.item("let main () =")
	for _, t := range []*typ{stringType, floatType, floatType, intType, intType, intType} {
		g.item("  let %s = iterate 1 Fun.id %s in", g.bind(t), g.literal(t)) // which no compiler folds away
	}
	if g.extreme {
		g.item("  let %s = iterate 1 Fun.id %s in", g.bind(intType), pick(g, extremes...))
	}
	for range 3 + g.IntN(4) {
		t := g.anyType(2)
		if !g.numeric && g.chance(50) { // what one of the program's own functions gives
			t = g.operations[len(g.operations)-1-g.IntN(4)].result.replace(func(*typ) *typ { return t })
		}
		value, otherwise := g.expr(t, 4), g.build(t, 0)
		name := g.bind(t)
		g.item("  let %s = try %s\n    with e -> print_endline (show_exn e); %s in", name, value, otherwise)
		g.item("  print_endline (try %s %s with e -> show_exn e);", g.show(t), name)
	}
	t := g.typeWithout(2, functionKind)
	g.item("  (%s : %s)", g.expr(t, 2), t.text)
}

func joinEach[T any](items []T, separator string, text func(T) string) string {
	return strings.Join(each(items, text), separator)
}

func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
