package theory

import (
	"math/big"
	"slices"

	"github.com/tarry/tarry/internal/diag"
)

// A shape is the outermost form of a term.
type shape uint8

const (
	// Constructions are checked against a type that is given.
	canonical shape = iota // tag(args): a type former or a constructor
	universe               // U followed by index
	numeral                // index, short for so many of tag (suc) around head (zero)
	literal                // number or text, of the primitive type tag

	// Computations synthesise their type.
	variable    // index counts binders outwards from zero
	name        // tag's definition
	radical     // (head : args[0])
	elimination // head.tag(args)
	reference   // within a rule: the field at source and path, with args for its binders

	abstraction // names => head, which occurs only as an argument
)

// A term is immutable.
type term struct {
	shape  shape
	source source
	index  int
	tag    *symbol
	head   *term
	args   []*term
	path   []int

	names    []string
	constant bool // the abstraction's body is known to mention none of its names

	number *big.Int // nil for a string
	text   string
	span   diag.Span
}

// A source says whose field a reference means.
type source uint8

const (
	ownField        source = iota // an earlier field of the same rule
	ownParameter                  // a parameter of the type that a constructor builds
	targetParameter               // a parameter of the type of an eliminator's target
	targetField                   // a field of the constructor that a beta rule matched
	target                        // self
)

func (t *term) computation() bool { return t.shape >= variable }

// body returns an argument without its binders.
func (t *term) body() *term {
	if t.shape == abstraction {
		return t.head
	}
	return t
}

// expand spells out one layer of a numeral, and leaves any other term alone.
func (t *term) expand() *term {
	if t.shape != numeral {
		return t
	}
	if t.index == 0 {
		return t.head
	}
	less := *t
	less.index--
	return &term{shape: canonical, tag: t.tag, args: []*term{&less}, span: t.span}
}

// forwarded returns the reference m if t is m itself or x y => m[x, y], or else nil.
func (t *term) forwarded() *term {
	m := t.body()
	if m.shape != reference || len(m.args) != len(t.names) {
		return nil
	}
	for i, arg := range m.args {
		if arg.shape != variable || arg.index != len(m.args)-1-i {
			return nil
		}
	}
	return m
}

// refersTo reports whether t is a reference to field i of that source.
func (t *term) refersTo(from source, i int) bool {
	return t != nil && t.shape == reference && t.source == from && t.path[0] == i
}

// mentions reports whether t or a term within it is wanted. A nil term mentions nothing.
func (t *term) mentions(wanted func(*term) bool) bool {
	return t != nil && (wanted(t) || t.head.mentions(wanted) ||
		slices.ContainsFunc(t.args, func(arg *term) bool { return arg.mentions(wanted) }))
}

// A symbol is all that one name means in a theory.
type symbol struct {
	name         string
	definition   *definition
	former       *rule
	constructors []*rule // of different types
	eliminators  []*rule // likewise
}

// A definition names the radical (body : typ). An assumption has no body.
type definition struct {
	name      *symbol
	typ, body *term
	span      diag.Span
	unchecked bool

	declared, value *value
}

// A rule introduces a type former, a constructor or an eliminator.
type rule struct {
	kind    ruleKind
	tag     *symbol
	fields  []*field
	span    diag.Span
	pattern *pattern // the type that a constructor builds or an eliminator takes apart
	former  *rule    // the pattern's

	// Of a former.
	constructors []*rule
	eliminators  []*rule
	shared       *value // the type itself, if it has no parameters
	primitive    bool   // its values are literals

	// Of a constructor.
	index int
	where [][2]int // parameters that must be equal

	// Of an eliminator.
	result  *term
	written []*beta
	reducts []*term                      // by constructor; nil until the rule is admitted
	nested  bool                         // its pattern asks for more than one former
	compute func(literals []*term) *term // of a primitive, from its target and arguments
	linear  bool                         // the checker must verify its target as a certificate
}

type ruleKind uint8

const (
	former ruleKind = iota
	constructor
	eliminator
)

// A field is a premise of a rule: under variables of the binders' types, typ accepts it.
type field struct {
	name    string
	binders []*term
	typ     *term // nil for `type`
	span    diag.Span

	recursive bool // typ is the very type that its constructor builds
	positive  bool // a former's parameter that its constructors use strictly positively
	exposes   bool // an eliminator's argument that is only ever given the fields of the target
}

// A pattern is a name with patterns for its arguments. Admission decides which names are tags.
type pattern struct {
	name   *symbol
	args   []*pattern
	span   diag.Span
	former *rule
}

type beta struct {
	pattern *pattern
	body    *term
}

// constructorOf returns the constructor of that former which s names, or nil.
func (s *symbol) constructorOf(former *rule) *rule {
	if former == nil {
		return nil
	}
	return s.inBoth(s.constructors, former.constructors, former)
}

// eliminatorOf is the same for an eliminator.
func (s *symbol) eliminatorOf(former *rule) *rule {
	if former == nil {
		return nil
	}
	return s.inBoth(s.eliminators, former.eliminators, former)
}

// inBoth searches the shorter list, since a type may have many rules, and many types a rule of one name.
func (s *symbol) inBoth(named, owned []*rule, former *rule) *rule {
	if len(owned) < len(named) {
		named = owned
	}
	for _, r := range named {
		if r.tag == s && r.former == former {
			return r
		}
	}
	return nil
}

// fits reports whether there is an argument for each of r's fields, and each binds as many variables as it should.
func (r *rule) fits(args []*term) bool {
	if r == nil || len(args) != len(r.fields) {
		return false
	}
	for i, f := range r.fields {
		if len(args[i].names) != len(f.binders) {
			return false
		}
	}
	return true
}
