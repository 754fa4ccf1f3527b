package syntax

import "github.com/tarry/tarry/internal/diag"

// A Node is the place of a piece of syntax. Every node of the tree embeds one.
type Node struct{ Span diag.Span }

// Where returns the source that the node covers, without any parentheses around it (a tuple keeps its own).
func (n *Node) Where() diag.Span { return n.Span }

// A Name is one identifier. An operator's Text has no parentheses: "+", "mod", "let*".
type Name struct {
	Text string
	Span diag.Span
}

// A Path is a name with the modules that qualify it: List.map, Some, M.N.t.
type Path struct {
	Modules []Name // outermost first; often empty
	Name    Name
}

// Where returns the source of the whole path.
func (p Path) Where() diag.Span {
	if len(p.Modules) == 0 {
		return p.Name.Span
	}
	return p.Modules[0].Span.To(p.Name.Span)
}

func (p Path) String() string {
	if len(p.Modules) == 0 {
		return p.Name.Text
	}
	var text []byte
	for _, module := range p.Modules {
		text = append(append(text, module.Text...), '.')
	}
	return string(text) + p.Name.Text
}

// An Attribute is [@name payload] or [@@name payload]. Declarations keep theirs, wherever on the declaration they
// were written. Attributes on expressions, patterns and types, and floating ones, are parsed and dropped.
type Attribute struct {
	Node
	Name    string // with any dots: "ocaml.warning"
	Payload Expr   // nil if there is none, or if it is not an expression
}

// A Label says how an argument is passed. The zero Label is positional.
type Label struct {
	Name     string // without ~ or ?
	Optional bool
}

// A Module is a source file, or the inside of struct … end.
type Module struct {
	Node
	Items []Item
}

// An Item is a phrase of a module: *Let, *Eval, *Types, *Exception, *External, *ModuleDef, *ModuleType, *Open or
// *Include. Or it is one of a Sig.
type Item interface {
	Where() diag.Span
	item()
}

// A Step is a phrase of a Block, in scope for the rest of it: *Let, *Eval, *ModuleDef or *Open.
type Step interface {
	Item
	step()
}

type (
	// Let is let [rec] b1 and b2 ….
	Let struct {
		Node
		Rec      bool
		Bindings []*Binding
	}

	// Eval is a top-level expression, or the e of a block's `e; …`.
	Eval struct {
		Node
		Expr Expr
	}

	// Types is type [nonrec] d1 and d2 ….
	Types struct {
		Node
		Nonrec bool
		Decls  []*TypeDecl
	}

	// Exception is exception C [of …], or exception C = Alias.
	Exception struct {
		Node
		Constructor *ConstructorDecl
		Alias       *Path
	}

	// External is external name : type = "task".
	External struct {
		Node
		Name       Name
		Type       Type
		Task       string
		TaskSpan   diag.Span
		Attributes []*Attribute
	}

	// ModuleDef is module Name = Body. With a Param it is the functor module Name (Param : …) = Body, whose
	// signature is not kept.
	ModuleDef struct {
		Node
		Name       Name
		Param      *Name
		Body       ModuleExpr
		Attributes []*Attribute
	}

	// Open is open M. In a Block it is let open M in …, M.( … ), M.[ … ], M.[| … |] or M.{ … }.
	Open struct {
		Node
		Module ModuleExpr
	}

	// Include is include M.
	Include struct {
		Node
		Module ModuleExpr
	}
)

// A Binding is pattern = body. `let f x : t = e` has the pattern f and the body Fun{x, t, e};
// `let x : t = e` has the pattern x, the Type t and the body e.
type Binding struct {
	Node
	Pattern    Pattern
	Quantified []Name // the 'a. before Type
	Type       Type   // may be nil
	Body       Expr
	Attributes []*Attribute // both let[@a] and [@@a]
}

// A TypeDecl declares a type. With no Alias, Constructors or Fields it is abstract. It has an Alias as well as
// one of the others when it re-exports a type: type t = M.t = A | B.
type TypeDecl struct {
	Node
	Name         Name
	Params       []Name // without the quote; "_" for a wildcard
	Alias        Type
	Constructors []*ConstructorDecl
	Fields       []*FieldDecl
	Attributes   []*Attribute
}

// A ConstructorDecl is C, C of t1 * t2 (two Args), C of (t1 * t2) (one), or C of { fields }.
type ConstructorDecl struct {
	Node
	Name       Name
	Args       []Type
	Fields     []*FieldDecl
	Attributes []*Attribute
}

// A FieldDecl is name : type.
type FieldDecl struct {
	Node
	Name       Name
	Type       Type
	Attributes []*Attribute
}

// A ModuleExpr is a *Module (struct … end), a *ModuleRef, a *ModuleApply or an *Ascribed.
type ModuleExpr interface {
	Where() diag.Span
	moduleExpr()
}

type (
	// ModuleRef names a module.
	ModuleRef struct {
		Node
		Path Path
	}

	// ModuleApply is Functor (Arg).
	ModuleApply struct {
		Node
		Functor Path
		Arg     ModuleExpr
	}
)

// A Type is a *TypeVar, *TypeAny, *TypeName, *TypeTuple or *TypeArrow.
type Type interface {
	Where() diag.Span
	typ()
}

type (
	// TypeVar is 'a.
	TypeVar struct {
		Node
		Name string // without the quote
	}

	// TypeAny is _.
	TypeAny struct{ Node }

	// TypeName is t, a t or (a, b) t.
	TypeName struct {
		Node
		Path Path
		Args []Type
	}

	// TypeTuple is a * b * ….
	TypeTuple struct {
		Node
		Elems []Type
	}

	// TypeArrow is Param -> Result. In ?x:int -> …, Param is int and not int option.
	TypeArrow struct {
		Node
		Label         Label
		Param, Result Type
	}
)

// LiteralKind says which field of a Literal holds its value.
type LiteralKind uint8

// The kinds of literal.
const (
	Int    LiteralKind = iota // in Int
	Float                     // in Float
	Char                      // in Int, from 0 to 255
	String                    // in String
	Bool                      // in Int, 0 or 1
	Unit
)

// A Literal is a constant, as an expression or as a pattern. A minus sign before a number is part of it.
type Literal struct {
	Node
	Kind   LiteralKind
	Int    int64
	Float  float64
	String string
}

// A Pattern is a *Literal or one of the types whose names begin with Pat.
type Pattern interface {
	Where() diag.Span
	pattern()
}

type (
	// PatAny is _.
	PatAny struct{ Node }

	// PatVar binds a name, which may be an operator.
	PatVar struct {
		Node
		Name string
	}

	// PatRange is 'a' .. 'z', with Low <= High.
	PatRange struct {
		Node
		Low, High byte
	}

	// PatTuple is p1, p2, ….
	PatTuple struct {
		Node
		Elems []Pattern
	}

	// PatConstruct is C or C Arg. The Arg of C (a, b) is a *PatTuple, and that of C { … } a *PatRecord.
	PatConstruct struct {
		Node
		Path Path
		Arg  Pattern // may be nil
	}

	// PatList is [p1; p2; …], or [].
	PatList struct {
		Node
		Elems []Pattern
	}

	// PatCons is Head :: Tail.
	PatCons struct {
		Node
		Head, Tail Pattern
	}

	// PatArray is [| p1; p2; … |].
	PatArray struct {
		Node
		Elems []Pattern
	}

	// PatRecord is { f = p; … }, with or without a final _. Puns are written out.
	PatRecord struct {
		Node
		Fields []FieldPattern
	}

	// PatOr is p1 | p2 | ….
	PatOr struct {
		Node
		Alternatives []Pattern
	}

	// PatAlias is Pattern as Name.
	PatAlias struct {
		Node
		Pattern Pattern
		Name    Name
	}

	// PatAnnotated is (Pattern : Type).
	PatAnnotated struct {
		Node
		Pattern Pattern
		Type    Type
	}

	// PatException is exception Pattern. The parser takes it wherever a pattern may stand.
	PatException struct {
		Node
		Pattern Pattern
	}

	// PatOpen is Module.(Pattern), Module.[ … ] or Module.{ … }.
	PatOpen struct {
		Node
		Module  Path
		Pattern Pattern
	}
)

// A FieldPattern is one field of a PatRecord.
type FieldPattern struct {
	Field   Path
	Pattern Pattern
}

// An Expr is a *Literal or one of the types below.
type Expr interface {
	Where() diag.Span
	expr()
}

type (
	// Var is a value's name.
	Var struct {
		Node
		Path Path
	}

	// Construct is C or C Arg. The Arg of C (a, b) is a *Tuple, and that of C { … } a *Record.
	Construct struct {
		Node
		Path Path
		Arg  Expr // may be nil
	}

	// Apply is a call. An operator is an Apply of its *Var, && and || included; -e is "~-" and -.e is "~-.",
	// +e is "~+" and +.e is "~+."; a.(i) is Array.get a i and s.[i] is String.get s i.
	Apply struct {
		Node
		Func     Expr
		Args     []Arg
		Operator bool // written as an infix or prefix operator, or as an index
	}

	// Fun is fun p1 p2 … [: Result] -> Body.
	Fun struct {
		Node
		Params []Param // at least one
		Result Type    // may be nil
		Body   Expr
	}

	// Function is function arms.
	Function struct {
		Node
		Arms []Arm
	}

	// Match is match Subject with arms.
	Match struct {
		Node
		Subject Expr
		Arms    []Arm
	}

	// Try is try Body with arms.
	Try struct {
		Node
		Body Expr
		Arms []Arm
	}

	// If is a whole ladder: if c1 then e1 else if c2 then e2 … [else Else].
	If struct {
		Node
		Clauses []Clause // at least one
		Else    Expr     // may be nil
	}

	// Block is a run of `let … in`, `e;`, `let open … in` and `let module … in`, and then its Result.
	Block struct {
		Node
		Steps  []Step // at least one
		Result Expr
	}

	// LetOp is let* p1 = e1 and* p2 = e2 … in Body. Puns are written out.
	LetOp struct {
		Node
		Bindings []OpBinding
		Body     Expr
	}

	// For is for Index = From to|downto To do Body done.
	For struct {
		Node
		Index          Pattern // a *PatVar or a *PatAny
		From, To, Body Expr
		Down           bool
	}

	// Assert is assert Cond.
	Assert struct {
		Node
		Cond Expr
	}

	// Tuple is e1, e2, ….
	Tuple struct {
		Node
		Elems []Expr
	}

	// List is [e1; e2; …], or [].
	List struct {
		Node
		Elems []Expr
	}

	// Cons is Head :: Tail.
	Cons struct {
		Node
		Head, Tail Expr
	}

	// Array is [| e1; e2; … |].
	Array struct {
		Node
		Elems []Expr
	}

	// Record is { [Base with] f = e; … }. Puns are written out.
	Record struct {
		Node
		Base   Expr // may be nil
		Fields []FieldValue
	}

	// Field is Record.Field.
	Field struct {
		Node
		Record Expr
		Field  Path
	}

	// Annotated is (Expr : Type).
	Annotated struct {
		Node
		Expr Expr
		Type Type
	}
)

// An Arg is one argument of a call. Puns such as ~x are written out.
type Arg struct {
	Label Label
	Value Expr
}

// A Param is one parameter. Puns are written out, and ~(x : t) has a *PatAnnotated. In ?(x : t = d) the pattern
// matches the contents of the option; in ?x and ?(x : t), which have no Default, it matches the option.
type Param struct {
	Node
	Label   Label
	Pattern Pattern
	Default Expr // may be nil
}

// An Arm is Pattern [when Guard] -> Body.
type Arm struct {
	Pattern Pattern
	Guard   Expr // may be nil
	Body    Expr
}

// A Clause is one rung of an If.
type Clause struct{ Cond, Then Expr }

// An OpBinding is one binding of a LetOp, with its operator: "let*", "and+".
type OpBinding struct {
	Operator Name
	Binding  *Binding
}

// A FieldValue is one field of a Record.
type FieldValue struct {
	Field Path
	Value Expr
}
