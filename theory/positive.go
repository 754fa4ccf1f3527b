package theory

import "slices"

func (f *field) mentions(wanted func(*term) bool) bool {
	return f.typ.mentions(wanted) || slices.ContainsFunc(f.binders, func(t *term) bool { return t.mentions(wanted) })
}

// A polarity test asks whether a constructor uses something only strictly positively.
type polarity struct {
	occurs  func(*term) bool
	allowed func(*term) bool // as a whole type, although something occurs in it
}

// offender returns a field of k that fails the test, or nil. What occurs may be a field's whole type, or a positive
// parameter of an earlier former there. It may not be in a binder, and no later field's type may depend on such a
// field.
func (p polarity) offender(k *rule) *field {
	holds := make([]bool, len(k.fields))
	dependent := func(t *term) bool { return t.shape == reference && t.source == ownField && holds[t.path[0]] }
	for i, f := range k.fields {
		inBinder := slices.ContainsFunc(f.binders, func(t *term) bool { return t.mentions(p.occurs) })
		if inBinder || f.mentions(dependent) || !p.positive(f.typ) {
			return f
		}
		holds[i] = f.typ.mentions(p.occurs)
	}
	return nil
}

func (p polarity) positive(t *term) bool {
	if !t.mentions(p.occurs) || p.allowed(t) {
		return true
	}
	if t.shape != canonical || p.occurs(t) || !t.tag.former.fits(t.args) {
		return false
	}
	for i, arg := range t.args {
		if t.tag.former.fields[i].positive && !p.positive(arg.body()) ||
			!t.tag.former.fields[i].positive && arg.mentions(p.occurs) {
			return false
		}
	}
	return true
}

// unchanged reports whether t is one of the formers, given exactly the parameters of the constructor k's own type.
func unchanged(t *term, formers []*rule, k *rule) bool {
	if t == nil || t.shape != canonical || !slices.Contains(formers, t.tag.former) || !k.former.fits(t.args) {
		return false
	}
	for i, arg := range t.args {
		if !arg.forwarded().refersTo(ownParameter, i) {
			return false
		}
	}
	return true
}

func (c *checker) requirePositive(k *rule, formers []*rule) {
	test := polarity{
		occurs:  func(t *term) bool { return t.shape == canonical && slices.Contains(formers, t.tag.former) },
		allowed: func(t *term) bool { return unchanged(t, formers, k) },
	}
	if f := test.offender(k); f != nil {
		panic(refuse("positivity", f.span, "The field `%s` uses the type being defined in a way that could loop.", f.name).
			hint("It may be a field's whole type, with its parameters unchanged, or sit inside a type such as `List`. " +
				"It may not be in a binder or left of an arrow, and no other field may depend on it."))
	}
	for _, f := range k.fields {
		f.recursive = unchanged(f.typ, []*rule{k.former}, k)
	}
}

// markPositiveParameters finds the parameters of r at which a later type may mention itself.
func markPositiveParameters(r *rule) {
	for i, parameter := range r.fields {
		indexes := slices.ContainsFunc(r.fields, func(f *field) bool {
			return f.mentions(func(t *term) bool { return t.refersTo(ownField, i) })
		})
		occurs := func(t *term) bool { return t.refersTo(ownParameter, i) }
		parameter.positive = parameter.typ == nil && !indexes && !slices.ContainsFunc(r.constructors, func(k *rule) bool {
			allowed := func(t *term) bool {
				inArguments := slices.ContainsFunc(t.args, func(arg *term) bool { return arg.mentions(occurs) })
				return occurs(t) && !inArguments || unchanged(t, []*rule{r}, k)
			}
			return len(k.where) > 0 || polarity{occurs, allowed}.offender(k) != nil
		})
	}
}
