package core

import "github.com/tarry/tarry/internal/diag"

// A Block evaluates its Lets in order, and then its Result.
//
// An expression is in tail position if it is the Result of a function's body, or of a block that an If, a Match or
// a Join in tail position holds, or of the Then or the Handler of such a Try. A call there keeps no frame.
type Block struct {
	Lets   []Let
	Result Expr
}

// A Let names the value of an expression.
type Let struct {
	Var   Var
	Value Expr
}

// An Expr is an Atom, or a pointer to one of the structs below.
type Expr interface{ expr() }

// An Atom is an expression that takes no work: a Var, a *Global or a literal. Every operand is one.
type Atom interface {
	Expr
	atom()
}

// A Var is an index into its function's Vars. It is bound in one place only.
type Var int32

// The literals.
type (
	Unit   struct{}
	Bool   bool
	Char   byte
	Int    int64
	Float  float64
	String string
)

// A Label names a Join. No two in a function share one.
type Label int32

type (
	// A Construct builds a tuple, whose Tag is zero, a variant, or an array of just these Args.
	Construct struct {
		Type *Type
		Tag  int
		Args []Atom
	}

	// A Select reads one field of a tuple.
	Select struct {
		Tuple Atom
		Index int
	}

	// A Primitive applies an Op, and has a value of Type.
	Primitive struct {
		Op    Op
		Args  []Atom
		Type  *Type
		Place *Place
	}

	// A Call gives a function all of its arguments.
	Call struct {
		Func  *Func
		Args  []Atom
		Place *Place
	}

	// A Request stops the machine until the host answers it, with a value or an exception.
	Request struct {
		External *External
		Args     []Atom
		Place    *Place
	}

	// An If branches on a bool.
	If struct {
		Test       Atom
		Then, Else *Block
	}

	// A Match branches on a variant's tag. Its Arms are in order of tag, at most one for each. Default is nil
	// if no other tag can occur; should one occur all the same, that is a fault.
	Match struct {
		Subject Atom
		Arms    []Arm
		Default *Block
	}

	// A Join evaluates Body, which may end by jumping to Target. Target cannot jump to itself.
	Join struct {
		Label  Label
		Params []Var
		Body   *Block
		Target *Block
	}

	// A Jump is in tail position within its Join's Body: it never leaves a Let's Value or a Try's Body.
	Jump struct {
		Label Label
		Args  []Atom
	}

	// A Try evaluates Body. It goes on to Then with the Value, or to Handler with the Exception; what either of
	// those raises passes it by.
	Try struct {
		Body      *Block
		Value     Var
		Then      *Block
		Exception Var
		Handler   *Block
	}

	// A Raise throws an exception, and so fits any type. Again marks one that a handler has no case for, which is
	// still reported at the place where it began.
	Raise struct {
		Exception Atom
		Again     bool
		Place     *Place
	}

	// A Control runs a direct call under the rules of its Form, and has a value of Type.
	Control struct {
		Form      Form
		Body      *Call
		Otherwise *Call // of OrElse alone
		Type      *Type
		Place     *Place
	}
)

// An Arm binds every field of one case.
type Arm struct {
	Tag    int
	Fields []Var
	Body   *Block
}

// Form is a kind of Control.
type Form uint8

// The forms. Fork gives a fiber of Body's result, OnUndo and Finally give unit, and the others give Body's result.
// Their numbers are stored, so new ones go last.
const (
	Atomic Form = iota
	OrElse
	Scope
	Fork
	OnUndo
	Commit
	Finally // Body runs when the enclosing scope closes, whatever its outcome
)

// A Place is where an expression came from. It never bears on what a program does, and may be nil.
type Place struct {
	Span   diag.Span // nowhere, in the library
	Func   string    // the function whose text holds Span, as the user knows it
	Caller *Place    // the call of Func, if that was inlined
}

// User returns the innermost of p and its callers that lies in the user's own source, or else nil.
func (p *Place) User() *Place {
	for p != nil && p.Span.File == nil {
		p = p.Caller
	}
	return p
}

func (Var) expr()        {}
func (*Global) expr()    {}
func (Unit) expr()       {}
func (Bool) expr()       {}
func (Char) expr()       {}
func (Int) expr()        {}
func (Float) expr()      {}
func (String) expr()     {}
func (*Construct) expr() {}
func (*Select) expr()    {}
func (*Primitive) expr() {}
func (*Call) expr()      {}
func (*Request) expr()   {}
func (*If) expr()        {}
func (*Match) expr()     {}
func (*Join) expr()      {}
func (*Jump) expr()      {}
func (*Try) expr()       {}
func (*Raise) expr()     {}
func (*Control) expr()   {}

func (Var) atom()     {}
func (*Global) atom() {}
func (Unit) atom()    {}
func (Bool) atom()    {}
func (Char) atom()    {}
func (Int) atom()     {}
func (Float) atom()   {}
func (String) atom()  {}
