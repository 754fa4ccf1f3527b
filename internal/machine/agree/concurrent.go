package agree

import (
	"fmt"
	"slices"
)

// A concurrent program's main is fibers and transactions, around pure expressions of the usual kind.
type concurrent struct {
	*generator
	cells, fibers []variable // in scope, each with the type of what it holds
}

func (g *generator) defineConcurrentMain() {
	c := concurrent{generator: g}
	g.pure = true
	g.item(`external step : int -> int = "step"`)
	for range 2 {
		t, table := g.typeWithout(1, functionKind), g.fresh("table")
		g.item("let %s : %s Stm.table = Stm.shared %[1]q %[3]s", table, t.text, c.safe(t))
		c.cells = append(c.cells, variable{fmt.Sprintf("(Stm.at %s %q)", table, pick(g, "", "key")), t})
	}
	g.item("let main () =")
	for _, t := range []*typ{intType, boolType, g.typeWithout(2, functionKind)} {
		c.cells = append(c.cells, variable{g.fresh("v"), t})
		g.item("  let %s : %s Stm.var = Stm.make %s in", c.cells[len(c.cells)-1].name, t.text, c.safe(t))
	}
	for range 3 + g.IntN(3) {
		t := c.dataType()
		attempt := fmt.Sprintf("%s (Flow.scope %s)", g.show(t), c.body(t, 4))
		g.item("  ignore (Flow.fork (fun () -> print_endline (try %s with e -> show_exn e)));", attempt)
	}
	t := c.dataType()
	g.item("  (%s : %s)", c.flow(t, 4), t.text)
}

func (c concurrent) dataType() *typ {
	return pick(c.generator, intType, c.typeWithout(1, functionKind))
}

// safe returns a pure expression that does not raise.
func (c concurrent) safe(t *typ) string {
	return fmt.Sprintf("(try %s with _ -> %s)", c.expr(t, 1), c.build(t, 0))
}

// then returns code that names the value of first, and goes on with rest.
func (c concurrent) then(t *typ, first string, rest func() string) string {
	return c.scoped(func() string { return fmt.Sprintf("(let %s : %s = %s in %s)", c.bind(t), t.text, first, rest()) })
}

func (c concurrent) body(t *typ, depth int) string { return "(fun () -> " + c.flow(t, depth) + ")" }

func (c concurrent) flow(t *typ, depth int) string {
	if depth <= 0 {
		return c.expr(t, 1)
	}
	depth--
	other, rest := c.dataType(), func() string { return c.flow(t, depth) }
	switch choice := c.IntN(20); {
	case choice < 9:
		return "(" + c.action(depth) + ";\n  " + c.flow(t, depth+c.IntN(2)) + ")"
	case choice < 11:
		return c.then(other, "Stm.atomic (fun () -> "+c.stm(other, 3)+")", rest)
	case choice < 14:
		name, body := c.fresh("fiber"), c.body(other, depth)
		c.fibers = append(slices.Clip(c.fibers), variable{name, other})
		return fmt.Sprintf("(let %s : %s Flow.fiber = Flow.fork %s in %s)", name, other.text, body, c.flow(t, depth+1))
	case choice < 15:
		return fmt.Sprintf("(try %s with _ -> %s)", rest(), rest())
	case choice < 16:
		return c.then(tupleOf(other, intType), "Flow.both "+c.body(other, depth)+" "+c.body(intType, depth), rest)
	case choice < 17:
		return fmt.Sprintf("(Flow.race %s %s)", c.body(t, depth), c.body(t, depth))
	case choice < 18:
		return c.then(optionOf(other), "Flow.timeout (Time.seconds 1) "+c.body(other, depth), rest)
	case choice < 19:
		each := c.scoped(func() string { return fmt.Sprintf("(fun %s -> %s)", c.bind(intType), c.flow(other, depth)) })
		return c.then(listOf(other), "Flow.map ~limit:2 "+each+" [1; 2; 3]", rest)
	}
	form := pick(c.generator, "Flow.scope", "Flow.commit", "Flow.protect ~finally:"+c.body(unitType, 1),
		`Flow.with_permit ~name:"gate" ~key:"" ~limit:2`)
	return fmt.Sprintf("(%s %s)", form, c.body(t, depth))
}

// action returns flow code of type unit.
func (c concurrent) action(depth int) string {
	switch choice := c.IntN(20); {
	case choice < 4:
		return fmt.Sprintf("print_int (step %s)", c.expr(intType, 1))
	case choice < 8:
		return fmt.Sprintf("Flow.on_undo (fun () -> print_string %q; %s)", c.fresh("undo"), c.flow(unitType, min(depth, 2)))
	case choice < 12 && len(c.fibers) > 0:
		fiber := pick(c.generator, c.fibers...)
		if c.chance(40) {
			return "Flow.cancel " + fiber.name
		}
		return fmt.Sprintf("print_string (%s (Flow.join %s))", c.show(fiber.t), fiber.name)
	case choice < 13:
		return "Flow.sleep (Time.seconds 2)"
	case choice < 14:
		return pick(c.generator, "Flow.status (Flow.random 9)", "Flow.sleep_until (Flow.now ())", "print_string (Flow.id ())")
	}
	t := c.dataType()
	return fmt.Sprintf("print_string (%s (Stm.atomic (fun () -> %s)))", c.show(t), c.stm(t, 4))
}

func (c concurrent) stm(t *typ, depth int) string {
	if depth <= 0 {
		return c.expr(t, 1)
	}
	depth--
	cell, rest := pick(c.generator, c.cells...), func() string { return c.stm(t, depth) }
	switch choice := c.IntN(20); {
	case choice < 5:
		return c.then(cell.t, "Stm.get "+cell.name, rest)
	case choice < 11:
		return fmt.Sprintf("(Stm.set %s %s; %s)", cell.name, c.expr(cell.t, 1), rest())
	case choice < 14:
		first := c.then(t, rest(), func() string { return pick(c.generator, "Stm.retry ()", rest()) })
		return c.then(t, fmt.Sprintf("Stm.or_else (fun () -> %s) (fun () -> %s)", first, rest()), rest)
	case choice < 16:
		first := c.then(t, rest(), func() string { return pick(c.generator, "raise Not_found", rest()) })
		return c.then(t, fmt.Sprintf("try %s with _ -> %s", first, rest()), rest)
	case choice < 17:
		return c.then(cell.t, "Stm.get "+cell.name, func() string {
			return fmt.Sprintf("(Stm.check %s; %s)", c.expr(boolType, 1), rest())
		})
	case choice < 19 && len(c.fibers) > 0:
		fiber := pick(c.generator, c.fibers...)
		return c.then(fiber.t, "Flow.await "+fiber.name, rest)
	}
	made, initial := variable{c.fresh("v"), cell.t}, c.expr(cell.t, 1)
	c.cells = append(slices.Clip(c.cells), made)
	return fmt.Sprintf("(let %s : %s Stm.var = Stm.make %s in Debug.log (string_of_int (compare %[1]s %[4]s)); %s)",
		made.name, cell.t.text, initial, cell.name, c.stm(t, depth))
}
