package logic

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/flatten"
)

// A Theory is the translation of as much of a program as has been asked for.
type Theory struct {
	terms
	Bool, Int, String *Sort
	False, True       *Term

	laws         *flatten.Laws
	text         strings.Builder
	names        map[string]int // how many have been made from each stem
	symbols      int
	sorts        map[*core.Type]*Sort
	layouts      map[*core.Type]*core.Type // of maps and arrays
	functions    map[*core.Func]translation
	externals    map[*core.External]*Symbol
	shared       map[string]*Symbol // anonymous symbols and uninterpreted operations, by what they do
	conditionals map[*Sort]*Symbol
	recursive    []*Symbol // the eliminators that the program defines
	wrappers     []*Symbol // the library's functions that only call one of those
	comparisons  map[*Sort]*Symbol
	removals     map[*Sort]*Symbol // of a key from a list of entries
	operations   map[Kind]*Symbol
	hasFields    bool // text holds fields.theory
}

// New returns a theory that holds arithmetic alone, for laws that were flattened for proving.
func New(laws *flatten.Laws) *Theory {
	th := &Theory{
		terms: terms{applications: map[application]*Term{}, literals: map[literal]*Term{}, slots: map[slot]*Term{}},
		Bool:  &Sort{Type: core.BoolType, layout: core.BoolType, Data: true, name: "Bool"},
		Int:   &Sort{Type: core.IntType, name: "Int"}, String: &Sort{Type: core.StringType, name: "String"},

		laws: laws, names: map[string]int{}, functions: map[*core.Func]translation{}, externals: map[*core.External]*Symbol{},
		shared: map[string]*Symbol{}, conditionals: map[*Sort]*Symbol{}, operations: map[Kind]*Symbol{},
		comparisons: map[*Sort]*Symbol{}, layouts: map[*core.Type]*core.Type{}, removals: map[*Sort]*Symbol{},
	}
	th.text.WriteString("import arithmetic\n")
	th.sorts = map[*core.Type]*Sort{
		core.BoolType: th.Bool, core.IntType: th.Int, core.CharType: th.Int, core.StringType: th.String,
	}
	for tag, name := range []string{"false", "true"} {
		th.Bool.Cases = append(th.Bool.Cases, th.symbol(&Symbol{Kind: Constructor, Result: th.Bool, Tag: tag, name: name}))
	}
	th.False, th.True = th.Apply(th.Bool.Cases[0]), th.Apply(th.Bool.Cases[1])
	th.Bool.Default, th.Bool.family = th.True, []*Sort{th.Bool}
	th.Int.Default, th.String.Default = th.Integer(0), th.Literal(th.String, nil, "")

	primitive := func(kind Kind, name string, result *Sort, params ...*Sort) *Symbol {
		th.operations[kind] = th.symbol(&Symbol{Kind: kind, name: name, Params: params, Result: result, Equality: kind == Same})
		return th.operations[kind]
	}
	for i, name := range []string{"add", "sub", "mul", "div", "mod"} {
		primitive(Add+Kind(i), name, th.Int, th.Int, th.Int)
	}
	primitive(LessEqual, "le", th.Bool, th.Int, th.Int)
	primitive(Append, "append", th.String, th.String, th.String)
	primitive(Length, "length", th.Int, th.String)
	primitive(Compare, "compare", th.Int, th.String, th.String)
	primitive(Slice, "slice", th.String, th.String, th.Int, th.Int)
	th.String.equal = primitive(Same, "eq", th.Bool, th.String, th.String)
	th.Int.equal = primitive(Same, "eq", th.Bool, th.Int, th.Int)
	return th
}

// Text returns the theory file for all that has been translated.
func (th *Theory) Text() string { return th.text.String() }

func (th *Theory) symbol(s *Symbol) *Symbol {
	th.symbols++
	s.id = th.symbols
	return s
}

// Name returns a name for the kernel that nothing else has. The built-in theories have none that end in a number.
func (th *Theory) Name(stem string) string {
	stem = Identifier(stem)
	th.names[stem]++
	return fmt.Sprintf("%s_%d", stem, th.names[stem])
}

// Identifier returns as much of an ML name as the kernel can read.
func Identifier(name string) string {
	spelt := strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}), "_")
	if spelt == "" || spelt[0] <= '9' {
		return "op" + spelt
	}
	return spelt
}

// declare adds an item to the theory file.
func (th *Theory) declare(format string, pieces ...Piece) {
	w := Writer{Theory: th}
	w.Print(format+"\n", pieces...)
	if w.Full() {
		panic(tooLarge{})
	}
	th.text.WriteString(w.String())
}

// Integer returns a literal.
func (th *Theory) Integer(n int64) *Term { return th.Literal(th.Int, big.NewInt(n), "") }

// Truth returns true or false.
func (th *Theory) Truth(holds bool) *Term {
	if holds {
		return th.True
	}
	return th.False
}

// Operate applies one of the kinds that compute on literals. Same is that of integers.
func (th *Theory) Operate(kind Kind, args ...*Term) *Term {
	return th.Apply(th.operations[kind], args...)
}

// If returns a conditional.
func (th *Theory) If(test, then, otherwise *Term) *Term {
	s := then.Sort
	if th.conditionals[s] == nil {
		th.conditionals[s] = th.symbol(&Symbol{Kind: Conditional, Params: []*Sort{th.Bool, s, s}, Result: s, Anonymous: true})
	}
	return th.Apply(th.conditionals[s], test, then, otherwise)
}

func (th *Theory) not(test *Term) *Term { return th.If(test, th.False, th.True) }

// An Equation says that two terms of one sort are equal.
type Equation struct{ Left, Right *Term }

// A Statement says that Claim holds for all values of Vars that satisfy Given.
type Statement struct {
	Vars  []*Term
	Given []Equation
	Claim Equation
}

// At returns s with t for the variable x.
func (s Statement) At(th *Theory, x, t *Term) Statement { return s.Replace(th, []*Term{x}, []*Term{t}) }

// Replace is Theory.Replace throughout s. It leaves Vars alone.
func (s Statement) Replace(th *Theory, from, to []*Term) Statement {
	equations := append(slices.Clone(s.Given), s.Claim)
	for i, e := range equations {
		equations[i] = Equation{th.Replace(e.Left, from, to), th.Replace(e.Right, from, to)}
	}
	return Statement{s.Vars, slices.Clip(equations[:len(s.Given)]), equations[len(s.Given)]}
}

// Unsupported explains why a law has no statement in the theory. It completes "It cannot be proved, because".
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// State translates a law. The error is Unsupported.
//
// An outer `if h then c else true` gives a hypothesis, an outer = becomes an equation, and any other test b becomes
// b = true. That is just what the law means, since = is proved or assumed to be Id.
func (th *Theory) State(law *flatten.Law) (*Statement, error) {
	s := &Statement{}
	f, err := th.function(law.Claim)
	if err != nil {
		return nil, err
	}
	for i, p := range law.Claim.Params() {
		s.Vars = append(s.Vars, th.Variable(p.Name, f.Params[i]))
	}
	claim := th.Unfold(th.Apply(f, s.Vars...))
	if claim != nil && claim.Is(Defined) {
		claim = th.Unfold(claim) // the entry only calls the law
	} else if claim == nil {
		claim = th.Apply(f, s.Vars...)
	}
	for claim.Is(Conditional) && claim.Args[2] == th.True && claim.Args[1] != th.False {
		s.Given, claim = th.Conjuncts(s.Given, claim.Args[0]), claim.Args[1]
	}
	s.Claim = th.equation(claim)
	return s, nil
}

// Subject translates what a hint takes cases on, over the variables of its law's statement.
func (th *Theory) Subject(subject *core.Func, s *Statement) (*Term, error) {
	f, err := th.function(subject)
	if err != nil {
		return nil, err
	}
	t := th.Apply(f, s.Vars...)
	for range 2 { // the entry, and the function that it calls
		if t.Is(Defined) {
			t = th.Unfold(t)
		}
	}
	return t, nil
}

// Conjuncts appends the equations that together say that test is true.
func (th *Theory) Conjuncts(into []Equation, test *Term) []Equation {
	if test.Is(Conditional) && test.Args[2] == th.False {
		return th.Conjuncts(th.Conjuncts(into, test.Args[0]), test.Args[1])
	}
	return append(into, th.equation(test))
}

func (th *Theory) equation(test *Term) Equation {
	switch {
	case test.Symbol != nil && test.Symbol.Equality:
		return Equation{test.Args[0], test.Args[1]}
	case test.Is(Conditional) && slices.Equal(test.Args[1:], []*Term{th.False, th.True}):
		return Equation{test.Args[0], th.False}
	}
	return Equation{test, th.True}
}
