// Package core is the language that every part of Tarry after the front end reads: a first-order, simply typed ML in
// which every intermediate result has a name.
//
// Bounds are proved about core, steps are counted on it, and stored programs and saved runs are written in its terms.
// So the front end and the bytecode are free to change, and core is not.
package core

import (
	"slices"
	"time"

	"github.com/tarry/tarry/internal/diag"
)

// A Program is built by flatten and annotated by the checkers. After that it is immutable.
type Program struct {
	Entries []*Entry
	Globals []*Global // in order of evaluation: each one's Init reads earlier ones alone
	Exn     *Type

	// Seal lists here all that Entries and Globals reach.
	Types     []*Type
	Funcs     []*Func
	Externals []*External
	Families  []Family
}

// A Family is the shared variables of one name, one for each key. They hold plain data.
type Family struct {
	Name    string
	Default *Global // the value of a variable that was never written
}

// Type returns the type of what the variables hold.
func (f Family) Type() *Type { return f.Default.Init.Result }

// FamilyNamed returns an index into p.Families, or else -1.
func (p *Program) FamilyNamed(name string) int {
	return slices.IndexFunc(p.Families, func(f Family) bool { return f.Name == name })
}

// An Entry is a function that the host may call. Its parameters and result are plain data.
type Entry struct {
	Name string
	Func *Func
	Cost *Certificate // nil until the cost checker has run
}

// Entry returns the entry of that name, or nil.
func (p *Program) Entry(name string) *Entry {
	for _, e := range p.Entries {
		if e.Name == name {
			return e
		}
	}
	return nil
}

// A Global is a top-level value. It is computed once, before any entry runs, by a pure function of no parameters.
// Its steps obey the limits, and count towards no run.
type Global struct {
	ID   int // its index in Program.Globals
	Name string
	Init *Func
}

// Effect is what a function may do besides compute.
type Effect uint8

// The effects. Pure fits anywhere, and the other two do not mix.
const (
	Pure Effect = iota
	Stm
	Flow
)

func (e Effect) String() string { return [...]string{"pure", "stm", "flow"}[e] }

// A Func is one monomorphic copy of a function.
type Func struct {
	ID     int       // its index in Program.Funcs
	Name   string    // as the user knows it; copies share a name, and a generated function has none
	Span   diag.Span // of its definition; nowhere, in the library
	Arity  int       // the first Arity of Vars are its parameters
	Vars   []Local
	Result *Type
	Body   *Block

	// Summary is the payload of the library's [@@summary "..."], by which the cost checker may know this function.
	// Such a function is never inlined.
	Summary string

	Weight int64 // the steps that a call costs; see Seal
	Effect Effect
	Waits  bool // its fiber may be suspended within it; see Sites

	// Memo says that a call looks for its result in a table first, keyed by the function and its arguments: scalars,
	// constant constructors and the empty string by value, other strings and nodes by identity. Each evaluated
	// Construct or Primitive makes a new node, and string literals of one text are one node. A hit costs no steps,
	// and an exception is not recorded. The table is dropped when the outermost call of any memoised function ends.
	Memo bool

	// Seal notes these, so that no later pass has to look for them.
	callees []*Func
	acts    bool // its own body does something besides compute
}

// A Local describes a Var. Its Name is the user's, or empty.
type Local struct {
	Name string
	Type *Type
}

// Params returns f's parameters.
func (f *Func) Params() []Local { return f.Vars[:f.Arity] }

// ParamTypes returns their types.
func (f *Func) ParamTypes() []*Type {
	types := make([]*Type, f.Arity)
	for i, param := range f.Params() {
		types[i] = param.Type
	}
	return types
}

// NewVar adds a variable to f.
func (f *Func) NewVar(name string, t *Type) Var {
	f.Vars = append(f.Vars, Local{name, t})
	return Var(len(f.Vars) - 1)
}

// TypeOf returns the type of an atom in f's body.
func (f *Func) TypeOf(a Atom) *Type {
	switch a := a.(type) {
	case Var:
		return f.Vars[a].Type
	case *Global:
		return a.Init.Result
	case Bool:
		return BoolType
	case Char:
		return CharType
	case Int:
		return IntType
	case Float:
		return FloatType
	case String:
		return StringType
	}
	return UnitType
}

// Service is what an External asks of the host.
type Service uint8

// The services. Their numbers are stored, so new ones go last.
const (
	Task       Service = iota
	Signal             // a message sent to this run
	Child              // a run of the entry of that name
	Function           // a quick and pure function of the host's
	Sleep              // for an int of microseconds
	Print              // a string, on standard output
	PrintError         // a string, on standard error
	Log                // a string, for debugging; counts as pure
	SleepUntil         // an int of microseconds since 1970
	Now                // gives such an int
	Random             // gives an int from zero up to, and not including, a positive one
	RunID              // gives the key that the run was started under
	Status             // any plain data, for whoever looks at the run
	Restart            // begins the entry again with this argument, and so is never answered
	Cancel             // a fiber; the scheduler serves this itself
	Test               // a function of the Test module, in a program that is explored and never stored

	serviceCount
)

// Waits reports whether the answer to s comes later, after which a run begins counting towards its step limit anew.
func (s Service) Waits() bool { return s <= Child || s.Sleeps() }

// Sleeps reports whether s is answered by a timer.
func (s Service) Sleeps() bool { return s == Sleep || s == SleepUntil }

// Suspends reports whether other fibers may run, and the run be saved, before a request for s is answered.
func (s Service) Suspends() bool { return s.Effect() == Flow && s != Print && s != PrintError }

// YieldSteps is the charge for leaving the machine without a wait: to print, to read the clock, or at any Control but
// OrElse. Uncharged, an endless loop of those would take minutes to reach the limit that others reach in seconds.
const YieldSteps = 32

// Steps returns the charge for asking for s, beside that for its arguments.
func (s Service) Steps() int64 {
	if s.Waits() || s == Function {
		return 0
	}
	return YieldSteps
}

// Effect returns the effect of asking for s.
func (s Service) Effect() Effect {
	if s == Function || s == Log {
		return Pure
	}
	return Flow
}

// An External is something that the host does. Its parameters and result are plain data, except for Cancel's fiber.
type External struct {
	ID      int // its index in Program.Externals
	Service Service
	Name    string    // the host's name for it
	Span    diag.Span // of its declaration; in the library, the first use of a task, and otherwise nowhere
	Params  []*Type
	Result  *Type

	Retry            int           // further attempts after the first
	Backoff, Timeout time.Duration // zero if not given
	AtMostOnce       bool
}
