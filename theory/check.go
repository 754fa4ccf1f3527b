package theory

import (
	"fmt"
	"strings"

	"github.com/tarry/tarry/internal/diag"
)

// A checker applies the typing rules. Its context is an env of free variables, each of which carries its type. It
// evaluates a term only after checking it.
type checker struct {
	machine
	theory    *Theory
	rejecting bool // no refusal will be shown

	// While a block is being admitted:
	block   []*rule
	failing string          // the admission check that an ill-typed term fails
	smaller map[*value]bool // the variables that are parts of a beta rule's target
}

// shownNodes is the size at which a type in a message is cut short.
const shownNodes = 120

func (c *checker) show(v *value) string { return c.print(c.quote(v, shownNodes)) }

func (c *checker) illTyped(t *term, format string, args ...any) refusal {
	if c.failing != "" {
		return refuse(c.failing, t.span, format, args...)
	}
	return refuse("ill-typed", t.span, format, args...)
}

// check is the judgement typ :> t.
func (c *checker) check(t *term, e env, typ *value) {
	c.descend()
	for t != nil {
		c.step()
		rest, restType := c.checkOutermost(t.expand(), e, c.force(typ))
		if t.shape == numeral && restType == typ.settled() { // each other suc would be checked just as this one was
			rest = t.head
		}
		t, typ = rest, restType
	}
	c.depth--
}

// checkOutermost may leave a last argument, and its type, to the caller. So a long numeral takes no stack.
func (c *checker) checkOutermost(t *term, e env, typ *value) (rest *term, restType *value) {
	switch t.shape {
	case canonical:
		return c.checkCanonical(t, e, typ)
	case universe, literal:
		if c.construct(nil, t, e, typ).form == stopped {
			panic(c.illTyped(t, "`%s` does not belong to `%s`.", c.print(t), c.show(typ)))
		}
	default:
		if found := c.force(c.synthesise(t, e)); !c.below(found, typ) && !c.convertible(found, typ) {
			panic(c.illTyped(t, "This has type `%s`, but `%s` is needed.", c.show(found), c.show(typ)))
		}
	}
	return nil, nil
}

func (c *checker) checkCanonical(t *term, e env, typ *value) (rest *term, restType *value) {
	r := checkRule(typ, t.tag)
	if r == nil {
		if t.tag.former == nil && len(t.tag.constructors) == 0 {
			panic(c.unknownName(t))
		}
		panic(c.illTyped(t, "`%s` does not build a value of `%s`.", t.tag.name, c.show(typ)))
	}
	c.requireFit(r, t)
	for _, pair := range r.where {
		if a, b := typ.fields[pair[0]], typ.fields[pair[1]]; !c.compare(c.peek(a), c.peek(b)) {
			panic(c.illTyped(t, "`%s` needs `%s` and `%s` to be equal.", t.tag.name, c.show(a), c.show(b)))
		}
	}
	frame := c.node(going, typ, r, len(t.args))
	last := len(t.args) - 1
	if last < 0 || len(r.fields[last].binders) > 0 {
		c.checkArguments(frame, t.args, e)
		return nil, nil
	}
	c.checkArguments(frame, t.args[:last], e)
	return t.args[last], c.fieldType(frame, r.fields[last], nil)
}

// checkArguments checks the premises of frame's rule in order, and makes each a field of frame for the later ones.
func (c *checker) checkArguments(frame *value, args []*term, e env) {
	for i, arg := range args {
		f, bound := frame.rule.fields[i], e.bound
		for j, binder := range f.binders {
			v := &value{form: free, inContext: true, typ: c.delay(binder, env{frame, bound}, top), term: arg, level: int32(j)}
			if f.exposes && c.smaller[frame] {
				c.smaller[v] = true
			}
			bound = &binding{v, bound}
		}
		c.check(arg.body(), env{e.frame, bound}, c.fieldType(frame, f, bound))
		frame.fields[i] = c.argument(frame, i, f, arg, e)
	}
}

// synthesise is the judgement t <: S, and returns S.
func (c *checker) synthesise(t *term, e env) (typ *value) {
	c.descend()
	switch t.shape {
	case variable:
		typ = c.lookUp(t, e).typ
	case name:
		if t.tag.definition.unchecked {
			panic(c.illTyped(t, "`%s` was defined without being checked.", t.tag.name))
		}
		typ = t.tag.definition.declared
	case reference:
		typ = c.synthesiseReference(t, e)
	case radical:
		c.check(t.args[0], e, top)
		typ = c.delay(t.args[0], e, top)
		c.check(t.head, e, typ)
	case elimination:
		typ = c.synthesiseElimination(t, e)
	default:
		if t.shape == canonical && t.tag.former == nil && len(t.tag.constructors) == 0 {
			panic(c.unknownName(t))
		}
		panic(c.illTyped(t, "The type of this cannot be worked out here.").hint("Give it one, as in `(2 : Nat)`."))
	}
	c.depth--
	return typ
}

func (c *checker) synthesiseReference(t *term, e env) *value {
	v := c.lookUp(t, e)
	var binders []*term
	if v.form == closure {
		binders = v.spec().binders
	}
	if len(t.args) != len(binders) {
		panic(c.illTyped(t, "`%s` binds %d, but is given %d.", t.text, len(binders), len(t.args)).
			hint("Give a field a term for each of its variables, as in `T[x]`."))
	}
	if v.form != closure {
		return v.typ
	}
	var bound *binding
	for i, arg := range t.args {
		typ := c.binderType(v, i, bound)
		c.check(arg, e, typ)
		bound = &binding{c.delay(arg, e, typ), bound}
	}
	return c.fieldType(v.head, v.spec(), bound)
}

func (c *checker) synthesiseElimination(t *term, e env) *value {
	typ := c.force(c.synthesise(t.head, e))
	r := c.elimRule(typ, t.tag)
	switch {
	case r != nil:
	case t.tag.name == "app":
		panic(c.illTyped(t.head, "This has type `%s`, so it cannot be applied.", c.show(typ)))
	case len(t.tag.eliminators) == 0 && c.block != nil:
		panic(refuse("order", t.span, "No earlier block defines the eliminator `%s`.", t.tag.name).hint(orderHint))
	default:
		panic(c.illTyped(t, "The type `%s` has no eliminator `%s`.", c.show(typ), t.tag.name))
	}
	c.requireFit(r, t)
	frame := c.node(stuck, nil, r, len(t.args))
	frame.head = &value{form: delayed, typ: typ, term: t.head, env: e}
	if c.smaller != nil {
		c.requireDescent(frame, t, e)
	}
	c.checkArguments(frame, t.args, e)
	if r.linear {
		c.verify(t, frame.head)
	}
	return c.delay(r.result, env{frame: frame}, top)
}

func (c *checker) requireFit(r *rule, t *term) {
	if r.fits(t.args) {
		return
	}
	usage := r.tag.name
	if len(r.fields) > 0 {
		written := make([]string, len(r.fields))
		for i, f := range r.fields {
			if written[i] = f.name; len(f.binders) > 0 {
				written[i] = strings.Repeat("_ ", len(f.binders)) + "=> " + f.name
			}
		}
		usage += "(" + strings.Join(written, ", ") + ")"
	}
	panic(c.illTyped(t, "The arguments do not fit `%s`, which is written `%s`.", r.tag.name, usage))
}

const orderHint = "A block mentions only itself and earlier blocks. Put rules that need one another between lines " +
	"that say `mutual` and `end`."

func (c *checker) unknownName(t *term) refusal {
	failure := c.illTyped(t, "Nothing named `%s` is defined before this.", t.tag.name)
	if c.block != nil {
		failure.Code, failure.Hint = "order", orderHint
	}
	if c.rejecting {
		return failure
	}
	var names []string
	for name, s := range c.theory.symbols {
		if s.inUse() {
			names = append(names, name)
		}
	}
	if near := diag.Nearest(t.tag.name, names); near != "" {
		failure.Hint = fmt.Sprintf("Did you mean `%s`?", near)
	}
	return failure
}

func (s *symbol) inUse() bool {
	return s.definition != nil || s.former != nil || len(s.constructors) > 0
}

func (c *checker) requireUnused(s *symbol, at diag.Span) {
	if _, isUniverse := universeLevel(s.name); isUniverse || s.inUse() {
		panic(refuse("order", at, "The name `%s` is taken.", s.name))
	}
}
