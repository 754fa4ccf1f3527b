// Package typed is the tree that the type checker hands to flatten.
//
// It is a small polymorphic language. Modules, labels, optional arguments, formats, loops and every other convenience
// are gone, names point at their definitions, and evaluation order is the order of the tree. A Reader (code.go)
// finishes the tree, by noting what each function mentions. The library's is never written to again, so every
// compilation in the process shares it.
package typed

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// Shape is the outermost form of a Type.
type Shape uint8

// The shapes.
const (
	Variable Shape = iota
	Arrow          // Args[0] -> Args[1]
	Product        // Args[0] * Args[1] * ...
	Named          // Args Decl
)

// A Type is a node of the graph that unification works on. Read it through Resolve.
type Type struct {
	Args     []*Type
	Decl     *Decl
	Labelled *Label // nil but for an arrow whose parameter has one

	Link *Type // what a variable was found to be

	Level, Mark, Height int32 // the checker's own

	Shape Shape
}

// Resolve follows solved variables. A variable that remains is quantified by a Group or a Decl, or is unconstrained.
func (t *Type) Resolve() *Type {
	for t.Link != nil {
		t = t.Link
	}
	return t
}

// Label returns that of an arrow's parameter. An optional parameter's type is an option.
func (t *Type) Label() Label {
	if t.Labelled == nil {
		return Label{}
	}
	return *t.Labelled
}

// Ground reports whether the checker has found that t holds no variables. It may hold none all the same.
func (t *Type) Ground() bool { return t.Level == 0 }

// A Label names a parameter. The zero Label is that of a positional one.
type Label struct {
	Name     string
	Optional bool
}

// A Decl is a declared type. It is an alias, a record, a variant, or else just its Builtin.
type Decl struct {
	Name   string // with its module path, as a user would write it
	Span   diag.Span
	Params []*Type
	Self   *Type      // if it has no Params, the node that all mentions of it share; may be nil
	Basic  *core.Type // if it is one of core.BasicTypes

	Alias        *Type
	Fields       []Field
	Constructors []*Constructor // nil for exn, whose constructors are declared one by one

	// Builtin is the payload of the library's [@@builtin "..."], or else empty. Without a definition: int, float,
	// char, string, array, exn, map and set. With one: bool, unit, list, option, result, json and span.
	Builtin string

	Abstract bool // only the library sees the fields and constructors
	Sealed   bool // a signature hides its Alias from the type checker

	// Members holds the types and values of the module that declares a builtin, as they stand at its end.
	// A map's key type is Types["key"], and a set's Types["elt"].
	Members *Members
}

// Members are a module's definitions, private ones included.
type Members struct {
	Types  map[string]*Decl
	Values map[string]*Var
}

// A Field belongs to a record type.
type Field struct {
	Name string
	Key  string // in JSON: Name, unless [@key] says otherwise
	Type *Type
}

// A Constructor belongs to a variant type, or is an exception.
type Constructor struct {
	Name  string // an exception's includes its module path
	Owner *Decl
	Index int // in Owner.Constructors; zero for an exception
	Args  []*Type

	Inline  bool // the one argument is an inline record, whose Decl has the same Params as Owner
	Library bool // declared by the library
}
