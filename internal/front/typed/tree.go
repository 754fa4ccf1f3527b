package typed

import (
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// A Program is the user's files, checked.
type Program struct {
	// Items are the top-level definitions and phrases in order of evaluation, with modules and files spliced in.
	// The library's are not listed: they are reached through the names that mention them.
	Items []*Group

	// Exports are the top-level values that the first file's own text leaves in scope, those of its modules
	// included, in order of definition.
	Exports []Export

	// Aliases are the modules that name an application of a functor, in order of definition.
	Aliases []Alias

	// Library finds a value of the library by its path, such as "List.rev", private or not.
	Library func(path string) *Var

	// Json and Array are the library's Json.t and array.
	Json  func() *Decl
	Array *Decl

	// Reader has read Items, and can read more groups that are made of their parts.
	Reader *Reader

	// Release lets later compilations have the program's memory. Nothing of it may be used afterwards, but for its
	// strings, spans and constants. A program that is never released is collected like any other value.
	Release func()
}

// An Alias says that the program writes Path, such as "Prices.", for Application, such as "Map.Make(String).".
type Alias struct{ Application, Path string }

// An Export is a top-level value under its module path.
type Export struct {
	Name string
	Var  *Var
}

// A Var is one binding of a name. Its address is its identity.
type Var struct {
	Name string
	Path string // of a top-level value: its name after its module's, as in "List.map"; otherwise empty
	Type *Type
	Span diag.Span

	Group    *Group   // the let that binds it; nil for a parameter, a variable of a match arm, or an external
	Binding  *Binding // the part of Group that does
	External *External
	Library  bool // defined by the library

	depth     int32 // one more than the Codes around the place that binds it; zero at the top level
	mentioned int32 // the serial number of the latest Code at its last use
}

// Local reports whether v is bound inside an expression.
func (v *Var) Local() bool { return v.depth > 0 }

// Definition returns the code of the definition that binds v, or nil if v is an ordinary variable.
func (v *Var) Definition() *Code {
	if v.Binding == nil {
		return nil
	}
	return v.Binding.Code
}

// Generic returns the type variables that each use of v chooses anew.
func (v *Var) Generic() []*Type {
	switch {
	case v.Group != nil:
		return v.Group.Generic
	case v.External != nil:
		return v.External.Generic
	}
	return nil
}

// An External is the right-hand side of an external declaration.
type External struct {
	Name    string  // a task's name, or in the library "%" and a primitive's
	Generic []*Type // the variables of a primitive's type
	Arity   int     // of a primitive: it takes as many arguments as its type has arrows

	Signal, Run, Pure, AtMostOnce bool
	Retry                         int
	Backoff, Timeout              time.Duration // zero if not given
}

// A Group is one let, with its ands. A statement is a Group that binds the pattern Any.
type Group struct {
	Recursive bool // then every pattern is a name, and every value a Fun
	Generic   []*Type
	Bindings  []Binding
}

// Defines reports whether a binding of g makes definitions, and so does nothing when it is reached.
func (g *Group) Defines(b *Binding) bool {
	_, isFun := b.Value.(*Fun)
	return len(g.Generic) > 0 || isFun && NameOf(b.Pattern) != nil
}

// A Binding matches a value against a pattern that cannot fail. If its Group has generic variables, every value
// there is syntactic, so that evaluating it again at each use changes nothing.
type Binding struct {
	Pattern    Pattern
	Value      Expr
	Code       *Code // if it makes definitions
	Attributes []Attribute
	Hints      []Hint // of a law
}

// Attribute returns the payload of b's attribute of that name, and whether it has one.
func (b *Binding) Attribute(name string) (payload string, ok bool) {
	for _, a := range b.Attributes {
		if a.Name == name {
			return a.Payload, true
		}
	}
	return "", false
}

// A Hint is one piece of advice to the prover, from [@@by ...].
type Hint struct {
	Verb    string // induct, use or cases
	Span    diag.Span
	Name    string // of the parameter or the law
	Subject Expr   // of cases: a Fun of the law's parameters
}

// An Attribute is a mark such as [@test], with its payload if that is a string or a name.
type Attribute struct{ Name, Payload string }

// An Expr is one of the types that embed At.
type Expr interface{ Where() At }

// At says where an expression was written and what type it has.
type At struct {
	Span diag.Span
	Type *Type
}

// Where returns a.
func (a At) Where() At { return a }

// SetType is for the checker, which may find a better name for the type while it builds the tree.
func (a *At) SetType(t *Type) { a.Type = t }

type (
	// A Literal is a constant. Booleans and unit are constructors.
	Literal struct {
		At
		Value Constant
	}

	// A Use mentions a variable. TypeArgs stand for the Generic variables of its Group or External, in order, and
	// are empty within a recursive group's own definition.
	Use struct {
		At
		Var       *Var
		TypeArgs  []*Type
		Recursive bool // it lies within that definition
	}

	// A Fun takes all of its parameters before it does anything. Nested funs are merged into one.
	Fun struct {
		At
		Params []*Var // for a labelled parameter, Name is the label; for a pattern that is no name, it is empty
		Body   Expr
		Code   *Code
	}

	// An Apply evaluates Func and then Args from the left. There may be more or fewer of them than Func takes.
	Apply struct {
		At
		Func Expr
		Args []Expr
	}

	// A Block is a run of lets and statements, which may be long.
	Block struct {
		At
		Steps  []*Group
		Result Expr
	}

	// An If takes the first clause whose test holds. It also stands for &&, || and assert.
	If struct {
		At
		Clauses []Clause
		Else    Expr
	}

	// A Match takes the first of Arms that fits Subject's value; they cover every value. If Subject raises, it takes
	// the first of Handlers that fits, or else raises again. A try is a Match with one arm that returns the value.
	Match struct {
		At
		Subject        Expr
		Arms, Handlers []Arm
	}

	// A Tuple builds a tuple, or a record from its fields in order of declaration.
	Tuple struct {
		At
		Items []Expr
	}

	// A Select reads a record's field.
	Select struct {
		At
		Record Expr
		Index  int
	}

	// A Construct builds a variant or an exception, from one expression for each of the constructor's Args.
	Construct struct {
		At
		Constructor *Constructor
		Args        []Expr
	}

	// A Sequence is a list or an array written out, as its type says. It may be long.
	Sequence struct {
		At
		Items []Expr
	}

	// A Concat joins the strings that a format produces.
	Concat struct {
		At
		Parts []Expr
	}
)

// A Clause is one rung of an If.
type Clause struct{ Test, Then Expr }

// An Arm is one case of a Match. Guard may be nil.
type Arm struct {
	Pattern Pattern
	Guard   Expr
	Body    Expr
}

// A Constant is a core.Int, a core.Float, a core.Char or a core.String.
type Constant = core.Atom

// A Pattern is one of the types below.
type Pattern interface{ pattern() }

type (
	// Any fits every value.
	Any struct{}

	// Bind names a value that fits Pattern. A plain name binds Any.
	Bind struct {
		Var     *Var
		Pattern Pattern
	}

	// Equals fits one constant.
	Equals struct{ Value Constant }

	// Range fits the characters from Low to High.
	Range struct{ Low, High core.Char }

	// Fields takes apart a tuple or a record, with a pattern for every field.
	Fields struct {
		Items  []Pattern
		Record *Decl // nil for a tuple
	}

	// Case fits one constructor, with a pattern for each of its Args.
	Case struct {
		Constructor *Constructor
		Args        []Pattern
	}

	// Elements fits an array of just this length.
	Elements struct{ Items []Pattern }

	// Either fits the first alternative that does. All of them bind the same Vars.
	Either struct{ Alternatives []Pattern }
)

func (Any) pattern()       {}
func (*Bind) pattern()     {}
func (*Equals) pattern()   {}
func (*Range) pattern()    {}
func (*Fields) pattern()   {}
func (*Case) pattern()     {}
func (*Elements) pattern() {}
func (*Either) pattern()   {}
