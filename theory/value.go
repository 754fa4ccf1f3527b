package theory

import (
	"context"
	"math"

	"github.com/tarry/tarry/internal/diag"
)

// A form is what a value is at present.
type form uint8

const (
	going   form = iota // rule's tag with fields, or else the literal in term, powered by typ
	sort                // the universe of that level, or type
	stopped             // a construction, as term spells it, that its type gave no power to
	free                // a variable or an assumption, called term.names[level]
	stuck               // head under the eliminator in term, or a generic closure given arguments

	delayed // term in env, at typ; with no term, head cast to typ
	forced  // was delayed, and came to head

	// A closure is the field at index level of head. It runs term in env, or else casts inner, or else is generic.
	closure
)

// A value carries the type that powers it, so each is a cell of its own. Its type and its fields may be delayed.
type value struct {
	form      form
	inContext bool // it is a variable of the checker's, and not one that only lasts for a comparison
	level     int32
	typ       *value
	rule      *rule
	term      *term
	env       env
	head      *value
	fields    []*value

	// link is, for a closure with no term, the inner one that it casts; for one with a term, its last argument, whose
	// result is in room; and for any other value, one that was found equal to it.
	link *value
	room [1]*value // saves allocating fields when there is only one
}

// An env gives meaning to a term's variables and, within a rule, to its references. The frame is the value that the
// rule is being applied to build: a construction, or the elimination of its head.
type env struct {
	frame *value
	bound *binding
}

type binding struct {
	value *value
	outer *binding
}

var (
	// unknown is the type of whatever has no better: no rule matches it.
	unknown = &value{form: stopped, term: &term{shape: canonical, tag: &symbol{name: "?"}}}
	// top is the sort that classifies all types.
	top = &value{form: sort, level: math.MaxInt32, typ: unknown}
	// small is U0.
	small = &value{form: sort, typ: top}
)

// settled returns what v came to, if it has been forced.
func (v *value) settled() *value {
	if v.form == forced {
		return v.head
	}
	return v
}

// spec returns the field of a rule that a closure stands for.
func (v *value) spec() *field { return v.head.rule.fields[v.level] }

// A machine does the work for one item, within its limits.
type machine struct {
	ctx           context.Context
	left, allowed int64
	floor         int64 // of left, during a guess
	nextGuess     int64 // in steps taken
	depth         int
	at            diag.Span // the item

	// impredicative switches the level tests off. Tests set it, to show that those tests are what ensures halting.
	impredicative bool
}

const pollEvery = 1 << 14

func (m *machine) step() {
	if m.left--; m.left%pollEvery == 0 {
		m.poll()
	}
}

func (m *machine) spend(steps int) {
	m.left -= int64(steps)
	m.poll()
}

func (m *machine) poll() {
	if m.ctx.Err() != nil {
		panic(refusal{cause: context.Cause(m.ctx)})
	}
	if m.left <= m.floor {
		panic(refuse("undecided", m.at, "This is undecided: it reached the limit of %d steps.", m.allowed))
	}
}

// descend counts a step, and one more level of Go's stack. The caller takes that off m.depth again.
func (m *machine) descend() {
	if m.depth++; m.depth > maxDepth {
		m.tooDeep()
	}
	m.step()
}

func (m *machine) tooDeep() {
	panic(refuse("undecided", m.at, "This is undecided: its evaluation reached the limit of %d nested calls.", maxDepth))
}

// within reports whether the universe of that level belongs to typ, which is forced.
func (m *machine) within(level int32, typ *value) bool {
	return typ.form == sort && (level < typ.level || m.impredicative)
}

// below reports whether s and t are sorts, and t holds all that s does.
func (m *machine) below(s, t *value) bool { return s.form == sort && m.within(s.level-1, t) }

// node returns a value with room for n fields.
func (m *machine) node(f form, typ *value, r *rule, n int) *value {
	return m.furnish(&value{form: f}, typ, r, n)
}

func (m *machine) furnish(v, typ *value, r *rule, n int) *value {
	m.step()
	if v.typ, v.rule = typ, r; n == 1 {
		v.fields = v.room[:]
	} else if n > 1 {
		for range n / 8 {
			m.step()
		}
		v.fields = make([]*value, n)
	}
	return v
}

// constant returns a new unknown of that name and type.
func (m *machine) constant(name string, typ *value) *value {
	return &value{form: free, typ: typ, term: &term{names: []string{name}}}
}
