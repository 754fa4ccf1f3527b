package types

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/library"
	"github.com/tarry/tarry/internal/front/syntax"
)

// suggest offers the candidate nearest to name, or else says otherwise.
func suggest(name string, candidates []string, otherwise string) string {
	if near := diag.Nearest(name, candidates); near != "" {
		return "Did you mean `" + near + "`?"
	}
	return otherwise
}

// unknownName reports that path means nothing in home, or in the scope if home is nil.
// The names in expected are those of the type that the context calls for.
func (c *checker) unknownName(home *module, space space, path syntax.Path, expected []string) {
	broken := func(o opening) bool { return o.module.broken }
	if home != nil && home.broken || home == nil && slices.ContainsFunc(c.scope.opens, broken) {
		c.errors++ // the name may well be in the module that had an error
		return
	}
	name, whole := path.Name.Text, path.Name.Text
	if home != nil && home != c.stdlib {
		whole = home.name + "." + name
	}
	if instead := replacement(space, whole); instead != "" && (home == nil || home.shared) {
		// Whoever uses ref or Hashtbl does so all over, and need hear of it only once.
		if (space == modules || instead == noMutation) && !c.first(complaint{text: instead}) {
			c.errors++
			return
		}
		if whole == "!" {
			instead = "Write `not` to negate a bool. " + instead
		}
		c.fail(path.Where(), "unsupported", "Tarry has no `%s`.", whole).Hint = instead
		return
	}

	code := "unknown-" + strings.ReplaceAll(space.String(), " ", "-")
	if space == values {
		code = "unknown-name"
	}
	switch {
	case home != nil:
		owner := home.name
		if len(path.Modules) > 0 {
			owner = path.Modules[len(path.Modules)-1].Text
		}
		d := c.fail(path.Where(), code, "The module `%s` has no %s `%s`.", owner, space, name)
		if home.hides != nil && c.meaning(home.hides, space, name) != nil {
			d.Hint = "It defines one, but its signature does not show it."
		} else if c.hidesLibrary(home, space, name) {
			d.Hint = fmt.Sprintf("This `%s` is the one in %s, which hides the library's. Rename it, or write `Stdlib.%s`.",
				home.name, home.file.Name, whole)
		} else if near := diag.Nearest(name, c.namesIn(home, space)); near != "" {
			d.Hint = "Did you mean `" + owner + "." + near + "`?"
		}
	case space == values:
		c.fail(path.Where(), code, "The name `%s` is not defined.", name).Hint = c.unknownHint(space, path.Name, nil)
	case space != modules || c.first(complaint{text: name}):
		c.fail(path.Where(), code, "There is no %s `%s`.", space, name).Hint = c.unknownHint(space, path.Name, expected)
	default:
		c.errors++
	}
}

// hidesLibrary reports whether home is the user's, and has the name of a library module that does define name.
func (c *checker) hidesLibrary(home *module, space space, name string) bool {
	if home.shared || !slices.Contains(library.Modules(), home.name) {
		return false
	}
	return c.meaning(c.libraryModule(home.name), space, name) != nil
}

// unknownHint guesses what was meant by a name that is not in scope.
func (c *checker) unknownHint(space space, name syntax.Name, expected []string) string {
	candidates := c.namesIn(nil, space)
	var otherwise string
	switch space {
	case values:
		if hint := c.definedElsewhere(name); hint != "" {
			return hint
		}
		if strings.HasPrefix(name.Text, "let") && strings.ContainsAny(name.Text, "*+") {
			return "Define it first, as in `let ( " + name.Text + " ) = Result.bind`."
		}
	case modules:
		candidates = append(candidates, library.Modules()...)
		otherwise = "A module of that name would be in the file `" + strings.ToLower(name.Text[:1]) + name.Text[1:] +
			".ml`, beside this one."
	case constructors:
		if len(expected) > 0 {
			otherwise = "The type expected here has " + enumerate(expected) + "."
		}
	case fields:
		otherwise = "A record's type must be declared first, as in `type t = { " + name.Text + " : ... }`."
		if function := c.inSomeModule(values, name.Text); function != "" {
			otherwise += " A function goes before its argument, as in `" + function + " x`."
		}
	}
	own, elsewhere := suggest(name.Text, expected, ""), c.inSomeModule(space, name.Text)
	if near := diag.Nearest(name.Text, candidates); own == "" && near != "" && elsewhere != "" {
		return "Did you mean `" + near + "`, or `" + elsewhere + "`?"
	} else if own == "" && elsewhere != "" {
		return "Did you mean `" + elsewhere + "`?"
	}
	return cmp.Or(own, suggest(name.Text, candidates, otherwise))
}

// definedElsewhere explains a name that the file does define, but not for this place.
func (c *checker) definedElsewhere(name syntax.Name) string {
	binds := func(b *syntax.Binding) bool {
		v, ok := b.Pattern.(*syntax.PatVar)
		return ok && v.Name == name.Text
	}
	if i := slices.IndexFunc(c.defining, binds); i >= 0 {
		switch c.defining[i].Body.(type) {
		case *syntax.Fun, *syntax.Function:
			return "For a function to call itself, define it with `rec`: `let rec " + name.Text + " ...`."
		}
		return "A value cannot be used in its own definition."
	}
	if c.source == nil {
		return ""
	}
	for _, item := range c.source.Items {
		if let, ok := item.(*syntax.Let); ok && let.Span.End > name.Span.Start {
			if i := slices.IndexFunc(let.Bindings, binds); i >= 0 {
				return fmt.Sprintf("It is defined on line %d, but a name can be used only after its definition. "+
					"Move it up, or join functions that call each other with `let rec ... and ...`.",
					let.Bindings[i].Span.Position().Line)
			}
		}
	}
	return ""
}

// inSomeModule returns the path of a name that is in a module in scope, or in one of the library's commonest.
func (c *checker) inSomeModule(space space, name string) string {
	var homes []string
	for _, home := range c.namesIn(nil, modules) {
		if c.meaning(c.meaning(nil, modules, home).module, space, name) != nil {
			homes = append(homes, home)
		}
	}
	slices.Sort(homes)
	if !c.library && len(name) > 2 {
		for _, home := range []string{"List", "String", "Printf", "Option", "Json", "Time"} {
			if m := c.libraryModule(home); m != nil && c.meaning(m, space, name) != nil {
				homes = append(homes, home)
			}
		}
	}
	if len(homes) == 0 {
		return ""
	}
	return homes[0] + "." + name
}

const noMutation = "Values never change. Pass the new value as an argument of a recursive function, " +
	"or accumulate it with `List.fold_left`."

// replacement says what to write in place of a name that OCaml or another language has, or returns "".
func replacement(space space, name string) string {
	switch space {
	case values:
		return valueReplacement(name)
	case modules:
		return moduleReplacement(name)
	case typeNames:
		switch name {
		case "ref":
			return noMutation
		case "bytes":
			return moduleReplacement("Bytes")
		case "int32", "int64", "nativeint":
			return moduleReplacement("Int64")
		case "format", "format4", "format6":
			return "A format is a string literal at the call of `Printf.sprintf`, and cannot be passed around."
		}
	case constructors:
		if name == "True" || name == "False" {
			return "Write `" + strings.ToLower(name) + "`."
		}
	}
	return ""
}

func valueReplacement(name string) string {
	switch name {
	case "ref", "!", ":=", "incr", "decr", "+=", "-=":
		return noMutation
	case "==", "===":
		return "Write `=`, which compares values by their contents."
	case "!=", "!==":
		return "Write `<>`, which compares values by their contents."
	case "%":
		return "Write `mod` for the remainder."
	case "&":
		return "Write `&&`."
	case "or":
		return "Write `||`."
	case "++":
		return "Strings are joined with `^`, and lists with `@`."
	case "^^", "format_of_string":
		return "Write the format as one string literal."
	case "return":
		return "A function's result is the value of its body: leave out `return`."
	case "null", "nil":
		return "A value that may be absent is an option: `None` or `Some x`."
	case "exit":
		return "Return a result from `main`, or stop with `failwith`."
	case "read_line", "read_int", "read_int_opt", "read_float", "input_line", "stdin", "open_in", "open_out":
		return "A program gets its input as the arguments of `main`, and reaches the outside through an `external` task."
	case "stdout", "stderr", "flush", "output_string", "Printf.fprintf":
		return "Use `print_string`, `prerr_string`, `Printf.printf` or `Printf.eprintf`. Output needs no flushing."
	case "Printf.bprintf":
		return moduleReplacement("Buffer")
	case "Array.set", "Array.unsafe_set", "Array.fill", "Array.blit":
		return "Arrays are read-only. Build a new one with `Array.init` or `Array.mapi`, or keep what changes in a `Map`."
	case "Array.sort", "Array.stable_sort", "Array.fast_sort":
		return "Arrays are read-only. Write `Array.of_list (List.sort compare (Array.to_list a))`."
	case "String.set", "String.blit":
		return "Strings are read-only. Build a new one with `String.mapi` or `String.sub`."
	case "List.memq", "List.assq":
		return "There is no physical equality. Use `List.mem` or `List.assoc`."
	}
	if strings.Contains(name, ".") && (strings.HasSuffix(name, "_seq") || strings.Contains(name, ".to_seq")) {
		return moduleReplacement("Seq")
	}
	home, member, _ := strings.Cut(name, ".")
	if (home == "Map" || home == "Set") && member != "" && !strings.Contains(member, ".") {
		return "Make a module for your keys first, as in `module M = " + home + ".Make (String)`, and use `M." + member + "`."
	}
	return ""
}

func moduleReplacement(name string) string {
	switch name {
	case "Hashtbl":
		return "Use a `Map`: with `module Table = Map.Make (String)`, `Table.add key value table` returns a new table."
	case "Buffer":
		return "Gather the pieces in a list, and join them with `String.concat`."
	case "Bytes":
		return "Use `String`: `String.init`, `String.map` and `String.concat` build new strings."
	case "Seq", "Stream":
		return "Use lists: `List.init`, `List.map` and `List.filter`; `String.fold_left`; a map's `bindings` and `of_list`."
	case "Stack":
		return "Use a list: `x :: stack` pushes, and a `match` pops."
	case "Queue":
		return "Use a pair of lists: add to one, take from the other, and `List.rev` when it is empty."
	case "Lazy":
		return "Use a function, `fun () -> ...`, and call it when the value is needed."
	case "Str", "Re":
		return "Use `Regex`, or `String.split_on_char`."
	case "Yojson":
		return "Use `Json`."
	case "ListLabels", "StringLabels", "ArrayLabels", "StdLabels", "MoreLabels", "Base", "Core":
		return "Use `List`, `String` and `Array`, which take their arguments without labels."
	case "Format":
		return "Use `Printf.sprintf` or `Printf.printf`."
	case "Random":
		return "Use `Flow.random n`, whose answers are recorded, or take a seed as an argument."
	case "Sys", "Unix", "Filename", "In_channel", "Out_channel", "Scanf":
		return "A program gets its input as the arguments of `main`, and reaches the outside through an `external` task. " +
			"For the time, use `Flow.now`; to wait, `Flow.sleep`."
	case "Int32", "Int64", "Nativeint":
		return "Use `int`, which has 64 bits."
	case "Obj", "Marshal":
		return "Use a variant for values of several types, and `Json` to turn them into text."
	}
	return ""
}
