package syntax

import "github.com/tarry/tarry/internal/diag"

// An omission is a feature that Tarry does not have, and what to write instead.
type omission struct{ code, message, hint string }

var (
	whileLoops = omission{"no-while", "Tarry has no `while` loops, since nothing can change while one runs.",
		"Write a recursive function (`let rec loop n = if n > 0 then loop (n - 1)`), a `for` loop or `List.fold_left`."}
	mutableFields = omission{"no-mutable", "Tarry has no `mutable` fields: values never change.",
		"Drop `mutable`, and make a changed copy of the record with `{ r with field = value }`."}
	assignment = omission{"no-assignment", "Tarry has no assignment with `<-`: values never change.",
		"Make a changed copy: `{ r with field = value }` for a record, `Array.mapi` for an array, or a new `let`."}
	laziness = omission{"no-lazy", "Tarry has no `lazy` values.",
		"Delay the work with a function, `fun () -> …`, and call it where the value is needed."}
	objects = omission{"no-objects", "Tarry has no objects, classes or methods.",
		"Use a record, whose fields may be functions, and read a field with `r.name`."}
	gadts = omission{"no-gadts", "Tarry has no GADTs: a constructor cannot state its own result type.",
		"Declare an ordinary variant, with `of`: `type t = Number of int | Sum of t * t`."}
	polymorphicVariants = omission{"no-polymorphic-variants", "Tarry has no polymorphic variants.",
		"Declare a type, such as `type t = Yes | No`, and write its constructors without the backquote."}
	localExceptions = omission{"no-local-exceptions", "Tarry has no `let exception`.",
		"Declare the exception at the top level of the file: `exception Stop`."}
	polymorphicAnnotations = omission{"no-explicit-polymorphism",
		"Tarry has no polymorphic fields or parameters, and no locally abstract types.",
		"Write a plain `'a`, which is generalised by itself. For a field, give the type a parameter: `type 'a t = …`."}
	firstClassModules = omission{"no-first-class-modules", "Tarry has no first-class modules.",
		"Pass a record of functions instead."}
	signatures = omission{"misplaced-signature", "`sig` and `val` belong in a signature: `module M : sig val x : int end = …`.",
		"To state the type of a definition, annotate it: `let f (x : int) : int = …`."}
	functors = omission{"no-functors", "Tarry programs cannot define functors.",
		"Write a polymorphic function that takes what it needs as arguments. `Map.Make` and `Set.Make` are there to use."}
	recursiveModules = omission{"no-recursive-modules", "Tarry has no recursive modules.",
		"Put the definitions in one module, joined by `let rec … and …` or `type … and …`."}
	extensions = omission{"no-extensions", "Tarry has no extension nodes and runs no preprocessors.",
		"Write the code itself. For `let%bind` use `let*`, and for a test `let[@test]`."}
	extensibleTypes = omission{"no-extensible-types", "Tarry has no extensible variant types.",
		"List every constructor in the type's declaration, or declare an `exception`."}
	privateTypes = omission{"no-private-types", "Tarry has no `private` types.", "Drop `private`."}
	constraints  = omission{"no-type-constraints", "Tarry has no `constraint` on types.",
		"Write the type that the parameter stands for in its place."}
	typeAliases = omission{"no-type-as", "Tarry has no `as` in types.", "Name the type with a declaration: `type t = …`."}
	coercions   = omission{"no-coercions", "Tarry has no subtyping, so it has no `:>`.",
		"Annotate with `(value : type)`, or convert with a function such as `float_of_int`."}
	refutations = omission{"no-refutation", "Tarry has no refutation cases.",
		"Leave the case out, or write `assert false`."}
	indexOperators = omission{"no-index-operators", "Tarry has no big arrays or user-defined index operators.",
		"Index an array with `a.(i)` and a string with `s.[i]`, or call a function."}
	consAsName = omission{"no-cons-name", "`( :: )` is a constructor of a pair, and not a function.",
		"Write `head :: tail`, or use the function `List.cons`."}
	directives = omission{"no-directives", "`#` starts neither a comment nor a directive in Tarry.",
		"A comment is written `(* like this *)`. `Pricing.f` finds `pricing.ml` with no need to load it."}
	foreignComments = omission{"foreign-comment", "`//` and `/*` do not start comments in Tarry.",
		"A comment is written `(* like this *)`. Integers are divided with `/`."}
)

func (p *parser) leftOut(o omission) { p.leftOutAt(p.spanOf(p.tok), o) }

func (p *parser) leftOutAt(span diag.Span, o omission) { p.fail(span, o.code, o.message, o.hint) }

// omitted returns the feature that the next token belongs to, if that token alone gives it away.
func (p *parser) omitted() (omission, bool) {
	switch p.tok.kind {
	case tReserved:
		return reservedFor(p.textOf(p.tok)), true
	case tBackquote:
		return polymorphicVariants, true
	case tExtension:
		return extensions, true
	case tCoerce:
		return coercions, true
	case tSig:
		return signatures, true
	case tBackArrow:
		return assignment, true
	case tCons:
		return consAsName, p.last.kind == tLParen && p.peek() == tRParen
	case tHash, tHashOp:
		if p.tok.start > 0 && p.tok.start == p.last.end {
			return objects, true
		}
		return directives, true
	default:
		return foreignComments, p.atForeignComment()
	}
}

func reservedFor(word string) omission {
	switch word {
	case "while":
		return whileLoops
	case "mutable":
		return mutableFields
	case "lazy":
		return laziness
	case "functor":
		return functors
	case "val":
		return signatures
	case "private":
		return privateTypes
	case "constraint":
		return constraints
	}
	return objects
}
