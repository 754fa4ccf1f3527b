package types

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// A goal is the type that an expression must have, and the reason.
type goal struct {
	typ  *typed.Type
	role role
	by   diag.Span // what asks for it: an annotation, a field, an earlier branch
	call *call     // for an argument
}

// A role is the place that an expression has in what surrounds it.
type role uint8

const (
	plainRole role = iota
	argumentRole
	constructorRole
	fieldRole
	annotationRole
	patternRole
	resultRole
	conditionRole
	boundRole
	branchRole
	noElseRole
	itemRole
	laterItemRole
	headRole
	tailRole
)

// demand returns the half of a sentence that says why the type want is needed.
func (g goal) demand(want string) string {
	switch g.role {
	case argumentRole:
		if g.call.indexes() {
			return "indexing needs " + want
		}
		return g.call.name("the function") + " expects " + want
	case constructorRole:
		return excerpt(g.by, "the constructor") + " expects " + want
	case fieldRole:
		return "the field " + excerpt(g.by, "here") + " holds " + want
	case annotationRole:
		return "the annotation says " + want
	case patternRole:
		return "the pattern " + excerpt(g.by, "here") + " needs " + want
	case resultRole:
		return "the function must return " + want
	case conditionRole:
		return "a condition must be " + want
	case boundRole:
		return "the bounds of a loop must be " + want
	case branchRole:
		return "an earlier branch has type " + want
	case noElseRole:
		return "an `if` without `else` must give " + want
	case itemRole, headRole:
		return "the elements here must be " + want
	case laterItemRole:
		return "an earlier element has type " + want
	case tailRole:
		return "what follows `::` here must be " + want
	}
	return want + " is expected here"
}

func (k *call) indexes() bool { return k.operator == "Array.get" || k.operator == "String.get" }

// name returns the function for use in a sentence.
func (k *call) name(otherwise string) string { return excerpt(k.callee, otherwise) }

// expect makes the type of e that of the goal, or reports why it cannot be.
func (c *checker) expect(e typed.Expr, g goal) { c.expectType(typeOf(e), e.Where().Span, g) }

func (c *checker) expectType(got *typed.Type, span diag.Span, g goal) {
	failure := c.unify(got, g.typ)
	if failure == nil {
		return
	}
	if g.call != nil {
		if g.call.failed {
			return
		}
		g.call.failed = true
	}
	p := errorPrinter()
	gotText, wantText := p.quoted(got), p.quoted(g.typ)
	message := fmt.Sprintf("%s has type %s, but %s.", excerpt(span, "This"), gotText, g.demand(wantText))
	if failure.cyclic {
		message += " No type can contain itself."
	} else if inGot, inWant := p.quoted(failure.got), p.quoted(failure.want); inGot != gotText && inWant != wantText &&
		len(gotText)+len(wantText) > 50 {
		message += fmt.Sprintf(" They differ where one has %s and the other %s.", inGot, inWant)
	}
	d := c.fail(span, "type-mismatch", "%s", message)
	d.Hint = c.mismatchHint(c.head(got), c.head(g.typ), failure, span, g)
	if g.role == branchRole || g.role == laterItemRole {
		d.Notes = []diag.Note{{Span: g.by, Text: "This has type " + wantText + "."}}
	}
}

const optionHint = "An option may be `None`. Use `match ... with Some x -> ... | None -> ...`, or `Option.value ~default`."

// mismatchHint guesses at the mistake behind a clash.
func (c *checker) mismatchHint(got, want *typed.Type, failure *clash, span diag.Span, g goal) string {
	inGot, inWant := c.head(failure.got), c.head(failure.want)
	tuple := got.Shape == typed.Product && want.Shape != typed.Product
	switch {
	case g.role == noElseRole:
		return "Add an `else` branch, for when the condition is false."
	case failure.cyclic && got.Shape != typed.Arrow && want.Shape != typed.Arrow && g.role == argumentRole:
		return "Check the order of the arguments. A recursive function must call itself at its own type: " +
			"there is no polymorphic recursion."
	case failure.cyclic:
		return "Look for an argument too many or too few, or for `::` in place of `@`."
	case tuple && g.role == argumentRole && g.call.operator == "" && g.call.f != nil &&
		len(c.arrows(typeOf(g.call.f))) > 1:
		return "Arguments are separated by spaces: write `f a b`, and not `f (a, b)`."
	case tuple && g.role == itemRole,
		got.Decl == want.Decl && got.Decl == c.basic.list && c.head(got.Args[0]) == inGot && inGot.Shape == typed.Product &&
			inWant.Shape != typed.Product:
		return "Elements are separated by semicolons: write `[1; 2]`. `[1, 2]` is a list of one pair."
	case got.Shape == typed.Arrow && g.role == argumentRole && (g.call.operator == "-" || g.call.operator == "-.") &&
		span.End <= g.call.callee.Start:
		return "This is read as a subtraction. A negative argument needs parentheses, as in `f (-1)`."
	case got.Shape == typed.Arrow && want.Shape != typed.Arrow:
		return c.missingArguments(got)
	case inGot.Shape == typed.Arrow && inWant.Shape == typed.Arrow:
		return "Functions with different labels have different types. Wrap this one in a `fun` that passes them on."
	case want.Shape == typed.Arrow && got.Shape != typed.Arrow && c.is(want.Args[0], c.basic.unit.Decl):
		return "To delay it, write `fun () -> ...`."
	case want.Shape == typed.Arrow && got.Shape != typed.Arrow && g.role == argumentRole:
		return "A function goes here. Check the order of the arguments."
	case got.Decl == c.basic.option && want.Decl != c.basic.option:
		return optionHint
	case got.Decl != nil && got.Decl.Builtin == "result" && want.Decl != got.Decl:
		return "A result may be an `Error`. Use `match ... with Ok x -> ... | Error e -> ...`."
	case want.Decl == c.basic.option && got.Decl != c.basic.option && c.alike(got, want.Args[0]):
		return "Wrap it in `Some`."
	case g.role == tailRole && got.Decl != c.basic.list:
		return "`::` puts one element before a list. To add one at the end, write `list @ [x]`."
	case g.role == tailRole && c.is(want.Args[0], c.basic.list), g.role == headRole && got.Decl == c.basic.list:
		return "`::` puts one element before a list. To join two lists, use `@`."
	case inGot.Decl != nil && inWant.Decl != nil && inGot.Decl.Name == inWant.Decl.Name:
		return fmt.Sprintf("These are two types with one name, declared at %s and at %s.",
			inGot.Decl.Span.Position(), inWant.Decl.Span.Position())
	case got.Decl == c.basic.bool.Decl && want.Decl == c.basic.int.Decl && g.role == resultRole:
		return "An order is an integer, as from `compare a b`. For any other number, write `if ... then 1 else 0`."
	case g.role == patternRole && want.Decl == c.basic.unit.Decl:
		return "To throw the value away, write `let _ = ...`."
	}
	if g.role == argumentRole {
		if hint := c.operatorHint(g.call.operator, got, span); hint != "" {
			return hint
		}
	}
	return c.conversionHint(got, want, span)
}

// alike reports whether two types could be equal, to judge by their outermost forms.
func (c *checker) alike(a, b *typed.Type) bool {
	a, b = c.head(a), c.head(b)
	return a.Shape == typed.Variable || b.Shape == typed.Variable || a.Shape == b.Shape && a.Decl == b.Decl
}

// missingArguments says what a function still needs.
func (c *checker) missingArguments(f *typed.Type) string {
	spine := slices.DeleteFunc(c.arrows(f), func(t *typed.Type) bool { return t.Label().Optional })
	if len(spine) == 0 {
		return "An optional argument is only left out once a later one without a label is given. Add a last parameter `()`."
	}
	if len(spine) == 1 && spine[0].Label().Name == "" && c.is(spine[0].Args[0], c.basic.unit.Decl) {
		return "An argument is missing: add `()` to call this function."
	}
	p, names := errorPrinter(), make([]string, len(spine))
	for i, t := range spine {
		if names[i] = p.show(t.Args[0]); t.Label().Name != "" {
			names[i] = labelText(t.Label()) + ":" + names[i]
		}
	}
	if len(spine) == 1 {
		return "An argument is missing: this function still needs " + enumerate(names) + "."
	}
	return "Arguments are missing: this function still needs " + enumerate(names) + "."
}

// operatorHint names the operator that suits an operand of type got, written at span.
func (c *checker) operatorHint(operator string, got *typed.Type, span diag.Span) string {
	if got.Decl == nil {
		return ""
	}
	plain := strings.TrimPrefix(operator, "~")
	switch operand := got.Decl.Builtin; {
	case operand == "float" && slices.Contains([]string{"+", "-", "*", "/"}, plain):
		return fmt.Sprintf("`%s` is for integers. For floats, write `%s.`; or convert with `int_of_float`.", plain, plain)
	case operand == "float" && plain == "mod":
		return "`mod` is for integers. For floats, use `Float.rem`."
	case operand == "int" && slices.Contains([]string{"+.", "-.", "*.", "/."}, plain) && !isDigits(span.Text()):
		return fmt.Sprintf("`%s` is for floats. For integers, write `%s`; or convert with `float_of_int`.", plain, plain[:1])
	case operand == "string" && (operator == "+" || operator == "@"):
		return "Strings are joined with `^`, after turning any number into one with `string_of_int`."
	case operand == "list" && (operator == "+" || operator == "^"):
		return "Lists are joined with `@`."
	case operand == "list" && operator == "Array.get":
		return "`.(i)` is for arrays. For a list, use `List.nth`."
	case operand == "string" && operator == "Array.get":
		return "For a character of a string, write `s.[i]`."
	case operand == "array" && operator == "String.get":
		return "For an element of an array, write `a.(i)`."
	}
	return ""
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "-0123456789_") == "" }

// conversionHint says how to turn a value of one basic type into another.
func (c *checker) conversionHint(got, want *typed.Type, span diag.Span) string {
	if got.Decl == nil || want.Decl == nil {
		return ""
	}
	switch from, to := got.Decl.Builtin, want.Decl.Builtin; from + " " + to {
	case "int float":
		if isDigits(span.Text()) {
			return "A float is written with a point: `" + span.Text() + ".0`."
		}
		fallthrough
	case "float int", "int string", "float string", "bool string", "string int", "string float":
		return "Convert it with `" + to + "_of_" + from + "`."
	case "char string":
		return "A string is written in double quotes. To make one from a character, use `String.make 1`."
	case "string char":
		return "A character is written in single quotes, as in `'a'`."
	case "char int":
		return "Convert it with `Char.code`."
	case "int bool":
		return "A number is not a truth value. Compare it, as in `n <> 0`."
	case "list array":
		return "Convert it with `Array.of_list`."
	case "array list":
		return "Convert it with `Array.to_list`."
	case "int span":
		return "Give it a unit, as in `Time.seconds 30`."
	case "string exn":
		return "To fail with a message, use `failwith`."
	}
	return ""
}

// patternHint guesses why a pattern of type got was written for a value of type want.
func (c *checker) patternHint(got, want *typed.Type, failure *clash) string {
	got, want = c.head(got), c.head(want)
	switch {
	case failure.cyclic:
		return "No type can contain itself."
	case want.Shape == typed.Arrow && got.Shape != typed.Arrow:
		return c.missingArguments(want)
	case want.Decl == c.basic.option && got.Decl != c.basic.option:
		return "Match `Some ...` and `None`."
	case got.Shape == typed.Product && want.Shape == typed.Product && len(got.Args) != len(want.Args):
		return fmt.Sprintf("The pattern has %d parts, and the value has %d.", len(got.Args), len(want.Args))
	case got.Shape == typed.Product && want.Shape != typed.Product:
		return "A comma makes a tuple. Parameters are separated by spaces, and the elements of a list by `;`."
	}
	return ""
}
