// Package library holds the source of the modules that every program may use.
//
// They are written in Tarry, so a function that takes a function can be specialised, bounded and saved mid-call like
// the user's own. Each loop either descends a list or counts an integer towards a bound, which is what the cost
// checker can follow. Evaluation is left to right here as everywhere, and the order of calls relies on it.
//
// These files may do what no other may:
//
//   - declare an external whose name begins with %, which is a core.Op or one of the compiler's intrinsics;
//   - define a functor, whose body is typed afresh at each application;
//   - mark a definition [@@private], which hides it from users, or a type [@@abstract], which hides its contents;
//   - mark a type [@@builtin], which ties it to a core type, or a function [@@summary], which names it to the checkers.
package library

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.ml
var files embed.FS

// Source returns the text of a module, such as "List".
func Source(module string) (text string, ok bool) {
	if module == "" || module[0] < 'A' || module[0] > 'Z' {
		return "", false
	}
	data, err := files.ReadFile(strings.ToLower(module[:1]) + module[1:] + ".ml")
	return string(data), err == nil
}

// Modules returns the names of the modules, Stdlib among them, in alphabetical order.
func Modules() []string {
	names, _ := fs.Glob(files, "*.ml") // only a malformed pattern fails
	for i, name := range names {
		names[i] = strings.ToUpper(name[:1]) + strings.TrimSuffix(name[1:], ".ml")
	}
	return names
}
